//===- Canonicalize.cpp - Folders and canonicalizations -------------------===//
//
// None of these adds or removes an access or an edge between pipes, so a
// kernel's verdict stays as it is.
//
//===----------------------------------------------------------------------===//

#include "OpHooks.h"
#include "Verification.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "pto/Dialect/PTO/IR/SyncOps.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"

using namespace mlir;
using namespace mlir::pto;

static bool isZero(Attribute constant) {
  return constant && matchPattern(constant, m_Zero());
}

//===----------------------------------------------------------------------===//
// Pointers
//===----------------------------------------------------------------------===//

OpFoldResult AddPtrOp::fold(FoldAdaptor adaptor) {
  return isZero(adaptor.getOffset()) ? getPtr() : Value();
}

LogicalResult AddPtrOp::canonicalize(AddPtrOp op, PatternRewriter &rewriter) {
  auto inner = op.getPtr().getDefiningOp<AddPtrOp>();
  if (!inner)
    return rewriter.notifyMatchFailure(op, "does not follow another addptr");
  auto first = inner.getOffset().getDefiningOp<arith::ConstantIndexOp>();
  auto second = op.getOffset().getDefiningOp<arith::ConstantIndexOp>();
  int64_t sum;
  if (!first || !second ||
      llvm::AddOverflow(first.value(), second.value(), sum))
    return rewriter.notifyMatchFailure(op, "the offsets have no constant sum");
  Value offset = arith::ConstantIndexOp::create(rewriter, op.getLoc(), sum);
  rewriter.modifyOpInPlace(op, [&] {
    op.getPtrMutable().assign(inner.getPtr());
    op.getOffsetMutable().assign(offset);
  });
  return success();
}

OpFoldResult CastPtrOp::fold(FoldAdaptor) {
  if (getSource().getType() == getType())
    return getSource();
  auto inner = getSource().getDefiningOp<CastPtrOp>();
  if (!inner)
    return {};
  getSourceMutable().assign(inner.getSource());
  return getResult();
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

/// Whether `tile` can stand for `handle`, which names the same elements. A
/// valid shape that can change belongs to one handle alone.
static bool canStandFor(Value tile, Value handle) {
  return tile.getType() == handle.getType() &&
         !hasMutableValidShape(tile.getType());
}

OpFoldResult SubviewOp::fold(FoldAdaptor adaptor) {
  bool isWhole = isZero(adaptor.getRow()) && isZero(adaptor.getCol()) &&
                 !getValidRow() && canStandFor(getSource(), getResult());
  return isWhole ? getSource() : Value();
}

OpFoldResult TReshapeOp::fold(FoldAdaptor) {
  if (canStandFor(getSource(), getResult()))
    return getSource();
  // A `?` may have been lost on the way through the other shape.
  auto inner = getSource().getDefiningOp<TReshapeOp>();
  if (inner && canStandFor(inner.getSource(), getResult()) &&
      ShapedType::isStaticShape(getType().getValidShape()))
    return inner.getSource();
  return {};
}

/// Its effects alone do not show that a tile at an address may go.
LogicalResult AllocTileOp::canonicalize(AllocTileOp op,
                                        PatternRewriter &rewriter) {
  if (!op->use_empty())
    return rewriter.notifyMatchFailure(op, "is used");
  rewriter.eraseOp(op);
  return success();
}

//===----------------------------------------------------------------------===//
// Synchronization
//===----------------------------------------------------------------------===//

template <typename FlagOp>
static LogicalResult nameConstantId(FlagOp op, PatternRewriter &rewriter) {
  int64_t id =
      op.getDynamicId() ? getConstant(op.getDynamicId()).value_or(-1) : -1;
  if (!llvm::isUInt<31>(id))
    return rewriter.notifyMatchFailure(op, "has no constant slot as operand");
  rewriter.modifyOpInPlace(op, [&] {
    op.setEventIdAttr(EventIdAttr::get(op.getContext(), unsigned(id)));
    op.getDynamicIdMutable().clear();
  });
  return success();
}

LogicalResult SetFlagOp::canonicalize(SetFlagOp op, PatternRewriter &rewriter) {
  return nameConstantId(op, rewriter);
}

LogicalResult WaitFlagOp::canonicalize(WaitFlagOp op,
                                       PatternRewriter &rewriter) {
  return nameConstantId(op, rewriter);
}

LogicalResult AssumeOp::canonicalize(AssumeOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return rewriter.notifyMatchFailure(op, "may be false");
  rewriter.eraseOp(op);
  return success();
}
