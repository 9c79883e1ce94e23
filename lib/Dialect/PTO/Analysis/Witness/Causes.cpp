//===- Causes.cpp - Groups the faults that one mend would cure ------------===//

#include "Causes.h"

#include <set>

namespace mlir::pto::ordering {

using Kind = FaultKind;
using Pipes = std::pair<Pipe, Pipe>;
using Faults = std::set<Witness::Key>;

/// In steps of a run, for one and for all of them.
static constexpr uint64_t kRunSteps = 200'000;
static constexpr uint64_t kTotalSteps = 4'000'000;
static constexpr size_t kMaxLaunches = 4;

static Pipes getPipesOf(const FlagNode *node) { return {node->src, node->dst}; }

static Pipes getEdge(const Witness &race) {
  return {cast<IssueNode>(race.earlier.node)->pipe,
          cast<IssueNode>(race.at.node)->pipe};
}

static bool comesBefore(const Witness *a, const Witness *b) {
  return std::pair(a->at.node->begin, a) < std::pair(b->at.node->begin, b);
}

//===----------------------------------------------------------------------===//
// Flags that name the wrong pipe
//===----------------------------------------------------------------------===//

namespace {

/// Gives flags other pipes and runs the faulty launches again. A change is a
/// mend if faults go and none comes.
class PipeRepair {
public:
  PipeRepair(AnalyzedProgram &program, ArrayRef<Witness> witnesses);

  /// If it finds a mend, returns the faults that it cures.
  Faults tryToMend(Cause &cause);

private:
  struct Candidate {
    FlagNode *example;
    PipeChange change;
  };

  void addCandidate(FlagNode *example, bool keepsPairs,
                    function_ref<Pipes(const FlagNode *)> getNewPipes,
                    std::vector<Candidate> &candidates);
  std::vector<Candidate> findCandidates(const Witness &witness);
  const Faults &run(size_t launch, const PipeChange &change);
  Faults findCured(size_t launch, const PipeChange &change);

  struct Outcome {
    size_t launch;
    PipeChange change;
    Faults faults;
  };

