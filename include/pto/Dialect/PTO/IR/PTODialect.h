//===- PTODialect.h - The pto dialect -------------------------------------===//

#ifndef PTO_DIALECT_PTO_IR_PTODIALECT_H
#define PTO_DIALECT_PTO_IR_PTODIALECT_H

#include "mlir/IR/Dialect.h"

#include "pto/Dialect/PTO/IR/PTODialect.h.inc"

#endif // PTO_DIALECT_PTO_IR_PTODIALECT_H
