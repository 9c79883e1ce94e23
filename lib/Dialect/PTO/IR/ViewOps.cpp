//===- ViewOps.cpp - Views, allocation and program structure --------------===//

#include "pto/Dialect/PTO/IR/ViewOps.h"

#include "OpHooks.h"
#include "Syntax.h"
#include "Verification.h"
#include "mlir/IR/Builders.h"
#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace mlir::pto;

/// Reads `keyword = [%a, ...]`, after an optional comma, and appends the
/// operands.
static ParseResult parseIndexList(OpAsmParser &parser, StringRef keyword,
                                  SmallVectorImpl<Value> &values) {
  SmallVector<UnresolvedOperand> operands;
  (void)parser.parseOptionalComma();
  if (parser.parseKeyword(keyword))
    return failure();
  (void)parser.parseOptionalEqual();
  return failure(
      parser.parseOperandList(operands, AsmParser::Delimiter::Square) ||
      parser.resolveOperands(operands, parser.getBuilder().getIndexType(),
                             values));
}

/// Reads two lists, which must have one length, into `values`.
static ParseResult parseIndexLists(OpAsmParser &parser, StringRef first,
                                   StringRef second,
                                   SmallVectorImpl<Value> &values) {
  if (parseIndexList(parser, first, values))
    return failure();
  size_t rank = values.size();
  SMLoc loc = parser.getCurrentLocation();
  if (parseIndexList(parser, second, values))
    return failure();
  if (values.size() == 2 * rank)
    return success();
  return parser.emitError(loc)
         << "has " << rank << " values in '" << first << "', but "
         << values.size() - rank << " in '" << second << "'";
}

static SmallVector<int64_t> getExtents(ValueRange sizes) {
  return llvm::map_to_vector(sizes, [](Value size) {
    return getConstant(size).value_or(ShapedType::kDynamic);
  });
}

static LogicalResult verifyRank(Operation *op, TensorViewType view) {
  size_t numIndices = op->getNumOperands() - 1;
  if (numIndices == 2 * view.getRank())
    return success();
  return op->emitOpError("needs one value in each list for each of the view's ")
         << view.getRank() << " dimensions, but has " << numIndices / 2;
}

static LogicalResult verifyNotNegative(Operation *op, StringRef what,
                                       ValueRange values) {
  for (Value value : values)
    if (int64_t constant = getConstant(value).value_or(0); constant < 0)
      return op->emitOpError("has a negative ") << what << ", " << constant;
  return success();
}

//===----------------------------------------------------------------------===//
// Pointers and views of GM
//===----------------------------------------------------------------------===//

ParseResult pto::parsePtrTypes(OpAsmParser &parser, Type &source,
                               Type &result) {
  PtrType type;
  if (parser.parseCustomTypeWithFallback(type))
    return failure();
  source = type;
  if (succeeded(parser.parseOptionalArrow()) &&
      parser.parseCustomTypeWithFallback(type))
    return failure();
  result = type;
  return success();
}

void pto::printPtrTypes(OpAsmPrinter &printer, Operation *, Type source,
                        Type result) {
  printer << source << " -> " << result;
}

LogicalResult CastPtrOp::verify() {
  AddressSpace space = getType().getSpace();
  if (auto source = dyn_cast<PtrType>(getSource().getType())) {
    if (source.getSpace() != space)
      return emitOpError("cannot change a pointer's address space");
    return success();
  }
  if (space == AddressSpace::GM)
    return emitOpError("cannot make a gm pointer from an integer; pass the "
                       "pointer as an argument");
  return verifyNotNegative(*this, "address", getSource());
}

void MakeTensorViewOp::build(OpBuilder &builder, OperationState &state,
                             Value ptr, ValueRange shape, ValueRange strides) {
  Type element = cast<PtrType>(ptr.getType()).getElementType();
  build(builder, state,
        TensorViewType::get(builder.getContext(), getExtents(shape), element),
        ptr, shape, strides, /*layout=*/nullptr);
}

