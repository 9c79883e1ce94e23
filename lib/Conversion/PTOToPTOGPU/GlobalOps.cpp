//===- GlobalOps.cpp - Lower the ops that access GM -----------------------===//

#include "Converter.h"

#include "Dialect/PTOGPU/Utils/Geometry.h"
#include "pto/Dialect/PTO/IR/TileOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::pto;
using ptogpu::getFacts;
using ptogpu::WindowOp;

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

namespace {
/// One dimension of a partition.
struct Axis {
  Int shape, stride, origin, size;
};
} // namespace

static WindowOp createWindow(Converter &c, Value base, Int offset,
                             const Axis &rows, const Axis &cols) {
  auto both = [&](Int Axis::*member) {
    return ptogpu::toValues({rows.*member, cols.*member});
  };
  return WindowOp::create(c.b, base, offset, both(&Axis::shape),
                          both(&Axis::stride), both(&Axis::origin),
                          both(&Axis::size));
}

static Axis getUnitAxis(Converter &c) {
  return {c.index(1), c.index(0), c.index(0), c.index(1)};
}

/// Lanes access adjacent columns, so those should be what memory has adjacent.
static bool prefersTransposed(WindowOp window, Coord shape) {
  bool hasAdjacentRows = getFacts(window.getStrides()[0]).isWithin(1, 1);
  return hasAdjacentRows && shape[0] > 1 &&
         (shape[1] == 1 || !ptogpu::hasUnitColumnStride(window));
}

static Value load(Converter &c, WindowOp window, Coord shape, Type element) {
  if (!prefersTransposed(window, shape))
    return ptogpu::LoadOp::create(
        c.b, RankedTensorType::get(shape, getCarrierType(element)), window);
  return ptogpu::TransposeOp::create(
      c.b, load(c, ptogpu::createTransposed(c.b, window), {shape[1], shape[0]},
                element));
}

static void store(Converter &c, Value tile, WindowOp window) {
  if (prefersTransposed(window, ptogpu::getShape(tile))) {
    tile = c.b.createOrFold<ptogpu::TransposeOp>(tile);
    window = ptogpu::createTransposed(c.b, window);
  }
  ptogpu::StoreOp::create(c.b, tile, window);
}

namespace {
/// The matrices that a partition consists of. There is just one unless several
/// leading dimensions have a size other than 1.
class Partition {
public:
  using Visitor = function_ref<void(WindowOp, const TileRef &, Coord shape)>;

  Partition(Converter &c, Value partition, TileType tile);
  bool isOneMatrix() const { return stacked.empty(); }
  /// Visits each matrix with the rows of `ref` that it goes with.
  void forEachMatrix(const TileRef &ref, Coord shape, Visitor visit);

private:
  void pick(const Axis &axis, Int position);
  WindowOp getWindow(const IntPair &valid);

  Converter &c;
  Value base;
  Int offset, exists;
  Axis rows, cols;
  SmallVector<Axis> stacked;
};
} // namespace

Partition::Partition(Converter &c, Value partition, TileType tile)
    : c(c), exists(Int::boolean(c.b, true)), rows(getUnitAxis(c)) {
  SmallVector<Value> parts = c.getParts(partition);
  base = parts[0];
  offset = Int(c.b, parts[1]);
  size_t rank = c.getClasses().getRank(partition);
  SmallVector<Axis> axes;
  for (size_t dim = 0; dim < rank; ++dim) {
    auto get = [&](size_t list) {
      return Int(c.b, parts[2 + list * rank + dim]);
    };
    axes.push_back({get(0), get(1), get(2), get(3)});
  }

  cols = axes.pop_back_val();
  if (rank == 1 && tile.getCols() == 1 && tile.getRows() > 1)
    std::swap(rows, cols);
  for (const Axis &axis : axes) {
    if (axis.size.getConstant() != 1 || rank == 2)
      stacked.push_back(axis);
    else
      pick(axis, c.index(0));
  }
  if (!stacked.empty())
    rows = stacked.pop_back_val();
}

void Partition::pick(const Axis &axis, Int position) {
  position = axis.origin + position;
  offset = offset + position * axis.stride;
  exists = exists & (position >= 0);
  exists = exists & (position < axis.shape);
}

