//===- ScheduleMfma.cpp - Spread memory instructions between MFMAs --------===//
//
// Lowering leaves all loads, then all reads, then all MFMAs. That would fill
// the memory queues while the matrix pipe idles, and hold every factor in
// registers at once.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "pto/Conversion/Passes.h"

namespace mlir::pto {
#define GEN_PASS_DEF_SCHEDULEMFMA
#include "pto/Conversion/Passes.h.inc"
} // namespace mlir::pto

using namespace mlir;
using namespace mlir::ptogpu;

// Distances in MFMAs of 16 cycles, tuned on the timing model.

/// How far ahead of its first use a read may go, and must go.
static constexpr size_t kEarliestRead = 16;
static constexpr size_t kLatestRead = 4;
/// How many MFMAs' reads one wait covers, in a long run.
static constexpr size_t kWaitSpan = 6;
/// How many MFMAs are held back until after a barrier.
static constexpr size_t kHeld = 12;
/// The share of a run that its loads are spread over. They have the rest of it
/// to arrive in.
static constexpr size_t kLoadPercent = 70;
/// With fewer MFMAs than this for each load, memory sets the pace, and loads
/// that go out early only stall the wave.
static constexpr size_t kProductsPerLoad = 4;
/// How many MFMAs pass between the last that a store needs and the store.
static constexpr size_t kStoreLag = 3;
static constexpr size_t kPriorities = 4;

static bool isMfma(Operation *op) {
  return op->getName().getStringRef().starts_with("rocdl.mfma.");
}

static bool isLdsRead(Operation *op) {
  if (auto load = dyn_cast<LLVM::LoadOp>(op))
    return load.getAddr().getType().getAddressSpace() == kLdsAddressSpace;
  return isa<ROCDL::ds_read_tr16_b64, ROCDL::ds_read_tr8_b64>(op);
}

static bool touchesMemory(Operation *op) {
  return isLdsRead(op) ||
         isa<ROCDL::RawPtrBufferLoadLdsOp, ROCDL::RawPtrBufferStoreOp>(op);
}

/// Whether `op` may change places with any other such op that it does not use.
static bool isMovable(Operation *op) {
  return isMfma(op) || isLdsRead(op) ||
         isa<ROCDL::RawPtrBufferLoadLdsOp, ROCDL::DPPUpdateOp,
             ROCDL::Permlane16SwapOp, ROCDL::Permlane32SwapOp,
             ROCDL::DsBpermuteOp, ROCDL::ReadfirstlaneOp>(op) ||
         (op->getNumRegions() == 0 && !op->hasTrait<OpTrait::IsTerminator>() &&
          isMemoryEffectFree(op));
}

static bool isBarrierPart(Operation *op) {
  return isa<ROCDL::SWaitcntOp, ROCDL::SBarrierOp>(op);
}

/// An MFMA with 16 results takes twice as long as one with 4.
static size_t scaleDistance(size_t distance, Operation *mfma) {
  auto results = cast<VectorType>(mfma->getResult(0).getType());
  return results.getNumElements() == 4 ? distance : distance / 2;
}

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

namespace {
/// Reorders a run of movable ops by moving them, one by one, before its end.
class Scheduler {
public:
  Scheduler(ArrayRef<Operation *> ops, Operation *end, bool sharesSimd);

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

  void place(Operation *op, bool isPinned = true);
  void placeReads(size_t index, size_t count);
  void placeLoads(size_t index, size_t count);
  void placeStores(size_t index);
  void waitForReads(size_t index);

  ArrayRef<Operation *> ops;
  DenseSet<Operation *> waiting;
  ImplicitLocOpBuilder b;
  bool sharesSimd;
  SmallVector<Operation *> products, loads;
  SmallVector<Read> reads;
  /// Each with the number of MFMAs that it needs.
  SmallVector<std::pair<Operation *, size_t>> stores;
  size_t issuedReads = 0, arrivedReads = 0, issuedLoads = 0, issuedStores = 0;
};
} // namespace

Scheduler::Scheduler(ArrayRef<Operation *> ops, Operation *end, bool sharesSimd)
    : ops(ops), waiting(llvm::from_range, ops), b(end->getLoc(), end),
      sharesSimd(sharesSimd),
      loads(llvm::filter_to_vector(
          ops, llvm::IsaPred<ROCDL::RawPtrBufferLoadLdsOp>)) {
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
      reads.push_back({op, products.size() + kLatestRead});
}