ParseResult MakeTensorViewOp::parse(OpAsmParser &parser,
                                    OperationState &result) {
  UnresolvedOperand ptr;
  SmallVector<Value> indices;
  TensorViewType type;
  if (parser.parseOperand(ptr) ||
      parseIndexLists(parser, "shape", "strides", indices) ||
      parseAttributes(parser, result) || parser.parseColon() ||
      parser.parseCustomTypeWithFallback(type))
    return failure();
  auto ptrType = PtrType::get(parser.getContext(), type.getElementType(),
                              AddressSpace::GM);
  if (parser.resolveOperand(ptr, ptrType, result.operands))
    return failure();
  result.addOperands(indices);
  result.addTypes(type);
  return success();
}

void MakeTensorViewOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getPtr() << ", shape = [" << getShape() << "], strides = ["
          << getStrides() << ']';
  printer.printOptionalAttrDict((*this)->getAttrs());
  printer << " : " << Type(getType());
}

LogicalResult MakeTensorViewOp::verify() {
  Type pointee = getPtr().getType().getElementType();
  if (pointee != getType().getElementType())
    return emitOpError("makes a view of ")
           << getType().getElementType() << " from a pointer to " << pointee;
  if (failed(verifyRank(*this, getType())))
    return failure();
  return verifyNotNegative(*this, "extent", getShape());
}

void PartitionViewOp::build(OpBuilder &builder, OperationState &state,
                            Value source, ValueRange offsets,
                            ValueRange sizes) {
  Type element = cast<TensorViewType>(source.getType()).getElementType();
  build(
      builder, state,
      PartitionViewType::get(builder.getContext(), getExtents(sizes), element),
      source, offsets, sizes);
}

ParseResult PartitionViewOp::parse(OpAsmParser &parser,
                                   OperationState &result) {
  UnresolvedOperand source;
  SmallVector<Value> indices;
  TensorViewType sourceType;
  if (parser.parseOperand(source) ||
      parseIndexLists(parser, "offsets", "sizes", indices) ||
      parseAttributes(parser, result) || parser.parseColon() ||
      parser.parseCustomTypeWithFallback(sourceType) ||
      parser.resolveOperand(source, sourceType, result.operands))
    return failure();
  result.addOperands(indices);

  PartitionViewType type;
  if (succeeded(parser.parseOptionalArrow())) {
    if (parser.parseCustomTypeWithFallback(type))
      return failure();
  } else {
    SmallVector<int64_t> shape =
        getExtents(ArrayRef(indices).take_back(indices.size() / 2));
    type = parser.getChecked<PartitionViewType>(
        parser.getContext(), ArrayRef(shape), sourceType.getElementType());
    if (!type)
      return failure();
  }
  result.addTypes(type);
  return success();
}

void PartitionViewOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getSource() << ", offsets = [" << getOffsets()
          << "], sizes = [" << getSizes() << ']';
  printer.printOptionalAttrDict((*this)->getAttrs());
  printer << " : " << Type(getSource().getType()) << " -> " << Type(getType());
}

LogicalResult PartitionViewOp::verify() {
  TensorViewType view = getSource().getType();
  if (view.getElementType() != getType().getElementType())
    return emitOpError("makes a window of ")
           << getType().getElementType() << " from a view of "
           << view.getElementType();
  if (failed(verifyRank(*this, view)))
    return failure();
  return verifyNotNegative(*this, "size", getSizes());
}

//===----------------------------------------------------------------------===//
// Allocation
//===----------------------------------------------------------------------===//

