//===- Cuts.h - Where the cores of a block can stand at one time ----------===//
//
// A cut puts each of some cores at a point. Each rule about queues says that no
// cut has certain counts, which is a question for the solver.
//
// Where the counts of a loop have no closed form, the loop is aligned with one
// on the other core that has as many trips, and adds as much on each. Then
// either both cores are on the same trip, and what went before cancels, or one
// is ahead by all that a trip adds.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_CUTS_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_CUTS_H

#include "Alarms.h"
#include "QueueCounts.h"

namespace mlir::pto::ordering {

class CutFinder {
public:
  CutFinder(AnalyzedProgram &program, KernelNode *kernel);

  /// One core's part of a cut.
  struct Place {
    /// Restates an expression of this core.
    Expr operator()(Expr expr) const {
      return renamer->rename(expr, viewpoint);
    }
    Expr count(const Queue &queue, QueueAction action) const {
      return (*this)(point->counts[getCounter(queue, action)]);
    }

    Renamer *renamer;
    const Point *point;
    Viewpoint viewpoint;
  };

  /// Adds what a cut must meet, or returns false if it cannot. For a cut
  /// through three points it is called with the first two, and then with all.
  using Goal = function_ref<bool(ArrayRef<Place>, Constraints &)>;

  /// The cuts through `points` that may meet `goal`. At most one point is the
  /// cube's. A single one of vector code stands for either vector core, and two
  /// for the first and the second.
  SmallVector<Doubt, 0> find(ArrayRef<const Point *> points, Goal goal,
                             size_t limit = SIZE_MAX);
  SmallVector<Doubt, 0> findFirst(ArrayRef<const Point *> points, Goal goal) {
    return find(points, goal, /*limit=*/1);
  }
  /// The same for the two ends of `dependence`, which are on one core, and a
  /// point of the other kind of core.
  SmallVector<Doubt, 0> findFirst(const Dependence &dependence,
                                  const Point *peer, Goal goal);

  const Point &getPoint(IssueNode *node) {
    return getCounts(node->core).getPoint(node);
  }
  const Point &getEnd(Core core) { return getCounts(core).getPoint(nullptr); }
  /// The points at which `core` may wait: its pushes, its pops and its end.
  SmallVector<const Point *> getStops(Core core);
  ArrayRef<IssueNode *> getNodes(const Queue &queue, QueueAction action) const {
    return nodes[getCounter(queue, action)];
  }

  AnalyzedProgram &program;
  KernelNode *const kernel;
  Renamer renamer;

private:
  struct Alignment {
    const OpenLoop *cube, *vector;
    SmallVector<std::pair<const OpenLoop::Sum *, const OpenLoop::Sum *>> sums =
        {};
    /// What holds while both are on the same trip.
    Equalities inStep = Equalities();
    std::vector<Alignment> children = {};
  };
  struct Search;

  Place getPlace(const Point *point, Side side,
                 const LoopNode *ahead = nullptr);
  QueueCounts &getCounts(Core core) { return *counts[core == Core::Cube]; }
  std::optional<Alignment> align(const OpenLoop *cube, const OpenLoop *vector,
                                 const Equalities &outside);
  std::vector<Alignment> alignAll(ArrayRef<const OpenLoop *> cube,
                                  ArrayRef<const OpenLoop *> vector,
                                  Equalities &equal);
  static bool isComplete(ArrayRef<Alignment> alignments,
                         ArrayRef<const OpenLoop *> cube,
                         ArrayRef<const OpenLoop *> vector);

  std::optional<QueueCounts> counts[2];
  std::vector<Alignment> alignments;
  /// What holds throughout.
  Equalities totals;
  /// By counter.
  SmallVector<SmallVector<IssueNode *, 2>> nodes;
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_CUTS_H
