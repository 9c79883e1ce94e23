//===- PTOGPUDialect.cpp - The dialect and its generated code -------------===//

#include "pto/Dialect/PTOGPU/IR/PTOGPU.h"
#include "pto/Target/AMDGPU/Chip.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ptogpu;

#include "pto/Dialect/PTOGPU/IR/PTOGPUDialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "pto/Dialect/PTOGPU/IR/PTOGPUAttrs.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "pto/Dialect/PTOGPU/IR/PTOGPUTypes.cpp.inc"

static ParseResult
parsePart(OpAsmParser &parser,
          SmallVectorImpl<OpAsmParser::UnresolvedOperand> &operands) {
  if (parser.parseOperandList(operands, /*requiredOperandCount=*/2,
                              AsmParser::Delimiter::Square))
    return failure();
  if (parser.parseOptionalKeyword("band"))
    return success();
  return parser.parseOperand(operands.emplace_back());
}

static void printPart(OpAsmPrinter &printer, CopyOp op, OperandRange) {
  printer << "[" << op.getBound() << "]";
  if (op.getBand())
    printer << " band " << op.getBand();
}

static ParseResult
parseSource(OpAsmParser &parser,
            SmallVectorImpl<OpAsmParser::UnresolvedOperand> &operands,
            SmallVectorImpl<Type> &types) {
  if (parser.parseOptionalKeyword("direct"))
    return success();
  if (parser.parseOperand(operands.emplace_back()))
    return failure();
  Type word = parser.getBuilder().getI32Type();
  types.push_back(word);
  if (parser.parseOptionalKeyword("edge"))
    return success();
  if (parser.parseOperand(operands.emplace_back()) ||
      parser.parseOperandList(operands, AsmParser::Delimiter::Square))
    return failure();
  types.push_back(parser.getBuilder().getI1Type());
  types.resize(operands.size(), word);
  return success();
}

template <typename Op>
static void printSource(OpAsmPrinter &printer, Op op, OperandRange operands,
                        TypeRange) {
  if (op.getDirect())
    printer << " direct " << op.getDirect();
  if (op.getIsCut())
    printer << " edge " << op.getIsCut() << " [" << operands.drop_front(2)
            << "]";
}

#define GET_OP_CLASSES
#include "pto/Dialect/PTOGPU/IR/PTOGPUOps.cpp.inc"

namespace {
/// Layouts are long and repeat, so they are printed once, as `#layout`.
struct AliasInterface final : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attr, raw_ostream &os) const override {
    if (!isa<LayoutAttr>(attr))
      return AliasResult::NoAlias;
    os << "layout";
    return AliasResult::FinalAlias;
  }
};
} // namespace

void PTOGPUDialect::initialize() {
  addAttributes<FoldAttr, LayoutAttr>();
  addTypes<BufferType, ViewType, WindowType>();
  addOperations<
#define GET_OP_LIST
#include "pto/Dialect/PTOGPU/IR/PTOGPUOps.cpp.inc"
      >();
  addInterfaces<AliasInterface>();
}

static LogicalResult verifyNumber(Operation *op, NamedAttribute attr,
                                  int64_t least, int64_t most) {
  auto number = dyn_cast<IntegerAttr>(attr.getValue());
  if (number && number.getType().isSignlessInteger(64) &&
      least <= number.getInt() && number.getInt() <= most)
    return success();
  return op->emitError() << attr.getName() << " is an i64 from " << least
                         << " to " << most << ", not " << attr.getValue();
}

LogicalResult PTOGPUDialect::verifyOperationAttribute(Operation *op,
                                                      NamedAttribute attr) {
  if (attr.getName() == getChipAttrHelper().getName()) {
    auto name = dyn_cast<StringAttr>(attr.getValue());
    if (name && pto::amdgpu::lookupChip(name))
      return success();
    InFlightDiagnostic diag = op->emitError("unknown chip ");
    diag << attr.getValue() << "; the chips are ";
    llvm::interleaveComma(
        pto::amdgpu::getChips(), diag,
        [&](const pto::amdgpu::Chip &chip) { diag << chip.name; });
    return diag;
  }
  if (attr.getName() == getWavesAttrHelper().getName()) {
    auto waves = dyn_cast<IntegerAttr>(attr.getValue());
    if (waves && waves.getType().isSignlessInteger() &&
        waves.getValue().isPowerOf2() && waves.getValue().ule(16))
      return success();
    return op->emitError("a workgroup has 1, 2, 4, 8 or 16 waves, not ")
           << attr.getValue();
  }
  if (llvm::is_contained(
          {getStagesAttrHelper().getName(), getStageAttrHelper().getName(),
           getLeadAttrHelper().getName(), getUnrollAttrHelper().getName()},
          attr.getName())) {
    int64_t least = attr.getName() != getStageAttrHelper().getName();
    return verifyNumber(op, attr, least, least + kMaxStages - 1);
  }
  if (llvm::is_contained(
          {getSegmentsAttrHelper().getName(), getBandAttrHelper().getName()},
          attr.getName()))
    return verifyNumber(op, attr, 1, kWaveSize);
  if (attr.getName() == getUnsharedAttrHelper().getName() ||
      attr.getName() == getPaddedAttrHelper().getName())
    return verifyNumber(op, attr, 0, 1);
  if (attr.getName() == getPieceAttrHelper().getName())
    return verifyNumber(op, attr, 0, INT32_MAX);
  if (llvm::is_contained(
          {getRareAttrHelper().getName(), getCrowdedAttrHelper().getName(),
           getRefillAttrHelper().getName(), getCountedAttrHelper().getName(),
           getAwaitedAttrHelper().getName(), getEagerAttrHelper().getName(),
           getSteadyAttrHelper().getName(), getEdgeAttrHelper().getName(),
           getEndsAttrHelper().getName(), getReachesAttrHelper().getName(),
           getDrainsAttrHelper().getName(), getChosenAttrHelper().getName(),
           getApartAttrHelper().getName(), getGroupAttrHelper().getName()},
          attr.getName()))
    return success();
  return op->emitError("unknown attribute ") << attr.getName();
}
