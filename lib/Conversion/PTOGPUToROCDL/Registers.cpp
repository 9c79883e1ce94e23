//===- Registers.cpp - The elements of a tile that one lane holds ---------===//

#include "Registers.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ptogpu;

int64_t ptogpu::getBits(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() * vector.getElementTypeBitWidth()
                : type.getIntOrFloatBitWidth();
}

Type ptogpu::getRawType(MLIRContext *context, int64_t bits) {
  if (bits <= 32)
    return IntegerType::get(context, bits);
  return VectorType::get(bits / 32, IntegerType::get(context, 32));
}

Type ptogpu::getLaneType(Type element) {
  int64_t bits = getBits(element);
  return bits < 16 ? IntegerType::get(element.getContext(), bits) : element;
}

Value ptogpu::bitcast(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (auto earlier = value.getDefiningOp<LLVM::BitcastOp>())
    value = earlier.getArg();
  return value.getType() == type ? value
                                 : LLVM::BitcastOp::create(b, type, value);
}

/// As a vector of 32-bit elements, of floats if it has those.
static Value asDwords(ImplicitLocOpBuilder &b, Value value) {
  if (getBits(getElementTypeOrSelf(value)) == 32)
    return value;
  return bitcast(b, value,
                 getRawType(b.getContext(), getBits(value.getType())));
}

Value ptogpu::concatenate(ImplicitLocOpBuilder &b, ArrayRef<Value> values) {
  if (values.size() == 1)
    return values.front();
  int64_t bits = getBits(values.front().getType());
  size_t half = values.size() / 2;

  if (bits > 32 || (bits < 32 && bits * values.size() > 32)) {
    Value low = asDwords(b, concatenate(b, values.take_front(half)));
    Value high =
        bitcast(b, concatenate(b, values.drop_front(half)), low.getType());
    auto type = dyn_cast<VectorType>(low.getType());
    if (!type)
      return concatenate(b, {low, high});
    return LLVM::ShuffleVectorOp::create(
        b, low, high,
        llvm::to_vector(llvm::seq<int32_t>(2 * type.getNumElements())));
  }
  if (bits < 16) {
    Int word(b, createInteger(b, b.getIntegerType(bits * values.size()), 0));
    for (auto [index, value] : llvm::enumerate(values))
      word = word | Int(b, value).cast(word.getType(), false) << (index * bits);
    return word;
  }
  Type element = values.front().getType();
  if (isa<VectorType>(element))
    element = b.getIntegerType(bits);
  Value vector =
      LLVM::PoisonOp::create(b, VectorType::get(values.size(), element));
  for (auto [index, value] : llvm::enumerate(values))
    vector = LLVM::InsertElementOp::create(
        b, vector, bitcast(b, value, element), Int::i32(b, index));
  return vector;
}

Value ptogpu::extractBits(ImplicitLocOpBuilder &b, Value value, int64_t first,
                          int64_t width) {
  int64_t total = getBits(value.getType());
  if (width == total)
    return value;
  if (width > 32) {
    value = asDwords(b, value);
    return LLVM::ShuffleVectorOp::create(
        b, value, value,
        llvm::to_vector(llvm::seq<int32_t>(first / 32, (first + width) / 32)));
  }
  if (total > 32) {
    Value dword = LLVM::ExtractElementOp::create(b, asDwords(b, value),
                                                 Int::i32(b, first / 32));
    return extractBits(b, dword, first % 32, width);
  }
  if (width == 16) {
    if (getBits(getElementTypeOrSelf(value)) != 16)
      value = bitcast(b, value, VectorType::get(2, b.getI16Type()));
    return LLVM::ExtractElementOp::create(b, value, Int::i32(b, first / 16));
  }
  Int word(b, bitcast(b, value, b.getIntegerType(total)));
  return (word >> first).cast(b.getIntegerType(width));
}

