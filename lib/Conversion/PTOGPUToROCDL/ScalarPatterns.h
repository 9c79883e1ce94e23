//===- ScalarPatterns.h - Better code for integers on AMDGPU --------------===//

#ifndef PTO_LIB_CONVERSION_PTOGPUTOROCDL_SCALARPATTERNS_H
#define PTO_LIB_CONVERSION_PTOGPUTOROCDL_SCALARPATTERNS_H

#include "mlir/IR/Operation.h"

namespace mlir::ptogpu {

/// MLIR moves a remainder out of the branch or loop that kept its divisor from
/// zero (188263), and LLVM then takes that guard to hold. So this divides by 1
/// instead of 0.
void guardDivisors(Operation *root);

/// Does in 32 bits what the facts allow. The scalar unit can neither order nor
/// divide 64-bit integers.
void narrowIntegers(Operation *root);

/// Expands divisions by a power of two that round up or down into fewer
/// instructions than upstream does. Kernels count their tiles that way, before
/// their first load.
void expandRoundingDivisions(Operation *root);

} // namespace mlir::ptogpu

#endif // PTO_LIB_CONVERSION_PTOGPUTOROCDL_SCALARPATTERNS_H
