//===- IssueCosts.cpp - What a lowered op takes of each unit --------------===//

#include "Scheduling.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ptogpu;

static bool isArithmetic(Operation *op) {
  return isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
         op->getNumResults() == 1 && op->getNumOperands() != 0;
}

size_t ptogpu::countFloatSlots(Operation *op) {
  // This runs at half the rate.
  if (isa<ROCDL::ROCDLExp2>(op))
    return 2;
  if (!isArithmetic(op) ||
      !isa<FloatType>(getElementTypeOrSelf(op->getResult(0))))
    return 0;
  size_t registers = llvm::divideCeil(getBits(op->getResult(0).getType()), 32);
  // Two multiplications, and an `exp2`.
  return isa<math::ExpOp>(op) ? 4 * registers : registers;
}

size_t ptogpu::countSlots(Operation *op) {
  if (size_t slots = countFloatSlots(op))
    return slots;
  if (isa<ROCDL::Permlane16SwapOp, ROCDL::Permlane32SwapOp>(op))
    return 2;
  return touchesMemory(op) || isScaledConversion(op) ||
         (isArithmetic(op) && !isa<CastOpInterface>(op));
}

int64_t ptogpu::countLdsCycles(Operation *op, const Kernel &kernel) {
  constexpr int64_t kMfmaCycles = 16, kBankBytes = 4;
  if (isMfma(op))
    return -kMfmaCycles * int64_t(getDuration(op)) * kernel.getWavesPerSimd();
  int64_t bytes = 0, rate = kBankBytes * kernel.chip.ldsBanks;
  if (auto load = dyn_cast<ROCDL::RawPtrBufferLoadLdsOp>(op)) {
    bytes = std::min<int64_t>(getFacts(load.getSize()).max,
                              kernel.chip.directLoadBytes);
    rate = kernel.chip.ldsWriteBytes;
  } else if (isLdsRead(op)) {
    bytes = getBits(op->getResult(0).getType()) / 8;
  }
  return llvm::divideCeilSigned(bytes * kWaveSize, rate) * kernel.waves;
}
