//===- GlobalOps.cpp - Ops between GM and tiles ---------------------------===//

#include "pto/Dialect/PTO/IR/GlobalOps.h"

#include "Verification.h"
#include "pto/Dialect/PTO/IR/TileOps.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"

using namespace mlir;
using namespace mlir::pto;

using enum AddressSpace;
using enum Access::Mode;

using WindowValue = TypedValue<PartitionViewType>;

//===----------------------------------------------------------------------===//
// What loads and stores share
//===----------------------------------------------------------------------===//

template <typename OpT>
static LogicalResult verifyLoad(OpT op) {
  if (failed(verifySpace(op, "the destination", op.getDst(),
                         {Vec, Mat, Left, Right, Bias, Scaling})))
    return failure();
  return verifyBitCompatible(op, op.getSrc().getType().getElementType(),
                             op.getDst().getType().getElementType());
}

static Pipe getStorePipe(TileValue src) {
  return src.getType().getSpace() == Acc ? Pipe::FIX : Pipe::MTE3;
}

static bool storeConverts(TileValue src, WindowValue dst) {
  return src.getType().getSpace() == Acc &&
         src.getType().getElementType() != dst.getType().getElementType();
}

template <typename OpT>
static LogicalResult verifyStore(OpT op) {
  Type stored = op.getDst().getType().getElementType();
  if (failed(verifySpace(op, "the source", op.getSrc(), {Vec, Mat, Acc})) ||
      failed(verifyTransfer(op, op.getSrc().getType().getElementType(), stored,
                            op.convertsElements())))
    return failure();
  if (op.getAtomic() && !stored.isF32() && !stored.isF16() &&
      !stored.isBF16() && !stored.isInteger(32))
    return op.emitOpError("is atomic only on f32, f16, bf16 and i32, not ")
           << stored;
  return success();
}

//===----------------------------------------------------------------------===//
// Whole windows
//===----------------------------------------------------------------------===//

static LogicalResult verifyRowDims(Operation *op, WindowValue window,
                                   IntegerAttr rowDims) {
  if (!rowDims)
    return success();
  ArrayRef<int64_t> sizes = window.getType().getShape();
  int64_t count = rowDims.getInt(), rank = std::ssize(sizes);
  if (count < 0 || count > rank)
    return op->emitOpError("has row_dims = ")
           << count << ", but its window has rank " << rank;
  auto partition = window.getDefiningOp<PartitionViewOp>();
  for (int64_t dim = 1; partition && dim < rank; ++dim)
    if (dim != count && ShapedType::isDynamic(sizes[dim]) &&
        !getConstant(partition.getSizes()[dim]))
      return op->emitOpError("needs a constant size in dimension ")
             << dim << ", which is not the first of its rows or its columns";
  return success();
}

void TLoadOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  accesses.emplace_back(Access::window(Read, getSrcMutable(), getDst()))
      .rowDims = getRowDims();
  accesses.push_back(Access::validRegion(Write, getDstMutable()));
}

LogicalResult TLoadOp::verify() {
  if (failed(verifyLoad(*this)))
    return failure();
  return verifyRowDims(*this, getSrc(), getRowDimsAttr());
}

Pipe TStoreOp::getPipe() { return getStorePipe(getSrc()); }

bool TStoreOp::convertsElements() { return storeConverts(getSrc(), getDst()); }

void TStoreOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  accesses.push_back(Access::validRegion(Read, getSrcMutable()));
  Access &window =
      accesses.emplace_back(Access::window(Write, getDstMutable(), getSrc()));
  window.rowDims = getRowDims();
  window.isAtomicAdd = getAtomic() == AtomicKind::Add;
}

LogicalResult TStoreOp::verify() {
  if (failed(verifyStore(*this)))
    return failure();
  return verifyRowDims(*this, getDst(), getRowDimsAttr());
}

//===----------------------------------------------------------------------===//
// By indices
//===----------------------------------------------------------------------===//

template <typename OpT>
static Access pick(OpT op, Access window) {
  window.indices = op.getIndices();
  window.axis = op.getAxis();
  window.run = op.getRun();
  return window;
}

template <typename OpT>
static LogicalResult verifyIndices(OpT op, WindowValue window, TileValue tile) {
  TileType type = op.getIndices().getType();
  if (failed(verifySpace(op, "the tile of indices", op.getIndices(), {Vec})))
    return failure();
  if (!type.getElementType().isInteger(32))
    return op.emitOpError("needs indices of i32, not ")
           << type.getElementType();
  // Coordinates then fit 64 bits.
  constexpr int64_t kMaxRun = 1 << 24;
  if (auto run = static_cast<int64_t>(op.getRun()); run < 1 || run > kMaxRun)
    return op.emitOpError("needs a run of 1 to ") << kMaxRun << ", not " << run;

  if (!op.getAxis()) {
    if (op.getRun() != 1)
      return op.emitOpError("has a run, but no axis for it");
    if (failed(verifySpace(op, "a tile of single elements", tile, {Vec})))
      return failure();
    return verifySameShape(op, "the tile of indices", op.getIndices(), tile);
  }
  if (*op.getAxis() > 1)
    return op.emitOpError("needs axis 0, for rows, or 1, for columns");
  if (size_t rank = window.getType().getShape().size(); rank != 2)
    return op.emitOpError("needs a window of rank 2 with an axis, not rank ")
           << rank;
  if (getMaxValidExtent(type, 0) > 1 && getMaxValidExtent(type, 1) > 1)
    return op.emitOpError("needs one row or one column of indices, not ")
           << getMaxValidExtent(type, 0) << "x" << getMaxValidExtent(type, 1);
  return success();
}

void MGatherOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  accesses.push_back(
      pick(*this, Access::window(Read, getSrcMutable(), getDst())));
  accesses.push_back(Access::validRegion(Read, getIndicesMutable()));
  accesses.push_back(Access::validRegion(Write, getDstMutable()));
}

LogicalResult MGatherOp::verify() {
  if (failed(verifyLoad(*this)))
    return failure();
  return verifyIndices(*this, getSrc(), getDst());
}

Pipe MScatterOp::getPipe() { return getStorePipe(getSrc()); }

bool MScatterOp::convertsElements() {
  return storeConverts(getSrc(), getDst());
}

void MScatterOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  accesses.push_back(Access::validRegion(Read, getSrcMutable()));
  accesses.push_back(Access::validRegion(Read, getIndicesMutable()));
  accesses
      .emplace_back(
          pick(*this, Access::window(Write, getDstMutable(), getSrc())))
      .isAtomicAdd = getAtomic() == AtomicKind::Add;
}

LogicalResult MScatterOp::verify() {
  if (failed(verifyStore(*this)))
    return failure();
  return verifyIndices(*this, getDst(), getSrc());
}
