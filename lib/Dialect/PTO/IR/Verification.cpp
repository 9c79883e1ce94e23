//===- Verification.cpp - Checks that op families share -------------------===//

#include "Verification.h"

using namespace mlir;
using namespace mlir::pto;

static StringRef getDimName(unsigned dim) {
  return dim == 0 ? "rows" : "columns";
}

static void noteDefinition(InFlightDiagnostic &diag, StringRef role,
                           Value tile) {
  diag.attachNote(tile.getLoc()) << role << " is defined here";
}

std::optional<int64_t> pto::getConstant(Value value) {
  // Folding is no way to find out: the defining op may not be verified yet.
  Operation *op = value ? value.getDefiningOp() : nullptr;
  if (!op || !op->hasTrait<OpTrait::ConstantLike>())
    return std::nullopt;
  auto constant = op->getAttrOfType<IntegerAttr>("value");
  return constant ? constant.getValue().trySExtValue() : std::nullopt;
}

bool pto::areBitCompatible(Type lhs, Type rhs) {
  unsigned bits = getElementBits(lhs);
  if (bits != getElementBits(rhs))
    return false;
  unsigned numIntegers = lhs.isInteger() + rhs.isInteger();
  return lhs == rhs || numIntegers == 2 || (numIntegers == 1 && bits == 8);
}

int64_t pto::getMaxValidExtent(TileType tile, unsigned dim) {
  int64_t valid = tile.getValidShape()[dim];
  return ShapedType::isDynamic(valid) ? tile.getShape()[dim] : valid;
}

LogicalResult pto::verifyCovers(Operation *op, Extent source, int64_t needed,
                                const Twine &reason) {
  int64_t available = getMaxValidExtent(source.tile.getType(), source.dim);
  if (ShapedType::isDynamic(needed) || available >= needed)
    return success();
  InFlightDiagnostic diag = op->emitOpError()
                            << source.role << " has " << available << " valid "
                            << getDimName(source.dim) << ", but " << reason
                            << " needs " << needed;
  noteDefinition(diag, source.role, source.tile);
  return diag;
}

LogicalResult pto::verifyMatches(Operation *op, Extent source, Extent user) {
  TileType sourceType = source.tile.getType(), userType = user.tile.getType();
  int64_t needed = userType.getValidShape()[user.dim];
  int64_t available = getMaxValidExtent(sourceType, source.dim);
  if (ShapedType::isDynamic(needed) || available == needed)
    return success();
  bool maySpare =
      ShapedType::isDynamic(sourceType.getValidShape()[source.dim]) ||
      sourceType.getShape()[source.dim] == userType.getShape()[user.dim];
  if (available > needed && maySpare)
    return success();
  InFlightDiagnostic diag = op->emitOpError()
                            << source.role << " has " << available << " valid "
                            << getDimName(source.dim) << ", but " << user.role
                            << " has " << needed << " valid "
                            << getDimName(user.dim);
  noteDefinition(diag, source.role, source.tile);
  return diag;
}

LogicalResult pto::verifySameShape(Operation *op, StringRef role,
                                   TileValue source, TileValue dst) {
  for (unsigned dim : {0, 1})
    if (failed(verifyMatches(op, {role, source, dim},
                             {"the destination", dst, dim})))
      return failure();
  return success();
}

LogicalResult pto::verifyInside(Operation *op, Extent whole, Value offset,
                                int64_t extent) {
  int64_t size = whole.tile.getType().getShape()[whole.dim];
  std::optional<int64_t> start = getConstant(offset);
  if (ShapedType::isDynamic(extent) ||
      (start.value_or(0) >= 0 && start.value_or(0) <= size - extent))
    return success();
  InFlightDiagnostic diag = op->emitOpError() << "selects " << extent << " "
                                              << getDimName(whole.dim);
  if (start)
    diag << " from offset " << *start;
  diag << ", but " << whole.role << " has " << size;
  noteDefinition(diag, whole.role, whole.tile);
  return diag;
}

LogicalResult pto::verifySpace(Operation *op, StringRef role, TileValue tile,
                               ArrayRef<AddressSpace> allowed) {
  AddressSpace space = tile.getType().getSpace();
  if (llvm::is_contained(allowed, space))
    return success();
  InFlightDiagnostic diag = op->emitOpError() << "needs " << role << " in ";
  for (auto [index, option] : llvm::enumerate(allowed)) {
    if (index != 0)
      diag << (index + 1 == allowed.size() ? " or " : ", ");
    diag << stringifyEnum(option);
  }
  diag << ", but it is in " << stringifyEnum(space);
  noteDefinition(diag, "the tile", tile);
  return diag;
}

