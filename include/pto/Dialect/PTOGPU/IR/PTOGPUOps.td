//===- PTOGPUOps.td - Ops of the ptogpu dialect ------------*- tablegen -*-===//

#ifndef PTO_DIALECT_PTOGPU_IR_PTOGPUOPS_TD
#define PTO_DIALECT_PTOGPU_IR_PTOGPUOPS_TD

include "mlir/Dialect/Arith/IR/ArithBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "pto/Dialect/PTOGPU/IR/PTOGPUBase.td"

class PTOGPU_Op<string mnemonic, list<Trait> traits = []>
    : Op<PTOGPU_Dialect, mnemonic, traits>;

// Global memory is the default resource, which other dialects' ops use too.
def PTOGPU_Lds : Resource<"::mlir::ptogpu::LdsResource">;

def PTOGPU_Scalar : AnyTypeOf<[AnySignlessInteger, AnyFloat]>;
def PTOGPU_Dim : ConfinedAttr<I32Attr, [IntMinValue<0>, IntMaxValue<1>]>;

class PTOGPU_ElementOf<string tile, string scalar> : TypesMatchWith<
    "the scalar has the tile's element type", tile, scalar,
    "::llvm::cast<::mlir::ShapedType>($_self).getElementType()">;

//===----------------------------------------------------------------------===//
// Global memory
//===----------------------------------------------------------------------===//

def PTOGPU_WindowOp : PTOGPU_Op<"window", [Pure]> {
  let summary = "Names a rectangle of a matrix in global memory";
  let description = [{
    Element `[r, c]` of a tile goes with element `origin + [r, c]` of a matrix
    that starts `offset` elements after `base`. It *exists* if `[r, c]` is below
    `extent` and the matrix index is inside `shape`. Accesses are wide where the
    column stride is the constant 1.

    A window may *pick* its rows (`axis` 0) or columns by `indices`, one row of
    `i64`. Position `i` along that axis then goes with
    `origin + indices[i / run] + i % run`. With `each`, the indices have the
    type of the tile but for their elements, and pick a column for each.

    `rowsInside` and `colsInside` promise that the rows, or columns, of its tile
    that are below `extent` are inside `shape`.

    A window with a `skew` of P bytes has its rows fetched in whole segments of
    memory. A row's *head* is what it has before the first such segment, in
    whole lanes of 16 bytes. Of every P bytes of a tile's row, the first so many
    are *early*: they go with those P bytes further on. The extent counts them
    there. Only copies and streams can take such a window, and only if direct
    loads reach it and its rows end with a lane.

    ```mlir
    %w = ptogpu.window %c[%zero] shape [%m, %n] strides [%ldc, %one]
        origin [%row, %col] extent [%rows, %cols] : !llvm.ptr<1>
    ```
  }];
  let arguments = (ins AnyType:$base, Index:$offset,
      Index:$rows, Index:$cols, Index:$rowStride, Index:$colStride,
      Index:$firstRow, Index:$firstCol, Index:$height, Index:$width,
      Optional<PTOGPU_Tile>:$indices,
      DefaultValuedOptionalAttr<PTOGPU_Dim, "0">:$axis,
      DefaultValuedOptionalAttr<ConfinedAttr<I32Attr, [IntPositive]>, "1">:$run,
      UnitAttr:$each, UnitAttr:$rowsInside, UnitAttr:$colsInside,
      OptionalAttr<ConfinedAttr<I32Attr, [IntMinValue<64>]>>:$skew);
  let results = (outs PTOGPU_Window:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$base, "::mlir::Value":$offset,
        "::mlir::ValueRange":$shape, "::mlir::ValueRange":$strides,
        "::mlir::ValueRange":$origin, "::mlir::ValueRange":$extent)>
  ];
  let assemblyFormat = [{
    $base `[` $offset `]` `shape` ` ` `[` $rows `,` $cols `]`
    `strides` ` ` `[` $rowStride `,` $colStride `]`
    `origin` ` ` `[` $firstRow `,` $firstCol `]`
    `extent` ` ` `[` $height `,` $width `]`
    (`picks` `(` $indices^ `:` type($indices) `)`)? attr-dict `:` type($base)
  }];
  let extraClassDeclaration = [{
    static constexpr int64_t kSegmentBytes = 64;

    ::mlir::OperandRange getShape() { return getOperands().slice(2, 2); }
    ::mlir::OperandRange getStrides() { return getOperands().slice(4, 2); }
    ::mlir::OperandRange getOrigin() { return getOperands().slice(6, 2); }
    ::mlir::OperandRange getExtent() { return getOperands().slice(8, 2); }
    ::mlir::MutableOperandRange getOriginMutable() {
      return ::mlir::MutableOperandRange(*this, 6, 2);
    }
    ::mlir::MutableOperandRange getExtentMutable() {
      return ::mlir::MutableOperandRange(*this, 8, 2);
    }

    bool isInside(unsigned dim) {
      return dim ? getColsInside() : getRowsInside();
    }
    bool picks(unsigned dim) { return getIndices() && getAxis() == dim; }
    void pick(::mlir::Value indices, unsigned axis, unsigned run);
  }];
  let hasVerifier = 1;
}

