//===- GlobalOps.cpp - Ops that move data to and from GM ------------------===//

#include "pto/Dialect/PTO/IR/GlobalOps.h"

#include "Interpreter.h"
#include "pto/Dialect/PTO/IR/QuantOps.h"
#include "pto/Dialect/PTO/IR/TileOps.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

using Patches = MutableArrayRef<Patch>;

namespace {
struct Scales {
  Patch patch;
  Format format, f32;
};

/// What happens to elements on their way.
struct Transfer {
  void convert(Grid &grid) const;

  /// From the first format to the second.
  std::optional<std::pair<Format, Format>> conversion;
  /// A factor for each column, which is applied in f32 on the way.
  std::optional<Scales> scales;
  /// With what is there.
  std::optional<std::pair<ElementFn, Format>> combination;
};
} // namespace

void Transfer::convert(Grid &grid) const {
  if (!conversion)
    return;
  auto &[from, to] = *conversion;
  if (!scales) {
    for (Bits &bits : grid.elements)
      bits = to.convert(from, bits);
    return;
  }
  auto &[patch, format, f32] = *scales;
  Grid factors = patch.read();
  for (auto [index, bits] : llvm::enumerate(grid.elements))
    bits = to.convert(
        f32, f32.apply(ElementFn::Mul, f32.convert(from, bits),
                       f32.convert(format, factors.at(0, index % grid.cols))));
}

static Work makeTransfer(Interpreter &in, Operation *op, Patch src, Patch dst,
                         Transfer transfer) {
  if (src.cols != dst.cols || src.rowStarts.size() != dst.rowStarts.size()) {
    src = src.flattened();
    dst = dst.flattened();
  }
  std::vector<Patch> srcs = {src};
  if (transfer.scales)
    srcs.push_back(transfer.scales->patch);
  in.passMarks(op, srcs, dst, [&](ArrayRef<Grid> marks, int64_t r, int64_t c) {
    Bits mark = marks[0].at(r, c) | (transfer.scales ? marks[1].at(0, c) : 0);
    return transfer.conversion && mark ? kMarked : mark;
  });
  return [src = std::move(src), dst = std::move(dst), transfer] {
    Grid grid = src.read();
    transfer.convert(grid);
    if (!transfer.combination)
      return dst.write(grid);
    dst.combine(grid, [&](Bits old, Bits bits) {
      auto &[fn, format] = *transfer.combination;
      return format.apply(fn, old, bits);
    });
  };
}

static LogicalResult setCombination(Interpreter &in, Operation *op,
                                    AtomicKind kind, Type type,
                                    Transfer &transfer) {
  if (!(type.isF32() || type.isF16() || type.isBF16() || type.isInteger(8) ||
        type.isInteger(16) || type.isInteger(32)))
    return in.fail(
        Fault::Kind::Invalid, op,
        llvm::formatv("runs in an atomic mode, and there is none for {0}",
                      type));
  transfer.combination.emplace(kind == AtomicKind::Add   ? ElementFn::Add
                               : kind == AtomicKind::Max ? ElementFn::Max
                                                         : ElementFn::Min,
                               Format(type));
  return success();
}

template <typename OpTy>
  requires llvm::is_one_of<OpTy, TLoadOp, MGatherOp>::value
static LogicalResult execute(Interpreter &in, OpTy op) {
  return in.issue(op, [&](Patches patches) {
    return makeTransfer(in, op, std::move(patches.front()),
                        std::move(patches.back()), {});
  });
}

/// Without a kind of its `own`, the store is in the current mode.
static LogicalResult issueStore(Interpreter &in, Operation *op, Type stored,
                                std::optional<AtomicKind> own,
                                Transfer transfer) {
  if (std::optional<AtomicKind> kind = own ? own : in.atomicKind) {
    Type type = !own && in.atomicType ? in.atomicType : stored;
    if (getElementBits(type) != getElementBits(stored))
      return in.fail(
          Fault::Kind::Invalid, op,
          llvm::formatv("runs in an atomic mode for {0}, but stores {1}", type,
                        stored));
    if (failed(setCombination(in, op, *kind, type, transfer)))
      return failure();
  }
  return in.issue(op, [&](Patches patches) {
    return makeTransfer(in, op, std::move(patches.front()),
                        std::move(patches.back()), transfer);
  });
}