/// To pin an op, a scheduling barrier follows it.
void Scheduler::place(Operation *op, bool isPinned) {
  visitWithOperands(op, waiting, [&](Operation *next) {
    next->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
  });
  if (isPinned)
    ROCDL::SchedBarrier::create(b, 0);
}

/// Only a few instructions fit under one MFMA, so reads go out singly unless
/// they are about to be needed, or the run is about to end.
void Scheduler::placeReads(size_t index, size_t count) {
  size_t earliest = scaleDistance(kEarliestRead, products[index]);
  size_t latest = scaleDistance(kLatestRead, products[index]);
  if (count != products.size() && index + latest >= count)
    earliest = latest = products.size();
  for (size_t lead = earliest; issuedReads < reads.size() &&
                               reads[issuedReads].deadline <= index + lead;
       lead = latest)
    place(reads[issuedReads++].op);
}

/// A load is not pinned, so that an MFMA can fill the gap that it needs after
/// its LDS address is set.
void Scheduler::placeLoads(size_t index, size_t count) {
  size_t needed =
      scaleDistance(kProductsPerLoad, products[index]) * loads.size();
  size_t percent = needed > products.size() ? 95 : kLoadPercent;
  while (issuedLoads < loads.size() &&
         issuedLoads * count * percent <= index * loads.size() * 100)
    place(loads[issuedLoads++], /*isPinned=*/false);
}

/// Results take a while to leave the matrix pipe.
void Scheduler::placeStores(size_t index) {
  while (issuedStores < stores.size() &&
         stores[issuedStores].second + kStoreLag <= index)
    place(stores[issuedStores++].first, /*isPinned=*/false);
}

/// LLVM would wait for each read on its own. It still adds any wait that this
/// one, for the next few MFMAs, does not cover.
void Scheduler::waitForReads(size_t index) {
  constexpr size_t kMaxCount = 14;
  if (arrivedReads == issuedReads || reads[arrivedReads].deadline > index)
    return;
  size_t horizon =
      index + std::clamp<size_t>(products.size() / 8, 1,
                                 scaleDistance(kWaitSpan, products[index]));
  while (arrivedReads < issuedReads && reads[arrivedReads].deadline < horizon)
    ++arrivedReads;
  ROCDL::SWaitcntOp::create(
      b, encodeWait(std::nullopt,
                    std::min(issuedReads - arrivedReads, kMaxCount)));
  ROCDL::SchedBarrier::create(b, 0);
}

void Scheduler::run(size_t held) {
  size_t count = products.size() - held;
  for (size_t index = 0; index < count; ++index) {
    // The SIMD prefers its oldest wave. Falling priorities keep its waves level
    // instead, so that the younger one's loads are not late.
    size_t level = index * kPriorities / count;
    if (sharesSimd && !(loads.empty() && stores.empty()) &&
        count >= 2 * kPriorities &&
        (index == 0 || level != (index - 1) * kPriorities / count))
      ROCDL::SetPrioOp::create(b, kPriorities - 1 - level);
    // After a barrier, the matrix pipe is fed before anything else.
    bool isReady = index == 0 && (reads.empty() || reads[0].deadline > 0);
    if (isReady)
      place(products[index]);
    placeReads(index, count);
    waitForReads(index);
    placeLoads(index, count);
    placeStores(index);
    if (!isReady)
      place(products[index]);
  }
  for (Operation *op : ops)
    if (waiting.contains(op) && touchesMemory(op))
      place(op);
}

void Scheduler::placeRest() {
  for (Operation *op : getRest())
    op->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
}

/// How many of a run's last MFMAs to hold back until after the next barrier.
/// They keep the matrix pipe busy while the first reads after it are under way.
static size_t countHeld(ArrayRef<Operation *> products) {
  if (products.empty())
    return 0;
  return std::min(scaleDistance(kHeld, products.back()), products.size() / 4);
}