defvar WindowAccessor = "WindowOp getWindowOp();";
// `source` is empty, or has what is `direct`, and then may have an edge.
defvar SourceAccessors = [{
  Value getDirect() { return getSource().empty() ? Value() : getSource()[0]; }
  Value getIsCut() { return getSource().size() > 1 ? getSource()[1] : Value(); }
  ValueRange getEdge() { return getSource().drop_front(2); }
}];

def PTOGPU_LoadOp : PTOGPU_Op<"load"> {
  let summary = "Loads a tile from global memory";
  let description = [{
    Elements that do not exist in the window are zero.

    A stream may be `direct`: its window is then that many columns further on,
    one descriptor reaches it, and no row ends within a lane's 16 bytes. It may
    meet an `edge` as a copy does, which only cuts its columns.
  }];
  let arguments = (ins Arg<PTOGPU_Window, "", [MemRead]>:$window,
                       Variadic<AnyTypeOf<[I1, I32]>>:$source);
  let results = (outs PTOGPU_Tile:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$window), [{
      build($_builder, $_state, type, window, /*source=*/{});
    }]>
  ];
  let assemblyFormat = [{
    $window `` custom<Source>($source, type($source)) attr-dict
    `:` type($result)
  }];
  let extraClassDeclaration = !strconcat(WindowAccessor, SourceAccessors);
  let hasVerifier = 1;
}

def PTOGPU_HeadsOp : PTOGPU_Op<"heads"> {
  let summary = "Loads the heads of the rows of a skewed window";
  let description = [{
    Each row of the result starts with its head, and is zero after that.

    ```mlir
    %h = ptogpu.heads %w : tensor<128x64xi8, #layout>
    ```
  }];
  let arguments = (ins Arg<PTOGPU_Window, "", [MemRead]>:$window);
  let results = (outs PTOGPU_Tile:$result);
  let assemblyFormat = "$window attr-dict `:` type($result)";
  let extraClassDeclaration = WindowAccessor;
  let hasVerifier = 1;
}

def PTOGPU_StoreOp : PTOGPU_Op<"store"> {
  let summary = "Stores a tile to global memory";
  let description = [{
    Stores each element that exists in the window, once. A lane stores adjacent
    elements together, 16 bytes at most. To make more of them adjacent, each
    lane bit in `swaps` is first exchanged with a register bit;
    `pto-coalesce-epilogue-stores` chooses them.

    ```mlir
    ptogpu.store %tile, %w swaps [4] : tensor<128x128xbf16, #layout>
    ```
  }];
  let arguments = (ins PTOGPU_Tile:$value,
                       Arg<PTOGPU_Window, "", [MemWrite]>:$window,
                       DefaultValuedOptionalAttr<DenseI32ArrayAttr, "{}">:$swaps);
  let assemblyFormat = [{
    $value `,` $window (`swaps` $swaps^)? attr-dict `:` type($value)
  }];
  let extraClassDeclaration = WindowAccessor;
  let hasVerifier = 1;
}

