//===- QueuePlan.h - What a random kernel with queues does ----------------===//
//
// A plan is a list of stages, each with a lag: at time `t`, each stage in turn
// works on step `t - lag`. Taken in that order the stages never wait, and each
// core runs its own share of them, so the kernel cannot hang.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_TEST_UNIT_SYNC_QUEUEPLAN_H
#define PTO_TEST_UNIT_SYNC_QUEUEPLAN_H

#include "Writer.h"

#include <optional>

namespace mlir::pto::test {

struct QueuePlan {
  /// The steps that a stage takes part in.
  enum class Filter {
    All,
    IfP,
    Even,
    NotThird,
    FirstThree,
    IfBit,
    IfFirstCore
  };
  /// The steps of a round.
  enum class Count { N, Five, HalfUp, HalfDown, Triangle, Loaded, AtMostSix };
  enum class Rounds { One, M, ByBlock };
  enum class Shape { Guards, Prologue, PrologueLoop, PrologueAndDrain };
  enum class Counter { Steps, Rows, While };

  struct Queue {
    bool toVector;
    bool isSplit;
    bool hasHandle;
    unsigned depth;
    unsigned id;
    /// One op opens it and a queue in the other direction.
    bool isTwoWay = false;
    /// Its tiles are made of those of this queue.
    std::optional<unsigned> source = {};
    /// If not 0, the producer also passes a tile through a ring in GM.
    unsigned scratchSlots = 0;
    /// Each vector core reads what the other stored for the source.
    bool readsOtherHalf = false;

    // Slips.
    bool freesEarly = false;
    bool storesLate = false;
    bool loadsEarly = false;
    bool ignoresSubblock = false;
  };

  struct Stage {
    enum class Kind { Produce, Consume, Free };

    Kind kind;
    unsigned queue;
    unsigned lag;
    Filter filter;
    /// It stands in both arms of a branch.
    bool isForked = false;
  };

  struct Core {
    std::vector<Stage> stages;
    Count count;
    Shape shape;
    Counter counter;

    // Slips.
    int extraSteps = 0;
    bool trustsCount = false;
  };

  std::vector<Queue> queues;
  Core cube, vector;
  Rounds rounds;
  /// The cores have sections in place of functions.
  bool usesSections;
  /// Nothing tells the two vector cores apart.
  bool runsOnce;
};

QueuePlan makeQueuePlan(Random &random);
void plantSlip(QueuePlan &plan, Random &random);

} // namespace mlir::pto::test

#endif // PTO_TEST_UNIT_SYNC_QUEUEPLAN_H
