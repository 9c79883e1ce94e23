//===- QueueState.cpp - What is in a queue between cores ------------------===//

#include "QueueState.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

using llvm::formatv;

static std::string count(uint64_t number, StringRef noun) {
  return formatv("{0} {1}{2}", number, noun, number == 1 ? "" : "s");
}

QueueState::QueueState(const Queue &queue, unsigned numCores)
    : queue(queue), slots(queue.depth) {
  for (Core core; core.index < numCores; ++core.index)
    (core.getKind() == queue.getProducer() ? producers : consumers)
        .push_back(core);
  for (Slot &slot : slots)
    slot.parcels.resize(producers.size());
}

std::optional<Core> QueueState::findAwaited(Core core,
                                            QueueAction action) const {
  const End &own = ends[core.index];
  for (Core other : action == QueueAction::Push ? consumers : producers) {
    const End &end = ends[other.index];
    if (action == QueueAction::Push
            ? own.numPushes >= end.getNumFrees() + queue.depth
            : own.numPops >= end.numPushes)
      return other;
  }
  return std::nullopt;
}

std::string QueueState::describeWait(Core core, QueueAction action) const {
  Core other = *findAwaited(core, action);
  const End &end = ends[other.index];
  if (action == QueueAction::Pop)
    return formatv("a tile in {0}, where {1} has pushed {2}", queue.name,
                   other.getName(), count(end.numPushes, "tile"));
  return formatv("a free slot among the {0} of {1}, where {2} has popped {3} "
                 "and freed {4}",
                 queue.depth, queue.name, other.getName(),
                 count(end.numPops, "tile"), end.getNumFrees());
}

Moment QueueState::getSlotFreed(Core core) const {
  Moment moment;
  for (const Moment &freed :
       slots[ends[core.index].numPushes % queue.depth].freed)
    moment.join(freed);
  return moment;
}

void QueueState::push(Core core, Parcel parcel) {
  Slot &slot = slots[ends[core.index].numPushes++ % queue.depth];
  slot.parcels[core.getSubblock()] = std::move(parcel);
}

ArrayRef<Parcel> QueueState::peek(Core core) const {
  return slots[getNumPops(core) % queue.depth].parcels;
}

void QueueState::pop(Core core, Held held) {
  ++ends[core.index].numPops;
  ends[core.index].held.push_back(std::move(held));
}

const QueueState::Held *QueueState::getOldestHeld(Core core) const {
  const End &end = ends[core.index];
  return end.held.empty() ? nullptr : &end.held.front();
}

void QueueState::free(Core core, const Moment &moment) {
  End &end = ends[core.index];
  slots[end.getNumFrees() % queue.depth].freed[core.index] = moment;
  end.held.pop_front();
}

void QueueState::reportLeftovers(std::vector<Fault> &faults) const {
  for (Core consumer : consumers) {
    const End &end = ends[consumer.index];
    if (!end.held.empty())
      faults.push_back(
          {Fault::Kind::Unpaired, end.held.front().pop,
           formatv("the slot of this pop is never freed: {0} ends holding {1} "
                   "of {2} [sync-unpaired]",
                   consumer.getName(), count(end.held.size(), "slot"),
                   queue.name)});
    for (Core producer : producers) {
      uint64_t numPushes = ends[producer.index].numPushes;
      if (numPushes == end.numPops)
        continue;
      Operation *popSide =
          queue.pops.empty() ? queue.consumerOpening : queue.pops.front();
      faults.push_back(
          {Fault::Kind::Unpaired,
           peek(consumer)[producer.getSubblock()].push,
           formatv("the tile of this push is still in {0} when the kernel "
                   "ends: {1} pushes {2}, and {3} pops {4} [sync-unpaired]",
                   queue.name, producer.getName(), count(numPushes, "tile"),
                   consumer.getName(), end.numPops),
           {{popSide->getLoc(), "the other end of the queue is here"}}});
    }
  }
}
