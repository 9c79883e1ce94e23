//===- Elementwise.cpp - Lower the ops that stay within a lane ------------===//

#include "Softmax.h"

#include "Dialect/PTOGPU/Analysis/Softmax.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ptogpu;

static Value toLaneType(ImplicitLocOpBuilder &b, Value scalar) {
  Type type = getLaneType(scalar.getType());
  return type == scalar.getType()
             ? scalar
             : b.createOrFold<arith::BitcastOp>(type, scalar);
}

static Value fromLaneType(ImplicitLocOpBuilder &b, Value scalar, Type type) {
  return type == scalar.getType()
             ? scalar
             : b.createOrFold<arith::BitcastOp>(type, scalar);
}

static LogicalResult fill(Lowering &l, Value tile, Value scalar) {
  l.set(tile, {scalar.getType(),
               SmallVector<Value>(findLayout(tile)->getNumRegisters(),
                                  toLaneType(l.b, scalar))});
  return success();
}

LogicalResult ptogpu::lowerOp(Lowering &l, SplatOp op) {
  return fill(l, op, op.getValue());
}

LogicalResult ptogpu::lowerOp(Lowering &l, UndefinedOp op) {
  TypedAttr zero = l.b.getZeroAttr(getLaneType(op.getType().getElementType()));
  return fill(l, op, arith::ConstantOp::create(l.b, zero));
}

LogicalResult ptogpu::lowerOp(Lowering &l, arith::ConstantOp op) {
  auto splat = dyn_cast<SplatElementsAttr>(op.getValue());
  if (!splat)
    return op.emitError("a constant tile must have one value");
  return fill(l, op,
              arith::ConstantOp::create(l.b, splat.getSplatValue<TypedAttr>()));
}

LogicalResult ptogpu::lowerOp(Lowering &l, IotaOp op) {
  const Layout &layout = *findLayout(op);
  Int first = l.getPosition(layout.lanes, layout.waves)[op.getDim()];
  SmallVector<Value> values;
  for (int64_t i = 0; i < layout.getNumRegisters(); ++i)
    values.push_back(first + getCoord(layout.registers, i)[op.getDim()]);
  l.set(op, {l.b.getI32Type(), values});
  return success();
}

LogicalResult ptogpu::lowerOp(Lowering &l, TriangleOp op) {
  const Layout &layout = *findLayout(op);
  IntPair first = l.getPosition(layout.lanes, layout.waves);
  // Seen from a lane's first element, each of the others is at a constant.
  Int diagonal = Int(l.b, op.getDiagonal())
                     .clamp(-getShape(op)[0], getShape(op)[1])
                     .toI32();
  diagonal = diagonal + (first[0] - first[1]);
  SmallVector<Value> values;
  for (int64_t i = 0; i < layout.getNumRegisters(); ++i) {
    auto [row, col] = getCoord(layout.registers, i);
    values.push_back(diagonal >= col - row);
  }
  l.set(op, {l.b.getI1Type(), values});
  return success();
}

LogicalResult ptogpu::lowerOp(Lowering &l, WrapOp op) {
  Type element = op.getType().getElementType();
  SmallVector<Value> values;
  for (Value part : op.getParts()) {
    auto type = cast<VectorType>(part.getType());
    if (getLaneType(element) != element)
      part =
          arith::BitcastOp::create(l.b, type.clone(getLaneType(element)), part);
    for (int64_t i = 0; i < type.getNumElements(); ++i)
      values.push_back(LLVM::ExtractElementOp::create(l.b, part, l.i32(i)));
  }
  l.set(op, {element, values});
  return success();
}

LogicalResult ptogpu::lowerOp(Lowering &l, ExtractOp op) {
  const Layout &layout = *findLayout(op.getSource());
  if (!layout.hasSameOwners(layout.collapsed(0).collapsed(1)))
    return emitLayoutMismatch(op);
  // The lanes agree, but LLVM must know that to keep the value scalar.
  Value element = l.get(op.getSource()).get(l.b, 0);
  Type integer = l.b.getIntegerType(getBits(element.getType()));
  Int word(l.b, bitcast(l.b, element, integer));
  if (getBits(integer) < 32)
    word = word.toI32();
  word = Int(l.b, ROCDL::ReadfirstlaneOp::create(l.b, word.getType(), word));
  op.replaceAllUsesWith(fromLaneType(l.b, word.cast(integer), op.getType()));
  return success();
}

