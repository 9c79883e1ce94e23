//===- Exchange.h - A queue op, apart from the tile that it moves ---------===//

#ifndef PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_EXCHANGE_H
#define PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_EXCHANGE_H

#include "Dialect/PTOGPU/Utils/Int.h"
#include "pto/Dialect/PTO/IR/Queues.h"

namespace mlir::pto {

using ptogpu::Int;

inline constexpr StringLiteral kQueueAttrName = "pto.queue";

/// The form of a push, pop or free while cores are merged. It happens only if
/// its guard holds, and moves a `vec` tile that is written once: a push's just
/// before it, and a pop's by the pop, whose result it is.
///
///     %sent = pto.alloc_tile                %got = pop if %guard
///     pto.tmov %acc to %sent                pto.tmov %got to %mine
///     push %sent if %guard
///
/// So a branch can be cut around it, and the pair can vanish by using `%sent`
/// for `%got`.
class Exchange {
public:
  /// Null if `op` is none.
  explicit Exchange(Operation *op)
      : op(dyn_cast_or_null<QueueOpInterface>(op)) {}

  static Exchange createPush(ImplicitLocOpBuilder &b, unsigned queue,
                             Value tile);
  static Exchange createPop(ImplicitLocOpBuilder &b, unsigned queue,
                            TileType type);
  static Exchange createFree(ImplicitLocOpBuilder &b, unsigned queue);

  explicit operator bool() const { return bool(op); }
  Operation *operator->() const { return op; }
  Operation *getOperation() const { return op; }

  QueueAction getAction() const { return QueueOpInterface(op).getAction(); }
  unsigned getQueue() const {
    return op->getAttrOfType<IntegerAttr>(kQueueAttrName).getInt();
  }
  Value getGuard() const { return op->getOperand(0); }
  void setGuard(Value guard) const { op->setOperand(0, guard); }
  /// Null for a free.
  TileValue getTile() const;

private:
  QueueOpInterface op;
};

/// The first exchange in `op`, or `op` itself. Null if there is none.
Operation *findExchange(Operation *op);

/// Whether `op` may run where it did not, or again, to no effect but its
/// results. On a GPU, making a handle is mere arithmetic.
bool isFreeToRun(Operation *op);

/// A value for the paths on which the real one is not computed, and so not
/// used. Null if there can be none of that type.
Value createPlaceholder(ImplicitLocOpBuilder &b, Type type);

/// Whether the valid region is known to be all of the tile.
bool isWhollyValid(TileValue tile);

/// Replaces an allocation by a view of `tile` with the same valid shape.
void replaceAllocation(Operation *allocation, Value tile);

} // namespace mlir::pto

#endif // PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_EXCHANGE_H
