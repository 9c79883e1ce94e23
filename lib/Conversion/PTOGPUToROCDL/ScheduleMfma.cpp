//===- ScheduleMfma.cpp - Spread other instructions between MFMAs ---------===//
//
// Lowering leaves all loads, then all reads, then all MFMAs. That would fill
// the memory queues while the matrix pipe idles, and hold every factor in
// registers at once.
//
//===----------------------------------------------------------------------===//

#include "Scheduling.h"

#include "pto/Conversion/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <set>

namespace mlir::pto {
#define GEN_PASS_DEF_SCHEDULEMFMA
#include "pto/Conversion/Passes.h.inc"
} // namespace mlir::pto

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

/// The issue slots that `op` takes, if it is arithmetic on floats.
static size_t countFloatSlots(Operation *op) {
  if (op->getNumResults() != 1 || op->getNumOperands() == 0 ||
      !isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
      !isa<FloatType>(getElementTypeOrSelf(op->getResult(0))))
    return 0;
  size_t registers = llvm::divideCeil(getBits(op->getResult(0).getType()), 32);
  // Two multiplications, and an instruction at half the rate.
  return isa<math::ExpOp>(op) ? 4 * registers : registers;
}

namespace {
/// Reorders a run of movable ops by moving them, one by one, before its end.
class Scheduler {
public:
  Scheduler(ArrayRef<Operation *> ops, Operation *end, const Kernel &kernel);

  /// Places everything but the last `held` MFMAs and what no other op needs.
  void run(size_t held);
  void placeRest();
  /// In their order.
  SmallVector<Operation *> getRest() const {
    return llvm::filter_to_vector(
        ops, [&](Operation *op) { return waiting.contains(op); });
  }

private:
  struct Read {
    Operation *op;
    /// The first MFMA that needs it.
    size_t deadline;
  };

  void findArithmetic();
  void place(Operation *op, bool isPinned = true);
  void placeArithmetic(size_t index);
  void placeReads(size_t index, size_t count);
  void placeLoads(size_t index, size_t count);
  void placeScalarLoads();
  void placeStores(size_t index);
  void waitForReads(size_t index);

  ArrayRef<Operation *> ops;
  DenseSet<Operation *> waiting;
  ImplicitLocOpBuilder b;
  const Kernel &kernel;
  const pto::amdgpu::IssueDistances &distances;
  SmallVector<Operation *> products, loads, scalarLoads;
  SmallVector<Read> reads;
  /// Each with the number of MFMAs that it needs.
  SmallVector<std::pair<Operation *, size_t>> stores;
  /// Ops on floats, the most urgent first. `becomingReady` has the indices of
  /// those whose operands are there once each MFMA has been issued.
  SmallVector<Operation *> arithmetic;
  SmallVector<SmallVector<size_t, 0>> becomingReady;
  std::set<size_t> ready;
  /// Whether memory sets the pace.
  bool isCrowded;
  size_t issuedReads = 0, arrivedReads = 0, issuedLoads = 0, issuedStores = 0;
};
} // namespace

Scheduler::Scheduler(ArrayRef<Operation *> ops, Operation *end,
                     const Kernel &kernel)
    : ops(ops), waiting(llvm::from_range, ops), b(end->getLoc(), end),
      kernel(kernel), distances(kernel.chip.distances),
      loads(llvm::filter_to_vector(ops, isGlobalLoad)),
      scalarLoads(llvm::filter_to_vector(ops, isScalarLoad)) {
  // What is stored first is finished first.
  DenseSet<Operation *> unclaimed = waiting;
  auto claim = [&](Operation *op) {
    if (isMfma(op))
      products.push_back(op);
  };
  for (Operation *op : ops) {
    if (isa<ROCDL::RawPtrBufferStoreOp>(op)) {
      visitWithOperands(op, unclaimed, claim);
      stores.emplace_back(op, products.size());
    }
  }
  for (Operation *op : ops)
    if (unclaimed.contains(op))
      claim(op);

  unclaimed = waiting;
  for (auto [index, product] : llvm::enumerate(products))
    visitWithOperands(product, unclaimed, [&](Operation *op) {
      if (isLdsRead(op))
        reads.push_back({op, index});
    });
  // What the next trip's first MFMAs need must arrive before the barrier.
  for (Operation *op : ops)
    if (isLdsRead(op) && unclaimed.contains(op))
      reads.push_back({op, products.size() + distances.latestRead});
  size_t directLoads =
      llvm::count_if(loads, llvm::IsaPred<ROCDL::RawPtrBufferLoadLdsOp>);
  isCrowded =
      scaleDistance(distances.productsPerLoad, products.front()) * directLoads >
      products.size();
  findArithmetic();
}

