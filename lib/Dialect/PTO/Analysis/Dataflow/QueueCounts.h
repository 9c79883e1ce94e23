//===- QueueCounts.h - How often a core has pushed, popped and freed ------===//
//
// Wherever a core stands, each of its counts is an expression in the trips of
// the loops around it. For
//
//     if (n > 0) push;
//     for (i = 0; i < n; ++i) { if (i + 1 < n) push; pop; }
//
// the pop follows `min(trip + 2, n)` pushes and `trip` pops.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_QUEUECOUNTS_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_QUEUECOUNTS_H

#include "AnalyzedProgram.h"
#include "Renaming.h"

namespace mlir::pto::ordering {

/// Indexed by `getCounter`.
using Counts = SmallVector<Expr, 9>;

constexpr unsigned kNumActions = 3;
inline unsigned getCounter(const Queue &queue, QueueAction action) {
  return queue.index * kNumActions + unsigned(action);
}

inline Core getCore(const Queue &queue, QueueAction action) {
  return (action == QueueAction::Push) ==
                 (queue.getProducer() == KernelKind::Cube)
             ? Core::Cube
             : Core::Vector;
}

/// A loop with counts that have no closed form, and so have symbols.
struct OpenLoop {
  /// Counters whose trips add the same share one of these.
  struct Sum {
    SmallVector<unsigned, 2> counters;
    /// What this trip adds; and symbols for what the earlier ones did, and all.
    Expr current, earlier, total;
  };

  LoopNode *node;
  /// The trips that may add to a count.
  Expr numTrips;
  /// Holds whenever the loop is reached.
  Constraints context;
  SmallVector<Sum, 2> sums = {};
  SmallVector<const OpenLoop *> children = {};
};

/// A core that is about to run a node, or has ended.
struct Point {
  Core core;
  /// Null at the end.
  IssueNode *node;
  Counts counts;
  /// One of these holds there.
  SmallVector<Constraints, 1> paths;
};

/// The counts of one kind of core.
class QueueCounts {
public:
  /// Without `allowsProducts`, a loop whose trips each add `n` is left open.
  QueueCounts(AnalyzedProgram &program, KernelNode *kernel, Core core,
              Renamer &renamer, bool allowsProducts);

  const Point &getPoint(IssueNode *node);
  /// The open loops that are in no other.
  ArrayRef<const OpenLoop *> getOpenLoops() const { return outermost; }
  /// Null if the counts of `loop` have closed forms.
  const OpenLoop *getOpenLoop(const LoopNode *loop) const {
    return openByNode.lookup(loop);
  }

private:
  Counts getZeros() const;
  Counts measure(const NodeList &list, SmallVectorImpl<const OpenLoop *> &open);
  Counts measure(Node *node, SmallVectorImpl<const OpenLoop *> &open);
  Counts measureLoop(LoopNode *loop, SmallVectorImpl<const OpenLoop *> &open);
  OpenLoop::Sum &getOpenSum(OpenLoop &open, Expr current);
  Expr limitSize(Expr count, const Node *node);
  Constraints getBounds(const Node *node) const;
  Constraints getContext(const Node *node) const;

  AnalyzedProgram &program;
  KernelNode *kernel;
  Core core;
  Renamer &renamer;
  bool allowsProducts;
  /// Stands for a number of trips.
  Expr bound;
  /// What the nodes before a node in its list add.
  DenseMap<const Node *, Counts> inList;
  /// What a loop has added by the start of one of its lists.
  DenseMap<const NodeList *, Counts> inLoop;
  Counts atEnd;
  std::deque<OpenLoop> openLoops;
  DenseMap<const LoopNode *, const OpenLoop *> openByNode;
  SmallVector<const OpenLoop *> outermost;
  std::map<const IssueNode *, Point> points;
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_QUEUECOUNTS_H
