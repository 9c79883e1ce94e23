//===- PipelineLoops.cpp - Move loads to the trips of their stages --------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/Bands.h"
#include "Dialect/PTOGPU/Analysis/LdsPlan.h"
#include "Dialect/PTOGPU/Analysis/Streams.h"
#include "Dialect/PTOGPU/Analysis/TripCost.h"

using namespace mlir;
using namespace mlir::ptogpu;

// With a copy one trip ahead, and a load into registers two trips ahead:
//
//   for t:                       copy(0) -> slot 0
//     copy(t) -> buffer          x0 = load(0), x1 = load(1)
//     x = load(t)          =>    for t, carrying x0 and x1:
//     use buffer and x             if there is a trip t + 1:
//                                    copy(t + 1) -> slot (t + 1) % 2
//                                  if there is a trip t + 2:
//                                    x2 = load(t + 2)
//                                  use slot t % 2 and x0
//                                  carry x1 and x2
//
// A load that a window follows from runs further ahead, so that the loop
// carries its result for the trip of that window too.
//
// A refill follows the reads of its buffer, which move to the start of the
// trip. A stream, which refills registers, follows all else.
//
// In the prologue, a load for a trip that does not exist is emptied rather than
// skipped. So the loop can share the addresses of the first copies, and waits
// can count on their instructions. So does a counted loop, up to
// its last trip. Upstream's pipeliner gives buffers no slots, and its guards
// overflow at the end of the counter's type.

namespace {
struct EarlyLoad {
  int64_t countSlots() const {
    return ptogpu::countSlots(lead - readLead, isRefill, bands);
  }

  Operation *op;
  /// In trips.
  int64_t lead;
  bool isRefill;
  int64_t bands = 1;
  /// With bands, the view of a group and the window of the first.
  ViewType group;
  WindowOp firstGroup;
  /// How far ahead its buffer is read.
  int64_t readLead = 0;
  /// What it has loaded into registers for the first trips.
  SmallVector<Value> prologue;
  /// Where the loop carries the current trip's, which the later ones follow.
  std::optional<unsigned> queue;
};

class Expansion {
public:
  Expansion(scf::ForOp loop, Kernel &kernel)
      : loop(loop), kernel(kernel), b(loop.getLoc(), loop) {}

  LogicalResult run();

private:
  /// The trips that must follow for a copy to start, if only as an empty one.
  /// A counted loop's copies end together, so one count is right for all trips.
  int64_t getGuard(int64_t lead) const {
    return isUnguarded ? 0 : isCounted ? 1 : lead;
  }

  /// Whether a barrier comes before the last kind of copies, so that loads into
  /// registers can start between the two.
  bool loadsBeforeLastCopies() const {
    return !copies.empty() &&
           (isCounted || (!copies.front().isRefill && copies.back().isRefill));
  }

  LogicalResult collect();
  Value createWindow(Operation *load, Int exists, IRMapping &trip);
  Value createSlot(const EarlyLoad &copy, Int number);
  CopyOp issueCopy(const EarlyLoad &copy, Int number, Value window);
  void startBands(EarlyLoad &copy);
  CopyOp issuePiece(const EarlyLoad &copy, Int piece);
  void readGroups(const EarlyLoad &copy, ReadOp read, Int number);
  Value issueLoad(const EarlyLoad &load, Value window);
  IRMapping getTrip(Value position, int64_t ahead);
  SmallVector<EarlyLoad *> orderFirstCopies();
  void buildPrologue();
  void delayReads(ArrayRef<Operation *> reads);
  void wait(int64_t leaving);
  int64_t countInstructions(const EarlyLoad &copy);
  void noteAwaited(const EarlyLoad &copy, Operation *access);
  void readSlots(const EarlyLoad &copy, Int number);
  void copyAhead(Int number, int64_t lead, bool refills);
  void copyAhead(Int number);
  IRMapping getLaterTrip(int64_t ahead);
  LogicalResult collectProduct(MmaOp product);
  Value multiply(Int number);
  void multiplyAhead(Value first, Int number);
  void loadAhead(MutableArrayRef<EarlyLoad> group, bool areGuarded = true);

