//===- Switching.cpp - Cores as state machines in one loop ----------------===//
//
// This works for any cores. Each is cut into states at its exchanges, and at
// the loops and branches around those. Each queue gets a ring of all its slots.
//
//   do {
//     if cube is at 1 and the queue has room { push; ...; cube goes to 2 }
//     if cube is at 2 { ... }
//     if vector is at 1 and the queue has a tile { pop; ... }
//   } while any state has run
//
//===----------------------------------------------------------------------===//

#include "Cores.h"

#include "../HandleClasses.h"

#include "Dialect/PTOGPU/Utils/Variables.h"
#include "pto/Dialect/PTO/IR/TileOps.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::pto;

/// A longer computation is kept in a variable, and not repeated in each state.
static constexpr unsigned kMaxRecomputedDepth = 32;

/// The tiles that a queue carries, as the cube core sees them. Each type has a
/// ring of its own.
using Payloads = llvm::SetVector<std::pair<unsigned, Type>>;

static Payloads getPayloads(Block &cube) {
  Payloads payloads;
  cube.walk([&](QueueOpInterface op) {
    if (Exchange exchange{op}; exchange.getTile())
      payloads.insert({exchange.getQueue(), exchange.getTile().getType()});
  });
  return payloads;
}

SmallVector<int64_t> pto::getRingBytes(Block &cube,
                                       const QueuePairing &pairing) {
  SmallVector<int64_t> bytes(pairing.getQueues().size());
  for (auto [queue, type] : getPayloads(cube))
    bytes[queue] += pairing.getQueues()[queue].depth *
                    cast<TileType>(type).getSizeInBytes();
  return bytes;
}

namespace {
class Switcher {
public:
  Switcher(ArrayRef<Block *> cores, const QueuePairing &pairing,
           Operation *anchor)
      : cores(cores), pairing(pairing), b(anchor->getLoc(), anchor) {}

  LogicalResult run();

private:
  using Variable = ptogpu::Variables::Id;
  using Label = int64_t;

  // Variables are read and assigned by markers, until `resolveVariables`.
  Variable declare(Value like);
  SmallVector<Variable> declare(ValueRange like);
  Int read(Variable variable);
  void assign(ArrayRef<Variable> targets, ValueRange values);
  void replaceByReads(ValueRange values, ArrayRef<Variable> sources);
  void resolveVariables();

  Label createLabel() { return ++numLabels; }
  void begin(Label label, function_ref<Int()> isReady = nullptr);
  void jump(Label label) { assign(place, Int::i32(b, label).get()); }
  void branch(Value condition, Label ifTrue, Label ifFalse);

  void cut(Block &block);
  void cut(Exchange exchange);
  void cut(scf::IfOp op);
  void cut(scf::ForOp op);
  void cut(scf::WhileOp op);
  Variable getCount(unsigned queue, unsigned core, QueueAction action);
  Value getSlot(Exchange exchange, Value count);

  Block *getState(Value value);
  void repairUses(Block *state);
  Value bringInto(Value value, Block *state, IRMapping &mapping,
                  unsigned depth);
  void hoistAllocations();

  ArrayRef<Block *> cores;
  const QueuePairing &pairing;
  ImplicitLocOpBuilder b;
  scf::WhileOp loop;
  SmallVector<Block *> states;
  DenseMap<std::pair<unsigned, Type>, Value> rings;

  ptogpu::Variables variables;
  DenseMap<Operation *, Variable> markers;
  DenseMap<Value, Variable> saved;
  DenseMap<std::tuple<unsigned, unsigned, QueueAction>, Variable> counts;
  /// The value that no variable can hold, if one was needed.
  std::optional<std::pair<Location, Type>> obstacle;

  /// The core that is being cut, and its variable that holds a label.
  unsigned core = 0;
  Variable place = 0, hasRun = 0;
  Label numLabels = 0;
};
} // namespace

//===----------------------------------------------------------------------===//
// Variables
//===----------------------------------------------------------------------===//

Switcher::Variable Switcher::declare(Value like) {
  ImplicitLocOpBuilder before(like.getLoc(), loop);
  Value initial = createPlaceholder(before, like.getType());
  if (!initial) {
    obstacle = {like.getLoc(), like.getType()};
    initial =
        UnrealizedConversionCastOp::create(before, like.getType(), ValueRange())
            .getResult(0);
  }
  Variable variable = variables.declare(loop->getBlock());
  variables[variable] = initial;
  return variable;
}

