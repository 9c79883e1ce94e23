//===- DirectCopies.cpp - Make a steady loop's copies direct --------------===//

#include "SteadyLoop.h"

#include "Dialect/PTOGPU/Analysis/Bands.h"
#include "Dialect/PTOGPU/Utils/Geometry.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// The extent of a window on a trip that exists.
static Value getUnguardedExtent(WindowOp window, unsigned dim) {
  Value extent = window.getExtent()[dim];
  auto choice = extent.getDefiningOp<arith::SelectOp>();
  return choice && choice.getCondition().getDefiningOp<HasTripOp>()
             ? choice.getTrueValue()
             : extent;
}

/// The objections to the trip of `window` being one that exists.
static Int checkExists(ImplicitLocOpBuilder &b, WindowOp window, Coord shape) {
  Int objections = Int::i32(b, 0);
  for (unsigned dim : {0, 1}) {
    Int extent = Int(b, window.getExtent()[dim]).clamp(0, shape[dim]).toI32();
    Int whole = Int(b, getUnguardedExtent(window, dim)).clamp(0, shape[dim]);
    objections = objections | (extent ^ whole.toI32());
  }
  return objections;
}

/// How many trips `ours` is ahead of `theirs`, if the two are one window that
/// makes this `advance` on each.
static std::optional<int64_t> getLead(WindowOp ours, WindowOp theirs,
                                      Advance advance) {
  auto [moves, drift] = advance;
  std::optional<int64_t> lead;
  auto agrees = [&](Value a, Value b, int64_t increment) {
    std::optional<int64_t> difference = getDifference(a, b);
    if (!difference || increment == 0)
      return difference == 0;
    lead = lead.value_or(*difference / increment);
    return *difference % increment == 0 && *difference / increment == lead;
  };
  bool matches = ours.getBase() == theirs.getBase() &&
                 ours.getIndices() == theirs.getIndices() &&
                 ours.getProperties() == theirs.getProperties() &&
                 agrees(ours.getOffset(), theirs.getOffset(), drift);
  for (unsigned dim : {0, 1})
    matches =
        matches &&
        agrees(ours.getOrigin()[dim], theirs.getOrigin()[dim], moves[dim]) &&
        agrees(ours.getExtent()[dim], getUnguardedExtent(theirs, dim), 0) &&
        agrees(ours.getShape()[dim], theirs.getShape()[dim], 0) &&
        agrees(ours.getStrides()[dim], theirs.getStrides()[dim], 0);
  return matches ? lead : std::nullopt;
}

/// If a copy before the loop has the window of an earlier trip, makes that the
/// `window`, so that the two share their addresses. Returns how many trips
/// earlier it is.
int64_t SteadyLoop::shareWindow(WindowOp &window, ViewType view,
                                Advance advance) {
  for (CopyOp copy : steady->getBlock()->getOps<CopyOp>()) {
    WindowOp other = copy.getWindowOp();
    if (!copy->isBeforeInBlock(steady) || copy.getView().getType() != view)
      continue;
    int64_t lead = getLead(window, other, advance).value_or(0);
    if (lead <= 0 || lead > PTOGPUDialect::kMaxStages)
      continue;
    objections = objections | checkExists(b, other, view.getShape());
    window = other;
    return lead;
  }
  return 0;
}

/// Keeps the trips on which a window that goes `back` from `origin` has not
/// passed the start of its matrix. Those that `guard` empties may.
void SteadyLoop::keepAfterStart(Int origin, int64_t back, HasTripOp guard) {
  Int inside = origin.clamp(0, kMaxTrips).toI32() / back + 1;
  if (guard) {
    Int whole = countTripsBelow(guard.getUpper()) - guard.getAhead();
    inside = (whole <= inside).select(kMaxTrips, inside);
  }
  trips = trips.min(inside);
}

