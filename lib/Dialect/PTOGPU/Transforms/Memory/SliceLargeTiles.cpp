//===- SliceLargeTiles.cpp - Fetch slices of tiles that do not fit --------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/LdsPlan.h"
#include "Dialect/PTOGPU/Utils/Geometry.h"
#include "Dialect/PTOGPU/Utils/Variables.h"

#include "mlir/IR/Dominance.h"
#include "llvm/ADT/TypeSwitch.h"

#include <map>

using namespace mlir;
using namespace mlir::ptogpu;

/// Whether a read is sure to see a copy since which `write` has not run.
static bool isRefilledAfter(Operation *read, Operation *write) {
  ViewOp view = getAccessedView(read);
  return llvm::any_of(getAccesses(view.getAlloc()), [&](Operation *copy) {
    Operation *user = copy->getBlock()->findAncestorOpInBlock(*read);
    return isa<CopyOp>(copy) && getAccessedView(copy) == view && user &&
           copy->isBeforeInBlock(user) &&
           !(mayPrecede(copy, write, copy->getBlock()) &&
             mayPrecede(write, read, copy->getBlock()));
  });
}

/// The writes that may change memory between a copy from it and a read of that
/// copy, each with how sure that is.
static llvm::MapVector<Operation *, Overlap>
findClobbers(AllocOp alloc, ArrayRef<Access> global) {
  llvm::MapVector<Operation *, Overlap> clobbers;
  SmallVector<Operation *> accesses = getAccesses(alloc);
  Block *scope = alloc->getBlock();
  for (const Access &write : global) {
    if (!write.isWrite || llvm::none_of(accesses, [&](Operation *op) {
          return isRead(op) && mayPrecede(write.op, op, scope) &&
                 !isRefilledAfter(op, write.op);
        }))
      continue;
    for (Operation *copy : accesses) {
      if (!isa<CopyOp>(copy) || !mayPrecede(copy, write.op, scope))
        continue;
      Overlap overlap =
          getOverlap(write, {copy, /*isWrite=*/false, getAccessedWindow(copy)});
      if (overlap != Overlap::None)
        clobbers[write.op] = std::max(clobbers[write.op], overlap);
    }
  }
  return clobbers;
}

static ValueRange getReadBound(Operation *op) {
  auto read = dyn_cast<ReadOp>(op);
  return read ? read.getBound() : cast<ReadAtOp>(op).getBound();
}

/// A position means the same in every shape, so a table that is loaded whole
/// and then reshaped can be read in the shape that it was loaded in.
static void undoReshapes(AllocOp alloc) {
  SmallVector<Operation *> accesses = getAccesses(alloc);
  auto fills = llvm::filter_to_vector(accesses, std::not_fn(isRead));
  if (fills.empty() || !llvm::all_of(fills, writesWholeView))
    return;
  ViewType loaded = getAccessedView(fills.front()).getType();
  for (Operation *op : accesses) {
    auto read = dyn_cast<ReadAtOp>(op);
    ViewOp view = getAccessedView(op);
    if (!read || view.getType() == loaded || !loaded.getSwizzle().empty() ||
        view.getType().getElementType() != loaded.getElementType() ||
        view.getType().getSizeInBytes() != loaded.getSizeInBytes())
      continue;
    ImplicitLocOpBuilder b(read.getLoc(), read);
    read.getViewMutable().set(
        ViewOp::create(b, loaded, view.getBuffer(), view.getOffset()));
    read.getBoundMutable().assign(createWholeBound(b, loaded));
    if (view->use_empty())
      view.erase();
  }
}

static bool canSlice(AllocOp alloc) {
  ViewType type = getSlotType(alloc);
  SmallVector<Operation *> accesses = getAccesses(alloc);
  if (alloc.getUnbounded() || !type ||
      llvm::none_of(accesses, llvm::IsaPred<CopyOp>))
    return false;
  for (Operation *op : accesses) {
    if (auto read = dyn_cast<ReadOp>(op)) {
      if (read.getViewOp().getFold() ||
          getShape(read)[1] * type.getElementBits() % 8 != 0)
        return false;
      continue;
    }
    auto copy = dyn_cast<CopyOp>(op);
    if (copy ? copy.getDirect() || copy.getWindowOp().getIndices()
             : !isRead(op))
      return false;
  }
  // A partial copy leaves old contents, which no single window describes. That
  // shows only to a read with other bounds.
  return llvm::all_of(accesses, [&](Operation *op) {
    auto copy = dyn_cast<CopyOp>(op);
    return !copy || writesWholeView(copy) ||
           llvm::all_of(accesses, [&](Operation *other) {
             return !isRead(other) ||
                    llvm::equal(getReadBound(other), copy.getBound());
           });
  });
}

