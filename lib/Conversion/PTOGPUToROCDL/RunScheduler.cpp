//===- RunScheduler.cpp - Order one run of ops around its MFMAs -----------===//
//
// The MFMAs keep their order. The time before each can start goes to the op
// that is due first. Only an op that is late, and whose unit would otherwise
// idle, may hold an MFMA up.
//
//===----------------------------------------------------------------------===//

#include "RunScheduler.h"

#include <set>

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
class RunScheduler {
public:
  RunScheduler(const Run &run, Operation *end, const CostModel &model)
      : run(run), plan(run, model), model(model), kernel(model.kernel),
        costs(kernel.chip.costs), margins(kernel.chip.margins),
        timeline(kernel), waiting(llvm::from_range, run.ops),
        b(end->getLoc(), end) {}

  SmallVector<Operation *> schedule();

private:
  using Task = RunPlan::Task;

  Operation *findNextStep(Operation *op) const;
  Operation *findStoreStep(Operation *store) const;
  void place(Operation *op);
  void pin();
  void setPriority();
  void waitForReads(size_t count);
  void issueReads(size_t count);
  const Task *chooseArithmetic();
  bool hasMatured(size_t products) const;
  int64_t getRoom() const;
  void findChores();
  void startExchanges();
  bool replacesLiveValue(Operation *op) const;
  bool isStillUsed(Value value) const;
  Operation *chooseChore();
  bool fillShadow();
  bool fillSlot();
  void placeProduct();
  void placeRelease();
  void placeScalarLoads();
  void placeLastLoads();

  const Run &run;
  RunPlan plan;
  const CostModel &model;
  const Kernel &kernel;
  const pto::amdgpu::IssueCosts &costs;
  const pto::amdgpu::IssueMargins &margins;
  Timeline timeline;
  DenseSet<Operation *> waiting;
  ImplicitLocOpBuilder b;

  /// For each MFMA that has been placed, the instructions before it.
  SmallVector<int64_t> started;
  /// For each read that has been placed, when it arrives.
  SmallVector<int64_t> arrivals;
  size_t awaitedReads = 0, issuedLoads = 0, issuedStores = 0;
  /// The arithmetic by the MFMAs that it needs, and that whose MFMAs are done.
  std::set<std::pair<size_t, size_t>> unready;
  std::set<size_t> ready;
  /// Scalar work and the next trip's addresses, which can go anywhere. Last
  /// first.
  SmallVector<Operation *> chores;
  /// The instructions since the last MFMA that are not arithmetic.
  size_t others = 0;
  Operation *last = nullptr;
  std::optional<size_t> priority;
};
} // namespace

/// The first instruction that `op` still needs, or `op` itself.
Operation *RunScheduler::findNextStep(Operation *op) const {
  SmallVector<Operation *> pending = {op};
  SmallPtrSet<Operation *, 16> seen;
  for (Operation *step = op;;) {
    if (pending.empty())
      return step;
    for (Value operand : pending.pop_back_val()->getOperands()) {
      Operation *source = operand.getDefiningOp();
      if (!waiting.contains(source) || !seen.insert(source).second)
        continue;
      if (model.get(source).unit == OpCost::None) {
        pending.push_back(source);
        continue;
      }
      pending = {step = source};
      seen.clear();
      break;
    }
  }
}

/// The same for a store, level by level. Its chains are many and short, and
/// each step of one would need wait states after the last. Null if it needs so
/// much that a level would crowd the registers, or another wave fills those
/// waits.
Operation *RunScheduler::findStoreStep(Operation *store) const {
  constexpr size_t kMaxSteps = 64;
  if (kernel.getWavesPerSimd() > 1)
    return nullptr;
  llvm::SmallSetVector<Operation *, 16> level;
  level.insert(store);
  for (size_t steps = 0; steps < kMaxSteps; steps += level.size()) {
    llvm::SmallSetVector<Operation *, 16> sources;
    for (size_t i = 0; i < level.size(); ++i)
      for (Value operand : level[i]->getOperands())
        if (Operation *source = operand.getDefiningOp();
            waiting.contains(source))
          (model.get(source).unit == OpCost::None ? level : sources)
              .insert(source);
    if (sources.empty())
      return level.front();
    level = std::move(sources);
  }
  return nullptr;
}

