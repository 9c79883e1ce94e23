//===- RunPlan.cpp - When the ops of a run are needed ---------------------===//

#include "RunPlan.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <map>

using namespace mlir;
using namespace mlir::ptogpu;

void ptogpu::visitWithOperands(Operation *root, DenseSet<Operation *> &pending,
                               function_ref<void(Operation *)> visit) {
  SmallVector<std::pair<Operation *, unsigned>> stack;
  if (pending.erase(root))
    stack.emplace_back(root, 0);
  while (!stack.empty()) {
    auto [op, next] = stack.back();
    if (next == op->getNumOperands()) {
      visit(stack.pop_back_val().first);
      continue;
    }
    ++stack.back().second;
    Operation *source = op->getOperand(next).getDefiningOp();
    if (source && pending.erase(source))
      stack.emplace_back(source, 0);
  }
}

static bool isFloatWork(Operation *op) {
  return countFloatSlots(op) != 0 || isPairConversion(op);
}

RunPlan::RunPlan(const Run &run, const CostModel &model)
    : scalarLoads(llvm::filter_to_vector(run.ops, isScalarLoad)),
      release(llvm::filter_to_vector(run.ops, isBarrierPart)), run(run),
      model(model), kernel(model.kernel), distances(kernel.chip.distances),
      all(llvm::from_range, run.ops) {
  for (Operation *op : llvm::make_filter_range(run.ops, isGlobalLoad))
    loads.push_back({op});
  findProducts();
  findPeriod();
  findArithmetic();
  hasMuchArithmetic =
      !arithmetic.empty() && isBoundByArithmetic(run.ops, kernel.chip);
  findReads();
  if (!release.empty())
    planRelease();
  findSources();
  followTakes();
  if (!takes.empty() && release.empty()) {
    hastenCopies();
    hastenRefills();
  }
  MutableArrayRef<Task> both = loads;
  planLoads(both.take_front(loadsBeforeRelease), 0, productsBeforeRelease);
  planLoads(both.drop_front(loadsBeforeRelease), productsBeforeRelease, count);
  planReads();
  followHeldFactors();
}

/// Those that were held for the first reads stay first. Of the others, what is
/// stored first is finished first.
void RunPlan::findProducts() {
  DenseSet<Operation *> unclaimed = all;
  auto claim = [&](Operation *op) {
    if (isMfma(op))
      products.push_back({op});
  };
  if (const auto *read = llvm::find_if(run.ops, isLdsRead);
      read != run.ops.end())
    for (Operation *op : llvm::make_range(run.ops.begin(), read))
      if (isMfma(op))
        visitWithOperands(op, unclaimed, claim);
  for (Operation *op : run.ops) {
    if (isa<ROCDL::RawPtrBufferStoreOp>(op)) {
      visitWithOperands(op, unclaimed, claim);
      stores.push_back({op, /*due=*/0, products.size()});
    }
  }
  for (Operation *op : run.ops)
    if (unclaimed.contains(op))
      claim(op);
  count = products.size() - run.held;
}

/// The busiest unit sets the pace, or the wave's own issue.
void RunPlan::findPeriod() {
  std::array<int64_t, OpCost::Memory + 1> busy = {};
  int64_t issue = 0, packed = 0;
  for (Operation *op : run.ops) {
    OpCost cost = model.get(op);
    // About half of those stay packed.
    int64_t quarters = cost.isPacked ? 3 : 4;
    busy[cost.unit] += cost.busy * quarters / 4;
    packed += cost.isPacked ? cost.busy * quarters / 4 : 0;
    busy[OpCost::Lds] += cost.ldsWrite;
    issue += cost.issue * quarters / 4;
  }
  bool isMostlyPacked = 2 * packed > busy[OpCost::Vector];
  busy[OpCost::Vector] += std::ssize(products) * kernel.chip.costs.mfmaIssue *
                          kernel.getWavesPerSimd();
  // Stores are the last thing to happen, so their work must not hold up MFMAs.
  int64_t total = busy[OpCost::Matrix];
  if (stores.empty())
    total = std::max({total, busy[OpCost::Vector], busy[OpCost::Lds], issue});
  isBoundByMemory =
      llvm::any_of(run.ops, isRefill) && 8 * busy[OpCost::Memory] > 9 * total;
  takesTurns = kernel.getWavesPerSimd() > 1 && isMostlyPacked &&
               total > busy[OpCost::Matrix];
  period = llvm::divideCeilSigned(total, std::ssize(products));
}

