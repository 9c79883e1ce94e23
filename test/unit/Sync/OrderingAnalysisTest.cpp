//===- OrderingAnalysisTest.cpp - The public queries ----------------------===//

#include "Harness.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/PTO/Analysis/Ordering.h"

#include <gmock/gmock.h>

namespace mlir::pto::test {
namespace {

class OrderingQueries : public SyncTest {
protected:
  /// Loads and then computes on slot `i % 3`, with `between` in between.
  func::FuncOp parseRing(const Lines &between) {
    Writer writer;
    writer.beginKernel("%c8");
    writer.line(
        "%ring = pto.alloc_multi_tile : !pto.multi_tile_buf<!vec, count=3>");
    writer.line("%out = pto.alloc_tile : !vec");
    writer.line("scf.for %i = %c0 to %n step %c1 {");
    writer.line("%a = pto.multi_tile_get %ring[%i] : !pto.multi_tile_buf<!vec, "
                "count=3> -> !vec");
    writer.line("pto.tload ins($0 : !window) outs(%a : !vec)",
                writer.window("%x_view", "%i"));
    llvm::append_range(writer.lines, between);
    writer.line("pto.texp ins(%a : !vec) outs(%out : !vec)");
    writer.line("}");
    writer.endFunction();
    module = parse(writer.lines);
    return module->lookupSymbol<func::FuncOp>("kernel");
  }

  const std::string set = "pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]";
  const std::string wait = "pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]";
  OwningOpRef<ModuleOp> module;
};

TEST_F(OrderingQueries, ListsTheHazardThatIsLeft) {
  OrderingAnalysis analysis(parseRing({set, wait}));
  EXPECT_TRUE(analysis.isComplete());
  ASSERT_EQ(analysis.getHazards().size(), 1u);
  const Hazard &hazard = analysis.getHazards()[0];
  EXPECT_EQ(hazard.earlier->getName().getStringRef(), "pto.texp");
  EXPECT_EQ(hazard.later->getName().getStringRef(), "pto.tload");
  EXPECT_EQ(hazard.kind, Hazard::Kind::WriteAfterRead);
  EXPECT_TRUE(isa<scf::ForOp>(hazard.carryingLoop));
  EXPECT_EQ(hazard.distance, 3u);
}

TEST_F(OrderingQueries, UsesKnownArguments) {
  func::FuncOp kernel = parseRing({set, wait});
  EXPECT_TRUE(
      OrderingAnalysis(kernel, {.knownArguments = {{3, 3}}}).isOrdered());
  EXPECT_FALSE(
      OrderingAnalysis(kernel, {.knownArguments = {{3, 4}}}).isOrdered());
}

TEST_F(OrderingQueries, ComparesAliasedArgumentsByBytes) {
  // The tile is stored to bytes 0 to 255 of %x, and %bits holds 4-byte words.
  auto isOrdered = [&](unsigned word, std::map<unsigned, unsigned> aliases) {
    Writer writer;
    writer.beginKernel("%c8");
    writer.line("pto.tstore ins($0 : !vec) outs($1 : !window)",
                writer.value("pto.alloc_tile : !vec"),
                writer.window("%x_view", "%c0"));
    writer.value("pto.load_scalar %bits[$0] : !pto.ptr<i32> -> i32",
                 writer.value("arith.constant $0 : index", word));
    writer.endFunction();
    module = parse(writer.lines);
    return OrderingAnalysis(*module, {.aliasedArguments = aliases}).isOrdered();
  };
  EXPECT_TRUE(isOrdered(63, {}));
  EXPECT_FALSE(isOrdered(63, {{2, 0}}));
  EXPECT_TRUE(isOrdered(64, {{2, 0}}));
}

TEST_F(OrderingQueries, IsIncompleteIfAFlagIsMisused) {
  EXPECT_FALSE(OrderingAnalysis(parseRing({set})).isComplete());
  EXPECT_EQ(diagnostics, "");
}

TEST_F(OrderingQueries, TellsProgramOrderFromStatedOrder) {
  EXPECT_TRUE(reliesOnProgramOrder(parseRing({})));
  EXPECT_FALSE(reliesOnProgramOrder(parseRing({"pto.tsync"})));
  EXPECT_FALSE(reliesOnProgramOrder(parseRing({set, wait})));
}

TEST_F(OrderingQueries, ChecksAssumptionsAgainstArguments) {
  func::FuncOp kernel = parseRing({});
  auto holds = [&](const std::string &text) {
    return succeeded(checkAssumptions(
        kernel, {.assumptions = {text}, .knownArguments = {{3, 6}}}));
  };
  for (const char *text : {"arg3<7", "arg3<=6", "arg3>5", "arg3>=6",
                           "arg3%3==0", "arg3!=7", "arg4>arg3"})
    EXPECT_TRUE(holds(text)) << text;
  for (const char *text : {"arg3<6", "arg3<=5", "arg3>6", "arg3>=7",
                           "arg3%4==0", "arg3!=6", "arg9>0", "n"})
    EXPECT_FALSE(holds(text)) << text;
  EXPECT_THAT(diagnostics,
              testing::HasSubstr("the assumption 'arg3<6' is false"));
}

} // namespace
} // namespace mlir::pto::test
