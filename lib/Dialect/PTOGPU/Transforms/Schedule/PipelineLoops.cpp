//===- PipelineLoops.cpp - Move loads to the trips of their stages --------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/AccessPlans.h"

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
// In the prologue, a load for a trip that does not exist is emptied rather than
// skipped. So the loop can share the addresses of the first copies, and waits
// can count on their instructions. Upstream's pipeliner gives buffers no slots,
// and its guards overflow at the end of the counter's type.

namespace {
struct EarlyLoad {
  Operation *op;
  /// In trips.
  int64_t lead;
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
  LogicalResult collect();
  Value createWindow(Operation *load, Int exists, IRMapping &trip);
  Value createSlot(const EarlyLoad &copy, Int number);
  void issueCopy(const EarlyLoad &copy, Int number, Value window);
  Value issueLoad(const EarlyLoad &load, Value window);
  IRMapping getTrip(Value position, int64_t ahead);
  void buildPrologue();
  void copyAhead(Int number);
  IRMapping getLaterTrip(int64_t ahead);
  void loadAhead(MutableArrayRef<EarlyLoad> group);

  scf::ForOp loop;
  Kernel &kernel;
  ImplicitLocOpBuilder b;
  int64_t stages = 1;
  bool isEager = false;
  SmallVector<EarlyLoad> copies, loads, addresses;
};
} // namespace

LogicalResult Expansion::collect() {
  PTOGPUDialect &dialect = kernel.getDialect();
  stages = dialect.getStagesAttrHelper().getAttr(loop).getInt();
  isEager = dialect.getEagerAttrHelper().isAttrPresent(loop);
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
    (isa<CopyOp>(op) ? copies : loads).push_back({op, lead});
  }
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
    return number * bytes;
  return SlotOp::create(b, number, copy.lead + 1, bytes, /*start=*/0);
}

void Expansion::issueCopy(const EarlyLoad &copy, Int number, Value window) {
  ViewOp place = getAccessedView(copy.op);
  ViewType type = place.getType();
  Value view =
      ViewOp::create(b, type, place.getBuffer(), createSlot(copy, number));
  auto whole =
      toValues({Int::index(b, type.getRows()), Int::index(b, type.getCols())});
  CopyOp::create(b, copy.op->getLoc(), window, view, whole, /*direct=*/nullptr);
}

Value Expansion::issueLoad(const EarlyLoad &load, Value window) {
  return LoadOp::create(b, load.op->getLoc(), load.op->getResultTypes(),
                        window);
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

void Expansion::buildPrologue() {
  for (const EarlyLoad &copy : copies) {
    AllocOp alloc = getAccessedView(copy.op).getAlloc();
    alloc.setBytes(alloc.getBytes() * (copy.lead + 1));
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
  if (!addresses.empty())
    for (Operation *read : findLastReads(loop))
      read->moveBefore(loop);
  for (int64_t number = 0; number + 1 < stages; ++number) {
    IRMapping trip = getTrip(loop.getLowerBound(), number);
    for (const EarlyLoad &load : addresses)
      if (number < load.lead)
        trip.map(load.op->getResult(0), load.prologue[number]);
    Int exists = createHasTrip(b, loop, loop.getLowerBound(), number);
    for (const EarlyLoad &copy : copies)
      if (number < copy.lead)
        issueCopy(copy, Int::index(b, number),
                  createWindow(copy.op, exists, trip));
    for (EarlyLoad &load : loads)
      if (number < load.lead)
        load.prologue.push_back(
            issueLoad(load, createWindow(load.op, exists, trip)));
  }
}

void Expansion::copyAhead(Int number) {
  SmallVector<std::pair<Operation *, Value>> reads;
  for (const EarlyLoad &copy : copies) {
    Value slot = createSlot(copy, number);
    for (Operation *op : getAccesses(getAccessedView(copy.op).getAlloc()))
      if (isRead(op))
        reads.emplace_back(op, slot);
  }
  for (auto [read, slot] : reads)
    setAccessedView(read, getAccessedView(read).getBuffer(), slot);

  for (int64_t lead = 1; lead < stages; ++lead) {
    auto hasLead = [&](const EarlyLoad &copy) { return copy.lead == lead; };
    if (llvm::none_of(copies, hasLead))
      continue;
    IRMapping trip = getLaterTrip(lead);
    Int exists = createHasTrip(b, loop, loop.getInductionVar(), lead);
    int64_t instructions = 0;
    auto issue = [&] {
      for (const EarlyLoad &early : llvm::make_filter_range(copies, hasLead)) {
        auto copy = cast<CopyOp>(early.op);
        issueCopy(early, number + lead,
                  createWindow(copy, Int::boolean(b, true), trip));
        if (auto plan = CopyPlan::get(copy.getWindowOp(),
                                      copy.getView().getType(), kernel))
          instructions += plan->perWave;
      }
    };
    if (!isEager) {
      buildIf(b, exists, issue);
      continue;
    }
    // Only here is it known how many instructions each path has in flight.
    auto wait = [&](int64_t leaving) {
      BarrierOp::create(b, b.getI32IntegerAttr(
                               std::min(leaving, kernel.chip.waits.maxMemory)));
    };
    buildIf(
        b, exists,
        [&] {
          issue();
          wait(instructions);
        },
        [&] { wait(0); });
  }
}

void Expansion::loadAhead(MutableArrayRef<EarlyLoad> group) {
  for (EarlyLoad &load : group) {
    IRMapping trip = getLaterTrip(load.lead);
    Int exists = createHasTrip(b, loop, loop.getInductionVar(), load.lead);
    Value none = UndefinedOp::create(b, load.op->getResult(0).getType());
    Value newest = buildUpdateIf(b, exists, none, [&] {
                     Value window =
                         createWindow(load.op, Int::boolean(b, true), trip);
                     return SmallVector<Value>{issueLoad(load, window)};
                   }).front();
    IRRewriter rewriter(loop);
    load.queue = loop.getNumRegionIterArgs();
    auto pass = [&](OpBuilder &, Location, ArrayRef<BlockArgument> queue) {
      load.op->getResult(0).replaceAllUsesWith(queue.front());
      SmallVector<Value> next(queue.drop_front());
      next.push_back(newest);
      return next;
    };
    loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
        rewriter, load.prologue, /*replaceInitOperandUsesInLoop=*/false, pass));
    b.setInsertionPointAfterValue(newest);
  }
}

LogicalResult Expansion::run() {
  if (failed(collect()))
    return failure();
  if (copies.empty() && loads.empty())
    return success();
  buildPrologue();
  b.setInsertionPointToStart(loop.getBody());
  loadAhead(addresses);
  if (!copies.empty()) {
    // Memory answers in order. So indices go before the copies, which a wait
    // for them then leaves alone; but not if the trip waits right after those.
    OpBuilder::InsertPoint afterAddresses = b.saveInsertionPoint();
    Int number = createTripNumber(b, loop);
    if (!isEager)
      b.restoreInsertionPoint(afterAddresses);
    copyAhead(number);
  }
  // These follow the copies, or the barrier before those would wait for them.
  loadAhead(loads);
  for (const EarlyLoad &load :
       llvm::concat<EarlyLoad>(copies, loads, addresses))
    load.op->erase();
  return success();
}

static LogicalResult pipelineLoops(Kernel &kernel) {
  if (failed(assignStages(kernel, /*remarks=*/false)))
    return failure();
  for (scf::ForOp loop : kernel.collect<scf::ForOp>())
    if (failed(Expansion(loop, kernel).run()))
      return failure();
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
