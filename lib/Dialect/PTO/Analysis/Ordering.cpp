//===- Ordering.cpp - The public face of the ordering analysis ------------===//

#include "pto/Dialect/PTO/Analysis/Ordering.h"

#include "Checker.h"
#include "Model/Assumption.h"
#include "Symbolic/Integers.h"
#include "pto/Dialect/PTO/Analysis/QueueOrdering.h"
#include "pto/Dialect/PTO/IR/Supported.h"
#include "pto/Dialect/PTO/IR/SyncOps.h"

#include <set>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::ordering;

static LogicalResult check(Operation *root, const OrderingOptions &options,
                           bool inProgramOrder) {
  std::string error;
  std::unique_ptr<AnalyzedProgram> program =
      AnalyzedProgram::build(root, options, error, inProgramOrder);
  if (!program)
    return emitError(root->getLoc(), error);
  Checks checks;
  checks.warningsAreErrors = options.strict;
  return failure(checkProgram(*program, checks) == Verdict::Faulty);
}

LogicalResult pto::verifySync(Operation *root, const OrderingOptions &options) {
  if (failed(rejectUnsupported(root)))
    return failure();
  return check(root, options, /*inProgramOrder=*/false);
}

LogicalResult pto::verifyQueues(func::FuncOp kernel,
                                const OrderingOptions &options) {
  FailureOr<QueuePairing> pairing = QueuePairing::get(kernel);
  if (failed(pairing) || pairing->empty())
    return pairing;
  return check(kernel, options, /*inProgramOrder=*/true);
}

LogicalResult pto::checkAssumptions(func::FuncOp kernel,
                                    const OrderingOptions &options) {
  std::string error;
  FailureOr<SmallVector<Assumption>> assumptions = parseAssumptions(
      options.assumptions, cast<FunctionOpInterface>(*kernel), error);
  if (failed(assumptions))
    return emitError(kernel.getLoc(), error);
  ExprContext context;
  auto getArgument = [&](unsigned index) {
    auto known = options.knownArguments.find(index);
    if (known == options.knownArguments.end())
      return context.createSymbol().self;
    return context.getConstant(
        wrap(known->second, getBitWidth(kernel.getArgumentTypes()[index])));
  };
  for (auto [assumption, text] : llvm::zip(*assumptions, options.assumptions))
    if (assumption.getCondition(context, getArgument).is(0))
      return emitError(kernel.getLoc())
             << "the assumption '" << text << "' is false for these arguments";
  return success();
}

bool pto::reliesOnProgramOrder(func::FuncOp kernel) {
  SymbolTableCollection symbolTables;
  llvm::SetVector<Operation *> functions;
  functions.insert(kernel);
  auto inspect = [&](Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op))
      if (Operation *callee =
              symbolTables.lookupNearestSymbolFrom(op, call.getCalleeAttr()))
        functions.insert(callee);
    auto issued = dyn_cast<PipeOpInterface>(op);
    bool statesOrder =
        issued
            ? issued.getPipeOpKind() != PipeOpKind::Tile ||
                  !issued.getWaitedEvents().empty() || issued.getRecordedEvent()
            : isa<FlagOpInterface, BarrierOp, MemBarOp, TSyncOp>(op);
    return statesOrder ? WalkResult::interrupt() : WalkResult::advance();
  };
  for (size_t i = 0; i < functions.size(); ++i)
    if (functions[i]->walk(inspect).wasInterrupted())
      return false;
  return true;
}

static Hazard::Kind getKind(const Dependence &dependence) {
  if (!dependence.later->isWrite())
    return Hazard::Kind::ReadAfterWrite;
  return dependence.earlier->isWrite() ? Hazard::Kind::WriteAfterWrite
                                       : Hazard::Kind::WriteAfterRead;
}

OrderingAnalysis::OrderingAnalysis(Operation *root,
                                   const OrderingOptions &options) {
  std::string error;
  std::unique_ptr<AnalyzedProgram> program =
      AnalyzedProgram::build(root, options, error);
  if (!program)
    return;
  bool isSound = findFlagAlarms(*program, /*ids=*/false).empty() &&
                 findQueueAlarms(*program).empty();

  HazardFinder finder(*program);
  std::map<std::tuple<Operation *, Operation *, Hazard::Kind, Operation *>,
           size_t>
      listed;
  for (const Dependence &dependence :
       findDependences(finder, {.limit = SIZE_MAX})) {
    Hazard hazard = {dependence.earlier->node->op, dependence.later->node->op,
                     getKind(dependence),
                     dependence.loop ? dependence.loop->op : nullptr,
                     dependence.distance};
    auto [entry, isNew] = listed.try_emplace(
        {hazard.earlier, hazard.later, hazard.kind, hazard.carryingLoop},
        hazards.size());
    if (isNew)
      hazards.push_back(hazard);
    unsigned &distance = hazards[entry->second].distance;
    distance = std::min(distance, hazard.distance);
  }
  complete = isSound && !program->logic.budget.isExhausted() &&
             llvm::none_of(program->kernels, [](KernelNode *kernel) {
               return kernel->obstacle.has_value();
             });
}
