//===- CompileTest.cpp - The compiler as a library ------------------------===//

#include "pto/Pipelines/Compile.h"
#include "pto/Pipelines/Registration.h"
#include "pto/Target/AMDGPU/CodeGen.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/CommandLine.h"

#include <gmock/gmock.h>

#include <future>

using namespace mlir;
using testing::HasSubstr;

namespace {
/// A module with a context of its own, which collects its diagnostics.
struct Unit {
  explicit Unit(StringRef text) {
    DialectRegistry registry;
    pto::registerDialects(registry);
    context.appendDialectRegistry(registry);
    context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
      llvm::raw_string_ostream(diagnostics)
          << diagnostic.getLocation() << ": " << diagnostic;
    });
    module = parseSourceString<ModuleOp>(text, &context, "unit");
  }

  std::string print() {
    std::string text;
    llvm::raw_string_ostream(text) << *module;
    return text;
  }

  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  std::string diagnostics;
};
} // namespace

static constexpr StringLiteral kFill = R"(
  func.func @fill(%z: !pto.ptr<f32>, %n: index, %value: f32) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %size = arith.constant 256 : index
    %view = pto.make_tensor_view %z, shape = [%n], strides = [%c1] : !pto.tensor_view<?xf32>
    %window = pto.partition_view %view, offsets = [%c0], sizes = [%size]
        : !pto.tensor_view<?xf32> -> !pto.partition_tensor_view<256xf32>
    %tile = pto.alloc_tile : !pto.tile_buf<vec, 1x256xf32>
    pto.texpands ins(%value : f32) outs(%tile : !pto.tile_buf<vec, 1x256xf32>)
    pto.tstore ins(%tile : !pto.tile_buf<vec, 1x256xf32>)
        outs(%window : !pto.partition_tensor_view<256xf32>)
    return
  })";

static std::string compileFill(const std::string &chip) {
  Unit unit(kFill);
  return pto::compile(*unit.module, {.lowering = {.chip = chip}}).value_or("");
}

TEST(Compile, GivesTheSameBytesFromSeveralThreads) {
  const std::string chips[] = {"gfx950", "gfx942"};
  std::vector<std::future<std::string>> results;
  for (int i = 0; i < 8; ++i)
    results.push_back(
        std::async(std::launch::async, compileFill, chips[i % 2]));
  for (auto [i, result] : llvm::enumerate(results)) {
    std::string code = result.get();
    EXPECT_THAT(code, testing::StartsWith("\177ELF"));
    EXPECT_TRUE(code == compileFill(chips[i % 2]));
  }
}

TEST(Compile, LeavesTheModuleAndTheHostsOptionsAlone) {
  static llvm::cl::opt<int> option("option-of-the-host", llvm::cl::init(1));
  const char *argv[] = {"host", "--option-of-the-host=7"};
  ASSERT_TRUE(llvm::cl::ParseCommandLineOptions(2, argv));
  auto countGiven = [] {
    return llvm::count_if(llvm::cl::getRegisteredOptions(),
                          [](const auto &entry) {
                            return entry.second->getNumOccurrences() != 0;
                          });
  };
  auto given = countGiven();

  Unit unit(kFill);
  std::string before = unit.print();
  ASSERT_TRUE(succeeded(pto::compile(*unit.module)));
  EXPECT_EQ(unit.print(), before);
  EXPECT_EQ(option, 7);
  EXPECT_EQ(countGiven(), given);
}

TEST(CodeGen, ReportsBackEndErrorsAtTheKernel) {
  Unit unit(
      R"(llvm.mlir.global internal @lds() {addr_space = 3 : i32} : !llvm.array<200000 x i8>
    llvm.func @k(%i: i32, %byte: i8) attributes {rocdl.kernel} {
      %lds = llvm.mlir.addressof @lds : !llvm.ptr<3>
      %at = llvm.getelementptr %lds[%i] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
      llvm.store volatile %byte, %at : i8, !llvm.ptr<3>
      llvm.return
    })");
  EXPECT_TRUE(failed(pto::amdgpu::generateCode(*unit.module, {})));
  EXPECT_THAT(unit.diagnostics, HasSubstr(R"("unit":2:5)"));
  EXPECT_THAT(unit.diagnostics,
              HasSubstr("local memory (200000) exceeds limit"));
}

TEST(CodeGen, RefusesACallToALibrary) {
  Unit unit(R"(llvm.func @__ocml_tanh_f32(f32) -> f32
    llvm.func @k(%x: f32) attributes {rocdl.kernel} {
      %y = llvm.call @__ocml_tanh_f32(%x) : (f32) -> f32
      llvm.return
    })");
  EXPECT_TRUE(failed(pto::amdgpu::generateCode(*unit.module, {})));
  EXPECT_THAT(unit.diagnostics,
              HasSubstr("'__ocml_tanh_f32' is called but has no body"));
}
