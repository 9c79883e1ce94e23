//===- Cases.cpp - Turns a program's expressions into guards and cases ----===//

#include "ProgramBuilder.h"

#include "llvm/ADT/MapVector.h"

#include <numeric>
#include <set>

namespace mlir::pto::ordering {

/// The most values that a variable, a slot or an id is split into.
static constexpr size_t kMaxValues = 64;
static constexpr size_t kMaxCuts = 12;

static constexpr int64_t kMaxSlotTrips = 16;

using ValueSet = std::set<int64_t>;

static bool hasFewValues(const Atom *symbol) { return !symbol->values.empty(); }

namespace {

/// A loop argument or result that has no closed form. Paths are told apart by
/// its position among `cuts` and its residue, as far as anything asks for them.
struct Variable {
  struct Definition {
    LoopNode *loop;
    Transfer *transfer;
    Expr value;
  };

  SmallVector<Definition, 2> definitions;
  /// Null once there are too many.
  std::optional<ValueSet> values = ValueSet();
  /// Each separates the values below it from the rest.
  ValueSet cuts;
  int64_t modulus = 1;
};

class CaseSplitter {
public:
  explicit CaseSplitter(Program &program)
      : program(program), logic(program.logic) {}

  void run();

private:
  void collectVariables(LoopNode *loop);
  std::optional<ValueSet> getValues(Expr expr, size_t &triesLeft);
  void findValueSets();
  void findNonNegativeVariables();

  void note(LoopNode *loop, ArrayRef<Cube> guard);
  void track(const Atom *symbol, const Fact &fact);
  void partitionVariables();
  SmallVector<Transfer::Partition, 2> getPartitions(const Atom *symbol,
                                                    Expr value);

  void split(Node *node);
  void split(LoopNode *loop, Condition &condition);
  void splitLoop(LoopNode *loop);
  void splitFlag(FlagNode *node);
  void splitEvent(Node *node, EventUse &event);
  void splitUse(Node *node, MemoryUse &use,
                SmallVectorImpl<const Touch *> &touches);
  FlagId getFlag(const FlagNode *node, Expr id);

  Program &program;
  Logic &logic;
  llvm::MapVector<const Atom *, Variable> variables;
  llvm::SetVector<const Atom *> refined;
  /// Of the node being split.
  Position position = 0;
  DenseSet<const LoopNode *> loopsWithFlags;
  std::map<std::tuple<Pipe, Pipe, const void *, unsigned>, FlagId> flagIds;
};

} // namespace

//===----------------------------------------------------------------------===//
// The values of variables
//===----------------------------------------------------------------------===//

void CaseSplitter::collectVariables(LoopNode *loop) {
  for (Transfer *transfer :
       {&loop->onSkip, &loop->onEntry, &loop->onRepeat, &loop->onExit})
    for (auto [variable, value] : transfer->assignments)
      variables[variable.getAtom()].definitions.push_back(
          {loop, transfer, program.resolve(value)});
}

/// What `expr` can be, given the values found so far for the variables.
std::optional<ValueSet> CaseSplitter::getValues(Expr expr, size_t &triesLeft) {
  if (std::optional<int64_t> constant = expr.getConstant())
    return ValueSet{*constant};
  if (triesLeft == 0)
    return std::nullopt;
  --triesLeft;

  auto unionOver = [&](Expr atom, auto &&choices) -> std::optional<ValueSet> {
    ValueSet all;
    for (auto choice : choices) {
      std::optional<ValueSet> some = getValues(
          expr.replace(atom, logic.exprs.getConstant(0) + choice), triesLeft);
      if (some)
        all.merge(*some);
      if (!some || all.size() > kMaxValues)
        return std::nullopt;
    }
    return all;
  };
  for (const Atom *symbol : expr.getSymbols())
    if (auto found = variables.find(symbol);
        found != variables.end() && found->second.values)
      return unionOver(symbol->self, *found->second.values);
  const Atom *atom = expr.getTerms()[0].atom;
  if (atom->kind == Atom::Kind::Select)
    return unionOver(atom->self, llvm::drop_begin(atom->operands));
  if (Range range = atom->self.getRange();
      range.hi - range.lo < int64_t(kMaxValues))
    return unionOver(atom->self, llvm::seq_inclusive(range.lo, range.hi));
  return std::nullopt;
}

void CaseSplitter::findValueSets() {
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto &[symbol, variable] : variables) {
      for (const Variable::Definition &definition : variable.definitions) {
        if (!variable.values)
          break;
        size_t triesLeft = 1024, before = variable.values->size();
        std::optional<ValueSet> values = getValues(definition.value, triesLeft);
        if (values)
          variable.values->merge(*values);
        if (!values || variable.values->size() > kMaxValues ||
            !logic.budget.spend(1024 - triesLeft))
          variable.values.reset();
        changed |= !variable.values || variable.values->size() != before;
      }
    }
  }
  for (auto &[symbol, variable] : variables) {
    if (!variable.values || variable.values->empty())
      continue;
    Atom &atom = logic.exprs.getSymbol(symbol->parameter);
    atom.values.assign(variable.values->begin(), variable.values->end());
    atom.range = {atom.values.front(), atom.values.back()};
  }
}

