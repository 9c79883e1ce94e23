//===- Statistics.h - The resources and stores of compiled kernels -*- C++
//-*-===//

#ifndef PTO_LIB_TOOLS_STATISTICS_H
#define PTO_LIB_TOOLS_STATISTICS_H

#include "pto/Emulator/CodeObject.h"

namespace mlir::pto {

/// Prints what `--stats` shows, for each kernel of `object`.
void printStatistics(const emu::CodeObject &object, llvm::raw_ostream &stream,
                     uint32_t dynamicLdsBytes = 0);

} // namespace mlir::pto

#endif // PTO_LIB_TOOLS_STATISTICS_H
