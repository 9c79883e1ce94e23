//===- ChipModel.h - From a workload to a time ------------------*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_PREDICTION_CHIPMODEL_H
#define PTO_LIB_EMULATOR_PREDICTION_CHIPMODEL_H

#include "Chip.h"
#include "Prediction/Caches.h"
#include "pto/Device/Prediction.h"

namespace mlir::pto::emu {

/// The memory latencies, in cycles, at which the compute unit is modelled.
inline constexpr std::array<unsigned, 5> kLatencies = {250, 500, 1000, 2000,
                                                       4000};

/// Workgroups that the chip holds at once.
struct Round {
  /// How many such rounds the launch has.
  double count = 0;
  double workgroups = 0;
  /// Of one compute unit, for each of `kLatencies`.
  std::array<double, kLatencies.size()> cycles = {};
};

/// What a launch asks of the chip. No fitted parameter has a part in it.
struct Workload {
  /// The full rounds, and the rest.
  std::array<Round, 2> rounds;

  // The rest is for an average workgroup.
  Misses misses;
  double storedBytes = 0, atomicBytes = 0;
  /// Summed over the four matrix pipes.
  double matrixCycles = 0;
  /// Other instructions of the vector ALU, and the transcendentals among them.
  double vectorInstructions = 0, transcendentals = 0;
};

/// Fails if `options` has a parameter that the model does not take.
llvm::Expected<Prediction> modelChip(const Chip &chip, const Workload &workload,
                                     const PredictionOptions &options);

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_PREDICTION_CHIPMODEL_H