void RunScheduler::place(Operation *op) {
  // LLVM must not move a refill above the copies whose waits count on it.
  if (isRefill(op)) {
    if (Operation *take = plan.takes.lookup(op)) {
      for (Operation *user : findUsersOf(take))
        if (isa<arith::SelectOp>(user))
          place(user);
      place(take);
    }
    pin();
  }
  visitWithOperands(op, waiting, [&](Operation *next) {
    next->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
    OpCost cost = model.get(next);
    int64_t done = timeline.issue(cost);
    if (cost.unit != OpCost::None)
      last = next;
    if (cost.unit != OpCost::Lds)
      return;
    // A read may go out of turn, as the operand of another op.
    auto *first = plan.reads.begin() + arrivals.size();
    auto *own = std::find_if(first, plan.reads.end(),
                             [&](const Task &read) { return read.op == next; });
    std::rotate(first, own, own + 1);
    arrivals.push_back(done + costs.ldsLatency);
  });
  while (issuedLoads < plan.loads.size() &&
         !waiting.contains(plan.loads[issuedLoads].op))
    ++issuedLoads;
  while (issuedStores < plan.stores.size() &&
         !waiting.contains(plan.stores[issuedStores].op))
    ++issuedStores;
}

/// LLVM moves nothing across a scheduling barrier.
void RunScheduler::pin() {
  if (!isa_and_present<ROCDL::SchedBarrier>(
          b.getInsertionPoint()->getPrevNode()))
    ROCDL::SchedBarrier::create(b, 0);
}

/// The SIMD prefers its oldest wave. Priorities that fall toward each barrier
/// keep its waves level instead: the younger one's loads are not late, and it
/// reaches the barrier with nothing but MFMAs left to do alone.
void RunScheduler::setPriority() {
  size_t highest = kernel.chip.priorities - 1, wanted = 0,
         index = started.size();
  if (kernel.getWavesPerSimd() == 1 ||
      (plan.loads.empty() && plan.stores.empty() && plan.arithmetic.empty()))
    return;
  if (plan.count < 2 * kernel.chip.priorities) {
    // A longer run may follow, after a branch.
    if (!run.followsBarrier || plan.arithmetic.empty())
      return;
    wanted = highest;
  } else {
    size_t begin = plan.productsBeforeRelease, end = plan.count;
    if (index < begin) {
      size_t tail = scaleDistance(kernel.chip.distances.heldForBranch,
                                  plan.products.front().op);
      end = begin - std::min(tail, begin), begin = 0;
    }
    size_t steps = highest - !plan.release.empty();
    if (index < end)
      wanted = steps - (index - begin) * steps / (end - begin) -
               (!run.followsBarrier && !plan.arithmetic.empty());
  }
  if (std::exchange(priority, wanted) != wanted)
    timeline.issue(model.get(ROCDL::SetPrioOp::create(b, wanted)));
}

void RunScheduler::issueReads(size_t count) {
  while (arrivals.size() < count) {
    place(plan.reads[arrivals.size()].op);
    pin();
  }
}

/// LLVM would wait for each read on its own. It still adds any wait that this
/// one, for all that have arrived by then, does not cover.
void RunScheduler::waitForReads(size_t count) {
  if (count <= awaitedReads)
    return;
  int64_t time =
      std::max(timeline.getNow() - 2 * costs.slot * kernel.getWavesPerSimd(),
               arrivals[count - 1]);
  awaitedReads = llvm::upper_bound(arrivals, time) - arrivals.begin();
  timeline.waitUntil(time);
  pin();
  ROCDL::SWaitcntOp::create(
      b,
      kernel.chip.waits.encode(std::nullopt, arrivals.size() - awaitedReads));
  pin();
}

/// Whether the results of so many MFMAs can be used without wait states.
bool RunScheduler::hasMatured(size_t products) const {
  if (products == 0 || products > started.size())
    return products == 0;
  auto passes = int64_t(getDuration(plan.products[products - 1].op)) *
                costs.mfma / costs.slot;
  return timeline.getInstructions() - started[products - 1] >= passes + 4 ||
         started.size() - products >= kernel.chip.distances.resultLag;
}

/// Whether `op` takes the result of `source`, as it is or repacked.
static bool usesResultOf(Operation *op, Operation *source) {
  return llvm::any_of(op->getOperands(), [&](Value operand) {
    Operation *next = operand.getDefiningOp();
    return next && (next == source ||
                    (isRepacking(next) && usesResultOf(next, source)));
  });
}

