//===- GlobalOps.td - Gathers from GM, scatters to it, and atomic modes ---===//

#ifndef PTO_DIALECT_PTO_IR_GLOBALOPS_TD
#define PTO_DIALECT_PTO_IR_GLOBALOPS_TD

include "pto/Dialect/PTO/IR/PTOOpBase.td"

defvar PTO_IndexAttributes = (ins OptionalAttr<I64Attr>:$axis,
                                  DefaultValuedOptionalAttr<I64Attr, "1">:$run);

def PTO_MGatherOp : PTO_TileOp<"mgather", "MTE2",
                               (ins PTO_PartitionView:$src, PTO_Tile:$indices)> {
  let summary = "Loads rows, columns or elements of GM by their indices";
  let semantics = [{
    As `pto.tload`, but `indices`, a `vec` tile of `i32`, says what is loaded.

    With `axis`, whole rows (0) or columns (1) of a window of rank 2 are
    gathered, and `indices` is one row or one column. Position `i` along the
    axis is the view's coordinate `offset + indices[i / run] * run + i % run`,
    computed in 64 bits. `run` is 1 by default, and is the page size of a paged
    cache. A position past the window's size, or with no valid index, loads zero
    bits, as does a coordinate outside the view's shape. Indices may repeat.

    Without `axis`, `indices` has the shape of the destination, a `vec` tile.
    `dst[r, c]` is element number `indices[r, c]` of the window, counted row by
    row, or zero if the window or the view has no such element.

    ```mlir
    pto.mgather ins(%w, %pages : !window, !indices) outs(%t : !tile) {axis = 0, run = 16}
    ```
  }];
  let attributes = PTO_IndexAttributes;
  let hasCustomFootprint = 1;
}

def PTO_MScatterOp : PTO_TileOp<"mscatter", "",
    (ins PTO_Tile:$src, PTO_Tile:$indices), [], /*hasTmp=*/0,
    PTO_PartitionView> {
  let summary = "Stores rows, columns or elements to GM by their indices";
  let semantics = [{
    The inverse of `pto.mgather`, from the tiles and with the conversions of
    `pto.tstore`. What that would not read is not stored, so padding needs no
    mask. Of equal indices any one wins, element by element; with `atomic`, as
    for `pto.tstore`, they all add.

    ```mlir
    pto.mscatter ins(%t, %rows : !tile, !indices) outs(%w : !window) {axis = 0}
    ```
  }];
  let pipeDoc = "FIX from `acc`, otherwise MTE3";
  let attributes = !con(PTO_IndexAttributes,
                        (ins OptionalAttr<PTO_AtomicKindAttr>:$atomic));
  let hasCustomFootprint = 1;
  let declarations = [{
    /// Whether values are converted, as opposed to bits being copied.
    bool convertsElements();
  }];
}

//===----------------------------------------------------------------------===//
// Atomic modes
//===----------------------------------------------------------------------===//

class PTO_AtomicModeOp<string name>
    : PTO_Op<"set_atomic_" # name,
             [AtomicModeOpInterface, MemoryEffects<[MemWrite]>]> {
  string semantics = "";
  let description = semantics # [{
    ```mlir
    pto.set_atomic_}] # name # [{

    ```

    **Pipe:** none. **Ordering:** it holds for the stores that follow it in
    program order, which are ordered as plain stores are.
  }];
  let assemblyFormat = "attr-dict";
}

class PTO_AtomicKindOp<string name, string kind> : PTO_AtomicModeOp<name> {
  let summary = "Makes later stores to GM take the atomic " # name;
  let semantics = [{
    Until `pto.set_atomic_none`, each store of a tile and each copy to GM
    combines its elements with what is there, atomically, also across blocks.
    Scalar stores do not.
  }];
  let extraClassDeclaration = "std::optional<AtomicKind> getAtomicKind() "
                              "{ return AtomicKind::" # kind # "; }";
}

def PTO_SetAtomicAddOp : PTO_AtomicKindOp<"add", "Add">;
def PTO_SetAtomicMaxOp : PTO_AtomicKindOp<"max", "Max">;
def PTO_SetAtomicMinOp : PTO_AtomicKindOp<"min", "Min">;

def PTO_SetAtomicNoneOp : PTO_AtomicModeOp<"none"> {
  let summary = "Makes later stores overwrite GM, as they do at first";
}

class PTO_AtomicTypeOp<string name, string type> : PTO_AtomicModeOp<name> {
  let summary = "Makes atomic modes combine elements as " # name;
  let semantics = [{
    Until a type is set, it is that of the destination. A tile must be stored
    to elements as wide as the type, and a copy must move whole, aligned ones.
  }];
  let extraClassDeclaration = "Type getAtomicType() { return Builder("
                              "getContext()).get" # type # "; }";
}

def PTO_SetAtomicF32Op : PTO_AtomicTypeOp<"f32", "F32Type()">;
def PTO_SetAtomicF16Op : PTO_AtomicTypeOp<"f16", "F16Type()">;
def PTO_SetAtomicBF16Op : PTO_AtomicTypeOp<"bf16", "BF16Type()">;
def PTO_SetAtomicS32Op : PTO_AtomicTypeOp<"s32", "IntegerType(32)">;
def PTO_SetAtomicS16Op : PTO_AtomicTypeOp<"s16", "IntegerType(16)">;
def PTO_SetAtomicS8Op : PTO_AtomicTypeOp<"s8", "IntegerType(8)">;

#endif // PTO_DIALECT_PTO_IR_GLOBALOPS_TD