namespace {
/// Replaces each slot of a buffer by the operands of the window that it holds.
///
/// A store through another argument may overwrite such a window, if the arrays
/// overlap. Its old contents are then lost, with no room to keep them. The
/// kernel traps if it goes on to read them, before it stores anything more.
class Slicer {
public:
  Slicer(AllocOp alloc, ArrayRef<Operation *> clobbers);
  void run(Kernel &kernel);

private:
  void start(ImplicitLocOpBuilder &b);
  void remember(ImplicitLocOpBuilder &b, CopyOp copy);
  WindowOp recall(ImplicitLocOpBuilder &b, Operation *read);
  void fetch(ImplicitLocOpBuilder &b, ReadOp read);
  void fetch(ImplicitLocOpBuilder &b, ReadAtOp read);
  void noteLosses(ImplicitLocOpBuilder &b, StoreOp store);
  void trapIfMisread(ImplicitLocOpBuilder &b);
  Int isSlot(ImplicitLocOpBuilder &b, Operation *access, size_t slot);

  AllocOp alloc;
  ViewType type;
  SmallVector<Type> operandTypes;
  /// An operand that all of the windows share, or null.
  SmallVector<Value> shared;
  SmallVector<SmallVector<Variables::Id>> slots;
  DenseSet<Operation *> clobbers;
  /// Whether each slot is lost, and whether a lost one was read. There are none
  /// without clobbers.
  SmallVector<Variables::Id> isLost;
  std::optional<Variables::Id> isMisread;
  Variables variables;
};
} // namespace

Slicer::Slicer(AllocOp alloc, ArrayRef<Operation *> clobbers)
    : alloc(alloc), type(getSlotType(alloc)),
      clobbers(llvm::from_range, clobbers) {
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
  if (clobbers.empty())
    return;
  isMisread = variables.declare(alloc->getBlock());
  for (Operation *op : getAccesses(alloc))
    if (isRead(op))
      variables.noteAssignment(*isMisread, op);
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    isLost.push_back(variables.declare(alloc->getBlock()));
    for (Operation *op : llvm::concat<Operation *const>(copies, clobbers))
      variables.noteAssignment(isLost.back(), op);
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
  for (Variables::Id variable : isLost)
    variables[variable] = variables[*isMisread] = Int::boolean(b, false);
}

void Slicer::noteLosses(ImplicitLocOpBuilder &b, StoreOp store) {
  IntPair stored = Geometry(b, store.getWindowOp(), getShape(store.getValue()),
                            getElementBits(store.getValue()))
                       .getAddressRange();
  for (auto [slot, variable] : llvm::zip_equal(slots, isLost)) {
    SmallVector<Value> operands = shared;
    for (auto [operand, held] : llvm::zip_equal(operands, slot))
      if (!operand || !DominanceInfo().properlyDominates(operand, store))
        operand = variables[held];
    auto window =
        WindowOp::create(b, TypeRange{b.getType<WindowType>()}, operands);
    IntPair held = Geometry(b, window, type.getShape(), type.getElementBits())
                       .getAddressRange();
    Int overlaps = stored[0].isBelow(held[1]) & held[0].isBelow(stored[1]);
    variables[variable] = overlaps | variables[variable];
  }
}

void Slicer::trapIfMisread(ImplicitLocOpBuilder &b) {
  buildIf(b, Int(b, variables[*isMisread]), [&] { LLVM::Trap::create(b); });
}

void Slicer::remember(ImplicitLocOpBuilder &b, CopyOp copy) {
  for (auto [index, slot] : llvm::enumerate(slots)) {
    Int isTarget = isSlot(b, copy, index);
    for (auto [variable, operand] :
         llvm::zip_equal(slot, copy.getWindowOp()->getOperands()))
      variables[variable] = isTarget.select(operand, variables[variable]);
    if (isMisread)
      variables[isLost[index]] = ~isTarget & variables[isLost[index]];
  }
  copy.erase();
}

/// The window that the slot of `read` holds.
WindowOp Slicer::recall(ImplicitLocOpBuilder &b, Operation *read) {
  SmallVector<Value> operands = shared;
  for (auto [index, slot] : llvm::enumerate(slots)) {
    Int isSource = isSlot(b, read, index);
    for (auto [operand, fixed, variable] :
         llvm::zip_equal(operands, shared, slot))
      if (!fixed)
        operand = operand ? isSource.select(variables[variable], operand).get()
                          : variables[variable];
    if (isMisread)
      variables[*isMisread] =
          (isSource & variables[isLost[index]]) | variables[*isMisread];
  }
  return WindowOp::create(b, TypeRange{b.getType<WindowType>()}, operands);
}

void Slicer::fetch(ImplicitLocOpBuilder &b, ReadOp read) {
  WindowOp window = recall(b, read);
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
  CopyOp::create(b, window, view, toValues(whole));
  read.replaceAllUsesWith(ReadOp::create(b, read.getType(), view,
                                         ValueRange{zero, zero},
                                         toValues(whole))
                              .getResult());
  read.erase();
}

