//===- Mfma.cpp - The matrix instructions and the layouts they need -------===//

#include "Mfma.h"

#include "Recipe.h"

#include "Streams.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// The name that instructions have for an 8-bit float, if the chip has it.
static StringRef getFp8Name(Type type, const Chip &chip) {
  if (chip.hasOcpFp8 ? isa<Float8E4M3FNType>(type)
                     : isa<Float8E4M3FNUZType>(type))
    return "fp8";
  if (chip.hasOcpFp8 ? isa<Float8E5M2Type>(type)
                     : isa<Float8E5M2FNUZType>(type))
    return "bf8";
  return "";
}

static FailureOr<Mfma> refuse(MmaOp op, const Chip &chip) {
  Type lhs = getElementTypeOrSelf(op.getLhs());
  InFlightDiagnostic diag = emitError(op.getLoc()) << chip.name;
  if (op.isScaled() && !chip.hasScaledMfma)
    return diag << " has no block-scaled (MX) matrix instruction; compile for "
                << pto::amdgpu::getChips().front().name;
  diag << " has no matrix instruction for " << lhs << " times "
       << getElementTypeOrSelf(op.getRhs()) << " into "
       << getElementTypeOrSelf(op.getType());
  if (isa<FloatType>(lhs) && lhs.getIntOrFloatBitWidth() == 8)
    diag << "; its 8-bit floats are "
         << (chip.hasOcpFp8 ? "f8E4M3FN and f8E5M2"
                            : "f8E4M3FNUZ and f8E5M2FNUZ");
  return diag;
}

FailureOr<Mfma> Mfma::select(MmaOp op, const Chip &chip) {
  // In the order of the instruction's operands.
  Type first = getElementTypeOrSelf(op.getFactor(op.getExchanged()));
  Type second = getElementTypeOrSelf(op.getFactor(!op.getExchanged()));
  Type sum = getElementTypeOrSelf(op.getType());
  int64_t size = op.getSize();
  auto make = [&](StringRef kind, int64_t kPerLane, const Twine &suffix) {
    return Mfma{llvm::formatv("rocdl.mfma.{0}.{1}x{1}x{2}{3}", kind, size,
                              kPerLane * kWaveSize / size, suffix.str()),
                size, kPerLane};
  };
  auto isWide = [&](int64_t kPerLane) {
    return chip.hasWideMfma && op.getK() % (kPerLane * kWaveSize / size) == 0;
  };
  Mfma f8f6f4 = make("scale.f32", 32, ".f8f6f4");
  f8f6f4.isF8F6F4 = true;

  if (op.isScaled()) {
    auto isMx = [&](Type type) {
      return isa<Float4E2M1FNType>(type) || type.isInteger(8) ||
             !getFp8Name(type, chip).empty();
    };
    if (chip.hasScaledMfma && isMx(first) && isMx(second) && sum.isF32())
      return f8f6f4;
    return refuse(op, chip);
  }
  StringRef firstFp8 = getFp8Name(first, chip);
  StringRef secondFp8 = getFp8Name(second, chip);
  if (!firstFp8.empty() && !secondFp8.empty() && sum.isF32())
    return chip.hasScaledMfma && op.getK() % f8f6f4.getK() == 0
               ? f8f6f4
               : make("f32", 8, "." + firstFp8 + "." + secondFp8);
  if (first != second)
    return refuse(op, chip);
  if (first.isInteger(8) && sum.isInteger(32))
    return make("i32", isWide(16) ? 16 : 8, ".i8");
  if (first.isF32() && sum.isF32())
    return make("f32", 1, "f32");
  if (first.isF16() && sum.isF32())
    return isWide(8) ? make("f32", 8, ".f16") : make("f32", 4, "f16");
  if (first.isBF16() && sum.isF32())
    return isWide(8) ? make("f32", 8, ".bf16") : make("f32", 4, "bf16.1k");
  return refuse(op, chip);
}

//===----------------------------------------------------------------------===//
// Accumulators
//===----------------------------------------------------------------------===//

SmallVector<Coord> ptogpu::listWaveGrids(MmaOp op, int64_t waves) {
  SmallVector<Coord> grids;
  std::optional<unsigned> unshared = getUnsharedSide(op);
  for (int64_t rows = 1; rows <= waves; rows *= 2)
    if (!unshared || rows == (unshared == 0U ? waves : 1))
      grids.push_back({rows, waves / rows});
  return grids;
}

