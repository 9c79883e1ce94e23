//===- Program.h - What the ordering analysis sees of a program -----------===//
//
// A Program is a tree of the ops that matter to ordering. Calls are expanded,
// integers and memory handles are symbolic expressions, and whatever depends on
// a slot number is split into cases. The sync passes edit this tree, test each
// edit with the analysis, and only then change the IR.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_PROGRAM_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_PROGRAM_H

#include "../Symbolic/Footprint.h"
#include "../Symbolic/Logic.h"
#include "pto/Dialect/PTO/Analysis/Ordering.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"
#include "pto/Dialect/PTO/IR/Queues.h"

#include <memory>

namespace mlir::pto::ordering {

struct IssueNode;
struct KernelNode;
struct LoopNode;
struct Node;
struct ScopeNode;

/// On the `cpu` profile, a kernel without queues runs on `Vector`. Only
/// barriers and structure can be on `Both`.
enum class Core : uint8_t { Vector, Cube, Both };

/// A set of pipes.
using PipeMask = unsigned;
constexpr PipeMask kAllPipes = (1u << kNumPipes) - 1;
inline PipeMask getMask(Pipe pipe) {
  return pipe == Pipe::ALL ? kAllPipes : 1u << unsigned(pipe);
}

/// A set of (source, destination) pairs of pipes.
using EdgeMask = uint64_t;
EdgeMask getEdges(PipeMask sources, PipeMask destinations);

/// Positions grow in program order, and leave room for added nodes.
using Position = int64_t;

/// What the proof takes for granted of an op, such as that it does not
/// overflow. A witness has to meet it.
struct Requirement {
  /// That of the last node before the op.
  Position position;
  Expr value;
  int64_t least, greatest;
};

struct NodeList {
  SmallVector<Node *, 0> nodes;
  SmallVector<Requirement, 0> requirements;
  Node *owner = nullptr;

  size_t indexOf(const Node *node) const;
};

struct Node {
  enum class Kind {
    Kernel,
    Scope,
    Branch,
    Loop,
    Issue,
    Flag,
    Barrier,
    Assume,
    Define,
    MoveEvents,
  };

  explicit Node(Kind kind) : kind(kind) {}
  virtual ~Node() = default;

  Node *getParent() const { return list ? list->owner : nullptr; }
  bool contains(const Node *other) const {
    return begin <= other->begin && other->end <= end;
  }
  LoopNode *getLoop() const;

  const Kind kind;
  Core core = Core::Vector;
  /// The node has no effect, and its op is to be erased.
  bool isRemoved = false;
  /// A pass added the node next to `op`, which is not its own.
  bool isAdded = false;
  /// Null for nodes that stand for no op.
  Operation *op = nullptr;
  NodeList *list = nullptr;
  /// The kernel or call whose function holds the op.
  ScopeNode *frame = nullptr;
  KernelNode *kernel = nullptr;
  Position begin = 0;
  Position end = 0;
  /// The edges along which this node, or one inside, can pass on an ordering.
  EdgeMask edges = 0;
  /// Holds whenever the node is reached. The dataflow fills it in.
  Guard reached;
};

template <Node::Kind TheKind, typename Base = Node>
struct NodeOf : Base {
  NodeOf() : Base(TheKind) {}
  static bool classof(const Node *node) { return node->kind == TheKind; }
};

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

struct Condition {
  /// 0 or 1.
  Expr value;
  Guard whenTrue = {};
  Guard whenFalse = {};
};

struct CompoundNode : Node {
  explicit CompoundNode(Kind kind) : Node(kind) {
    lists[0].owner = lists[1].owner = this;
  }
  static bool classof(const Node *node) { return node->kind <= Kind::Loop; }

  /// The body; the two arms of a branch; or the parts of a loop before and
  /// after its exit test.
  NodeList lists[2];
  /// More may be known after the node than before it: it holds an assumption,
  /// or has a result that is tracked.
  bool addsFacts = false;
  /// It holds an assumption or a tracked variable.
  bool hasState = false;
  bool movesEvents = false;
};

/// A section, a vector scope or an expanded call.
struct ScopeNode : CompoundNode {
  explicit ScopeNode(Kind kind = Kind::Scope) : CompoundNode(kind) {}
  static bool classof(const Node *node) { return node->kind <= Kind::Scope; }

