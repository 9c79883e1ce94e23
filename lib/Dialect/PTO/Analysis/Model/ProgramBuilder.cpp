//===- ProgramBuilder.cpp - Turns control flow and sync ops into nodes ----===//

#include "ProgramBuilder.h"

#include "pto/Dialect/PTO/IR/SyncOps.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::pto::ordering {

using llvm::SaveAndRestore;

static constexpr unsigned kMaxDepth = 128;
static constexpr uint64_t kMaxExpandedOps = 500'000;
/// Larger expressions are replaced by unknowns.
static constexpr unsigned kMaxExprSize = 600;
/// Small programs get the work limit of one of this many ops.
static constexpr uint64_t kMinChargedOps = 1000;

LogicalResult buildProgram(Program &program, Operation *root,
                           const OrderingOptions &options, std::string &error) {
  program.hasImplicitOrder = options.tileOrder == TileOrder::Implicit;
  ProgramBuilder builder(program, options);
  auto function = dyn_cast<func::FuncOp>(root);
  SmallVector<func::FuncOp> kernels =
      function ? SmallVector<func::FuncOp>{function} : findKernels(root);
  llvm::erase_if(kernels,
                 [](func::FuncOp kernel) { return kernel.isExternal(); });
  FailureOr<SmallVector<Assumption>> assumptions =
      parseAssumptions(options.assumptions, kernels, error);
  if (failed(assumptions))
    return failure();
  for (func::FuncOp kernel : kernels)
    builder.addKernel(kernel, *assumptions);
  if (!function)
    builder.addUnreachedCycle(root);
  builder.finish();

  uint64_t numOps = 0;
  for (KernelNode *kernel : program.kernels)
    numOps += (kernel->end - kernel->begin) / Program::kSpacing;
  program.logic.budget = Budget(llvm::SaturatingMultiply(
      options.workLimit, std::max(numOps, kMinChargedOps)));
  splitIntoCases(program);
  return success();
}

void ProgramBuilder::startKernel(func::FuncOp function) {
  list = nullptr;
  frame = nullptr;
  kernel = append<KernelNode>(function);
  kernel->kernel = kernel;
  kernel->function = function;
  kernel->target = options.target.value_or(
      getTargetArch(function).value_or(TargetArch::CPU));
  program.kernels.push_back(kernel);
}

void ProgramBuilder::addKernel(func::FuncOp function,
                               ArrayRef<Assumption> assumptions) {
  startKernel(function);
  values.clear();
  addressedBuffers.clear();
  blockIndex = blockCount = subblockIndex = subblockCount = {};
  kernelChangesValidShapes = validShapesEscape = false;
  inspectValidShapes(function);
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

/// Functions that only call each other belong to no kernel, yet must not pass
/// for checked.
void ProgramBuilder::addUnreachedCycle(Operation *root) {
  if (llvm::any_of(program.kernels,
                   [](KernelNode *each) { return each->obstacle.has_value(); }))
    return;
  root->walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
    if (function.isExternal() || expansions.contains(function))
      return WalkResult::skip();
    startKernel(function);
    block(function, "recursive calls are not followed");
    return WalkResult::interrupt();
  });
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
    if (field.getSize() > kMaxExprSize)
      field = createUnknown(value, SymbolInfo::Kind::Opaque);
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

func::FuncOp ProgramBuilder::getCallee(func::CallOp call) {
  return symbolTables.lookupNearestSymbolFrom<func::FuncOp>(
      call, call.getCalleeAttr());
}

