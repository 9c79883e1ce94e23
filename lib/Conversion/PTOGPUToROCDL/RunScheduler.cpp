//===- RunScheduler.cpp - Order one run of ops around its MFMAs -----------===//

#include "RunScheduler.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Calls `visit` on `root` and on what it needs among `pending`, in order.
static void visitWithOperands(Operation *root, DenseSet<Operation *> &pending,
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

//===----------------------------------------------------------------------===//
// Planning
//===----------------------------------------------------------------------===//

RunScheduler::RunScheduler(const Run &run, Operation *end, const Kernel &kernel)
    : run(run), waiting(llvm::from_range, run.ops), b(end->getLoc(), end),
      kernel(kernel), distances(kernel.chip.distances),
      loads(llvm::filter_to_vector(run.ops, isGlobalLoad)),
      scalarLoads(llvm::filter_to_vector(run.ops, isScalarLoad)),
      release(llvm::filter_to_vector(run.ops, isBarrierPart)) {
  findProductsAndReads();
  findPace();
}

void RunScheduler::findProductsAndReads() {
  // What is stored first is finished first.
  DenseSet<Operation *> unclaimed = waiting;
  auto claim = [&](Operation *op) {
    if (isMfma(op))
      products.push_back(op);
  };
  for (Operation *op : run.ops) {
    if (isa<ROCDL::RawPtrBufferStoreOp>(op)) {
      visitWithOperands(op, unclaimed, claim);
      stores.emplace_back(op, products.size());
    }
  }
  for (Operation *op : run.ops)
    if (unclaimed.contains(op))
      claim(op);

  unclaimed = waiting;
  for (auto [index, product] : llvm::enumerate(products))
    visitWithOperands(product, unclaimed, [&](Operation *op) {
      if (isLdsRead(op))
        reads.push_back({op, index});
    });
  // Arithmetic on the first results can start with what else it reads.
  size_t early = scaleDistance(distances.resultLag, products.front());
  for (Operation *op : run.ops)
    if (stores.empty() && isa<arith::MulFOp, arith::AddFOp, math::FmaOp>(op))
      visitWithOperands(op, unclaimed, [&](Operation *source) {
        auto isEarly = [&](const Read &read) { return read.deadline <= early; };
        if (isLdsRead(source))
          reads.insert(llvm::partition_point(reads, isEarly), {source, early});
      });
  // What the next trip's first MFMAs need must arrive before the barrier.
  for (Operation *op : run.ops)
    if (isLdsRead(op) && unclaimed.contains(op))
      reads.push_back({op, products.size()});
}

/// The instructions of a wave that can go between two of its MFMAs. Another
/// wave's MFMA makes room for more.
size_t RunScheduler::countFreeSlots() const {
  return getDuration(products.front()) * distances.slots -
         (kernel.getWavesPerSimd() == 1);
}

void RunScheduler::findPace() {
  size_t slots = 0, vectorSlots = products.size() * distances.ownSlots;
  int64_t ldsCycles = 0;
  for (Operation *op : run.ops) {
    slots += countSlots(op);
    vectorSlots += countFloatSlots(op) + isScaledConversion(op);
    ldsCycles += countLdsCycles(op, kernel);
  }
  pace = getDuration(products.front());
  // Stores are the last thing to happen, so their work must not hold up MFMAs.
  isPaced = !stores.empty() ||
            (slots <= products.size() * countFreeSlots() && ldsCycles <= 0 &&
             products.size() * pace >= distances.pacedRun);
  if (stores.empty())
    pace = std::max(
        pace, llvm::divideCeil(vectorSlots / products.size(), distances.slots));
  // Where vector work takes the time, other waves cover a read, and early ones
  // would only stall on the LDS's queue. But work that converts the factors
  // waits for the reads itself, so those stay three MFMAs ahead.
  size_t lead = llvm::any_of(run.ops, isScaledConversion) ? 3 : 1;
  if (!isPaced && kernel.getWavesPerSimd() > 1 &&
      pace > getDuration(products.front()))
    pace = std::max(pace, distances.earliestRead / lead);
}

/// The loads on each side get their share of the run, unless the reads that the
/// barrier waits for take longer.
void RunScheduler::planRelease() {
  auto isBefore = [&](Operation *op) {
    return op->isBeforeInBlock(release[0]);
  };
  loadsBeforeRelease = llvm::count_if(loads, isBefore);
  size_t awaited = llvm::count_if(
      reads, [&](const Read &read) { return isBefore(read.op); });
  size_t latest = toIndices(distances.latestRead);
  size_t share = count * loadsBeforeRelease / std::max<size_t>(loads.size(), 1);
  // The last reads have to arrive, and about three go out under two MFMAs.
  size_t reading = awaited * 2 / 3 / getDuration(products.front()) + latest;
  releaseIndex = std::min(
      std::max(share + (share ? toIndices(distances.readLatency) : 0), reading),
      count);

  // It waits for all reads, so those that are needed soon after it go early.
  auto goesFirst = [&](const Read &read) {
    return isBefore(read.op) || read.deadline < releaseIndex + latest;
  };
  SmallVector<Read> later =
      llvm::filter_to_vector(reads, std::not_fn(goesFirst));
  llvm::erase_if(reads, std::not_fn(goesFirst));
  readsBeforeRelease = reads.size();
  for (Read &read : reads)
    read.deadline = std::min(read.deadline, releaseIndex);
  reads.append(later);
}

void RunScheduler::planReads() {
  int64_t next = INT64_MAX, lead = int64_t(toIndices(distances.readLatency));
  for (Read &read : llvm::reverse(reads))
    next = read.due = std::min(int64_t(read.deadline) - lead, next - 1);
}

void RunScheduler::findArithmetic() {
  becomingReady.resize(products.size());
  // Stores bring their own arithmetic along.
  if (!stores.empty())
    return;
  DenseMap<Operation *, size_t> readyAt;
  for (auto [index, product] : llvm::enumerate(products))
    readyAt[product] = index + scaleDistance(distances.resultLag, product);
  for (const Read &read : reads)
    readyAt[read.op] = read.deadline;

  DenseSet<Operation *> unvisited = waiting;
  auto visit = [&](Operation *op) {
    size_t time = 0;
    for (Value operand : op->getOperands()) {
      Operation *source = operand.getDefiningOp();
      // An early use of a load would only wait for it.
      bool isInFlight = source && isGlobalLoad(source) &&
                        source->getBlock() == op->getBlock();
      time =
          std::max(time, isInFlight ? products.size() : readyAt.lookup(source));
    }
    readyAt.try_emplace(op, time);
    if (time < products.size() && countFloatSlots(op) != 0) {
      becomingReady[time].push_back(arithmetic.size());
      arithmetic.push_back(op);
      slotsLeft += countFloatSlots(op);
    }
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
  leadingArithmetic = arithmetic.size();
  for (Operation *product : products)
    visitWithOperands(product, unvisited, visit);
  // The rest goes chain by chain, so that few results wait for their users.
  for (Operation *op : run.ops)
    if (llvm::none_of(op->getUsers(),
                      [&](Operation *user) { return waiting.contains(user); }))
      visitWithOperands(op, unvisited, visit);
}

//===----------------------------------------------------------------------===//
// Placing
//===----------------------------------------------------------------------===//

/// To pin an op, a scheduling barrier follows it.
void RunScheduler::place(Operation *op, bool isPinned) {
  visitWithOperands(op, waiting, [&](Operation *next) {
    next->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
    gap = isMfma(next) ? 0 : gap + countSlots(next);
    ldsBacklog =
        std::max<int64_t>(ldsBacklog + countLdsCycles(next, kernel), 0);
  });
  if (isPinned)
    ROCDL::SchedBarrier::create(b, 0);
}

/// Places as much of what leads to `op` as fits before the next MFMA, and
/// returns whether there is room for `op` too.
bool RunScheduler::approach(Operation *op) {
  auto findWaitingSource = [&](Operation *user) -> Operation * {
    for (Value operand : user->getOperands())
      if (waiting.contains(operand.getDefiningOp()))
        return operand.getDefiningOp();
    return nullptr;
  };
  while (isPaced && gap < countFreeSlots()) {
    Operation *first = op;
    while (Operation *source = findWaitingSource(first))
      first = source;
    if (first == op)
      return true;
    place(first, /*isPinned=*/false);
  }
  return !isPaced;
}

/// The SIMD prefers its oldest wave. Priorities that fall toward each barrier
/// keep its waves level instead: the younger one's loads are not late, and it
/// reaches the barrier with nothing but MFMAs left to do alone.
void RunScheduler::setPriority(size_t index) {
  size_t highest = kernel.chip.priorities - 1, wanted = 0;
  if (kernel.getWavesPerSimd() == 1 ||
      (loads.empty() && stores.empty() && arithmetic.empty()))
    return;
  if (count < 2 * kernel.chip.priorities) {
    // A longer run may follow, after a branch.
    if (!run.followsBarrier || arithmetic.empty())
      return;
    wanted = highest;
  } else {
    size_t begin = releaseIndex, end = count;
    if (index < releaseIndex) {
      size_t tail = scaleDistance(distances.heldForBranch, products.front());
      begin = 0, end = releaseIndex - std::min(tail, releaseIndex);
    }
    size_t steps = highest - !release.empty();
    if (index < end)
      wanted = steps - (index - begin) * steps / (end - begin) -
               (!run.followsBarrier && !arithmetic.empty());
  }
  if (std::exchange(priority, wanted) != wanted) {
    ROCDL::SetPrioOp::create(b, wanted);
    ++gap;
  }
}

/// Only a few instructions fit under one MFMA, so reads go out singly unless
/// they are about to be needed, or the run is about to end.
void RunScheduler::placeReads(size_t index) {
  size_t latest = toIndices(distances.latestRead);
  if (count != products.size() && index + latest >= count)
    latest = products.size();
  size_t end = index < releaseIndex ? readsBeforeRelease : reads.size();
  for (size_t issued = 0; issuedReads < end; ++issued) {
    Read &read = reads[issuedReads];
    // It takes two at a time to catch up.
    bool isDue = read.due <= int64_t(index);
    bool hasRoom =
        isDue || !isPaced ? issued < 2 : issued == 0 && ldsBacklog == 0;
    if (read.deadline > index + latest &&
        (read.deadline > index + toIndices(distances.earliestRead) ||
         !hasRoom || !approach(read.op)))
      break;
    read.issuedAt = index;
    place(reads[issuedReads++].op);
  }
}

/// LLVM would wait for each read on its own. It still adds any wait that this
/// one, for the next few MFMAs, does not cover.
void RunScheduler::waitForReads(size_t index) {
  if (arrivedReads == issuedReads || reads[arrivedReads].deadline > index)
    return;
  size_t horizon = index + std::clamp<size_t>(products.size() / 8, 1,
                                              toIndices(distances.waitSpan));
  // A read that has only just been issued can have a wait of its own.
  auto isCovered = [&](const Read &read) {
    return read.deadline <= index ||
           (read.deadline < horizon &&
            read.issuedAt + toIndices(distances.readLatency) <= index);
  };
  while (arrivedReads < issuedReads && isCovered(reads[arrivedReads]))
    ++arrivedReads;
  ROCDL::SWaitcntOp::create(
      b, kernel.chip.waits.encode(std::nullopt, issuedReads - arrivedReads));
  ROCDL::SchedBarrier::create(b, 0);
}

/// A load is not pinned, so that an MFMA can fill the gap that it needs after
/// its LDS address is set.
void RunScheduler::placeLoads(size_t index) {
  // The loads from `first` to `last` share the MFMAs from `begin` to `end`.
  size_t first = loadsBeforeRelease, last = loads.size();
  size_t begin = releaseIndex, end = count;
  if (index < releaseIndex) {
    last = std::exchange(first, 0);
    end = std::exchange(begin, 0);
  }
  size_t direct =
      llvm::count_if(loads, llvm::IsaPred<ROCDL::RawPtrBufferLoadLdsOp>);
  size_t percent = distances.loadPercent;
  if (!release.empty())
    percent = distances.refillLoadPercent;
  else if (int64_t(direct) <= run.leaving)
    percent = 100;
  else if (scaleDistance(distances.productsPerLoad, products.front()) * direct >
           products.size())
    percent = distances.crowdedLoadPercent;
  // After a branch, much of the trip has already passed.
  else if (!run.followsBarrier && !arithmetic.empty())
    percent /= 3;

  auto isDueBy = [&](size_t time) {
    return (issuedLoads - first) * (end - begin) * percent <=
           (time - begin) * (last - first) * 100;
  };
  size_t patience = toIndices(distances.waitSpan);
  while (issuedLoads < last && isDueBy(index)) {
    bool isLate = last - issuedLoads >= end - index ||
                  (index >= begin + patience && isDueBy(index - patience));
    bool isLdsFull = isPaced && ldsBacklog > int64_t(distances.ldsQueueCycles);
    if (!isLate && (isLdsFull || !approach(loads[issuedLoads])))
      break;
    place(loads[issuedLoads++], /*isPinned=*/false);
  }
}

/// Scalar loads return in any order, and share the counter of LDS. While one is
/// in flight, a wait for any read would be a wait for everything.
void RunScheduler::placeScalarLoads() {
  if (arrivedReads == reads.size())
    for (Operation *load : std::exchange(scalarLoads, {}))
      place(load);
}

/// Results take a while to leave the matrix pipe.
void RunScheduler::placeStores(size_t index) {
  while (issuedStores < stores.size() &&
         stores[issuedStores].second + distances.storeLag <= index &&
         approach(stores[issuedStores].first))
    place(stores[issuedStores++].first, /*isPinned=*/false);
}

/// The last MFMA before the barrier runs while it is signalled.
void RunScheduler::placeRelease(Operation *product) {
  while (issuedLoads < loadsBeforeRelease)
    place(loads[issuedLoads++], /*isPinned=*/false);
  while (issuedReads < readsBeforeRelease)
    place(reads[issuedReads++].op);
  for (Operation *op : ArrayRef(release).drop_back())
    place(op);
  arrivedReads = issuedReads;
  place(product);
  place(release.back());
}

/// What fits under an MFMA. Once all of the arithmetic is ready, it is spread
/// evenly instead, so that neither unit idles at the end.
size_t RunScheduler::countArithmeticSlots(size_t index) const {
  size_t slots = getDuration(products[index]) * distances.slots;
  if (llvm::all_of(ArrayRef(becomingReady).drop_front(index + 1),
                   [](ArrayRef<size_t> later) { return later.empty(); }))
    return std::clamp<size_t>(llvm::divideCeil(slotsLeft, count - index), 1,
                              slots);
  return slots - distances.ownSlots;
}

void RunScheduler::placeArithmetic(size_t slots) {
  // Other instructions have ports of their own.
  size_t used = 0, others = gap;
  while (used < slots && !ready.empty()) {
    Operation *op = arithmetic[ready.extract(ready.begin()).value()];
    slotsLeft -= countFloatSlots(op);
    if (!waiting.contains(op))
      continue;
    used += countFloatSlots(op);
    place(op, /*isPinned=*/false);
  }
  gap = others;
  if (used != 0)
    ROCDL::SchedBarrier::create(b, 0);
}

void RunScheduler::schedule(size_t held) {
  count = products.size() - held;
  if (!release.empty())
    planRelease();
  planReads();
  findArithmetic();
  // Packed arithmetic cannot run under an MFMA, so the other ops go there.
  // LLVM unpacks it where it follows one, which is better if all of it fits.
  bool isPacked =
      slotsLeft > count * (getDuration(products[0]) * distances.slots -
                           distances.ownSlots) &&
      llvm::any_of(arithmetic, [](Operation *op) {
        auto pair = dyn_cast<VectorType>(op->getResult(0).getType());
        return pair && pair.getElementType().isF32();
      });
  // LLVM would move the first MFMA above a barrier.
  ROCDL::SchedBarrier::create(b, 0);
  for (size_t index = 0; index < count; ++index) {
    Operation *product = products[index];
    ready.insert(becomingReady[index].begin(), becomingReady[index].end());
    // After a barrier, the matrix pipe is fed before anything else.
    bool goesFirst =
        (index == 0 || index == releaseIndex) && index + 1 != releaseIndex &&
        (arrivedReads == reads.size() || reads[arrivedReads].deadline > index);
    if (goesFirst)
      place(product);
    setPriority(index);
    if (goesFirst && isPaced)
      continue;
    placeReads(index);
    // These cover the first reads.
    if (index == 0 && !goesFirst)
      placeArithmetic(
          std::min(leadingArithmetic, distances.readLatency * distances.slots));
    if (index == 0 && !isPaced)
      placeLoads(index);
    waitForReads(index);
    placeLoads(index);
    placeScalarLoads();
    placeStores(index);
    if (index != 0 && isPacked)
      placeArithmetic(countArithmeticSlots(index - 1));
    if (index + 1 == releaseIndex)
      placeRelease(product);
    else if (waiting.contains(product))
      place(product);
    if (!isPacked)
      placeArithmetic(countArithmeticSlots(index));
  }
  for (Operation *op : run.ops)
    if (waiting.contains(op) && touchesMemory(op))
      place(op);
}

void RunScheduler::placeRest() {
  for (Operation *op : getRest())
    op->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
}