  scf::ForOp loop;
  Kernel &kernel;
  ImplicitLocOpBuilder b;
  int64_t stages = 1;
  bool isEager = false, isCounted = false;
  /// Whether all trips are alike, for a few empty copies and one product more.
  bool isUnguarded = false;
  SmallVector<EarlyLoad> copies, loads, streams, addresses;
  /// What computes a product one trip ahead, in order.
  SmallVector<Operation *> slice;
};
} // namespace

LogicalResult Expansion::collect() {
  PTOGPUDialect &dialect = kernel.getDialect();
  stages = dialect.getStagesAttrHelper().getAttr(loop).getInt();
  isEager = dialect.getEagerAttrHelper().isAttrPresent(loop);
  isCounted = dialect.getCountedAttrHelper().isAttrPresent(loop);
  for (Operation *op : getLoads(loop)) {
    IntegerAttr stage = dialect.getStageAttrHelper().getAttr(op);
    if (!stage || op->getParentOfType<scf::ForOp>() != loop)
      continue;
    dialect.getStageAttrHelper().removeAttr(op);
    int64_t lead = stages - 1 - stage.getInt();
    if (lead <= 0)
      continue;
    std::optional<Obstacle> obstacle = findObstacle(loop);
    if (obstacle || (obstacle = findObstacle(op, loop)))
      return op->emitOpError("cannot run in an early stage: ")
             << obstacle->reason;
    for (LoadOp source : getAddressLoads(op, loop)) {
      auto isSource = [&](const EarlyLoad &load) { return load.op == source; };
      if (auto *found = llvm::find_if(loads, isSource); found != loads.end()) {
        addresses.push_back(*found);
        loads.erase(found);
      }
      auto *found = llvm::find_if(addresses, isSource);
      if (found == addresses.end() || found->lead <= lead)
        return op->emitOpError("cannot run in an early stage: it depends on a "
                               "load that runs no earlier");
    }
    auto copy = dyn_cast<CopyOp>(op);
    bool isRefill = dialect.getRefillAttrHelper().isAttrPresent(op);
    if (isStream(op) && lead == 1 && isCounted && op->getParentOp() == loop) {
      streams.push_back({op, lead, isRefill});
      continue;
    }
    if (isRefill && !isStream(op) &&
        (!copy || isEager || !countReadRegisters(copy, loop, kernel)))
      return op->emitOpError("cannot refill its slot: the reads of that cannot "
                             "start the trip");
    IntegerAttr bands = dialect.getBandAttrHelper().getAttr(op);
    if (bands && (!copy || !(isCounted || isEager) ||
                  !canHaveBands(copy, loop, bands.getInt(), kernel)))
      return op->emitOpError("cannot have these bands");
    (copy ? copies : loads).push_back({op, lead, isRefill});
    if (bands) {
      copies.back().bands = bands.getInt();
      copies.back().group = getGroupType(copy, bands.getInt(), kernel.chip);
    }
  }
  for (MmaOp product : loop.getOps<MmaOp>())
    if (failed(collectProduct(product)))
      return failure();
  // A softmax costs far more outside the steady loop than those do.
  isUnguarded = !slice.empty() || (isCounted && contains<ReduceOp>(loop));
  // In the order in which a trip starts them.
  llvm::sort(copies, [&](const EarlyLoad &x, const EarlyLoad &y) {
    // Beside a stream, bands lead, and so have their addresses found early.
    auto rank = [&](const EarlyLoad &copy) {
      return std::tuple(copy.lead, copy.isRefill,
                        !streams.empty() && copy.bands == 1);
    };
    return rank(x) != rank(y) ? rank(x) < rank(y) : x.op->isBeforeInBlock(y.op);
  });
  if (isCounted && (isEager || llvm::any_of(copies, [&](const EarlyLoad &copy) {
                      return (copy.lead < 3 && copies.back().lead == 3) ||
                             (copy.isRefill && copy.lead < 2);
                    })))
    return loop.emitOpError(
        "is counted, so it cannot be eager, its refills run at least two trips "
        "ahead, and if one copy runs three ahead, all do");
  if (dialect.getDrainsAttrHelper().isAttrPresent(loop) &&
      (!isCounted || isUnguarded || !streams.empty()))
    return loop.emitOpError(
        "can only drain if it is counted, and has no reduction or stream");
  return success();
}