SmallVector<Switcher::Variable> Switcher::declare(ValueRange like) {
  return llvm::map_to_vector(like, [&](Value value) { return declare(value); });
}

Int Switcher::read(Variable variable) {
  auto marker = UnrealizedConversionCastOp::create(
      b, variables[variable].getType(), ValueRange());
  markers[marker] = variable;
  return {b, marker.getResult(0)};
}

void Switcher::assign(ArrayRef<Variable> targets, ValueRange values) {
  for (auto [variable, value] : llvm::zip_equal(targets, values)) {
    auto marker = UnrealizedConversionCastOp::create(b, TypeRange(), value);
    markers[marker] = variable;
    variables.noteAssignment(variable, marker);
  }
}

void Switcher::replaceByReads(ValueRange values, ArrayRef<Variable> sources) {
  for (auto [value, variable] : llvm::zip_equal(values, sources))
    value.replaceAllUsesWith(read(variable));
}

void Switcher::resolveVariables() {
  variables.run(*loop->getBlock(), [&](Operation *op) {
    auto marker = markers.find(op);
    if (marker == markers.end())
      return;
    Value &current = variables[marker->second];
    markers.erase(marker);
    if (op->getNumResults() == 0)
      current = op->getOperand(0);
    else
      op->getResult(0).replaceAllUsesWith(current);
    op->erase();
  });
}

//===----------------------------------------------------------------------===//
// States
//===----------------------------------------------------------------------===//

void Switcher::begin(Label label, function_ref<Int()> isReady) {
  b.setInsertionPointToEnd(loop.getBeforeBody());
  Int isThere = read(place).eq(label);
  Value condition = isReady ? isThere & isReady() : isThere;
  states.push_back(
      scf::IfOp::create(b, condition, /*withElseRegion=*/false).thenBlock());
  b.setInsertionPoint(states.back()->getTerminator());
  assign(hasRun, Int::boolean(b, true).get());
}

void Switcher::branch(Value condition, Label ifTrue, Label ifFalse) {
  assign(place, Int(b, condition).select(Int::i32(b, ifTrue), ifFalse).get());
}

Switcher::Variable Switcher::getCount(unsigned queue, unsigned core,
                                      QueueAction action) {
  auto [entry, isNew] = counts.try_emplace({queue, core, action});
  if (isNew) {
    ImplicitLocOpBuilder before(b.getLoc(), loop);
    entry->second = declare(Int::index(before, 0).get());
  }
  return entry->second;
}

/// The part of slot number `count` that this core fills or takes. Null if the
/// cube core has no tile of that type.
Value Switcher::getSlot(Exchange exchange, Value count) {
  TileType type = exchange.getTile().getType();
  bool isHalf = core != 0 && cores.size() > 2 &&
                pairing.getQueues()[exchange.getQueue()].isSplit;
  Value ring =
      rings.lookup({exchange.getQueue(),
                    TileType::get(type.getSpace(), type.getElementType(),
                                  type.getRows() * (isHalf ? kNumSubblocks : 1),
                                  type.getCols())});
  if (!ring)
    return nullptr;
  Value slot = isa<TileType>(ring.getType())
                   ? ring
                   : MultiTileGetOp::create(b, ring, count);
  if (!isHalf)
    return slot;
  return SubviewOp::create(b, slot, Int::index(b, (core - 1) * type.getRows()),
                           Int::index(b, 0), type.getRows(), type.getCols());
}

void Switcher::cut(Exchange exchange) {
  const Queue &queue = pairing.getQueues()[exchange.getQueue()];
  QueueAction action = exchange.getAction();
  bool isPush = action == QueueAction::Push;
  Variable own = getCount(queue.index, core, action);
  if (action != QueueAction::Free) {
    Label label = createLabel();
    jump(label);
    begin(label, [&] {
      Int isReady = Int::boolean(b, true);
      for (unsigned other = 0; other < cores.size(); ++other) {
        if ((other == 0) == (core == 0))
          continue;
        Int theirs =
            read(getCount(queue.index, other,
                          isPush ? QueueAction::Free : QueueAction::Push));
        Int limit = theirs + (isPush ? queue.depth : 0);
        isReady = isReady & (read(own) < limit);
      }
      return isReady;
    });
  }
  Int count = read(own);
  Value slot = exchange.getTile() ? getSlot(exchange, count) : nullptr;
  // Of two whole tiles, that of vector core 0 is kept.
  if (isPush && slot && (queue.isSplit || core < 2))
    TMovOp::create(b, exchange.getTile(), slot);
  for (Value popped : exchange->getResults()) {
    Value tile = AllocTileOp::create(b, popped.getType());
    if (slot)
      TMovOp::create(b, slot, tile);
    popped.replaceAllUsesWith(tile);
  }
  assign(own, (count + 1).get());
}

