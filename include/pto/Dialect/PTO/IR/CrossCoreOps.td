//===- CrossCoreOps.td - Queues between cube and vector cores -------------===//
//
// These ops take any operands and keep their attributes in the dictionary, so
// that forms which have no meaning here can still be read and printed.
// `findUnsupported` and `QueuePairing` check the forms that do.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_PTO_IR_CROSSCOREOPS_TD
#define PTO_DIALECT_PTO_IR_CROSSCOREOPS_TD

include "pto/Dialect/PTO/IR/PTOOpBase.td"
include "pto/Dialect/PTO/IR/QueueInterface.td"

//===----------------------------------------------------------------------===//
// Setting up
//===----------------------------------------------------------------------===//

class PTO_QueueSetupOp<string mnemonic> : PTO_Op<mnemonic, [QueueSetup,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  string semantics = "";
  code syntaxDefinitions = "";

  let description = semantics # "\n    **Pipe:** none. **Ordering:** it adds none.\n";
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &effects) {
      getQueueSetupEffects(effects);
    }
  }] # syntaxDefinitions;
}

def PTO_ReserveBufferOp : PTO_QueueSetupOp<"reserve_buffer"> {
  let summary = "Reserves on-chip space for a queue";
  let semantics = [{
    It stands in the consumer's function. `name` pairs the two ends of a queue
    that has a handle. `size`, `location`, `auto` and `base` have no effect:
    slots never overlap the program's own tiles.

    ```mlir
    %buffer = pto.reserve_buffer {name = "q", size = 8192, location = <vec>, auto = true} -> i32
    ```
  }];
  let results = (outs AnyType:$result);
  let hasCustomAssemblyFormat = 1;
}

def PTO_ImportReservedBufferOp : PTO_QueueSetupOp<"import_reserved_buffer"> {
  let summary = "Names space that another function reserved";
  let semantics = [{
    It stands in the producer's function.

    ```mlir
    %buffer = pto.import_reserved_buffer {name = "q", peer_func = @vector} -> i32
    ```
  }];
  let results = (outs AnyType:$result);
  let assemblyFormat = "attr-dict `->` type($result)";
}

def PTO_SetFftsOp : PTO_QueueSetupOp<"set_ffts"> {
  let summary = "Names the memory of cross-core signals";
  let semantics = [{
    The operand is a parameter of the kernel, such as a `memref<256xi64>`. A
    launch passes it as a pointer, and nothing reads it.
  }];
  let arguments = (ins AnyType:$memory);
  let assemblyFormat = "$memory attr-dict `:` type($memory)";
}

// An op of the form `{attributes} (name = %operand : type, ...) -> type`, in
// which the names are optional.
class PTO_InitializePipeOp<string mnemonic> : PTO_QueueSetupOp<mnemonic> {
  let arguments = (ins Variadic<AnyType>:$inputs, StrArrayAttr:$inputNames);
  let results = (outs Optional<PTO_PipeHandle>:$pipe);
  let hasCustomAssemblyFormat = 1;
  let syntaxDefinitions = [{
    ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser,
                                         ::mlir::OperationState &result) {
      return parseInitializePipe(parser, result);
    }
    void $cppClass::print(::mlir::OpAsmPrinter &printer) {
      printInitializePipe(printer, *this, getInputNames());
    }
  }];
}

def PTO_AicInitializePipeOp : PTO_InitializePipeOp<"aic_initialize_pipe"> {
  let summary = "Opens the cube core's end of a queue";
  let semantics = [{
    The ends pair by `id`, which is 0 if absent, and by direction. `dir_mask` is
    1 for cube to vector, 2 for vector to cube, and 3 for a queue each way. A
    queue has `slot_num` slots of `slot_size` bytes: by default 8, or 4 each way.
    Both ends must agree on all three. `nosplit` and `local_slot_num` have no
    effect, and the memory that the operands name is never touched.

    ```mlir
    pto.aic_initialize_pipe {id = 3, dir_mask = 1, slot_size = 1024}
        (gm_slot_buffer = %slots : !pto.ptr<f32>, c2v_consumer_buf = %buffer : i32,
         v2c_consumer_buf = %zero : i32)
    ```
  }];
}

