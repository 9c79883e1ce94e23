//===- TileOps.cpp - Tile ops other than matmuls --------------------------===//

#include "pto/Dialect/PTO/IR/TileOps.h"

#include "IssueMap.h"
#include "pto/Dialect/PTO/IR/QuantOps.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

using Patches = MutableArrayRef<Patch>;

static Format getFormat(TileValue tile) {
  return Format(tile.getType().getElementType());
}

//===----------------------------------------------------------------------===//
// Moves and conversions
//===----------------------------------------------------------------------===//

namespace {
struct Conversion {
  Format from, to;
  Rounding rounding;
};
} // namespace

template <typename OpTy>
static Conversion getConversion(OpTy op, Rounding rounding = {}) {
  return {Format(op.getSrc().getType().getElementType()),
          Format(op.getDst().getType().getElementType()), rounding};
}

template <typename OpTy>
static std::optional<Conversion> getOptionalConversion(OpTy op) {
  if (!op.convertsElements())
    return std::nullopt;
  return getConversion(op);
}

static Work makeCopy(Interpreter &in, Operation *op, Patch src, Patch dst,
                     std::optional<Conversion> conversion) {
  in.passMarks(op, src, dst, [&](ArrayRef<Grid> marks, int64_t r, int64_t c) {
    return conversion && marks[0].at(r, c) ? kMarked : marks[0].at(r, c);
  });
  return [src = std::move(src), dst = std::move(dst), conversion] {
    Grid grid = src.read();
    if (conversion)
      for (Bits &bits : grid.elements)
        bits = conversion->to.convert(conversion->from, bits,
                                      conversion->rounding);
    dst.write(grid);
  };
}

/// Issues an op whose two accesses are a source and a destination of one shape.
static LogicalResult issueTransfer(Interpreter &in, Operation *op,
                                   std::optional<Conversion> conversion) {
  return in.issue(op, [&](Patches patches) {
    return makeCopy(in, op, std::move(patches[0]), std::move(patches[1]),
                    conversion);
  });
}

/// Issues an op that fills the destination's valid region from the source.
template <typename OpTy>
static LogicalResult issueCopy(Interpreter &in, OpTy op,
                               std::optional<Conversion> conversion) {
  const Tile &dst = in.getTile(op.getDst());
  return in.issue(op, [&](Patches) {
    return makeCopy(
        in, op, in.getTile(op.getSrc()).getPatch(dst.valid[0], dst.valid[1]),
        dst.getValidPatch(), conversion);
  });
}

template <typename OpTy>
  requires llvm::is_one_of<OpTy, TExtractOp, TInsertOp>::value
static LogicalResult execute(Interpreter &in, OpTy op) {
  return issueTransfer(in, op, getOptionalConversion(op));
}

static LogicalResult execute(Interpreter &in, TMovOp op) {
  return issueCopy(in, op, getOptionalConversion(op));
}

static LogicalResult execute(Interpreter &in, TCvtOp op) {
  return issueCopy(in, op, getConversion(op, {op.getRmode(), op.getSatmode()}));
}

static LogicalResult execute(Interpreter &in, TReshapeCopyOp op) {
  const Tile &src = in.getTile(op.getSrc()), &dst = in.getTile(op.getDst());
  for (const Tile *tile : {&src, &dst})
    if (!tile->isContiguous() || tile->position % 8 != 0)
      return in.fail(Fault::Kind::Invalid, op,
                     "needs contiguous tiles that start at a whole byte");
  auto getBytes = [](const Tile &tile) {
    return Pointer{tile.memory, tile.position, 8}.getBytes(
        tile.type.getSizeInBytes());
  };
  return in.issue(op, [&](Patches) {
    return makeCopy(in, op, getBytes(src), getBytes(dst), std::nullopt);
  });
}

static LogicalResult execute(Interpreter &in, TTransOp op) {
  const Tile &dst = in.getTile(op.getDst());
  auto pick = [](ArrayRef<Grid> src, int64_t r, int64_t c) {
    return src[0].at(c, r);
  };
  return issueMap(
      in, op, {in.getTile(op.getSrc()).getPatch(dst.valid[1], dst.valid[0])},
      dst.getValidPatch(), pick, pick);
}

static LogicalResult execute(Interpreter &in, TGatherOp op) {
  const Tile &dst = in.getTile(op.getDst());
  int64_t period = op.getPeriod(), phase = op.getPhase();
  auto pick = [=](ArrayRef<Grid> src, int64_t r, int64_t c) {
    return src[0].at(r, c * period + phase);
  };
  return issueMap(
      in, op,
      {in.getTile(op.getSrc()).getPatch(dst.valid[0], dst.valid[1] * period)},
      dst.getValidPatch(), pick, pick);
}

