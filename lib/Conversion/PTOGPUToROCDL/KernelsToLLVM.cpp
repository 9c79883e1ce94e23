//===- KernelsToLLVM.cpp - Finish lowering kernels to the LLVM dialect ----===//

#include "ExpandMath.h"
#include "Lowering.h"
#include "ScalarPatterns.h"

#include "pto/Conversion/Passes.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::pto {
#define GEN_PASS_DEF_CONVERTKERNELSTOLLVM
#include "pto/Conversion/Passes.h.inc"
} // namespace mlir::pto

using namespace mlir;
using namespace mlir::ptogpu;

/// The number of blocks is the first of a kernel's hidden arguments.
static Value loadGridSize(ImplicitLocOpBuilder &b) {
  Type pointer = LLVM::LLVMPointerType::get(b.getContext(), /*addressSpace=*/4);
  auto hidden = LLVM::CallIntrinsicOp::create(
      b, pointer, b.getStringAttr("llvm.amdgcn.implicitarg.ptr"), ValueRange());
  auto load = LLVM::LoadOp::create(b, b.getI32Type(), hidden.getResult(0), 4);
  load.setInvariant(true);
  return load;
}

static void lowerLaunchIds(Operation *kernel) {
  kernel->walk([](Operation *op) {
    auto id = dyn_cast<gpu::BlockIdOp>(op);
    auto size = dyn_cast<gpu::GridDimOp>(op);
    if ((!id && !size) ||
        (id ? id.getDimension() : size.getDimension()) != gpu::Dimension::x)
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    Value word =
        id ? ROCDL::BlockIdXOp::create(
                 b, b.getI32Type(),
                 LLVM::ConstantRangeAttr::get(b.getContext(), 32, 0, INT32_MAX))
           : loadGridSize(b);
    op->getResult(0).replaceAllUsesWith(
        Int(b, word).cast(b.getIndexType(), /*isSigned=*/false));
    op->erase();
  });
}

/// Each op splits its block and moves what follows, so the last goes first. In
/// program order, the work would grow with the square of the kernel's length.
static void lowerControlFlow(Operation *kernel) {
  RewritePatternSet set(kernel->getContext());
  populateSCFToControlFlowConversionPatterns(set);
  FrozenRewritePatternSet patterns(std::move(set));
  PatternApplicator applicator(patterns);
  applicator.applyDefaultCostModel();

  SmallVector<Operation *> ops;
  kernel->walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op))
      ops.push_back(op);
  });
  PatternRewriter rewriter(kernel->getContext());
  // The conversion reports an op that is left.
  for (Operation *op : ops)
    (void)applicator.matchAndRewrite(op, rewriter);
}

static void markAsKernel(LLVM::LLVMFuncOp kernel, int64_t waves) {
  Builder b(kernel);
  auto *rocdl = b.getContext()->getLoadedDialect<ROCDL::ROCDLDialect>();
  auto threads = static_cast<int32_t>(waves * kWaveSize);
  kernel.setLinkage(LLVM::Linkage::External);
  rocdl->getKernelAttrHelper().setAttr(kernel, b.getUnitAttr());
  rocdl->getReqdWorkGroupSizeAttrHelper().setAttr(
      kernel, b.getDenseI32ArrayAttr({threads, 1, 1}));
  rocdl->getFlatWorkGroupSizeAttrHelper().setAttr(
      kernel, b.getStringAttr(llvm::formatv("{0},{0}", threads).str()));
  // The arguments that fit arrive in registers, which saves a wave its first
  // trip to memory.
  SmallVector<DictionaryAttr> attributes;
  kernel.getAllArgAttrs(attributes);
  SmallVector<int32_t> noAlias;
  for (auto [index, each] : llvm::enumerate(attributes)) {
    NamedAttrList list(each);
    list.set(LLVM::LLVMDialect::getInRegAttrName(), b.getUnitAttr());
    // With this promise, LLVM would move accesses across barriers.
    if (list.erase(LLVM::LLVMDialect::getNoAliasAttrName()))
      noAlias.push_back(static_cast<int32_t>(index));
    each = list.getDictionary(b.getContext());
  }
  kernel.setAllArgAttrs(attributes);
  // The code object records the promise, so that a launch can be checked.
  if (!noAlias.empty())
    kernel->setAttr("pto.noalias_args", b.getDenseI32ArrayAttr(noAlias));
}

namespace {
struct ConvertKernelsToLLVMPass final
    : pto::impl::ConvertKernelsToLLVMBase<ConvertKernelsToLLVMPass> {
  void runOnOperation() override {
    if (failed(convertModule(getOperation())))
      signalPassFailure();
  }

  LogicalResult convertModule(ModuleOp module) {
    SmallVector<Operation *> kernels;
    SmallVector<std::pair<StringAttr, int64_t>> sizes;
    auto prepare = [&](Kernel &kernel) {
      if (kernel.function->getParentOp() != module ||
          !isa<func::FuncOp>(kernel.function))
        return success();
      kernels.push_back(kernel.function);
      sizes.emplace_back(kernel.function.getNameAttr(), kernel.waves);
      guardDivisors(kernel.function);
      narrowIntegers(kernel.function);
      expandRoundingDivisions(kernel.function);
      chooseCounters(kernel.function);
      lowerLaunchIds(kernel.function);
      return expandMath(kernel.function);
    };
    if (failed(forEachKernel(module, Needs::Nothing, prepare)))
      return failure();
    for (Operation *kernel : kernels)
      lowerControlFlow(kernel);

    LLVMTypeConverter converter(&getContext());
    RewritePatternSet patterns(&getContext());
    populateSCFToControlFlowConversionPatterns(patterns);
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    arith::populateArithToLLVMConversionPatterns(converter, patterns);
    populateMathToLLVMConversionPatterns(converter, patterns);
    cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
    ub::populateUBToLLVMConversionPatterns(converter, patterns);
    populateFuncToLLVMConversionPatterns(converter, patterns);
    LLVMConversionTarget target(getContext());
    target.addLegalDialect<ROCDL::ROCDLDialect>();
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::Never;
    if (failed(
            applyFullConversion(kernels, target, std::move(patterns), config)))
      return failure();

    SmallVector<UnrealizedConversionCastOp> casts;
    module.walk([&](UnrealizedConversionCastOp op) { casts.push_back(op); });
    reconcileUnrealizedCasts(casts);
    SymbolTable symbols(module);
    for (auto [name, waves] : sizes)
      markAsKernel(symbols.lookup<LLVM::LLVMFuncOp>(name), waves);
    return success();
  }
};
} // namespace
