//===- MxFormats.cpp - Quantize to MX formats, and back -------------------===//

#include "Lowering.h"

#include "Dialect/PTOGPU/Analysis/MxLayouts.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ptogpu;

static constexpr int kF32Mantissa = 23;
static constexpr int64_t kF32Infinity = 0x7F800000;

namespace {
/// Converts a lane's values, in an order that keeps each block together. A
/// scale is an `i32` with its bits where an f32 has its exponent.
class Codec {
public:
  Codec(Lowering &l, MxTiles tiles);

  bool hasExpectedLayouts() const;
  void quantize();
  void dequantize();

private:
  Int findLargestExponent(const Registers &values, int64_t first);
  Registers saturate(const Registers &values, ArrayRef<Value> scales);
  Registers multiply(const Registers &values, ArrayRef<Value> factors);
  Registers narrowPairs(const Registers &values, ArrayRef<Value> scales);
  Registers widenPairs(const Registers &elements, ArrayRef<Value> scales);
  Value convertPair(Type to, Type from, Type result, ValueRange operands,
                    StringRef selector, int64_t pair);
  int64_t getPairsPerWord(const Registers &registers) const {
    return std::gcd(registers.size() / 2, 16 / getBits(narrow));
  }
  Value toF32(Value bits) { return bitcast(b, bits, f32); }

  Lowering &l;
  ImplicitLocOpBuilder &b;
  MxTiles tiles;
  FloatType f32, wide, narrow;
  /// The largest element, as the bits of an f32.
  int64_t largest;
  const Layout &layout;
  /// Of the register digits: here, and in the tile of elements once unpacked.
  Digits order, elementOrder;
  /// The values of a block that one lane holds.
  int64_t perBlock;
};
} // namespace

Codec::Codec(Lowering &l, MxTiles tiles)
    : l(l), b(l.b), tiles(tiles), f32(b.getF32Type()),
      wide(cast<FloatType>(getElementTypeOrSelf(tiles.values))),
      narrow(dyn_cast<FloatType>(getElementTypeOrSelf(tiles.elements))),
      layout(*findLayout(tiles.values)), elementOrder(layout.registers) {
  if (tiles.getPacking() == 2) {
    narrow = b.getType<Float4E2M1FNType>();
    elementOrder = moveToFront(elementOrder, Digit::along(1, 1));
  }
  largest = llvm::bit_cast<uint32_t>(
      APFloat::getLargest(narrow.getFloatSemantics()).convertToFloat());
  Digits block;
  for (int64_t stride = 1; stride < MmaOp::kScaleBlock; stride *= 2)
    if (llvm::is_contained(layout.registers, Digit::along(1, stride)))
      block.push_back(Digit::along(1, stride));
  order = moveToFront(layout.registers, block);
  perBlock = countIndices(block);
}

bool Codec::hasExpectedLayouts() const {
  auto expected = MxLayouts::get(layout, tiles.getPacking());
  return expected && expected->elements == *findLayout(tiles.elements) &&
         expected->scales == *findLayout(tiles.scales);
}

static StringRef getInstructionName(Type type) {
  if (type.getIntOrFloatBitWidth() <= 8)
    return isa<Float4E2M1FNType>(type) ? "fp4"
           : isa<Float8E5M2Type>(type) ? "bf8"
                                       : "fp8";
  return type.isF32() ? "f32" : type.isF16() ? "f16" : "bf16";
}

/// `pair` is the place of the narrow pair in its register.
Value Codec::convertPair(Type to, Type from, Type result, ValueRange operands,
                         StringRef selector, int64_t pair) {
  OperationState state(b.getLoc(),
                       ("rocdl.cvt.scalef32.pk." + getInstructionName(to) +
                        "." + getInstructionName(from))
                           .str());
  state.addOperands(operands);
  state.addTypes(result);
  if (narrow.getWidth() == 4)
    state.addAttribute((selector + "SelIndex").str(),
                       b.getI32IntegerAttr(pair));
  else
    state.addAttribute((selector + "LoHiSel").str(), b.getBoolAttr(pair));
  return b.create(state)->getResult(0);
}

