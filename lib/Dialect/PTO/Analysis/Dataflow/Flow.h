//===- Flow.h - Follows a finite state along every path -------------------===//
//
// Property simulation, a path-sensitive forward dataflow analysis. The ordering
// rules are checked one flag, or one access, at a time. Each is a small state
// machine, and a flow finds the path conditions under which it is in each state
// at each node. Paths in the same state are merged, so the work grows with the
// length of the program and not with its number of paths.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_FLOW_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_FLOW_H

#include "AnalyzedProgram.h"

namespace mlir::pto::ordering {

/// Each is tried only if the one before leaves a doubt.
enum class Precision {
  /// Any branch may be taken.
  Structure,
  /// Conditions count, but a loop's trips are told apart only near its ends.
  Facts,
  FineFacts,
};

class Flow {
public:
  /// Subclasses give keys their meaning.
  struct Entry {
    unsigned key;
    Guard guard;
  };
  using State = SmallVector<Entry, 2>;

  Flow(AnalyzedProgram &program, Precision precision)
      : program(program), logic(program.logic), precision(precision) {}
  virtual ~Flow() = default;

protected:
  void run(NodeRange range, State &state);
  /// Runs from just after `node` until no state is left or the kernel ends.
  void runAfter(Node *node, State state);

  Guard restrict(ArrayRef<Cube> guard, ArrayRef<Cube> condition);
  State restrict(const State &state, ArrayRef<Cube> condition);
  void add(State &state, unsigned key, ArrayRef<Cube> guard);

  /// Whether the inside of `node` can affect `state` or has to see it.
  virtual bool matters(CompoundNode *node, const State &state) = 0;
  /// Applies a leaf, or a compound node that does not matter.
  virtual void visit(Node *node, State &state) = 0;
  /// Called before each node.
  virtual void prepare(Node *node, State &state) {}
  virtual unsigned repeatLoop(LoopNode *loop, unsigned key) { return key; }
  virtual unsigned exitLoop(LoopNode *loop, unsigned key) { return key; }

  AnalyzedProgram &program;
  Logic &logic;
  const Precision precision;
  /// Subclasses count here each time they stop following some paths.
  unsigned numDropped = 0;
  /// Subclasses set this once they have their answer.
  bool isFinished = false;

private:
  void runList(ArrayRef<Node *> nodes, State &state);
  void lighten(CompoundNode *next, State &state);
  void runNode(Node *node, State &state);
  void runCompound(CompoundNode *node, State &state);
  void runLoop(LoopNode *loop, State &state);
  State iterate(LoopNode *loop, State atHead, State exits);
  State testExit(LoopNode *loop, const State &state, State &exits);
  State repeat(LoopNode *loop, const State &state);
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_FLOW_H
