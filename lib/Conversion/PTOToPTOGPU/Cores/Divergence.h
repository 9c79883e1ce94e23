//===- Divergence.h - What differs between the two vector cores -----------===//

#ifndef PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_DIVERGENCE_H
#define PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_DIVERGENCE_H

#include "pto/Dialect/PTO/IR/Queues.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::pto {

/// The results of `op`, and the arguments of its regions.
SmallVector<Value> getDefined(Operation *op);

/// The operands through which an op without regions may write.
SmallVector<Value> getWritten(Operation *op);

/// A value is *varying* if it may depend on the subblock, and otherwise
/// *uniform*. The names of the same on-chip bytes vary if their contents do.
class Divergence {
public:
  Divergence(Block &vector, const QueuePairing &pairing);

  bool isVarying(Value value) const {
    return varying.contains(getLeader(value));
  }
  /// Whether an op must run once for each core. One with regions does if the
  /// cores may take different paths through it.
  bool isVarying(Operation *op) const { return varyingOps.contains(op); }
  bool isInVaryingRegion(Operation *op) const {
    return isVarying(op->getParentOp());
  }

  /// How much greater an integer is on core 1, if that is a constant.
  std::optional<int64_t> getStride(Value value) const;

  /// The tiles, rings and pointers that may name the bytes of `handle`.
  auto getAliases(Value handle) const { return aliases.members(handle); }

private:
  Value getLeader(Value value) const {
    return aliases.contains(value) ? aliases.getLeaderValue(value) : value;
  }
  void joinAliases(Block &vector);
  void visit(Operation *op);
  bool differsByItself(Operation *op) const;

  const QueuePairing &pairing;
  llvm::EquivalenceClasses<Value> aliases;
  DenseSet<Value> varying;
  DenseSet<Operation *> varyingOps;
};

} // namespace mlir::pto

#endif // PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_DIVERGENCE_H