static LogicalResult verifyAllocation(Operation *op, TileType type, Value addr,
                                      Value validRow, Value validCol) {
  for (auto [operand, extent, name] :
       {std::tuple(validRow, type.getValidRows(), "valid_row"),
        {validCol, type.getValidCols(), "valid_col"}})
    if (operand && !ShapedType::isDynamic(extent) &&
        getConstant(operand) != extent)
      return op->emitOpError("has a ")
             << name << " operand, but its type fixes that extent at " << extent
             << "; write '?' there";
  if (!addr)
    return success();
  int64_t address = getConstant(addr).value_or(0);
  if (address < 0 || address > std::numeric_limits<int32_t>::max())
    return op->emitOpError("has the address ")
           << address << ", which is not between 0 and 2^31";
  return success();
}

LogicalResult AllocTileOp::verify() {
  return verifyAllocation(*this, getType(), getAddr(), getValidRow(),
                          getValidCol());
}

LogicalResult AllocMultiTileOp::verify() {
  return verifyAllocation(*this, getType().getTileType(), getAddr(),
                          getValidRow(), getValidCol());
}

//===----------------------------------------------------------------------===//
// Other names for a tile's bytes
//===----------------------------------------------------------------------===//

bool pto::hasMutableValidShape(Type type) {
  auto tile = dyn_cast<TileType>(type);
  return tile && ShapedType::isDynamic(tile.getValidRows()) &&
         ShapedType::isDynamic(tile.getValidCols());
}

void MultiTileGetOp::build(OpBuilder &builder, OperationState &state,
                           Value source, Value slot) {
  build(builder, state, cast<MultiTileType>(source.getType()).getTileType(),
        source, slot);
}

LogicalResult MultiTileGetOp::verify() {
  Type slotType = getSource().getType().getTileType();
  if (slotType != getType())
    return emitOpError("must return the ring's tile type, ") << slotType;
  return success();
}

static int64_t deriveValidExtent(TileType source, unsigned dim, Value offset,
                                 int64_t size) {
  int64_t valid = source.getValidShape()[dim];
  if (valid == source.getShape()[dim])
    return size;
  std::optional<int64_t> start = getConstant(offset);
  if (ShapedType::isDynamic(valid) || !start || *start < 0)
    return ShapedType::kDynamic;
  return std::min(std::max<int64_t>(valid - *start, 0), size);
}

void SubviewOp::build(OpBuilder &builder, OperationState &state, Value source,
                      Value row, Value col, int64_t rows, int64_t cols) {
  auto from = cast<TileType>(source.getType());
  Type type = TileType::get(
      builder.getContext(), from.getSpace(), from.getElementType(), rows, cols,
      deriveValidExtent(from, 0, row, rows),
      deriveValidExtent(from, 1, col, cols), from.getBlockLayout(),
      from.getBoxLayout(), from.getFractal(), from.getPad());
  build(builder, state, type, source, row, col, Value(), Value());
}

/// The value that `operand` names, if it has that type. The parser has no way
/// to ask for a value's type, and reports an error at a wrong guess.
static Value tryToResolve(OpAsmParser &parser, const UnresolvedOperand &operand,
                          Type type) {
  ScopedDiagnosticHandler silence(
      parser.getContext(), [thread = llvm::get_threadid()](Diagnostic &) {
        return success(llvm::get_threadid() == thread);
      });
  SmallVector<Value, 1> found;
  return parser.resolveOperand(operand, type, found) ? Value() : found.front();
}

/// `type` with all of each dimension in the bit set `dims` valid, if it has `?`
/// for those.
static TileType closeValidShape(TileType type, unsigned dims) {
  std::array<int64_t, 2> valid = type.getValidShape();
  for (unsigned dim : {0, 1}) {
    if (!(dims >> dim & 1))
      continue;
    if (!ShapedType::isDynamic(valid[dim]))
      return {};
    valid[dim] = type.getShape()[dim];
  }
  return TileType::get(type.getContext(), type.getSpace(),
                       type.getElementType(), type.getRows(), type.getCols(),
                       valid[0], valid[1], type.getBlockLayout(),
                       type.getBoxLayout(), type.getFractal(), type.getPad());
}

