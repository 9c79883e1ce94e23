//===- Scheduling.h - The kinds of instruction that are reordered ---------===//

#ifndef PTO_LIB_CONVERSION_PTOGPUTOROCDL_SCHEDULING_H
#define PTO_LIB_CONVERSION_PTOGPUTOROCDL_SCHEDULING_H

#include "Lowering.h"

namespace mlir::ptogpu {

// ROCDL ops declare no effects, or none that tell LDS from global memory.

inline bool isMfma(Operation *op) {
  return op->getName().getStringRef().starts_with("rocdl.mfma.");
}

inline bool isLdsRead(Operation *op) {
  if (auto load = dyn_cast<LLVM::LoadOp>(op))
    return load.getAddr().getType().getAddressSpace() == kLdsAddressSpace;
  return isa<ROCDL::ds_read_tr16_b64, ROCDL::ds_read_tr8_b64>(op);
}

inline bool touchesMemory(Operation *op) {
  return isLdsRead(op) ||
         isa<ROCDL::RawPtrBufferLoadLdsOp, ROCDL::RawPtrBufferStoreOp>(op);
}

/// Whether `op` may change places with any other such op that it does not use.
inline bool isMovable(Operation *op) {
  return isMfma(op) || isLdsRead(op) ||
         isa<ROCDL::RawPtrBufferLoadLdsOp, ROCDL::DPPUpdateOp,
             ROCDL::Permlane16SwapOp, ROCDL::Permlane32SwapOp,
             ROCDL::DsBpermuteOp, ROCDL::ReadfirstlaneOp>(op) ||
         (op->getNumRegions() == 0 && !op->hasTrait<OpTrait::IsTerminator>() &&
          isMemoryEffectFree(op));
}

/// Whether `op` is one of those that `Lowering::createBarrier` makes.
inline bool isBarrierPart(Operation *op) {
  return isa<ROCDL::SWaitcntOp, ROCDL::SBarrierOp>(op) ||
         (isa<LLVM::InlineAsmOp>(op) && op->getNumResults() == 0);
}

/// An MFMA with 16 results takes twice as long as one with 4.
inline size_t scaleDistance(size_t distance, Operation *mfma) {
  auto results = cast<VectorType>(mfma->getResult(0).getType());
  return results.getNumElements() == 4 ? distance : distance / 2;
}

/// How many of a run's last MFMAs to hold back until after the next barrier.
/// They keep the matrix pipe busy while the first reads after it are under way.
inline size_t countHeld(ArrayRef<Operation *> products, const Chip &chip) {
  if (products.empty())
    return 0;
  return std::min(scaleDistance(chip.distances.held, products.back()),
                  products.size() / 4);
}

/// Holds the last MFMAs of each trip back until the next, whose first barrier
/// they can then cover.
void holdAcrossTrips(scf::ForOp loop, const Chip &chip);

} // namespace mlir::ptogpu

#endif // PTO_LIB_CONVERSION_PTOGPUTOROCDL_SCHEDULING_H
