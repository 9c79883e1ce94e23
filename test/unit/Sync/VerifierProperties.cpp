//===- VerifierProperties.cpp - The verifier against the simulator --------===//

#include "Harness.h"

#include "llvm/Support/Regex.h"

namespace mlir::pto::test {
namespace {

class VerifierProperties : public SyncTest {
protected:
  /// The synchronization fault that the simulator finds on `launch`, if any.
  static std::string findFault(ModuleOp module, const Launch &launch,
                               sim::Order order) {
    for (const sim::Fault &fault :
         simulate(module, launch, order).report.faults)
      if (StringRef(fault.message).contains("[sync-"))
        return fault.message;
    return "";
  }

  /// The same over arguments at which narrow arithmetic wraps.
  static std::string findFaultAtBoundaries(ModuleOp module) {
    Random random(0);
    auto pick = [&] {
      unsigned exponent =
          random.pick<unsigned>({0, 0, 2, 7, 7, 8, 15, 16, 31, 31, 32, 63});
      uint64_t power = uint64_t(1) << exponent;
      return int64_t((random.oneIn(2) ? power : -power) + random.below(7) - 3);
    };
    for (int64_t i = 0; i < 48; ++i) {
      Launch launch = {pick(), i % 7 - 1, i % 3 ? 8 : 5};
      launch.firstWord = pick();
      launch.byte = int8_t(pick());
      launch.word = int32_t(pick());
      if (std::string fault = findFault(module, launch, sim::Order::Explicit);
          !fault.empty())
        return llvm::formatv(
            "n={0} m={1} width={2} bits[0]={3} byte={4} word={5}: {6}",
            launch.n, launch.m, launch.width, *launch.firstWord, launch.byte,
            launch.word, fault);
    }
    return "";
  }

  /// The same over trip counts, branch values and block counts.
  std::string findAnyFault(ModuleOp module, sim::Order order) const {
    if (usesBoundaries)
      return findFaultAtBoundaries(module);
    auto kernel = module.lookupSymbol<func::FuncOp>("kernel");
    auto varies = [&](unsigned argument) {
      return !kernel.getArgument(argument).use_empty();
    };
    bool usesBlocks = print(module).find("get_block_num") != std::string::npos;
    for (int64_t n : counts)
      for (int64_t m = 0; m <= (varies(4) ? 3 : 0); ++m)
        for (int64_t p = 0; p <= varies(6); ++p)
          for (int64_t blocks = 1; blocks <= 1 + usesBlocks; ++blocks)
            if (std::string fault =
                    findFault(module,
                              {n, m, n % 2 ? 8 : 5, p, blocks,
                               uint32_t(0x9e3779b9 * (n + 9 * m))},
                              order);
                !fault.empty())
              return llvm::formatv("n={0} m={1} p={2} blocks={3}: {4}", n, m, p,
                                   blocks, fault);
    return "";
  }

  /// The launch that the first error gives as its example.
  Launch getExample() const {
    SmallVector<StringRef> match;
    llvm::Regex("for example with [^\n]*").match(diagnostics, &match);
    auto read = [&](const std::string &name, int64_t otherwise) {
      SmallVector<StringRef> number;
      return !match.empty() && llvm::Regex(name + " = (-?[0-9]+)")
                                   .match(match[0], &number)
                 ? std::stoll(number[1].str())
                 : otherwise;
    };
    Launch launch = {read("arg3", 1), read("arg4", 1), read("arg5", 8),
                     read("arg6", 1), read("block_num", 1)};
    launch.byte = read("arg7", 1);
    launch.word = read("arg8", 1);
    SmallVector<StringRef> loaded;
    if (usesBoundaries && llvm::Regex("with (-?[0-9]+) as the last value")
                              .match(diagnostics, &loaded))
      launch.firstWord = std::stoll(loaded[1].str());
    return launch;
  }

  /// The example does not say what memory holds.
  bool confirmsExample(ModuleOp module, sim::Order order) const {
    Launch launch = getExample();
    // The verifier knows how constants wrap.
    launch.stopsAtOverflow = false;
    launch.stepLimit *= 10;
    return llvm::any_of(llvm::seq(64u), [&](uint32_t i) {
      launch.bits = i < 2 ? -i : i * 0x9e3779b9;
      return !findFault(module, launch, order).empty();
    });
  }

  void compare(ModuleOp module, sim::Order order = sim::Order::Explicit) {
    bool isAccepted =
        runPasses(module, order == sim::Order::Explicit
                              ? "pto-verify-sync"
                              : "pto-verify-sync{tile-order=implicit}");
    if (isAccepted && !diagnostics.empty()) {
      ++numUnproven;
      if (std::getenv("PTO_SYNC_SHOW_UNPROVEN"))
        llvm::outs() << diagnostics << print(module);
    } else if (isAccepted) {
      ++numProved;
      EXPECT_EQ(findAnyFault(module, order), "") << "missed in\n"
                                                 << print(module);
    } else {
      ++numRefuted;
      EXPECT_TRUE(confirmsExample(module, order) ||
                  !findAnyFault(module, order).empty())
          << "false error\n"
          << diagnostics << print(module);
    }
  }

