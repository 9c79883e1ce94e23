//===- Spacing.h - How far apart instructions must be -----------*- C++ -*-===//
//
// The hardware does not check some dependences. Software must put wait states
// between the two instructions: one for each other instruction, and n + 1 for
// `s_nop n`.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_EMULATOR_ISA_SPACING_H
#define PTO_LIB_EMULATOR_ISA_SPACING_H

#include "Isa/Instruction.h"

namespace mlir::pto::emu {

/// Sets the `roles` and `reach` of an instruction that is bound.
void classifyForSpacing(Instruction &inst, const Chip &chip);

/// How many wait states `inst` provides.
inline unsigned getWaitStates(const Instruction &inst) {
  return inst.opcode->unit == Unit::Nop ? (inst.getImmediate() & 15) + 1 : 1;
}

/// How many must lie between the two; never more than `earlier.reach`.
unsigned getRequiredWaitStates(const Instruction &earlier,
                               const Instruction &later, const Chip &chip);

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_ISA_SPACING_H