def PTOGPU_AtomicOp : PTOGPU_Op<"atomic"> {
  let summary = "Combines a tile with global memory, element by element";
  let description = [{
    Updates each element that exists in the window, once and atomically.

    ```mlir
    ptogpu.atomic addf %tile, %w : tensor<32x128xf32>
    ```
  }];
  let arguments = (ins AtomicRMWKindAttr:$kind, PTOGPU_Tile:$value,
                       Arg<PTOGPU_Window, "", [MemRead, MemWrite]>:$window);
  let assemblyFormat = "$kind $value `,` $window attr-dict `:` type($value)";
  let extraClassDeclaration = WindowAccessor;
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// LDS
//===----------------------------------------------------------------------===//

def PTOGPU_AllocOp : PTOGPU_Op<"alloc"> {
  let summary = "Makes a buffer with unspecified contents";
  let description = [{
    `ptogpu-promote-buffers` moves what it can to registers, but leaves a
    `staging` buffer in LDS. An `unbounded` buffer is addressed by offsets with
    no known limit, so it takes all the LDS that is left. `address` is the place
    that `ptogpu-allocate-lds` chose.
  }];
  let arguments = (ins ConfinedAttr<I64Attr,
                           [IntNonNegative, IntMaxValue<0x10000000000>]>:$bytes,
                       UnitAttr:$staging, UnitAttr:$unbounded,
                       OptionalAttr<I32Attr>:$address);
  let results = (outs Res<PTOGPU_Buffer, "", [MemAlloc<PTOGPU_Lds>]>:$result);
  let builders = [
    OpBuilder<(ins "int64_t":$bytes, CArg<"bool", "false">:$staging), [{
      build($_builder, $_state, $_builder.getType<BufferType>(), bytes, staging,
            /*unbounded=*/false, /*address=*/nullptr);
    }]>
  ];
  let assemblyFormat = [{
    $bytes oilist(`staging` $staging | `unbounded` $unbounded | `at` $address)
    attr-dict
  }];
}

def PTOGPU_ViewOp : PTOGPU_Op<"view", [Pure]> {
  let summary = "Names the matrix at a byte offset of a buffer";
  let description = [{
    With a `fold`, the view can only be read. A read's origin and elements are
    then counted in the folded matrix, and its bound in the view.
  }];
  let arguments = (ins PTOGPU_Buffer:$buffer, Index:$offset,
                       OptionalAttr<PTOGPU_FoldAttr>:$fold);
  let results = (outs PTOGPU_View:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$buffer,
                   "::mlir::Value":$offset), [{
      build($_builder, $_state, type, buffer, offset, /*fold=*/nullptr);
    }]>
  ];
  let hasVerifier = 1;
  let assemblyFormat = [{
    $buffer `[` $offset `]` attr-dict `:` qualified(type($result))
  }];
  let extraClassDeclaration = [{
    AllocOp getAlloc() { return getBuffer().getDefiningOp<AllocOp>(); }
  }];
}

defvar ViewAccessor = "ViewOp getViewOp();";

def PTOGPU_ReadOp : PTOGPU_Op<"read", [SameVariadicOperandSize]> {
  let summary = "Reads a tile from a buffer";
  let description = [{
    `result[r, c] = view[origin + [r, c]]` where that index is below `bound`,
    and is unspecified elsewhere. The tile lies inside the view, unless it is
    marked `overhang`.

    ```mlir
    %t = ptogpu.read %v[%row, %col] below [%rows, %cols]
        : !ptogpu.view<128x64xbf16> -> tensor<128x32xbf16>
    ```
  }];
  let arguments = (ins Arg<PTOGPU_View, "", [MemRead<PTOGPU_Lds>]>:$view,
                       Variadic<Index>:$origin, Variadic<Index>:$bound,
                       UnitAttr:$overhang);
  let results = (outs PTOGPU_Tile:$result);
  let assemblyFormat = [{
    $view `[` $origin `]` `below` ` ` `[` $bound `]` (`overhang` $overhang^)?
    attr-dict `:` qualified(type($view)) `->` type($result)
  }];
  let extraClassDeclaration = ViewAccessor;
  let hasVerifier = 1;
}

def PTOGPU_WriteOp : PTOGPU_Op<"write", [AttrSizedOperandSegments]> {
  let summary = "Writes a tile to a buffer";
  let description = [{
    `view[origin + [r, c]] = value[r, c]` where that index is below `bound`,
    which is at most the view's shape, and where `mask`, a tile of `i1`, is set.
  }];
  let arguments = (ins PTOGPU_Tile:$value,
                       Arg<PTOGPU_View, "", [MemWrite<PTOGPU_Lds>]>:$view,
                       Variadic<Index>:$origin, Variadic<Index>:$bound,
                       Optional<PTOGPU_Tile>:$mask);
  let assemblyFormat = [{
    $value `,` $view `[` $origin `]` `below` ` ` `[` $bound `]`
    (`where` `(` $mask^ `:` type($mask) `)`)? attr-dict `:`
    type($value) `,` qualified(type($view))
  }];
  let extraClassDeclaration = ViewAccessor;
  let hasVerifier = 1;
}