/// An element that the window lacks is zero. Its lane loads the first one that
/// exists instead, so that no lane needs a branch.
void Slicer::fetch(ImplicitLocOpBuilder &b, ReadAtOp read) {
  WindowOp table = recall(b, read);
  Geometry geometry(b, table, type.getShape(), type.getElementBits());
  auto splat = [&](Int scalar) {
    return Int(
        b, SplatOp::create(b, read.getType().clone(scalar.getType()), scalar));
  };
  Type i64 = b.getI64Type();
  Int position(b, read.getPositions());
  IntPair coord = {position.like(0), position};
  if (type.getRows() > 1)
    coord = {position / type.getCols(), position % type.getCols()};

  // Each row of the new window is the stretch of memory that the table spans.
  Int zero = Int::index(b, 0), one = Int::index(b, 1);
  Int exists = position.like(1).cast(b.getI1Type());
  Int offset = position.like(0).cast(i64), lowest = zero, span = one;
  IntPair begin = {geometry.getBegin(0), geometry.getBegin(1)};
  for (unsigned dim : {0, 1}) {
    Int count = (geometry.getEnd(dim) - begin[dim]).max(0);
    Int step = coord[dim] - splat(begin[dim]), stride = geometry.getStride(dim);
    exists = exists & step.isBelow(splat(count));
    offset =
        offset + step.cast(i64, /*isSigned=*/false) * splat(stride.cast(i64));
    Int reach = (count - 1).max(0).toIndex() * stride;
    lowest = lowest + reach.min(0);
    span = span + reach.max(0) - reach.min(0);
  }
  offset = exists.select(offset - splat(lowest.cast(i64)), -1);
  Int rows = Int::index(b, getShape(read)[0]);
  auto window = WindowOp::create(
      b, table.getBase(), geometry.getElementOffset(begin) + lowest,
      toValues({rows, span}), toValues({zero, one}), toValues({zero, zero}),
      toValues({rows, Int::index(b, getShape(read)[1])}));
  window.pick(offset, /*axis=*/1, /*run=*/1);
  window.setEach(true);
  read.replaceAllUsesWith(
      LoadOp::create(b, read.getType(), window).getResult());
  read.erase();
}

void Slicer::run(Kernel &kernel) {
  bool isLive = false;
  variables.run(kernel.getBody(), [&](Operation *op) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    ViewOp view = getAccessedView(op);
    if (op == alloc) {
      start(b);
      isLive = true;
    } else if (view && view.getAlloc() == alloc) {
      llvm::TypeSwitch<Operation *>(op)
          .Case([&](CopyOp copy) { remember(b, copy); })
          .Case<ReadOp, ReadAtOp>([&](auto read) { fetch(b, read); });
    } else if (isLive && isMisread) {
      isLive = op != alloc->getBlock()->getTerminator();
      if (!isLive || isa<StoreOp, AtomicOp>(op))
        trapIfMisread(b);
      if (clobbers.contains(op))
        noteLosses(b, cast<StoreOp>(op));
    }
  });
  eraseIfUnused(alloc);
}

static LogicalResult sliceLargeTiles(Kernel &kernel, bool remarks) {
  std::multimap<uint64_t, AllocOp, std::greater<>> bySize;
  for (AllocOp alloc : kernel.collect<AllocOp>())
    bySize.emplace(alloc.getBytes(), alloc);
  if (fitsLds(kernel))
    return success();
  auto writes = llvm::filter_to_vector(getGlobalAccesses(kernel.function),
                                       [](Access a) { return a.isWrite; });
  for (auto [bytes, alloc] : bySize) {
    undoReshapes(alloc);
    if (!canSlice(alloc))
      continue;
    llvm::MapVector<Operation *, Overlap> clobbers =
        findClobbers(alloc, writes);
    if (llvm::any_of(clobbers, [](auto clobber) {
          return clobber.second == Overlap::Possible ||
                 !isa<StoreOp>(clobber.first);
        }))
      continue;
    if (remarks) {
      InFlightDiagnostic remark =
          emitRemark(alloc.getLoc())
          << "this tile does not fit in LDS, so each "
             "read fetches its slice from global memory";
      for (Operation *store : clobbers.keys())
        remark.attachNote(store->getLoc())
            << "the kernel traps if this store overwrites a slice before it is "
               "fetched; {llvm.noalias} on either argument saves that check";
    }
    Slicer(alloc, llvm::to_vector(clobbers.keys())).run(kernel);
    if (fitsLds(kernel))
      break;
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
  using Base::Base;

  void runOnOperation() override {
    auto run = [&](Kernel &kernel) { return sliceLargeTiles(kernel, remarks); };
    if (failed(forEachKernel(getOperation(), Needs::Structure, run)))
      signalPassFailure();
  }
};
} // namespace
