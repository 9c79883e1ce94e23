//===- coalesce.cpp - A compiler that uses only the epilogue --------------===//

// Usage: coalesce coalesce.mlir
//
// Two passes turn its `ptogpu.store` into wide, edge-safe stores. The rest is
// upstream's lowering of a `gpu.func`.

#include "pto/Conversion/Passes.h"
#include "pto/Dialect/PTOGPU/IR/PTOGPU.h"
#include "pto/Dialect/PTOGPU/Transforms/Passes.h"
#include "pto/Runtime/Device.h"
#include "pto/Target/AMDGPU/CodeGen.h"

#include "mlir/Conversion/GPUToROCDL/GPUToROCDLPass.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/bit.h"

using namespace mlir;

static FailureOr<std::string> compile(ModuleOp module) {
  PassManager passes(module.getContext());
  passes.addPass(ptogpu::createCoalesceEpilogueStores());
  passes.addPass(pto::createConvertPTOGPUToROCDL());

  ConvertGpuOpsToROCDLOpsOptions target;
  target.chipset = "gfx950";
  passes.addPass(createSCFToControlFlowPass());
  passes.addNestedPass<gpu::GPUModuleOp>(createConvertGpuOpsToROCDLOps(target));
  passes.addPass(createReconcileUnrealizedCastsPass());
  if (failed(passes.run(module)))
    return failure();

  // gpu-module-to-binary would do from here, given a ROCm installation.
  gpu::GPUModuleOp kernels = *module.getOps<gpu::GPUModuleOp>().begin();
  OwningOpRef<ModuleOp> flat = ModuleOp::create(module.getLoc());
  flat->getBodyRegion().takeBody(kernels.getBodyRegion());
  return pto::amdgpu::generateCode(*flat, {});
}

/// Exact for the small integers used here.
static uint16_t toBF16(int value) {
  return llvm::bit_cast<uint32_t>(float(value)) >> 16;
}

static pto::emu::Value toIndex(uint8_t value) {
  return {value, 0, 0, 0, 0, 0, 0, 0};
}

/// Runs the kernel for an m x n result, and checks all of C, gaps included.
static bool runAndCheck(StringRef code, int m, int n) {
  constexpr int k = 64, pitch = 40;
  constexpr uint16_t poison = 0xFFFF;
  auto valueOfA = [](int row, int at) { return (row * 7 + at * at) % 5 - 2; };
  auto valueOfB = [](int row, int at) {
    return (row * row + at * (row + 1)) % 3 - 1;
  };
  uint16_t a[16][k], b[32][k], c[16][pitch];
  for (int row = 0; row < 32; ++row)
    for (int at = 0; at < k; ++at) {
      a[row % 16][at] = toBF16(valueOfA(row % 16, at));
      b[row][at] = toBF16(valueOfB(row, at));
    }
  std::memset(c, 0xFF, sizeof c);

  using pto::emu::Buffer;
  llvm::ExitOnError check("coalesce: ");
  pto::emu::CodeObject object = check(pto::emu::CodeObject::load(code));
  pto::RunReport report = check(pto::createEmulatorDevice()->run(
      object, check(object.findKernel("gemm")),
      {Buffer{a, sizeof a}, Buffer{b, sizeof b}, Buffer{c, sizeof c},
       toIndex(m), toIndex(n), toIndex(k), toIndex(pitch)},
      {}));

  int wrong = 0;
  for (int i = 0; i < 16; ++i)
    for (int j = 0; j < pitch; ++j) {
      int sum = 0;
      for (int at = 0; at < k; ++at)
        sum += valueOfA(i, at) * valueOfB(j, at);
      wrong += c[i][j] != (i < m && j < n ? toBF16(sum) : poison);
    }
  llvm::outs() << m << "x" << n << ": " << wrong << " wrong";
  for (const auto &[mnemonic, count] : report.counters->instructions)
    if (StringRef(mnemonic).contains("store") ||
        StringRef(mnemonic).contains("swap"))
      llvm::outs() << ", " << count << " " << mnemonic;
  llvm::outs() << "\n";
  return wrong == 0;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    llvm::errs() << "usage: coalesce coalesce.mlir\n";
    return 1;
  }
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registry.insert<ptogpu::PTOGPUDialect>();
  MLIRContext context(registry);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(argv[1], &context);
  if (!module)
    return 1;
  FailureOr<std::string> code = compile(*module);
  return failed(code) || !runAndCheck(*code, 16, 32) ||
         !runAndCheck(*code, 13, 29);
}
