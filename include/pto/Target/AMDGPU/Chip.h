//===- Chip.h - What the compiler knows about each chip -------------------===//

#ifndef PTO_TARGET_AMDGPU_CHIP_H
#define PTO_TARGET_AMDGPU_CHIP_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace mlir::pto::amdgpu {

/// Code asks for these facts, and never compares names.
struct Chip {
  llvm::StringRef name;
  /// The LDS of a compute unit, which is also the limit for a workgroup.
  unsigned ldsBytes;
  /// A workgroup's LDS is rounded up to a multiple of this.
  unsigned ldsGranule;
  unsigned ldsBanks;
  /// The lanes that a 16-byte LDS read serves first, as a bit mask. The other
  /// groups are this one with lane bits flipped.
  uint64_t wideReadPhase;
  /// The most bytes that one lane of a direct-to-LDS load moves.
  unsigned directLoadBytes;
  /// `v_permlane16_swap_b32` and `v_permlane32_swap_b32`.
  bool hasLaneSwaps;
  /// `ds_read_b64_tr_b16` and `ds_read_b64_tr_b8`.
  bool hasTransposingReads;
  /// `v_mfma_scale_*_f8f6f4`.
  bool hasScaledMfma;
  /// MFMAs that take 16 bytes of f16, bf16 or i8 from each lane.
  bool hasWideMfma;
  /// Whether 8-bit floats are the OCP formats, as opposed to FNUZ.
  bool hasOcpFp8;
};

/// Every supported chip. The first is the default.
llvm::ArrayRef<Chip> getChips();

/// Null if `name` is not supported.
const Chip *lookupChip(llvm::StringRef name);

} // namespace mlir::pto::amdgpu

#endif // PTO_TARGET_AMDGPU_CHIP_H
