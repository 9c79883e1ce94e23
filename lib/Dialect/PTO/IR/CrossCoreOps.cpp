//===- CrossCoreOps.cpp - Queues between cube and vector cores ------------===//

#include "pto/Dialect/PTO/IR/CrossCoreOps.h"

#include "EnumSyntax.h"
#include "OpHooks.h"
#include "Syntax.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::pto;

#include "pto/Dialect/PTO/IR/QueueInterface.cpp.inc"

static Value findValue(ValueRange values, function_ref<bool(Type)> isWanted) {
  for (Value value : values)
    if (isWanted(value.getType()))
      return value;
  return {};
}

TileValue QueueOpInterface::getTile() {
  Operation *op = getOperation();
  return cast_or_null<TileValue>(
      findValue(yieldsSlot() ? ValueRange(op->getResults()) : op->getOperands(),
                llvm::IsaPred<TileType>));
}

Value QueueOpInterface::getHandle() {
  return findValue(getOperation()->getOperands(),
                   llvm::IsaPred<PipeHandleType>);
}

Pipe pto::detail::getTransferPipe(Operation *op) {
  auto transfer = cast<QueueOpInterface>(op);
  if (transfer.getAction() == QueueAction::Pop)
    return Pipe::MTE2;
  TileValue tile = transfer.getTile();
  return tile && tile.getType().getSpace() == AddressSpace::Acc ? Pipe::FIX
                                                                : Pipe::MTE3;
}

void pto::detail::getTransferAccesses(Operation *op,
                                      SmallVectorImpl<Access> &accesses) {
  bool isPop = cast<QueueOpInterface>(op).getAction() == QueueAction::Pop;
  for (OpOperand &operand : op->getOpOperands())
    if (isa<TileType>(operand.get().getType()))
      accesses.push_back(Access::wholeTile(
          isPop ? Access::Mode::Write : Access::Mode::Read, operand));
}

static constexpr StringLiteral kInputNamesAttrName = "inputNames";

/// Reads an attribute dictionary in which an address space may be written as
/// `<vec>` alone.
ParseResult ReserveBufferOp::parse(OpAsmParser &parser,
                                   OperationState &result) {
  auto parseEntry = [&]() -> ParseResult {
    SMLoc loc = parser.getCurrentLocation();
    std::string name;
    if (parser.parseKeywordOrString(&name))
      return failure();
    if (name.empty() || result.attributes.get(name))
      return parser.emitError(loc, "expected a new attribute name");
    Attribute value = parser.getBuilder().getUnitAttr();
    if (succeeded(parser.parseOptionalEqual())) {
      if (*parser.getCurrentLocation().getPointer() == '<')
        value = AddressSpaceAttr::parse(parser, Type());
      else if (parser.parseAttribute(value))
        return failure();
    }
    if (value)
      result.addAttribute(name, value);
    return success(value != nullptr);
  };
  return failure(parser.parseCommaSeparatedList(
                     AsmParser::Delimiter::OptionalBraces, parseEntry) ||
                 parseOptionalResultTypes(parser, result));
}

void ReserveBufferOp::print(OpAsmPrinter &printer) {
  printer.printOptionalAttrDict((*this)->getAttrs());
  printOptionalResultTypes(printer, *this);
}

ParseResult pto::parseInitializePipe(OpAsmParser &parser,
                                     OperationState &result) {
  SmallVector<StringRef> names;
  // Reads `name = %a : type`, or several operands and then their types.
  auto parseGroup = [&]() -> ParseResult {
    StringRef name;
    if (succeeded(parser.parseOptionalKeyword(&name)) && parser.parseEqual())
      return failure();
    SmallVector<UnresolvedOperand> operands;
    if (parser.parseOperandList(operands) || parser.parseColon())
      return failure();
    for (auto [index, operand] : llvm::enumerate(operands)) {
      Type type;
      if ((index != 0 && parser.parseComma()) || parser.parseType(type) ||
          parser.resolveOperand(operand, type, result.operands))
        return failure();
      names.push_back(index == 0 ? name : "");
    }
    return success();
  };
  if (parseAttributes(parser, result) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseGroup) ||
      parseAttributes(parser, result))
    return failure();
  result.attributes.set(kInputNamesAttrName,
                        parser.getBuilder().getStrArrayAttr(names));
  return parseOptionalResultTypes(parser, result);
}

void pto::printInitializePipe(OpAsmPrinter &printer, Operation *op,
                              ArrayAttr names) {
  printer.printOptionalAttrDict(op->getAttrs(), {kInputNamesAttrName});
  printer << " (";
  llvm::interleaveComma(op->getOpOperands(), printer, [&](OpOperand &operand) {
    unsigned index = operand.getOperandNumber();
    if (index < names.size() && !cast<StringAttr>(names[index]).empty())
      printer << cast<StringAttr>(names[index]).getValue() << " = ";
    printer << operand.get() << " : " << operand.get().getType();
  });
  printer << ')';
  printOptionalResultTypes(printer, op);
}
