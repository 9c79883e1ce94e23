//===- QueueProperties.cpp - Compiled queues against simulated ones -------===//
//
// PTO_QUEUE_PROGRAMS says how many random kernels to take, and PTO_QUEUE_FIRST
// the seed of the first.
//
//===----------------------------------------------------------------------===//

#include "../Sync/QueuePrograms.h"

#include "pto/Pipelines/Compile.h"
#include "pto/Pipelines/Registration.h"
#include "pto/Runtime/Device.h"
#include "pto/Simulator/Device.h"

#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::test;

static unsigned getSetting(const char *name, unsigned otherwise) {
  const char *text = std::getenv(name);
  return text ? std::stoul(text) : otherwise;
}

template <typename T>
static Buffer toBuffer(std::vector<T> &array) {
  return {array.data(), array.size() * sizeof(T)};
}

static ScalarBytes toBytes(uint64_t number, unsigned size) {
  ScalarBytes bytes;
  for (; bytes.size() < size; number >>= 8)
    bytes.push_back(number & 0xff);
  return bytes;
}

namespace {
/// The arguments of one launch, with poisoned outputs.
struct Launch {
  Launch(Random &random, QueueLayout layout)
      : slots(layout.getSlotsLength()), y(layout.getOutputLength(), 0xcdcdcdcd),
        a(layout.getInputLength()), scratch(layout.getScratchLength(), 0xcdcd),
        bits(QueueLayout::kNumBits), m(1 + random.below(QueueLayout::kRounds)),
        p(!random.oneIn(3)) {
    // The integers from -3 to 3 in f16.
    for (uint16_t &element : a)
      element = random.pick<uint16_t>(
          {0xc200, 0xc000, 0xbc00, 0, 0x3c00, 0x4000, 0x4200});
    for (uint32_t &element : bits)
      element = random.below(4);
  }

  std::string run(Device &device, const Executable &executable,
                  const Signature &signature, const LaunchOptions &options) {
    std::vector<KernelArgument> arguments = {
        toBuffer(slots), toBuffer(a),   toBuffer(y),   toBuffer(scratch),
        toBuffer(bits),  toBytes(n, 8), toBytes(m, 8), toBytes(p, 1)};
    std::string error = toString(
        device.run(executable, signature, arguments, options).takeError());
    // The sign of a zero product is unspecified.
    llvm::replace(y, 0x80000000U, 0U);
    llvm::replace(scratch, uint16_t(0x8000), uint16_t(0));
    return error;
  }

  std::vector<uint32_t> slots, y;
  std::vector<uint16_t> a, scratch;
  std::vector<uint32_t> bits;
  int64_t n = 0, m;
  bool p;
};
} // namespace

/// Returns whether the cores got a fixed order.
static bool checkProgram(MLIRContext &context, unsigned seed) {
  Random random(seed);
  QueueLayout layout = {seed % 8 == 0 ? 32U : 16U};
  std::string text = llvm::join(writeQueueProgram(random, layout), "\n");
  SCOPED_TRACE("seed " + std::to_string(seed) +
               (std::getenv("PTO_QUEUE_FIRST") ? "\n" + text : ""));

  bool isFixed = false;
  std::string errors;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    isFixed |= StringRef(diagnostic.str()).contains("one fixed order");
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      errors += diagnostic.str() + "\n";
  });
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(text, &context);
  CompileOptions options;
  options.lowering.chip = seed % 4 == 1 ? "gfx942" : "gfx950";
  options.lowering.remarks = true;
  FailureOr<std::string> code = compile(*module, options);
  if (failed(code)) {
    ADD_FAILURE() << errors;
    return false;
  }
  emu::CodeObject object = llvm::cantFail(emu::CodeObject::load(*code));
  sim::KernelIR ir(selectKernel(*module), sim::Order::Program);

  // The short ones end within a prologue, and the long one fills any queue.
  for (int64_t n : {int(random.below(3)) - 1, int(random.below(3)) + 2, 11}) {
    Launch simulated(random, layout);
    simulated.n = n;
    Launch emulated = simulated;
    LaunchOptions launch = {.threads = 1};
    launch.seed = seed;
    launch.grid[0] = StringRef(text).contains("get_block_idx") ? 2 : 1;
    EXPECT_EQ(
        simulated.run(*createSimulatorDevice(), ir, ir.getSignature(), launch),
        "");
    EXPECT_EQ(emulated.run(*createEmulatorDevice(), object, ir.getSignature(),
                           launch),
              "");
    EXPECT_TRUE(emulated.y == simulated.y &&
                emulated.scratch == simulated.scratch)
        << "n = " << n << ", m = " << simulated.m << ", p = " << simulated.p;
  }
  return isFixed;
}

TEST(QueueProperties, TheEmulatorAgreesWithTheSimulator) {
  DialectRegistry registry;
  registerDialects(registry);
  unsigned first = getSetting("PTO_QUEUE_FIRST", 0),
           count = getSetting("PTO_QUEUE_PROGRAMS", 24);
  unsigned numFixed = 0;
  for (unsigned seed = first; seed < first + count; ++seed) {
    MLIRContext context(registry, MLIRContext::Threading::DISABLED);
    numFixed += checkProgram(context, seed);
  }
  llvm::outs() << numFixed << " of " << count
               << " kernels have a fixed order\n";
  if (count >= 24) {
    EXPECT_GT(numFixed, count / 2);
    EXPECT_LT(numFixed, count) << "none takes turns at run time";
  }
}
