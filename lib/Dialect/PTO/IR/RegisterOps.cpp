//===- RegisterOps.cpp - Ops on vector registers and masks ----------------===//

#include "pto/Dialect/PTO/IR/VectorOps.h"

#include "OpHooks.h"
#include "Syntax.h"
#include "Verification.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::pto;

ParseResult pto::parseRegisterOp(OpAsmParser &parser, OperationState &result,
                                 StringRef wordAttr) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<UnresolvedOperand> operands;
  do {
    std::string word;
    if (!wordAttr.empty() && succeeded(parser.parseOptionalString(&word))) {
      result.addAttribute(wordAttr, parser.getBuilder().getStringAttr(word));
      break;
    }
    if (parser.parseOperand(operands.emplace_back()))
      return failure();
  } while (succeeded(parser.parseOptionalComma()));

  if (parseAttributes(parser, result) || parser.parseColon())
    return failure();
  if (operands.empty())
    return parser.parseTypeList(result.types);

  SmallVector<Type> types;
  bool parenthesized = succeeded(parser.parseOptionalLParen());
  return failure(
      parser.parseTypeList(types) || (parenthesized && parser.parseRParen()) ||
      parser.resolveOperands(operands, types, loc, result.operands) ||
      parseOptionalResultTypes(parser, result));
}

void pto::printRegisterOp(OpAsmPrinter &printer, Operation *op,
                          StringRef wordAttr) {
  bool hasOperands = op->getNumOperands() != 0;
  printer << ' ' << op->getOperands();
  if (Attribute word = wordAttr.empty() ? Attribute() : op->getAttr(wordAttr))
    printer << (hasOperands ? ", " : "") << word;
  printer.printOptionalAttrDict(op->getAttrs(), {wordAttr});
  printer << " : ";
  if (hasOperands)
    printer << op->getOperandTypes() << " -> ";
  printer << op->getResultTypes();
}

static unsigned getLaneBits(VRegType type) {
  return getElementBits(type.getElementType());
}

/// Checks that each input is a register of `type` or a scalar that suits it,
/// and that the mask has its lanes.
static LogicalResult verifyLanewise(Operation *op, ValueRange inputs,
                                    Value mask, VRegType type) {
  for (Type input : inputs.getTypes()) {
    if (!isa<VRegType>(input)) {
      if (failed(verifyScalar(op, input, type.getElementType())))
        return failure();
    } else if (input != type) {
      return op->emitOpError("mixes ")
             << input << " and " << Type(type) << "; convert with pto.vcvt";
    }
  }
  return verifyMaskWidth(op, mask, getLaneBits(type));
}

static VRegType getResultType(Operation *op) {
  return cast<VRegType>(op->getResult(0).getType());
}

//===----------------------------------------------------------------------===//
// Masks
//===----------------------------------------------------------------------===//

OpFoldResult pto::getPatternLanes(StringAttr pattern, unsigned laneBits) {
  unsigned numLanes = VRegType::kBytes * 8 / laneBits;
  StringRef name = pattern.getValue();
  auto lanes = llvm::StringSwitch<std::optional<unsigned>>(name)
                   .Case("PAT_ALL", numLanes)
                   .Case("PAT_ALLF", 0)
                   .Case("PAT_H", numLanes / 2)
                   .Case("PAT_Q", numLanes / 4)
                   .Default(std::nullopt);
  if (unsigned count;
      name.consume_front("PAT_VL") && !name.getAsInteger(10, count))
    lanes = count;
  if (!lanes)
    return {};
  return Builder(pattern.getContext()).getIndexAttr(*lanes);
}

LogicalResult pto::verifyPrefixMask(PrefixMaskOpInterface op) {
  if (!op.getActiveLanes())
    return op->emitOpError("does not know that pattern; use PAT_ALL, PAT_ALLF, "
                           "PAT_H, PAT_Q, or PAT_VL and a number");
  if (op->getNumResults() == 2 &&
      op->getResult(1).getType() != op->getOperand(0).getType())
    return op->emitOpError("must return a count of the type that it takes");
  return verifyMaskWidth(op, op->getResult(0), op.getLaneBits());
}

CmpMode VCmpOp::getPredicate() {
  return *symbolizeCmpMode(getCmpMode().lower());
}

