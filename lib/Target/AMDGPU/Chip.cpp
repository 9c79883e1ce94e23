//===- Chip.cpp - The table of chip facts ---------------------------------===//

#include "pto/Target/AMDGPU/Chip.h"

using namespace mlir::pto::amdgpu;

static constexpr Chip kChips[] = {
    {.name = "gfx950",
     .ldsBytes = 163840,
     .ldsGranule = 1280,
     .ldsBanks = 64,
     .wideReadPhase = 0x0FF0F00F,
     .directLoadBytes = 16,
     .hasLaneSwaps = true,
     .hasTransposingReads = true,
     .hasScaledMfma = true,
     .hasWideMfma = true,
     .hasOcpFp8 = true},
    {.name = "gfx942",
     .ldsBytes = 65536,
     .ldsGranule = 512,
     .ldsBanks = 32,
     .wideReadPhase = 0x00F0000F,
     .directLoadBytes = 4,
     .hasLaneSwaps = false,
     .hasTransposingReads = false,
     .hasScaledMfma = false,
     .hasWideMfma = false,
     .hasOcpFp8 = false},
};

llvm::ArrayRef<Chip> mlir::pto::amdgpu::getChips() { return kChips; }

const Chip *mlir::pto::amdgpu::lookupChip(llvm::StringRef name) {
  for (const Chip &chip : kChips)
    if (chip.name == name)
      return &chip;
  return nullptr;
}
