//===- PrintOps.h - Printing ----------------------------------------------===//

#ifndef PTO_DIALECT_PTO_IR_PRINTOPS_H
#define PTO_DIALECT_PTO_IR_PRINTOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"

#include <string>

namespace mlir::pto {

/// A C format with at most one conversion.
struct PrintFormat {
  bool takesFloat() const { return StringRef("aAeEfFgG").contains(conversion); }

  /// The text around the conversion, with `%%` made `%`.
  std::string before, after;
  /// Flags, width and precision.
  std::string options;
  /// Zero if there is none.
  char conversion = 0;
};

} // namespace mlir::pto

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/PrintOps.h.inc"

#endif // PTO_DIALECT_PTO_IR_PRINTOPS_H