void RunPlan::findArithmetic() {
  // Stores bring their own arithmetic along.
  if (!stores.empty())
    return;
  DenseSet<Operation *> unvisited = all;
  int64_t due = INT32_MAX;
  auto visit = [&](Operation *op) {
    if (isFloatWork(op))
      arithmetic.push_back({op, due});
  };
  // A softmax starts with these. They free the registers of its scores, which
  // the next trip's product is about to need.
  DenseSet<Operation *> dependent;
  for (Operation *op : run.ops) {
    if (isMfma(op) || touchesMemory(op) ||
        llvm::any_of(op->getOperands(), [&](Value operand) {
          return dependent.contains(operand.getDefiningOp());
        }))
      dependent.insert(op);
    else if (isa<math::FmaOp>(op))
      visitWithOperands(op, unvisited, visit);
  }
  size_t results = cast<VectorType>(products.front().op->getResult(0).getType())
                       .getNumElements();
  // The first MFMA takes the registers that this many of them free.
  if (!run.followsBarrier)
    for (Task &task : MutableArrayRef(arithmetic).take_front(results))
      task.due = 0;
  for (auto [index, product] : llvm::enumerate(products)) {
    // An MFMA cannot take what has only just been computed.
    due = getTime(index) - period / 2;
    visitWithOperands(product.op, unvisited, visit);
  }
  // The rest goes chain by chain, so that few results wait for their users.
  // The loop's own instructions follow the last MFMA.
  due = getTime(count - 1);
  for (Operation *op : run.ops)
    if (llvm::none_of(op->getUsers(),
                      [&](Operation *user) { return all.contains(user); }))
      visitWithOperands(op, unvisited, visit);

  // Each gets an equal share of the run, in sixteenths of a cycle.
  constexpr int64_t kOne = 16;
  int64_t work = 1, next = kOne * INT32_MAX;
  for (const Task &task : arithmetic)
    work += model.get(task.op).busy;
  int64_t most = kernel.chip.margins.stretch;
  int64_t stretch =
      std::clamp(kOne * getTime(count) / work, kOne / most, kOne * most);
  for (Task &task : llvm::reverse(arithmetic)) {
    next = std::min(kOne * task.due, next) - model.get(task.op).busy * stretch;
    task.due = next / kOne;
  }
}

/// Leaves each with the time of its first use.
void RunPlan::findReads() {
  DenseMap<Operation *, int64_t> needed;
  for (auto [index, product] : llvm::enumerate(products))
    needed[product.op] = getTime(index);
  for (const Task &store : stores)
    needed[store.op] = getTime(store.products);
  for (const Task &task : arithmetic)
    needed[task.op] = std::max<int64_t>(task.due, 0);
  for (Operation *op : llvm::reverse(run.ops)) {
    // What the next trip needs must arrive before the barrier.
    int64_t time = needed.lookup_or(op, getTime(products.size()));
    // Scales cost the LDS little, so in a long run they are not left for last.
    if (isLdsRead(op) && time >= getTime(count) && count > distances.held &&
        getBits(op->getResult(0).getType()) <= 32)
      time = getTime(count) * int64_t(distances.scaleReadPercent) / 100;
    if (isLdsRead(op))
      reads.push_back({op, time});
    for (Value operand : op->getOperands()) {
      auto entry = needed.try_emplace(operand.getDefiningOp(), time).first;
      if (entry->first && !isMfma(entry->first))
        entry->second = std::min(entry->second, time);
    }
  }
  llvm::sort(reads, [](const Task &x, const Task &y) {
    return x.due != y.due ? x.due < y.due : x.op->isBeforeInBlock(y.op);
  });
}

/// The time that the loads around a release may take. If the next barrier waits
/// for them, the rest of the run is for them to arrive in.
int64_t RunPlan::getLoadingTime() const {
  return run.leaving == 0
             ? getTime(count) * int64_t(distances.loadPercent) / 100
             : getTime(count);
}

