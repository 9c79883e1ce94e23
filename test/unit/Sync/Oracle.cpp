//===- Oracle.cpp - Holds the solver's answers against Z3 -----------------===//

#include "Oracle.h"

#include "llvm/Support/raw_ostream.h"

#include <gtest/gtest.h>
#include <map>
#include <z3++.h>

namespace mlir::pto::test {

using namespace ordering;

static constexpr unsigned kResourceLimit = 200'000;

namespace {

/// The value of an expression, and when it has one.
struct Translation {
  z3::expr value, isDefined;
};

class Translator {
public:
  explicit Translator(z3::context &z3) : facts(z3), z3(z3) {}

  Translation translate(Expr expr);

  /// What is known of the symbols and the uninterpreted functions.
  z3::expr_vector facts;

private:
  Translation translate(const Atom &atom);
  z3::expr createUnknown(Range range);

  z3::context &z3;
  std::map<const Atom *, Translation> atoms;
  unsigned numUnknowns = 0;
};

} // namespace

z3::expr Translator::createUnknown(Range range) {
  z3::expr unknown = z3.constant(z3.int_symbol(numUnknowns++), z3.int_sort());
  if (range.hasLo())
    facts.push_back(unknown >= z3.int_val(range.lo));
  if (range.hasHi())
    facts.push_back(unknown <= z3.int_val(range.hi));
  return unknown;
}

Translation Translator::translate(const Atom &atom) {
  std::vector<Translation> operands;
  z3::expr isDefined = z3.bool_val(true);
  for (Expr operand : atom.operands) {
    operands.push_back(translate(operand));
    if (!operands.back().isDefined.is_true())
      isDefined = isDefined && operands.back().isDefined;
  }
  auto getProduct = [&] {
    z3::expr product = z3.int_val(1);
    for (const Translation &factor : operands)
      product = product * factor.value;
    return product;
  };
  switch (atom.kind) {
  case Atom::Kind::Symbol: {
    z3::expr symbol = createUnknown(atom.range);
    if (atom.below)
      facts.push_back(symbol < translate(atom.below).value);
    return {symbol, isDefined};
  }
  case Atom::Kind::Product:
    return {getProduct(), isDefined};
  case Atom::Kind::Div:
    return {operands[0].value / operands[1].value,
            isDefined && operands[1].value > 0};
  case Atom::Kind::Mod:
    return {z3::mod(operands[0].value, z3.int_val(atom.parameter)), isDefined};
  case Atom::Kind::Select: {
    z3::expr test = operands[0].value >= 0;
    if (!isDefined.is_true())
      isDefined = operands[0].isDefined &&
                  z3::ite(test, operands[1].isDefined, operands[2].isDefined);
    return {z3::ite(test, operands[1].value, operands[2].value), isDefined};
  }
  case Atom::Kind::Opaque:
    break;
  }
  return {atom.fn == OpaqueFn::Constant ? z3.int_val(atom.parameter)
          : atom.fn == OpaqueFn::Add    ? operands[0].value + operands[1].value
          : atom.fn == OpaqueFn::Mul    ? getProduct()
                                        : createUnknown(atom.self.getRange()),
          isDefined};
}

Translation Translator::translate(Expr expr) {
  Translation sum = {z3.int_val(expr.getConstantTerm()), z3.bool_val(true)};
  for (auto [atom, weight] : expr.getTerms()) {
    if (!atoms.contains(atom))
      atoms.emplace(atom, translate(*atom));
    const Translation &term = atoms.at(atom);
    sum.value = sum.value + term.value * z3.int_val(weight);
    if (!term.isDefined.is_true())
      sum.isDefined = sum.isDefined && term.isDefined;
  }
  return sum;
}

struct Oracle::State {
  z3::context z3;
  z3::solver solver{z3, z3::solver::simple()};
  /// Z3 interns its terms, so equal queries have one id while they are held.
  z3::expr_vector held{z3};
  DenseMap<unsigned, Answer> answers;
};

Oracle::Oracle(bool standsIn)
    : state(std::make_unique<State>()), standsIn(standsIn) {
  state->solver.set("rlimit", kResourceLimit);
  // On some products, the default solver runs for minutes within that limit.
  constexpr unsigned kSimplexSolver = 2;
  if (!standsIn)
    state->solver.set("arith.solver", kSimplexSolver);
}

Oracle::~Oracle() {
  llvm::outs() << numQueries << " queries: Z3 confirms " << numConfirmed
               << " refutations, and cannot decide " << numUndecided << "\n";
  llvm::outs().flush();
}

std::unique_ptr<Oracle> Oracle::createIfRequested() {
  const char *mode = std::getenv("PTO_SYNC_Z3");
  return mode ? std::make_unique<Oracle>(StringRef(mode) == "instead")
              : nullptr;
}

Oracle::Answer Oracle::ask(ArrayRef<Expr> constraints) {
  Translator translator(state->z3);
  for (Expr constraint : constraints) {
    auto [value, isDefined] = translator.translate(constraint);
    translator.facts.push_back(value >= 0 && isDefined);
  }
  z3::expr query = z3::mk_and(translator.facts);
  auto [entry, isNew] = state->answers.try_emplace(query.id(), Answer::Unknown);
  if (!isNew)
    return entry->second;
  state->held.push_back(query);
  state->solver.push();
  state->solver.add(query);
  z3::check_result result = state->solver.check();
  state->solver.pop();
  if (result != z3::unknown)
    entry->second =
        result == z3::sat ? Answer::Satisfiable : Answer::Unsatisfiable;
  return entry->second;
}

bool Oracle::intercept(ArrayRef<Expr> constraints, function_ref<bool()> solve) {
  ++numQueries;
  if (!standsIn && solve())
    return true;
  Answer answer = ask(constraints);
  numConfirmed += answer == Answer::Unsatisfiable;
  numUndecided += answer == Answer::Unknown;
  if (standsIn)
    return answer != Answer::Unsatisfiable;
  EXPECT_NE(answer, Answer::Satisfiable)
      << "wrongly refuted: " << state->held.back();
  return false;
}

} // namespace mlir::pto::test
