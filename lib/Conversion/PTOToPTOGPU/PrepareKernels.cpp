//===- PrepareKernels.cpp - One flat module of self-contained kernels -----===//

#include "Flattening.h"

#include "pto/Conversion/Passes.h"
#include "pto/Dialect/PTO/IR/CrossCoreOps.h"
#include "pto/Dialect/PTO/IR/Kernels.h"
#include "pto/Dialect/PTO/IR/Queues.h"
#include "pto/Dialect/PTO/IR/Supported.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::pto {
#define GEN_PASS_DEF_PREPAREKERNELS
#include "pto/Conversion/Passes.h.inc"
} // namespace mlir::pto

using namespace mlir;
using namespace mlir::pto;

/// Makes a pointer of each parameter that only names the signal area.
static void passSignalAreas(func::FuncOp kernel) {
  kernel.walk([](SetFftsOp op) { op.erase(); });
  for (BlockArgument argument : kernel.getArguments())
    if (argument.use_empty())
      argument.setType(getPassedType(argument.getType()));
  kernel.setType(kernel.getFunctionType().clone(
      kernel.front().getArgumentTypes(), kernel.getResultTypes()));
}

namespace {
struct PrepareKernelsPass final
    : pto::impl::PrepareKernelsBase<PrepareKernelsPass> {
  void runOnOperation() override {
    if (failed(prepare(getOperation())))
      signalPassFailure();
  }

  static LogicalResult prepare(ModuleOp module) {
    if (failed(rejectUnsupported(module)))
      return failure();
    SmallVector<func::FuncOp> kernels = findKernels(module);
    if (kernels.empty())
      return emitError(module.getLoc(), "no kernel to compile: a kernel is a "
                                        "func.func that no function calls");
    llvm::StringMap<func::FuncOp> names;
    for (func::FuncOp kernel : kernels) {
      if (auto [other, isNew] = names.try_emplace(kernel.getName(), kernel);
          !isNew)
        return emitError(kernel.getLoc(), "a code object cannot hold two "
                                          "kernels with one name")
                   .attachNote(other->second.getLoc())
               << "the other '" << kernel.getName() << "' is here";
      if (failed(flatten(kernel)))
        return failure();
      passSignalAreas(kernel);
    }

    for (func::FuncOp kernel : kernels)
      kernel->remove();
    for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
      if (isa<func::FuncOp, ModuleOp>(op))
        op.erase();
    for (func::FuncOp kernel : kernels)
      module.push_back(kernel);
    return success();
  }
};
} // namespace
