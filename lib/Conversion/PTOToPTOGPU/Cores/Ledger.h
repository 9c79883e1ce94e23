//===- Ledger.h - Pairs the exchanges of a fixed order --------------------===//
//
// A fixed order treats every exchange as if it happened: the k-th push of a
// queue meets its k-th pop, and that the k-th free. One whose guard is false is
// a *bubble*. The order is right if bubbles meet only bubbles.
//
// It is enough to show one direction for each queue. If every real pop meets a
// real push, then no real push can meet a bubble, since a kernel without faults
// has as many of the one as of the other. So a core may leave out a guard that
// its author knows to hold.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_LEDGER_H
#define PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_LEDGER_H

#include "Exchange.h"
#include "Scalars.h"

#include <deque>

namespace mlir::pto {

class Ledger {
public:
  /// An exchange that has not met its successor.
  struct Entry {
    Expr guard;
    /// Of a push.
    Value tile = nullptr;
  };

  Ledger(const QueuePairing &pairing, Scalars &scalars)
      : pairing(&pairing), scalars(&scalars),
        lines(2 * pairing.getQueues().size()) {}

  /// Whether the loops around the current place rule out that all of
  /// `constraints` are at least 0.
  bool refutes(ArrayRef<Expr> constraints) const {
    return scalars->refutes(facts, constraints);
  }

  bool isReady(Exchange exchange) const;
  /// Enters an exchange, and returns the tile that a pop gets. One that is not
  /// ready meets a bubble, and gets null.
  Value add(Exchange exchange, Expr guard);

  /// Starts the body of a loop of `count` trips, and returns the number of the
  /// trip. Each waiting tile is replaced by what `carry` gives for it.
  Expr enterLoop(Expr count, unsigned level, function_ref<Value(Value)> carry);
  /// Fails unless a trip leaves as many entries as it finds. Calls `carry` in
  /// order with each waiting tile, and that in which the next trip expects it.
  LogicalResult leaveLoop(function_ref<void(Value, Value)> carry);

  /// At the end of the kernel, a queue in which a bubble may meet a real
  /// exchange, if there is one.
  const Queue *findDoubt();

private:
  using Line = std::deque<Entry>;

  /// Two exchanges that meet, in the `line` of the first.
  struct Meeting {
    unsigned line;
    ordering::Constraints facts;
    Expr first, second;
  };

  struct Loop {
    Expr trip, count;
    /// The lines before the loop, and at the start of a trip. The guards of the
    /// latter are symbols, until the end of the body tells what they are.
    SmallVector<Line, 0> before, start;
    size_t numMeetings, numFacts;
  };

  /// Each queue has a line of tiles to be popped, and one of slots to be freed.
  static unsigned getLine(Exchange exchange, bool ofSlots) {
    return 2 * exchange.getQueue() + ofSlots;
  }
  Entry meet(unsigned line, Expr guard);
  LogicalResult solveGuards(const Loop &loop, unsigned line,
                            DenseMap<const ordering::Atom *, Expr> &guards);

  const QueuePairing *pairing;
  Scalars *scalars;
  SmallVector<Line, 0> lines;
  SmallVector<Meeting, 0> meetings;
  SmallVector<Loop, 0> loops;
  ordering::Constraints facts;
};

} // namespace mlir::pto

#endif // PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_LEDGER_H
