//===- InterfacesTest.cpp - The dialect, as another compiler uses it ------===//

#include "mlir/Analysis/AliasAnalysis.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Verifier.h"
#include "pto/Dialect/PTO/IR/PTOOps.h"
#include "pto/Dialect/PTO/IR/Resources.h"

#include <gmock/gmock.h>

using namespace mlir;
using namespace mlir::pto;
using testing::UnorderedElementsAre;

namespace {
class Interfaces : public testing::Test {
protected:
  Interfaces() {
    context.loadDialect<PTODialect, arith::ArithDialect, func::FuncDialect>();
    tileType = getType("tile_buf<vec, 16x64xf32>");
    kernel = func::FuncOp::create(b, "kernel",
                                  b.getFunctionType(getType("ptr<f32>"), {}));
    b.setInsertionPointToEnd(kernel->addEntryBlock());
    b.setInsertionPoint(func::ReturnOp::create(b));
  }

  void TearDown() override { EXPECT_TRUE(succeeded(verify(*kernel))); }

  Type getType(const std::string &text) {
    return parseType("!pto." + text, &context);
  }
  Value index(int64_t x) { return arith::ConstantIndexOp::create(b, x); }
  Value address(int64_t x) { return arith::ConstantIntOp::create(b, x, 64); }
  Value createWindow() {
    Value view = MakeTensorViewOp::create(b, kernel->getArgument(0),
                                          ValueRange{index(32), index(64)},
                                          ValueRange{index(64), index(1)});
    return PartitionViewOp::create(b, view, ValueRange{index(0), index(0)},
                                   ValueRange{index(16), index(64)});
  }

  static std::vector<std::string> describeEffects(Operation *op) {
    SmallVector<MemoryEffects::EffectInstance> effects;
    cast<MemoryEffectOpInterface>(op).getEffects(effects);
    std::vector<std::string> words;
    for (const MemoryEffects::EffectInstance &effect : effects)
      words.push_back(
          (isa<MemoryEffects::Read>(effect.getEffect()) ? "read " : "write ") +
          effect.getResource()->getName().str());
    return words;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  ImplicitLocOpBuilder b{UnknownLoc::get(&context), &context};
  OwningOpRef<func::FuncOp> kernel;
  Type tileType;
};

TEST_F(Interfaces, BuildersDeriveTypes) {
  EXPECT_EQ(createWindow().getType(),
            getType("partition_tensor_view<16x64xf32>"));
  Value ring = AllocMultiTileOp::create(
      b, getType("multi_tile_buf<!pto.tile_buf<vec, 16x64xf32>, count=2>"));
  Value slot = MultiTileGetOp::create(b, ring, index(1));
  EXPECT_EQ(slot.getType(), tileType);
  Value part = SubviewOp::create(b, slot, index(8), index(0), 8, 64);
  EXPECT_EQ(part.getType(), getType("tile_buf<vec, 8x64xf32>"));
  EXPECT_EQ(Type(TileBufAddrOp::create(b, part).getType()),
            getType("ptr<f32, ub>"));

  Value sums = AllocTileOp::create(
      b, getType("tile_buf<vec, 16x1xf32, blayout=col_major>"));
  EXPECT_EQ(TAddOp::create(b, slot, slot, slot).getDst(), slot);
  auto reduction = TRowSumOp::create(b, slot, sums);
  EXPECT_FALSE(reduction.getTmp());
  EXPECT_EQ(reduction.getDst(), sums);
}

TEST_F(Interfaces, EffectsNameTheirResources) {
  Value tile = AllocTileOp::create(b, tileType), window = createWindow();
  EXPECT_THAT(describeEffects(TLoadOp::create(b, window, tile)),
              UnorderedElementsAre("read <Default>", "write vec"));
  EXPECT_THAT(describeEffects(SetFlagOp::create(b, Pipe::MTE2, Pipe::V, 0u)),
              testing::IsSupersetOf({"write pto.ordering", "write <Default>",
                                     "write vec", "read acc"}));

  Value ragged =
      AllocTileOp::create(b, getType("tile_buf<vec, 16x64xf32, valid=?x?>"));
  EXPECT_THAT(
      describeEffects(SetValidShapeOp::create(b, ragged, index(1), index(1))),
      UnorderedElementsAre("write pto.valid_shape"));
  EXPECT_THAT(describeEffects(TStoreOp::create(b, ragged, window)),
              UnorderedElementsAre("read vec", "read pto.valid_shape",
                                   "write <Default>"));
}

TEST_F(Interfaces, AliasAnalysisSeesViewsAndAddresses) {
  Type ragged = getType("tile_buf<vec, 16x64xf32, valid=?x?>");
  Value own = AllocTileOp::create(b, tileType);
  Value other = AllocTileOp::create(b, tileType);
  Value part = SubviewOp::create(b, own, index(8), index(0), 8, 64);
  Value pointer = TileBufAddrOp::create(b, part);
  SmallVector<Value> placed = {
      AllocTileOp::create(b, tileType, address(0)),
      AllocTileOp::create(b, ragged, address(256)),
      AllocTileOp::create(b, ragged, address(512)),
      CastPtrOp::create(b, getType("ptr<f32, ub>"), address(512))};

  AliasAnalysis analysis(*kernel);
  EXPECT_TRUE(analysis.alias(pointer, other).isNo());
  EXPECT_FALSE(analysis.alias(pointer, own).isNo());
  for (Value first : placed)
    for (Value second : placed)
      EXPECT_FALSE(analysis.alias(first, second).isNo());
}
} // namespace
