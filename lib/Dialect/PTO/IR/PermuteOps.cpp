//===- PermuteOps.cpp - Gathers, scatters and sorts -----------------------===//

#include "pto/Dialect/PTO/IR/PermuteOps.h"

#include "Verification.h"

using namespace mlir;
using namespace mlir::pto;

using enum Access::Mode;

//===----------------------------------------------------------------------===//
// Gathers and scatters
//===----------------------------------------------------------------------===//

/// `indexed` is the tile that has an index for each element.
template <typename OpTy>
static LogicalResult verifyIndexed(OpTy op, StringRef role, TileValue indexed) {
  Type index = op.getIndices().getType().getElementType();
  if (failed(verifyAllVec(op)) ||
      failed(
          verifySameElementType(op, "the source", op.getSrc(), op.getDst())) ||
      failed(verifyWholeBytes(op, indexed.getType().getElementType())))
    return failure();
  if (!index.isInteger())
    return op.emitOpError("needs indices that are integers, but has ") << index;
  for (unsigned dim : {0, 1})
    if (failed(verifyMatches(op, {"the tile of indices", op.getIndices(), dim},
                             {role, indexed, dim})))
      return failure();
  return success();
}

LogicalResult TGatherIndexOp::verify() {
  return verifyIndexed(*this, "the destination", getDst());
}

void TScatterOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  accesses.push_back(Access::validRegion(Read, getSrcMutable()));
  accesses.push_back(Access::validRegion(Read, getIndicesMutable()));
  accesses.push_back(Access::wholeTile(Write, getDstMutable()));
}

LogicalResult TScatterOp::verify() {
  return verifyIndexed(*this, "the source", getSrc());
}

LogicalResult TConcatOp::verify() {
  if (failed(verifyAllVec(*this)) ||
      failed(verifyWholeBytes(*this, getDst().getType().getElementType())))
    return failure();
  int64_t cols = 0;
  for (auto [role, input] : {std::pair("the first input", getLhs()),
                             {"the second input", getRhs()}}) {
    if (failed(verifySameElementType(*this, role, input, getDst())) ||
        failed(verifyMatches(*this, {role, input, 0},
                             {"the destination", getDst(), 0})))
      return failure();
    cols += std::max<int64_t>(input.getType().getValidCols(), 0);
  }
  return verifyCovers(*this, {"the destination", getDst(), 1}, cols,
                      "one input beside the other");
}

//===----------------------------------------------------------------------===//
// Sorts
//===----------------------------------------------------------------------===//

static LogicalResult verifyScores(Operation *op, TileValue src, TileValue dst) {
  Type type = src.getType().getElementType();
  if (!type.isF32() && !type.isFloat(16))
    return op->emitOpError("needs scores of f32, f16 or bf16, but has ")
           << type;
  return failure(failed(verifyAllVec(op)) ||
                 failed(verifySameElementType(op, "the source", src, dst)) ||
                 failed(verifyMatches(op, {"the source", src, 0},
                                      {"the destination", dst, 0})));
}

LogicalResult TSort32Op::verify() {
  if (failed(verifyScores(*this, getSrc(), getDst())))
    return failure();
  if (Type tag = getTags().getType().getElementType(); !tag.isInteger(32))
    return emitOpError("needs tags that are 32-bit integers, but has ") << tag;
  for (unsigned dim : llvm::seq<unsigned>(sharesTags(), 2))
    if (failed(verifyMatches(*this, {"the tile of tags", getTags(), dim},
                             {"the source", getSrc(), dim})))
      return failure();
  int64_t scores = std::max<int64_t>(getSrc().getType().getValidCols(), 1);
  return verifyCovers(*this, {"the destination", getDst(), 1},
                      scores * getRecordLength(),
                      "a record of 8 bytes for each score");
}

LogicalResult TMrgSortOp::verify() {
  if (failed(verifyScores(*this, getSrc(), getDst())) ||
      failed(verifySameShape(*this, "the source", getSrc(), getDst())))
    return failure();
  std::optional<int64_t> length = getConstant(getLength());
  if (!length)
    return success();
  if (*length <= 0 || *length % kLengthMultiple != 0)
    return emitOpError("needs a length that is a positive multiple of ")
           << kLengthMultiple << ", but has " << *length;
  int64_t cols = getSrc().getType().getValidCols();
  if (ShapedType::isDynamic(cols) ||
      (cols % *length == 0 && cols / *length % kWays == 0))
    return success();
  return emitOpError("merges four runs of ")
         << *length << " elements at a time, but the source has " << cols
         << " valid columns";
}
