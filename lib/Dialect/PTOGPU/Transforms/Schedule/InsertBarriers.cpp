//===- InsertBarriers.cpp - Derive waits and barriers from memory effects -===//
//
// Walks the kernel with the set of accesses that may still be going on in some
// wave. Loops are walked until that set is stable; barriers are only ever added
// or tightened, so this ends.
//
// A single wave gets them too. LLVM orders the accesses of each lane only, and
// does not know that a direct-to-LDS load reads global memory.
//
//===----------------------------------------------------------------------===//

#include "Hazards.h"

#include "Dialect/PTOGPU/Analysis/Bands.h"

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
/// Each access is compared with all that are pending, so a barrier ends them
/// when they are more than this.
constexpr size_t kMaxPending = 128;

struct Pending {
  bool operator==(const Pending &) const = default;

  PlacedAccess access;
  /// At least this many memory instructions were issued after it.
  int64_t followers = 0;
  /// The last barrier that let it continue, and its followers at that point.
  BarrierOp passed = nullptr;
  int64_t followersAtBarrier = 0;
};

using State = SmallVector<Pending, 8>;

class Inserter {
public:
  explicit Inserter(Kernel &kernel);
  void visit(Block &block, State &state);

private:
  SmallVector<PlacedAccess, 2> getTracked(Operation *op);
  bool isAwaited(const PlacedAccess &earlier, const PlacedAccess &later);
  void resolve(ArrayRef<PlacedAccess> accesses, Operation *before,
               State &state);
  void record(Operation *op, State &state);
  void tighten(BarrierOp barrier, int64_t leaving);
  void visitBranch(scf::IfOp branch, State &state);
  void visitLoop(Operation *loop, State &state);
  void prepareLoop(Operation *loop, State &state);

  Kernel &kernel;
  /// One for each array that is written.
  SmallVector<Access> globalWrites;
  DenseMap<Operation *, State> loopStates;
};
} // namespace

Inserter::Inserter(Kernel &kernel) : kernel(kernel) {
  DenseSet<Value> bases;
  for (const Access &access : getGlobalAccesses(kernel.function)) {
    WindowOp window = access.getWindow();
    if (access.isWrite &&
        bases.insert(window ? window.getBase() : access.target).second)
      globalWrites.push_back(access);
  }
}

SmallVector<PlacedAccess, 2> Inserter::getTracked(Operation *op) {
  SmallVector<PlacedAccess, 2> accesses = PlacedAccess::of(op);
  llvm::erase_if(accesses, [&](const PlacedAccess &access) {
    return access.isGlobal() &&
           llvm::none_of(globalWrites, [&](const Access &write) {
             return mayDepend(write, access);
           });
  });
  return accesses;
}

static void join(State &state, ArrayRef<Pending> others) {
  for (const Pending &other : others) {
    Pending *same = llvm::find_if(state, [&](const Pending &pending) {
      return pending.access == other.access;
    });
    if (same == state.end()) {
      state.push_back(other);
      continue;
    }
    same->followers = std::min(same->followers, other.followers);
    same->followersAtBarrier =
        std::min(same->followersAtBarrier, other.followersAtBarrier);
    if (same->passed != other.passed)
      same->passed = nullptr;
  }
}

static void passBarrier(BarrierOp barrier, State &state) {
  int64_t leaving = barrier.getLeaving().value_or(INT32_MAX);
  llvm::erase_if(state, [&](const Pending &pending) {
    return !pending.access.isAsynchronous || pending.followers >= leaving;
  });
  for (Pending &pending : state) {
    pending.passed = barrier;
    pending.followersAtBarrier = pending.followers;
  }
}

void Inserter::tighten(BarrierOp barrier, int64_t leaving) {
  barrier.setLeaving(std::min<int64_t>(
      leaving, barrier.getLeaving().value_or(kernel.chip.waits.maxMemory)));
}

/// The last of the conflicts, if all are loads from global memory that come
/// before `op` in its block.
static Operation *findLastLoad(ArrayRef<Pending> conflicts, Operation *op) {
  Operation *last = nullptr;
  for (const Pending &conflict : conflicts) {
    Operation *load = conflict.access.op;
    if (!isa<LoadOp>(load) || load->getBlock() != op->getBlock() ||
        !load->isBeforeInBlock(op))
      return nullptr;
    if (!last || last->isBeforeInBlock(load))
      last = load;
  }
  return last;
}

