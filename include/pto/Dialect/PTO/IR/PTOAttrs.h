//===- PTOAttrs.h - Enums and attributes of the pto dialect ---------------===//

#ifndef PTO_DIALECT_PTO_IR_PTOATTRS_H
#define PTO_DIALECT_PTO_IR_PTOATTRS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OpImplementation.h"

#include "pto/Dialect/PTO/IR/PTOEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "pto/Dialect/PTO/IR/PTOAttrs.h.inc"

namespace mlir::arith {
enum class RoundingMode : uint32_t;
} // namespace mlir::arith

namespace mlir::pto {

RoundMode getRoundMode(arith::RoundingMode mode);

/// The number of real pipes, which are the cases of `Pipe` before `ALL`.
constexpr unsigned kNumPipes = static_cast<unsigned>(Pipe::ALL);

} // namespace mlir::pto

#endif // PTO_DIALECT_PTO_IR_PTOATTRS_H