ProgramBuilder::Summary ProgramBuilder::summarize(func::FuncOp function,
                                                  unsigned depth) {
  if (!summaries.try_emplace(function).second || depth > kMaxDepth)
    return summaries[function];
  Summary summary;
  SmallVector<Region *> worklist = {&function.getBody()};
  while (!worklist.empty()) {
    for (Operation &op : worklist.pop_back_val()->getOps()) {
      auto scope = dyn_cast<ScopeOpInterface>(op);
      auto call = dyn_cast<func::CallOp>(op);
      func::FuncOp callee = call ? getCallee(call) : nullptr;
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
  if (kernel->target == TargetArch::CPU) {
    core = Core::Vector;
  } else if (std::optional<KernelKind> kind = getKernelKind(scope->function)) {
    core = toCore(*kind);
  } else if (core == Core::Both) {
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

void ProgramBuilder::visitBlock(Block &body, NodeList &into) {
  SaveAndRestore inList(list, &into);
  SaveAndRestore deeper(depth, depth + 1);
  if (depth > kMaxDepth)
    block(body.getParentOp(), "regions and calls are nested more than " +
                                  Twine(kMaxDepth) + " deep");
  for (Operation &op : body.without_terminator()) {
    if (++numVisited > kMaxExpandedOps)
      block(kernel->op, "with its calls expanded, the program has more than " +
                            Twine(kMaxExpandedOps) + " ops");
    if (kernel->obstacle)
      return;
    visit(&op);
  }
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
  if (scope->function.getBody().hasOneBlock())
    visitBlock(entry, scope->lists[0]);
  else
    block(
        entry.getTerminator(),
        "branches between blocks are not followed; write them with 'scf' ops");
  if (!kernel->obstacle)
    for (Value result : entry.getTerminator()->getOperands())
      results.push_back(get(result));
  close(scope);
}

void ProgramBuilder::visitCall(func::CallOp call) {
  func::FuncOp callee = getCallee(call);
  if (!callee || callee.isExternal())
    return visitUnknown(call);
  for (ScopeNode *caller = frame; caller; caller = caller->frame)
    if (caller->function == callee)
      return block(call, "recursive calls are not followed");
  SmallVector<Fields> arguments, results;
  for (Value operand : call.getOperands())
    arguments.push_back(get(operand));
  auto *scope = append<ScopeNode>(call);
  scope->function = callee;
  visitFunction(scope, arguments, results);
  for (auto [result, fields] : llvm::zip(call.getResults(), results))
    define(result, fields);
}

void ProgramBuilder::visitScope(Operation *op, std::optional<KernelKind> kind) {
  SaveAndRestore outerCore(core);
  if (kind && kernel->target != TargetArch::CPU)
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

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

void ProgramBuilder::visitIssue(PipeOpInterface op) {
  SmallVector<Access> accesses;
  if (auto footprint = dyn_cast<FootprintOpInterface>(op.getOperation()))
    footprint.getAccesses(accesses);
  SmallVector<MemoryUse, 0> uses;
  for (const Access &access : accesses)
    uses.push_back(describeAccess(access));

  // Even an op that touches nothing is checked against the profile.
  auto *node = append<IssueNode>(op);
  node->pipe = op.getPipe();
  node->opKind = op.getPipeOpKind();
  node->uses = std::move(uses);
  node->core = getCore(getMask(node->pipe), node->uses);
  for (Value event : op.getWaitedEvents())
    node->waited.push_back(useEvent(event));
  if (Value event = op.getRecordedEvent()) {
    node->recorded = createChannel();
    define(event, {constant(*node->recorded)});
  }
  defineRegisterResults(op, node);
}

bool ProgramBuilder::visitSync(Operation *op) {
  if (auto flag = dyn_cast<FlagOpInterface>(op)) {
    auto *node = append<FlagNode>(op);
    node->isSet = flag.isSet();
    node->src = flag.getSrcPipe();
    node->dst = flag.getDstPipe();
    node->core = getCore(getMask(node->src) | getMask(node->dst));
    if (Value id = flag.getDynamicId())
      node->id = getInteger(id);
    else if (std::optional<unsigned> number = flag.getEventIdAttr().getNumber())
      node->id = constant(*number);
    else
      node->name = flag.getEventIdAttr();
  } else if (auto barrier = dyn_cast<BarrierOp>(op)) {
    auto *node = append<BarrierNode>(op);
    node->effect = BarrierNode::Effect::Pipes;
    node->pipe = barrier.getPipe();
  } else if (auto memBar = dyn_cast<MemBarOp>(op)) {
    auto *node = append<BarrierNode>(op);
    node->effect = BarrierNode::Effect::VectorMemory;
    node->pipe = Pipe::V;
    node->memBarKind = memBar.getKind();
  } else if (isa<TSyncOp>(op)) {
    SmallVector<MemoryUse, 0> uses;
    for (OpOperand &tile : op->getOpOperands())
      uses.push_back(
          describeAccess(Access::wholeTile(Access::Mode::Read, tile)));
    auto *node = append<BarrierNode>(op);
    node->effect = BarrierNode::Effect::TileOps;
    node->uses = std::move(uses);
    program.hasTileSync = true;
    program.hasTileSyncOperands |= !node->uses.empty();
  } else if (isa<CompletedEventOp>(op)) {
    define(op->getResult(0), {constant(createChannel())});
  } else if (auto assume = dyn_cast<AssumeOp>(op)) {
    Expr condition = getInteger(assume.getCondition());
    bool isAboutLaunch =
        llvm::all_of(condition.getSymbols(), [&](auto *symbol) {
          return program.getInfo(symbol).kind == SymbolInfo::Kind::Input;
        });
    if (conditionalDepth == 0 && isAboutLaunch)
      kernel->assumptions.push_back(condition);
    else
      append<AssumeNode>(op)->condition.value = condition;
  } else {
    return false;
  }
  return true;
}

static bool affectsOrder(Operation *op) {
  return isa<PipeOpInterface, FootprintOpInterface, FlagOpInterface, BarrierOp,
             TSyncOp, CallOpInterface>(op);
}

void ProgramBuilder::visitUnknown(Operation *op) {
  auto isOpaqueUser = [&](Operation *user) {
    auto isFollowed = [](Type type) {
      return isHandle(type) || isa<EventType>(type);
    };
    return llvm::any_of(user->getResultTypes(), isFollowed) ||
           (llvm::any_of(user->getOperandTypes(), isHandle) &&
            !isMemoryEffectFree(user));
  };
  if (op->hasTrait<ParseOnly>())
    return block(op, "cross-core op '" + op->getName().getStringRef() +
                         "' is not supported yet");
  if (isOpaqueUser(op))
    return block(op, "'" + op->getName().getStringRef() +
                         "' does not say which pipe it runs on or which bytes "
                         "it touches");

  SmallVector<Region *> worklist(llvm::make_pointer_range(op->getRegions()));
  while (!worklist.empty()) {
    for (Operation &inner : worklist.pop_back_val()->getOps()) {
      if (affectsOrder(&inner) ||
          (!inner.getNumRegions() && isOpaqueUser(&inner)))
        return block(op, "the regions of '" + op->getName().getStringRef() +
                             "' are not followed");
      llvm::append_range(worklist,
                         llvm::make_pointer_range(inner.getRegions()));
    }
  }

  bool isData =
      !isMemoryEffectFree(op) ||
      llvm::any_of(op->getOperands(), [](Value operand) {
        return operand.getDefiningOp<FootprintOpInterface>() != nullptr;
      });
  for (Value result : op->getResults())
    if (result.getType().isIntOrIndex() || isa<MaskType>(result.getType()))
      define(result,
             {createUnknown(result, isData ? SymbolInfo::Kind::Data
                                           : SymbolInfo::Kind::Opaque)});
}

void ProgramBuilder::visit(Operation *op) {
  if (visitArithmetic(op) || visitLaunchId(op) || visitSync(op) ||
      visitHandle(op))
    return;
  if (auto issued = dyn_cast<PipeOpInterface>(op))
    return visitIssue(issued);
  if (auto scope = dyn_cast<ScopeOpInterface>(op))
    return visitScope(op, scope.getCoreKind());
  if (auto call = dyn_cast<func::CallOp>(op))
    return visitCall(call);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return visitFor(loop);
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return visitWhile(loop);
  if (isa<scf::ExecuteRegionOp>(op) && op->getRegion(0).hasOneBlock())
    return visitScope(op, std::nullopt);

  SmallVector<Expr> conditions;
  SmallVector<Region *> regions;
  if (auto ifOp = dyn_cast<scf::IfOp>(op)) {
    conditions = {getInteger(ifOp.getCondition())};
    regions = {&ifOp.getThenRegion(), &ifOp.getElseRegion()};
  } else if (auto switchOp = dyn_cast<scf::IndexSwitchOp>(op)) {
    for (auto [value, region] :
         llvm::zip(switchOp.getCases(), switchOp.getCaseRegions())) {
      conditions.push_back(
          isEqual(getInteger(switchOp.getArg()), constant(value)));
      regions.push_back(&region);
    }
    if (conditions.empty())
      return visitScope(op, std::nullopt);
    regions.push_back(&switchOp.getDefaultRegion());
  } else {
    return visitUnknown(op);
  }
  SmallVector<Fields> results;
  visitBranches(op, conditions, regions, results);
  forgetValidShapes(op);
  if (!kernel->obstacle)
    for (auto [result, fields] : llvm::zip(op->getResults(), results))
      define(result, fields);
}

} // namespace mlir::pto::ordering
