//===- LdsPlan.h - Place buffers in LDS by their lifetimes ----------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_LDSPLAN_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_LDSPLAN_H

#include "Kernel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::ptogpu {

/// What pipelining would make of a buffer: slots that last through a loop.
struct Ring {
  Operation *loop;
  int64_t slots;
  int64_t bands = 1;
  /// If a slot is not as large as the buffer is now.
  std::optional<int64_t> slotBytes;
};
using Rings = DenseMap<AllocOp, Ring>;

/// So many slots for all that `loop` copies, but none for `streamed`.
Rings getEqualRings(scf::ForOp loop, int64_t slots, CopyOp streamed);

/// An address for each buffer of a kernel. Buffers that are never live together
/// share bytes.
struct LdsPlan {
  static LdsPlan get(Kernel &kernel, const Rings &rings = Rings());

  /// How many such workgroups the LDS of a compute unit holds.
  int64_t countResidentWorkgroups(const Chip &chip) const;

  llvm::MapVector<AllocOp, int64_t> addresses;
  /// Where the sink starts.
  int64_t bufferBytes = 0;
  int64_t totalBytes = 0;
};

inline bool fitsLds(Kernel &kernel) {
  return LdsPlan::get(kernel).totalBytes <= kernel.chip.ldsBytes;
}

/// The bytes of the *sink* that each wave needs. Lanes with nothing to write
/// write there, which takes no branch and keeps instruction counts uniform.
int64_t getSinkBytesPerWave(Kernel &kernel, const Rings &rings = Rings());

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_LDSPLAN_H