template <typename OpTy>
  requires llvm::is_one_of<OpTy, TStoreOp, MScatterOp>::value
static LogicalResult execute(Interpreter &in, OpTy op) {
  Type stored = op.getDst().getType().getElementType();
  Transfer transfer;
  if (op.convertsElements())
    transfer.conversion.emplace(Format(op.getSrc().getType().getElementType()),
                                Format(stored));
  return issueStore(in, op, stored, op.getAtomic(), transfer);
}

static LogicalResult execute(Interpreter &in, TStoreFpOp op) {
  Type stored = op.getDst().getType().getElementType();
  Transfer transfer;
  transfer.conversion.emplace(Format(op.getSrc().getType().getElementType()),
                              Format(stored));
  transfer.scales = {
      in.getTile(op.getScales()).getPatch(1, in.getTile(op.getSrc()).valid[1]),
      Format(op.getScales().getType().getElementType()),
      Format(Float32Type::get(op.getContext()))};
  return issueStore(in, op, stored, std::nullopt, transfer);
}

static LogicalResult copyAtomically(Interpreter &in, CopyOpInterface op) {
  Type type = in.atomicType
                  ? in.atomicType
                  : cast<PtrType>(op.getDst().getType()).getElementType();
  Transfer transfer;
  if (failed(setCombination(in, op, *in.atomicKind, type, transfer)))
    return failure();
  unsigned bits = getElementBits(type);
  FailureOr<Patch> bytes = in.resolve(op, in.getInfo(op).accesses.back());
  if (failed(bytes))
    return failure();
  if (bytes->cols * 8 % bits != 0 ||
      llvm::any_of(bytes->rowStarts, [&](int64_t at) { return at % bits; }))
    return in.fail(Fault::Kind::Invalid, op,
                   llvm::formatv("runs in an atomic mode for {0}, but does not "
                                 "move whole, aligned elements of that",
                                 type));
  return in.issue(op, [&](Patches patches) {
    for (Patch &patch : patches) {
      patch.cols = patch.endCol = patch.cols * 8 / bits;
      patch.colStride = patch.elementBits = bits;
    }
    return makeTransfer(in, op, std::move(patches[0]), std::move(patches[1]),
                        transfer);
  });
}

static LogicalResult execute(Interpreter &in, CopyOpInterface op) {
  if (in.atomicKind &&
      cast<PtrType>(op.getDst().getType()).getSpace() == AddressSpace::GM)
    return copyAtomically(in, op);
  return in.issue(op, [&](Patches patches) -> Work {
    in.passMarks(op, patches[0], patches[1],
                 [](ArrayRef<Grid> marks, int64_t r, int64_t c) {
                   return marks[0].at(r, c);
                 });
    return [src = std::move(patches[0]), dst = std::move(patches[1])] {
      if (src.cols == 0)
        return;
      dst.update([&] {
        for (auto [from, to] : llvm::zip_equal(src.rowStarts, dst.rowStarts))
          std::memcpy(dst.memory->data + to / 8, src.memory->data + from / 8,
                      src.cols);
      });
    };
  });
}

static LogicalResult execute(Interpreter &in, AtomicModeOpInterface op) {
  if (Type type = in.getInfo(op).atomicType)
    in.atomicType = type;
  else
    in.atomicKind = op.getAtomicKind();
  return success();
}

Handler sim::findGlobalHandler(Operation *op) {
  return selectHandler<TLoadOp, TStoreOp, TStoreFpOp, MGatherOp, MScatterOp,
                       CopyOpInterface, AtomicModeOpInterface>(
      op, [](Interpreter &in, auto op) { return execute(in, op); });
}