/// Supposes that no variable is negative, and drops those that break it.
void CaseSplitter::findNonNegativeVariables() {
  SmallVector<Atom *> supposed;
  for (auto &[symbol, variable] : variables)
    if (!symbol->range.hasLo())
      supposed.emplace_back(&logic.exprs.getSymbol(symbol->parameter))
          ->range.lo = 0;
  for (size_t before = 0; before != supposed.size();) {
    before = supposed.size();
    llvm::erase_if(supposed, [&](Atom *symbol) {
      if (llvm::all_of(variables[symbol].definitions,
                       [](const auto &definition) {
                         return definition.value.getRange().lo >= 0;
                       }))
        return false;
      symbol->range.lo = -Range::kInfinity;
      return true;
    });
  }
}

//===----------------------------------------------------------------------===//
// What is worth knowing of variables
//===----------------------------------------------------------------------===//

void CaseSplitter::track(const Atom *symbol, const Fact &fact) {
  Variable &variable = variables[symbol];
  std::pair before(variable.cuts.size(), variable.modulus);
  if (!symbol->values.empty()) {
    variable.cuts.insert(std::next(symbol->values.begin()),
                         symbol->values.end());
  } else if (fact.modulus) {
    if (int64_t common = std::lcm(variable.modulus, fact.modulus);
        common <= Fact::kMaxModulus)
      variable.modulus = common;
  } else if (fact.form == symbol->self && variable.cuts.size() < kMaxCuts) {
    if (fact.range.hasLo())
      variable.cuts.insert(fact.range.lo);
    if (fact.range.hasHi())
      variable.cuts.insert(fact.range.hi + 1);
  }
  if (before != std::pair(variable.cuts.size(), variable.modulus))
    refined.insert(symbol);
}

void CaseSplitter::note(LoopNode *loop, ArrayRef<Cube> guard) {
  for (Cube cube : guard) {
    program.notePredicates(loop, cube);
    for (const Fact &fact : cube->facts)
      for (const Atom *symbol : fact.form.getSymbols()) {
        if (auto &uses = program.getInfo(symbol).uses;
            uses.empty() || uses.back() < position)
          uses.push_back(position);
        if (variables.contains(symbol))
          track(symbol, fact);
      }
  }
}

SmallVector<Transfer::Partition, 2>
CaseSplitter::getPartitions(const Atom *symbol, Expr value) {
  const Variable &variable = variables[symbol];
  SmallVector<Transfer::Partition, 2> partitions;
  auto addCell = [&](Fact fact) {
    Cube after = logic.getHull(logic.whenHoldsOf(fact, symbol->self));
    for (Cube before : after ? logic.whenHoldsOf(fact, value) : Guard())
      partitions.back().push_back({before, after});
  };
  if (!variable.cuts.empty()) {
    partitions.emplace_back();
    int64_t lo = -Range::kInfinity;
    for (int64_t cut : variable.cuts) {
      addCell({{},
               {lo, symbol->values.empty() ? cut - 1
                                           : std::max(lo, symbol->range.lo)}});
      lo = cut;
    }
    addCell({{}, {lo}});
  }
  if (variable.modulus > 1) {
    partitions.emplace_back();
    for (int64_t residue = 0; residue < variable.modulus; ++residue)
      addCell({{}, {}, variable.modulus, uint64_t(1) << residue});
  }
  return partitions;
}

