//===- FlagFlow.cpp - Whether a flag's sets and waits alternate -----------===//

#include "FlagFlow.h"

namespace mlir::pto::ordering {

using Fault = FlagTrace::Fault;

namespace {

enum class GiveUp { Never, OnDoubleSet, OnFault };

/// The key is `kClear`, or names the node that set the flag.
class FlagFlow : public Flow {
public:
  FlagFlow(AnalyzedProgram &program, ArrayRef<FlagId> flags, Core core,
           Precision precision, GiveUp giveUp)
      : Flow(program, precision), flags(flags), core(core), giveUp(giveUp) {}

  std::optional<FlagTrace> trace(NodeRange range);

private:
  static constexpr unsigned kClear = 0;
  static constexpr size_t kMaxStates = 3;
  static constexpr size_t kMaxCubesToTry = 32;

  bool matters(CompoundNode *node, const State &) override;
  void visit(Node *node, State &state) override;
  void prepare(Node *node, State &state) override;
  void apply(FlagNode *node, State &state);
  void record(FlagState &into, unsigned key, ArrayRef<Cube> guard) {
    logic.addAll(key == kClear ? into.clear : into.set, guard);
  }
  unsigned getKey(FlagNode *set) {
    return setters.try_emplace(set, setters.size() + 1).first->second;
  }
  FlagNode *getSetter(unsigned key) {
    return (setters.begin() + key - 1)->first;
  }

