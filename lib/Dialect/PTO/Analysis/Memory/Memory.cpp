//===- Memory.cpp - Whether a program fits an Ascend chip's memory --------===//

#include "pto/Dialect/PTO/Analysis/Memory.h"

#include "MemoryChecks.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::ordering;

std::optional<InFlightDiagnostic> MemoryReporter::report(Operation *op,
                                                         StringRef tag,
                                                         bool isCertain,
                                                         const Twine &message) {
  if (!reported.insert({op, tag}).second)
    return std::nullopt;
  bool isError = isCertain || strict;
  failed |= isError;
  return (isError ? emitError(op->getLoc()) : emitWarning(op->getLoc()))
         << message << " [" << tag << "]";
}

LogicalResult pto::verifyMemory(Operation *root,
                                const OrderingOptions &options) {
  std::string error;
  std::unique_ptr<AnalyzedProgram> program =
      AnalyzedProgram::build(root, options, error);
  if (!program)
    return emitError(root->getLoc(), error);

  MemoryReporter reporter(options.strict);
  root->walk([&](Operation *op) {
    if (op->getNumResults() &&
        isa<TileType, MultiTileType>(op->getResult(0).getType()))
      checkAllocationOp(
          op,
          options.target.value_or(getTargetArch(op).value_or(TargetArch::CPU)),
          reporter);
  });
  auto reportUnchecked = [&](Operation *op, const Twine &reason) {
    reporter.report(op, "memory-unproven", /*isCertain=*/false,
                    "only constant addresses are checked: " + reason);
  };
  for (KernelNode *kernel : program->kernels) {
    if (kernel->target == TargetArch::CPU) {
      emitRemark(kernel->op->getLoc(),
                 "the cpu profile has no limits on memory; name a2a3 or a5 "
                 "with the option target or with pto.target_arch");
    } else if (kernel->obstacle) {
      reportUnchecked(kernel->obstacle->op, kernel->obstacle->reason);
    } else {
      checkOnChipMemory(*program, kernel, reporter);
      checkSharedLines(*program, kernel, reporter);
      if (program->logic.budget.isExhausted())
        reportUnchecked(
            kernel->op,
            "the work limit was reached; the option work-limit raises it");
    }
  }
  return failure(reporter.hasFailed());
}
