//===- Quoting.h - Which files a diagnostic may quote -----------*- C++ -*-===//
//
// MLIR reads the file that a location names, to show its line. A location may
// name any file, such as /dev/stdin, and a pipe or a device might never end.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DRIVER_QUOTING_H
#define PTO_LIB_DRIVER_QUOTING_H

#include "mlir/IR/DialectRegistry.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::pto {

/// Makes `sourceMgr` open only regular files within the size limit.
void quoteOnlyRegularFiles(llvm::SourceMgr &sourceMgr);

/// The same for a driver that keeps its source manager to itself: contexts made
/// from `registry` print the diagnostics about other files by themselves.
void quoteOnlyRegularFiles(DialectRegistry &registry);

} // namespace mlir::pto

#endif // PTO_LIB_DRIVER_QUOTING_H
