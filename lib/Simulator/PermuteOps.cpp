//===- PermuteOps.cpp - Gathers, scatters and sorts -----------------------===//

#include "pto/Dialect/PTO/IR/PermuteOps.h"

#include "IssueMap.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <set>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

using Patches = MutableArrayRef<Patch>;

//===----------------------------------------------------------------------===//
// Gathers and scatters
//===----------------------------------------------------------------------===//

/// The elements of `table` that `indices` names, as a patch with one in each
/// row.
static FailureOr<Patch> findElements(Interpreter &in, Operation *op,
                                     const Tile &table, const Patch &indices,
                                     const Format &format) {
  if (!in.revealData())
    return failure();
  Patch elements = table.getPatch(0, 1);
  Grid grid = indices.read();
  for (auto [place, bits] : llvm::enumerate(grid.elements)) {
    int64_t index = format.toInteger(bits), cols = table.type.getCols();
    if (index < 0 || index >= table.type.getNumElements())
      return in.fail(Fault::Kind::OutOfBounds, op,
                     llvm::formatv("has the index {0} at [{1}, {2}], outside a "
                                   "tile of {3} elements",
                                   index, place / grid.cols, place % grid.cols,
                                   table.type.getNumElements()));
    elements.rowStarts.push_back(table.position +
                                 index / cols * table.strides[0] +
                                 index % cols * table.strides[1]);
  }
  return elements;
}

template <typename OpTy>
static Format getIndexFormat(OpTy op) {
  return Format(op.getIndices().getType().getElementType());
}

static LogicalResult execute(Interpreter &in, TGatherIndexOp op) {
  const Tile &src = in.getTile(op.getSrc()), &dst = in.getTile(op.getDst());
  int64_t cols = dst.valid[1];
  Patch indices = in.getTile(op.getIndices()).getPatch(dst.valid[0], cols);
  // Without data, any elements will do as long as their marks are alike.
  Patch elements = src.getPatch(0, 1);
  if (!in.hasData() && !src.getWholePatch().hasMarks()) {
    elements.rowStarts.assign(dst.valid[0] * cols, src.position);
  } else {
    FailureOr<Patch> found =
        findElements(in, op, src, indices, getIndexFormat(op));
    if (failed(found))
      return failure();
    elements = std::move(*found);
  }
  auto pick = [=](ArrayRef<Grid> src, int64_t r, int64_t c) {
    return src[0].at(r * cols + c, 0);
  };
  return issueMap(in, op, {elements, indices}, dst.getValidPatch(), pick,
                  [&](ArrayRef<Grid> marks, int64_t r, int64_t c) {
                    return marks[1].at(r, c) ? kMarked : pick(marks, r, c);
                  });
}

static LogicalResult execute(Interpreter &in, TScatterOp op) {
  const Tile &src = in.getTile(op.getSrc()), &dst = in.getTile(op.getDst());
  int64_t cols = src.valid[1];
  Patch indices = in.getTile(op.getIndices()).getPatch(src.valid[0], cols);
  if (!in.hasData() && !src.getValidPatch().hasMarks() &&
      !dst.getWholePatch().hasMarks())
    return in.issue(op, [](Patches) -> Work { return [] {}; });
  FailureOr<Patch> elements =
      findElements(in, op, dst, indices, getIndexFormat(op));
  if (failed(elements))
    return failure();
  auto pick = [=](ArrayRef<Grid> src, int64_t place, int64_t) {
    return src[0].at(place / cols, place % cols);
  };
  return issueMap(in, op, {src.getValidPatch()}, std::move(*elements), pick,
                  pick);
}

static LogicalResult execute(Interpreter &in, TConcatOp op) {
  const Tile &lhs = in.getTile(op.getLhs()), &rhs = in.getTile(op.getRhs());
  const Tile &dst = in.getTile(op.getDst());
  int64_t rows = dst.valid[0], seam = lhs.valid[1];
  auto pick = [=](ArrayRef<Grid> src, int64_t r, int64_t c) {
    return c < seam ? src[0].at(r, c) : src[1].at(r, c - seam);
  };
  return issueMap(
      in, op, {lhs.getPatch(rows, seam), rhs.getPatch(rows, rhs.valid[1])},
      dst.getPatch(rows, std::min(dst.valid[1], seam + rhs.valid[1])), pick,
      pick);
}

