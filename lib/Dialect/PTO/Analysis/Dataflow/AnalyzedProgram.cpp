//===- AnalyzedProgram.cpp - The path condition of each node --------------===//

#include "AnalyzedProgram.h"

#include "Flow.h"

namespace mlir::pto::ordering {

/// What the op of `node` itself tells of each of its lists.
static std::array<Guard, 2> getConditionsInside(Logic &logic,
                                                CompoundNode *node) {
  std::array<Guard, 2> inside = {node->reached, node->reached};
  if (auto *branch = dyn_cast<BranchNode>(node)) {
    inside[0] = logic.meet(node->reached, branch->condition.whenTrue);
    inside[1] = logic.meet(node->reached, branch->condition.whenFalse);
  } else if (auto *loop = dyn_cast<LoopNode>(node)) {
    inside[0] = logic.meet(logic.meet(node->reached, loop->enters.whenTrue),
                           loop->inBounds);
    inside[1] = logic.meet(inside[0], loop->continues.whenTrue);
  }
  return inside;
}

namespace {

/// Only variables and assumptions need a fixed point. Elsewhere a node is
/// reached under the conditions of the branches and loops around it.
class ReachFlow : public Flow {
public:
  explicit ReachFlow(AnalyzedProgram &program)
      : Flow(program, Precision::Facts) {}

  void runKernel(KernelNode *kernel) {
    Guard guard = {logic.getTrue()};
    for (Expr assumption : kernel->assumptions)
      guard = logic.meet(guard, logic.whenNonNegative(assumption - 1));
    kernel->reached = guard;
    State state;
    add(state, 0, guard);
    if (ArrayRef<Node *> nodes = kernel->lists[0].nodes; !nodes.empty())
      run({nodes.front(), nodes.back()}, state);
    fillIn(kernel);
  }

private:
  bool matters(CompoundNode *node, const State &) override {
    return node->hasState;
  }
  void visit(Node *, State &) override {}
  void prepare(Node *node, State &state) override {
    for (const Entry &entry : state)
      logic.addAll(node->reached, entry.guard);
  }

  void fillIn(CompoundNode *node) {
    std::array<Guard, 2> inside = getConditionsInside(logic, node);
    for (auto [list, guard] : llvm::zip(node->lists, inside)) {
      for (Node *inner : list.nodes) {
        if (!node->hasState)
          inner->reached = guard;
        if (auto *compound = dyn_cast<CompoundNode>(inner))
          fillIn(compound);
      }
    }
  }
};

} // namespace

static void findReachedGuards(AnalyzedProgram &program) {
  for (KernelNode *kernel : program.kernels) {
    if (kernel->obstacle)
      continue;
    ReachFlow(program).runKernel(kernel);
    // Ids that no path gives a node would still take up slots.
    walk(kernel, [&](Node *node) {
      auto *flag = dyn_cast<FlagNode>(node);
      if (!flag || flag->cases.size() < 2)
        return;
      auto possible =
          llvm::filter_to_vector(flag->cases, [&](const FlagCase &each) {
            return program.logic.intersects(node->reached, each.guard);
          });
      program.setCases(flag, possible.empty() ? flag->cases.front()
                                              : ArrayRef(possible));
    });
  }
}

std::unique_ptr<AnalyzedProgram>
AnalyzedProgram::build(Operation *root, const OrderingOptions &options,
                       std::string &error, bool inProgramOrder) {
  auto program = std::make_unique<AnalyzedProgram>();
  program->inProgramOrder = inProgramOrder;
  if (failed(buildProgram(*program, root, options, error)))
    return nullptr;
  findReachedGuards(*program);
  return program;
}

Guard AnalyzedProgram::getReached(const NodeList &list) {
  if (!list.nodes.empty())
    return list.nodes.back()->reached;
  auto *owner = cast<CompoundNode>(list.owner);
  return getConditionsInside(logic, owner)[&list == &owner->lists[1]];
}

LoopAbstraction &AnalyzedProgram::getAbstraction(LoopNode *loop, bool isFine) {
  std::unique_ptr<LoopAbstraction> &cached = abstractions[isFine][loop];
  if (!cached || cached->isStale())
    cached = std::make_unique<LoopAbstraction>(*this, loop, isFine);
  return *cached;
}

} // namespace mlir::pto::ordering