static LogicalResult execute(Interpreter &in, TFillPadOp op) {
  auto padWith = [](Bits pad) {
    return [=](ArrayRef<Grid> src, int64_t r, int64_t c) {
      return r < src[0].rows && c < src[0].cols ? src[0].at(r, c) : pad;
    };
  };
  return issueMap(in, op, {in.getTile(op.getSrc()).getValidPatch()},
                  in.getTile(op.getDst()).getWholePatch(),
                  padWith(op.getPadBits().getZExtValue()), padWith(0));
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

namespace {
/// An argument of an elementwise op: one of the patches read, or a constant.
class Input {
public:
  Input() = default;
  /// Appends to `patches` what goes with a destination of `shape`.
  Input(Interpreter &in, ElementwiseInput input, const Format &format,
        std::array<int64_t, 2> shape, std::vector<Patch> &patches)
      : broadcast(input.broadcast), index(patches.size()) {
    if (broadcast == Broadcast::Scalar) {
      scalar = in.getScalarAs(input.value, format);
      return;
    }
    const Tile &tile = in.getTile(input.value);
    patches.push_back(
        tile.getPatch(broadcast == Broadcast::PerColumn ? 1 : shape[0],
                      broadcast == Broadcast::PerRow ? 1 : shape[1]));
    if (patches.back().elementBits < format.getWidth())
      narrow.emplace(tile.type.getElementType());
  }

  Bits at(ArrayRef<Grid> sources, int64_t r, int64_t c) const {
    if (broadcast == Broadcast::Scalar)
      return scalar;
    Bits bits = pick(sources, r, c);
    return narrow ? llvm::bit_cast<uint32_t>(narrow->toFloat(bits)) : bits;
  }
  bool isMarked(ArrayRef<Grid> marks, int64_t r, int64_t c) const {
    return broadcast != Broadcast::Scalar && pick(marks, r, c) != 0;
  }

private:
  Bits pick(ArrayRef<Grid> grids, int64_t r, int64_t c) const {
    return grids[index].at(broadcast == Broadcast::PerColumn ? 0 : r,
                           broadcast == Broadcast::PerRow ? 0 : c);
  }

  Broadcast broadcast = Broadcast::Scalar;
  size_t index = 0;
  Bits scalar = 0;
  /// The format of a tile of narrower floats, which are taken as f32.
  std::optional<Format> narrow;
};
} // namespace

static LogicalResult execute(Interpreter &in, TileElementwiseOpInterface op) {
  const Tile &dst = in.getTile(op.getDst());
  Format format = getFormat(op.getDst());
  std::vector<Patch> patches;
  std::array<Input, 2> inputs;
  for (auto [input, operand] : llvm::zip(inputs, op.getInputs()))
    input = Input(in, operand, format, dst.valid, patches);
  SmallVector<ElementwiseInput> operands(op.getInputs());
  bool isConstant = operands.size() == 2 &&
                    operands[1].broadcast != Broadcast::PerRow &&
                    operands[1].broadcast != Broadcast::PerColumn &&
                    in.givesZero(op.getElementFn(), operands[0].value,
                                 operands[1].value, format);
  return issueMap(
      in, op, std::move(patches), dst.getValidPatch(),
      [=, fn = op.getElementFn()](ArrayRef<Grid> src, int64_t r, int64_t c) {
        return format.apply(fn, inputs[0].at(src, r, c),
                            inputs[1].at(src, r, c));
      },
      [&](ArrayRef<Grid> marks, int64_t r, int64_t c) {
        return kMarked * (!isConstant && (inputs[0].isMarked(marks, r, c) ||
                                          inputs[1].isMarked(marks, r, c)));
      });
}

static LogicalResult execute(Interpreter &in, TilePartialOpInterface op) {
  auto join = [](auto both, Bits neither) {
    return [=](ArrayRef<Grid> src, int64_t r, int64_t c) -> Bits {
      auto has = [&](const Grid &grid) {
        return r < grid.rows && c < grid.cols;
      };
      if (has(src[0]) && has(src[1]))
        return both(src[0].at(r, c), src[1].at(r, c));
      const Grid *only = llvm::find_if(src, has);
      return only == src.end() ? neither : only->at(r, c);
    };
  };
  const Tile &lhs = in.getTile(op.getLhs()), &rhs = in.getTile(op.getRhs());
  return issueMap(
      in, op, {lhs.getValidPatch(), rhs.getValidPatch()},
      in.getTile(op.getDst()).getValidPatch(),
      join([format = getFormat(op.getDst()), fn = op.getElementFn()](
               Bits x, Bits y) { return format.apply(fn, x, y); },
           0),
      join([](Bits x, Bits y) { return x || y ? kMarked : 0; }, kMarked));
}

static LogicalResult execute(Interpreter &in, TQuantOp op) {
  const Tile &dst = in.getTile(op.getDst());
  Format f32(Float32Type::get(op.getContext())), to = getFormat(op.getDst());
  std::vector<Patch> patches;
  Input x(in, {op.getSrc(), Broadcast::None}, f32, dst.valid, patches);
  Input scale(in, {op.getScale(), Broadcast::PerRow}, f32, dst.valid, patches);
  Input offset;
  if (op.getOffset())
    offset =
        Input(in, {op.getOffset(), Broadcast::PerRow}, f32, dst.valid, patches);
  return issueMap(
      in, op, std::move(patches), dst.getValidPatch(),
      [=](ArrayRef<Grid> src, int64_t r, int64_t c) {
        Bits scaled =
            f32.apply(ElementFn::Mul, x.at(src, r, c), scale.at(src, r, c));
        return to.convert(
            f32, f32.apply(ElementFn::Add, scaled, offset.at(src, r, c)));
      },
      [&](ArrayRef<Grid> marks, int64_t r, int64_t c) {
        return kMarked * (x.isMarked(marks, r, c) ||
                          scale.isMarked(marks, r, c) ||
                          offset.isMarked(marks, r, c));
      });
}

static LogicalResult execute(Interpreter &in, TileReductionOpInterface op) {
  const Tile &src = in.getTile(op.getSrc()), &dst = in.getTile(op.getDst());
  unsigned dim = op.getReducedDim();
  std::array<int64_t, 2> from = src.valid, to = dst.valid;
  from[1 - dim] = to[1 - dim] =
      std::min(to[1 - dim], src.type.getShape()[1 - dim]);
  to[dim] = std::min<int64_t>(to[dim], 1);
  return issueMap(
      in, op, {src.getPatch(from[0], from[1])}, dst.getPatch(to[0], to[1]),
      [=, format = getFormat(op.getSrc()), givesPosition = op.givesPosition(),
       fn = op.getElementFn()](ArrayRef<Grid> src, int64_t r, int64_t c) {
        SmallVector<Bits, 256> line;
        for (int64_t i = 0; i < from[dim]; ++i)
          line.push_back(dim ? src[0].at(r, i) : src[0].at(i, c));
        return givesPosition ? format.findExtreme(fn, line)
                             : format.reduce(fn, line);
      },
      [&](ArrayRef<Grid> marks, int64_t r, int64_t c) -> Bits {
        for (int64_t i = 0; i < from[dim]; ++i)
          if (dim ? marks[0].at(r, i) : marks[0].at(i, c))
            return kMarked;
        return 0;
      });
}

static LogicalResult execute(Interpreter &in, TCmpOp op) {
  std::array<int64_t, 2> shape = in.getTile(op.getLhs()).valid;
  Format format = getFormat(op.getLhs());
  std::vector<Patch> patches;
  Input lhs(in, {op.getLhs(), Broadcast::None}, format, shape, patches);
  Input rhs(in,
            {op.getRhs(), isa<TileType>(op.getRhs().getType())
                              ? Broadcast::None
                              : Broadcast::Scalar},
            format, shape, patches);
  int64_t width = getFormat(op.getDst()).getWidth();
  auto pack = [=](auto bitAt) {
    return [=](ArrayRef<Grid> src, int64_t r, int64_t word) {
      Bits bits = 0;
      int64_t end = r < shape[0] ? std::min(shape[1], (word + 1) * width) : 0;
      for (int64_t c = word * width; c < end; ++c)
        bits |= Bits(bitAt(src, r, c)) << c % width;
      return bits;
    };
  };
  return issueMap(
      in, op, std::move(patches), in.getTile(op.getDst()).getValidPatch(),
      pack([=, mode = op.getCmpMode()](ArrayRef<Grid> src, int64_t r,
                                       int64_t c) {
        return format.compare(mode, lhs.at(src, r, c), rhs.at(src, r, c));
      }),
      pack([&](ArrayRef<Grid> marks, int64_t r, int64_t c) {
        return lhs.isMarked(marks, r, c) || rhs.isMarked(marks, r, c);
      }));
}

static LogicalResult execute(Interpreter &in, TSelOp op) {
  const Tile &dst = in.getTile(op.getDst());
  auto [rows, cols] = dst.valid;
  int64_t width = getFormat(op.getMask()).getWidth();
  Patch mask =
      in.getTile(op.getMask()).getPatch(rows, llvm::divideCeil(cols, width));
  std::vector<Patch> patches = {
      mask, in.getTile(op.getTrueValue()).getPatch(rows, cols)};
  bool isScalar = !isa<TileType>(op.getFalseValue().getType());
  Input other(
      in, {op.getFalseValue(), isScalar ? Broadcast::Scalar : Broadcast::None},
      getFormat(op.getDst()), dst.valid, patches);
  auto isSet = [=](const Grid &words, int64_t r, int64_t c) {
    return words.at(r, c / width) >> c % width & 1;
  };
  std::optional<Grid> choices;
  return issueMap(
      in, op, std::move(patches), dst.getValidPatch(),
      [=](ArrayRef<Grid> src, int64_t r, int64_t c) {
        return isSet(src[0], r, c) ? src[1].at(r, c) : other.at(src, r, c);
      },
      [&](ArrayRef<Grid> marks, int64_t r, int64_t c) {
        if (isSet(marks[0], r, c))
          return kMarked;
        Bits ifTrue = marks[1].at(r, c);
        Bits ifFalse = isScalar ? 0 : other.at(marks, r, c);
        if (ifTrue != ifFalse && !choices && in.revealData())
          choices = mask.read();
        return choices && isSet(*choices, r, c) ? ifTrue : ifFalse;
      });
}

static LogicalResult execute(Interpreter &in, TTriOp op) {
  int64_t diagonal = in.getInteger(op.getDiagonal());
  Format format = getFormat(op.getDst());
  Bits one = format.isFloat() ? format.fromFloat(1) : 1;
  return issueMap(
      in, op, {}, in.getTile(op.getDst()).getValidPatch(),
      [=, isUpper = op.getUpper()](ArrayRef<Grid>, int64_t r, int64_t c) {
        return one * (isUpper ? c - r >= diagonal : c - r <= diagonal);
      },
      /*markAt=*/nullptr);
}

static LogicalResult execute(Interpreter &in, TCiOp op) {
  const Tile &dst = in.getTile(op.getDst());
  Format format = getFormat(op.getDst());
  Bits start = in.getScalarAs(op.getStart(), format);
  int64_t step = op.getDescending() ? -1 : 1, cols = dst.valid[1];
  return issueMap(
      in, op, {}, dst.getValidPatch(),
      [=](ArrayRef<Grid>, int64_t r, int64_t c) {
        return format.fromInteger(start + step * (r * cols + c));
      },
      /*markAt=*/nullptr);
}

//===----------------------------------------------------------------------===//
// Single elements
//===----------------------------------------------------------------------===//

/// Makes a patch of one element, or of its bytes, a patch of the element.
static Patch asElement(Patch patch) {
  patch.elementBits *= patch.cols;
  patch.cols = patch.endCol = 1;
  return patch;
}

template <typename OpTy>
  requires llvm::is_one_of<OpTy, TGetValOp, LoadScalarOp>::value
static LogicalResult execute(Interpreter &in, OpTy op) {
  auto value = std::make_shared<Bits>();
  bool isKnown = false;
  FailureOr<OpRunRef> run = in.issue(op, [&](Patches patches) -> Work {
    Patch src = asElement(patches[0]);
    in.setMarked(op.getValue(), src.hasMarks());
    auto load = [value, src] { *value = src.read().at(0, 0); };
    // An input is there even if nothing is computed.
    isKnown = !in.hasData() && src.memory->kind == Memory::Kind::Array &&
              !src.memory->isWritten;
    if (isKnown)
      load();
    return load;
  });
  if (failed(run) || (!isKnown && failed(in.await(**run))))
    return failure();
  in.set(op.getValue(), *value);
  return success();
}

static LogicalResult storeElement(Interpreter &in, Operation *op, Value value,
                                  Type elementType) {
  Grid grid(1, 1);
  grid.at(0, 0) = in.getScalarAs(value, Format(elementType));
  return in.issue(op, [&](Patches patches) -> Work {
    Patch dst = asElement(patches[0]);
    in.passMarks(op, {}, dst, /*markAt=*/nullptr);
    return [grid, dst] { dst.write(grid); };
  });
}

static LogicalResult execute(Interpreter &in, TSetValOp op) {
  return storeElement(in, op, op.getValue(),
                      op.getDst().getType().getElementType());
}

static LogicalResult execute(Interpreter &in, StoreScalarOp op) {
  return storeElement(in, op, op.getValue(),
                      op.getPtr().getType().getElementType());
}

Handler sim::findTileHandler(Operation *op) {
  return selectHandler<TMovOp, TExtractOp, TInsertOp, TCvtOp, TReshapeCopyOp,
                       TTransOp, TGatherOp, TFillPadOp, TCmpOp, TSelOp, TTriOp,
                       TCiOp, TGetValOp, LoadScalarOp, TSetValOp, StoreScalarOp,
                       TQuantOp, TileElementwiseOpInterface,
                       TilePartialOpInterface, TileReductionOpInterface>(
      op, [](Interpreter &in, auto op) { return execute(in, op); });
}
