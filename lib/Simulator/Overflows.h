//===- Overflows.h - Scalars that come of an overflow ---------------------===//

#ifndef PTO_LIB_SIMULATOR_OVERFLOWS_H
#define PTO_LIB_SIMULATOR_OVERFLOWS_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseMap.h"

namespace mlir::pto::sim {

class Interpreter;

/// The verifier takes wide sums, differences and products not to overflow. This
/// follows the results of those that do, and fails the run once one decides an
/// address, a bound or a branch. One that is only stored does no harm.
class Overflows {
public:
  /// From this many bits up, a signed overflow is followed.
  static constexpr unsigned kLeastWidth = 32;

  /// The op whose overflow `value` comes of, if any.
  Operation *getOrigin(Value value) const { return origins.lookup(value); }
  void setOrigin(Value value, Operation *origin);

  /// Called before `op` runs.
  LogicalResult visit(Interpreter &in, Operation *op) {
    return origins.empty() ? success() : visitOperands(in, op);
  }
  void forward(ValueRange sources, ValueRange targets);

  /// Fails `user`, which depends on an overflow in `origin`.
  static LogicalResult report(Interpreter &in, Operation *origin,
                              Operation *user);

private:
  LogicalResult visitOperands(Interpreter &in, Operation *op);

  DenseMap<Value, Operation *> origins;
};

} // namespace mlir::pto::sim

#endif // PTO_LIB_SIMULATOR_OVERFLOWS_H