/// The first that is ready, unless that needs the last instruction's result.
const RunPlan::Task *RunScheduler::chooseArithmetic() {
  while (!unready.empty() && hasMatured(unready.begin()->first))
    ready.insert(unready.extract(unready.begin()).value().second);
  while (!ready.empty() &&
         !waiting.contains(plan.arithmetic[*ready.begin()].op))
    ready.erase(ready.begin());
  const Task *dependent = nullptr;
  size_t tries = kernel.chip.distances.lookAhead;
  for (auto next = ready.begin(); next != ready.end() && tries-- != 0; ++next) {
    const Task &task = plan.arithmetic[*next];
    if (!waiting.contains(task.op) || task.reads > arrivals.size() ||
        (task.reads > awaitedReads &&
         arrivals[task.reads - 1] > timeline.getNow()))
      continue;
    bool usesLast = usesResultOf(task.op, last);
    if (!usesLast && (!dependent || findNextStep(task.op) == task.op))
      return &task;
    if (!dependent)
      dependent = &task;
  }
  return dependent;
}

/// The cycles that can be filled without holding up the next MFMA.
int64_t RunScheduler::getRoom() const {
  const Task &product = plan.products[started.size()];
  int64_t room = timeline.getStall(model.get(product.op));
  if (started.size() + 1 == plan.productsBeforeRelease && !arrivals.empty())
    return std::max(room, arrivals.back() - timeline.getNow()) - costs.slot;
  if (product.reads <= awaitedReads)
    return room;
  return std::max(room - costs.slot,
                  arrivals[product.reads - 1] - timeline.getNow());
}

/// Whether an instruction that is no chore still needs `value`.
bool RunScheduler::isStillUsed(Value value) const {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    if (user->getNumResults() == 1 && model.get(user).unit == OpCost::None)
      return isStillUsed(user->getResult(0));
    return waiting.contains(user) && !llvm::is_contained(chores, user);
  });
}

/// Whether `op` gives the next trip a value while this trip still needs its
/// own. The two would take a copy.
bool RunScheduler::replacesLiveValue(Operation *op) const {
  Block *body = op->getBlock();
  return isa<scf::ForOp>(body->getParentOp()) &&
         llvm::any_of(op->getUses(), [&](OpOperand &use) {
           return use.getOwner() == body->getTerminator() &&
                  isStillUsed(body->getArgument(use.getOperandNumber() + 1));
         });
}

/// Scalar work for a later op, or for the next trip.
Operation *RunScheduler::chooseChore() {
  while (!chores.empty() && !waiting.contains(chores.back()))
    chores.pop_back();
  for (Operation *chore : llvm::reverse(chores))
    if (waiting.contains(chore) && !replacesLiveValue(chore))
      return findNextStep(chore);
  return nullptr;
}

/// Places arithmetic under the last MFMA, if that has time left for it.
bool RunScheduler::fillShadow() {
  const Task *task = chooseArithmetic();
  if (!task)
    return false;
  Operation *step = findNextStep(task->op);
  OpCost cost = model.get(step);
  if (timeline.getBacklog(OpCost::Matrix) < timeline.getStall(cost) + cost.busy)
    return false;
  waitForReads(task->reads);
  place(step);
  pin();
  return true;
}

