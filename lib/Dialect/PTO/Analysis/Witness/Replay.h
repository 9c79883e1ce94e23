//===- Replay.h - Shows a fault on one concrete launch --------------------===//
//
// The flows can only say that a fault was not ruled out. It becomes an error
// once a run of the program, with every integer known, is seen to commit it.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_REPLAY_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_REPLAY_H

#include "../Dataflow/Alarms.h"
#include "Valuation.h"

namespace mlir::pto::ordering {

/// One core of a block. Only a kernel with queues uses the last.
enum CoreId : unsigned {
  kFirstVector = unsigned(Core::Vector),
  kCube = unsigned(Core::Cube),
  kSecondVector
};
constexpr unsigned kNumCores = 3;

/// One execution of a node.
struct Moment {
  Node *node = nullptr;
  /// The trips of the loops around it, outermost first.
  SmallVector<int64_t, 3> trips = {};
  uint64_t time = 0;
  CoreId core = kFirstVector;
};

/// A flag with its id known.
struct ConcreteFlag {
  CoreId core;
  Pipe src;
  Pipe dst;
  int64_t number;
  StringRef name;

  auto tie() const { return std::tie(core, src, dst, number, name); }
  bool operator<(const ConcreteFlag &other) const {
    return tie() < other.tie();
  }
  bool operator==(const ConcreteFlag &other) const {
    return tie() == other.tie();
  }
};

struct Witness {
  /// A flag that looks meant to order a race, and why it does not.
  enum class Miss { None, SetTooEarly, Reversed, NotAwaited };

  FaultKind kind;
  Moment at;
  /// The producer of a race, the last op on the flag, or the other op that a
  /// fault of a queue is about.
  Moment earlier = {};
  ConcreteFlag flag = {};

  const MemoryUse *use = nullptr;
  const MemoryUse *earlierUse = nullptr;
  unsigned buffer = 0;
  Range bits = {};

  Miss miss = Miss::None;
  Node *missedFlag = nullptr;
  /// An empty loop, or a branch whose other arm was taken, that holds
  /// synchronization between the two pipes.
  Node *skipped = nullptr;
  bool skippedThenArm = false;

  /// The inputs that the path depends on.
  SmallVector<std::pair<const Atom *, int64_t>> inputs = {};
  /// The ops that have loaded an integer it depends on, with the last of each.
  SmallVector<std::pair<const IssueNode *, int64_t>, 0> loads = {};
  Launch launch = {};
  /// Sets and waits that stand where they would mend the fault, were it not for
  /// their pipes.
  SmallVector<std::pair<FlagNode *, FlagNode *>, 0> nearMisses = {};

  /// Between the core of `at` and a peer, at the time of the fault.
  struct QueueState {
    const Queue *queue = nullptr;
    int64_t numPushes = 0, numPops = 0, numFrees = 0;
    CoreId peer = kCube;
    /// The peer's last push or pop.
    Node *peerNode = nullptr;
  };
  QueueFault queueFault = QueueFault::None;
  QueueState state = {};

  /// Equal for witnesses of one fault.
  using Key = std::tuple<Operation *, FaultKind, Pipe, QueueFault>;
  Key getKey() const {
    auto *producer = dyn_cast_or_null<IssueNode>(earlier.node);
    return {at.node->op, kind, producer ? producer->pipe : Pipe::ALL,
            queueFault};
  }
};

/// Other pipes for some sets and waits, to see whether that mends a fault.
struct PipeChange {
  std::map<const FlagNode *, std::pair<Pipe, Pipe>> pipes = {};
  /// The sets pair with the waits as before.
  bool keepsPairs = true;

  bool operator==(const PipeChange &) const = default;
};

struct Run {
  /// The first of each kind at each node. Empty if the launch breaks an
  /// assumption or a requirement.
  std::vector<Witness> witnesses;
  bool wasCutShort = false;
};

/// Runs each core of `kernel` in program order, with a vector clock for each
/// pipe. Races are looked for in the buffers that `watched` marks.
Run runLaunch(AnalyzedProgram &program, KernelNode *kernel,
              const Launch &launch, const BitVector &watched, Budget &steps,
              const PipeChange &change = {});

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_REPLAY_H
