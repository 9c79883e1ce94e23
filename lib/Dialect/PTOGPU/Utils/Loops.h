//===- Loops.h - Build the values of other trips --------------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_UTILS_LOOPS_H
#define PTO_LIB_DIALECT_PTOGPU_UTILS_LOOPS_H

#include "Int.h"

#include "Dialect/PTOGPU/Analysis/Induction.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::ptogpu {

/// The number of the current trip, from 0, as an index. Moves `b` to the start
/// of the body.
Int createTripNumber(ImplicitLocOpBuilder &b, scf::ForOp loop);

/// The trips of a normalized loop, which are taken to be at most
/// `kMaxLoopTrips`.
Int createTripCount(ImplicitLocOpBuilder &b, scf::ForOp loop);

/// The position of a normalized loop's last trip, or of its first if it has
/// none.
Int createLastPosition(ImplicitLocOpBuilder &b, scf::ForOp loop);

/// The column at which a window that is `first` on the first trip, and moves by
/// `cols` on each, has passed the last trip or the matrix.
Int createLastColumn(ImplicitLocOpBuilder &b, scf::ForOp loop, WindowOp first,
                     int64_t cols);

/// Whether a normalized loop has a trip `ahead` steps after `position`.
Int createHasTrip(ImplicitLocOpBuilder &b, scf::ForOp loop, Value position,
                  int64_t ahead);

/// Repeats the computation of a value that `isComputableFrom` some roots, with
/// those replaced as `mapping` says. It may be for a trip that does not exist,
/// so the copies promise nothing about overflow and never divide by zero.
Value recompute(ImplicitLocOpBuilder &b, Value value, Operation *loop,
                IRMapping &mapping);

/// The same for the first trip, of a value that follows from the counter.
Value recomputeFirst(ImplicitLocOpBuilder &b, Value value, scf::ForOp loop);

/// Copies the body of `loop` for one trip, and returns what that yields.
SmallVector<Value> cloneTrip(OpBuilder &b, scf::ForOp loop, Value position,
                             ValueRange carried);

/// The ops from `begin` to before `end` that `roots` are computed by, in order.
/// What the regions of those use is not followed.
SmallVector<Operation *> getSliceWithin(ValueRange roots, Block::iterator begin,
                                        Block::iterator end);

/// Marks the branch that `b` is in as `ptogpu.rare`, unless `buildIf` has
/// needed none for `condition`.
void markRare(ImplicitLocOpBuilder &b, Int condition);

/// Moves `ops`, which are in the order of their block, before `next`. Moves
/// them back unless that then `pays`.
void moveOnTrial(ArrayRef<Operation *> ops, Operation *next,
                 function_ref<bool()> pays);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_UTILS_LOOPS_H
