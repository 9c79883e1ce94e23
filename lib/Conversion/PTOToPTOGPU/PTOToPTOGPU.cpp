//===- PTOToPTOGPU.cpp - The pass that converts pto to ptogpu -------------===//

#include "Converter.h"
#include "Defaults.h"

#include "pto/Conversion/Passes.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::pto {
#define GEN_PASS_DEF_CONVERTPTOTOPTOGPU
#include "pto/Conversion/Passes.h.inc"
} // namespace mlir::pto

using namespace mlir;
using namespace mlir::pto;

/// An option of the pass, or else the kernel's own default for it, or else 0.
static FailureOr<int64_t> getSetting(func::FuncOp kernel, unsigned option,
                                     StringRef name,
                                     ArrayRef<int64_t> allowed) {
  Attribute attr = kernel->getDiscardableAttr(name);
  if (option != 0 || !attr)
    return int64_t{option};
  if (auto number = dyn_cast<IntegerAttr>(attr))
    if (std::optional<int64_t> value = number.getValue().trySExtValue();
        value && llvm::is_contained(allowed, *value))
      return *value;
  InFlightDiagnostic diag = emitError(kernel.getLoc()) << name << " must be ";
  llvm::interleaveComma(allowed.drop_back(), diag);
  return diag << " or " << allowed.back() << ", but is " << attr;
}

namespace {
struct ConvertPTOToPTOGPUPass final
    : pto::impl::ConvertPTOToPTOGPUBase<ConvertPTOToPTOGPUPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(convertModule(getOperation())))
      signalPassFailure();
  }

  LogicalResult convertModule(ModuleOp module) {
    if (mfma != 0 && mfma != 16 && mfma != 32)
      return emitError(module.getLoc(), "an MFMA has 16 or 32 rows, not ")
             << mfma.getValue();
    Builder b(module);
    auto *dialect = getContext().getLoadedDialect<ptogpu::PTOGPUDialect>();
    auto annotate = [&](Operation *op, StringAttr name, Attribute value) {
      op->setDiscardableAttr(name, value);
      return dialect->verifyOperationAttribute(op, {name, value});
    };
    if (failed(annotate(module, dialect->getChipAttrHelper().getName(),
                        b.getStringAttr(chip))))
      return failure();

    for (auto kernel : module.getOps<func::FuncOp>()) {
      StringAttr wavesName = dialect->getWavesAttrHelper().getName();
      if (kernel.isExternal() || kernel->hasAttr("pto.arg_types"))
        continue;
      if (!kernel.getBody().hasOneBlock() ||
          ptogpu::contains<func::CallOp, ScopeOpInterface>(kernel))
        return emitError(kernel.getLoc(), "run pto-prepare-kernels first");
      rewriteScalarFloats(kernel);
      auto asked = getSetting(kernel, waves, "pto.waves", {1, 2, 4, 8, 16});
      auto size = getSetting(kernel, mfma, "pto.mfma", {16, 32});
      if (failed(asked) || failed(size))
        return failure();
      int64_t count = *asked != 0 ? *asked : chooseWaves(kernel);
      if (*asked == 0)
        dialect->getChosenAttrHelper().setAttr(kernel, b.getUnitAttr());
      if (failed(annotate(kernel, wavesName, b.getI64IntegerAttr(count))) ||
          failed(Converter(kernel, count,
                           *size != 0 ? *size : chooseMfma(kernel, count))
                     .convertKernel()))
        return failure();
    }
    return success();
  }
};
} // namespace
