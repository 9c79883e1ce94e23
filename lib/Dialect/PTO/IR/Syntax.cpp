//===- Syntax.cpp - Pieces of syntax that op families share ---------------===//

#include "Syntax.h"

#include "OpHooks.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::pto;

static constexpr StringLiteral kSegmentsAttrName = "operandSegmentSizes";

ParseResult pto::parseAttributes(OpAsmParser &parser, OperationState &result) {
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseOptionalAttrDict(result.attributes))
    return failure();
  return result.name.verifyInherentAttrs(result.attributes,
                                         [&] { return parser.emitError(loc); });
}

ParseResult pto::parseWaitedEvents(OpAsmParser &parser,
                                   OperationState &result) {
  if (failed(parser.parseOptionalKeyword("wait")))
    return success();
  SmallVector<UnresolvedOperand> events;
  return failure(parser.parseOperandList(events, AsmParser::Delimiter::Paren) ||
                 parser.resolveOperands(events,
                                        EventType::get(parser.getContext()),
                                        result.operands));
}

void pto::printWaitedEvents(OpAsmPrinter &printer, OperandRange events) {
  if (!events.empty())
    printer << " wait(" << events << ')';
}

ParseResult pto::parseSubscript(OpAsmParser &parser, UnresolvedOperand &base,
                                UnresolvedOperand &offset) {
  return failure(parser.parseOperand(base) || parser.parseLSquare() ||
                 parser.parseOperand(offset) || parser.parseRSquare());
}

ParseResult pto::parseOptionalResultTypes(OpAsmParser &parser,
                                          OperationState &result) {
  if (failed(parser.parseOptionalArrow()))
    return success();
  if (succeeded(parser.parseOptionalLParen()))
    return failure(parser.parseTypeList(result.types) || parser.parseRParen());
  return parser.parseTypeList(result.types);
}

void pto::printOptionalResultTypes(OpAsmPrinter &printer, Operation *op) {
  if (op->getNumResults() != 0)
    printer << " -> " << op->getResultTypes();
}

ParseResult pto::parseOperandGroup(OpAsmParser &parser, OperationState &result,
                                   StringRef keyword) {
  if (parser.parseKeyword(keyword) || parser.parseLParen())
    return failure();
  do {
    SMLoc loc = parser.getCurrentLocation();
    SmallVector<UnresolvedOperand> operands;
    do {
      UnresolvedOperand operand;
      OptionalParseResult found = parser.parseOptionalOperand(operand);
      if (!found.has_value())
        break;
      if (failed(*found))
        return failure();
      operands.push_back(operand);
    } while (succeeded(parser.parseOptionalComma()));
    if (operands.empty())
      return parser.emitError(loc, "expected an operand");

    if (parseAttributes(parser, result) || parser.parseColon())
      return failure();
    for (auto [index, operand] : llvm::enumerate(operands)) {
      if (index != 0 && failed(parser.parseOptionalComma()))
        return parser.emitError(parser.getCurrentLocation())
               << "expected " << operands.size()
               << " types, one for each operand";
      Type type;
      if (parser.parseType(type) ||
          resolveTile(parser, operand, type, result.operands))
        return failure();
    }
    if (parseAttributes(parser, result))
      return failure();
  } while (succeeded(parser.parseOptionalComma()));
  return parser.parseRParen();
}

ParseResult pto::parseTileOp(OpAsmParser &parser, OperationState &result,
                             unsigned numInputs, bool hasTmp,
                             unsigned numOutputs) {
  SMLoc insLoc = parser.getCurrentLocation();
  if (parseOperandGroup(parser, result, "ins"))
    return failure();
  return parseAfterInputs(parser, result, insLoc, numInputs,
                          hasTmp ? "scratch tile" : "", numOutputs);
}

ParseResult pto::parseAfterInputs(OpAsmParser &parser, OperationState &result,
                                  SMLoc insLoc, unsigned numInputs,
                                  StringRef optional, unsigned numOutputs) {
  bool hasOptional = !optional.empty();
  unsigned numIns = result.operands.size();
  if (numIns < numInputs || numIns > numInputs + hasOptional)
    return parser.emitError(insLoc)
           << "takes " << numInputs << (numInputs == 1 ? " input" : " inputs")
           << (hasOptional ? " and an optional " : "") << optional
           << ", but has " << numIns;

  SMLoc outsLoc = parser.getCurrentLocation();
  if (parseOperandGroup(parser, result, "outs"))
    return failure();
  if (result.operands.size() != numIns + numOutputs)
    return parser.emitError(outsLoc, "takes ")
           << (numOutputs == 1 ? "one destination"
                               : Twine(numOutputs) + " destinations");

  if (parseAttributes(parser, result) || parseWaitedEvents(parser, result) ||
      parseAttributes(parser, result) ||
      parseOptionalResultTypes(parser, result))
    return failure();

  if (hasOptional) {
    SmallVector<int32_t> segments(numInputs, 1);
    segments.append({int32_t(numIns - numInputs), 1,
                     int32_t(result.operands.size() - numIns - 1)});
    result.attributes.set(kSegmentsAttrName,
                          parser.getBuilder().getDenseI32ArrayAttr(segments));
  }
  return success();
}

void pto::printTileOp(OpAsmPrinter &printer, Operation *op,
                      unsigned numOutputs) {
  OperandRange events = cast<PipeOpInterface>(op).getWaitedEvents();
  OperandRange operands = op->getOperands().drop_back(events.size());
  OperandRange ins = operands.drop_back(numOutputs);
  OperandRange outs = operands.take_back(numOutputs);

  NamedAttrList inherent;
  op->getName().populateInherentAttrs(op, inherent);
  printer << " ins(" << ins;
  printer.printOptionalAttrDict(inherent.getAttrs(), {kSegmentsAttrName});
  printer << " : " << ins.getTypes() << ") outs(" << outs << " : "
          << outs.getTypes() << ')';
  printWaitedEvents(printer, events);
  printer.printOptionalAttrDict(op->getDiscardableAttrDictionary().getValue());
  printOptionalResultTypes(printer, op);
}
