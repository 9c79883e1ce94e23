//===- Decoder.h - Machine code to instructions -----------------*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_ISA_DECODER_H
#define PTO_LIB_EMULATOR_ISA_DECODER_H

#include "Isa/Instruction.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace mlir::pto::emu {

/// Decodes all of `code`, which starts at `address`. A word that is no
/// instruction, or one that the emulator lacks, gets no opcode: that is a fault
/// only if it runs.
llvm::Expected<std::vector<Instruction>>
decode(const Chip &chip, llvm::ArrayRef<uint8_t> code, uint64_t address);

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_ISA_DECODER_H