LogicalResult Expansion::collectProduct(MmaOp product) {
  auto stage = kernel.getDialect().getStageAttrHelper();
  if (!stage.isAttrPresent(product))
    return success();
  bool isValid = slice.empty() && !isCounted && !isEager &&
                 stages - 1 - stage.getAttr(product).getInt() == 1;
  stage.removeAttr(product);
  slice = getEarlySlice(product, loop);
  for (Operation *read : llvm::make_filter_range(slice, isRead)) {
    auto *copy = llvm::find_if(copies, [&](const EarlyLoad &copy) {
      return getAccessedView(copy.op).getAlloc() ==
             getAccessedView(read).getAlloc();
    });
    isValid &= copy != copies.end() && copy->lead == 2 && !copy->isRefill;
    if (isValid)
      copy->readLead = 1;
  }
  if (!isValid || llvm::none_of(slice, isRead))
    return product.emitOpError("can only run one trip ahead, alone, and on "
                               "copies that run two trips ahead");
  return success();
}

IRMapping Expansion::getTrip(Value position, int64_t ahead) {
  IRMapping trip;
  trip.map(loop.getInductionVar(),
           (Int(b, loop.getStep()) * ahead + position).get());
  return trip;
}

/// Within the loop, for a trip whose indices it carries.
IRMapping Expansion::getLaterTrip(int64_t ahead) {
  IRMapping trip = getTrip(loop.getInductionVar(), ahead);
  for (const EarlyLoad &load : addresses)
    if (load.queue && ahead < load.lead)
      trip.map(loop.getRegionIterArg(*load.queue),
               loop.getRegionIterArg(*load.queue + ahead));
  return trip;
}

/// The window of `load` on another trip, which is empty unless it runs there.
Value Expansion::createWindow(Operation *load, Int exists, IRMapping &trip) {
  for (Operation *op = load; op->getParentOp() != loop;
       op = op->getParentOp()) {
    auto branch = cast<scf::IfOp>(op->getParentOp());
    Int holds(b, recompute(b, branch.getCondition(), loop, trip));
    exists = exists & (op->getBlock() == branch.thenBlock() ? holds : ~holds);
  }
  WindowOp window = getAccessedWindow(load);
  auto operands = llvm::map_to_vector(window->getOperands(), [&](Value value) {
    return recompute(b, value, loop, trip);
  });
  Value &width = operands[window.getWidthMutable().getOperandNumber()];
  width = exists.select(width, 0);
  Operation *moved = b.clone(*window);
  moved->setOperands(operands);
  return moved->getResult(0);
}

Value Expansion::createSlot(const EarlyLoad &copy, Int number) {
  int64_t bytes = getAccessedView(copy.op).getType().getSizeInBytes();
  if (number.getConstant())
    return number % copy.countSlots() * bytes;
  return SlotOp::create(b, number, copy.countSlots(), bytes, /*start=*/0);
}

static CopyOp fill(ImplicitLocOpBuilder &b, Operation *original, ViewType type,
                   Value offset, Value window) {
  Value view =
      ViewOp::create(b, type, getAccessedView(original).getBuffer(), offset);
  return CopyOp::create(b, original->getLoc(), window, view,
                        createWholeBound(b, type));
}

CopyOp Expansion::issueCopy(const EarlyLoad &copy, Int number, Value window) {
  return fill(b, copy.op, getAccessedView(copy.op).getType(),
              createSlot(copy, number), window);
}

