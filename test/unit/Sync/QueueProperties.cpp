//===- QueueProperties.cpp - Kernels with queues against the simulator ----===//

#include "Harness.h"
#include "QueuePrograms.h"
#include "pto/Dialect/PTO/Analysis/QueueOrdering.h"
#include "llvm/Support/Regex.h"

namespace mlir::pto::test {
namespace {

constexpr QueueLayout kLayout = {.size = 4};

struct QueueLaunch {
  int64_t n = 1, m = 1, p = 1, blockCount = 1;
  /// `%bits` holds these, over and over.
  std::vector<int32_t> bits = {1};
  /// If not empty, only these run.
  std::vector<uint64_t> blocks = {};
};

/// The first group of each match.
std::vector<std::string> findAll(StringRef pattern, StringRef text) {
  std::vector<std::string> found;
  llvm::Regex regex(pattern);
  for (SmallVector<StringRef> match; regex.match(text, &match);
       text = text.drop_front(match[0].end() - text.begin()))
    found.push_back(match[1].str());
  return found;
}

class QueueProperties : public SyncTest {
protected:
  static Outcome simulate(ModuleOp module, const QueueLaunch &launch,
                          sim::Order order) {
    // The bits of -3 to 3 as f16.
    constexpr uint16_t kNumbers[] = {0xc200, 0xc000, 0xbc00, 0,
                                     0x3c00, 0x4000, 0x4200};
    std::vector<uint16_t> input(kLayout.getInputLength());
    for (auto [index, element] : llvm::enumerate(input))
      element = kNumbers[index * index / 3 % std::size(kNumbers)];
    std::vector<int32_t> bits(QueueLayout::kNumBits);
    for (auto [index, element] : llvm::enumerate(bits))
      element = launch.bits[index % launch.bits.size()];
    std::vector<float> slots(kLayout.getSlotsLength());
    std::vector<uint16_t> scratch(kLayout.getScratchLength());
    Outcome outcome = {{}, std::vector<float>(kLayout.getOutputLength())};
    auto pass = [](auto &array) {
      return sim::Buffer{array.data(), array.size() * sizeof(array[0])};
    };

    sim::Options options;
    for (Check check : getAllChecks())
      options.disabledChecks.insert(check);
    options.order = order;
    options.numBlocks = launch.blockCount;
    options.onlyBlocks = launch.blocks;
    options.seed = launch.n;
    options.threads = 1;
    outcome.report =
        sim::simulate(module.lookupSymbol<func::FuncOp>("kernel"),
                      {pass(slots), pass(input), pass(outcome.memory),
                       pass(scratch), pass(bits), uint64_t(launch.n),
                       uint64_t(launch.m), uint64_t(launch.p)},
                      options);
    return outcome;
  }

  static std::string findFaults(ModuleOp module, const QueueLaunch &launch,
                                sim::Order order) {
    std::string messages;
    for (const sim::Fault &fault :
         simulate(module, launch, order).report.faults)
      messages += fault.message + "\n";
    return messages;
  }

  /// No steps, fewer than any lag, and more than any queue is deep.
  static std::vector<QueueLaunch> getLaunches() {
    return {{0, 1, 1, 1, {0}},
            {-1, 3, 1, 1, {0, 1}},
            {1, 1, 1, 1, {1, 0, 0}},
            {1, 2, 0},
            {2, 0},
            {2, 3, 1, 2, {0, 1, 2}},
            {3, 1, 0, 1, {0, 0, 0, 0, 1}},
            {4, 1, 1, 1, {2}},
            {5, 2, 1, 1, {1, 0, 3}},
            {7, 1, 0, 1, {3, 2, 1}},
            {10, 1, 1, 1, {4}},
            {23, 1, 1, 1, {1, 1, 1, 1, 7}}};
  }

  static std::string findAnyFault(ModuleOp module, sim::Order order) {
    for (const QueueLaunch &launch : getLaunches())
      if (std::string faults = findFaults(module, launch, order);
          !faults.empty())
        return llvm::formatv("n={0} m={1} p={2}: {3}", launch.n, launch.m,
                             launch.p, faults);
    return "";
  }

  /// The first of these on any core ends a run, so of two, either may show.
  static bool isAboutSlot(StringRef message) {
    return llvm::Regex("holds none|has been freed|after its slot is freed")
        .match(message);
  }

