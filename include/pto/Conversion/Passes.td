//===- Passes.td - Passes from one dialect to the next -----*- tablegen -*-===//

#ifndef PTO_CONVERSION_PASSES_TD
#define PTO_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def MergeCores : Pass<"pto-merge-cores", "::mlir::ModuleOp"> {
  let summary = "Make one program of the three cores of a kernel with queues";
  let description = [{
    Expects kernels whose queues have no fault. Guarantees kernels without
    queues, calls or flags, whose program order is one schedule of their cores.
    Other kernels are left alone.

    The vector cores become one, which works on tiles of twice the rows where
    both do the same to their halves. Its ops and the cube's are then put in one
    fixed order, in which a pop takes the very tile that was pushed. If no such
    order is found, the cores take turns at run time, and each queue gets a ring
    of all its slots; rings that LDS cannot hold are an error.
  }];
  let options = [
    Option<"chip", "chip", "std::string", "\"gfx950\"", "The target">,
    Option<"remarks", "remarks", "bool", "false",
           "Say whether the order is fixed, and if not, why">,
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::scf::SCFDialect"];
}

def PrepareKernels : Pass<"pto-prepare-kernels", "::mlir::ModuleOp"> {
  let summary = "Leave one flat module of kernels without calls or sections";
  let description = [{
    Expects verified `pto` IR. Guarantees kernels with no calls, and with
    `scf.for`, `scf.if` and `scf.while` as their only regions. It inlines every
    call, deletes the functions that were called, and moves the
    kernels out of nested modules. Sections and vector scopes dissolve, since
    they run in program order, and each `pto.set_validshape` becomes a new
    handle. Affine loops and branches and `scf.forall` become `scf.for` and
    `scf.if`. A `memref` for the signal area becomes a pointer. Recursion is an
    error.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect"];
}

def ConvertPTOToPTOGPU : Pass<"convert-pto-to-ptogpu", "::mlir::ModuleOp"> {
  let summary = "Compile the sequential meaning of prepared kernels to ptogpu";
  let description = [{
    Expects prepared kernels, and guarantees that no `pto` op is left. Every tile
    becomes a buffer, and every op reads its sources from buffers, computes on
    values and writes its destination. Flags, events and barriers are dropped.
    `ptogpu-promote-buffers` then removes most of the buffers.
  }];
  let options = [
    Option<"chip", "chip", "std::string", "\"gfx950\"", "The target">,
    Option<"waves", "waves", "unsigned", "0",
           "Waves in a workgroup; 0 takes `pto.waves`, or chooses by the tiles">,
    Option<"mfma", "mfma", "unsigned", "0",
           "Rows and columns of an MFMA, 16 or 32; 0 takes `pto.mfma`, or chooses">,
  ];
  let dependentDialects = [
    "::mlir::gpu::GPUDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::math::MathDialect", "::mlir::ptogpu::PTOGPUDialect",
    "::mlir::scf::SCFDialect"];
}

def ConvertPTOGPUToROCDL : Pass<"convert-ptogpu-to-rocdl"> {
  let summary = "Rewrite ops on tiles as what each lane does";
  let description = [{
    Expects tiles with layouts, and buffers with addresses. Guarantees `arith`,
    `math`, `scf`, `llvm` and `rocdl` ops on scalars and short vectors in their
    place, and one LDS global for each kernel that needs it. Other ops of the
    function stay, so it may belong to another compiler.
    Lanes and waves are numbered as `known_block_size` implies, and by the
    work-item's x without it.
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
    "::mlir::ROCDL::ROCDLDialect", "::mlir::scf::SCFDialect"];
}

def IsolateRarePaths : Pass<"ptogpu-isolate-rare-paths"> {
  let summary = "Computes the addresses of a rare branch within it";
  let description = [{
    A branch marked `ptogpu.rare`, such as a copy's path for odd windows, repeats
    the integer arithmetic that it shares with the usual path. That path then
    keeps only the kernel's arguments for it, and so spills no registers. A
    `ptogpu.crowded` loop likewise finds its lanes' addresses anew on each trip.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def ScheduleMfma : Pass<"ptogpu-schedule-mfma"> {
  let summary = "Spread LDS reads, loads and arithmetic between MFMAs";
  let description = [{
    Expects a lowered ptogpu kernel, in which `ptogpu-insert-barriers` has
    separated the accesses that conflict. Between two barriers, it follows each
    unit's time by the costs of the chip table. The slots under an MFMA go to the
    read, load or arithmetic that is due first. Arithmetic on pairs is split
    where it runs under one.
    The last MFMAs move past the next barrier, and stores go out as their results
    are ready. Reads move across a barrier that only frees slots.

    In a `ptogpu.steady` loop, the last MFMAs and the arithmetic on their results
    move into the next trip, and the first trip is peeled. MFMAs alone also move on
    into a loop that drains, and into a last trip that follows. Masks at edges are
    applied only on the trips that meet one. The trips before those are unrolled
    once around their rings, so that slots are constants. Loads that a wait leaves
    in flight move after it, but for enough to keep memory busy. Guarantees that
    LLVM keeps that order.
  }];
  let dependentDialects = ["::mlir::ROCDL::ROCDLDialect"];
}

def ConvertKernelsToLLVM : Pass<"ptogpu-convert-kernels-to-llvm",
                                "::mlir::ModuleOp"> {
  let summary = "Finish lowering kernels to the LLVM dialect";
  let description = [{
    Expects lowered ptogpu kernels. Guarantees LLVM and ROCDL ops only, and loops
    that end even if their counter would overflow.
    Narrows 64-bit arithmetic where that is safe, lowers `math` without a device
    library, converts the rest with upstream's patterns, and gives each kernel
    its workgroup size.
  }];
  let dependentDialects = [
    "::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::ROCDL::ROCDLDialect"];
}

#endif // PTO_CONVERSION_PASSES_TD
