//===- PTOTypes.cpp - Types of the pto dialect ----------------------------===//

#include "pto/Dialect/PTO/IR/PTOTypes.h"

#include "EnumSyntax.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::pto;

#define GET_TYPEDEF_CLASSES
#include "pto/Dialect/PTO/IR/PTOTypes.cpp.inc"

using EmitErrorFn = function_ref<InFlightDiagnostic()>;

void PTODialect::registerTypes() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "pto/Dialect/PTO/IR/PTOTypes.cpp.inc"
      >();
}

Type PTODialect::parseType(DialectAsmParser &parser) const {
  SMLoc loc = parser.getCurrentLocation();
  StringRef mnemonic;
  Type type;
  if (generatedTypeParser(parser, &mnemonic, type).has_value())
    return type;
  if (mnemonic == "f8E8M0")
    return Float8E8M0FNUType::get(getContext());
  parser.emitError(loc) << "unknown type '!pto." << mnemonic << "'";
  return {};
}

void PTODialect::printType(Type type, DialectAsmPrinter &printer) const {
  (void)generatedTypePrinter(type, printer);
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

bool pto::isArithmeticType(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return llvm::is_contained({8u, 16u, 32u, 64u}, integer.getWidth());
  return isa<Float32Type, Float16Type, BFloat16Type, Float8E4M3FNType,
             Float8E5M2Type, Float8E4M3FNUZType, Float8E5M2FNUZType>(type);
}

bool pto::isElementType(Type type) {
  return isArithmeticType(type) ||
         isa<Float8E8M0FNUType, Float4E2M1FNType, F4E2M1x2Type, F4E1M2x2Type>(
             type);
}

unsigned pto::getElementBits(Type elementType) {
  if (isa<F4E2M1x2Type, F4E1M2x2Type>(elementType))
    return 8;
  return elementType.getIntOrFloatBitWidth();
}

static LogicalResult verifyElementType(EmitErrorFn emitError, Type type) {
  if (isElementType(type))
    return success();
  return emitError() << type
                     << " is not an element type; use an integer of 8 to 64 "
                        "bits, f32, f16, bf16, an 8-bit float or f4E2M1FN";
}

//===----------------------------------------------------------------------===//
// Pointers and views
//===----------------------------------------------------------------------===//

Type PtrType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  Type elementType;
  auto space = AddressSpaceAttr::get(parser.getContext(), AddressSpace::GM);
  if (parser.parseLess() || parser.parseType(elementType) ||
      (succeeded(parser.parseOptionalComma()) &&
       parseEnumAttr(parser, space)) ||
      parser.parseGreater())
    return {};
  return parser.getChecked<PtrType>(loc, parser.getContext(), elementType,
                                    space.getValue());
}

/// Pointers name the hardware buffer, where tiles name its role.
static StringRef getBufferName(AddressSpace space) {
  for (StringRef name : {"ub", "l1", "l0a", "l0b", "l0c"})
    if (symbolizeAlias<AddressSpace>(name) == space)
      return name;
  return stringifyEnum(space);
}

void PtrType::print(AsmPrinter &printer) const {
  printer << '<' << getElementType();
  if (getSpace() != AddressSpace::GM)
    printer << ", " << getBufferName(getSpace());
  printer << '>';
}

LogicalResult PtrType::verify(EmitErrorFn emitError, Type elementType,
                              AddressSpace) {
  return verifyElementType(emitError, elementType);
}

template <typename ViewType>
static Type parseView(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type elementType;
  if (parser.parseLess() || parser.parseDimensionList(shape) ||
      parser.parseType(elementType) || parser.parseGreater())
    return {};
  return parser.getChecked<ViewType>(loc, parser.getContext(), ArrayRef(shape),
                                     elementType);
}

static void printShaped(AsmPrinter &printer, ArrayRef<int64_t> shape,
                        Type elementType) {
  printer.printDimensionList(shape);
  printer << 'x' << elementType;
}

static LogicalResult verifyView(EmitErrorFn emitError, ArrayRef<int64_t> shape,
                                Type elementType) {
  if (shape.empty())
    return emitError() << "a view needs at least one dimension";
  std::optional<int64_t> numElements = 1;
  for (int64_t extent : shape) {
    if (ShapedType::isDynamic(extent))
      continue;
    if (extent < 1)
      return emitError() << "a view's extents must be positive, but one is "
                         << extent;
    numElements = llvm::checkedMul(*numElements, extent);
    if (!numElements)
      return emitError() << "the view's number of elements overflows 64 bits";
  }
  return verifyElementType(emitError, elementType);
}

Type TensorViewType::parse(AsmParser &parser) {
  return parseView<TensorViewType>(parser);
}

void TensorViewType::print(AsmPrinter &printer) const {
  printer << '<';
  printShaped(printer, getShape(), getElementType());
  printer << '>';
}

LogicalResult TensorViewType::verify(EmitErrorFn emitError,
                                     ArrayRef<int64_t> shape,
                                     Type elementType) {
  return verifyView(emitError, shape, elementType);
}

