//===- PTOInterfaces.td - Op interfaces of the pto dialect ----------------===//

#ifndef PTO_DIALECT_PTO_IR_PTOINTERFACES_TD
#define PTO_DIALECT_PTO_IR_PTOINTERFACES_TD

include "mlir/IR/OpBase.td"

class PTO_OpInterface<string name> : OpInterface<name> {
  let cppNamespace = "::mlir::pto";
}

//===----------------------------------------------------------------------===//
// What the ordering rules need. Ops of any dialect may implement these two.
//===----------------------------------------------------------------------===//

def PipeOpInterface : PTO_OpInterface<"PipeOpInterface"> {
  let description = [{
    An op that is issued to a pipe and completes later. It touches memory only
    if it also implements `FootprintOpInterface`.
  }];
  let methods = [
    InterfaceMethod<"The pipe that runs the op; never `Pipe::ALL`.",
      "::mlir::pto::Pipe", "getPipe">,
    InterfaceMethod<"Whether this is a tile op, a DMA copy or a vector op.",
      "::mlir::pto::PipeOpKind", "getPipeOpKind", (ins), "", [{
        return ::mlir::pto::PipeOpKind::Tile;
      }]>,
    InterfaceMethod<[{
        The events that the op waits for. By default, the operands of event
        type at the end of the operand list.
      }], "::mlir::MutableOperandRange", "getWaitedEventsMutable", (ins), "", [{
        return ::mlir::pto::detail::getTrailingEvents($_op);
      }]>,
  ];
  let extraClassDeclaration = [{
    ::mlir::OperandRange getWaitedEvents() {
      return getWaitedEventsMutable().getAsOperandRange();
    }
    /// The last result if it is an event, and null otherwise.
    ::mlir::Value getRecordedEvent() {
      return ::mlir::pto::detail::getRecordedEvent(getOperation());
    }
  }];
  let verify = "return ::mlir::pto::detail::verifyEventOrder($_op);";
}

def FootprintOpInterface : PTO_OpInterface<"FootprintOpInterface"> {
  let description = "An op that says which bytes it reads and writes.";
  let methods = [
    InterfaceMethod<"Appends the op's reads and writes.", "void", "getAccesses",
      (ins "::llvm::SmallVectorImpl<::mlir::pto::Access> &":$accesses)>,
  ];
}

//===----------------------------------------------------------------------===//
// Uniform views of op families.
//===----------------------------------------------------------------------===//

def TileElementwiseOpInterface : PTO_OpInterface<"TileElementwiseOpInterface"> {
  let description = [{
    `dst[r, c] = fn(inputs...)` over the destination's valid region. Every tile
    has the destination's element type, or one that widens to it exactly.
  }];
  let methods = [
    InterfaceMethod<"", "::mlir::pto::ElementFn", "getElementFn">,
    InterfaceMethod<"The function's one or two arguments, in order.",
      "::llvm::SmallVector<::mlir::pto::ElementwiseInput, 2>", "getInputs">,
    InterfaceMethod<"", "::mlir::pto::TileValue", "getDst">,
  ];
}

def TilePartialOpInterface : PTO_OpInterface<"TilePartialOpInterface"> {
  let description = [{
    `fn(lhs, rhs)` where both are valid, and a copy where only one is.
  }];
  let methods = [
    InterfaceMethod<"", "::mlir::pto::ElementFn", "getElementFn">,
    InterfaceMethod<"", "::mlir::pto::TileValue", "getLhs">,
    InterfaceMethod<"", "::mlir::pto::TileValue", "getRhs">,
    InterfaceMethod<"", "::mlir::pto::TileValue", "getDst">,
  ];
}

def TileReductionOpInterface : PTO_OpInterface<"TileReductionOpInterface"> {
  let description = "Folds each row or each column of a tile with a function.";
  let methods = [
    InterfaceMethod<"`Add`, `Mul`, `Max` or `Min`.",
      "::mlir::pto::ElementFn", "getElementFn">,
    InterfaceMethod<"The dimension that is folded away: 1 for `trow*` ops.",
      "unsigned", "getReducedDim">,
    InterfaceMethod<"Whether the result is where the extreme is, not its value.",
      "bool", "givesPosition", (ins), "", "return false;">,
    InterfaceMethod<"", "::mlir::pto::TileValue", "getSrc">,
    InterfaceMethod<"", "::mlir::pto::TileValue", "getDst">,
  ];
}

class PTO_OptionalTileMethod<string name> : InterfaceMethod<
    "Null if the op has none.", "::mlir::pto::TileValue", name, (ins), "",
    "return {};">;

