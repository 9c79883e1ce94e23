//===- Partition.cpp - The matrices that a window of GM consists of -------===//

#include "Partition.h"

#include "Dialect/PTOGPU/Analysis/LinearForm.h"
#include "Dialect/PTOGPU/Utils/Geometry.h"

using namespace mlir;
using namespace mlir::pto;
using ptogpu::getFacts;
using ptogpu::WindowOp;

static std::optional<int64_t> getKnown(Int value) {
  ptogpu::Facts facts = getFacts(value);
  return facts.isConstant() ? std::optional(facts.min) : std::nullopt;
}

Axis Axis::getUnit(Converter &c) {
  return {c.index(1), c.index(0), c.index(0), c.index(1)};
}

std::optional<int64_t> Axis::getWholeSize() const {
  std::optional<int64_t> count = getKnown(size);
  if (count > 0 && ptogpu::LinearForm::isSmall(*count) &&
      getKnown(origin) == 0 && getFacts(shape).min >= count)
    return count;
  return std::nullopt;
}

/// An axis that counts the `count` elements of each step of `outer` too.
static Axis refine(const Axis &outer, int64_t count, Int stride) {
  return {outer.shape * count, stride, outer.origin * count,
          outer.size.min(INT32_MAX) * count};
}

WindowOp pto::createWindow(Converter &c, Value base, Int offset,
                           const Axis &rows, const Axis &cols) {
  auto both = [&](Int Axis::*member) {
    return ptogpu::toValues({rows.*member, cols.*member});
  };
  return WindowOp::create(c.b, base, offset, both(&Axis::shape),
                          both(&Axis::stride), both(&Axis::origin),
                          both(&Axis::size));
}

Value pto::load(Converter &c, WindowOp window, Coord shape, Type element) {
  if (!ptogpu::prefersTransposed(window, shape))
    return ptogpu::LoadOp::create(
        c.b, RankedTensorType::get(shape, getCarrierType(element)), window);
  return ptogpu::TransposeOp::create(
      c.b, load(c, ptogpu::createTransposed(c.b, window), {shape[1], shape[0]},
                element));
}

static arith::AtomicRMWKind getOperation(AtomicMode mode) {
  using enum arith::AtomicRMWKind;
  bool isMax = mode.kind == AtomicKind::Max;
  if (mode.kind == AtomicKind::Add)
    return mode.type.isInteger() ? addi : addf;
  if (mode.type.isUnsignedInteger())
    return isMax ? maxu : minu;
  if (mode.type.isInteger())
    return isMax ? maxs : mins;
  return isMax ? maximumf : minimumf;
}

void pto::store(Converter &c, Value tile, WindowOp window,
                std::optional<AtomicMode> atomic) {
  if (ptogpu::prefersTransposed(window, ptogpu::getShape(tile))) {
    tile = c.b.createOrFold<ptogpu::TransposeOp>(tile);
    window = ptogpu::createTransposed(c.b, window);
  }
  if (atomic)
    ptogpu::AtomicOp::create(
        c.b, getOperation(*atomic),
        reinterpret(c.b, tile, getCarrierType(atomic->type)), window);
  else
    ptogpu::StoreOp::create(c.b, tile, window);
}

//===----------------------------------------------------------------------===//
// Matrix by matrix
//===----------------------------------------------------------------------===//

