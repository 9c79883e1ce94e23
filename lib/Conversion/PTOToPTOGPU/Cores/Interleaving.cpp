//===- Interleaving.cpp - One fixed order for the ops of two cores --------===//
//
// Each core runs until it would wait. When both stand at a loop, the loops are
// fused for the trips that they have in common, and their bodies interleaved in
// turn. If that cannot be done yet, a trip is peeled off one of them.
//
//   cube:   push S0; push S1               S0; S1
//           for i < n - 2: push S(i+2)     for i < n - 2:
//                                    =>      use(first)
//   vector: for i < n: use(pop)              first, second = second, S(i+2)
//                                          use(first); use(second)
//
// The number of tiles in each queue is then a constant at every place, so they
// need no ring: a pop takes the very tile that its push filled.
//
//===----------------------------------------------------------------------===//

#include "Cores.h"

#include "Ledger.h"
#include "Predication.h"

#include "Dialect/PTOGPU/Utils/Loops.h"
#include "pto/Dialect/PTO/IR/TileOps.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

#include <numeric>

using namespace mlir;
using namespace mlir::pto;

/// How many trips may be peeled off one loop.
static constexpr int64_t kMaxPeeled = 16;
/// How many trips at either end of a loop may lack an exchange, for that to
/// count as running ahead.
static constexpr int64_t kMaxLead = 8;
/// How many trips of one loop may go with one trip of the other.
static constexpr int64_t kMaxUnrolled = 8;
/// Bounds the work, failed attempts included.
static constexpr int64_t kMaxCopiedOps = 50'000;

namespace {
/// A block in which two cores are being interleaved. It holds what is done, a
/// marker, the rest of the cube's ops, a marker, and the rest of the vector's.
class Fronts {
public:
  void startCore(ImplicitLocOpBuilder &b) {
    markers.push_back(
        UnrealizedConversionCastOp::create(b, b.getNoneType(), ValueRange()));
  }
  /// Null at the core's end.
  Operation *getNext(unsigned core) const {
    Operation *op = markers[core]->getNextNode();
    return op == markers.back() || op->hasTrait<OpTrait::IsTerminator>()
               ? nullptr
               : op;
  }
  /// The core's next exchange, or loop with exchanges.
  Operation *findStop(unsigned core) const {
    Operation *op = markers[core]->getNextNode();
    while (op && op != markers.back() && !findExchange(op))
      op = op->getNextNode();
    return op == markers.back() ? nullptr : op;
  }
  /// Ops are done when they are put before this one.
  Operation *getDone() const { return markers.front(); }
  void eraseMarkers() {
    for (Operation *marker : markers)
      marker->erase();
  }

  DenseMap<Operation *, int64_t> numPeeled;

private:
  SmallVector<Operation *, 2> markers;
};

/// For each of two loops, how many of its trips make one of the fused loop.
using Factors = std::array<int64_t, 2>;

class Interleaver {
public:
  Interleaver(func::FuncOp kernel, const QueuePairing &pairing)
      : scalars(kernel), ledger(pairing, scalars) {}

  LogicalResult run(Fronts &fronts, bool isOutermost);
  const Queue *findDoubt() { return ledger.findDoubt(); }

  /// The op at which the last attempt got stuck.
  std::optional<Location> stuckAt;

private:
  Operation *skipToStop(Fronts &fronts, unsigned core);
  void runUpTo(Fronts &fronts, unsigned core, Operation *stop);
  LogicalResult runExchange(Fronts &fronts, unsigned core, Exchange exchange);
  void assumeGuard(Value guard, bool truth, Block *block);

  LogicalResult runLoops(Fronts &fronts, std::array<scf::ForOp, 2> loops);
  Expr getCount(scf::ForOp loop);
  int64_t countBubbleTrips(scf::ForOp loop, bool atEnd);
  LogicalResult peel(Fronts &fronts, scf::ForOp loop);
  LogicalResult fuse(Fronts &fronts, std::array<scf::ForOp, 2> loops);
  LogicalResult fillFused(scf::ForOp fused, std::array<scf::ForOp, 2> loops,
                          Factors factors, Expr trip);
  SmallVector<Value> copyTrip(OpBuilder &b, scf::ForOp loop, Value position,
                              ValueRange carried);
  void erase(Operation *op) {
    scalars.forget(op);
    op->erase();
  }

