//===- HandleClasses.h - What is fixed about tiles, pointers and views ----===//

#ifndef PTO_LIB_CONVERSION_PTOTOPTOGPU_HANDLECLASSES_H
#define PTO_LIB_CONVERSION_PTOTOPTOGPU_HANDLECLASSES_H

#include "pto/Dialect/PTO/IR/PTOTypes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::pto {

/// On an op that names an address: the vector core whose memory that is in.
inline constexpr StringLiteral kSubblockAttrName = "pto.subblock";

/// The space of a tile, a ring or an on-chip pointer.
std::optional<AddressSpace> getOnChipSpace(Type type);

/// The address that the op of a handle names, if any.
Value getAddress(Value handle);

/// Handles pass through loops and branches, so their offsets are run-time
/// values. Which buffer a handle points into, and with what pitch, is not.
class HandleClasses {
public:
  struct Buffer {
    AddressSpace space;
    /// Whether it is all of a space, as `addr` and `castptr` see it.
    bool isAddressed = false;
    /// The allocations without an address, which lie one after the other.
    SmallVector<Operation *> allocations;
    /// Where address 0 lies: after those allocations, which no address names.
    int64_t origin = 0;
    int64_t bytes = 0;
    /// Whether a handle leaves the region where it is made.
    bool escapes = false;
  };

  LogicalResult analyze(func::FuncOp kernel);

  ArrayRef<Buffer> getBuffers() const { return buffers; }
  /// For a tile, a ring or an on-chip pointer.
  unsigned getBufferIndex(Value handle) const { return indices.at(handle); }
  /// Where an allocation lies in its buffer, or what to add to the address that
  /// an allocation or a cast names.
  int64_t getOffset(Operation *op) const {
    return offsets.lookup_or(op,
                             buffers[getBufferIndex(op->getResult(0))].origin);
  }
  /// The whole tile that a tile is a part of.
  TileType getRootType(Value tile) const {
    return cast<TileType>(origins.at(tile));
  }
  /// The rank of the tensor behind a view or a partition.
  size_t getRank(Value view) const {
    return cast<TensorViewType>(origins.at(view)).getRank();
  }

private:
  LogicalResult findOrigin(Value handle);
  void findBuffers(ArrayRef<Value> handles);
  void closeGaps(Buffer &buffer, ArrayRef<Value> handles);

  SmallVector<Buffer> buffers;
  DenseMap<Value, unsigned> indices;
  DenseMap<Operation *, int64_t> offsets;
  DenseMap<Value, Type> origins;
};

} // namespace mlir::pto

#endif // PTO_LIB_CONVERSION_PTOTOPTOGPU_HANDLECLASSES_H
