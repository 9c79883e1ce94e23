//===- Polynomial.cpp - Integers as functions of the thread ---------------===//

#include "Polynomial.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ptogpu::upstream;

static int64_t wrappingAdd(uint64_t a, uint64_t b) { return a + b; }
static int64_t wrappingSubtract(uint64_t a, uint64_t b) { return a - b; }
static int64_t wrappingMultiply(uint64_t a, uint64_t b) { return a * b; }

ThreadTable::ThreadTable(size_t threads,
                         function_ref<int64_t(int64_t)> getValue) {
  values.reserve(threads);
  for (size_t thread = 0; thread < threads; ++thread)
    values.push_back(getValue(thread));
  if (llvm::all_equal(values))
    values = {values.front()};
}

ThreadTable ThreadTable::map(function_ref<int64_t(int64_t)> apply) const {
  return {values.size(), [&](int64_t thread) { return apply(values[thread]); }};
}

ThreadTable
ThreadTable::zip(const ThreadTable &other,
                 function_ref<int64_t(int64_t, int64_t)> apply) const {
  return {std::max(values.size(), other.values.size()), [&](int64_t thread) {
            return apply((*this)[thread], other[thread]);
          }};
}

unsigned ThreadTable::getVaryingBits() const {
  unsigned bits = 0;
  for (unsigned bit = 0; bit < kLaneBits; ++bit)
    if (getStep(bit) != 0)
      bits |= 1 << bit;
  return bits;
}

std::optional<int64_t> ThreadTable::getStep(unsigned bit) const {
  size_t mask = size_t{1} << bit;
  if (mask >= values.size())
    return 0;
  int64_t step = wrappingSubtract(values[mask], values[0]);
  for (size_t thread = mask; thread < values.size(); ++thread)
    if (thread & mask &&
        wrappingSubtract(values[thread], values[thread ^ mask]) != step)
      return std::nullopt;
  return step;
}

void Polynomial::add(const Monomial &monomial, const ThreadTable &table) {
  auto [term, isNew] = terms.try_emplace(monomial, table);
  if (!isNew)
    term->second = term->second.zip(table, wrappingAdd);
  if (term->second == 0)
    terms.erase(term);
}

ThreadTable Polynomial::getCoefficient(const Monomial &monomial) const {
  auto term = terms.find(monomial);
  return term == terms.end() ? ThreadTable() : term->second;
}

Polynomial Polynomial::getTermsWithAtoms() const {
  Polynomial result = *this;
  result.terms.erase(Monomial());
  return result;
}

std::optional<ThreadTable> Polynomial::getTable() const {
  if (terms.size() != terms.count({}))
    return std::nullopt;
  return getCoefficient();
}

std::optional<int64_t> Polynomial::getConstant() const {
  if (terms.size() != terms.count({}) || !hasConstantCoefficients())
    return std::nullopt;
  return getCoefficient()[0];
}

bool Polynomial::hasConstantCoefficients() const {
  return llvm::all_of(terms,
                      [](auto &term) { return term.second.isConstant(); });
}

uint64_t Polynomial::getContent() const {
  uint64_t content = 0;
  for (const ThreadTable &table : llvm::make_second_range(terms))
    for (int64_t value : table.getValues())
      content = std::gcd(content, llvm::AbsoluteValue(value));
  return content;
}

Polynomial Polynomial::map(function_ref<int64_t(int64_t)> apply) const {
  Polynomial result;
  for (auto &[monomial, table] : terms)
    result.add(monomial, table.map(apply));
  return result;
}

Polynomial Polynomial::atFirstThread() const {
  Polynomial result;
  for (auto &[monomial, table] : terms)
    result.add(monomial, table[0]);
  return result;
}

std::optional<Polynomial> Polynomial::getStep(unsigned bit) const {
  Polynomial result;
  for (auto &[monomial, table] : terms) {
    std::optional<int64_t> step = table.getStep(bit);
    if (!step)
      return std::nullopt;
    result.add(monomial, *step);
  }
  return result;
}

Polynomial Polynomial::operator+(const Polynomial &other) const {
  Polynomial sum = *this;
  for (auto &[monomial, table] : other.terms)
    sum.add(monomial, table);
  return sum;
}

Polynomial Polynomial::operator-(const Polynomial &other) const {
  return *this + other * -1;
}

Polynomial Polynomial::operator*(const Polynomial &other) const {
  Polynomial product;
  for (auto &[left, leftTable] : terms)
    for (auto &[right, rightTable] : other.terms) {
      Monomial monomial = left;
      monomial.append(right);
      llvm::sort(monomial);
      product.add(monomial, leftTable.zip(rightTable, wrappingMultiply));
    }
  return product;
}

bool Polynomial::operator<(const Polynomial &other) const {
  return std::lexicographical_compare(
      terms.begin(), terms.end(), other.terms.begin(), other.terms.end(),
      [](auto &a, auto &b) {
        return a.first == b.first ? a.second < b.second : a.first < b.first;
      });
}
