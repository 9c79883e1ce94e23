//===- Materializer.h - Turns facts back into arith ops -------------------===//

#ifndef PTO_LIB_DIALECT_PTO_TRANSFORMS_MATERIALIZER_H
#define PTO_LIB_DIALECT_PTO_TRANSFORMS_MATERIALIZER_H

#include "../Analysis/Checker.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dominance.h"

namespace mlir::pto::ordering {

/// Just before or just after the op of a node.
struct Place {
  Node *node;
  bool isAfter;
};

/// Computes expressions at a place, from the values that the program already
/// has where it can. Integers come out as `index`.
class Materializer {
public:
  explicit Materializer(AnalyzedProgram &program) : program(program) {}

  bool canBuild(Expr expr, Place place);
  bool canBuild(const Fact &fact, Place place);

  /// The builder is at `place`, or in a region that was added there.
  Value build(OpBuilder &builder, Expr expr, Place place);
  Value build(OpBuilder &builder, ArrayRef<Cube> guard, Place place);
  Value getConstant(int64_t value, Place place);

private:
  struct Known {
    Value value;
    /// The value is its form plus this.
    int64_t offset;
  };
  struct Frame {
    DenseMap<unsigned, SmallVector<Known, 1>> byForm;
    std::map<int64_t, Value> constants;
  };

  Frame &getFrame(ScopeNode *scope);
  bool isVisible(Value value, Place place);
  std::optional<Known> find(Expr expr, Place place);
  std::optional<LoopNode::Induction> findInduction(const Atom *symbol,
                                                   Place place);
  Value buildAtom(OpBuilder &builder, const Atom *atom, Place place);
  Value buildTrip(OpBuilder &builder, const Atom *symbol, Place place);
  Value buildFact(OpBuilder &builder, const Fact &fact, Place place);

  AnalyzedProgram &program;
  DominanceInfo dominance;
  std::map<ScopeNode *, Frame> frames;
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_TRANSFORMS_MATERIALIZER_H
