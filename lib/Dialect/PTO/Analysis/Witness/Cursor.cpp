//===- Cursor.cpp - Follows one core through a concrete run ---------------===//

#include "Cursor.h"

namespace mlir::pto::ordering {

Cursor::Cursor(KernelNode *kernel, Core core, Valuation &scalars, Budget &steps,
               uint64_t &time)
    : core(core), scalars(scalars), steps(steps), time(time) {
  push(kernel->lists[0]);
}

void Cursor::startTrip(LoopNode *loop) {
  steps.spend();
  scalars.set(loop->trip, trips.back());
  push(loop->lists[0]);
}

void Cursor::enter(CompoundNode *node, SkipHandler onSkip) {
  if (auto *branch = dyn_cast<BranchNode>(node)) {
    unsigned arm = !scalars.decide(branch->condition.value);
    onSkip(branch, 1 - arm);
    return push(branch->lists[arm]);
  }
  auto *loop = dyn_cast<LoopNode>(node);
  if (!loop)
    return push(node->lists[0]);
  if (!scalars.decide(loop->enters.value)) {
    onSkip(loop, 0);
    return scalars.assign(loop->onSkip);
  }
  scalars.isValid &= scalars.decide(loop->isWellFormed) >= 0;
  scalars.assign(loop->onEntry);
  trips.push_back(0);
  startTrip(loop);
}

void Cursor::leave(const NodeList &list) {
  auto *loop = dyn_cast<LoopNode>(list.owner);
  if (!loop)
    return;
  if (&list == &loop->lists[1]) {
    scalars.assign(loop->onRepeat);
    ++trips.back();
    return startTrip(loop);
  }
  if (scalars.decide(loop->continues.value))
    return push(loop->lists[1]);
  scalars.assign(loop->onExit);
  int64_t last = trips.pop_back_val();
  if (loop->definesLastTrip)
    scalars.set(loop->lastTrip, last);
}

Node *Cursor::advance(SkipHandler onSkip) {
  while (!frames.empty() && isRunning()) {
    Frame &frame = frames.back();
    if (!frame.requirements.empty() &&
        (frame.nodes.empty() ||
         frame.requirements[0].position < frame.nodes[0]->begin)) {
      scalars.require(frame.requirements.consume_front());
      continue;
    }
    if (frame.nodes.empty()) {
      leave(*frames.pop_back_val().list);
      continue;
    }
    Node *node = frame.nodes.consume_front();
    ++time;
    if (!steps.spend() || node->isRemoved ||
        (core != Core::Both && node->core != Core::Both && node->core != core))
      continue;
    if (auto *compound = dyn_cast<CompoundNode>(node))
      enter(compound, onSkip);
    else if (auto *assume = dyn_cast<AssumeNode>(node))
      scalars.isValid &= scalars.decide(assume->condition.value) != 0;
    else if (auto *define = dyn_cast<DefineNode>(node))
      scalars.define(define);
    else
      return node;
  }
  return nullptr;
}

} // namespace mlir::pto::ordering
