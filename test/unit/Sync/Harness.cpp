//===- Harness.cpp - Parses, checks and simulates generated kernels -------===//

#include "Harness.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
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
  context.loadDialect<PTODialect, arith::ArithDialect, func::FuncDialect,
                      scf::SCFDialect>();
  registerPTOPasses();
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
  size_t length = 512 * std::max<int64_t>(launch.width, 8);
  Outcome outcome = {{}, std::vector<float>(2 * length)};
  for (auto [index, element] : llvm::enumerate(outcome.memory))
    element = float(index * 7 % 1021) / 1024;
  std::array<int32_t, 1024> bits;
  for (auto [index, bit] : llvm::enumerate(bits))
    bit = launch.bits >> index % 32 & 1;

  sim::Options options;
  options.order = order;
  options.numBlocks = launch.blockCount;
  options.seed = launch.n;
  options.threads = 1;
  outcome.report = sim::simulate(
      module.lookupSymbol<func::FuncOp>("kernel"),
      {sim::Buffer{outcome.memory.data(), length * sizeof(float)},
       sim::Buffer{outcome.memory.data() + length, length * sizeof(float)},
       sim::Buffer{bits.data(), sizeof(bits)}, uint64_t(launch.n),
       uint64_t(launch.m), uint64_t(launch.width), uint64_t(launch.p)},
      options);
  return outcome;
}

} // namespace mlir::pto::test
