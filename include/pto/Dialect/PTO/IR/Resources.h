//===- Resources.h - What the effects of pto ops act on -------------------===//

#ifndef PTO_DIALECT_PTO_IR_RESOURCES_H
#define PTO_DIALECT_PTO_IR_RESOURCES_H

#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "pto/Dialect/PTO/IR/PTOAttrs.h"

namespace mlir::pto {

/// Flags, events, and what each pipe has been told to wait for.
struct OrderingResource : SideEffects::Resource::Base<OrderingResource> {
  StringRef getName() final { return "pto.ordering"; }
};

/// The valid shapes that `pto.set_validshape` can change.
struct ValidShapeResource : SideEffects::Resource::Base<ValidShapeResource> {
  StringRef getName() final { return "pto.valid_shape"; }
};

/// Each space on the chip is a resource of its own. GM is MLIR's default one,
/// since other dialects reach it too.
SideEffects::Resource *getMemoryResource(AddressSpace space);

} // namespace mlir::pto

#endif // PTO_DIALECT_PTO_IR_RESOURCES_H
