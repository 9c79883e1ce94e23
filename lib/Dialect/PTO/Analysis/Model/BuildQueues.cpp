//===- BuildQueues.cpp - Turns pushes, pops and frees into nodes ----------===//

#include "HandleFields.h"
#include "ProgramBuilder.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::pto::ordering {

void ProgramBuilder::pairQueues(FunctionOpInterface function) {
  queuesOfOps.clear();
  auto func = dyn_cast<func::FuncOp>(*function);
  if (!func)
    return;
  QueueError error;
  FailureOr<QueuePairing> pairing = QueuePairing::get(func, error);
  if (failed(pairing)) {
    kernel->queueError = error;
    return block(error.op, "the queues are not paired");
  }
  kernel->pairing = std::move(*pairing);
  for (const Queue &queue : kernel->pairing.getQueues())
    for (QueueOpInterface op : llvm::concat<const QueueOpInterface>(
             queue.pushes, queue.pops, queue.frees))
      queuesOfOps[op] = &queue;
}

/// The loops that may carry `tile`, or a part of it, to another trip or past
/// their end.
DenseSet<Operation *> ProgramBuilder::findCarriers(Value tile) const {
  DenseSet<Operation *> carriers;
  llvm::SetVector<Value> names;
  auto addAll = [&](ValueRange values) {
    for (Value value : values)
      if (isHandle(value.getType()))
        names.insert(value);
  };
  addAll(tile);
  for (size_t i = 0; i < names.size(); ++i) {
    for (Operation *user : names[i].getUsers()) {
      if (user->hasTrait<OpTrait::IsTerminator>()) {
        user = user->getParentOp();
        carriers.insert(user);
        for (CallOpInterface call : calls.getCallsOf(user))
          addAll(call->getResults());
      }
      addAll(user->getResults());
      for (Region &region : user->getRegions())
        addAll(region.getArguments());
    }
  }
  return carriers;
}

/// Each pop gives a tile that no other pop overlaps.
void ProgramBuilder::defineSlot(QueueOpInterface op, IssueNode *pop) {
  TileValue tile = op.getTile();
  Fields fields = describe(handle::Allocation(), tile);
  Buffer &buffer = program.buffers.back();
  buffer.pop = pop;
  DenseSet<Operation *> carriers = findCarriers(tile);
  for (LoopNode *loop = getLoop(); loop; loop = loop->getLoop())
    if (carriers.contains(loop->op))
      buffer.reach =
          loop == getLoop() ? Buffer::Reach::Loop : Buffer::Reach::Nest;
  buffer.slotBits = tile.getType().getSizeInBytes() * 8;
  if (buffer.reach != Buffer::Reach::Trip)
    for (unsigned field :
         {unsigned(kOffset), unsigned(kFirstBit), unsigned(kLastBit)})
      fields[field] = fields[field] + getLoop()->trip * buffer.slotBits;
  define(tile, fields);
  pop->uses.push_back(describeWholeTile(tile));
  pop->uses.back().isWrite = true;
}

void ProgramBuilder::visitQueueOp(QueueOpInterface op) {
  const Queue *queue = queuesOfOps.lookup(op);
  if (!queue)
    return block(op, "queues are followed only through 'func.call'");
  if (auto issued = dyn_cast<PipeOpInterface>(*op)) {
    visitIssue(issued);
  } else {
    // A free passes on what the scalar pipe has waited for. It touches nothing,
    // but only an access can be the end of a dependence.
    auto *free = append<IssueNode>(op);
    free->pipe = Pipe::S;
    free->opKind = PipeOpKind::Copy;
    MemoryUse &use = free->uses.emplace_back();
    program.buffers.push_back({AddressSpace::GM, {}});
    use.buffer = constant(program.buffers.size() - 1);
    use.footprint = {constant(0), {}, 8};
    use.isExact = constant(0);
  }
  auto *node = cast<IssueNode>(list->nodes.back());
  node->queue = queue;
  node->action = op.getAction();
  if (op.yieldsSlot())
    defineSlot(op, node);
}

} // namespace mlir::pto::ordering