def PTO_AivInitializePipeOp : PTO_InitializePipeOp<"aiv_initialize_pipe"> {
  let summary = "Opens a vector core's end of a queue";
  let semantics = "\n    As for `pto.aic_initialize_pipe`.\n";
}

def PTO_InitializeL2G2LPipeOp : PTO_InitializePipeOp<"initialize_l2g2l_pipe"> {
  let summary = "Opens either end of a queue and returns its handle";
  let semantics = [{
    The ends pair by their buffer, which one reserves and the other imports.
    The attributes are those of `pto.aic_initialize_pipe`, without `id`;
    `flag_base` has no effect.

    ```mlir
    %queue = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 1024, slot_num = 8}
        (%slots : !pto.ptr<f32>, %buffer : i32) -> !pto.pipe
    ```
  }];
}

//===----------------------------------------------------------------------===//
// Pushing, popping and freeing
//===----------------------------------------------------------------------===//

class PTO_SlotOp<string mnemonic, list<Trait> traits> : PTO_Op<mnemonic, traits> {
  let arguments = (ins Variadic<AnyType>:$inputs);
  let results = (outs Optional<AnyType>:$result);
  let assemblyFormat = [{
    (`(` $inputs^ `:` type($inputs) `)`)? attr-dict (`->` type($result)^)?
  }];
}

// An empty `direction` means that the op takes a handle.
class PTO_QueueOp<string mnemonic, string action, string direction,
                  list<Trait> traits = []>
    : PTO_SlotOp<mnemonic, !listconcat(traits, [QueueOpInterface,
        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>])> {
  string semantics = "";
  string pipeDoc = "none";
  string orderingDoc = "";
  code declarations = "";

  let description = semantics # "\n    **Pipe:** " # pipeDoc #
                    ". **Ordering:** " # orderingDoc # "\n";
  let extraClassDeclaration =
      "QueueAction getAction() { return QueueAction::" # action # "; }\n" #
      "std::optional<QueueDirection> getNamedDirection() { return " #
      !if(!empty(direction), "std::nullopt", "QueueDirection::" # direction) #
      "; }\n" # declarations;
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &effects) {
      getQueueEffects(*this, effects);
    }
  }];
}

class PTO_TransferOp<string mnemonic, string action, string direction>
    : PTO_QueueOp<mnemonic, action, direction,
                  [PipeOpInterface, FootprintOpInterface]> {
  let declarations = [{
    Pipe getPipe() { return detail::getTransferPipe(*this); }
    void getAccesses(::llvm::SmallVectorImpl<Access> &accesses) {
      detail::getTransferAccesses(*this, accesses);
    }
  }];
}

class PTO_PushOp<string mnemonic, string direction>
    : PTO_TransferOp<mnemonic, "Push", direction> {
  let pipeDoc = "FIX from `acc`, MTE3 from `vec`";
  let orderingDoc = "it reads its tile like any op of that pipe, and waits until "
                    "every consumer has freed the slot.";
}

class PTO_PopOp<string mnemonic, string direction>
    : PTO_TransferOp<mnemonic, "Pop", direction> {
  let pipeDoc = "MTE2";
  let orderingDoc = "it waits for the matching push of every producer, and writes "
                    "its tile like any op of that pipe.";
}

class PTO_FreeOp<string mnemonic, string direction>
    : PTO_QueueOp<mnemonic, "Free", direction> {
  let orderingDoc = "it takes effect after this core's earlier ops on the "
                    "popped tile, and all that pipe S has waited for.";
}