/// The window must not reach the edge that it moves toward, unless it runs
/// ahead: then it is cut there, and only its own trip is left to the original.
/// Returns whether it is cut at every edge.
bool SteadyLoop::meetEdges(CopyOp copy, WindowOp first, IntPair moves,
                           HasTripOp guard) {
  ViewType view = copy.getView().getType();
  IntegerAttr lead = kernel.getDialect().getLeadAttrHelper().getAttr(copy);
  ImplicitLocOpBuilder inside(copy.getLoc(), copy);
  Int trip(inside, steady.getInductionVar());
  EdgeCopy cut = {copy, lead ? lead.getInt() : 0};
  int64_t perLane =
      CopyPlan::get(first, view, kernel)->laneBytes * 8 / view.getElementBits();
  int64_t reach = getSkewReach(first, view.getElementBits());
  bool isCut = guard, stops = false;
  for (unsigned dim : {0, 1}) {
    cut.edge[dim] = Int::i32(inside, view.getShape()[dim]);
    if (moves[dim].getConstant() == 0)
      continue;
    Int extent = Int(b, first.getExtent()[dim]).clamp(0, view.getShape()[dim]);
    Int room = Int(b, first.getShape()[dim]) - first.getOrigin()[dim];
    if (int64_t move = moves[dim].getConstant().value_or(0); move < 0) {
      require(room >= extent);
      keepAfterStart(Int(b, first.getOrigin()[dim]), -move, guard);
      stops = true;
      continue;
    }
    // Only one trip is cut short if the windows do not overlap.
    Int isApart = (moves[dim] >= view.getShape()[dim]) &
                  (moves[dim] <= kMaxStep) &
                  moves[dim].isMultipleOf(dim == 1 ? perLane : 1);
    if (!lead || period != 1 || isApart.isFalse() ||
        moves[1 - dim].getConstant() != 0) {
      limitTrips(room - extent - reach, moves[dim]);
      stops = true;
      continue;
    }
    require(isApart);
    isCut = true;
    Int move = moves[dim].clamp(1, kMaxStep).toI32();
    // As the first trip's own window sees it, which all leads have in common.
    Int ahead = move * cut.lead;
    Int own = Int(b, first.getOrigin()[dim]) - ahead.toIndex();
    Int left =
        (Int(b, first.getShape()[dim]) - own).clamp(0, INT32_MAX).toI32();
    Int whole = (left.min(kMaxTrips) + move - extent.toI32()) / move;
    // Missing rows need nothing but their masks, so the loop can go on.
    trips = trips.min(dim == 0 ? whole + PTOGPUDialect::kMaxStages : whole);
    Int uncut =
        reach == 0 ? whole : (left.min(kMaxTrips) - reach).max(0) / move;
    firstCut = firstCut.min(uncut - cut.lead);
    cut.edge[dim] = Int(inside, left - ahead) - trip * move;
    if (dim == 0 || reach != 0 || getFacts(room).isMultipleOf(perLane))
      continue;
    Int excess = checkMultiple(left, perLane);
    // A lane reaches back into the last trip's part of its row, by whole bytes.
    Int unreachable = excess;
    if (extent.getConstant() && extent.getConstant() == move.getConstant()) {
      unreachable =
          checkMultiple(left, std::max<int64_t>(8 / view.getElementBits(), 1));
      cut.excess = excess;
      cut.raggedTrip = whole - cut.lead;
    }
    firstIndirect = firstIndirect.min(
        unreachable.eq(0).select(kMaxTrips, whole - cut.lead));
    trips = trips.min(firstIndirect.max(0));
  }
  if (guard) {
    Int count = countTripsBelow(guard.getUpper());
    firstCut = firstCut.min(count - guard.getAhead());
    cut.edge[1] = (trip < count - guard.getAhead()).select(cut.edge[1], 0);
    if (kernel.getDialect().getDrainsAttrHelper().isAttrPresent(original) &&
        period == 1 && guard.getAhead() > 1) {
      farthest = guard.getAhead();
      firstEmpty = count - farthest;
    }
  }
  if (isCut)
    edgeCopies.push_back(cut);
  return !stops;
}

