//===- Access.cpp - Loads and stores of memrefs ---------------------------===//

#include "Access.h"

#include "Dialect/PTOGPU/Analysis/StorePlan.h"

#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ptogpu;
using namespace mlir::ptogpu::upstream;

/// No lane holds more, and the work on an access grows with them.
static constexpr int64_t kMaxElements = 1024;

static bool isRawBufferOp(Operation *op) {
  return isa<amdgpu::RawBufferLoadOp, amdgpu::RawBufferStoreOp>(op);
}

std::optional<Access> Access::match(Operation *op) {
  auto load = [&](Value memref, ValueRange indices, Value mask = {},
                  Value steps = {}) {
    return Access{op, memref, op->getResult(0), indices, mask, steps};
  };
  auto store = [&](Value memref, Value value, ValueRange indices,
                   Value mask = {}, Value steps = {}) {
    auto hint = op->getAttrOfType<BoolAttr>("nontemporal");
    return Access{op,   memref, value, indices,
                  mask, steps,  true,  hint && hint.getValue()};
  };
  auto access =
      TypeSwitch<Operation *, std::optional<Access>>(op)
          .Case([&](memref::LoadOp op) {
            return load(op.getMemRef(), op.getIndices());
          })
          .Case([&](memref::StoreOp op) {
            return store(op.getMemRef(), op.getValue(), op.getIndices());
          })
          .Case([&](affine::AffineReadOpInterface op) {
            return load(op.getMemRef(), op.getMapOperands());
          })
          .Case([&](affine::AffineWriteOpInterface op) {
            return store(op.getMemRef(), op.getValueToStore(),
                         op.getMapOperands());
          })
          .Case<vector::LoadOp, vector::MaskedLoadOp>(
              [&](auto op) { return load(op.getBase(), op.getIndices()); })
          .Case([&](vector::StoreOp op) {
            return store(op.getBase(), op.getValueToStore(), op.getIndices());
          })
          .Case<vector::MaskedStoreOp, vector::TransferWriteOp>([&](auto op) {
            return store(op.getBase(), op.getValueToStore(), op.getIndices(),
                         op.getMask());
          })
          .Case([&](vector::TransferReadOp op) {
            return load(op.getBase(), op.getIndices());
          })
          .Case([&](vector::GatherOp op) {
            return load(op.getBase(), op.getOffsets(), {}, op.getIndices());
          })
          .Case([&](vector::ScatterOp op) {
            return store(op.getBase(), op.getValueToStore(), op.getOffsets(),
                         op.getMask(), op.getIndices());
          })
          .Case([&](amdgpu::RawBufferLoadOp op) {
            return load(op.getMemref(), op.getIndices());
          })
          .Case([&](amdgpu::RawBufferStoreOp op) {
            return store(op.getMemref(), op.getValue(), op.getIndices());
          })
          .Default(std::nullopt);
  if (!access || !isa<MemRefType>(access->memref.getType()))
    return std::nullopt;
  // Neither the scalar offset nor the constant one is in the indices.
  if (isRawBufferOp(op) &&
      (op->hasAttr("indexOffset") ||
       op->getNumOperands() != access->indices.size() + 1 + access->isStore))
    return std::nullopt;
  return access;
}

//===----------------------------------------------------------------------===//
// Memories
//===----------------------------------------------------------------------===//

static BaseMemRefType getMemRefType(Value memref) {
  return cast<BaseMemRefType>(memref.getType());
}

static bool isFatBuffer(Value memref) {
  auto space = dyn_cast_if_present<amdgpu::AddressSpaceAttr>(
      getMemRefType(memref).getMemorySpace());
  return space && space.getValue() == amdgpu::AddressSpace::FatRawBuffer;
}

static bool isInSpace(Value memref, gpu::AddressSpace named, int64_t number) {
  Attribute space = getMemRefType(memref).getMemorySpace();
  if (auto attr = dyn_cast_if_present<gpu::AddressSpaceAttr>(space))
    return attr.getValue() == named;
  return space && getConstantIntValue(space) == number;
}

/// A memref of the default space is taken to be global.
static bool hasGlobalPointer(Value memref) {
  return !getMemRefType(memref).getMemorySpace() ||
         isInSpace(memref, gpu::AddressSpace::Global,
                   ROCDL::ROCDLDialect::kGlobalMemoryAddressSpace);
}

