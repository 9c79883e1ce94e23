//===- Converter.cpp - The state of converting one kernel -----------------===//

#include "Converter.h"

#include "pto/Dialect/PTO/IR/MatmulOps.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/IR/PrintOps.h"
#include "pto/Dialect/PTO/IR/SyncOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::pto;

static Type getGlobalPointerType(MLIRContext *context) {
  return LLVM::LLVMPointerType::get(context, /*addressSpace=*/1);
}

bool pto::isGlobalPointer(Type type) {
  auto pointer = dyn_cast<PtrType>(type);
  return pointer && pointer.getSpace() == AddressSpace::GM;
}

Coord pto::getWorkShape(TileType type) {
  Coord shape = type.getShape();
  for (unsigned dim : {0, 1})
    if (type.getSpace() == AddressSpace::Vec && type.getValidShape()[dim] == 1)
      shape[dim] = 1;
  return shape;
}

Int pto::toBytes(Int elements, Type element) {
  int64_t bits = getElementBits(element);
  return bits < 8 ? elements.apply<arith::ShRSIOp>(1) : elements * (bits / 8);
}

Int TileRef::getStart() const {
  unsigned inner = root.isRowMajor() ? 1 : 0;
  Int position = origin[1 - inner] * root.getShape()[inner] + origin[inner];
  return offset + toBytes(position, root.getElementType());
}

TileRef TileRef::from(const IntPair &skipped) const {
  TileRef result = *this;
  for (unsigned dim : {0, 1})
    result.origin[dim] = origin[dim] + skipped[dim];
  return result;
}

