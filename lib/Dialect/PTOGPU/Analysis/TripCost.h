//===- TripCost.h - The time and the registers that a trip takes ----------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_TRIPCOST_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_TRIPCOST_H

#include "Kernel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ptogpu {

/// What one wave does on a trip of a loop.
struct TripCost {
  static TripCost get(scf::ForOp loop, ArrayRef<Operation *> copies,
                      const Kernel &kernel);

  /// Whether the products take under half as long as the copies.
  bool isBoundByCopies(const Kernel &kernel) const;
  /// Whether copies that start with a trip land before it ends, under load.
  bool coversCopies(const Kernel &kernel) const;

  /// In MFMAs of 16 cycles.
  int64_t products = 0;
  /// The issue slots of elementwise ops and reductions.
  int64_t vectorSlots = 0;
  int64_t copyInstructions = 0, copyBytes = 0;
  bool isAllDirect = true;
};

/// The registers that hold all that a trip reads of what `copy` brings. None if
/// those reads cannot move to the start of the trip.
std::optional<int64_t> countReadRegisters(CopyOp copy, scf::ForOp loop,
                                          const Kernel &kernel);

/// Whether sums of this type would leave too few VGPRs, and a wave has the
/// AGPRs for them.
bool belongsInAgprs(MmaOp product, const Kernel &kernel);

/// The registers that a trip's tiles and addresses leave for such reads.
int64_t countSpareRegisters(scf::ForOp loop, const Kernel &kernel);

/// Whether the sums and the loaded tiles of `loop` take over half of a wave's
/// registers.
bool isCrowded(scf::ForOp loop, const Kernel &kernel);

/// The cycles for which a trip's loads hold memory, if narrow rows such as
/// those of scales come to be fetched in bands.
int64_t estimateMemoryCycles(scf::ForOp loop, const Kernel &kernel);

/// The cycles of a product's MFMAs, if all SIMDs share them.
int64_t estimateProductCycles(MmaOp product, const Kernel &kernel);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_TRIPCOST_H
