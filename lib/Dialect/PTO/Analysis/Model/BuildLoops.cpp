//===- BuildLoops.cpp - Turns loops into nodes ----------------------------===//

#include "ProgramBuilder.h"

#include "llvm/Support/SaveAndRestore.h"

namespace mlir::pto::ordering {

using llvm::SaveAndRestore;

static bool isEvent(Value value) { return isa<EventType>(value.getType()); }

//===----------------------------------------------------------------------===//
// Events
//===----------------------------------------------------------------------===//

unsigned ProgramBuilder::createChannel() {
  channelLoops.push_back(getLoop());
  program.channelEnds.push_back(0);
  return channelLoops.size() - 1;
}

static void collectChannels(Expr choice, SmallVectorImpl<unsigned> &channels) {
  if (const Atom *atom = choice.getAtom()) {
    if (atom->kind == Atom::Kind::Select)
      for (Expr arm : llvm::drop_begin(atom->operands))
        collectChannels(arm, channels);
  } else if (choice.getConstant()) {
    channels.push_back(*choice.getConstant());
  }
}

/// Records that the node appended last uses `event`.
EventUse ProgramBuilder::useEvent(Value event) {
  EventUse use = {getInteger(event)};
  SmallVector<unsigned> channels;
  collectChannels(use.channel, channels);
  for (unsigned channel : channels)
    channelUses.push_back({channel, list->nodes.back()});
  return use;
}

void ProgramBuilder::moveEvents(ValueRange from, ArrayRef<unsigned> to) {
  if (to.empty())
    return;
  auto *node = append<MoveEventsNode>(nullptr);
  for (auto [event, channel] :
       llvm::zip(llvm::make_filter_range(from, isEvent), to))
    node->moves.push_back({channel, useEvent(event)});
}

//===----------------------------------------------------------------------===//
// Values that go round a loop
//===----------------------------------------------------------------------===//

LoopNode *ProgramBuilder::openLoop(Operation *op, ValueRange inits,
                                   ValueRange arguments,
                                   SmallVectorImpl<CarriedValue> &carried) {
  forgetValidShapes(op);
  SmallVector<unsigned> channels;
  for (Value argument : llvm::make_filter_range(arguments, isEvent))
    define(argument, {constant(channels.emplace_back(createChannel()))});
  moveEvents(inits, channels);
  SmallVector<Fields> initial;
  for (Value init : inits)
    initial.push_back(get(init));

  auto *loop = append<LoopNode>(op);
  loop->trip = program.createSymbol({SymbolInfo::Kind::Trip, loop}, {0}).self;
  loop->enters.value = loop->continues.value = constant(1);
  loop->isInBounds = loop->isWellFormed = loop->lastTrip = constant(0);
  for (auto [argument, fields] : llvm::zip(arguments, initial)) {
    if (isEvent(argument))
      continue;
    Range range = getRange(argument.getType());
    for (Expr &field : fields) {
      Expr symbol =
          program.createSymbol({SymbolInfo::Kind::Variable, loop}, range).self;
      carried.push_back({argument, symbol, std::exchange(field, symbol)});
    }
    define(argument, fields);
  }
  return loop;
}

void ProgramBuilder::closeLoop(LoopNode *loop, ValueRange yielded,
                               ValueRange arguments,
                               MutableArrayRef<CarriedValue> carried) {
  SmallVector<unsigned> channels;
  SmallVector<Expr> next;
  for (auto [argument, value] : llvm::zip(arguments, yielded)) {
    if (isEvent(argument))
      channels.push_back(*getInteger(argument).getConstant());
    else
      llvm::append_range(next, get(value));
  }
  moveEvents(yielded, channels);
  if (next.size() != carried.size())
    return block(loop->op, "a window changes its rank from trip to trip");
  for (auto [value, field] : llvm::zip(carried, next))
    value.next = field;

  solveRecurrences(program, loop, carried);
  for (CarriedValue &value : carried) {
    if (program.getInfo(value.symbol.getAtom()).definition)
      continue;
    loop->onEntry.assignments.push_back({value.symbol, value.initial});
    loop->onRepeat.assignments.push_back({value.symbol, value.next});
  }
}

/// A name, outside the loop, for what `value` is when the loop ends.
Expr ProgramBuilder::getValueAtExit(LoopNode *loop, Expr value, Expr ifSkipped,
                                    Type type) {
  value = program.resolve(value);
  if (ifSkipped && value == program.resolve(ifSkipped))
    return value;
  Expr last = value.replace(loop->trip, loop->lastTrip);
  if (!program.variesIn(last, loop)) {
    if (!ifSkipped)
      return last;
    // This form stays linear in a counter that an outer loop carries on.
    return ifSkipped +
           choose(loop->enters.value, last - ifSkipped, constant(0));
  }

  Expr result = program
                    .createSymbol({SymbolInfo::Kind::Variable, loop->getLoop()},
                                  getRange(type))
                    .self;
  loop->onExit.assignments.push_back({result, value});
  if (ifSkipped)
    loop->onSkip.assignments.push_back({result, ifSkipped});
  return result;
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

/// Follows `scf.while`, and any loop that states its bounds and has one block.
bool ProgramBuilder::visitLoop(LoopLikeOpInterface op) {
  if (auto whileOp = dyn_cast<scf::WhileOp>(*op)) {
    visitWhile(whileOp);
    return true;
  }
  std::optional<SmallVector<Value>> variables = op.getLoopInductionVars();
  std::optional<SmallVector<OpFoldResult>> starts = op.getLoopLowerBounds(),
                                           ends = op.getLoopUpperBounds(),
                                           steps = op.getLoopSteps();
  if (!variables || variables->empty() || !starts || !ends || !steps ||
      op->getNumRegions() != 1 || !op->getRegion(0).hasOneBlock())
    return false;
  auto forOp = dyn_cast<scf::ForOp>(*op);
  bool isUnsigned = forOp && forOp.getUnsignedCmp();
  SmallVector<Counter, 1> counters;
  for (auto [variable, start, end, step] :
       llvm::zip(*variables, *starts, *ends, *steps)) {
    if (!variable.getType().isIntOrIndex() ||
        !isModelledWidth(getBitWidth(variable.getType())))
      return false;
    counters.push_back({variable, getFolded(start), getFolded(end),
                        getFolded(step), isUnsigned});
  }
  visitCounted(op, counters);
  return true;
}

/// A bound on the last trip. The slots of a short loop are told apart by trip,
/// so the solver is asked where ranges alone do not show it to be short.
static int64_t findTripBound(Expr lastTrip, Expr span) {
  constexpr int64_t kShort = 16;
  int64_t bound = lastTrip.getRange().hi;
  if (bound < kShort ||
      llvm::none_of(
          span.getTerms(),
          [](Term term) { return term.atom->kind == Atom::Kind::Select; }))
    return bound;
  Budget budget(10'000);
  for (int64_t trip = kShort; trip > 0 && !maySatisfy(span - trip, budget);
       --trip)
    bound = trip - 1;
  return bound;
}

/// The bounds are mathematical integers, so a step past the end does not wrap.
void ProgramBuilder::startCounting(LoopNode *loop, const Counter &counter) {
  unsigned bits = getBitWidth(counter.variable.getType());
  auto read = [&](Expr value) {
    return counter.isUnsigned ? toUnsigned(value, bits)
           : bits == 1        ? -value
                              : value;
  };
  Expr start = read(counter.start), end = read(counter.end),
       step = read(counter.step);
  Expr index = start + step * loop->trip;
  loop->enters.value = isAtLeast(end, start + 1);
  loop->continues.value = isAtLeast(end, index + step + 1);
  loop->isInBounds = end - index - 1;
  loop->isWellFormed = step - 1;
  loop->lastTrip = floorDiv(end - start - 1, step);
  program.logic.exprs.getSymbol(loop->trip.getAtom()->parameter).range.hi =
      std::max<int64_t>(findTripBound(loop->lastTrip, end - start - 1), 0);
  if (bits > 1)
    loop->inductions.push_back({counter.variable, start, step});
  if (counter.isUnsigned) {
    unsignedCounters[counter.variable] = index;
    index = select(counter.end, index, fromUnsigned(index, bits));
  }
  define(counter.variable, {bits == 1 && !counter.isUnsigned ? -index : index});
}

/// Trips are taken in ascending order, the last counter fastest.
void ProgramBuilder::visitCounted(LoopLikeOpInterface op,
                                  ArrayRef<Counter> counters) {
  ValueRange arguments = op.getRegionIterArgs();
  if (counters.size() > 1 ||
      op.getYieldedValues().size() != op->getNumResults() ||
      arguments.size() != op->getNumResults()) {
    // Results that are not yielded come of tensors or of reductions.
    auto isFollowed = [&](Type type) {
      return isHandle(type) || isa<EventType>(type);
    };
    if (llvm::any_of(op->getResultTypes(), isFollowed) ||
        llvm::any_of(arguments.getTypes(),
                     [](Type type) { return !isa<ShapedType>(type); }))
      return visitUnknown(op);
    arguments = {};
  }
  if (!counters[0].isUnsigned && !counters[0].variable.getType().isInteger(1))
    assumeAtLeast(counters[0].step, 1);

  SaveAndRestore conditional(conditionalDepth, conditionalDepth + 1);
  SmallVector<CarriedValue> carried;
  LoopNode *loop = openLoop(op, op.getInits(), arguments, carried);
  {
    SaveAndRestore inBody(list, &loop->lists[0]);
    SaveAndRestore deeper(depth, depth + (counters.size() > 1));
    startCounting(loop, counters[0]);
    if (counters.size() > 1 && !isTooDeep(op))
      visitCounted(op, counters.drop_front());
    else
      visitBlock(op->getRegion(0).front(), loop->lists[0]);
    if (!kernel->obstacle && !arguments.empty())
      closeLoop(loop, op.getYieldedValues(), arguments, carried);
  }
  close(loop);
  // An inner counter stands for no op, so nothing is placed next to it.
  if (loop->getParent()->op == op) {
    loop->op = nullptr;
    return;
  }
  forgetValidShapes(op);
  if (kernel->obstacle)
    return;

  ArrayRef<CarriedValue> rest = carried;
  for (auto [argument, result] : llvm::zip(arguments, op->getResults())) {
    Fields fields = values.lookup(argument);
    if (!isEvent(argument)) {
      for (Expr &field : fields) {
        const CarriedValue &value = rest.consume_front();
        field =
            getValueAtExit(loop, value.next, value.initial, result.getType());
      }
    }
    define(result, fields);
  }
  for (OpResult result : op->getResults().drop_front(arguments.size()))
    defineUnknown(result, SymbolInfo::Kind::Opaque);
}

void ProgramBuilder::visitWhile(scf::WhileOp op) {
  SaveAndRestore conditional(conditionalDepth, conditionalDepth + 1);
  ValueRange passed = op.getConditionOp().getArgs();
  SmallVector<unsigned> channels;
  for (size_t i = llvm::count_if(passed, isEvent); i > 0; --i)
    channels.push_back(createChannel());
  SmallVector<CarriedValue> carried;
  LoopNode *loop =
      openLoop(op, op.getInits(), op.getBeforeArguments(), carried);
  loop->lastTrip =
      program.createSymbol({SymbolInfo::Kind::Trip, loop->getLoop()}, {0}).self;
  loop->definesLastTrip = true;

  SmallVector<Fields> results;
  visitBlock(*op.getBeforeBody(), loop->lists[0]);
  if (!kernel->obstacle) {
    SaveAndRestore inBefore(list, &loop->lists[0]);
    loop->continues.value = getInteger(op.getConditionOp().getCondition());
    moveEvents(passed, channels);
    ArrayRef<unsigned> rest = channels;
    for (auto [value, argument] : llvm::zip(passed, op.getAfterArguments()))
      define(argument,
             results.emplace_back(isEvent(value)
                                      ? Fields{constant(rest.consume_front())}
                                      : get(value)));
    visitBlock(*op.getAfterBody(), loop->lists[1]);
  }
  if (!kernel->obstacle) {
    SaveAndRestore inAfter(list, &loop->lists[1]);
    closeLoop(loop, op.getYieldOp().getOperands(), op.getBeforeArguments(),
              carried);
  }
  close(loop);
  forgetValidShapes(op);
  if (kernel->obstacle)
    return;

  for (auto [result, argument, fields] :
       llvm::zip(op.getResults(), op.getAfterArguments(), results)) {
    for (size_t i = 0, count = loop->inductions.size(); i < count; ++i)
      if (LoopNode::Induction induction = loop->inductions[i];
          fields == values.lookup(induction.value) &&
          argument.getType().isIntOrIndex())
        loop->inductions.push_back(
            {argument, induction.start, induction.stride});
    for (Expr &field : fields)
      field = getValueAtExit(loop, field, {}, result.getType());
    define(result, fields);
  }
}

} // namespace mlir::pto::ordering