static bool hasRunTimeOffset(SubviewOp op) {
  return !getConstant(op->getOperand(1)) || !getConstant(op->getOperand(2));
}

ParseResult pto::resolveTile(OpAsmParser &parser,
                             const UnresolvedOperand &operand, Type type,
                             SmallVectorImpl<Value> &operands) {
  auto tile = dyn_cast<TileType>(type);
  if (tile && !tile.hasStaticValidShape() &&
      !tryToResolve(parser, operand, type)) {
    for (unsigned dims : {1, 2, 3}) {
      TileType closed = closeValidShape(tile, dims);
      Value value = closed ? tryToResolve(parser, operand, closed) : Value();
      auto subview = value ? value.getDefiningOp<SubviewOp>() : nullptr;
      // In the generic form it may have any operands, until it is verified.
      if (subview && subview->getNumOperands() == 3 &&
          hasRunTimeOffset(subview))
        type = closed;
    }
  }
  return parser.resolveOperand(operand, type, operands);
}

ParseResult SubviewOp::parse(OpAsmParser &parser, OperationState &result) {
  UnresolvedOperand source;
  SmallVector<UnresolvedOperand> indices, valid;
  int64_t rows, cols;
  if (parser.parseOperand(source) ||
      parser.parseOperandList(indices, 2, AsmParser::Delimiter::Square) ||
      parser.parseKeyword("sizes"))
    return failure();
  (void)parser.parseOptionalEqual();
  SMLoc sizesLoc = parser.getCurrentLocation();
  if (parser.parseLSquare() || parser.parseInteger(rows) ||
      parser.parseComma() || parser.parseInteger(cols) || parser.parseRSquare())
    return failure();
  if (succeeded(parser.parseOptionalKeyword("valid"))) {
    (void)parser.parseOptionalEqual();
    if (parser.parseOperandList(valid, 2, AsmParser::Delimiter::Square))
      return failure();
    indices.append(valid);
  }

  TileType from, type;
  if (parseAttributes(parser, result) || parser.parseColon() ||
      parser.parseCustomTypeWithFallback(from) ||
      resolveTile(parser, source, from, result.operands) ||
      parser.resolveOperands(indices, parser.getBuilder().getIndexType(),
                             result.operands))
    return failure();

  if (succeeded(parser.parseOptionalArrow())) {
    if (parser.parseCustomTypeWithFallback(type))
      return failure();
    if (type.getRows() != rows || type.getCols() != cols)
      return parser.emitError(sizesLoc)
             << "has sizes " << rows << "x" << cols << ", but a result of "
             << type.getRows() << "x" << type.getCols();
  } else {
    auto validExtent = [&](unsigned dim, int64_t size) {
      if (!valid.empty())
        return getConstant(result.operands[3 + dim])
            .value_or(ShapedType::kDynamic);
      return deriveValidExtent(from, dim, result.operands[1 + dim], size);
    };
    type = parser.getChecked<TileType>(
        sizesLoc, parser.getContext(), from.getSpace(), from.getElementType(),
        rows, cols, validExtent(0, rows), validExtent(1, cols),
        from.getBlockLayout(), from.getBoxLayout(), from.getFractal(),
        from.getPad());
    if (!type)
      return failure();
  }
  result.addTypes(type);
  return success();
}

void SubviewOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getSource() << '[' << getRow() << ", " << getCol()
          << "] sizes [" << getType().getRows() << ", " << getType().getCols()
          << ']';
  if (getValidRow())
    printer << " valid [" << getValidRow() << ", " << getValidCol() << ']';
  printer.printOptionalAttrDict((*this)->getAttrs());
  printer << " : " << Type(getSource().getType()) << " -> " << Type(getType());
}