  AnalyzedProgram &program;
  KernelNode *kernel;
  SmallVector<FlagNode *> flagNodes;
  std::vector<Launch> launches;
  std::deque<Outcome> outcomes;
  Budget budget{kTotalSteps};
};

} // namespace

PipeRepair::PipeRepair(AnalyzedProgram &program, ArrayRef<Witness> witnesses)
    : program(program), kernel(witnesses[0].at.node->kernel) {
  walk(kernel, [&](Node *node) {
    if (auto *flag = dyn_cast<FlagNode>(node))
      flagNodes.push_back(flag);
  });
  for (const Witness &witness : witnesses)
    if (!llvm::is_contained(launches, witness.launch))
      launches.push_back(witness.launch);
}

void PipeRepair::addCandidate(FlagNode *example, bool keepsPairs,
                              function_ref<Pipes(const FlagNode *)> getNewPipes,
                              std::vector<Candidate> &candidates) {
  PipeChange change = {{}, keepsPairs};
  budget.spend(flagNodes.size() / 4);
  for (FlagNode *node : flagNodes)
    if (Pipes pipes = getNewPipes(node); pipes != getPipesOf(node) &&
                                         pipes.first != pipes.second &&
                                         node->core == example->core)
      change.pipes[node] = pipes;
  if (change.pipes.contains(example))
    candidates.push_back({example, std::move(change)});
}

/// From the likeliest slip to the least likely.
std::vector<PipeRepair::Candidate>
PipeRepair::findCandidates(const Witness &witness) {
  std::vector<Candidate> candidates;
  auto changeTo = [&](Pipes right, FlagNode *example,
                      function_ref<bool(const FlagNode *)> isChanged) {
    addCandidate(
        example, witness.kind == Kind::Race,
        [&](const FlagNode *node) {
          return getPipesOf(node) == getPipesOf(example) && isChanged(node)
                     ? right
                     : getPipesOf(node);
        },
        candidates);
  };
  for (auto [set, wait] : witness.nearMisses) {
    if (witness.kind != Kind::Race) {
      for (auto [wrong, right] : {std::pair(set, wait), std::pair(wait, set)}) {
        changeTo(getPipesOf(right), wrong, [&](const FlagNode *node) {
          return node->isSet == wrong->isSet;
        });
        changeTo(getPipesOf(right), wrong,
                 [&](const FlagNode *node) { return node->op == wrong->op; });
      }
      continue;
    }
    Pipes edge = getEdge(witness);
    changeTo(edge, set, [](const FlagNode *) { return true; });
    auto rename = [&](Pipe pipe) {
      return pipe == set->src && pipe != edge.first ? edge.first
             : pipe == set->dst                     ? edge.second
                                                    : pipe;
    };
    addCandidate(
        set, /*keepsPairs=*/true,
        [&](const FlagNode *node) {
          return Pipes(rename(node->src), rename(node->dst));
        },
        candidates);
    changeTo(edge, set, [&](const FlagNode *node) {
      return node->id == set->id && node->name == set->name;
    });
    changeTo(edge, set, [&](const FlagNode *node) {
      return node->op == set->op || node->op == wait->op;
    });
  }
  return candidates;
}

const Faults &PipeRepair::run(size_t launch, const PipeChange &change) {
  budget.spend(outcomes.size());
  for (const Outcome &known : outcomes)
    if (known.launch == launch && known.change == change)
      return known.faults;
  Budget steps(kRunSteps);
  Faults faults;
  for (const Witness &witness :
       runLaunch(program, kernel, launches[launch],
                 BitVector(program.buffers.size(), true), steps, change)
           .witnesses)
    faults.insert(witness.getKey());
  budget.spend(kRunSteps - steps.getLeft());
  return outcomes.emplace_back(Outcome{launch, change, std::move(faults)})
      .faults;
}

/// Runs `launch` and the first few others. Empty if a new fault shows.
Faults PipeRepair::findCured(size_t launch, const PipeChange &change) {
  Faults before, after;
  for (size_t index = 0; index < launches.size(); ++index) {
    if (index != launch && index >= kMaxLaunches)
      continue;
    const Faults &old = run(index, {}), &now = run(index, change);
    before.insert(old.begin(), old.end());
    after.insert(now.begin(), now.end());
  }
  for (const Witness::Key &fault : after)
    if (!before.erase(fault))
      return {};
  return before;
}

Faults PipeRepair::tryToMend(Cause &cause) {
  Faults best;
  if (budget.isExhausted())
    return best;
  size_t launch =
      llvm::find(launches, cause.witness->launch) - launches.begin();
  for (const auto &[example, change] : findCandidates(*cause.witness)) {
    if (budget.isExhausted() ||
        run(launch, change).contains(cause.witness->getKey()))
      continue;
    Faults cured = findCured(launch, change);
    if (cured.size() <= best.size() || !cured.contains(cause.witness->getKey()))
      continue;
    best = std::move(cured);
    DenseSet<Operation *> ops;
    for (const auto &[node, pipes] : change.pipes)
      ops.insert(node->op);
    auto [src, dst] = change.pipes.at(example);
    cause.wrongPipe = {example, src, dst, ops.size()};
  }
  return best;
}

//===----------------------------------------------------------------------===//
// Faults that follow from others
//===----------------------------------------------------------------------===//

/// Whether mending `cause` is likely to mend `other` as well.
static bool explains(const Witness &cause, const Witness &other) {
  if (other.kind == Kind::Race)
    return false;
  bool isLeftSet =
      other.kind == Kind::DoubleSet || other.kind == Kind::Unpaired;
  if (cause.kind == Kind::Race)
    return cause.miss == Witness::Miss::NotAwaited && isLeftSet &&
           cause.flag.src == other.flag.src && cause.flag.dst == other.flag.dst;
  if (cause.flag == other.flag || cause.at.node->op == other.at.node->op)
    return true;
  // A set that misses its wait, by its id or its direction.
  return cause.kind == Kind::Deadlock && isLeftSet &&
         std::minmax(cause.flag.src, cause.flag.dst) ==
             std::minmax(other.flag.src, other.flag.dst);
}

/// Whether one flag, set after a producer and awaited before the first of two
/// consumers or before the branch that holds them, orders both.
static bool shareMend(const Witness &a, const Witness &b) {
  if (a.kind != Kind::Race || b.kind != Kind::Race ||
      a.earlier.node != b.earlier.node || getEdge(a) != getEdge(b))
    return false;
  Node *producer = a.earlier.node;
  return producer->begin < a.at.node->begin &&
         producer->begin < b.at.node->begin &&
         a.earlier.trips ==
             ArrayRef(a.at.trips).take_front(a.earlier.trips.size()) &&
         b.earlier.trips ==
             ArrayRef(b.at.trips).take_front(b.earlier.trips.size());
}

SmallVector<Cause, 0> findCauses(AnalyzedProgram &program,
                                 ArrayRef<Witness> witnesses) {
  auto pending = llvm::to_vector(llvm::make_pointer_range(witnesses));
  llvm::sort(pending, [](const Witness *a, const Witness *b) {
    return a->kind != b->kind      ? a->kind < b->kind
           : a->kind == Kind::Race ? comesBefore(a, b)
                                   : a < b;
  });
  PipeRepair repair(program, witnesses);
  SmallVector<Cause, 0> causes;
  // A deadlock may be the cause of the races before it.
  for (Kind kind : {Kind::Deadlock, Kind::Race}) {
    for (const Witness *&witness : pending) {
      if (!witness || witness->kind != kind)
        continue;
      Cause cause = {witness};
      Faults cured = repair.tryToMend(cause);
      if (cured.empty())
        continue;
      witness = nullptr;
      for (const Witness *&other : pending)
        if (other && cured.contains(other->getKey()))
          cause.alsoCured.push_back(std::exchange(other, nullptr));
      causes.push_back(std::move(cause));
    }
  }

  llvm::erase(pending, nullptr);
  for (const Witness *witness : pending) {
    auto *cause = llvm::find_if(causes, [&](const Cause &each) {
      return !each.wrongPipe && (explains(*each.witness, *witness) ||
                                 shareMend(*each.witness, *witness));
    });
    if (cause == causes.end())
      causes.push_back({witness});
    else if (witness->kind == Kind::Race)
      cause->alsoCured.push_back(witness);
    else if (!cause->consequence && (cause->witness->kind == Kind::Race ||
                                     cause->witness->flag != witness->flag))
      cause->consequence = witness;
  }
  for (Cause &cause : causes)
    llvm::sort(cause.alsoCured, comesBefore);
  llvm::sort(causes, [](const Cause &a, const Cause &b) {
    return comesBefore(a.witness, b.witness);
  });
  return causes;
}

} // namespace mlir::pto::ordering
