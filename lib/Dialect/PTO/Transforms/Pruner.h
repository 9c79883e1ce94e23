//===- Pruner.h - Finds synchronization that nothing needs ----------------===//

#ifndef PTO_LIB_DIALECT_PTO_TRANSFORMS_PRUNER_H
#define PTO_LIB_DIALECT_PTO_TRANSFORMS_PRUNER_H

#include "../Analysis/Checker.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::pto::ordering {

/// Tests a removal by tracing again just the accesses that relied on it.
class Pruner {
public:
  Pruner(AnalyzedProgram &program, HazardFinder &finder);

  /// Marks `nodes` as removed, unless that leaves a new conflict unordered.
  bool tryRemove(ArrayRef<Node *> nodes);

private:
  void record(const Touch *origin, const HazardTrace &trace);

  AnalyzedProgram &program;
  HazardFinder &finder;
  DenseMap<Node *, SmallVector<const Touch *, 2>> dependants;
  /// The conflicts that were unordered from the start.
  DenseSet<std::pair<const Touch *, const Touch *>> unordered;
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_TRANSFORMS_PRUNER_H
