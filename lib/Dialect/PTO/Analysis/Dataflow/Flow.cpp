//===- Flow.cpp - Follows a finite state along every path -----------------===//

#include "Flow.h"

namespace mlir::pto::ordering {

using Step = LoopAbstraction::Step;

/// A state with more facts than this forgets those that matter only far away.
static constexpr size_t kMaxFacts = 128;
static constexpr size_t kMaxFineFacts = 512;
static constexpr size_t kMaxFactsInCube = 16;
static constexpr Position kNearby = 64 * Program::kSpacing;

Guard Flow::restrict(ArrayRef<Cube> guard, ArrayRef<Cube> condition) {
  if (precision != Precision::Structure)
    return logic.meet(guard, condition);
  return guard.empty() || condition.empty() ? Guard() : Guard{logic.getTrue()};
}

Flow::State Flow::restrict(const State &state, ArrayRef<Cube> condition) {
  State result;
  for (const Entry &entry : state)
    add(result, entry.key, restrict(entry.guard, condition));
  return result;
}

static Flow::Entry &findOrAdd(Flow::State &state, unsigned key) {
  for (Flow::Entry &entry : state)
    if (entry.key == key)
      return entry;
  return state.emplace_back(Flow::Entry{key, {}});
}

void Flow::add(State &state, unsigned key, ArrayRef<Cube> guard) {
  if (!guard.empty())
    logic.addAll(findOrAdd(state, key).guard, guard);
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

static Guard follow(AnalyzedProgram &program, Precision precision,
                    LoopNode *loop, Step step, ArrayRef<Cube> guard) {
  if (precision == Precision::Structure) {
    const Guard &condition = step == Step::Skip    ? loop->enters.whenFalse
                             : step == Step::Enter ? loop->enters.whenTrue
                             : step == Step::Exit  ? loop->continues.whenFalse
                                                   : loop->continues.whenTrue;
    return condition.empty() ? Guard() : Guard(guard);
  }
  LoopAbstraction &abstraction =
      program.getAbstraction(loop, precision == Precision::FineFacts);
  Guard result;
  for (Cube cube : guard)
    program.logic.addAll(result, abstraction.follow(step, cube));
  return result;
}

/// Adds the paths that leave to `exits`, and returns the others.
Flow::State Flow::testExit(LoopNode *loop, const State &state, State &exits) {
  for (const Entry &entry : state)
    add(exits, exitLoop(loop, entry.key),
        follow(program, precision, loop, Step::Exit, entry.guard));
  return restrict(state, loop->continues.whenTrue);
}

Flow::State Flow::repeat(LoopNode *loop, const State &state) {
  State next;
  for (const Entry &entry : state)
    add(next, repeatLoop(loop, entry.key),
        follow(program, precision, loop, Step::Repeat, entry.guard));
  return next;
}

/// Goes round until the head of the loop is reached in no new way.
Flow::State Flow::iterate(LoopNode *loop, State atHead, State exits) {
  State seen;
  while (!isFinished && logic.budget.spend()) {
    State state;
    for (const Entry &entry : atHead)
      for (Cube cube : entry.guard)
        if (Cube gained = logic.add(findOrAdd(seen, entry.key).guard, cube))
          add(state, entry.key, gained);
    if (state.empty())
      break;
    runList(loop->lists[0].nodes, state);
    state = testExit(loop, state, exits);
    runList(loop->lists[1].nodes, state);
    atHead = repeat(loop, state);
  }
  return exits;
}

void Flow::runLoop(LoopNode *loop, State &state) {
  State atHead, skipping;
  for (const Entry &entry : state) {
    add(skipping, entry.key,
        follow(program, precision, loop, Step::Skip, entry.guard));
    add(atHead, entry.key,
        follow(program, precision, loop, Step::Enter, entry.guard));
  }
  state = iterate(loop, std::move(atHead), std::move(skipping));
}

//===----------------------------------------------------------------------===//
// Lists and branches
//===----------------------------------------------------------------------===//

void Flow::runCompound(CompoundNode *node, State &state) {
  if (auto *loop = dyn_cast<LoopNode>(node))
    return runLoop(loop, state);
  auto *branch = dyn_cast<BranchNode>(node);
  if (!branch)
    return runList(node->lists[0].nodes, state);
  State otherwise = restrict(state, branch->condition.whenFalse);
  state = restrict(state, branch->condition.whenTrue);
  runList(node->lists[0].nodes, state);
  runList(node->lists[1].nodes, otherwise);
  for (const Entry &entry : otherwise)
    add(state, entry.key, entry.guard);
}

/// Otherwise a long program would leave a trail of facts about its past.
void Flow::lighten(CompoundNode *next, State &state) {
  size_t total = 0, longest = 0;
  for (const Entry &entry : state) {
    for (Cube cube : entry.guard) {
      total += cube->facts.size();
      longest = std::max(longest, cube->facts.size());
    }
  }
  if (total <= (precision == Precision::Facts ? kMaxFacts : kMaxFineFacts) &&
      longest <= kMaxFactsInCube)
    return;

  Cube context = logic.getHull(next->reached);
  auto isOfCurrentTrip = [&](const Atom *symbol) {
    const SymbolInfo &info = program.getInfo(symbol);
    return (info.loop && info.loop->contains(next)) ||
           info.kind == SymbolInfo::Kind::Variable;
  };
  auto isUsedNearby = [&](const Atom *symbol) {
    ArrayRef<Position> uses = program.getInfo(symbol).uses;
    const Position *use = llvm::lower_bound(uses, next->begin - kNearby);
    return use != uses.end() && *use <= next->end + kNearby;
  };
  auto mayMatter = [&](const Fact &fact) {
    return llvm::any_of(fact.form.getSymbols(), isOfCurrentTrip) ||
           llvm::all_of(fact.form.getSymbols(), isUsedNearby) ||
           (context && llvm::is_contained(context->facts, fact));
  };
  for (Entry &entry : state)
    for (Cube cube : std::exchange(entry.guard, {}))
      logic.add(entry.guard, logic.filter(cube, mayMatter));
}

void Flow::runNode(Node *node, State &state) {
  auto *compound = dyn_cast<CompoundNode>(node);
  bool usesFacts = precision != Precision::Structure;
  if (compound &&
      ((compound->addsFacts && usesFacts) || matters(compound, state))) {
    lighten(compound, state);
    runCompound(compound, state);
  } else if (auto *assume = dyn_cast<AssumeNode>(node)) {
    state = restrict(state, assume->condition.whenTrue);
  } else {
    visit(node, state);
  }
}

/// Once all paths are back in one state, it no longer matters which was taken,
/// and the guard from before they parted is as good and much simpler.
void Flow::runList(ArrayRef<Node *> nodes, State &state) {
  std::optional<State> parted;
  unsigned droppedBefore = numDropped;
  for (Node *node : nodes) {
    if (node->isRemoved)
      continue;
    if (isFinished || !logic.budget.spend())
      state.clear();
    prepare(node, state);
    if (state.empty())
      return;
    auto *compound = dyn_cast<CompoundNode>(node);
    if (!parted && (compound || state.size() > 1 || isa<FlagNode>(node))) {
      parted = state;
      droppedBefore = numDropped;
    }
    runNode(node, state);

    if (numDropped != droppedBefore || isa<AssumeNode>(node) ||
        (compound && compound->addsFacts))
      parted.reset();
    if (parted && state.size() == 1) {
      state[0].guard.clear();
      for (const Entry &entry : *parted)
        logic.addAll(state[0].guard, entry.guard);
      parted.reset();
    }
  }
}

void Flow::run(NodeRange range, State &state) {
  const NodeList &list = *range.first->list;
  runList(ArrayRef(list.nodes)
              .take_front(list.indexOf(range.last) + 1)
              .drop_front(list.indexOf(range.first)),
          state);
}

void Flow::runAfter(Node *node, State state) {
  for (; node->list && !state.empty(); node = node->getParent()) {
    const NodeList &list = *node->list;
    runList(ArrayRef(list.nodes).drop_front(list.indexOf(node) + 1), state);
    auto *loop = dyn_cast<LoopNode>(list.owner);
    if (!loop || state.empty())
      continue;
    State exits;
    if (&list == &loop->lists[0]) {
      state = testExit(loop, state, exits);
      runList(loop->lists[1].nodes, state);
    }
    state = iterate(loop, repeat(loop, state), std::move(exits));
  }
}

} // namespace mlir::pto::ordering
