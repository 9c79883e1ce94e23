//===- VectorMemoryOps.cpp - DMA copies, vector loads and stores ----------===//

#include "pto/Dialect/PTO/IR/VectorOps.h"

#include "OpHooks.h"
#include "Syntax.h"
#include "Verification.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::pto;

using enum Access::Mode;

//===----------------------------------------------------------------------===//
// DMA copies
//===----------------------------------------------------------------------===//

static ParseResult parseCopy(OpAsmParser &parser, OperationState &result,
                             AddressSpace srcSpace) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<UnresolvedOperand> operands, bursts;
  if (parser.parseOperandList(operands))
    return failure();
  bool hasCacheHint = operands.size() == 4;
  if (operands.size() != 3 && !hasCacheHint)
    return parser.emitError(loc, "takes two pointers and a length in bytes, "
                                 "and optionally nburst(count, source step, "
                                 "destination step)");
  if (succeeded(parser.parseOptionalKeyword("nburst")) &&
      parser.parseOperandList(bursts, 3, AsmParser::Delimiter::Paren))
    return failure();
  operands.append(bursts);

  SmallVector<Type> types;
  if (parseAttributes(parser, result) || parser.parseColonTypeList(types))
    return failure();
  // The types of the burst operands may be left out.
  if (types.size() + bursts.size() == operands.size())
    types.resize(operands.size(), parser.getBuilder().getI64Type());
  if (parser.resolveOperands(operands, types, loc, result.operands))
    return failure();

  if (hasCacheHint)
    result.operands.erase(result.operands.begin() + 2);
  auto second = dyn_cast<PtrType>(types[1]);
  if (second && second.getSpace() == srcSpace)
    std::swap(result.operands[0], result.operands[1]);
  return success();
}

static void printCopy(OpAsmPrinter &printer, Operation *op) {
  printer << ' ' << op->getOperands().take_front(3);
  if (op->getNumOperands() > 3)
    printer << " nburst(" << op->getOperands().drop_front(3) << ')';
  printer.printOptionalAttrDict(op->getAttrs());
  printer << " : " << op->getOperandTypes();
}

static void getCopyAccesses(CopyOpInterface op,
                            SmallVectorImpl<Access> &accesses) {
  auto add = [&](Access::Mode mode, unsigned operand, Value stride) {
    Access access = Access::byteRange(mode, op->getOpOperand(operand), Value(),
                                      op.getBytes());
    access.burstCount = op.getBurstCount();
    access.burstStride = stride;
    accesses.push_back(access);
  };
  add(Read, 0, op.getSrcStride());
  add(Write, 1, op.getDstStride());
}

static LogicalResult verifyCopy(CopyOpInterface op) {
  if (op->getNumOperands() != 3 && op->getNumOperands() != 6)
    return op->emitOpError("needs all three burst operands or none");
  for (Value value : {op.getBytes(), op.getBurstCount()})
    if (int64_t constant = getConstant(value).value_or(0); constant < 0)
      return op->emitOpError("has a negative length or count, ") << constant;
  return success();
}

ParseResult CopyGmToUbufOp::parse(OpAsmParser &parser, OperationState &result) {
  return parseCopy(parser, result, AddressSpace::GM);
}

void CopyGmToUbufOp::print(OpAsmPrinter &printer) { printCopy(printer, *this); }

void CopyGmToUbufOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  getCopyAccesses(*this, accesses);
}

LogicalResult CopyGmToUbufOp::verify() { return verifyCopy(*this); }

ParseResult CopyUbufToGmOp::parse(OpAsmParser &parser, OperationState &result) {
  return parseCopy(parser, result, AddressSpace::Vec);
}

void CopyUbufToGmOp::print(OpAsmPrinter &printer) { printCopy(printer, *this); }

void CopyUbufToGmOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  getCopyAccesses(*this, accesses);
}

LogicalResult CopyUbufToGmOp::verify() { return verifyCopy(*this); }

//===----------------------------------------------------------------------===//
// Distributions
//===----------------------------------------------------------------------===//

static constexpr unsigned kBlockBytes = 32;

unsigned Distribution::getMemoryBytes() const {
  switch (kind) {
  case Kind::Normal:
    return VRegType::kBytes;
  case Kind::Broadcast:
  case Kind::OnePoint:
    return unitBytes;
  case Kind::Spread:
  case Kind::Repeat:
    return VRegType::kBytes / factor;
  case Kind::Skip:
    return VRegType::kBytes * factor;
  }
  llvm_unreachable("unknown distribution");
}

/// Removes a suffix such as `_B16` from `dist`, and returns its bytes.
static std::optional<unsigned> consumeWidth(StringRef &dist) {
  for (unsigned bytes : {1, 2, 4, 8})
    if (dist.consume_back("_B" + std::to_string(bytes * 8)))
      return bytes;
  return std::nullopt;
}

static unsigned getElementBytes(Type elementType) {
  return llvm::divideCeil(getElementBits(elementType), 8);
}

static std::optional<Distribution> decodeDistribution(VLdsOp op) {
  using enum Distribution::Kind;
  StringRef dist = op.getDist().value_or("NORM");
  unsigned unit = consumeWidth(dist).value_or(
      getElementBytes(op.getPtr().getType().getElementType()));
  if (dist == "NORM")
    return Distribution{Normal, unit};
  if (dist == "BRC")
    return Distribution{Distribution::Kind::Broadcast, unit};
  if (dist == "BRC_BLK")
    return Distribution{Distribution::Kind::Broadcast, kBlockBytes};
  if (dist == "UNPK")
    return Distribution{Spread, unit, 2};
  if (dist == "UNPK4")
    return Distribution{Spread, 1, 4};
  if (dist == "US")
    return Distribution{Repeat, unit, 2};
  if (dist == "E2B")
    return Distribution{Repeat, unit, kBlockBytes / unit};
  if (dist == "DS")
    return Distribution{Skip, unit, 2};
  return std::nullopt;
}

