//===- EnumSyntax.h - Reading and printing enum values --------------------===//

#ifndef PTO_LIB_DIALECT_PTO_IR_ENUMSYNTAX_H
#define PTO_LIB_DIALECT_PTO_IR_ENUMSYNTAX_H

#include "pto/Dialect/PTO/IR/PTOAttrs.h"

namespace mlir::pto {

/// Reads `WORD`, `"WORD"` or `<WORD>`.
ParseResult parseWord(AsmParser &parser, std::string &word);

/// Other names for the cases of an enum.
template <typename Enum>
std::optional<Enum> symbolizeAlias(StringRef) {
  return std::nullopt;
}
template <>
std::optional<Pipe> symbolizeAlias(StringRef word);
template <>
std::optional<AddressSpace> symbolizeAlias(StringRef word);
template <>
std::optional<RoundMode> symbolizeAlias(StringRef word);

/// Reads a case of `Enum` as a word, in upper or lower case.
template <typename Enum>
ParseResult parseEnumValue(AsmParser &parser, Enum &value) {
  SMLoc loc = parser.getCurrentLocation();
  std::string word;
  if (parseWord(parser, word))
    return failure();
  if (std::optional<Enum> alias = symbolizeAlias<Enum>(word)) {
    value = *alias;
    return success();
  }
  SmallVector<StringRef> names;
  for (unsigned i = 0; !stringifyEnum(Enum(i)).empty(); ++i) {
    names.push_back(stringifyEnum(Enum(i)));
    if (names.back().equals_insensitive(word)) {
      value = Enum(i);
      return success();
    }
  }
  return parser.emitError(loc) << "'" << word << "' is not one of " << names;
}

template <typename Enum>
void printEnumValue(AsmPrinter &printer, Enum value) {
  printer << '<' << stringifyEnum(value) << '>';
}

/// Reads an enum attribute in full, or its value alone.
template <typename Attr>
ParseResult parseEnumAttr(AsmParser &parser, Attr &attr) {
  // A string is an attribute too, but stands for the value alone.
  if (*parser.getCurrentLocation().getPointer() == '#')
    return parser.parseAttribute(attr);
  decltype(attr.getValue()) value;
  if (parseEnumValue(parser, value))
    return failure();
  attr = Attr::get(parser.getContext(), value);
  return success();
}

} // namespace mlir::pto

#endif // PTO_LIB_DIALECT_PTO_IR_ENUMSYNTAX_H