/// Copies the first group. The matrix is cut off after the last trip's window,
/// so no piece needs a guard.
void Expansion::startBands(EarlyLoad &copy) {
  ViewType group = copy.group;
  IRMapping trip = getTrip(loop.getLowerBound(), 0);
  auto window = createWindow(copy.op, Int::boolean(b, true), trip)
                    .getDefiningOp<WindowOp>();
  window.getColsMutable().set(
      createLastColumn(b, loop, window, group.getCols() / copy.bands));
  // Other windows are only lower than their tile where the matrix ends.
  if (!window.picks(0))
    window.getHeightMutable().set(Int::index(b, group.getRows()));
  window.getWidthMutable().set(Int::index(b, group.getCols()));
  window->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
  kernel.getDialect().getBandAttrHelper().setAttr(
      window, b.getI64IntegerAttr(copy.bands));
  copy.firstGroup = window;
  kernel.getDialect().getGroupAttrHelper().setAttr(
      fill(b, copy.op, group, Int::index(b, 0), window), b.getUnitAttr());
}

CopyOp Expansion::issuePiece(const EarlyLoad &copy, Int piece) {
  ViewType type = getPieceType(copy.group, copy.bands);
  WindowOp first = copy.firstGroup;
  Int band = piece % copy.bands;
  Value row = first.getFirstRow(), height = first.getHeight();
  if (!first.picks(0))
    row = band * type.getRows() + row, height = Int::index(b, type.getRows());
  Value col = piece / copy.bands * type.getCols() + first.getFirstCol();
  auto window = cast<WindowOp>(b.clone(*first));
  window.getOriginMutable().assign({row, col});
  window.getHeightMutable().set(height);
  Value number = first.picks(0) ? band.toIndex().get() : nullptr;
  CopyOp issued = fill(b, copy.op, type, createSlot(copy, piece), window);
  if (number)
    issued.getPartMutable().append(number);
  return issued;
}

void Expansion::readGroups(const EarlyLoad &copy, ReadOp read, Int number) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(read);
  ViewType type = copy.group;
  Int place = number.apply<arith::RemUIOp>(copy.countSlots());
  Value slot = (place & -copy.bands) * (type.getSizeInBytes() / copy.bands);
  read.getViewMutable().set(
      ViewOp::create(b, type, read.getViewOp().getBuffer(), slot));
  Int shift = place % copy.bands * (type.getCols() / copy.bands);
  for (MutableOperandRange pair :
       {read.getOriginMutable(), read.getBoundMutable()})
    pair[1].set(shift + pair[1].get());
}

Value Expansion::issueLoad(const EarlyLoad &load, Value window) {
  auto moved = cast<LoadOp>(b.clone(*load.op));
  moved.getWindowMutable().set(window);
  return moved;
}

/// The reads right before `loop` whose results can wait until it starts.
static SmallVector<Operation *> findLastReads(scf::ForOp loop) {
  SmallVector<Operation *> reads;
  auto isLater = [&](Operation *user) {
    return !loop->getBlock()->findAncestorOpInBlock(*user)->isBeforeInBlock(
        loop);
  };
  for (Operation *op = loop->getPrevNode();
       op && (isa<AllocOp, LoadOp, ReadOp>(op) || isMemoryEffectFree(op));
       op = op->getPrevNode())
    if (isa<ReadOp>(op) && llvm::all_of(op->getUsers(), isLater))
      reads.insert(reads.begin(), op);
  return reads;
}

/// Whether `copy` gathers by indices that nothing waits for before `loop`.
static bool awaitsIndices(Operation *copy, scf::ForOp loop) {
  Value indices = getAccessedWindow(copy).getIndices();
  return indices && llvm::none_of(indices.getUsers(), [&](Operation *user) {
           return user->getBlock() == loop->getBlock() &&
                  user->isBeforeInBlock(loop);
         });
}

/// Copies that can start at once go while the indices of gathers arrive. And
/// wide ones keep memory busy while the addresses of bands are found.
SmallVector<EarlyLoad *> Expansion::orderFirstCopies() {
  EarlyLoad *firstWide =
      llvm::find_if(copies, [](EarlyLoad &copy) { return copy.bands == 1; });
  auto rank = [&](EarlyLoad *copy) {
    return std::tuple(awaitsIndices(copy->op, loop), copy < firstWide, copy);
  };
  auto order = llvm::to_vector(llvm::make_pointer_range(copies));
  llvm::sort(order, [&](auto *x, auto *y) { return rank(x) < rank(y); });
  return order;
}

