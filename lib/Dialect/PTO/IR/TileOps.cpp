//===- TileOps.cpp - Tile ops that move, rearrange and convert ------------===//

#include "pto/Dialect/PTO/IR/TileOps.h"

#include "OpHooks.h"
#include "Syntax.h"
#include "Verification.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::pto;

using enum AddressSpace;
using enum Access::Mode;

//===----------------------------------------------------------------------===//
// Between tiles
//===----------------------------------------------------------------------===//

Pipe pto::getMovePipe(TileType src, TileType dst) {
  if (src.getSpace() == Acc)
    return Pipe::FIX;
  if (dst.getSpace() == Vec)
    return Pipe::V;
  return dst.getSpace() == Mat ? Pipe::MTE3 : Pipe::MTE1;
}

/// Whether a move takes floats as integers, or integers as floats.
static bool moveReinterprets(TileType src, TileType dst) {
  Type from = src.getElementType(), to = dst.getElementType();
  return src.getSpace() == Vec && dst.getSpace() == Vec &&
         isArithmeticType(from) && isArithmeticType(to) &&
         from.isInteger() != to.isInteger() &&
         getElementBits(from) == getElementBits(to);
}

bool pto::moveConverts(TileType src, TileType dst) {
  Type from = src.getElementType(), to = dst.getElementType();
  return from != to && isArithmeticType(from) && isArithmeticType(to) &&
         !moveReinterprets(src, dst) && dst.getSpace() != Scaling &&
         (src.getSpace() != Mat || dst.getSpace() == Bias);
}

static LogicalResult verifyMove(Operation *op, TileValue src, TileValue dst) {
  if (failed(verifySpace(op, "the source", src, {Vec, Mat, Acc})))
    return failure();
  TileType from = src.getType(), to = dst.getType();
  SmallVector<AddressSpace> targets;
  if (from.getSpace() != Mat)
    targets.append({Vec, Mat});
  if (from.getSpace() != Acc)
    targets.append({Left, Right, Bias, Scaling});
  std::string role =
      ("the destination of a move from " + stringifyEnum(from.getSpace()))
          .str();
  if (failed(verifySpace(op, role, dst, targets)))
    return failure();
  if (moveReinterprets(from, to))
    return success();
  return verifyTransfer(op, from.getElementType(), to.getElementType(),
                        moveConverts(from, to));
}

LogicalResult TMovOp::verify() {
  if (failed(verifyMove(*this, getSrc(), getDst())))
    return failure();
  return verifySameShape(*this, "the source", getSrc(), getDst());
}

static LogicalResult verifyRectangle(Operation *op, StringRef role,
                                     TileValue whole, Value row, Value col,
                                     TileType part) {
  return success(
      succeeded(verifyInside(op, {role, whole, 0}, row, part.getValidRows())) &&
      succeeded(verifyInside(op, {role, whole, 1}, col, part.getValidCols())));
}

void TExtractOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  accesses.push_back(
      Access::rectangle(Read, getSrcMutable(), getRow(), getCol(), getDst()));
  accesses.push_back(Access::validRegion(Write, getDstMutable()));
}

LogicalResult TExtractOp::verify() {
  if (failed(verifyMove(*this, getSrc(), getDst())))
    return failure();
  return verifyRectangle(*this, "the source", getSrc(), getRow(), getCol(),
                         getDst().getType());
}

void TInsertOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  accesses.push_back(Access::validRegion(Read, getSrcMutable()));
  accesses.push_back(
      Access::rectangle(Write, getDstMutable(), getRow(), getCol(), getSrc()));
}

LogicalResult TInsertOp::verify() {
  if (failed(verifyMove(*this, getSrc(), getDst())))
    return failure();
  return verifyRectangle(*this, "the destination", getDst(), getRow(), getCol(),
                         getSrc().getType());
}

void TReshapeCopyOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  accesses.push_back(Access::wholeTile(Read, getSrcMutable()));
  accesses.push_back(Access::wholeTile(Write, getDstMutable()));
}

LogicalResult TReshapeCopyOp::verify() {
  return verifyReshape(*this, getSrc(), getDst());
}

LogicalResult TTransOp::verify() {
  if (failed(verifyAllVec(*this)) ||
      failed(verifySameElementType(*this, "the source", getSrc(), getDst())))
    return failure();
  for (unsigned dim : {0, 1})
    if (failed(verifyMatches(*this, {"the source", getSrc(), 1 - dim},
                             {"the destination", getDst(), dim})))
      return failure();
  return success();
}