static std::optional<Distribution> decodeDistribution(VStsOp op) {
  using enum Distribution::Kind;
  StringRef dist = op.getDist().value_or("NORM");
  std::optional<unsigned> width = consumeWidth(dist);
  unsigned unit = getElementBytes(op.getValue().getType().getElementType());
  if (dist == "NORM")
    return Distribution{Normal, width.value_or(unit)};
  if (dist == "1PT" || dist == "ONEPT")
    return Distribution{OnePoint, width.value_or(unit)};
  if (dist == "PK" && width > 1u)
    return Distribution{Spread, *width / 2, 2};
  if (dist == "PK4" && width.value_or(4) == 4)
    return Distribution{Spread, 1, 4};
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Loads and stores
//===----------------------------------------------------------------------===//

template <typename OpTy>
static Access getRegisterAccess(Access::Mode mode, OpTy op) {
  return Access::byteRange(
      mode, op.getPtrMutable(), op.getNext() ? Value() : op.getOffset(),
      Builder(op).getIndexAttr(op.getDistribution().getMemoryBytes()));
}

template <typename OpTy>
static LogicalResult verifyRegisterAccess(OpTy op, VRegType reg,
                                          StringRef knownDists) {
  std::optional<Distribution> dist = decodeDistribution(op);
  if (!dist)
    return op.emitOpError("does not know the dist ")
           << op.getDistAttr() << "; use " << knownDists;
  PtrType ptr = op.getPtr().getType();
  if (op.getNext() && op.getNext().getType() != ptr)
    return op.emitOpError("must return a pointer of the type that it takes");
  unsigned bits = getElementBits(ptr.getElementType());
  if (bits < 8)
    return op.emitOpError("needs a pointer to whole bytes; use !pto.f4E2M1x2");
  if (dist->kind == Distribution::Kind::Normal &&
      op.getDist().value_or("NORM") == "NORM" &&
      !areBitCompatible(ptr.getElementType(), reg.getElementType()))
    return op.emitOpError("has a register of ")
           << reg.getElementType() << " and a pointer to "
           << ptr.getElementType() << "; convert with pto.vcvt";
  return success();
}

ParseResult VLdsOp::parse(OpAsmParser &parser, OperationState &result) {
  UnresolvedOperand ptr, offset;
  PtrType type;
  return failure(
      parseSubscript(parser, ptr, offset) || parseAttributes(parser, result) ||
      parser.parseColon() || parser.parseCustomTypeWithFallback(type) ||
      parser.resolveOperand(ptr, type, result.operands) ||
      parser.resolveOperand(offset, parser.getBuilder().getIndexType(),
                            result.operands) ||
      parseOptionalResultTypes(parser, result));
}

void VLdsOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getPtr() << '[' << getOffset() << ']';
  printer.printOptionalAttrDict((*this)->getAttrs());
  printer << " : " << Type(getPtr().getType());
  printOptionalResultTypes(printer, *this);
}

Distribution VLdsOp::getDistribution() { return *decodeDistribution(*this); }

void VLdsOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  accesses.push_back(getRegisterAccess(Read, *this));
}

LogicalResult VLdsOp::verify() {
  return verifyRegisterAccess(
      *this, getResult().getType(),
      "NORM, BRC_B*, BRC_BLK, UNPK_B*, UNPK4, US_B*, DS_B* or E2B_B*");
}

ParseResult VStsOp::parse(OpAsmParser &parser, OperationState &result) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<UnresolvedOperand> operands(2);
  UnresolvedOperand offset;
  SmallVector<Type> types;
  SmallVector<Value> index;
  if (parser.parseOperand(operands[0]) || parser.parseComma() ||
      parseSubscript(parser, operands[1], offset) ||
      (succeeded(parser.parseOptionalComma()) &&
       parser.parseOperand(operands.emplace_back())) ||
      parseAttributes(parser, result) || parser.parseColonTypeList(types) ||
      parser.resolveOperands(operands, types, loc, result.operands) ||
      parser.resolveOperand(offset, parser.getBuilder().getIndexType(), index))
    return failure();
  result.operands.insert(result.operands.begin() + 2, index.front());
  return parseOptionalResultTypes(parser, result);
}

void VStsOp::print(OpAsmPrinter &printer) {
  Value mask = getMask();
  printer << ' ' << getValue() << ", " << getPtr() << '[' << getOffset() << ']';
  if (mask)
    printer << ", " << mask;
  printer.printOptionalAttrDict((*this)->getAttrs());
  printer << " : " << Type(getValue().getType()) << ", "
          << Type(getPtr().getType());
  if (mask)
    printer << ", " << mask.getType();
  printOptionalResultTypes(printer, *this);
}

Distribution VStsOp::getDistribution() { return *decodeDistribution(*this); }

void VStsOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  Access access = getRegisterAccess(Write, *this);
  Distribution dist = getDistribution();
  access.mask = getMask();
  access.unitBytes = dist.unitBytes;
  access.maskStride = dist.unitBytes * dist.factor;
  accesses.push_back(access);
}

LogicalResult VStsOp::verify() {
  if (failed(verifyRegisterAccess(*this, getValue().getType(),
                                  "NORM, NORM_B*, 1PT_B*, PK_B* or PK4_B32")))
    return failure();
  Distribution dist = getDistribution();
  if (dist.kind != Distribution::Kind::Normal)
    return success();
  return verifyMaskWidth(*this, getMask(), dist.unitBytes * 8);
}
