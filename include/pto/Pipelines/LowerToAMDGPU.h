//===- LowerToAMDGPU.h - From pto to the LLVM dialect ---------------------===//

#ifndef PTO_PIPELINES_LOWERTOAMDGPU_H
#define PTO_PIPELINES_LOWERTOAMDGPU_H

#include <cstdint>
#include <string>

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace mlir::pto {

/// How far stores of accumulators are widened.
enum class Epilogue : uint8_t {
  /// Exchange the MFMA operands, then lanes: 16 bytes a lane.
  Coalesced,
  /// Exchange the MFMA operands only.
  Transposed,
  /// Store accumulators as the MFMA leaves them.
  Narrow,
};

struct LowerToAMDGPUOptions {
  std::string chip = "gfx950";
  /// Waves in a workgroup: 1, 2, 4, 8 or 16. Zero chooses by the tiles.
  unsigned waves = 0;
  /// Rows and columns of an MFMA: 16 or 32. Zero chooses.
  unsigned mfma = 0;
  Epilogue epilogue = Epilogue::Coalesced;
  /// Emit remarks on each loop, load and store, and on each tile in LDS.
  bool remarks = false;
};

/// Adds the passes that compile each kernel of a module, in program order, to
/// an `llvm.func` of one flat module. Synchronization is not verified.
void buildLowerToAMDGPUPipeline(OpPassManager &pm,
                                const LowerToAMDGPUOptions &options = {});

/// Registers that pipeline as `pto-lower-to-amdgpu`, and each of its passes.
void registerLowerToAMDGPUPasses();

} // namespace mlir::pto

#endif // PTO_PIPELINES_LOWERTOAMDGPU_H
