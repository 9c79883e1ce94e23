//===- ProgramBuilder.h - Turns IR into a Program -------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_PROGRAMBUILDER_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_PROGRAMBUILDER_H

#include "../Symbolic/Integers.h"
#include "Assumption.h"
#include "Program.h"
#include "Recurrences.h"
#include "Slice.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/PTO/IR/HandleInterface.h"

namespace mlir::pto::ordering {

/// The integers that describe a value: one for a scalar, a mask or an event,
/// several for a memory handle, and none for the rest. Branches and loops treat
/// each on its own.
using Fields = SmallVector<Expr, 1>;

/// Executes a kernel symbolically, once through each op.
class ProgramBuilder {
public:
  ProgramBuilder(Program &program, const OrderingOptions &options,
                 const CallGraph &calls)
      : program(program), options(options), calls(calls),
        slice(findControlSlice(calls)) {}

  void addKernel(FunctionOpInterface function,
                 ArrayRef<Assumption> assumptions);
  void addUnreached(Operation *op);
  void finish();

private:
  // Control flow, in ProgramBuilder.cpp.
  template <typename NodeT>
  NodeT *append(Operation *op);
  void startKernel(Operation *op);
  void close(Node *node);
  void block(Operation *op, const Twine &reason);
  bool isTooDeep(Operation *op);
  void visitBlock(Block &body, NodeList &into);
  void visit(Operation *op);
  void visitBranches(Operation *op, ArrayRef<Expr> conditions,
                     ArrayRef<Region *> regions,
                     SmallVectorImpl<Fields> &results);
  void visitScope(Operation *op, std::optional<KernelKind> kind);
  void visitCall(CallOpInterface call);
  void visitChoice(Operation *op, ArrayRef<Expr> conditions,
                   ArrayRef<Region *> regions);
  void visitFunction(ScopeNode *scope, ArrayRef<Fields> arguments,
                     SmallVectorImpl<Fields> &results);
  Core getCore(PipeMask pipes, ArrayRef<MemoryUse> uses = {});
  void chooseCore(ScopeNode *scope);
  bool tellsCoresApart() const {
    return kernel->target != TargetArch::CPU || kernel->hasQueues();
  }

  // Data and synchronization, in BuildOps.cpp.
  void visitIssue(PipeOpInterface op);
  void defineRegisterResults(Operation *op, const IssueNode *node);
  bool visitSync(Operation *op);
  void visitUnknown(Operation *op);

  // Queues, in BuildQueues.cpp.
  void pairQueues(FunctionOpInterface function);
  void visitQueueOp(QueueOpInterface op);
  void defineSlot(QueueOpInterface op, IssueNode *pop);
  DenseSet<Operation *> findCarriers(Value tile) const;

  // Loops, in BuildLoops.cpp.
  struct Counter {
    Value variable;
    Expr start, end, step;
    bool isUnsigned = false;
  };
  bool visitLoop(LoopLikeOpInterface op);
  void visitCounted(LoopLikeOpInterface op, ArrayRef<Counter> counters);
  void startCounting(LoopNode *loop, const Counter &counter);
  void visitWhile(scf::WhileOp op);
  LoopNode *openLoop(Operation *op, ValueRange inits, ValueRange arguments,
                     SmallVectorImpl<CarriedValue> &carried);
  void closeLoop(LoopNode *loop, ValueRange yielded, ValueRange arguments,
                 MutableArrayRef<CarriedValue> carried);
  Expr getValueAtExit(LoopNode *loop, Expr value, Expr ifSkipped, Type type);
  void moveEvents(ValueRange from, ArrayRef<unsigned> to);
  unsigned createChannel();
  EventUse useEvent(Value event);

  // The affine dialect, in BuildAffine.cpp.
  bool visitAffine(Operation *op);
  Expr computeAffine(AffineExpr expr, unsigned numDims, ValueRange operands);
  Expr computeExtremum(AffineMap map, ValueRange operands, bool isMin);

