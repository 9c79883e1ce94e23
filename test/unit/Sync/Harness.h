//===- Harness.h - Parses, checks and simulates generated kernels ---------===//

#ifndef PTO_TEST_UNIT_SYNC_HARNESS_H
#define PTO_TEST_UNIT_SYNC_HARNESS_H

#include "Writer.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "pto/Simulator/Simulator.h"

#include <gtest/gtest.h>

namespace mlir::pto::test {

struct Launch {
  int64_t n = 1;
  int64_t m = 1;
  int64_t width = 8;
  int64_t p = 1;
  int64_t blockCount = 1;
  /// Which elements of `%bits` are 1.
  uint32_t bits = 0b0110'1001;
};

struct Outcome {
  sim::Report report;
  /// `%x` and `%z` afterwards.
  std::vector<float> memory;
};

class SyncTest : public testing::Test {
protected:
  SyncTest();

  /// `PTO_SYNC_PROGRAMS` and `PTO_SYNC_FIRST_SEED` widen or move the range.
  static std::vector<uint64_t> getSeeds(unsigned defaultCount);

  OwningOpRef<ModuleOp> parse(const Lines &lines);
  static std::string print(ModuleOp module);
  /// Runs passes given as text, as in `pto-verify-sync{strict}`.
  bool runPasses(ModuleOp module, const std::string &passes);
  static Outcome simulate(ModuleOp module, const Launch &launch,
                          sim::Order order = sim::Order::Explicit);

  MLIRContext context{MLIRContext::Threading::DISABLED};
  /// What the last `parse` or `runPasses` said, notes included.
  std::string diagnostics;

private:
  ScopedDiagnosticHandler handler;
};

} // namespace mlir::pto::test

#endif // PTO_TEST_UNIT_SYNC_HARNESS_H
