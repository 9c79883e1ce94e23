//===- ViewOps.td - Views, allocation and program structure ---------------===//

#ifndef PTO_DIALECT_PTO_IR_VIEWOPS_TD
#define PTO_DIALECT_PTO_IR_VIEWOPS_TD

include "mlir/IR/OpAsmInterface.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/InferIntRangeInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/ViewLikeInterface.td"
include "pto/Dialect/PTO/IR/HandleInterface.td"
include "pto/Dialect/PTO/IR/PTOOpBase.td"

// An op that names memory or computes a value, and runs on no pipe.
class PTO_NamingOp<string mnemonic, list<Trait> traits>
    : PTO_Op<mnemonic, traits> {
  string semantics = "";
  let description = semantics #
      "\n    **Pipe:** none. **Ordering:** none, since it moves no data.\n";
}

// One whose result prints as `%name`.
class PTO_NamedResultOp<string mnemonic, string name, list<Trait> traits>
    : PTO_NamingOp<mnemonic, !listconcat(traits, [
        DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>])> {
  code definitions = "";
  let extraClassDefinition = [{
    void $cppClass::getAsmResultNames(::mlir::OpAsmSetValueNameFn setName) {
      setName(getResult(), "}] # name # [{");
    }
  }] # definitions;
}

class PTO_HandleOp<string mnemonic, string name, list<Trait> traits>
    : PTO_NamedResultOp<mnemonic, name, !listconcat(traits, [PTO_MakesHandle])>;

// One that names bytes of its first operand.
class PTO_ViewOp<string mnemonic, string name, list<Trait> traits>
    : PTO_HandleOp<mnemonic, name, !listconcat(traits, [ViewLikeOpInterface])> {
  code declarations = "";
  let extraClassDeclaration = [{
    ::mlir::Value getViewSource() { return getOperation()->getOperand(0); }
  }] # declarations;
}

//===----------------------------------------------------------------------===//
// Pointers and views of GM
//===----------------------------------------------------------------------===//

def PTO_AddPtrOp : PTO_ViewOp<"addptr", "ptr",
    [NoMemoryEffect, DeclareOpInterfaceMethods<ConditionallySpeculatable>,
     AllTypesMatch<["ptr", "result"]>]> {
  let summary = "Advances a pointer by a number of elements";
  let semantics = [{
    The offset is signed. For 4-bit elements it must be even.

    ```mlir
    %q = pto.addptr %p, %n : !pto.ptr<f16> -> !pto.ptr<f16>
    ```
  }];
  let arguments = (ins PTO_Ptr:$ptr, Index:$offset);
  let results = (outs PTO_Ptr:$result);
  let assemblyFormat = [{
    $ptr `,` $offset attr-dict `:` custom<PtrTypes>(type($ptr), type($result))
  }];
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}