  Scalars scalars;
  Ledger ledger;
  int64_t numCopied = 0;
};
} // namespace

//===----------------------------------------------------------------------===//
// Exchanges
//===----------------------------------------------------------------------===//

/// The branches on `condition` in `block`, at any depth.
static SmallVector<scf::IfOp> findBranches(Value condition, Block *block) {
  SmallVector<scf::IfOp> branches;
  block->walk([&](scf::IfOp branch) {
    if (branch.getCondition() == condition)
      branches.push_back(branch);
  });
  return branches;
}

/// Lets the branches of `block` know the outcome of a guard. A conjunction
/// guards branches that lie one within the other.
void Interleaver::assumeGuard(Value guard, bool truth, Block *block) {
  if (auto both = guard.getDefiningOp<arith::AndIOp>(); both && truth) {
    assumeGuard(both.getLhs(), true, block);
    assumeGuard(both.getRhs(), true, block);
  } else if (both) {
    for (scf::IfOp outer : findBranches(both.getLhs(), block))
      assumeGuard(both.getRhs(), false, outer.thenBlock());
  }
  for (scf::IfOp branch : findBranches(guard, block)) {
    ImplicitLocOpBuilder b(branch.getLoc(), branch);
    if (!truth && !branch.elseBlock())
      erase(branch);
    else
      branch.getConditionMutable().set(Int::boolean(b, truth));
  }
}

/// Like `findStop`, but first erases those that never happen.
Operation *Interleaver::skipToStop(Fronts &fronts, unsigned core) {
  while (Operation *stop = fronts.findStop(core)) {
    if (auto loop = dyn_cast<scf::ForOp>(stop)) {
      if (!ledger.refutes(getCount(loop) - 1))
        return stop;
      loop.replaceAllUsesWith(loop.getInitArgs());
      fronts.numPeeled.erase(loop);
    } else {
      Exchange exchange(stop);
      if (!ledger.refutes(scalars.get(exchange.getGuard()) - 1))
        return stop;
      assumeGuard(exchange.getGuard(), false, stop->getBlock());
      ImplicitLocOpBuilder b(stop->getLoc(), stop);
      for (Value tile : stop->getResults())
        tile.replaceAllUsesWith(createPlaceholder(b, tile.getType()));
    }
    erase(stop);
  }
  return nullptr;
}

void Interleaver::runUpTo(Fronts &fronts, unsigned core, Operation *stop) {
  for (Operation *op; (op = fronts.getNext(core)) != stop;)
    op->moveBefore(fronts.getDone());
}

/// Whether `op` does no more than start loads into LDS.
static bool onlyLoads(Operation *op) {
  if (auto load = dyn_cast<TLoadOp>(op))
    return load.getDst().getType().getSpace() == AddressSpace::Mat;
  if (!isa<scf::IfOp>(op))
    return isFreeToRun(op);
  return llvm::all_of(op->getRegions(), [](Region &region) {
    return llvm::all_of(llvm::make_pointer_range(region.getOps()), onlyLoads);
  });
}

/// Lets the loads at the front of a core overlap the work of the other.
static void startLoads(Fronts &fronts, unsigned core) {
  for (Operation *op; (op = fronts.getNext(core)) && onlyLoads(op);)
    op->moveBefore(fronts.getDone());
}

LogicalResult Interleaver::runExchange(Fronts &fronts, unsigned core,
                                       Exchange exchange) {
  runUpTo(fronts, core, exchange.getOperation());
  Expr guard = scalars.get(exchange.getGuard());
  if (!guard.is(1) && ledger.refutes(-guard))
    guard = scalars.getConstant(1);
  if (guard.is(1) && !matchPattern(exchange.getGuard(), m_Constant()))
    assumeGuard(exchange.getGuard(), true, exchange->getBlock());

  Value pushed = ledger.add(exchange, guard);
  for (Value popped : exchange->getResults()) {
    if (pushed && pushed.getType() != popped.getType())
      return failure();
    ImplicitLocOpBuilder b(exchange->getLoc(), fronts.getDone());
    popped.replaceAllUsesWith(pushed ? pushed
                                     : createPlaceholder(b, popped.getType()));
  }
  erase(exchange.getOperation());
  return success();
}

