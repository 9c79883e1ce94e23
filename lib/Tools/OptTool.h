//===- OptTool.h - The work of pto-opt --------------------------*- C++ -*-===//

#ifndef PTO_LIB_TOOLS_OPTTOOL_H
#define PTO_LIB_TOOLS_OPTTOOL_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace mlir {
class DialectRegistry;
class MlirOptMainConfig;

namespace pto {

/// As `MlirOptMain`, but with the project's limits on the input, and with an
/// output file that is replaced only on success.
llvm::Error runOptTool(llvm::StringRef input, llvm::StringRef output,
                       DialectRegistry &registry,
                       const MlirOptMainConfig &config);

} // namespace pto
} // namespace mlir

#endif // PTO_LIB_TOOLS_OPTTOOL_H
