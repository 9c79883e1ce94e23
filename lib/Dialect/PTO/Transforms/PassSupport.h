//===- PassSupport.h - What the synchronization passes share --------------===//

#ifndef PTO_LIB_DIALECT_PTO_TRANSFORMS_PASSSUPPORT_H
#define PTO_LIB_DIALECT_PTO_TRANSFORMS_PASSSUPPORT_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/Transforms/Passes.h"

namespace mlir::pto {

/// Reads the options that every synchronization pass has.
inline FailureOr<OrderingOptions>
getOrderingOptions(ModuleOp module, StringRef target,
                   ArrayRef<std::string> assumptions, uint64_t workLimit) {
  OrderingOptions options;
  options.assumptions = assumptions;
  options.workLimit = workLimit;
  if (!target.empty() && !(options.target = parseTargetArch(target)))
    return emitError(module.getLoc()) << "unknown target '" << target
                                      << "'; the targets are cpu, a2a3 and a5";
  return options;
}

} // namespace mlir::pto

#endif // PTO_LIB_DIALECT_PTO_TRANSFORMS_PASSSUPPORT_H
