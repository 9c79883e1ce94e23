//===- SimulatorTest.cpp - What only the C++ interface can reach ----------===//

#include "pto/Simulator/Simulator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Parser/Parser.h"
#include "pto/Dialect/PTO/IR/Kernels.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"

#include <gtest/gtest.h>
#include <set>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

namespace {

/// Each block negates its own eight floats, with nothing to order the pipes.
constexpr StringLiteral kNegate = R"mlir(
  !tile = !pto.tile_buf<vec, 1x8xf32>
  !view = !pto.tensor_view<?x?xf32>
  !window = !pto.partition_tensor_view<1x8xf32>
  func.func @negate(%x: !pto.ptr<f32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %id = pto.get_block_idx
    %row = arith.index_cast %id : i64 to index
    %v = pto.make_tensor_view %x, shape = [%c8, %c8], strides = [%c8, %c1] : !view
    %w = pto.partition_view %v, offsets = [%row, %c0], sizes = [%c1, %c8] : !view
    %t = pto.alloc_tile : !tile
    pto.tload ins(%w : !window) outs(%t : !tile)
    pto.tneg ins(%t : !tile) outs(%t : !tile)
    pto.tstore ins(%t : !tile) outs(%w : !window)
    return
  })mlir";

class SimulatorTest : public testing::Test {
protected:
  SimulatorTest() {
    context.loadDialect<arith::ArithDialect, func::FuncDialect, PTODialect>();
  }

  Report run(StringRef source, const Options &options) {
    module = parseSourceString<ModuleOp>(source, &context);
    data.assign(64, 1);
    Argument buffer = Buffer{data.data(), data.size() * sizeof(float)};
    return simulate(findKernels(*module).front(), buffer, options);
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  std::vector<float> data;
};

TEST_F(SimulatorTest, ARaceIsReportedWhateverItDoesToTheValues) {
  std::set<float> outcomes;
  for (uint64_t seed = 0; seed < 32; ++seed) {
    Report report = run(kNegate, {.seed = seed});
    ASSERT_FALSE(report.faults.empty());
    EXPECT_EQ(report.faults[0].kind, Fault::Kind::Race);
    EXPECT_EQ(report.faults[0].op->getName().getStringRef(), "pto.tneg");
    outcomes.insert(data[0]);
  }
  EXPECT_TRUE(outcomes.contains(-1));
  EXPECT_GT(outcomes.size(), 2u);
}

TEST_F(SimulatorTest, ImplicitTileOrderGivesProgramOrder) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    EXPECT_TRUE(run(kNegate, {.order = Order::ImplicitTiles, .seed = seed})
                    .faults.empty());
    EXPECT_EQ(data[7], -1);
  }
}

TEST_F(SimulatorTest, RunsOnlyTheChosenBlocks) {
  run(kNegate, {.order = Order::Program, .numBlocks = 8, .onlyBlocks = {1, 6}});
  for (size_t i = 0; i < data.size(); ++i)
    EXPECT_EQ(data[i], i / 8 == 1 || i / 8 == 6 ? -1 : 1) << i;
}

TEST_F(SimulatorTest, ProgressCancels) {
  Report report = run(kNegate, {.order = Order::Program,
                                .numBlocks = 8,
                                .threads = 1,
                                .progress = [](uint64_t finished, uint64_t) {
                                  return finished < 2;
                                }});
  ASSERT_EQ(report.faults.size(), 1u);
  EXPECT_EQ(report.faults[0].kind, Fault::Kind::Cancelled);
  EXPECT_EQ(llvm::count(data, -1), 16);
}

TEST_F(SimulatorTest, RefusesRecursionAndWrongArguments) {
  for (auto [source, message] :
       {std::pair(R"(func.func @f(%x: !pto.ptr<f32>) {
                       call @f(%x) : (!pto.ptr<f32>) -> ()
                       return
                     })",
                  "'func.call' is recursive"),
        {"func.func @f() { return }", "the kernel takes 0 arguments"},
        {"func.func @f(%n: i32) { return }", "argument 0 has type i32"}}) {
    Report report = run(source, {});
    ASSERT_EQ(report.faults.size(), 1u);
    EXPECT_EQ(report.faults[0].kind, Fault::Kind::Invalid);
    EXPECT_TRUE(StringRef(report.faults[0].message).starts_with(message))
        << report.faults[0].message;
  }
}

} // namespace
