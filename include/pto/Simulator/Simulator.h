//===- Simulator.h - Runs pto IR on a model of the pipes ------------------===//
//
// The model and its costs are described in docs/simulator.md.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_SIMULATOR_SIMULATOR_H
#define PTO_SIMULATOR_SIMULATOR_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Device/Launch.h"
#include "pto/Dialect/PTO/IR/PTOAttrs.h"

#include <array>
#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace mlir::pto::sim {

using pto::Buffer;

/// A buffer for a pointer, or the bits of an integer, index or float. Bits
/// beyond the parameter's width are ignored.
using Argument = std::variant<Buffer, uint64_t>;

enum class Order {
  /// Pipes run freely, ordered only by the edges that the program writes.
  Explicit,
  /// Also, tile ops on the same on-chip bytes run in program order.
  ImplicitTiles,
  /// One op at a time. Flags, events and barriers are ignored.
  Program,
};

struct Options {
  Order order = Order::Explicit;
  uint64_t numBlocks = 1;
  /// If not empty, only these blocks run.
  std::vector<uint64_t> onlyBlocks;
  /// Picks the schedule. It changes values only where the program has a race,
  /// and never changes cycles.
  uint64_t seed = 0;
  /// The most steps that one block may take: one for each op, and one for each
  /// modelled cycle of a pipe's work.
  uint64_t stepLimit = 100'000'000;
  /// The most host threads; 0 is one for each core. The report does not depend
  /// on it.
  unsigned threads = 0;
  /// If set, receives Chrome trace events, with one track for each pipe.
  llvm::raw_ostream *trace = nullptr;
  /// If set, receives what `pto.tprint` and `pto.print` print, block by block.
  llvm::raw_ostream *printed = nullptr;
  /// Called now and then, from one thread at a time, with the number of
  /// finished blocks and their total. Returning false cancels the run.
  std::function<bool(uint64_t finished, uint64_t total)> progress;
  CheckSet disabledChecks;
  /// Only makes the checks: no buffer is written, no cycles are modelled, and
  /// data is computed only where they depend on it. The order must be
  /// `Program`.
  bool isDryRun = false;
};

struct Fault {
  enum class Kind {
    Race,
    Deadlock,
    DoubleSet,
    Unpaired,
    /// An access outside an array or a tile.
    OutOfBounds,
    /// The launch fails the check that `check` names.
    FailedCheck,
    StepLimit,
    Cancelled,
    /// The program or its arguments cannot be run: an op that the simulator
    /// does not know, recursion, a scalar division by zero and the like.
    Invalid,
  };

  struct Note {
    Location loc;
    std::string message;
  };

  /// Reports the fault as an error through the context's diagnostic engine.
  void emit() const;

  Kind kind;
  /// For a race, the op that is later in program order.
  Operation *op;
  /// For the first four kinds and for checks, it ends in a tag such as
  /// `[sync-race]`.
  std::string message;
  std::vector<Note> notes;
  std::optional<Check> check;
  std::optional<uint64_t> block;
};

struct Report {
  /// The faults of the first block that has any, in the order in which they
  /// were found. A block runs on after a race or a double set, and reports one
  /// race for each ordered pair of pipes. If there are
  /// any, buffers may be partly written and the figures below mean nothing.
  std::vector<Fault> faults;
  /// The cycles of the slowest block.
  uint64_t modelledCycles = 0;
  /// What `modelledCycles` would be if each op waited only for its pipe and for
  /// the earlier ops that it conflicts with. No synchronization can beat it.
  uint64_t dependenceBound = 0;
  /// The share of all blocks' cycles in which each pipe runs a data op, indexed
  /// by `Pipe`.
  std::array<double, kNumPipes> utilization = {};
  /// Uninitialised data that reaches GM, once for each op that stores some.
  std::vector<Fault> warnings;
};

/// Runs `kernel`, which must pass the IR verifier. It emits no diagnostics and
/// leaves the IR unchanged.
Report simulate(func::FuncOp kernel, ArrayRef<Argument> arguments,
                const Options &options = {});

} // namespace mlir::pto::sim

#endif // PTO_SIMULATOR_SIMULATOR_H
