//===- EventsToFlags.cpp - The pto-events-to-flags pass -------------------===//

#include "Insertion.h"
#include "PassSupport.h"
#include "mlir/IR/PatternMatch.h"
#include "pto/Dialect/PTO/IR/SyncOps.h"

namespace mlir::pto {

#define GEN_PASS_DEF_EVENTSTOFLAGS
#include "pto/Dialect/PTO/Transforms/Passes.h.inc"

using namespace ordering;

static bool isEvent(Type type) { return isa<EventType>(type); }

static BitVector findEvents(TypeRange types) {
  BitVector events(types.size());
  for (auto [index, type] : llvm::enumerate(types))
    events[index] = isEvent(type);
  return events;
}

static bool carriesEvents(Operation *op) {
  return isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp,
             scf::ExecuteRegionOp>(op);
}

/// Takes events and `tsync` out of `function`. An event that a signature or
/// another dialect's op insists on becomes a completed one.
static void stripEvents(FunctionOpInterface function,
                        DenseMap<Operation *, Operation *> &replacements) {
  IRRewriter rewriter(function.getContext());
  rewriter.setInsertionPointToStart(&function.front());
  Value completed = CompletedEventOp::create(
      rewriter, function.getLoc(), EventType::get(function.getContext()));
  auto replaceEvents = [&](ValueRange values) {
    for (Value value : values)
      if (isEvent(value.getType()) && value != completed)
        value.replaceAllUsesWith(completed);
  };
  function.walk([&](Operation *op) {
    replaceEvents(op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        replaceEvents(block.getArguments());
  });

  function.walk([&](Operation *op) {
    BitVector results = findEvents(op->getResultTypes());
    if (isa<TSyncOp, CompletedEventOp>(op) ||
        (isa<arith::SelectOp>(op) && results.any())) {
      if (op != completed.getDefiningOp())
        op->erase();
      return;
    }
    if (carriesEvents(op) || (op->hasTrait<OpTrait::IsTerminator>() &&
                              carriesEvents(op->getParentOp()))) {
      op->eraseOperands(findEvents(op->getOperandTypes()));
      for (Region &region : op->getRegions())
        if (!region.empty())
          region.front().eraseArguments(findEvents(region.getArgumentTypes()));
    } else if (isa<PipeOpInterface>(op) && isa<PTODialect>(op->getDialect())) {
      cast<PipeOpInterface>(op).getWaitedEventsMutable().clear();
    } else {
      return;
    }
    if (results.any())
      replacements[op] = rewriter.eraseOpResults(op, results);
  });
  if (completed.use_empty())
    completed.getDefiningOp()->erase();
}

static LogicalResult convertEventsToFlags(Operation *root,
                                          const OrderingOptions &options) {
  if (!root->walk([](Operation *op) {
             return isa<TSyncOp>(op) ||
                            llvm::any_of(op->getResultTypes(), isEvent)
                        ? WalkResult::interrupt()
                        : WalkResult::advance();
           })
           .wasInterrupted())
    return success();
  OpPairs races;
  if (std::unique_ptr<AnalyzedProgram> program =
          buildForRewriting(root, options, {.races = false, .ids = false}))
    races = findRaces(*program);
  else
    return failure();

  DenseMap<Operation *, Operation *> replacements;
  root->walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
    if (!function.isExternal())
      stripEvents(function, replacements);
    return WalkResult::skip();
  });
  OpPairs tolerated;
  for (auto [earlier, later] : races)
    tolerated.insert({replacements.lookup_or(earlier, earlier),
                      replacements.lookup_or(later, later)});
  return insertSync(root, options, tolerated);
}

namespace {

struct EventsToFlags : impl::EventsToFlagsBase<EventsToFlags> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<OrderingOptions> options =
        getOrderingOptions(getOperation(), target, assumptions, workLimit);
    if (failed(options) ||
        failed(convertEventsToFlags(getOperation(), *options)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::pto
