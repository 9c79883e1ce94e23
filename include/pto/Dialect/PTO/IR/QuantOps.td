//===- QuantOps.td - Quantization by plain scales -------------------------===//

#ifndef PTO_DIALECT_PTO_IR_QUANTOPS_TD
#define PTO_DIALECT_PTO_IR_QUANTOPS_TD

include "pto/Dialect/PTO/IR/PTOOpBase.td"

def PTO_TQuantOp : PTO_MemoryOp<"tquant", "V", "Tile", [AttrSizedOperandSegments]> {
  let summary = "Scales floats into 8-bit integers";
  let semantics = [{
    | `quant_type` | `dst[r, c]` | Destination |
    |---|---|---|
    | `INT8_SYM` | `src[r, c] * scale[r, 0]` | `i8` |
    | `INT8_ASYM` | `src[r, c] * scale[r, 0] + offset[r, 0]` | `ui8` |

    All tiles are `vec`, and the inputs hold floats. The product and the sum are
    each rounded to f32. The result is rounded to nearest even and saturates,
    and NaN gives 0.

    ```mlir
    pto.tquant ins(%x, %scale : !f32, !f32) outs(%q : !i8)
        {quant_type = #pto<quant_type INT8_SYM>}
    ```
  }];
  let orderingDoc = PTO_TileOrderingDoc;
  let arguments = (ins PTO_Tile:$src, PTO_Tile:$scale, Optional<PTO_Tile>:$offset,
                       PTO_Tile:$dst, Variadic<PTO_Event>:$waitedEvents,
                       PTO_QuantTypeAttr:$quant_type);
  let results = (outs Optional<PTO_Event>:$event);
}

def PTO_TStoreFpOp : PTO_TileOp<"tstore_fp", "FIX",
    (ins PTO_Tile:$src, PTO_Tile:$scales), [], /*hasTmp=*/0, PTO_PartitionView> {
  let summary = "Stores an accumulator with a scale for each column";
  let semantics = [{
    As `pto.tstore` from `acc`, of `src[r, c] * scales[0, c]`. Both are first
    converted to f32, and their product is rounded to f32 and then converted to
    the view's element type. `scales` is a `scaling`, `mat` or `vec` tile of
    floats.

    ```mlir
    pto.tstore_fp ins(%c, %scales : !acc, !scales) outs(%w : !window)
    ```
  }];
  let hasCustomFootprint = 1;
}

#endif // PTO_DIALECT_PTO_IR_QUANTOPS_TD
