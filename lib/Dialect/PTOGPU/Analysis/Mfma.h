//===- Mfma.h - The matrix instructions and the layouts they need ---------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_MFMA_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_MFMA_H

#include "Kernel.h"

namespace mlir::ptogpu {

/// The instruction that an `ptogpu.mma` is made of.
struct Mfma {
  /// Reports types that the chip cannot multiply.
  static FailureOr<Mfma> select(MmaOp op, const Chip &chip);

  int64_t getK() const { return kPerLane * kWaveSize / size; }
  int64_t getNumResults() const { return size * size / kWaveSize; }

  /// The name of the ROCDL op.
  std::string name;
  /// Its rows and columns.
  int64_t size;
  /// The values of k that a lane passes in each factor.
  int64_t kPerLane;
  /// Whether operands give the factors' formats and scales.
  bool isF8F6F4 = false;
};

/// The ways in which `waves` can share the results of `op`: so many along each
/// dimension.
SmallVector<Coord> listWaveGrids(MmaOp op, int64_t waves);

/// With `keepRowsWhole`, waves split the rows before they split the columns, so
/// that a row reduces, or becomes a left factor, within one wave.
Coord chooseWaveGrid(MmaOp op, const Kernel &kernel, bool keepRowsWhole);

Layout getAccumulatorLayout(MmaOp op, Coord grid);

/// The registers of a factor are ordered by k within an instruction, then by
/// instruction along k, then by row or column. Scales lack the first.
struct FactorLayouts {
  std::array<Layout, 2> factors, scales;
};

/// A sum may take its terms in any order, as long as both factors agree. So if
/// one of them is `held` in a layout that differs from the usual one only in
/// that order, such as an accumulator's, the other follows it.
FactorLayouts getFactorLayouts(MmaOp op, const Mfma &mfma,
                               const Layout &accumulator,
                               std::array<const Layout *, 2> held);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_MFMA_H