static void schedule(Block &block, bool sharesSimd) {
  SmallVector<Operation *> run;
  bool hasLoads = false, hasStores = false;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    // Stores keep their order, and must not meet loads from global memory.
    bool isStore = isa<ROCDL::RawPtrBufferStoreOp>(op);
    bool isLoad = isa<ROCDL::RawPtrBufferLoadLdsOp>(op);
    if (isStore ? !hasLoads : isMovable(op) && !(isLoad && hasStores)) {
      hasLoads |= isLoad;
      hasStores |= isStore;
      run.push_back(op);
      continue;
    }
    hasLoads = hasStores = false;
    auto products = llvm::filter_to_vector(run, isMfma);
    if (products.size() >= 2 &&
        (!isBarrierPart(op) || llvm::any_of(run, touchesMemory))) {
      Scheduler scheduler(run, op, sharesSimd);
      scheduler.run(isa<ROCDL::SWaitcntOp>(op) ? countHeld(products) : 0);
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

/// Holds MFMAs back across the back edge of a loop that starts with a barrier.
/// Each is repeated at the start of the body and after the loop, and its
/// factors are carried. On the first trip they are zero.
static void holdAcrossTrips(scf::ForOp loop) {
  Block *body = loop.getBody();
  auto first = llvm::find_if(*body, [](Operation &op) {
    return !isMovable(&op) || touchesMemory(&op) || isMfma(&op);
  });
  if (!isa<ROCDL::SWaitcntOp>(*first) ||
      !llvm::all_of(body->without_terminator(), [](Operation &op) {
        return isMovable(&op) || isBarrierPart(&op);
      }))
    return;
  auto products =
      llvm::filter_to_vector(llvm::make_pointer_range(*body), isMfma);
  ArrayRef<Operation *> held =
      ArrayRef(products).take_back(countHeld(products));
  auto isOnlyYielded = [&](Operation *op) {
    return op->hasOneUse() && *op->user_begin() == body->getTerminator();
  };
  while (!held.empty() && !llvm::all_of(held, isOnlyYielded))
    held = held.drop_front();
  if (held.empty())
    return;

  constexpr unsigned kAddend = 2;
  llvm::SetVector<Value> factors;
  for (Operation *op : held)
    for (OpOperand &operand : op->getOpOperands())
      if (operand.getOperandNumber() != kAddend &&
          !matchPattern(operand.get(), m_Constant()))
        factors.insert(operand.get());
  IRRewriter rewriter(loop);
  auto zeros = llvm::map_to_vector(factors, [&](Value factor) -> Value {
    ImplicitLocOpBuilder b(loop.getLoc(), loop);
    return materialize(b, LLVM::ZeroOp::create(b, factor.getType()));
  });
  loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      rewriter, zeros, /*replaceInitOperandUsesInLoop=*/false,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument>) {
        return SmallVector<Value>(factors.getArrayRef());
      }));

  auto repeat = [&](ValueRange carried) {
    IRMapping mapping;
    mapping.map(factors, carried.take_back(factors.size()));
    for (Operation *op : held) {
      for (Value operand : op->getOperands())
        if (!mapping.contains(operand) && matchPattern(operand, m_Constant()))
          rewriter.clone(*operand.getDefiningOp(), mapping);
      Value sum = carried[op->use_begin()->getOperandNumber()];
      Operation *again = rewriter.clone(*op, mapping);
      sum.replaceAllUsesWith(again->getResult(0));
      again->setOperand(kAddend, sum);
    }
  };
  rewriter.setInsertionPointAfter(loop);
  repeat(loop.getResults());
  rewriter.setInsertionPointToStart(loop.getBody());
  repeat(loop.getRegionIterArgs());
  for (Operation *op : held)
    rewriter.replaceOp(op, op->getOperand(kAddend));
}

namespace {
struct ScheduleMfmaPass final : pto::impl::ScheduleMfmaBase<ScheduleMfmaPass> {
  void runOnOperation() override {
    auto scheduleKernel = [](Kernel &kernel) {
      for (scf::ForOp loop : kernel.collect<scf::ForOp>())
        holdAcrossTrips(loop);
      kernel.function->walk(
          [&](Block *block) { schedule(*block, kernel.waves > 4); });
      return success();
    };
    if (failed(forEachKernel(getOperation(), Needs::Nothing, scheduleKernel)))
      signalPassFailure();
  }
};
} // namespace