ParseResult TGatherOp::parse(OpAsmParser &parser, OperationState &result) {
  SMLoc loc = parser.getCurrentLocation();
  if (parseOperandGroup(parser, result, "ins"))
    return failure();
  if (result.operands.size() == 1)
    return parseAfterInputs(parser, result, loc, 1, /*optional=*/"");
  if (result.attributes.get(getMaskPatternAttrName(result.name)))
    return parser.emitError(loc, "takes a pattern or indices, but not both");
  parseAs(result, "pto.tgather.index");
  return parseAfterInputs(parser, result, loc, 2, "scratch tile");
}

void TGatherOp::print(OpAsmPrinter &printer) { printTileOp(printer, *this); }

void TGatherOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  getValidRegionAccesses(*this, /*numInputs=*/1, accesses);
}

/// A pattern's digits, with the one for column 0 first.
static std::string getPatternDigits(MaskPattern pattern) {
  StringRef digits = stringifyEnum(pattern).drop_front();
  return std::string(digits.rbegin(), digits.rend());
}

unsigned TGatherOp::getPeriod() {
  std::string digits = getPatternDigits(getMaskPattern());
  return digits.size() / llvm::count(digits, '1');
}

unsigned TGatherOp::getPhase() {
  return getPatternDigits(getMaskPattern()).find('1');
}

LogicalResult TGatherOp::verify() {
  if (failed(verifyAllVec(*this)) ||
      failed(verifySameElementType(*this, "the source", getSrc(), getDst())) ||
      failed(verifyMatches(*this, {"the source", getSrc(), 0},
                           {"the destination", getDst(), 0})))
    return failure();
  int64_t cols = getDst().getType().getValidCols();
  if (cols < 1)
    return success();
  return verifyCovers(*this, {"the source", getSrc(), 1},
                      (cols - 1) * getPeriod() + getPhase() + 1, "the pattern");
}

void TFillPadOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  accesses.push_back(Access::validRegion(Read, getSrcMutable()));
  accesses.push_back(Access::wholeTile(Write, getDstMutable()));
}

APInt TFillPadOp::getPadBits() {
  Type type = getDst().getType().getElementType();
  PadValue pad = getDst().getType().getPad();
  unsigned bits = getElementBits(type);
  if (pad != PadValue::Max && pad != PadValue::Min)
    return APInt::getZero(bits);

  bool isMin = pad == PadValue::Min;
  if (type.isUnsignedInteger())
    return isMin ? APInt::getMinValue(bits) : APInt::getMaxValue(bits);
  if (type.isInteger())
    return isMin ? APInt::getSignedMinValue(bits)
                 : APInt::getSignedMaxValue(bits);
  const llvm::fltSemantics &format = cast<FloatType>(type).getFloatSemantics();
  return (APFloat::semanticsHasInf(format) ? APFloat::getInf(format, isMin)
                                           : APFloat::getLargest(format, isMin))
      .bitcastToAPInt();
}

LogicalResult TFillPadOp::verify() {
  TileType src = getSrc().getType(), dst = getDst().getType();
  if (failed(verifySpace(*this, "the source", getSrc(), {Vec, Mat})) ||
      failed(verifySpace(*this, "the destination", getDst(), src.getSpace())) ||
      failed(verifySameElementType(*this, "the source", getSrc(), getDst())))
    return failure();
  if (src.getValidRows() > dst.getRows() || src.getValidCols() > dst.getCols())
    return emitOpError("has a source whose valid region is larger than the "
                       "destination");
  if (dst.getPad() == PadValue::Max || dst.getPad() == PadValue::Min)
    return verifyArithmetic(*this, dst.getElementType());
  return success();
}

//===----------------------------------------------------------------------===//
// Conversion, comparison and sequences
//===----------------------------------------------------------------------===//

LogicalResult TCvtOp::verify() {
  if (failed(verifyAllVec(*this)) ||
      failed(verifyTransfer(*this, getSrc().getType().getElementType(),
                            getDst().getType().getElementType(),
                            /*converts=*/true)))
    return failure();
  return verifySameShape(*this, "the source", getSrc(), getDst());
}

