//===- Budget.h - A limit on work that does not depend on the machine -----===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_BUDGET_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_BUDGET_H

#include <algorithm>
#include <cstdint>

namespace mlir::pto::ordering {

/// Counts steps, so that the analysis ends at the same point on any machine.
class Budget {
public:
  explicit Budget(uint64_t steps = 0) : left(steps) {}

  /// Returns whether the steps were there.
  bool spend(uint64_t steps = 1) {
    left -= std::min(left, steps);
    return left > 0;
  }
  uint64_t getLeft() const { return left; }
  bool isExhausted() const { return left == 0; }

private:
  uint64_t left;
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_BUDGET_H