static bool isOnChip(Value root) {
  return root.getDefiningOp<memref::AllocaOp>() ||
         isInSpace(root, gpu::AddressSpace::Workgroup,
                   ROCDL::ROCDLDialect::kSharedMemoryAddressSpace) ||
         isInSpace(root, gpu::AddressSpace::Private, 5);
}

/// The bytes of an element, and 0 for one that is not a whole number of them.
static int64_t getElementBytes(Value memref) {
  Type type = getMemRefType(memref).getElementType();
  unsigned bits = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 0;
  return llvm::isPowerOf2_32(bits) && bits <= 64 ? bits / 8 : 0;
}

/// Null for what is no view of a memref.
static Value getViewSource(Value memref) {
  auto view = memref.getDefiningOp<ViewLikeOpInterface>();
  return view && isa<BaseMemRefType>(view.getViewSource().getType())
             ? view.getViewSource()
             : Value();
}

Value upstream::findRoot(Value memref) {
  while (Value source = getViewSource(memref))
    memref = source;
  return memref;
}

static FunctionOpInterface getFunctionOfArgument(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument && argument.getOwner()->isEntryBlock()
             ? dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp())
             : nullptr;
}

bool upstream::areApart(Value root, Value other) {
  // Any other may be a second name, as the result of a select is.
  auto isOriginal = [](Value memref) {
    Operation *op = memref.getDefiningOp();
    if (!op)
      return bool(getFunctionOfArgument(memref));
    return op->getNumRegions() == 0 &&
           llvm::none_of(op->getOperandTypes(),
                         llvm::IsaPred<BaseMemRefType, LLVM::LLVMPointerType,
                                       LLVM::LLVMStructType>);
  };
  auto isExclusive = [](Value memref) {
    FunctionOpInterface function = getFunctionOfArgument(memref);
    if (!function)
      return isOnChip(memref);
    unsigned index = cast<BlockArgument>(memref).getArgNumber();
    return index >= function.getNumArguments() ||
           function.getArgAttr(index, LLVM::LLVMDialect::getNoAliasAttrName());
  };
  return isOriginal(root) && isOriginal(other) &&
         (isExclusive(root) || isExclusive(other));
}

int64_t Access::getBitsAtOnce() const {
  Type element = getElementTypeOrSelf(value);
  if (!element.isIntOrFloat())
    return 0;
  auto type = dyn_cast<VectorType>(value.getType());
  auto transfer = dyn_cast<VectorTransferOpInterface>(op);
  bool isRow =
      type && type.getRank() > 0 && !steps &&
      (!transfer || (transfer.getPermutationMap().isMinorIdentity() &&
                     cast<MemRefType>(memref.getType()).isLastDimUnitStride()));
  return (isRow ? type.getShape().back() : 1) * element.getIntOrFloatBitWidth();
}

bool Access::isNarrowStore() const {
  if (!isStore || getBitsAtOnce() == 0 || getBitsAtOnce() >= kFullStoreBits)
    return false;
  Value root = findRoot(memref);
  return (hasGlobalPointer(root) || isFatBuffer(root)) && !isOnChip(root);
}

static amdgpu::FatRawBufferCastOp findDescriptor(Value memref) {
  for (; memref; memref = getViewSource(memref))
    if (auto cast = memref.getDefiningOp<amdgpu::FatRawBufferCastOp>())
      return cast;
  return nullptr;
}

std::optional<Extent> Access::findExtent() const {
  Value whole = memref, pointer = memref;
  if (amdgpu::FatRawBufferCastOp cast = findDescriptor(memref)) {
    whole = cast;
    pointer = cast.getSource();
  }
  while (auto part = whole.getDefiningOp<memref::SubViewOp>()) {
    if (isRawBufferOp(op))
      break;
    whole = pointer = part.getSource();
  }
  if (!hasGlobalPointer(pointer) || !getElementBytes(pointer) ||
      !cast<MemRefType>(pointer.getType()).isStrided())
    return std::nullopt;
  return Extent(whole, whole != pointer || isRawBufferOp(op));
}

