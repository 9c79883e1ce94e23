//===- Timeline.h - When a wave's instructions can start ------------------===//

#ifndef PTO_LIB_CONVERSION_PTOGPUTOROCDL_TIMELINE_H
#define PTO_LIB_CONVERSION_PTOGPUTOROCDL_TIMELINE_H

#include "Scheduling.h"

namespace mlir::ptogpu {

/// What a lowered op takes if all waves run it in step.
struct OpCost {
  /// Casts and repacking are mostly free, and take no unit.
  enum Unit : uint8_t { None, Scalar, Vector, Matrix, Lds, Memory };

  Unit unit = None;
  /// The cycles for which one wave issues it, and for which all hold the unit.
  int64_t issue = 0, busy = 0;
  /// What a direct load takes of the LDS.
  int64_t ldsWrite = 0;
  /// Two operations on f32. They are one instruction unless an MFMA is running.
  bool isPacked = false;
};

/// Finds the costs of ops, which depend on whether lanes hold different values.
class CostModel {
public:
  explicit CostModel(const Kernel &kernel);
  OpCost get(Operation *op) const;

  const Kernel &kernel;

private:
  DenseSet<Operation *> varying;
};

/// The units of a compute unit as one wave sees them, in cycles.
class Timeline {
public:
  explicit Timeline(const Kernel &kernel)
      : kernel(kernel), costs(kernel.chip.costs) {}

  int64_t getNow() const { return now; }
  /// The instructions so far, which is what wait states are counted in.
  int64_t getInstructions() const { return instructions; }
  /// For how long a unit has work.
  int64_t getBacklog(OpCost::Unit unit) const {
    return std::max<int64_t>(freeAt[unit] - now, 0);
  }
  /// How long the wave would stall for an instruction.
  int64_t getStall(const OpCost &cost) const;

  bool mustUnpack(const OpCost &cost) const {
    return cost.isPacked && getBacklog(OpCost::Matrix) > getStall(cost);
  }

  /// Returns when the unit is done with it.
  int64_t issue(const OpCost &cost);
  /// An instruction that stalls until `time`.
  void waitUntil(int64_t time);

private:
  const Kernel &kernel;
  const pto::amdgpu::IssueCosts &costs;
  int64_t now = 0, instructions = 0;
  std::array<int64_t, OpCost::Memory + 1> freeAt = {};
  /// When each read, and each load or store, leaves its queue.
  SmallVector<int64_t> reads, accesses;
};

/// Splits the packed arithmetic that would otherwise wait for an MFMA to end.
void unpackUnderMfmas(Block &block, const CostModel &model);

} // namespace mlir::ptogpu

#endif // PTO_LIB_CONVERSION_PTOGPUTOROCDL_TIMELINE_H
