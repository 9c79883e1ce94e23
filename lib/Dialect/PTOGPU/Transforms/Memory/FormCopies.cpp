//===- FormCopies.cpp - Fill buffers straight from global memory ----------===//

#include "StageLoads.h"

#include "Dialect/PTOGPU/Analysis/HandPipelines.h"
#include "Dialect/PTOGPU/Analysis/LdsPlan.h"
#include "Dialect/PTOGPU/Utils/Geometry.h"

using namespace mlir;
using namespace mlir::ptogpu;

static SmallVector<Value, 2> flip(ValueRange pair) {
  return {pair[1], pair[0]};
}

static LoadOp getTransposedLoad(Value tile) {
  auto transpose = tile.getDefiningOp<TransposeOp>();
  return transpose ? transpose.getSource().getDefiningOp<LoadOp>() : nullptr;
}

/// Transposes the slots of a buffer that is filled with transposed loads.
static void turnToMatchLoads(AllocOp alloc) {
  ViewType type = getSlotType(alloc);
  SmallVector<Operation *> accesses = getAccesses(alloc);
  if (!type || !type.getSwizzle().empty() ||
      type.getRows() * type.getElementBits() % 8 != 0 ||
      llvm::any_of(accesses,
                   [](Operation *op) {
                     return isa<CopyOp>(op) || isIndexed(op) ||
                            getAccessedView(op).getFold();
                   }) ||
      llvm::none_of(accesses, [](Operation *op) {
        return isa<WriteOp>(op) && getTransposedLoad(op->getOperand(0));
      }))
    return;

  for (Operation *view : alloc->getUsers())
    view->getResult(0).setType(
        ViewType::get({type.getCols(), type.getRows()}, type.getElementType()));
  for (Operation *op : accesses) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    if (auto write = dyn_cast<WriteOp>(op)) {
      Value old = write.getValue();
      WriteOp::create(b, b.createOrFold<TransposeOp>(old), write.getView(),
                      flip(write.getOrigin()), flip(write.getBound()),
                      write.getMask()
                          ? b.createOrFold<TransposeOp>(write.getMask())
                          : nullptr);
      write.erase();
      if (old.use_empty() && old.getDefiningOp<TransposeOp>())
        old.getDefiningOp()->erase();
      continue;
    }
    auto read = cast<ReadOp>(op);
    auto after = TransposeOp::create(b, read.getResult());
    Value turned = ReadOp::create(b, after.getType(), read.getView(),
                                  flip(read.getOrigin()), flip(read.getBound()),
                                  read.getOverhang());
    after.erase();
    read.replaceAllUsesWith(TransposeOp::create(b, turned).getResult());
    read.erase();
  }
}

/// Vector code addresses its buffers itself, so they cannot be given slots. Its
/// loads can still run ahead, if they stay apart from their writes.
static DenseSet<Operation *> findEarlyLoads(Kernel &kernel) {
  DenseSet<Operation *> early;
  for (scf::ForOp loop : kernel.collect<scf::ForOp>()) {
    if (findObstacle(loop))
      continue;
    SmallVector<Operation *> loads = getLoads(loop);
    if (countTripsInRegisters(loads, loop, kernel) > 0)
      for (Operation *load : loads)
        if (!findObstacle(load, loop))
          early.insert(load);
  }
  return early;
}

/// The load that `write` puts in all of its view, if that could start there.
static LoadOp findFillingLoad(WriteOp write, bool mayBeTransposed) {
  Value value = write.getValue();
  LoadOp load = mayBeTransposed ? getTransposedLoad(value) : nullptr;
  if (!load)
    load = value.getDefiningOp<LoadOp>();
  if (!load || load.getWindowOp().getEach() || write.getMask() ||
      load->getBlock() != write->getBlock() ||
      getShape(value) != write.getView().getType().getShape() ||
      !startsAtCorner(write))
    return nullptr;
  return load;
}

static void joinWithLoad(WriteOp write, Kernel &kernel,
                         const DenseSet<Operation *> &earlyLoads) {
  Value value = write.getValue();
  ViewType view = write.getView().getType();
  // Registers cannot address half a byte, so such tiles are always copied.
  // So is a table that may not fit, since only a copy can be left in its array.
  bool mustCopy = view.getElementBits() < 8 ||
                  (view.getSizeInBytes() > kernel.chip.ldsBytes / 4 &&
                   llvm::any_of(getAccesses(write.getViewOp().getAlloc()),
                                llvm::IsaPred<ReadAtOp>));
  LoadOp load = findFillingLoad(write, /*mayBeTransposed=*/mustCopy);
  if (!load)
    return;
  // Without direct loads, a copy still beats writing element by element.
  bool isBetter = CopyPlan::get(load.getWindowOp(), view, kernel) ||
                  (hasUnitColumnStride(load.getWindowOp()) &&
                   !getFacts(write.getBound()[1]).isConstant());
  if (earlyLoads.contains(load) && !write.getViewOp().getAlloc().getStaging())
    isBetter = false;
  if (!mustCopy && !(value.hasOneUse() && isBetter))
    return;
  if (findClobberBefore(load, write))
    return;

  ImplicitLocOpBuilder b(write.getLoc(), write);
  WindowOp window = load.getWindowOp();
  bool isTransposed = value != load.getResult();
  CopyOp::create(b, isTransposed ? createTransposed(b, window) : window,
                 write.getView(), write.getBound());
  write.erase();
  if (isTransposed && value.use_empty())
    value.getDefiningOp()->erase();
  if (load->use_empty())
    load.erase();
}