void Switcher::cut(scf::IfOp op) {
  SmallVector<Variable> results = declare(op.getResults());
  Label first = createLabel(), second = createLabel(), end = createLabel();
  branch(op.getCondition(), first, op.elseBlock() ? second : end);
  for (auto [side, label] :
       {std::pair(op.thenBlock(), first), {op.elseBlock(), second}}) {
    if (!side)
      continue;
    begin(label);
    cut(*side);
    assign(results, side->getTerminator()->getOperands());
    jump(end);
  }
  begin(end);
  replaceByReads(op.getResults(), results);
}

void Switcher::cut(scf::ForOp op) {
  Variable counter = declare(op.getInductionVar());
  SmallVector<Variable> carried = declare(op.getResults());
  Label body = createLabel(), end = createLabel();
  auto isLess = [&](Value lhs, Value rhs) {
    return Int(b, lhs).compare(op.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                                   : arith::CmpIPredicate::slt,
                               rhs);
  };
  assign(counter, op.getLowerBound());
  assign(carried, op.getInitArgs());
  branch(isLess(op.getLowerBound(), op.getUpperBound()), body, end);

  begin(body);
  Int position = read(counter);
  op.getInductionVar().replaceAllUsesWith(position);
  replaceByReads(op.getRegionIterArgs(), carried);
  cut(*op.getBody());
  Int next = position + op.getStep();
  Int goesOn = isLess(next, op.getUpperBound());
  assign(counter, next.get());
  assign(carried, op.getYieldedValues());
  // The loop ends if its counter would wrap around.
  branch(goesOn & isLess(position, next), body, end);

  begin(end);
  replaceByReads(op.getResults(), carried);
}

void Switcher::cut(scf::WhileOp op) {
  SmallVector<Variable> carried = declare(op.getInits()),
                        passed = declare(op.getResults());
  Label before = createLabel(), after = createLabel(), end = createLabel();
  assign(carried, op.getInits());
  jump(before);

  begin(before);
  replaceByReads(op.getBeforeArguments(), carried);
  cut(*op.getBeforeBody());
  assign(passed, op.getConditionOp().getArgs());
  branch(op.getConditionOp().getCondition(), after, end);

  begin(after);
  replaceByReads(op.getAfterArguments(), passed);
  cut(*op.getAfterBody());
  assign(carried, op.getYieldOp().getOperands());
  jump(before);

  begin(end);
  replaceByReads(op.getResults(), passed);
}

/// Leaves only the terminator.
void Switcher::cut(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block.without_terminator())) {
    if (!findExchange(&op)) {
      op.moveBefore(&*b.getInsertionPoint());
      continue;
    }
    b.setLoc(op.getLoc());
    if (Exchange exchange{&op})
      cut(exchange);
    else
      TypeSwitch<Operation *>(&op).Case<scf::IfOp, scf::ForOp, scf::WhileOp>(
          [&](auto control) { cut(control); });
    op.erase();
  }
}

//===----------------------------------------------------------------------===//
// Values that one state makes and another uses
//===----------------------------------------------------------------------===//

/// The state whose own op makes `value`, if any.
Block *Switcher::getState(Value value) {
  Block *block = value.getParentBlock();
  return block->getParentOp()->getParentOp() == loop ? block : nullptr;
}

