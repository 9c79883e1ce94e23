//===- Variables.cpp - Carried values that have no closed form ------------===//

#include "Variables.h"

#include <numeric>

namespace mlir::pto::ordering {

static constexpr size_t kMaxValues = 64;
static constexpr size_t kMaxCuts = 12;

//===----------------------------------------------------------------------===//
// The values of variables
//===----------------------------------------------------------------------===//

void VariableTracker::collect(LoopNode *loop) {
  for (Transfer *transfer :
       {&loop->onSkip, &loop->onEntry, &loop->onRepeat, &loop->onExit})
    for (auto [variable, value] : transfer->assignments)
      variables[variable.getAtom()].definitions.push_back(
          {loop, transfer, program.resolve(value)});
}

/// What `expr` can be, given the values found so far for the variables.
std::optional<VariableTracker::ValueSet>
VariableTracker::getValues(Expr expr, size_t &triesLeft) {
  if (std::optional<int64_t> constant = expr.getConstant())
    return ValueSet{*constant};
  if (triesLeft == 0)
    return std::nullopt;
  --triesLeft;

  auto unionOver = [&](Expr atom, auto &&choices) -> std::optional<ValueSet> {
    ValueSet all;
    for (auto choice : choices) {
      std::optional<ValueSet> some = getValues(
          expr.replace(atom, logic.exprs.getConstant(0) + choice), triesLeft);
      if (some)
        all.merge(*some);
      if (!some || all.size() > kMaxValues)
        return std::nullopt;
    }
    return all;
  };
  for (const Atom *symbol : expr.getSymbols())
    if (auto found = variables.find(symbol);
        found != variables.end() && found->second.values)
      return unionOver(symbol->self, *found->second.values);
  const Atom *atom = expr.getTerms()[0].atom;
  if (atom->kind == Atom::Kind::Select)
    return unionOver(atom->self, llvm::drop_begin(atom->operands));
  if (Range range = atom->self.getRange();
      range.hi - range.lo < int64_t(kMaxValues))
    return unionOver(atom->self, llvm::seq_inclusive(range.lo, range.hi));
  return std::nullopt;
}

void VariableTracker::findValueSets() {
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto &[symbol, variable] : variables) {
      for (const Variable::Definition &definition : variable.definitions) {
        if (!variable.values)
          break;
        size_t triesLeft = 1024, before = variable.values->size();
        std::optional<ValueSet> values = getValues(definition.value, triesLeft);
        if (values)
          variable.values->merge(*values);
        if (!values || variable.values->size() > kMaxValues ||
            !logic.budget.spend(1024 - triesLeft))
          variable.values.reset();
        changed |= !variable.values || variable.values->size() != before;
      }
    }
  }
  for (auto &[symbol, variable] : variables) {
    if (!variable.values || variable.values->empty())
      continue;
    Atom &atom = logic.exprs.getSymbol(symbol->parameter);
    atom.values.assign(variable.values->begin(), variable.values->end());
    atom.range = {atom.values.front(), atom.values.back()};
  }
}

/// Supposes that no variable is negative, and drops those that break it.
void VariableTracker::findNonNegativeVariables() {
  SmallVector<std::pair<Atom *, int64_t>> supposed;
  for (auto &[symbol, variable] : variables) {
    Atom &atom = logic.exprs.getSymbol(symbol->parameter);
    if (atom.range.lo < 0 && atom.values.empty())
      supposed.push_back({&atom, std::exchange(atom.range.lo, 0)});
  }
  for (size_t before = 0; before != supposed.size();) {
    before = supposed.size();
    llvm::erase_if(supposed, [&](std::pair<Atom *, int64_t> each) {
      auto [symbol, least] = each;
      if (llvm::all_of(variables[symbol].definitions,
                       [](const auto &definition) {
                         return definition.value.getRange().lo >= 0;
                       }))
        return false;
      symbol->range.lo = least;
      return true;
    });
  }
}

void VariableTracker::findRanges() {
  findValueSets();
  findNonNegativeVariables();
}

//===----------------------------------------------------------------------===//
// What is worth knowing of variables
//===----------------------------------------------------------------------===//

void VariableTracker::track(const Atom *symbol, const Fact &fact) {
  Variable &variable = variables[symbol];
  std::pair before(variable.cuts.size(), variable.modulus);
  if (!symbol->values.empty()) {
    variable.cuts.insert(std::next(symbol->values.begin()),
                         symbol->values.end());
  } else if (fact.modulus) {
    if (int64_t common = std::lcm(variable.modulus, fact.modulus);
        common <= Fact::kMaxModulus)
      variable.modulus = common;
  } else if (fact.form == symbol->self && variable.cuts.size() < kMaxCuts) {
    if (fact.range.hasLo())
      variable.cuts.insert(fact.range.lo);
    if (fact.range.hasHi())
      variable.cuts.insert(fact.range.hi + 1);
  }
  if (before != std::pair(variable.cuts.size(), variable.modulus))
    refined.insert(symbol);
}

void VariableTracker::note(LoopNode *loop, ArrayRef<Cube> guard,
                           Position position) {
  for (Cube cube : guard) {
    program.notePredicates(loop, cube);
    for (const Fact &fact : cube->facts)
      for (const Atom *symbol : fact.form.getSymbols()) {
        if (auto &uses = program.getInfo(symbol).uses;
            uses.empty() || uses.back() < position)
          uses.push_back(position);
        if (variables.contains(symbol))
          track(symbol, fact);
      }
  }
}

SmallVector<Transfer::Partition, 2>
VariableTracker::getPartitions(const Atom *symbol, Expr value) {
  const Variable &variable = variables[symbol];
  SmallVector<Transfer::Partition, 2> partitions;
  auto addCell = [&](Fact fact) {
    Cube after = logic.getHull(logic.whenHoldsOf(fact, symbol->self));
    for (Cube before : after ? logic.whenHoldsOf(fact, value) : Guard())
      partitions.back().push_back({before, after});
  };
  if (!variable.cuts.empty()) {
    partitions.emplace_back();
    int64_t lo = -Range::kInfinity;
    for (int64_t cut : variable.cuts) {
      addCell({{},
               {lo, symbol->values.empty() ? cut - 1
                                           : std::max(lo, symbol->range.lo)}});
      lo = cut;
    }
    addCell({{}, {lo}});
  }
  if (variable.modulus > 1) {
    partitions.emplace_back();
    for (int64_t residue = 0; residue < variable.modulus; ++residue)
      addCell({{}, {}, variable.modulus, uint64_t(1) << residue});
  }
  return partitions;
}

/// What matters of a variable also matters of what it is computed from.
void VariableTracker::partition() {
  while (!refined.empty()) {
    const Atom *symbol = refined.pop_back_val();
    for (auto [loop, transfer, value] : variables[symbol].definitions) {
      bool isInside = transfer == &loop->onRepeat || transfer == &loop->onExit;
      for (const auto &partition :
           getPartitions(symbol, program.resolve(value)))
        for (Transfer::Cell cell : partition)
          note(isInside ? loop : loop->getLoop(), cell.before, /*position=*/0);
    }
  }
  for (auto &[symbol, variable] : variables) {
    for (auto [loop, transfer, value] : variable.definitions) {
      llvm::append_range(transfer->partitions,
                         getPartitions(symbol, program.resolve(value)));
      loop->hasState |= !transfer->partitions.empty();
    }
  }
}

} // namespace mlir::pto::ordering