void Expansion::buildPrologue() {
  for (const EarlyLoad &copy : copies) {
    AllocOp alloc = getAccessedView(copy.op).getAlloc();
    alloc.setBytes(alloc.getBytes() * copy.countSlots());
    alloc->moveBefore(loop);
  }
  for (EarlyLoad &load : addresses) {
    for (int64_t number = 0; number < load.lead; ++number) {
      IRMapping trip = getTrip(loop.getLowerBound(), number);
      Int exists = createHasTrip(b, loop, loop.getLowerBound(), number);
      load.prologue.push_back(
          issueLoad(load, createWindow(load.op, exists, trip)));
    }
  }
  // The indices arrive while earlier reads wait for their copies.
  SmallVector<Operation *> lastReads = findLastReads(loop);
  if (!addresses.empty())
    for (Operation *read : lastReads)
      read->moveBefore(loop);
  SmallVector<EarlyLoad *> order = orderFirstCopies();
  for (int64_t number = 0; number + 1 < stages; ++number) {
    IRMapping trip = getTrip(loop.getLowerBound(), number);
    for (const EarlyLoad &load : addresses)
      if (number < load.lead)
        trip.map(load.op->getResult(0), load.prologue[number]);
    Int exists = createHasTrip(b, loop, loop.getLowerBound(), number);
    for (EarlyLoad &copy : llvm::make_pointee_range(order)) {
      if (number >= copy.lead)
        continue;
      if (copy.bands == 1)
        issueCopy(copy, Int::index(b, number),
                  createWindow(copy.op, exists, trip));
      else if (number == 0)
        startBands(copy);
      else
        issuePiece(copy, Int::index(b, getPieceLead(number, copy.bands)));
    }
    for (EarlyLoad &load : llvm::concat<EarlyLoad>(loads, streams))
      if (number < load.lead)
        load.prologue.push_back(
            issueLoad(load, createWindow(load.op, exists, trip)));
  }
  if (!slice.empty())
    delayReads(lastReads);
}

/// Has the first copies start before `reads` wait for theirs, if their buffers
/// fit side by side in the two waves for each SIMD that the registers allow.
void Expansion::delayReads(ArrayRef<Operation *> reads) {
  moveOnTrial(reads, loop, [&] {
    int64_t resident =
        LdsPlan::get(kernel).countResidentWorkgroups(kernel.chip);
    return resident * kernel.waves >= 2 * int64_t{kernel.chip.simds};
  });
}

void Expansion::wait(int64_t leaving) {
  BarrierOp::create(
      b, b.getI32IntegerAttr(std::min(leaving, kernel.chip.waits.maxMemory)));
}

int64_t Expansion::countInstructions(const EarlyLoad &copy) {
  auto plan = planPiece(cast<CopyOp>(copy.op), copy.bands, kernel);
  return plan ? plan->perWave : 0;
}

/// Marks an access of the buffer of `copy` if our own waits order it.
void Expansion::noteAwaited(const EarlyLoad &copy, Operation *access) {
  if (isCounted || copy.bands > 1)
    kernel.getDialect().getAwaitedAttrHelper().setAttr(access, b.getUnitAttr());
}

/// Has the reads of a buffer take this trip's slot. Before a refill, they move
/// to the insertion point.
void Expansion::readSlots(const EarlyLoad &copy, Int number) {
  Value slot = createSlot(copy, number);
  auto reads = llvm::filter_to_vector(
      getAccesses(getAccessedView(copy.op).getAlloc()), isRead);
  if (copy.isRefill)
    llvm::sort(reads, [](Operation *x, Operation *y) {
      return x->isBeforeInBlock(y);
    });
  for (Operation *read : reads) {
    if (copy.isRefill) {
      IRMapping same;
      same.map(loop.getInductionVar(), loop.getInductionVar());
      for (OpOperand &index : read->getOpOperands().drop_front())
        index.set(recompute(b, index.get(), loop, same));
      read->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
    }
    if (copy.bands == 1)
      setAccessedView(read, getAccessedView(read).getBuffer(), slot);
    else
      readGroups(copy, cast<ReadOp>(read), number);
    noteAwaited(copy, read);
  }
}

