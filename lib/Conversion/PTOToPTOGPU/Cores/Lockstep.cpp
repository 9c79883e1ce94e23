//===- Lockstep.cpp - One program for both vector cores -------------------===//

#include "Cores.h"

#include "../HandleClasses.h"
#include "Stacking.h"

#include "pto/Dialect/PTO/IR/ViewOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::pto;

void pto::assignToSubblock(Operation *root, unsigned subblock) {
  root->walk([&](Operation *op) {
    if (isa<GetSubblockIdxOp>(op) ||
        (op->getNumResults() == 1 && getAddress(op->getResult(0))))
      op->setDiscardableAttr(kSubblockAttrName,
                             Builder(op).getI64IntegerAttr(subblock));
  });
}

static TileType getStackedType(Type half, unsigned axis) {
  auto type = cast<TileType>(half);
  std::array<int64_t, 2> shape = type.getShape(), valid = type.getValidShape();
  shape[axis] *= kNumSubblocks;
  if (valid[axis] >= 0)
    valid[axis] = shape[axis];
  return TileType::get(type.getContext(), type.getSpace(),
                       type.getElementType(), shape[0], shape[1], valid[0],
                       valid[1], type.getBlockLayout(), type.getBoxLayout(),
                       type.getFractal(), type.getPad());
}

namespace {
/// Copies a vector core's code, with each op once or once for each core.
class Lockstep {
public:
  Lockstep(ImplicitLocOpBuilder &b, const Divergence &divergence,
           const Stacking &stacking)
      : b(b), divergence(divergence), stacking(stacking) {}

  void copy(Block &block);

private:
  void copy(Operation *op);
  Operation *copyFor(Operation *op, unsigned core);
  Operation *copyOnce(Operation *op);
  void copyStackedHandle(Operation *op, unsigned axis);
  void copyDoubled(Operation *op, ArrayRef<Stacking::Doubled> doubled);
  void copyControlFlow(Operation *op);
  void appendSecond(SmallVectorImpl<Value> &values, ValueRange originals);
  void mapBoth(ValueRange originals, ValueRange copies, size_t numSingle);

  ImplicitLocOpBuilder &b;
  const Divergence &divergence;
  const Stacking &stacking;
  std::array<IRMapping, kNumSubblocks> cores;
  DenseMap<Value, Value> stacked;
};
} // namespace

Operation *Lockstep::copyFor(Operation *op, unsigned core) {
  DenseSet<Value> seen;
  op->walk([&](Operation *inner) {
    for (Value tile : inner->getOperands()) {
      std::optional<unsigned> axis = stacking.getAxis(tile);
      if (!axis || !seen.insert(tile).second)
        continue;
      std::array<int64_t, 2> corner = {0, 0};
      corner[*axis] = core * cast<TileType>(tile.getType()).getShape()[*axis];
      cores[core].map(
          tile, SubviewOp::create(b, tile.getType(), stacked.at(tile),
                                  Int::index(b, corner[0]),
                                  Int::index(b, corner[1]), Value(), Value())
                    .getResult());
    }
  });
  Operation *copy = b.clone(*op, cores[core]);
  assignToSubblock(copy, core);
  return copy;
}

Operation *Lockstep::copyOnce(Operation *op) {
  Operation *copy = copyFor(op, 0);
  cores[1].map(op->getResults(), copy->getResults());
  return copy;
}

void Lockstep::copyStackedHandle(Operation *op, unsigned axis) {
  Operation *copy = copyOnce(op);
  for (OpOperand &operand : op->getOpOperands())
    if (Value whole = stacked.lookup(operand.get()))
      copy->setOperand(operand.getOperandNumber(), whole);
  TileType type = getStackedType(op->getResult(0).getType(), axis);
  copy->getResult(0).setType(type);
  stacked[op->getResult(0)] = copy->getResult(0);

  auto makeWhole = [&](auto handle) {
    if (!handle || !(axis ? handle.getValidCol() : handle.getValidRow()))
      return;
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(handle);
    MutableOperandRange valid =
        axis ? handle.getValidColMutable() : handle.getValidRowMutable();
    valid[0].set(Int::index(b, type.getShape()[axis]));
  };
  makeWhole(dyn_cast<AllocTileOp>(copy));
  makeWhole(dyn_cast<SubviewOp>(copy));
}

void Lockstep::copyDoubled(Operation *op, ArrayRef<Stacking::Doubled> doubled) {
  int64_t extent = 0;
  SmallVector<Value> wholes;
  for (auto [operand, dim] : doubled) {
    if (Value whole = stacked.lookup(operand->get())) {
      extent = cast<TileType>(whole.getType()).getShape()[dim];
      wholes.push_back(whole);
      continue;
    }
    auto half =
        cores[0].lookup(operand->get()).getDefiningOp<PartitionViewOp>();
    SmallVector<Value> sizes = half.getSizes();
    sizes[dim] = Int::index(b, extent);
    wholes.push_back(
        PartitionViewOp::create(b, half.getSource(), half.getOffsets(), sizes));
  }
  Operation *copy = copyOnce(op);
  for (auto [operand, whole] : llvm::zip_equal(doubled, wholes))
    copy->setOperand(operand.first->getOperandNumber(), whole);
}