LogicalResult SubviewOp::verify() {
  TileType from = getSource().getType(), type = getType();
  if (getNumOperands() != 3 && getNumOperands() != 5)
    return emitOpError("needs both valid extents or neither");
  if (type.getSpace() != from.getSpace() ||
      type.getElementType() != from.getElementType())
    return emitOpError("must keep the source's space and element type");
  if (failed(verifyInside(*this, {"the source", getSource(), 0}, getRow(),
                          type.getRows())))
    return failure();
  return verifyInside(*this, {"the source", getSource(), 1}, getCol(),
                      type.getCols());
}

LogicalResult pto::verifyContiguous(Operation *op, TileValue tile) {
  // The root's layout places the elements of every subview below it.
  TileValue root = tile;
  SmallPtrSet<Operation *, 4> seen;
  while (auto subview = root.getDefiningOp<SubviewOp>()) {
    // Dominance is checked later, so the chain may be malformed, or a cycle.
    if (subview->getNumOperands() == 0 || !seen.insert(subview).second)
      return success();
    root = dyn_cast<TileValue>(subview->getOperand(0));
    if (!root)
      return success();
  }
  unsigned minor = root.getType().isRowMajor() ? 1 : 0;
  std::array<int64_t, 2> shape = tile.getType().getShape();
  if (shape[1 - minor] == 1 || shape[minor] == root.getType().getShape()[minor])
    return success();
  InFlightDiagnostic diag =
      op->emitOpError("needs a contiguous tile, but has a subview with gaps; "
                      "copy it with pto.tmov first");
  diag.attachNote(tile.getLoc()) << "the subview is defined here";
  return diag;
}

ParseResult TReshapeOp::parse(OpAsmParser &parser, OperationState &result) {
  UnresolvedOperand source;
  OptionalParseResult found = parser.parseOptionalOperand(source);
  if (!found.has_value()) {
    parseAs(result, "pto.treshape.copy");
    return result.name.getParseAssemblyFn()(parser, result);
  }
  TileType from, type;
  if (failed(*found) || parseAttributes(parser, result) ||
      parser.parseColon() || parser.parseCustomTypeWithFallback(from) ||
      parser.parseArrow() || parser.parseCustomTypeWithFallback(type))
    return failure();
  result.addTypes(type);
  return resolveTile(parser, source, from, result.operands);
}

void TReshapeOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getSource();
  printer.printOptionalAttrDict((*this)->getAttrs());
  printer << " : " << Type(getSource().getType()) << " -> " << Type(getType());
}

LogicalResult TReshapeOp::verify() {
  return verifyReshape(*this, getSource(), getResult());
}

std::optional<unsigned> TReshapeOp::getValidSourceDim(unsigned dim) {
  TileType from = getSource().getType(), type = getType();
  if (from.getShape() == type.getShape())
    return dim;
  if (from.getRows() == type.getCols() && from.getCols() == type.getRows())
    return 1 - dim;
  return std::nullopt;
}

LogicalResult SetValidShapeOp::verify() {
  if (hasMutableValidShape(getTile().getType()))
    return success();
  return emitOpError("needs a tile whose valid shape is ?x?");
}

void TileBufAddrOp::build(OpBuilder &builder, OperationState &state,
                          Value source) {
  Type element = cast<TileType>(source.getType()).getElementType();
  build(builder, state,
        PtrType::get(builder.getContext(), element, AddressSpace::Vec), source);
}

LogicalResult TileBufAddrOp::verify() {
  return verifySpace(*this, "the tile", getSource(), AddressSpace::Vec);
}

//===----------------------------------------------------------------------===//
// Blocks and scopes
//===----------------------------------------------------------------------===//

ParseResult pto::parseImpliedI64(OpAsmParser &parser, Type &type) {
  type = parser.getBuilder().getI64Type();
  if (succeeded(parser.parseOptionalColon()))
    return parser.parseType(type);
  return success();
}

void pto::getScopeSuccessors(Operation *op, RegionBranchPoint point,
                             SmallVectorImpl<RegionSuccessor> &regions) {
  if (point.isParent())
    regions.emplace_back(&op->getRegion(0));
  else
    regions.emplace_back(op, op->getResults());
}