Partition::Partition(Converter &c, Value partition, TileType tile,
                     std::optional<unsigned> rowDims)
    : c(c), exists(Int::boolean(c.b, true)) {
  SmallVector<Value> parts = c.getParts(partition);
  base = parts[0];
  offset = viewOffset = Int(c.b, parts[1]);
  size_t rank = c.getClasses().getRank(partition);
  bool isColumn = rank == 1 && tile.getCols() == 1 && tile.getRows() > 1;
  for (size_t dim = 0; dim < rank; ++dim) {
    auto get = [&](size_t list) {
      return Int(c.b, parts[2 + list * rank + dim]);
    };
    groups[dim >= rowDims.value_or(isColumn ? 1 : rank - 1)].push_back(
        {get(0), get(1), get(2), get(3)});
  }

  for (unsigned dim : {0, 1}) {
    for (const Axis &axis : groups[dim]) {
      std::optional<int64_t> count = axis.getWholeSize();
      if (groups[dim].size() > 1 && getKnown(axis.size) == 1)
        select(axis, c.index(0));
      else if (count && !stacked[dim].empty() &&
               ptogpu::getDifference(stacked[dim].back().stride,
                                     axis.stride * *count) == 0)
        stacked[dim].back() = refine(stacked[dim].back(), *count, axis.stride);
      else
        stacked[dim].push_back(axis);
    }
    matrix[dim] =
        stacked[dim].empty() ? Axis::getUnit(c) : stacked[dim].pop_back_val();
  }
}

void Partition::select(const Axis &axis, Int position) {
  position = axis.origin + position;
  offset = offset + position * axis.stride;
  exists = exists & (position >= 0);
  exists = exists & (position < axis.shape);
}

WindowOp Partition::getWindow(const IntPair &valid) {
  auto [height, width] = matrix;
  height.size = exists.select(height.size.min(valid[0]), 0);
  width.size = width.size.min(valid[1]);
  return createWindow(c, base, offset, height, width);
}

void Partition::forEachMatrix(const TileRef &ref, Coord shape, Visitor visit) {
  forEachAlong(0, ref, shape, visit);
}

void Partition::forEachAlong(unsigned dim, const TileRef &ref, Coord shape,
                             Visitor visit) {
  IntPair valid = {ref.getValid(0), ref.getValid(1)};
  if (dim == 2)
    return visit(getWindow(valid), ref, shape);
  if (stacked[dim].empty())
    return forEachAlong(dim + 1, ref, shape, visit);

  Int length = matrix[dim].size.clamp(1, shape[dim]);
  Int count = (valid[dim] + length - 1) / length;
  Int available = c.index(1);
  for (const Axis &axis : stacked[dim])
    available = (available * axis.size.clamp(0, shape[dim])).min(shape[dim]);
  shape[dim] = getFacts(length).max;
  ptogpu::buildFor(c.b, c.index(0), count.min(available), 1, [&](Int number) {
    Partition one = *this;
    Int rest = number;
    for (const Axis &axis : llvm::reverse(stacked[dim])) {
      one.select(axis, rest % axis.size);
      rest = rest / axis.size;
    }
    IntPair skipped = c.indices({0, 0}), extent = valid;
    skipped[dim] = number * length;
    TileRef part = ref.from(skipped);
    extent[dim] = part.getValid(dim).min(length);
    one.forEachAlong(dim + 1, part.withValid(extent), shape, visit);
  });
}

//===----------------------------------------------------------------------===//
// In the order of memory
//===----------------------------------------------------------------------===//

namespace {
/// An axis, as a digit of a tile's row or column index.
struct Place {
  Axis axis;
  unsigned dim;
  int64_t count;
  std::optional<Coord> stride;
};
} // namespace

/// Lowest first. The last takes what is left of `extent`.
static bool appendPlaces(SmallVectorImpl<Place> &places, ArrayRef<Axis> axes,
                         unsigned dim, int64_t extent, Int valid) {
  if (axes.empty())
    return extent == 1 && getKnown(valid) == 1;
  int64_t step = 1;
  for (const Axis &axis : llvm::reverse(axes.drop_front())) {
    int64_t count = getKnown(axis.size).value_or(0);
    if (count < 1 || extent / step % count != 0)
      return false;
    places.push_back({axis, dim, count});
    step *= count;
  }
  Axis first = axes.front();
  first.size = first.size.min(valid / step);
  places.push_back({first, dim, extent / step});
  return getFacts(valid).isMultipleOf(step);
}