/// The loads on each side get their share of the run, unless the reads that the
/// barrier waits for take longer.
void RunPlan::planRelease() {
  auto isBefore = [&](const Task &task) {
    return task.op->isBeforeInBlock(release[0]);
  };
  const pto::amdgpu::IssueCosts &costs = kernel.chip.costs;
  loadsBeforeRelease = llvm::count_if(loads, isBefore);
  int64_t before = 0, total = 1, reading = costs.ldsLatency;
  for (const Task &load : loads) {
    OpCost cost = model.get(load.op);
    total += cost.busy;
    if (isBefore(load))
      before += cost.busy, reading += cost.ldsWrite;
  }
  int64_t share =
      getLoadingTime() * before / total +
      (before ? kernel.chip.margins.release * kernel.getWavesPerSimd() : 0);
  // It waits for all reads, so those that are needed soon after it go early.
  int64_t lead = costs.ldsLatency + costs.barrier + costs.slot;
  int64_t time = 0;
  auto goesFirst = [&](const Task &read) {
    return isBefore(read) || read.due < time + lead;
  };
  for (const Task &read : reads)
    if (isBefore(read))
      reading += model.get(read.op).busy;
  for (const Task &read : reads) {
    time = std::max(share, reading);
    if (!isBefore(read) && read.due < time)
      reading += model.get(read.op).busy;
  }
  // Most reads and loads come before it. They crowd arithmetic out from under
  // that part's MFMAs, which then start further apart.
  if (!arithmetic.empty())
    time = time * int64_t(distances.releasePercent) / 100;
  productsBeforeRelease =
      std::clamp<size_t>(llvm::divideCeilSigned(time, period), 1, count);
  time = getTime(productsBeforeRelease);
  SmallVector<Task> later =
      llvm::filter_to_vector(reads, std::not_fn(goesFirst));
  llvm::erase_if(reads, std::not_fn(goesFirst));
  readsBeforeRelease = reads.size();
  reads.append(later);
  for (Task &read : MutableArrayRef(reads).take_front(readsBeforeRelease))
    read.due = std::min(read.due, time - period);
}

/// Spreads loads over the first part of the MFMAs from `begin` to `end`.
void RunPlan::planLoads(MutableArrayRef<Task> group, size_t begin, size_t end) {
  size_t direct = llvm::count_if(loads, [](const Task &load) {
    return isa<ROCDL::RawPtrBufferLoadLdsOp>(load.op);
  });
  size_t percent = distances.loadPercent;
  if (int64_t(direct) <= run.leaving || llvm::any_of(run.ops, isRefill))
    percent = 100;
  else if (!release.empty())
    percent = distances.refillLoadPercent;
  // After a branch, much of the trip has already passed.
  else if (!run.followsBarrier && !arithmetic.empty())
    percent = distances.lateLoadPercent;

  int64_t total = 0, done = 0,
          span = getTime(end - begin) * int64_t(percent) / 100;
  if (begin != 0)
    span = std::clamp<int64_t>(getLoadingTime() - getTime(begin), 0, span);
  for (const Task &load : group)
    total += model.get(load.op).busy;
  for (Task &load : group) {
    load.due =
        getTime(begin) + span * done / total + kernel.chip.margins.lateLoad;
    load.due = std::min(load.due, getTime(count - 1));
    done += model.get(load.op).busy;
  }
  // If two trips barely cover memory's latency, it must not idle for the reads.
  if (!group.empty() && release.empty() && int64_t(direct) == run.leaving &&
      2 * getTime(count) < total + kernel.chip.costs.memoryLatency)
    group.front().due = -INT32_MAX;
  // Nor should it idle behind narrow loads that the next trip waits for.
  if (size_t narrow = getLeadingNarrowLoads(run.ops).size();
      begin == 0 && narrow != 0 && run.leaving != 0)
    for (Task &load : group.take_front(narrow + 1))
      load.due = -INT32_MAX;
}

/// The LDS serves one read at a time, and the direct loads among them.
void RunPlan::planReads() {
  int64_t writing = 0, next = INT32_MAX;
  for (const Task &load : loads)
    writing += model.get(load.op).ldsWrite;
  int64_t whole = getTime(products.size()),
          free = std::max(whole - writing, whole / 2);
  int64_t latency = kernel.chip.costs.ldsLatency +
                    kernel.chip.margins.readLatency * kernel.getWavesPerSimd();
  // Scalar loads follow all reads, and have to arrive too. Many loads leave
  // the last MFMA no slots for reads.
  int64_t end = !scalarLoads.empty()
                    ? getTime(count) - kernel.chip.costs.scalarLatency
                    : getTime(count - (2 * loads.size() > count));
  for (Task &read : llvm::reverse(reads)) {
    OpCost cost = model.get(read.op);
    int64_t needed = std::min(read.due, end);
    next = read.due = std::min(needed - latency, next) -
                      std::max(cost.busy * whole / free, 2 * cost.issue);
  }
}

void RunPlan::findSources() {
  DenseMap<Operation *, std::pair<size_t, size_t>> own, sources;
  for (auto [index, product] : llvm::enumerate(products))
    own[product.op] = {index + 1, 0};
  for (auto [index, read] : llvm::enumerate(reads))
    own[read.op] = {0, index + 1};
  for (Operation *op : run.ops) {
    std::pair<size_t, size_t> last;
    for (Value operand : op->getOperands()) {
      Operation *source = operand.getDefiningOp();
      auto found = own.lookup_or(source, sources.lookup(source));
      // An early use of a load would only wait for it. Those of an epilogue
      // have arrived before its run.
      if (source && isGlobalLoad(source) && stores.empty() &&
          source->getBlock() == op->getBlock())
        found.first = products.size() + 1;
      last = {std::max(last.first, found.first),
              std::max(last.second, found.second)};
    }
    sources[op] = last;
  }
  for (Task &task : llvm::concat<Task>(products, arithmetic, stores))
    std::tie(task.products, task.reads) = sources.lookup(task.op);
  for (const Task &task : llvm::concat<Task>(
           MutableArrayRef(products).take_front(count), arithmetic))
    neededReads = std::max(neededReads, task.reads);
}

