//===- QueueAlarms.cpp - The faults of queues that are not ruled out ------===//

#include "QueueAlarms.h"

#include "CoreConflicts.h"

namespace mlir::pto::ordering {

using Action = QueueAction;
using Places = ArrayRef<CutFinder::Place>;

/// Past this many of a kind, one more stands for the rest.
static constexpr size_t kMaxAlarms = 64;

namespace {

class CountChecker {
public:
  CountChecker(CutFinder &cuts, SmallVectorImpl<Alarm> &alarms)
      : cuts(cuts), program(cuts.program), alarms(alarms) {}

  void run();

private:
  void check(QueueFault fault, IssueNode *node, ArrayRef<const Point *> points,
             CutFinder::Goal goal);
  void checkDeadlock(const Point &cube, const Point &vector);
  void checkEnds(const Queue &queue);
  void checkShapes(const Queue &queue);
  void checkSlotUse(const Touch &touch);

  CutFinder &cuts;
  AnalyzedProgram &program;
  SmallVectorImpl<Alarm> &alarms;
  std::map<QueueFault, size_t> numAlarms;
};

} // namespace

static void requireEqual(Expr a, Expr b, Constraints &constraints) {
  constraints.append({a - b, b - a});
}

void CountChecker::check(QueueFault fault, IssueNode *node,
                         ArrayRef<const Point *> points, CutFinder::Goal goal) {
  size_t &count = numAlarms[fault];
  if (count > kMaxAlarms)
    return;
  SmallVector<Doubt, 0> doubts = cuts.find(points, goal);
  if (doubts.empty())
    return;
  if (++count > kMaxAlarms)
    doubts.emplace_back();
  alarms.push_back({.kind = FaultKind::Queue,
                    .node = node,
                    .queueFault = fault,
                    .doubts = std::move(doubts)});
}

/// `node` waits while its own count is this far above the other core's count of
/// this action.
static std::pair<Action, int64_t> getAwaited(const IssueNode *node) {
  if (node->action == Action::Pop)
    return {Action::Push, 0};
  return {Action::Free, node->queue->depth};
}

/// A vector core waits only for the cube, so in each deadlock the cube and one
/// vector core wait for each other, or one waits and the other has ended.
void CountChecker::checkDeadlock(const Point &cube, const Point &vector) {
  std::array points = {&cube, &vector};
  for (unsigned index : {0, 1}) {
    IssueNode *node = points[index]->node;
    if (!node)
      continue;
    auto [action, lead] = getAwaited(node);
    Range own = points[index]
                    ->counts[getCounter(*node->queue, node->action)]
                    .getRange();
    Range other =
        (points[1 - index]->counts[getCounter(*node->queue, action)] + lead)
            .getRange();
    if (own.hi < other.lo || other.hi < own.lo)
      return;
  }
  check(QueueFault::Deadlock, cube.node ? cube.node : vector.node, points,
        [&](Places places, Constraints &constraints) {
          for (unsigned index : {0, 1}) {
            if (IssueNode *node = points[index]->node) {
              auto [action, lead] = getAwaited(node);
              requireEqual(places[index].count(*node->queue, node->action),
                           places[1 - index].count(*node->queue, action) + lead,
                           constraints);
            }
          }
          return true;
        });
}

/// Counts that differ by more than these checks allow are deadlocks.
void CountChecker::checkEnds(const Queue &queue) {
  const Point *producer = &cuts.getEnd(getCore(queue, Action::Push));
  const Point *consumer = &cuts.getEnd(getCore(queue, Action::Pop));
  if (ArrayRef pushes = cuts.getNodes(queue, Action::Push); !pushes.empty())
    check(QueueFault::TileLeft, pushes.back(), {producer, consumer},
          [&](Places places, Constraints &constraints) {
            Expr pushed = places[0].count(queue, Action::Push);
            constraints.append(
                {places[1].count(queue, Action::Free) + queue.depth - pushed,
                 pushed - places[1].count(queue, Action::Pop) - 1});
            return true;
          });
  auto getHeld = [&](Places places) {
    return places[0].count(queue, Action::Pop) -
           places[0].count(queue, Action::Free);
  };
  if (ArrayRef pops = cuts.getNodes(queue, Action::Pop); !pops.empty())
    check(QueueFault::SlotHeld, pops.back(), consumer,
          [&](Places places, Constraints &constraints) {
            constraints.append(
                {-getHeld(places) + queue.depth, getHeld(places) - 1});
            return true;
          });
  for (IssueNode *free : cuts.getNodes(queue, Action::Free))
    check(QueueFault::NoSlotHeld, free, &cuts.getPoint(free),
          [&](Places places, Constraints &constraints) {
            constraints.push_back(-getHeld(places));
            return true;
          });
}

void CountChecker::checkShapes(const Queue &queue) {
  for (IssueNode *pop : cuts.getNodes(queue, Action::Pop))
    for (IssueNode *push : cuts.getNodes(queue, Action::Push))
      if (!cuts.kernel->pairing.fits(cast<QueueOpInterface>(push->op),
                                     cast<QueueOpInterface>(pop->op)))
        check(QueueFault::WrongShape, pop,
              {&cuts.getPoint(push), &cuts.getPoint(pop)},
              [&](Places places, Constraints &constraints) {
                requireEqual(places[0].count(queue, Action::Push),
                             places[1].count(queue, Action::Pop), constraints);
                return true;
              });
}

/// The slot of pop number `i` is given back by free number `i`.
void CountChecker::checkSlotUse(const Touch &touch) {
  const Buffer &slot = program.buffers[touch.buffer];
  const Queue &queue = *slot.pop->queue;
  Expr number = cuts.getPoint(slot.pop).counts[getCounter(queue, Action::Pop)];
  if (LoopNode *loop = slot.pop->getLoop(); slot.reach != Buffer::Reach::Trip)
    number = slot.reach == Buffer::Reach::Nest ||
                     cuts.renamer.variesApartFromTrip(number, loop)
                 ? program.logic.exprs.getConstant(0)
                 : number.replace(loop->trip, floorDiv(touch.footprint.offset,
                                                       slot.slotBits));
  check(QueueFault::UseAfterFree, touch.getIssue(),
        &cuts.getPoint(touch.getIssue()),
        [&](Places places, Constraints &constraints) {
          Constraints own;
          Logic::appendConstraints(touch.guard, own);
          llvm::append_range(constraints, llvm::map_range(own, places[0]));
          constraints.push_back(places[0].count(queue, Action::Free) -
                                places[0](number) - 1);
          return true;
        });
}

void CountChecker::run() {
  for (const Queue &queue : cuts.kernel->pairing.getQueues()) {
    checkEnds(queue);
    if (!queue.isUniform)
      checkShapes(queue);
  }
  SmallVector<const Point *> vectorStops = cuts.getStops(Core::Vector);
  for (const Point *cube : cuts.getStops(Core::Cube))
    for (const Point *vector : vectorStops)
      if ((cube->node || vector->node) && program.logic.budget.spend())
        checkDeadlock(*cube, *vector);
  for (const Touch &touch : program.touches)
    if (const Node *pop = program.buffers[touch.buffer].pop;
        pop && pop != touch.node && touch.node->kernel == cuts.kernel &&
        isa<IssueNode>(touch.node))
      checkSlotUse(touch);
}

static bool isFollowed(const KernelNode *kernel) {
  return kernel->hasQueues() && !kernel->obstacle;
}

SmallVector<Alarm> findQueueAlarms(AnalyzedProgram &program,
                                   QueueChecks checks) {
  SmallVector<Alarm> alarms;
  for (KernelNode *kernel :
       llvm::make_filter_range(program.kernels, isFollowed)) {
    CutFinder cuts(program, kernel);
    if (checks.counts)
      CountChecker(cuts, alarms).run();
    if (checks.races)
      findCoreRaces(cuts, alarms);
  }
  return alarms;
}

void dropRoundTrips(AnalyzedProgram &program,
                    std::vector<Dependence> &dependences) {
  for (KernelNode *kernel :
       llvm::make_filter_range(program.kernels, isFollowed)) {
    if (dependences.empty())
      return;
    CutFinder cuts(program, kernel);
    dropRoundTrips(cuts, dependences);
  }
}

void requireHandoffs(AnalyzedProgram &program, HazardFinder &finder) {
  for (KernelNode *kernel :
       llvm::make_filter_range(program.kernels, isFollowed)) {
    CutFinder cuts(program, kernel);
    requireHandoffs(cuts, finder);
  }
}

} // namespace mlir::pto::ordering
