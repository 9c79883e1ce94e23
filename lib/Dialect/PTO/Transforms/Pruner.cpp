//===- Pruner.cpp - Finds synchronization that nothing needs --------------===//

#include "Pruner.h"

namespace mlir::pto::ordering {

Pruner::Pruner(AnalyzedProgram &program, HazardFinder &finder)
    : program(program), finder(finder) {
  for (const Touch *origin : finder.getOrigins()) {
    HazardTrace trace = finder.trace(*origin, {.limit = SIZE_MAX});
    for (const Dependence &dependence : trace.dependences)
      unordered.insert({origin, dependence.later});
    record(origin, trace);
  }
}

void Pruner::record(const Touch *origin, const HazardTrace &trace) {
  for (Node *node : trace.reliedOn)
    dependants[node].push_back(origin);
}

bool Pruner::tryRemove(ArrayRef<Node *> nodes) {
  llvm::SetVector<const Touch *> affected;
  for (Node *node : nodes) {
    node->isRemoved = true;
    affected.insert_range(dependants.lookup(node));
  }
  // The latest access is the likeliest to have nothing else to rely on.
  SmallVector<std::pair<const Touch *, HazardTrace>> traces;
  for (const Touch *origin : llvm::reverse(affected)) {
    auto isNew = [&](const Touch &later) {
      return !unordered.contains({origin, &later});
    };
    HazardTrace trace = finder.trace(*origin, {.findsOnly = isNew});
    if (!trace.dependences.empty())
      break;
    traces.push_back({origin, std::move(trace)});
  }

  bool isRedundant =
      traces.size() == affected.size() && !program.logic.budget.isExhausted();
  for (Node *node : nodes)
    node->isRemoved = isRedundant;
  if (isRedundant)
    for (const auto &[origin, trace] : traces)
      record(origin, trace);
  return isRedundant;
}

} // namespace mlir::pto::ordering
