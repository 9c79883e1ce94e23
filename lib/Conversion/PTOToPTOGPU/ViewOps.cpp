//===- ViewOps.cpp - Lower the ops that name memory -----------------------===//

#include "Converter.h"

#include "pto/Dialect/PTO/IR/ViewOps.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::pto;

/// A number in the type wins over `given`, which wins over `otherwise`.
static Int getValid(Converter &c, TileType type, unsigned dim, Value given,
                    function_ref<Int()> otherwise = nullptr) {
  int64_t extent = type.getShape()[dim];
  if (int64_t stated = type.getValidShape()[dim]; stated >= 0)
    return c.index(stated);
  if (given)
    return Int(c.b, given).clamp(0, extent);
  return otherwise ? otherwise().clamp(0, extent) : c.index(extent);
}

template <typename OpT>
static void lowerAllocation(Converter &c, OpT op, TileType type) {
  c.ensureBuffer(op.getResult());
  Int address = op.getAddr() ? Int(c.b, op.getAddr()).toIndex() : c.index(0);
  c.setTile(op.getResult(), {.offset = address + c.getClasses().getOffset(op),
                             .origin = c.indices({0, 0}),
                             .end = {getValid(c, type, 0, op.getValidRow()),
                                     getValid(c, type, 1, op.getValidCol())}});
}

static void lower(Converter &c, AllocTileOp op) {
  lowerAllocation(c, op, op.getType());
}

static void lower(Converter &c, AllocMultiTileOp op) {
  lowerAllocation(c, op, op.getType().getTileType());
}

static void lower(Converter &c, MultiTileGetOp op) {
  TileRef ref = c.getTile(op.getSource());
  Int slot = Int(c.b, op.getSlot())
                 .apply<arith::RemUIOp>(op.getSource().getType().getCount());
  ref.offset = slot * ref.root.getSizeInBytes() + ref.offset;
  c.setTile(op, ref);
}

static void lower(Converter &c, SubviewOp op) {
  TileRef part = c.getTile(op.getSource())
                     .from({Int(c.b, op.getRow()), Int(c.b, op.getCol())});
  IntPair valid;
  for (unsigned dim : {0, 1})
    valid[dim] = getValid(c, op.getType(), dim,
                          dim ? op.getValidCol() : op.getValidRow(),
                          [&] { return part.getValid(dim); });
  c.setTile(op, part.withValid(valid));
}

static void lower(Converter &c, TReshapeOp op) {
  TileRef source = c.getTile(op.getSource());
  TileRef result = {.offset = source.getStart(), .origin = c.indices({0, 0})};
  for (unsigned dim : {0, 1}) {
    std::optional<unsigned> from = op.getValidSourceDim(dim);
    result.end[dim] = getValid(c, op.getType(), dim,
                               from ? source.getValid(*from).get() : nullptr);
  }
  c.setTile(op, result);
}

static void lower(Converter &c, TileBufAddrOp op) {
  c.setParts(op, c.getTile(op.getSource()).getStart().get());
}

static void lower(Converter &c, AddPtrOp op) {
  SmallVector<Value> parts = c.getParts(op.getPtr());
  Int offset(c.b, op.getOffset());
  if (op.getType().getSpace() != AddressSpace::GM)
    offset = toBytes(offset, op.getType().getElementType());
  parts.back() = Int(c.b, parts.back()) + offset;
  c.setParts(op, parts);
}

static void lower(Converter &c, CastPtrOp op) {
  auto source = dyn_cast<PtrType>(op.getSource().getType());
  if (!source)
    return c.setParts(
        op, (Int(c.b, op.getSource()).toIndex() + c.getClasses().getOffset(op))
                .get());
  SmallVector<Value> parts = c.getParts(op.getSource());
  if (source.getSpace() == AddressSpace::GM) {
    Value bytes = toBytes(Int(c.b, parts[1]), source.getElementType())
                      .cast(c.b.getI64Type());
    parts = {LLVM::GEPOp::create(c.b, parts[0].getType(), c.b.getI8Type(),
                                 parts[0], ValueRange{bytes}),
             c.index(0)};
  }
  c.setParts(op, parts);
}

/// A view or a partition is its source and its other operands.
static void lowerDescription(Converter &c, Operation *op) {
  SmallVector<Value> parts = c.getParts(op->getOperand(0));
  llvm::append_range(parts, op->getOperands().drop_front());
  c.setParts(op->getResult(0), parts);
}

static void lowerLaunchId(Converter &c, Operation *op) {
  Int id = c.index(isa<GetSubblockNumOp>(op));
  if (isa<GetBlockIdxOp>(op))
    id = Int(c.b, gpu::BlockIdOp::create(c.b, gpu::Dimension::x));
  else if (isa<GetBlockNumOp>(op))
    id = Int(c.b, gpu::GridDimOp::create(c.b, gpu::Dimension::x));
  op->getResult(0).replaceAllUsesWith(id.cast(c.b.getI64Type()));
}

std::optional<LogicalResult> pto::lowerViewOp(Converter &c, Operation *op) {
  std::optional<LogicalResult> result = success();
  TypeSwitch<Operation *>(op)
      .Case<AllocTileOp, AllocMultiTileOp, MultiTileGetOp, SubviewOp,
            TReshapeOp, TileBufAddrOp, AddPtrOp, CastPtrOp>(
          [&](auto op) { lower(c, op); })
      .Case<MakeTensorViewOp, PartitionViewOp>(
          [&](Operation *op) { lowerDescription(c, op); })
      .Case<GetBlockIdxOp, GetBlockNumOp, GetSubblockIdxOp, GetSubblockNumOp>(
          [&](Operation *op) { lowerLaunchId(c, op); })
      .Default([&](Operation *) { result.reset(); });
  return result;
}
