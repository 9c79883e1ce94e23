//===- Passes.td - Passes on the ptogpu dialect ------------*- tablegen -*-===//

#ifndef PTO_DIALECT_PTOGPU_TRANSFORMS_PASSES_TD
#define PTO_DIALECT_PTOGPU_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class PTOGPU_Pass<string name> : Pass<name> {
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::ptogpu::PTOGPUDialect",
                           "::mlir::scf::SCFDialect"];
}

class Remarks<string what> : Option<"remarks", "remarks", "bool", "false", what>;

def NormalizeLoops : PTOGPU_Pass<"ptogpu-normalize-loops"> {
  let summary = "Make every counted loop a signed `scf.for` over `index`";
  let description = [{
    Expects any loops. Guarantees that these come out *normalized*, which is the
    only form that the later passes optimize:

    - an `scf.for` over a narrower type, signed or unsigned;
    - an unsigned 64-bit `scf.for` whose counter is known to stay below 2^63;
    - an `scf.while` that tests a counter against a fixed limit, upward or
      downward, before its body or after it. The counter must not be able to
      wrap around and go on, except into an endless loop, which then ends.
  }];
}

def WidenIndices : PTOGPU_Pass<"ptogpu-widen-indices"> {
  let summary = "Do scalar integer arithmetic in `index`, and compare with signs";
  let description = [{
    Expects normalized loops. Guarantees that `i64` arithmetic is done in
    `index`, and so is `i32` arithmetic that cannot overflow, but for divisions
    by a run-time number. An unsigned comparison, minimum or maximum of numbers
    that are not negative becomes the signed one. Within a loop, its bound and
    what is left of that are known to be positive.
  }];
}

def PairBranches : PTOGPU_Pass<"ptogpu-pair-branches"> {
  let summary = "Make one branch of two with opposite tests";
  let description = [{
    Expects a simplified kernel. Guarantees that an `scf.if` which follows
    another, and tests the opposite, has become its `else`. The two values of a
    parity count as opposites.
  }];
}

def Simplify : PTOGPU_Pass<"ptogpu-simplify"> {
  let summary = "Canonicalize, using what is known of integers and loops";
  let description = [{
    Expects any kernel, and keeps its meaning where arithmetic wraps around. It
    runs CSE, hoisting and some of upstream's canonicalizations, and also

    - folds what the ranges and remainders of integers decide;
    - rewrites carried counters, flags and toggles in terms of the induction
      variable, in loops with a constant step;
    - ends a loop where a guard around its whole body would stop holding;
    - turns "start the sums on the first trip, add to them on the others" into a
      normalized loop that starts from zero;
    - lets a product that is added to a running total start from that total;
    - in attention, reads the queries before the loop, masks under a branch, and
      shrinks the total before the weights are made;
    - drops the extent of a window, and the depth of a product, if that only
      stops where the matrix does, and the `overhang` of a read that has none;
    - lets a read take all of a buffer that its trip has filled;
    - folds a test of a tile of two constants to the condition that chose them;
    - drops a branch whose two sides do the same.
  }];
}

def FormGathers : PTOGPU_Pass<"ptogpu-form-gathers"> {
  let summary = "Make one access of rows that are loaded or stored one by one";
  let description = [{
    Expects simplified, normalized loops. A loop that only moves the next few
    rows or columns of some buffers, from or to wherever its counter and arrays
    of indices say, becomes a load of those indices and an access of each tile
    through a window that picks. So do four or more such moves that are written
    out. The last runs may be cut short. A loop may skip stores, and rows that
    hold zeros or nothing. Of plain stores to one row only the last is kept, so
    those must be of single rows that cannot overlap. Moves that may merge only if
    arguments do not overlap do so in a `ptogpu.apart` branch. A small load that is
    the same on every trip of a loop then moves before it.
  }];
}

def PromoteBuffers : PTOGPU_Pass<"ptogpu-promote-buffers"> {
  let summary = "Keep tiles in registers wherever aliasing allows";
  let description = [{
    Expects reads and writes without layouts, and leaves other buffers alone.
    A read becomes the value last written to the same place in the same shape,
    if no write under another name can have come between. Types of one width are
    one name. Writes that no remaining read can see are deleted. A place in a
    `staging` buffer that is used that way gets a buffer of its own instead.
    Guarantees that what is left is split into the smallest buffers that keep
    the overlaps.
  }];
  let options = [Remarks<"Say why each tile that stays in LDS does">];
}

