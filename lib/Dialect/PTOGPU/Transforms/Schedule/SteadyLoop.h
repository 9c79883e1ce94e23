//===- SteadyLoop.h - The trips of a loop that meet no edge ---------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_SCHEDULE_STEADYLOOP_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_SCHEDULE_STEADYLOOP_H

#include "Dialect/PTOGPU/Transforms/Transforms.h"
#include "Dialect/PTOGPU/Utils/Geometry.h"

namespace mlir::ptogpu {

/// Keeps the steady loop's counter, and sums of it, within 32 bits.
inline constexpr int64_t kMaxTrips = 1 << 30;
/// Leaves room there for the trips that loads run ahead by.
inline constexpr int64_t kMaxStep = kMaxTrips / (2 * PTOGPUDialect::kMaxStages);

/// What each trip adds to the origin of a window, and to its offset.
struct Advance {
  Coord moves;
  int64_t drift;
};

/// The same, where only the launch may know.
struct Motion {
  std::optional<Advance> getAdvance() const {
    if (!moves[0] || !moves[1] || !drift)
      return std::nullopt;
    return Advance{{*moves[0], *moves[1]}, *drift};
  }
  /// An origin whose move is unknown is required to rise, but not an offset.
  bool mayGoBack() const {
    return moves[0].value_or(0) < 0 || moves[1].value_or(0) < 0 ||
           drift.value_or(-1) < 0;
  }

  std::array<std::optional<int64_t>, 2> moves;
  std::optional<int64_t> drift;
  /// Whether the window stays where it is, and each trip has other indices.
  bool picksAnew = false;
};

/// A copy that runs ahead into an edge, before the steady loop's own trips do.
struct EdgeCopy {
  CopyOp copy;
  int64_t lead;
  /// The rows and columns that exist, in the loop.
  IntPair edge;
  /// If rows may end within a lane: by how much, and the trip that loads those.
  Int excess, raggedTrip;
  /// With bands, that is the first of so many trips, and rows are so long.
  int64_t bands = 1;
  Int length;
  /// The first trip on which it is direct. Those below 0 are the prologue's.
  Int firstTrip;
};

/// A copy that keeps its columns, which may end within a lane on every trip.
struct RaggedCopy {
  CopyOp copy;
  /// Its window on the first trip, and the columns that exist.
  WindowOp first;
  Int cols;
  int64_t perLane;
};

/// The prologue's copy of a whole group of bands, whose rows may end in it.
struct FirstGroup {
  CopyOp copy;
  /// The elements of a lane, and those of a row from the group's first on.
  int64_t perLane;
  Int left;
};

/// A copy of the prologue, which is what `next` in the steady loop would be on
/// a trip below 0.
struct EarlyCopy {
  CopyOp copy, next;
  int64_t trip;
  /// The offset in its buffer.
  Value slot;
};

/// Gives the first trip of `loop` a loop of its own, if it turns out to be at
/// an edge that the others move away from.
void splitOffShortStart(scf::ForOp loop);

/// Builds a copy of a loop that counts trips from zero, simplifies its body,
/// and lowers its trip count for each simplification until that is valid.
class SteadyLoop {
public:
  SteadyLoop(scf::ForOp original, Kernel &kernel);
  void run();

private:
  IRMapping getFirstTrip();
  Int atFirstTrip(Value value);
  std::optional<int64_t> findIncrement(Value value);
  std::optional<int64_t> findGrowth(Value value);
  bool movesEvenly(Value value);
  Int createMove(Value value);
  void foldTripNumber(arith::DivUIOp division);
  void keepOrder(Int lesser, Int greater, bool mayBeEqual, int64_t growth);
  void keepInside(Operation *access);
  Int countTripsBelow(Value upper);
  void limitTrips(Int room, Int::Operand increment);
  void keepBelow(Int lesser, Int greater, bool mayBeEqual,
                 Int::Operand closing);
  void require(Int condition) { trips = condition.select(trips, 0); }
  void meetConditions();
  bool isCounted() {
    return kernel.getDialect().getCountedAttrHelper().isAttrPresent(original);
  }
  bool drains() const { return firstEmpty.get() != nullptr; }
  bool isOwn(HasTripOp guard);
  void foldGuard(HasTripOp guard);
  std::optional<bool> assumeOrder(Value lhs, Value rhs, bool mayBeEqual,
                                  bool isUnsigned);
  void foldComparison(arith::CmpIOp cmp);
  void foldMinMax(Operation *op);
  int64_t shareWindow(WindowOp &window, ViewType view, Advance advance);
  void keepAfterStart(Int origin, int64_t back, HasTripOp guard);
  Int keepWithinSpan(Int elements, int64_t bits, int64_t earlier,
                     bool movesPastItsRows);
  bool meetEdges(CopyOp copy, WindowOp first, IntPair moves, HasTripOp guard);
  HasTripOp takeGuard(WindowOp &window);
  std::optional<Motion> findMotion(CopyOp copy, WindowOp window);
  IntPair createMoves(WindowOp window, const Motion &motion);
  bool makeDirect(CopyOp copy);
  bool makePiecesDirect(CopyOp copy, int64_t bands);
  void makeDirect(LoadOp stream);
  void markEdges();
  void findEarlyCopies(CopyOp next, int64_t lead,
                       function_ref<bool(WindowOp, int64_t)> isBehindBy = {});
  void startEarlyTrips();
  void checkColumns(CopyOp copy, WindowOp first, const Geometry &geometry,
                    bool keepsColumns);
  BarrierOp findCountedWait();
  void shiftOnEveryTrip();
  SmallVector<Value> addRaggedLoop(ValueRange carried, Int &done);
  void waitForRowEnds(Int done);
  void alignStep(EdgeCopy cut, Int done);
  void alignPieces(EdgeCopy cut, Int done);
  void alignRowEnds(Int done);
  int64_t findPeriod();
  ValueRange drain(scf::ForOp loaded);
  scf::ForOp repeatBody(scf::ForOp source, Int count, int64_t times,
                        function_ref<Value(Int)> getPosition);

  scf::ForOp original, steady;
  Kernel &kernel;
  /// Stands before the steady loop.
  ImplicitLocOpBuilder b;
  Int step, trips;
  /// The original counter, within the steady loop, and how far that has come.
  Value position, progress;
  /// If only the launch knows the step, how far the counter may come.
  Int mostProgress;
  /// By the bound that they are below.
  llvm::SmallDenseMap<Value, Int> tripCounts;
  /// What the increments that were last found depend on.
  SmallVector<RangeCondition> conditions;
  /// To any of the copies being direct.
  Int objections;
  /// To the rows of `raggedCopies` filling their last lanes.
  Int raggedness;
  SmallVector<RaggedCopy, 2> raggedCopies;
  /// After how many trips the body repeats.
  int64_t period = 1;
  SmallVector<EdgeCopy> edgeCopies;
  /// Each with the columns that are left of its rows, in the loop.
  SmallVector<std::pair<LoadOp, Value>, 1> edgeStreams;
  SmallVector<FirstGroup, 2> firstGroups;
  /// The first trip on which any of those is cut.
  Int firstCut;
  /// The first on which a row ends where no direct load can stop.
  Int firstIndirect;
  /// If the loop drains, the first trip whose farthest copies would be empty,
  /// and how far ahead those run.
  Int firstEmpty;
  int64_t farthest = 0;
  /// Whether the copies are all direct up to the last trip.
  bool reachesEnd = true;
  /// The prologue's copies for all trips but the first.
  SmallVector<EarlyCopy> earlyCopies;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_SCHEDULE_STEADYLOOP_H
