//===- Alarms.cpp - The faults that the flows cannot rule out -------------===//

#include "Alarms.h"

#include "FlagFlow.h"

namespace mlir::pto::ordering {

using Kind = FaultKind;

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
static void checkIds(AnalyzedProgram &program, FlagNode *node, bool ids,
                     SmallVectorImpl<Alarm> &alarms) {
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
    alarms.push_back({Kind::BadId, node, bad});
}

/// Two flags with different ids in the program may be one at run time.
static void checkAliases(AnalyzedProgram &program, FlagId id,
                         ArrayRef<SmallVector<Range, 1>> live,
                         SmallVectorImpl<Alarm> &alarms) {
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
      return alarms.push_back({Kind::DoubleSet, node, same, id});
  }
}

/// Symbolic ids must be few enough at any one time to be given slots.
static void checkCrowding(AnalyzedProgram &program,
                          ArrayRef<SmallVector<Range, 1>> live,
                          SmallVectorImpl<Alarm> &alarms) {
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
        alarms.push_back({Kind::TooManyIds, node, node->reached});
    }
  }
}

SmallVector<Alarm> findFlagAlarms(AnalyzedProgram &program, bool ids) {
  SmallVector<Alarm> alarms;
  SmallVector<SmallVector<Range, 1>> live;
  for (FlagId id = 0; id < program.flags.size(); ++id) {
    FlagTrace trace = checkFlag(program, id);
    for (FlagTrace::Fault &fault : trace.faults)
      alarms.push_back({getKind(fault.kind), fault.node, fault.guard, id});
    live.push_back(std::move(trace.live));
  }
  for (FlagId id = 0; id < program.flags.size(); ++id)
    if (program.flags[id].runTimeId)
      checkAliases(program, id, live, alarms);
  for (KernelNode *kernel : program.kernels)
    if (!kernel->obstacle)
      walk(kernel, [&](Node *node) {
        if (auto *flag = dyn_cast<FlagNode>(node))
          checkIds(program, flag, ids, alarms);
      });
  if (ids)
    checkCrowding(program, live, alarms);
  return alarms;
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

} // namespace mlir::pto::ordering
