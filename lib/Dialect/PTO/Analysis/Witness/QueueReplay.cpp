//===- QueueReplay.cpp - The queues of one concrete run -------------------===//

#include "QueueReplay.h"

namespace mlir::pto::ordering {

using Action = QueueAction;

QueueReplay::QueueReplay(const Program &program, const KernelNode *kernel)
    : program(program), pairing(kernel->pairing),
      ends(pairing.getQueues().size()) {}

ArrayRef<CoreId> QueueReplay::getPeers(CoreId core) const {
  static constexpr CoreId cube[] = {kCube};
  static constexpr CoreId vectors[] = {kFirstVector, kSecondVector};
  return core == kCube ? ArrayRef(vectors, pairing.getNumVectorCores())
                       : ArrayRef(cube);
}

Witness &QueueReplay::addFault(QueueFault fault, const Queue &queue,
                               const Moment &at, CoreId peer) {
  bool produces =
      (at.core == kCube) == (queue.getProducer() == KernelKind::Cube);
  const End &consumer = getEnd(queue, produces ? peer : at.core);
  Witness &witness = faults.emplace_back(Witness{FaultKind::Queue, at});
  witness.queueFault = fault;
  witness.state = {&queue,
                   getEnd(queue, produces ? at.core : peer).numReleased,
                   consumer.getNumPops(),
                   consumer.numReleased,
                   peer,
                   getEnd(queue, peer).last.node};
  return witness;
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

/// The release of each peer that `node` needs; negative if there is none.
static int64_t getAwaitedNumber(const IssueNode *node, int64_t numReleased,
                                int64_t numPops) {
  return node->action == Action::Pop    ? numPops
         : node->action == Action::Push ? numReleased - node->queue->depth
                                        : -1;
}

std::optional<CoreId> QueueReplay::findAwaited(const IssueNode *node,
                                               CoreId core) const {
  const End &own = getEnd(*node->queue, core);
  int64_t number = getAwaitedNumber(node, own.numReleased, own.getNumPops());
  for (CoreId peer : getPeers(core))
    if (getEnd(*node->queue, peer).numReleased <= number)
      return peer;
  return std::nullopt;
}

void QueueReplay::acquire(const IssueNode *node, CoreId core,
                          VectorClock &clock) const {
  const Queue &queue = *node->queue;
  const End &own = getEnd(queue, core);
  if (int64_t number =
          getAwaitedNumber(node, own.numReleased, own.getNumPops());
      number >= 0)
    for (CoreId peer : getPeers(core))
      clock.join(getEnd(queue, peer).released[number % queue.depth].clock);
}

void QueueReplay::release(const Moment &now, const VectorClock &clock) {
  const Queue &queue = *cast<IssueNode>(now.node)->queue;
  End &own = getEnd(queue, now.core);
  own.released.resize(queue.depth);
  own.released[own.numReleased++ % queue.depth] = {now, clock};
}

std::tuple<CoreId, unsigned, int64_t>
QueueReplay::getSlotKey(CoreId core, const Region &region) const {
  return {core, region.buffer,
          region.footprint.offset / program.buffers[region.buffer].slotBits};
}

void QueueReplay::pop(const Moment &now, const VectorClock &clock,
                      const std::optional<Region> &tile) {
  const Queue &queue = *cast<IssueNode>(now.node)->queue;
  End &own = getEnd(queue, now.core);
  for (CoreId peer : getPeers(now.core)) {
    const Moment &push =
        getEnd(queue, peer).released[own.getNumPops() % queue.depth].moment;
    if (!queue.isUniform && !pairing.fits(cast<QueueOpInterface>(push.node->op),
                                          cast<QueueOpInterface>(now.node->op)))
      addFault(QueueFault::WrongShape, queue, now, peer).earlier = push;
  }
  if (tile && program.buffers[tile->buffer].pop == now.node) {
    // An older slot of that name can no longer be touched.
    auto key = getSlotKey(now.core, *tile);
    freedSlots.erase(key);
    for (Held &held : own.held)
      if (held.pop.node == now.node && held.tile &&
          getSlotKey(now.core, *held.tile) == key)
        held.tile.reset();
  }
  own.held.push_back({now, clock, tile});
}

void QueueReplay::free(const Moment &now, const VectorClock &clock) {
  const Queue &queue = *cast<IssueNode>(now.node)->queue;
  std::deque<Held> &held = getEnd(queue, now.core).held;
  if (held.empty()) {
    addFault(QueueFault::NoSlotHeld, queue, now, getPeers(now.core)[0]);
    return;
  }
  Held &oldest = held.front();
  if (oldest.tile &&
      program.buffers[oldest.tile->buffer].pop == oldest.pop.node)
    freedSlots[getSlotKey(now.core, *oldest.tile)] = now;
  oldest.clock.join(clock);
  release(now, oldest.clock);
  held.pop_front();
}

void QueueReplay::run(const Moment &now, const VectorClock &clock,
                      const std::optional<Region> &tile) {
  auto *node = cast<IssueNode>(now.node);
  if (node->action == Action::Push)
    release(now, clock);
  else if (node->action == Action::Pop)
    pop(now, clock, tile);
  else
    free(now, clock);
  if (node->action != Action::Free)
    getEnd(*node->queue, now.core).last = now;
}

void QueueReplay::touch(const Moment &now, const VectorClock &clock,
                        const Region &region, Budget &steps) {
  for (std::array<End, kNumCores> &queue : ends)
    for (Held &held : queue[now.core].held)
      if (held.tile && held.tile->buffer == region.buffer &&
          findOverlap(held.tile->footprint, region.footprint, steps).kind !=
              Overlap::Kind::None)
        held.clock.join(clock);
  const IssueNode *pop = program.buffers[region.buffer].pop;
  if (!pop || pop == now.node)
    return;
  if (auto freed = freedSlots.find(getSlotKey(now.core, region));
      freed != freedSlots.end()) {
    Witness &fault = addFault(QueueFault::UseAfterFree, *pop->queue, now,
                              getPeers(now.core)[0]);
    fault.earlier = freed->second;
    fault.buffer = region.buffer;
  }
}

//===----------------------------------------------------------------------===//
// The end
//===----------------------------------------------------------------------===//

void QueueReplay::findLeftovers(const Queue &queue, CoreId consumer) {
  const End &own = getEnd(queue, consumer);
  if (!own.held.empty())
    addFault(QueueFault::SlotHeld, queue, own.held.front().pop,
             getPeers(consumer)[0]);
  for (CoreId producer : getPeers(consumer))
    if (const End &other = getEnd(queue, producer);
        other.numReleased > own.getNumPops())
      addFault(QueueFault::TileLeft, queue,
               other.released[own.getNumPops() % queue.depth].moment, consumer);
}

void QueueReplay::finish(ArrayRef<Moment> stops) {
  // The cube is part of every cycle. If it has ended, there is none.
  for (CoreId core : {kCube, kFirstVector, kSecondVector}) {
    auto *node = cast_or_null<IssueNode>(stops[core].node);
    if (!node)
      continue;
    CoreId peer = *findAwaited(node, core);
    // A full queue says more than an empty one.
    auto *other = cast_or_null<IssueNode>(stops[peer].node);
    if (other && other->action == Action::Push && node->action == Action::Pop) {
      std::swap(core, peer);
      node = other;
    }
    addFault(QueueFault::Deadlock, *node->queue, stops[core], peer).earlier =
        stops[peer];
    return;
  }
  for (const Queue &queue : pairing.getQueues())
    for (CoreId consumer : getPeers(
             queue.getProducer() == KernelKind::Cube ? kCube : kFirstVector))
      findLeftovers(queue, consumer);
}

} // namespace mlir::pto::ordering
