//===- Logic.h - Conditions under which a path is taken -------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_LOGIC_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_LOGIC_H

#include "Solver.h"

namespace mlir::pto::ordering {

/// Says that `form` lies in a range, or has one of a set of residues. A form
/// has no constant term, so `i < n`, `i + 1 < n` and `i == n - 1` share one.
struct Fact {
  static constexpr int64_t kMaxModulus = 64;

  Expr form;
  Range range = {};
  /// Zero in a fact about a range.
  int64_t modulus = 0;
  /// Bit `r` allows the residue `r`.
  uint64_t residues = 0;

  bool operator==(const Fact &) const = default;
  bool implies(const Fact &other) const;
  /// The facts, each on its own, that contradict this one.
  SmallVector<Fact, 2> negate() const;
};

/// An interned conjunction of facts. The null cube is false.
struct CubeStorage {
  unsigned id;
  ArrayRef<Fact> facts;
  mutable std::optional<bool> feasible;
};
using Cube = const CubeStorage *;

/// A disjunction of cubes. The empty guard is false.
using Guard = SmallVector<Cube, 2>;

/// The values that some expressions take when `guard` holds.
struct Case {
  Cube guard;
  SmallVector<Expr, 2> values;
};

/// Owns cubes, and caches what the solver says of them. Where an operation
/// cannot be exact, it errs towards a weaker condition.
class Logic {
public:
  Logic();

  ExprContext exprs;
  Budget budget;

  Cube getTrue() const { return trueCube; }
  /// Any subset of one cube's facts, in order.
  Cube getCube(ArrayRef<Fact> facts);
  Cube filter(Cube cube, function_ref<bool(const Fact &)> keep);

  /// The conjunction, without asking the solver whether it can hold.
  Cube conjoin(Cube a, Cube b);
  /// The conjunction, which is null if it can be refuted.
  Cube meet(Cube a, Cube b);
  Guard meet(ArrayRef<Cube> a, ArrayRef<Cube> b);
  bool intersects(ArrayRef<Cube> a, ArrayRef<Cube> b);
  /// One cube that holds whenever any of `cubes` does.
  Cube getHull(ArrayRef<Cube> cubes);
  /// Null if the result would be large.
  std::optional<Guard> negate(ArrayRef<Cube> guard);

  /// Whether `a` implies `b` fact by fact, without the solver.
  static bool implies(Cube a, Cube b);
  bool proves(Cube cube, const Fact &fact);

  /// Adds `cube` to `guard`, merging cubes where that is exact. Returns what
  /// the guard has gained: null if nothing, and more than `cube` if it had to
  /// be weakened to stay small.
  Cube add(Guard &guard, Cube cube);
  void addAll(Guard &guard, ArrayRef<Cube> cubes);

  Guard whenNonNegative(Expr expr);
  Guard whenInRange(Expr expr, Range range);
  Guard whenResidue(Expr expr, int64_t modulus, uint64_t residues);
  /// When `fact` holds of `form` in place of its own.
  Guard whenHoldsOf(const Fact &fact, Expr form);

  using SymbolFilter = function_ref<bool(const Atom *)>;
  /// Splits on the choices and small remainders in `exprs`, and on the values
  /// of the symbols that `onSymbol` picks. Null past `limit` cases.
  std::optional<SmallVector<Case>> split(ArrayRef<Expr> exprs, size_t limit,
                                         SymbolFilter onSymbol = nullptr);

  static void appendConstraints(Cube cube, Constraints &constraints);

private:
  Cube getRangeCube(Expr nonNegative);
  Cube getResidueCube(Expr expr, int64_t modulus, uint64_t residues);
  Cube mergeExactly(Cube a, Cube b);
  bool isFeasible(Cube cube);
  bool splitInto(const Case &current, size_t limit, SymbolFilter onSymbol,
                 SmallVectorImpl<Case> &cases);
  Guard collect(Expr expr, function_ref<Cube(Expr)> getCubeOf);

  llvm::BumpPtrAllocator allocator;
  DenseMap<ArrayRef<int64_t>, Cube> cubes;
  DenseMap<std::pair<Cube, Cube>, Cube> meets;
  DenseMap<unsigned, Guard> nonNegativeGuards;
  Cube trueCube;
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_LOGIC_H