  /// Set for calls and kernels.
  FunctionOpInterface function;
  /// The function is expanded more than once.
  bool isShared = false;
  /// The function's integers, before `Program::resolve`.
  SmallVector<std::pair<Value, Expr>, 0> integers;
};

struct KernelNode : NodeOf<Node::Kind::Kernel, ScopeNode> {
  struct Obstacle {
    Operation *op;
    std::string reason;
  };

  bool hasQueues() const { return !pairing.empty(); }

  TargetArch target = TargetArch::CPU;
  QueuePairing pairing;
  /// Set, along with an obstacle, if the queues cannot be paired.
  std::optional<QueueError> queueError;
  /// What the launch decides: arguments and block ids.
  SmallVector<Expr> inputs;
  /// Each is null if the kernel does not ask for it.
  Expr blockIndex, subblockIndex;
  /// Conditions, each 0 or 1, that every launch meets.
  SmallVector<Expr> assumptions;
  /// Set if the kernel holds something that cannot be followed.
  std::optional<Obstacle> obstacle;
};

struct BranchNode : NodeOf<Node::Kind::Branch, CompoundNode> {
  Condition condition;
};

/// Gives variables new values, all at once.
struct Transfer {
  struct Assignment {
    Expr variable;
    Expr value;
  };
  /// If `before` held of the old values, `after` holds of the new ones.
  struct Cell {
    Cube before;
    Cube after;
  };
  using Partition = SmallVector<Cell, 2>;

  SmallVector<Assignment, 0> assignments;
  SmallVector<Partition, 0> partitions;
};

/// `if (enters) for (trip = 0; ; ++trip) { lists[0]; if (!continues) break;
/// lists[1]; }`, which covers counted loops and `scf.while`. An op with several
/// counters is a nest of these, in which only the outermost has the op.
struct LoopNode : NodeOf<Node::Kind::Loop, CompoundNode> {
  Expr trip;
  /// The value of `trip` at the exit, in terms of what is outside.
  Expr lastTrip;
  /// `lastTrip` is a symbol that the exit defines.
  bool definesLastTrip = false;
  Condition enters;
  Condition continues;
  /// At least 0 on every trip, and at least 0 if the loop is entered.
  Expr isInBounds;
  Expr isWellFormed;
  /// Holds on entry to every trip.
  Guard inBounds;
  Transfer onSkip, onEntry, onRepeat, onExit;

  /// Values in the body that are `start + stride * trip`.
  struct Induction {
    Value value;
    Expr start;
    Expr stride;
  };
  SmallVector<Induction, 1> inductions;

  /// The facts about `trip` that something in the loop depends on.
  SmallVector<Fact, 0> predicates;
};

struct AssumeNode : NodeOf<Node::Kind::Assume> {
  Condition condition;
};

/// Gives a symbol a value that the proof knows only by its range. At most one
/// of the other members says where a concrete run can find it.
struct DefineNode : NodeOf<Node::Kind::Define> {
  Expr symbol;
  /// The op that read the value from memory.
  const IssueNode *load = nullptr;
  /// An expression that is too large to reason about.
  Expr value;
  /// The result of a pure op on these scalars.
  OpResult result;
  SmallVector<Expr, 0> operands;
};

//===----------------------------------------------------------------------===//
// Data
//===----------------------------------------------------------------------===//

struct Buffer {
  /// How far a tile that is a queue's slot may get from its pop: to the end of
  /// the trip, round the innermost loop, or round others too.
  enum class Reach { Trip, Loop, Nest };

