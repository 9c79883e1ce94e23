//===- BlockScaleOps.td - Block-scaled formats ----------------------------===//

#ifndef PTO_DIALECT_PTO_IR_BLOCKSCALEOPS_TD
#define PTO_DIALECT_PTO_IR_BLOCKSCALEOPS_TD

include "pto/Dialect/PTO/IR/PTOOpBase.td"

def PTO_TQuantMxOp : PTO_MemoryOp<"tquant.mx", "V", "Tile", []> {
  let summary = "Quantizes a tile to an MX format";
  let semantics = [{
    All three tiles are `vec`. `src` is R x C of f32, f16 or bf16, with C a
    multiple of 32. `elements` is R x C of `f8E4M3FN` or `f8E5M2`, or R x C/2 of
    `!pto.f4E2M1x2` with the even column in the low nibble. `scales` is R x C/32
    of `f8E8M0FNU`, or of bytes with those bits.

    Each 32 columns of a row get the scale 2^e, as in the OCP MX specification:
    `e = max(floor(log2(amax)) - emax, -127)`, where `amax` is their largest
    magnitude. Their elements are `src / 2^e`, rounded once to nearest even, and
    saturated.

    | Elements | `emax` | Saturate at |
    |---|---|---|
    | `!pto.f4E2M1x2` | 2 | 6 |
    | `f8E4M3FN` | 8 | 448 |
    | `f8E5M2` | 15 | 57344 |

    Subnormals count, zeros keep their sign, and columns past the source's valid
    region count as +0. A block with a NaN or an infinity gets the scale NaN,
    and unspecified elements.

    ```mlir
    pto.tquant.mx ins(%x : !wide) outs(%q, %s : !pairs, !scales)
    ```
  }];
  let orderingDoc = PTO_TileOrderingDoc;
  let arguments = (ins PTO_Tile:$src, PTO_Tile:$elements, PTO_Tile:$scales,
                       Variadic<PTO_Event>:$waitedEvents);
  let results = (outs Optional<PTO_Event>:$event);
}

def PTO_TDequantMxOp
    : PTO_TileOp<"tdequant.mx", "", (ins PTO_Tile:$elements, PTO_Tile:$scales)> {
  let summary = "Expands a tile from an MX format";
  let semantics = [{
    The inverse of `pto.tquant.mx`, with its types and shapes, from `vec` or
    `mat` tiles into a `vec`, `left` or `right` tile. Each element is multiplied
    by its scale, and rounded once to nearest even. Overflow gives infinity,
    subnormals are kept, and the scale NaN gives NaN.

    Pairs and blocks run along K: down the rows for a `right` destination, and
    otherwise along the columns. So this op and `pto.tmatmul` multiply bf16 by
    MXFP4.

    ```mlir
    pto.tdequant.mx ins(%q, %s : !pairs, !scales) outs(%b : !right)
    ```
  }];
  let pipeDoc = "V to `vec`, otherwise MTE1";
  let declarations = [{
    /// The dimension along which pairs and blocks run.
    unsigned getBlockDim() {
      return getDst().getType().getSpace() != AddressSpace::Right;
    }
  }];
}

def PTO_TRowExpandFmaOp : PTO_TileOp<"trowexpandfma", "V",
    (ins PTO_Tile:$src, PTO_Tile:$factors, PTO_Tile:$addend)> {
  let summary = "Scales each row and adds a tile, with one rounding";
  let semantics = [{
    `dst[r, c] = src[r, c] * factors[r, 0] + addend[r, c]`, for `vec` tiles of
    floats. It is computed in f32 with no rounding of the product, and then
    rounded to the element type. On the result of a `pto.tmatmul`, this
    accumulates with scales that are no powers of two.

    ```mlir
    pto.trowexpandfma ins(%part, %s, %sum : !tile, !column, !tile) outs(%sum : !tile)
    ```
  }];
}

#endif // PTO_DIALECT_PTO_IR_BLOCKSCALEOPS_TD