/// The MFMAs of a wave along each dimension.
static Coord countRepeats(MmaOp op, Coord grid) {
  return {llvm::divideCeilSigned(getShape(op)[0], op.getSize() * grid[0]),
          llvm::divideCeilSigned(getShape(op)[1], op.getSize() * grid[1])};
}

/// A lane's first four results are adjacent along this dimension.
static unsigned getRunDim(MmaOp op) { return op.getExchanged() ? 1 : 0; }

Coord ptogpu::chooseWaveGrid(MmaOp op, const Kernel &kernel,
                             bool keepRowsWhole) {
  // Each wave that shares a factor converts it again. The four pairs that a
  // lane passes take as many instructions as an MFMA has slots. But to spare
  // that, a wave may have to hold all of the other factor.
  constexpr int64_t kMaxHeldElements = 512 * kWaveSize;
  Coord conversions = {};
  for (unsigned side : {0, 1})
    if (std::optional<Recipe> recipe = findConversion(op, side);
        recipe && getShape(op)[1 - side] * op.getK() <= kMaxHeldElements)
      conversions[side] = recipe->estimateCost(kernel.chip);
  // Least padding first, unless LDS would then set the pace; then a square,
  // which reads the fewest factors.
  auto getCost = [&](Coord grid) -> std::array<int64_t, 5> {
    Coord each = countRepeats(op, grid);
    int64_t products = each[0] * each[1], reads = each[0] + each[1];
    int64_t work =
        products + each[0] * conversions[0] + each[1] * conversions[1];
    return {keepRowsWhole ? products : std::max(work, reads * 3 / 2), products,
            keepRowsWhole ? grid[1] : 0,
            op.getSize() == 16 && each[getRunDim(op)] % op.getInterleave() != 0,
            reads};
  };
  SmallVector<Coord> grids = listWaveGrids(op, kernel.waves);
  return *llvm::min_element(
      grids, [&](Coord x, Coord y) { return getCost(x) < getCost(y); });
}

Layout ptogpu::getAccumulatorLayout(MmaOp op, Coord grid) {
  int64_t size = op.getSize(), interleave = op.getInterleave();
  unsigned runDim = getRunDim(op), laneDim = 1 - runDim;
  Coord repeats = countRepeats(op, grid);
  Layout layout;
  appendSteps(layout.registers, runDim, 1, 4);
  appendSteps(layout.lanes, laneDim, 1, size);
  if (size == 16) {
    interleave = std::gcd(interleave, repeats[runDim]);
    appendSteps(layout.lanes, runDim, 4 * interleave, 4);
    appendSteps(layout.registers, runDim, 4, interleave);
    appendSteps(layout.registers, runDim, size * interleave,
                repeats[runDim] / interleave);
  } else {
    appendSteps(layout.lanes, runDim, 4 * interleave, 2);
    appendSteps(layout.registers, runDim, 4, interleave);
    appendSteps(layout.registers, runDim, 8 * interleave, 4 / interleave);
    appendSteps(layout.registers, runDim, size, repeats[runDim]);
  }
  appendSteps(layout.registers, laneDim, size, repeats[laneDim]);
  for (unsigned dim : {1, 0})
    appendSteps(layout.waves, dim, size * repeats[dim], grid[dim]);
  return layout;
}

//===----------------------------------------------------------------------===//
// Factors
//===----------------------------------------------------------------------===//

namespace {
/// The part of a factor's layout that runs along k, as digits of dimension 0.
struct KOrder {
  Digits registers, lanes;
};
} // namespace

/// Joins `order` with the rows (`side` 0) or columns that a lane must supply
/// for its results to land as `accumulator` says.
static Layout combine(const KOrder &order, unsigned side, const Mfma &mfma,
                      const Layout &accumulator) {
  Layout layout = {order.registers, order.lanes, {}};
  if (side == 0)
    layout = layout.transposed();

  ArrayRef<Digit> registers = accumulator.registers, lanes = accumulator.lanes;
  unsigned sizeBits = llvm::Log2_64(mfma.size);
  unsigned resultBits = llvm::Log2_64(mfma.getNumResults());
  Digits low;
  if (lanes.front().isAlong(side)) {
    llvm::append_range(low, lanes.take_front(sizeBits));
  } else {
    llvm::append_range(low, registers.take_front(2));
    llvm::append_range(low, lanes.drop_front(sizeBits));
    llvm::append_range(low, registers.slice(2, resultBits - 2));
  }
  layout.lanes.insert(layout.lanes.begin(), low.begin(), low.end());
  for (const Digit &digit : registers.drop_front(resultBits))
    if (digit.isAlong(side))
      layout.registers.push_back(digit);
  layout.waves = accumulator.collapsed(1 - side).waves;
  return layout;
}