LogicalResult ptogpu::lowerOp(Lowering &l, BroadcastOp op) {
  const Layout &from = *findLayout(op.getSource());
  Layout to = *findLayout(op);
  if (getShape(op) != getShape(op.getSource())) {
    for (Digit &digit : llvm::concat<Digit>(to.registers, to.lanes, to.waves))
      digit.stride[op.getDim()] = 0;
  }
  if (!from.hasSameOwners(to))
    return emitLayoutMismatch(op);
  l.set(op, l.get(op.getSource()).reorder(l.b, from.registers, to.registers));
  return success();
}

LogicalResult ptogpu::lowerOp(Lowering &l, ConvertLayoutOp op) {
  const Layout &from = *findLayout(op.getSource()), &to = *findLayout(op);
  if (!from.hasSameOwners(to))
    return emitLayoutMismatch(op);
  l.set(op, l.get(op.getSource()).reorder(l.b, from.registers, to.registers));
  return success();
}

LogicalResult ptogpu::lowerOp(Lowering &l, RepackOp op) {
  int64_t fromCols = getShape(op.getSource())[1], toCols = getShape(op)[1];
  const Layout &from = *findLayout(op.getSource()), &to = *findLayout(op);
  if (fromCols > toCols ? to.repacked(toCols, fromCols) != from
                        : from.repacked(fromCols, toCols) != to)
    return emitLayoutMismatch(op);
  const Registers &source = l.get(op.getSource());
  Type element = op.getType().getElementType();
  int64_t joined = fromCols / toCols;
  if (joined <= 1) {
    l.set(op, source.reinterpret(element));
    return success();
  }
  Type raw = getRawType(op.getContext(), getBits(element));
  l.set(op, {element, source.getRuns(l.b, joined, raw)});
  return success();
}

LogicalResult ptogpu::lowerOp(Lowering &l, MergeOp op) {
  const Layout &layout = *findLayout(op);
  IntPair position = l.getPosition(layout.lanes, layout.waves), room;
  std::array<bool, 2> isCut;
  for (unsigned dim : {0, 1}) {
    int64_t extent = getShape(op)[dim];
    Int bound(l.b, dim ? op.getCols() : op.getRows());
    isCut[dim] = getFacts(bound).min < extent;
    room[dim] = bound.clamp(0, extent).toI32() - position[dim];
  }
  SmallVector<Value> values = l.get(op.getInside()).getAll(l.b);
  SmallVector<Value> others = l.get(op.getOutside()).getAll(l.b);
  for (auto [index, value] : llvm::enumerate(values)) {
    Int isInside = Int::boolean(l.b, true);
    for (unsigned dim : {0, 1})
      if (isCut[dim])
        isInside =
            isInside & (room[dim] > getCoord(layout.registers, index)[dim]);
    value = isInside.select(value, others[index]);
  }
  l.set(op, {op.getType().getElementType(), values});
  return success();
}

Registers ptogpu::zeroBeyond(Lowering &l, const Registers &registers,
                             const Layout &layout, unsigned dim, Int bound) {
  // Adjacent elements that share a register share a mask.
  int64_t bits = registers.getElementBits(), run = 1;
  ArrayRef<Digit> rest = layout.registers;
  for (; run * bits < 32 && !rest.empty() && rest[0] == Digit::along(dim, run);
       rest = rest.drop_front())
    run *= 2;
  Type word = l.b.getIntegerType(run * bits);
  Int room = bound - l.getPosition(layout.lanes, layout.waves)[dim];
  DenseMap<int64_t, Int> masks;
  SmallVector<Value> words = registers.getRuns(l.b, run, word);
  for (auto [index, value] : llvm::enumerate(words)) {
    int64_t first = getCoord(rest, index)[dim];
    auto [mask, isNew] = masks.try_emplace(first);
    if (isNew) {
      Int kept = (room - first).clamp(0, run - 1) * bits;
      Int partial = ((l.i32(1) << kept) - 1).cast(word);
      mask->second = (room >= first + run).select(-1, partial);
    }
    value = mask->second & value;
  }
  return {registers.getElementType(), words};
}

//===----------------------------------------------------------------------===//
// Ops of arith and math
//===----------------------------------------------------------------------===//

static Registers getOperand(Lowering &l, Value operand) {
  if (isTile(operand))
    return l.get(operand);
  return {operand.getType(), toLaneType(l.b, operand)};
}

