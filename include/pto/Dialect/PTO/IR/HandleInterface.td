//===- HandleInterface.td - Ops that name memory --------------------------===//

#ifndef PTO_DIALECT_PTO_IR_HANDLEINTERFACE_TD
#define PTO_DIALECT_PTO_IR_HANDLEINTERFACE_TD

include "mlir/IR/OpBase.td"

def HandleOpInterface : OpInterface<"HandleOpInterface"> {
  let cppNamespace = "::mlir::pto";
  let description = [{
    An op that makes a handle, which is a pointer, a view, a window, a tile or
    a ring, or that changes a tile's valid shape. It has at most one result
    that is a handle. Ops of any dialect may implement this.
  }];
  let methods = [
    InterfaceMethod<"Which bytes the handle names, in terms of the operands.",
      "::mlir::pto::HandleDefinition", "getHandleDefinition">,
  ];
}

defvar PTO_MakesHandle = DeclareOpInterfaceMethods<HandleOpInterface>;

#endif // PTO_DIALECT_PTO_IR_HANDLEINTERFACE_TD
