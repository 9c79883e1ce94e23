//===- Cores.h - The steps that make one program of three cores -----------===//
//
// `pto-merge-cores` copies the kernel into one section for each kind of core,
// and takes these steps in order on the bodies of the sections.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_CORES_H
#define PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_CORES_H

#include "Exchange.h"

namespace mlir::pto {

/// Replaces each push, pop and free by an `Exchange` and a copy. Each must have
/// the number of its queue in `kQueueAttrName`.
void createExchanges(Block &core, const QueuePairing &pairing);

/// Gives a tile bytes of its own unless data passes between it and another
/// tile or a pointer at its address.
void dropPlainAddresses(Block &core);

/// Moves a `mat` tile to `vec` if it only passes whole tiles from there on to
/// the operands of products. It can then stay in registers.
void bypassMat(Block &core);

/// Makes `op` and what is in it the code of one vector core.
void assignToSubblock(Operation *op, unsigned subblock);

/// Rewrites the code of a vector core as that of both, whose split exchanges
/// move whole tiles. If the two cores may take different paths to an exchange,
/// it changes nothing and returns that exchange.
Operation *runInLockstep(Block &vector, const QueuePairing &pairing);

/// Why two cores have no fixed order.
struct Mismatch {
  Location loc;
  std::string reason;
};

/// Puts the ops of both cores before `anchor`, in one order that suits all
/// arguments. If none is found, the IR is unchanged.
std::optional<Mismatch> interleave(Block &cube, Block &vector,
                                   const QueuePairing &pairing,
                                   Operation *anchor);

/// The bytes of the rings that `switchBetween` makes, for each queue.
SmallVector<int64_t> getRingBytes(Block &cube, const QueuePairing &pairing);

/// Moves the ops of the cores, of which the cube is the first, into a loop
/// before `anchor` that runs each until it must wait.
LogicalResult switchBetween(ArrayRef<Block *> cores,
                            const QueuePairing &pairing, Operation *anchor);

} // namespace mlir::pto

#endif // PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_CORES_H