/// The prologue of a counted loop has a copy for each trip of the lead.
void SteadyLoop::findEarlyCopies(
    CopyOp next, int64_t lead,
    function_ref<bool(WindowOp, int64_t)> isBehindBy) {
  auto own = llvm::filter_to_vector(
      steady->getBlock()->getOps<CopyOp>(), [&](CopyOp copy) {
        return copy->isBeforeInBlock(steady) &&
               copy.getViewOp().getAlloc() == next.getViewOp().getAlloc();
      });
  if (!isCounted() || std::ssize(own) != lead ||
      !kernel.getDialect().getAwaitedAttrHelper().isAttrPresent(next))
    return;
  for (int64_t number = 1; number < lead; ++number)
    if (!isBehindBy || isBehindBy(own[number].getWindowOp(), lead - number))
      earlyCopies.push_back({own[number], next, number - lead,
                             own[number].getViewOp().getOffset()});
}

/// All pieces are addressed from the first group, which the prologue copies.
bool SteadyLoop::makePiecesDirect(CopyOp copy, int64_t bands) {
  auto earlier = steady->getBlock()->getOps<CopyOp>();
  auto isOwn = [&](CopyOp other) {
    return other.getViewOp().getAlloc() == copy.getViewOp().getAlloc();
  };
  auto group = llvm::find_if(earlier, isOwn);
  IntegerAttr lead = kernel.getDialect().getLeadAttrHelper().getAttr(copy);
  ViewType view = copy.getView().getType();
  if (group == earlier.end() || !(*group)->isBeforeInBlock(steady) || !lead ||
      period != 1)
    return false;
  WindowOp first = (*group).getWindowOp();
  std::optional<CopyPlan> plan = CopyPlan::get(first, view, kernel);
  if (!plan || getBands(first) != bands || view.getElementBits() < 8 ||
      view.getCols() % bands != 0)
    return false;
  int64_t elementBytes = view.getElementBits() / 8,
          ahead = getPieceLead(lead.getInt(), bands);

  Geometry geometry(b, first, {view.getRows() * bands, view.getCols()},
                    view.getElementBits());
  Int room = Int(b, first.getCols()) - first.getFirstCol();
  Int left = room.clamp(0, Geometry::kMaxSpanBytes).toI32(),
      pitch = geometry.getStride(0).toI32();
  objections =
      objections | geometry.checkDirect(1) | geometry.checkRowsApart(room);
  // Pieces start before their rows, which must not take an offset to a mask.
  if (first.picks(0))
    objections =
        objections | geometry.checkWholeMatrix(Geometry::kMaxSpanBytes);
  trips = trips.min(left / (view.getCols() / bands));
  ViewType whole = (*group).getView().getType();
  if (int64_t reach =
          CopyPlan::get(first, whole, kernel)->laneBytes / elementBytes;
      !getFacts(room).isMultipleOf(reach))
    firstGroups.push_back({*group, reach, left});

  ImplicitLocOpBuilder inside(copy.getLoc(), copy);
  Int piece = Int(inside, steady.getInductionVar()) + ahead;
  Int column = (piece & -bands) * (view.getCols() / bands);
  EdgeCopy cut = {
      copy,
      ahead,
      {Int::i32(inside, view.getRows()), Int(inside, left) - column}};
  cut.bands = bands;
  cut.length = left;
  cut.raggedTrip = left / view.getCols() * bands - ahead;
  if (int64_t perLane = plan->laneBytes / elementBytes;
      !getFacts(room).isMultipleOf(perLane))
    cut.excess = checkMultiple(left, perLane);
  edgeCopies.push_back(cut);
  findEarlyCopies(copy, lead.getInt());
  copy.getWindowMutable().set(first);
  Int offset = column;
  if (copy.getBand())
    copy.getPartMutable()[2].set((piece % bands).toIndex());
  else
    offset = piece % bands * (pitch * view.getRows()) + column;
  copy.getSourceMutable().assign((offset * elementBytes).get());
  return true;
}

