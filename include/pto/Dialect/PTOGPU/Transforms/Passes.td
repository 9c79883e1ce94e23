//===- Passes.td - Passes on the ptogpu dialect ------------*- tablegen -*-===//

#ifndef PTO_DIALECT_PTOGPU_TRANSFORMS_PASSES_TD
#define PTO_DIALECT_PTOGPU_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class PTOGPU_Pass<string name> : Pass<name> {
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::ptogpu::PTOGPUDialect",
                           "::mlir::scf::SCFDialect"];
}

def Simplify : PTOGPU_Pass<"ptogpu-simplify"> {
  let summary = "Canonicalize, using what is known of integers and loops";
  let description = [{
    Runs upstream's canonicalization, CSE and hoisting, and also

    - folds what the ranges and remainders of integers decide;
    - rewrites loop-carried counters and toggles in terms of the induction
      variable;
    - turns "multiply on the first trip, accumulate on the others" into a loop
      that starts from zero;
    - lets a product that is added to a running total start from that total;
    - drops a branch whose two sides do the same.
  }];
}

def PromoteBuffers : PTOGPU_Pass<"ptogpu-promote-buffers"> {
  let summary = "Keep tiles in registers wherever aliasing allows";
  let description = [{
    A read becomes the value last written to the same place in the same shape,
    if no write under another name can have come between. Writes that no
    remaining read can see are deleted. A place in a `staging` buffer that is
    used that way gets a buffer of its own instead. What is left is split into
    the smallest buffers that keep the overlaps.
  }];
}

def FormCopies : PTOGPU_Pass<"ptogpu-form-copies"> {
  let summary = "Fill buffers straight from global memory";
  let description = [{
    Turns staging buffers so that their rows run as those in global memory do,
    and joins a load with its write into a `ptogpu.copy`. Where every read of a
    buffer sees one particular write, each write gets its own buffer, which
    lives no longer than it must.
  }];
}

def SliceLargeTiles : PTOGPU_Pass<"ptogpu-slice-large-tiles"> {
  let summary = "Fetch slices of tiles that do not fit in LDS";
  let description = [{
    While the buffers exceed the LDS, the largest buffer that is only filled
    from global memory is removed. The kernel keeps the *window* that
    each fill would have copied, and each read copies the part that it needs.
    This applies only if no store can change that memory in between.
  }];
}

def AssignLayouts : PTOGPU_Pass<"ptogpu-assign-layouts"> {
  let summary = "Give every tile a layout";
  let description = [{
    Tiles that meet in elementwise ops share a layout. It comes from a matrix
    product if there is one, so that an epilogue stays in the accumulator's
    registers, and otherwise gives each lane 16 adjacent bytes. Where two
    layouts meet, a `ptogpu.convert_layout` is inserted.
  }];
}

def CoalesceEpilogueStores : PTOGPU_Pass<"pto-coalesce-epilogue-stores"> {
  let summary = "Widen the stores of register tiles to 16 bytes a lane";
  let description = [{
    Works in two steps, each proved from the layout and the window's strides.

    1. It exchanges the operands of the matrix products that feed a store, if
       that makes a lane's values adjacent in memory. On a chip without swap
       instructions it also interleaves the first operand's rows.
    2. It has the store exchange lane bits 4 and 5 with register bits until a
       lane holds 16 bytes.

    Where a step cannot be proved, the store stays correct and narrower. Tiles
    must have layouts, from `ptogpu-assign-layouts` or `ptogpu.wrap`.
  }];
  let options = [
    Option<"exchangeOperands", "exchange-operands", "bool", "true",
           "Take the first step">,
    Option<"swapLanes", "swap-lanes", "bool", "true", "Take the second step">,
    Option<"remarks", "remarks", "bool", "false",
           "Say how wide each store is, and why it is not wider">,
  ];
}

def ExchangeThroughLds : PTOGPU_Pass<"ptogpu-exchange-through-lds"> {
  let summary = "Use LDS for what must pass between lanes or waves";
  let description = [{
    A change of layout that moves elements to other lanes becomes a write and a
    read. A reduction across waves becomes one within each wave, one such
    exchange, and one over the partial results.
  }];
}

def ChooseSwizzles : PTOGPU_Pass<"ptogpu-choose-swizzles"> {
  let summary = "Swizzle buffers against bank conflicts";
  let description = [{
    For each buffer whose arrangement cannot be observed, searches for the
    swizzle with the fewest conflicts over all of its reads and writes.
  }];
}

def PipelineLoops : PTOGPU_Pass<"ptogpu-pipeline-loops"> {
  let summary = "Copy the next trip's tiles while this trip multiplies";
  let description = [{
    In an innermost loop with a matrix product, a buffer that each trip fills
    anew gets two slots, if the LDS has room, and its copy moves one trip ahead.
    A workgroup that has the LDS to itself takes three slots where they fit.
  }];
}

def PeelLastTrip : PTOGPU_Pass<"ptogpu-peel-last-trip"> {
  let summary = "Move a pipelined loop's last trip next to the store after it";
  let description = [{
    Applies to a loop that copies ahead, only adds a product, and is not known
    to be long. `ptogpu-schedule-mfma` can then store each accumulator as it is
    finished. If the loop has no trip, the buffers are cleared and the peeled
    trip adds nothing.
  }];
}

def SplitLoops : PTOGPU_Pass<"ptogpu-split-loops"> {
  let summary = "Split off the trips of a loop that meet no edge";
  let description = [{
    An innermost loop with copies and a matrix product becomes a *steady* loop
    and a copy of the original for the remaining trips. In the steady loop,
    guards such as "not the last trip" are true, branches on `i % k` are
    unrolled away, and each copy is `direct`: its masks and addresses do not
    change, and one scalar advances it.
  }];
}

def AllocateLds : PTOGPU_Pass<"ptogpu-allocate-lds"> {
  let summary = "Give each buffer an address";
  let description = [{
    Buffers that are never live together share bytes. If they still do not fit,
    the error lists them.
  }];
}

def InsertBarriers : PTOGPU_Pass<"ptogpu-insert-barriers"> {
  let summary = "Derive waits and barriers from memory effects";
  let description = [{
    Puts a `ptogpu.barrier` between any two accesses to the same LDS or global
    memory of which one writes, unless one lane makes both. A copy stays in
    flight until an access conflicts with it, and the barrier then lets later
    copies continue. Buffers must have addresses.
  }];
}

#endif // PTO_DIALECT_PTOGPU_TRANSFORMS_PASSES_TD
