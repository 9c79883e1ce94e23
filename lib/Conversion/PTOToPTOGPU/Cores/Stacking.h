//===- Stacking.h - The tiles of two vector cores as one ------------------===//
//
// The two vector cores mostly do the same to the upper and the lower half of
// the cube's tile. Their tiles are then *stacked* into one of twice the extent,
// and one op does the work of both. Nothing is cut in two, so a product's
// result can stay in the registers where the MFMA left it.
//
//   core s:  %p : 64x32 = exp(%x - rowmax(%x))    both:  %p : 128x32 = ...
//            store %p at row 64 * s                      store %p at row 0
//
// Stacking spreads from the tiles of split queues through the ops that treat
// rows, or columns, independently. Any other op runs twice, on the halves.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_STACKING_H
#define PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_STACKING_H

#include "Divergence.h"

namespace mlir::pto {

class Stacking {
public:
  Stacking(Block &vector, const Divergence &divergence,
           const QueuePairing &pairing);

  /// The dimension along which the tile is stacked, if it is.
  std::optional<unsigned> getAxis(Value tile) const;

  /// An operand that is twice as long, and the dimension in which it is.
  using Doubled = std::pair<OpOperand *, unsigned>;
  /// If one op can do the work of both cores: the tiles that it takes stacked,
  /// and its window. For its other operands, those of core 0 will do.
  std::optional<SmallVector<Doubled>> getDoubled(Operation *op) const;

private:
  void tryToStack(Value tile, unsigned axis);
  bool canStack(Value tile, unsigned axis) const;
  void spread(OpOperand &use);
  std::optional<unsigned> getWindowDim(Operation *op, Value window, Value tile,
                                       unsigned axis) const;

  const Divergence &divergence;
  DenseMap<Value, unsigned> axes;
  SmallVector<Value> pending;
};

} // namespace mlir::pto

#endif // PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_STACKING_H
