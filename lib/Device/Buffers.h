//===- Buffers.h - How the buffers of a launch overlap ----------*- C++ -*-===//

#ifndef PTO_LIB_DEVICE_BUFFERS_H
#define PTO_LIB_DEVICE_BUFFERS_H

#include "pto/Device/Launch.h"

namespace mlir::pto {

/// One for each argument, and empty for a scalar.
template <typename Arguments>
std::vector<Buffer> getBuffers(const Arguments &arguments) {
  std::vector<Buffer> buffers;
  for (const auto &argument : arguments) {
    const auto *buffer = std::get_if<Buffer>(&argument);
    buffers.push_back(buffer ? *buffer : Buffer());
  }
  return buffers;
}

inline uintptr_t getBegin(const Buffer &buffer) {
  return reinterpret_cast<uintptr_t>(buffer.data);
}

inline uintptr_t getEnd(const Buffer &buffer) {
  return getBegin(buffer) + buffer.size;
}

/// Widens buffers that overlap to their union. Each keeps its pointer.
std::vector<Buffer> joinOverlapping(llvm::ArrayRef<Buffer> buffers);

/// Says where a host address is, as in "byte 64 of argument 1".
std::string describeAddress(llvm::ArrayRef<Buffer> buffers, uintptr_t address);

/// Bytes that a `noalias` argument shares with another, and that the kernel
/// therefore must not write.
struct ReadOnlyBytes {
  /// Completes a sentence about an op or an instruction that does.
  std::string describeWrite() const;

  uintptr_t begin, end;
  size_t noAliasArgument, otherArgument;
};

std::vector<ReadOnlyBytes>
findReadOnlyBytes(llvm::ArrayRef<Buffer> buffers,
                  llvm::function_ref<bool(size_t)> isNoAlias);

} // namespace mlir::pto

#endif // PTO_LIB_DEVICE_BUFFERS_H
