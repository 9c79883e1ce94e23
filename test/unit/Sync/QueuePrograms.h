//===- QueuePrograms.h - Writes random kernels with queues ----------------===//

#ifndef PTO_TEST_UNIT_SYNC_QUEUEPROGRAMS_H
#define PTO_TEST_UNIT_SYNC_QUEUEPROGRAMS_H

#include "Writer.h"

namespace mlir::pto::test {

/// The kernels work on square tiles, and all have the same arguments:
///
///     @kernel(%slots: f32 array, %a: f16 array, %y: f32 array,
///             %scratch: f16 array, %bits: i32 array, %n, %m: index, %p: i1)
///
/// They run about `%n` steps in each of `%m` rounds, which the blocks may
/// share out; a kernel that reads no block index is for one block. If `%a`
/// holds integers from -3 to 3 and `%bits` from 0 to 3, every value that
/// reaches `%y` is an exact integer.
struct QueueLayout {
  /// An array holds tiles for so many steps and rounds. Windows past those are
  /// clipped.
  static constexpr unsigned kSteps = 14, kRounds = 3;
  static constexpr unsigned kMaxQueues = 3;
  static constexpr unsigned kNumBits = 256;

  // In elements.
  size_t getPlaneLength() const { return kSteps * kRounds * size * size; }
  size_t getSlotsLength() const { return kMaxQueues * 8 * size * size; }
  size_t getInputLength() const { return getPlaneLength(); }
  size_t getOutputLength() const { return 2 * kMaxQueues * getPlaneLength(); }
  size_t getScratchLength() const { return kMaxQueues * getPlaneLength(); }

  /// The side of a tile; even, and at most 32.
  unsigned size = 32;
};

/// A kernel with one to three queues and no flags, which is right for all
/// arguments if each core runs in program order.
Lines writeQueueProgram(Random &random, QueueLayout layout = {});

/// The same with one or two slips, which need not do harm.
Lines writeFaultyQueueProgram(Random &random, QueueLayout layout = {});

} // namespace mlir::pto::test

#endif // PTO_TEST_UNIT_SYNC_QUEUEPROGRAMS_H
