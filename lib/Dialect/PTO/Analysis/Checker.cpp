//===- Checker.cpp - Gives a verdict on a program -------------------------===//

#include "Checker.h"

#include "Report/Report.h"

namespace mlir::pto::ordering {

using Kind = FaultKind;

namespace {

struct KernelFindings {
  SmallVector<Alarm> alarms;
  /// Between cores, where no run can show a fault.
  SmallVector<Alarm> crossCore;
  SmallVector<const Dependence *> samePipe;
};

} // namespace

static Verdict judge(AnalyzedProgram &program, HazardFinder &finder,
                     KernelNode *kernel, const KernelFindings &findings,
                     bool ranOut, const Checks &checks) {
  bool strict = checks.warningsAreErrors;
  Verdict unproven = strict ? Verdict::Faulty : Verdict::Unproven;
  if (kernel->queueError) {
    (void)kernel->queueError->report();
    return Verdict::Faulty;
  }
  if (kernel->obstacle) {
    reportUnproven(kernel->obstacle->op->getLoc(), kernel->obstacle->reason,
                   strict);
    return unproven;
  }
  if (kernel->reached.empty()) {
    reportUnproven(kernel->op->getLoc(), "no launch meets the assumptions",
                   strict);
    return unproven;
  }
  if (!program.inProgramOrder &&
      failed(checkProfile(program, kernel, checks.ids)))
    return Verdict::Faulty;

  if (!findings.alarms.empty()) {
    std::vector<Witness> witnesses =
        findWitnesses(program, finder, kernel, findings.alarms);
    llvm::erase_if(witnesses, [&](const Witness &witness) {
      if (witness.queueFault == QueueFault::Race)
        return !checks.races;
      return !checks.ids &&
             (witness.kind == Kind::TooManyIds ||
              (witness.kind == Kind::BadId && witness.flag.number >= 0));
    });
    // Doubts that are left may well follow from the faults, so they wait.
    if (!witnesses.empty()) {
      ArrayRef<Alarm> alarms = ranOut ? ArrayRef<Alarm>() : findings.alarms;
      reportQueueWitnesses(program, witnesses, alarms);
      llvm::erase_if(witnesses, [](const Witness &witness) {
        return witness.kind == Kind::Queue;
      });
      if (!witnesses.empty())
        reportWitnesses(program, witnesses, alarms);
      return Verdict::Faulty;
    }
  }
  if (ranOut) {
    reportUnproven(
        kernel->op->getLoc(),
        "the work limit was reached; the option work-limit raises it", strict);
    return unproven;
  }

  Verdict verdict = Verdict::Proved;
  DenseSet<Operation *> reportedOps;
  DenseSet<FlagId> reportedFlags;
  DenseSet<const Queue *> reportedQueues;
  for (const Alarm &alarm :
       llvm::concat<const Alarm>(findings.alarms, findings.crossCore)) {
    verdict = unproven;
    // One doubt about a queue's counts stands for all.
    if (alarm.kind == Kind::Queue &&
        alarm.queueFault < QueueFault::WrongShape &&
        !reportedQueues.insert(cast<IssueNode>(alarm.node)->queue).second)
      continue;
    if ((!alarm.flag || reportedFlags.insert(*alarm.flag).second) &&
        reportedOps.insert(alarm.node->op).second)
      reportUnproven(program, alarm, strict);
  }
  reportedOps.clear();
  for (const Dependence *dependence : findings.samePipe) {
    if (strict)
      verdict = Verdict::Faulty;
    if (reportedOps.insert(dependence->later->node->op).second)
      reportSamePipe(*dependence, strict);
  }
  return verdict;
}

Verdict checkProgram(AnalyzedProgram &program, const Checks &checks) {
  DenseMap<KernelNode *, KernelFindings> findings;
  for (Alarm &alarm : findFlagAlarms(program, checks.ids))
    findings[alarm.node->kernel].alarms.push_back(std::move(alarm));
  for (Alarm &alarm : findQueueAlarms(program, {.races = checks.races}))
    findings[alarm.node->kernel].alarms.push_back(std::move(alarm));

  HazardFinder finder(program);
  std::vector<Dependence> dependences;
  if (checks.races && !program.inProgramOrder)
    dependences = findDependences(finder);
  if (checks.roundTrips)
    dropRoundTrips(program, dependences);
  for (const Dependence &dependence : dependences) {
    Node *node = dependence.later->node;
    Alarm alarm = {Kind::Race, node, dependence.guard, {}, &dependence};
    if (dependence.kind == Dependence::Kind::CrossPipe)
      findings[node->kernel].alarms.push_back(alarm);
    else if (dependence.kind == Dependence::Kind::CrossCore)
      findings[node->kernel].crossCore.push_back(alarm);
    else if (checks.samePipe)
      findings[node->kernel].samePipe.push_back(&dependence);
  }

  bool ranOut = program.logic.budget.isExhausted();
  Verdict verdict = Verdict::Proved;
  for (KernelNode *kernel : program.kernels)
    verdict = std::max(verdict, judge(program, finder, kernel, findings[kernel],
                                      ranOut, checks));
  return verdict;
}

OpPairs findRaces(AnalyzedProgram &program) {
  HazardFinder finder(program);
  std::vector<Dependence> dependences = findDependences(finder);
  llvm::MapVector<KernelNode *, SmallVector<Alarm>> byKernel;
  for (const Dependence &dependence : dependences)
    if (Node *node = dependence.later->node;
        dependence.kind == Dependence::Kind::CrossPipe)
      byKernel[node->kernel].push_back(
          {FaultKind::Race, node, dependence.guard, {}, &dependence});

  OpPairs races;
  for (const auto &[kernel, alarms] : byKernel)
    for (const Witness &witness :
         findWitnesses(program, finder, kernel, alarms))
      if (witness.kind == FaultKind::Race)
        races.insert({witness.earlier.node->op, witness.at.node->op});
  return races;
}

void reportUnchecked(Location location, const Twine &reason) {
  reportUnproven(location, reason, /*isError=*/true);
}

void warnOfCoreRaces(AnalyzedProgram &program) {
  DenseSet<Operation *> reported;
  for (const Alarm &alarm : findQueueAlarms(program, {.counts = false}))
    if (reported.insert(alarm.node->op).second)
      reportUnproven(program, alarm, /*isError=*/false);
}

void warnUnordered(const AnalyzedProgram &program,
                   const Dependence &dependence) {
  reportUnproven(program,
                 {Kind::Race, dependence.later->node, {}, {}, &dependence},
                 /*isError=*/false);
}

} // namespace mlir::pto::ordering