/// Whether the pipeliner's own barrier has seen to it that `later` follows the
/// copies that it has to. Their slots could not show that beyond the loop. Nor
/// could they show that no earlier trip reads the ends of rows.
bool Inserter::isAwaited(const PlacedAccess &earlier,
                         const PlacedAccess &later) {
  auto copy = dyn_cast<CopyOp>(later.op);
  return (earlier.isAsynchronous || (copy && copy.getEnds())) &&
         !later.isGlobal() &&
         kernel.getDialect().getAwaitedAttrHelper().isAttrPresent(later.op) &&
         earlier.getView().getAlloc() == later.getView().getAlloc();
}

/// Ends whatever conflicts with `accesses`. A barrier that a pending access has
/// passed anyway can wait for it, which saves a second one.
void Inserter::resolve(ArrayRef<PlacedAccess> accesses, Operation *before,
                       State &state) {
  // A counted loop has many accesses pending, but only so many.
  auto awaited = kernel.getDialect().getAwaitedAttrHelper();
  bool areTooMany = state.size() > kMaxPending &&
                    llvm::none_of(accesses, [&](const PlacedAccess &access) {
                      return awaited.isAttrPresent(access.op);
                    });
  SmallVector<Pending> conflicts;
  for (const Pending &pending : state)
    if (areTooMany || llvm::any_of(accesses, [&](const PlacedAccess &access) {
          return pending.access.conflictsWith(access) &&
                 !isAwaited(pending.access, access);
        }))
      conflicts.push_back(pending);

  if (llvm::all_of(conflicts, [](Pending &p) { return p.passed != nullptr; })) {
    for (Pending &conflict : conflicts)
      tighten(conflict.passed, conflict.followersAtBarrier);
    llvm::erase_if(state, [](Pending &pending) {
      return pending.passed && pending.passed.getLeaving() &&
             pending.followersAtBarrier >= *pending.passed.getLeaving();
    });
    return;
  }

  ImplicitLocOpBuilder b(before->getLoc(), before);
  // Right after the loads, the waves have to wait for their data anyway.
  if (Operation *load = findLastLoad(conflicts, before)) {
    b.setInsertionPointAfter(load);
    BarrierOp::create(b, /*leaving=*/nullptr);
    llvm::erase_if(state, [&](const Pending &pending) {
      return llvm::is_contained(conflicts, pending);
    });
    return;
  }
  auto barrier = dyn_cast_if_present<BarrierOp>(before->getPrevNode());
  if (!barrier)
    barrier = BarrierOp::create(b, /*leaving=*/nullptr);
  for (const Pending &conflict : conflicts)
    if (conflict.access.isAsynchronous)
      tighten(barrier, conflict.followers);
  passBarrier(barrier, state);
}

/// The memory instructions that each wave is sure to issue for `op`. Loads into
/// registers do not count, since LLVM may delete or move them. A copy that
/// takes its slow path waits for everything before it.
static int64_t countFollowers(Operation *op, const Kernel &kernel) {
  if (auto copy = dyn_cast<CopyOp>(op); copy && !copy.getEnds())
    return countFewestLoads(copy, kernel);
  auto store = dyn_cast<StoreOp>(op);
  const Layout *layout = store ? findLayout(store.getValue()) : nullptr;
  if (!layout || layout->hasCopiesAcrossWaves())
    return 0;
  return layout->getNumRegisters() * getElementBits(store.getValue()) /
         (8 * ViewType::kChunkBytes);
}

void Inserter::record(Operation *op, State &state) {
  int64_t followers = countFollowers(op, kernel);
  for (Pending &pending : state)
    pending.followers =
        std::min(pending.followers + followers, kernel.chip.waits.maxMemory);
  for (const PlacedAccess &access : getTracked(op))
    join(state, Pending{access});
}

void Inserter::visitBranch(scf::IfOp branch, State &state) {
  // The barrier for a guarded copy goes outside the guard, where it can also
  // serve the reads that follow.
  for (Operation &op : *branch.thenBlock()) {
    if (isa<CopyOp>(op))
      resolve(getTracked(&op), branch, state);
    else if (!isMemoryEffectFree(&op))
      break;
  }
  State other = state;
  visit(*branch.thenBlock(), state);
  // The next run may be for other addresses.
  for (Pending pending : std::exchange(state, {})) {
    if (pending.access.apartBranch == branch)
      pending.access.apartBranch = nullptr;
    join(state, pending);
  }
  if (branch.elseBlock())
    visit(*branch.elseBlock(), other);
  join(state, other);
}