//===----------------------------------------------------------------------===//
// Sorts
//===----------------------------------------------------------------------===//

/// Issues an op that makes `count` records for each row by `getRecord(sources,
/// row, index)`, sorts each `group` of them, and writes them to the
/// destination.
template <typename OpTy, typename GetRecord>
static LogicalResult issueSort(Interpreter &in, OpTy op,
                               std::vector<Patch> srcs, int64_t count,
                               int64_t group, GetRecord getRecord) {
  const Tile &tile = in.getTile(op.getDst());
  int64_t length = op.getRecordLength();
  Patch dst =
      tile.getPatch(tile.valid[0], std::min(tile.valid[1], count * length));
  Format format(tile.type.getElementType());
  auto comesFirst = [=](Bits a, Bits b) {
    float x = format.toFloat(format.fromInteger(a));
    float y = format.toFloat(format.fromInteger(b));
    return x > y || (std::isnan(y) && !std::isnan(x));
  };
  auto sort = [=] {
    auto sources = llvm::map_to_vector(srcs, std::mem_fn(&Patch::read));
    Grid result(dst.rowStarts.size(), dst.cols);
    for (int64_t r = 0; r < result.rows; ++r) {
      std::vector<Bits> records;
      for (int64_t start = 0; start < count; start += group) {
        // A multiset keeps equal records in the order in which they came.
        std::multiset<Bits, decltype(comesFirst)> sorted(comesFirst);
        for (int64_t i = start; i < std::min(start + group, count); ++i)
          sorted.insert(getRecord(sources, r, i));
        llvm::append_range(records, sorted);
      }
      for (int64_t c = 0; c < result.cols; ++c)
        result.at(r, c) = format.fromInteger(records[c / length] >>
                                             c % length * format.getWidth());
    }
    dst.write(result);
  };

  // One unknown record could move all the others of its group.
  bool isMarked = false;
  auto markAt = [&](ArrayRef<Grid> marks, int64_t r, int64_t c) {
    if (c % (group * length) == 0)
      isMarked = llvm::any_of(
          llvm::seq(c / length, std::min(c / length + group, count)),
          [&](int64_t i) { return getRecord(marks, r, i) != 0; });
    return kMarked * isMarked;
  };
  return in.issue(op, [&](Patches) -> Work {
    in.passMarks(op, srcs, dst, markAt);
    return sort;
  });
}

static LogicalResult execute(Interpreter &in, TSort32Op op) {
  const Tile &src = in.getTile(op.getSrc());
  int64_t rows = in.getTile(op.getDst()).valid[0], count = src.valid[1];
  bool sharesTags = op.sharesTags();
  return issueSort(
      in, op,
      {src.getPatch(rows, count),
       in.getTile(op.getTags()).getPatch(sharesTags ? 1 : rows, count)},
      count, TSort32Op::kGroup, [=](ArrayRef<Grid> src, int64_t r, int64_t i) {
        return src[0].at(r, i) | src[1].at(sharesTags ? 0 : r, i) << 32;
      });
}

static LogicalResult execute(Interpreter &in, TMrgSortOp op) {
  int64_t runLength = in.getInteger(op.getLength());
  if (runLength <= 0 || runLength % TMrgSortOp::kLengthMultiple != 0)
    return in.fail(Fault::Kind::Invalid, op,
                   llvm::formatv("needs a length that is a positive multiple "
                                 "of {0}, but has {1}",
                                 TMrgSortOp::kLengthMultiple, runLength));
  const Tile &src = in.getTile(op.getSrc());
  int64_t length = op.getRecordLength(), count = src.valid[1] / length;
  int64_t group = std::min(runLength / length, count + 1) * TMrgSortOp::kWays;
  // Of sorted runs, a stable sort is their merge.
  return issueSort(
      in, op, {src.getPatch(in.getTile(op.getDst()).valid[0], count * length)},
      count, group, [=](ArrayRef<Grid> src, int64_t r, int64_t i) {
        Bits record = 0;
        for (int64_t part = 0; part < length; ++part)
          record |= src[0].at(r, i * length + part) << part * (64 / length);
        return record;
      });
}

Handler sim::findPermuteHandler(Operation *op) {
  return selectHandler<TGatherIndexOp, TScatterOp, TConcatOp, TSort32Op,
                       TMrgSortOp>(
      op, [](Interpreter &in, auto op) { return execute(in, op); });
}
