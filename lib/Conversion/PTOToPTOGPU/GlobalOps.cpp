//===- GlobalOps.cpp - Lower the ops that access GM -----------------------===//

#include "Converter.h"

#include "Dialect/PTOGPU/Analysis/LinearForm.h"
#include "Dialect/PTOGPU/Utils/Geometry.h"
#include "pto/Dialect/PTO/IR/QuantOps.h"
#include "pto/Dialect/PTO/IR/TileOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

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

static Value load(Converter &c, WindowOp window, Coord shape, Type element) {
  if (!ptogpu::prefersTransposed(window, shape))
    return ptogpu::LoadOp::create(
        c.b, RankedTensorType::get(shape, getCarrierType(element)), window);
  return ptogpu::TransposeOp::create(
      c.b, load(c, ptogpu::createTransposed(c.b, window), {shape[1], shape[0]},
                element));
}

static void store(Converter &c, Value tile, WindowOp window) {
  if (ptogpu::prefersTransposed(window, ptogpu::getShape(tile))) {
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

static void lower(Converter &c, TStoreFpOp op) {
  TileType type = op.getSrc().getType();
  Type f32 = c.b.getF32Type();
  Value scales = convert(c.b, c.read(op.getScales(), {1, type.getCols()}),
                         op.getScales().getType().getElementType(), f32);
  Partition partition(c, op.getDst(), type);
  partition.forEachMatrix(
      c.getTile(op.getSrc()), type.getShape(),
      [&](WindowOp window, const TileRef &part, Coord shape) {
        Value tile = convert(c.b, c.read(part, shape, !partition.isOneMatrix()),
                             type.getElementType(), f32);
        tile =
            apply(c.b, ElementFn::Mul, {tile, c.broadcast(scales, shape)}, f32);
        store(c,
              convert(c.b, tile, f32, op.getDst().getType().getElementType()),
              window);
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

/// The largest value of a length or count, on the view that computing it in 64
/// bits does not overflow: `min(n - start, 1024) * 4` is at most 4096.
static int64_t getMost(Value value) {
  int64_t most = getFacts(value).max;
  ptogpu::LinearForm form = ptogpu::LinearForm::of(value);
  if (form.terms.size() == 1 && form.terms.front().second > 0) {
    auto [term, factor] = form.terms.front();
    most = std::min(
        most, llvm::checkedMulAdd(getFacts(term).max, factor, form.constant)
                  .value_or(most));
  }
  return std::max<int64_t>(most, 0);
}

namespace {
/// Moves bytes as matrices whose shape is known at compile time.
class DmaCopy {
public:
  DmaCopy(Converter &c, CopyOpInterface op);
  void lower();

private:
  void copyBurst(Int burst);
  /// Copies `extent` (bursts, bytes) of a matrix of `shape` in the buffer.
  void copyMatrix(Int globalBytes, Int localBytes, Coord shape, IntPair extent);

  Converter &c;
  bool isLoad;
  Value base, local;
  Int bytes, count, globalStart, globalStride, localStride;
  /// The widest element, of up to four bytes, that all of those are made of.
  int64_t unit = 4;
};
} // namespace

DmaCopy::DmaCopy(Converter &c, CopyOpInterface op)
    : c(c), isLoad(isGlobal(op.getSrc())),
      local(isLoad ? op.getDst() : op.getSrc()) {
  auto get = [&](Value operand, int64_t otherwise) {
    return operand ? Int(c.b, operand).toIndex() : c.index(otherwise);
  };
  bytes = get(op.getBytes(), 0);
  count = get(op.getBurstCount(), 1);
  globalStride = get(isLoad ? op.getSrcStride() : op.getDstStride(), 0);
  localStride = get(isLoad ? op.getDstStride() : op.getSrcStride(), 0);

  Value global = isLoad ? op.getSrc() : op.getDst();
  SmallVector<Value> parts = c.getParts(global);
  base = parts[0];
  globalStart = toBytes(Int(c.b, parts[1]),
                        cast<PtrType>(global.getType()).getElementType());
  for (Int part : {bytes, globalStart, globalStride, localStride})
    unit = getFacts(part).getAlignment(unit);
}

void DmaCopy::copyMatrix(Int globalBytes, Int localBytes, Coord shape,
                         IntPair extent) {
  auto toUnits = [&](Int n) { return n.apply<arith::DivSIOp>(unit); };
  Int rows = extent[0].clamp(0, shape[0]);
  Int cols = toUnits(extent[1].clamp(0, shape[1]));
  shape[1] /= unit;
  WindowOp window =
      createWindow(c, base, toUnits(globalStart + globalBytes),
                   {rows, shape[0] == 1 ? c.index(0) : toUnits(globalStride),
                    c.index(0), rows},
                   {cols, c.index(1), c.index(0), cols});

  Type element = c.b.getIntegerType(8 * unit);
  TileRef matrix = c.getRow(local, localBytes, element, shape[1]);
  matrix.root = TileType::get(AddressSpace::Vec, element, shape[0], shape[1]);
  matrix = matrix.withValid({rows, cols});
  if (isLoad)
    return c.write(load(c, window, shape, element), matrix);
  if (rows.getConstant() != shape[0] || cols.getConstant() != shape[1])
    c.allowOverhang(local, matrix.root.getSizeInBytes());
  store(c, c.read(matrix, shape), window);
}

/// The most that one matrix holds: 16 wide accesses of each lane.
static int64_t getMaxPiece(Converter &c) {
  return 16 * ptogpu::kWaveSize * 16 * c.waves;
}

void DmaCopy::copyBurst(Int burst) {
  Int globalBytes = burst * globalStride, localBytes = burst * localStride;
  auto copyPiece = [&](Int start, int64_t size) {
    copyMatrix(globalBytes + start, localBytes + start, {1, size},
               {c.index(1), bytes - start});
  };
  // The least that a direct load moves.
  constexpr int64_t kGranule = 4 * ptogpu::kWaveSize;
  int64_t piece = getMaxPiece(c), most = llvm::alignDown(getMost(bytes), unit);
  if (most > 16 * piece)
    return ptogpu::buildFor(c.b, c.index(0), bytes, piece / 4,
                            [&](Int start) { copyPiece(start, piece / 4); });
  for (int64_t start = 0, size = 0; start < most; start += size) {
    size = std::min(most - start, piece);
    if (isLoad && size > kGranule)
      size =
          llvm::alignDown(size, size > 4 * kGranule ? 4 * kGranule : kGranule);
    copyPiece(c.index(start), size);
  }
}

void DmaCopy::lower() {
  if (count.getConstant() == 1)
    return copyBurst(c.index(0));
  // Bursts that are rows of a matrix are in flight together.
  int64_t pitch = localStride.getConstant().value_or(0);
  if (pitch <= 0 || pitch > getMaxPiece(c) / 2 || getMost(bytes) > pitch)
    return ptogpu::buildFor(c.b, c.index(0), count, 1,
                            [&](Int burst) { copyBurst(burst); });

  int64_t most = getMost(count);
  int64_t rows = std::clamp<int64_t>(most, 1, getMaxPiece(c) / pitch);
  auto copyRows = [&](Int first) {
    copyMatrix(first * globalStride, first * pitch, {rows, pitch},
               {count - first, bytes});
  };
  if (most > 8 * rows)
    return ptogpu::buildFor(c.b, c.index(0), count, rows, copyRows);
  for (int64_t first = 0; first < most; first += rows)
    copyRows(c.index(first));
}

static void lower(Converter &c, CopyOpInterface op) { DmaCopy(c, op).lower(); }

std::optional<LogicalResult> pto::lowerGlobalOp(Converter &c, Operation *op) {
  std::optional<LogicalResult> result = success();
  TypeSwitch<Operation *>(op)
      .Case<TLoadOp, TStoreOp, TStoreFpOp, LoadScalarOp, StoreScalarOp,
            CopyOpInterface>([&](auto op) { lower(c, op); })
      .Default([&](Operation *) { result.reset(); });
  return result;
}
