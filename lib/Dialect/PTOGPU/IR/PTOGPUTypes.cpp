//===- PTOGPUTypes.cpp - Syntax and checks of layouts and views -----------===//

#include "pto/Dialect/PTOGPU/IR/PTOGPU.h"

#include "mlir/IR/DialectImplementation.h"

using namespace mlir;
using namespace mlir::ptogpu;

static constexpr int64_t kMaxElements = 1 << 28;
static constexpr int64_t kMaxRegisters = 1 << 24;

static bool isElementType(Type type) {
  if (!type.isSignlessIntOrFloat())
    return false;
  return llvm::is_contained({1U, 4U, 8U, 16U, 32U, 64U},
                            type.getIntOrFloatBitWidth());
}

static bool isShape(int64_t rows, int64_t cols) {
  return rows > 0 && cols > 0 && rows <= kMaxElements / cols;
}

bool ptogpu::isTileType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getRank() != 2 ||
      !isShape(tensor.getDimSize(0), tensor.getDimSize(1)) ||
      !isElementType(tensor.getElementType()))
    return false;
  if (!tensor.getEncoding())
    return true;
  auto layout = dyn_cast<LayoutAttr>(tensor.getEncoding());
  return layout && layout.getValue().getExtent(0) >= tensor.getDimSize(0) &&
         layout.getValue().getExtent(1) >= tensor.getDimSize(1);
}

const Layout *ptogpu::findLayout(Value tile) {
  auto layout = dyn_cast_if_present<LayoutAttr>(
      cast<RankedTensorType>(tile.getType()).getEncoding());
  return layout ? &layout.getValue() : nullptr;
}

Coord ptogpu::getShape(Value tile) {
  auto type = cast<RankedTensorType>(tile.getType());
  return {type.getDimSize(0), type.getDimSize(1)};
}

static ParseResult parseIntegers(AsmParser &parser,
                                 SmallVectorImpl<int64_t> &values) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    return parser.parseInteger(values.emplace_back());
  });
}

//===----------------------------------------------------------------------===//
// LayoutAttr
//===----------------------------------------------------------------------===//

static ParseResult parseDigits(AsmParser &parser, StringRef name,
                               Digits &digits) {
  auto parseDigit = [&]() -> ParseResult {
    SMLoc loc = parser.getCurrentLocation();
    SmallVector<int64_t> numbers;
    if (parseIntegers(parser, numbers))
      return failure();
    if (numbers.size() != 2 && numbers.size() != 3)
      return parser.emitError(loc, "expected [row, column] or "
                                   "[row, column, count]");
    digits.push_back(
        {{numbers[0], numbers[1]}, numbers.size() == 3 ? numbers[2] : 2});
    return success();
  };
  return failure(
      parser.parseKeyword(name) || parser.parseEqual() ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseDigit));
}

static void printDigits(AsmPrinter &printer, StringRef name,
                        ArrayRef<Digit> digits) {
  printer << name << " = [";
  llvm::interleaveComma(digits, printer, [&](const Digit &digit) {
    printer << '[' << digit.stride[0] << ", " << digit.stride[1];
    if (digit.count != 2)
      printer << ", " << digit.count;
    printer << ']';
  });
  printer << ']';
}

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  Layout layout;
  if (parser.parseLess() ||
      parseDigits(parser, "registers", layout.registers) ||
      parser.parseComma() || parseDigits(parser, "lanes", layout.lanes) ||
      parser.parseComma() || parseDigits(parser, "waves", layout.waves) ||
      parser.parseGreater())
    return {};
  return parser.getChecked<LayoutAttr>(loc, parser.getContext(), layout);
}

void LayoutAttr::print(AsmPrinter &printer) const {
  printDigits(printer << '<', "registers", getValue().registers);
  printDigits(printer << ", ", "lanes", getValue().lanes);
  printDigits(printer << ", ", "waves", getValue().waves);
  printer << '>';
}

