//===- SlotPlacement.h - One flag for the dependences of one buffer slot --===//

#ifndef PTO_LIB_DIALECT_PTO_TRANSFORMS_SLOTPLACEMENT_H
#define PTO_LIB_DIALECT_PTO_TRANSFORMS_SLOTPLACEMENT_H

#include "../Analysis/Checker.h"
#include "Editor.h"

namespace mlir::pto::ordering {

/// Orders `dependences`, which run between one pair of pipes and share their
/// accesses, as a person would: a set after each producer and a wait before
/// each consumer, with a first set and a last wait around loops. Where the flag
/// would be clear on some paths only, the wait gets the condition that tells
/// them apart.
///
/// `spreadOut` lets the first set and the last wait move past other loops,
/// which gains overlap but holds an id for longer. Fails, and leaves the
/// program as it was, if it finds no placement that the analysis can prove.
FailureOr<FlagId> placeSlotFlag(Editor &editor, HazardFinder &finder,
                                ArrayRef<Dependence> dependences,
                                bool spreadOut);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_TRANSFORMS_SLOTPLACEMENT_H