  void expectFewUnproven() const {
    unsigned total = numProved + numRefuted + numUnproven;
    llvm::outs() << total << " programs: " << numProved << " proved, "
                 << numRefuted << " refuted, " << numUnproven << " unproven\n";
    llvm::outs().flush();
    EXPECT_LT(100 * numUnproven, 3 * total);
  }

  OwningOpRef<ModuleOp> parseMutant(const Lines &legal, Random &random) {
    OwningOpRef<ModuleOp> module;
    while (!module) {
      Lines lines = legal;
      for (unsigned count = 1 + random.oneIn(4); count > 0; --count)
        mutate(lines, random);
      if (lines != legal)
        module = parse(lines);
    }
    return module;
  }

  /// The values of `%n` to simulate.
  std::vector<int64_t> counts = {0, 1, 2, 3, 4, 5, 6, 7, 13};
  bool usesBoundaries = false;
  unsigned numProved = 0, numRefuted = 0, numUnproven = 0;
};

class RingProperties : public VerifierProperties {
protected:
  Lines write(uint64_t seed, Random &random) {
    const RingForm &form = forms[seed % forms.size()];
    counts.clear();
    for (int64_t tiles = 0; tiles < 10; ++tiles)
      counts.push_back(form.countsRows && tiles ? 16 * tiles - tiles % 3 * 7
                                                : tiles);
    return writeRing(form, random);
  }

  std::vector<RingForm> forms = getAllRingForms();
};

TEST_F(RingProperties, ProvesEveryFormAndRefutesItsTwin) {
  for (uint64_t seed : getSeeds(forms.size())) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    Lines legal = write(seed, random);
    OwningOpRef<ModuleOp> module = parse(legal);
    ASSERT_TRUE(module) << diagnostics;
    ASSERT_EQ(findAnyFault(*module, sim::Order::Explicit), "")
        << print(*module);
    EXPECT_TRUE(runPasses(*module, "pto-verify-sync{strict}"))
        << diagnostics << print(*module);
    do
      module = parseMutant(legal, random);
    while (findAnyFault(*module, sim::Order::Explicit).empty());
    EXPECT_FALSE(runPasses(*module, "pto-verify-sync"))
        << diagnostics << print(*module);
  }
}

TEST_F(RingProperties, AgreesWithSimulatorOnMutants) {
  for (uint64_t seed : getSeeds(forms.size())) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(~seed);
    Lines legal = write(seed, random);
    compare(*parseMutant(legal, random));
  }
  expectFewUnproven();
}

TEST_F(VerifierProperties, AgreesWithSimulatorOnIntegerArithmetic) {
  usesBoundaries = true;
  for (uint64_t seed : getSeeds(500)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    Lines lines = writeIntegerProgram(random);
    OwningOpRef<ModuleOp> module = parse(lines);
    ASSERT_TRUE(module) << diagnostics << llvm::join(lines, "\n");
    compare(*module);
  }
  expectFewUnproven();
}

TEST_F(VerifierProperties, ProvesLegalPipelines) {
  for (uint64_t seed : getSeeds(200)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    OwningOpRef<ModuleOp> module = parse(writePipeline(random));
    ASSERT_TRUE(module) << diagnostics;
    compare(*module);
  }
  EXPECT_EQ(numRefuted, 0u);
  expectFewUnproven();
}

TEST_F(VerifierProperties, AgreesWithSimulatorOnMutatedPipelines) {
  for (uint64_t seed : getSeeds(400)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    Lines legal = writePipeline(random);
    compare(*parseMutant(legal, random));
  }
  expectFewUnproven();
}

/// These have the aliasing, events and `tsync` that pipelines lack. Dropping an
/// edge from a legal one leaves it on the edge of being legal.
TEST_F(VerifierProperties, AgreesWithSimulatorOnRandomPrograms) {
  for (uint64_t seed : getSeeds(100)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    bool isImplicit = seed % 3 == 0;
    Lines lines =
        writeRandomProgram(random, isImplicit ? Sync::Sparse : Sync::Events)
            .lines;
    for (std::string &line : lines)
      if (random.oneIn(8))
        line = llvm::Regex("^pto.tsync$| wait\\([^)]*\\)").sub("", line);
    OwningOpRef<ModuleOp> module = parse(lines);
    ASSERT_TRUE(module) << diagnostics;
    compare(*module,
            isImplicit ? sim::Order::ImplicitTiles : sim::Order::Explicit);
  }
  expectFewUnproven();
}

} // namespace
} // namespace mlir::pto::test