/// Each f32 times the factor of its block.
Registers Codec::multiply(const Registers &values, ArrayRef<Value> factors) {
  SmallVector<Value> products = values.getAll(b);
  for (auto [index, value] : llvm::enumerate(products))
    value = arith::MulFOp::create(b, value, toF32(factors[index / perBlock]));
  return {f32, products};
}

//===----------------------------------------------------------------------===//
// Quantizing
//===----------------------------------------------------------------------===//

/// The exponent field of the largest magnitude of a block, as an f32. That of
/// NaN is the largest of all.
Int Codec::findLargestExponent(const Registers &values, int64_t first) {
  Value most;
  if (wide.isF32()) {
    for (int64_t index = first; index < first + perBlock; ++index) {
      Value size = math::AbsFOp::create(b, values.get(b, index));
      most = most ? arith::MaximumFOp::create(b, most, size) : size;
    }
  } else {
    // Magnitudes compare as integers do, and those two at a time.
    Type halves = VectorType::get(2, b.getI16Type());
    for (int64_t index = first; index < first + perBlock; index += 2) {
      Int pair(b, bitcast(b, values.getRun(b, index, 2), b.getI32Type()));
      Value sizes = bitcast(b, pair & 0x7FFF7FFF, halves);
      most = most ? arith::MaxUIOp::create(b, most, sizes) : sizes;
    }
    Value low = extractBits(b, most, 0, 16);
    most = arith::MaxUIOp::create(b, low, extractBits(b, most, 16, 16));
    most = arith::ExtFOp::create(b, f32, bitcast(b, most, wide));
  }
  Int exponent = Int(b, bitcast(b, most, b.getI32Type())) & kF32Infinity;
  return {b, combineLanes(l, arith::AtomicRMWKind::maxu, exponent, layout,
                          *findLayout(tiles.scales))};
}

/// Limits values to what their scale can reach. The conversions to 8 bits would
/// overflow instead.
Registers Codec::saturate(const Registers &values, ArrayRef<Value> scales) {
  SmallVector<Value> limited = convertFloats(l, values, wide, f32).getAll(b);
  for (auto [block, scale] : llvm::enumerate(scales)) {
    Value high = toF32(Int(b, scale) + (largest - (127 << kF32Mantissa)));
    Value low = arith::NegFOp::create(b, high);
    for (Value &value :
         MutableArrayRef(limited).slice(block * perBlock, perBlock))
      value = ROCDL::FMed3Op::create(b, f32, value, low, high);
  }
  return {f32, limited};
}

Registers Codec::narrowPairs(const Registers &values, ArrayRef<Value> scales) {
  Type from = values.getElementType();
  Type word = b.getI32Type();
  if (narrow.getWidth() == 8)
    word = VectorType::get(2, b.getI16Type());
  int64_t pairs = getPairsPerWord(values);
  SmallVector<Value> words(values.size() / 2 / pairs,
                           LLVM::PoisonOp::create(b, word));
  for (int64_t first = 0; first < values.size(); first += 2) {
    Value &packed = words[first / 2 / pairs];
    SmallVector<Value> operands = {packed};
    if (from.isF32())
      operands.append({values.get(b, first), values.get(b, first + 1)});
    else
      operands.push_back(
          bitcast(b, values.getRun(b, first, 2), VectorType::get(2, from)));
    operands.push_back(toF32(scales[first / perBlock]));
    packed =
        convertPair(narrow, from, word, operands, "dst", first / 2 % pairs);
  }
  for (Value &packed : words)
    packed = extractBits(b, bitcast(b, packed, b.getI32Type()), 0,
                         2 * pairs * narrow.getWidth());
  return {narrow, words};
}

