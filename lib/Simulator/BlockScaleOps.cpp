//===- BlockScaleOps.cpp - Block-scaled formats ---------------------------===//

#include "pto/Dialect/PTO/IR/BlockScaleOps.h"

#include "IssueMap.h"

#include <cmath>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

static constexpr int kScaleBias = 127;
static constexpr Bits kNanScale = 255;

namespace {
/// The floats in a tile of MX elements.
class MxElements {
public:
  explicit MxElements(TileType tile)
      : packing(getPacking(tile)),
        semantics(&getFloatType(tile).getFloatSemantics()),
        format(getFloatType(tile)) {}

  /// The `index`th value of a line, from the element that holds it.
  float decode(Bits element, int64_t index) const {
    return format.toFloat(
        format.fromInteger(element >> index % packing * format.getWidth()));
  }
  /// The bits of an element that hold the `index`th value of a line.
  Bits encode(float value, int64_t index) const {
    return format.fromFloat(std::clamp(value, -largest, largest))
           << index % packing * format.getWidth();
  }
  Bits getScale(float amax) const {
    if (!std::isfinite(amax))
      return kNanScale;
    if (amax == 0)
      return 0;
    return std::max(std::ilogb(amax) - std::ilogb(largest) + kScaleBias, 0);
  }

  int64_t packing;

private:
  static FloatType getFloatType(TileType tile) {
    auto type = dyn_cast<FloatType>(tile.getElementType());
    return type ? type : Float4E2M1FNType::get(tile.getContext());
  }

  const llvm::fltSemantics *semantics;
  Format format;
  float largest = APFloat::getLargest(*semantics).convertToFloat();
};

/// One `pto.tquant.mx`, with its tiles as they were when it was issued.
class Quantization {
public:
  Quantization(Interpreter &in, TQuantMxOp op)
      : wide(op.getSrc().getType().getElementType()),
        narrow(op.getElements().getType()),
        elements(in.getTile(op.getElements()).getValidPatch()),
        scales(in.getTile(op.getScales()).getValidPatch()) {
    const Tile &tile = in.getTile(op.getSrc());
    source = tile.getPatch(
        std::max(elements.rowStarts.size(), scales.rowStarts.size()),
        tile.valid[1]);
  }

  void operator()() const {
    Grid values = source.read();
    auto getValue = [&](int64_t r, int64_t c) {
      return c < values.cols ? wide.toFloat(values.at(r, c)) : 0;
    };
    Grid packed(elements.rowStarts.size(), elements.cols);
    Grid exponents(scales.rowStarts.size(), scales.cols);
    for (int64_t r = 0; r < values.rows; ++r) {
      for (int64_t first = 0; first < values.cols; first += kMxBlock) {
        float amax = 0;
        for (int64_t c = first; c < first + kMxBlock; ++c)
          amax = std::isnan(getValue(r, c))
                     ? INFINITY
                     : std::max(amax, std::abs(getValue(r, c)));
        Bits scale = narrow.getScale(amax);
        if (r < exponents.rows && first / kMxBlock < exponents.cols)
          exponents.at(r, first / kMxBlock) = scale;
        if (r >= packed.rows || scale == kNanScale)
          continue;
        int64_t end = std::min(first + kMxBlock, packed.cols * narrow.packing);
        // This rounds only what is far too small to become anything but zero.
        for (int64_t c = first; c < end; ++c)
          packed.at(r, c / narrow.packing) |= narrow.encode(
              std::ldexp(getValue(r, c), kScaleBias - int(scale)), c);
      }
    }
    elements.write(packed);
    scales.write(exponents);
  }

  /// Each result depends on its whole block.
  void passMarks(Interpreter &in, Operation *op) const {
    auto pass = [&](const Patch &dst, int64_t perBlock) {
      in.passMarks(op, source, dst,
                   [&](ArrayRef<Grid> marks, int64_t r, int64_t c) -> Bits {
                     int64_t first = c / perBlock * kMxBlock;
                     int64_t end = std::min(first + kMxBlock, marks[0].cols);
                     for (int64_t i = first; i < end; ++i)
                       if (marks[0].at(r, i))
                         return kMarked;
                     return 0;
                   });
    };
    pass(scales, 1);
    pass(elements, kMxBlock / narrow.packing);
  }

private:
  Format wide;
  MxElements narrow;
  Patch source, elements, scales;
};
} // namespace

static LogicalResult execute(Interpreter &in, TQuantMxOp op) {
  Quantization quantization(in, op);
  return in.issue(op, [&](MutableArrayRef<Patch>) -> Work {
    quantization.passMarks(in, op);
    return quantization;
  });
}

static LogicalResult execute(Interpreter &in, TDequantMxOp op) {
  const Tile &dst = in.getTile(op.getDst());
  unsigned dim = op.getBlockDim();
  MxElements narrow(op.getElements().getType());
  auto getGroups = [&](Value tile, int64_t group) {
    std::array<int64_t, 2> shape = dst.valid;
    shape[dim] = llvm::divideCeilSigned(shape[dim], group);
    return in.getTile(tile).getPatch(shape[0], shape[1]);
  };
  // The element and the scale of a value.
  auto pick = [=](ArrayRef<Grid> src, int64_t r, int64_t c) {
    auto at = [&](const Grid &grid, int64_t group) {
      return dim ? grid.at(r, c / group) : grid.at(r / group, c);
    };
    return std::pair(at(src[0], narrow.packing), at(src[1], kMxBlock));
  };
  return issueMap(
      in, op,
      {getGroups(op.getElements(), narrow.packing),
       getGroups(op.getScales(), kMxBlock)},
      dst.getValidPatch(),
      [=, wide = Format(dst.type.getElementType())](ArrayRef<Grid> src,
                                                    int64_t r, int64_t c) {
        auto [element, scale] = pick(src, r, c);
        // An f32 holds every product exactly, unless it overflows.
        return wide.fromFloat(
            scale == kNanScale ? NAN
                               : std::ldexp(narrow.decode(element, dim ? c : r),
                                            int(scale) - kScaleBias));
      },
      [&](ArrayRef<Grid> marks, int64_t r, int64_t c) {
        auto [element, scale] = pick(marks, r, c);
        return kMarked * (element || scale);
      });
}

static LogicalResult execute(Interpreter &in, TRowExpandFmaOp op) {
  const Tile &dst = in.getTile(op.getDst());
  auto [rows, cols] = dst.valid;
  return issueMap(
      in, op,
      {in.getTile(op.getSrc()).getPatch(rows, cols),
       in.getTile(op.getFactors()).getPatch(rows, 1),
       in.getTile(op.getAddend()).getPatch(rows, cols)},
      dst.getValidPatch(),
      [format = Format(dst.type.getElementType())](ArrayRef<Grid> src,
                                                   int64_t r, int64_t c) {
        return format.fromFloat(std::fma(format.toFloat(src[0].at(r, c)),
                                         format.toFloat(src[1].at(r, 0)),
                                         format.toFloat(src[2].at(r, c))));
      },
      [](ArrayRef<Grid> marks, int64_t r, int64_t c) {
        return kMarked *
               (marks[0].at(r, c) || marks[1].at(r, 0) || marks[2].at(r, c));
      });
}

Handler sim::findBlockScaleHandler(Operation *op) {
  return selectHandler<TQuantMxOp, TDequantMxOp, TRowExpandFmaOp>(
      op, [](Interpreter &in, auto op) { return execute(in, op); });
}
