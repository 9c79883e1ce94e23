//===- QueueOps.cpp - Pushes, pops and frees ------------------------------===//

#include "BlockRun.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

using llvm::formatv;

/// Each pop that yields its slot gets bytes of its own, which come round again
/// only this many pops later than the slot does. So a tile that is used after
/// its free is not taken for a newer one.
static constexpr int64_t kSpareSlots = 9;

static LogicalResult push(Interpreter &in, QueueOpInterface op) {
  if (failed(in.getBlockRun().await(in.getCore(), op)))
    return failure();
  QueueState &queue = in.getBlockRun().getQueue(op);
  FailureOr<Patch> src = in.resolve(op, in.getInfo(op).accesses.front());
  if (failed(src))
    return failure();

  Parcel parcel = {op, nullptr, std::make_shared<Grid>(0, 0)};
  if (src->hasMarks()) {
    parcel.marks = std::make_shared<Grid>(src->readMarks());
    parcel.marksOrigin = src->memory->origin ? src->memory->origin : op;
  }
  FailureOr<OpRunRef> run = in.issueTransfer(
      op, *src, {.slotFreed = queue.getSlotFreed(in.getCore())},
      [src = *src, elements = parcel.elements] { *elements = src.read(); });
  if (failed(run))
    return failure();
  parcel.run = *run;
  queue.push(in.getCore(), std::move(parcel));
  return success();
}

/// The `rows` rows from `firstRow` on, of grids that lie one below the other.
/// Null stands for zeros.
static Grid takeRows(ArrayRef<std::shared_ptr<Grid>> parts, int64_t partRows,
                     int64_t firstRow, int64_t rows, int64_t cols) {
  Grid grid(rows, cols);
  for (int64_t row = firstRow; row < firstRow + rows; ++row)
    if (Grid *part = parts[row / partRows].get())
      std::copy_n(&part->at(row % partRows, 0), cols,
                  &grid.at(row - firstRow, 0));
  return grid;
}

static LogicalResult checkFit(Interpreter &in, QueueOpInterface pop,
                              QueueOpInterface push, const Queue &queue) {
  if (queue.isUniform || in.getProgram().getQueues().fits(push, pop))
    return success();
  in.getFaults().push_back(
      {Fault::Kind::Unpaired,
       pop,
       formatv("'{0}' meets a tile of another shape or type in {1} "
               "[sync-unpaired]",
               pop->getName(), queue.name),
       {{push.getLoc(), "that tile is pushed here"}}});
  return failure();
}

static LogicalResult pop(Interpreter &in, QueueOpInterface op) {
  Core core = in.getCore();
  if (failed(in.getBlockRun().await(core, op)))
    return failure();
  QueueState &state = in.getBlockRun().getQueue(op);
  const Queue &queue = state.getQueue();

  Handover handover = {.isPop = true, .queue = queue.name};
  SmallVector<std::shared_ptr<Grid>, 2> elements, marks;
  Operation *origin = nullptr;
  for (const Parcel &parcel : state.peek(core)) {
    if (failed(checkFit(in, op, parcel.push, queue)))
      return failure();
    handover.pushes.push_back(parcel.run);
    elements.push_back(parcel.elements);
    marks.push_back(parcel.marks);
    origin = origin ? origin : parcel.marksOrigin;
  }

  TileType type = op.getTile().getType();
  FailureOr<Patch> dst;
  if (op.yieldsSlot()) {
    FailureOr<Memory *> slot = in.takeSlot(
        op, queue.index, state.getNumPops(core) % (queue.depth + kSpareSlots),
        type.getSizeInBytes());
    if (failed(slot))
      return failure();
    in.set(op.getTile(), std::make_shared<Tile>(type, *slot, 0));
    dst = in.getTile(op.getTile()).getWholePatch();
  } else if (dst = in.resolve(op, in.getInfo(op).accesses.front());
             failed(dst)) {
    return failure();
  }

  QueueOpInterface push = state.peek(core).front().push;
  auto take = [partRows = push.getTile().getType().getRows(),
               firstRow =
                   queue.isSplit ? core.getSubblock() * type.getRows() : 0,
               rows = type.getRows(),
               cols = type.getCols()](ArrayRef<std::shared_ptr<Grid>> parts) {
    return takeRows(parts, partRows, firstRow, rows, cols);
  };
  if (origin)
    in.storeMarks(op, *dst, take(marks), origin);
  else
    dst->fillMarks(false);
  FailureOr<OpRunRef> run = in.issueTransfer(
      op, *dst, std::move(handover),
      [dst = *dst, elements, take] { dst.write(take(elements)); });
  if (failed(run))
    return failure();
  state.pop(core, {op, std::move(*dst)});
  return success();
}

static LogicalResult giveBack(Interpreter &in, QueueOpInterface op) {
  if (in.getPipes().isDeadlocked())
    return failure();
  QueueState &queue = in.getBlockRun().getQueue(op);
  const QueueState::Held *held = queue.getOldestHeld(in.getCore());
  if (!held)
    return in.fail(Fault::Kind::Unpaired, op,
                   formatv("frees a slot of {0}, but this core holds none "
                           "[sync-unpaired]",
                           queue.getQueue().name));
  Moment done = in.getPipes().getScalarMoment();
  Memory &memory = *held->tile.memory;
  SmallVector<ByteRange> ranges;
  held->tile.getByteRanges(ranges);
  for (ByteRange range : ranges)
    memory.accesses.visitConflicts(
        range, /*isWrite=*/true, /*isAtomicAdd=*/false,
        [&](const OpRun &run, bool, ByteRange) { done.join(run.end); });
  if (QueueOpInterface(held->pop).yieldsSlot())
    memory.freedBy = op;
  queue.free(in.getCore(), done);
  return success();
}

Handler sim::findQueueHandler(Operation *op) {
  // The program knows each op's queue, so buffers and handles hold nothing.
  if (op->hasTrait<QueueSetup>())
    return [](Interpreter &in, Operation *op) {
      for (Value result : op->getResults())
        in.set(result, Bits(0));
      return success();
    };
  return selectHandler<QueueOpInterface>(
      op, [](Interpreter &in, QueueOpInterface op) {
        QueueAction action = op.getAction();
        return action == QueueAction::Push  ? push(in, op)
               : action == QueueAction::Pop ? pop(in, op)
                                            : giveBack(in, op);
      });
}
