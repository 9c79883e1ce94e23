//===- Checker.cpp - Gives a verdict on a program -------------------------===//

#include "Report.h"

#include <set>

namespace mlir::pto::ordering {

using Kind = Witness::Kind;

//===----------------------------------------------------------------------===//
// Flags
//===----------------------------------------------------------------------===//

static Kind getKind(FlagTrace::Fault::Kind kind) {
  switch (kind) {
  case FlagTrace::Fault::Kind::Deadlock:
    return Kind::Deadlock;
  case FlagTrace::Fault::Kind::DoubleSet:
    return Kind::DoubleSet;
  case FlagTrace::Fault::Kind::Unpaired:
    return Kind::Unpaired;
  }
  llvm_unreachable("unknown kind of fault");
}

/// Run-time ids that are not understood, or may lie outside the profile.
static void suspectIds(Program &program, FlagNode *node, bool ids,
                       SmallVectorImpl<Suspicion> &suspicions) {
  if (!node->id || node->isRemoved)
    return;
  Logic &logic = program.logic;
  Guard bad = logic.whenNonNegative(-node->id - 1);
  if (ids && node->kernel->target != TargetArch::CPU)
    logic.addAll(bad, logic.whenNonNegative(node->id - kNumHardwareIds));
  // An id that an argument gives is the caller's to keep non-negative.
  if (node->id.getAtom() && node->kernel->target == TargetArch::CPU &&
      llvm::is_contained(node->kernel->inputs, node->id))
    bad.clear();
  bad = logic.meet(node->reached, bad);
  if (node->hasUnknownId)
    logic.addAll(bad, node->reached);
  if (!bad.empty())
    suspicions.push_back({Kind::BadId, node, bad});
}

/// Two flags with different ids in the program may be one at run time.
static void suspectAliases(Program &program, FlagId id,
                           ArrayRef<SmallVector<Range, 1>> live,
                           SmallVectorImpl<Suspicion> &suspicions) {
  const Flag &flag = program.flags[id];
  for (auto [otherId, other] : llvm::enumerate(program.flags)) {
    if (otherId == id || other.src != flag.src || other.dst != flag.dst ||
        (!other.number && !other.runTimeId) ||
        !rangesOverlap(live[id], live[otherId]))
      continue;
    Expr difference = other.number ? flag.runTimeId - *other.number
                                   : flag.runTimeId - other.runTimeId;
    FlagNode *node = program.flagNodes[id].front();
    Guard same = program.logic.meet(
        node->reached, program.logic.whenInRange(difference, {0, 0}));
    if (!same.empty())
      return suspicions.push_back({Kind::DoubleSet, node, same, id});
  }
}

/// Symbolic ids must be few enough at any one time to be given slots.
static void suspectCrowding(Program &program,
                            ArrayRef<SmallVector<Range, 1>> live,
                            SmallVectorImpl<Suspicion> &suspicions) {
  struct Change {
    Position position;
    int delta;
    FlagId flag;
    auto operator<=>(const Change &) const = default;
  };
  std::map<std::pair<Pipe, Pipe>, SmallVector<Change>> changes;
  for (auto [id, flag] : llvm::enumerate(program.flags))
    for (Range range : live[id])
      changes[{flag.src, flag.dst}].append(
          {{range.lo, 1, FlagId(id)}, {range.hi + 1, -1, FlagId(id)}});
  for (auto &[pipes, list] : changes) {
    llvm::sort(list);
    int numLive = 0, numNamed = 0;
    for (auto [position, delta, id] : list) {
      numLive += delta;
      numNamed += program.flags[id].name ? delta : 0;
      if (delta < 0 || numLive <= kNumHardwareIds || numNamed == 0)
        continue;
      ArrayRef<FlagNode *> users = program.flagNodes[id];
      FlagNode *node =
          *llvm::partition_point(users.drop_back(), [&](FlagNode *user) {
            return user->begin < position;
          });
      if (node->kernel->target != TargetArch::CPU)
        suspicions.push_back({Kind::TooManyIds, node, node->reached});
    }
  }
}

SmallVector<Suspicion> findFlagSuspicions(Program &program, bool ids) {
  SmallVector<Suspicion> suspicions;
  SmallVector<SmallVector<Range, 1>> live;
  for (FlagId id = 0; id < program.flags.size(); ++id) {
    FlagTrace trace = checkFlag(program, id);
    for (FlagTrace::Fault &fault : trace.faults)
      suspicions.push_back({getKind(fault.kind), fault.node, fault.guard, id});
    live.push_back(std::move(trace.live));
  }
  for (FlagId id = 0; id < program.flags.size(); ++id)
    if (program.flags[id].runTimeId)
      suspectAliases(program, id, live, suspicions);
  for (KernelNode *kernel : program.kernels)
    if (!kernel->obstacle)
      walk(kernel, [&](Node *node) {
        if (auto *flag = dyn_cast<FlagNode>(node))
          suspectIds(program, flag, ids, suspicions);
      });
  if (ids)
    suspectCrowding(program, live, suspicions);
  return suspicions;
}

//===----------------------------------------------------------------------===//
// Verdicts
//===----------------------------------------------------------------------===//

namespace {

struct KernelFindings {
  SmallVector<Suspicion> suspicions;
  /// Between cores, where no run can show a fault.
  SmallVector<Suspicion> crossCore;
  SmallVector<const Dependence *> samePipe;
};

} // namespace

static Verdict judge(Program &program, HazardFinder &finder, KernelNode *kernel,
                     const KernelFindings &findings, bool ranOut,
                     const Checks &checks) {
  bool strict = checks.warningsAreErrors;
  Verdict unproven = strict ? Verdict::Faulty : Verdict::Unproven;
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
  if (failed(checkProfile(program, kernel, checks.ids)))
    return Verdict::Faulty;

  if (!findings.suspicions.empty()) {
    std::vector<Witness> witnesses =
        findWitnesses(program, finder, kernel, findings.suspicions);
    llvm::erase_if(witnesses, [&](const Witness &witness) {
      return !checks.ids &&
             (witness.kind == Kind::TooManyIds ||
              (witness.kind == Kind::BadId && witness.flag.number >= 0));
    });
    // Doubts that are left may well follow from the faults, so they wait.
    if (!witnesses.empty()) {
      reportWitnesses(program, witnesses,
                      ranOut ? ArrayRef<Suspicion>() : findings.suspicions);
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
  for (const Suspicion &suspicion :
       llvm::concat<const Suspicion>(findings.suspicions, findings.crossCore)) {
    verdict = unproven;
    if ((!suspicion.flag || reportedFlags.insert(*suspicion.flag).second) &&
        reportedOps.insert(suspicion.node->op).second)
      reportUnproven(program, suspicion, strict);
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

std::vector<Dependence> findDependences(HazardFinder &finder,
                                        const HazardQuery &query) {
  std::vector<Dependence> dependences;
  for (const Touch *origin : finder.getOrigins())
    llvm::append_range(dependences, finder.trace(*origin, query).dependences);
  llvm::sort(dependences, [](const Dependence &a, const Dependence &b) {
    return getRank(a) < getRank(b);
  });
  return dependences;
}

Verdict checkProgram(Program &program, const Checks &checks) {
  DenseMap<KernelNode *, KernelFindings> findings;
  for (Suspicion &suspicion : findFlagSuspicions(program, checks.ids))
    findings[suspicion.node->kernel].suspicions.push_back(std::move(suspicion));

  HazardFinder finder(program);
  std::vector<Dependence> dependences;
  if (checks.races)
    dependences = findDependences(finder);
  for (const Dependence &dependence : dependences) {
    Node *node = dependence.later->node;
    Suspicion suspicion = {Kind::Race, node, dependence.guard, {}, &dependence};
    if (dependence.kind == Dependence::Kind::CrossPipe)
      findings[node->kernel].suspicions.push_back(suspicion);
    else if (dependence.kind == Dependence::Kind::CrossCore)
      findings[node->kernel].crossCore.push_back(suspicion);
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

} // namespace mlir::pto::ordering
