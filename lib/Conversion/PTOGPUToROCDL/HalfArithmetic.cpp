//===- HalfArithmetic.cpp - Compute on pairs of f16 -----------------------===//
//
// Ops on tiles of f16 are defined in f32, and then rounded. An f32 has more
// than twice the bits, so one sum or product rounds just as it would in f16.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ptogpu;

static Value findHalfSource(Value value) {
  auto widening = value.getDefiningOp<arith::ExtFOp>();
  return widening && getElementTypeOrSelf(widening.getIn()).isF16()
             ? widening.getIn()
             : nullptr;
}

/// The elements of a tile of f32 in f16, if they have come from that.
static std::optional<Registers> getHalves(Lowering &l, Value tile) {
  Value source = findHalfSource(tile);
  if (source)
    return l.get(source);
  APFloat number(0.0F);
  if (auto splat = tile.getDefiningOp<SplatOp>()) {
    source = findHalfSource(splat.getValue());
  } else if (bool isRounded = true;
             matchPattern(tile, m_ConstantFloat(&number))) {
    number.convert(APFloat::IEEEhalf(), APFloat::rmNearestTiesToEven,
                   &isRounded);
    if (!isRounded)
      source = arith::ConstantFloatOp::create(l.b, l.b.getF16Type(), number);
  }
  if (!source)
    return std::nullopt;
  return Registers(
      source.getType(),
      SmallVector<Value>(findLayout(tile)->getNumRegisters(), source));
}

bool ptogpu::lowerHalfArithmetic(Lowering &l, arith::TruncFOp op) {
  Operation *wide = op.getIn().getDefiningOp();
  Type half = l.b.getF16Type();
  if (!isa_and_present<arith::AddFOp, arith::SubFOp, arith::MulFOp,
                       arith::MaximumFOp, arith::MinimumFOp, arith::NegFOp,
                       math::AbsFOp>(wide) ||
      op.getRoundingmode() || getElementTypeOrSelf(op) != half ||
      !getElementTypeOrSelf(op.getIn()).isF32() ||
      findLayout(op)->getNumRegisters() % 2 != 0)
    return false;
  Type pair = VectorType::get(2, half);
  SmallVector<SmallVector<Value>> operands;
  for (Value operand : wide->getOperands()) {
    std::optional<Registers> halves = getHalves(l, operand);
    if (!halves)
      return false;
    operands.push_back(halves->getRuns(l.b, 2, pair));
  }
  l.set(op, {half, applyToRuns(l.b, wide, operands, pair)});
  return true;
}
