//===- PairedVectorOps.cpp - Vector ops on two registers at once ----------===//

#include "pto/Dialect/PTO/IR/VectorOps.h"

#include "Syntax.h"
#include "Verification.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::pto;

static constexpr int64_t kPairBytes = 2 * VRegType::kBytes;

static LogicalResult verifyOneRegisterType(Operation *op) {
  auto types = llvm::to_vector(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  llvm::erase_if(types, [](Type type) { return !isa<VRegType>(type); });
  for (Type type : types)
    if (type != types.front())
      return op->emitOpError("needs registers of one type, but has ")
             << types.front() << " and " << type;
  return verifyWholeBytes(op, cast<VRegType>(types.front()).getElementType());
}

LogicalResult VDintlvOp::verify() { return verifyOneRegisterType(*this); }

LogicalResult VIntlvOp::verify() { return verifyOneRegisterType(*this); }

//===----------------------------------------------------------------------===//
// Loads and stores
//===----------------------------------------------------------------------===//

static StringRef getDistName(VLdsx2Op) { return "DINTLV"; }
static StringRef getDistName(VStsx2Op) { return "INTLV"; }

template <typename OpTy>
static std::optional<unsigned> decodeUnitBytes(OpTy op) {
  StringRef dist = op.getDist().value_or(getDistName(op));
  unsigned bits = getElementBits(op.getEven().getType().getElementType());
  if (!dist.consume_front(getDistName(op)) ||
      (!dist.empty() &&
       (!dist.consume_front("_B") || dist.getAsInteger(10, bits))) ||
      !llvm::is_contained({8U, 16U, 32U}, bits))
    return std::nullopt;
  return bits / 8;
}

template <typename OpTy>
static LogicalResult verifyPairedAccess(OpTy op) {
  Type pointee = op.getPtr().getType().getElementType();
  Type lane = op.getEven().getType().getElementType();
  if (failed(verifyOneRegisterType(op)) ||
      failed(verifyWholeBytes(op, pointee)))
    return failure();
  if (!decodeUnitBytes(op))
    return op.emitOpError("needs the dist ")
           << getDistName(op) << "_B8, " << getDistName(op) << "_B16 or "
           << getDistName(op) << "_B32";
  return op.getDist() ? success() : verifyBitCompatible(op, pointee, lane);
}

template <typename OpTy>
static Access getPairAccess(Access::Mode mode, OpTy op) {
  return Access::byteRange(mode, op.getPtrMutable(), op.getOffset(),
                           Builder(op).getIndexAttr(kPairBytes));
}

/// Reads `%ptr[%offset], "dist", %mask {attributes} : types`, where the dist
/// and the mask are optional. `operands` holds the registers before that.
static ParseResult parsePairedAccess(OpAsmParser &parser,
                                     OperationState &result,
                                     SmallVector<UnresolvedOperand> operands) {
  SMLoc loc = parser.getCurrentLocation();
  size_t offsetPosition = operands.size() + 1;
  UnresolvedOperand offset;
  if (parseSubscript(parser, operands.emplace_back(), offset))
    return failure();
  while (succeeded(parser.parseOptionalComma())) {
    std::string dist;
    if (succeeded(parser.parseOptionalString(&dist)))
      result.addAttribute("dist", parser.getBuilder().getStringAttr(dist));
    else if (parser.parseOperand(operands.emplace_back()))
      return failure();
  }
  SmallVector<Type> types;
  if (parseAttributes(parser, result) || parser.parseColonTypeList(types))
    return failure();
  // The type of the offset may be left out.
  if (types.size() == operands.size())
    types.insert(types.begin() + offsetPosition,
                 parser.getBuilder().getIndexType());
  operands.insert(operands.begin() + offsetPosition, offset);
  return failure(
      parser.resolveOperands(operands, types, loc, result.operands) ||
      parseOptionalResultTypes(parser, result));
}

ParseResult VLdsx2Op::parse(OpAsmParser &parser, OperationState &result) {
  return parsePairedAccess(parser, result, {});
}

void VLdsx2Op::print(OpAsmPrinter &printer) {
  printer << ' ' << getPtr() << '[' << getOffset() << ']';
  printer.printOptionalAttrDict((*this)->getAttrs());
  printer << " : " << Type(getPtr().getType());
  printOptionalResultTypes(printer, *this);
}

unsigned VLdsx2Op::getUnitBytes() { return *decodeUnitBytes(*this); }

void VLdsx2Op::getAccesses(SmallVectorImpl<Access> &accesses) {
  accesses.push_back(getPairAccess(Access::Mode::Read, *this));
}

LogicalResult VLdsx2Op::verify() { return verifyPairedAccess(*this); }

ParseResult VStsx2Op::parse(OpAsmParser &parser, OperationState &result) {
  SmallVector<UnresolvedOperand> registers(2);
  for (UnresolvedOperand &operand : registers)
    if (parser.parseOperand(operand) || parser.parseComma())
      return failure();
  return parsePairedAccess(parser, result, registers);
}

void VStsx2Op::print(OpAsmPrinter &printer) {
  Value mask = getMask();
  printer << ' ' << getEven() << ", " << getOdd() << ", " << getPtr() << '['
          << getOffset() << ']';
  if (mask)
    printer << ", " << mask;
  printer.printOptionalAttrDict((*this)->getAttrs());
  printer << " : " << getOperands().take_front(3).getTypes();
  if (mask)
    printer << ", " << mask.getType();
}

unsigned VStsx2Op::getUnitBytes() { return *decodeUnitBytes(*this); }

void VStsx2Op::getAccesses(SmallVectorImpl<Access> &accesses) {
  Access access = getPairAccess(Access::Mode::Write, *this);
  access.mask = getMask();
  access.maskStride = getUnitBytes();
  access.unitBytes = 2 * getUnitBytes();
  accesses.push_back(access);
}

LogicalResult VStsx2Op::verify() {
  if (failed(verifyPairedAccess(*this)))
    return failure();
  return verifyMaskWidth(*this, getMask(), getUnitBytes() * 8);
}
