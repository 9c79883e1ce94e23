//===- LoopAbstraction.h - Carries facts into, round and out of a loop ----===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_LOOPABSTRACTION_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_LOOPABSTRACTION_H

#include "../Model/Program.h"

#include <set>

namespace mlir::pto::ordering {

/// Predicate abstraction of a loop's head. Going round rewrites each fact for
/// the next trip: `trip + 1 < n` becomes `trip < n`. It then widens the fact to
/// the nearest threshold that the loop's own conditions could ask for, a few
/// trips earlier or later. Those are finitely many, so a flow reaches a fixed
/// point for any trip count.
class LoopAbstraction {
public:
  LoopAbstraction(Program &program, LoopNode *loop, bool isFine);

  /// Whether the loop has gained a predicate since.
  bool isStale() const { return numPredicates != loop->predicates.size(); }

  enum class Step { Skip, Enter, Repeat, Exit };

  /// What holds after `step`, if `cube` held before it. For all but
  /// `Repeat`, the step's own condition is included.
  const Guard &follow(Step step, Cube cube);

private:
  Guard compute(Step step, Cube cube);
  SmallVector<Transfer::Cell> apply(ArrayRef<Transfer::Partition> partitions,
                                    SmallVector<Transfer::Cell> cells);
  Cube forgetBody(Cube cube);
  Cube shift(Cube cube);
  Guard leave(Cube cube);

  Program &program;
  Logic &logic;
  LoopNode *loop;
  size_t numPredicates;
  /// Otherwise all trips are taken at once.
  bool tellsTripsApart;
  /// By the id of a form: the bounds that facts about it may have.
  DenseMap<unsigned, std::set<int64_t>> cuts;
  DenseSet<unsigned> residueForms;
  /// Settles on entry the residues that the body asks for.
  SmallVector<Transfer::Partition, 0> firstResidues;
  std::map<std::pair<Step, unsigned>, Guard> cache;
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_LOOPABSTRACTION_H