/// Places one instruction before the next MFMA, if one should go there.
bool RunScheduler::fillSlot() {
  if (plan.takesTurns && fillShadow())
    return true;
  int64_t room = std::max<int64_t>(getRoom(), 0),
          sharing = kernel.getWavesPerSimd();
  int64_t progress = plan.getTime(started.size()) - std::min(room, plan.period);
  // While the SIMD's other wave is held up, this one has to feed the pipe
  // alone.
  if (sharing > 1 && plan.arithmetic.empty() && !started.empty() &&
      timeline.getInstructions() - started.back() >=
          (int64_t(kernel.chip.distances.slots) - plan.stores.empty()) *
              int64_t(getDuration(plan.products[0].op)))
    room = 0;
  // What is not arithmetic goes while the other wave has its turn.
  int64_t vectorRoom = room;
  if (plan.takesTurns)
    room = others < kernel.chip.distances.slotsAfterTurn *
                        getDuration(plan.products[0].op)
               ? std::max(room, 2 * costs.slot)
               : 0;
  bool isBeforeRelease = started.size() < plan.productsBeforeRelease;
  const Task *best = nullptr;
  Operation *step = nullptr;
  auto consider = [&](const Task &task, int64_t earliness, int64_t patience) {
    if (progress < task.due - earliness || (best && best->due <= task.due))
      return;
    Operation *next = findNextStep(task.op);
    OpCost cost = model.get(next), own = model.get(task.op);
    int64_t stall = timeline.getStall(cost);
    bool fits =
        stall + std::max(cost.issue,
                         cost.unit == OpCost::Vector ? cost.busy : 0) <=
            room &&
        (stall == 0 || (cost.unit == OpCost::Vector && (sharing > 1 || !best)));
    // Memory that sets the pace must not idle even if a wave falls behind.
    int64_t reserve = own.unit == OpCost::Memory && plan.isBoundByMemory
                          ? 2 * margins.backlog
                          : costs.mfma * sharing;
    bool isLate = progress >= task.due + patience &&
                  (own.unit == OpCost::Vector ||
                   timeline.getBacklog(own.unit) <= reserve);
    if (fits || isLate)
      best = &task, step = next;
  };
  // Arithmetic cannot use the slot right after an MFMA, so all else should.
  int64_t spare = sharing == 1 && plan.hasMuchArithmetic &&
                          timeline.getBacklog(OpCost::Vector) > 0
                      ? margins.earlyInSpareSlot
                      : 0;
  // A direct load takes the LDS from reads, so it gives way to late ones,
  // unless the next barrier waits for it.
  int64_t yielding = 0;
  if (arrivals.size() <
      (isBeforeRelease ? plan.readsBeforeRelease : plan.reads.size())) {
    const Task &read = plan.reads[arrivals.size()];
    if (read.products <= started.size())
      consider(read,
               sharing == 1 ? margins.earlyRead + spare
                            : margins.earlySharedRead,
               margins.lateRead);
    if (run.leaving != 0 &&
        read.due <= progress + timeline.getBacklog(OpCost::Lds))
      yielding = margins.yielding * sharing;
  }
  if (issuedLoads <
          (isBeforeRelease ? plan.loadsBeforeRelease : plan.loads.size()) &&
      plan.loads[issuedLoads].products <= started.size())
    consider(plan.loads[issuedLoads], margins.earlyLoad + spare - yielding,
             margins.lateLoad + yielding);
  if (issuedStores < plan.stores.size() &&
      plan.stores[issuedStores].products +
              scaleDistance(kernel.chip.distances.resultLag,
                            plan.products[0].op) <=
          started.size())
    if (!best && room > 0 && plan.stores[issuedStores].reads <= awaitedReads)
      best = &plan.stores[issuedStores], step = findStoreStep(best->op);
  if (best && !step)
    step = findNextStep(best->op);
  // Packed arithmetic loses only half as much by waiting for the MFMA to end.
  const Task *task = chooseArithmetic();
  bool goesLast = plan.takesTurns ||
                  (sharing == 1 && (timeline.getBacklog(OpCost::Vector) > 0 ||
                                    (task && model.get(task->op).isPacked)));
  if (!step && room > 0 && (!task || goesLast))
    step = chooseChore();
  others += step != nullptr;
  if (task && !(step && goesLast)) {
    room = vectorRoom;
    consider(*task, INT32_MAX, -costs.mfma);
  }
  if (!step && room > 0)
    step = chooseChore();
  if (!step)
    return false;

  if (best)
    waitForReads(model.get(best->op).unit == OpCost::Vector ? best->reads : 0);
  place(step);
  // A load needs a gap after its LDS address is set, which LLVM can fill.
  if (!isGlobalLoad(step) && model.get(step).unit != OpCost::Scalar)
    pin();
  return true;
}

/// The last MFMA before the barrier runs while it is signalled.
void RunScheduler::placeRelease() {
  while (issuedLoads < plan.loadsBeforeRelease)
    place(plan.loads[issuedLoads].op);
  if (!arrivals.empty())
    timeline.waitUntil(arrivals.back());
  awaitedReads = arrivals.size();
  for (Operation *op : ArrayRef(plan.release).drop_back()) {
    place(op);
    pin();
  }
}

/// Scalar loads return in any order, and share the counter of LDS. While one is
/// in flight, a wait for any read would be a wait for everything.
void RunScheduler::placeScalarLoads() {
  if (plan.scalarLoads.empty() || started.size() < plan.productsBeforeRelease ||
      arrivals.size() < plan.neededReads ||
      (awaitedReads < plan.neededReads &&
       arrivals[plan.neededReads - 1] > timeline.getNow()))
    return;
  waitForReads(plan.neededReads);
  for (Operation *load : std::exchange(plan.scalarLoads, {}))
    place(load);
  pin();
}

