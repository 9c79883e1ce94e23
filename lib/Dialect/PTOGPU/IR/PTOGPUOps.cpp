//===- PTOGPUOps.cpp - Verifiers and folders of ptogpu ops ----------------===//

#include "pto/Dialect/PTOGPU/IR/PTOGPU.h"

#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ptogpu;

static LogicalResult verifyPair(Operation *op, ValueRange values) {
  if (values.size() == 2)
    return success();
  return op->emitOpError("takes a row and a column in each list");
}

static LogicalResult verifyViewAccess(Operation *op, ViewType view, Value tile,
                                      ValueRange origin) {
  if (view.getElementType() != getElementTypeOrSelf(tile))
    return op->emitOpError("needs a view and a tile of one element type");
  return verifyPair(op, origin);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

WindowOp LoadOp::getWindowOp() { return getWindow().getDefiningOp<WindowOp>(); }
WindowOp HeadsOp::getWindowOp() {
  return getWindow().getDefiningOp<WindowOp>();
}
WindowOp UnskewOp::getWindowOp() {
  return getWindow().getDefiningOp<WindowOp>();
}
WindowOp StoreOp::getWindowOp() {
  return getWindow().getDefiningOp<WindowOp>();
}
WindowOp AtomicOp::getWindowOp() {
  return getWindow().getDefiningOp<WindowOp>();
}
WindowOp CopyOp::getWindowOp() { return getWindow().getDefiningOp<WindowOp>(); }
ViewOp CopyOp::getViewOp() { return getView().getDefiningOp<ViewOp>(); }
ViewOp ReadOp::getViewOp() { return getView().getDefiningOp<ViewOp>(); }
ViewOp WriteOp::getViewOp() { return getView().getDefiningOp<ViewOp>(); }

void WindowOp::build(OpBuilder &b, OperationState &state, Value base,
                     Value offset, ValueRange shape, ValueRange strides,
                     ValueRange origin, ValueRange extent) {
  state.addOperands({base, offset});
  for (ValueRange pair : {shape, strides, origin, extent})
    state.addOperands(pair);
  state.addTypes(b.getType<WindowType>());
}

void WindowOp::pick(Value indices, unsigned axis, unsigned run) {
  getIndicesMutable().assign(indices);
  setAxis(axis);
  setRun(run);
}

LogicalResult WindowOp::verify() {
  auto pointer = dyn_cast<LLVM::LLVMPointerType>(getBase().getType());
  if (!pointer || pointer.getAddressSpace() > 1)
    return emitOpError("needs a base of type !llvm.ptr or !llvm.ptr<1>");
  if (getSkew() &&
      (*getSkew() % kSegmentBytes != 0 || getIndices() ||
       llvm::any_of(getResult().getUsers(), llvm::IsaPred<StoreOp, AtomicOp>)))
    return emitOpError(
        "takes a skew of whole segments, and then no indices or stores");
  if (!getIndices())
    return getEach() ? emitOpError("has no indices") : success();
  if (!getElementTypeOrSelf(getIndices()).isInteger(64))
    return emitOpError("needs indices of i64");
  if (!getEach() && ptogpu::getShape(getIndices())[0] != 1)
    return emitOpError("needs one row of indices");
  if (!getEach())
    return success();
  if (getAxis() != 1 || getRun() != 1)
    return emitOpError("picks each element along axis 1, without a run");
  for (Operation *user : getResult().getUsers()) {
    Value tile =
        user->getNumResults() ? user->getResult(0) : user->getOperand(0);
    auto type = dyn_cast<RankedTensorType>(tile.getType());
    if (!type || type.clone(getElementTypeOrSelf(getIndices())) !=
                     getIndices().getType())
      return emitOpError("needs indices with its tile's shape and layout");
  }
  return success();
}

static LogicalResult verifySkewed(Operation *op, WindowOp window) {
  if (window && !window.getSkew())
    return op->emitOpError("needs a window with a skew");
  return success();
}

LogicalResult HeadsOp::verify() { return verifySkewed(*this, getWindowOp()); }

LogicalResult UnskewOp::verify() {
  if (failed(verifySkewed(*this, getWindowOp())))
    return failure();
  RankedTensorType type = getSource().getType();
  int64_t rowBytes = type.getDimSize(1) * type.getElementTypeBitWidth() / 8;
  if (getWindowOp() && rowBytes % *getWindowOp().getSkew() != 0)
    return emitOpError("needs rows that are a multiple of the skew");
  return success();
}

LogicalResult AtomicOp::verify() {
  using enum arith::AtomicRMWKind;
  Type element = getElementTypeOrSelf(getValue());
  bool isKnown =
      isa<FloatType>(element)
          ? llvm::is_contained({addf, maximumf, minimumf}, getKind()) &&
                element.getIntOrFloatBitWidth() >= 16
          : llvm::is_contained({addi, maxs, mins, maxu, minu}, getKind()) &&
                element.getIntOrFloatBitWidth() >= 8;
  if (!isKnown)
    return emitOpError("takes a sum, a maximum or a minimum that suits ")
           << element;
  return success();
}

LogicalResult ViewOp::verify() {
  if (!getFold())
    return success();
  const Fold &fold = getFold()->getValue();
  for (unsigned dim : {0, 1})
    if (getCoord(fold.digits[0], fold.getShape()[0] - 1)[dim] +
            getCoord(fold.digits[1], fold.getShape()[1] - 1)[dim] >=
        getType().getShape()[dim])
      return emitOpError("has a fold that leaves the view");
  if (!llvm::all_of(getResult().getUsers(), llvm::IsaPred<ReadOp>))
    return emitOpError("has a fold, and so can only be read");
  return success();
}

LogicalResult StoreOp::verify() {
  if (getSwaps().empty())
    return success();
  const Layout *layout = findLayout(getValue());
  if (!layout)
    return emitOpError("needs a layout to swap lanes");
  // Each swap doubles the run of columns that a lane holds.
  int64_t bits = getValue().getType().getElementTypeBitWidth();
  int64_t run = layout->getRunLength(1, 128 / bits);
  for (int32_t bit : getSwaps()) {
    if (bit != 4 && bit != 5)
      return emitOpError("can swap only lane bits 4 and 5");
    if (run * bits < 32 || run * bits >= 128)
      return emitOpError("can swap only runs of 4 or 8 bytes");
    if (layout->findLaneBit(1, run) != static_cast<unsigned>(bit))
      return emitOpError("swaps lane bit ")
             << bit << ", which does not step by " << run << " columns";
    for (run *= 2; run * bits < 128 &&
                   llvm::is_contained(layout->registers, Digit::along(1, run));)
      run *= 2;
  }
  return success();
}

LogicalResult ReadOp::verify() {
  return verifyViewAccess(*this, getView().getType(), getResult(), getOrigin());
}

LogicalResult WriteOp::verify() {
  Type truth = IntegerType::get(getContext(), 1);
  if (getMask() && getMask().getType() != getValue().getType().clone(truth))
    return emitOpError("needs a mask of i1 with the value's shape and layout");
  if (failed(verifyPair(*this, getBound())))
    return failure();
  return verifyViewAccess(*this, getView().getType(), getValue(), getOrigin());
}

static LogicalResult verifyPositions(Operation *op, ViewType view,
                                     TileValue tile, TileValue positions) {
  if (view.getElementType() != tile.getType().getElementType() ||
      !view.getSwizzle().empty())
    return op->emitOpError(
        "needs a view of the tile's element type, with no swizzle");
  if (tile.getType().getElementTypeBitWidth() < 8)
    return op->emitOpError("needs elements of at least 8 bits");
  if (positions.getType() !=
      tile.getType().clone(IntegerType::get(op->getContext(), 32)))
    return op->emitOpError("needs an i32 for each element, in the same layout");
  return success();
}

LogicalResult ReadAtOp::verify() {
  if (failed(verifyPair(*this, getBound())))
    return failure();
  return verifyPositions(*this, getView().getType(), getResult(),
                         getPositions());
}

LogicalResult WriteAtOp::verify() {
  return verifyPositions(*this, getView().getType(), getValue(),
                         getPositions());
}

bool CopyOp::getEnds() {
  return cast<PTOGPUDialect>((*this)->getDialect())
      ->getEndsAttrHelper()
      .isAttrPresent(*this);
}

template <typename Op>
static LogicalResult verifySource(Op op) {
  for (auto [index, type] : llvm::enumerate(op.getSource().getTypes()))
    if (type.isInteger(1) != (index == 1))
      return op.emitOpError(
          "needs a flag of i1 for its edge, and otherwise i32");
  return op.getIsCut() ? verifyPair(op, op.getEdge()) : success();
}

LogicalResult LoadOp::verify() { return verifySource(*this); }

LogicalResult CopyOp::verify() {
  if (failed(verifySource(*this)))
    return failure();
  if (getEnds() && !getIsCut())
    return emitOpError("has ends of rows only at an edge");
  if (WindowOp window = getWindowOp();
      getBand() && window && (!window.picks(0) || window.getRun() != 1))
    return emitOpError("names a band only of rows that are picked one by one");
  return verifyPair(*this, getPart().drop_back(getBand() ? 1 : 0));
}

//===----------------------------------------------------------------------===//
// MmaOp
//===----------------------------------------------------------------------===//

int64_t MmaOp::getPacking(unsigned side) {
  return isScaled() && getElementTypeOrSelf(getFactor(side)).isInteger() ? 2
                                                                         : 1;
}

int64_t MmaOp::getK() {
  return std::min(ptogpu::getShape(getLhs())[1] * getPacking(0),
                  ptogpu::getShape(getRhs())[0] * getPacking(1));
}

LogicalResult MmaOp::verify() {
  for (unsigned side : {0, 1}) {
    int64_t extent = getShape(getResult())[side];
    if (getShape(getFactor(side))[side] != extent)
      return emitOpError("needs factors with the result's rows and columns");
    if (isScaled() && (getShape(getScale(side))[side] != extent ||
                       !getElementTypeOrSelf(getScale(side)).isInteger(8)))
      return emitOpError("needs i8 scales for each row and column");
  }
  if (getSize() != 16 && getSize() != 32)
    return emitOpError("has size 16 or 32");
  if (!llvm::is_contained({1U, 2U, 4U}, getInterleave()))
    return emitOpError("interleaves by 1, 2 or 4");
  return success();
}

//===----------------------------------------------------------------------===//
// Other ops on tiles
//===----------------------------------------------------------------------===//

LogicalResult IotaOp::verify() {
  if (!getType().getElementType().isInteger(32))
    return emitOpError("makes a tile of i32");
  return success();
}

LogicalResult TriangleOp::verify() {
  if (!getType().getElementType().isInteger(1))
    return emitOpError("makes a tile of i1");
  return success();
}

LogicalResult ExtractOp::verify() {
  if (getShape(getSource()) != Coord{1, 1})
    return emitOpError("takes a 1x1 tile");
  return success();
}

LogicalResult WrapOp::verify() {
  const Layout *layout = findLayout(getResult());
  if (!layout)
    return emitOpError("needs a layout in its result type");
  int64_t elements = 0;
  for (Type type : getParts().getTypes()) {
    if (getElementTypeOrSelf(type) != getType().getElementType() ||
        getType().getElementTypeBitWidth() < 8)
      return emitOpError("needs vectors of the tile's element type, which has "
                         "at least 8 bits");
    elements += cast<VectorType>(type).getNumElements();
  }
  if (elements != layout->getNumRegisters())
    return emitOpError("has ")
           << elements << " elements for each lane, but the layout has "
           << layout->getNumRegisters() << " registers";
  return success();
}

OpFoldResult MergeOp::fold(FoldAdaptor adaptor) {
  auto covers = [&](Attribute bound, unsigned dim) {
    auto constant = dyn_cast_if_present<IntegerAttr>(bound);
    return constant && constant.getInt() >= getType().getDimSize(dim);
  };
  if ((covers(adaptor.getRows(), 0) && covers(adaptor.getCols(), 1)) ||
      getOutside().getDefiningOp<UndefinedOp>())
    return getInside();
  return {};
}

static RankedTensorType getTransposedType(RankedTensorType type) {
  auto layout = dyn_cast_if_present<LayoutAttr>(type.getEncoding());
  if (layout)
    layout = LayoutAttr::get(type.getContext(), layout.getValue().transposed());
  return RankedTensorType::get({type.getDimSize(1), type.getDimSize(0)},
                               type.getElementType(), layout);
}

void TransposeOp::build(OpBuilder &builder, OperationState &state,
                        Value source) {
  build(builder, state,
        getTransposedType(cast<RankedTensorType>(source.getType())), source);
}

LogicalResult TransposeOp::verify() {
  Type expected = getTransposedType(getSource().getType());
  if (getType() != expected)
    return emitOpError("must have the result type ") << expected;
  return success();
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  if (auto inner = getSource().getDefiningOp<TransposeOp>())
    return inner.getSource();
  return {};
}

unsigned BroadcastOp::getDim() {
  return getShape(getSource())[0] == getShape(getResult())[0] ? 1 : 0;
}

LogicalResult BroadcastOp::verify() {
  Coord from = getShape(getSource()), to = getShape(getResult());
  unsigned dim = getDim();
  if (from != to && (from[dim] != 1 || from[1 - dim] != to[1 - dim]))
    return emitOpError("repeats either one row or one column");
  return success();
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) {
  return getSource().getType() == getType() ? getSource() : OpFoldResult();
}

LogicalResult ConvertLayoutOp::verify() {
  if (getShape(getSource()) != getShape(getResult()))
    return emitOpError("keeps the shape of a tile");
  return success();
}

OpFoldResult ConvertLayoutOp::fold(FoldAdaptor) {
  return getSource().getType() == getType() ? getSource() : OpFoldResult();
}

LogicalResult TakeOp::verify() {
  Coord shape =
      getFold() ? getFold()->getValue().getShape() : getShape(getSource());
  if (getShape(getResult()) != shape)
    return emitOpError("gives the shape of its fold, or else of its source");
  return success();
}

LogicalResult RepackOp::verify() {
  auto getRowBits = [](RankedTensorType type) {
    return std::pair(type.getDimSize(0),
                     type.getDimSize(1) * type.getElementTypeBitWidth());
  };
  if (getRowBits(getSource().getType()) != getRowBits(getType()))
    return emitOpError("keeps the rows and the bits in each");
  return success();
}

OpFoldResult RepackOp::fold(FoldAdaptor adaptor) {
  if (getSource().getType() == getType())
    return getSource();
  if (auto inner = getSource().getDefiningOp<RepackOp>()) {
    if (inner.getSource().getType() == getType())
      return inner.getSource();
    getSourceMutable().set(inner.getSource());
    return getResult();
  }
  return {};
}

LogicalResult ReduceOp::verify() {
  unsigned kept = 1 - getDim();
  if (getShape(getSource())[kept] != getShape(getResult())[kept])
    return emitOpError("keeps the extent of the other dimension");
  using Kind = arith::AtomicRMWKind;
  Type element = getType().getElementType();
  bool isFloatKind = llvm::is_contained(
      {Kind::addf, Kind::mulf, Kind::maximumf, Kind::minimumf}, getKind());
  bool isIntegerKind =
      llvm::is_contained({Kind::addi, Kind::muli, Kind::maxs, Kind::maxu,
                          Kind::mins, Kind::minu, Kind::ori},
                         getKind());
  if (!(isFloatKind && element.isF32()) &&
      !(isIntegerKind && (element.isInteger(32) || element.isInteger(64))))
    return emitOpError("cannot combine ")
           << element << " by " << stringifyEnum(getKind());
  return success();
}

//===----------------------------------------------------------------------===//
// MX formats
//===----------------------------------------------------------------------===//

static LogicalResult verifyMx(Operation *op, Value values, Value elements,
                              Value scales) {
  Type wide = getElementTypeOrSelf(values);
  Type narrow = getElementTypeOrSelf(elements);
  if (!isa<Float32Type, Float16Type, BFloat16Type>(wide) ||
      !(narrow.isInteger(8) || isa<Float8E4M3FNType, Float8E5M2Type>(narrow)) ||
      !getElementTypeOrSelf(scales).isInteger(8))
    return op->emitOpError("needs values of f32, f16 or bf16, elements of i8, "
                           "f8E4M3FN or f8E5M2, and scales of i8");
  auto [rows, cols] = getShape(values);
  if (cols % MmaOp::kScaleBlock != 0 ||
      getShape(elements) != Coord{rows, narrow.isInteger() ? cols / 2 : cols} ||
      getShape(scales) != Coord{rows, cols / MmaOp::kScaleBlock})
    return op->emitOpError("needs an element for each value or pair, and a "
                           "scale for each 32 values of a row");
  return success();
}

LogicalResult QuantizeOp::verify() {
  return verifyMx(*this, getValues(), getElements(), getScales());
}

LogicalResult DequantizeOp::verify() {
  return verifyMx(*this, getValues(), getElements(), getScales());
}
