//===- Oracle.h - Holds the solver's answers against Z3 -------------------===//

#ifndef PTO_TEST_UNIT_SYNC_ORACLE_H
#define PTO_TEST_UNIT_SYNC_ORACLE_H

#include "Dialect/PTO/Analysis/Symbolic/Solver.h"

#include <memory>

namespace mlir::pto::test {

/// While it lives, a test fails if Z3 solves a system that our solver refutes.
/// Our other answer, "maybe", cannot be wrong.
class Oracle : public ordering::SolverInterceptor {
public:
  enum class Answer { Satisfiable, Unsatisfiable, Unknown };

  /// With `standsIn`, Z3 answers every query instead, to compare their speed.
  explicit Oracle(bool standsIn = false);
  ~Oracle() override;

  /// By `PTO_SYNC_Z3`, which is `check` or `instead`.
  static std::unique_ptr<Oracle> createIfRequested();

  /// Z3's answer, within a limit on its steps.
  Answer ask(ArrayRef<ordering::Expr> constraints);
  bool intercept(ArrayRef<ordering::Expr> constraints,
                 function_ref<bool()> solve) override;

  size_t numQueries = 0, numConfirmed = 0, numUndecided = 0;

private:
  struct State;
  std::unique_ptr<State> state;
  bool standsIn;
};

} // namespace mlir::pto::test

#endif // PTO_TEST_UNIT_SYNC_ORACLE_H