WindowOp Partition::getWindow(const IntPair &valid) {
  Axis height = rows, width = cols;
  height.size = exists.select(rows.size.min(valid[0]), 0);
  width.size = cols.size.min(valid[1]);
  return createWindow(c, base, offset, height, width);
}

void Partition::forEachMatrix(const TileRef &ref, Coord shape, Visitor visit) {
  IntPair valid = {ref.getValid(0), ref.getValid(1)};
  if (isOneMatrix())
    return visit(getWindow(valid), ref, shape);

  Int height = rows.size.clamp(1, shape[0]);
  Int count = (valid[0] + height - 1) / height;
  Int available = c.index(1);
  for (const Axis &axis : stacked)
    available = (available * axis.size.clamp(0, shape[0])).min(shape[0]);
  shape[0] = getFacts(height).max;
  ptogpu::buildFor(c.b, c.index(0), count.min(available), 1, [&](Int number) {
    Partition one = *this;
    Int rest = number;
    for (const Axis &axis : llvm::reverse(stacked)) {
      one.pick(axis, rest % axis.size);
      rest = rest / axis.size;
    }
    TileRef part = ref.from({number * height, c.index(0)});
    IntPair extent = {part.getValid(0).min(height), valid[1]};
    visit(one.getWindow(extent), part.withValid(extent), shape);
  });
}

//===----------------------------------------------------------------------===//
// Tiles and scalars
//===----------------------------------------------------------------------===//

static void lower(Converter &c, TLoadOp op) {
  TileType type = op.getDst().getType();
  Type element = type.getElementType();
  Coord shape = getWorkShape(type);
  TileRef dst = c.getTile(op.getDst());
  Partition partition(c, op.getSrc(), type);
  if (!partition.isOneMatrix()) {
    Type carrier = getCarrierType(element);
    c.write(
        c.splat(ptogpu::createConstant(c.b, carrier, c.b.getZeroAttr(carrier)),
                shape),
        dst);
  }
  // Several waves need each element of a factor, so it goes through LDS.
  bool isFactor = type.getSpace() == AddressSpace::Left ||
                  type.getSpace() == AddressSpace::Right ||
                  type.getSpace() == AddressSpace::Scaling;
  partition.forEachMatrix(
      dst, shape, [&](WindowOp window, const TileRef &part, Coord shape) {
        Value tile = load(c, window, shape, element);
        if (isFactor && shape[1] * getElementBits(element) % 8 == 0) {
          TileRef stage = c.createStage(element, shape);
          c.write(tile, stage);
          tile = c.read(stage, shape);
        }
        c.write(tile, part);
      });
}

static void lower(Converter &c, TStoreOp op) {
  TileType type = op.getSrc().getType();
  Partition partition(c, op.getDst(), type);
  partition.forEachMatrix(
      c.getTile(op.getSrc()), getWorkShape(type),
      [&](WindowOp window, const TileRef &part, Coord shape) {
        Value tile = c.read(part, shape, !partition.isOneMatrix());
        if (op.convertsElements())
          tile = convert(c.b, tile, type.getElementType(),
                         op.getDst().getType().getElementType());
        store(c, tile, window);
      });
}

/// The first `count` of the elements from `offset` on.
static WindowOp createRow(Converter &c, Value base, Int offset, Int count) {
  return createWindow(c, base, offset, getUnitAxis(c),
                      {count, c.index(1), c.index(0), count});
}

static bool isGlobal(Value pointer) {
  return cast<PtrType>(pointer.getType()).getSpace() == AddressSpace::GM;
}

template <typename OpT>
static WindowOp getScalarWindow(Converter &c, OpT op) {
  SmallVector<Value> parts = c.getParts(op.getPtr());
  return createRow(c, parts[0], Int(c.b, parts[1]) + op.getOffset(),
                   c.index(1));
}

template <typename OpT>
static TileRef getScalarTile(Converter &c, OpT op) {
  Type element = op.getPtr().getType().getElementType();
  Int bytes = toBytes(Int(c.b, op.getOffset()), element);
  return c.getRow(op.getPtr(), bytes, element, 1);
}

