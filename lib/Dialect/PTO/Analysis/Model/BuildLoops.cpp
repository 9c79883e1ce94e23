//===- BuildLoops.cpp - Turns loops into nodes ----------------------------===//

#include "ProgramBuilder.h"

#include "llvm/Support/SaveAndRestore.h"

namespace mlir::pto::ordering {

using llvm::SaveAndRestore;

/// One field of a loop's argument, other than an event.
struct ProgramBuilder::CarriedValue {
  Value argument;
  Expr symbol;
  Expr initial;
  Expr next = {};
};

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
    Range range = argument.getType().isInteger(1) ? Range{0, 1} : Range();
    for (Expr &field : fields) {
      Expr symbol =
          program.createSymbol({SymbolInfo::Kind::Variable, loop}, range).self;
      carried.push_back({argument, symbol, std::exchange(field, symbol)});
    }
    define(argument, fields);
  }
  return loop;
}

void ProgramBuilder::findClosedForms(LoopNode *loop,
                                     MutableArrayRef<CarriedValue> carried) {
  // Values that never change, even if they trade places with equal ones.
  DenseMap<const Atom *, Expr> unchanged;
  for (CarriedValue &value : carried)
    unchanged[value.symbol.getAtom()] = value.initial;
  for (size_t before = 0; before != unchanged.size();) {
    before = unchanged.size();
    for (CarriedValue &value : carried)
      if (value.next.replace([&](const Atom *atom) {
            return unchanged.lookup(atom);
          }) != value.initial)
        unchanged.erase(value.symbol.getAtom());
  }
  for (auto [symbol, initial] : unchanged)
    program.getInfo(symbol).definition = initial;

  for (bool progress = true; std::exchange(progress, false);) {
    for (CarriedValue &value : carried) {
      Expr &definition = program.getInfo(value.symbol.getAtom()).definition;
      if (definition)
        continue;
      Expr next = program.resolve(value.next);
      Expr stride = next - value.symbol;
      if (!program.variesIn(stride, loop)) {
        definition = value.initial + stride * loop->trip;
        if (value.argument.getType().isIntOrIndex())
          loop->inductions.push_back({value.argument, value.initial, stride});
      } else if (next.getSize() < 64 &&
                 !program.variesIn(next.replace(loop->trip, constant(0)),
                                   loop)) {
        definition =
            select(loop->trip - 1, next.replace(loop->trip, loop->trip - 1),
                   value.initial);
      }
      progress |= bool(definition);
    }
  }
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

  findClosedForms(loop, carried);
  for (CarriedValue &value : carried) {
    if (program.getInfo(value.symbol.getAtom()).definition)
      continue;
    loop->onEntry.assignments.push_back({value.symbol, value.initial});
    loop->onRepeat.assignments.push_back({value.symbol, value.next});
  }
}

/// A name, outside the loop, for what `value` is when the loop ends.
Expr ProgramBuilder::getValueAtExit(LoopNode *loop, Expr value,
                                    Expr ifSkipped) {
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

  Expr result =
      program.createSymbol({SymbolInfo::Kind::Variable, loop->getLoop()}).self;
  loop->onExit.assignments.push_back({result, value});
  if (ifSkipped)
    loop->onSkip.assignments.push_back({result, ifSkipped});
  return result;
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

void ProgramBuilder::visitFor(scf::ForOp op) {
  Expr start = getInteger(op.getLowerBound());
  Expr end = getInteger(op.getUpperBound());
  Expr step = getInteger(op.getStep());
  requireAtLeast(step, 1);

  SaveAndRestore conditional(conditionalDepth, conditionalDepth + 1);
  SmallVector<CarriedValue> carried;
  LoopNode *loop =
      openLoop(op, op.getInitArgs(), op.getRegionIterArgs(), carried);
  Expr index = start + step * loop->trip;
  loop->enters.value = isAtLeast(end, start + 1);
  loop->continues.value = isAtLeast(end, index + step + 1);
  loop->isInBounds = end - index - 1;
  loop->isWellFormed = step - 1;
  loop->lastTrip = floorDiv(end - start - 1, step);
  if (Range last = loop->lastTrip.getRange(); last.hasHi())
    program.logic.exprs.getSymbol(loop->trip.getAtom()->parameter).range.hi =
        std::max<int64_t>(last.hi, 0);
  loop->inductions.push_back({op.getInductionVar(), start, step});
  define(op.getInductionVar(), {index});

  visitBlock(*op.getBody(), loop->lists[0]);
  if (!kernel->obstacle) {
    SaveAndRestore inBody(list, &loop->lists[0]);
    closeLoop(loop, op.getYieldedValues(), op.getRegionIterArgs(), carried);
  }
  close(loop);
  forgetValidShapes(op);
  if (kernel->obstacle)
    return;

  ArrayRef<CarriedValue> rest = carried;
  for (auto [argument, result] :
       llvm::zip(op.getRegionIterArgs(), op.getResults())) {
    Fields fields = values.lookup(argument);
    if (!isEvent(argument)) {
      for (Expr &field : fields) {
        const CarriedValue &value = rest.consume_front();
        field = getValueAtExit(loop, value.next, value.initial);
      }
    }
    define(result, fields);
  }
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
      field = getValueAtExit(loop, field, {});
    define(result, fields);
  }
}

} // namespace mlir::pto::ordering
