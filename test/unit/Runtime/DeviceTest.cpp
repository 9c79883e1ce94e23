//===- DeviceTest.cpp - One launch on the emulator and the simulator ------===//

#include "pto/Runtime/Device.h"
#include "pto/Pipelines/Compile.h"
#include "pto/Pipelines/Registration.h"
#include "pto/Simulator/Device.h"

#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>
#include <numeric>

using namespace mlir;
using namespace mlir::pto;

namespace {

/// Each block copies one element.
constexpr StringLiteral kCopy = R"mlir(
  func.func @copy(%from: !pto.ptr<i32>, %to: !pto.ptr<i32>) {
    %id = pto.get_block_idx
    %i = arith.index_cast %id : i64 to index
    %x = pto.load_scalar %from[%i] : !pto.ptr<i32> -> i32
    pto.store_scalar %x, %to[%i] : !pto.ptr<i32>, i32
    return
  })mlir";

class DeviceTest : public testing::TestWithParam<Executable::Kind> {
protected:
  DeviceTest() {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    module = parseSourceString<ModuleOp>(kCopy, &context);
    ir.emplace(selectKernel(*module));
    object = llvm::cantFail(emu::CodeObject::load(*compile(*module)));
    device = isSimulator() ? createSimulatorDevice() : createEmulatorDevice();
    std::iota(data.begin(), data.end(), 0);
  }

  bool isSimulator() const { return GetParam() == Executable::Kind::IR; }

  std::vector<KernelArgument> getArguments(size_t from, size_t to) {
    auto startingAt = [&](size_t i) {
      return Buffer{&data[i], 4 * sizeof(int)};
    };
    return {startingAt(from), startingAt(to)};
  }

  /// Copies between two runs of four elements, and returns what is wrong.
  std::optional<Finding> copy(size_t from, size_t to,
                              const LaunchOptions &options) {
    const Executable &executable =
        isSimulator() ? static_cast<Executable &>(*ir) : *object;
    std::optional<Finding> found;
    llvm::handleAllErrors(
        device
            ->run(executable, ir->getSignature(), getArguments(from, to),
                  options)
            .takeError(),
        [&](const LaunchFault &fault) { found = fault.getFindings().front(); });
    return found;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  std::optional<sim::KernelIR> ir;
  std::optional<emu::CodeObject> object;
  std::unique_ptr<Device> device;
  std::array<int, 8> data;
};

TEST_P(DeviceTest, Runs) {
  EXPECT_FALSE(copy(0, 4, {.grid = {4, 1, 1}}));
  EXPECT_EQ(data, (std::array{0, 1, 2, 3, 0, 1, 2, 3}));
}

TEST_P(DeviceTest, AFaultHasItsKindAndItsBlock) {
  std::optional<Finding> found = copy(0, 4, {.grid = {9, 1, 1}});
  ASSERT_TRUE(found);
  EXPECT_EQ(found->kind, Finding::Kind::OutOfBounds);
  EXPECT_EQ(found->workgroup, (Dim3{4, 0, 0}));
  EXPECT_EQ(found->location != nullptr, isSimulator());
}

TEST_P(DeviceTest, BlocksRaceThroughBuffersThatOverlap) {
  LaunchOptions options = {.grid = {4, 1, 1}, .threads = 1};
  std::optional<Finding> found = copy(0, 2, options);
  ASSERT_TRUE(found);
  EXPECT_EQ(found->check, Check::BlockRace);
  EXPECT_EQ(found->workgroup, (Dim3{2, 0, 0}));
  options.disabledChecks.insert(Check::BlockRace);
  EXPECT_FALSE(copy(0, 2, options));
}

TEST_P(DeviceTest, RefusesTheOtherKindOfExecutable) {
  const Executable &other =
      isSimulator() ? static_cast<Executable &>(*object) : *ir;
  EXPECT_TRUE(llvm::errorToBool(
      device->run(other, ir->getSignature(), getArguments(0, 4), {})
          .takeError()));
}

INSTANTIATE_TEST_SUITE_P(Devices, DeviceTest,
                         testing::Values(Executable::Kind::CodeObject,
                                         Executable::Kind::IR));

} // namespace
