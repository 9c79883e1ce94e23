//===- Program.h - What the blocks of a launch share ----------------------===//

#ifndef PTO_LIB_SIMULATOR_PROGRAM_H
#define PTO_LIB_SIMULATOR_PROGRAM_H

#include "pto/Dialect/PTO/IR/PTOInterfaces.h"
#include "pto/Dialect/PTO/IR/Queues.h"
#include "pto/Simulator/Simulator.h"

namespace mlir::pto::sim {

class Interpreter;

/// The cycles of an op on tiles before its first byte, the least that one
/// costs.
inline constexpr uint64_t kOnChipStartup = 10;

inline bool isNoAlias(func::FuncOp kernel, unsigned argument) {
  return bool(kernel.getArgAttr(argument, "llvm.noalias"));
}

/// Runs one op. Failure ends the block, with a fault or after a deadlock.
using Handler = LogicalResult (*)(Interpreter &, Operation *);

/// The handler that passes `op` to `Execute` as the first of `OpTys` that it
/// is, or null. `Execute` is the type of a lambda without captures.
template <typename... OpTys, typename Execute>
Handler selectHandler(Operation *op, Execute) {
  Handler handler = nullptr;
  auto consider = [&]<typename OpTy>() {
    if (!handler && isa<OpTy>(op))
      handler = [](Interpreter &interpreter, Operation *op) -> LogicalResult {
        return Execute()(interpreter, cast<OpTy>(op));
      };
  };
  (consider.template operator()<OpTys>(), ...);
  return handler;
}

// One for each family of ops.
Handler findAffineHandler(Operation *op);
Handler findBlockScaleHandler(Operation *op);
Handler findControlHandler(Operation *op);
Handler findGlobalHandler(Operation *op);
Handler findMathHandler(Operation *op);
Handler findMatmulHandler(Operation *op);
Handler findPermuteHandler(Operation *op);
Handler findPrintHandler(Operation *op);
Handler findQueueHandler(Operation *op);
Handler findScalarHandler(Operation *op);
Handler findTileHandler(Operation *op);
Handler findVectorHandler(Operation *op);
Handler findViewHandler(Operation *op);

/// A kernel and its callees, with all that needs the `MLIRContext` looked up
/// beforehand, so that blocks can run on any thread.
class Program {
public:
  /// What an op has to do with the path that a block takes.
  enum class Steering : uint8_t {
    /// It is control flow, or computes scalars from scalars.
    Steers,
    /// No scalar comes of it.
    None,
    /// It reads a scalar from data.
    ByData,
  };

  struct OpInfo {
    Handler handler;
    Steering steering;
    /// What it costs on its pipe even if it touches nothing.
    unsigned leastCycles = 0;
    SmallVector<Access, 0> accesses;
    func::FuncOp callee;
    OpFoldResult activeLanes;
    Type atomicType;
    /// In a kernel with queues, the only kind of core that runs it.
    std::optional<KernelKind> confinement;
  };

  /// Returns why `kernel` cannot be run, if it cannot.
  std::optional<Fault> load(func::FuncOp kernel);

  const OpInfo &getInfo(Operation *op) const { return infos.find(op)->second; }
  /// Whether some `pto.tsync` names tiles.
  bool syncsTiles() const { return hasTileSync; }
  bool prints() const { return hasPrint; }
  const QueuePairing &getQueues() const { return queues; }
  unsigned getNumCores() const {
    return queues.empty() ? 1 : 1 + queues.getNumVectorCores();
  }

private:
  std::optional<Fault> loadQueues(func::FuncOp kernel);

  QueuePairing queues;
  DenseMap<Operation *, OpInfo> infos;
  bool hasTileSync = false, hasPrint = false;
};

} // namespace mlir::pto::sim

#endif // PTO_LIB_SIMULATOR_PROGRAM_H
