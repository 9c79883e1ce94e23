//===- Cases.cpp - Turns a program's expressions into guards and cases ----===//

#include "ProgramBuilder.h"
#include "Variables.h"
#include "llvm/ADT/MapVector.h"

#include <numeric>

namespace mlir::pto::ordering {

/// The most values that a slot or an id is split into.
static constexpr size_t kMaxValues = 64;
static constexpr int64_t kMaxSlotTrips = 16;
/// The longest period that slots may give a loop, and that other offsets may.
static constexpr int64_t kMaxSlotPeriod = 12;
static constexpr int64_t kMaxOffsetPeriod = 6;

static bool hasFewValues(const Atom *symbol) { return !symbol->values.empty(); }

namespace {

class CaseSplitter {
public:
  explicit CaseSplitter(Program &program)
      : program(program), logic(program.logic), variables(program) {}

  void run();

private:
  void note(LoopNode *loop, ArrayRef<Cube> guard) {
    variables.note(loop, guard, position);
  }
  void notePeriod(Node *node);
  bool isWorthSplitting(LoopNode *loop, const MemoryUse &use, int64_t period,
                        ArrayRef<Case> cases);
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
  VariableTracker variables;
  /// After how many trips the conditions and the slots of a loop repeat.
  DenseMap<const LoopNode *, int64_t> periods;
  /// Of the node being split.
  Position position = 0;
  DenseSet<const LoopNode *> loopsWithFlags;
  std::map<std::tuple<Pipe, Pipe, const void *, unsigned>, FlagId> flagIds;
};

} // namespace

//===----------------------------------------------------------------------===//
// Periods
//===----------------------------------------------------------------------===//

/// The least common multiple of the small moduli that counters are taken by.
static int64_t getPeriod(Expr expr) {
  int64_t period = 1;
  for (auto [atom, weight] : expr.getTerms()) {
    if (llvm::none_of(atom->self.getSymbols(),
                      [](const Atom *symbol) { return symbol->isStepped; }))
      continue;
    if (atom->kind == Atom::Kind::Mod && atom->parameter <= Fact::kMaxModulus)
      period = std::lcm(period, atom->parameter);
    for (Expr operand : atom->operands)
      period = std::lcm(period, getPeriod(operand));
    period = std::min<int64_t>(period, INT16_MAX);
  }
  return period;
}

void CaseSplitter::notePeriod(Node *node) {
  Expr expr;
  if (auto *flag = dyn_cast<FlagNode>(node))
    expr = flag->id;
  else if (auto *branch = dyn_cast<BranchNode>(node))
    expr = branch->condition.value;
  int64_t own = expr ? getPeriod(program.resolve(expr)) : 1;
  for (LoopNode *loop = node->getLoop(); loop && own > 1;
       loop = loop->getLoop()) {
    int64_t &period = periods.try_emplace(loop, 1).first->second;
    period = std::min<int64_t>(std::lcm(period, own), INT32_MAX);
  }
}

/// The flows tell apart each trip of a loop's period, so every new modulus
/// multiplies their work. An offset that is not split is left to the solver.
bool CaseSplitter::isWorthSplitting(LoopNode *loop, const MemoryUse &use,
                                    int64_t period, ArrayRef<Case> cases) {
  int64_t &known = periods.try_emplace(loop, 1).first->second;
  int64_t common = std::lcm(known, period);
  auto areSlots = [&] {
    auto getPlace = [&](const Case &each) {
      Footprint footprint = use.wholeTile.value_or(use.footprint);
      footprint.offset = each.values[2] - cases[0].values[2];
      return evaluate(footprint, [](Expr expr) { return expr.getConstant(); });
    };
    std::optional<ConcreteFootprint> first = getPlace(cases[0]);
    return llvm::none_of(cases, [&](const Case &each) {
      std::optional<ConcreteFootprint> other = getPlace(each);
      return first && other && *first != *other &&
             findOverlap(*first, *other, logic.budget).kind !=
                 Overlap::Kind::None;
    });
  };
  if (common != known && common > kMaxOffsetPeriod &&
      !((known == 1 || common <= kMaxSlotPeriod) && areSlots()))
    return false;
  known = common;
  return true;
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
  for (Expr &extent : use.viewShape)
    extent = resolve(extent);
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
  if (!use.isView())
    cases =
        logic.split({use.buffer, offset, tileOffset}, kMaxValues, picksSlot);
  if (!use.isView() && !cases)
    cases =
        logic.split({use.buffer, offset, tileOffset}, kMaxValues, hasFewValues);
  if (int64_t period = cases ? getPeriod(offset) : 1;
      period > 1 && !cases->empty() && node->getLoop() &&
      !isWorthSplitting(node->getLoop(), use, period, *cases))
    cases.reset();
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
      variables.collect(loop);
    if (isa<FlagNode>(node))
      for (LoopNode *loop = node->getLoop(); loop; loop = loop->getLoop())
        loopsWithFlags.insert(loop);
  });
  variables.findRanges();
  forEachNode([&](Node *node) { notePeriod(node); });
  forEachNode([&](Node *node) { split(node); });
  variables.partition();
  for (KernelNode *kernel : program.kernels) {
    summarize(kernel);
    for (Expr &assumption : kernel->assumptions)
      assumption = program.resolve(assumption);
  }
}

void splitIntoCases(Program &program) { CaseSplitter(program).run(); }

} // namespace mlir::pto::ordering
