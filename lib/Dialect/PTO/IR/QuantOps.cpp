//===- QuantOps.cpp - Quantization by plain scales ------------------------===//

#include "pto/Dialect/PTO/IR/QuantOps.h"

#include "OpHooks.h"
#include "Syntax.h"
#include "Verification.h"

using namespace mlir;
using namespace mlir::pto;

using enum AddressSpace;
using enum Access::Mode;

static LogicalResult verifyFloats(Operation *op, StringRef role,
                                  TileValue tile) {
  Type type = tile.getType().getElementType();
  if (!type.isInteger())
    return verifyArithmetic(op, type);
  return op->emitOpError("needs floats in ")
         << role << ", but it holds " << type;
}

ParseResult TQuantOp::parse(OpAsmParser &parser, OperationState &result) {
  SMLoc loc = parser.getCurrentLocation();
  return failure(parseOperandGroup(parser, result, "ins") ||
                 parseAfterInputs(parser, result, loc, 2, "offset"));
}

void TQuantOp::print(OpAsmPrinter &printer) { printTileOp(printer, *this); }

void TQuantOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  getValidRegionAccesses(*this, /*numInputs=*/getOffset() ? 3 : 2, accesses);
}

LogicalResult TQuantOp::verify() {
  bool isAsymmetric = getQuantType() == QuantType::Asymmetric;
  StringRef name = stringifyEnum(getQuantType());
  if (isAsymmetric != static_cast<bool>(getOffset()))
    return emitOpError(isAsymmetric ? "needs an" : "takes no")
           << " offset with " << name;
  Type type = getDst().getType().getElementType();
  if (!type.isInteger(8) || type.isUnsignedInteger() != isAsymmetric)
    return emitOpError("gives ")
           << (isAsymmetric ? "ui8" : "i8") << " with " << name
           << ", but the destination holds " << type;
  if (failed(verifyAllVec(*this)) ||
      failed(verifyFloats(*this, "the source", getSrc())) ||
      failed(verifySameShape(*this, "the source", getSrc(), getDst())))
    return failure();
  for (auto [role, tile] :
       {std::pair("the scale", getScale()), {"the offset", getOffset()}})
    if (tile && (failed(verifyFloats(*this, role, tile)) ||
                 failed(verifyMatches(*this, {role, tile, 0},
                                      {"the destination", getDst(), 0}))))
      return failure();
  return success();
}

void TStoreFpOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  accesses.push_back(Access::validRegion(Read, getSrcMutable()));
  accesses.push_back(Access::validRegion(Read, getScalesMutable()));
  accesses.push_back(Access::window(Write, getDstMutable(), getSrc()));
}

LogicalResult TStoreFpOp::verify() {
  StringRef role = "the tile of scales";
  return failure(
      failed(verifySpace(*this, "the source", getSrc(), Acc)) ||
      failed(verifySpace(*this, role, getScales(), {Scaling, Mat, Vec})) ||
      failed(verifyArithmetic(*this, getSrc().getType().getElementType())) ||
      failed(verifyArithmetic(*this, getDst().getType().getElementType())) ||
      failed(verifyFloats(*this, role, getScales())) ||
      failed(verifyMatches(*this, {role, getScales(), 1},
                           {"the source", getSrc(), 1})));
}