LogicalResult Interleaver::run(Fronts &fronts, bool isOutermost) {
  for (unsigned core = 0;;) {
    std::array<Operation *, 2> stops = {skipToStop(fronts, 0),
                                        skipToStop(fronts, 1)};
    if (!stops[0] && !stops[1])
      break;
    // Pops and frees go first, so that few tiles wait. Otherwise a core goes
    // on.
    auto getUrgency = [&](unsigned which) {
      Exchange exchange(stops[which]);
      if (exchange && ledger.isReady(exchange))
        return exchange.getAction() == QueueAction::Push ? 1 : 2;
      return 0;
    };
    if (getUrgency(1 - core) > getUrgency(core) || !stops[core])
      core = 1 - core;
    stuckAt = stops[core]->getLoc();
    startLoads(fronts, 1 - core);

    std::array<scf::ForOp, 2> loops = {dyn_cast_or_null<scf::ForOp>(stops[0]),
                                       dyn_cast_or_null<scf::ForOp>(stops[1])};
    // After the end of the other core, what still waits can only be a bubble.
    bool isLeftOver = isOutermost && !stops[1 - core] && !loops[core];
    if (getUrgency(core) != 0 || isLeftOver
            ? failed(runExchange(fronts, core, Exchange(stops[core])))
            : failed(runLoops(fronts, loops)))
      return failure();
  }
  for (unsigned core : {1, 0})
    runUpTo(fronts, core, nullptr);
  fronts.eraseMarkers();
  return success();
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

/// The number of trips, which may be below 0 if there are none.
Expr Interleaver::getCount(scf::ForOp loop) {
  Expr lower = scalars.get(loop.getLowerBound());
  Expr span = scalars.get(loop.getUpperBound()) - lower;
  Expr step = scalars.get(loop.getStep());
  if (step.getRange().hi < 1)
    return scalars.getConstant(0);
  return floorDiv(span - 1, step) + 1;
}

/// How many trips at one end of a loop skip an exchange that the others make,
/// as under `if i + 2 < n`.
int64_t Interleaver::countBubbleTrips(scf::ForOp loop, bool atEnd) {
  Expr count = getCount(loop), trip = scalars.createSymbol(0);
  Expr lower = scalars.get(loop.getLowerBound());
  scalars.bind(loop.getInductionVar(),
               lower + trip * scalars.get(loop.getStep()));
  int64_t most = 0;
  for (Operation &op : *loop.getBody()) {
    Expr guard = Exchange(&op) ? scalars.get(Exchange(&op).getGuard()) : Expr();
    if (!guard || !guard.mentions(trip))
      continue;
    int64_t numBubbles = 0;
    for (int64_t index = 0;
         index < 2 * kMaxLead && !ledger.refutes(count - index - 1); ++index) {
      Expr there = guard.replace(trip, atEnd ? count - index - 1
                                             : scalars.getConstant(index));
      if (!ledger.refutes({count - index - 1, there - 1}))
        continue;
      // Bubbles that come again, as on every other trip, stay in the loop.
      if (index != numBubbles++) {
        numBubbles = 0;
        break;
      }
    }
    if (numBubbles <= kMaxLead)
      most = std::max(most, numBubbles);
  }
  for (Operation &op : *loop.getBody())
    scalars.forget(&op);
  scalars.bind(loop.getInductionVar(), Expr());
  for (Value carried : loop.getRegionIterArgs())
    scalars.bind(carried, Expr());
  return most;
}

SmallVector<Value> Interleaver::copyTrip(OpBuilder &b, scf::ForOp loop,
                                         Value position, ValueRange carried) {
  loop.walk([&](Operation *) { ++numCopied; });
  return ptogpu::cloneTrip(b, loop, position, carried);
}

LogicalResult Interleaver::peel(Fronts &fronts, scf::ForOp loop) {
  stuckAt = loop.getLoc();
  if (++fronts.numPeeled[loop] > kMaxPeeled || numCopied > kMaxCopiedOps)
    return failure();
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Int lower(b, loop.getLowerBound());
  Int hasTrip = ledger.refutes(-getCount(loop)) ? Int::boolean(b, true)
                                                : lower < loop.getUpperBound();
  loop.setLowerBound(lower + loop.getStep());
  auto branch = scf::IfOp::create(b, loop.getResultTypes(), hasTrip,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  b.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(b, copyTrip(b, loop, lower, loop.getInitArgs()));
  b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(b, loop.getInitArgs());
  loop.getInitArgsMutable().assign(branch.getResults());
  return predicate(branch);
}

/// How often to repeat each body for both to move equally many tiles.
static Factors getFactors(std::array<scf::ForOp, 2> loops) {
  unsigned queue = Exchange(findExchange(loops[0])).getQueue();
  auto getRate = [&](scf::ForOp loop) -> int64_t {
    return llvm::count_if(*loop.getBody(), [&](Operation &op) {
      Exchange exchange(&op);
      return exchange && exchange.getTile() && exchange.getQueue() == queue;
    });
  };
  int64_t first = getRate(loops[0]), second = getRate(loops[1]);
  if (first == 0 || second == 0)
    return {1, 1};
  int64_t common = std::lcm(first, second);
  if (common / std::min(first, second) > kMaxUnrolled)
    return {1, 1};
  return {common / first, common / second};
}

/// Gives `fused` the trips of each of `loops`, and interleaves the two.
LogicalResult Interleaver::fillFused(scf::ForOp fused,
                                     std::array<scf::ForOp, 2> loops,
                                     Factors factors, Expr trip) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(fused.getLoc(), fused.getBody());
  Int counter(b, fused.getInductionVar());
  Expr start = scalars.get(fused.getLowerBound());
  Expr stride = scalars.get(fused.getStep());
  scalars.bind(counter, start + trip * stride);
  std::array<Int, 2> positions = {counter, counter};
  for (auto [position, loop, factor] :
       llvm::zip_equal(positions, loops, factors)) {
    Int lower(b, loop.getLowerBound());
    Expr step = scalars.get(loop.getStep()) * factor;
    if (step != stride)
      position = lower + (counter - fused.getLowerBound()) / fused.getStep() *
                             (Int(b, loop.getStep()) * factor);
    else if (scalars.get(lower) != start)
      position = counter + (lower - fused.getLowerBound());
    scalars.bind(position, scalars.get(lower) + trip * step);
  }

  Fronts fronts;
  SmallVector<Value> yielded;
  for (auto [position, loop, factor] :
       llvm::zip_equal(positions, loops, factors)) {
    fronts.startCore(b);
    SmallVector<Value> carried =
        ValueRange(fused.getRegionIterArgs())
            .slice(yielded.size(), loop.getNumResults());
    for (int64_t copy = 0; copy < factor; ++copy)
      carried =
          copyTrip(b, loop, position + Int(b, loop.getStep()) * copy, carried);
    llvm::append_range(yielded, carried);
  }
  b.setInsertionPoint(scf::YieldOp::create(b, yielded));
  if (failed(run(fronts, /*isOutermost=*/false)))
    return failure();
  return ledger.leaveLoop(
      [&](Value tile, Value slot) { TMovOp::create(b, tile, slot); });
}

/// Fuses the trips that both loops have, and leaves each loop the rest of its
/// own. On failure, nothing has changed.
LogicalResult Interleaver::fuse(Fronts &fronts,
                                std::array<scf::ForOp, 2> loops) {
  // Without its last trips, a loop that runs ahead needs no guard.
  std::array<int64_t, 2> spared;
  Factors factors = getFactors(loops);
  std::array<Expr, 2> counts;
  for (unsigned core : {0, 1}) {
    spared[core] = countBubbleTrips(loops[core], /*atEnd=*/true);
    counts[core] =
        floorDiv(getCount(loops[core]) - spared[core], factors[core]);
  }
  auto isShorter = [&](unsigned core) {
    return ledger.refutes(
        {counts[core] - 1, counts[core] - counts[1 - core] - 1});
  };
  unsigned shorter = isShorter(0) ? 0 : 1;
  Expr count = counts[shorter];
  if (!isShorter(shorter) || ledger.refutes(count - 1) ||
      numCopied > kMaxCopiedOps)
    return failure();

  for (unsigned core : {0, 1})
    runUpTo(fronts, core, loops[core]);
  ImplicitLocOpBuilder b(loops[shorter].getLoc(), fronts.getDone());
  Ledger saved = ledger;
  SmallVector<TMovOp> moves;
  Expr trip = ledger.enterLoop(
      count, countLoopsAround(b.getBlock()) + 1, [&](Value tile) {
        Value slot = AllocTileOp::create(b, tile.getType());
        moves.push_back(TMovOp::create(b, tile, slot));
        return slot;
      });
  Int lower(b, loops[shorter].getLowerBound()),
      step(b, loops[shorter].getStep());
  Int upper = Int(b, loops[shorter].getUpperBound()) -
              step * (spared[shorter] + factors[shorter] - 1);
  step = step * factors[shorter];
  SmallVector<Value> inits = loops[0].getInitArgs();
  llvm::append_range(inits, loops[1].getInitArgs());
  auto fused =
      scf::ForOp::create(b, lower, upper, step, inits,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  if (failed(fillFused(fused, loops, factors, trip))) {
    ledger = std::move(saved);
    fused->dropAllReferences();
    erase(fused);
    llvm::for_each(moves, [](TMovOp move) { move.erase(); });
    return failure();
  }

  Int numTrips = ((upper - lower).max(0) + (step - 1)) / step;
  ValueRange results = fused.getResults();
  for (auto [loop, factor] : llvm::zip_equal(loops, factors)) {
    Expr first = scalars.get(loop.getLowerBound());
    Expr rest = first + max(count, scalars.getConstant(0)) *
                            scalars.get(loop.getStep()) * factor;
    loop.setLowerBound(numTrips * factor * loop.getStep() +
                       loop.getLowerBound());
    scalars.bind(loop.getLowerBound(), rest);
    loop.getInitArgsMutable().assign(results.take_front(loop.getNumResults()));
    results = results.drop_front(loop.getNumResults());
  }
  return success();
}

/// Makes progress with the loops that the cores stand at. Either may be null.
LogicalResult Interleaver::runLoops(Fronts &fronts,
                                    std::array<scf::ForOp, 2> loops) {
  for (scf::ForOp loop : loops)
    if (loop && countBubbleTrips(loop, /*atEnd=*/false) != 0)
      return peel(fronts, loop);
  if (loops[0] && loops[1] && succeeded(fuse(fronts, loops)))
    return success();

  // Best is a trip that can start, and then one of a loop that soon ends.
  auto rate = [&](scf::ForOp loop) {
    if (!loop)
      return -1;
    return 2 * ledger.isReady(Exchange(findExchange(loop))) +
           ledger.refutes(getCount(loop) - kMaxPeeled - 1);
  };
  scf::ForOp best = loops[rate(loops[1]) > rate(loops[0])];
  return best ? peel(fronts, best) : failure();
}

std::optional<Mismatch> pto::interleave(Block &cube, Block &vector,
                                        const QueuePairing &pairing,
                                        Operation *anchor) {
  ImplicitLocOpBuilder b(anchor->getLoc(), anchor);
  auto trial = VecScopeOp::create(b);
  Block *body = b.createBlock(&trial.getRegion());
  Fronts fronts;
  for (Block *core : {&cube, &vector}) {
    fronts.startCore(b);
    IRMapping mapping;
    for (Operation &op : core->without_terminator())
      b.clone(op, mapping);
  }
  Operation *terminator = YieldOp::create(b);

  std::optional<Mismatch> mismatch;
  Interleaver interleaver(anchor->getParentOfType<func::FuncOp>(), pairing);
  if (Operation *obstacle = predicateAll(*body))
    mismatch = {obstacle->getLoc(),
                isa<scf::IfOp>(obstacle)
                    ? "this branch cannot be cut at its queue ops"
                    : "this loop has no signed count of trips"};
  else if (failed(interleaver.run(fronts, /*isOutermost=*/true)))
    mismatch = {*interleaver.stuckAt,
                "the other core has nothing that keeps in step with this"};
  else if (const Queue *queue = interleaver.findDoubt())
    mismatch = {queue->producerOpening->getLoc(),
                "the two ends of " + queue->name +
                    " are not known to skip the same turns"};

  if (!mismatch)
    for (Operation *op; (op = &body->front()) != terminator;)
      op->moveBefore(trial);
  trial->dropAllReferences();
  trial.erase();
  return mismatch;
}