void Scheduler::findArithmetic() {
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
    }
  };
  for (Operation *op : llvm::concat<Operation *const>(ArrayRef(products), ops))
    visitWithOperands(op, unvisited, visit);
}

/// To pin an op, a scheduling barrier follows it.
void Scheduler::place(Operation *op, bool isPinned) {
  visitWithOperands(op, waiting, [&](Operation *next) {
    next->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
  });
  if (isPinned)
    ROCDL::SchedBarrier::create(b, 0);
}

/// Fills the issue slots that an MFMA leaves free while it runs.
void Scheduler::placeArithmetic(size_t index) {
  ready.insert(becomingReady[index].begin(), becomingReady[index].end());
  size_t slots =
      getDuration(products[index]) * distances.slots - distances.ownSlots;
  size_t used = 0;
  while (used < slots && !ready.empty()) {
    Operation *op = arithmetic[ready.extract(ready.begin()).value()];
    if (!waiting.contains(op))
      continue;
    used += countFloatSlots(op);
    place(op, /*isPinned=*/false);
  }
  if (used != 0)
    ROCDL::SchedBarrier::create(b, 0);
}

/// Only a few instructions fit under one MFMA, so reads go out singly unless
/// they are about to be needed, or the run is about to end.
void Scheduler::placeReads(size_t index, size_t count) {
  size_t earliest = scaleDistance(distances.earliestRead, products[index]);
  size_t latest = scaleDistance(distances.latestRead, products[index]);
  if (count != products.size() && index + latest >= count)
    earliest = latest = products.size();
  // With a read for each MFMA, it takes two to get ahead. Otherwise each wait
  // would take in a read that has only just been issued.
  size_t early = reads.size() >= products.size() && !isCrowded ? 2 : 1;
  for (size_t issued = 0; issuedReads < reads.size() &&
                          reads[issuedReads].deadline <=
                              index + (issued < early ? earliest : latest);
       ++issued)
    place(reads[issuedReads++].op);
}

/// A load is not pinned, so that an MFMA can fill the gap that it needs after
/// its LDS address is set.
void Scheduler::placeLoads(size_t index, size_t count) {
  size_t percent =
      isCrowded ? distances.crowdedLoadPercent : distances.loadPercent;
  while (issuedLoads < loads.size() &&
         issuedLoads * count * percent <= index * loads.size() * 100)
    place(loads[issuedLoads++], /*isPinned=*/false);
}

/// Scalar loads return in any order, and share the counter of LDS. While one is
/// in flight, a wait for any read would be a wait for everything.
void Scheduler::placeScalarLoads() {
  if (arrivedReads == reads.size())
    for (Operation *load : std::exchange(scalarLoads, {}))
      place(load);
}

/// Results take a while to leave the matrix pipe.
void Scheduler::placeStores(size_t index) {
  while (issuedStores < stores.size() &&
         stores[issuedStores].second + distances.storeLag <= index)
    place(stores[issuedStores++].first, /*isPinned=*/false);
}

/// LLVM would wait for each read on its own. It still adds any wait that this
/// one, for the next few MFMAs, does not cover.
void Scheduler::waitForReads(size_t index) {
  if (arrivedReads == issuedReads || reads[arrivedReads].deadline > index)
    return;
  size_t horizon = index + std::clamp<size_t>(products.size() / 8, 1,
                                              scaleDistance(distances.waitSpan,
                                                            products[index]));
  while (arrivedReads < issuedReads && reads[arrivedReads].deadline < horizon)
    ++arrivedReads;
  ROCDL::SWaitcntOp::create(
      b, kernel.chip.waits.encode(std::nullopt, issuedReads - arrivedReads));
  ROCDL::SchedBarrier::create(b, 0);
}