/// Checks that `mask` has a bit for each valid element of `data`.
static LogicalResult verifyPackedMask(Operation *op, TileValue mask,
                                      TileType data) {
  auto word = dyn_cast<IntegerType>(mask.getType().getElementType());
  if (!word)
    return op->emitOpError("needs a mask of integers, but has ")
           << mask.getType().getElementType();
  int64_t words = data.getValidCols();
  if (!ShapedType::isDynamic(words))
    words = llvm::divideCeil(words, word.getWidth());
  StringRef reason = "one bit for each element";
  return success(
      succeeded(verifyCovers(op, {"the mask", mask, 0}, data.getValidRows(),
                             reason)) &&
      succeeded(verifyCovers(op, {"the mask", mask, 1}, words, reason)));
}

LogicalResult TCmpOp::verify() {
  Type elementType = getLhs().getType().getElementType();
  if (failed(verifyAllVec(*this)) ||
      failed(verifyArithmetic(*this, elementType)) ||
      failed(verifyPackedMask(*this, getDst(), getLhs().getType())))
    return failure();
  auto rhs = dyn_cast<TileValue>(getRhs());
  if (!rhs)
    return verifyScalar(*this, getRhs().getType(), elementType);
  for (unsigned dim : {0, 1})
    if (failed(verifyMatches(*this, {"the second input", rhs, dim},
                             {"the first", getLhs(), dim})))
      return failure();
  return verifySameElementType(*this, "the second input", rhs, getLhs());
}

LogicalResult TSelOp::verify() {
  if (failed(verifyAllVec(*this)))
    return failure();
  auto other = dyn_cast<TileValue>(getFalseValue());
  for (TileValue input : {getTrueValue(), other})
    if (input &&
        (failed(verifySameElementType(*this, "an input", input, getDst())) ||
         failed(verifySameShape(*this, "an input", input, getDst()))))
      return failure();
  if (!other && failed(verifyScalar(*this, getFalseValue().getType(),
                                    getDst().getType().getElementType())))
    return failure();
  return verifyPackedMask(*this, getMask(), getDst().getType());
}

LogicalResult TTriOp::verify() {
  if (failed(verifyAllVec(*this)) ||
      failed(verifyArithmetic(*this, getDst().getType().getElementType())))
    return failure();
  return verifyScalar(*this, getDiagonal().getType(),
                      IntegerType::get(getContext(), 64));
}

Pipe TCiOp::getPipe() { return getTmp() ? Pipe::V : Pipe::S; }

LogicalResult TCiOp::verify() {
  if (failed(verifyAllVec(*this)))
    return failure();
  return verifyScalar(*this, getStart().getType(),
                      getDst().getType().getElementType());
}

//===----------------------------------------------------------------------===//
// Single elements
//===----------------------------------------------------------------------===//

static LogicalResult verifyLoadedType(Operation *op, Type value,
                                      Type elementType) {
  if (failed(verifyArithmetic(op, elementType)))
    return failure();
  if (elementType.isInteger() ? value.isInteger(getElementBits(elementType))
                              : value == elementType)
    return success();
  return op->emitOpError("reads ") << elementType << ", but returns " << value;
}

static LogicalResult verifyElementIndex(Operation *op, TileValue tile,
                                        Value index) {
  int64_t size = tile.getType().getNumElements();
  int64_t position = getConstant(index).value_or(0);
  if (position < 0 || position >= size)
    return op->emitOpError("selects element ")
           << position << ", but the tile has " << size;
  return verifyAllVec(op);
}

static LogicalResult verifyScalarPointer(Operation *op, PtrType ptr) {
  if (ptr.getSpace() == GM || ptr.getSpace() == Vec)
    return success();
  return op->emitOpError("needs a pointer to gm or ub, but has ") << Type(ptr);
}

static Access getScalarAccess(Access::Mode mode, OpOperand &ptr, Value offset) {
  Type elementType = cast<PtrType>(ptr.get().getType()).getElementType();
  Builder builder(elementType.getContext());
  return Access::byteRange(
      mode, ptr, offset, builder.getIndexAttr(getElementBits(elementType) / 8));
}

ParseResult TGetValOp::parse(OpAsmParser &parser, OperationState &result) {
  SmallVector<UnresolvedOperand> operands;
  SmallVector<Type> types;
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseKeyword("ins") || parser.parseLParen() ||
      parser.parseOperandList(operands, 2) ||
      parser.parseColonTypeList(types) || parser.parseRParen())
    return failure();
  if (types.size() != operands.size())
    return parser.emitError(loc, "expected 2 types, one for each operand");
  for (auto [operand, type] : llvm::zip_equal(operands, types))
    if (resolveTile(parser, operand, type, result.operands))
      return failure();
  if (succeeded(parser.parseOptionalKeyword("outs")) &&
      parser.parseColonType(result.types.emplace_back()))
    return failure();
  return failure(parseWaitedEvents(parser, result) ||
                 parseAttributes(parser, result) ||
                 parseOptionalResultTypes(parser, result));
}

