//===- DependencesTest.cpp - Which accesses may change places -------------===//

#include "ParsedKernel.h"

#include "Dialect/PTOGPU/Analysis/Dependences.h"

using namespace mlir;
using namespace mlir::ptogpu;

static constexpr StringLiteral kParameters =
    "%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %own: !llvm.ptr<1> {llvm.noalias}, "
    "%n: index, %pitch: index, %x: f32, %t: tensor<4x64xf32>";

static std::string window(StringRef name, StringRef base, StringRef row = "%c0",
                          StringRef pitch = "%n") {
  return llvm::formatv("{0} = ptogpu.window {1}[%c0] shape [%n, %n] strides "
                       "[{2}, %c1] origin [{3}, %c0] extent [%c4, %c64] : "
                       "!llvm.ptr<1>\n",
                       name, base, pitch, row);
}

/// How a load through `%p` stands to the op that `writer` calls "write".
static Overlap getOverlapWith(const std::string &writer) {
  ParsedKernel kernel(kParameters,
                      window("%w", "%p") +
                          "ptogpu.load %w : tensor<4x64xf32> loc(\"read\")\n" +
                          writer + " loc(\"write\")");
  Access write = getOwnAccesses(kernel["write"]).back();
  EXPECT_TRUE(write.isWrite);
  return getOverlap(getOwnAccesses(kernel["read"]).front(), write);
}

TEST(Dependences, ArgumentsOverlapUnlessOneIsNoAlias) {
  std::string store = "ptogpu.store %t, %to : tensor<4x64xf32>";
  EXPECT_EQ(getOverlapWith(window("%to", "%p") + store), Overlap::Possible);
  EXPECT_EQ(getOverlapWith(window("%to", "%q") + store), Overlap::ByArguments);
  EXPECT_EQ(getOverlapWith(window("%to", "%own") + store), Overlap::None);
  EXPECT_EQ(
      getOverlapWith("%c = arith.cmpi eq, %n, %c0 : index\n"
                     "%either = arith.select %c, %own, %p : !llvm.ptr<1>\n" +
                     window("%to", "%either") + store),
      Overlap::Possible);
}

TEST(Dependences, OtherDialectsCountByTheirEffects) {
  EXPECT_EQ(getOverlapWith("llvm.store %x, %p : f32, !llvm.ptr<1>"),
            Overlap::Possible);
  EXPECT_EQ(getOverlapWith("llvm.store %x, %own : f32, !llvm.ptr<1>"),
            Overlap::None);
  EXPECT_EQ(getOverlapWith("\"toy.anything\"() : () -> ()"), Overlap::Possible);
}

TEST(Dependences, LdsIsNotGlobalMemory) {
  EXPECT_EQ(getOverlapWith(R"(
    %buffer = ptogpu.alloc 1024
    %v = ptogpu.view %buffer[%c0] : !ptogpu.view<4x64xf32>
    ptogpu.write %t, %v[%c0, %c0] below [%c4, %c64]
        : tensor<4x64xf32>, !ptogpu.view<4x64xf32>)"),
            Overlap::None);
}

static bool isClobberedInPlace(StringRef step, StringRef pitch) {
  ParsedKernel kernel(
      kParameters, ("scf.for %i = %c0 to %n step " + step + " {\n" +
                    window("%w", "%p", "%i", pitch) +
                    "%y = ptogpu.load %w : tensor<4x64xf32> loc(\"read\")\n"
                    "ptogpu.store %y, %w : tensor<4x64xf32>\n} loc(\"loop\")")
                       .str());
  return findClobberInLoop(kernel["read"], kernel.loop()).has_value();
}

TEST(Dependences, AnUpdateInPlaceMustMoveOn) {
  EXPECT_FALSE(isClobberedInPlace("%c4", "%n"));
  EXPECT_TRUE(isClobberedInPlace("%c1", "%n"));
  // With any pitch, rows may overlap.
  EXPECT_TRUE(isClobberedInPlace("%c4", "%pitch"));
}

TEST(Dependences, OnlyLoopsWithinTheScopeComeRound) {
  ParsedKernel kernel(kParameters, R"(
    scf.for %i = %c0 to %n step %c1 {
      "toy.first"() : () -> () loc("first")
      "toy.second"() : () -> () loc("second")
    } loc("loop"))");
  Block *body = kernel.loop().getBody(), *whole = kernel.loop()->getBlock();
  EXPECT_TRUE(mayPrecede(kernel["first"], kernel["second"], body));
  EXPECT_FALSE(mayPrecede(kernel["second"], kernel["first"], body));
  EXPECT_TRUE(mayPrecede(kernel["second"], kernel["first"], whole));
}
