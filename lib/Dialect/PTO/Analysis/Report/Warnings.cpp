//===- Warnings.cpp - Words what is neither proved nor shown --------------===//

#include "Report.h"
#include "Spelling.h"

namespace mlir::pto::ordering {

using Kind = FaultKind;

static InFlightDiagnostic warn(Location location, bool isError) {
  return isError ? emitError(location) : emitWarning(location);
}

void reportUnproven(Location location, const Twine &reason, bool isError) {
  warn(location, isError) << "cannot check the synchronization: " << reason
                          << " [sync-unproven]";
}

static void noteEarlier(InFlightDiagnostic &diagnostic,
                        const Dependence &dependence) {
  diagnostic.attachNote(getLocation(dependence.earlier->node))
      << spellHazard(dependence.earlier->isWrite(), dependence.later->isWrite())
      << ": this is the earlier "
      << (dependence.earlier->isWrite() ? "write" : "read");
}

void reportUnproven(const AnalyzedProgram &program, const Alarm &alarm,
                    bool isError) {
  InFlightDiagnostic diagnostic = warn(getLocation(alarm.node), isError);
  diagnostic << "cannot prove or disprove that ";
  switch (alarm.kind) {
  case Kind::Race:
    diagnostic << spellOp(alarm.node)
               << " is ordered after, or shares no bytes with, "
               << spellOp(alarm.dependence->earlier->node);
    noteEarlier(diagnostic, *alarm.dependence);
    if (alarm.dependence->kind == Dependence::Kind::CrossCore)
      diagnostic.attachNote()
          << "the two run on different cores, which share no pipe or flag";
    break;
  case Kind::Deadlock:
    diagnostic << "this wait always finds its flag set";
    break;
  case Kind::DoubleSet:
    diagnostic << "this set always finds its flag clear";
    break;
  case Kind::Unpaired:
    diagnostic << "this set is always waited for";
    break;
  case Kind::BadId:
    diagnostic << "this run-time id names a flag of the profile that is used "
                  "correctly";
    break;
  case Kind::TooManyIds:
    diagnostic << "at most " << kNumHardwareIds
               << " flags between these pipes are set at once";
    break;
  case Kind::Queue:
    describeQueueDoubt(alarm, diagnostic);
    break;
  }
  diagnostic << " [sync-unproven]";
}

void reportSamePipe(const Dependence &dependence, bool isError) {
  const IssueNode *earlier = dependence.earlier->getIssue(),
                  *later = dependence.later->getIssue();
  InFlightDiagnostic diagnostic = warn(getLocation(later), isError);
  diagnostic << stringifyTargetArch(later->kernel->target) << " may start "
             << spellOp(later) << " before '"
             << earlier->op->getName().getStringRef()
             << "' on the same pipe has finished [sync-same-pipe]";
  noteEarlier(diagnostic, dependence);
  diagnostic.attachNote(getLocation(later))
      << "add "
      << (needsOnlyMemBar(dependence) ? "pto.mem_bar \"VST_VLD\""
                                      : "pto.barrier <PIPE_V>")
      << " before this op";
}

} // namespace mlir::pto::ordering
