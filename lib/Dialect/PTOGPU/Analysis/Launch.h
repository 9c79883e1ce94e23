//===- Launch.h - What the IR says of how a function is run -----*- C++ -*-===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_LAUNCH_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_LAUNCH_H

#include "mlir/Interfaces/FunctionInterfaces.h"

#include <array>
#include <optional>

namespace mlir::ptogpu {

/// The work-items along x, y and z.
using BlockSize = std::array<int64_t, 3>;

/// The block size that an attribute of `gpu`, `rocdl` or IREE states.
std::optional<BlockSize> findBlockSize(FunctionOpInterface function);

/// Whether `function` is launched, as opposed to called.
bool isEntryPoint(FunctionOpInterface function);

/// The nearest op around `op` that names chips, by `ptogpu.chip` or by
/// `#rocdl.target`, and their distinct names. Null if there is none.
Operation *findChipNames(Operation *op, SmallVectorImpl<StringRef> &names);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_LAUNCH_H
