//===- PTOAttrs.cpp - Enums and attributes of the pto dialect -------------===//

#include "pto/Dialect/PTO/IR/PTOAttrs.h"

#include "EnumSyntax.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::pto;

#include "pto/Dialect/PTO/IR/PTOEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "pto/Dialect/PTO/IR/PTOAttrs.cpp.inc"

void PTODialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "pto/Dialect/PTO/IR/PTOAttrs.cpp.inc"
      >();
}

Attribute PTODialect::parseAttribute(DialectAsmParser &parser,
                                     Type type) const {
  SMLoc loc = parser.getCurrentLocation();
  StringRef mnemonic;
  Attribute attr;
  if (generatedAttributeParser(parser, &mnemonic, type, attr).has_value())
    return attr;
  // A kind of op stands for the pipe that runs it.
  if (mnemonic == "sync_op_type" || mnemonic == "pipe_event_type")
    return PipeAttr::parse(parser, type);
  parser.emitError(loc) << "unknown attribute '#pto." << mnemonic << "'";
  return {};
}

void PTODialect::printAttribute(Attribute attr,
                                DialectAsmPrinter &printer) const {
  (void)generatedAttributePrinter(attr, printer);
}

//===----------------------------------------------------------------------===//
// Enums
//===----------------------------------------------------------------------===//

ParseResult pto::parseWord(AsmParser &parser, std::string &word) {
  bool bracketed = succeeded(parser.parseOptionalLess());
  return failure(parser.parseKeywordOrString(&word) ||
                 (bracketed && parser.parseGreater()));
}

template <>
std::optional<Pipe> pto::symbolizeAlias(StringRef word) {
  return llvm::StringSwitch<std::optional<Pipe>>(word)
      .Case("TLOAD", Pipe::MTE2)
      .Cases({"TSTORE_VEC", "TMOV_V2M"}, Pipe::MTE3)
      .Cases({"TSTORE_ACC", "TMOV_A2M", "TMOV_A2V"}, Pipe::FIX)
      .Cases({"TMOV_M2L", "TMOV_M2R", "TMOV_M2B", "TMOV_M2S"}, Pipe::MTE1)
      .Case("TMATMUL", Pipe::M)
      .Case("TVEC", Pipe::V)
      .Default(std::nullopt);
}

template <>
std::optional<AddressSpace> pto::symbolizeAlias(StringRef word) {
  return llvm::StringSwitch<std::optional<AddressSpace>>(word)
      .Case("ub", AddressSpace::Vec)
      .Case("l1", AddressSpace::Mat)
      .Case("l0a", AddressSpace::Left)
      .Case("l0b", AddressSpace::Right)
      .Case("l0c", AddressSpace::Acc)
      .Default(std::nullopt);
}

template <>
std::optional<RoundMode> pto::symbolizeAlias(StringRef word) {
  word.consume_front("CAST_");
  if (word == "RINT" || word == "NONE")
    return RoundMode::NearestEven;
  return symbolizeRoundMode(word);
}

//===----------------------------------------------------------------------===//
// EventIdAttr
//===----------------------------------------------------------------------===//

static constexpr StringLiteral kNumberedIdPrefix = "EVENT_ID";

EventIdAttr EventIdAttr::get(MLIRContext *context, unsigned number) {
  return get(context, (kNumberedIdPrefix + Twine(number)).str());
}

std::optional<unsigned> EventIdAttr::getNumber() const {
  StringRef name = getName();
  unsigned number;
  if (!name.consume_front(kNumberedIdPrefix) || name.getAsInteger(10, number))
    return std::nullopt;
  return number;
}

Attribute EventIdAttr::parse(AsmParser &parser, Type) {
  std::string name;
  if (parseWord(parser, name))
    return {};
  // One slot has one attribute, however many zeros lead its number.
  EventIdAttr id = get(parser.getContext(), name);
  std::optional<unsigned> number = id.getNumber();
  return number ? get(parser.getContext(), *number) : id;
}

void EventIdAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printer.printKeywordOrString(getName());
  printer << '>';
}

RoundMode pto::getRoundMode(arith::RoundingMode mode) {
  switch (mode) {
  case arith::RoundingMode::to_nearest_even:
    return RoundMode::NearestEven;
  case arith::RoundingMode::to_nearest_away:
    return RoundMode::NearestAway;
  case arith::RoundingMode::downward:
    return RoundMode::Floor;
  case arith::RoundingMode::upward:
    return RoundMode::Ceil;
  case arith::RoundingMode::toward_zero:
    return RoundMode::Trunc;
  }
  llvm_unreachable("unknown rounding mode");
}