/// Direct loads must reach the `first` window of `copy`. Its rows must fill
/// their lanes too, unless every trip can shift their ends alike.
void SteadyLoop::checkColumns(CopyOp copy, WindowOp first,
                              const Geometry &geometry, bool keepsColumns) {
  ViewType view = copy.getView().getType();
  int64_t laneBytes = CopyPlan::get(first, view, kernel)->laneBytes,
          perLane = laneBytes * 8 / view.getElementBits();
  Int cols = geometry.getEnd(1);
  if (!keepsColumns || !contains<MmaOp>(steady) ||
      getFacts(cols).isMultipleOf(perLane)) {
    objections = objections | geometry.checkDirect(laneBytes);
    return;
  }
  objections = objections | geometry.checkDirect(1);
  raggedness = raggedness | checkMultiple(cols, perLane);
  raggedCopies.push_back({copy, first, cols, perLane});
}

/// Keeps the trips to which one scalar can take a copy that has been moving by
/// so many `elements` since some trips `earlier`. Returns those in bytes.
Int SteadyLoop::keepWithinSpan(Int elements, int64_t bits, int64_t earlier,
                               bool movesPastItsRows) {
  objections = objections | checkBelow(elements, Geometry::kMaxSpanBytes / 8);
  Int bytes = (bits < 8 ? elements / 2 : elements * (bits / 8)).toI32(), reach;
  if (movesPastItsRows) {
    // Its lanes then add about one trip's bytes, which leaves it nearly all of
    // the descriptor. So a shift will do, where a division would delay the
    // start.
    Int zeros(b, LLVM::CountLeadingZerosOp::create(b, b.getI32Type(),
                                                   bytes.max(2) - 1,
                                                   /*is_zero_poison=*/true));
    Int span = Int::i32(b, INT32_MAX - (1 << 20));
    reach = (bytes.getConstant() ? span / bytes.max(1)
                                 : span >> (Int::i32(b, 32) - zeros)) -
            1;
  } else {
    reach = Int::i32(b, Geometry::kMaxSpanBytes) / bytes.max(1);
  }
  trips = trips.min((reach - earlier).max(0));
  return bytes;
}

/// If one of the loop's own guards empties `window`, replaces that with a whole
/// one and returns the guard, which can then be an edge.
HasTripOp SteadyLoop::takeGuard(WindowOp &window) {
  auto padding = window.getWidth().getDefiningOp<arith::SelectOp>();
  auto guard =
      padding ? padding.getCondition().getDefiningOp<HasTripOp>() : nullptr;
  if (!guard || !isOwn(guard) ||
      guard.getAhead() >= PTOGPUDialect::kMaxStages ||
      !isZeroInteger(padding.getFalseValue()))
    return nullptr;
  window = cast<WindowOp>(OpBuilder(window).clone(*window));
  window.getWidthMutable().set(padding.getTrueValue());
  return guard;
}

/// None, unless `copy` of `window` could be direct, and nothing but the
/// window's place or its indices changes from trip to trip.
std::optional<Motion> SteadyLoop::findMotion(CopyOp copy, WindowOp window) {
  std::optional<CopyPlan> plan =
      CopyPlan::get(window, copy.getView().getType(), kernel);
  if (!plan || copy.getDirect() ||
      !getFacts(copy.getViewOp().getOffset()).isMultipleOf(plan->laneBytes) ||
      !steady.isDefinedOutsideOfLoop(window.getBase()))
    return std::nullopt;
  for (ValueRange fixed : {window.getShape(), window.getStrides(),
                           window.getExtent(), copy.getBound()})
    if (llvm::any_of(fixed, [&](Value v) { return findIncrement(v) != 0; }))
      return std::nullopt;
  Motion motion = {{findIncrement(window.getFirstRow()),
                    findIncrement(window.getFirstCol())},
                   findIncrement(window.getOffset())};
  for (Value place :
       {window.getFirstRow(), window.getFirstCol(), window.getOffset()})
    if (!movesEvenly(place))
      return std::nullopt;
  auto [down, across] = motion.moves;
  if (std::min(down.value_or(0), across.value_or(0)) < -kMaxStep)
    return std::nullopt;
  Value indices = window.getIndices();
  motion.picksAnew = indices && !steady.isDefinedOutsideOfLoop(indices);
  if ((indices && (motion.drift != 0 || motion.moves[window.getAxis()] != 0)) ||
      (motion.picksAnew && (down != 0 || across != 0)))
    return std::nullopt;
  return motion;
}

