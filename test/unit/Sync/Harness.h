//===- Harness.h - Parses, checks and simulates generated kernels ---------===//

#ifndef PTO_TEST_UNIT_SYNC_HARNESS_H
#define PTO_TEST_UNIT_SYNC_HARNESS_H

#include "Oracle.h"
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
  /// Overrides the first element of `%bits`.
  std::optional<int32_t> firstWord = {};
  int64_t byte = 1;
  int64_t word = 1;
  /// Otherwise integers wrap, as they do in compiled code.
  bool stopsAtOverflow = true;
  uint64_t stepLimit = 2'000'000;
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

  /// Has Z3 check the solver from now on, whatever the environment says.
  Oracle &useOracle();

private:
  ScopedDiagnosticHandler handler;
  std::unique_ptr<Oracle> oracle = Oracle::createIfRequested();
};

} // namespace mlir::pto::test

#endif // PTO_TEST_UNIT_SYNC_HARNESS_H