def FormCopies : PTOGPU_Pass<"ptogpu-form-copies"> {
  let summary = "Fill buffers straight from global memory";
  let description = [{
    Expects promoted buffers. Turns staging buffers so that their rows run as
    those in global memory do, and joins a load with its write into a
    `ptogpu.copy`, unless a write to that memory may come between, or the load
    can run ahead only in registers. Reads of a buffer that just holds a folded
    matrix go through that fold instead. A small load or gather beside a loop's
    products and copies becomes a copy too, of single numbers only an `f32`. So
    do a mask or a bias of a product's shape, and the loads that a factor is
    converted from. If a buffer just holds that factor, each of its reads converts
    those instead, unless the waves would repeat too much work. Those loads stay
    as they are if LDS cannot hold them even with a shorter step. In a loop a
    buffer is padded to a whole number of direct loads.
    Guarantees that where every read of a buffer sees one particular write, each
    write has its own buffer, which lives no longer than it must.
  }];
}

def FlattenPanels : PTOGPU_Pass<"ptogpu-flatten-panels"> {
  let summary = "Make a plain loop over k of panels that are nested or too large";
  let description = [{
    Expects copies, in a kernel whose buffers exceed the LDS, or in which a short
    loop that copies continues the sums of another. It unrolls such loops, and
    tries the passes up to `ptogpu-regularize-steps` on the result. Guarantees
    that each loop of products then is as that pass leaves it and all buffers
    fit, or else that nothing has changed.
  }];
}

def NarrowTiles : PTOGPU_Pass<"ptogpu-narrow-tiles"> {
  let summary = "Give a kernel with very wide tiles versions for shorter rows";
  let description = [{
    Expects promoted buffers, and no layouts. It applies to a kernel without
    products whose widest tiles have 4,096 columns or more, if the launch alone
    bounds the columns that its stores and reductions take, and no op moves
    anything between columns. Each version has a quarter of the columns of the
    next, down to 1,024.
  }];
  let options = [Remarks<"Say which kernels get such versions">];
}

def SliceLargeTiles : PTOGPU_Pass<"ptogpu-slice-large-tiles"> {
  let summary = "Fetch slices of tiles that do not fit in LDS";
  let description = [{
    Expects copies. While the buffers exceed the LDS, the largest buffer that is
    only filled from global memory is removed. The kernel keeps the *window*
    that each fill would have copied, and each read copies the part that it
    needs; a `ptogpu.read_at` loads its elements one by one. This does not apply
    if the kernel may store to that array in between.
    If it stores to another argument, it is guaranteed to trap rather than to
    store a result of overwritten data.
  }];
  let options = [Remarks<"Say which tiles are sliced">];
}

def InlineShortRows : PTOGPU_Pass<"ptogpu-inline-short-rows"> {
  let summary = "Give a loop over rows a version without loops along them";
  let description = [{
    Expects normalized loops without products. Each inner loop that loads has to
    take 1,024 columns or more at a time, between bounds that the outer loop
    does not change. A copy of the outer loop then runs if each of them has
    exactly one trip, and holds their bodies in their place.
  }];
  let options = [Remarks<"Say which loops get such a version">];
}

def UnrollInnerLoops : PTOGPU_Pass<"ptogpu-unroll-inner-loops"> {
  let summary = "Unroll the loops that multiply a step's tiles slice by slice";
  let description = [{
    Expects constant bounds, no access of global memory and at most 16 products
    in all, inside a loop that copies. Guarantees that the outer loop's body is
    then what it would be with the slices written out.
  }];
}

def SinkPrefetches : PTOGPU_Pass<"ptogpu-sink-prefetches"> {
  let summary = "Make a plain loop of one that loads its factors ahead";
  let description = [{
    Expects normalized loops and copies. In a loop of products whose buffers are
    rings, toggles or chosen by branches on `i % k`, it finds the copy that each
    read sees, and moves that to the read's own trip. `ptogpu-assign-stages` then
    chooses the depth.

    A loop stays as it is unless that works for all of its copies, the copies
    before it are those that earlier trips would have made, and nothing may write
    what they read. Loops in different branches may share those first copies, if
    all of them are made plain. Even so, a trip whose second half runs only if the loop goes
    on becomes two trips.
  }];
}

def RerollFirstTrip : PTOGPU_Pass<"ptogpu-reroll-first-trip"> {
  let summary = "Take a first trip that the author peeled back into its loop";
  let description = [{
    Expects a normalized loop that loads and stores nothing, whose initial values
    are what its body would give one step earlier, from other initial values.
    Guarantees a loop that starts there and has at least one trip.
  }];
}

