//===- BlockScaleOps.cpp - Block-scaled formats ---------------------------===//

#include "pto/Dialect/PTO/IR/BlockScaleOps.h"

#include "OpHooks.h"
#include "Verification.h"

using namespace mlir;
using namespace mlir::pto;

using enum AddressSpace;

/// Checks that `packed` has one element for each `group` of `values`.
static LogicalResult verifyGroups(Operation *op, Extent packed, Extent values,
                                  int64_t group) {
  unsigned dim = values.dim;
  TileType type = values.tile.getType();
  std::string reason = ("one for each " + Twine(group) + " values").str();
  if (group == 1)
    reason = "one for each value";
  int64_t valid = type.getValidShape()[dim];
  if (!ShapedType::isDynamic(valid) &&
      failed(verifyCovers(op, packed, llvm::divideCeil(valid, group), reason)))
    return failure();
  int64_t most = type.getShape()[dim] / group;
  int64_t given = packed.tile.getType().getValidShape()[dim];
  if (!ShapedType::isDynamic(given) && given > most)
    return op->emitOpError() << packed.role << " has " << given << " valid "
                             << (dim ? "columns" : "rows") << ", but " << reason
                             << " of " << values.role << " makes only " << most;
  return success();
}

/// Checks that `elements` and `scales` are an MX form of `values`, with blocks
/// along the dimension that it names.
static LogicalResult verifyMx(Operation *op, Extent values, TileValue elements,
                              TileValue scales) {
  Type wide = values.tile.getType().getElementType();
  if (!wide.isF32() && !wide.isF16() && !wide.isBF16())
    return op->emitOpError("needs ")
           << values.role << " to hold f32, f16 or bf16, but it holds " << wide;
  Type narrow = elements.getType().getElementType();
  if (!isa<F4E2M1x2Type, Float8E4M3FNType, Float8E5M2Type>(narrow))
    return op->emitOpError("needs elements of !pto.f4E2M1x2, f8E4M3FN or "
                           "f8E5M2, but has ")
           << narrow;
  Type scale = scales.getType().getElementType();
  if (!isa<Float8E8M0FNUType>(scale) && !scale.isInteger(8))
    return op->emitOpError("needs scales of f8E8M0FNU or bytes, but has ")
           << scale;
  int64_t extent = values.tile.getType().getShape()[values.dim];
  if (extent % kMxBlock != 0)
    return op->emitOpError("needs whole blocks of 32 values, but ")
           << values.role << " has " << extent
           << (values.dim ? " columns" : " rows");
  return success(
      succeeded(verifyGroups(op, {"the tile of elements", elements, values.dim},
                             values, getPacking(elements.getType()))) &&
      succeeded(verifyGroups(op, {"the tile of scales", scales, values.dim},
                             values, kMxBlock)));
}

ParseResult TQuantMxOp::parse(OpAsmParser &parser, OperationState &result) {
  return parseTileOp(parser, result, /*numInputs=*/1, /*hasTmp=*/false,
                     /*numOutputs=*/2);
}

void TQuantMxOp::print(OpAsmPrinter &printer) {
  printTileOp(printer, *this, /*numOutputs=*/2);
}

void TQuantMxOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  getValidRegionAccesses(*this, /*numInputs=*/1, accesses);
}

LogicalResult TQuantMxOp::verify() {
  Extent rows = {"the source", getSrc(), 0};
  return success(
      succeeded(verifyAllVec(*this)) &&
      succeeded(verifyMx(*this, {"the source", getSrc(), 1}, getElements(),
                         getScales())) &&
      succeeded(verifyMatches(*this, rows,
                              {"the tile of elements", getElements(), 0})) &&
      succeeded(
          verifyMatches(*this, rows, {"the tile of scales", getScales(), 0})));
}

Pipe TDequantMxOp::getPipe() {
  return getDst().getType().getSpace() == Vec ? Pipe::V : Pipe::MTE1;
}

LogicalResult TDequantMxOp::verify() {
  unsigned dim = getBlockDim();
  if (failed(verifySpace(*this, "the destination", getDst(),
                         {Vec, Left, Right})) ||
      failed(verifyMx(*this, {"the destination", getDst(), dim}, getElements(),
                      getScales())))
    return failure();
  for (Extent source : {Extent("the tile of elements", getElements(), 1 - dim),
                        Extent("the tile of scales", getScales(), 1 - dim)})
    if (failed(verifySpace(*this, source.role, source.tile, {Vec, Mat})) ||
        failed(verifyMatches(*this, source,
                             {"the destination", getDst(), 1 - dim})))
      return failure();
  return success();
}

LogicalResult TRowExpandFmaOp::verify() {
  Type type = getDst().getType().getElementType();
  if (failed(verifyAllVec(*this)) || failed(verifyArithmetic(*this, type)))
    return failure();
  if (type.isInteger())
    return emitOpError("needs floats, but has ") << type;
  for (auto [role, tile] : {std::pair("the source", getSrc()),
                            std::pair("the addend", getAddend())})
    if (failed(verifySameElementType(*this, role, tile, getDst())) ||
        failed(verifySameShape(*this, role, tile, getDst())))
      return failure();
  StringRef role = "the tile of factors";
  if (failed(verifySameElementType(*this, role, getFactors(), getDst())))
    return failure();
  return verifyMatches(*this, {role, getFactors(), 0},
                       {"the destination", getDst(), 0});
}