def PTO_TPushToAivOp : PTO_PushOp<"tpush_to_aiv", "CubeToVector"> {
  let summary = "Sends an `acc` tile to the vector cores";
  let semantics = [{
    The whole tile goes into the next slot of queue `id`, whatever its valid
    region. With `split = 1` each vector core gets half of the rows, core 0 the
    upper half; with `split = 0` each gets a copy. All ops of a queue have the
    same `split`.

    ```mlir
    pto.tpush_to_aiv(%product : !pto.tile_buf<acc, 32x64xf32>) {id = 3, split = 1}
    ```
  }];
}

def PTO_TPushToAicOp : PTO_PushOp<"tpush_to_aic", "VectorToCube"> {
  let summary = "Sends a `vec` tile to the cube core";
  let semantics = [{
    With `split = 1` each vector core gives half of the rows, core 0 the upper
    half. With `split = 0` both push, and core 0's tile is kept.
  }];
}

def PTO_TPopFromAicOp : PTO_PopOp<"tpop_from_aic", "CubeToVector"> {
  let summary = "Receives a `vec` tile from the cube core";
  let semantics = [{
    The result is the next slot of queue `id`, which may be used until it is
    freed. Element `[r, c]` and its type are kept, whatever the layouts. A `?`
    in the result's valid shape is the whole extent.

    ```mlir
    %half = pto.tpop_from_aic {id = 3, split = 1} -> !pto.tile_buf<vec, 16x64xf32>
    ```
  }];
}

def PTO_TPopFromAivOp : PTO_PopOp<"tpop_from_aiv", "VectorToCube"> {
  let summary = "Receives a `mat` tile from the vector cores";
  let semantics = "\n    As for `pto.tpop_from_aic`.\n";
}

def PTO_TFreeFromAicOp : PTO_FreeOp<"tfree_from_aic", "CubeToVector"> {
  let summary = "Returns a slot to the cube core";
  let semantics = "\n    That is the oldest slot that this core holds in queue `id`.\n";
}

def PTO_TFreeFromAivOp : PTO_FreeOp<"tfree_from_aiv", "VectorToCube"> {
  let summary = "Returns a slot to the vector cores";
  let semantics = "\n    As for `pto.tfree_from_aic`.\n";
}

def PTO_TPushOp : PTO_PushOp<"tpush", ""> {
  let summary = "Sends a tile through a queue's handle";
  let semantics = [{
    As for `pto.tpush_to_aiv` on the cube core, and `pto.tpush_to_aic` on a
    vector core.

    ```mlir
    pto.tpush(%product, %queue : !pto.tile_buf<acc, 32x64xf32>, !pto.pipe) {split = 1}
    ```
  }];
}

def PTO_TPopOp : PTO_PopOp<"tpop", ""> {
  let summary = "Receives a tile through a queue's handle";
  let semantics = [{
    The next slot is copied into the whole of the program's own tile, which may
    be kept after the slot is freed.

    ```mlir
    pto.tpop(%half, %queue : !pto.tile_buf<vec, 16x64xf32>, !pto.pipe) {split = 1}
    ```
  }];
}

def PTO_TFreeOp : PTO_FreeOp<"tfree", ""> {
  let summary = "Returns a slot through a queue's handle";
  let semantics = "\n    That is the oldest slot that this core holds in the queue.\n";
}

class PTO_TAllocOp<string mnemonic, string text>
    : PTO_SlotOp<mnemonic, [ParseOnly]> {
  let summary = text;
  let description = [{
    It belongs to queues whose slots are views of GM. Those are read and
    printed, but cannot be checked, run or compiled.

    **Pipe:** not modelled. **Ordering:** not modelled.
  }];
}

def PTO_TAllocToAivOp
    : PTO_TAllocOp<"talloc_to_aiv", "Takes a free slot to the vector cores">;
def PTO_TAllocToAicOp
    : PTO_TAllocOp<"talloc_to_aic", "Takes a free slot to the cube core">;

#endif // PTO_DIALECT_PTO_IR_CROSSCOREOPS_TD
