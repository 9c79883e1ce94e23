//===- Statistics.h - The resources and stores of kernels -------*- C++ -*-===//

#ifndef PTO_LIB_DRIVER_STATISTICS_H
#define PTO_LIB_DRIVER_STATISTICS_H

#include "pto/Emulator/CodeObject.h"

namespace mlir::pto {

/// Prints what `--stats` shows, for each kernel of `object`.
void printStatistics(const emu::CodeObject &object, llvm::raw_ostream &stream,
                     uint32_t dynamicLdsBytes = 0);

/// The same for one of its kernels.
void printStatistics(const emu::CodeObject &object, const emu::Kernel &kernel,
                     llvm::raw_ostream &stream, uint32_t dynamicLdsBytes = 0);

/// Those figures by name.
llvm::json::Object getStatistics(const emu::CodeObject &object,
                                 const emu::Kernel &kernel);

} // namespace mlir::pto

#endif // PTO_LIB_DRIVER_STATISTICS_H