/// Starts the copies of one kind that run `lead` trips ahead.
void Expansion::copyAhead(Int number, int64_t lead, bool refills) {
  auto group = llvm::make_filter_range(copies, [&](const EarlyLoad &copy) {
    return copy.lead == lead && copy.isRefill == refills;
  });
  if (group.empty())
    return;
  PTOGPUDialect &dialect = kernel.getDialect();
  IRMapping trip = getLaterTrip(lead);
  Value position = loop.getInductionVar();
  auto hasTrip = [&](int64_t ahead, int64_t known) {
    return ahead > known ? createHasTrip(b, loop, position, ahead)
                         : Int::boolean(b, true);
  };
  Int runs = hasTrip(getGuard(lead), /*known=*/0);
  int64_t instructions = 0;
  auto issue = [&] {
    Int exists = hasTrip(lead, /*known=*/getGuard(lead));
    for (const EarlyLoad &early : group) {
      bool hasBands = early.bands > 1;
      CopyOp copy =
          hasBands ? issuePiece(early, number + getPieceLead(lead, early.bands))
                   : issueCopy(early, number + lead,
                               createWindow(early.op, exists, trip));
      dialect.getLeadAttrHelper().setAttr(
          copy, b.getI64IntegerAttr(lead - early.readLead));
      if (hasBands)
        dialect.getBandAttrHelper().setAttr(copy,
                                            b.getI64IntegerAttr(early.bands));
      noteAwaited(early, copy);
      instructions += countInstructions(early);
    }
  };
  if (!isEager)
    return buildIf(b, runs, issue);
  // Only here is it known how many instructions each path has in flight.
  buildIf(
      b, runs,
      [&] {
        issue();
        wait(instructions);
      },
      [&] { wait(0); });
}

void Expansion::copyAhead(Int number) {
  if (isCounted) {
    int64_t leaving = 0;
    for (const EarlyLoad &copy : copies)
      leaving += (copy.lead - 1) * countInstructions(copy);
    for (const EarlyLoad &stream : streams)
      leaving += countStreamLoads(stream.op->getResult(0));
    wait(leaving);
  }
  for (bool refills : {false, true}) {
    // The next wait covers these, and still leaves the later trips' copies.
    if (loadsBeforeLastCopies() && refills == copies.back().isRefill) {
      loadAhead(loads);
      OpBuilder::InsertionGuard guard(b);
      number = createTripNumber(b, loop);
    }
    for (const EarlyLoad &copy : copies)
      if (copy.isRefill == refills && copy.readLead == 0)
        readSlots(copy, number);
    for (int64_t lead = 1; lead < stages; ++lead)
      copyAhead(number, lead, refills);
  }
}

/// The early product of trip `number`.
Value Expansion::multiply(Int number) {
  IRMapping mapping;
  for (const EarlyLoad &copy : copies) {
    for (Operation *read : llvm::make_filter_range(slice, isRead)) {
      ViewOp view = getAccessedView(read);
      if (view.getAlloc() == getAccessedView(copy.op).getAlloc())
        mapping.map(view.getResult(),
                    ViewOp::create(b, view.getType(), view.getBuffer(),
                                   createSlot(copy, number), view.getFoldAttr())
                        .getResult());
    }
  }
  for (Operation *op : slice) {
    for (Value operand : op->getOperands())
      (void)recompute(b, operand, loop, mapping);
    b.clone(*op, mapping);
  }
  return mapping.lookup(slice.back()->getResult(0));
}

/// The next trip's product goes before the second of this trip, so that its
/// MFMAs run while the factors of that one are made.
void Expansion::multiplyAhead(Value first, Int number) {
  Operation *product = slice.back(), *second = product->getNextNode();
  while (!isa<MmaOp, scf::YieldOp>(second))
    second = second->getNextNode();
  b.setInsertionPoint(second);
  Value next = multiply(number + 1);
  IRRewriter rewriter(loop);
  loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      rewriter, first, /*replaceInitOperandUsesInLoop=*/false,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument> carried) {
        product->getResult(0).replaceAllUsesWith(carried.front());
        return SmallVector<Value>{next};
      }));
  for (Operation *op : llvm::reverse(slice))
    op->erase();
}

