//===- MatmulOps.cpp - Matrix products ------------------------------------===//

#include "OpHooks.h"
#include "Verification.h"
#include "pto/Dialect/PTO/IR/BlockScaleOps.h"

using namespace mlir;
using namespace mlir::pto;

static Type getElementType(TileValue tile) {
  return tile.getType().getElementType();
}

static int64_t getPacking(TileValue tile) { return getPacking(tile.getType()); }

static LogicalResult verifyPlainTypes(MatmulOpInterface op) {
  Type lhs = getElementType(op.getLhs()), rhs = getElementType(op.getRhs());
  auto isFloat8 = [](Type type) {
    return isArithmeticType(type) && type.isFloat(8);
  };
  auto isSignedByte = [](Type type) {
    return type.isInteger(8) && !type.isUnsignedInteger();
  };
  if ((isFloat8(lhs) && isFloat8(rhs)) ||
      (isSignedByte(lhs) && isSignedByte(rhs)) ||
      (lhs == rhs && (lhs.isF32() || lhs.isF16() || lhs.isBF16())))
    return success();
  InFlightDiagnostic diag =
      op->emitOpError("cannot multiply ")
      << lhs << " by " << rhs
      << "; both must be f32, f16, bf16 or i8, or 8-bit floats";
  if (isa<Float4E2M1FNType, F4E2M1x2Type>(lhs))
    diag.attachNote() << "4-bit floats need scales; use pto.tmatmul.mx";
  return diag;
}

static LogicalResult verifyScaled(Operation *op, StringRef role,
                                  TileValue factor, TileValue scale,
                                  unsigned kDim) {
  Type type = getElementType(factor), scaleType = getElementType(scale);
  if (!isa<Float8E4M3FNType, Float8E5M2Type, Float4E2M1FNType, F4E2M1x2Type>(
          type))
    return op->emitOpError("needs factors of f8E4M3FN, f8E5M2, f4E2M1FN or "
                           "!pto.f4E2M1x2, but has ")
           << type;
  if (failed(verifySpace(op, role, scale, AddressSpace::Scaling)))
    return failure();
  if (!isa<Float8E8M0FNUType>(scaleType) && !scaleType.isInteger(8))
    return op->emitOpError("needs scales of f8E8M0FNU or bytes, but has ")
           << scaleType;

  int64_t groups = factor.getType().getValidShape()[kDim];
  if (!ShapedType::isDynamic(groups))
    groups = llvm::divideCeil(groups * getPacking(factor), kMxBlock);
  if (failed(verifyCovers(op, {role, scale, kDim}, groups,
                          "one scale for each 32 values along K")))
    return failure();
  return verifyMatches(op, {role, scale, 1 - kDim},
                       {"its factor", factor, 1 - kDim});
}

static LogicalResult verifyShapes(MatmulOpInterface op) {
  TileValue lhs = op.getLhs(), rhs = op.getRhs(), dst = op.getDst();
  if (failed(verifyMatches(op, {"the destination", dst, 0},
                           {"the left factor", lhs, 0})) ||
      failed(verifyMatches(op, {"the destination", dst, 1},
                           {"the right factor", rhs, 1})))
    return failure();
  if (getPacking(lhs) == getPacking(rhs))
    return verifyMatches(op, {"the right factor", rhs, 0},
                         {"the left factor", lhs, 1});
  int64_t k = lhs.getType().getValidCols();
  if (ShapedType::isDynamic(k))
    return success();
  return verifyCovers(op, {"the right factor", rhs, 0},
                      llvm::divideCeil(k * getPacking(lhs), getPacking(rhs)),
                      "the left factor");
}

static LogicalResult verifyAddend(MatmulOpInterface op) {
  TileValue dst = op.getDst();
  if (TileValue acc = op.getAcc())
    return success(
        succeeded(verifySpace(op, "the accumulator", acc, AddressSpace::Acc)) &&
        succeeded(verifySameElementType(op, "the accumulator", acc, dst)) &&
        succeeded(verifySameShape(op, "the accumulator", acc, dst)));
  if (TileValue bias = op.getBias())
    return success(
        succeeded(verifySpace(op, "the bias", bias, AddressSpace::Bias)) &&
        succeeded(verifyArithmetic(op, getElementType(bias))) &&
        succeeded(verifyMatches(op, {"the bias", bias, 1},
                                {"the right factor", op.getRhs(), 1})));
  return success();
}

LogicalResult pto::verifyMatmul(MatmulOpInterface op) {
  TileValue lhs = op.getLhs(), rhs = op.getRhs(), dst = op.getDst();
  if (failed(verifySpace(op, "the left factor", lhs, AddressSpace::Left)) ||
      failed(verifySpace(op, "the right factor", rhs, AddressSpace::Right)) ||
      failed(verifySpace(op, "the destination", dst, AddressSpace::Acc)) ||
      failed(verifyShapes(op)))
    return failure();

  if (!op.getLhsScale()) {
    if (failed(verifyPlainTypes(op)))
      return failure();
  } else if (failed(verifyScaled(op, "the left scale", lhs, op.getLhsScale(),
                                 /*kDim=*/1)) ||
             failed(verifyScaled(op, "the right scale", rhs, op.getRhsScale(),
                                 /*kDim=*/0))) {
    return failure();
  }

  bool isInteger = getElementType(lhs).isInteger();
  Type sum = getElementType(dst);
  if (isInteger ? !sum.isInteger(32) || sum.isUnsignedInteger() : !sum.isF32())
    return op->emitOpError("accumulates in ")
           << (isInteger ? "i32" : "f32") << ", but the destination holds "
           << sum;
  return verifyAddend(op);
}

LogicalResult pto::verifyGemv(MatmulOpInterface op) {
  int64_t rows = op.getLhs().getType().getValidRows();
  if (rows <= 1)
    return verifyMatmul(op);
  InFlightDiagnostic diag =
      op->emitOpError("needs a left factor of one valid row, but it has ")
      << rows;
  diag.attachNote() << "put the vector on the left, or use pto.tmatmul";
  return diag;
}