def PTOGPU_ReadAtOp : PTOGPU_Op<"read_at"> {
  let summary = "Reads each element from a place of its own in a buffer";
  let description = [{
    `result[r, c]` is element number `positions[r, c]` of the view, counted row
    by row, if that is in the view and below `bound`. Otherwise it is
    unspecified, and nothing outside the view is read. The view has no swizzle.

    ```mlir
    %t = ptogpu.read_at %v[%at] below [%rows, %cols]
        : !ptogpu.view<4x64xf16>, tensor<2x48xi32> -> tensor<2x48xf16>
    ```
  }];
  let arguments = (ins Arg<PTOGPU_View, "", [MemRead<PTOGPU_Lds>]>:$view,
                       PTOGPU_Tile:$positions, Variadic<Index>:$bound);
  let results = (outs PTOGPU_Tile:$result);
  let assemblyFormat = [{
    $view `[` $positions `]` `below` ` ` `[` $bound `]` attr-dict `:`
    qualified(type($view)) `,` type($positions) `->` type($result)
  }];
  let hasVerifier = 1;
}

def PTOGPU_WriteAtOp : PTOGPU_Op<"write_at"> {
  let summary = "Writes each element to a place of its own in a buffer";
  let description = [{
    Element number `positions[r, c]` of the view, if it has one, becomes
    `value[r, c]`. Of equal positions any one wins. The view has no swizzle.
  }];
  let arguments = (ins PTOGPU_Tile:$value,
                       Arg<PTOGPU_View, "", [MemWrite<PTOGPU_Lds>]>:$view,
                       PTOGPU_Tile:$positions);
  let assemblyFormat = [{
    $value `,` $view `[` $positions `]` attr-dict `:` type($value) `,`
    qualified(type($view)) `,` type($positions)
  }];
  let hasVerifier = 1;
}

// Stored generic text lists the sizes of exactly these four groups of operands.
def PTOGPU_CopyOp : PTOGPU_Op<"copy", [AttrSizedOperandSegments]> {
  let summary = "Starts to copy a window into a buffer";
  let description = [{
    As a load of the view's shape and a write below `bound`, but it takes no
    registers and stays in flight until a barrier waits for it.

    It uses direct-to-LDS loads if the window turns out to allow them. With
    `direct`, the window is known to, and the source is that many bytes further
    on. So a loop can advance through a matrix with one scalar.

    Such a copy may meet an `edge`. If the flag is set, only so many rows and
    columns exist. In a loop, neither number grows, and a flag that is set stays
    so. Where a row ends within a lane, that lane gets the row's last bytes, and
    so holds its own too far up. The same copy marked `ptogpu.ends` loads
    nothing, and shifts them into place.

    No offset leads from one picked row to another. So a copy names the `band`
    of those that it takes, and each band has as many rows as its view. Its `part`
    is its bound, and then that number.

    ```mlir
    ptogpu.copy %w, %v below [%c64, %c64] direct %bytes
        edge %isCut [%rows, %cols] : !ptogpu.view<64x64xbf16>
    ```
  }];
  let arguments = (ins Arg<PTOGPU_Window, "", [MemRead]>:$window,
                       Arg<PTOGPU_View, "", [MemWrite<PTOGPU_Lds>]>:$view,
                       Variadic<Index>:$part,
                       Variadic<AnyTypeOf<[I1, I32]>>:$source);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$window, "::mlir::Value":$view,
                   "::mlir::ValueRange":$bound), [{
      build($_builder, $_state, window, view, bound, /*source=*/{});
    }]>
  ];
  let assemblyFormat = [{
    $window `,` $view `below` custom<Part>($part)
    `` custom<Source>($source, type($source)) attr-dict
    `:` qualified(type($view))
  }];
  let extraClassDeclaration = !strconcat(WindowAccessor, ViewAccessor,
                                         SourceAccessors, [{
    ::mlir::OperandRange getBound() { return getPart().take_front(2); }
    ::mlir::MutableOperandRange getBoundMutable() {
      return getPartMutable().slice(0, 2);
    }
    Value getBand() { return getPart().size() > 2 ? getPart()[2] : Value(); }
    bool getEnds();
  }]);
  let hasVerifier = 1;
}

