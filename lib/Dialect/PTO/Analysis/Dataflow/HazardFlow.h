//===- HazardFlow.h - Which later accesses may overtake an access ---------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_HAZARDFLOW_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_HAZARDFLOW_H

#include "Flow.h"

#include <array>

namespace mlir::pto::ordering {

/// A conflict that nothing is known to order.
struct Dependence {
  enum class Kind { CrossPipe, SamePipe, CrossCore };

  Kind kind;
  const Touch *earlier;
  const Touch *later;
  /// The outermost loop that goes round between the two, if any.
  LoopNode *loop;
  /// How often it does at least.
  unsigned distance;
  /// When it arises, in the terms of `later`.
  Guard guard;
};

/// Orders dependences by consumer, and for each with its nearest producer
/// first.
inline auto getRank(const Dependence &dependence) {
  return std::tuple(dependence.later->node->begin, dependence.distance,
                    dependence.loop ? -dependence.loop->begin : 0,
                    -dependence.earlier->node->begin, dependence.later->id,
                    dependence.earlier->id);
}

/// Whether `mem_bar` is enough for a dependence on one pipe.
inline bool needsOnlyMemBar(const Dependence &dependence) {
  return dependence.earlier->getIssue()->opKind == PipeOpKind::Vector &&
         dependence.later->getIssue()->opKind == PipeOpKind::Vector;
}

using OpPairs = DenseSet<std::pair<Operation *, Operation *>>;

struct HazardTrace {
  SmallVector<Dependence, 0> dependences;
  /// The waits and barriers that order the access before something.
  SmallVector<Node *, 0> reliedOn;
};

/// Narrows a trace, to save work.
struct HazardQuery {
  /// The pipes on which conflicts are looked for; by default, other cores too.
  PipeMask pipes = ~0u;
  /// If given, only the executions of the access that meet it are followed.
  Cube when = nullptr;
  Precision precision = Precision::FineFacts;
  /// If given, only conflicts with the touches it picks are listed, and the
  /// trace ends at the first.
  function_ref<bool(const Touch &)> findsOnly = nullptr;
  /// A path is not followed past the touches that this picks.
  function_ref<bool(const Touch &)> stopsAt = nullptr;
  /// The trace ends once it has this many. An access before a row of loops that
  /// may all be empty has a dependence in each.
  size_t limit = 16;
};

/// Follows an access forwards, with the set of pipes that are known to wait for
/// it, until every pipe that could conflict with it does. A conflict is listed
/// once and then taken as ordered, so the dependences are the direct ones.
class HazardFinder {
public:
  explicit HazardFinder(AnalyzedProgram &program);

  HazardTrace trace(const Touch &origin, const HazardQuery &query = {});

  /// The accesses worth tracing, in program order.
  ArrayRef<const Touch *> getOrigins() const { return origins; }

  /// What the integers meet if `dependence` arises under `cube`.
  Constraints getConstraints(const Dependence &dependence, Cube cube);

  /// Pairs of ops whose conflicts are passed over.
  OpPairs tolerated;
  /// For a node, those of its core that must follow it as if they conflicted.
  DenseMap<const Node *, SmallVector<const IssueNode *, 2>> required;

private:
  friend class HazardFlow;

  /// The accesses to one range of one buffer.
  struct Extent {
    unsigned buffer;
    Range hull;
    /// Indexed by whether the access writes.
    SmallVector<Position, 0> positions[2] = {};
    /// By that, core and pipe: the position up to which an access may follow.
    Position horizons[2][2][kNumPipes] = {};
    std::optional<SmallVector<const Extent *, 2>> neighbours = {};
  };

  /// How many trips of which loop lie between two accesses.
  struct Age {
    LoopNode *loop = nullptr;
    unsigned distance = 0;
    bool isLowerBound = false;
    /// If not -1, the innermost loop of the earlier access went on for so many
    /// trips after it, and has ended.
    int tripsBeforeLast = -1;
  };

  /// Two footprints, in the symbols of the later one's trip.
  struct OverlapQuery {
    Footprint earlier, later;
    bool inOneView;
    /// First those of the two paths, and then those of the age.
    Constraints constraints;
    size_t numOfPaths;
  };

  ArrayRef<const Extent *> getNeighbours(const Touch &touch);
  bool mayOverlap(const Touch &earlier, const Touch &later, Age age, Cube cube);
  std::optional<OverlapQuery> getQuery(const Touch &earlier, const Touch &later,
                                       Age age, Cube cube);
  bool solve(const OverlapQuery &query, ArrayRef<Expr> given);
  Expr getPast(Expr expr, Age age);
  bool covers(const Touch &later, const Touch &earlier, LoopNode *loop);

  AnalyzedProgram &program;
  SmallVector<const Touch *> origins;
  std::deque<Extent> extents;
  SmallVector<SmallVector<const Extent *, 2>> extentsOfBuffer;
  /// By the id of a touch: its extent, and the first touch of the same tile.
  SmallVector<Extent *> extentOf;
  SmallVector<unsigned> tileOf;
  DenseMap<std::tuple<unsigned, unsigned, LoopNode *, unsigned, int, Cube>,
           bool>
      overlaps;
  std::map<std::vector<int64_t>, bool> answers;
  DenseMap<std::tuple<unsigned, unsigned, LoopNode *>, bool> coverings;
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_HAZARDFLOW_H
