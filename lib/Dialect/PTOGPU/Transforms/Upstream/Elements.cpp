//===- Elements.cpp - Single elements of vector values --------------------===//

#include "Elements.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ptogpu;
using upstream::Element;

static ArrayRef<int64_t> getShape(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

static SmallVector<int64_t> getPosition(Element element) {
  return delinearize(element.second, computeStrides(getShape(element.first)));
}

/// Null if `position` is outside, as that of a poison element is.
static std::optional<Element> at(Value value, ArrayRef<int64_t> position) {
  int64_t index = 0;
  for (auto [size, coordinate] : llvm::zip_equal(getShape(value), position)) {
    if (coordinate < 0 || coordinate >= size)
      return std::nullopt;
    index = index * size + coordinate;
  }
  return Element(value, index);
}

/// Where the element at `position` comes from after `part` was inserted into
/// the last dimensions of `whole`.
static std::optional<Element> findInserted(Value part, Value whole,
                                           SmallVector<int64_t> offsets,
                                           ArrayRef<int64_t> position) {
  if (llvm::any_of(offsets, [](int64_t offset) { return offset < 0; }))
    return std::nullopt;
  offsets.resize(position.size());
  for (auto [offset, coordinate] : llvm::zip_equal(offsets, position))
    offset = coordinate - offset;
  size_t outer = position.size() - getShape(part).size();
  if (llvm::count(ArrayRef(offsets).take_front(outer), 0) == int64_t(outer))
    if (std::optional<Element> inside =
            at(part, ArrayRef(offsets).drop_front(outer)))
      return inside;
  return at(whole, position);
}

static std::optional<Element> findSource(Element element) {
  Operation *op = element.first.getDefiningOp();
  auto isScalable = [](Type type) {
    return isa<VectorType>(type) && cast<VectorType>(type).isScalable();
  };
  if (!op || !isa_and_present<vector::VectorDialect>(op->getDialect()) ||
      llvm::any_of(op->getOperandTypes(), isScalable) ||
      isScalable(element.first.getType()))
    return std::nullopt;
  SmallVector<int64_t> position = getPosition(element);
  return TypeSwitch<Operation *, std::optional<Element>>(op)
      .Case([&](vector::ShapeCastOp op) {
        return Element(op.getSource(), element.second);
      })
      .Case([&](vector::FromElementsOp op) {
        return Element(op.getOperand(element.second), 0);
      })
      .Case([&](vector::ToElementsOp op) {
        return Element(op.getSource(),
                       cast<OpResult>(element.first).getResultNumber());
      })
      .Case([&](vector::ExtractOp op) {
        position.insert(position.begin(), op.getStaticPosition().begin(),
                        op.getStaticPosition().end());
        return position.size() == getShape(op.getSource()).size()
                   ? at(op.getSource(), position)
                   : std::nullopt;
      })
      .Case([&](vector::ExtractStridedSliceOp op) {
        for (auto [coordinate, offset] :
             llvm::zip(position, getI64SubArray(op.getOffsets())))
          coordinate += offset;
        return at(op.getSource(), position);
      })
      .Case([&](vector::InsertOp op) {
        return findInserted(op.getValueToStore(), op.getDest(),
                            llvm::to_vector(op.getStaticPosition()), position);
      })
      .Case([&](vector::InsertStridedSliceOp op) {
        return findInserted(op.getValueToStore(), op.getDest(),
                            getI64SubArray(op.getOffsets()), position);
      })
      .Case([&](vector::BroadcastOp op) {
        ArrayRef<int64_t> shape = getShape(op.getSource());
        position.erase(position.begin(), position.end() - shape.size());
        for (auto [coordinate, size] : llvm::zip_equal(position, shape))
          coordinate %= size;
        return at(op.getSource(), position);
      })
      .Case([&](vector::TransposeOp op) {
        return at(op.getVector(),
                  applyPermutation(
                      position, invertPermutationVector(op.getPermutation())));
      })
      .Case([&](vector::ShuffleOp op) -> std::optional<Element> {
        if (getShape(op.getV1()).empty())
          return std::nullopt;
        position[0] = op.getMask()[position[0]];
        if (std::optional<Element> first = at(op.getV1(), position))
          return first;
        position[0] -= getShape(op.getV1())[0];
        return at(op.getV2(), position);
      })
      .Default(std::nullopt);
}

int64_t upstream::countElements(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

Element upstream::findOrigin(Element element) {
  while (std::optional<Element> source = findSource(element))
    element = *source;
  return element;
}

Value upstream::extractElement(ImplicitLocOpBuilder &b, Element element) {
  if (!isa<VectorType>(element.first.getType()))
    return element.first;
  return vector::ExtractOp::create(b, element.first, getPosition(element));
}

Value upstream::gatherElements(ImplicitLocOpBuilder &b,
                               ArrayRef<Element> elements) {
  auto [whole, first] = elements.front();
  int64_t count = elements.size();
  bool isSlice = getShape(whole).size() == 1;
  for (auto [i, element] : llvm::enumerate(elements))
    isSlice &= element == Element(whole, first + i);
  if (isSlice && count == countElements(whole.getType()))
    return whole;
  if (isSlice)
    return vector::ExtractStridedSliceOp::create(b, whole, first, count,
                                                 /*strides=*/1);
  auto scalars = llvm::map_to_vector(
      elements, [&](Element element) { return extractElement(b, element); });
  return vector::FromElementsOp::create(
      b, VectorType::get(count, scalars.front().getType()), scalars);
}