LogicalResult pto::verifyAllVec(Operation *op) {
  for (Value operand : op->getOperands())
    if (auto tile = dyn_cast<TileValue>(operand))
      if (failed(verifySpace(op, "every tile", tile, AddressSpace::Vec)))
        return failure();
  return success();
}

LogicalResult pto::verifySameElementType(Operation *op, StringRef role,
                                         TileValue source, TileValue dst) {
  Type sourceType = source.getType().getElementType();
  Type dstType = dst.getType().getElementType();
  if (sourceType == dstType)
    return success();
  return op->emitOpError() << role << " holds " << sourceType << ", not "
                           << dstType << "; convert with pto.tcvt";
}

LogicalResult pto::verifyBitCompatible(Operation *op, Type src, Type dst) {
  if (areBitCompatible(src, dst))
    return success();
  return op->emitOpError() << "does not convert here, but goes from " << src
                           << " to " << dst;
}

LogicalResult pto::verifyArithmetic(Operation *op, Type elementType) {
  if (isArithmeticType(elementType))
    return success();
  return op->emitOpError() << "cannot compute with " << elementType
                           << ", which only moves and scaled matmuls take";
}

LogicalResult pto::verifyWholeBytes(Operation *op, Type elementType) {
  if (getElementBits(elementType) >= 8)
    return success();
  return op->emitOpError("needs elements of whole bytes, but has ")
         << elementType << "; use !pto.f4E2M1x2";
}

LogicalResult pto::verifyTransfer(Operation *op, Type src, Type dst,
                                  bool converts) {
  if (!converts)
    return verifyBitCompatible(op, src, dst);
  return success(succeeded(verifyArithmetic(op, src)) &&
                 succeeded(verifyArithmetic(op, dst)));
}

LogicalResult pto::verifyElementFn(Operation *op, ElementFn fn,
                                   Type elementType) {
  using enum ElementFn;
  if (fn == Copy)
    return success();
  if (failed(verifyArithmetic(op, elementType)))
    return failure();
  if (elementType.isInteger()) {
    if (llvm::is_contained({Exp, Log, Sqrt, Rsqrt, Recip, ExpDif}, fn))
      return op->emitOpError("needs floats, but has ") << elementType;
  } else if (llvm::is_contained({Not, And, Or, Xor, Shl, Shr}, fn)) {
    return op->emitOpError("needs integers, but has ") << elementType;
  }
  return success();
}

LogicalResult pto::verifyScalar(Operation *op, Type scalar, Type elementType) {
  if (failed(verifyArithmetic(op, elementType)))
    return failure();
  if (!isArithmeticType(scalar) && !scalar.isIndex() && !scalar.isF64())
    return op->emitOpError("cannot take a scalar of type ") << scalar;
  if (scalar.isIntOrIndex() == elementType.isInteger())
    return success();
  return op->emitOpError("has a scalar of type ")
         << scalar << " for elements of type " << elementType
         << "; both must be floats, or both integers";
}

LogicalResult pto::verifyMaskWidth(Operation *op, Value mask,
                                   unsigned laneBits) {
  unsigned maskBits = mask ? cast<MaskType>(mask.getType()).getLaneBits() : 0;
  if (maskBits == 0 || maskBits == laneBits)
    return success();
  return op->emitOpError("has a mask of ")
         << maskBits << "-bit lanes, but works on " << laneBits << "-bit lanes";
}

LogicalResult pto::verifyReshape(Operation *op, TileValue src, TileValue dst) {
  TileType from = src.getType(), to = dst.getType();
  if (failed(verifySpace(op, "the reshaped tile", dst, from.getSpace())))
    return failure();
  if (from.getSizeInBytes() != to.getSizeInBytes())
    return op->emitOpError("cannot turn a tile of ")
           << from.getSizeInBytes() << " bytes into one of "
           << to.getSizeInBytes();
  return success(succeeded(verifyContiguous(op, src)) &&
                 succeeded(verifyContiguous(op, dst)));
}
