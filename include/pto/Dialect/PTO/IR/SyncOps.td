//===- SyncOps.td - Flags, events and barriers ----------------------------===//

#ifndef PTO_DIALECT_PTO_IR_SYNCOPS_TD
#define PTO_DIALECT_PTO_IR_SYNCOPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "pto/Dialect/PTO/IR/PTOOpBase.td"

class PTO_SyncOp<string mnemonic, list<Trait> traits = []>
    : PTO_Op<mnemonic, !listconcat(traits,
        [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>])>;

class PTO_FlagOp<string mnemonic, string isSet>
    : PTO_SyncOp<mnemonic, [FlagOpInterface]> {
  let arguments = (ins PTO_PipeAttr:$srcPipe, PTO_PipeAttr:$dstPipe,
                       OptionalAttr<PTO_EventIdAttr>:$eventId,
                       Optional<Index>:$dynamicId);
  let builders = [
    OpBuilder<(ins "Pipe":$srcPipe, "Pipe":$dstPipe, "EventIdAttr":$eventId), [{
      build($_builder, $_state, srcPipe, dstPipe, eventId, ::mlir::Value());
    }]>,
    OpBuilder<(ins "Pipe":$srcPipe, "Pipe":$dstPipe, "unsigned":$slot), [{
      build($_builder, $_state, srcPipe, dstPipe,
            EventIdAttr::get($_builder.getContext(), slot));
    }]>
  ];
  let assemblyFormat = [{
    `` custom<Flag>($srcPipe, $dstPipe, $eventId, $dynamicId) attr-dict
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
  let extraClassDeclaration = "bool isSet() { return " # isSet # "; }";
}

def PTO_SetFlagOp : PTO_FlagOp<"set_flag", "true"> {
  let summary = "Sets a flag once the source pipe has finished its work";
  let description = [{
    A flag is the triple (source pipe, destination pipe, id) and holds one bit.
    On every path its sets and waits must alternate, starting with a set, and
    it must be clear at the end. A pipe that reaches its next set before the
    last was consumed stalls until it is, which orders no data.

    `pto.record_event` and `pto.set_flag_dyn` are other spellings. A pipe may
    be written `"PIPE_V"`, `<PIPE_V>` or `#pto.pipe<PIPE_V>`, or as the kind of
    op that runs on it, such as `#pto.sync_op_type<TVEC>`.

    ```mlir
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    pto.set_flag["PIPE_MTE2", "PIPE_V", %slot]
    ```

    **Pipe:** the source. **Ordering:** all that is on the source pipe before
    the set precedes all that is on the destination pipe after the wait.
  }];
}

def PTO_WaitFlagOp : PTO_FlagOp<"wait_flag", "false"> {
  let summary = "Stalls the destination pipe until a flag is set, and clears it";
  let description = [{
    `pto.wait_event` and `pto.wait_flag_dyn` are other spellings.

    **Pipe:** the destination. **Ordering:** see `pto.set_flag`.
  }];
}

def PTO_BarrierOp : PTO_SyncOp<"barrier"> {
  let summary = "Drains one pipe or all of them";
  let description = [{
    It consumes no flag. `pto.barrier_sync[<TVEC>]` is another spelling.

    ```mlir
    pto.barrier <PIPE_ALL>
    ```

    **Pipe:** the one named. **Ordering:** with `PIPE_ALL`, every earlier op
    precedes every later op. With one pipe it orders that pipe's ops, which
    matters only where hardware overlaps them.
  }];
  let arguments = (ins PTO_PipeAttr:$pipe);
  let assemblyFormat = "custom<BarrierPipe>($pipe) attr-dict";
}

def PTO_MemBarOp : PTO_SyncOp<"mem_bar"> {
  let summary = "Orders vector loads and stores";
  let description = [{
    ```mlir
    pto.mem_bar "VST_VLD"
    ```

    **Pipe:** V. **Ordering:** earlier accesses of the first kind precede later
    ones of the second, where hardware overlaps them. `VV_ALL` orders all.
  }];
  let arguments = (ins PTO_MemBarKindAttr:$kind);
  let assemblyFormat = "custom<MemBarKind>($kind) attr-dict";
}

def PTO_TSyncOp : PTO_SyncOp<"tsync"> {
  let summary = "Waits for tile ops";
  let description = [{
    ```mlir
    pto.tsync
    pto.tsync %a, %b : !tile, !tile
    ```

    **Pipe:** all. **Ordering:** every earlier tile op precedes every later op.
    With operands, only the earlier tile ops that touch those tiles do. It does
    not wait for DMA copies or vector ops.
  }];
  let arguments = (ins Variadic<PTO_Tile>:$tiles);
  let hasCustomAssemblyFormat = 1;
}

def PTO_CompletedEventOp : PTO_Op<"completed_event", [Pure]> {
  let summary = "An event that has already happened";
  let description = [{
    It starts a loop-carried event.

    ```mlir
    %ready = pto.completed_event : !pto.event
    ```

    **Pipe:** none. **Ordering:** waiting for it orders nothing.
  }];
  let results = (outs PTO_Event:$event);
  let assemblyFormat = "attr-dict `:` qualified(type($event))";
}

def PTO_AssumeOp : PTO_SyncOp<"assume"> {
  let summary = "States a condition that the caller guarantees";
  let description = [{
    The verifier ignores paths on which the condition is false, and the
    simulator reports a run on which it is.

    **Pipe:** none. **Ordering:** it adds none.
  }];
  let arguments = (ins I1:$condition);
  let assemblyFormat = "$condition attr-dict";
  let hasCanonicalizeMethod = 1;
}

#endif // PTO_DIALECT_PTO_IR_SYNCOPS_TD