/// What matters of a variable also matters of what it is computed from.
void CaseSplitter::partitionVariables() {
  while (!refined.empty()) {
    const Atom *symbol = refined.pop_back_val();
    for (auto [loop, transfer, value] : variables[symbol].definitions) {
      bool isInside = transfer == &loop->onRepeat || transfer == &loop->onExit;
      for (const auto &partition :
           getPartitions(symbol, program.resolve(value)))
        for (Transfer::Cell cell : partition)
          note(isInside ? loop : loop->getLoop(), cell.before);
    }
  }
  for (auto &[symbol, variable] : variables) {
    for (auto [loop, transfer, value] : variable.definitions) {
      llvm::append_range(transfer->partitions,
                         getPartitions(symbol, program.resolve(value)));
      loop->hasState |= !transfer->partitions.empty();
    }
  }
}

//===----------------------------------------------------------------------===//
// Nodes
//===----------------------------------------------------------------------===//

void CaseSplitter::split(LoopNode *loop, Condition &condition) {
  condition.value = program.resolve(condition.value);
  condition.whenTrue = logic.whenNonNegative(condition.value - 1);
  condition.whenFalse = logic.whenNonNegative(-condition.value);
  note(loop, condition.whenTrue);
  note(loop, condition.whenFalse);
}

void CaseSplitter::splitLoop(LoopNode *loop) {
  for (Expr *expr : {&loop->lastTrip, &loop->isInBounds, &loop->isWellFormed})
    *expr = program.resolve(*expr);
  for (Transfer *transfer :
       {&loop->onSkip, &loop->onEntry, &loop->onRepeat, &loop->onExit})
    for (Transfer::Assignment &assignment : transfer->assignments)
      assignment.value = program.resolve(assignment.value);
  split(loop->getLoop(), loop->enters);
  loop->enters.whenTrue = logic.meet(loop->enters.whenTrue,
                                     logic.whenNonNegative(loop->isWellFormed));
  split(loop, loop->continues);
  loop->inBounds = logic.whenNonNegative(loop->isInBounds);
  note(loop, loop->inBounds);
}

FlagId CaseSplitter::getFlag(const FlagNode *node, Expr id) {
  auto [entry, isNew] = flagIds.try_emplace({node->src, node->dst,
                                             node->name.getAsOpaquePointer(),
                                             id ? id.getId() : 0});
  if (isNew) {
    std::optional<int64_t> number = id ? id.getConstant() : std::nullopt;
    entry->second = program.addFlag(
        {node->src, node->dst, number, node->name, number ? Expr() : id});
  }
  return entry->second;
}

void CaseSplitter::splitFlag(FlagNode *node) {
  node->edges = getEdges(getMask(node->src), getMask(node->dst));
  if (node->name)
    return program.setCases(node, FlagCase{logic.getTrue(), getFlag(node, {})});

  node->id = program.resolve(node->id);
  SmallVector<FlagCase> cases;
  for (const Case &each :
       logic.split(node->id, kMaxValues, hasFewValues)
           .value_or(SmallVector<Case>{{logic.getTrue(), {node->id}}})) {
    Expr id = each.values[0];
    Range range = id.getRange();
    if (range.hi - range.lo < int64_t(kMaxValues)) {
      for (int64_t number = range.lo; number <= range.hi; ++number)
        for (Cube cube : logic.meet(Guard{each.guard},
                                    logic.whenInRange(id, {number, number})))
          cases.push_back(
              {cube, getFlag(node, logic.exprs.getConstant(number))});
    } else if (llvm::none_of(id.getSymbols(), [&](const Atom *symbol) {
                 return program.getInfo(symbol).loop;
               })) {
      cases.push_back({each.guard, getFlag(node, id)});
    } else {
      cases.push_back({each.guard, std::nullopt});
      node->hasUnknownId = true;
    }
  }
  for (const FlagCase &each : cases)
    note(node->getLoop(), each.guard);
  program.setCases(node, cases);
}

