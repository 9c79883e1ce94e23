//===- Editor.h - Edits a Program, and then the IR to match ---------------===//

#ifndef PTO_LIB_DIALECT_PTO_TRANSFORMS_EDITOR_H
#define PTO_LIB_DIALECT_PTO_TRANSFORMS_EDITOR_H

#include "Materializer.h"

namespace mlir::pto::ordering {

/// What becomes of a flag in the IR.
struct FlagPlan {
  enum class Form {
    AsPlaced,
    /// Each set moves to right before its wait, so the id is hardly held.
    SetAtWait,
    /// Each wait becomes a full barrier, which needs no id.
    Barrier,
  };

  /// None keeps the id that the flag has.
  std::optional<int64_t> id;
  Form form = Form::AsPlaced;
};

/// The cubes under which `node` acts on a flag.
Guard getActingGuard(const FlagNode *node);

class Editor {
public:
  explicit Editor(AnalyzedProgram &program);

  AnalyzedProgram &program;
  Materializer materializer;

  /// The nodes that stand for the op of `node`, one for each call of its
  /// function.
  ArrayRef<Node *> getInstances(const Node *node) const;

  /// Adds a set or wait that always acts.
  FlagNode *addFlagNode(Place place, bool isSet, FlagId flag, Core core);
  /// Makes an added node act only under `guard`. Fails if the guard's
  /// complement is too large.
  LogicalResult setGuard(FlagNode *node, FlagId flag, ArrayRef<Cube> guard);
  /// Takes out every node of an added flag.
  void eraseFlag(FlagId flag);
  BarrierNode *addVectorBarrier(Node *before, bool onlyMemory);

  /// Changes the IR. The program must not be used afterwards. `plans` is
  /// indexed by flag, and may be empty.
  void commit(ArrayRef<FlagPlan> plans);

private:
  /// One of the ids that an op chooses among.
  struct Choice {
    /// An added op chooses by guard, and an existing one by its old id.
    Guard guard;
    int64_t oldId;
    FlagPlan plan;
  };

  void commitList(const NodeList &list, ArrayRef<FlagPlan> plans);
  void commitAdded(OpBuilder &builder, ArrayRef<Node *> nodes,
                   ArrayRef<FlagPlan> plans);
  void commitExisting(FlagNode *node, ArrayRef<FlagPlan> plans);
  void emitFlags(OpBuilder &builder, FlagNode *node, ArrayRef<Choice> choices,
                 bool isTotal);
  void emitFlagOp(OpBuilder &builder, FlagNode *node, bool isSet,
                  ArrayRef<Choice> choices);
  Value buildCondition(OpBuilder &builder, FlagNode *node,
                       ArrayRef<Choice> choices);
  Value buildId(OpBuilder &builder, FlagNode *node, ArrayRef<Choice> choices);

  DenseMap<Operation *, SmallVector<Node *, 1>> instances;
  DenseSet<Operation *> committed;
  SmallVector<Operation *> obsolete;
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_TRANSFORMS_EDITOR_H
