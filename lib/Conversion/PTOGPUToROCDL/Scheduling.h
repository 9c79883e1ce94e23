//===- Scheduling.h - The kinds of instruction that are reordered ---------===//

#ifndef PTO_LIB_CONVERSION_PTOGPUTOROCDL_SCHEDULING_H
#define PTO_LIB_CONVERSION_PTOGPUTOROCDL_SCHEDULING_H

#include "Lowering.h"

namespace mlir::ptogpu {

// ROCDL ops declare no effects, or none that tell LDS from global memory.

inline bool isMfma(Operation *op) {
  return op->getName().getStringRef().starts_with("rocdl.mfma.");
}

/// Whether `op` takes two elements to or from a byte or less each.
inline bool isPairConversion(Operation *op) {
  if (auto call = dyn_cast<LLVM::CallIntrinsicOp>(op))
    return call.getIntrin() == "llvm.amdgcn.perm";
  return op->getName().getStringRef().starts_with("rocdl.cvt.scalef32.");
}

inline bool isLdsRead(Operation *op) {
  if (auto load = dyn_cast<LLVM::LoadOp>(op))
    return load.getAddr().getType().getAddressSpace() == kLdsAddressSpace;
  return isa<ROCDL::ds_read_tr16_b64, ROCDL::ds_read_tr8_b64,
             ROCDL::ds_read_tr4_b64>(op);
}

inline bool isGlobalLoad(Operation *op) {
  return isa<ROCDL::RawPtrBufferLoadLdsOp, ROCDL::RawPtrBufferLoadOp>(op);
}

inline bool isScalarLoad(Operation *op) {
  constexpr unsigned kConstantAddressSpace = 4;
  auto load = dyn_cast<LLVM::LoadOp>(op);
  return load &&
         load.getAddr().getType().getAddressSpace() == kConstantAddressSpace;
}

inline bool isRepacking(Operation *op) {
  return isa<LLVM::BitcastOp, LLVM::ExtractElementOp, LLVM::InsertElementOp,
             LLVM::ShuffleVectorOp>(op);
}

/// Which piece of a stream `op` takes or refills, if any.
inline std::optional<int64_t> getPiece(Operation *op) {
  if (!isa<LLVM::InlineAsmOp, ROCDL::RawPtrBufferLoadOp>(op))
    return std::nullopt;
  IntegerAttr number = getDialect(op).getPieceAttrHelper().getAttr(op);
  return number ? std::optional(number.getInt()) : std::nullopt;
}

inline bool isTake(Operation *op) {
  return getPiece(op) && op->getNumResults() == 0 && op->getNumOperands() == 1;
}

inline bool isRefill(Operation *op) { return getPiece(op) && isGlobalLoad(op); }

/// The ops of its block that use what `take` takes: as it is, repacked, or
/// after the selects that undo a skew.
inline SmallVector<Operation *> findUsersOf(Operation *take) {
  llvm::SetVector<Operation *> users;
  users.insert_range(take->getOperand(0).getUsers());
  for (size_t i = 0; i < users.size(); ++i)
    if (isRepacking(users[i]) || isa<arith::SelectOp>(users[i]))
      users.insert_range(users[i]->getUsers());
  return llvm::filter_to_vector(users, [&](Operation *user) {
    return user->getBlock() == take->getBlock();
  });
}

inline SmallVector<Operation *> findProductsOf(Operation *take) {
  return llvm::filter_to_vector(findUsersOf(take), isMfma);
}

/// Inline assembly counts, since it may pin a load to its side of a barrier.
inline bool touchesMemory(Operation *op) {
  return isLdsRead(op) || isGlobalLoad(op) || isScalarLoad(op) ||
         isa<ROCDL::RawPtrBufferStoreOp>(op) ||
         (isa<LLVM::InlineAsmOp>(op) && !isTake(op));
}

/// Whether `op` may change places with any other such op that it does not use.
inline bool isMovable(Operation *op) {
  return isMfma(op) || isLdsRead(op) || isTake(op) || isPairConversion(op) ||
         isa<ROCDL::RawPtrBufferLoadLdsOp, ROCDL::DPPUpdateOp,
             ROCDL::Permlane16SwapOp, ROCDL::Permlane32SwapOp, ROCDL::BallotOp,
             ROCDL::DsBpermuteOp, ROCDL::ReadfirstlaneOp>(op) ||
         (op->getNumRegions() == 0 && !op->hasTrait<OpTrait::IsTerminator>() &&
          isMemoryEffectFree(op));
}

/// Whether `op` is one of those that `Lowering::createBarrier` makes.
inline bool isBarrierPart(Operation *op) {
  return isa<ROCDL::SWaitcntOp, ROCDL::SBarrierOp>(op) ||
         (isa<LLVM::InlineAsmOp>(op) && op->getNumResults() == 0 &&
          !isTake(op));
}

/// Whether `op` is a branch that touches no memory.
inline bool isComputingBranch(Operation *op) {
  auto check = [](Operation *inner) -> WalkResult {
    return success(
        isa<LLVM::InlineAsmOp>(inner)
            ? !isBarrierPart(inner)
            : isa<scf::IfOp, scf::YieldOp, ROCDL::SchedBarrier>(inner) ||
                  (isMovable(inner) && !touchesMemory(inner)));
  };
  return isa<scf::IfOp>(op) && !op->walk(check).wasInterrupted();
}

/// The memory instructions that a barrier's wait leaves in flight, unless it
/// leaves them all.
inline std::optional<int64_t> getLeaving(ROCDL::SWaitcntOp wait,
                                         const Chip &chip) {
  for (int64_t leaving = 0; leaving <= chip.waits.maxMemory; ++leaving)
    if (chip.waits.encode(leaving, /*lds=*/0) == wait.getBitfield())
      return leaving;
  return std::nullopt;
}

/// How many MFMAs of 16 cycles this one is as long as. Both 16 results, as
/// opposed to 4, and a factor of 32 bytes double the time.
inline size_t getDuration(Operation *mfma) {
  auto results = cast<VectorType>(mfma->getResult(0).getType());
  int64_t bits = std::max(getBits(mfma->getOperand(0).getType()),
                          getBits(mfma->getOperand(1).getType()));
  return (results.getNumElements() == 4 ? 1 : 2) * (bits == 256 ? 2 : 1);
}

inline size_t scaleDistance(size_t distance, Operation *mfma) {
  return std::max<size_t>(distance / getDuration(mfma), 1);
}

/// How many of a run's last MFMAs to hold back until after the next barrier.
/// They keep the matrix pipe busy while the first reads after it are under way.
inline size_t countHeld(ArrayRef<Operation *> products, const Chip &chip) {
  if (products.empty())
    return 0;
  return std::min(scaleDistance(chip.distances.held, products.back()),
                  products.size() / 4);
}

/// The direct loads of 4 bytes a lane that come before the first wider one.
/// None, if there is no wider one.
inline SmallVector<ROCDL::RawPtrBufferLoadLdsOp>
getLeadingNarrowLoads(ArrayRef<Operation *> ops) {
  SmallVector<ROCDL::RawPtrBufferLoadLdsOp> narrow;
  for (Operation *op : ops) {
    auto load = dyn_cast<ROCDL::RawPtrBufferLoadLdsOp>(op);
    if (load && getFacts(load.getSize()).max > 4)
      return narrow;
    if (load)
      narrow.push_back(load);
  }
  return {};
}

/// The issue slots that `op` takes, if it is arithmetic on floats.
size_t countFloatSlots(Operation *op);

/// Whether `ops` have more such arithmetic than fits under their MFMAs.
inline bool isBoundByArithmetic(ArrayRef<Operation *> ops, const Chip &chip) {
  size_t slots = 0, room = 0;
  for (Operation *op : ops) {
    slots += countFloatSlots(op);
    room += isMfma(op) ? getDuration(op) * (chip.distances.slots - 1) : 0;
  }
  return slots > room;
}

/// Loads that `wait` leaves in flight only have to fill its time. A wave that
/// issued more would stall on the memory queue with products to do, so this
/// moves the rest after the barrier.
void deferLoads(ROCDL::SWaitcntOp wait, const Kernel &kernel);

/// A wave stalls on the memory queue for the last copies before `loop`. This
/// has it compute the loop's addresses first, while the earlier ones arrive.
void deferEarlyTrips(scf::ForOp loop);

/// Merges the branches that mask copies at their edges into one at the start of
/// the trip, whose results the loop carries. Returns the new loop.
scf::ForOp carryEdgeMasks(scf::ForOp loop, Kernel &kernel);

/// Counts the slots of rings of three, which would take a multiplication on
/// each trip to find. Returns the new loop.
scf::ForOp carryRemainders(scf::ForOp loop);

/// If trips start by loading bands, or have a stream, has each compute the
/// first addresses of the next. Returns the new loop.
scf::ForOp carryAddresses(scf::ForOp loop);

/// If it pays, puts a loop before `loop` that takes several of its trips at
/// once, as long as no copy is cut. Returns that one.
scf::ForOp unrollRings(scf::ForOp loop, const Kernel &kernel);

/// Puts `loop` in a branch that runs only if it has a trip, unless it is sure
/// to. Returns that branch.
scf::IfOp guardLoop(scf::ForOp loop);

/// The same, and tells LLVM that it seldom has.
scf::IfOp guardRareLoop(scf::ForOp loop);

/// Holds the last MFMAs of each trip back until the next, whose first barrier
/// they can then cover. The first trip is peeled off. Returns the new loop.
scf::ForOp holdAcrossTrips(scf::ForOp loop, const Kernel &kernel);

/// Takes the last MFMAs that such a loop has `held` at its end on to the
/// barrier of a last trip that was peeled off, if it holds nothing else.
void holdForLastTrip(ArrayRef<Operation *> held, const Kernel &kernel);

/// A held factor that is still in use when the next trip's arrives needs a
/// copy. This puts it between MFMAs; LLVM would put all of them before the
/// branch.
void copyHeldFactors(scf::ForOp loop);

} // namespace mlir::ptogpu

#endif // PTO_LIB_CONVERSION_PTOGPUTOROCDL_SCHEDULING_H