TileRef TileRef::withValid(const IntPair &extent) const {
  TileRef result = *this;
  for (unsigned dim : {0, 1})
    result.end[dim] = origin[dim] + extent[dim];
  return result;
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

bool Converter::isExpanded(Type type) {
  return isa<PtrType, TensorViewType, PartitionViewType, TileType,
             MultiTileType, VRegType, MaskType, EventType>(type);
}

SmallVector<Type> Converter::getPartTypes(Value value) {
  Type type = value.getType();
  if (isa<EventType>(type))
    return {};
  if (isa<TileType, MultiTileType>(type))
    return SmallVector<Type>(5, b.getIndexType());
  if (auto vreg = dyn_cast<VRegType>(type))
    return {RankedTensorType::get({1, vreg.getNumLanes()},
                                  getCarrierType(vreg.getElementType()))};
  if (isa<MaskType>(type))
    return {RankedTensorType::get({1, VRegType::kBytes}, b.getI8Type())};
  if (isa<PtrType>(type) && !isGlobalPointer(type))
    return {b.getIndexType()};
  SmallVector<Type> types = {getGlobalPointerType(b.getContext()),
                             b.getIndexType()};
  if (!isa<PtrType>(type))
    types.append(classes.getRank(value) * (isa<TensorViewType>(type) ? 2 : 4),
                 b.getIndexType());
  return types;
}

Value Converter::splat(Value scalar, Coord shape) {
  auto type = RankedTensorType::get(shape, scalar.getType());
  TypedAttr constant;
  if (matchPattern(scalar, m_Constant(&constant)))
    return ptogpu::createConstant(b, type, constant);
  return ptogpu::SplatOp::create(b, type, scalar);
}

Int Converter::iota(Coord shape, unsigned dim) {
  return {b, ptogpu::IotaOp::create(
                 b, RankedTensorType::get(shape, b.getI32Type()), dim)};
}

Value Converter::broadcast(Value line, Coord shape) {
  return b.createOrFold<ptogpu::BroadcastOp>(
      RankedTensorType::get(shape, getElementTypeOrSelf(line)), line);
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

Value Converter::createBuffer(const HandleClasses::Buffer &buffer) {
  auto alloc = ptogpu::AllocOp::create(b, buffer.bytes,
                                       buffer.space == AddressSpace::Mat);
  alloc.setUnbounded(buffer.isAddressed);
  if (!buffer.allocations.empty())
    alloc->setLoc(buffer.allocations.front()->getLoc());
  return alloc;
}

void Converter::ensureBuffer(Value handle) {
  unsigned index = classes.getBufferIndex(handle);
  if (!buffers[index])
    buffers[index] = createBuffer(classes.getBuffers()[index]);
}

TileRef Converter::getTile(Value tile) {
  ValueRange values = parts.at(tile);
  auto ring = dyn_cast<MultiTileType>(tile.getType());
  return {buffers[classes.getBufferIndex(tile)],
          ring ? ring.getTileType() : classes.getRootType(tile),
          Int(b, values[0]), ptogpu::toPair(b, values.slice(1, 2)),
          ptogpu::toPair(b, values.slice(3, 2))};
}

void Converter::setTile(Value tile, const TileRef &ref) {
  parts[tile] = {ref.offset, ref.origin[0], ref.origin[1], ref.end[0],
                 ref.end[1]};
}

TileRef Converter::getRow(Value pointer, Int byteOffset, Type element,
                          int64_t count) {
  return {buffers[classes.getBufferIndex(pointer)],
          TileType::get(AddressSpace::Vec, element, 1, count),
          Int(b, getOnlyPart(pointer)) + byteOffset, indices({0, 0}),
          indices({1, count})};
}

void Converter::allowOverhang(Value pointer, int64_t bytes) {
  // Promotion gives back whatever the offsets are known not to reach.
  unsigned index = classes.getBufferIndex(pointer);
  auto alloc = buffers[index].getDefiningOp<ptogpu::AllocOp>();
  alloc.setBytes(std::max<int64_t>(alloc.getBytes(),
                                   classes.getBuffers()[index].bytes + bytes));
}

TileRef Converter::createStage(Type element, Coord shape) {
  auto type = TileType::get(AddressSpace::Mat, element, shape[0], shape[1]);
  return {ptogpu::AllocOp::create(b, type.getSizeInBytes(), /*staging=*/true),
          type, index(0), indices({0, 0}), indices(shape)};
}

TileRef Converter::createScratch(Type element, Coord shape) {
  auto type = TileType::get(AddressSpace::Vec, element, shape[0], shape[1]);
  return {ptogpu::AllocOp::create(b, type.getSizeInBytes()), type, index(0),
          indices({0, 0}), indices(shape)};
}

/// Views are row-major. A single column counts as a row, so that a tile and its
/// reshaped transpose are one view.
static bool isStoredTransposed(TileType root) {
  if (root.getRows() == 1 || root.getCols() == 1)
    return root.getRows() != 1;
  return !root.isRowMajor();
}

namespace {
/// The operands of a read or write.
struct Place {
  Place(ImplicitLocOpBuilder &b, const TileRef &ref)
      : isTransposed(isStoredTransposed(ref.root)) {
    Coord shape = ref.root.getShape();
    auto type =
        ptogpu::ViewType::get({shape[isTransposed], shape[!isTransposed]},
                              getCarrierType(ref.root.getElementType()));
    view = ptogpu::ViewOp::create(b, type, ref.buffer, ref.offset);
    origin = {ref.origin[isTransposed], ref.origin[!isTransposed]};
    bound = {ref.end[isTransposed], ref.end[!isTransposed]};
  }

  Value turn(ImplicitLocOpBuilder &b, Value tile) const {
    return tile && isTransposed ? b.createOrFold<ptogpu::TransposeOp>(tile)
                                : tile;
  }

  bool isTransposed;
  Value view;
  SmallVector<Value, 2> origin, bound;
};
} // namespace

Value Converter::read(const TileRef &ref, Coord shape, bool overhangs) {
  Place place(b, ref);
  auto type = RankedTensorType::get(
      {shape[place.isTransposed], shape[!place.isTransposed]},
      getCarrierType(ref.root.getElementType()));
  return place.turn(b, ptogpu::ReadOp::create(b, type, place.view, place.origin,
                                              place.bound, overhangs));
}

Value Converter::read(Value tile, Coord shape) {
  auto type = cast<TileType>(tile.getType());
  return read(getTile(tile), shape,
              shape[0] > type.getRows() || shape[1] > type.getCols());
}

void Converter::write(Value value, const TileRef &ref, Value mask) {
  Place place(b, ref);
  value = place.turn(b, value);
  ptogpu::WriteOp::create(b, value, place.view, place.origin, place.bound,
                          place.turn(b, mask));
}

Value Converter::readAt(const TileRef &ref, Value positions) {
  Place place(b, ref);
  Type type = ptogpu::withElementType(
      positions.getType(), getCarrierType(ref.root.getElementType()));
  return ptogpu::ReadAtOp::create(b, type, place.view, positions, place.bound);
}

void Converter::writeAt(Value value, const TileRef &ref, Value positions) {
  ptogpu::WriteAtOp::create(b, value, Place(b, ref).view, positions);
}

//===----------------------------------------------------------------------===//
// Driver
//===----------------------------------------------------------------------===//

/// What `pto-merge-cores` passes on where a register was not computed.
static bool isUndefinedRegister(Operation *op) {
  return isa<UnrealizedConversionCastOp>(op) && op->getNumOperands() == 0 &&
         op->getNumResults() == 1 &&
         isa<VRegType, MaskType>(op->getResult(0).getType());
}

bool Converter::isLowered(Operation *op) {
  return isa_and_present<PTODialect>(op->getDialect()) ||
         isUndefinedRegister(op) ||
         (isa<arith::SelectOp>(op) && isExpanded(op->getResult(0).getType()));
}

/// LDS and registers are addressed in bytes.
static LogicalResult checkWholeBytes(Operation *op) {
  for (Type type : op->getResultTypes()) {
    if (auto ring = dyn_cast<MultiTileType>(type))
      type = ring.getTileType();
    auto tile = dyn_cast<TileType>(type);
    if (tile && getElementBits(tile.getElementType()) < 8 &&
        tile.getShape()[!isStoredTransposed(tile)] % 2 != 0)
      return op->emitError("cannot compile a tile whose rows end in half a "
                           "byte; make its extents even");
  }
  return success();
}

LogicalResult Converter::lower(Operation *op) {
  if (auto select = dyn_cast<arith::SelectOp>(op)) {
    lowerSelect(select, select.getCondition(), select.getTrueValue(),
                select.getFalseValue());
    return success();
  }
  if (isUndefinedRegister(op)) {
    Value result = op->getResult(0);
    setParts(result, {ptogpu::UndefinedOp::create(b, getPartTypes(result)[0])});
    return success();
  }
  if (failed(checkWholeBytes(op)))
    return failure();
  for (Value result : op->getResults())
    if (isa<EventType>(result.getType()))
      setParts(result, {});
  // Program order says all that these do.
  if (isa<FlagOpInterface, BarrierOp, MemBarOp, TSyncOp, CompletedEventOp,
          AssumeOp, TGetScaleAddrOp>(op))
    return success();
  if (isa<TPrintOp, PrintOp>(op)) {
    emitWarning(op->getLoc())
        << "'" << op->getName()
        << "' is left out of code for a GPU; it prints with --device=sim";
    return success();
  }
  for (auto family : {lowerViewOp, lowerGlobalOp, lowerPermuteOp, lowerTileOp,
                      lowerBlockScaleOp, lowerVectorOp})
    if (std::optional<LogicalResult> result = family(*this, op))
      return *result;
  return op->emitOpError("cannot be compiled for AMDGPU here; has "
                         "pto-prepare-kernels run?");
}

LogicalResult Converter::convertSignature() {
  if (kernel.getNumResults() != 0)
    return emitError(kernel.getLoc(), "a kernel cannot return a value; store "
                                      "it through a pointer argument");
  // LLVM's time and memory grow with the square of their number.
  constexpr unsigned kMaxArguments = 4096;
  if (kernel.getNumArguments() > kMaxArguments)
    return emitError(kernel.getLoc(), "a kernel takes at most ")
           << kMaxArguments << " arguments, but this one has "
           << kernel.getNumArguments() << "; pass the rest in an array";
  for (BlockArgument argument : kernel.getArguments()) {
    Type type = argument.getType();
    bool isScalar = type.isIndex() || (type.isSignlessIntOrFloat() &&
                                       type.getIntOrFloatBitWidth() <= 64);
    if (!isScalar && !isGlobalPointer(type))
      return emitError(argument.getLoc(), "argument ")
             << argument.getArgNumber() << " of kernel '" << kernel.getName()
             << "' is a " << type
             << ", but a launch passes only scalars and pointers to GM";
  }
  if (failed(classes.analyze(kernel)))
    return failure();

  kernel->setAttr("pto.arg_types",
                  b.getTypeArrayAttr(kernel.getArgumentTypes()));
  b.setInsertionPointToStart(&kernel.front());
  for (BlockArgument argument : llvm::to_vector(kernel.getArguments()))
    if (isGlobalPointer(argument.getType()))
      parts[argument] = {
          kernel.front().insertArgument(argument.getArgNumber(),
                                        getGlobalPointerType(b.getContext()),
                                        argument.getLoc()),
          index(0)};
  return success();
}

LogicalResult Converter::convertKernel() {
  if (failed(convertSignature()))
    return failure();
  // Other buffers are made where their tile is, and so have no older contents.
  for (const HandleClasses::Buffer &buffer : classes.getBuffers())
    buffers.push_back(
        buffer.isAddressed || buffer.escapes ? createBuffer(buffer) : nullptr);
  if (failed(run()))
    return failure();
  kernel.front().eraseArguments(
      [&](BlockArgument argument) { return isExpanded(argument.getType()); });
  kernel.setType(b.getFunctionType(kernel.front().getArgumentTypes(), {}));
  return success();
}