void TGetValOp::print(OpAsmPrinter &printer) {
  printer << " ins(" << getSrc() << ", " << getIndex() << " : "
          << Type(getSrc().getType())
          << ", index) outs : " << getValue().getType();
  printWaitedEvents(printer, getWaitedEvents());
  printer.printOptionalAttrDict((*this)->getAttrs());
  if (Value event = getEvent())
    printer << " -> " << event.getType();
}

void TGetValOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  accesses.push_back(Access::element(Read, getSrcMutable(), getIndex()));
}

LogicalResult TGetValOp::verify() {
  if (failed(verifyElementIndex(*this, getSrc(), getIndex())))
    return failure();
  return verifyLoadedType(*this, getValue().getType(),
                          getSrc().getType().getElementType());
}

void TSetValOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  accesses.push_back(Access::element(Write, getDstMutable(), getIndex()));
}

LogicalResult TSetValOp::verify() {
  if (failed(verifyElementIndex(*this, getDst(), getIndex())))
    return failure();
  return verifyScalar(*this, getValue().getType(),
                      getDst().getType().getElementType());
}

/// Reads `%ptr[%offset] wait(...) {attributes} : type`, and appends the
/// operands.
static ParseResult parseScalarAddress(OpAsmParser &parser,
                                      OperationState &result) {
  UnresolvedOperand ptr, offset;
  PtrType type;
  SmallVector<Value> address;
  if (parseSubscript(parser, ptr, offset) ||
      parseWaitedEvents(parser, result) || parseAttributes(parser, result) ||
      parser.parseColon() || parser.parseCustomTypeWithFallback(type) ||
      parser.resolveOperand(ptr, type, address) ||
      parser.resolveOperand(offset, parser.getBuilder().getIndexType(),
                            address))
    return failure();
  result.operands.insert(result.operands.begin(), address.begin(),
                         address.end());
  return success();
}

template <typename OpTy>
static void printScalarAddress(OpAsmPrinter &printer, OpTy op) {
  printer << ' ' << op.getPtr() << '[' << op.getOffset() << ']';
  printWaitedEvents(printer, op.getWaitedEvents());
  printer.printOptionalAttrDict(op->getAttrs());
  printer << " : " << Type(op.getPtr().getType());
}

ParseResult LoadScalarOp::parse(OpAsmParser &parser, OperationState &result) {
  return failure(parseScalarAddress(parser, result) ||
                 parseOptionalResultTypes(parser, result));
}

void LoadScalarOp::print(OpAsmPrinter &printer) {
  printScalarAddress(printer, *this);
  printOptionalResultTypes(printer, *this);
}

void LoadScalarOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  accesses.push_back(getScalarAccess(Read, getPtrMutable(), getOffset()));
}

LogicalResult LoadScalarOp::verify() {
  if (failed(verifyScalarPointer(*this, getPtr().getType())))
    return failure();
  return verifyLoadedType(*this, getValue().getType(),
                          getPtr().getType().getElementType());
}

ParseResult StoreScalarOp::parse(OpAsmParser &parser, OperationState &result) {
  UnresolvedOperand value;
  Type type;
  SmallVector<Value> resolved;
  if (parser.parseOperand(value) || parser.parseComma() ||
      parseScalarAddress(parser, result) || parser.parseComma() ||
      parser.parseType(type) || parser.resolveOperand(value, type, resolved))
    return failure();
  result.operands.insert(result.operands.begin(), resolved.front());
  return parseOptionalResultTypes(parser, result);
}

void StoreScalarOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getValue() << ',';
  printScalarAddress(printer, *this);
  printer << ", " << getValue().getType();
  printOptionalResultTypes(printer, *this);
}

void StoreScalarOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  accesses.push_back(getScalarAccess(Write, getPtrMutable(), getOffset()));
}

LogicalResult StoreScalarOp::verify() {
  if (failed(verifyScalarPointer(*this, getPtr().getType())))
    return failure();
  return verifyScalar(*this, getValue().getType(),
                      getPtr().getType().getElementType());
}
