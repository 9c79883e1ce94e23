//===- CrossCoreOps.td - Queues between cube and vector cores -------------===//

#ifndef PTO_DIALECT_PTO_IR_CROSSCOREOPS_TD
#define PTO_DIALECT_PTO_IR_CROSSCOREOPS_TD

include "pto/Dialect/PTO/IR/PTOOpBase.td"

// Attributes such as `id` and `split` are carried along unchecked.
class PTO_CrossCoreOp<string mnemonic, string text>
    : PTO_Op<mnemonic, [ParseOnly]> {
  let summary = text;
  let description = [{
    The op is read and printed. Checking, running and compiling it are not
    supported yet.

    **Pipe:** not modelled. **Ordering:** not modelled.
  }];
}

def PTO_ReserveBufferOp
    : PTO_CrossCoreOp<"reserve_buffer", "Reserves on-chip space for a queue"> {
  let results = (outs AnyType:$result);
  let hasCustomAssemblyFormat = 1;
}

def PTO_ImportReservedBufferOp : PTO_CrossCoreOp<"import_reserved_buffer",
    "Names space that another function reserved"> {
  let results = (outs AnyType:$result);
  let assemblyFormat = "attr-dict `->` type($result)";
}

def PTO_SetFftsOp
    : PTO_CrossCoreOp<"set_ffts", "Names the memory of cross-core signals"> {
  let arguments = (ins AnyType:$memory);
  let assemblyFormat = "$memory attr-dict `:` type($memory)";
}

// An op of the form `{attributes} (name = %operand : type, ...) -> type`, in
// which the names are optional.
class PTO_InitializePipeOp<string mnemonic, string text>
    : PTO_CrossCoreOp<mnemonic, text> {
  let arguments = (ins Variadic<AnyType>:$inputs, StrArrayAttr:$inputNames);
  let results = (outs Optional<PTO_PipeHandle>:$pipe);
  let hasCustomAssemblyFormat = 1;
  let extraClassDefinition = [{
    ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser,
                                         ::mlir::OperationState &result) {
      return parseInitializePipe(parser, result);
    }
    void $cppClass::print(::mlir::OpAsmPrinter &printer) {
      printInitializePipe(printer, *this, getInputNames());
    }
  }];
}

def PTO_AicInitializePipeOp : PTO_InitializePipeOp<"aic_initialize_pipe",
  "Opens the cube core's end of a queue">;
def PTO_AivInitializePipeOp : PTO_InitializePipeOp<"aiv_initialize_pipe",
  "Opens a vector core's end of a queue">;
def PTO_InitializeL2G2LPipeOp : PTO_InitializePipeOp<"initialize_l2g2l_pipe",
  "Opens a queue through GM and returns its handle">;

class PTO_QueueOp<string mnemonic, string text> : PTO_CrossCoreOp<mnemonic, text> {
  let arguments = (ins Variadic<AnyType>:$inputs);
  let results = (outs Optional<AnyType>:$result);
  let assemblyFormat = [{
    (`(` $inputs^ `:` type($inputs) `)`)? attr-dict (`->` type($result)^)?
  }];
}

def PTO_TAllocToAivOp
    : PTO_QueueOp<"talloc_to_aiv", "Takes a free slot to the vector cores">;
def PTO_TAllocToAicOp
    : PTO_QueueOp<"talloc_to_aic", "Takes a free slot to the cube core">;
def PTO_TPushToAivOp : PTO_QueueOp<"tpush_to_aiv", "Sends to the vector cores">;
def PTO_TPushToAicOp : PTO_QueueOp<"tpush_to_aic", "Sends to the cube core">;
def PTO_TPopFromAicOp
    : PTO_QueueOp<"tpop_from_aic", "Receives from the cube core">;
def PTO_TPopFromAivOp
    : PTO_QueueOp<"tpop_from_aiv", "Receives from the vector cores">;
def PTO_TFreeFromAicOp
    : PTO_QueueOp<"tfree_from_aic", "Returns a slot to the cube core">;
def PTO_TFreeFromAivOp
    : PTO_QueueOp<"tfree_from_aiv", "Returns a slot to the vector cores">;
def PTO_TPushOp : PTO_QueueOp<"tpush", "Sends through a queue's handle">;
def PTO_TPopOp : PTO_QueueOp<"tpop", "Receives through a queue's handle">;
def PTO_TFreeOp : PTO_QueueOp<"tfree", "Returns a slot through a queue's handle">;

#endif // PTO_DIALECT_PTO_IR_CROSSCOREOPS_TD
