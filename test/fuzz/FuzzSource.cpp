//===- FuzzSource.cpp - Fuzzes the parser and all that takes its IR ------===//

#include "pto/Dialect/PTO/IR/Kernels.h"
#include "pto/Dialect/PTO/Transforms/Passes.h"
#include "pto/Pipelines/Compile.h"
#include "pto/Pipelines/Parse.h"
#include "pto/Pipelines/Registration.h"
#include "pto/Simulator/Simulator.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"

#include <random>

using namespace mlir;

extern "C" size_t LLVMFuzzerMutate(char *data, size_t size, size_t maxSize);

static bool isWordCharacter(char c) {
  return llvm::isAlnum(c) || StringRef("%!@_.").contains(c);
}

static SmallVector<StringRef> findRuns(StringRef text, bool (*belongs)(char)) {
  SmallVector<StringRef> runs;
  while (!(text = text.drop_until(belongs)).empty()) {
    runs.push_back(text.take_while(belongs));
    text = text.drop_front(runs.back().size());
  }
  return runs;
}

/// Changed bytes seldom get past the parser, so most changes are to whole
/// lines, words and numbers.
static std::string mutate(StringRef text, std::minstd_rand &random) {
  auto pick = [&](ArrayRef<StringRef> choices) {
    return choices.empty() ? text : choices[random() % choices.size()];
  };
  auto replace = [&](StringRef part, const Twine &with) {
    size_t at = part.data() - text.data();
    return (text.take_front(at) + with + text.drop_front(at + part.size()))
        .str();
  };
  auto replaceAll = [&](StringRef part, StringRef with) {
    return part.empty() ? text.str()
                        : llvm::join(llvm::split(text, part), with);
  };
  auto lines = findRuns(text, [](char c) { return c != '\n'; });
  StringRef number =
      pick({"0", "1", "2", "3", "7", "8", "16", "24", "32", "48", "64", "128",
            "192", "1024", "65536", "-1", "2147483648", "9223372036854775807"});
  SmallVector<StringRef> types = {"f32", "f16", "bf16", "i32",      "i16",
                                  "i8",  "i1",  "i64",  "f8E4M3FN", "f4E2M1FN"};

  switch (random() % 8) {
  case 0:
    return replace(pick(lines), "");
  case 1:
    return replace(pick(lines).take_front(0), pick(lines) + "\n");
  case 2:
    return replace(pick(findRuns(text, llvm::isDigit)), number);
  case 3:
    return replaceAll(pick({"16", "32", "64", "128", "256"}), number);
  case 4:
    return replaceAll(pick(types), pick(types));
  default: {
    SmallVector<StringRef> words = findRuns(text, isWordCharacter);
    StringRef word = pick(words);
    llvm::erase_if(words, [&](StringRef other) { return other[0] != word[0]; });
    return replace(word, pick(words));
  }
  }
}

extern "C" size_t LLVMFuzzerCustomMutator(char *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || random() % 4 == 0)
    return LLVMFuzzerMutate(data, size, maxSize);
  return mutate({data, size}, random).copy(data, maxSize);
}

static void simulate(func::FuncOp kernel) {
  std::vector<uint8_t> memory(1 << 18);
  SmallVector<pto::sim::Argument> arguments;
  for (Type type : kernel.getArgumentTypes()) {
    if (type.isIntOrIndexOrFloat())
      arguments.emplace_back(uint64_t{64});
    else
      arguments.emplace_back(pto::sim::Buffer{memory.data(), memory.size()});
  }
  pto::sim::simulate(kernel, arguments, {.stepLimit = 3000, .threads = 1});
}

static void rewriteSync(ModuleOp module, size_t choice) {
  using Create = std::unique_ptr<Pass> (*)();
  const Create passes[] = {pto::createInsertSync, pto::createEventsToFlags,
                           pto::createRemoveRedundantSync,
                           pto::createAssignEventIds};
  PassManager manager(module.getContext());
  manager.addPass(passes[choice % std::size(passes)]());
  (void)manager.run(module);
}

static void compile(ModuleOp module, StringRef chip, pto::OutputFormat format) {
  (void)pto::compile(module, {.sync = pto::SyncMode::Ignore,
                              .lowering = {.chip = chip.str()},
                              .format = format});
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  DialectRegistry registry;
  pto::registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});

  // The line in front keeps the input from MLIR's own bytecode reader.
  std::string text = "\n" + std::string(data, size);
  llvm::SourceMgr sourceMgr;
  OwningOpRef<ModuleOp> module =
      pto::parseSource({text, "input"}, sourceMgr, ParserConfig(&context));
  if (!module)
    return 0;
  module->print(llvm::nulls());
  (void)pto::verifySync(*module);

  // The size picks one of the slower steps, so that a finding repeats.
  switch (size % 5) {
  case 0:
    for (func::FuncOp kernel : pto::findKernels(*module))
      simulate(kernel);
    break;
  case 1:
    rewriteSync(*module, size / 5);
    break;
  case 2:
    compile(*module, "gfx942", pto::OutputFormat::MLIR);
    break;
  case 3:
    compile(*module, "gfx950", pto::OutputFormat::MLIR);
    break;
  default:
    compile(*module, "gfx950", pto::OutputFormat::Assembly);
  }
  return 0;
}