static void crossBackEdge(Operation *loop, State &state) {
  for (Pending pending : std::exchange(state, {})) {
    pending.access.crossBackEdge(loop);
    pending.passed = nullptr;
    pending.followersAtBarrier = 0;
    join(state, pending);
  }
}

void Inserter::prepareLoop(Operation *loop, State &state) {
  SmallVector<PlacedAccess> inside;
  loop->walk([&](Operation *op) { inside.append(getTracked(op)); });

  // A loop that starts no copy can have its barriers for older ones outside.
  if (!contains<CopyOp>(loop)) {
    for (PlacedAccess &access : inside)
      access.slot.reset();
    for (Pending &pending : state)
      pending.access.isOfEarlierTrip = pending.access.isGlobal();
    resolve(inside, loop, state);
    return;
  }

  if (auto counted = dyn_cast<scf::ForOp>(loop))
    for (const PlacedAccess &access : inside)
      if (access.slot)
        for (Pending &pending : state)
          pending.access.enterLoop(counted, *access.slot);

  // No stores follow the prologue's copies. If a trip's wait had to cover
  // those, it would wait for the last trip's stores too.
  Block &body = loop->getRegion(0).front();
  auto isAhead = [](const Pending &p) {
    return p.access.isAsynchronous && p.access.slot;
  };
  if (!body.getOps<StoreOp>().empty() && llvm::any_of(state, isAhead) &&
      !loopStates.contains(loop) && body.getOps<BarrierOp>().empty()) {
    OpBuilder b(loop);
    passBarrier(BarrierOp::create(b, loop->getLoc(), b.getI32IntegerAttr(0)),
                state);
  }

  // Starting with the reads of a trip before puts the first barrier ahead of
  // the copies, where the later trips need it.
  State before;
  for (const PlacedAccess &access : inside)
    if (!access.isGlobal() && !access.isWrite)
      before.push_back({access});
  crossBackEdge(loop, before);
  join(state, before);
}

void Inserter::visitLoop(Operation *loop, State &state) {
  prepareLoop(loop, state);
  for (Pending &pending : state) {
    pending.passed = nullptr;
    pending.followersAtBarrier = 0;
  }
  // Starting from the last result keeps nested loops from multiplying the work.
  join(state, loopStates.lookup(loop));
  for (bool isStable = false; !isStable;) {
    State head = state, end = state;
    for (Region &region : loop->getRegions())
      visit(region.front(), end);
    crossBackEdge(loop, end);
    join(state, end);
    isStable = state == head;
  }
  loopStates[loop] = state;
  if (auto whileLoop = dyn_cast<scf::WhileOp>(loop))
    visit(*whileLoop.getBeforeBody(), state);
  // Slots are stated in values that end with the loop.
  for (Pending pending : std::exchange(state, {})) {
    pending.access.slot.reset();
    pending.passed = nullptr;
    join(state, pending);
  }
}

void Inserter::visit(Block &block, State &state) {
  for (Operation &op : block) {
    if (auto barrier = dyn_cast<BarrierOp>(op)) {
      passBarrier(barrier, state);
      // Empty copies write zeros, but read nothing.
      if (kernel.getDialect().getCountedAttrHelper().isAttrPresent(barrier))
        llvm::erase_if(state, [](Pending &p) { return p.access.isGlobal(); });
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      visitBranch(branch, state);
    } else if (op.getNumRegions() != 0) {
      visitLoop(&op, state);
    } else if (!getOwnAccesses(&op).empty()) {
      resolve(getTracked(&op), &op, state);
      record(&op, state);
    }
  }
}

static LogicalResult insertBarriers(Kernel &kernel) {
  for (AllocOp alloc : kernel.collect<AllocOp>())
    if (!alloc.getAddress())
      return alloc.emitError(
          "this buffer has no address; run ptogpu-allocate-lds first");
  State state;
  Inserter(kernel).visit(kernel.getBody(), state);
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_INSERTBARRIERS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct InsertBarriersPass final
    : ptogpu::impl::InsertBarriersBase<InsertBarriersPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Structure, insertBarriers)))
      signalPassFailure();
  }
};
} // namespace
