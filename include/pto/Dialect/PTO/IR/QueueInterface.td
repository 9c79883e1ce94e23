//===- QueueInterface.td - Ops that use a queue between cores -------------===//

#ifndef PTO_DIALECT_PTO_IR_QUEUEINTERFACE_TD
#define PTO_DIALECT_PTO_IR_QUEUEINTERFACE_TD

include "mlir/IR/OpBase.td"

def QueueOpInterface : OpInterface<"QueueOpInterface"> {
  let cppNamespace = "::mlir::pto";
  let description = [{
    A push, a pop or a free. It names its queue either by a handle, or by an id
    and a direction; `QueuePairing` says which queue that is. Pushes and pops
    also implement `PipeOpInterface` and `FootprintOpInterface`.
  }];
  let methods = [
    InterfaceMethod<"", "::mlir::pto::QueueAction", "getAction">,
    InterfaceMethod<"None if the op takes a handle.",
      "std::optional<::mlir::pto::QueueDirection>", "getNamedDirection">,
  ];
  let extraClassDeclaration = [{
    /// The tile that is pushed or popped. Null for a free.
    ::mlir::pto::TileValue getTile();
    /// Null if the op names its queue by an id.
    ::mlir::Value getHandle();
    /// Whether this is a pop whose result is the slot itself, and so is usable
    /// only until its free. Such a pop has no operand, and so no footprint.
    bool yieldsSlot() {
      return getAction() == QueueAction::Pop && getNamedDirection();
    }
  }];
}

// An op that opens a queue or says where its memory is. It does nothing when
// it runs, and touches none of the memory that it names.
def QueueSetup : NativeOpTrait<"QueueSetup"> {
  let cppNamespace = "::mlir::pto";
}

#endif // PTO_DIALECT_PTO_IR_QUEUEINTERFACE_TD