Type PartitionViewType::parse(AsmParser &parser) {
  return parseView<PartitionViewType>(parser);
}

void PartitionViewType::print(AsmPrinter &printer) const {
  printer << '<';
  printShaped(printer, getShape(), getElementType());
  printer << '>';
}

LogicalResult PartitionViewType::verify(EmitErrorFn emitError,
                                        ArrayRef<int64_t> shape,
                                        Type elementType) {
  return verifyView(emitError, shape, elementType);
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

namespace {
/// Reads both forms of a tile type. The short form starts with the space and
/// the shape; the long form gives those by key, as both give everything else.
class TileTypeParser {
public:
  explicit TileTypeParser(AsmParser &parser) : parser(parser) {}

  Type parse() {
    SMLoc loc = parser.getCurrentLocation();
    if (parser.parseLess())
      return {};
    bool isLong = succeeded(parser.parseOptionalKeyword("loc"));
    if ((isLong && parser.parseEqual()) || parseEnumValue(parser, space) ||
        (!isLong && parseShapeAndElement()))
      return {};
    while (succeeded(parser.parseOptionalComma()))
      if (parseKeyAndValue())
        return {};
    if (parser.parseGreater())
      return {};
    if (!elementType || !rows || !cols) {
      parser.emitError(loc, "a tile type needs 'dtype', 'rows' and 'cols'");
      return {};
    }
    return parser.getChecked<TileType>(
        loc, parser.getContext(), space, elementType, *rows, *cols,
        validRows.value_or(*rows), validCols.value_or(*cols), blockLayout,
        boxLayout, fractal, pad);
  }

private:
  ParseResult parsePair(std::optional<int64_t> &first,
                        std::optional<int64_t> &second, bool withTrailingX) {
    SMLoc loc = parser.getCurrentLocation();
    SmallVector<int64_t, 2> shape;
    if (parser.parseDimensionList(shape, /*allowDynamic=*/true, withTrailingX))
      return failure();
    if (shape.size() != 2)
      return parser.emitError(loc, "expected two extents, as in 16x64");
    first = shape[0];
    second = shape[1];
    return success();
  }

  ParseResult parseShapeAndElement() {
    return failure(parser.parseComma() ||
                   parsePair(rows, cols, /*withTrailingX=*/true) ||
                   parser.parseType(elementType));
  }

  ParseResult parseExtent(std::optional<int64_t> &extent) {
    extent = ShapedType::kDynamic;
    if (succeeded(parser.parseOptionalQuestion()))
      return success();
    return parser.parseInteger(*extent);
  }

  ParseResult parsePad() {
    SMLoc loc = parser.getCurrentLocation();
    uint32_t number;
    OptionalParseResult found = parser.parseOptionalInteger(number);
    if (!found.has_value())
      return parseEnumValue(parser, pad);
    if (failed(*found))
      return failure();
    std::optional<PadValue> value = symbolizePadValue(number);
    if (!value)
      return parser.emitError(loc, "'pad' must be 0, 1, 2 or 3");
    pad = *value;
    return success();
  }

  ParseResult parseKeyAndValue() {
    SMLoc loc = parser.getCurrentLocation();
    StringRef key;
    if (parser.parseKeyword(&key) || parser.parseEqual())
      return failure();
    if (!seenKeys.insert(key).second)
      return parser.emitError(loc) << "'" << key << "' is given twice";
    if (key == "dtype" && !elementType)
      return parser.parseType(elementType);
    if (key == "rows" && !rows)
      return parseExtent(rows);
    if (key == "cols" && !cols)
      return parseExtent(cols);
    if (key == "v_row")
      return parseExtent(validRows);
    if (key == "v_col")
      return parseExtent(validCols);
    if (key == "valid" || key == "valid_shape")
      return parsePair(validRows, validCols, /*withTrailingX=*/false);
    if (key == "blayout")
      return parseEnumValue(parser, blockLayout);
    if (key == "slayout")
      return parseEnumValue(parser, boxLayout);
    if (key == "fractal")
      return parser.parseInteger(fractal);
    if (key == "pad")
      return parsePad();
    return parser.emitError(loc)
           << "unexpected key '" << key
           << "'; expected valid, v_row, v_col, blayout, slayout, fractal or "
              "pad";
  }

  AsmParser &parser;
  llvm::StringSet<> seenKeys;
  AddressSpace space = AddressSpace::Vec;
  Type elementType;
  std::optional<int64_t> rows, cols, validRows, validCols;
  BlockLayout blockLayout = BlockLayout::RowMajor;
  BoxLayout boxLayout = BoxLayout::None;
  int64_t fractal = TileType::kDefaultFractal;
  PadValue pad = PadValue::None;
};
} // namespace

Type TileType::parse(AsmParser &parser) {
  return TileTypeParser(parser).parse();
}

void TileType::print(AsmPrinter &printer) const {
  printer << '<' << stringifyEnum(getSpace()) << ", ";
  printShaped(printer, getShape(), getElementType());
  if (getValidShape() != getShape()) {
    printer << ", valid=";
    printer.printDimensionList(getValidShape());
  }
  if (!isRowMajor())
    printer << ", blayout=" << stringifyEnum(getBlockLayout());
  if (getBoxLayout() != BoxLayout::None)
    printer << ", slayout=" << stringifyEnum(getBoxLayout());
  if (getFractal() != kDefaultFractal)
    printer << ", fractal=" << getFractal();
  if (getPad() != PadValue::None)
    printer << ", pad=" << static_cast<unsigned>(getPad());
  printer << '>';
}

LogicalResult TileType::verify(EmitErrorFn emitError, AddressSpace space,
                               Type elementType, int64_t rows, int64_t cols,
                               int64_t validRows, int64_t validCols,
                               BlockLayout, BoxLayout, int64_t fractal,
                               PadValue) {
  if (space == AddressSpace::GM)
    return emitError() << "a tile lives on chip, not in gm";
  if (ShapedType::isDynamic(rows) || ShapedType::isDynamic(cols))
    return emitError() << "a tile's shape is fixed; only its valid shape may "
                          "be '?', as in 16x64xf32, valid=?x?";
  if (rows < 1 || cols < 1)
    return emitError() << "a tile's extents must be positive, but it is "
                       << rows << "x" << cols;
  if (rows > kMaxElements / cols)
    return emitError() << "a tile of " << rows << "x" << cols
                       << " is over the limit of " << kMaxElements
                       << " elements";
  for (auto [valid, extent] : {std::pair(validRows, rows), {validCols, cols}})
    if (!ShapedType::isDynamic(valid) && (valid < 0 || valid > extent))
      return emitError() << "a valid extent of " << valid
                         << " is not between 0 and the tile's " << extent;
  if (fractal < 1)
    return emitError() << "'fractal' must be positive, but is " << fractal;
  return verifyElementType(emitError, elementType);
}

int64_t TileType::getSizeInBytes() const {
  return llvm::divideCeil(getNumElements() * getElementBits(getElementType()),
                          8);
}

Type MultiTileType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  TileType tile;
  int64_t count;
  if (parser.parseLess() || parser.parseCustomTypeWithFallback(tile) ||
      parser.parseComma() || parser.parseKeyword("count") ||
      parser.parseEqual() || parser.parseInteger(count) ||
      parser.parseGreater())
    return {};
  return parser.getChecked<MultiTileType>(loc, parser.getContext(), tile,
                                          count);
}