  /// Whether the launch that `error` gives as its example has a fault with its
  /// tag. The example does not say where in memory the values that it loads
  /// are.
  static bool isConfirmed(StringRef error, ModuleOp module, sim::Order order) {
    std::string example =
        llvm::join(findAll("for example with ([^\n]*)", error), "");
    auto read = [&](const std::string &name) -> int64_t {
      std::vector<std::string> values =
          findAll(name + " = (-?[0-9]+)", example);
      return values.empty() ? 1 : std::stoll(values[0]);
    };
    QueueLaunch launch = {read("arg5"), read("arg6"), read("arg7"),
                          read("block_num")};
    if (StringRef(example).contains("block_idx"))
      launch.blocks = {uint64_t(read("block_idx"))};
    std::vector<int32_t> choices;
    for (const std::string &value : findAll("with (-?[0-9]+) as the", error))
      choices.push_back(std::stoi(value));
    unsigned numTries = choices.empty() ? 1 : 256;
    choices.insert(choices.end(), {0, 1, 2, 3});
    constexpr StringLiteral kTag = "\\[(sync-[a-z-]+)\\]";
    Random random(0);
    return llvm::any_of(llvm::seq(numTries), [&](unsigned attempt) {
      launch.bits.resize(attempt < choices.size() ? 1 : 11);
      for (int32_t &value : launch.bits)
        value =
            attempt < choices.size() ? choices[attempt] : random.pick(choices);
      std::string faults = findFaults(module, launch, order);
      return llvm::is_contained(findAll(kTag, faults),
                                findAll(kTag, error).at(0)) ||
             (isAboutSlot(error) && isAboutSlot(faults));
    });
  }

  bool verify(ModuleOp module, sim::Order order) {
    diagnostics.clear();
    if (order == sim::Order::Program)
      return succeeded(
          verifyQueues(module.lookupSymbol<func::FuncOp>("kernel")));
    return runPasses(module, order == sim::Order::Explicit
                                 ? "pto-verify-sync"
                                 : "pto-verify-sync{tile-order=implicit}");
  }

  void compare(ModuleOp module, sim::Order order) {
    bool isAccepted = verify(module, order);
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
      for (const std::string &error :
           findAll("(loc[^\n]*\n(  [^\n]*\n)*)", diagnostics))
        EXPECT_TRUE(isConfirmed(error, module, order))
            << "false error\n"
            << error << print(module);
    }
  }

  void expectFewUnproven(unsigned percent) const {
    unsigned total = numProved + numRefuted + numUnproven;
    llvm::outs() << total << " programs: " << numProved << " proved, "
                 << numRefuted << " refuted, " << numUnproven << " unproven\n";
    llvm::outs().flush();
    EXPECT_LT(100 * numUnproven, percent * total);
  }

  unsigned numProved = 0, numRefuted = 0, numUnproven = 0;
};

/// Two in three have slips, and one in four is checked with implicit order.
TEST_F(QueueProperties, VerifierAgreesWithSimulator) {
  for (uint64_t seed : getSeeds(200)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    bool isRight = seed % 3 == 0, isImplicit = seed % 4 == 0;
    OwningOpRef<ModuleOp> module =
        parse(isRight ? writeQueueProgram(random, kLayout)
                      : writeFaultyQueueProgram(random, kLayout));
    ASSERT_TRUE(module) << diagnostics;
    unsigned refutedBefore = numRefuted;
    compare(*module,
            isImplicit ? sim::Order::ImplicitTiles : sim::Order::Program);
    if (isRight && !isImplicit)
      EXPECT_EQ(numRefuted, refutedBefore) << diagnostics;
  }
  expectFewUnproven(2);
}

TEST_F(QueueProperties, InsertionKeepsProgramOrder) {
  for (uint64_t seed : getSeeds(40)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    OwningOpRef<ModuleOp> input = parse(writeQueueProgram(random, kLayout));
    OwningOpRef<ModuleOp> module = input->clone();
    std::string target = "{target=" + random.pick({"cpu", "a2a3", "a5"});
    std::string passes = "pto-insert-sync" + target + "}";
    if (random.oneIn(2))
      passes += ",pto-remove-redundant-sync" + target + "}";
    ASSERT_TRUE(runPasses(*module, passes)) << diagnostics << print(*input);
    EXPECT_TRUE(runPasses(*module, "pto-verify-sync" + target + " strict}"))
        << diagnostics << print(*module);
    for (const QueueLaunch &launch : getLaunches()) {
      Outcome outcome = simulate(*module, launch, sim::Order::Explicit);
      ASSERT_TRUE(outcome.report.faults.empty())
          << outcome.report.faults[0].message << print(*module);
      ASSERT_EQ(outcome.memory,
                simulate(*input, launch, sim::Order::Program).memory);
    }
  }
}

/// With all of one flag gone, the flags that are left still pair.
TEST_F(QueueProperties, VerifierAgreesWithSimulatorOnFlags) {
  for (uint64_t seed : getSeeds(40)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(~seed);
    OwningOpRef<ModuleOp> module = parse(writeQueueProgram(random, kLayout));
    ASSERT_TRUE(runPasses(*module, "pto-insert-sync")) << diagnostics;
    std::string text = print(*module);
    std::string flag = random.pick(findAll("(_flag\\[[^\n]*)", text));
    Lines lines;
    for (StringRef line : llvm::split(text, '\n'))
      if (!line.contains(flag))
        lines.push_back(line.str());
    compare(*parse(lines), sim::Order::Explicit);
  }
  expectFewUnproven(10);
}

} // namespace
} // namespace mlir::pto::test