/// What each trip adds to the origin of `window`. Keeps no trip if that turns
/// out to be too much.
IntPair SteadyLoop::createMoves(WindowOp window, const Motion &motion) {
  IntPair moves;
  for (unsigned dim : {0, 1}) {
    moves[dim] = createMove(window.getOrigin()[dim]);
    if (!motion.moves[dim]) {
      require((moves[dim] - 1).isBelow(kMaxStep));
      moves[dim] = moves[dim].clamp(1, kMaxStep);
    }
  }
  return moves;
}

/// The `first` window with a trip's own `indices`. Its offsets change on each
/// trip, and so cannot carry the mask of a `guard`.
static WindowOp pickAnew(ImplicitLocOpBuilder &b, WindowOp first, Value indices,
                         HasTripOp guard) {
  Value width = first.getWidth();
  if (guard)
    width = Int(b, guard).select(width, 0);
  auto window = cast<WindowOp>(b.clone(*first));
  window.getIndicesMutable().assign(indices);
  window.getWidthMutable().set(width);
  return window;
}

static WindowOp moveBy(ImplicitLocOpBuilder &b, WindowOp first, Int elements) {
  Value offset = elements + first.getOffset();
  auto window = cast<WindowOp>(b.clone(*first));
  window.getOffsetMutable().set(offset);
  return window;
}

bool SteadyLoop::makeDirect(CopyOp copy) {
  if (IntegerAttr bands = kernel.getDialect().getBandAttrHelper().getAttr(copy))
    return !copy.getDirect() && makePiecesDirect(copy, bands.getInt());
  WindowOp window = copy.getWindowOp();
  HasTripOp guard = takeGuard(window);
  std::optional<Motion> motion = findMotion(copy, window);
  if (!motion)
    return false;
  IntPair moves = createMoves(window, *motion);
  Int elements = createMove(window.getOffset());
  meetConditions();

  IRMapping mapping = getFirstTrip();
  Value indices = window.getIndices();
  if (motion->picksAnew)
    mapping.map(indices, UndefinedOp::create(b, indices.getType()).getResult());
  auto first = recompute(b, window, steady, mapping).getDefiningOp<WindowOp>();
  WindowOp shared = first;
  ViewType view = copy.getView().getType();
  std::optional<Advance> advance = motion->getAdvance();
  // The first trip of one that goes back may be at an edge.
  int64_t earlier =
      advance && !motion->mayGoBack() ? shareWindow(shared, view, *advance) : 0;
  int64_t bits = view.getElementBits();
  Geometry geometry(b, shared, view.getShape(), bits);
  checkColumns(copy, shared, geometry, /*keepsColumns=*/motion->moves[1] == 0);
  for (unsigned dim : {0, 1})
    require(atFirstTrip(copy.getBound()[dim]) >= view.getShape()[dim]);

  bool isCutAtEdges =
      meetEdges(copy, first, moves, motion->picksAnew ? nullptr : guard);
  reachesEnd &= isCutAtEdges;
  for (unsigned dim : {0, 1})
    elements = elements + geometry.getStride(dim) * moves[dim];
  objections =
      objections | checkMultiple(elements, std::max<int64_t>(8 / bits, 1));
  // A scalar offset has no sign, so a copy that goes back moves its window.
  Int bytes =
      motion->mayGoBack()
          ? Int::i32(b, 0)
          : keepWithinSpan(elements, bits, earlier,
                           advance && advance->moves[0] >= view.getRows());

  // The prologue's windows need not advance as the steady ones do: a clamp may
  // have stopped them.
  if (isCutAtEdges && !motion->picksAnew && advance)
    findEarlyCopies(copy, earlier, [&](WindowOp early, int64_t behind) {
      return getLead(first, early, *advance) == behind;
    });

  ImplicitLocOpBuilder inside(copy.getLoc(), copy);
  Int trip(inside, steady.getInductionVar());
  if (motion->picksAnew)
    shared = pickAnew(inside, shared, indices, guard);
  if (motion->mayGoBack())
    shared = moveBy(inside, shared, trip.toIndex() * elements);
  copy.getWindowMutable().set(shared);
  copy.getBoundMutable().assign(createWholeBound(b, view));
  copy.getSourceMutable().assign(((trip + earlier) * bytes).get());
  return true;
}

