//===- LaunchTest.cpp - The emulator's public interface -------------------===//

#include "pto/Emulator/Launch.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/Memory.h"
#include "llvm/Support/MemoryBuffer.h"

#include <gmock/gmock.h>

using namespace llvm;
using namespace mlir::pto;
using namespace mlir::pto::emu;
using testing::ElementsAre;
using testing::HasSubstr;

static CodeObject loadMark() {
  return cantFail(CodeObject::load(
      cantFail(errorOrToExpected(MemoryBuffer::getFile(PTO_MARK_HSACO)))
          ->getBuffer()));
}

static emu::Value makeStride(uint32_t bytes) {
  emu::Value value(4);
  support::endian::write32le(value.data(), bytes);
  return value;
}

namespace {
class LaunchTest : public testing::Test {
protected:
  /// Returns the error's message, or nothing.
  std::string run(ArrayRef<emu::Argument> arguments,
                  const LaunchOptions &options) {
    return toString(launch(object, kernel, arguments, options).takeError());
  }

  CodeObject object = loadMark();
  const Kernel &kernel = object.getKernels().front();
  std::array<uint32_t, 4> marks = {9, 9, 9, 9};
  Buffer buffer = {marks.data(), sizeof(marks)};
};
} // namespace

TEST_F(LaunchTest, DescribesTheKernel) {
  EXPECT_EQ(object.getChip(), "gfx950");
  EXPECT_EQ(kernel.parameters.at(0).kind, Parameter::Kind::Buffer);
  EXPECT_EQ(kernel.parameters.at(1).typeName, "i32");
  // LDS is allocated in units of 1280 bytes, so four workgroups fit, not five.
  EXPECT_EQ(object.getWavesPerSimd(kernel, 256), 4u);

  std::vector<ListedInstruction> listing = object.disassemble(kernel);
  EXPECT_EQ(listing.back().mnemonic, "s_endpgm");
  EXPECT_EQ(listing.at(3).branchTarget, listing.front().address);
  EXPECT_THAT(toString(object.findKernel("other").takeError()),
              HasSubstr("no kernel 'other'; it has: mark"));
}

TEST_F(LaunchTest, RunsChosenWorkgroupsFromAnOffset) {
  buffer.offset = 4;
  EXPECT_EQ(run({buffer, makeStride(4)},
                {.grid = {3, 1, 1}, .onlyWorkgroups = {{0, 0, 0}, {2, 0, 0}}}),
            "");
  EXPECT_THAT(marks, ElementsAre(9, 0, 9, 2));
}

TEST_F(LaunchTest, ReachesPastFourGibibytes) {
  constexpr uint64_t kStride = 1 << 30, kBytes = 5 * kStride + 4;
  std::error_code error;
  sys::OwningMemoryBlock memory(sys::Memory::allocateMappedMemory(
      kBytes, nullptr, sys::Memory::MF_READ | sys::Memory::MF_WRITE, error));
  if (error)
    GTEST_SKIP() << error.message();
  EXPECT_EQ(run({Buffer{memory.base(), kBytes}, makeStride(kStride)},
                {.grid = {6, 1, 1}, .countRepeatedStores = true}),
            "");
  EXPECT_EQ(static_cast<uint32_t *>(memory.base())[5 * kStride / 4], 5u);
}

TEST_F(LaunchTest, ReportsProgressAndCanBeCancelled) {
  std::vector<uint64_t> seen;
  auto record = [&](uint64_t finished, uint64_t total) {
    seen.push_back(total - finished);
    return true;
  };
  EXPECT_EQ(run({buffer, makeStride(4)},
                {.grid = {3, 1, 1}, .threads = 1, .progress = record}),
            "");
  EXPECT_THAT(seen, ElementsAre(2, 1, 0));

  LaunchOptions endless = {.grid = {8, 1, 1}, .stepLimit = UINT64_MAX};
  endless.progress = [](uint64_t, uint64_t) { return false; };
  EXPECT_EQ(run({buffer, makeStride(0)}, endless), "the launch was cancelled");
  endless.timing.emplace();
  EXPECT_EQ(run({buffer, makeStride(0)}, endless), "the launch was cancelled");
}

TEST_F(LaunchTest, RefusesBadLaunches) {
  emu::Argument stride = makeStride(4);
  EXPECT_THAT(run({buffer}, {}), HasSubstr("takes 2 arguments, but got 1"));
  EXPECT_THAT(run({stride, stride}, {}), HasSubstr("'out' of kernel 'mark' "
                                                   "must be a buffer"));
  EXPECT_THAT(run({buffer, emu::Value(8)}, {}),
              HasSubstr("has 4 bytes, but got 8"));
  EXPECT_THAT(run({buffer, stride}, {.grid = {0, 1, 1}}),
              HasSubstr("grid of 0x1x1"));
  EXPECT_THAT(run({buffer, stride}, {.workgroup = Dim3{64, 1, 1}}),
              HasSubstr("requires a workgroup of 256x1x1"));
  EXPECT_THAT(run({buffer, stride}, {.onlyWorkgroups = {{1, 0, 0}}}),
              HasSubstr("outside the grid"));
  EXPECT_THAT(marks, ElementsAre(9, 9, 9, 9));
}

TEST_F(LaunchTest, SurvivesDamagedFiles) {
  std::string bytes = object.getBytes().str();
  for (size_t size = 0; size < bytes.size(); size += 16)
    EXPECT_TRUE(
        errorToBool(CodeObject::load(bytes.substr(0, size)).takeError()))
        << size;

  unsigned refused = 0;
  for (char &byte : bytes) {
    byte = char(~byte);
    std::optional<CodeObject> damaged =
        expectedToOptional(CodeObject::load(bytes));
    byte = char(~byte);
    refused += !damaged || damaged->getKernels().empty() ||
               errorToBool(launch(*damaged, damaged->getKernels().front(),
                                  {buffer, makeStride(4)}, {.stepLimit = 1000})
                               .takeError());
  }
  EXPECT_GT(refused, 100u);
}