void CaseSplitter::splitEvent(Node *node, EventUse &event) {
  event.channel = program.resolve(event.channel);
  for (const Case &each :
       logic.split(event.channel, kMaxValues).value_or(SmallVector<Case>())) {
    if (std::optional<int64_t> channel = each.values[0].getConstant())
      event.cases.push_back({each.guard, *channel});
    else if (!node->kernel->obstacle)
      node->kernel->obstacle = {node->op ? node->op : node->getParent()->op,
                                "it is not known which event is meant here"};
    note(node->getLoop(), each.guard);
  }
  if (event.cases.empty() && !node->kernel->obstacle)
    node->kernel->obstacle = {node->op ? node->op : node->kernel->op,
                              "an event is chosen among too many"};
}

void CaseSplitter::splitUse(Node *node, MemoryUse &use,
                            SmallVectorImpl<const Touch *> &touches) {
  auto resolve = [&](Expr expr) { return expr ? program.resolve(expr) : expr; };
  for (Expr *expr : {&use.buffer, &use.firstBit, &use.lastBit, &use.isExact})
    *expr = resolve(*expr);
  use.footprint = transform(use.footprint, resolve);
  if (use.wholeTile)
    use.wholeTile = transform(*use.wholeTile, resolve);

  // Slots on the chip are worth telling apart; windows of GM are too many.
  Expr offset = use.footprint.offset;
  Expr tileOffset = use.wholeTile ? use.wholeTile->offset : offset;
  std::optional<SmallVector<Case>> cases;
  // A short loop may count through the slots.
  auto picksSlot = [&](const Atom *symbol) {
    LoopNode *loop = program.getInfo(symbol).loop;
    return hasFewValues(symbol) ||
           (loop && loop->trip == symbol->self &&
            symbol->range.hi < kMaxSlotTrips &&
            (use.wholeTile ? tileOffset.mentions(loop->trip)
                           : loopsWithFlags.contains(loop)));
  };
  if (!use.isView)
    cases =
        logic.split({use.buffer, offset, tileOffset}, kMaxValues, picksSlot);
  if (!use.isView && !cases)
    cases =
        logic.split({use.buffer, offset, tileOffset}, kMaxValues, hasFewValues);
  if (!cases && (cases = logic.split(use.buffer, kMaxValues, hasFewValues)))
    for (Case &each : *cases)
      each.values.append({offset, tileOffset});
  if (!cases || !llvm::all_of(*cases, [](const Case &each) {
        return each.values[0].getConstant().has_value();
      })) {
    if (!node->kernel->obstacle)
      node->kernel->obstacle = {node->op,
                                "it is not known which buffer is meant here"};
    return;
  }

  // Cases that name the same bytes are one, if their guards merge.
  llvm::MapVector<std::tuple<int64_t, unsigned, unsigned>,
                  std::pair<const Case *, Guard>>
      slots;
  for (const Case &each : *cases) {
    auto &[example, guard] =
        slots[{*each.values[0].getConstant(), each.values[1].getId(),
               each.values[2].getId()}];
    example = &each;
    logic.add(guard, each.guard);
  }
  for (auto &[key, slot] : slots) {
    // Uncorrelated variables can spell a buffer that does not exist.
    uint64_t buffer = std::get<0>(key);
    if (buffer >= program.buffers.size())
      continue;
    note(node->getLoop(), slot.second);
    for (Cube guard : slot.second) {
      Touch touch = {node,
                     &use,
                     guard,
                     unsigned(buffer),
                     use.footprint,
                     use.wholeTile,
                     {},
                     unsigned(program.touches.size())};
      touch.footprint.offset = slot.first->values[1];
      touch.hull = getHull(touch.footprint);
      if (touch.wholeTile) {
        touch.wholeTile->offset = slot.first->values[2];
        touch.hull = {std::max(touch.hull.lo, use.firstBit.getRange().lo),
                      std::min(touch.hull.hi, use.lastBit.getRange().hi)};
      }
      touches.push_back(&program.touches.emplace_back(std::move(touch)));
    }
  }
}