def AnchorWindows : PTOGPU_Pass<"ptogpu-anchor-windows"> {
  let summary = "Have a loop of products move its windows' origins, not their offsets";
  let description = [{
    Expects a normalized loop with a product, in which the offset of a window
    moves on by the window's own length on each trip. Along that way its matrix
    must be at least as long, or be what is left of a longer one. Guarantees a
    fixed offset, and one matrix for all trips.

    An origin that is an unsigned quotient of a counter which may start below zero
    becomes one that moves by a constant, with the same elements.
  }];
}

def CutMatrices : PTOGPU_Pass<"ptogpu-cut-matrices"> {
  let summary = "End a loop's matrices where its valid shapes run out";
  let description = [{
    Expects a normalized loop with a product, whose windows move by constants. If
    the extent of one, or the depth of the products that take it, is what is left
    of some length, guarantees that its matrix ends there. The extent, and the
    depth if both factors end so, are then constant.
  }];
}

def RegularizeSteps : PTOGPU_Pass<"ptogpu-regularize-steps"> {
  let summary = "Give a loop of products one product a trip, of a depth that suits";
  let description = [{
    Expects a normalized loop without layouts that only adds products to its
    sums, of factors and scales from windows that follow each other along k, with
    only elementwise ops or a dequantization between. It may count down or go
    round, and a trip may take its part in slices, from one buffer or several, and
    through a fold whose blocks lie side by side. Guarantees one whole product for each sum, and
    steps in order. The depth stays if it is a power of two with rows of 128 bytes
    or more, and otherwise becomes one with rows of 128 bytes, or of 64 where
    those do as well. That of a thin MX product is doubled if a factor can then
    skip LDS. Matrices are cut off where the old loop ended, so unless the ops
    between keep zeros, a new depth has to divide the old.
  }];
  let options = [Remarks<"Say which loops change their depth or order">];
}

def ChooseStreams : PTOGPU_Pass<"ptogpu-choose-streams"> {
  let summary = "Decide which factors skip LDS";
  let description = [{
    Expects a normalized loop without layouts that only adds one product to a
    sum, perhaps after vector work on it. Its loads must all be direct copies
    that can run ahead, or be small enough to become such. Marks the
    product `ptogpu.unshared` along its longer side if that side's factor is more
    than memory can have in flight, LDS has no room for three steps, halving them
    would not do as well, and a wave's registers hold its part of that factor
    beside all of the other. To that end it may lower `ptogpu.chosen` waves to
    one for each SIMD. A long step of an MX product is also marked if that makes
    room for a second workgroup.
  }];
}

def HalveSteps : PTOGPU_Pass<"ptogpu-halve-steps"> {
  let summary = "Take half of k on each trip, if LDS cannot hold enough steps";
  let description = [{
    Expects a loop as `ptogpu-regularize-steps` does, with one whole product for
    each sum. Guarantees twice the trips with half the k, as
    often as it takes for a second slot to fit and the MFMAs stay full. Where
    memory sets the pace and would idle with two, it makes room for a third, if
    rows stay a whole segment long.
  }];
}

def AssignLayouts : PTOGPU_Pass<"ptogpu-assign-layouts"> {
  let summary = "Give every tile a layout";
  let description = [{
    Expects any kernel, and replaces the layouts that it has. Tiles that meet in
    elementwise ops share a layout. It comes from a matrix product if there is
    one, so that an epilogue stays in the accumulator's registers, and otherwise
    gives each lane 16 adjacent bytes. Guarantees a layout for every tile, and a
    `ptogpu.convert_layout` where two meet.
  }];
}

