//===- ComputeUnit.h - The timing model -------------------------*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_TIMING_COMPUTEUNIT_H
#define PTO_LIB_EMULATOR_TIMING_COMPUTEUNIT_H

#include "Program.h"
#include "Timing/Step.h"
#include "pto/Emulator/Launch.h"

namespace mlir::pto::emu {

/// Replays the steps of workgroups on one compute unit that holds `resident` of
/// them at a time, until `supply` has no more. Fills the modelled counters.
void modelComputeUnit(
    const Program &program, unsigned resident, const TimingOptions &options,
    llvm::function_ref<std::optional<WorkgroupSteps>()> supply,
    Counters &counters);

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_TIMING_COMPUTEUNIT_H
