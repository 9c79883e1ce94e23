//===- DmaCopy.cpp - Lower copies between pointers ------------------------===//

#include "Partition.h"

#include "Dialect/PTOGPU/Analysis/LinearForm.h"

#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::pto;
using ptogpu::getFacts;
using ptogpu::WindowOp;

/// The largest value of a length or count, on the view that computing it in 64
/// bits does not overflow: `min(n - start, 1024) * 4` is at most 4096.
static int64_t getMost(Value value, Operation *copy) {
  int64_t most = ptogpu::getFactsAt(value, copy).max;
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
  Operation *op;
  bool isLoad;
  std::optional<AtomicMode> atomic;
  Value base, local;
  Int bytes, count, globalStart, globalStride, localStride;
  /// The widest element, of up to four bytes, that all of those are made of.
  int64_t unit = 4;
};
} // namespace

DmaCopy::DmaCopy(Converter &c, CopyOpInterface op)
    : c(c), op(op), isLoad(isGlobalPointer(op.getSrc().getType())),
      atomic(getAtomicMode(op)), local(isLoad ? op.getDst() : op.getSrc()) {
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
  if (atomic)
    unit = getElementBits(atomic->type) / 8;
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
  store(c, c.read(matrix, shape), window, atomic);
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
  int64_t piece = getMaxPiece(c),
          most = llvm::alignDown(getMost(bytes, op), unit);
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
  if (pitch <= 0 || pitch > getMaxPiece(c) / 2 || getMost(bytes, op) > pitch)
    return ptogpu::buildFor(c.b, c.index(0), count, 1,
                            [&](Int burst) { copyBurst(burst); });

  int64_t most = getMost(count, op);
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

void pto::lowerDmaCopy(Converter &c, CopyOpInterface op) {
  DmaCopy(c, op).lower();
}
