//===- Ledger.cpp - Pairs the exchanges of a fixed order ------------------===//

#include "Ledger.h"

using namespace mlir;
using namespace mlir::pto;
using ordering::Atom;

bool Ledger::isReady(Exchange exchange) const {
  size_t numTiles = lines[getLine(exchange, /*ofSlots=*/false)].size();
  size_t numHeld = lines[getLine(exchange, /*ofSlots=*/true)].size();
  if (exchange.getAction() == QueueAction::Push)
    return int64_t(numTiles + numHeld) <
           pairing->getQueues()[exchange.getQueue()].depth;
  return (exchange.getAction() == QueueAction::Pop ? numTiles : numHeld) != 0;
}

Ledger::Entry Ledger::meet(unsigned line, Expr guard) {
  Entry entry = {scalars->getConstant(0)};
  if (!lines[line].empty()) {
    entry = lines[line].front();
    lines[line].pop_front();
  }
  if (entry.guard != guard)
    meetings.push_back({line, facts, entry.guard, guard});
  return entry;
}

Value Ledger::add(Exchange exchange, Expr guard) {
  unsigned tiles = getLine(exchange, /*ofSlots=*/false),
           slots = getLine(exchange, /*ofSlots=*/true);
  if (exchange.getAction() == QueueAction::Push) {
    lines[tiles].push_back({guard, exchange.getTile()});
    return nullptr;
  }
  if (exchange.getAction() == QueueAction::Free)
    return meet(slots, guard).tile;
  lines[slots].push_back({guard});
  return meet(tiles, guard).tile;
}

Expr Ledger::enterLoop(Expr count, unsigned level,
                       function_ref<Value(Value)> carry) {
  Expr trip = scalars->createSymbol(level, {.lo = 0});
  Loop loop = {trip, count, lines, {}, meetings.size(), facts.size()};
  for (Line &line : lines)
    for (Entry &entry : line)
      entry = {scalars->createSymbol(level, {0, 1}),
               entry.tile ? carry(entry.tile) : nullptr};
  loop.start = lines;
  loops.push_back(std::move(loop));
  facts.push_back(count - 1 - trip);
  return trip;
}

/// Finds the guards at the start of a trip: on the first, those before the
/// loop, and on the others, those that the last trip left. Entries move to the
/// front, so each depends only on those behind it.
LogicalResult Ledger::solveGuards(const Loop &loop, unsigned line,
                                  DenseMap<const Atom *, Expr> &guards) {
  unsigned level = scalars->getLevel(loop.trip.getAtom());
  for (auto [before, start, end] : llvm::reverse(
           llvm::zip_equal(loop.before[line], loop.start[line], lines[line]))) {
    if (end.guard == start.guard) {
      guards[start.guard.getAtom()] = before.guard;
      continue;
    }
    Expr left = end.guard.replace(
        [&](const Atom *atom) { return guards.lookup(atom); });
    // Only the number of the trip can be taken a trip back.
    if (llvm::any_of(left.getSymbols(), [&](const Atom *symbol) {
          return symbol->self != loop.trip &&
                 scalars->getLevel(symbol) >= level;
        }))
      return failure();
    guards[start.guard.getAtom()] = select(
        loop.trip - 1, left.replace(loop.trip, loop.trip - 1), before.guard);
  }
  return success();
}

LogicalResult Ledger::leaveLoop(function_ref<void(Value, Value)> carry) {
  Loop loop = loops.pop_back_val();
  facts.truncate(loop.numFacts);
  DenseMap<const Atom *, Expr> guards;
  auto hasSameType = [](const Entry &a, const Entry &b) {
    return !a.tile || a.tile.getType() == b.tile.getType();
  };
  for (unsigned line = 0; line < lines.size(); ++line)
    if (!llvm::equal(lines[line], loop.start[line], hasSameType) ||
        failed(solveGuards(loop, line, guards)))
      return failure();
  auto resolve = [&](Expr expr) {
    return expr.replace([&](const Atom *atom) { return guards.lookup(atom); });
  };
  for (Meeting &meeting : llvm::drop_begin(meetings, loop.numMeetings))
    meeting.first = resolve(meeting.first);

  Expr numTrips = max(loop.count, scalars->getConstant(0));
  for (auto [line, start] : llvm::zip_equal(lines, loop.start)) {
    Line after;
    for (auto [entry, expected] : llvm::zip_equal(line, start)) {
      if (entry.tile != expected.tile)
        carry(entry.tile, expected.tile);
      Expr guard = resolve(expected.guard).replace(loop.trip, numTrips);
      if (refutes(-guard))
        guard = scalars->getConstant(1);
      if (!refutes(guard - 1))
        after.push_back({guard, expected.tile});
    }
    line = std::move(after);
  }
  return success();
}

const Queue *Ledger::findDoubt() {
  for (unsigned line = 0; line < lines.size(); ++line) {
    while (!lines[line].empty())
      meet(line, scalars->getConstant(0));
    auto alwaysImplies = [&](Expr Meeting::*premise, Expr Meeting::*result) {
      return llvm::all_of(meetings, [&](const Meeting &meeting) {
        return meeting.line != line ||
               scalars->refutes(meeting.facts,
                                {meeting.*premise - 1, -(meeting.*result)});
      });
    };
    auto isFault = [&](const Meeting &meeting) {
      return meeting.line == line && meeting.facts.empty() &&
             meeting.first.getConstant() && meeting.second.getConstant();
    };
    if (llvm::any_of(meetings, isFault))
      return &pairing->getQueues()[line / 2];
    if (!alwaysImplies(&Meeting::second, &Meeting::first) &&
        !alwaysImplies(&Meeting::first, &Meeting::second))
      return &pairing->getQueues()[line / 2];
  }
  return nullptr;
}
