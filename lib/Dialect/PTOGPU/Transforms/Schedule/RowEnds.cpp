//===- RowEnds.cpp - Shift the ends of rows into place --------------------===//
//
// A direct load cannot stop within a lane. So the lane in which a row ends
// takes the row's last bytes, which are shifted into place before the trip that
// reads them. If a copy moves along its rows, that is once, after the steady
// loop. If it moves down them, it is on every trip, in a loop of its own.
//
//===----------------------------------------------------------------------===//

#include "SteadyLoop.h"

#include "Dialect/PTOGPU/Analysis/Bands.h"
#include "Dialect/PTOGPU/Utils/Geometry.h"

using namespace mlir;
using namespace mlir::ptogpu;

static void createShift(ImplicitLocOpBuilder &b, CopyOp copy, Value window,
                        Value view, IntPair edge) {
  auto *dialect = b.getContext()->getLoadedDialect<PTOGPUDialect>();
  SmallVector<Value> source = {Int::i32(b, 0), Int::boolean(b, true), edge[0],
                               edge[1]};
  auto ends =
      CopyOp::create(b, copy.getLoc(), window, view, copy.getBound(), source);
  dialect->getEndsAttrHelper().setAttr(ends, b.getUnitAttr());
  dialect->getAwaitedAttrHelper().setAttr(ends, b.getUnitAttr());
}

/// The barrier at which a trip waits for its own copies alone, if there is one.
BarrierOp SteadyLoop::findCountedWait() {
  if (isCounted())
    for (BarrierOp wait : steady.getOps<BarrierOp>())
      if (wait.getLeaving())
        return wait;
  return nullptr;
}

/// If the next trip is the one to read them, its own wait is enough. That
/// leaves the empty copies after them in flight.
void SteadyLoop::waitForRowEnds(Int done) {
  BarrierOp wait = findCountedWait();
  // A copy that runs one trip ahead has only just started.
  Int areNext =
      Int::boolean(b, wait && !drains() &&
                          llvm::none_of(edgeCopies, [](const EdgeCopy &cut) {
                            return cut.lead == getPieceLead(1, cut.bands);
                          }));
  for (const EdgeCopy &cut : edgeCopies)
    if (!areNext.isFalse())
      areNext = areNext & (cut.raggedTrip + cut.lead <= done);
  buildIf(
      b, areNext, [&] { b.clone(*wait); },
      [&] { BarrierOp::create(b, b.getI32IntegerAttr(0)); });
}

/// Shifts the ends of a copy without bands.
void SteadyLoop::alignStep(EdgeCopy cut, Int done) {
  // The slots of earlier trips have been read.
  Int trip =
      cut.raggedTrip.max((done - cut.lead).max(cut.firstTrip)).min(done - 1);
  IRMapping mapping;
  mapping.map(steady.getInductionVar(), trip.get());
  auto onTrip = [&](Value value) {
    return recompute(b, value, steady, mapping);
  };
  ViewOp place = cut.copy.getViewOp();
  Int offset(b, onTrip(place.getOffset()));
  for (EarlyCopy &early : earlyCopies)
    if (early.next == cut.copy)
      offset = trip.eq(early.trip).select(early.slot, offset);
  Value view = ViewOp::create(b, place.getType(), place.getBuffer(), offset);
  // The prologue completes its other copies itself.
  buildIf(b, (cut.raggedTrip + 1).min(done) > cut.firstTrip, [&] {
    createShift(b, cut.copy, onTrip(cut.copy.getWindow()), view,
                toPair(b, llvm::map_to_vector(cut.copy.getEdge(), onTrip)));
  });
}

/// One shift serves all pieces of the last group that direct copies have
/// brought.
void SteadyLoop::alignPieces(EdgeCopy cut, Int done) {
  Int trip = cut.raggedTrip.max(cut.firstTrip);
  Int pieces = (cut.raggedTrip + cut.bands).min(done) - trip;
  ViewOp place = cut.copy.getViewOp();
  ViewType type = place.getType();
  int64_t slots = int64_t(place.getAlloc().getBytes()) / type.getSizeInBytes();
  Int slot = (trip + cut.lead) % std::max<int64_t>(slots, 1);
  Value view = ViewOp::create(b, type, place.getBuffer(),
                              slot.toIndex() * type.getSizeInBytes());
  buildIf(b, pieces > 0, [&] {
    createShift(b, cut.copy, cut.copy.getWindow(), view,
                {pieces * type.getRows(), cut.length % type.getCols()});
  });
}

/// Shifts the rows of a group in which they end, if its loads have reached
/// back.
static void alignFirstGroup(ImplicitLocOpBuilder &b, FirstGroup group) {
  CopyOp copy = group.copy;
  ViewType view = copy.getView().getType();
  Geometry geometry(b, copy.getWindowOp(), view.getShape(),
                    view.getElementBits());
  Int cols = geometry.getEnd(1);
  Int objections = geometry.checkDirect(1) | geometry.checkRowsApart(cols);
  buildIf(b, objections.eq(0) & (cols >= group.perLane), [&] {
    createShift(b, copy, copy.getWindow(), copy.getView(),
                {Int::i32(b, view.getRows()), cols});
  });
}

