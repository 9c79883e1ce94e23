//===- MatmulOps.td - Matrix products -------------------------------------===//

#ifndef PTO_DIALECT_PTO_IR_MATMULOPS_TD
#define PTO_DIALECT_PTO_IR_MATMULOPS_TD

include "pto/Dialect/PTO/IR/PTOOpBase.td"

class PTO_MatmulOp<string mnemonic, dag inputs>
    : PTO_TileOp<mnemonic, "M", inputs, [MatmulOpInterface]> {
  let definitions = [{
    ::llvm::LogicalResult $cppClass::verify() { return verifyMatmul(*this); }
  }];
}

defvar PlainFactors = (ins PTO_Tile:$lhs, PTO_Tile:$rhs);
defvar ScaledFactors = (ins PTO_Tile:$lhs, PTO_Tile:$lhsScale, PTO_Tile:$rhs,
                            PTO_Tile:$rhsScale);

def PTO_TMatmulOp : PTO_MatmulOp<"tmatmul", PlainFactors> {
  let summary = "Multiplies two tiles";
  let semantics = [{
    `dst[m, n]` is the sum over `k < K` of `lhs[m, k] * rhs[k, n]`, for a
    `left`, a `right` and an `acc` tile. M and K are the valid extents of `lhs`,
    and N is the valid columns of `rhs`. Elements of the destination's valid
    region beyond M x N become unspecified.

    The factors are both f32, f16, bf16 or i8, or each an 8-bit float. Sums are
    kept in f32, in an unspecified order, or in wrapping i32 for integers.

    ```mlir
    pto.tmatmul ins(%a, %b : !left, !right) outs(%c : !acc)
    ```
  }];
}

def PTO_TMatmulAccOp
    : PTO_MatmulOp<"tmatmul.acc", !con((ins PTO_Tile:$acc), PlainFactors)> {
  let summary = "Adds a product to an accumulator";
  let semantics = [{
    As `pto.tmatmul`, with each sum starting from `acc[m, n]`. `acc` is usually
    the destination itself.
  }];
}

def PTO_TMatmulBiasOp
    : PTO_MatmulOp<"tmatmul.bias", !con(PlainFactors, (ins PTO_Tile:$bias))> {
  let summary = "Adds a product to a row of biases";
  let semantics = [{
    As `pto.tmatmul`, with each sum starting from `bias[0, n]`, converted to
    the destination's element type. `bias` is a `bias` tile.
  }];
}

def PTO_TMatmulMxOp : PTO_MatmulOp<"tmatmul.mx", ScaledFactors> {
  let summary = "Multiplies two block-scaled tiles";
  let semantics = [{
    As `pto.tmatmul`, with each term multiplied by `lhsScale[m, k / 32]` and
    `rhsScale[k / 32, n]`.

    Each factor is `f8E4M3FN`, `f8E5M2`, `f4E2M1FN` or `!pto.f4E2M1x2`. An
    element of the last holds two consecutive `k`. Scales are `scaling` tiles of
    `f8E8M0FNU`, or of bytes with those bits: `s` means 2^(s - 127), and 255
    means NaN.

    ```mlir
    pto.tmatmul.mx ins(%a, %as, %b, %bs : !left, !ls, !right, !rs) outs(%c : !acc)
    ```
  }];
}

def PTO_TMatmulMxAccOp
    : PTO_MatmulOp<"tmatmul.mx.acc", !con((ins PTO_Tile:$acc), ScaledFactors)> {
  let summary = "Adds a block-scaled product to an accumulator";
  let semantics = [{
    As `pto.tmatmul.mx`, with each sum starting from `acc[m, n]`.
  }];
}

def PTO_TMatmulMxBiasOp
    : PTO_MatmulOp<"tmatmul.mx.bias", !con(ScaledFactors, (ins PTO_Tile:$bias))> {
  let summary = "Adds a block-scaled product to a row of biases";
  let semantics = [{
    As `pto.tmatmul.mx`, with each sum starting from `bias[0, n]`.
  }];
}

class PTO_GemvOp<string form, dag inputs> : PTO_MatmulOp<"tgemv" # form, inputs> {
  let summary = "`pto.tmatmul" # form # "` for one row";
  let semantics = "\n    As `pto.tmatmul" # form #
                  "`, with a left factor of one valid row.\n";
  let definitions = [{
    ::llvm::LogicalResult $cppClass::verify() { return verifyGemv(*this); }
  }];
}

def PTO_TGemvOp : PTO_GemvOp<"", PlainFactors>;
def PTO_TGemvAccOp : PTO_GemvOp<".acc", !con((ins PTO_Tile:$acc), PlainFactors)>;
def PTO_TGemvBiasOp
    : PTO_GemvOp<".bias", !con(PlainFactors, (ins PTO_Tile:$bias))>;
def PTO_TGemvMxOp : PTO_GemvOp<".mx", ScaledFactors>;
def PTO_TGemvMxAccOp
    : PTO_GemvOp<".mx.acc", !con((ins PTO_Tile:$acc), ScaledFactors)>;
def PTO_TGemvMxBiasOp
    : PTO_GemvOp<".mx.bias", !con(ScaledFactors, (ins PTO_Tile:$bias))>;

def PTO_TGetScaleAddrOp : PTO_Op<"tget_scale_addr", [Pure]> {
  let summary = "Ties a scale tile to its data tile";
  let description = [{
    Ascend hardware finds scales from the address of their data. Here matmuls
    name their scale tiles, so the op has no effect.

    **Pipe:** none. **Ordering:** none, since it moves no data.
  }];
  let arguments = (ins PTO_Tile:$src, PTO_Tile:$dst);
  let assemblyFormat = [{
    `ins` `(` $src `:` qualified(type($src)) `)`
    `outs` `(` $dst `:` qualified(type($dst)) `)` attr-dict
  }];
}

#endif // PTO_DIALECT_PTO_IR_MATMULOPS_TD