def CoalesceEpilogueStores : PTOGPU_Pass<"pto-coalesce-epilogue-stores"> {
  let summary = "Widen the stores of an epilogue to 16 bytes a lane";
  let description = [{
    Expects tiles with layouts, from `ptogpu-assign-layouts` or `ptogpu.wrap`,
    or a kernel in upstream dialects with a known block size, whose layout it
    proves from the addresses. Works in two steps.

    1. It exchanges the operands of the matrix products that feed a store, if
       that makes a lane's values adjacent in memory. For tiles on a chip
       without swap instructions it also interleaves the first operand's rows.
    2. It has the store exchange lane bits 4 and 5 with register bits until a
       lane holds 16 bytes.

    Guarantees that where a step cannot be proved, the store stays correct and
    narrower, and that upstream dialects come out as upstream dialects.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::ROCDL::ROCDLDialect",
                           "::mlir::affine::AffineDialect",
                           "::mlir::gpu::GPUDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::ptogpu::PTOGPUDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
  let options = [
    Option<"exchangeOperands", "exchange-operands", "bool", "true",
           "Take the first step">,
    Option<"swapLanes", "swap-lanes", "bool", "true", "Take the second step">,
    Option<"chip", "chip", "std::string", "",
           "The chip of an upstream kernel that names none; gfx950 by default">,
    Remarks<"Say how wide each store is, and why it is not wider">,
  ];
}

def ExchangeThroughLds : PTOGPU_Pass<"ptogpu-exchange-through-lds"> {
  let summary = "Use LDS for what must pass between lanes or waves";
  let description = [{
    Expects layouts. A change of layout that moves elements to other lanes
    becomes a write and a read. A reduction across waves becomes one within each
    wave, one such exchange, and one over the partial results. Guarantees that
    every `ptogpu.convert_layout` that is left stays within each lane.
  }];
  let options = [Remarks<"Say why each exchange is needed">];
}

def StreamFactors : PTOGPU_Pass<"ptogpu-stream-factors"> {
  let summary = "Load the factor that a wave alone uses into its registers";
  let description = [{
    Expects layouts. Where a product is `ptogpu.unshared`, replaces that factor's
    copy by a load marked `ptogpu.refill`, and its read by a `ptogpu.take`, if
    each instruction can then fetch whole segments, at 16 bytes a lane.
  }];
}

def ChooseSwizzles : PTOGPU_Pass<"ptogpu-choose-swizzles"> {
  let summary = "Swizzle buffers against bank conflicts";
  let description = [{
    Expects layouts. For each buffer whose arrangement cannot be observed,
    searches for the swizzle with the fewest conflicts over all of its reads and
    writes. Guarantees that all views of such a buffer have one swizzle.
  }];
}

def ExplainLoads : PTOGPU_Pass<"ptogpu-explain-loads"> {
  let summary = "Say which path each load takes, and how wide it is";
  let description = [{
    Expects layouts. Guarantees one remark for each load and copy, and changes
    nothing.
  }];
}

def RaisePipelines : PTOGPU_Pass<"ptogpu-raise-pipelines"> {
  let summary = "State a pipeline that the author wrote in the ops of ours";
  let description = [{
    Expects simplified integers. Guarantees that in a loop, an offset that goes
    round a ring by a remainder, a mask or a toggle is a `ptogpu.slot`, and that
    the guard of a copy for a later trip is a `ptogpu.has_trip`. The passes after
    it look for nothing else.
  }];
}

def CheckOverlap : PTOGPU_Pass<"ptogpu-check-overlap"> {
  let summary = "Compare the addresses of arrays before a loop that stores";
  let description = [{
    Expects normalized loops and layouts. If a load could run ahead but for
    arguments that may overlap, a copy of its loop goes into a `ptogpu.apart`
    branch. That runs if there are 12 trips or more, and if what the loop may
    write through one argument lies apart from all that it reaches through
    others. The original gets one stage.

    Each window has to stay in one matrix, or to move by the same amount on each
    trip.
  }];
  let options = [Remarks<"Say which loops check their arrays">];
}

def AssignStages : PTOGPU_Pass<"ptogpu-assign-stages"> {
  let summary = "Decide which loads run ahead of their trip, and how far";
  let description = [{
    Expects normalized loops and layouts. A load can run ahead if its window
    follows from the counter, or from loads whose windows do, and no op of the
    loop, of any dialect, may write what it reads. A loop that holds another loop
    with loads is left to that one.

    | Into | Runs ahead by |
    |---|---|
    | LDS, in a buffer that each trip fills anew | One trip if a second slot fits. If its copies would then land too late, two or three, with as many more slots |
    | The same, without room for those | Two or three trips, for the buffers that a trip can hold in registers: each `ptogpu.refill`s the slot just read |
    | The same, without room even for two | One trip, if enough buffers can refill their only slot |
    | The same, for the first of two products with a reduction between them | Two trips, and that product one |
    | Registers | Up to three trips, as far as a quarter of the registers go; one trip beside a product |
    | Registers, as a `ptogpu.refill` | One trip |
    | Registers, for the window of another | One trip more than any other |

    If a trip of products is too short to cover its copies, the pass estimates the
    cycles of each depth that fits, with and without bands, and takes the least.

    Guarantees `ptogpu.stages` on every `scf.for`, and `ptogpu.stage` on the
    loads that run ahead. A loop with two slots may be `ptogpu.eager`, if memory
    sets its pace. Any other with more slots, refills two trips ahead, a stream or
    bands is `ptogpu.counted`, and `ptogpu.drains` if its copies take as long as
    its products. A copy of rows of up to 32 bytes may get `ptogpu.band`. The
    pass changes nothing else, and keeps stages that are set.
  }];
  let options = [Remarks<"Say how each loop is pipelined, or why it is not">];
}

def SkewRows : PTOGPU_Pass<"ptogpu-skew-rows"> {
  let summary = "Fetch misaligned rows in whole segments of memory";
  let description = [{
    Expects stages and layouts. In a kernel's one loop of products, gives a
    `skew` to the windows of the largest factors, if their rows may start inside
    a segment and memory sets the pace. The loop then carries `ptogpu.heads`, and
    a `ptogpu.unskew` follows each read or take.

    Where only the launch knows whether the pitch needs that and the trips repay
    it, the loop and the rest of its block get a second version. A product with
    MX scales gets none for its pitch.
  }];
  let options = [Remarks<"Say which loops fetch skewed rows, and when">];
}

def PipelineLoops : PTOGPU_Pass<"ptogpu-pipeline-loops"> {
  let summary = "Move loads to the trips that their stages say";
  let description = [{
    Expects stages, and assigns them where there are none. A stage that the
    dependences forbid is an error. Guarantees a prologue with the loads of the
    first trips, a `ptogpu.slot` for each access of a buffer that now has
    several, and a `ptogpu.has_trip` around whatever is done for a later trip.
    Tiles in registers are carried until their trip comes. An eager loop gets a
    barrier after its early copies, which leaves those in flight, and a counted
    loop one at the start of each trip. An early product is carried too.
    Where no copy runs ahead, reads that would crowd the registers follow all of
    the trip's copies, if LDS holds those side by side.
  }];
}

def PeelLastTrip : PTOGPU_Pass<"ptogpu-peel-last-trip"> {
  let summary = "Move a pipelined loop's last trip next to the store after it";
  let description = [{
    Expects a loop that copies only under `ptogpu.has_trip`, otherwise only reads
    and computes, and is not known to be long. Guarantees that the last products are
    in one block with the store, so that `ptogpu-schedule-mfma` can store each
    accumulator as it is finished. Small loads between the loop and the store
    move before that trip. If a loop that only adds products has no
    trip, the buffers are cleared and the peeled trip adds nothing. Other loops
    get a second store for that case.
  }];
}

def SplitLoops : PTOGPU_Pass<"ptogpu-split-loops"> {
  let summary = "Split off the trips of a loop that meet no edge";
  let description = [{
    Expects a normalized loop that is pipelined, or has copies and a product. It
    becomes a loop marked `ptogpu.steady`, and the original for the remaining
    trips. Guarantees that in the steady loop every `ptogpu.has_trip` is true,
    branches on `i % k` and `ptogpu.unroll` are unrolled away, and each copy or
    stream that can be is `direct`: its addresses do not change, and one scalar
    advances it. A copy that runs ahead into an edge, or past the last trip, gets
    an `edge`. The steady loop ends before its own trip meets one, and before any
    integer behind those wraps. If the loop `ptogpu.drains`, the steady trips whose
    farthest copies would be empty get a loop without them. If it is unrolled, the
    windows of its loads and stores are known to be inside. A loop around it is
    marked `ptogpu.crowded` if its tiles take over half of the registers.

    A copy that may go backward moves its window instead. If the loop then starts
    with a short step, that trip takes a copy of the original first.

    If a copy moves down rows that may end within a lane, a `ptogpu.rare` loop of
    direct copies comes before the original. It shifts those ends on each trip.
  }];
}

def AllocateLds : PTOGPU_Pass<"ptogpu-allocate-lds"> {
  let summary = "Give each buffer an address";
  let description = [{
    Expects the final buffers. Guarantees that each has an address, and that two
    share bytes only if they are never live together. If they do not fit, the
    error lists them.
  }];
}

def InsertBarriers : PTOGPU_Pass<"ptogpu-insert-barriers"> {
  let summary = "Derive waits and barriers from memory effects";
  let description = [{
    Expects buffers with addresses. Guarantees a `ptogpu.barrier` between any two
    accesses, by ops of any dialect, to the same LDS or global memory of which
    one writes, unless one lane makes both. Pointer arguments may overlap unless
    one is `llvm.noalias`. A copy stays in flight until an access conflicts with
    it, and the barrier then lets later copies continue.
  }];
}

#endif // PTO_DIALECT_PTOGPU_TRANSFORMS_PASSES_TD