void MultiTileType::print(AsmPrinter &printer) const {
  printer << '<' << Type(getTileType()) << ", count=" << getCount() << '>';
}

LogicalResult MultiTileType::verify(EmitErrorFn emitError, TileType,
                                    int64_t count) {
  if (count >= 1 && count <= kMaxCount)
    return success();
  return emitError() << "a ring has 1 to " << kMaxCount << " slots, not "
                     << count;
}

//===----------------------------------------------------------------------===//
// Registers and masks
//===----------------------------------------------------------------------===//

Type VRegType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t, 1> shape;
  Type elementType;
  if (parser.parseLess() ||
      parser.parseDimensionList(shape, /*allowDynamic=*/false) ||
      parser.parseType(elementType) || parser.parseGreater())
    return {};
  if (shape.size() != 1) {
    parser.emitError(loc, "a register has one dimension, as in 64xf32");
    return {};
  }
  return parser.getChecked<VRegType>(loc, parser.getContext(), shape[0],
                                     elementType);
}

void VRegType::print(AsmPrinter &printer) const {
  printer << '<' << getNumLanes() << 'x' << getElementType() << '>';
}

LogicalResult VRegType::verify(EmitErrorFn emitError, int64_t numLanes,
                               Type elementType) {
  if (failed(verifyElementType(emitError, elementType)))
    return failure();
  unsigned bits = getElementBits(elementType);
  if (bits < 8 || bits > 32)
    return emitError() << "a register's lanes have 8, 16 or 32 bits, but "
                       << elementType << " has " << bits;
  if (numLanes != kBytes * 8 / bits)
    return emitError() << "a register is " << kBytes << " bytes, which is "
                       << kBytes * 8 / bits << " lanes of " << elementType
                       << ", not " << numLanes;
  return success();
}

Type MaskType::parse(AsmParser &parser) {
  if (failed(parser.parseOptionalLess()))
    return get(parser.getContext(), 0);
  SMLoc loc = parser.getCurrentLocation();
  StringRef width;
  if (parser.parseKeyword(&width) || parser.parseGreater())
    return {};
  for (unsigned bits : {8, 16, 32})
    if (width == "b" + std::to_string(bits))
      return get(parser.getContext(), bits);
  parser.emitError(loc, "expected b8, b16 or b32");
  return {};
}

void MaskType::print(AsmPrinter &printer) const {
  if (getLaneBits() != 0)
    printer << "<b" << getLaneBits() << '>';
}

LogicalResult MaskType::verify(EmitErrorFn emitError, unsigned laneBits) {
  if (llvm::is_contained({0u, 8u, 16u, 32u}, laneBits))
    return success();
  return emitError() << "a mask's lanes have 8, 16 or 32 bits";
}
