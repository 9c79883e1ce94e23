//===- PrintOps.cpp - Printing --------------------------------------------===//

#include "pto/Dialect/PTO/IR/PrintOps.h"

#include "Interpreter.h"
#include "Support/Printable.h"
#include "llvm/Support/Format.h"

#include <charconv>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

/// Prints what `write` writes, now, so that the output is in program order.
static LogicalResult issuePrint(Interpreter &in, Operation *op,
                                function_ref<void(raw_ostream &)> write) {
  if (failed(
          in.issue(op, [](MutableArrayRef<Patch>) -> Work { return [] {}; })))
    return failure();
  raw_ostream *printed = in.getPrinted();
  if (!printed)
    return success();
  std::string text;
  llvm::raw_string_ostream stream(text);
  write(stream);
  // It comes before the message of a later fault.
  (*printed << text).flush();
  return in.takeSteps(op, text.size());
}

static void printElement(raw_ostream &stream, Type type, Bits bits) {
  if (isa<F4E2M1x2Type>(type)) {
    Type half = Float4E2M1FNType::get(type.getContext());
    printElement(stream, half, bits & 0xf);
    printElement(stream << ' ', half, bits >> 4);
  } else if (type.isFloat()) {
    std::array<char, 32> digits;
    float value = Format(type).toFloat(bits);
    stream << StringRef(digits.data(),
                        std::to_chars(digits.begin(), digits.end(), value).ptr -
                            digits.data());
  } else if (type.isUnsignedInteger()) {
    stream << bits;
  } else if (type.isInteger()) {
    stream << Format(type).toInteger(bits);
  } else {
    stream << llvm::format_hex(bits, 4);
  }
}

static LogicalResult execute(Interpreter &in, TPrintOp op) {
  return issuePrint(in, op, [&](raw_ostream &stream) {
    const Tile &tile = in.getTile(op.getSrc());
    in.revealData();
    Grid grid = tile.getValidPatch().read();
    if (auto place = op.getLoc()->findInstanceOf<FileLineColLoc>())
      stream << "line " << place.getLine() << ", ";
    stream << "block " << in.getBlockIndex();
    if (in.getProgram().getNumCores() > 1)
      stream << ", " << in.getCore().getName();
    stream << ": " << grid.rows << 'x' << grid.cols << " of " << Type(tile.type)
           << '\n';
    for (int64_t r = 0; r < grid.rows; ++r) {
      for (int64_t c = 0; c < grid.cols; ++c)
        printElement(stream << (c ? " " : ""), tile.type.getElementType(),
                     grid.at(r, c));
      stream << '\n';
    }
  });
}

static void printScalar(raw_ostream &stream, const PrintFormat &format,
                        Type type, Bits bits) {
  // Only what the verifier has checked reaches `printf`.
  std::string spec = '%' + format.options + (format.takesFloat() ? "" : "ll") +
                     format.conversion;
  Format scalar(type);
  if (type.isF64()) {
    stream << llvm::format(spec.c_str(), llvm::bit_cast<double>(bits));
  } else if (type.isFloat()) {
    stream << llvm::format(spec.c_str(), double(scalar.toFloat(bits)));
  } else {
    bool extendsSign =
        StringRef("di").contains(format.conversion) && !type.isInteger(1);
    stream << llvm::format(
        spec.c_str(),
        static_cast<long long>(extendsSign ? scalar.toInteger(bits) : bits));
  }
}

/// Keeps line breaks and tabs, but nothing that could steer a terminal.
static void printText(raw_ostream &stream, StringRef text) {
  while (!text.empty()) {
    size_t end = text.find_first_of("\n\t");
    stream << makePrintable(text.take_front(end)) << text.substr(end, 1);
    text = text.substr(end).substr(1);
  }
}

static LogicalResult execute(Interpreter &in, PrintOp op) {
  return issuePrint(in, op, [&](raw_ostream &stream) {
    PrintFormat format = op.getParsedFormat();
    printText(stream, format.before);
    if (format.conversion)
      printScalar(stream, format, op.getValue().getType(),
                  in.get<Bits>(op.getValue()));
    printText(stream, format.after);
  });
}

Handler sim::findPrintHandler(Operation *op) {
  return selectHandler<TPrintOp, PrintOp>(
      op, [](Interpreter &in, auto op) { return execute(in, op); });
}