void Expansion::loadAhead(MutableArrayRef<EarlyLoad> group, bool areGuarded) {
  for (EarlyLoad &load : group) {
    IRMapping trip = getLaterTrip(load.lead);
    Int exists = createHasTrip(b, loop, loop.getInductionVar(), load.lead);
    // Anything else would take a stream's registers twice.
    Value none = load.op->getResult(0);
    if (!load.isRefill)
      none = UndefinedOp::create(b, none.getType());
    Int always = Int::boolean(b, true);
    Value newest = buildUpdateIf(b, areGuarded ? exists : always, none, [&] {
                     Value window = createWindow(
                         load.op, areGuarded ? always : exists, trip);
                     return SmallVector<Value>{issueLoad(load, window)};
                   }).front();
    IRRewriter rewriter(loop);
    load.queue = loop.getNumRegionIterArgs();
    auto pass = [&](OpBuilder &, Location, ArrayRef<BlockArgument> queue) {
      SmallVector<Value> next(queue.drop_front());
      next.push_back(newest);
      return next;
    };
    loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
        rewriter, load.prologue, /*replaceInitOperandUsesInLoop=*/false, pass));
    // Only now, since a loop of one trip passes on the load itself.
    load.op->getResult(0).replaceAllUsesWith(
        loop.getRegionIterArg(*load.queue));
    b.setInsertionPointAfterValue(newest);
  }
}

LogicalResult Expansion::run() {
  if (failed(collect()))
    return failure();
  if (copies.empty() && loads.empty() && streams.empty())
    return success();
  buildPrologue();
  Value firstProduct = slice.empty() ? nullptr : multiply(Int::index(b, 0));
  b.setInsertionPointToStart(loop.getBody());
  // The barrier before the copies would wait for the indices too. And a guard
  // would leave one trip more outside the steady loop.
  bool startsWithBarrier = !addresses.empty() && !copies.empty() && !isEager;
  if (startsWithBarrier)
    BarrierOp::create(b, /*leaving=*/nullptr);
  loadAhead(addresses, /*areGuarded=*/!startsWithBarrier);
  if (!copies.empty()) {
    // Memory answers in order. So indices go before the copies, which a wait
    // for them then leaves alone; but not if the trip waits right after those.
    OpBuilder::InsertPoint afterAddresses = b.saveInsertionPoint();
    Int number = createTripNumber(b, loop);
    if (!isEager)
      b.restoreInsertionPoint(afterAddresses);
    copyAhead(number);
    if (firstProduct) {
      OpBuilder::InsertPoint afterCopies = b.saveInsertionPoint();
      multiplyAhead(firstProduct, number);
      b.setInsertionPoint(&*afterCopies.getPoint());
    }
  }
  // These follow the copies, or the barrier before those would wait for them.
  if (!loadsBeforeLastCopies())
    loadAhead(loads);
  // They follow the last use of their registers.
  b.setInsertionPoint(loop.getBody()->getTerminator());
  loadAhead(streams);
  for (const EarlyLoad &load :
       llvm::concat<EarlyLoad>(copies, loads, streams, addresses))
    load.op->erase();
  return success();
}

static LogicalResult pipelineLoops(Kernel &kernel) {
  if (failed(assignStages(kernel, /*remarks=*/false)))
    return failure();
  for (scf::ForOp loop : kernel.collect<scf::ForOp>())
    if (failed(Expansion(loop, kernel).run()))
      return failure();
  // What does not run ahead gets the room that the rings have left.
  for (scf::ForOp loop :
       llvm::filter_to_vector(kernel.collect<scf::ForOp>(), isProductLoop))
    batchCopies(loop, kernel);
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_PIPELINELOOPS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct PipelineLoopsPass final
    : ptogpu::impl::PipelineLoopsBase<PipelineLoopsPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Structure, pipelineLoops)))
      signalPassFailure();
  }
};
} // namespace
