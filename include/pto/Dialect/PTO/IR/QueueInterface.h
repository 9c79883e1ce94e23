//===- QueueInterface.h - Ops that use a queue between cores --------------===//

#ifndef PTO_DIALECT_PTO_IR_QUEUEINTERFACE_H
#define PTO_DIALECT_PTO_IR_QUEUEINTERFACE_H

#include "mlir/IR/OpDefinition.h"
#include "pto/Dialect/PTO/IR/PTOTypes.h"

namespace mlir::pto {

enum class QueueAction { Push, Pop, Free };

/// The values are the bits of `dir_mask`.
enum class QueueDirection { CubeToVector = 1, VectorToCube = 2 };

/// Marks an op that opens a queue or says where its memory is.
template <typename ConcreteType>
class QueueSetup : public OpTrait::TraitBase<ConcreteType, QueueSetup> {};

} // namespace mlir::pto

#include "pto/Dialect/PTO/IR/QueueInterface.h.inc"

#endif // PTO_DIALECT_PTO_IR_QUEUEINTERFACE_H
