//===- OverlapCheck.h - Find out at run time that arrays are apart --------===//
//
// Few kernels promise that their arguments do not overlap, and few launches
// pass any that do.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_UTILS_OVERLAPCHECK_H
#define PTO_LIB_DIALECT_PTOGPU_UTILS_OVERLAPCHECK_H

#include "Int.h"

#include "Dialect/PTOGPU/Analysis/Dependences.h"

namespace mlir::ptogpu {

class OverlapCheck {
public:
  /// For one loop, or for adjacent ops. None, if it is not known before them
  /// where they may write through one argument, or reach through another.
  static std::optional<OverlapCheck> get(ArrayRef<Operation *> ops);

  /// Whether those places are apart.
  Int create(ImplicitLocOpBuilder &b) const;

  /// Where `areApart` holds, runs copies of the ops in a `ptogpu.apart` branch.
  /// The original of a loop gets one stage.
  scf::IfOp addVersion(Value areApart) const;

private:
  /// Accesses that differ only by a constant in their offsets.
  struct Group {
    Access access;
    /// The least and the most of those, in elements.
    int64_t least = 0, most = 0;
  };
  /// [begin, end) hold all that a group touches, unless there are objections.
  struct Addresses {
    Int begin, end, objections;
  };

  bool isFixed(Value value) const;
  bool hasFixedMatrix(WindowOp window) const;
  bool hasKnownAddresses(const Access &access) const;
  void add(const Access &access);
  Addresses findAddresses(ImplicitLocOpBuilder &b, const Group &group) const;

  SmallVector<Operation *> ops;
  /// Null unless that is the one op.
  mutable scf::ForOp loop;
  SmallVector<Group> groups;
  /// The groups whose order matters only if arguments overlap.
  SmallVector<std::pair<size_t, size_t>> pairs;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_UTILS_OVERLAPCHECK_H