def MatmulOpInterface : PTO_OpInterface<"MatmulOpInterface"> {
  let description = "`dst = lhs * rhs`, with optional scales and an addend.";
  let methods = [
    InterfaceMethod<"", "::mlir::pto::TileValue", "getLhs">,
    InterfaceMethod<"", "::mlir::pto::TileValue", "getRhs">,
    InterfaceMethod<"", "::mlir::pto::TileValue", "getDst">,
    PTO_OptionalTileMethod<"getLhsScale">,
    PTO_OptionalTileMethod<"getRhsScale">,
    PTO_OptionalTileMethod<"getAcc">,
    PTO_OptionalTileMethod<"getBias">,
  ];
}

def CopyOpInterface : PTO_OpInterface<"CopyOpInterface"> {
  let description = [{
    A DMA copy between two pointers. The three burst values are all null for a
    single burst.
  }];
  let methods = !foreach(name, ["getSrc", "getDst", "getBytes", "getBurstCount",
                                "getSrcStride", "getDstStride"],
                         InterfaceMethod<"", "::mlir::Value", name>);
}

def VectorElementwiseOpInterface
    : PTO_OpInterface<"VectorElementwiseOpInterface"> {
  let description = "`result[i] = mask[i] ? fn(inputs...) : 0` for each lane.";
  let methods = [
    InterfaceMethod<"", "::mlir::pto::ElementFn", "getElementFn">,
    InterfaceMethod<"The function's arguments: registers or scalars.",
      "::mlir::OperandRange", "getInputs">,
    InterfaceMethod<"Null if every lane is active.", "::mlir::Value", "getMask">,
  ];
}

def VectorReductionOpInterface : PTO_OpInterface<"VectorReductionOpInterface"> {
  let description = "Folds the active lanes of a register into lane 0.";
  let methods = [
    InterfaceMethod<"", "::mlir::pto::ElementFn", "getElementFn">,
    InterfaceMethod<"", "::mlir::Value", "getSrc">,
    InterfaceMethod<"Null if every lane is active.", "::mlir::Value", "getMask">,
  ];
}

def PrefixMaskOpInterface : PTO_OpInterface<"PrefixMaskOpInterface"> {
  let description = [{
    The first result is a mask whose first lanes are active. A second result,
    if there is one, is `max(activeLanes - lanes in a register, 0)`.
  }];
  let methods = [
    InterfaceMethod<"", "unsigned", "getLaneBits">,
    InterfaceMethod<"Signed, and not yet clamped to the register.",
      "::mlir::OpFoldResult", "getActiveLanes">,
  ];
}

def FlagOpInterface : PTO_OpInterface<"FlagOpInterface"> {
  let description = "Sets or waits for the flag (source, destination, id).";
  let methods = [
    InterfaceMethod<"", "bool", "isSet">,
    InterfaceMethod<"", "::mlir::pto::Pipe", "getSrcPipe">,
    InterfaceMethod<"", "::mlir::pto::Pipe", "getDstPipe">,
    InterfaceMethod<"Null if the id is a run-time value.",
      "::mlir::pto::EventIdAttr", "getEventIdAttr">,
    InterfaceMethod<"Null if the id is an attribute.",
      "::mlir::Value", "getDynamicId">,
  ];
}

def AtomicModeOpInterface : PTO_OpInterface<"AtomicModeOpInterface"> {
  let description = [{
    Sets how later stores combine with GM: either the kind or the type.
  }];
  let methods = [
    InterfaceMethod<"Null if the op sets the kind.",
      "::mlir::Type", "getAtomicType", (ins), "", "return {};">,
    InterfaceMethod<"None makes stores overwrite.",
      "std::optional<::mlir::pto::AtomicKind>", "getAtomicKind", (ins), "",
      "return std::nullopt;">,
  ];
}

def ScopeOpInterface : PTO_OpInterface<"ScopeOpInterface"> {
  let description = "An op whose one block runs once, in program order.";
  let methods = [
    InterfaceMethod<"The kind of core that the op confines its body to, if any.",
      "std::optional<::mlir::pto::KernelKind>", "getCoreKind">,
  ];
  let extraClassDeclaration = [{
    ::mlir::Block *getBody() { return &getOperation()->getRegion(0).front(); }
  }];
}

// An op that is read and printed, but cannot be checked, run or compiled.
def ParseOnly : NativeOpTrait<"ParseOnly"> {
  let cppNamespace = "::mlir::pto";
}

#endif // PTO_DIALECT_PTO_IR_PTOINTERFACES_TD