/// Completes the copies that the last of the `done` trips have cut short.
void SteadyLoop::alignRowEnds(Int done) {
  llvm::erase_if(edgeCopies, [](EdgeCopy &cut) { return !cut.excess.get(); });
  Int excess = Int::i32(b, 0);
  for (EdgeCopy &cut : edgeCopies)
    excess = excess | cut.excess;
  for (FirstGroup &group : firstGroups) {
    excess = excess | checkMultiple(group.left, group.perLane);
    kernel.getDialect().getReachesAttrHelper().setAttr(group.copy,
                                                       b.getUnitAttr());
  }
  buildIf(b, excess.ne(0), [&] {
    // Each of these holds if it is negative.
    Int endsInFirst = Int::i32(b, 0);
    for (FirstGroup &group : firstGroups)
      endsInFirst =
          endsInFirst | (group.left - group.copy.getView().getType().getCols());
    Int isUnderWay = endsInFirst;
    // A group has arrived if a trip has read from it.
    for (EdgeCopy &cut : edgeCopies)
      isUnderWay =
          isUnderWay | (cut.bands > 1 ? done - (cut.raggedTrip + cut.lead + 1)
                                      : Int::i32(b, 0) - cut.excess);
    buildIf(b, isUnderWay < 0, [&] {
      waitForRowEnds(done);
      buildIf(b, endsInFirst < 0, [&] {
        for (FirstGroup &group : firstGroups)
          alignFirstGroup(b, group);
      });
      for (EdgeCopy &cut : edgeCopies)
        if (cut.bands == 1)
          buildIf(b, cut.excess.ne(0), [&] { alignStep(cut, done); });
    });
    for (EdgeCopy &cut : edgeCopies)
      if (cut.bands > 1)
        alignPieces(cut, done);
  });
}

static int64_t getLead(CopyOp copy) {
  IntegerAttr lead = getDialect(copy).getLeadAttrHelper().getAttr(copy);
  return lead ? lead.getInt() : 0;
}

static void shiftEnds(ImplicitLocOpBuilder &b, RaggedCopy ragged, Value view) {
  ViewType type = ragged.copy.getView().getType();
  createShift(b, ragged.copy, ragged.first, view,
              {Int::i32(b, type.getRows()), ragged.cols});
}

/// For the copy that runs ahead of `reader`, unless the prologue has made it.
static void shiftEndsFor(ImplicitLocOpBuilder &b, RaggedCopy ragged,
                         scf::ForOp loop, Int reader) {
  Int trip = reader - getLead(ragged.copy);
  buildIf(b, trip >= 0, [&] {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), trip.get());
    shiftEnds(b, ragged, recompute(b, ragged.copy.getView(), loop, mapping));
  });
}

/// Has each trip of the steady loop shift the ends that the next one reads.
void SteadyLoop::shiftOnEveryTrip() {
  auto end =
      ImplicitLocOpBuilder::atBlockTerminator(b.getLoc(), steady.getBody());
  if (BarrierOp wait = findCountedWait())
    end.clone(*wait);
  else if (llvm::any_of(raggedCopies, [](RaggedCopy each) {
             return getLead(each.copy) != 0;
           }))
    BarrierOp::create(end, end.getI32IntegerAttr(0));
  for (RaggedCopy ragged : raggedCopies) {
    kernel.getDialect().getReachesAttrHelper().setAttr(ragged.copy,
                                                       b.getUnitAttr());
    if (getLead(ragged.copy) != 0) {
      shiftEndsFor(end, ragged, steady, Int(end, steady.getInductionVar()) + 1);
      continue;
    }
    ImplicitLocOpBuilder next(ragged.copy.getLoc(), ragged.copy->getNextNode());
    BarrierOp::create(next, next.getI32IntegerAttr(0));
    shiftEnds(next, ragged, ragged.copy.getView());
  }
}

/// Takes the trips that the usual loop has left out for their ragged rows, and
/// sets how many are `done`. Returns what it makes of the `carried` values.
SmallVector<Value> SteadyLoop::addRaggedLoop(ValueRange carried, Int &done) {
  if (raggedCopies.empty())
    return carried;
  shiftOnEveryTrip();
  Int isRagged = raggedness.ne(0);
  SmallVector<Value> values(carried);
  values.push_back(done);
  values = buildUpdateIf(b, isRagged, values, [&] {
    markRare(b, isRagged);
    // A lane that reaches back must stay within its row.
    Int count = trips;
    for (auto [copy, first, cols, perLane] : raggedCopies) {
      Int length =
          first.getIndices() ? cols : cols.toIndex() + first.getFirstCol();
      count = (length >= perLane).select(count, 0);
    }
    scf::ForOp loop =
        repeatBody(steady, count, period, [](Int trip) { return trip; });
    loop.getInitArgsMutable().assign(carried);
    kernel.getDialect().getSteadyAttrHelper().setAttr(loop, b.getUnitAttr());
    BarrierOp::create(b, b.getI32IntegerAttr(0));
    Int taken = Int(b, loop.getUpperBound()) * period;
    for (RaggedCopy ragged : raggedCopies)
      for (int64_t ahead = 1; ahead < getLead(ragged.copy); ++ahead)
        shiftEndsFor(b, ragged, steady, taken + ahead);
    SmallVector<Value> results(loop.getResults());
    results.push_back(taken);
    return results;
  });
  done = Int(b, values.pop_back_val());
  return values;
}
