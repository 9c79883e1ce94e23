//===- SharedMemory.h - Placing buffers in LDS and accessing them ---------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_UTILS_SHAREDMEMORY_H
#define PTO_LIB_DIALECT_PTOGPU_UTILS_SHAREDMEMORY_H

#include "Kernel.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::ptogpu {

/// An address for each buffer of a kernel. Buffers that are never live together
/// share bytes.
struct LdsPlan {
  static LdsPlan get(Kernel &kernel);

  llvm::MapVector<AllocOp, int64_t> addresses;
  /// Where the sink starts.
  int64_t bufferBytes = 0;
  int64_t totalBytes = 0;
};

/// The bytes of the *sink* that each wave needs. Lanes with nothing to write
/// write there, which takes no branch and keeps instruction counts uniform.
int64_t getSinkBytesPerWave(Kernel &kernel);

/// The instructions that move a tile between registers and a view.
struct AccessPlan {
  /// For a read or a write with a layout.
  static AccessPlan get(Operation *op, const Chip &chip);

  /// The register digits that one instruction covers.
  Digits vector;
  /// What each bit of the lane index adds to the address that the lane gives.
  Digits addressLanes;
  bool isTransposing = false;
};

/// What a swizzle does to the byte offsets within a row.
int64_t getSwizzleBytes(ArrayRef<int64_t> swizzle, int64_t row);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_UTILS_SHAREDMEMORY_H
