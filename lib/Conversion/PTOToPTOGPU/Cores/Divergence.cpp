//===- Divergence.cpp - What differs between the two vector cores ---------===//

#include "Divergence.h"

#include "../HandleClasses.h"
#include "Exchange.h"

#include "Dialect/PTOGPU/Analysis/LinearForm.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"

using namespace mlir;
using namespace mlir::pto;

static bool isOnChip(Value value) {
  return getOnChipSpace(value.getType()).has_value();
}

SmallVector<Value> pto::getDefined(Operation *op) {
  SmallVector<Value> values = op->getResults();
  for (Region &region : op->getRegions())
    llvm::append_range(values, region.getArguments());
  return values;
}

SmallVector<Value> pto::getWritten(Operation *op) {
  auto footprint = dyn_cast<FootprintOpInterface>(op);
  if (isFreeToRun(op) || op->hasTrait<OpTrait::IsTerminator>() ||
      op->hasTrait<QueueSetup>() || isa<func::CallOp>(op))
    return {};
  if (!footprint)
    return op->getOperands();
  SmallVector<Access> accesses;
  footprint.getAccesses(accesses);
  SmallVector<Value> written;
  for (const Access &access : accesses)
    if (access.isWrite())
      written.push_back(access.getValue());
  return written;
}

/// The values that steer `op`; for an op without regions, all that it takes.
static SmallVector<Value> getControl(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {loop.getConditionOp().getCondition()};
  return op->getOperands();
}

Divergence::Divergence(Block &vector, const QueuePairing &pairing)
    : pairing(pairing) {
  joinAliases(vector);
  for (size_t known = -1; known != varying.size() + varyingOps.size();) {
    known = varying.size() + varyingOps.size();
    vector.walk<WalkOrder::PreOrder>([&](Operation *op) { visit(op); });
  }
}

void Divergence::joinAliases(Block &vector) {
  DenseMap<AddressSpace, Value> addressed;
  vector.walk([&](Operation *op) {
    for (Value handle : llvm::filter_to_vector(getDefined(op), isOnChip)) {
      aliases.insert(handle);
      SmallVector<Value> sources;
      if (!ptogpu::getChoices(handle, sources))
        sources = op->getOperands();
      if (getAddress(handle))
        sources.push_back(
            addressed.try_emplace(*getOnChipSpace(handle.getType()), handle)
                .first->second);
      for (Value source : llvm::make_filter_range(sources, isOnChip))
        aliases.unionSets(handle, source);
    }
  });
}

/// Whether doing `op` once is not as good as twice, even with uniform operands.
bool Divergence::differsByItself(Operation *op) const {
  if (Exchange exchange{op})
    return pairing.getQueues()[exchange.getQueue()].isSplit;
  if (isa<FootprintOpInterface>(op))
    return !llvm::all_of(getWritten(op), isOnChip);
  return isa<GetSubblockIdxOp>(op) ||
         (op->getNumRegions() == 0 && !isFreeToRun(op) &&
          !isMemoryEffectFree(op));
}

void Divergence::visit(Operation *op) {
  auto varies = [&](Value value) { return isVarying(value); };
  bool hasRegions = op->getNumRegions() != 0;
  if (isInVaryingRegion(op) || differsByItself(op) ||
      llvm::any_of(getControl(op), varies) ||
      (!hasRegions && llvm::any_of(op->getResults(), varies)))
    varyingOps.insert(op);

  for (Value value : getDefined(op))
    if (SmallVector<Value> choices;
        isVarying(op) ||
        (ptogpu::getChoices(value, choices) && llvm::any_of(choices, varies)))
      varying.insert(getLeader(value));
  if (isVarying(op) && !hasRegions)
    for (Value written : getWritten(op))
      if (isOnChip(written))
        varying.insert(getLeader(written));
}

std::optional<int64_t> Divergence::getStride(Value value) const {
  int64_t stride = 0;
  for (auto [term, factor] : ptogpu::LinearForm::of(value).terms) {
    if (term.getDefiningOp<GetSubblockIdxOp>())
      stride += factor;
    else if (isVarying(term))
      return std::nullopt;
  }
  return stride;
}