LogicalResult VCmpOp::verify() {
  if (!symbolizeCmpMode(getCmpMode().lower()))
    return emitOpError("does not know the comparison ")
           << getCmpModeAttr() << "; use eq, ne, lt, le, gt or ge";
  VRegType type = getLhs().getType();
  if (failed(verifyArithmetic(*this, type.getElementType())) ||
      failed(verifyLanewise(*this, getRhs(), getMask(), type)))
    return failure();
  return verifyMaskWidth(*this, getResult(), getLaneBits(type));
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

LogicalResult pto::verifyVectorElementwise(VectorElementwiseOpInterface op) {
  VRegType type = getResultType(op);
  if (failed(verifyElementFn(op, op.getElementFn(), type.getElementType())))
    return failure();
  return verifyLanewise(op, op.getInputs(), op.getMask(), type);
}

LogicalResult pto::verifyVectorReduction(VectorReductionOpInterface op) {
  VRegType type = getResultType(op);
  if (failed(verifyArithmetic(op, type.getElementType())))
    return failure();
  return verifyLanewise(op, op.getSrc(), op.getMask(), type);
}

LogicalResult VDupOp::verify() {
  // Carried along, it would change the lane without a word.
  auto position = (*this)->getAttrOfType<StringAttr>("position");
  if (position && position != "LOWEST")
    return emitOpError("can repeat only the lowest lane");
  return verifyLanewise(*this, getSrc(), getMask(), getType());
}

LogicalResult VCiOp::verify() {
  if (!isDescending() && getOrder().value_or("ASC") != "ASC")
    return emitOpError(R"(needs the order "ASC" or "DESC")");
  return verifyLanewise(*this, getStart(), Value(), getType());
}

LogicalResult VSelOp::verify() {
  return verifyLanewise(*this, getOperands().take_front(2), getMask(),
                        getType());
}

//===----------------------------------------------------------------------===//
// Conversion
//===----------------------------------------------------------------------===//

static std::optional<RoundMode> decodeRounding(VCvtOp op) {
  StringRef name = op.getRnd().value_or("R");
  name.consume_front("ROUND_");
  return llvm::StringSwitch<std::optional<RoundMode>>(name)
      .Case("R", RoundMode::NearestEven)
      .Case("A", RoundMode::NearestAway)
      .Case("F", RoundMode::Floor)
      .Case("C", RoundMode::Ceil)
      .Case("Z", RoundMode::Trunc)
      .Case("O", RoundMode::Odd)
      .Default(std::nullopt);
}

static std::optional<unsigned> decodePart(VCvtOp op) {
  StringRef name = op.getPart().value_or("EVEN");
  name.consume_front("PART_");
  return llvm::StringSwitch<std::optional<unsigned>>(name)
      .Cases({"EVEN", "P0"}, 0)
      .Cases({"ODD", "P1"}, 1)
      .Case("P2", 2)
      .Case("P3", 3)
      .Default(std::nullopt);
}

RoundMode VCvtOp::getRoundMode() { return *decodeRounding(*this); }

unsigned VCvtOp::getPartIndex() { return *decodePart(*this); }

std::optional<SaturationMode> VCvtOp::getSaturationMode() {
  return llvm::StringSwitch<std::optional<SaturationMode>>(
             getSat().value_or(""))
      .Case("SAT", SaturationMode::On)
      .Case("NOSAT", SaturationMode::Off)
      .Default(std::nullopt);
}

LogicalResult VCvtOp::verify() {
  VRegType from = getSrc().getType(), to = getType();
  if (failed(verifyArithmetic(*this, from.getElementType())) ||
      failed(verifyArithmetic(*this, to.getElementType())))
    return failure();
  if (!decodeRounding(*this))
    return emitOpError("does not know the rounding ")
           << getRndAttr() << "; use R, A, F, C, Z or O";
  if (getSat() && !getSaturationMode())
    return emitOpError("does not know the saturation ")
           << getSatAttr() << "; use SAT or NOSAT";
  unsigned numParts = std::max(from.getNumLanes(), to.getNumLanes()) /
                      std::min(from.getNumLanes(), to.getNumLanes());
  if (decodePart(*this).value_or(numParts) >= numParts)
    return emitOpError("has the part ")
           << getPartAttr() << ", but each wide lane has " << numParts
           << " to choose from";
  return success();
}