//===----------------------------------------------------------------------===//
// Addresses
//===----------------------------------------------------------------------===//

namespace {
struct View {
  Value base;
  Polynomial offset;
  SmallVector<Polynomial> strides;
};
} // namespace

/// Looks through the views that a compiler may make anew for each store.
static std::optional<View> findView(Value memref, LaneAnalysis &lanes,
                                    Conditions &conditions,
                                    unsigned depth = 0) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  if (!type || !type.isStrided())
    return std::nullopt;
  auto evaluate = [&](OpFoldResult x) { return lanes.evaluate(x, conditions); };
  Operation *op = memref.getDefiningOp();
  std::optional<View> source;
  if (depth < kMaxDepth &&
      isa_and_present<memref::SubViewOp, memref::ReinterpretCastOp,
                      memref::CastOp, memref::AssumeAlignmentOp>(op))
    source = findView(op->getOperand(0), lanes, conditions, depth + 1);

  if (!source) {
    auto getField = [&](int64_t known, int64_t field) -> Polynomial {
      return ShapedType::isDynamic(known)
                 ? lanes.evaluate(Element(memref, field), conditions)
                 : known;
    };
    auto [strides, offset] = type.getStridesAndOffset();
    View view = {memref, getField(offset, Offset)};
    for (auto [dim, stride] : llvm::enumerate(strides))
      view.strides.push_back(getField(stride, FirstStride + dim));
    return view;
  }
  if (auto cast = dyn_cast<memref::ReinterpretCastOp>(op))
    return View{source->base, evaluate(cast.getMixedOffsets().front()),
                llvm::map_to_vector(cast.getMixedStrides(), evaluate)};
  auto part = dyn_cast<memref::SubViewOp>(op);
  if (!part)
    return source;
  View view = {source->base, source->offset};
  llvm::SmallBitVector dropped = part.getDroppedDims();
  for (auto [dim, stride, offset, step] : llvm::enumerate(
           source->strides, part.getMixedOffsets(), part.getMixedStrides())) {
    view.offset = view.offset + evaluate(offset) * stride;
    if (!dropped[dim])
      view.strides.push_back(evaluate(step) * stride);
  }
  return view;
}

/// The dimension of the memref that each one of the vector runs along.
static SmallVector<std::optional<unsigned>> getDims(const Access &access,
                                                    VectorType type) {
  SmallVector<std::optional<unsigned>> dims(type.getRank());
  int64_t first = getMemRefType(access.memref).getRank() - type.getRank();
  auto transfer = dyn_cast<VectorTransferOpInterface>(access.op);
  for (auto [i, dim] : llvm::enumerate(dims)) {
    if (!transfer && first + int64_t(i) >= 0)
      dim = first + i;
    else if (transfer)
      if (auto result = dyn_cast<AffineDimExpr>(
              transfer.getPermutationMap().getResult(i)))
        dim = result.getPosition();
  }
  return dims;
}

static Polynomial getBufferBytes(Value memref, LaneAnalysis &lanes,
                                 Conditions &conditions) {
  auto cast = memref.getDefiningOp<amdgpu::FatRawBufferCastOp>();
  auto type = mlir::cast<MemRefType>(cast ? cast.getSource().getType()
                                          : memref.getType());
  std::optional<int64_t> bytes;
  if (cast && cast.getValidBytes()) {
    bytes = getConstantIntValue(cast.getValidBytes());
  } else if (SmallVector<int64_t> strides = type.getStridesAndOffset().first;
             type.hasStaticShape() && ShapedType::isStaticShape(strides)) {
    uint64_t elements = type.getRank() == 0;
    for (auto [size, stride] : llvm::zip_equal(type.getShape(), strides))
      elements = std::max(elements, uint64_t(size) * stride);
    bytes = elements * getElementBytes(memref);
  }
  if (bytes)
    return uint32_t(*bytes);
  return lanes.evaluate(Element(memref, BufferBytes), conditions);
}

static void assumeCovered(Value buffer, int64_t elementBytes,
                          const Polynomial &first, const Polynomial &last,
                          LaneAnalysis &lanes, Conditions &conditions) {
  lanes.assumeNotNegative(first, conditions);
  lanes.assumeNotNegative(getBufferBytes(buffer, lanes, conditions) -
                              (last + 1) * elementBytes,
                          conditions);
}