LogicalResult LayoutAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 Layout layout) {
  if (layout.lanes.size() != kLaneBits)
    return emitError() << "a wave has 64 lanes, so 'lanes' needs 6 bits";
  if (layout.waves.size() > 4)
    return emitError() << "a workgroup has at most 16 waves";
  int64_t registers = 1;
  for (const Digit &digit : layout.registers) {
    if (digit.makesCopies() || digit.count < 2)
      return emitError() << "each register must hold another element";
    if (digit.count > kMaxRegisters / registers)
      return emitError() << "too many registers";
    registers *= digit.count;
  }
  for (const Digit &digit : llvm::concat<Digit>(layout.lanes, layout.waves))
    if (digit.count != 2)
      return emitError() << "only a register digit may have a count";
  for (const Digit &digit :
       llvm::concat<Digit>(layout.registers, layout.lanes, layout.waves))
    if (digit.isAlong(0) && digit.isAlong(1))
      return emitError() << "a digit steps along rows or columns, not both";
  for (unsigned dim : {0, 1})
    if (!layout.isDense(dim))
      return emitError() << "the digits must reach each "
                         << (dim ? "column" : "row") << " exactly once";
  return success();
}

//===----------------------------------------------------------------------===//
// FoldAttr
//===----------------------------------------------------------------------===//

Attribute FoldAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  Fold fold;
  if (parser.parseLess() || parseDigits(parser, "rows", fold.digits[0]) ||
      parser.parseComma() || parseDigits(parser, "columns", fold.digits[1]) ||
      parser.parseGreater())
    return {};
  return parser.getChecked<FoldAttr>(loc, parser.getContext(), fold);
}

void FoldAttr::print(AsmPrinter &printer) const {
  printDigits(printer << '<', "rows", getValue().digits[0]);
  printDigits(printer << ", ", "columns", getValue().digits[1]);
  printer << '>';
}

LogicalResult FoldAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               Fold fold) {
  int64_t elements = 1;
  for (Digit digit : llvm::concat<Digit>(fold.digits[0], fold.digits[1])) {
    if (digit.count < 2 || digit.count > kMaxElements / elements ||
        llvm::any_of(digit.stride,
                     [](int64_t n) { return n < 0 || n > kMaxElements; }))
      return emitError() << "a digit's count or stride is out of range";
    elements *= digit.count;
  }
  return success();
}

//===----------------------------------------------------------------------===//
// ViewType
//===----------------------------------------------------------------------===//

Type ViewType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> shape, swizzle;
  Type elementType;
  if (parser.parseLess() ||
      parser.parseDimensionList(shape, /*allowDynamic=*/false) ||
      parser.parseType(elementType))
    return {};
  if (succeeded(parser.parseOptionalComma()) &&
      (parser.parseKeyword("swizzle") || parser.parseEqual() ||
       parseIntegers(parser, swizzle)))
    return {};
  if (parser.parseGreater())
    return {};
  if (shape.size() != 2) {
    parser.emitError(loc, "expected rows and columns");
    return {};
  }
  return parser.getChecked<ViewType>(loc, parser.getContext(), shape[0],
                                     shape[1], elementType,
                                     ArrayRef<int64_t>(swizzle));
}

void ViewType::print(AsmPrinter &printer) const {
  printer << '<' << getRows() << 'x' << getCols() << 'x' << getElementType();
  if (!getSwizzle().empty()) {
    llvm::interleaveComma(getSwizzle(), printer << ", swizzle = [");
    printer << ']';
  }
  printer << '>';
}

LogicalResult ViewType::verify(function_ref<InFlightDiagnostic()> emitError,
                               int64_t rows, int64_t cols, Type elementType,
                               ArrayRef<int64_t> swizzle) {
  if (!isShape(rows, cols) || !isElementType(elementType) ||
      elementType.isInteger(1))
    return emitError() << "a view cannot hold " << rows << 'x' << cols << " of "
                       << elementType;
  int64_t rowBits = cols * elementType.getIntOrFloatBitWidth();
  if (rowBits % 8 != 0)
    return emitError() << "the rows of a view must be whole bytes";
  if (swizzle.size() > 8)
    return emitError() << "a swizzle uses at most 8 bits of the row";
  for (int64_t mask : swizzle)
    if (mask < 0 || mask > cols ||
        rowBits % (llvm::NextPowerOf2(mask) * kChunkBytes * 8) != 0)
      return emitError() << "swizzle " << mask << " leaves the row";
  return success();
}
