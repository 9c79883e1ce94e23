//===- LaneSwap.h - Exchange words between the lanes of a wave ------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_UTILS_LANESWAP_H
#define PTO_LIB_DIALECT_PTOGPU_UTILS_LANESWAP_H

#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

namespace mlir::ptogpu {

/// Exchanges lane bit 4 or 5 with the choice between the words `x` and `y`, by
/// one `v_permlane*_swap_b32`.
inline std::pair<Value, Value> createLaneSwap(ImplicitLocOpBuilder &b, Value x,
                                              Value y, unsigned bit) {
  Type pair = LLVM::LLVMStructType::getLiteral(b.getContext(),
                                               {x.getType(), x.getType()});
  Value both =
      bit == 4 ? ROCDL::Permlane16SwapOp::create(b, pair, x, y, false, false)
                     .getRes()
               : ROCDL::Permlane32SwapOp::create(b, pair, x, y, false, false)
                     .getRes();
  return {LLVM::ExtractValueOp::create(b, both, 0),
          LLVM::ExtractValueOp::create(b, both, 1)};
}

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_UTILS_LANESWAP_H