/// Whether the elementwise ops of `block` take longer than its products can
/// hide, which is about half of their time.
static bool isBoundByVectorWork(Block &block) {
  constexpr int64_t kCyclesPerElement = 4, kCyclesPerExp = 16;
  constexpr int64_t kProductBitsPerCycle = 256;
  int64_t balance = 0;
  for (Operation &op : block) {
    if (op.getNumResults() != 1 || !isTile(op.getResult(0)))
      continue;
    // Most of a softmax's ops are folded away.
    if (Weights::match(&op))
      return false;
    int64_t elements = findLayout(op.getResult(0))->getNumRegisters();
    if (auto product = dyn_cast<MmaOp>(op))
      balance -= elements * getShape(product.getLhs())[1] *
                 getElementBits(product.getLhs()) / kProductBitsPerCycle;
    else if (auto reduce = dyn_cast<ReduceOp>(op))
      balance +=
          findLayout(reduce.getSource())->getNumRegisters() * kCyclesPerElement;
    else if (op.hasTrait<OpTrait::Elementwise>())
      balance +=
          elements * (isa<math::ExpOp>(op) ? kCyclesPerExp : kCyclesPerElement);
  }
  return balance >= 0;
}

bool Lowering::prefersPacked(Block *block) {
  auto [entry, isNew] = packedBlocks.try_emplace(block);
  if (isNew)
    entry->second = isBoundByVectorWork(*block);
  return entry->second;
}

static bool isWorthPairing(Lowering &l, Operation *op) {
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, math::ExpOp,
             math::FmaOp>(op) &&
         getElementTypeOrSelf(op->getResult(0)).isF32() &&
         findLayout(op->getResult(0))->getNumRegisters() % 2 == 0 &&
         l.prefersPacked(op->getBlock());
}

static Registers mapElements(Lowering &l, Operation *op, Type resultElement) {
  int64_t count = isWorthPairing(l, op) ? 2 : 1;
  auto getType = [&](Type type) -> Type {
    Type element = getLaneType(getElementTypeOrSelf(type));
    return count == 1 ? element : VectorType::get(count, element);
  };
  SmallVector<SmallVector<Value>> operands;
  for (Value operand : op->getOperands())
    operands.push_back(
        getOperand(l, operand).getRuns(l.b, count, getType(operand.getType())));
  return {resultElement,
          applyToRuns(l.b, op, operands, getType(resultElement))};
}

LogicalResult ptogpu::lowerElementwise(Lowering &l, Operation *op) {
  Value result = op->getResult(0);
  Type to = getElementTypeOrSelf(result);
  Type from = getElementTypeOrSelf(op->getOperand(0));
  auto isTiny = [](Type type) { return getLaneType(type) != type; };
  auto truncation = dyn_cast<arith::TruncFOp>(op);
  if (isTile(result) && !llvm::all_of(op->getOperands(), [&](Value operand) {
        return isTile(operand) && findLayout(operand) == findLayout(result);
      }))
    return emitLayoutMismatch(op);

  if (isTile(result) && (lowerSoftmaxStep(l, op) || lowerWidenedBytes(l, op)))
    return success();
  if (truncation && isTile(result) && lowerHalfArithmetic(l, truncation))
    return success();
  if (auto division = dyn_cast<arith::DivFOp>(op);
      division && lowerSharedDivision(l, division))
    return success();

  Registers registers;
  bool isNearest =
      truncation ? !truncation.getRoundingmode() : isa<arith::ExtFOp>(op);
  if (isa<arith::BitcastOp>(op))
    registers = l.get(op->getOperand(0)).reinterpret(to);
  else if (truncation && isTile(result) &&
           l.get(truncation.getIn()).getElementType() == to)
    registers = l.get(truncation.getIn());
  else if (isNearest && getBits(from) <= 32 && getBits(to) <= 32)
    registers = convertFloats(l, getOperand(l, op->getOperand(0)),
                              cast<FloatType>(from), cast<FloatType>(to));
  else if (isa<arith::SelectOp>(op) || (!isTiny(from) && !isTiny(to)))
    registers = mapElements(l, op, to);
  // What f32 would round is too large for an 8-bit float anyway.
  else if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    registers = convertFloats(l, mapElements(l, op, l.b.getF32Type()),
                              l.b.getF32Type(), cast<FloatType>(to));

  if (!registers.getElementType())
    return op->emitOpError("cannot be compiled on ")
           << (isTiny(from) ? from : to)
           << "; of the floats below 16 bits, only the signed 8-bit and 4-bit "
              "ones "
              "convert, and only to and from f32 or narrower";
  if (isTile(result))
    l.set(result, registers);
  else
    result.replaceAllUsesWith(fromLaneType(l.b, registers.get(l.b, 0), to));
  return success();
}
