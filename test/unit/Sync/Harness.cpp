//===- Harness.cpp - Parses, checks and simulates generated kernels -------===//

#include "Harness.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/Transforms/Passes.h"

namespace mlir::pto::test {

SyncTest::SyncTest()
    : handler(&context, [this](Diagnostic &diagnostic) {
        llvm::raw_string_ostream stream(diagnostics);
        stream << diagnostic.getLocation() << ": " << diagnostic << "\n";
        for (Diagnostic &note : diagnostic.getNotes())
          stream << "  " << note.getLocation() << ": " << note << "\n";
      }) {
  context.loadDialect<PTODialect, affine::AffineDialect, arith::ArithDialect,
                      func::FuncDialect, math::MathDialect, scf::SCFDialect>();
  registerPTOPasses();
}

Oracle &SyncTest::useOracle() {
  if (!oracle)
    oracle = std::make_unique<Oracle>();
  return *oracle;
}

std::vector<uint64_t> SyncTest::getSeeds(unsigned defaultCount) {
  auto read = [](const char *name, uint64_t otherwise) {
    const char *text = std::getenv(name);
    return text ? std::strtoull(text, nullptr, 10) : otherwise;
  };
  std::vector<uint64_t> seeds(read("PTO_SYNC_PROGRAMS", defaultCount));
  std::iota(seeds.begin(), seeds.end(), read("PTO_SYNC_FIRST_SEED", 0));
  return seeds;
}

OwningOpRef<ModuleOp> SyncTest::parse(const Lines &lines) {
  diagnostics.clear();
  return parseSourceString<ModuleOp>(llvm::join(lines, "\n"), &context);
}

std::string SyncTest::print(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, OpPrintingFlags().assumeVerified());
  return text;
}

bool SyncTest::runPasses(ModuleOp module, const std::string &passes) {
  diagnostics.clear();
  PassManager manager(&context);
  return succeeded(parsePassPipeline(passes, manager)) &&
         succeeded(manager.run(module));
}

Outcome SyncTest::simulate(ModuleOp module, const Launch &launch,
                           sim::Order order) {
  size_t length = 512 * std::clamp<int64_t>(launch.width, 8, 4096);
  static std::vector<float> initial;
  while (initial.size() < 2 * length)
    initial.push_back(float(initial.size() * 7 % 1021) / 1024);
  Outcome outcome = {{}, {initial.begin(), initial.begin() + 2 * length}};
  std::array<int32_t, 1024> bits;
  for (auto [index, bit] : llvm::enumerate(bits))
    bit = launch.bits >> index % 32 & 1;
  bits[0] = launch.firstWord.value_or(bits[0]);

  sim::Options options;
  options.stepLimit = launch.stepLimit;
  // The kernels compute nothing of use, and only their order is in question.
  for (Check check : getAllChecks())
    if (check != Check::Assume &&
        !(check == Check::Overflow && launch.stopsAtOverflow))
      options.disabledChecks.insert(check);
  options.order = order;
  options.numBlocks = launch.blockCount;
  options.seed = launch.n;
  options.threads = 1;
  outcome.report = sim::simulate(
      module.lookupSymbol<func::FuncOp>("kernel"),
      {sim::Buffer{outcome.memory.data(), length * sizeof(float)},
       sim::Buffer{outcome.memory.data() + length, length * sizeof(float)},
       sim::Buffer{bits.data(), sizeof(bits)}, uint64_t(launch.n),
       uint64_t(launch.m), uint64_t(launch.width), uint64_t(launch.p),
       uint64_t(launch.byte), uint64_t(launch.word)},
      options);
  return outcome;
}

} // namespace mlir::pto::test