std::optional<Partition::Folded> Partition::fold(const TileRef &ref,
                                                 Coord shape) {
  SmallVector<Place> places;
  for (unsigned dim : {0, 1})
    if (!appendPlaces(places, groups[dim], dim, shape[dim], ref.getValid(dim)))
      return std::nullopt;
  auto findLargest = [&](auto isWanted) {
    Place *found = nullptr;
    for (Place &place : places)
      if (!place.stride && isWanted(place) &&
          (!found || place.count > found->count))
        found = &place;
    return found;
  };

  // A row of memory runs through whole axes, and ends with any.
  Folded folded = {.shape = {1, 1}};
  Axis rows = Axis::getUnit(c), cols = rows;
  while (Place *next = findLargest([&](const Place &place) {
           return getKnown(place.axis.stride) == folded.shape[1];
         })) {
    next->stride = {0, folded.shape[1]};
    cols = refine(next->axis, folded.shape[1], c.index(1));
    folded.shape[1] *= next->count;
    if (next->axis.getWholeSize() != next->count)
      break;
  }
  if (Place *other = findLargest([](const Place &) { return true; })) {
    other->stride = {1, 0};
    rows = other->axis;
    folded.shape[0] = other->count;
  }
  if (folded.shape[0] * folded.shape[1] != shape[0] * shape[1] ||
      folded.shape[1] == 1 ||
      folded.shape[1] * getElementBits(ref.root.getElementType()) % 8 != 0)
    return std::nullopt;

  Partition whole = *this;
  whole.offset = viewOffset;
  whole.exists = Int::boolean(c.b, true);
  for (const Place &place : places) {
    if (!place.stride) {
      whole.select(place.axis, c.index(0));
      whole.exists = whole.exists & (place.axis.size > 0);
    } else if (place.count > 1) {
      folded.fold.digits[place.dim].push_back({*place.stride, place.count});
    }
  }
  whole.matrix = {rows, cols};
  folded.window = whole.getWindow(c.indices(folded.shape));
  return folded;
}

//===----------------------------------------------------------------------===//
// Element by element
//===----------------------------------------------------------------------===//

WindowOp Partition::pickElements(Int numbers, const IntPair &valid) {
  Coord shape = ptogpu::getShape(numbers);
  auto spread = [&](Int scalar) {
    return Int(c.b, c.splat(scalar.cast(c.b.getI64Type()), shape));
  };
  // The matrix is the stretch of memory that the view spans, in every row.
  Int lowest = c.index(0), span = c.index(1),
      isEmpty = Int::boolean(c.b, false);
  Int position = numbers.like(0), isInside = numbers >= 0;
  auto axes = llvm::to_vector(llvm::concat<Axis>(groups[0], groups[1]));
  for (const Axis &axis : llvm::reverse(axes)) {
    Int reach = (axis.shape - 1) * axis.stride;
    lowest = lowest + reach.min(0);
    span = span + reach.max(0) - reach.min(0);
    isEmpty = isEmpty | (axis.shape < 1) | (axis.size < 1);

    Int digit = numbers;
    if (&axis == axes.begin()) {
      isInside = isInside & (digit < spread(axis.size));
    } else {
      // Numbers are below 2^32, which makes the division cheap.
      Int size = spread(axis.size.clamp(1, UINT32_MAX)).toI32();
      digit = (numbers.toI32() % size).cast(c.b.getI64Type(), false);
      numbers = (numbers.toI32() / size).cast(c.b.getI64Type(), false);
    }
    Int coordinate = digit + spread(axis.origin);
    isInside = isInside & coordinate.isBelow(spread(axis.shape));
    position = position + coordinate * spread(axis.stride);
  }
  Int rows = isEmpty.select(0, valid[0]);
  position = isInside.select(position - spread(lowest), -1);
  WindowOp window =
      createWindow(c, base, viewOffset + lowest,
                   {c.index(shape[0]), c.index(0), c.index(0), rows},
                   {span, c.index(1), c.index(0), valid[1]});
  window.pick(position, /*axis=*/1, /*run=*/1);
  window.setEach(true);
  return window;
}
