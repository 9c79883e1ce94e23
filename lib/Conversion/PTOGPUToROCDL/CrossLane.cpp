//===- CrossLane.cpp - Exchanges and reductions within a wave -------------===//

#include "Softmax.h"

#include "Dialect/PTOGPU/Utils/LaneSwap.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// The `i32` of the lane whose index differs in `bit`, through the LDS unit's
/// crossbar. That uses no LDS space.
static Value permuteThroughCrossbar(Lowering &l, Value word, unsigned bit) {
  Int address = (l.getLane() ^ (1 << bit)) * 4;
  return ROCDL::DsBpermuteOp::create(l.b, word.getType(), address, word);
}

std::pair<Value, Value> ptogpu::swapLanes(Lowering &l, Value x, Value y,
                                          unsigned bit) {
  ImplicitLocOpBuilder &b = l.b;
  if (!l.kernel.chip.hasLaneSwaps) {
    Int isUpper = (l.getLane() & (1 << bit)).ne(0);
    Value got = permuteThroughCrossbar(l, isUpper.select(x, y), bit);
    return {isUpper.select(got, x), isUpper.select(y, got)};
  }
  return createLaneSwap(b, x, y, bit);
}

/// This lane's `i32` and that of its partner across `bit`, in either order.
/// With `lowBitsAgree`, any lane of the partner's quad will do.
static std::pair<Value, Value> meetPartner(Lowering &l, Value word,
                                           unsigned bit, bool lowBitsAgree) {
  // quad_perm:[1,0,3,2], quad_perm:[2,3,0,1], row_half_mirror and row_ror:8.
  constexpr std::array<uint32_t, 4> kControls = {0xB1, 0x4E, 0x141, 0x128};
  if (bit >= 4 && l.kernel.chip.hasLaneSwaps)
    return swapLanes(l, word, word, bit);
  if (bit >= 4 || (bit == 2 && !lowBitsAgree))
    return {word, permuteThroughCrossbar(l, word, bit)};
  Value unused = LLVM::PoisonOp::create(l.b, word.getType());
  return {word,
          ROCDL::DPPUpdateOp::create(l.b, word.getType(), unused, word,
                                     kControls[bit], /*rowMask=*/0xF,
                                     /*bankMask=*/0xF, /*boundCtrl=*/true)};
}

Value ptogpu::combineLanes(Lowering &l, arith::AtomicRMWKind kind, Value value,
                           const Layout &from, const Layout &to) {
  ImplicitLocOpBuilder &b = l.b;
  bool lowBitsAgree = to.lanes[0].makesCopies() && to.lanes[1].makesCopies();
  for (unsigned bit = 0; bit < kLaneBits; ++bit) {
    if (from.lanes[bit].makesCopies() || !to.lanes[bit].makesCopies())
      continue;
    SmallVector<Value, 2> ours, theirs;
    for (int64_t first = 0; first < getBits(value.getType()); first += 32) {
      Value word = bitcast(b, extractBits(b, value, first, 32), b.getI32Type());
      std::tie(ours.emplace_back(), theirs.emplace_back()) =
          meetPartner(l, word, bit, lowBitsAgree);
    }
    Value lhs = bitcast(b, concatenate(b, theirs), value.getType());
    Value rhs = bitcast(b, concatenate(b, ours), value.getType());
    value = arith::getReductionOp(kind, b, b.getLoc(), lhs, rhs);
  }
  return value;
}

static Value combineRegisters(Lowering &l, ReduceOp op,
                              ArrayRef<Value> values) {
  ImplicitLocOpBuilder &b = l.b;
  Type element = values.front().getType();
  if (op.getKind() == arith::AtomicRMWKind::addf && element.isF32() &&
      values.size() > 2 && values.size() % 2 == 0 &&
      l.prefersPacked(op->getBlock())) {
    SmallVector<Value> pairs =
        Registers(element, values).getRuns(b, 2, VectorType::get(2, element));
    Value sums = combineRegisters(l, op, pairs);
    return combineRegisters(l, op, Registers(element, sums).getAll(b));
  }
  Value total = values.front();
  for (Value value : values.drop_front())
    total = arith::getReductionOp(op.getKind(), b, b.getLoc(), total, value);
  return total;
}

SmallVector<Value> ptogpu::reduce(Lowering &l, ReduceOp op,
                                  const Registers &registers) {
  ImplicitLocOpBuilder &b = l.b;
  unsigned dim = op.getDim();
  const Layout &source = *findLayout(op.getSource());
  Digits along;
  llvm::copy_if(source.registers, std::back_inserter(along),
                [&](const Digit &digit) { return digit.isAlong(dim); });
  SmallVector<Value> values =
      registers
          .reorder(b, source.registers, moveToFront(source.registers, along))
          .getAll(b);
  size_t count = countIndices(along);

  Int valid = Int(b, op.getCount()).clamp(0, getShape(op.getSource())[dim]);
  if (getFacts(valid).min < source.getExtent(dim)) {
    Value identity = arith::getIdentityValue(
        op.getKind(), values.front().getType(), b, b.getLoc());
    Int room = valid.toI32() - l.getPosition(source.lanes, source.waves)[dim];
    // LLVM would keep the masks for the next reduction, and spill them.
    constexpr size_t kMostKeptMasks = 32;
    if (count > kMostKeptMasks && !valid.getConstant())
      room = Int(b, hide(b, room, kInVgprs));
    for (auto [index, value] : llvm::enumerate(values))
      value =
          (room > getCoord(along, index % count)[dim]).select(value, identity);
  }

  SmallVector<Value> totals;
  for (size_t first = 0; first < values.size(); first += count) {
    Value total = combineRegisters(l, op, ArrayRef(values).slice(first, count));
    totals.push_back(
        combineLanes(l, op.getKind(), total, source, *findLayout(op)));
  }
  return totals;
}

LogicalResult ptogpu::lowerOp(Lowering &l, ReduceOp op) {
  unsigned dim = op.getDim();
  const Layout &source = *findLayout(op.getSource());
  Layout result = source.collapsed(dim);
  int64_t parts = 1;
  for (auto [digit, own] : llvm::zip_equal(source.waves, result.waves))
    if (digit.isAlong(dim))
      own = Digit::along(dim, std::exchange(parts, parts * 2));
  if (result != *findLayout(op) || getShape(op)[dim] != parts)
    return emitLayoutMismatch(op);
  if (!lowerMaximum(l, op))
    l.set(op, {op.getType().getElementType(),
               reduce(l, op, l.get(op.getSource()))});
  return success();
}
