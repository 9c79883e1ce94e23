//===- PassSupport.h - What the synchronization passes share --------------===//

#ifndef PTO_LIB_DIALECT_PTO_TRANSFORMS_PASSSUPPORT_H
#define PTO_LIB_DIALECT_PTO_TRANSFORMS_PASSSUPPORT_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/Transforms/Passes.h"

namespace mlir::pto {

/// Passes on other functions may be running, so a callee outside `root` can be
/// neither read nor changed.
inline LogicalResult checkCalleesAreInside(Operation *root) {
  SymbolTableCollection symbols;
  WalkResult result = root->walk([&](CallOpInterface call) -> WalkResult {
    auto callee = dyn_cast_if_present<FunctionOpInterface>(
        call.resolveCallableInTable(&symbols));
    if (!callee || root->isAncestor(callee) || callee.isExternal())
      return success();
    return emitError(call.getLoc())
           << "a pass on one function cannot follow the call to @"
           << callee.getName() << "; run it on the module, or inline first";
  });
  return failure(result.wasInterrupted());
}

/// Checks the op that a synchronization pass runs on, and reads the options
/// that they all have.
inline FailureOr<OrderingOptions>
getOrderingOptions(Operation *root, StringRef target,
                   ArrayRef<std::string> assumptions, uint64_t workLimit) {
  if (failed(checkCalleesAreInside(root)))
    return failure();
  OrderingOptions options;
  options.assumptions = assumptions;
  options.workLimit = workLimit;
  if (!target.empty() && !(options.target = parseTargetArch(target)))
    return emitError(root->getLoc()) << "unknown target '" << target
                                     << "'; the targets are cpu, a2a3 and a5";
  return options;
}

} // namespace mlir::pto

#endif // PTO_LIB_DIALECT_PTO_TRANSFORMS_PASSSUPPORT_H