  AddressSpace space;
  /// The argument or allocation; null for a space that is named by address.
  Value value;
  /// The pop whose result this is, if any. Past `Reach::Trip`, the result of
  /// trip `i` is at `i * slotBits`.
  IssueNode *pop = nullptr;
  Reach reach = Reach::Trip;
  int64_t slotBits = 0;
};

/// A read or write as the op states it.
struct MemoryUse {
  Value value;
  bool isWrite = false;
  bool isAtomicAdd = false;
  Expr buffer;
  Footprint footprint;
  /// For a tile, all of it, whatever its valid region.
  std::optional<Footprint> wholeTile;
  /// For a tile, the bits of the allocation that it is part of.
  Expr firstBit, lastBit;
  /// At least 0 if every bit of the footprint is touched.
  Expr isExact;
  /// For a window, the extents of its view.
  SmallVector<Expr, 0> viewShape;

  bool isView() const { return !viewShape.empty(); }
};

/// A tile or a ring that is made at an address.
struct Allocation {
  Value value;
  const NodeList *list;
  Expr address;
};

/// One case of a `MemoryUse`, in a known buffer and slot.
struct Touch {
  Node *node;
  const MemoryUse *use;
  Cube guard;
  unsigned buffer;
  Footprint footprint;
  std::optional<Footprint> wholeTile;
  Range hull;
  /// Index in `Program::touches`.
  unsigned id;

  bool isWrite() const { return use->isWrite; }
  IssueNode *getIssue() const;
};

/// An event value: a choice among channels, each named by a constant.
struct EventUse {
  Expr channel;
  SmallVector<std::pair<Cube, unsigned>, 1> cases = {};
};

struct IssueNode : NodeOf<Node::Kind::Issue> {
  Pipe pipe;
  PipeOpKind opKind;
  SmallVector<MemoryUse, 0> uses;
  SmallVector<const Touch *, 3> touches;
  SmallVector<EventUse, 0> waited;
  std::optional<unsigned> recorded;
  /// Set for a push, a pop or a free.
  const Queue *queue = nullptr;
  QueueAction action = QueueAction::Push;
};

inline IssueNode *Touch::getIssue() const { return cast<IssueNode>(node); }

//===----------------------------------------------------------------------===//
// Synchronization
//===----------------------------------------------------------------------===//

using FlagId = unsigned;

struct Flag {
  Pipe src;
  Pipe dst;
  /// At most one of these is set; none is for a flag that a pass added.
  std::optional<int64_t> number = {};
  EventIdAttr name = {};
  Expr runTimeId = {};
};

struct FlagCase {
  Cube guard;
  /// None where the node does nothing, or where its id is not understood.
  std::optional<FlagId> flag;
};

struct FlagNode : NodeOf<Node::Kind::Flag> {
  bool isSet;
  Pipe src;
  Pipe dst;
  /// The symbolic id, or else the number.
  EventIdAttr name;
  Expr id;
  /// Between them, the guards cover every way to reach the node.
  SmallVector<FlagCase, 1> cases;
  bool hasUnknownId = false;
};

struct BarrierNode : NodeOf<Node::Kind::Barrier> {
  enum class Effect { Pipes, VectorMemory, TileOps };

  Effect effect;
  Pipe pipe = Pipe::ALL;
  MemBarKind memBarKind = MemBarKind::All;
  /// The operands of a `tsync`.
  SmallVector<MemoryUse, 0> uses;
  SmallVector<const Touch *, 0> touches;
};

/// Passes events to the arguments of a loop, all at once.
struct MoveEventsNode : NodeOf<Node::Kind::MoveEvents> {
  SmallVector<std::pair<unsigned, EventUse>, 2> moves;
};

//===----------------------------------------------------------------------===//
// Program
//===----------------------------------------------------------------------===//

struct SymbolInfo {
  enum class Kind {
    /// Fixed by the launch.
    Input,
    /// A loop's trip, or its last trip.
    Trip,
    /// A loop's argument or result that has no closed form.
    Variable,
    /// Comes from outside the program's logic, and so can be anything.
    Data,
    /// Comes from an op with effects that we do not know. One such value can be
    /// anything, but two may be tied.
    Foreign,
    /// Computed in a way that the analysis does not follow.
    Opaque,
    /// The value that another symbol had in an earlier trip.
    Past,
  };

