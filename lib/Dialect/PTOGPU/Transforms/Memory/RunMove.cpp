//===- RunMove.cpp - A few rows between memory and a buffer ---------------===//

#include "RunMove.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

std::optional<RunMove> RunMove::find(Operation *sink) {
  if (!isa<WriteOp, StoreOp, AtomicOp>(sink))
    return std::nullopt;
  Value tile = sink->getOperand(0);
  auto transpose = tile.getDefiningOp<TransposeOp>();
  Operation *source =
      (transpose ? transpose.getSource() : tile).getDefiningOp();
  if (!source || source->getBlock() != sink->getBlock() || findLayout(tile))
    return std::nullopt;
  auto make = [&](Operation *global, auto local, Value held) {
    return RunMove{global,
                   local,
                   getAccessedWindow(global),
                   getShape(held),
                   local.getOrigin(),
                   local.getBound(),
                   bool(transpose)};
  };
  if (auto write = dyn_cast<WriteOp>(sink)) {
    if (isa<LoadOp>(source) && !write.getMask())
      return make(source, write, tile);
  } else if (auto read = dyn_cast<ReadOp>(source)) {
    if (!read.getViewOp().getFold() && !read.getOverhang())
      return make(sink, read, read);
  }
  return std::nullopt;
}

/// Takes the cuts to 0 and to `run` off `extent`. Null if it is a whole run.
static Value findLeft(Value extent, int64_t run) {
  if (getFacts(extent).min >= run)
    return nullptr;
  for (Operation *op = extent.getDefiningOp();
       isa_and_present<arith::MinSIOp, arith::MaxSIOp>(op) &&
       getConstantIntValue(op->getOperand(1)) ==
           (isa<arith::MinSIOp>(op) ? run : 0);
       op = extent.getDefiningOp())
    extent = op->getOperand(0);
  return extent;
}

bool RunMove::setDim(unsigned along) {
  dim = along, run = shape[dim];
  left = findLeft(window.getExtent()[getAxis()], run);
  // Each row would be one element of a load.
  if (getAxis() == 1 && getAccessedView(local).getType().getElementBits() < 8)
    return false;
  // A read may take more than it was asked for.
  return !window.getIndices() &&
         (!isLoad() || getDifference(bound[dim], origin[dim]) == run);
}

SmallVector<Value> RunMove::getSharedOperands() const {
  SmallVector<Value> shared = {origin[1 - dim], bound[1 - dim]};
  for (OpOperand &operand : window->getOpOperands())
    if (&operand != &window.getOriginMutable()[getAxis()] &&
        &operand != &window.getExtentMutable()[getAxis()])
      shared.push_back(operand.get());
  return shared;
}

bool RunMove::canMerge(int64_t count, const Kernel &kernel) const {
  if (count > getAccessedView(local).getType().getShape()[dim] / run)
    return false;
  if (!isa<StoreOp>(global))
    return true;
  // Each lane compares this many pairs of indices at most.
  constexpr int64_t kMaxPairs = 64;
  if (run != 1 || count * count > kMaxPairs * kWaveSize * kernel.waves)
    return false;
  // Runs at different indices must not share bytes.
  auto isPitch = [&](unsigned outer) {
    auto covers = [&](Value length) {
      return decide(arith::CmpIPredicate::sge, window.getStrides()[outer],
                    length) == true;
    };
    unsigned inner = 1 - outer;
    return isOneInteger(window.getStrides()[inner]) &&
           (covers(window.getShape()[inner]) ||
            (outer == getAxis() && covers(window.getExtent()[inner])));
  };
  return isPitch(0) || isPitch(1);
}

/// Of the first `count` indices, those that come again later become -1.
static Value keepLastOfEqual(ImplicitLocOpBuilder &b, Value indices,
                             Int count) {
  auto row = cast<RankedTensorType>(indices.getType());
  auto square = row.clone({row.getDimSize(1), row.getDimSize(1)});
  Int across(b, BroadcastOp::create(b, square, indices));
  Value down = BroadcastOp::create(b, square, TransposeOp::create(b, indices));
  Value numbers = IotaOp::create(b, square.clone(b.getI32Type()), 0);
  auto numbered = row.clone(b.getI32Type());
  Int last(b, ReduceOp::create(b, numbered, arith::AtomicRMWKind::maxs,
                               across.eq(down).select(numbers, -1), 0, count));
  return last.eq(IotaOp::create(b, numbered, 1).getResult())
      .select(indices, -1);
}

void RunMove::createMerged(ImplicitLocOpBuilder &b, Value indices, Value buffer,
                           Int place, Int length, Value left) const {
  b.setLoc(global->getLoc());
  Int extent = left ? Int(b, left).clamp(0, length) : length;
  if (isa<StoreOp>(global))
    indices = keepLastOfEqual(b, indices, extent);
  Value zero = Int::index(b, 0);
  auto picking = cast<WindowOp>(b.clone(*window));
  picking.getOriginMutable()[getAxis()].set(zero);
  picking.getExtentMutable()[getAxis()].set(extent);
  picking.pick(indices, getAxis(), run);

  Coord all = shape;
  all[dim] *= getShape(indices)[1];
  SmallVector<Value, 2> start = origin, end = bound;
  start[dim] = place, end[dim] = length + place;
  auto turn = [&](Value tile) -> Value {
    return isTransposed ? TransposeOp::create(b, tile) : tile;
  };
  if (auto load = dyn_cast<LoadOp>(global)) {
    auto type = load.getType().clone({all[isTransposed], all[!isTransposed]});
    WriteOp::create(b, turn(LoadOp::create(b, type, picking)), buffer, start,
                    end, /*mask=*/nullptr);
    return;
  }
  auto read = cast<ReadOp>(local);
  bool overhangs =
      getFacts(place).max > read.getView().getType().getShape()[dim] - all[dim];
  Value tile = turn(ReadOp::create(b, read.getType().clone(all), buffer, start,
                                   end, overhangs));
  b.clone(*global)->setOperands({tile, picking});
}
