//===- Queues.h - The cores of a kernel and the queues between them -------===//
//
// A block of a kernel with queues is a cube core and two vector cores. Each of
// them runs the kernel's function, and skips the calls and sections that are
// confined to the other kind. Outside those, a kernel only computes scalars and
// handles.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_PTO_IR_QUEUES_H
#define PTO_DIALECT_PTO_IR_QUEUES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/PTO/IR/PTOAttrs.h"
#include "pto/Dialect/PTO/IR/QueueInterface.h"

#include <string>

namespace mlir::pto {

/// The number of vector cores in a block of a kernel with queues.
constexpr unsigned kNumSubblocks = 2;

/// The kind of core that a section, or a call by its callee, is confined to.
std::optional<KernelKind> getConfinement(Operation *op,
                                         SymbolTableCollection &symbols);

/// What a launch passes for a parameter of `type`. That is the type itself, but
/// for a memref of `i64`, the chip's signal area, which is passed as a pointer.
Type getPassedType(Type type);

/// One direction of what a pair of ops opens.
struct Queue {
  KernelKind getProducer() const {
    return direction == QueueDirection::CubeToVector ? KernelKind::Cube
                                                     : KernelKind::Vector;
  }
  KernelKind getConsumer() const {
    return getProducer() == KernelKind::Cube ? KernelKind::Vector
                                             : KernelKind::Cube;
  }

  /// Its place in `QueuePairing::getQueues`.
  unsigned index = 0;
  /// For messages, as in `queue 3 to the vector cores` or `queue "scores"`.
  std::string name;
  QueueDirection direction = QueueDirection::CubeToVector;
  int64_t depth = 0;
  /// In bytes, of both halves.
  int64_t slotSize = 0;
  /// Whether each vector core has half of the rows, or else all.
  bool isSplit = false;
  /// Whether all of its tiles have one shape and element type on the cube's
  /// side. If not, each pop fits some push, but perhaps not the one it meets.
  bool isUniform = true;
  Operation *producerOpening = nullptr, *consumerOpening = nullptr;
  SmallVector<QueueOpInterface, 2> pushes, pops, frees;
};

/// Why a kernel's queues have no meaning.
struct QueueError {
  /// Emits it as an error, and fails.
  LogicalResult report() const;

  Operation *op = nullptr;
  /// The rest of a sentence that starts with the op's name.
  std::string reason;
  /// If not null, the op that `op` disagrees with, and what to say of it.
  Operation *other = nullptr;
  std::string note = {};
};

/// The queues of one kernel and of the functions that it calls.
class QueuePairing {
public:
  static constexpr int64_t kMaxDepth = 64;

  /// Checks all that does not depend on the order or the number of pushes and
  /// pops. A kernel that opens and uses no queue gives an empty pairing.
  static FailureOr<QueuePairing> get(func::FuncOp kernel, QueueError &error);
  /// The same, but emits the error.
  static FailureOr<QueuePairing> get(func::FuncOp kernel);

  bool empty() const { return queues.empty(); }
  ArrayRef<Queue> getQueues() const { return queues; }
  /// The queue of a push, pop or free that the kernel can reach.
  const Queue &getQueue(Operation *op) const { return queues[indices.at(op)]; }

  /// 2, or 1 if the vector cores cannot differ, since no queue is split and
  /// they never read `pto.get_subblock_idx`. Their code then counts as running
  /// once. `pto.get_subblock_num` is `kNumSubblocks` either way.
  unsigned getNumVectorCores() const { return numVectorCores; }

  /// Whether a tile that `push` sends has the shape and type that `pop` takes.
  bool fits(QueueOpInterface push, QueueOpInterface pop) const;

private:
  class Builder;

  SmallVector<Queue, 0> queues;
  DenseMap<Operation *, unsigned> indices;
  unsigned numVectorCores = 1;
};

} // namespace mlir::pto

#endif // PTO_DIALECT_PTO_IR_QUEUES_H
