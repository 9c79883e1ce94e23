//===- Chip.h - What the emulator knows of each chip ------------*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_CHIP_H
#define PTO_LIB_EMULATOR_CHIP_H

#include "llvm/ADT/StringRef.h"

#include <cstdint>

namespace mlir::pto::emu {

inline constexpr unsigned kLanes = 64;
inline constexpr unsigned kSimds = 4;
inline constexpr unsigned kMaxWavesPerSimd = 8;
inline constexpr unsigned kMaxWavesPerWorkgroup = 16;
/// VGPRs and AGPRs together, for each lane of a SIMD.
inline constexpr unsigned kVectorRegisters = 512;

enum class Generation { Cdna3, Cdna4 };

/// These facts are kept apart from the compiler's table on purpose: a mistake
/// that both shared would go unnoticed.
struct Chip {
  llvm::StringLiteral name;
  Generation generation;
  uint32_t ldsBytes;
  uint32_t ldsGranule;
  uint32_t ldsBanks;
  uint32_t computeUnits;
  /// The peak clock, and the bandwidth of HBM.
  double gigahertz, terabytesPerSecond;
};

inline constexpr Chip kGfx942 = {
    "gfx942", Generation::Cdna3, 65536, 512, 32, 304, 2.1, 5.3};
inline constexpr Chip kGfx950 = {
    "gfx950", Generation::Cdna4, 163840, 1280, 64, 256, 2.4, 8};

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_CHIP_H
