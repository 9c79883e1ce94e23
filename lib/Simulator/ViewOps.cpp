//===- ViewOps.cpp - Pointers, views and tile handles ---------------------===//

#include "pto/Dialect/PTO/IR/ViewOps.h"

#include "Interpreter.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

//===----------------------------------------------------------------------===//
// Pointers and views
//===----------------------------------------------------------------------===//

static LogicalResult setPointer(Interpreter &in, Operation *op, Memory *memory,
                                int64_t position) {
  if (position % 8 != 0)
    return in.fail(Fault::Kind::Invalid, op,
                   "would point to the middle of a byte");
  Value result = op->getResult(0);
  Type elementType = cast<PtrType>(result.getType()).getElementType();
  in.set(result, Pointer{memory, position, getElementBits(elementType)});
  return success();
}

static LogicalResult execute(Interpreter &in, AddPtrOp op) {
  Pointer ptr =
      in.get<Pointer>(op.getPtr()).advance(in.getInteger(op.getOffset()));
  return setPointer(in, op, ptr.memory, ptr.position);
}

static LogicalResult execute(Interpreter &in, CastPtrOp op) {
  if (const auto *ptr = std::get_if<Pointer>(&in.lookup(op.getSource())))
    return setPointer(in, op, ptr->memory, ptr->position);
  return setPointer(in, op, in.getSpace(op.getType().getSpace()),
                    Patch::advance(0, in.getInteger(op.getSource()), 8));
}

static LogicalResult execute(Interpreter &in, TileBufAddrOp op) {
  const Tile &tile = in.getTile(op.getSource());
  return setPointer(in, op, tile.memory, tile.position);
}

static LogicalResult execute(Interpreter &in, MakeTensorViewOp op) {
  View view = {in.get<Pointer>(op.getPtr())};
  for (auto [extent, stride] : llvm::zip(op.getShape(), op.getStrides()))
    view.dims.push_back({in.getInteger(extent), in.getInteger(stride)});
  in.set(op.getResult(), std::make_shared<const View>(std::move(view)));
  return success();
}

static LogicalResult execute(Interpreter &in, PartitionViewOp op) {
  View view = in.getView(op.getSource());
  for (auto [dim, offset, size] :
       llvm::zip(view.dims, op.getOffsets(), op.getSizes())) {
    dim.offset = in.getInteger(offset);
    dim.size = in.getInteger(size);
  }
  in.set(op.getResult(), std::make_shared<const View>(std::move(view)));
  return success();
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

static LogicalResult setTile(Interpreter &in, Operation *op, const Tile &tile) {
  in.set(op->getResult(0), std::make_shared<Tile>(tile));
  return success();
}

template <typename OpTy>
static void applyValidOperands(Interpreter &in, OpTy op, Tile &tile) {
  if (op.getValidRow())
    tile.setValid(0, in.getInteger(op.getValidRow()));
  if (op.getValidCol())
    tile.setValid(1, in.getInteger(op.getValidCol()));
}

template <typename OpTy>
static LogicalResult allocate(Interpreter &in, OpTy op, TileType type,
                              int64_t count) {
  int64_t bytes = type.getSizeInBytes() * count, position = 0;
  FailureOr<Memory *> memory;
  if (Value addr = op.getAddr()) {
    memory = in.getSpace(type.getSpace());
    position = Patch::advance(0, in.getInteger(addr), 8);
    if (failed(in.reach(op, **memory, {position / 8, position / 8 + bytes})))
      return failure();
  } else if (memory = in.getOwnMemory(op, bytes); failed(memory)) {
    return failure();
  }
  Tile tile(type, *memory, position);
  applyValidOperands(in, op, tile);
  return setTile(in, op, tile);
}

static LogicalResult execute(Interpreter &in, AllocTileOp op) {
  return allocate(in, op, op.getType(), 1);
}

static LogicalResult execute(Interpreter &in, AllocMultiTileOp op) {
  return allocate(in, op, op.getType().getTileType(), op.getType().getCount());
}

static LogicalResult execute(Interpreter &in, MultiTileGetOp op) {
  Tile tile = in.getTile(op.getSource());
  int64_t slot =
      in.get<Bits>(op.getSlot()) % op.getSource().getType().getCount();
  tile.position += slot * tile.type.getSizeInBytes() * 8;
  return setTile(in, op, tile);
}

static LogicalResult execute(Interpreter &in, SubviewOp op) {
  const Tile &source = in.getTile(op.getSource());
  Tile tile(op.getType(), source.memory, source.position);
  tile.strides = source.strides;
  for (unsigned dim : {0, 1}) {
    int64_t offset = in.getInteger(dim == 0 ? op.getRow() : op.getCol());
    int64_t size = tile.type.getShape()[dim];
    int64_t limit = source.type.getShape()[dim];
    if (offset < 0 || offset > limit - size)
      return in.fail(
          Fault::Kind::OutOfBounds, op,
          llvm::formatv("selects {0} {1} from offset {2} of a tile that has "
                        "{3}",
                        size, dim == 0 ? "rows" : "columns", offset, limit));
    tile.position += offset * source.strides[dim];
    tile.setValid(dim, source.valid[dim] - offset);
  }
  applyValidOperands(in, op, tile);
  return setTile(in, op, tile);
}

static LogicalResult execute(Interpreter &in, TReshapeOp op) {
  const Tile &source = in.getTile(op.getSource());
  if (!source.isContiguous() || source.position % 8 != 0)
    return in.fail(Fault::Kind::Invalid, op,
                   "needs a contiguous tile that starts at a whole byte");
  Tile tile(op.getType(), source.memory, source.position);
  for (unsigned dim : {0, 1})
    if (std::optional<unsigned> sourceDim = op.getValidSourceDim(dim))
      tile.setValid(dim, source.valid[*sourceDim]);
  return setTile(in, op, tile);
}

static LogicalResult execute(Interpreter &in, SetValidShapeOp op) {
  applyValidOperands(in, op, *in.get<TileHandle>(op.getTile()));
  return success();
}

//===----------------------------------------------------------------------===//
// Blocks
//===----------------------------------------------------------------------===//

static LogicalResult setId(Interpreter &in, Operation *op, Bits id) {
  in.set(op->getResult(0), id);
  return success();
}

static LogicalResult execute(Interpreter &in, GetBlockIdxOp op) {
  return setId(in, op, in.getBlockIndex());
}

static LogicalResult execute(Interpreter &in, GetBlockNumOp op) {
  return setId(in, op, in.getNumBlocks());
}

static LogicalResult execute(Interpreter &in, GetSubblockIdxOp op) {
  return setId(in, op, in.getCore().getSubblock());
}

static LogicalResult execute(Interpreter &in, GetSubblockNumOp op) {
  return setId(in, op, in.getProgram().getQueues().empty() ? 1 : kNumSubblocks);
}

Handler sim::findViewHandler(Operation *op) {
  return selectHandler<AddPtrOp, CastPtrOp, TileBufAddrOp, MakeTensorViewOp,
                       PartitionViewOp, AllocTileOp, AllocMultiTileOp,
                       MultiTileGetOp, SubviewOp, TReshapeOp, SetValidShapeOp,
                       GetBlockIdxOp, GetBlockNumOp, GetSubblockIdxOp,
                       GetSubblockNumOp>(
      op, [](Interpreter &in, auto op) { return execute(in, op); });
}