/// The order of k in `layout`, if an instruction can take it.
static std::optional<KOrder> getOrder(Layout layout, unsigned side,
                                      const Mfma &mfma,
                                      const Layout &accumulator) {
  Layout kFirst = side == 0 ? layout.transposed() : layout;
  KOrder order;
  for (const Digit &digit : kFirst.registers)
    if (digit.isAlong(0))
      order.registers.push_back(digit);
  llvm::append_range(
      order.lanes, ArrayRef(kFirst.lanes).drop_front(llvm::Log2_64(mfma.size)));

  size_t elementBits = llvm::Log2_64(mfma.kPerLane);
  if (order.registers.size() < elementBits ||
      countIndices(ArrayRef(order.registers).take_front(elementBits)) !=
          mfma.kPerLane ||
      !llvm::all_of(order.lanes,
                    [](Digit digit) { return digit.isAlong(0); }) ||
      !combine(order, side, mfma, accumulator).hasSameOwners(layout))
    return std::nullopt;
  return order;
}

static bool isDequantized(Value factor) {
  while (auto transpose = factor.getDefiningOp<TransposeOp>())
    factor = transpose.getSource();
  return factor.getDefiningOp<DequantizeOp>();
}

/// Whether a factor is converted from elements of a byte.
static bool widensBytes(MmaOp op, unsigned side) {
  std::optional<Recipe> recipe = findConversion(op, side);
  return recipe && getElementBits(op.getFactor(side)) > 8 &&
         llvm::any_of(recipe->getInputs(), [](ProductOperand input) {
           return getElementBits(input.tile) == 8;
         });
}

FactorLayouts ptogpu::getFactorLayouts(MmaOp op, const Mfma &mfma,
                                       const Layout &accumulator,
                                       std::array<const Layout *, 2> held) {
  int64_t k = 0;
  for (unsigned side : {0, 1}) {
    k = std::max(k,
                 getShape(op.getFactor(side))[1 - side] * op.getPacking(side));
    if (op.isScaled())
      k = std::max(k,
                   getShape(op.getScale(side))[1 - side] * MmaOp::kScaleBlock);
  }

  FactorLayouts layouts;
  for (unsigned side : {0, 1}) {
    if (op.isScaled() || !held[side] || held[side]->getExtent(1 - side) < k)
      continue;
    if (auto order = getOrder(*held[side], side, mfma, accumulator)) {
      for (unsigned each : {0, 1})
        layouts.factors[each] = combine(*order, each, mfma, accumulator);
      return layouts;
    }
  }

  // A lane takes adjacent values of k for `joined` instructions in a row. Then
  // one read of LDS yields 16 bytes of a factor, or a register full of scales,
  // or a whole block to dequantize.
  int64_t steps = llvm::divideCeilSigned(k, mfma.getK());
  int64_t run = mfma.kPerLane, groups = kWaveSize / mfma.size;
  int64_t wanted = std::max<int64_t>(128 / getElementBits(op.getLhs()), run);
  // Lanes that load a factor themselves must fill a segment between them.
  bool isStreamed = getUnsharedSide(op).has_value();
  if (op.isScaled() && !isStreamed)
    wanted = 4 * run;
  else if (isDequantized(op.getLhs()) || isDequantized(op.getRhs()))
    wanted = MmaOp::kScaleBlock;
  else if (widensBytes(op, 0) || widensBytes(op, 1))
    wanted = ViewType::kChunkBytes;
  int64_t joined = std::gcd(steps, wanted / run);
  auto makeOrder = [&](int64_t run) {
    KOrder order;
    appendSteps(order.registers, 0, 1, run * joined);
    appendSteps(order.lanes, 0, run * joined, groups);
    appendSteps(order.registers, 0, run * joined * groups, steps / joined);
    return order;
  };

  for (unsigned side : {0, 1}) {
    KOrder order = makeOrder(run / op.getPacking(side));
    if (op.isScaled())
      layouts.scales[side] = combine(makeOrder(1), side, mfma, accumulator);
    // With 8-bit floats, two lanes share two blocks, half of each.
    if (mfma.isF8F6F4 &&
        getElementBits(op.getFactor(side)) / op.getPacking(side) == 8) {
      Digit &half = order.registers[llvm::Log2_64(run) - 1];
      order.lanes.insert(order.lanes.begin(), half);
      half = order.lanes.pop_back_val();
    }
    layouts.factors[side] = combine(order, side, mfma, accumulator);
  }
  return layouts;
}