def PTOGPU_BarrierOp : PTOGPU_Op<"barrier"> {
  let summary = "Waits for earlier accesses of all waves";
  let description = [{
    Waits for every read and write of LDS, and puts earlier loads and stores
    before later ones. With `leaving N`, it also waits for all but the last N
    copy, load and store instructions of each wave.
  }];
  let arguments = (ins OptionalAttr<ConfinedAttr<I32Attr,
      [IntNonNegative]>>:$leaving);
  let assemblyFormat = "(`leaving` $leaving^)? attr-dict";
}

//===----------------------------------------------------------------------===//
// Software pipelines
//===----------------------------------------------------------------------===//

def PTOGPU_SlotOp : PTOGPU_Op<"slot", [Pure]> {
  let summary = "The byte offset of a slot in a ring of equal tiles";
  let description = [{
    `start + position % count * bytes`, with `position` read as unsigned. As an
    op of its own it survives simplification, so that `ptogpu-insert-barriers`
    can tell the slots of different trips apart.

    ```mlir
    %offset = ptogpu.slot %trip of 3 x 8192 from 0
    ```
  }];
  let arguments = (ins Index:$position,
      ConfinedAttr<I32Attr, [IntMinValue<1>, IntMaxValue<64>]>:$count,
      ConfinedAttr<I32Attr, [IntPositive]>:$bytes,
      ConfinedAttr<I32Attr, [IntNonNegative]>:$start);
  let results = (outs Index:$result);
  let assemblyFormat = [{
    $position `of` $count `x` $bytes `from` $start attr-dict
  }];
}

def PTOGPU_HasTripOp : PTOGPU_Op<"has_trip", [Pure]> {
  let summary = "Whether a loop has a trip so many steps after a position";
  let description = [{
    `position + ahead * step < upper` for a positive `step`, with signed numbers
    that never overflow. It guards what a pipelined loop does for later trips,
    and so tells the passes after it on which trips that happens.

    ```mlir
    %more = ptogpu.has_trip %k + 2 x %step below %end
    ```
  }];
  let arguments = (ins Index:$position,
      ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<64>]>:$ahead,
      Index:$step, Index:$upper);
  let results = (outs I1:$result);
  let assemblyFormat = [{
    $position `+` $ahead `x` $step `below` $upper attr-dict
  }];
}

//===----------------------------------------------------------------------===//
// Tiles in registers
//===----------------------------------------------------------------------===//

def PTOGPU_MmaOp : PTOGPU_Op<"mma",
    [Pure, SameVariadicOperandSize, AllTypesMatch<["acc", "result"]>]> {
  let summary = "Adds a matrix product to a tile";
  let description = [{
    Sums over the first `depth` values of k. With scales, one for 32 values of
    k, a factor of `i8` holds two `f4E2M1FN` values in each byte.

    The attributes tell `ptogpu-assign-layouts` how to use the hardware: `size`
    is 16 or 32; `exchanged` passes `rhs` as the first operand of each MFMA, so
    that a lane gets four adjacent columns instead of rows; and `interleave`
    permutes that operand so that it gets that many times four.

    ```mlir
    %d = ptogpu.mma %a, %b, %c depth %k {exchanged}
        : tensor<128x64xbf16>, tensor<64x128xbf16> -> tensor<128x128xf32>
    ```
  }];
  let arguments = (ins PTOGPU_Tile:$lhs, PTOGPU_Tile:$rhs, PTOGPU_Tile:$acc,
      Index:$depth, Optional<PTOGPU_Tile>:$lhsScale,
      Optional<PTOGPU_Tile>:$rhsScale,
      DefaultValuedOptionalAttr<I32Attr, "16">:$size, UnitAttr:$exchanged,
      DefaultValuedOptionalAttr<I32Attr, "1">:$interleave);
  let results = (outs PTOGPU_Tile:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `,` $acc `depth` $depth
    (`scales` `(` $lhsScale^ `:` type($lhsScale) `,` $rhsScale `:`
     type($rhsScale) `)`)?
    attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)
  }];
  let extraClassDeclaration = [{
    /// The values of k that share a scale.
    static constexpr int64_t kScaleBlock = 32;

    bool isScaled() { return static_cast<bool>(getLhsScale()); }
    /// Side 0 is `lhs` and side 1 is `rhs`. K runs along dimension `1 - side`.
    TileValue getFactor(unsigned side) { return side ? getRhs() : getLhs(); }
    TileValue getScale(unsigned side) {
      return side ? getRhsScale() : getLhsScale();
    }
    /// The values of k in one element of a factor.
    int64_t getPacking(unsigned side);
    /// The values of k that both factors hold.
    int64_t getK();
  }];
  let hasVerifier = 1;
}

