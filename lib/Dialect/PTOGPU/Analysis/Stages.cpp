//===- Stages.cpp - Which loads may run ahead of their trip ---------------===//

#include "Stages.h"

#include "Buffers.h"
#include "Dependences.h"
#include "Induction.h"

using namespace mlir;
using namespace mlir::ptogpu;

SmallVector<Operation *> ptogpu::getLoads(Operation *loop) {
  SmallVector<Operation *> loads;
  for (const Access &access : getGlobalAccesses(loop))
    if (isa<LoadOp, CopyOp>(access.op))
      loads.push_back(access.op);
  return loads;
}

Operation *ptogpu::findLoadingInnerLoop(scf::ForOp loop) {
  for (Operation *load : getLoads(loop))
    if (Operation *inner = load->getParentOfType<LoopLikeOpInterface>();
        inner != loop)
      return inner;
  return nullptr;
}

std::optional<Obstacle> ptogpu::findObstacle(Operation *loop) {
  size_t loads = getLoads(loop).size();
  if (loads == 0)
    return Obstacle{"it loads nothing"};
  // Each is compared with the whole loop.
  if (loads > 64)
    return Obstacle{"it has more than 64 loads"};
  auto counted = dyn_cast<scf::ForOp>(loop);
  if (!counted)
    return Obstacle{"its test is not a counter against a fixed limit, or that "
                    "counter may wrap around"};
  if (!isNormalized(counted))
    return Obstacle{"its counter is not known to fit a signed index"};
  if (Operation *inner = findLoadingInnerLoop(counted))
    return Obstacle{"it holds a loop that loads, which is the one to pipeline",
                    inner};
  return std::nullopt;
}

/// A buffer gets slots only if each trip fills it anew, with one copy.
static std::optional<Obstacle> findBufferObstacle(CopyOp copy,
                                                  scf::ForOp loop) {
  AllocOp alloc = copy.getViewOp().getAlloc();
  if (!loop->isAncestor(alloc) || alloc.getUnbounded() || alloc.getAddress() ||
      copy.getDirect())
    return Obstacle{"its buffer outlives the trip, as in a pipeline written by "
                    "hand, so it starts where it is written"};
  if (copy->getBlock() != loop.getBody())
    return Obstacle{"it fills LDS under a condition", copy->getParentOp()};
  if (!writesWholeView(copy) || !getSlotType(alloc) ||
      static_cast<int64_t>(alloc.getBytes()) !=
          copy.getView().getType().getSizeInBytes())
    return Obstacle{"it fills only a part of its buffer"};
  for (Operation *op : getAccesses(alloc))
    if (op != copy && (!isRead(op) || mayPrecede(op, copy, loop.getBody())))
      return Obstacle{"its buffer has other contents too", op};
  return std::nullopt;
}

SmallVector<LoadOp> ptogpu::getAddressLoads(Operation *load, scf::ForOp loop) {
  llvm::SmallSetVector<Value, 16> seen;
  seen.insert(getAccessedWindow(load));
  for (Operation *op = load->getParentOp(); op != loop; op = op->getParentOp())
    seen.insert(cast<scf::IfOp>(op).getCondition());
  SmallVector<LoadOp> found;
  for (unsigned i = 0; i < seen.size(); ++i) {
    Operation *op = seen[i].getDefiningOp();
    if (!op || !loop->isProperAncestor(op))
      continue;
    if (auto source = dyn_cast<LoadOp>(op))
      found.push_back(source);
    else
      seen.insert_range(op->getOperands());
  }
  return found;
}

std::optional<Obstacle> ptogpu::findObstacle(Operation *load, scf::ForOp loop) {
  if (auto copy = dyn_cast<CopyOp>(load))
    if (std::optional<Obstacle> obstacle = findBufferObstacle(copy, loop))
      return obstacle;
  SmallVector<Value> roots = {loop.getInductionVar()};
  for (LoadOp source : getAddressLoads(load, loop)) {
    if (source->getParentOp() != loop ||
        !getAddressLoads(source, loop).empty() || findObstacle(source, loop))
      return Obstacle{"it depends on a load that cannot run further ahead",
                      source};
    roots.push_back(source);
  }
  if (!isComputableFrom(getAccessedWindow(load), loop, roots))
    return Obstacle{"its address depends on a carried value, or one in LDS"};
  for (Operation *op = load->getParentOp(); op != loop; op = op->getParentOp())
    if (!isComputableFrom(cast<scf::IfOp>(op).getCondition(), loop, roots))
      return Obstacle{
          "whether it runs depends on a carried value, or one in LDS", op};

  std::optional<Access> clobber = findClobberInLoop(load, loop);
  if (!clobber)
    return std::nullopt;
  Access read = {load, /*isWrite=*/false, getAccessedWindow(load)};
  if (getOverlap(read, *clobber) == Overlap::ByArguments)
    return Obstacle{"the loop stores to an array that may overlap it; mark one "
                    "of the two arguments {llvm.noalias} if they never do",
                    clobber->op, /*isOverlapOfArguments=*/true};
  return Obstacle{"the loop may write what it loads", clobber->op};
}

SmallVector<Operation *> ptogpu::getEarlySlice(MmaOp product, scf::ForOp loop) {
  llvm::SetVector<Operation *> slice;
  slice.insert(product);
  for (size_t i = 0; i < slice.size(); ++i) {
    Operation *op = slice[i];
    if (op->getParentOp() != loop || (i != 0 && !op->hasOneUse()))
      return {};
    auto read = dyn_cast<ReadOp>(op);
    for (Value operand : op->getOperands().drop_front(read ? 1 : 0)) {
      if (isComputableFrom(operand, loop, {}))
        continue;
      if (!isa_and_present<ReadOp, TransposeOp>(operand.getDefiningOp()))
        return {};
      slice.insert(operand.getDefiningOp());
    }
  }
  // The slots of a buffer cannot be read for two different trips.
  for (Operation *op : slice)
    if (auto read = dyn_cast<ReadOp>(op))
      for (Operation *other : getAccesses(read.getViewOp().getAlloc()))
        if (!isa<CopyOp>(other) && !slice.contains(other))
          return {};
  return llvm::to_vector(llvm::reverse(slice));
}

int64_t ptogpu::countRegisters(ShapedType tile, const Kernel &kernel) {
  auto layout = dyn_cast_if_present<LayoutAttr>(
      cast<RankedTensorType>(tile).getEncoding());
  int64_t elements = layout ? layout.getValue().getNumRegisters()
                            : llvm::divideCeilSigned(tile.getNumElements(),
                                                     kWaveSize * kernel.waves);
  return llvm::divideCeilSigned(elements * tile.getElementTypeBitWidth(), 32);
}

int64_t ptogpu::countTripsInRegisters(ArrayRef<Operation *> loads,
                                      Operation *loop, const Kernel &kernel) {
  int64_t loaded = 0;
  for (Operation *load : loads)
    loaded += countRegisters(getMovedType(load), kernel);
  // They may take a quarter of a wave's registers. Products need nearly all.
  int64_t available =
      kernel.chip.registers / std::max<int64_t>(kernel.getWavesPerSimd(), 2);
  return available / (contains<MmaOp>(loop) ? 16 : 4) / loaded;
}