void Scheduler::run(size_t held) {
  size_t count = products.size() - held, priorities = kernel.chip.priorities;
  for (size_t index = 0; index < count; ++index) {
    // The SIMD prefers its oldest wave. Falling priorities keep its waves level
    // instead, so that the younger one's loads are not late.
    size_t level = index * priorities / count;
    if (kernel.getWavesPerSimd() > 1 && !(loads.empty() && stores.empty()) &&
        count >= 2 * priorities &&
        (index == 0 || level != (index - 1) * priorities / count))
      ROCDL::SetPrioOp::create(b, priorities - 1 - level);
    // After a barrier, the matrix pipe is fed before anything else.
    bool isReady = index == 0 && (reads.empty() || reads[0].deadline > 0);
    if (isReady)
      place(products[index]);
    placeReads(index, count);
    waitForReads(index);
    placeLoads(index, count);
    placeScalarLoads();
    placeStores(index);
    if (!isReady)
      place(products[index]);
    placeArithmetic(index);
  }
  for (Operation *op : ops)
    if (waiting.contains(op) && touchesMemory(op))
      place(op);
}

void Scheduler::placeRest() {
  for (Operation *op : getRest())
    op->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
}

/// `load` and the ops that repack its result, if that then only leaves the
/// block. Otherwise nothing.
static SmallVector<Operation *> findPassingOn(Operation *load) {
  llvm::SetVector<Operation *> ops;
  ops.insert(load);
  for (size_t i = 0; i < ops.size(); ++i) {
    for (Operation *user : ops[i]->getUsers()) {
      if (user == &load->getBlock()->back())
        continue;
      if (!isa<LLVM::BitcastOp, LLVM::ExtractElementOp, LLVM::InsertElementOp,
               LLVM::ShuffleVectorOp, LLVM::InlineAsmOp,
               ROCDL::ReadfirstlaneOp>(user))
        return {};
      ops.insert(user);
    }
  }
  return ops.takeVector();
}

static void schedule(Block &block, const Kernel &kernel) {
  SmallVector<Operation *> run;
  DenseSet<Operation *> ahead;
  bool hasLoads = false, hasStores = false;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    // Stores keep their order, and must not meet loads from global memory.
    bool isStore = isa<ROCDL::RawPtrBufferStoreOp>(op);
    bool isLoad = isa<ROCDL::RawPtrBufferLoadLdsOp>(op);
    // What runs ahead into registers does not end a run either.
    if (isScalarLoad(op) ? !hasStores
                         : hasLoads && isa<ROCDL::RawPtrBufferLoadOp>(op))
      ahead.insert_range(findPassingOn(op));
    bool isAhead = ahead.contains(op) && !hasStores;
    if (isStore ? !hasLoads
                : isAhead || (isMovable(op) && !(isLoad && hasStores))) {
      hasLoads |= isLoad || isAhead;
      hasStores |= isStore;
      run.push_back(op);
      continue;
    }
    hasLoads = hasStores = false;
    auto products = llvm::filter_to_vector(run, isMfma);
    if (products.size() >= 2 &&
        (!isBarrierPart(op) || llvm::any_of(run, touchesMemory))) {
      Scheduler scheduler(run, op, kernel);
      scheduler.run(
          isa<ROCDL::SWaitcntOp>(op) ? countHeld(products, kernel.chip) : 0);
      if (!isBarrierPart(op))
        scheduler.placeRest();
      run = scheduler.getRest();
    }
    // What touches no memory may pass a barrier, to be placed when it is
    // needed.
    if (!isBarrierPart(op) || llvm::any_of(run, touchesMemory))
      run.clear();
    for (Operation *later : llvm::reverse(run))
      later->moveAfter(op);
  }
}

namespace {
struct ScheduleMfmaPass final : pto::impl::ScheduleMfmaBase<ScheduleMfmaPass> {
  void runOnOperation() override {
    auto scheduleKernel = [](Kernel &kernel) {
      for (scf::ForOp loop : kernel.collect<scf::ForOp>())
        if (kernel.getDialect().getSteadyAttrHelper().isAttrPresent(loop)) {
          for (auto wait : llvm::to_vector(loop.getOps<ROCDL::SWaitcntOp>()))
            deferLoads(wait, kernel);
          holdAcrossTrips(loop, kernel.chip);
        }
      kernel.function->walk([&](Block *block) { schedule(*block, kernel); });
      return success();
    };
    if (failed(forEachKernel(getOperation(), Needs::Nothing, scheduleKernel)))
      signalPassFailure();
  }
};
} // namespace
