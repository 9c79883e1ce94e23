//===- RewriteProperties.cpp - The sync passes against the simulator ------===//

#include "Harness.h"

#include "llvm/Support/Regex.h"

#include <gmock/gmock.h>

namespace mlir::pto::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class RewriteProperties : public SyncTest {
protected:
  /// Runs `pass`, whose output must verify, run clean, compute what program
  /// order computes, and stay as it is under a second run.
  void check(ModuleOp module, const std::string &pass,
             const std::string &target) {
    SCOPED_TRACE(pass + " for " + target);
    OwningOpRef<ModuleOp> input = module.clone();
    std::string option = "{target=" + target;
    ASSERT_TRUE(runPasses(module, pass + option + "}"))
        << diagnostics << print(*input);
    std::string output = print(module);
    ASSERT_TRUE(runPasses(module, "pto-verify-sync" + option + " strict}"))
        << diagnostics << output;
    for (Launch launch :
         {Launch{0, 0, 8, 0}, Launch{0, 2}, Launch{1, 2, 5, 0}, Launch{2, 1},
          Launch{5, 3, 8, 0, 2}, Launch{4, 2, 8, 1, 1, 0b1101}}) {
      Outcome outcome = simulate(module, launch);
      ASSERT_TRUE(outcome.report.faults.empty())
          << outcome.report.faults[0].message << output;
      std::vector<float> expected =
          simulate(*input, launch, sim::Order::Program).memory;
      ASSERT_EQ(std::memcmp(outcome.memory.data(), expected.data(),
                            expected.size() * sizeof(float)),
                0)
          << output;
    }
    ASSERT_TRUE(runPasses(module, pass + option + "}")) << diagnostics;
    ASSERT_EQ(print(module), output);
  }

  static std::vector<std::string> getTargets(const RandomProgram &program) {
    if (program.fitsHardware)
      return {"cpu", "a2a3", "a5"};
    return {"cpu"};
  }
};

TEST_F(RewriteProperties, InsertionMakesRandomProgramsLegal) {
  for (uint64_t seed : getSeeds(200)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    RandomProgram program = writeRandomProgram(random, Sync::Sparse);
    for (const std::string &target : getTargets(program)) {
      OwningOpRef<ModuleOp> module = parse(program.lines);
      ASSERT_TRUE(module) << diagnostics;
      check(*module, "pto-insert-sync", target);
    }
  }
}

TEST_F(RewriteProperties, InsertionMakesRingsLegal) {
  std::vector<RingForm> forms = getAllRingForms();
  for (uint64_t seed : getSeeds(20)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    Lines lines = writeRing(random.pick(forms), random);
    llvm::erase_if(lines,
                   [](StringRef line) { return line.contains("_flag["); });
    check(*parse(lines), "pto-insert-sync", "a5");
  }
}

/// These have affine loops, `scf.forall`, and counters of every width.
TEST_F(RewriteProperties, InsertionOrdersEveryKindOfLoop) {
  for (uint64_t seed : getSeeds(100)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    Lines lines = writeIntegerProgram(random);
    llvm::erase_if(lines, [](StringRef line) {
      return line.contains("_flag[") || line.contains("pto.barrier");
    });
    OwningOpRef<ModuleOp> module = parse(lines);
    ASSERT_TRUE(module) << diagnostics;
    EXPECT_TRUE(runPasses(
        *module,
        "pto-insert-sync{target=a2a3},pto-verify-sync{target=a2a3 strict}"))
        << diagnostics << print(*module);
  }
}

/// This program takes an access through so many states that they are merged.
TEST_F(RewriteProperties, InsertionSurvivesMergedStates) {
  Random random(5854);
  check(*parse(writeRandomProgram(random, Sync::Sparse).lines),
        "pto-insert-sync", "cpu");
}

TEST_F(RewriteProperties, InsertionMatchesHandWrittenPipelines) {
  for (uint64_t seed : getSeeds(100)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    Lines lines = writePipeline(random);
    OwningOpRef<ModuleOp> byHand = parse(lines);
    llvm::erase_if(lines,
                   [](StringRef line) { return line.contains("_flag["); });
    OwningOpRef<ModuleOp> module = parse(lines);
    check(*module, "pto-insert-sync", "a5");
    EXPECT_THAT(print(*module), Not(HasSubstr("PIPE_ALL")));
    for (Launch launch : {Launch{13, 3}, Launch{8, 2}})
      EXPECT_LE(simulate(*module, launch).report.modelledCycles,
                simulate(*byHand, launch).report.modelledCycles * 1.02)
          << print(*module);
  }
}

TEST_F(RewriteProperties, EventsBecomeFlags) {
  for (uint64_t seed : getSeeds(100)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    RandomProgram program = writeRandomProgram(random, Sync::Events);
    OwningOpRef<ModuleOp> module = parse(program.lines);
    ASSERT_TRUE(module) << diagnostics;
    check(*module, "pto-events-to-flags", random.pick(getTargets(program)));
    EXPECT_THAT(print(*module), Not(testing::AnyOf(HasSubstr("pto.event"),
                                                   HasSubstr("tsync"))));
  }
}

TEST_F(RewriteProperties, RemovalKeepsProgramsLegal) {
  for (uint64_t seed : getSeeds(100)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    RandomProgram program = writeRandomProgram(random, Sync::Sparse);
    OwningOpRef<ModuleOp> module = parse(program.lines);
    std::string target = random.pick(getTargets(program));
    ASSERT_TRUE(runPasses(*module, "pto-insert-sync{target=" + target + "}"))
        << diagnostics;
    check(*module, "pto-remove-redundant-sync", target);
  }
}

/// Up to a dozen more flags are held across the pipeline, to crowd its own.
TEST_F(RewriteProperties, AssignedIdsFitAndKeepProgramsLegal) {
  for (uint64_t seed : getSeeds(100)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    Lines lines = writePipeline(random);
    auto isFlag = [](StringRef line) { return line.contains("_flag["); };
    size_t first = llvm::find_if(lines, isFlag) - lines.begin();
    size_t last = llvm::find(lines, "return") - lines.begin();
    std::string example = random.pick({lines[first], lines[last - 1]});
    std::string pipes =
        StringRef(example).split('[').second.rsplit(',').first.str();
    for (unsigned i = random.below(13); i > 0; --i) {
      std::string flag = "_flag[" + pipes +
                         (i % 2 ? ", \"EVENT_ID" : ", \"EXTRA_") +
                         std::to_string(10 * i) + "\"]";
      lines.insert(lines.begin() + last, "pto.wait" + flag);
      lines.insert(lines.begin() + first, "pto.set" + flag);
      last += 2;
    }
    OwningOpRef<ModuleOp> module = parse(lines);
    ASSERT_TRUE(module) << diagnostics;
    check(*module, "pto-assign-event-ids", "a5");
    EXPECT_FALSE(llvm::Regex("EXTRA|SLOT").match(print(*module)));
  }
}

} // namespace
} // namespace mlir::pto::test
