//===- LineTable.h - Finds each instruction's source line -------*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_LINETABLE_H
#define PTO_LIB_EMULATOR_LINETABLE_H

#include "Program.h"

namespace mlir::pto::emu {

/// Fills in the `source` of the instructions from a `.debug_line` section. A
/// program runs without them, so what cannot be read is left out.
void readLineTables(llvm::StringRef section, Program &program);

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_LINETABLE_H