  ArrayRef<FlagId> flags;
  Core core;
  GiveUp giveUp;
  llvm::MapVector<FlagNode *, unsigned> setters;
  /// The node visited last, if the flag may have been set there.
  Node *lastLive = nullptr;
  FlagTrace result;
};

} // namespace

bool FlagFlow::matters(CompoundNode *node, const State &) {
  return llvm::any_of(flags, [&](FlagId flag) {
    ArrayRef<FlagNode *> users = program.flagNodes[flag];
    const auto *next = llvm::partition_point(
        users, [&](FlagNode *user) { return user->begin < node->begin; });
    return next != users.end() && (*next)->begin <= node->end;
  });
}

void FlagFlow::prepare(Node *, State &state) {
  if (giveUp == GiveUp::OnDoubleSet)
    for (const Entry &entry : state)
      isFinished |= entry.guard.size() > kMaxCubesToTry;
  if (state.size() <= kMaxStates)
    return;
  unsigned first = ~0u;
  for (const Entry &entry : state)
    if (entry.key != kClear)
      first = std::min(first, entry.key);
  for (const Entry &entry : std::exchange(state, {})) {
    if (entry.key != kClear)
      result.mergedSets.insert({getSetter(first), getSetter(entry.key)});
    add(state, entry.key == kClear ? kClear : first, entry.guard);
  }
}

void FlagFlow::apply(FlagNode *node, State &state) {
  Guard acting, idle;
  for (const FlagCase &each : node->cases)
    (each.flag && llvm::is_contained(flags, *each.flag) ? acting : idle)
        .push_back(each.guard);
  if (acting.empty())
    return;
  for (const Entry &entry : std::exchange(state, {})) {
    add(state, entry.key, restrict(entry.guard, idle));
    Guard guard = restrict(entry.guard, acting);
    if (guard.empty())
      continue;
    if (node->isSet == (entry.key != kClear))
      isFinished |=
          giveUp >= (node->isSet ? GiveUp::OnDoubleSet : GiveUp::OnFault);
    record(result.before[node], entry.key, guard);
    if (!node->isSet && entry.key != kClear)
      result.pairs.insert({getSetter(entry.key), node});
    add(state, node->isSet ? getKey(node) : kClear, guard);
  }
}

void FlagFlow::visit(Node *node, State &state) {
  auto maySet = [&] {
    return llvm::any_of(state,
                        [](const Entry &entry) { return entry.key != kClear; });
  };
  bool isLive = maySet();
  if (auto *flag = dyn_cast<FlagNode>(node); flag && flag->core == core)
    apply(flag, state);
  isLive |= maySet();
  if (isLive && lastLive && lastLive->list == node->list &&
      lastLive->end < node->begin)
    result.live.back().hi = node->end;
  else if (isLive)
    result.live.push_back({node->begin, node->end});
  lastLive = isLive ? node : nullptr;
}

bool rangesOverlap(ArrayRef<Range> a, ArrayRef<Range> b) {
  if (a.size() > b.size())
    std::swap(a, b);
  return llvm::any_of(a, [&](Range range) {
    const Range *next = llvm::partition_point(
        b, [&](Range other) { return other.hi < range.lo; });
    return next != b.end() && next->lo <= range.hi;
  });
}

void normalize(SmallVectorImpl<Range> &ranges) {
  llvm::sort(ranges, [](Range a, Range b) { return a.lo < b.lo; });
  size_t kept = 0;
  for (Range range : ranges) {
    if (kept && range.lo <= ranges[kept - 1].hi)
      ranges[kept - 1].hi = std::max(ranges[kept - 1].hi, range.hi);
    else
      ranges[kept++] = range;
  }
  ranges.truncate(kept);
}

std::optional<FlagTrace> FlagFlow::trace(NodeRange range) {
  State state;
  add(state, kClear, restrict(range.first->reached, logic.getTrue()));
  run(range, state);
  if (isFinished)
    return std::nullopt;
  for (auto &[node, found] : result.before) {
    if (node->isSet && !found.set.empty())
      result.faults.push_back({Fault::Kind::DoubleSet, node, found.set});
    if (!node->isSet && !found.clear.empty())
      result.faults.push_back({Fault::Kind::Deadlock, node, found.clear});
  }
  for (const Entry &entry : state) {
    record(result.atEnd, entry.key, entry.guard);
    if (entry.key != kClear)
      result.faults.push_back(
          {Fault::Kind::Unpaired, getSetter(entry.key), entry.guard});
  }
  normalize(result.live);
  return std::move(result);
}

std::optional<FlagTrace> tryFlag(AnalyzedProgram &program, FlagId flag,
                                 Core core, NodeRange range,
                                 Precision precision) {
  return FlagFlow(program, flag, core, precision, GiveUp::OnDoubleSet)
      .trace(range);
}

/// If a range around all uses leaves the flag clear, as it found it, the loops
/// around that range change nothing.
static FlagTrace checkFlagIn(AnalyzedProgram &program, ArrayRef<FlagId> flags,
                             Core core, NodeRange range) {
  while (true) {
    for (Precision precision : {Precision::Structure, Precision::Facts}) {
      std::optional<FlagTrace> trace =
          FlagFlow(program, flags, core, precision, GiveUp::OnFault)
              .trace(range);
      if (trace && trace->faults.empty())
        return *trace;
    }
    LoopNode *loop = range.first->getLoop();
    if (!loop)
      return *FlagFlow(program, flags, core, Precision::FineFacts,
                       GiveUp::Never)
                  .trace(range);
    range = {loop, loop};
  }
}

FlagTrace checkFlag(AnalyzedProgram &program, ArrayRef<FlagId> flags) {
  llvm::MapVector<std::pair<KernelNode *, unsigned>, NodeRange> spans;
  for (FlagId flag : flags) {
    for (FlagNode *node : program.flagNodes[flag]) {
      if (node->isRemoved || node->kernel->obstacle)
        continue;
      NodeRange &span = spans
                            .try_emplace({node->kernel, unsigned(node->core)},
                                         NodeRange{node, node})
                            .first->second;
      if (node->begin < span.first->begin)
        span.first = node;
      if (node->begin > span.last->begin)
        span.last = node;
    }
  }

  FlagTrace all;
  for (auto [place, span] : spans) {
    FlagTrace trace = checkFlagIn(program, flags, Core(place.second),
                                  getCommonRange(span.first, span.last));
    llvm::append_range(all.faults, trace.faults);
    llvm::append_range(all.live, trace.live);
    all.pairs.insert_range(trace.pairs);
    all.mergedSets.insert_range(trace.mergedSets);
    for (auto &entry : trace.before)
      all.before.insert(entry);
  }
  normalize(all.live);
  return all;
}

} // namespace mlir::pto::ordering
