//===- SliceLargeTiles.cpp - Fetch slices of tiles that do not fit --------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/LdsPlan.h"
#include "Dialect/PTOGPU/Utils/Variables.h"

#include "mlir/IR/Dominance.h"

#include <map>

using namespace mlir;
using namespace mlir::ptogpu;

/// Whether `first` can run before `second` does.
static bool mayPrecede(Operation *first, Operation *second) {
  for (Operation *op = first; op; op = op->getParentOp()) {
    Operation *other = op->getBlock()->findAncestorOpInBlock(*second);
    if (!other)
      continue;
    return op == other || op->isBeforeInBlock(other) ||
           op->getParentOfType<LoopLikeOpInterface>();
  }
  return true;
}

static bool canSlice(AllocOp alloc, ArrayRef<StoreOp> stores) {
  ViewType type = getSlotType(alloc);
  SmallVector<Operation *> accesses = getAccesses(alloc);
  if (alloc.getUnbounded() || !type)
    return false;
  for (Operation *op : accesses) {
    if (auto read = dyn_cast<ReadOp>(op)) {
      if (getShape(read)[1] * type.getElementBits() % 8 != 0)
        return false;
      continue;
    }
    auto copy = dyn_cast<CopyOp>(op);
    if (!copy || copy.getDirect())
      return false;
    for (StoreOp store : stores)
      if (mayAlias(store.getWindowOp(), copy.getWindowOp()) &&
          mayPrecede(copy, store) &&
          llvm::any_of(accesses, [&](Operation *later) {
            return isa<ReadOp>(later) && mayPrecede(store, later);
          }))
        return false;
  }
  // A partial copy leaves old contents, which no single window describes. That
  // shows only to a read with other bounds.
  return llvm::all_of(accesses, [&](Operation *op) {
    auto copy = dyn_cast<CopyOp>(op);
    return !copy || writesWholeView(copy) ||
           llvm::all_of(accesses, [&](Operation *other) {
             auto read = dyn_cast<ReadOp>(other);
             return !read || llvm::equal(read.getBound(), copy.getBound());
           });
  });
}

namespace {
/// Replaces each slot of a buffer by the operands of the window that it holds.
class Slicer {
public:
  explicit Slicer(AllocOp alloc);
  void run(Kernel &kernel);

private:
  void start(ImplicitLocOpBuilder &b);
  void remember(ImplicitLocOpBuilder &b, CopyOp copy);
  void fetch(ImplicitLocOpBuilder &b, ReadOp read);
  Int isSlot(ImplicitLocOpBuilder &b, Operation *access, size_t slot);

  AllocOp alloc;
  ViewType type;
  SmallVector<Type> operandTypes;
  /// An operand that all of the windows share, or null.
  SmallVector<Value> shared;
  SmallVector<SmallVector<Variables::Id>> slots;
  Variables variables;
};
} // namespace

Slicer::Slicer(AllocOp alloc) : alloc(alloc), type(getSlotType(alloc)) {
  auto copies =
      llvm::filter_to_vector(getAccesses(alloc), llvm::IsaPred<CopyOp>);
  shared = getAccessedWindow(copies.front())->getOperands();
  operandTypes = llvm::to_vector(ValueRange(shared).getTypes());
  DominanceInfo dominance;
  for (auto [index, value] : llvm::enumerate(shared)) {
    bool isShared = llvm::all_of(getAccesses(alloc), [&](Operation *op) {
      return isa<CopyOp>(op) ? getAccessedWindow(op)->getOperand(index) == value
                             : dominance.properlyDominates(value, op);
    });
    // The extent is zero until the first copy, so that nothing is fetched.
    bool isExtent = index + 2 >= shared.size();
    // A value of a loop that holds the buffer differs from trip to trip.
    bool isFixed = value.getParentBlock()->findAncestorOpInBlock(*alloc);
    if (!isShared || isExtent || !isFixed)
      value = nullptr;
  }
  slots.resize(llvm::divideCeil(alloc.getBytes(), type.getSizeInBytes()));
  for (SmallVector<Variables::Id> &slot : slots) {
    for (size_t i = 0; i < shared.size(); ++i) {
      slot.push_back(variables.declare(alloc->getBlock()));
      for (Operation *copy : copies)
        variables.noteAssignment(slot.back(), copy);
    }
  }
}