void Lockstep::appendSecond(SmallVectorImpl<Value> &values,
                            ValueRange originals) {
  for (Value value : originals)
    values.push_back(cores[1].lookupOrDefault(value));
}

/// `copies` stand for `originals` on core 0, and then for all but the first
/// `numSingle` on core 1, if there are that many.
void Lockstep::mapBoth(ValueRange originals, ValueRange copies,
                       size_t numSingle) {
  for (auto [index, value] : llvm::enumerate(originals)) {
    cores[0].map(value, copies[index]);
    cores[1].map(value, divergence.isVarying(value)
                            ? copies[originals.size() + index - numSingle]
                            : copies[index]);
  }
}

/// Both cores take the same path. If a value that the op passes on varies, it
/// passes on all of them twice.
void Lockstep::copyControlFlow(Operation *op) {
  auto varies = [&](Value value) { return divergence.isVarying(value); };
  bool doubles = llvm::any_of(op->getResults(), varies) ||
                 llvm::any_of(op->getRegion(0).getArguments(), varies);
  auto copyOperands = [&](Operation *from, size_t numSingle) {
    SmallVector<Value> values =
        llvm::map_to_vector(from->getOperands(), [&](Value value) {
          return cores[0].lookupOrDefault(value);
        });
    if (doubles)
      appendSecond(values, from->getOperands().drop_front(numSingle));
    return values;
  };
  auto loop = dyn_cast<scf::ForOp>(op);
  OperationState state(op->getLoc(), op->getName(),
                       copyOperands(op, loop ? loop.getNumControlOperands()
                                             : isa<scf::IfOp>(op)),
                       op->getResultTypes(),
                       op->getAttrDictionary().getValue());
  if (doubles)
    state.addTypes(op->getResultTypes());
  for (unsigned i = 0; i < op->getNumRegions(); ++i)
    state.addRegion();
  Operation *result = b.create(state);
  mapBoth(op->getResults(), result->getResults(), 0);

  OpBuilder::InsertionGuard guard(b);
  for (auto [from, to] : llvm::zip(op->getRegions(), result->getRegions())) {
    if (from.empty())
      continue;
    Block *block = b.createBlock(&to);
    ValueRange arguments = from.getArguments();
    for (Value argument : llvm::concat<Value>(
             arguments,
             doubles ? arguments.drop_front(bool(loop)) : ValueRange()))
      block->addArgument(argument.getType(), argument.getLoc());
    mapBoth(arguments, block->getArguments(), bool(loop));
    copy(from.front());
    Operation *terminator = from.front().getTerminator();
    b.clone(*terminator)
        ->setOperands(
            copyOperands(terminator, isa<scf::ConditionOp>(terminator)));
  }
}

void Lockstep::copy(Operation *op) {
  b.setLoc(op->getLoc());
  if (op->getNumResults() == 1)
    if (std::optional<unsigned> axis = stacking.getAxis(op->getResult(0)))
      return copyStackedHandle(op, *axis);
  if (Exchange exchange{op}) {
    Exchange copy(copyOnce(op));
    if (Value whole = stacked.lookup(exchange.getTile()))
      copy->replaceUsesOfWith(copy.getTile(), whole);
    return;
  }
  if (auto doubled = stacking.getDoubled(op))
    return copyDoubled(op, *doubled);
  if (op->getNumRegions() != 0 && !divergence.isVarying(op))
    return copyControlFlow(op);

  // A stacked tile may be uniform, and still has two halves to be written.
  bool writesStacked = llvm::any_of(
      getWritten(op), [&](Value tile) { return stacked.contains(tile); });
  copyOnce(op);
  if (divergence.isVarying(op) || writesStacked)
    copyFor(op, 1);
}

void Lockstep::copy(Block &block) {
  for (Operation &op : block.without_terminator())
    copy(&op);
}

Operation *pto::runInLockstep(Block &vector, const QueuePairing &pairing) {
  Divergence divergence(vector, pairing);
  Operation *fork = nullptr;
  vector.walk([&](QueueOpInterface op) {
    if (!fork && divergence.isInVaryingRegion(op))
      fork = op;
  });
  if (fork)
    return fork;

  Stacking stacking(vector, divergence, pairing);
  Block both;
  ImplicitLocOpBuilder b(vector.getParentOp()->getLoc(), vector.getParentOp());
  b.setInsertionPointToEnd(&both);
  Lockstep(b, divergence, stacking).copy(vector);
  while (Operation *last = vector.getTerminator()->getPrevNode())
    last->erase();
  vector.getOperations().splice(vector.begin(), both.getOperations());
  return nullptr;
}
