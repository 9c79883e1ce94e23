//===- Passes.td - Passes that check and write synchronization ------------===//

#ifndef PTO_DIALECT_PTO_TRANSFORMS_PASSES_TD
#define PTO_DIALECT_PTO_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

// Runs on a module of any dialect, or on a function that calls no other.
class PTO_SyncPass<string name, list<Option> ownOptions = []> : Pass<name> {
  let options = !listconcat([
    Option<"target", "target", "std::string", "",
           "cpu, a2a3 or a5; by default, what the module names, or else cpu">,
    ListOption<"assumptions", "assume", "std::string",
               "Conditions that every launch meets, such as arg5>=512">,
    Option<"workLimit", "work-limit", "uint64_t",
           "::mlir::pto::OrderingOptions().workLimit",
           "The steps that the analysis may take for each op">,
  ], ownOptions);
}

class PTO_SyncRewrite<string name> : PTO_SyncPass<name> {
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::pto::PTODialect",
                           "::mlir::scf::SCFDialect"];
}

def VerifySync : PTO_SyncPass<"pto-verify-sync", [
    Option<"tileOrder", "tile-order", "::mlir::pto::TileOrder",
           "::mlir::pto::TileOrder::Explicit", "How tile ops are ordered",
           [{::llvm::cl::values(
             clEnumValN(::mlir::pto::TileOrder::Explicit, "explicit",
                        "Every edge must be written"),
             clEnumValN(::mlir::pto::TileOrder::Implicit, "implicit",
                        "Tile ops on the same tile run in program order"))}]>,
    Option<"strict", "strict", "bool", "false", "Make warnings errors">]> {
  let summary = "Prove the synchronization right, or show a path that breaks it";
  let description = [{
    Checks every kernel against the ordering rules, for all arguments and trip
    counts. An error comes with a launch that commits the fault. What can be
    neither proved nor shown is a `[sync-unproven]` warning. The IR is not
    changed.
  }];
}

def VerifyMemory : PTO_SyncPass<"pto-verify-memory", [
    Option<"strict", "strict", "bool", "false", "Make warnings errors">]> {
  let summary = "Check that kernels fit the on-chip memory of a2a3 or a5";
  let description = [{
    A tile or an access that leaves its buffer, a tile or a copy that does not
    start at a multiple of 32 bytes, and live tiles that need more than the
    buffer has, are errors. Where that depends on arguments or data, it is a
    warning, as are scalar stores of different blocks that may share a 64-byte
    line. The IR is not changed.
  }];
}

def InsertSync : PTO_SyncRewrite<"pto-insert-sync"> {
  let summary = "Add the flags and barriers that program order needs";
  let description = [{
    Keeps the synchronization that is there, and adds what is missing, so that
    `pto-verify-sync` accepts the result. Buffer slots get a flag each, so loads
    and computation still overlap. It fails if the program's own flags or queues
    are misused. A dependence between two cores that no queue can order is left
    with a warning.
  }];
}

def EventsToFlags : PTO_SyncRewrite<"pto-events-to-flags"> {
  let summary = "Replace events and tsync by flags";
  let description = [{
    Keeps every dependence that the events and `pto.tsync` ops ordered, and
    nothing else. A race in the input is neither reported nor mended.
  }];
}

def AssignEventIds : PTO_SyncRewrite<"pto-assign-event-ids"> {
  let summary = "Fit symbolic, sparse or large event ids into the profile";
  let description = [{
    Flags that are never set at the same time may share an id. On `a2a3` and
    `a5`, when more than eight flags between two pipes are set at once, the ones
    that cost the least overlap are merged, with a remark.
  }];
}

def RemoveRedundantSync : PTO_SyncRewrite<"pto-remove-redundant-sync"> {
  let summary = "Delete flags and barriers that order nothing needed";
  let description = [{
    Emits a remark for each deletion. A module that `pto-verify-sync` cannot
    prove right is left as it is, and one with a fault is an error.
  }];
}

#endif // PTO_DIALECT_PTO_TRANSFORMS_PASSES_TD