// It is no view, since an integer source names no memory.
def PTO_CastPtrOp : PTO_HandleOp<"castptr", "ptr", [Pure]> {
  let summary = "Makes a pointer from an on-chip address or another pointer";
  let semantics = [{
    An integer is a byte address in the result's space, which cannot be GM. It
    names the same bytes as an `addr` of `pto.alloc_tile`. A pointer keeps its
    address and space, and changes its element type.

    ```mlir
    %u = pto.castptr %address : i64 -> !pto.ptr<f32, ub>
    ```
  }];
  let arguments = (ins AnyTypeOf<[PTO_Integer, PTO_Ptr]>:$source);
  let results = (outs PTO_Ptr:$result);
  let assemblyFormat = [{
    $source attr-dict `:` type($source) `->` qualified(type($result))
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
}

def PTO_MakeTensorViewOp : PTO_ViewOp<"make_tensor_view", "view",
    [Pure, SameVariadicOperandSize]> {
  let summary = "Describes a strided tensor in GM";
  let semantics = [{
    Element `[i, j, ...]` lies `i * strides[0] + j * strides[1] + ...` elements
    after `ptr`. The shape bounds every access through the view. Strides alone
    decide addresses, so the boxed layouts `nz`, `mx_a_zz` and `mx_b_nn` cannot
    be verified, compiled or run. With `f4E2M1FN` an element is four bits, and
    even offsets are low nibbles.

    ```mlir
    %v = pto.make_tensor_view %p, shape = [%m, %n], strides = [%n, %one]
        : !pto.tensor_view<?x?xf16>
    ```
  }];
  let arguments = (ins PTO_GmPtr:$ptr, Variadic<Index>:$shape,
                       Variadic<Index>:$strides,
                       OptionalAttr<PTO_ViewLayoutAttr>:$layout);
  let results = (outs PTO_TensorView:$result);
  let builders = [OpBuilder<(ins "Value":$ptr, "ValueRange":$shape,
                                 "ValueRange":$strides)>];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def PTO_PartitionViewOp : PTO_ViewOp<"partition_view", "window",
    [Pure, SameVariadicOperandSize]> {
  let summary = "Selects a window of a tensor view";
  let semantics = [{
    The window may overhang the view on any side; see `pto.tload`. Without a
    result type, it is derived from the constants among `sizes`.

    ```mlir
    %w = pto.partition_view %v, offsets = [%i, %j], sizes = [%h, %l]
        : !pto.tensor_view<?x?xf16> -> !pto.partition_tensor_view<16x64xf16>
    ```
  }];
  let arguments = (ins PTO_TensorView:$source, Variadic<Index>:$offsets,
                       Variadic<Index>:$sizes);
  let results = (outs PTO_PartitionView:$result);
  let builders = [OpBuilder<(ins "Value":$source, "ValueRange":$offsets,
                                 "ValueRange":$sizes)>];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

class PTO_AllocOp<string mnemonic, string name, Type type>
    : PTO_HandleOp<mnemonic, name, [AttrSizedOperandSegments,
        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let arguments = (ins Optional<I64>:$addr, Optional<Index>:$validRow,
                       Optional<Index>:$validCol);
  let results = (outs type:$result);
  let builders = [
    OpBuilder<(ins "Type":$type, CArg<"Value", "{}">:$addr), [{
      build($_builder, $_state, type, addr, Value(), Value());
    }]>
  ];
  let definitions = [{
    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &effects) {
      getAllocationEffects(*this, getAddr(), effects);
    }
  }];
  let assemblyFormat = [{
    oilist(`addr` `=` $addr | `valid_row` `=` $validRow
           | `valid_col` `=` $validCol)
    attr-dict `:` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def PTO_AllocTileOp : PTO_AllocOp<"alloc_tile", "tile", PTO_Tile> {
  let summary = "Makes a tile";
  let semantics = [{
    Without `addr`, the tile has bytes of its own with unspecified contents. In
    a loop it names the same bytes on every trip, so hazards between trips
    count, but its contents do not carry over. With `addr`, a byte offset in
    the tile's space, it is only a name for those bytes, whose contents stay.

    `valid_row` and `valid_col` give the extents that are `?` in the type, and
    are clamped to the tile. A `?` with no operand is the full extent.

    ```mlir
    %t = pto.alloc_tile addr = %a valid_col = %n
        : !pto.tile_buf<vec, 8x64xf32, valid=8x?>
    ```
  }];
  let hasCanonicalizeMethod = 1;
}

def PTO_AllocMultiTileOp
    : PTO_AllocOp<"alloc_multi_tile", "ring", PTO_MultiTile> {
  let summary = "Makes a ring of tiles";
  let semantics = [{
    Each slot is like the result of `pto.alloc_tile`. With `addr`, the slots
    follow each other without gaps.

    ```mlir
    %ring = pto.alloc_multi_tile : !pto.multi_tile_buf<!tile, count=2>
    ```
  }];
}

// The result is a handle of its own, which takes the source's valid shape as it
// is when the op runs. So where `pto.set_validshape` could tell the difference,
// the op is not pure.
class PTO_TileAliasOp<string mnemonic, string name, list<Trait> traits>
    : PTO_ViewOp<mnemonic, name, !listconcat(traits, [
        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>])> {
  let results = (outs PTO_Tile:$result);
  let hasVerifier = 1;
  let definitions = [{
    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &effects) {
      getTileAliasEffects(*this, effects);
    }
  }];
}

def PTO_MultiTileGetOp
    : PTO_TileAliasOp<"multi_tile_get", "slot", [AlwaysSpeculatable]> {
  let summary = "Selects a slot of a ring";
  let semantics = [{
    The slot is taken as unsigned, modulo the ring's count.

    ```mlir
    %t = pto.multi_tile_get %ring[%i] : !pto.multi_tile_buf<!tile, count=2> -> !tile
    ```
  }];
  let arguments = (ins PTO_MultiTile:$source, Index:$slot);
  let builders = [OpBuilder<(ins "Value":$source, "Value":$slot)>];
  let assemblyFormat = [{
    $source `[` $slot `]` attr-dict `:` qualified(type($source)) `->`
    qualified(type($result))
  }];
}

def PTO_SubviewOp : PTO_TileAliasOp<"subview", "subview",
    [DeclareOpInterfaceMethods<ConditionallySpeculatable>,
     SameVariadicOperandSize]> {
  let summary = "Names a rectangle of a tile";
  let semantics = [{
    Element `[r, c]` of the result is element `[row + r, col + c]` of the
    source, so the result keeps the source's pitch. The rectangle must lie
    inside the source.

    A valid extent that the result type gives as a number is that number. A `?`
    is the operand of the `valid` clause, clamped to the result, or without one
    `clamp(source's valid extent - offset, 0, size)`.

    `pto.subset` is another spelling. Without a result type, it is derived.
    Where that gives a number and the offset is not a constant, tile ops,
    subviews and reshapes may also write the type with `?`.

    ```mlir
    %s = pto.subview %t[%i, %j] sizes [16, 32] valid [%h, %l] : !whole -> !part
    ```
  }];
  let arguments = (ins PTO_Tile:$source, Index:$row, Index:$col,
                       Optional<Index>:$validRow, Optional<Index>:$validCol);
  let builders = [OpBuilder<(ins "Value":$source, "Value":$row, "Value":$col,
                                 "int64_t":$rows, "int64_t":$cols)>];
  let hasCustomAssemblyFormat = 1;
  let hasFolder = 1;
}

def PTO_TReshapeOp
    : PTO_TileAliasOp<"treshape", "reshaped", [AlwaysSpeculatable]> {
  let summary = "Names a tile's bytes with another shape or element type";
  let semantics = [{
    The source must be contiguous, and as many bytes as the result. A `?` in
    the result's valid shape is the source's valid extent if the two shapes are
    equal, the source's other valid extent if they are each other's transpose,
    and otherwise the full extent.

    Written with `ins` and `outs`, this is `pto.treshape.copy`.

    ```mlir
    %row = pto.treshape %column : !pto.tile_buf<vec, 16x1xf32, blayout=col_major>
        -> !pto.tile_buf<vec, 1x16xf32>
    ```
  }];
  let arguments = (ins PTO_Tile:$source);
  let hasCustomAssemblyFormat = 1;
  let hasFolder = 1;
  let declarations = [{
    /// The source dimension whose valid extent a `?` in `dim` takes, if any.
    std::optional<unsigned> getValidSourceDim(unsigned dim);
  }];
}

def PTO_SetValidShapeOp : PTO_NamingOp<"set_validshape",
    [PTO_MakesHandle, DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Changes the valid region of a tile handle";
  let semantics = [{
    Later ops on this handle see the new extents, clamped to the tile. Other
    handles to the same bytes keep theirs. Both valid extents must be `?`.

    ```mlir
    pto.set_validshape %t, %rows, %cols : !pto.tile_buf<vec, 8x64xf32, valid=?x?>
    ```
  }];
  let arguments = (ins PTO_Tile:$tile, Index:$validRow, Index:$validCol);
  let assemblyFormat = [{
    $tile `,` $validRow `,` $validCol attr-dict `:` qualified(type($tile))
  }];
  let hasVerifier = 1;
}

def PTO_TileBufAddrOp : PTO_ViewOp<"tile_buf_addr", "ptr", [Pure]> {
  let summary = "Points to the first element of a vec tile";
  let semantics = [{
    Vector code reaches the tile's bytes through the result.

    ```mlir
    %u = pto.tile_buf_addr %t : !pto.tile_buf<vec, 8x64xf32> -> !pto.ptr<f32, ub>
    ```
  }];
  let arguments = (ins PTO_Tile:$source);
  let results = (outs PTO_UbPtr:$result);
  let builders = [OpBuilder<(ins "Value":$source)>];
  let assemblyFormat = [{
    $source attr-dict `:` qualified(type($source)) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Blocks and scopes
//===----------------------------------------------------------------------===//

class PTO_LaunchIdOp<string name, int least, int most, string text, string doc>
    : PTO_NamedResultOp<"get_" # name, name, [Pure,
        DeclareOpInterfaceMethods<InferIntRangeInterface,
                                  ["inferResultRanges"]>]> {
  let summary = text;
  let semantics = "\n    " # doc # "\n";
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict `` custom<ImpliedI64>(type($result))";
  let definitions = [{
    void $cppClass::inferResultRanges(
        ::llvm::ArrayRef<::mlir::ConstantIntRanges>,
        ::mlir::SetIntRangeFn setRange) {
      setRange(getResult(), ::mlir::ConstantIntRanges::fromUnsigned(
          ::llvm::APInt(64, }] # least # "), ::llvm::APInt(64, " # most # [{)));
    }
  }];
}

defvar PTO_MaxBlocks = 2147483647;

def PTO_GetBlockIdxOp : PTO_LaunchIdOp<"block_idx", 0, !sub(PTO_MaxBlocks, 1),
  "This block's index",
  "From 0 to `pto.get_block_num` - 1. Blocks are independent of each other.">;
def PTO_GetBlockNumOp : PTO_LaunchIdOp<"block_num", 1, PTO_MaxBlocks,
  "The number of blocks",
  "The size of the launch, which is at least 1 and below 2^31.">;
def PTO_GetSubblockIdxOp : PTO_LaunchIdOp<"subblock_idx", 0, 1,
  "This vector core's index in its block",
  "0 or 1 in a kernel with queues, where the cube core sees 0; otherwise 0.">;
def PTO_GetSubblockNumOp : PTO_LaunchIdOp<"subblock_num", 1, 2,
  "The number of vector cores in a block",
  "2 in a kernel with queues, and otherwise 1.">;

class PTO_ScopeOp<string mnemonic, string coreKind>
    : PTO_Op<mnemonic, [ScopeOpInterface, RecursiveMemoryEffects,
        NoRegionArguments, SingleBlockImplicitTerminator<"YieldOp">,
        DeclareOpInterfaceMethods<RegionBranchOpInterface>]> {
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$region attr-dict";
  let extraClassDeclaration =
      "std::optional<KernelKind> getCoreKind() { return " # coreKind # "; }";
  let extraClassDefinition = [{
    void $cppClass::getSuccessorRegions(::mlir::RegionBranchPoint point,
        ::llvm::SmallVectorImpl<::mlir::RegionSuccessor> &regions) {
      getScopeSuccessors(*this, point, regions);
    }
  }];
}

class PTO_SectionOp<string kind>
    : PTO_ScopeOp<"section." # !tolower(kind), "KernelKind::" # kind> {
  let summary = "Holds the code of the " # !tolower(kind) # " core";
  let description = [{
    The body runs once and sees the values around it. On the `a2a3` and `a5`
    profiles, cube and vector sections run on different cores, each with its
    own pipes and flags. Elsewhere sections run in program order.

    **Pipe:** none. **Ordering:** it adds none.
  }];
}

def PTO_SectionVectorOp : PTO_SectionOp<"Vector">;
def PTO_SectionCubeOp : PTO_SectionOp<"Cube">;

def PTO_VecScopeOp : PTO_ScopeOp<"vecscope", "std::nullopt"> {
  let summary = "Groups vector ops";
  let description = [{
    The body runs once. Vector ops may also stand outside any scope.

    **Pipe:** none. **Ordering:** it adds none.
  }];
}

def PTO_YieldOp : PTO_NamingOp<"yield", [Pure, Terminator, ReturnLike,
    ParentOneOf<["SectionVectorOp", "SectionCubeOp", "VecScopeOp"]>]> {
  let summary = "Ends a section or a vector scope";
  let semantics = "\n    It is implied, and never printed.\n";
  let assemblyFormat = "attr-dict";
}

#endif // PTO_DIALECT_PTO_IR_VIEWOPS_TD