static bool hasOnlyWholeViews(AllocOp alloc) {
  return !alloc->use_empty() &&
         llvm::all_of(alloc->getUsers(), [&](Operation *user) {
           auto view = cast<ViewOp>(user);
           auto bytes = static_cast<int64_t>(alloc.getBytes());
           return view.getType().getSizeInBytes() == bytes &&
                  getFacts(view.getOffset()).isMultipleOf(bytes);
         });
}

/// Pads a factor that fills no whole number of direct loads, such as the scales
/// of 16 rows. Through registers, it would hold up the copies beside it.
static void padToCopies(AllocOp alloc, Kernel &kernel) {
  constexpr int64_t kMaxPaddingBytes = 1024;
  ViewType type = getSlotType(alloc);
  int64_t bytes = type ? type.getSizeInBytes() : 0;
  if (bytes == 0 || !alloc.getStaging() || alloc.getUnbounded() ||
      !type.getSwizzle().empty())
    return;
  ViewType padded = padToDirectLoads(type.getShape(), type.getElementType());
  int64_t slots = llvm::divideCeilSigned(int64_t(alloc.getBytes()), bytes);
  int64_t padding = (padded.getSizeInBytes() - bytes) * slots;
  if (padding <= 0 || padding > kMaxPaddingBytes)
    return;
  // It must not take the room for a first or a second slot of everything.
  int64_t total = LdsPlan::get(kernel).totalBytes;
  for (int64_t room : {kernel.chip.ldsBytes / 2, kernel.chip.ldsBytes})
    if (total <= room && total + kMaxPaddingBytes > room)
      return;
  SmallVector<std::pair<WriteOp, LoadOp>> fills;
  for (Operation *op : getAccesses(alloc)) {
    if (isa<ReadOp>(op) && !getAccessedView(op).getFold())
      continue;
    auto write = dyn_cast<WriteOp>(op);
    LoadOp load = write && writesWholeView(write)
                      ? findFillingLoad(write, /*mayBeTransposed=*/false)
                      : nullptr;
    if (!load || !load->hasOneUse() ||
        !CopyPlan::get(load.getWindowOp(), padded, kernel) ||
        findClobberBefore(load, write))
      return;
    fills.emplace_back(write, load);
  }
  if (llvm::none_of(llvm::make_first_range(fills), [](WriteOp write) {
        return write->getParentOfType<LoopLikeOpInterface>() != nullptr;
      }))
    return;
  alloc.setBytes(padded.getSizeInBytes() * slots);
  for (Operation *user : alloc->getUsers()) {
    auto view = cast<ViewOp>(user);
    ImplicitLocOpBuilder b(view.getLoc(), view);
    Int slot = Int(b, view.getOffset()) / bytes;
    // In this form, later passes still know it for a ring.
    if (std::optional<Slot> ring = matchSlot(view);
        ring && ring->bytes == bytes && ring->start == 0)
      slot = (Int(b, ring->index.position).toIndex() + ring->index.phase)
                 .apply<arith::RemUIOp>(ring->index.count);
    view.getOffsetMutable().set(slot * padded.getSizeInBytes());
    view.getResult().setType(padded);
  }
  for (auto [write, load] : fills) {
    ImplicitLocOpBuilder b(write.getLoc(), write);
    copyPadded(b, load, write.getView());
    write.erase();
    load.erase();
  }
}

