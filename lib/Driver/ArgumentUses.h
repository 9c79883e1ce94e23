//===- ArgumentUses.h - Which arrays a kernel reads and writes --*- C++ -*-===//

#ifndef PTO_LIB_DRIVER_ARGUMENTUSES_H
#define PTO_LIB_DRIVER_ARGUMENTUSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SmallBitVector.h"

namespace mlir::pto {

/// By argument index: whether some path may read, or write, through it.
struct ArgumentUses {
  llvm::SmallBitVector read, written;
};

ArgumentUses findArgumentUses(func::FuncOp kernel);

} // namespace mlir::pto

#endif // PTO_LIB_DRIVER_ARGUMENTUSES_H
