//===- Timeline.cpp - When a wave's instructions can start ----------------===//

#include "Timeline.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ptogpu;

size_t ptogpu::countFloatSlots(Operation *op) {
  // This runs at half the rate.
  if (isa<ROCDL::ROCDLExp2>(op))
    return 2;
  if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
      op->getNumResults() != 1 || op->getNumOperands() == 0 ||
      isTile(op->getResult(0)) ||
      !isa<FloatType>(getElementTypeOrSelf(op->getResult(0))))
    return 0;
  size_t registers = llvm::divideCeil(getBits(op->getResult(0).getType()), 32);
  // Two multiplications, and an `exp2`.
  return isa<math::ExpOp>(op) ? 4 * registers : registers;
}

CostModel::CostModel(const Kernel &kernel) : kernel(kernel) {
  kernel.function->walk([&](Operation *op) {
    if (isa<ROCDL::ThreadIdXOp>(op) || isLdsRead(op) || isGlobalLoad(op) ||
        isMfma(op) ||
        (!isa<ROCDL::ReadfirstlaneOp, ROCDL::BallotOp>(op) &&
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return isa<VectorType>(operand.getType()) ||
                  varying.contains(operand.getDefiningOp());
         })))
      varying.insert(op);
  });
}

static int64_t countLdsCycles(int64_t laneBytes, int64_t bytesPerCycle) {
  return llvm::divideCeilSigned(std::max<int64_t>(laneBytes, 4) * kWaveSize,
                                bytesPerCycle);
}

OpCost CostModel::get(Operation *op) const {
  const Chip &chip = kernel.chip;
  const pto::amdgpu::IssueCosts &costs = chip.costs;
  int64_t sharing = kernel.getWavesPerSimd();
  auto onVectorUnit = [&](int64_t slots) -> OpCost {
    return {OpCost::Vector, slots * costs.slot, slots * costs.slot * sharing};
  };
  auto onMemoryPath = [&](int64_t laneBytes) -> OpCost {
    int64_t cycles = costs.getLeastLoadCycles(laneBytes);
    if (auto segments = getDialect(op).getSegmentsAttrHelper().getAttr(op))
      cycles = std::max(cycles, segments.getInt());
    return {OpCost::Memory, costs.slot, cycles * kernel.waves};
  };
  auto getBytes = [](Value value) -> int64_t {
    return getElementTypeOrSelf(value).isIntOrFloat()
               ? getBits(value.getType()) / 8
               : 8;
  };

  if (isMfma(op))
    return {OpCost::Matrix, costs.slot,
            int64_t(getDuration(op)) * costs.mfma * sharing};
  if (isLdsRead(op))
    return {
        OpCost::Lds, costs.slot,
        countLdsCycles(getBytes(op->getResult(0)), 4 * int64_t{chip.ldsBanks}) *
            kernel.waves};
  if (auto load = dyn_cast<ROCDL::RawPtrBufferLoadLdsOp>(op)) {
    int64_t bytes =
        std::min<int64_t>(getFacts(load.getSize()).max, chip.directLoadBytes);
    OpCost cost = onMemoryPath(bytes);
    cost.ldsWrite = countLdsCycles(bytes, chip.ldsWriteBytes) * kernel.waves;
    return cost;
  }
  if (isGlobalLoad(op))
    return onMemoryPath(getBytes(op->getResult(0)));
  if (isa<ROCDL::RawPtrBufferStoreOp>(op))
    return onMemoryPath(getBytes(op->getOperand(0)));
  if (size_t slots = countFloatSlots(op)) {
    OpCost cost = onVectorUnit(int64_t(slots));
    auto pair = dyn_cast<VectorType>(op->getResult(0).getType());
    cost.isPacked =
        pair && pair.getElementType().isF32() && slots == 2 &&
        isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, math::FmaOp>(op);
    return cost;
  }
  if (isa<ROCDL::Permlane16SwapOp, ROCDL::Permlane32SwapOp>(op))
    return onVectorUnit(2);
  if (isPairConversion(op) || isa<ROCDL::DPPUpdateOp>(op))
    return onVectorUnit(1);
  if (isa<arith::ArithDialect>(op->getDialect()) && op->getNumOperands() != 0 &&
      !isa<CastOpInterface>(op))
    return varying.contains(op) ? onVectorUnit(1)
                                : OpCost{OpCost::Scalar, costs.slot};
  if (isScalarLoad(op) || isa<ROCDL::SWaitcntOp, ROCDL::SetPrioOp>(op))
    return {OpCost::Scalar, costs.slot};
  if (isa<ROCDL::SBarrierOp>(op))
    return {OpCost::Scalar, costs.barrier};
  return {};
}

int64_t Timeline::getStall(const OpCost &cost) const {
  // The waves share a queue equally.
  auto untilRoom = [&](ArrayRef<int64_t> departures, int64_t places) {
    size_t own = std::max<int64_t>(places / kernel.waves, 1);
    return departures.size() < own
               ? 0
               : std::max<int64_t>(departures.take_back(own).front() - now, 0);
  };
  switch (cost.unit) {
  case OpCost::Matrix:
    return std::max(getBacklog(OpCost::Matrix), getBacklog(OpCost::Vector));
  case OpCost::Vector:
    return getBacklog(OpCost::Vector);
  case OpCost::Lds:
    return untilRoom(reads, costs.ldsQueue);
  case OpCost::Memory:
    return untilRoom(accesses, costs.memoryQueue);
  default:
    return 0;
  }
}

int64_t Timeline::issue(const OpCost &cost) {
  if (cost.unit == OpCost::None)
    return now;
  int64_t parts = cost.isPacked && !mustUnpack(cost) ? 2 : 1;
  now += getStall(cost);
  int64_t done = freeAt[cost.unit] =
      std::max(freeAt[cost.unit], now) + cost.busy / parts;
  if (cost.ldsWrite != 0)
    freeAt[OpCost::Lds] = std::max(freeAt[OpCost::Lds], now) + cost.ldsWrite;
  if (cost.unit == OpCost::Matrix)
    freeAt[OpCost::Vector] = now + costs.mfmaIssue * kernel.getWavesPerSimd();
  else if (cost.unit == OpCost::Lds)
    reads.push_back(done);
  else if (cost.unit == OpCost::Memory)
    accesses.push_back(done);
  now += cost.issue / parts;
  instructions += cost.isPacked ? 2 / parts : 1;
  return done;
}

void Timeline::waitUntil(int64_t time) {
  now = std::max(now, time) + costs.slot;
  ++instructions;
}
