//===- Compile.cpp - From a module of kernels to a code object ------------===//

#include "pto/Pipelines/Compile.h"

#include "pto/Dialect/PTO/Analysis/QueueOrdering.h"
#include "pto/Dialect/PTO/IR/Kernels.h"
#include "pto/Dialect/PTO/IR/Supported.h"
#include "pto/Pipelines/Registration.h"
#include "pto/Target/AMDGPU/Chip.h"
#include "pto/Target/AMDGPU/CodeGen.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::pto;

static FailureOr<SmallVector<func::FuncOp>> requireKernels(ModuleOp module) {
  SmallVector<func::FuncOp> kernels = findKernels(module);
  if (!kernels.empty())
    return kernels;
  // Every function with a body is called, so there is a cycle of calls.
  func::FuncOp called;
  module.walk([&](func::FuncOp function) {
    if (!called && !function.isExternal())
      called = function;
  });
  if (called)
    return emitError(called.getLoc())
           << "no kernel: a kernel is a function that none calls, and "
              "recursion is not supported";
  return emitError(module.getLoc())
         << "no kernel: the input has no 'func.func' with a body";
}

func::FuncOp pto::selectKernel(ModuleOp module, StringRef name) {
  FailureOr<SmallVector<func::FuncOp>> kernels = requireKernels(module);
  if (failed(kernels))
    return nullptr;
  auto matches = llvm::filter_to_vector(*kernels, [&](func::FuncOp kernel) {
    return name.empty() || kernel.getName() == name;
  });
  if (matches.size() == 1)
    return matches.front();

  InFlightDiagnostic diagnostic = emitError(module.getLoc());
  if (name.empty())
    diagnostic << "there are several kernels; choose one with --kernel: ";
  else
    diagnostic << (matches.empty() ? "no" : "more than one")
               << " kernel is called '" << name << "'; the kernels are: ";
  llvm::interleaveComma(*kernels, diagnostic, [&](func::FuncOp kernel) {
    diagnostic << kernel.getName();
  });
  return nullptr;
}

/// Erases the other kernels, and then what only they called.
static void keepOnly(ModuleOp module, func::FuncOp kept) {
  for (bool erased = true; std::exchange(erased, false);)
    for (func::FuncOp kernel : findKernels(module))
      if (kernel != kept) {
        kernel.erase();
        erased = true;
      }
}

bool pto::takesProgramOrder(func::FuncOp kernel, SyncMode mode) {
  return mode == SyncMode::Ignore ||
         (mode == SyncMode::Auto && reliesOnProgramOrder(kernel));
}

static LogicalResult checkOrdering(ArrayRef<func::FuncOp> kernels,
                                   const CompileOptions &options) {
  bool ordered = true;
  for (func::FuncOp kernel : kernels)
    ordered &= takesProgramOrder(kernel, options.sync)
                   ? succeeded(checkAssumptions(kernel, options.ordering)) &&
                         succeeded(verifyQueues(kernel, options.ordering))
                   : succeeded(verifySync(kernel, options.ordering));
  return success(ordered);
}

static LogicalResult checkChip(StringRef name, MLIRContext *context) {
  if (amdgpu::lookupChip(name))
    return success();
  InFlightDiagnostic diagnostic = emitError(UnknownLoc::get(context))
                                  << "the chip '" << name
                                  << "' is not supported; use one of: ";
  llvm::interleaveComma(
      amdgpu::getChips(), diagnostic,
      [&](const amdgpu::Chip &chip) { diagnostic << chip.name; });
  return diagnostic;
}

static FailureOr<std::string> emit(ModuleOp module,
                                   const CompileOptions &options) {
  amdgpu::CodeGenOptions codeGen{.chip = options.lowering.chip,
                                 .linker = options.linker};
  switch (options.format) {
  case OutputFormat::CodeObject:
    codeGen.format = amdgpu::CodeFormat::CodeObject;
    break;
  case OutputFormat::Assembly:
    codeGen.format = amdgpu::CodeFormat::Assembly;
    break;
  case OutputFormat::LLVMIR:
    codeGen.format = amdgpu::CodeFormat::LLVMIR;
    break;
  case OutputFormat::MLIR: {
    std::string text;
    llvm::raw_string_ostream stream(text);
    module.print(stream, OpPrintingFlags().assumeVerified());
    return text;
  }
  }
  return amdgpu::generateCode(module, codeGen);
}

FailureOr<std::string> pto::compile(ModuleOp module,
                                    const CompileOptions &options) {
  MLIRContext *context = module.getContext();
  DialectRegistry registry;
  registerDialects(registry);
  context->appendDialectRegistry(registry);
  if (failed(checkChip(options.lowering.chip, context)) ||
      failed(verify(module)))
    return failure();

  OwningOpRef<ModuleOp> copy = module.clone();
  if (!options.kernel.empty()) {
    func::FuncOp kernel = selectKernel(*copy, options.kernel);
    if (!kernel)
      return failure();
    keepOnly(*copy, kernel);
  }
  FailureOr<SmallVector<func::FuncOp>> kernels = requireKernels(*copy);
  if (failed(kernels) || failed(rejectUnsupported(*copy)) ||
      failed(checkOrdering(*kernels, options)))
    return failure();

  auto passes = PassManager::on<ModuleOp>(context);
  // These do nothing in a host that has not registered MLIR's debugging flags.
  (void)applyPassManagerCLOptions(passes);
  auto timing = std::make_unique<DefaultTimingManager>();
  applyDefaultTimingManagerCLOptions(*timing);
  passes.enableTiming(std::move(timing));
  buildLowerToAMDGPUPipeline(passes, options.lowering);
  if (failed(passes.run(*copy)))
    return failure();
  return emit(*copy, options);
}
