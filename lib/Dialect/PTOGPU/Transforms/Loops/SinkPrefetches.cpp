//===- SinkPrefetches.cpp - Make a plain loop of an author's pipeline -----===//
//
// Authors load one trip ahead, which a short trip cannot cover. Once each copy
// is back in the trip that reads it, the pipeliner can choose the depth.
//
//   copy(0) -> slot 0
//   for t:                                     for t:
//     if t + 1 < n:                      =>      copy(t) -> buffer
//       copy(t + 1) -> slot (t + 1) % 2          use buffer
//     use slot t % 2
//
// Slots and branches on the counter's remainders repeat after a few trips. So
// following those trips shows which copy each read sees.
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/HandPipelines.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/SetOperations.h"

#include <bitset>
#include <list>

using namespace mlir;
using namespace mlir::ptogpu;

/// A multiple of each count of slots that is followed.
static constexpr int64_t kPeriod = 12;
/// Bounds the comparison of two windows.
static constexpr unsigned kBudget = 256;

namespace {
/// The copy that a read sees, and how many trips before the read that ran.
using Source = std::pair<Operation *, int64_t>;

/// A copy of the plain loop.
struct Fill {
  Value window;
  /// One that it replaces.
  ViewOp view;
  Location loc;
  SmallVector<Operation *> reads;
  /// The trips of a period on which those run.
  std::bitset<kPeriod> trips;
};

class PrefetchSinking {
public:
  explicit PrefetchSinking(scf::ForOp loop)
      : loop(loop), b(loop.getLoc(), loop) {}

  /// Whether the loop's buffers are of the kind that this can follow.
  bool collect();
  /// Whether each read's copy is known, and could be in its own trip.
  bool plan() { return findSources() && findFills(); }
  /// Gives the reads those copies. The old ones stay, as another loop may share
  /// the prologue.
  void rewrite();

  ArrayRef<AllocOp> getBuffers() const { return buffers.getArrayRef(); }
  auto getOwnAccesses() const {
    return llvm::concat<Operation *const>(prologue, accesses);
  }

private:
  std::optional<int64_t> evaluate(const Remainder &remainder, int64_t trip);
  std::optional<bool> decideBranch(Operation *op, int64_t trip);
  std::optional<int64_t> findOffset(Operation *access, int64_t trip);
  bool mayRun(Operation *op, int64_t trip);
  bool runsFor(Operation *copy, int64_t lead);
  bool runsBefore(Operation *copy, int64_t trip);
  std::optional<Source> findSource(Operation *read, int64_t trip);
  Value getWindow(Source source, Value position);
  bool startsAlike(Operation *read, Source source, int64_t trip);
  bool findSources();
  Fill &findFill(Operation *read, Source source);
  bool findFills();

  scf::ForOp loop;
  ImplicitLocOpBuilder b;
  llvm::SetVector<AllocOp> buffers;
  /// Those of the buffers, in program order.
  SmallVector<Operation *> prologue, accesses;
  llvm::MapVector<Operation *, Source> sources;
  SmallVector<Fill, 4> fills;
};
} // namespace

std::optional<int64_t> PrefetchSinking::evaluate(const Remainder &remainder,
                                                 int64_t trip) {
  auto [position, phase, count] = remainder;
  std::optional<int64_t> increment = getIncrement(position, loop);
  std::optional<LinearForm> first = getFirstValue(position, loop);
  if (kPeriod % count != 0 || !increment || !first || !first->getConstant())
    return std::nullopt;
  return llvm::mod(first->constant % count + phase + *increment % count * trip,
                   count);
}

/// Which way `op` goes, if it is a branch on a remainder.
std::optional<bool> PrefetchSinking::decideBranch(Operation *op, int64_t trip) {
  auto branch = dyn_cast<scf::IfOp>(op);
  auto cmp =
      branch ? branch.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  APInt rhs;
  if (!cmp || !matchPattern(cmp.getRhs(), m_ConstantInt(&rhs)))
    return std::nullopt;
  std::optional<Remainder> remainder = matchRemainder(cmp.getLhs());
  std::optional<int64_t> lhs =
      remainder ? evaluate(*remainder, trip) : std::nullopt;
  if (!lhs)
    return std::nullopt;
  return arith::applyCmpPredicate(cmp.getPredicate(),
                                  APInt(rhs.getBitWidth(), *lhs), rhs);
}

std::optional<int64_t> PrefetchSinking::findOffset(Operation *access,
                                                   int64_t trip) {
  ViewOp view = getAccessedView(access);
  std::optional<Slot> slot =
      loop->isAncestor(access) ? matchSlot(view) : std::nullopt;
  if (!slot)
    return getConstantIntValue(view.getOffset());
  std::optional<int64_t> index = evaluate(slot->index, trip);
  return index ? std::optional(slot->start + *index * slot->bytes)
               : std::nullopt;
}

bool PrefetchSinking::mayRun(Operation *op, int64_t trip) {
  for (; op->getParentOp() != loop; op = op->getParentOp())
    if (decideBranch(op->getParentOp(), trip) ==
        (op->getParentRegion()->getRegionNumber() != 0))
      return false;
  return true;
}