/// If each read can see only one write, which fills the whole buffer, gives
/// each write a buffer that is made right before it.
static void separateFills(AllocOp alloc) {
  if (alloc.getUnbounded() || !hasOnlyWholeViews(alloc))
    return;
  SmallVector<Operation *> reads, writes;
  for (Operation *op : getAccesses(alloc))
    (isRead(op) ? reads : writes).push_back(op);
  if (!llvm::all_of(writes, writesWholeView))
    return;

  // In each block, the ops that are or hold writes.
  DenseMap<Block *, llvm::SmallSetVector<Operation *, 2>> writers;
  for (Operation *write : writes)
    for (Operation *op = write; writers[op->getBlock()].insert(op) &&
                                op->getBlock() != alloc->getBlock();)
      op = op->getParentOp();

  auto findFill = [&](Operation *read) -> Operation * {
    for (Operation *op = read;; op = op->getParentOp()) {
      Operation *last = nullptr;
      for (Operation *writer : writers[op->getBlock()]) {
        if (writer == op && !isa<scf::IfOp>(op))
          return nullptr;
        if (writer != op && writer->isBeforeInBlock(op) &&
            (!last || last->isBeforeInBlock(writer)))
          last = writer;
      }
      if (last || op->getBlock() == alloc->getBlock())
        return last && last->getNumRegions() == 0 ? last : nullptr;
    }
  };
  DenseMap<Operation *, SmallVector<Operation *>> readers;
  for (Operation *read : reads) {
    Operation *fill = findFill(read);
    if (!fill)
      return;
    readers[fill].push_back(read);
  }

  for (Operation *write : writes) {
    ImplicitLocOpBuilder b(alloc.getLoc(), write);
    Value buffer = b.clone(*alloc)->getResult(0), zero = Int::index(b, 0);
    setAccessedView(write, buffer, zero);
    for (Operation *read : readers[write])
      setAccessedView(read, buffer, zero);
    if (readers[write].empty()) {
      write->erase();
      eraseIfUnused(buffer.getDefiningOp<AllocOp>());
    }
  }
  eraseIfUnused(alloc);
}

/// If a buffer just holds what was read through a fold, has its reads go
/// through that fold themselves, whatever shape they see it in.
static void forwardFold(WriteOp write) {
  Value value = write.getValue();
  auto transpose = value.getDefiningOp<TransposeOp>();
  auto source =
      (transpose ? transpose.getSource() : value).getDefiningOp<ReadOp>();
  AllocOp alloc = write.getViewOp().getAlloc();
  if (!source || !source.getViewOp().getFold() || !writesWholeView(write) ||
      !hasOnlyWholeViews(alloc))
    return;
  ViewOp stored = source.getViewOp();
  Fold fold = stored.getFold()->getValue();
  if (fold.getShape() != getShape(source) ||
      !llvm::all_of(getAccesses(stored.getAlloc()), [&](Operation *op) {
        return isa<ReadOp>(op) ||
               !mayPrecede(source, op, stored.getAlloc()->getBlock());
      }))
    return;
  if (transpose)
    fold = fold.transposed();

  std::vector<std::pair<ReadOp, Fold>> reads;
  for (Operation *op : getAccesses(alloc)) {
    if (op == write)
      continue;
    auto read = dyn_cast<ReadOp>(op);
    Operation *user = write->getBlock()->findAncestorOpInBlock(*op);
    if (!read || !user || !write->isBeforeInBlock(user) ||
        read.getViewOp().getFold() ||
        read.getType().getElementType() != source.getType().getElementType())
      return;
    std::optional<Fold> seen =
        fold.reshaped(read.getView().getType().getCols());
    if (!seen)
      return;
    reads.emplace_back(read, *seen);
  }
  for (auto &[read, seen] : reads) {
    OpBuilder b(read);
    read.getViewMutable().set(
        ViewOp::create(b, stored.getLoc(), stored.getType(), stored.getBuffer(),
                       stored.getOffset(), b.getAttr<FoldAttr>(seen)));
    read.getBoundMutable().assign(source.getBound());
  }
  write.erase();
  if (transpose && transpose->use_empty())
    transpose.erase();
  if (source->use_empty())
    source.erase();
  eraseIfUnused(alloc);
}

static LogicalResult formCopies(Kernel &kernel) {
  if (llvm::any_of(kernel.collect<ViewOp>(),
                   [](ViewOp view) { return view.getFoldAttr(); })) {
    for (AllocOp alloc : kernel.collect<AllocOp>())
      if (alloc.getStaging())
        separateFills(alloc);
    for (WriteOp write : kernel.collect<WriteOp>())
      forwardFold(write);
  }
  for (AllocOp alloc : kernel.collect<AllocOp>()) {
    turnToMatchLoads(alloc);
    padToCopies(alloc, kernel);
  }
  DenseSet<Operation *> earlyLoads = findEarlyLoads(kernel);
  for (WriteOp write : kernel.collect<WriteOp>())
    joinWithLoad(write, kernel, earlyLoads);
  for (AllocOp alloc : kernel.collect<AllocOp>())
    separateFills(alloc);
  stageLoads(kernel);
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_FORMCOPIES
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct FormCopiesPass final : ptogpu::impl::FormCopiesBase<FormCopiesPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Structure, formCopies)))
      signalPassFailure();
  }
};
} // namespace