/// Moves the tiles that several states use before the loop.
void Switcher::hoistAllocations() {
  for (Block *state : states) {
    for (Operation &op : llvm::make_early_inc_range(*state)) {
      if (!isa<AllocTileOp, AllocMultiTileOp>(op) ||
          getAddress(op.getResult(0)))
        continue;
      bool isLocal = llvm::all_of(op.getUsers(), [&](Operation *user) {
        return state->findAncestorOpInBlock(*user) &&
               user->getNumResults() == 0 && !markers.contains(user) &&
               !user->hasTrait<OpTrait::IsTerminator>();
      });
      if (isLocal)
        continue;
      Type type = op.getResult(0).getType();
      ImplicitLocOpBuilder before(op.getLoc(), loop);
      if (op.getNumOperands() == 0)
        op.moveBefore(loop);
      else if (isa<AllocTileOp>(op))
        replaceAllocation(&op, AllocTileOp::create(before, type));
      else
        obstacle = {op.getLoc(), type};
    }
  }
}

/// Computes `value` again where `b` stands, at the start of `state`, or reads
/// it from a variable. Either gives what its op last gave, since that op runs
/// again before a use whenever one of its operands has changed.
Value Switcher::bringInto(Value value, Block *state, IRMapping &mapping,
                          unsigned depth) {
  if (!getState(value) || mapping.contains(value))
    return mapping.lookupOrDefault(value);
  Operation *op = value.getDefiningOp();
  if (auto marker = markers.find(op); marker != markers.end()) {
    mapping.map(value, read(marker->second).get());
  } else if (isFreeToRun(op) &&
             (depth < kMaxRecomputedDepth || isa<HandleOpInterface>(op))) {
    for (Value operand : op->getOperands())
      bringInto(operand, state, mapping, depth + 1);
    b.clone(*op, mapping);
  } else {
    if (!saved.contains(value)) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointAfter(op);
      assign(saved[value] = declare(value), value);
    }
    mapping.map(value, read(saved[value]).get());
  }
  return mapping.lookup(value);
}

void Switcher::repairUses(Block *state) {
  SmallVector<OpOperand *> uses;
  state->walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (Block *source = getState(use.get()); source && source != state)
        uses.push_back(&use);
  });
  IRMapping mapping;
  b.setInsertionPointToStart(state);
  for (OpOperand *use : uses)
    use->set(bringInto(use->get(), state, mapping, /*depth=*/0));
}

LogicalResult Switcher::run() {
  for (auto [queue, type] : getPayloads(*cores.front())) {
    const Queue &info = pairing.getQueues()[queue];
    b.setLoc(info.consumerOpening->getLoc());
    rings[{queue, type}] =
        info.depth == 1
            ? Value(AllocTileOp::create(b, type))
            : AllocMultiTileOp::create(
                  b, MultiTileType::get(b.getContext(), cast<TileType>(type),
                                        info.depth));
  }
  b.setLoc(b.getInsertionPoint()->getLoc());
  loop = scf::WhileOp::create(b, TypeRange(), ValueRange(), nullptr, nullptr);
  b.setInsertionPointToEnd(loop.getAfterBody());
  scf::YieldOp::create(b);
  b.setInsertionPointToEnd(loop.getBeforeBody());
  Value no = Int::boolean(b, false);
  assign(hasRun = declare(no), no);

  SmallVector<std::pair<Variable, Label>> ends;
  for (core = 0; core < cores.size(); ++core) {
    // What comes before a core's first wait needs no state.
    Block &body = *cores[core];
    while (&body.front() != body.getTerminator() &&
           !findExchange(&body.front()))
      body.front().moveBefore(loop);
    b.setInsertionPoint(loop);
    place = declare(Int::i32(b, 0).get());
    begin(0);
    cut(body);
    jump(ends.emplace_back(place, createLabel()).second);
  }
  b.setInsertionPointToEnd(loop.getBeforeBody());
  scf::ConditionOp::create(b, read(hasRun), ValueRange());

  // Only a deadlock that was not found ends the loop early.
  b.setInsertionPointAfter(loop);
  for (auto [variable, end] : ends)
    ptogpu::buildIf(b, read(variable).ne(end), [&] { LLVM::Trap::create(b); });

  hoistAllocations();
  for (Block *state : states)
    repairUses(state);
  resolveVariables();
  if (obstacle)
    return emitError(obstacle->first, "cannot keep this ")
           << obstacle->second
           << " while another core runs; make it again after the push or pop";
  return success();
}

LogicalResult pto::switchBetween(ArrayRef<Block *> cores,
                                 const QueuePairing &pairing,
                                 Operation *anchor) {
  return Switcher(cores, pairing, anchor).run();
}