/// Whether a copy that may run does, if there is a trip so much later.
bool PrefetchSinking::runsFor(Operation *copy, int64_t lead) {
  for (Operation *op = copy; op->getParentOp() != loop;
       op = op->getParentOp()) {
    auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
    if (branch && decideBranch(branch, 0))
      continue;
    if (!branch || op->getBlock() != branch.thenBlock() ||
        matchTripGuard(branch.getCondition(), loop).value_or(INT64_MAX) > lead)
      return false;
  }
  return true;
}

/// Whether a copy before the loop runs, if the loop has this trip.
bool PrefetchSinking::runsBefore(Operation *copy, int64_t trip) {
  if (copy->getBlock()->findAncestorOpInBlock(*loop))
    return true;
  auto branch = dyn_cast<scf::IfOp>(copy->getParentOp());
  auto cmp =
      branch ? branch.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!cmp || !branch->getBlock()->findAncestorOpInBlock(*loop) ||
      copy->getBlock() != branch.thenBlock() ||
      cmp.getPredicate() != arith::CmpIPredicate::sgt ||
      cmp.getLhs() != loop.getUpperBound())
    return false;
  return getFacts(cmp.getRhs()).max <= getFacts(loop.getLowerBound()).min +
                                           trip * getFacts(loop.getStep()).min;
}

/// The ops that run before `op` on its way through the branches around it.
static SmallVector<Operation *> getOpsBefore(Operation *op) {
  SmallVector<Operation *> before;
  if (isa<scf::IfOp>(op->getParentOp()))
    before = getOpsBefore(op->getParentOp());
  for (Operation &earlier :
       llvm::make_range(op->getBlock()->begin(), op->getIterator()))
    before.push_back(&earlier);
  return before;
}

/// They must hold nothing but whole copies, for the reads of this loop or of
/// those in other branches.
bool PrefetchSinking::collect() {
  if (findObstacle(loop) || !isProductLoop(loop) ||
      !getFacts(loop.getLowerBound()).isModerate() ||
      !LinearForm::isSmall(
          getConstantIntValue(loop.getStep()).value_or(INT64_MAX)))
    return false;
  loop->walk([&](CopyOp copy) { buffers.insert(copy.getViewOp().getAlloc()); });
  if (llvm::all_of(buffers,
                   [&](AllocOp buffer) { return loop->isAncestor(buffer); }))
    return false;
  DenseSet<Operation *> all;
  for (AllocOp buffer : buffers) {
    if (!getSlotType(buffer) || buffer.getUnbounded())
      return false;
    all.insert_range(getAccesses(buffer));
  }

  SmallVector<Access> writes;
  SmallVector<Operation *> tops = getOpsBefore(loop);
  tops.push_back(loop);
  for (Operation *top : tops) {
    top->walk([&](Operation *op) {
      if (all.erase(op))
        (top == loop ? accesses : prologue).push_back(op);
    });
    if (!prologue.empty() || top == loop)
      llvm::copy_if(getGlobalAccesses(top), std::back_inserter(writes),
                    [](const Access &access) { return access.isWrite; });
  }
  auto isElsewhere = [&](Operation *op) {
    return insideMutuallyExclusiveRegions(op, loop);
  };
  auto isSteadyCopy = [&](Operation *op) {
    auto copy = dyn_cast<CopyOp>(op);
    return copy && writesWholeView(op) &&
           llvm::none_of(writes, [&](const Access &write) {
             return mayDepend(write, {op, /*isWrite=*/false, copy.getWindow()});
           });
  };
  auto hasPlace = [&](Operation *op) { return findOffset(op, 0).has_value(); };
  return llvm::all_of(all, isElsewhere) &&
         llvm::all_of(prologue, isSteadyCopy) &&
         llvm::all_of(llvm::concat<Operation *>(prologue, accesses),
                      hasPlace) &&
         llvm::all_of(accesses, [&](Operation *op) {
           return isa<ReadOp>(op) ||
                  (isSteadyCopy(op) &&
                   isComputableFrom(getAccessedWindow(op), loop,
                                    loop.getInductionVar()));
         });
}

/// As if the loop had no first trip.
std::optional<Source> PrefetchSinking::findSource(Operation *read,
                                                  int64_t trip) {
  ArrayRef<Operation *> earlier =
      ArrayRef(accesses).take_until([&](Operation *op) { return op == read; });
  for (int64_t lead = 0; lead <= PTOGPUDialect::kMaxStages;
       ++lead, earlier = accesses)
    for (Operation *op : llvm::reverse(earlier))
      if (isa<CopyOp>(op) &&
          getAccessedView(op).getAlloc() == getAccessedView(read).getAlloc() &&
          mayRun(op, trip - lead) &&
          findOffset(op, trip - lead) == findOffset(read, trip))
        return runsFor(op, lead) ? std::optional(Source(op, lead))
                                 : std::nullopt;
  return std::nullopt;
}

