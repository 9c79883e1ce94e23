//===- Ordering.h - Which accesses a program leaves unordered -------------===//
//
// The rules are described in docs/ordering.md.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_PTO_ANALYSIS_ORDERING_H
#define PTO_DIALECT_PTO_ANALYSIS_ORDERING_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/PTO/IR/Kernels.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mlir::pto {

enum class TileOrder {
  /// Every edge must be written.
  Explicit,
  /// Tile ops on the same on-chip bytes run in program order.
  Implicit,
};

struct OrderingOptions {
  /// Overrides the target that the IR names. With neither, it is `cpu`.
  std::optional<TargetArch> target;
  TileOrder tileOrder = TileOrder::Explicit;
  /// Conditions that every launch meets, such as `arg5>=512` or `arg2%64==0`.
  /// Each applies to the kernels that have the integer arguments it names.
  std::vector<std::string> assumptions;
  /// The values of integer kernel arguments, by argument index.
  std::map<unsigned, int64_t> knownArguments;
  /// Maps a pointer argument to an earlier one that holds the same address, by
  /// argument index. Their accesses are compared by bytes, whatever the element
  /// types. Other pointer arguments are taken not to overlap.
  std::map<unsigned, unsigned> aliasedArguments;
  std::optional<int64_t> blockCount;
  /// Makes warnings errors.
  bool strict = false;
  /// The steps that the analysis may take for each op of the program. What is
  /// undecided by then is reported as `[sync-unproven]`.
  uint64_t workLimit = 20000;
};

/// Checks `root` against the ordering rules and emits a diagnostic for each
/// fault. `root` is a kernel, or a module whose kernels are all checked. Fails
/// if any diagnostic is an error.
LogicalResult verifySync(Operation *root, const OrderingOptions &options = {});

/// Emits an error if one of `options.assumptions` is malformed, is not about
/// integer arguments of `kernel`, or is false for the known arguments.
LogicalResult checkAssumptions(func::FuncOp kernel,
                               const OrderingOptions &options);

/// Whether `kernel` and its callees hold only tile ops, and no flag, event,
/// `tsync` or barrier. Front ends mean such a kernel to run in program order.
bool reliesOnProgramOrder(func::FuncOp kernel);

/// Two accesses to the same bytes that may run in either order.
struct Hazard {
  enum class Kind { ReadAfterWrite, WriteAfterRead, WriteAfterWrite };

  /// `earlier` comes first in program order; it may be in an earlier trip.
  Operation *earlier;
  Operation *later;
  Kind kind;
  /// The loop between whose trips the hazard arises, or null within one trip.
  Operation *carryingLoop;
  /// The fewest trips of `carryingLoop` that can lie between the two.
  unsigned distance;
};

/// The hazards of a kernel or of all kernels in a module, for every value of
/// the arguments. Usable with `Pass::getAnalysis`. It emits no diagnostics.
class OrderingAnalysis {
public:
  explicit OrderingAnalysis(Operation *root,
                            const OrderingOptions &options = {});

  /// Whether `getHazards` can be relied on. It cannot if a flag may be misused,
  /// the program holds control flow that the analysis does not follow, the
  /// options are malformed or the work limit was reached.
  bool isComplete() const { return complete; }

  /// The hazards that could not be ruled out. Ordering these orders every pair
  /// of conflicting accesses; pairs that then follow by transitivity are not
  /// listed.
  ArrayRef<Hazard> getHazards() const { return hazards; }

  /// Whether every schedule is proved to give the result of program order.
  bool isOrdered() const { return complete && hazards.empty(); }

private:
  SmallVector<Hazard> hazards;
  bool complete = false;
};

} // namespace mlir::pto

#endif // PTO_DIALECT_PTO_ANALYSIS_ORDERING_H
