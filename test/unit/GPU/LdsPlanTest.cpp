//===- LdsPlanTest.cpp - Buffers share bytes by their lifetimes -----------===//

#include "ParsedKernel.h"

#include "Dialect/PTOGPU/Analysis/LdsPlan.h"

using namespace mlir;
using namespace mlir::ptogpu;

static std::string allocate(StringRef name, int bytes) {
  return llvm::formatv(
      "%{0} = ptogpu.alloc {1} loc(\"{0}\")\n"
      "%{0}_view = ptogpu.view %{0}[%c0] : !ptogpu.view<4x64xf32>\n",
      name, bytes);
}

static std::string read(StringRef name) {
  return llvm::formatv("ptogpu.read %{0}_view[%c0, %c0] below [%c4, %c64] : "
                       "!ptogpu.view<4x64xf32> -> tensor<4x64xf32>\n",
                       name);
}

static std::string loop(const std::string &body) {
  return "scf.for %i = %c0 to %c64 step %c1 {\n" + body + "} loc(\"loop\")\n";
}

static int64_t countBytes(const std::string &body) {
  ParsedKernel parsed("", body);
  Kernel kernel = parsed.getKernel();
  return LdsPlan::get(kernel).totalBytes;
}

TEST(LdsPlan, BuffersShareOnlyIfNeverLiveTogether) {
  std::string both = allocate("a", 4096) + allocate("b", 8192);
  EXPECT_EQ(countBytes(both + read("a") + read("b")), 8192);
  EXPECT_EQ(countBytes(both + read("a") + read("b") + read("a")), 12288);
}

TEST(LdsPlan, ContentsLastThroughAYoungerLoop) {
  std::string both = allocate("a", 4096) + allocate("b", 8192);
  EXPECT_EQ(countBytes(both + loop(read("a") + read("b"))), 12288);
  EXPECT_EQ(countBytes(loop(both + read("a") + read("b"))), 8192);
}

TEST(LdsPlan, RingsAreWeighedWithoutChangingTheKernel) {
  ParsedKernel parsed("", loop(allocate("a", 20480) + allocate("b", 4096) +
                               read("a") + read("b")));
  Kernel kernel = parsed.getKernel();
  auto a = cast<AllocOp>(parsed["a"]);
  LdsPlan plan = LdsPlan::get(kernel, {{a, Ring{parsed.loop(), 3}}});
  EXPECT_EQ(plan.addresses[cast<AllocOp>(parsed["b"])], 3 * 20480);
  EXPECT_EQ(plan.countResidentWorkgroups(kernel.chip), 2);
  EXPECT_EQ(LdsPlan::get(kernel).countResidentWorkgroups(kernel.chip), 8);
}
