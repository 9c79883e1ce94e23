//===- Cursor.h - Follows one core through a concrete run -----------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_CURSOR_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_CURSOR_H

#include "Valuation.h"

namespace mlir::pto::ordering {

/// Runs the control flow and the scalars. It keeps its own stack, so that one
/// core can wait while another goes on.
class Cursor {
public:
  /// Passes over the code of the other kind, unless `core` is `Both`. `time`
  /// grows with each node.
  Cursor(KernelNode *kernel, Core core, Valuation &scalars, Budget &steps,
         uint64_t &time);

  /// Told of a loop that runs no trip, and of the arm that a branch leaves out.
  using SkipHandler = function_ref<void(CompoundNode *, unsigned arm)>;

  /// The next node that touches memory or synchronizes. Null at the end, and
  /// once the run is invalid or out of steps.
  Node *advance(SkipHandler onSkip);

  /// Of the loops around that node, outermost first.
  SmallVector<int64_t, 3> trips;

private:
  struct Frame {
    const NodeList *list;
    ArrayRef<Node *> nodes;
    ArrayRef<Requirement> requirements;
  };

  bool isRunning() const { return scalars.isValid && !steps.isExhausted(); }
  void push(const NodeList &list) {
    frames.push_back({&list, list.nodes, list.requirements});
  }
  void enter(CompoundNode *node, SkipHandler onSkip);
  void startTrip(LoopNode *loop);
  void leave(const NodeList &list);

  Core core;
  Valuation &scalars;
  Budget &steps;
  uint64_t &time;
  SmallVector<Frame> frames;
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_CURSOR_H