/// What `source` has copied for the trip at `position`.
Value PrefetchSinking::getWindow(Source source, Value position) {
  IRMapping earlier;
  earlier.map(loop.getInductionVar(),
              (Int(b, loop.getStep()) * -source.second + position).get());
  return recompute(b, getAccessedWindow(source.first), loop, earlier);
}

/// Whether the prologue gives `read` what `source` would have on one of the
/// first trips.
bool PrefetchSinking::startsAlike(Operation *read, Source source,
                                  int64_t trip) {
  auto fillsSlot = [&](Operation *op) {
    return getAccessedView(op).getAlloc() == getAccessedView(read).getAlloc() &&
           findOffset(op, trip) == findOffset(read, trip);
  };
  auto last = llvm::find_if(llvm::reverse(prologue), fillsSlot);
  if (last == prologue.rend() || !runsBefore(*last, trip))
    return false;
  Int position = Int(b, loop.getStep()) * trip + loop.getLowerBound();
  unsigned budget = kBudget;
  return areEquivalent(getWindow(source, position), getAccessedWindow(*last),
                       budget);
}

bool PrefetchSinking::findSources() {
  for (Operation *read :
       llvm::make_filter_range(accesses, llvm::IsaPred<ReadOp>)) {
    for (int64_t trip = 0; trip < kPeriod; ++trip) {
      if (!mayRun(read, trip))
        continue;
      std::optional<Source> source = findSource(read, trip);
      if (!source ||
          sources.try_emplace(read, *source).first->second != *source ||
          (trip < source->second && !startsAlike(read, *source, trip)))
        return false;
    }
    if (!sources.contains(read))
      return false;
  }
  return true;
}

/// The fill of `window`, which the branches of a trip share.
Fill &PrefetchSinking::findFill(Operation *read, Source source) {
  b.setInsertionPointToStart(loop.getBody());
  Value window = getWindow(source, loop.getInductionVar());
  ViewOp view = getAccessedView(read);
  for (Fill &fill : fills)
    if (unsigned budget = kBudget; fill.view.getType() == view.getType() &&
                                   areEquivalent(fill.window, window, budget))
      return fill;
  return fills.emplace_back(Fill{window, view, source.first->getLoc()});
}

/// Whether every trip needs all the fills.
bool PrefetchSinking::findFills() {
  for (auto [read, source] : sources) {
    Fill &fill = findFill(read, source);
    fill.reads.push_back(read);
    for (int64_t trip = 0; trip < kPeriod; ++trip)
      fill.trips[trip] = fill.trips[trip] || mayRun(read, trip);
  }
  return llvm::all_of(fills, [](Fill &fill) { return fill.trips.all(); });
}

void PrefetchSinking::rewrite() {
  b.setInsertionPoint(loop.getBody()->findAncestorOpInBlock(*accesses.front()));
  for (Fill &fill : fills) {
    ViewType view = fill.view.getType();
    AllocOp old = fill.view.getAlloc();
    b.setLoc(fill.loc);
    Value zero = Int::index(b, 0);
    Value buffer = AllocOp::create(b, old.getLoc(), view.getSizeInBytes(),
                                   old.getStaging());
    CopyOp::create(b, fill.window, ViewOp::create(b, view, buffer, zero),
                   createWholeBound(b, view));
    for (Operation *read : fill.reads)
      setAccessedView(read, buffer, zero);
  }
}

/// Drops the loops whose buffers have accesses that none of them accounts for.
static void dropIncomplete(std::list<PrefetchSinking> &loops) {
  for (bool hasDropped = true; hasDropped;) {
    DenseSet<Operation *> known;
    for (const PrefetchSinking &loop : loops)
      known.insert_range(loop.getOwnAccesses());
    hasDropped = loops.remove_if([&](const PrefetchSinking &loop) {
      return llvm::any_of(loop.getBuffers(), [&](AllocOp buffer) {
        return !llvm::set_is_subset(getAccesses(buffer), known);
      });
    });
  }
}

void ptogpu::sinkPrefetches(Kernel &kernel) {
  for (scf::ForOp loop : kernel.collect<scf::ForOp>())
    if (PrefetchSinking(loop).collect())
      alternateHalves(loop);
  std::list<PrefetchSinking> loops;
  for (scf::ForOp loop : kernel.collect<scf::ForOp>())
    if (!loops.emplace_back(loop).collect() || !loops.back().plan())
      loops.pop_back();
  dropIncomplete(loops);

  llvm::SetVector<AllocOp> buffers;
  for (PrefetchSinking &loop : loops) {
    loop.rewrite();
    buffers.insert_range(loop.getBuffers());
  }
  for (AllocOp buffer : buffers) {
    for (Operation *copy : getAccesses(buffer))
      copy->erase();
    eraseIfUnused(buffer);
  }
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_SINKPREFETCHES
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct SinkPrefetchesPass final
    : ptogpu::impl::SinkPrefetchesBase<SinkPrefetchesPass> {
  void runOnOperation() override {
    auto run = [&](Kernel &kernel) {
      sinkPrefetches(kernel);
      return success();
    };
    if (failed(forEachKernel(getOperation(), Needs::Structure, run)))
      signalPassFailure();
  }
};
} // namespace
