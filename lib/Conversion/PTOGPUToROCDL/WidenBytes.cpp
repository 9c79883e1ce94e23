//===- WidenBytes.cpp - From 8 bits to 16, without any rounding -----------===//
//
// Weights and caches of bytes are converted on every trip, so these few
// instructions set the pace of their loops. All are exact.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// The bytes that `selection` numbers among those of `low` and then `high`.
static Value permuteBytes(Lowering &l, Value high, Value low,
                          int32_t selection) {
  return LLVM::CallIntrinsicOp::create(l.b, l.b.getI32Type(),
                                       l.b.getStringAttr("llvm.amdgcn.perm"),
                                       ValueRange{high, low, l.i32(selection)})
      .getResult(0);
}

/// The upper half of its f32 holds all of a byte. Rounding takes a chip without
/// an instruction for that several steps.
static SmallVector<Value, 2> widenToBf16(Lowering &l, Int word, bool isSigned) {
  ImplicitLocOpBuilder &b = l.b;
  auto widen = [&](int64_t byte) {
    Int top = word << (24 - 8 * byte);
    Int extended = isSigned ? top.apply<arith::ShRSIOp>(24) : top >> 24;
    Value wide = arith::SIToFPOp::create(b, b.getF32Type(), extended);
    return bitcast(b, wide, b.getI32Type());
  };
  SmallVector<Value, 2> pairs;
  for (int64_t byte : {0, 2}) {
    Value low = widen(byte), high = widen(byte + 1);
    pairs.push_back(bitcast(b, permuteBytes(l, high, low, 0x07060302),
                            VectorType::get(2, b.getBF16Type())));
  }
  return pairs;
}

/// A byte as the low bits of 1024 in f16 is added to that.
static SmallVector<Value, 2> widenToF16(Lowering &l, Int word, bool isSigned) {
  ImplicitLocOpBuilder &b = l.b;
  auto pair = VectorType::get(2, b.getF16Type());
  if (isSigned)
    word = word ^ int32_t(0x80808080);
  SmallVector<Value, 2> pairs;
  for (int32_t bytes : {0x04010400, 0x04030402}) {
    Value joined = permuteBytes(l, l.i32(0x64), word, bytes);
    pairs.push_back(arith::SubFOp::create(
        b, bitcast(b, joined, pair),
        createFloat(b, pair, isSigned ? 1024 + 128 : 1024)));
  }
  return pairs;
}

template <typename FromE4M3, typename FromE5M2>
static SmallVector<Value, 2> widenFloats(Lowering &l, Int word, Type from,
                                         Type to) {
  auto pair = VectorType::get(2, to);
  Value one = createFloat(l.b, l.b.getF32Type(), 1);
  SmallVector<Value, 2> pairs;
  for (bool isHigh : {false, true})
    pairs.push_back(
        isa<Float8E5M2Type>(from)
            ? FromE5M2::create(l.b, pair, word, one, isHigh).getResult()
            : FromE4M3::create(l.b, pair, word, one, isHigh).getResult());
  return pairs;
}

bool ptogpu::lowerWidenedBytes(Lowering &l, Operation *op) {
  if (!isa<arith::ExtFOp, arith::SIToFPOp, arith::UIToFPOp>(op) ||
      !op->hasOneUse() || !isTile(op->getResult(0)))
    return false;
  auto truncation = dyn_cast<arith::TruncFOp>(*op->user_begin());
  if (!truncation || truncation->getBlock() != op->getBlock() ||
      findLayout(truncation) != findLayout(op->getResult(0)))
    return false;
  const Registers &bytes = l.get(op->getOperand(0));
  Type from = getElementTypeOrSelf(op->getOperand(0)),
       to = getElementTypeOrSelf(truncation);
  const Chip &chip = l.kernel.chip;
  bool hasInstructions =
      from.isInteger(8)
          ? to.isF16() || (to.isBF16() && !chip.hasBf16Conversion)
          : isa<Float8E4M3FNType, Float8E5M2Type>(from) &&
                (to.isF16() || to.isBF16()) && chip.hasScaledConversions;
  if (!hasInstructions || bytes.size() % 4 != 0)
    return false;

  SmallVector<Value> pairs;
  for (Value four : bytes.getRuns(l.b, 4, l.b.getI32Type())) {
    Int word(l.b, four);
    pairs.append(
        from.isInteger() ? (to.isF16() ? widenToF16 : widenToBf16)(
                               l, word, isa<arith::SIToFPOp>(op))
        : to.isF16()
            ? widenFloats<ROCDL::CvtScaleF32PkF16Fp8Op,
                          ROCDL::CvtScaleF32PkF16Bf8Op>(l, word, from, to)
            : widenFloats<ROCDL::CvtScaleF32PkBf16Fp8Op,
                          ROCDL::CvtScaleF32PkBf16Bf8Op>(l, word, from, to));
  }
  // The truncation then has nothing left to do.
  l.set(op->getResult(0), {to, pairs});
  return true;
}
