//===- TileOps.td - Tile ops that move, rearrange and convert -------------===//

#ifndef PTO_DIALECT_PTO_IR_TILEOPS_TD
#define PTO_DIALECT_PTO_IR_TILEOPS_TD

include "pto/Dialect/PTO/IR/PTOOpBase.td"

//===----------------------------------------------------------------------===//
// Between GM and tiles
//===----------------------------------------------------------------------===//

def PTO_TLoadOp : PTO_TileOp<"tload", "MTE2", (ins PTO_PartitionView:$src)> {
  let summary = "Loads a window of GM into a tile";
  let semantics = [{
    Fills the valid region of a tile in any space but `acc`. Columns run along
    the view's last dimension. Rows run along its leading dimensions, flattened
    row-major by the window's `sizes`. A rank-1 view is one row, or one column
    if the tile has one column and several rows.

    With `row_dims = N`, the first N dimensions make rows and the rest make
    columns, each group flattened so. All sizes but the first of each group must
    then be constants. This reads [pre-shuffled weights](amdgpu.md#shuffled-operands).

    Elements outside the window's `sizes` or the view's shape, negative indices
    included, are not read and load as zero bits.

    Bits are copied as they are. The element types must be equal, or integers
    of one width, or a byte-sized integer and another byte-sized type.

    ```mlir
    %loaded = pto.tload ins(%w : !window) outs(%t : !tile) -> !pto.event
    ```
  }];
  let attributes = (ins OptionalAttr<I64Attr>:$row_dims);
  let hasCustomFootprint = 1;
}

def PTO_TStoreOp : PTO_TileOp<"tstore", "", (ins PTO_Tile:$src), [],
                              /*hasTmp=*/0, PTO_PartitionView> {
  let summary = "Stores a tile to a window of GM";
  let semantics = [{
    Stores the valid region of a `vec`, `mat` or `acc` tile, laid over the
    window as for `pto.tload`. Elements outside the window's `sizes` or the
    view's shape are not stored. From `acc`, elements are converted to the
    view's element type; otherwise the types must agree as for `pto.tload`.

    With `atomic = #pto.atomic<add>`, each element is then added to what is
    there, atomically, also across blocks. The view is of f32, f16, bf16 or i32.
    Each addition rounds to nearest even, or wraps, and their order is
    unspecified. Atomic adds need no order among themselves, and give none.

    ```mlir
    pto.tstore ins(%t : !tile) outs(%w : !window) wait(%computed)
    pto.tstore ins(%t : !tile) outs(%w : !window) {atomic = #pto.atomic<add>}
    ```
  }];
  let attributes = (ins OptionalAttr<I64Attr>:$row_dims,
                        OptionalAttr<PTO_AtomicKindAttr>:$atomic);
  let pipeDoc = "FIX from `acc`, otherwise MTE3";
  let hasCustomFootprint = 1;
  let declarations = [{
    /// Whether values are converted, as opposed to bits being copied.
    bool convertsElements();
  }];
}

//===----------------------------------------------------------------------===//
// Between tiles
//===----------------------------------------------------------------------===//

class PTO_MoveOp<string mnemonic, dag inputs> : PTO_TileOp<mnemonic, "", inputs> {
  let pipeDoc = "FIX from `acc`; otherwise V to `vec`, MTE3 to `mat`, and MTE1 "
                "to the other spaces";
  let declarations = [{
    /// Whether values are converted, as opposed to bits being copied.
    bool convertsElements();
  }];
  let definitions = [{
    Pipe $cppClass::getPipe() {
      return getMovePipe(getSrc().getType(), getDst().getType());
    }
    bool $cppClass::convertsElements() {
      return moveConverts(getSrc().getType(), getDst().getType());
    }
  }];
}

def PTO_TMovOp : PTO_MoveOp<"tmov", (ins PTO_Tile:$src)> {
  let summary = "Copies a tile";
  let semantics = [{
    `dst[r, c] = src[r, c]`, whatever the two layouts.

    | From | To |
    |---|---|
    | `mat` | `left`, `right`, `bias`, `scaling` |
    | `acc` | `vec`, `mat` |
    | `vec` | any space but `acc` |

    Between `vec` tiles of a float and an integer of one width, bits are
    copied; `pto.tcvt` converts those. In any other move from `acc` or `vec`,
    and in one to `bias`, elements are converted to the destination's type.
    Otherwise, and for scales, the types must agree as for `pto.tload`.

    ```mlir
    pto.tmov ins(%staged : !mat) outs(%operand : !left)
    ```
  }];
}

def PTO_TExtractOp
    : PTO_MoveOp<"textract", (ins PTO_Tile:$src, Index:$row, Index:$col)> {
  let summary = "Copies a rectangle out of a tile";
  let semantics = [{
    `dst[r, c] = src[row + r, col + c]`. The rectangle must lie inside the
    source. Spaces and element types are as for `pto.tmov`.

    ```mlir
    pto.textract ins(%panel, %i, %k : !mat, index, index) outs(%a : !left)
    ```
  }];
  let hasCustomFootprint = 1;
}

def PTO_TInsertOp
    : PTO_MoveOp<"tinsert", (ins PTO_Tile:$src, Index:$row, Index:$col)> {
  let summary = "Copies a tile into a rectangle of another";
  let semantics = [{
    `dst[row + r, col + c] = src[r, c]` over the source's valid region; the
    rest of the destination keeps its values. The rectangle must lie inside the
    destination. Spaces and element types are as for `pto.tmov`.

    ```mlir
    pto.tinsert ins(%part, %i, %j : !small, index, index) outs(%whole : !large)
    ```
  }];
  let hasCustomFootprint = 1;
}

def PTO_TReshapeCopyOp : PTO_TileOp<"treshape.copy", "V", (ins PTO_Tile:$src)> {
  let summary = "Copies a tile's bytes into a tile of another shape";
  let semantics = [{
    Copies the whole tile, whatever the valid regions. Both tiles must be
    contiguous, of one size and in one space. It is also spelled
    `pto.treshape ins(...) outs(...)`.
  }];
  let hasCustomFootprint = 1;
}

def PTO_TTransOp : PTO_TileOp<"ttrans", "V", (ins PTO_Tile:$src), [], 1> {
  let summary = "Transposes a tile";
  let semantics = "\n    `dst[r, c] = src[c, r]`, for `vec` tiles.\n";
}

def PTO_TGatherOp : PTO_TileOp<"tgather", "V", (ins PTO_Tile:$src)> {
  let summary = "Keeps the columns that match a pattern";
  let semantics = [{
    `dst[r, c] = src[r, c * period + phase]`, for `vec` tiles. Patterns read
    from the right: `P0101` keeps even columns and `P1010` odd ones; `P0001`,
    `P0010`, `P0100` and `P1000` keep one in four, from column 0, 1, 2 or 3;
    `P1111` keeps all. With a tile of indices in place of the pattern, this is
    `pto.tgather.index`.

    ```mlir
    pto.tgather ins(%x, {maskPattern = #pto.mask_pattern<P0101>} : !wide)
        outs(%even : !half)
    ```
  }];
  let attributes = (ins PTO_MaskPatternAttr:$maskPattern);
  let declarations = [{
    unsigned getPeriod();
    unsigned getPhase();
  }];
  let syntaxDefinitions = "";
}

def PTO_TFillPadOp : PTO_TileOp<"tfillpad", "V", (ins PTO_Tile:$src)> {
  let summary = "Copies a tile and pads it";
  let semantics = [{
    Writes the whole destination, whatever its valid region: `src[r, c]` inside
    the source's valid region, and the destination type's `pad` value outside.
    The maximum and minimum of a float type are its infinities, if it has them.
    Both tiles are `vec`, or both `mat`.
  }];
  let hasCustomFootprint = 1;
  let declarations = [{
    /// The bits of one element of padding.
    ::llvm::APInt getPadBits();
  }];
}

//===----------------------------------------------------------------------===//
// Conversion, comparison and sequences
//===----------------------------------------------------------------------===//

def PTO_TCvtOp : PTO_TileOp<"tcvt", "V", (ins PTO_Tile:$src), [], 1> {
  let summary = "Converts a tile's elements";
  let semantics = [{
    Converts between any two arithmetic types, in `vec` tiles, by the dialect's
    rules for conversions. A value that the destination type holds exactly is
    unchanged. Other values are rounded by `rmode`: `CAST_RINT` or `NONE` (to
    nearest, ties to even), `ROUND` (ties away from zero), `FLOOR`, `CEIL`,
    `TRUNC`, or `ODD` (to the neighbour whose last bit is 1). As in IEEE 754, a
    mode that rounds a value toward zero does not overflow, and nor does `ODD`.

    From a float type to itself, `FLOOR`, `CEIL` and `TRUNC` round to a whole
    number, and the other modes copy.

    ```mlir
    pto.tcvt ins(%x {rmode = #pto<round_mode FLOOR>} : !f32) outs(%y : !i32)
    ```
  }];
  let attributes = (ins
    DefaultValuedOptionalAttr<PTO_RoundModeAttr,
                              "::mlir::pto::RoundMode::NearestEven">:$rmode,
    OptionalAttr<PTO_SaturationModeAttr>:$satmode);
}

def PTO_TCmpOp
    : PTO_TileOp<"tcmp", "V", (ins PTO_Tile:$lhs, PTO_TileOrScalar:$rhs)> {
  let summary = "Compares elements into a packed mask";
  let semantics = [{
    The destination is a `vec` tile of integers of some width `w`, usually 8.
    Bit `c % w` of `dst[r, c / w]` is `lhs[r, c] <cmpMode> rhs[r, c]`, and 0
    outside the valid region of `lhs`. Of the comparisons with NaN, only `ne`
    holds. With a scalar, the op is also spelled `pto.tcmps`.

    ```mlir
    pto.tcmp ins(%a, %b {cmpMode = #pto<cmp lt>} : !tile, !tile) outs(%m : !mask)
    ```
  }];
  let attributes = (ins
    DefaultValuedOptionalAttr<PTO_CmpModeAttr,
                              "::mlir::pto::CmpMode::EQ">:$cmpMode);
}

def PTO_TSelOp : PTO_TileOp<"tsel", "V",
    (ins PTO_Tile:$mask, PTO_Tile:$trueValue, PTO_TileOrScalar:$falseValue),
    [], 1> {
  let summary = "Selects elements by a packed mask";
  let semantics = [{
    `dst[r, c]` is `trueValue[r, c]` where the mask's bit for `[r, c]` is 1,
    and `falseValue[r, c]` elsewhere. Bits are packed as by `pto.tcmp`. With a
    scalar as `falseValue`, the op is also spelled `pto.tsels`.
  }];
}

def PTO_TTriOp : PTO_TileOp<"ttri", "V", (ins PTO_Integer:$diagonal)> {
  let summary = "Fills a triangle of a tile with ones";
  let semantics = [{
    `dst[r, c]` is 1 where `c <= r + diagonal`, or where `c >= r + diagonal` if
    `upper`, and 0 elsewhere. `diagonal` is signed, and the sum does not wrap.
    The destination is a `vec` tile of any arithmetic type. This is a causal
    mask:

    ```mlir
    pto.ttri ins(%diagonal : i32) outs(%ones : !tile)
    pto.tcmps ins(%ones, %zero {cmpMode = #pto<cmp ne>} : !tile, f32) outs(%m : !mask)
    pto.tsels ins(%m, %x, %minus_infinity : !mask, !tile, f32) outs(%x : !tile)
    ```
  }];
  let attributes = (ins DefaultValuedOptionalAttr<BoolAttr, "false">:$upper);
}

def PTO_TCiOp : PTO_TileOp<"tci", "", (ins PTO_Integer:$start), [], 1> {
  let summary = "Fills a tile with a counting sequence";
  let semantics = [{
    `dst[r, c] = start + i`, or `start - i` if `descending`, where `i` is
    `r * valid columns + c`. The destination is a `vec` tile of integers.

    ```mlir
    pto.tci ins(%first {descending = true} : i32) outs(%t : !tile)
    ```
  }];
  let pipeDoc = "S, or V with a `tmp`";
  let attributes = (ins DefaultValuedOptionalAttr<BoolAttr, "false">:$descending);
}

//===----------------------------------------------------------------------===//
// Single elements
//===----------------------------------------------------------------------===//

class PTO_ScalarAccessOp<string mnemonic>
    : PTO_MemoryOp<mnemonic, "S", "Tile", []> {
  let orderingDoc = PTO_TileOrderingDoc;
}

def PTO_TGetValOp : PTO_ScalarAccessOp<"tgetval"> {
  let summary = "Reads one element of a vec tile";
  let semantics = [{
    The index counts elements in the order of the tile's `blayout`, over its
    full shape, and must lie inside it. An integer result is signless.

    ```mlir
    %x = pto.tgetval ins(%t, %i : !tile, index) outs : f32
    ```
  }];
  let arguments = (ins PTO_Tile:$src, Index:$index,
                       Variadic<PTO_Event>:$waitedEvents);
  let results = (outs PTO_Scalar:$value, Optional<PTO_Event>:$event);
}

def PTO_TSetValOp
    : PTO_TileOp<"tsetval", "S", (ins Index:$index, PTO_Scalar:$value)> {
  let summary = "Writes one element of a vec tile";
  let semantics = [{
    The index is as for `pto.tgetval`.

    ```mlir
    pto.tsetval ins(%i, %x : index, f32) outs(%t : !tile)
    ```
  }];
  let hasCustomFootprint = 1;
}

def PTO_LoadScalarOp : PTO_ScalarAccessOp<"load_scalar"> {
  let summary = "Reads one element through a pointer";
  let semantics = [{
    The offset counts elements. The pointer is to GM or UB.

    ```mlir
    %x = pto.load_scalar %p[%i] : !pto.ptr<f32> -> f32
    ```
  }];
  let arguments = (ins PTO_Ptr:$ptr, Index:$offset,
                       Variadic<PTO_Event>:$waitedEvents);
  let results = (outs PTO_Scalar:$value, Optional<PTO_Event>:$event);
}

def PTO_StoreScalarOp : PTO_ScalarAccessOp<"store_scalar"> {
  let summary = "Writes one element through a pointer";
  let semantics = [{
    The offset counts elements. The pointer is to GM or UB.

    ```mlir
    pto.store_scalar %x, %p[%i] : !pto.ptr<f32>, f32
    ```
  }];
  let arguments = (ins PTO_Scalar:$value, PTO_Ptr:$ptr, Index:$offset,
                       Variadic<PTO_Event>:$waitedEvents);
  let results = (outs Optional<PTO_Event>:$event);
}

#endif // PTO_DIALECT_PTO_IR_TILEOPS_TD