Int Slicer::isSlot(ImplicitLocOpBuilder &b, Operation *access, size_t slot) {
  return Int(b, getAccessedView(access).getOffset())
      .eq(slot * type.getSizeInBytes());
}

void Slicer::start(ImplicitLocOpBuilder &b) {
  for (ArrayRef<Variables::Id> slot : slots)
    for (auto [variable, type] : llvm::zip_equal(slot, operandTypes))
      variables[variable] = type.isIndex() ? Int::index(b, 0).get()
                                           : LLVM::ZeroOp::create(b, type);
}

void Slicer::remember(ImplicitLocOpBuilder &b, CopyOp copy) {
  for (auto [index, slot] : llvm::enumerate(slots)) {
    Int isTarget = isSlot(b, copy, index);
    for (auto [variable, operand] :
         llvm::zip_equal(slot, copy.getWindowOp()->getOperands()))
      variables[variable] = isTarget.select(operand, variables[variable]);
  }
  copy.erase();
}

void Slicer::fetch(ImplicitLocOpBuilder &b, ReadOp read) {
  SmallVector<Value> operands = shared;
  for (auto [index, slot] : llvm::enumerate(slots)) {
    Int isSource = isSlot(b, read, index);
    for (auto [operand, fixed, variable] :
         llvm::zip_equal(operands, shared, slot))
      if (!fixed)
        operand = operand ? isSource.select(variables[variable], operand).get()
                          : variables[variable];
  }
  auto window =
      WindowOp::create(b, TypeRange{b.getType<WindowType>()}, operands);

  Coord shape = getShape(read);
  IntPair origin, extent, whole;
  b.setInsertionPoint(window);
  for (unsigned dim : {0, 1}) {
    Value skipped = read.getOrigin()[dim];
    origin[dim] = Int(b, window.getOrigin()[dim]) + skipped;
    extent[dim] = (Int(b, window.getExtent()[dim]) - skipped).min(shape[dim]);
    whole[dim] = Int::index(b, shape[dim]);
  }
  window.getOriginMutable().assign(toValues(origin));
  window.getExtentMutable().assign(toValues(extent));

  b.setInsertionPoint(read);
  auto sliceType = ViewType::get(shape, type.getElementType());
  Value zero = Int::index(b, 0);
  Value buffer =
      AllocOp::create(b, sliceType.getSizeInBytes(), /*staging=*/true);
  Value view = ViewOp::create(b, sliceType, buffer, zero);
  CopyOp::create(b, window, view, toValues(whole), /*direct=*/nullptr);
  read.replaceAllUsesWith(ReadOp::create(b, read.getType(), view,
                                         ValueRange{zero, zero},
                                         toValues(whole))
                              .getResult());
  read.erase();
}

void Slicer::run(Kernel &kernel) {
  variables.run(kernel.getBody(), [&](Operation *op) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    ViewOp view = getAccessedView(op);
    if (op == alloc)
      start(b);
    else if (view && view.getAlloc() == alloc)
      isa<CopyOp>(op) ? remember(b, cast<CopyOp>(op))
                      : fetch(b, cast<ReadOp>(op));
  });
  eraseIfUnused(alloc);
}

static LogicalResult sliceLargeTiles(Kernel &kernel) {
  SmallVector<AllocOp> allocs = kernel.collect<AllocOp>();
  std::multimap<uint64_t, AllocOp, std::greater<>> bySize;
  for (AllocOp alloc : allocs)
    bySize.emplace(alloc.getBytes(), alloc);
  SmallVector<StoreOp> stores = kernel.collect<StoreOp>();
  bool fits = LdsPlan::get(kernel).totalBytes <= kernel.chip.ldsBytes;
  for (auto [bytes, alloc] : bySize) {
    if (fits || !canSlice(alloc, stores) ||
        llvm::none_of(getAccesses(alloc), llvm::IsaPred<CopyOp>))
      continue;
    Slicer(alloc).run(kernel);
    fits = LdsPlan::get(kernel).totalBytes <= kernel.chip.ldsBytes;
  }
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_SLICELARGETILES
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct SliceLargeTilesPass final
    : ptogpu::impl::SliceLargeTilesBase<SliceLargeTilesPass> {
  void runOnOperation() override {
    if (failed(
            forEachKernel(getOperation(), Needs::Structure, sliceLargeTiles)))
      signalPassFailure();
  }
};
} // namespace
