//===- FlagFlow.h - Whether a flag's sets and waits alternate -------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_FLAGFLOW_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_FLAGFLOW_H

#include "Flow.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::pto::ordering {

/// When a flag may be clear at some point, and when it may be set.
struct FlagState {
  Guard clear;
  Guard set;
};

/// After a fault, a wait still leaves the flag clear and a set leaves it set.
struct FlagTrace {
  struct Fault {
    enum class Kind { Deadlock, DoubleSet, Unpaired };

    Kind kind;
    /// For `Unpaired`, a set that may be the last.
    FlagNode *node;
    Guard guard;
  };

  SmallVector<Fault, 0> faults;
  /// The state in which each node finds the flag, where it acts on it.
  llvm::MapVector<FlagNode *, FlagState> before;
  FlagState atEnd;
  /// Each set with the waits that may consume it.
  llvm::SetVector<std::pair<FlagNode *, FlagNode *>> pairs;
  /// Sets that were not told apart; `pairs` may name one for the other.
  llvm::SetVector<std::pair<FlagNode *, FlagNode *>> mergedSets;
  /// The positions at which the flag may be set, sorted and disjoint.
  SmallVector<Range, 1> live;
};

/// Sorts `ranges` and joins those that overlap.
void normalize(SmallVectorImpl<Range> &ranges);
/// Whether two normalized lists of ranges share a position.
bool rangesOverlap(ArrayRef<Range> a, ArrayRef<Range> b);

/// Follows a flag of `core` that starts clear over `range`. Gives up if it may
/// be set twice, or if its state depends on many conditions.
std::optional<FlagTrace> tryFlag(AnalyzedProgram &program, FlagId flag,
                                 Core core, NodeRange range,
                                 Precision precision);

/// Follows `flags`, taken as one flag, wherever they are used, as precisely as
/// it takes to rule out faults.
FlagTrace checkFlag(AnalyzedProgram &program, ArrayRef<FlagId> flags);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_FLAGFLOW_H
