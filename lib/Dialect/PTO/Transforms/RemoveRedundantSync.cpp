//===- RemoveRedundantSync.cpp - The pto-remove-redundant-sync pass -------===//

#include "Editor.h"
#include "Insertion.h"
#include "PassSupport.h"
#include "Pruner.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::pto {

#define GEN_PASS_DEF_REMOVEREDUNDANTSYNC
#include "pto/Dialect/PTO/Transforms/Passes.h.inc"

using namespace ordering;

namespace {

/// Ops that can only go together.
struct Unit {
  SmallVector<Node *, 2> nodes;
  /// Where either of two would do, the one that holds more up goes first:
  /// barriers, and then flags whose wait comes soon after their set.
  Position slack = 0;
};

} // namespace

/// Each barrier, and each set of flag ops that pair with one another.
static SmallVector<Unit> findUnits(AnalyzedProgram &program) {
  llvm::EquivalenceClasses<Operation *> partners;
  DenseMap<Operation *, Position> slacks;
  for (FlagId flag = 0; flag < program.flags.size(); ++flag) {
    FlagTrace trace = checkFlag(program, flag);
    for (auto [first, second] : trace.mergedSets)
      partners.unionSets(first->op, second->op);
    for (auto [set, wait] : trace.pairs) {
      partners.unionSets(set->op, wait->op);
      slacks[set->op] = wait->begin > set->begin ? wait->begin - set->begin
                                                 : Range::kInfinity;
    }
  }

  llvm::MapVector<Operation *, Unit> units;
  for (KernelNode *kernel : program.kernels) {
    walk(kernel, [&](Node *node) {
      if (!isa<BarrierNode>(node) && !partners.contains(node->op))
        return;
      Unit &unit = units[isa<FlagNode>(node) ? partners.getLeaderValue(node->op)
                                             : node->op];
      unit.nodes.push_back(node);
      unit.slack = std::max(unit.slack, slacks.lookup(node->op));
    });
  }
  auto sorted = llvm::to_vector(llvm::make_second_range(units));
  llvm::sort(sorted, [](const Unit &a, const Unit &b) {
    return std::pair(a.slack, -a.nodes[0]->begin) <
           std::pair(b.slack, -b.nodes[0]->begin);
  });
  return sorted;
}

static void remarkOnRemoval(const Unit &unit) {
  Operation *op = unit.nodes[0]->op;
  InFlightDiagnostic remark = emitRemark(op->getLoc()) << "removed ";
  if (auto *flag = dyn_cast<FlagNode>(unit.nodes[0]))
    remark << "this flag from " << stringifyPipe(flag->src) << " to "
           << stringifyPipe(flag->dst);
  else
    remark << "this '" << op->getName().getStringRef() << "'";
  remark << ": no dependence needs it";
  DenseSet<Operation *> listed = {op};
  for (Node *node : unit.nodes)
    if (listed.insert(node->op).second)
      remark.attachNote(node->op->getLoc())
          << "with this " << (cast<FlagNode>(node)->isSet ? "set" : "wait");
}

static LogicalResult removeRedundantSync(Operation *root,
                                         const OrderingOptions &options) {
  Verdict verdict;
  std::unique_ptr<AnalyzedProgram> program = buildForRewriting(
      root, options, {.ids = false, .samePipe = false, .roundTrips = false},
      &verdict);
  if (!program || verdict != Verdict::Proved)
    return success(program != nullptr);

  HazardFinder finder(*program);
  requireHandoffs(*program, finder);
  Pruner pruner(*program, finder);
  SmallVector<Unit> removed;
  for (const Unit &unit : findUnits(*program))
    if (pruner.tryRemove(unit.nodes))
      removed.push_back(unit);
  llvm::sort(removed, [](const Unit &a, const Unit &b) {
    return a.nodes[0]->begin < b.nodes[0]->begin;
  });
  for (const Unit &unit : removed)
    remarkOnRemoval(unit);
  Editor(*program).commit({});
  return success();
}

namespace {

struct RemoveRedundantSync
    : impl::RemoveRedundantSyncBase<RemoveRedundantSync> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<OrderingOptions> options =
        getOrderingOptions(getOperation(), target, assumptions, workLimit);
    if (failed(options) ||
        failed(removeRedundantSync(getOperation(), *options)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::pto
