//===- UpstreamProperties.cpp - Upstream's passes keep a kernel's meaning -===//

#include "Harness.h"

#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::pto::test {
namespace {

class UpstreamProperties : public SyncTest {
protected:
  UpstreamProperties() {
    DialectRegistry registry;
    func::registerInlinerExtension(registry);
    context.appendDialectRegistry(registry);
    registerTransformsPasses();
  }

  /// Unrolls one loop, if there is one. Upstream's remainder loop is right only
  /// if the bounds are in order, so they are put in order first.
  static void unroll(ModuleOp module, Random &random) {
    std::vector<scf::ForOp> loops;
    module.walk([&](scf::ForOp loop) { loops.push_back(loop); });
    if (loops.empty())
      return;
    scf::ForOp loop = random.pick(loops);
    ImplicitLocOpBuilder b(loop.getLoc(), loop);
    loop.setUpperBound(b.createOrFold<arith::MaxSIOp>(loop.getLowerBound(),
                                                      loop.getUpperBound()));
    (void)loopUnrollByFactor(loop, 2 + random.below(2));
  }

  enum class Verdict { Proved, Unproven, Faulty };

  Verdict judge(ModuleOp module, const std::string &options = "") {
    if (!runPasses(module, "pto-verify-sync" + options))
      return Verdict::Faulty;
    return StringRef(diagnostics).contains("[sync-unproven]")
               ? Verdict::Unproven
               : Verdict::Proved;
  }

  void check(const Lines &lines, Random &random) {
    OwningOpRef<ModuleOp> before = parse(lines);
    if (!before)
      return;
    OwningOpRef<ModuleOp> after = before->clone();
    std::string history;
    for (unsigned steps = 1 + random.below(4); steps > 0; --steps) {
      std::string step = random.pick({"canonicalize", "cse", "inline",
                                      "loop-invariant-code-motion", "unroll"});
      history += step + " ";
      if (step == "unroll")
        unroll(*after, random);
      else
        ASSERT_TRUE(runPasses(*after, step)) << history << diagnostics;
    }
    SCOPED_TRACE(history + "\n" + print(*before) + print(*after));
    ASSERT_TRUE(succeeded(verify(*after))) << diagnostics;

    Verdict verdict = judge(*before);
    std::string reasons = diagnostics;
    // The bounds of a remainder loop can be more than the solver decides, but
    // it must never decide the other way.
    bool isUnrolled = StringRef(history).contains("unroll");
    Verdict later = judge(*after, isUnrolled ? "{work-limit=2000}" : "");
    ASSERT_TRUE(later == verdict || (isUnrolled && later == Verdict::Unproven))
        << reasons << "and then\n"
        << diagnostics;
    ++verdicts[verdict];

    // Only a kernel that is proved has one result under its own flags.
    sim::Order order =
        verdict == Verdict::Proved ? sim::Order::Explicit : sim::Order::Program;
    for (Launch launch :
         {Launch{0, 0, 8, 0}, Launch{1, 2, 5, 0}, Launch{5, 3, 8, 1, 2}}) {
      Outcome expected = simulate(*before, launch, order);
      Outcome actual = simulate(*after, launch, order);
      if (!expected.report.faults.empty())
        continue;
      ASSERT_TRUE(actual.report.faults.empty())
          << actual.report.faults[0].message;
      ASSERT_EQ(std::memcmp(actual.memory.data(), expected.memory.data(),
                            expected.memory.size() * sizeof(float)),
                0);
    }
  }

  void checkSeeds(unsigned count, function_ref<Lines(Random &)> write) {
    for (uint64_t seed : getSeeds(count)) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      Random random(seed);
      check(write(random), random);
    }
    EXPECT_GT(verdicts[Verdict::Proved], 0u);
    EXPECT_GT(verdicts[Verdict::Faulty], 0u);
  }

  std::map<Verdict, unsigned> verdicts;
};

TEST_F(UpstreamProperties, RandomPrograms) {
  checkSeeds(80, [&](Random &random) {
    bool hasEvents = random.oneIn(2);
    Lines lines =
        writeRandomProgram(random, hasEvents ? Sync::Events : Sync::Sparse)
            .lines;
    OwningOpRef<ModuleOp> module = parse(lines);
    if (!hasEvents && random.oneIn(2) && runPasses(*module, "pto-insert-sync"))
      return Lines{print(*module)};
    return lines;
  });
}

TEST_F(UpstreamProperties, Pipelines) {
  checkSeeds(50, [](Random &random) {
    Lines lines = writePipeline(random);
    if (random.oneIn(2))
      mutate(lines, random);
    return lines;
  });
}

} // namespace
} // namespace mlir::pto::test
