//===- Bands.h - Copies that fetch several trips of a few rows ------------===//
//
// Memory takes as long for a few bytes of a row as for a whole segment. So a
// copy of narrow rows, such as a step's scales, may instead fetch on each trip
// one *band* of its rows, for as many trips as there are bands. With two:
//
//              trip 0  trip 1  trip 2  trip 3
//   band 0    |    piece 0    |    piece 2    |
//   band 1    |    piece 1    |    piece 3    |
//             \--- group 0 ---/\-- group 1 ---/
//
// Each trip starts one piece, of as many bytes and instructions as its own
// window has. The pieces of a group lie one after another in LDS, as one view.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_BANDS_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_BANDS_H

#include "AccessPlans.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ptogpu {

/// Whether the windows of all trips lie side by side, and fill a tile.
bool movesByItsWidth(WindowOp window, Coord shape, scf::ForOp loop);

/// Whether a copy that can run ahead in `loop` may have so many bands.
bool canHaveBands(CopyOp copy, scf::ForOp loop, int64_t bands,
                  const Kernel &kernel);

/// The view of a whole group, swizzled for the reads of what `copy` brings.
ViewType getGroupType(CopyOp copy, int64_t bands, const Chip &chip);

/// Whether the reads would meet more bank conflicts in such a group.
bool addsConflicts(CopyOp copy, int64_t bands, const Chip &chip);

inline ViewType getPieceType(ViewType group, int64_t bands) {
  return ViewType::get({group.getRows() / bands, group.getCols()},
                       group.getElementType(), group.getSwizzle());
}

/// The loads of a whole group and of one piece, if `copy` were in so many
/// bands. With one band, both are its own.
std::optional<CopyPlan> planGroup(CopyOp copy, int64_t bands,
                                  const Kernel &kernel);
std::optional<CopyPlan> planPiece(CopyOp copy, int64_t bands,
                                  const Kernel &kernel);

/// The lanes of a band are no wider than one trip's part of a row. These are
/// the loads that the copy of a first group takes instead, if its rows turn out
/// to fill wider ones. None, unless that saves many instructions.
std::optional<CopyPlan> planWideGroup(CopyOp copy, const Kernel &kernel);

/// The direct loads that each wave has for `copy`, whichever plan it takes.
int64_t countFewestLoads(CopyOp copy, const Kernel &kernel);

/// The registers that hold the offsets of a gather's bands. Other bands share
/// theirs.
int64_t countBandOffsets(CopyOp copy, int64_t bands, const Kernel &kernel);

/// How far ahead of its trip a piece is, if a trip's whole group is to have
/// been started `lead` trips before it.
inline int64_t getPieceLead(int64_t lead, int64_t bands) {
  return lead + bands - 1;
}

/// The slots of a copy that runs `lead` trips ahead of its reads, in whole
/// groups. One that refills a slot just read does without the last.
inline int64_t countSlots(int64_t lead, bool isRefill, int64_t bands) {
  return llvm::divideCeilSigned(lead + !isRefill + 2 * (bands - 1), bands) *
         bands;
}

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_BANDS_H