static void lower(Converter &c, LoadScalarOp op) {
  Value tile = isGlobal(op.getPtr())
                   ? load(c, getScalarWindow(c, op), {1, 1},
                          op.getPtr().getType().getElementType())
                   : c.read(getScalarTile(c, op), {1, 1});
  op.getValue().replaceAllUsesWith(ptogpu::ExtractOp::create(c.b, tile));
}

static void lower(Converter &c, StoreScalarOp op) {
  Value tile = c.splat(
      convertScalar(c.b, op.getValue(), op.getPtr().getType().getElementType()),
      {1, 1});
  if (isGlobal(op.getPtr()))
    store(c, tile, getScalarWindow(c, op));
  else
    c.write(tile, getScalarTile(c, op));
}

//===----------------------------------------------------------------------===//
// DMA copies
//===----------------------------------------------------------------------===//

/// Copies one run of bytes, as rows whose length is known at compile time.
static void copyBurst(Converter &c, CopyOpInterface op, Int globalBytes,
                      Int localBytes) {
  bool isLoad = isGlobal(op.getSrc());
  Value global = isLoad ? op.getSrc() : op.getDst();
  Value local = isLoad ? op.getDst() : op.getSrc();
  Int bytes = Int(c.b, op.getBytes()).toIndex();
  SmallVector<Value> parts = c.getParts(global);
  globalBytes =
      globalBytes + toBytes(Int(c.b, parts[1]),
                            cast<PtrType>(global.getType()).getElementType());
  int64_t unit =
      getFacts(globalBytes).getAlignment(getFacts(bytes).getAlignment(4));
  Type element = c.b.getIntegerType(8 * unit);
  auto toUnits = [&](Int n) { return n.apply<arith::DivSIOp>(unit); };

  auto copyPiece = [&](Int start, int64_t size) {
    Int count = toUnits((bytes - start).clamp(0, size));
    WindowOp window =
        createRow(c, parts[0], toUnits(globalBytes + start), count);
    TileRef row = c.getRow(local, localBytes + start, element, size / unit)
                      .withValid({c.index(1), count});
    if (isLoad)
      c.write(load(c, window, {1, size / unit}, element), row);
    else
      store(c, c.read(row, {1, size / unit}), window);
  };

  // The most that is copied without a loop, and the least that a direct load
  // moves.
  const int64_t piece = 16 * ptogpu::kWaveSize * 16 * c.waves;
  constexpr int64_t kGranule = 4 * ptogpu::kWaveSize;
  int64_t most =
      llvm::alignDown(std::max<int64_t>(getFacts(bytes).max, 0), unit);
  if (most > 16 * piece)
    return ptogpu::buildFor(c.b, c.index(0), bytes, piece / 16,
                            [&](Int start) { copyPiece(start, piece / 16); });
  for (int64_t start = 0, size = 0; start < most; start += size) {
    size = std::min(most - start, piece);
    if (isLoad && size > kGranule)
      size =
          llvm::alignDown(size, size > 4 * kGranule ? 4 * kGranule : kGranule);
    copyPiece(c.index(start), size);
  }
}

static void lower(Converter &c, CopyOpInterface op) {
  if (!op.getBurstCount())
    return copyBurst(c, op, c.index(0), c.index(0));
  Int globalStride = Int(c.b, op.getSrcStride()).toIndex();
  Int localStride = Int(c.b, op.getDstStride()).toIndex();
  if (!isGlobal(op.getSrc()))
    std::swap(globalStride, localStride);
  ptogpu::buildFor(c.b, c.index(0), Int(c.b, op.getBurstCount()).toIndex(), 1,
                   [&](Int burst) {
                     Int globalBytes = burst * globalStride;
                     copyBurst(c, op, globalBytes, burst * localStride);
                   });
}

std::optional<LogicalResult> pto::lowerGlobalOp(Converter &c, Operation *op) {
  std::optional<LogicalResult> result = success();
  TypeSwitch<Operation *>(op)
      .Case<TLoadOp, TStoreOp, LoadScalarOp, StoreScalarOp, CopyOpInterface>(
          [&](auto op) { lower(c, op); })
      .Default([&](Operation *) { result.reset(); });
  return result;
}
