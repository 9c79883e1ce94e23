//===- Variables.h - Carried values that have no closed form --------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_VARIABLES_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_VARIABLES_H

#include "Program.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

#include <set>

namespace mlir::pto::ordering {

/// Chooses the predicates by which the flows follow each variable, and fills in
/// the `Transfer`s that carry them.
class VariableTracker {
public:
  explicit VariableTracker(Program &program)
      : program(program), logic(program.logic) {}

  void collect(LoopNode *loop);
  /// Narrows the symbols of all the variables that have been collected.
  void findRanges();
  /// Notes that the node at `position`, in `loop`, depends on `guard`.
  void note(LoopNode *loop, ArrayRef<Cube> guard, Position position);
  /// Called once all has been noted.
  void partition();

private:
  using ValueSet = std::set<int64_t>;

  /// A loop argument or result that has no closed form. Paths are told apart by
  /// its position among `cuts` and its residue, as far as anything asks for
  /// them.
  struct Variable {
    struct Definition {
      LoopNode *loop;
      Transfer *transfer;
      Expr value;
    };

    SmallVector<Definition, 2> definitions;
    /// Null once there are too many.
    std::optional<ValueSet> values = ValueSet();
    /// Each separates the values below it from the rest.
    ValueSet cuts;
    int64_t modulus = 1;
  };

  std::optional<ValueSet> getValues(Expr expr, size_t &triesLeft);
  void findValueSets();
  void findNonNegativeVariables();
  void track(const Atom *symbol, const Fact &fact);
  SmallVector<Transfer::Partition, 2> getPartitions(const Atom *symbol,
                                                    Expr value);

  Program &program;
  Logic &logic;
  llvm::MapVector<const Atom *, Variable> variables;
  llvm::SetVector<const Atom *> refined;
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_VARIABLES_H