void SteadyLoop::markEdges() {
  auto inside =
      ImplicitLocOpBuilder::atBlockBegin(b.getLoc(), steady.getBody());
  Value isCut = Int(inside, steady.getInductionVar()) >= firstCut;
  for (EdgeCopy &cut : edgeCopies) {
    cut.firstTrip = Int::i32(b, 0);
    // Masking a piece on each trip costs less than a branch on the last ones.
    cut.copy.getSourceMutable().append(
        cut.bands > 1 ? Int::boolean(inside, true).get() : isCut);
    cut.copy.getSourceMutable().append(toValues(cut.edge));
  }
  for (auto [stream, cols] : edgeStreams)
    stream.getSourceMutable().append(
        {isCut, Int::i32(inside, getShape(stream)[0]), cols});
}

/// The copies for the second and third trip are those of trips before the first
/// steady one, so they need no addresses or checks of their own.
void SteadyLoop::startEarlyTrips() {
  if (earlyCopies.empty())
    return;
  auto isLast = [](const EarlyCopy &early) { return early.trip == -1; };
  SmallVector<EarlyCopy> last = llvm::filter_to_vector(earlyCopies, isLast);
  llvm::erase_if(earlyCopies, isLast);
  // Waits count on the copies of one trip coming before those of the next. So
  // if one of the last trip's stays where it is, all before it do.
  size_t all = 0;
  steady->walk([&](CopyOp) { ++all; });
  if (last.size() != all)
    earlyCopies.clear();
  earlyCopies.append(last);
  Int problems = objections | raggedness | firstIndirect >> 31;
  for (EdgeCopy &cut : edgeCopies)
    for (const EarlyCopy &early : llvm::reverse(earlyCopies))
      if (early.next == cut.copy)
        cut.firstTrip = problems.eq(0).select(Int::i32(b, early.trip), 0);

  // In fewer branches, the rare side would have to keep more descriptors.
  Int hasProblems = problems.ne(0);
  std::array<ArrayRef<EarlyCopy>, 2> byTrip = {
      ArrayRef(earlyCopies).drop_back(last.size()), last};
  for (ArrayRef<EarlyCopy> trip : byTrip) {
    if (trip.empty())
      continue;
    buildIf(b, hasProblems, [&] {
      markRare(b, hasProblems);
      for (EarlyCopy early : trip)
        b.clone(*early.copy);
    });
  }
  auto startDirectly = [&](ArrayRef<EarlyCopy> copies, bool isCut) {
    for (auto [old, next, trip, slot] : copies) {
      IRMapping mapping;
      mapping.map(steady.getInductionVar(), Int::i32(b, trip).get());
      auto source = llvm::map_to_vector(next.getSource(), [&](Value value) {
        return recompute(b, value, steady, mapping);
      });
      if (next.getIsCut() && getBands(next.getWindowOp()) == 1)
        source[1] = Int::boolean(b, isCut);
      auto copy = CopyOp::create(b, old.getLoc(), next.getWindow(),
                                 old.getView(), old.getPart(), source);
      kernel.getDialect().getAwaitedAttrHelper().setAttr(copy, b.getUnitAttr());
    }
  };
  buildIf(b, problems.eq(0), [&] {
    for (ArrayRef<EarlyCopy> copies : byTrip) {
      if (copies.empty())
        continue;
      int64_t trip = copies.front().trip;
      buildIf(
          b, firstCut > trip, [&] { startDirectly(copies, /*isCut=*/false); },
          [&] {
            buildIf(b, drains() ? firstEmpty > trip : Int::boolean(b, true),
                    [&] { startDirectly(copies, /*isCut=*/true); });
          });
    }
  });
  for (EarlyCopy &early : earlyCopies)
    early.copy.erase();
}