Value ptogpu::choose(Int index, ArrayRef<Value> values) {
  SmallVector<Value> level(values);
  for (int64_t bit = 1; level.size() > 1; bit *= 2) {
    Int isOdd = (index & bit).ne(0);
    for (size_t i = 0; i < level.size(); i += 2)
      level[i / 2] = i + 1 < level.size()
                         ? isOdd.select(level[i + 1], level[i]).get()
                         : level[i];
    level.truncate((level.size() + 1) / 2);
  }
  return level.front();
}

SmallVector<Value> ptogpu::applyToRuns(ImplicitLocOpBuilder &b, Operation *op,
                                       ArrayRef<SmallVector<Value>> operands,
                                       Type type) {
  SmallVector<Value> results;
  for (size_t i = 0; i < operands.front().size(); ++i) {
    OperationState state(op->getLoc(), op->getName());
    for (ArrayRef<Value> runs : operands)
      state.addOperands(runs[i]);
    state.addTypes(type);
    Operation *copy = b.create(state);
    if (op->getPropertiesStorageSize() != 0)
      copy->copyProperties(op->getPropertiesStorage());
    results.push_back(copy->getResult(0));
  }
  return results;
}

Registers::Registers(Type element, ArrayRef<Value> pieces)
    : element(getLaneType(element)),
      perPiece(getBits(pieces.front().getType()) / getBits(element)),
      pieces(pieces) {}

Registers Registers::reinterpret(Type other) const { return {other, pieces}; }

Value Registers::getRun(ImplicitLocOpBuilder &b, int64_t first,
                        int64_t count) const {
  if (count >= perPiece)
    return concatenate(
        b, ArrayRef(pieces).slice(first / perPiece, count / perPiece));
  return extractBits(b, pieces[first / perPiece],
                     first % perPiece * getElementBits(),
                     count * getElementBits());
}

Value Registers::get(ImplicitLocOpBuilder &b, int64_t index) const {
  return bitcast(b, getRun(b, index, 1), element);
}

SmallVector<Value> Registers::getAll(ImplicitLocOpBuilder &b) const {
  return getRuns(b, 1, element);
}

SmallVector<Value> Registers::getRuns(ImplicitLocOpBuilder &b, int64_t count,
                                      Type type) const {
  SmallVector<Value> runs;
  // Copies, as in a splat, stay one value.
  DenseMap<std::pair<Value, int64_t>, Value> known;
  for (int64_t first = 0; first < size(); first += count) {
    Value fresh;
    Value &run = count <= perPiece
                     ? known[{pieces[first / perPiece], first % perPiece}]
                     : fresh;
    if (!run)
      run = bitcast(b, getRun(b, first, count), type);
    runs.push_back(run);
  }
  return runs;
}

Registers Registers::reorder(ImplicitLocOpBuilder &b, ArrayRef<Digit> from,
                             ArrayRef<Digit> to) const {
  if (from == to)
    return *this;
  // Elements that stay together move together.
  int64_t block = 1;
  while (block < perPiece && !from.empty() && !to.empty() &&
         from.front() == to.front()) {
    block *= 2;
    from = from.drop_front();
    to = to.drop_front();
  }
  DenseMap<std::pair<int64_t, int64_t>, Value> blocks;
  Type type = getRun(b, 0, block).getType();
  for (auto [index, value] : llvm::enumerate(getRuns(b, block, type))) {
    auto [row, col] = getCoord(from, index);
    blocks[{row, col}] = value;
  }
  SmallVector<Value> moved;
  for (int64_t index = 0, count = countIndices(to); index < count; ++index) {
    auto [row, col] = getCoord(to, index);
    Value value = blocks.lookup({row, col});
    moved.push_back(value ? value
                          : arith::ConstantOp::create(b, b.getZeroAttr(type)));
  }
  return {element, moved};
}

Digits ptogpu::moveToFront(ArrayRef<Digit> digits, ArrayRef<Digit> first) {
  Digits result(first);
  for (const Digit &digit : digits)
    if (!llvm::is_contained(first, digit))
      result.push_back(digit);
  return result;
}
