//===- SyncOps.cpp - Flags, events and barriers ---------------------------===//

#include "pto/Dialect/PTO/IR/SyncOps.h"

#include "EnumSyntax.h"
#include "OpHooks.h"
#include "Syntax.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::pto;

static ParseResult parseEventId(OpAsmParser &parser, EventIdAttr &id) {
  unsigned number;
  if (OptionalParseResult found = parser.parseOptionalInteger(number);
      found.has_value()) {
    if (succeeded(*found))
      id = EventIdAttr::get(parser.getContext(), number);
    return *found;
  }
  if (*parser.getCurrentLocation().getPointer() == '#')
    return parser.parseAttribute(id);
  id = cast_or_null<EventIdAttr>(EventIdAttr::parse(parser, Type()));
  return success(id != nullptr);
}

ParseResult pto::parseFlag(OpAsmParser &parser, PipeAttr &src, PipeAttr &dst,
                           EventIdAttr &id,
                           std::optional<UnresolvedOperand> &dynamicId) {
  if (parser.parseLSquare() || parseEnumAttr(parser, src) ||
      parser.parseComma() || parseEnumAttr(parser, dst) || parser.parseComma())
    return failure();
  UnresolvedOperand operand;
  OptionalParseResult found = parser.parseOptionalOperand(operand);
  if (found.has_value())
    dynamicId = operand;
  return failure((found.has_value() ? *found : parseEventId(parser, id)) ||
                 parser.parseRSquare());
}

void pto::printFlag(OpAsmPrinter &printer, Operation *, PipeAttr src,
                    PipeAttr dst, EventIdAttr id, Value dynamicId) {
  printer << "[\"" << stringifyEnum(src.getValue()) << "\", \""
          << stringifyEnum(dst.getValue()) << "\", ";
  if (id)
    printer.printString(id.getName());
  else
    printer << dynamicId;
  printer << ']';
}

static LogicalResult verifyFlag(FlagOpInterface op) {
  if (!op.getEventIdAttr() == !op.getDynamicId())
    return op->emitOpError("needs one event id, as an attribute or an operand");
  if (op.getSrcPipe() == Pipe::ALL || op.getDstPipe() == Pipe::ALL)
    return op->emitOpError("joins two single pipes; for all of them, use "
                           "pto.barrier <PIPE_ALL> [sync-profile]");
  return success();
}

LogicalResult SetFlagOp::verify() { return verifyFlag(*this); }

LogicalResult WaitFlagOp::verify() { return verifyFlag(*this); }

/// Reads an enum attribute, in square brackets or without.
template <typename Attr>
static ParseResult parseBracketed(OpAsmParser &parser, Attr &attr) {
  bool bracketed = succeeded(parser.parseOptionalLSquare());
  return failure(parseEnumAttr(parser, attr) ||
                 (bracketed && parser.parseRSquare()));
}

ParseResult pto::parseBarrierPipe(OpAsmParser &parser, PipeAttr &pipe) {
  return parseBracketed(parser, pipe);
}

void pto::printBarrierPipe(OpAsmPrinter &printer, Operation *, PipeAttr pipe) {
  printEnumValue(printer, pipe.getValue());
}

ParseResult pto::parseMemBarKind(OpAsmParser &parser, MemBarKindAttr &kind) {
  return parseBracketed(parser, kind);
}

void pto::printMemBarKind(OpAsmPrinter &printer, Operation *,
                          MemBarKindAttr kind) {
  printer.printString(stringifyEnum(kind.getValue()));
}

/// Whether `text` starts with `%name, ... :` and a type, as opposed to the
/// `%name, ... =` that starts another op.
static bool startsWithTypedOperands(const char *text) {
  for (; *text && *text != '='; ++text) {
    if (text[0] == '/' && text[1] == '/')
      text += strcspn(text, "\n") - 1;
    // A colon before a digit counts the results of the next op.
    else if (*text == ':' && !llvm::isDigit(text[1]))
      return true;
  }
  return false;
}

ParseResult TSyncOp::parse(OpAsmParser &parser, OperationState &result) {
  // Nothing ends a bare tsync, so a value after it may belong to the next op.
  SMLoc loc = parser.getCurrentLocation();
  if (*loc.getPointer() != '%' || !startsWithTypedOperands(loc.getPointer()))
    return parseAttributes(parser, result);
  SmallVector<UnresolvedOperand> tiles;
  SmallVector<Type> types;
  return failure(parser.parseOperandList(tiles) ||
                 parser.parseColonTypeList(types) ||
                 parser.resolveOperands(tiles, types, loc, result.operands) ||
                 parseAttributes(parser, result));
}

void TSyncOp::print(OpAsmPrinter &printer) {
  if (!getTiles().empty())
    printer << ' ' << getTiles() << " : " << getTiles().getTypes();
  printer.printOptionalAttrDict((*this)->getAttrs());
}
