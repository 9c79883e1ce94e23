//===- BuildOps.cpp - Turns data and synchronization ops into nodes -------===//

#include "ProgramBuilder.h"

#include "pto/Dialect/PTO/IR/SyncOps.h"

namespace mlir::pto::ordering {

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
  if (!isa<QueueOpInterface>(*op))
    defineRegisterResults(op, node);
  if (op->getNumRegions())
    block(op, "the regions of '" + op->getName().getStringRef() +
                  "' are not followed");
}

/// The field of a mask is the number of leading bytes that may be active.
void ProgramBuilder::defineRegisterResults(Operation *op,
                                           const IssueNode *node) {
  if (auto prefix = dyn_cast<PrefixMaskOpInterface>(op)) {
    int64_t laneBytes = prefix.getLaneBits() / 8;
    Expr lanes = getFolded(prefix.getActiveLanes());
    define(op->getResult(0), {lanes * laneBytes});
    if (op->getNumResults() > 1)
      define(op->getResult(1),
             {max(lanes - VRegType::kBytes / laneBytes, constant(0))});
    return;
  }
  bool isLoad = node->uses.size() == 1 && !node->uses[0].isWrite;
  auto handle = dyn_cast<HandleOpInterface>(op);
  for (OpResult result : op->getResults()) {
    Type type = result.getType();
    if (isHandle(type) && handle)
      visitHandle(handle);
    else if (isHandle(type) ||
             (isa<EventType>(type) && result != op->getResults().back()))
      block(op, "the bytes that a result of '" + op->getName().getStringRef() +
                    "' names are not known");
    else if (isLoad || isa<MaskType>(type))
      defineUnknown(result, SymbolInfo::Kind::Data, isLoad ? node : nullptr);
    else
      defineUnknown(result, SymbolInfo::Kind::Foreign);
  }
}

bool ProgramBuilder::visitSync(Operation *op) {
  if (program.inProgramOrder &&
      isa<FlagOpInterface, BarrierOp, MemBarOp, TSyncOp>(op))
    return true;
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
  } else if (op->hasTrait<QueueSetup>()) {
    for (OpResult result : op->getResults())
      defineUnknown(result, SymbolInfo::Kind::Opaque);
  } else {
    // A store in an atomic mode is ordered as a plain one is.
    return isa<AtomicModeOpInterface>(op);
  }
  return true;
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
  if (isOpaqueUser(op) || hasOrder(op))
    return block(op, "'" + op->getName().getStringRef() +
                         "' does not say which pipe it runs on or which bytes "
                         "it touches");

  SmallVector<Region *> worklist(llvm::make_pointer_range(op->getRegions()));
  while (!worklist.empty()) {
    for (Operation &inner : worklist.pop_back_val()->getOps()) {
      if (hasOrder(&inner) || isa<CallOpInterface>(inner) ||
          (!inner.getNumRegions() && isOpaqueUser(&inner)))
        return block(op, "the regions of '" + op->getName().getStringRef() +
                             "' are not followed");
      llvm::append_range(worklist,
                         llvm::make_pointer_range(inner.getRegions()));
    }
  }

  bool isPure = isMemoryEffectFree(op);
  for (OpResult result : op->getResults()) {
    if (isPure)
      defineUninterpreted(result);
    else
      defineUnknown(result, SymbolInfo::Kind::Foreign);
  }
}

} // namespace mlir::pto::ordering
