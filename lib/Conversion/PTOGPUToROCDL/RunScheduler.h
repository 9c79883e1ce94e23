//===- RunScheduler.h - Order one run of ops around its MFMAs -------------===//

#ifndef PTO_LIB_CONVERSION_PTOGPUTOROCDL_RUNSCHEDULER_H
#define PTO_LIB_CONVERSION_PTOGPUTOROCDL_RUNSCHEDULER_H

#include "RunPlan.h"

namespace mlir::ptogpu {

/// Moves the ops of `run` before `end`, in a good order. Returns those that it
/// has left: the held MFMAs, and what no other op needs.
SmallVector<Operation *> scheduleRun(const Run &run, Operation *end,
                                     const CostModel &model);

} // namespace mlir::ptogpu

#endif // PTO_LIB_CONVERSION_PTOGPUTOROCDL_RUNSCHEDULER_H
