//===- TextLimits.cpp - Refuses text that would break a parser ------------===//

#include "Support/Input.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace mlir::pto;

/// MLIR reads a number, or a list of dimensions, in quadratic time.
static constexpr size_t kMaxWordLength = 4096;
/// It recurses on each operator of an affine expression.
static constexpr unsigned kMaxOperators = 1024;

namespace {
/// Follows brackets and alias definitions without parsing what lies between.
class TextChecker {
public:
  explicit TextChecker(StringRef text) : text(text) {}

  std::optional<TextFault> run() {
    if (size_t zero = text.find('\0'); zero != StringRef::npos)
      return makeFault(zero, "this is not a text file: it holds a zero byte");
    while (position < text.size()) {
      size_t start = position;
      Extent extent = scanToken();
      if (!objection.empty())
        return makeFault(start, objection);
      extent.depth += open.size();
      if (extent.depth > kMaxNesting)
        return makeFault(start, formatv("nested more than {0} deep, which is "
                                        "the limit",
                                        kMaxNesting));
      if (!defining)
        continue;
      defining->depth = std::max(defining->depth, extent.depth);
      defining->size += extent.size;
      if (defining->size > kMaxInputBytes)
        return makeFault(start, formatv("this alias expands to more than the "
                                        "limit of {0} MiB",
                                        kMaxInputBytes >> 20));
    }
    return std::nullopt;
  }

private:
  struct Extent {
    uint64_t depth = 0, size = 0;
  };

  char peek() const { return position < text.size() ? text[position] : '\0'; }

  Extent scanToken() {
    size_t start = position;
    char c = text[position++];
    switch (c) {
    case '"':
      skipString();
      // MLIR's parser aborts on this.
      if (isInResources && text.substr(start).starts_with("\"0x00000000"))
        objection = "the first four bytes of a resource are its alignment, "
                    "which cannot be 0";
      break;
    case '/':
      if (peek() != '/')
        break;
      position = std::min(text.find('\n', position), text.size());
      return {};
    case '-':
      if (peek() == '>') {
        ++position;
        break;
      }
      [[fallthrough]];
    case '+':
    case '*':
      countOperator();
      break;
    case ',':
    case ':':
    case '=':
      operators = 0;
      break;
    case '<':
      if (peek() == '=')
        break;
      [[fallthrough]];
    case '(':
    case '[':
    case '{':
      // A bracket at the top that no alias can hold starts an op's body.
      if (open.empty() && c == '{' && defining &&
          !text.take_front(start).rtrim().ends_with("="))
        defining = nullptr;
      isInResources |= text.substr(start).starts_with("{-#");
      open.push_back(c);
      break;
    case '>':
      if (!open.empty() && open.back() == '<')
        open.pop_back();
      break;
    case ')':
    case ']':
    case '}':
      while (!open.empty() && open.pop_back_val() == '<')
        ;
      break;
    case '%':
    case '@':
      if (open.empty())
        defining = nullptr;
      skipName();
      break;
    case '!':
    case '#':
      return scanAlias(start);
    default:
      if (isAlnum(c) || c == '_')
        scanWord(start);
      break;
    }
    return {0, position - start};
  }

  void skipString() {
    while (position < text.size() && peek() != '\n') {
      char c = text[position++];
      if (c == '"')
        return;
      if (c == '\\' && position < text.size())
        ++position;
    }
  }

  void skipName() {
    while (isAlnum(peek()) || StringRef("$._-").contains(peek()))
      ++position;
  }

  void scanWord(size_t start) {
    while (isAlnum(peek()) || StringRef("$._").contains(peek()))
      ++position;
    StringRef word = text.slice(start, position);
    if (word.size() > kMaxWordLength)
      objection = formatv(
          "this number or word is longer than the limit of {0} characters",
          kMaxWordLength);
    // A number needs no space after it.
    word = word.drop_while(isDigit);
    if (word == "mod" || word == "floordiv" || word == "ceildiv")
      countOperator();
  }

  void countOperator() {
    if (++operators > kMaxOperators)
      objection =
          formatv("this expression has more than the limit of {0} operators",
                  kMaxOperators);
  }

  Extent scanAlias(size_t start) {
    skipName();
    StringRef name = text.slice(start, position);
    if (open.empty() && text.drop_front(position).ltrim().starts_with("=")) {
      defining = &aliases[name];
      return {};
    }
    auto alias = aliases.find(name);
    return alias == aliases.end() ? Extent{0, name.size()} : alias->second;
  }

  TextFault makeFault(size_t at, const Twine &message) const {
    StringRef before = text.take_front(at);
    size_t lineStart = before.rfind('\n') + 1;
    return {unsigned(before.count('\n') + 1), unsigned(at - lineStart + 1),
            message.str()};
  }

  StringRef text;
  size_t position = 0;
  SmallVector<char, 64> open;
  StringMap<Extent> aliases;
  /// The alias whose definition is being read.
  Extent *defining = nullptr;
  /// How many the current expression has so far.
  unsigned operators = 0;
  bool isInResources = false;
  /// What is wrong with the last token.
  std::string objection;
};
} // namespace

std::optional<TextFault> mlir::pto::checkText(StringRef text) {
  return TextChecker(text).run();
}