std::optional<Addresses> Access::findAddresses(LaneAnalysis &lanes,
                                               Conditions &conditions) const {
  auto type = dyn_cast<VectorType>(value.getType());
  int64_t count = countElements(value.getType());
  if (!getElementBytes(memref) || count > kMaxElements ||
      getElementTypeOrSelf(value) != getMemRefType(memref).getElementType() ||
      (type && type.isScalable()))
    return std::nullopt;
  std::optional<View> view = findView(memref, lanes, conditions);
  if (!view)
    return std::nullopt;

  AffineMap map =
      AffineMap::getMultiDimIdentityMap(indices.size(), op->getContext());
  if (auto read = dyn_cast<affine::AffineReadOpInterface>(op))
    map = read.getAffineMap();
  else if (auto write = dyn_cast<affine::AffineWriteOpInterface>(op))
    map = write.getAffineMap();
  Polynomial start = view->offset;
  for (auto [index, stride] :
       llvm::zip(lanes.evaluate(map, indices, conditions), view->strides))
    start = start + index * stride;

  Addresses addresses = {view->base, SmallVector<Polynomial>(count, start)};
  for (auto [i, offset] : llvm::enumerate(addresses.offsets)) {
    if (steps) {
      offset = offset + lanes.evaluateSigned({steps, i}, conditions);
    } else if (isRawBufferOp(op)) {
      offset = offset + i;
    } else if (type) {
      for (auto [dim, position] :
           llvm::zip(getDims(*this, type),
                     delinearize(i, computeStrides(type.getShape())))) {
        if (!dim && position != 0)
          return std::nullopt;
        if (dim)
          offset = offset + view->strides[*dim] * position;
      }
    }
  }
  // Within its bound, a raw buffer op does what a plain one would.
  if (isRawBufferOp(op))
    assumeCovered(memref, getElementBytes(memref), start - view->offset,
                  addresses.offsets.back() - view->offset, lanes, conditions);
  return addresses;
}

void Access::assumeWhole(LaneAnalysis &lanes, Conditions &conditions) const {
  if (mask) {
    int64_t count = countElements(mask.getType());
    // The last element of such a mask is set only if all are.
    bool isPrefix = mask.getDefiningOp<vector::CreateMaskOp>();
    for (int64_t i = isPrefix ? count - 1 : 0; i < count; ++i)
      lanes.assume({mask, i}, true, conditions);
  }
  auto transfer = dyn_cast<vector::TransferWriteOp>(op);
  if (!transfer)
    return;
  VectorType type = transfer.getVectorType();
  ArrayRef<int64_t> shape = getMemRefType(memref).getShape();
  for (auto [i, dim] : llvm::enumerate(getDims(*this, type))) {
    if (transfer.isDimInBounds(i))
      continue;
    Element field = {memref, FirstStride + shape.size() + *dim};
    Polynomial size = ShapedType::isDynamic(shape[*dim])
                          ? lanes.evaluate(field, conditions)
                          : shape[*dim];
    Polynomial index = lanes.evaluate(indices[*dim], conditions);
    lanes.assumeNotNegative(size - index - type.getDimSize(i), conditions);
  }
}

LogicalResult upstream::assumeInBuffer(Value base, const Polynomial &first,
                                       const Polynomial &last,
                                       LaneAnalysis &lanes,
                                       Conditions &conditions) {
  if (!isFatBuffer(base))
    return success();
  // Reshapes keep the pointer, but `memref.view` moves it.
  Value buffer = base;
  while (
      isa_and_present<memref::ExpandShapeOp, memref::CollapseShapeOp,
                      memref::TransposeOp, memref::SubViewOp,
                      memref::ReinterpretCastOp, memref::CastOp,
                      memref::ExtractStridedMetadataOp>(buffer.getDefiningOp()))
    buffer = buffer.getDefiningOp()->getOperand(0);
  auto cast = buffer.getDefiningOp<amdgpu::FatRawBufferCastOp>();
  if (!cast || !cast.getSource().getType().isStrided())
    return failure();
  assumeCovered(buffer, getElementBytes(base), first, last, lanes, conditions);
  return success();
}
