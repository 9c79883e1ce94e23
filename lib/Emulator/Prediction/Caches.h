//===- Caches.h - Where the loads of a launch are served --------*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_PREDICTION_CACHES_H
#define PTO_LIB_EMULATOR_PREDICTION_CACHES_H

#include "Prediction/Sampler.h"

namespace mlir::pto::emu {

/// The bytes that the loads of an average workgroup take from beyond each
/// cache.
struct Misses {
  double l1 = 0, l2 = 0, lastLevel = 0;
};

/// Plays the first loads of one XCD's workgroups against its caches. An average
/// workgroup loads `lines` in all.
Misses modelCaches(const Dispatch &dispatch, Sampler &sampler,
                   const RegionCounts &lines);

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_PREDICTION_CACHES_H