void RunScheduler::placeProduct() {
  const Task &product = plan.products[started.size()];
  bool releases = started.size() + 1 == plan.productsBeforeRelease;
  issueReads(releases ? std::max(product.reads, plan.readsBeforeRelease)
                      : product.reads);
  // After a barrier, the matrix pipe is fed before anything else.
  bool goesFirst =
      (started.empty() || started.size() == plan.productsBeforeRelease) &&
      getRoom() <= 0 && product.reads <= awaitedReads;
  if (!goesFirst) {
    setPriority();
    while (fillSlot())
      placeScalarLoads();
  }
  if (releases)
    placeRelease();
  size_t needed = product.reads;
  if (issuedStores < plan.stores.size() &&
      plan.stores[issuedStores].products <= started.size())
    needed = std::max(
        needed, std::min(plan.stores[issuedStores].reads, arrivals.size()));
  waitForReads(needed);
  placeScalarLoads();
  place(product.op);
  pin();
  others = 0;
  started.push_back(timeline.getInstructions());
  if (releases) {
    place(plan.release.back());
    pin();
  }
}

/// Chores that followed these would leave memory idle. Between them, they only
/// take the time that a load would wait for the queue.
void RunScheduler::placeLastLoads() {
  while (issuedLoads < plan.loads.size()) {
    Operation *chore = timeline.getBacklog(OpCost::Memory) > margins.backlog
                           ? chooseChore()
                           : nullptr;
    place(chore ? chore : plan.loads[issuedLoads].op);
    pin();
  }
}

void RunScheduler::findChores() {
  DenseSet<Operation *> independent;
  for (Operation *op : run.ops) {
    OpCost::Unit unit = model.get(op).unit;
    bool isAddress = unit == OpCost::Vector &&
                     op->getResult(0).getType().isInteger(32) &&
                     isa<arith::ArithDialect>(op->getDialect());
    if ((unit > OpCost::Scalar && !isAddress) || touchesMemory(op) ||
        isBarrierPart(op) ||
        llvm::any_of(op->getOperands(), [&](Value operand) {
          return waiting.contains(operand.getDefiningOp()) &&
                 !independent.contains(operand.getDefiningOp());
        }))
      continue;
    independent.insert(op);
    // The address of a direct load is computed straight into its one register.
    if (isAddress
            ? llvm::any_of(op->getUsers(), llvm::IsaPred<scf::YieldOp>)
            : unit == OpCost::Scalar &&
                  llvm::none_of(op->getUsers(), llvm::IsaPred<LLVM::GEPOp>))
      chores.push_back(op);
  }
  std::reverse(chores.begin(), chores.end());
}

/// The offsets of a gather come from other lanes, with the latency of a read.
void RunScheduler::startExchanges() {
  if (!run.followsBarrier)
    return;
  DenseSet<Operation *> unvisited = waiting;
  for (const Task &load : plan.loads)
    visitWithOperands(load.op, unvisited, [&](Operation *op) {
      if (isa<ROCDL::DsBpermuteOp>(op)) {
        place(op);
        pin();
      }
    });
}

SmallVector<Operation *> RunScheduler::schedule() {
  for (auto [index, task] : llvm::enumerate(plan.arithmetic))
    unready.emplace(task.products, index);
  findChores();

  // LLVM would move the first MFMA above a barrier.
  ROCDL::SchedBarrier::create(b, 0);
  startExchanges();
  while (started.size() < plan.count)
    placeProduct();
  issueReads(plan.reads.size());
  placeLastLoads();
  while (issuedStores < plan.stores.size() && run.held == 0) {
    Operation *step = findStoreStep(plan.stores[issuedStores].op);
    if (!step)
      break;
    place(step);
    pin();
  }
  // What takes a load's result waits for it, so all else goes first.
  bool isAwaited = false;
  for (Operation *op : run.ops) {
    if (waiting.contains(op) && touchesMemory(op) &&
        !isa<LLVM::InlineAsmOp>(op))
      place(op);
    isAwaited |= waiting.contains(op) && isa<LLVM::InlineAsmOp>(op);
  }
  if (isAwaited && run.held == 0)
    for (const Task &task : plan.arithmetic)
      if (task.products <= plan.count)
        place(task.op);
  for (Operation *op : run.ops) {
    if (waiting.contains(op) && touchesMemory(op)) {
      pin();
      place(op);
    }
  }
  return llvm::filter_to_vector(
      run.ops, [&](Operation *op) { return waiting.contains(op); });
}

SmallVector<Operation *> ptogpu::scheduleRun(const Run &run, Operation *end,
                                             const CostModel &model) {
  return RunScheduler(run, end, model).schedule();
}