void Codec::quantize() {
  Registers values = l.get(tiles.values).reorder(b, layout.registers, order);
  int64_t emax = (largest & kF32Infinity) - (127 << kF32Mantissa);
  SmallVector<Value> scales, bytes;
  for (int64_t first = 0; first < values.size(); first += perBlock) {
    Int exponent = findLargestExponent(values, first);
    Int scale(b, LLVM::USubSat::create(b, exponent, l.i32(emax)));
    scales.push_back(scale);
    scale = exponent.eq(kF32Infinity).select(exponent, scale);
    bytes.push_back((scale >> kF32Mantissa).cast(b.getI8Type()));
  }
  l.set(tiles.scales, {b.getI8Type(), bytes});

  Registers elements;
  if (l.kernel.chip.hasScaledConversions) {
    elements = narrowPairs(
        narrow.getWidth() == 8 ? saturate(values, scales) : values, scales);
  } else {
    auto inverses = llvm::map_to_vector(scales, [&](Value scale) {
      return (l.i32(2 * 127 << kF32Mantissa) - scale).get();
    });
    elements = convertFloats(l, multiply(saturate(values, scales), inverses),
                             f32, narrow);
    elements = {narrow, elements.getRuns(b, tiles.getPacking(), b.getI8Type())};
  }
  l.set(tiles.elements,
        elements.reorder(b, order, elementOrder).reinterpret(b.getI8Type()));
}

//===----------------------------------------------------------------------===//
// Dequantizing
//===----------------------------------------------------------------------===//

Registers Codec::widenPairs(const Registers &elements, ArrayRef<Value> scales) {
  int64_t pairs = getPairsPerWord(elements);
  Type raw = b.getIntegerType(2 * pairs * narrow.getWidth());
  SmallVector<Value> values;
  for (Value packed : elements.getRuns(b, 2 * pairs, raw)) {
    Value word = Int(b, packed).cast(b.getI32Type(), /*isSigned=*/false);
    for (int64_t pair = 0; pair < pairs; ++pair)
      values.push_back(convertPair(
          wide, narrow, VectorType::get(2, wide),
          {word, toF32(scales[2 * values.size() / perBlock])}, "src", pair));
  }
  return {wide, values};
}

void Codec::dequantize() {
  Registers elements =
      l.get(tiles.elements).reinterpret(narrow).reorder(b, elementOrder, order);
  SmallVector<Value> scales = l.get(tiles.scales).getAll(b);
  for (Value &scale : scales)
    scale = Int(b, scale).cast(b.getI32Type(), /*isSigned=*/false)
            << kF32Mantissa;

  Registers values;
  if (l.kernel.chip.hasScaledConversions) {
    values = widenPairs(elements, scales);
  } else {
    // The least scale and NaN both need the top bit of the mantissa.
    for (Value &scale : scales) {
      Int bits(b, scale);
      Int isExtreme = bits.eq(0);
      isExtreme = isExtreme | bits.eq(kF32Infinity);
      scale = isExtreme.select(bits | 1 << (kF32Mantissa - 1), bits);
    }
    values = convertFloats(
        l, multiply(convertFloats(l, elements, narrow, f32), scales), f32,
        wide);
  }
  l.set(tiles.values, values.reorder(b, order, layout.registers));
}

static LogicalResult lowerWith(Lowering &l, Operation *op,
                               void (Codec::*convert)()) {
  Codec codec(l, *MxTiles::get(op));
  if (!codec.hasExpectedLayouts())
    return emitLayoutMismatch(op);
  (codec.*convert)();
  return success();
}

LogicalResult ptogpu::lowerOp(Lowering &l, QuantizeOp op) {
  return lowerWith(l, op, &Codec::quantize);
}

LogicalResult ptogpu::lowerOp(Lowering &l, DequantizeOp op) {
  return lowerWith(l, op, &Codec::dequantize);
}
