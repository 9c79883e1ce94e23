//===- Defaults.h - Choose a kernel's waves and the size of its MFMAs -----===//

#ifndef PTO_LIB_CONVERSION_PTOTOPTOGPU_DEFAULTS_H
#define PTO_LIB_CONVERSION_PTOTOPTOGPU_DEFAULTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::pto {

int64_t chooseWaves(func::FuncOp kernel);
int64_t chooseMfma(func::FuncOp kernel, int64_t waves);

} // namespace mlir::pto

#endif // PTO_LIB_CONVERSION_PTOTOPTOGPU_DEFAULTS_H
