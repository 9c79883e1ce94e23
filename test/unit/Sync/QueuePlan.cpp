//===- QueuePlan.cpp - What a random kernel with queues does --------------===//

#include "QueuePlan.h"

#include "QueuePrograms.h"

namespace mlir::pto::test {

using Plan = QueuePlan;
using Filter = Plan::Filter;
using Count = Plan::Count;
using Kind = Plan::Stage::Kind;

static Filter pickFilter(Random &random) {
  return random.pick<Filter>({Filter::IfP, Filter::Even, Filter::NotThird,
                              Filter::FirstThree, Filter::IfBit});
}

static Count pickCount(Random &random) {
  return random.pick<Count>({Count::N, Count::N, Count::N, Count::N,
                             Count::Five, Count::HalfUp, Count::HalfDown,
                             Count::Triangle, Count::Loaded, Count::AtMostSix});
}

static Plan::Queue makeQueue(Plan &plan, Random &random) {
  unsigned index = plan.queues.size();
  Plan::Queue queue = {random.oneIn(2), !plan.runsOnce && !random.oneIn(4),
                       random.oneIn(2), 8, index};
  if (queue.hasHandle)
    queue.depth = random.pick<unsigned>({1, 2, 2, 3, 4, 8});
  if (index == 0)
    return queue;
  Plan::Queue &last = plan.queues.back();
  if (!random.oneIn(4)) {
    queue.source = index - 1;
    queue.toVector = !last.toVector;
    // A vector core passes on the rows that it has.
    if (last.toVector)
      queue.isSplit = last.isSplit;
  }
  if (!queue.hasHandle && !last.hasHandle && !last.isTwoWay &&
      queue.toVector != last.toVector && random.oneIn(2)) {
    queue.isTwoWay = last.isTwoWay = true;
    queue.depth = last.depth = 4;
    queue.id = last.id;
  }
  return queue;
}

static void addStages(Plan &plan, Random &random) {
  std::vector<std::pair<Plan::Core *, Plan::Stage>> lastFrees;
  Filter filter = Filter::All;
  unsigned lag = 0;
  for (auto [index, queue] : llvm::enumerate(plan.queues)) {
    Plan::Core &producer = queue.toVector ? plan.cube : plan.vector;
    Plan::Core &consumer = queue.toVector ? plan.vector : plan.cube;
    if (!queue.source) {
      filter = random.oneIn(4) ? pickFilter(random) : Filter::All;
      lag = random.below(2);
    }
    auto getStage = [&, index = unsigned(index)](Kind kind, unsigned at) {
      return Plan::Stage{kind, index, at, filter, random.oneIn(12)};
    };
    producer.stages.push_back(getStage(Kind::Produce, lag));
    unsigned ahead = random.below(std::min(queue.depth, 3u));
    lag += ahead;
    consumer.stages.push_back(getStage(Kind::Consume, lag));
    bool isHeld = ahead + 1 < queue.depth && random.oneIn(5);
    if (random.oneIn(2))
      consumer.stages.push_back(getStage(Kind::Free, lag + isHeld));
    else
      lastFrees.push_back({&consumer, getStage(Kind::Free, lag + isHeld)});

    if (random.oneIn(4))
      queue.scratchSlots = filter == Filter::All && random.oneIn(2)
                               ? queue.depth + 1 + random.below(2)
                               : QueueLayout::kSteps;
    if (queue.source && queue.toVector) {
      const Plan::Queue &source = plan.queues[*queue.source];
      queue.readsOtherHalf = queue.isSplit && source.isSplit &&
                             source.scratchSlots == QueueLayout::kSteps;
    }
  }
  for (auto [core, stage] : lastFrees)
    core->stages.push_back(stage);
}

QueuePlan makeQueuePlan(Random &random) {
  Plan plan;
  plan.rounds =
      random.oneIn(3) ? Plan::Rounds(1 + random.below(2)) : Plan::Rounds::One;
  plan.usesSections = random.oneIn(8);
  plan.runsOnce = random.oneIn(6);
  for (unsigned left = 1 + random.below(QueueLayout::kMaxQueues); left; --left)
    plan.queues.push_back(makeQueue(plan, random));
  addStages(plan, random);
  Count count = pickCount(random);
  for (Plan::Core *core : {&plan.cube, &plan.vector}) {
    core->count = count;
    core->shape = Plan::Shape(random.below(4));
    core->counter = random.oneIn(4) ? Plan::Counter(1 + random.below(2))
                                    : Plan::Counter::Steps;
  }
  return plan;
}

void plantSlip(QueuePlan &plan, Random &random) {
  bool onVector = random.oneIn(2);
  Plan::Core &core = onVector ? plan.vector : plan.cube;
  Plan::Queue &queue = plan.queues[random.below(plan.queues.size())];
  if (core.stages.empty())
    return;
  auto stage = core.stages.begin() + random.below(core.stages.size());
  switch (random.below(15)) {
  case 0:
    core.extraSteps = random.oneIn(2) ? 1 : -1;
    break;
  case 1:
    core.count =
        core.count == Count::HalfUp ? Count::HalfDown : pickCount(random);
    break;
  case 2:
    core.trustsCount = true;
    break;
  case 3:
    core.stages.erase(stage);
    break;
  case 4:
    core.stages.insert(stage, Plan::Stage(*stage));
    break;
  case 5:
    stage->lag += random.pick<unsigned>({1, 1, 2, 4, 8});
    break;
  case 6:
    stage->lag = 0;
    break;
  case 7:
    std::iter_swap(stage, core.stages.begin());
    break;
  case 8:
    stage->filter = onVector && !plan.runsOnce && random.oneIn(3)
                        ? Filter::IfFirstCore
                        : pickFilter(random);
    break;
  case 9:
    for (Plan::Queue &each : plan.queues)
      if (each.hasHandle)
        each.depth = 1;
    break;
  case 10:
    queue.freesEarly = true;
    break;
  case 11:
    queue.scratchSlots = 1 + random.below(queue.depth);
    break;
  case 12:
    queue.scratchSlots = QueueLayout::kSteps;
    (random.oneIn(2) ? queue.storesLate : queue.loadsEarly) = true;
    break;
  case 13:
    queue.ignoresSubblock = true;
    break;
  default:
    std::reverse(core.stages.begin(), core.stages.end());
  }
}

} // namespace mlir::pto::test