def PTOGPU_UndefinedOp : PTOGPU_Op<"undefined", [Pure]> {
  let summary = "A tile of unspecified, but ordinary, values";
  let results = (outs PTOGPU_Tile:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def PTOGPU_SplatOp
    : PTOGPU_Op<"splat", [Pure, PTOGPU_ElementOf<"result", "value">]> {
  let summary = "A tile with one value everywhere";
  let arguments = (ins PTOGPU_Scalar:$value);
  let results = (outs PTOGPU_Tile:$result);
  let assemblyFormat = "$value attr-dict `:` type($result)";
}

def PTOGPU_IotaOp : PTOGPU_Op<"iota", [Pure]> {
  let summary = "An `i32` tile of each element's row (0) or column (1)";
  let arguments = (ins PTOGPU_Dim:$dim);
  let results = (outs PTOGPU_Tile:$result);
  let assemblyFormat = "$dim attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def PTOGPU_TriangleOp : PTOGPU_Op<"triangle", [Pure]> {
  let summary = "An `i1` tile of whether `column - row <= diagonal`";
  let arguments = (ins Index:$diagonal);
  let results = (outs PTOGPU_Tile:$result);
  let assemblyFormat = "$diagonal attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def PTOGPU_ExtractOp
    : PTOGPU_Op<"extract", [Pure, PTOGPU_ElementOf<"source", "result">]> {
  let summary = "The element of a 1x1 tile";
  let arguments = (ins PTOGPU_Tile:$source);
  let results = (outs PTOGPU_Scalar:$result);
  let assemblyFormat = "$source attr-dict `:` type($source)";
  let hasVerifier = 1;
}

def PTOGPU_WrapOp : PTOGPU_Op<"wrap", [Pure]> {
  let summary = "Makes a tile of the values that each lane holds";
  let description = [{
    The elements of the operands, in order, are the registers of the result's
    layout. The operands, unlike other values, differ from lane to lane.

    ```mlir
    %t = ptogpu.wrap %x, %y : vector<4xf32>, vector<4xf32>
        -> tensor<16x32xf32, #layout>
    ```
  }];
  let arguments = (ins Variadic<FixedVectorOfRank<[1]>>:$parts);
  let results = (outs PTOGPU_Tile:$result);
  let assemblyFormat = "$parts attr-dict `:` type($parts) `->` type($result)";
  let hasVerifier = 1;
}

def PTOGPU_MergeOp : PTOGPU_Op<"merge",
    [Pure, AllTypesMatch<["inside", "outside", "result"]>]> {
  let summary = "One tile below a row and a column, and another elsewhere";
  let arguments = (ins PTOGPU_Tile:$inside, PTOGPU_Tile:$outside, Index:$rows,
                       Index:$cols);
  let results = (outs PTOGPU_Tile:$result);
  let assemblyFormat = [{
    $inside `below` ` ` `[` $rows `,` $cols `]` `else` $outside attr-dict `:`
    type($result)
  }];
  let hasFolder = 1;
}

class PTOGPU_RearrangeOp<string mnemonic>
    : PTOGPU_Op<mnemonic, [Pure, SameOperandsAndResultElementType]> {
  let arguments = (ins PTOGPU_Tile:$source);
  let results = (outs PTOGPU_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def PTOGPU_TransposeOp : PTOGPU_RearrangeOp<"transpose"> {
  let summary = "Exchanges rows and columns, in the layout too: it moves nothing";
  let builders = [OpBuilder<(ins "::mlir::Value":$source)>];
}

def PTOGPU_BroadcastOp : PTOGPU_RearrangeOp<"broadcast"> {
  let summary = "Repeats a tile of one row, or of one column";
  let extraClassDeclaration = [{
    /// The dimension that grows.
    unsigned getDim();
  }];
}

def PTOGPU_ConvertLayoutOp : PTOGPU_RearrangeOp<"convert_layout"> {
  let summary = "The same tile in another layout";
}

def PTOGPU_TakeOp : PTOGPU_Op<"take",
    [Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Hands a loaded tile to its product";
  let description = [{
    The result is the source, or the matrix that a `fold` makes of it, in the
    same registers. All of the source counts as used, so that a wait can count
    on every instruction of its load.

    ```mlir
    %factor = ptogpu.take %t : tensor<512x64xbf16> -> tensor<512x64xbf16>
    ```
  }];
  let arguments = (ins PTOGPU_Tile:$source, OptionalAttr<PTOGPU_FoldAttr>:$fold);
  let results = (outs PTOGPU_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def PTOGPU_UnskewOp : PTOGPU_Op<"unskew", [Pure,
    AllTypesMatch<["source", "result"]>, AllTypesMatch<["heads", "nextHeads"]>,
    AllElementTypesMatch<["source", "heads"]>]> {
  let summary = "Puts the early bytes of a skewed tile in their places";
  let description = [{
    The source comes from `window`, or from one whole segments to its right.
    Its early bytes each move on by the skew. So `heads` fills the first places,
    and the last bytes become the heads of the next tile to the right. Nothing
    changes lanes.

    ```mlir
    %whole, %next = ptogpu.unskew %t, %h, %w
        : tensor<128x128xi8, #factor>, tensor<128x64xi8, #head>
    ```
  }];
  let arguments = (ins PTOGPU_Tile:$source, PTOGPU_Tile:$heads,
                       PTOGPU_Window:$window);
  let results = (outs PTOGPU_Tile:$result, PTOGPU_Tile:$nextHeads);
  let assemblyFormat = [{
    $source `,` $heads `,` $window attr-dict `:` type($source) `,` type($heads)
  }];
  let extraClassDeclaration = WindowAccessor;
  let hasVerifier = 1;
}

def PTOGPU_RepackOp : PTOGPU_Op<"repack", [Pure]> {
  let summary = "The bits of each row, as elements of another width";
  let description = [{
    Elements are little-endian. A lane holds the same bits before and after.

    ```mlir
    %pairs = ptogpu.repack %t : tensor<8x64xf16> -> tensor<8x32xi32>
    ```
  }];
  let arguments = (ins PTOGPU_Tile:$source);
  let results = (outs PTOGPU_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def PTOGPU_ReduceOp : PTOGPU_Op<"reduce",
    [Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Combines the first `count` elements along a dimension";
  let description = [{
    The result has extent 1 along `dim`. Or, as a first step, it has one element
    for each of the waves along `dim`, which combines what that wave holds.

    ```mlir
    %sums = ptogpu.reduce addf %t along 1 count %n
        : tensor<16x64xf32> -> tensor<16x1xf32>
    ```
  }];
  let arguments = (ins AtomicRMWKindAttr:$kind, PTOGPU_Tile:$source,
                       PTOGPU_Dim:$dim, Index:$count);
  let results = (outs PTOGPU_Tile:$result);
  let assemblyFormat = [{
    $kind $source `along` $dim `count` $count attr-dict `:` type($source) `->`
    type($result)
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// MX formats
//===----------------------------------------------------------------------===//

def PTOGPU_QuantizeOp : PTOGPU_Op<"quantize", [Pure]> {
  let summary = "The MX elements and scales of a tile";
  let description = [{
    As `pto.tquant.mx`. Scales are `i8`, and an element of `i8` holds two
    `f4E2M1FN` values. A lane holds both values of a pair, and a wave all 32 of
    a block.

    ```mlir
    %q, %s = ptogpu.quantize %x
        : tensor<4x512xbf16> -> tensor<4x256xi8>, tensor<4x16xi8>
    ```
  }];
  let arguments = (ins PTOGPU_Tile:$values);
  let results = (outs PTOGPU_Tile:$elements, PTOGPU_Tile:$scales);
  let assemblyFormat = [{
    $values attr-dict `:` type($values) `->` type($elements) `,` type($scales)
  }];
  let hasVerifier = 1;
}

def PTOGPU_DequantizeOp : PTOGPU_Op<"dequantize", [Pure]> {
  let summary = "The inverse of `ptogpu.quantize`";
  let arguments = (ins PTOGPU_Tile:$elements, PTOGPU_Tile:$scales);
  let results = (outs PTOGPU_Tile:$values);
  let assemblyFormat = [{
    $elements `,` $scales attr-dict `:` type($elements) `,` type($scales) `->`
    type($values)
  }];
  let hasVerifier = 1;
}

#endif // PTO_DIALECT_PTOGPU_IR_PTOGPUOPS_TD