  // Integers, in BuildIntegers.cpp.
  bool visitArithmetic(Operation *op);
  Expr computeCast(Operation *op);
  Expr computeBinary(Operation *op, Expr a, Expr b, unsigned bits);
  Expr computeDivision(Operation *op, Expr a, Expr b, unsigned bits);
  Expr limitToWidth(Value result, Expr value);
  bool visitLaunchId(Operation *op);
  void assumeAtLeast(Expr expr, int64_t bound);
  void require(Expr value, int64_t least, int64_t greatest);

  // Values that are known only by their range, in BuildUnknowns.cpp.
  static Range getRange(Type type);
  Expr createInput(std::string name, Range range);
  Fields describeScalarArgument(BlockArgument argument);
  DefineNode *createUnknown(SymbolInfo::Kind kind, Range range, Type type = {});
  void defineUnknown(OpResult result, SymbolInfo::Kind kind,
                     const IssueNode *load = nullptr);
  void defineUninterpreted(OpResult result);
  Expr getUnmodelled();

  // Memory handles, in BuildHandles.cpp.
  void visitHandle(HandleOpInterface op);
  Fields describe(const handle::Allocation &allocation, Value result);
  Fields describe(const handle::Address &address, Value result);
  Fields describe(const handle::Offset &offset, Value result);
  Fields describe(const handle::View &view, Value result);
  Fields describe(const handle::Window &window, Value result);
  Fields describe(const handle::Slot &slot, Value result);
  Fields describe(const handle::Rectangle &rectangle, Value result);
  Fields describe(const handle::Reshape &reshape, Value result);
  Fields describe(const handle::ValidShapeChange &change, Value result);
  Fields describeArgument(BlockArgument argument);
  Fields advance(Value pointer, Value elements);
  Expr getBuffer(AddressSpace space, Value owner);
  void forgetValidShapes(Operation *op);
  void forgetValidShape(Value tile);
  void inspectValidShapes(FunctionOpInterface function);

  // Reads and writes, in BuildAccesses.cpp.
  MemoryUse describeAccess(const Access &access);
  MemoryUse describeWholeTile(Value tile);
  MemoryUse describeTileAccess(const Access &access);
  MemoryUse describeWindowAccess(const Access &access);
  MemoryUse describeByteAccess(const Access &access);

  static bool isHandle(Type type);
  Expr constant(int64_t value) {
    return program.logic.exprs.getConstant(value);
  }
  Fields get(Value value);
  Expr getInteger(Value value) { return get(value)[0]; }
  Expr getFolded(OpFoldResult value);
  Expr limitSize(Expr value, Range range);
  void define(Value value, Fields fields);
  LoopNode *getLoop() const;

  /// What a function and its callees do outside sections.
  struct Summary {
    bool ownCubeWork = false;
    bool cubeWork = false;
    bool vectorWork = false;
    bool sections = false;
  };
  Summary summarize(FunctionOpInterface function, unsigned depth = 0);

  Program &program;
  const OrderingOptions &options;
  const CallGraph &calls;
  const DenseSet<Value> slice;
  /// Stands for every float that is not in the slice.
  Expr unmodelled;
  DenseMap<Operation *, Summary> summaries;
  DenseMap<Operation *, SmallVector<ScopeNode *, 1>> expansions;
  /// For each event channel, the loop that defines it.
  SmallVector<const LoopNode *> channelLoops;
  SmallVector<std::pair<unsigned, const Node *>> channelUses;
  Position nextPosition = Program::kSpacing;
  uint64_t numVisited = 0;

  // The kernel being built.
  KernelNode *kernel = nullptr;
  DenseMap<Operation *, const Queue *> queuesOfOps;
  DenseMap<Value, Fields> values;
  /// The counters of unsigned loops, as those loops read them.
  DenseMap<Value, Expr> unsignedCounters;
  /// Value numbering: the uninterpreted results, by their op and operands.
  std::map<SmallVector<intptr_t>, DefineNode *> numbered;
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
