//===- Workgroup.h - Runs the waves of a workgroup --------------*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_MACHINE_WORKGROUP_H
#define PTO_LIB_EMULATOR_MACHINE_WORKGROUP_H

#include "Machine/Dispatch.h"
#include "Machine/GlobalMemory.h"
#include "Machine/Lds.h"

namespace mlir::pto::emu {

/// The machine that one host thread runs workgroups on, one after another.
///
/// Each wave runs alone up to the next barrier. That one schedule is enough:
/// whatever another would change is a race, which the memories report.
class Workgroup {
public:
  Workgroup(const Dispatch &dispatch, StoredBytes *stored);

  /// Stands before the first instruction of the workgroup `id`.
  void start(const Dim3 &id);
  /// Runs until the workgroup ends or a wave polls. Now and then it calls
  /// `keepGoing`, and stops without an error if that returns false.
  llvm::Error run(llvm::function_ref<bool()> keepGoing);
  /// Whether the last run stopped to let other workgroups write memory.
  bool isPolling() const { return pollingWave; }
  void skipPolling() { pollingWave->leavePollingLoop(); }
  /// Reports that the polling wave has waited in vain.
  llvm::Error giveUpPolling(const llvm::Twine &message);
  /// The instructions executed since the start.
  uint64_t getStepCount() const { return stepCount; }
  /// The steps of the last run, if the launch is timed.
  WorkgroupSteps takeSteps();

  const Dim3 &getId() const { return id; }
  const Wave &getWave(unsigned index) const { return *waves[index]; }
  Wave &getWave(unsigned index) { return *waves[index]; }
  void setReport(Fault kind, std::string text) {
    fault = kind;
    report = std::move(text);
  }
  /// What the error of the last run was about.
  Fault getFault() const { return fault; }

  const Dispatch &dispatch;
  Lds lds;
  GlobalMemory memory;
  /// How often each instruction of the program has run, over all runs.
  std::vector<uint64_t> executions;

private:
  uint64_t getStepLimit() const;
  /// Lets the waves at a barrier go on. Returns false if there are none.
  bool openBarrier();

  Dim3 id;
  std::vector<std::unique_ptr<Wave>> waves;
  Wave *pollingWave = nullptr;
  /// The last two are values of the first at which something is due.
  uint64_t stepCount = 0, nextReport = 0, nextLook = 0;
  Fault fault = Fault::Trap;
  std::string report;
};

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_MACHINE_WORKGROUP_H
