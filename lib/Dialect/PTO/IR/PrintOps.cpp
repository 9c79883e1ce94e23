//===- PrintOps.cpp - Printing --------------------------------------------===//

#include "pto/Dialect/PTO/IR/PrintOps.h"

#include "Syntax.h"
#include "Verification.h"
#include "mlir/IR/Builders.h"
#include "pto/Dialect/PTO/IR/Resources.h"

using namespace mlir;
using namespace mlir::pto;

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

/// Keeps the op alive, and in order with others that print.
static void addOutput(Effects &effects) {
  effects.emplace_back(MemoryEffects::Write::get(), OrderingResource::get());
}

static ParseResult parseEvents(OpAsmParser &parser, OperationState &result) {
  return failure(parseWaitedEvents(parser, result) ||
                 parseAttributes(parser, result) ||
                 parseOptionalResultTypes(parser, result));
}

template <typename OpTy>
static void printEvents(OpAsmPrinter &printer, OpTy op) {
  printWaitedEvents(printer, op.getWaitedEvents());
  printer.printOptionalAttrDict(op->getDiscardableAttrDictionary().getValue());
  printOptionalResultTypes(printer, op);
}

//===----------------------------------------------------------------------===//
// TPrintOp
//===----------------------------------------------------------------------===//

ParseResult TPrintOp::parse(OpAsmParser &parser, OperationState &result) {
  SMLoc loc = parser.getCurrentLocation();
  if (parseOperandGroup(parser, result, "ins"))
    return failure();
  if (result.operands.size() != 1)
    return parser.emitError(loc, "takes one tile");
  return parseEvents(parser, result);
}

void TPrintOp::print(OpAsmPrinter &printer) {
  printer << " ins(" << getSrc() << " : " << Type(getSrc().getType()) << ')';
  printEvents(printer, *this);
}

/// A cube core has no V, so its tiles go by the pipe that reads them anyway.
Pipe TPrintOp::getPipe() {
  AddressSpace space = getSrc().getType().getSpace();
  if (space == AddressSpace::Vec)
    return Pipe::V;
  return space == AddressSpace::Mat ? Pipe::MTE1 : Pipe::FIX;
}

void TPrintOp::getAccesses(SmallVectorImpl<Access> &accesses) {
  accesses.push_back(Access::validRegion(Access::Mode::Read, getSrcMutable()));
}

void TPrintOp::getEffects(Effects &effects) {
  getEffectsFromFootprint(*this, effects);
  addOutput(effects);
}

LogicalResult TPrintOp::verify() {
  using enum AddressSpace;
  return verifySpace(*this, "the tile", getSrc(), {Vec, Mat, Acc});
}

//===----------------------------------------------------------------------===//
// PrintOp
//===----------------------------------------------------------------------===//

ParseResult PrintOp::parse(OpAsmParser &parser, OperationState &result) {
  std::string format;
  UnresolvedOperand value;
  Type type;
  if (parser.parseKeyword("ins") || parser.parseLParen() ||
      parser.parseString(&format) || parser.parseComma() ||
      parser.parseOperand(value) || parser.parseColonType(type) ||
      parser.parseRParen() ||
      parser.resolveOperand(value, type, result.operands))
    return failure();
  result.addAttribute(getFormatAttrName(result.name),
                      parser.getBuilder().getStringAttr(format));
  return parseEvents(parser, result);
}

void PrintOp::print(OpAsmPrinter &printer) {
  printer << " ins(" << getFormatAttr() << ", " << getValue() << " : "
          << getValue().getType() << ')';
  printEvents(printer, *this);
}

/// Takes what follows a `%` off `text`. Fails for all that could make `printf`
/// read another argument, write to memory, or pad without end.
static LogicalResult consumeConversion(StringRef &text, PrintFormat &format) {
  StringRef start = text;
  auto skipNumber = [&] {
    constexpr size_t kMaxDigits = 3;
    text = text.drop_front(
        std::min(text.take_while(llvm::isDigit).size(), kMaxDigits));
  };
  text = text.ltrim("-+ #0");
  skipNumber();
  if (text.consume_front("."))
    skipNumber();
  format.options = start.drop_back(text.size());
  text = text.ltrim("hljztL");
  if (text.empty())
    return failure();
  format.conversion = text.front();
  text = text.drop_front();
  return success(format.takesFloat() ||
                 StringRef("diuoxX").contains(format.conversion));
}

static FailureOr<PrintFormat> parseFormat(PrintOp op) {
  PrintFormat format;
  for (StringRef text = op.getFormat(); !text.empty();) {
    std::string &literal = format.conversion ? format.after : format.before;
    if (text.consume_front("%%")) {
      literal += '%';
    } else if (!text.consume_front("%")) {
      literal += text.front();
      text = text.drop_front();
    } else if (format.conversion) {
      return op.emitOpError("prints one value, but its format has several "
                            "conversions; write %% for a percent sign");
    } else if (failed(consumeConversion(text, format))) {
      return op.emitOpError("has a conversion that it does not know; use one "
                            "of d, i, u, o, x, a, e, f and g, with a width and "
                            "a precision below 1000, or %% for a percent sign");
    }
  }
  return format;
}

PrintFormat PrintOp::getParsedFormat() { return *parseFormat(*this); }

void PrintOp::getEffects(Effects &effects) { addOutput(effects); }

LogicalResult PrintOp::verify() {
  Type type = getValue().getType();
  if (!isArithmeticType(type) && !type.isIndex() && !type.isF64() &&
      !type.isInteger(1))
    return emitOpError("cannot print a scalar of type ") << type;
  FailureOr<PrintFormat> format = parseFormat(*this);
  if (failed(format))
    return failure();
  if (!format->conversion || format->takesFloat() == type.isFloat())
    return success();
  return emitOpError("cannot print ")
         << type << " with %" << format->conversion << "; use "
         << (type.isFloat() ? "%f or %g" : "%d");
}
