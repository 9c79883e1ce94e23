//===- VectorOps.h - DMA copies and ops on vector registers ---------------===//

#ifndef PTO_DIALECT_PTO_IR_VECTOROPS_H
#define PTO_DIALECT_PTO_IR_VECTOROPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "pto/Dialect/PTO/IR/HandleInterface.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"

namespace mlir::pto {

/// How a vector load or store pairs the units of a register with those of
/// memory.
struct Distribution {
  enum class Kind {
    /// Register unit `i` is memory unit `i`.
    Normal,
    /// A load in which every register unit is memory unit 0.
    Broadcast,
    /// A store of register unit 0 alone.
    OnePoint,
    /// Register unit `i * factor` is memory unit `i`. A load zeroes the others.
    Spread,
    /// A load in which register unit `i` is memory unit `i / factor`.
    Repeat,
    /// A load in which register unit `i` is memory unit `i * factor`.
    Skip,
  };

  /// The bytes of memory that the access spans.
  unsigned getMemoryBytes() const;

  Kind kind;
  unsigned unitBytes;
  unsigned factor = 1;
};

} // namespace mlir::pto

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/VectorOps.h.inc"

#endif // PTO_DIALECT_PTO_IR_VECTOROPS_H
