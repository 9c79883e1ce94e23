//===- Expr.h - Symbolic integers -----------------------------------------===//
//
// An Expr is a constant plus a weighted sum of atoms. Both are interned and
// kept in a normal form, so most equal values compare equal: for
// `i = start + step * trip`, `(i - start) / step` is simply `trip`.
//
// Integers are mathematical. Integers.h builds those of a fixed width on them.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_EXPR_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_EXPR_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Allocator.h"

#include <deque>
#include <optional>

namespace mlir::pto::ordering {

struct Atom;
class ExprContext;

/// A closed interval. Finite bounds stay far from the ends of `int64_t`, so
/// that a few of them can be added without a check.
struct Range {
  static constexpr int64_t kInfinity = int64_t(1) << 61;

  int64_t lo = -kInfinity;
  int64_t hi = kInfinity;

  bool hasLo() const { return lo > -kInfinity; }
  bool hasHi() const { return hi < kInfinity; }
  bool operator==(const Range &) const = default;
};

struct Term {
  const Atom *atom;
  int64_t weight;
};

class Expr {
public:
  struct Storage {
    ExprContext *context;
    unsigned id;
    /// The nodes of the expression as a tree.
    unsigned size;
    int64_t constant;
    ArrayRef<Term> terms;
    ArrayRef<const Atom *> symbols;
  };

  Expr(const Storage *storage = nullptr) : storage(storage) {}
  explicit operator bool() const { return storage; }
  bool operator==(const Expr &) const = default;

  ExprContext &getContext() const { return *storage->context; }
  /// Ids follow the order of creation, so sorting by them is deterministic.
  unsigned getId() const { return storage->id; }
  unsigned getSize() const { return storage->size; }
  int64_t getConstantTerm() const { return storage->constant; }
  ArrayRef<Term> getTerms() const { return storage->terms; }
  /// The symbols at any depth, each once.
  ArrayRef<const Atom *> getSymbols() const { return storage->symbols; }

  std::optional<int64_t> getConstant() const {
    return getTerms().empty() ? std::optional(getConstantTerm()) : std::nullopt;
  }
  bool is(int64_t value) const { return getConstant() == value; }
  /// The atom, if the expression is nothing more.
  const Atom *getAtom() const;
  bool mentions(Expr symbol) const;
  /// Bounds that follow from the ranges of the symbols alone.
  Range getRange() const;

  /// Rebuilds the expression, with each atom for which `replacement` is not
  /// null replaced.
  Expr replace(function_ref<Expr(const Atom *)> replacement) const;
  Expr replace(Expr atom, Expr replacement) const;

  /// Null if the value does not fit, or is undefined.
  std::optional<int64_t>
  evaluate(function_ref<int64_t(const Atom *)> symbolValue) const;

private:
  const Storage *storage;
};

/// Uninterpreted functions: they can be evaluated, but all that the solver
/// knows is that equal operands give equal results. `Add` and `Mul` do not
/// wrap.
enum class OpaqueFn {
  Constant,
  Add,
  Mul,
  And,
  Or,
  Xor,
  Shl,
  ShrS,
  ShrU,
  DivU,
  RemU
};

struct Atom {
  enum class Kind {
    Symbol,
    /// Of all operands, each an atom of another kind.
    Product,
    /// `floor(operands[0] / operands[1])`, for a positive divisor.
    Div,
    /// `operands[0]` modulo the positive constant `parameter`.
    Mod,
    /// `operands[0] >= 0 ? operands[1] : operands[2]`.
    Select,
    /// `fn` on integers of `parameter` bits, or the constant `parameter`.
    Opaque,
  };

  Kind kind;
  unsigned id;
  SmallVector<Expr, 3> operands;
  int64_t parameter = 0;
  OpaqueFn fn = OpaqueFn::Constant;
  Expr self;

  // Known of symbols only.
  Range range;
  /// It takes one value after another, as a counter does.
  bool isStepped = false;
  /// If not null, the symbol is less than this.
  Expr below;
  /// If not empty, the symbol is one of these.
  SmallVector<int64_t, 0> values;
};

/// Owns expressions.
class ExprContext {
public:
  Expr getConstant(int64_t value);
  /// Symbols are numbered from zero, in `Atom::parameter`.
  Atom &createSymbol(Range range = {});
  Atom &getSymbol(unsigned number) { return *symbols[number]; }
  unsigned getNumSymbols() const { return symbols.size(); }

  /// `terms` are sorted by atom id and have no zero weight.
  Expr getSum(ArrayRef<Term> terms, int64_t constant);
  Expr getAtom(Atom::Kind kind, ArrayRef<Expr> operands, int64_t parameter = 0,
               OpaqueFn fn = OpaqueFn::Constant);

private:
  using Key = ArrayRef<int64_t>;

  Atom &createAtom(Atom::Kind kind);

  llvm::BumpPtrAllocator allocator;
  std::deque<Atom> atoms;
  SmallVector<Atom *> symbols;
  DenseMap<Key, Expr> sums;
  DenseMap<Key, const Atom *> compoundAtoms;
};

Expr operator+(Expr a, Expr b);
Expr operator*(Expr a, Expr b);
Expr operator+(Expr a, int64_t b);
Expr operator*(Expr a, int64_t b);
inline Expr operator-(Expr a) { return a * -1; }
inline Expr operator-(Expr a, Expr b) { return a + -b; }
inline Expr operator-(Expr a, int64_t b) { return a + -b; }

/// `sum` with `value` in place of the atom of `term`, one of its terms.
Expr replaceTerm(Expr sum, Term term, Expr value);

/// Splits `a` into `quotient * divisor + rest`, moving what divides exactly.
std::pair<Expr, Expr> divideTerms(Expr a, Expr divisor);

/// The divisor must be positive wherever the result is used.
Expr floorDiv(Expr a, Expr divisor);
Expr floorMod(Expr a, Expr divisor);
Expr floorDiv(Expr a, int64_t divisor);
Expr floorMod(Expr a, int64_t divisor);

/// `test >= 0 ? a : b`.
Expr select(Expr test, Expr a, Expr b);
/// `condition ? a : b`, for a condition that is 0 or 1.
Expr choose(Expr condition, Expr a, Expr b);
/// 1 if `a >= b`, otherwise 0.
Expr isAtLeast(Expr a, Expr b);
Expr isEqual(Expr a, Expr b);
Expr min(Expr a, Expr b);
Expr max(Expr a, Expr b);
Expr clamp(Expr a, int64_t lo, int64_t hi);
Expr opaque(OpaqueFn fn, Expr a, Expr b, unsigned bits = 64);

/// The test of a choice in `expr` that holds no choice itself, and that
/// `accept` takes. Null if there is none.
Expr findTest(Expr expr, function_ref<bool(Expr)> accept);
/// `expr`, given whether `test` is at least 0.
Expr decideTest(Expr expr, Expr test, bool holds);

/// The greatest common divisor of the weights; 0 for a constant.
int64_t getWeightGcd(Expr a);
/// The weights divided by their gcd and the constant rounded down, which keeps
/// the truth of `a >= 0`.
Expr tighten(Expr a);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_EXPR_H
