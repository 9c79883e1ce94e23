//===- PTOOpBase.td - Classes that the op families share ------------------===//

#ifndef PTO_DIALECT_PTO_IR_PTOOPBASE_TD
#define PTO_DIALECT_PTO_IR_PTOOPBASE_TD

include "mlir/Interfaces/SideEffectInterfaces.td"
include "pto/Dialect/PTO/IR/PTOAttrs.td"
include "pto/Dialect/PTO/IR/PTOInterfaces.td"
include "pto/Dialect/PTO/IR/PTOTypes.td"

// An op that reads or writes memory from a pipe. Its memory effects follow from
// its footprint. Subclasses fill in the fields below, not the ODS fields that
// are assembled from them.
class PTO_MemoryOp<string mnemonic, string pipe, string kind, list<Trait> traits>
    : PTO_Op<mnemonic, !listconcat(traits, [PipeOpInterface,
        DeclareOpInterfaceMethods<FootprintOpInterface>,
        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>])> {
  string semantics = "";
  string pipeDoc = pipe;
  string orderingDoc = "";
  code declarations = "";
  code definitions = "";
  code syntaxDefinitions = "";

  let description = semantics # "\n    **Pipe:** " # pipeDoc #
                    ". **Ordering:** " # orderingDoc # "\n";
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  // An empty `pipe` depends on the operands, and is defined in C++.
  let extraClassDeclaration = "Pipe getPipe()" #
      !if(!empty(pipe), ";", " { return Pipe::" # pipe # "; }") # [{
    PipeOpKind getPipeOpKind() { return PipeOpKind::}] # kind # [{; }
  }] # declarations;
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &effects) {
      getEffectsFromFootprint(*this, effects);
    }
  }] # syntaxDefinitions # definitions;
}

defvar PTO_TileOrderingDoc = "an event, a flag or `pto.tsync` must order it "
    "against ops on other pipes that write what it reads, or touch what it "
    "writes.";

// An op of the form `ins(inputs, tmp) outs(dst) wait(events) -> !pto.event`.
class PTO_TileOp<string mnemonic, string pipe, dag inputs,
                 list<Trait> traits = [], bit hasTmp = 0,
                 Type dstType = PTO_Tile>
    : PTO_MemoryOp<mnemonic, pipe, "Tile",
        !listconcat(traits, !if(hasTmp, [AttrSizedOperandSegments], []))> {
  dag attributes = (ins);
  // Otherwise the op reads and writes the valid regions of its tiles.
  bit hasCustomFootprint = 0;

  let arguments = !con(inputs,
      !if(hasTmp, (ins Optional<PTO_Tile>:$tmp), (ins)),
      (ins dstType:$dst, Variadic<PTO_Event>:$waitedEvents), attributes);
  let results = (outs Optional<PTO_Event>:$event);
  let orderingDoc = PTO_TileOrderingDoc;

  // Unless the op needs an attribute, its inputs and destination can build it.
  defvar names = !listconcat(!foreach(i, !range(!size(inputs)),
                                      !getdagname(inputs, i)), ["dst"]);
  defvar segments = !interleave(!listsplat("1", !size(inputs)), ", ");
  let builders = !if(!empty(!filter(i, !range(!size(attributes)),
      !and(!not(!getdagarg<Attr>(attributes, i).isOptional),
           !not(!initialized(!getdagarg<Attr>(attributes, i).defaultValue))))), [
    OpBuilder<!dag(ins, !listsplat("::mlir::Value", !size(names)), names),
      "$_state.addOperands(::llvm::ArrayRef<::mlir::Value>{" #
      !interleave(names, ", ") # "});" #
      !if(hasTmp, "$_state.getOrAddProperties<Properties>()"
                  ".operandSegmentSizes = {" # segments # ", 0, 1, 0};", "")>
  ], []);
  let syntaxDefinitions = [{
    ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser,
                                         ::mlir::OperationState &result) {
      return parseTileOp(parser, result, }] # !size(inputs) # ", " #
                         !if(hasTmp, "true", "false") # [{);
    }
    void $cppClass::print(::mlir::OpAsmPrinter &printer) {
      printTileOp(printer, *this);
    }
  }] # !if(hasCustomFootprint, "", [{
    void $cppClass::getAccesses(::llvm::SmallVectorImpl<Access> &accesses) {
      getValidRegionAccesses(*this, }] # !size(inputs) # [{, accesses);
    }
  }]);
}

#endif // PTO_DIALECT_PTO_IR_PTOOPBASE_TD
