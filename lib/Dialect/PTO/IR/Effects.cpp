//===- Effects.cpp - The memory effects of pto ops ------------------------===//

#include "pto/Dialect/PTO/IR/Resources.h"

#include "OpHooks.h"
#include "Verification.h"
#include "pto/Dialect/PTO/IR/SyncOps.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::pto;

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;
using MemoryEffects::Allocate;
using MemoryEffects::Read;
using MemoryEffects::Write;

namespace {
template <AddressSpace Space>
struct OnChipResource : SideEffects::Resource::Base<OnChipResource<Space>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OnChipResource)
  StringRef getName() final { return stringifyEnum(Space); }
};
} // namespace

SideEffects::Resource *pto::getMemoryResource(AddressSpace space) {
  switch (space) {
  case AddressSpace::GM:
    return SideEffects::DefaultResource::get();
  case AddressSpace::Vec:
    return OnChipResource<AddressSpace::Vec>::get();
  case AddressSpace::Mat:
    return OnChipResource<AddressSpace::Mat>::get();
  case AddressSpace::Left:
    return OnChipResource<AddressSpace::Left>::get();
  case AddressSpace::Right:
    return OnChipResource<AddressSpace::Right>::get();
  case AddressSpace::Acc:
    return OnChipResource<AddressSpace::Acc>::get();
  case AddressSpace::Bias:
    return OnChipResource<AddressSpace::Bias>::get();
  case AddressSpace::Scaling:
    return OnChipResource<AddressSpace::Scaling>::get();
  }
  llvm_unreachable("unknown address space");
}

static SideEffects::Resource *getResource(Value handle) {
  return getMemoryResource(
      TypeSwitch<Type, AddressSpace>(handle.getType())
          .Case<TileType, PtrType>([](auto type) { return type.getSpace(); })
          .Case(
              [](MultiTileType ring) { return ring.getTileType().getSpace(); })
          .Default(AddressSpace::GM));
}

static void addValidShapeReads(Operation *op, Effects &effects) {
  for (OpOperand &operand : op->getOpOperands())
    if (hasMutableValidShape(operand.get().getType()))
      effects.emplace_back(Read::get(), &operand, ValidShapeResource::get());
}

void pto::getEffectsFromFootprint(FootprintOpInterface op, Effects &effects) {
  SmallVector<Access, 4> accesses;
  op.getAccesses(accesses);
  for (const Access &access : accesses) {
    SideEffects::Resource *memory = getResource(access.getValue());
    if (access.isWrite())
      effects.emplace_back(Write::get(), access.operand, memory);
    if (!access.isWrite() || access.isAtomicAdd)
      effects.emplace_back(Read::get(), access.operand, memory);
  }
  addValidShapeReads(op, effects);
  // A wait stalls the pipe, and an event stands for all earlier ops of the
  // pipe. Others may rely on either, so the op must stay even if it only reads.
  auto pipeOp = dyn_cast<PipeOpInterface>(op.getOperation());
  if (pipeOp &&
      (!pipeOp.getWaitedEvents().empty() || pipeOp.getRecordedEvent()))
    effects.emplace_back(Write::get(), OrderingResource::get());
}

//===----------------------------------------------------------------------===//
// Handles
//===----------------------------------------------------------------------===//

void pto::getAllocationEffects(Operation *op, Value address, Effects &effects) {
  OpResult result = op->getOpResult(0);
  // Alias analysis takes any value that is allocated for bytes of its own. So
  // the valid shape of a tile at an address is allocated without one.
  if (!address)
    effects.emplace_back(Allocate::get(), result, getResource(result));
  else if (hasMutableValidShape(result.getType()))
    effects.emplace_back(Allocate::get(), ValidShapeResource::get());
}

void pto::getTileAliasEffects(Operation *op, Effects &effects) {
  addValidShapeReads(op, effects);
  if (OpResult result = op->getOpResult(0);
      hasMutableValidShape(result.getType()))
    effects.emplace_back(Allocate::get(), result, ValidShapeResource::get());
}

/// The verifier has checked constant offsets. Others may lie outside the source
/// wherever the op does not run.
Speculation::Speculatability SubviewOp::getSpeculatability() {
  return getConstant(getRow()) && getConstant(getCol())
             ? Speculation::Speculatable
             : Speculation::NotSpeculatable;
}

/// An odd number of 4-bit elements would point into a byte.
Speculation::Speculatability AddPtrOp::getSpeculatability() {
  return getElementBits(getType().getElementType()) % 8 == 0
             ? Speculation::Speculatable
             : Speculation::NotSpeculatable;
}

void SetValidShapeOp::getEffects(Effects &effects) {
  effects.emplace_back(Write::get(), &getTileMutable(),
                       ValidShapeResource::get());
}

//===----------------------------------------------------------------------===//
// Synchronization
//===----------------------------------------------------------------------===//

/// Another pipe's accesses become visible, so no access may pass the op.
static void addFence(SideEffects::Resource *resource, Effects &effects) {
  effects.emplace_back(Read::get(), resource);
  effects.emplace_back(Write::get(), resource);
}

static void addFullFence(Effects &effects) {
  addFence(OrderingResource::get(), effects);
  for (unsigned space = 0; space <= getMaxEnumValForAddressSpace(); ++space)
    addFence(getMemoryResource(AddressSpace(space)), effects);
}

void SetFlagOp::getEffects(Effects &effects) { addFullFence(effects); }

void WaitFlagOp::getEffects(Effects &effects) { addFullFence(effects); }

void BarrierOp::getEffects(Effects &effects) { addFullFence(effects); }

void TSyncOp::getEffects(Effects &effects) {
  addFullFence(effects);
  addValidShapeReads(*this, effects);
}

void MemBarOp::getEffects(Effects &effects) {
  addFence(OrderingResource::get(), effects);
  addFence(getMemoryResource(AddressSpace::Vec), effects);
}

void AssumeOp::getEffects(Effects &effects) {
  effects.emplace_back(Write::get(), OrderingResource::get());
}

//===----------------------------------------------------------------------===//
// Queues
//===----------------------------------------------------------------------===//

/// The other end of the queue needs the op, even if nothing uses its result.
void pto::getQueueSetupEffects(Effects &effects) {
  effects.emplace_back(Write::get(), OrderingResource::get());
}

void pto::getQueueEffects(Operation *op, Effects &effects) {
  if (auto footprint = dyn_cast<FootprintOpInterface>(op))
    getEffectsFromFootprint(footprint, effects);
  addFullFence(effects);
}