void CaseSplitter::split(Node *node) {
  position = node->begin;
  if (auto *loop = dyn_cast<LoopNode>(node)) {
    splitLoop(loop);
  } else if (auto *branch = dyn_cast<BranchNode>(node)) {
    split(node->getLoop(), branch->condition);
  } else if (auto *assume = dyn_cast<AssumeNode>(node)) {
    split(node->getLoop(), assume->condition);
  } else if (auto *flag = dyn_cast<FlagNode>(node)) {
    splitFlag(flag);
  } else if (auto *move = dyn_cast<MoveEventsNode>(node)) {
    for (auto &[channel, event] : move->moves)
      splitEvent(node, event);
  } else if (auto *barrier = dyn_cast<BarrierNode>(node)) {
    node->edges = getEdges(getMask(barrier->pipe), getMask(barrier->pipe));
    for (MemoryUse &use : barrier->uses)
      splitUse(node, use, barrier->touches);
  } else if (auto *issue = dyn_cast<IssueNode>(node)) {
    for (MemoryUse &use : issue->uses)
      splitUse(node, use, issue->touches);
    for (EventUse &event : issue->waited)
      splitEvent(node, event);
    bool isNoticed = issue->opKind == PipeOpKind::Tile &&
                     (program.hasTileSync || program.hasImplicitOrder);
    if (issue->recorded || isNoticed)
      node->edges |= getEdges(getMask(issue->pipe), kAllPipes);
    if (!issue->waited.empty() || (isNoticed && program.hasImplicitOrder))
      node->edges |= getEdges(kAllPipes, getMask(issue->pipe));
  }
}

/// Tells each compound node what is inside it. Returns whether an assumption
/// is.
static bool summarize(Node *node) {
  auto *compound = dyn_cast<CompoundNode>(node);
  if (!compound)
    return isa<AssumeNode>(node);
  bool assumes = false;
  for (Node *child : llvm::concat<Node *>(compound->lists[0].nodes,
                                          compound->lists[1].nodes)) {
    assumes |= summarize(child);
    compound->edges |= child->edges;
    compound->movesEvents |= isa<MoveEventsNode>(child);
    if (auto *inner = dyn_cast<CompoundNode>(child)) {
      compound->movesEvents |= inner->movesEvents;
      compound->hasState |= inner->hasState;
      compound->addsFacts |= inner->addsFacts;
    }
  }
  if (auto *loop = dyn_cast<LoopNode>(node))
    loop->addsFacts = !loop->onExit.partitions.empty();
  compound->addsFacts |= assumes;
  compound->hasState |= assumes;
  return assumes;
}

void CaseSplitter::run() {
  auto forEachNode = [&](function_ref<void(Node *)> visit) {
    for (KernelNode *kernel : program.kernels)
      if (!kernel->obstacle)
        walk(kernel, visit);
  };
  forEachNode([&](Node *node) {
    if (auto *loop = dyn_cast<LoopNode>(node))
      collectVariables(loop);
    if (isa<FlagNode>(node))
      for (LoopNode *loop = node->getLoop(); loop; loop = loop->getLoop())
        loopsWithFlags.insert(loop);
  });
  findValueSets();
  findNonNegativeVariables();
  forEachNode([&](Node *node) { split(node); });
  position = 0;
  partitionVariables();
  for (KernelNode *kernel : program.kernels) {
    summarize(kernel);
    for (Expr &assumption : kernel->assumptions)
      assumption = program.resolve(assumption);
  }
}

void splitIntoCases(Program &program) { CaseSplitter(program).run(); }

} // namespace mlir::pto::ordering