/// A read whose result the loop carries should wait until the MFMAs are done
/// with the last trip's. Otherwise the two need a copy.
void RunPlan::followHeldFactors() {
  Block *body = run.ops.front()->getBlock();
  if (!isa<scf::ForOp>(body->getParentOp()))
    return;
  DenseMap<Value, size_t> lastUses;
  for (auto [index, product] : llvm::enumerate(products))
    for (Value operand : product.op->getOperands())
      lastUses[operand] = index + 1;
  DenseMap<Operation *, size_t> follows;
  DenseSet<Operation *> unvisited = all;
  for (auto [held, next] :
       llvm::zip_equal(body->getArguments().drop_front(),
                       body->getTerminator()->getOperands()))
    if (size_t use = lastUses.lookup(held);
        use && next.getDefiningOp() && !isMfma(next.getDefiningOp()))
      visitWithOperands(next.getDefiningOp(), unvisited,
                        [&](Operation *op) { follows[op] = use; });
  for (Task &read : reads)
    if (size_t use = follows.lookup(read.op);
        getTime(use) <= read.due + period + kernel.chip.costs.mfma)
      read.products = use;
}

/// A load that started before the last use of its registers would need others,
/// and a copy that waits for it. Loads go in the order in which they may.
void RunPlan::followTakes() {
  DenseMap<int64_t, Operation *> byPiece;
  for (Operation *take : llvm::make_filter_range(run.ops, isTake))
    byPiece[*getPiece(take)] = take;
  DenseMap<Operation *, size_t> numbers;
  for (auto [index, product] : llvm::enumerate(products))
    numbers[product.op] = index + 1;
  std::multimap<size_t, Operation *> refills;
  for (Operation *load : llvm::make_filter_range(run.ops, isRefill)) {
    size_t last = 0;
    if (Operation *take = takes[load] = byPiece.lookup(*getPiece(load)))
      for (Operation *product : findProductsOf(take))
        last = std::max(last, numbers.lookup(product));
    refills.emplace(last, load);
  }
  for (Task &load : loads) {
    if (isRefill(load.op)) {
      std::tie(load.products, load.op) = *refills.begin();
      refills.erase(refills.begin());
    }
  }
}

/// Whether `load` is a copy that the next barrier leaves in flight.
static bool mayWait(const RunPlan::Task &load) {
  IntegerAttr lead = getDialect(load.op).getLeadAttrHelper().getAttr(load.op);
  return lead && lead.getInt() > 1;
}

/// A copy that the next barrier waits for overtakes the refills for which
/// memory would idle until their last MFMAs are done.
void RunPlan::hastenCopies() {
  auto isUrgent = [](const Task &load) {
    return !isRefill(load.op) && !mayWait(load);
  };
  int64_t busy = 0;
  for (auto *next = loads.begin(); next != loads.end(); ++next) {
    auto *copy = std::find_if(next, loads.end(), isUrgent);
    if (copy != loads.end() && getTime(next->products) > busy)
      std::rotate(next, copy, copy + 1);
    busy += model.get(next->op).busy;
  }
}

/// A refill has one trip to arrive in. If that is short, it overtakes the
/// copies that have two, since the wait for those covers all loads of their
/// trip.
void RunPlan::hastenRefills() {
  auto countCycles = [&](const Task &load) { return model.get(load.op).busy; };
  // Without held MFMAs, only copies can keep memory busy during the first
  // reads.
  bool startsIdle = products.front().reads != 0 &&
                    isa<scf::ForOp>(products.front().op->getParentOp());
  if (startsIdle)
    return;
  int64_t total = llvm::sum_of(llvm::map_range(loads, countCycles)), done = 0;
  int64_t slack = std::max(getTime(count), total) -
                  kernel.chip.costs.memoryLatency - kernel.chip.margins.refill;
  for (auto *next = loads.begin(); next != loads.end(); ++next) {
    auto *refill = std::find_if_not(next, loads.end(), mayWait);
    if (refill != loads.end() && isRefill(refill->op) &&
        getTime(refill->products) + slack <= getTime(count) * done / total)
      std::rotate(next, refill, refill + 1);
    done += countCycles(*next);
  }
}
