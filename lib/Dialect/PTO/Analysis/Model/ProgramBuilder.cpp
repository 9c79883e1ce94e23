//===- ProgramBuilder.cpp - Turns functions and branches into nodes ----===//

#include "ProgramBuilder.h"

#include "llvm/Support/SaveAndRestore.h"

namespace mlir::pto::ordering {

using llvm::SaveAndRestore;

static constexpr unsigned kMaxDepth = 128;
static constexpr uint64_t kMaxExpandedOps = 500'000;
/// Small programs get the work limit of one of this many ops.
static constexpr uint64_t kMinChargedOps = 1000;

LogicalResult buildProgram(Program &program, Operation *root,
                           const OrderingOptions &options, std::string &error) {
  program.hasImplicitOrder =
      options.tileOrder == TileOrder::Implicit && !program.inProgramOrder;
  CallGraph calls(root);
  ProgramBuilder builder(program, options, calls);
  FailureOr<SmallVector<Assumption>> assumptions =
      parseAssumptions(options.assumptions, calls.getKernels(), error);
  if (failed(assumptions))
    return failure();
  for (FunctionOpInterface kernel : calls.getKernels())
    builder.addKernel(kernel, *assumptions);
  for (Operation *op : calls.getUnreached())
    builder.addUnreached(op);
  builder.finish();

  uint64_t numOps = 0;
  for (KernelNode *kernel : program.kernels)
    numOps += (kernel->end - kernel->begin) / Program::kSpacing;
  program.logic.budget = Budget(llvm::SaturatingMultiply(
      options.workLimit, std::max(numOps, kMinChargedOps)));
  splitIntoCases(program);
  return success();
}

void ProgramBuilder::startKernel(Operation *op) {
  list = nullptr;
  frame = nullptr;
  kernel = append<KernelNode>(op);
  kernel->kernel = kernel;
  kernel->function = dyn_cast<FunctionOpInterface>(op);
  kernel->target =
      options.target.value_or(getTargetArch(op).value_or(TargetArch::CPU));
  program.kernels.push_back(kernel);
}

void ProgramBuilder::addKernel(FunctionOpInterface function,
                               ArrayRef<Assumption> assumptions) {
  startKernel(function);
  values.clear();
  unsignedCounters.clear();
  numbered.clear();
  addressedBuffers.clear();
  blockIndex = blockCount = subblockIndex = subblockCount = {};
  kernelChangesValidShapes = validShapesEscape = false;
  inspectValidShapes(function);
  pairQueues(function);
  core = Core::Both;

  SaveAndRestore inKernel(list, &kernel->lists[0]);
  frame = kernel;
  SmallVector<Fields> arguments, results;
  for (BlockArgument argument : function.getArguments())
    values[argument] = arguments.emplace_back(describeArgument(argument));
  for (const Assumption &assumption : assumptions)
    if (assumption.appliesTo(function))
      kernel->assumptions.push_back(
          assumption.getCondition(program.logic.exprs, [&](unsigned index) {
            return arguments[index][0];
          }));
  visitFunction(kernel, arguments, results);
}

/// What belongs to no kernel must not pass for checked.
void ProgramBuilder::addUnreached(Operation *op) {
  startKernel(op);
  if (kernel->function)
    block(op, "recursive calls are not followed");
  else
    block(op, "'" + op->getName().getStringRef() + "' is in no function");
}

void ProgramBuilder::finish() {
  for (auto &[function, scopes] : expansions)
    for (ScopeNode *scope : scopes)
      scope->isShared = scopes.size() > 1;
  // An event from before a loop is needed on each of its trips.
  for (auto [channel, user] : channelUses) {
    const LoopNode *defining = channelLoops[channel];
    while (user->getLoop() && user->getLoop() != defining)
      user = user->getLoop();
    program.channelEnds[channel] =
        std::max(program.channelEnds[channel], user->end);
  }
}

LoopNode *ProgramBuilder::getLoop() const {
  auto *loop = dyn_cast<LoopNode>(list->owner);
  return loop ? loop : list->owner->getLoop();
}

void ProgramBuilder::close(Node *node) {
  node->end = nextPosition += Program::kSpacing;
}

void ProgramBuilder::block(Operation *op, const Twine &reason) {
  if (!kernel->obstacle)
    kernel->obstacle = {op, reason.str()};
}

void ProgramBuilder::define(Value value, Fields fields) {
  for (Expr &field : fields)
    field = limitSize(field, getRange(value.getType()));
  if (value.getType().isIntOrIndex())
    frame->integers.push_back({value, fields[0]});
  values[value] = std::move(fields);
}

//===----------------------------------------------------------------------===//
// Cores
//===----------------------------------------------------------------------===//

static PipeMask getCubeOnlyPipes() {
  return kAllPipes & ~getPipes(TargetArch::A5, Core::Vector);
}

static Core toCore(KernelKind kind) {
  return kind == KernelKind::Cube ? Core::Cube : Core::Vector;
}

ProgramBuilder::Summary ProgramBuilder::summarize(FunctionOpInterface function,
                                                  unsigned depth) {
  if (!summaries.try_emplace(function).second || depth > kMaxDepth)
    return summaries[function];
  Summary summary;
  SmallVector<Region *> worklist = {&function.getFunctionBody()};
  while (!worklist.empty()) {
    for (Operation &op : worklist.pop_back_val()->getOps()) {
      auto scope = dyn_cast<ScopeOpInterface>(op);
      auto call = dyn_cast<CallOpInterface>(op);
      FunctionOpInterface callee = call ? calls.getCallee(call) : nullptr;
      if ((scope && scope.getCoreKind()) || (callee && getKernelKind(callee))) {
        summary.sections = true;
      } else if (callee) {
        Summary inner = summarize(callee, depth + 1);
        summary.cubeWork |= inner.cubeWork;
        summary.vectorWork |= inner.vectorWork;
        summary.sections |= inner.sections;
      } else if (auto issued = dyn_cast<PipeOpInterface>(op)) {
        summary.ownCubeWork |=
            (getMask(issued.getPipe()) & getCubeOnlyPipes()) != 0;
        summary.vectorWork |= issued.getPipe() == Pipe::V;
      } else {
        llvm::append_range(worklist, llvm::make_pointer_range(op.getRegions()));
      }
    }
  }
  summary.cubeWork |= summary.ownCubeWork;
  return summaries[function] = summary;
}

void ProgramBuilder::chooseCore(ScopeNode *scope) {
  if (!tellsCoresApart()) {
    core = Core::Vector;
  } else if (std::optional<KernelKind> kind = getKernelKind(scope->function)) {
    core = toCore(*kind);
  } else if (core == Core::Both && !kernel->hasQueues()) {
    Summary summary = summarize(scope->function);
    if (summary.ownCubeWork && !summary.sections)
      core = Core::Cube;
    else if (!summary.sections && !(summary.cubeWork && summary.vectorWork))
      core = summary.cubeWork ? Core::Cube : Core::Vector;
  }
  scope->core = core;
}

/// Between sections, an op runs on the core that has its pipes and its tiles.
Core ProgramBuilder::getCore(PipeMask pipes, ArrayRef<MemoryUse> uses) {
  if (core != Core::Both)
    return core;
  if (pipes & getCubeOnlyPipes())
    return Core::Cube;
  for (const MemoryUse &use : uses)
    if (auto tile = dyn_cast<TileType>(use.value.getType()))
      return tile.getSpace() == AddressSpace::Vec ? Core::Vector : Core::Cube;
  return Core::Vector;
}

//===----------------------------------------------------------------------===//
// Structure
//===----------------------------------------------------------------------===//

/// Gives up on the kernel if so.
bool ProgramBuilder::isTooDeep(Operation *op) {
  if (depth > kMaxDepth)
    block(op, "regions and calls are nested more than " + Twine(kMaxDepth) +
                  " deep");
  return depth > kMaxDepth;
}

void ProgramBuilder::visitBlock(Block &body, NodeList &into) {
  SaveAndRestore inList(list, &into);
  SaveAndRestore deeper(depth, depth + 1);
  if (isTooDeep(body.getParentOp()))
    return;
  for (Operation &op : body.without_terminator()) {
    if (++numVisited > kMaxExpandedOps)
      block(kernel->op, "with its calls expanded, the program has more than " +
                            Twine(kMaxExpandedOps) + " ops");
    if (kernel->obstacle)
      return;
    visit(&op);
  }
  if (body.mightHaveTerminator() && body.getTerminator()->getNumRegions())
    visitUnknown(body.getTerminator());
}

void ProgramBuilder::visitFunction(ScopeNode *scope, ArrayRef<Fields> arguments,
                                   SmallVectorImpl<Fields> &results) {
  SaveAndRestore inFrame(frame, scope);
  SaveAndRestore outerCore(core);
  chooseCore(scope);
  expansions[scope->function].push_back(scope);
  Block &entry = scope->function.front();
  for (auto [argument, fields] : llvm::zip(entry.getArguments(), arguments))
    define(argument, fields);
  if (scope->function.getFunctionBody().hasOneBlock())
    visitBlock(entry, scope->lists[0]);
  else
    block(
        &entry.back(),
        "branches between blocks are not followed; write them with 'scf' ops");
  if (!kernel->obstacle && entry.mightHaveTerminator())
    for (Value result : entry.getTerminator()->getOperands())
      results.push_back(get(result));
  close(scope);
}

void ProgramBuilder::visitCall(CallOpInterface call) {
  FunctionOpInterface callee = calls.getCallee(call);
  if (isa<Value>(call.getCallableForCallee()))
    return block(call, "indirect calls are not followed");
  if (!callee)
    return visitUnknown(call);
  if (call.getArgOperands().getTypes() != callee.front().getArgumentTypes() ||
      (call->getNumResults() && !callee.front().mightHaveTerminator()))
    return block(call, "this kind of call is not followed");
  for (ScopeNode *caller = frame; caller; caller = caller->frame)
    if (caller->function == callee)
      return block(call, "recursive calls are not followed");
  SmallVector<Fields> arguments, results;
  for (Value operand : call.getArgOperands())
    arguments.push_back(get(operand));
  auto *scope = append<ScopeNode>(call);
  scope->function = callee;
  visitFunction(scope, arguments, results);
  for (auto [result, fields] : llvm::zip(call->getResults(), results))
    define(result, fields);
}

void ProgramBuilder::visitScope(Operation *op, std::optional<KernelKind> kind) {
  SaveAndRestore outerCore(core);
  if (kind && tellsCoresApart())
    core = toCore(*kind);
  auto *scope = append<ScopeNode>(op);
  Block &body = op->getRegion(0).front();
  visitBlock(body, scope->lists[0]);
  close(scope);
  if (!kernel->obstacle && op->getNumResults())
    for (auto [result, yielded] :
         llvm::zip(op->getResults(), body.getTerminator()->getOperands()))
      define(result, get(yielded));
}

/// Runs the first region whose condition holds, and otherwise the last one.
void ProgramBuilder::visitBranches(Operation *op, ArrayRef<Expr> conditions,
                                   ArrayRef<Region *> regions,
                                   SmallVectorImpl<Fields> &results) {
  auto visitArm = [&](Region *region, NodeList &into,
                      SmallVectorImpl<Fields> &yielded) {
    if (region->empty())
      return;
    visitBlock(region->front(), into);
    if (!kernel->obstacle)
      for (Value value : region->front().getTerminator()->getOperands())
        yielded.push_back(get(value));
    SaveAndRestore inArm(list, &into);
    forgetValidShapes(op);
  };
  SaveAndRestore conditional(conditionalDepth, conditionalDepth + 1);
  SaveAndRestore deeper(depth, depth + (conditions.size() > 1));
  auto *branch = append<BranchNode>(op);
  branch->condition.value = conditions[0];
  SmallVector<Fields> otherwise;
  visitArm(regions[0], branch->lists[0], results);
  if (conditions.size() == 1) {
    visitArm(regions[1], branch->lists[1], otherwise);
  } else if (!kernel->obstacle) {
    // The nested branch stands for no op, so nothing is placed next to it.
    SaveAndRestore inElse(list, &branch->lists[1]);
    visitBranches(op, conditions.drop_front(), regions.drop_front(), otherwise);
    branch->lists[1].nodes.front()->op = nullptr;
  }
  close(branch);
  for (auto [chosen, other] : llvm::zip(results, otherwise)) {
    if (chosen.size() != other.size())
      block(op, "a choice between windows of different ranks is not followed");
    for (auto [field, otherField] : llvm::zip(chosen, other))
      field = choose(conditions[0], field, otherField);
  }
}

void ProgramBuilder::visitChoice(Operation *op, ArrayRef<Expr> conditions,
                                 ArrayRef<Region *> regions) {
  SmallVector<Fields> results;
  visitBranches(op, conditions, regions, results);
  forgetValidShapes(op);
  if (!kernel->obstacle)
    for (auto [result, fields] : llvm::zip(op->getResults(), results))
      define(result, fields);
}

void ProgramBuilder::visit(Operation *op) {
  if (visitArithmetic(op) || visitLaunchId(op) || visitSync(op))
    return;
  if (auto use = dyn_cast<QueueOpInterface>(op))
    return visitQueueOp(use);
  if (auto issued = dyn_cast<PipeOpInterface>(op))
    return visitIssue(issued);
  if (auto handle = dyn_cast<HandleOpInterface>(op);
      handle && !hasOrder(op) && !op->getNumRegions())
    return visitHandle(handle);
  if (auto scope = dyn_cast<ScopeOpInterface>(op))
    return visitScope(op, scope.getCoreKind());
  if (auto call = dyn_cast<CallOpInterface>(op))
    return visitCall(call);
  if (isa<scf::ExecuteRegionOp>(op) && op->getRegion(0).hasOneBlock())
    return visitScope(op, std::nullopt);
  if (auto ifOp = dyn_cast<scf::IfOp>(op))
    return visitChoice(op, getInteger(ifOp.getCondition()),
                       {&ifOp.getThenRegion(), &ifOp.getElseRegion()});
  if (auto switchOp = dyn_cast<scf::IndexSwitchOp>(op)) {
    auto conditions =
        llvm::map_to_vector(switchOp.getCases(), [&](int64_t value) {
          return isEqual(getInteger(switchOp.getArg()), constant(value));
        });
    if (conditions.empty())
      return visitScope(op, std::nullopt);
    auto regions =
        llvm::to_vector(llvm::make_pointer_range(switchOp.getCaseRegions()));
    regions.push_back(&switchOp.getDefaultRegion());
    return visitChoice(op, conditions, regions);
  }
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  if (!visitAffine(op) && !(loop && visitLoop(loop)))
    visitUnknown(op);
}

} // namespace mlir::pto::ordering
