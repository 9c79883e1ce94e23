//===- Polynomial.h - Integers as functions of the thread -------*- C++ -*-===//
//
// Whatever depends on the thread ids alone is tabulated, so that all spellings
// of one function are equal. `(bx * 16 + tx % 16) * ldc + tx / 16 * 4` is
//
//   16 * bx * ldc  +  [0 1 2 .. 15 0 1 ..] * ldc  +  [0 .. 0 4 .. 4 8 ..]
//
// where `bx` and `ldc` are atoms: numbers that the analysis does not look into.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_POLYNOMIAL_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_POLYNOMIAL_H

#include "pto/Dialect/PTOGPU/IR/Layout.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <map>

namespace mlir::ptogpu::upstream {

/// A number for each thread of a workgroup, in the order that makes waves.
class ThreadTable {
public:
  ThreadTable(int64_t constant = 0) : values{constant} {}
  ThreadTable(size_t threads, function_ref<int64_t(int64_t)> getValue);

  int64_t operator[](size_t thread) const {
    return values[isConstant() ? 0 : thread];
  }
  bool isConstant() const { return values.size() == 1; }
  /// One for a constant, and otherwise one for each thread.
  ArrayRef<int64_t> getValues() const { return values; }

  ThreadTable map(function_ref<int64_t(int64_t)> apply) const;
  ThreadTable zip(const ThreadTable &other,
                  function_ref<int64_t(int64_t, int64_t)> apply) const;

  /// The lane bits whose change can change the number, as a mask.
  unsigned getVaryingBits() const;
  /// What setting a bit of the thread's index adds, if that is always the same.
  std::optional<int64_t> getStep(unsigned bit) const;

  bool operator==(const ThreadTable &other) const {
    return values == other.values;
  }
  bool operator<(const ThreadTable &other) const {
    return values < other.values;
  }

private:
  SmallVector<int64_t, 1> values;
};

using AtomId = unsigned;
/// A product of atoms, in ascending order.
using Monomial = SmallVector<AtomId, 2>;

/// A sum of monomials with tables as coefficients, modulo 2^64.
class Polynomial {
public:
  using Terms = std::map<Monomial, ThreadTable>;

  Polynomial(int64_t constant = 0) : Polynomial(ThreadTable(constant)) {}
  Polynomial(const ThreadTable &table, const Monomial &monomial = {}) {
    add(monomial, table);
  }

  /// No coefficient is zero.
  const Terms &getTerms() const { return terms; }
  ThreadTable getCoefficient(const Monomial &monomial = {}) const;
  Polynomial getTermsWithAtoms() const;

  std::optional<ThreadTable> getTable() const;
  std::optional<int64_t> getConstant() const;
  bool hasConstantCoefficients() const;
  /// The greatest common divisor of all coefficients, and 0 of none.
  uint64_t getContent() const;

  Polynomial map(function_ref<int64_t(int64_t)> apply) const;
  /// With the coefficients of thread 0.
  Polynomial atFirstThread() const;
  /// What the coefficients' steps across a bit add up to, if each has one.
  std::optional<Polynomial> getStep(unsigned bit) const;

  Polynomial operator+(const Polynomial &other) const;
  Polynomial operator-(const Polynomial &other) const;
  Polynomial operator*(const Polynomial &other) const;
  bool operator==(const Polynomial &other) const {
    return terms == other.terms;
  }
  bool operator<(const Polynomial &other) const;

private:
  void add(const Monomial &monomial, const ThreadTable &table);

  Terms terms;
};

} // namespace mlir::ptogpu::upstream

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_POLYNOMIAL_H
