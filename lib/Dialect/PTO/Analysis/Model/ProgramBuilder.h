//===- ProgramBuilder.h - Turns IR into a Program -------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_PROGRAMBUILDER_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_PROGRAMBUILDER_H

#include "Assumption.h"
#include "Program.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/SymbolTable.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::pto::ordering {

/// The integers that describe a value: one for an integer, a mask or an event,
/// several for a memory handle, and none for the rest. Branches and loops treat
/// each on its own.
using Fields = SmallVector<Expr, 1>;

/// Executes a kernel symbolically, once through each op.
class ProgramBuilder {
public:
  ProgramBuilder(Program &program, const OrderingOptions &options)
      : program(program), options(options) {}

  void addKernel(func::FuncOp function, ArrayRef<Assumption> assumptions);
  void addUnreachedCycle(Operation *root);
  void finish();

private:
  // Control flow, in ProgramBuilder.cpp.
  template <typename NodeT>
  NodeT *append(Operation *op);
  void startKernel(func::FuncOp function);
  void close(Node *node);
  void block(Operation *op, const Twine &reason);
  void visitBlock(Block &body, NodeList &into);
  void visit(Operation *op);
  void visitBranches(Operation *op, ArrayRef<Expr> conditions,
                     ArrayRef<Region *> regions,
                     SmallVectorImpl<Fields> &results);
  void visitScope(Operation *op, std::optional<KernelKind> kind);
  void visitCall(func::CallOp call);
  void visitFunction(ScopeNode *scope, ArrayRef<Fields> arguments,
                     SmallVectorImpl<Fields> &results);
  void visitIssue(PipeOpInterface op);
  bool visitSync(Operation *op);
  void visitUnknown(Operation *op);
  Core getCore(PipeMask pipes, ArrayRef<MemoryUse> uses = {});
  void chooseCore(ScopeNode *scope);

  // Loops, in BuildLoops.cpp.
  struct CarriedValue;
  void visitFor(scf::ForOp op);
  void visitWhile(scf::WhileOp op);
  LoopNode *openLoop(Operation *op, ValueRange inits, ValueRange arguments,
                     SmallVectorImpl<CarriedValue> &carried);
  void closeLoop(LoopNode *loop, ValueRange yielded, ValueRange arguments,
                 MutableArrayRef<CarriedValue> carried);
  void findClosedForms(LoopNode *loop, MutableArrayRef<CarriedValue> carried);
  Expr getValueAtExit(LoopNode *loop, Expr value, Expr ifSkipped);
  void moveEvents(ValueRange from, ArrayRef<unsigned> to);
  unsigned createChannel();
  EventUse useEvent(Value event);

  // Integers, in BuildIntegers.cpp.
  bool visitArithmetic(Operation *op);
  Expr computeArithmetic(Operation *op);
  Expr computeUnsigned(Operation *op, Expr a, Expr b, unsigned bits);
  bool visitLaunchId(Operation *op);
  void boundInput(Expr expr, int64_t bound);
  void requireAtLeast(Expr expr, int64_t bound);
  Expr createUnknown(Value value, SymbolInfo::Kind kind,
                     const IssueNode *load = nullptr);
  Expr createInput(std::string name, Range range);

  // Memory handles, in BuildHandles.cpp.
  bool visitHandle(Operation *op);
  bool visitTileHandle(Operation *op);
  void defineRegisterResults(Operation *op, const IssueNode *node);
  Fields describeArgument(BlockArgument argument);
  Fields describeAllocation(Value result, TileType type, int64_t count,
                            Value address, Value validRows, Value validCols);
  Fields advance(Value pointer, Value elements);
  Expr getBuffer(AddressSpace space, Value owner);
  MemoryUse describeAccess(const Access &access);
  MemoryUse describeTileAccess(const Access &access);
  MemoryUse describeWindowAccess(const Access &access);
  MemoryUse describeByteAccess(const Access &access);
  void forgetValidShapes(Operation *op);
  void forgetValidShape(Value tile);
  void inspectValidShapes(func::FuncOp function);

  static bool isHandle(Type type);
  Expr constant(int64_t value) {
    return program.logic.exprs.getConstant(value);
  }
  Fields get(Value value);
  Expr getInteger(Value value) { return get(value)[0]; }
  Expr getFolded(OpFoldResult value);
  void define(Value value, Fields fields);
  LoopNode *getLoop() const;

  /// What a function and its callees do outside sections.
  struct Summary {
    bool ownCubeWork = false;
    bool cubeWork = false;
    bool vectorWork = false;
    bool sections = false;
  };
  Summary summarize(func::FuncOp function, unsigned depth = 0);
  func::FuncOp getCallee(func::CallOp call);

  Program &program;
  const OrderingOptions &options;
  SymbolTableCollection symbolTables;
  DenseMap<Operation *, Summary> summaries;
  DenseMap<Operation *, SmallVector<ScopeNode *, 1>> expansions;
  /// For each event channel, the loop that defines it.
  SmallVector<const LoopNode *> channelLoops;
  SmallVector<std::pair<unsigned, const Node *>> channelUses;
  Position nextPosition = Program::kSpacing;
  uint64_t numVisited = 0;

  // The kernel being built.
  KernelNode *kernel = nullptr;
  DenseMap<Value, Fields> values;
  DenseMap<AddressSpace, Expr> addressedBuffers;
  Expr blockIndex, blockCount, subblockIndex, subblockCount;
  bool kernelChangesValidShapes = false;
  /// A handle whose valid shape changes may have other names.
  bool validShapesEscape = false;

  // The place being built.
  NodeList *list = nullptr;
  ScopeNode *frame = nullptr;
  Core core = Core::Vector;
  unsigned depth = 0;
  /// The branches and loops around it.
  unsigned conditionalDepth = 0;
};

template <typename NodeT>
NodeT *ProgramBuilder::append(Operation *op) {
  NodeT *node = program.create<NodeT>();
  node->op = op;
  node->list = list;
  node->frame = frame;
  node->kernel = kernel;
  node->core = core;
  node->begin = node->end = nextPosition += Program::kSpacing;
  if (list)
    list->nodes.push_back(node);
  return node;
}

/// Turns the expressions of a built program into guards and cases.
void splitIntoCases(Program &program);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_PROGRAMBUILDER_H