  Kind kind;
  /// The innermost loop that gives the symbol a new value on each trip.
  LoopNode *loop = nullptr;
  /// What a message calls an input.
  std::string name = {};
  std::optional<unsigned> argument = {};
  /// A float is held by its bits. Null for what is no value of the IR.
  Type type = {};
  /// Set once a closed form is known.
  Expr definition = {};
  Expr past = {};
  /// The positions of the nodes whose conditions mention the symbol.
  SmallVector<Position, 0> uses = {};
};

class Program {
public:
  Logic logic;
  SmallVector<KernelNode *> kernels;
  SmallVector<Buffer> buffers;
  SmallVector<Allocation> allocations;
  std::deque<Touch> touches;
  SmallVector<Flag> flags;
  /// For each flag, the nodes with a case for it, in program order.
  SmallVector<SmallVector<FlagNode *, 2>, 0> flagNodes;
  /// For each event channel, the position after which it is not used.
  SmallVector<Position> channelEnds;
  /// An integer from memory decides a path or an address.
  bool hasLoads = false;
  /// Each core runs one op at a time, and the model holds no flag or barrier.
  bool inProgramOrder = false;
  bool hasImplicitOrder = false;
  bool hasTileSync = false;
  bool hasTileSyncOperands = false;

  template <typename NodeT>
  NodeT *create() {
    nodes.push_back(std::make_unique<NodeT>());
    return static_cast<NodeT *>(nodes.back().get());
  }

  Atom &createSymbol(SymbolInfo info, Range range = {});
  SymbolInfo &getInfo(const Atom *symbol) { return symbols[symbol->parameter]; }
  /// Whether `loop`, or a loop inside it, changes a symbol of `expr`.
  bool variesIn(Expr expr, const LoopNode *loop);
  /// Replaces the symbols that have a closed form.
  Expr resolve(Expr expr);

  FlagId addFlag(Flag flag);
  /// Tells `loop`, and those around it, that their code depends on `cube`.
  void notePredicates(LoopNode *loop, Cube cube);

  /// Puts `node` before or after `anchor`, among the nodes added there.
  void insert(Node *node, Node *anchor, bool after);
  /// Takes out a node that `insert` put in.
  void erase(Node *node);
  /// Whether an added node stands after its `op`.
  static bool standsAfterOp(const Node *node);
  /// Replaces the cases of `node`, and keeps `flagNodes` right.
  void setCases(FlagNode *node, ArrayRef<FlagCase> cases);

  /// The distance between the positions of neighbouring ops.
  static constexpr Position kSpacing = 1 << 24;

private:
  std::vector<std::unique_ptr<Node>> nodes;
  std::deque<SymbolInfo> symbols;
};

/// Models the kernel `root`, or all kernels under it, in the empty `program`.
/// Fails, with `error` set, if an assumption in `options` is malformed.
LogicalResult buildProgram(Program &program, Operation *root,
                           const OrderingOptions &options, std::string &error);

/// Visits `root` and the nodes inside it, in program order.
void walk(Node *root, function_ref<void(Node *)> visit);

/// The nodes from `first` to `last` in one list.
struct NodeRange {
  Node *first;
  Node *last;
};

/// The shortest range that holds `a` and `b`, which does not come before `a`.
NodeRange getCommonRange(Node *a, Node *b);
/// `range`, or else the outermost loop around it.
NodeRange hoistOutOfLoops(NodeRange range);

/// Equal for results of pure ops that are the same function of their operands.
SmallVector<intptr_t> getFunctionKey(OpResult result);

/// 64 for `index`.
unsigned getBitWidth(Type scalar);

/// The pipes that `core` has on `target`.
PipeMask getPipes(TargetArch target, Core core);
/// The event ids that `a2a3` and `a5` have for each pair of pipes.
constexpr int64_t kNumHardwareIds = 8;

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_PROGRAM_H
