//===- PermuteOps.td - Gathers, scatters and sorts ------------------------===//

#ifndef PTO_DIALECT_PTO_IR_PERMUTEOPS_TD
#define PTO_DIALECT_PTO_IR_PERMUTEOPS_TD

include "pto/Dialect/PTO/IR/PTOOpBase.td"

def PTO_TGatherIndexOp : PTO_TileOp<"tgather.index", "V",
    (ins PTO_Tile:$src, PTO_Tile:$indices), [], /*hasTmp=*/1> {
  let summary = "Picks elements by their numbers";
  let semantics = [{
    `dst[r, c]` is element number `indices[r, c]` of the source, which may have
    any shape. Elements are counted row by row over the source's full shape,
    whatever its layout. All tiles are `vec`, elements are whole bytes, and
    indices are integers. It is also spelled `pto.tgather`.

    An index outside the source is a fault on the simulator. On a GPU it gives
    an unspecified value, and reads nothing outside the source.

    ```mlir
    pto.tgather ins(%table, %at : !table, !indices) outs(%picked : !tile)
    ```
  }];
}

def PTO_TScatterOp
    : PTO_TileOp<"tscatter", "V", (ins PTO_Tile:$src, PTO_Tile:$indices)> {
  let summary = "Puts elements where their numbers say";
  let semantics = [{
    Over the source's valid region, element number `indices[r, c]` of the
    destination becomes `src[r, c]`. Tiles and numbers are as for
    `pto.tgather.index`. Of equal indices any one wins. The other elements keep
    their values, but for ordering, the whole destination counts as written.

    An index outside the destination is a fault on the simulator, and stores
    nothing on a GPU.

    ```mlir
    pto.tscatter ins(%values, %at : !tile, !indices) outs(%table : !table)
    ```
  }];
  let hasCustomFootprint = 1;
}

def PTO_TConcatOp
    : PTO_TileOp<"tconcat", "V", (ins PTO_Tile:$lhs, PTO_Tile:$rhs)> {
  let summary = "Puts two tiles side by side";
  let semantics = [{
    Each row of the destination is the valid columns of `lhs`, then those of
    `rhs`. Any further columns keep their values. All tiles are `vec`.
  }];
}

class PTO_SortOp<string mnemonic, dag inputs, bit hasTmp>
    : PTO_TileOp<mnemonic, "V", inputs, [], hasTmp> {
  code constants = "";
  let declarations = constants # [{
    /// How many elements of the destination make a record of 8 bytes.
    int64_t getRecordLength() {
      return 64 / getElementBits(getDst().getType().getElementType());
    }
  }];
}

def PTO_TSort32Op : PTO_SortOp<"tsort32", (ins PTO_Tile:$src, PTO_Tile:$tags),
                               /*hasTmp=*/1> {
  let summary = "Sorts each 32 scores of a row, with their tags";
  let semantics = [{
    Each 32 valid columns of a row, and any fewer at its end, are sorted into
    *records*, largest score first and NaN last. Equal scores, such as -0 and
    +0, stay in order.

    A record is 8 bytes: an f32 score, or an f16 or bf16 one and two zero bytes,
    and then the score's tag, a 32-bit integer. If `tags` has one row, that
    serves every row. The destination has the scores' element type, so a record
    takes two or four of its columns. Any further columns keep their values.
    All tiles are `vec`.

    ```mlir
    pto.tsort32 ins(%scores, %tags : !scores, !tags) outs(%runs : !records)
    ```
  }];
  let constants = [{
    static constexpr int64_t kGroup = 32;
    bool sharesTags() { return getTags().getType().getValidRows() == 1; }
  }];
}

def PTO_TMrgSortOp : PTO_SortOp<"tmrgsort",
    (ins PTO_Tile:$src, PTO_Integer:$length), /*hasTmp=*/0> {
  let summary = "Merges sorted runs in fours";
  let semantics = [{
    Each row of the source holds runs of records, sorted as by `pto.tsort32`.
    A run is `length` elements long, which is a positive multiple of 64. Every
    four runs become one, and the earlier run wins ties. If one of the four is
    not sorted, their result is unspecified.

    A number of valid columns in the source's type must be a multiple of
    `4 * length`. Where either is known only at run time, the last runs may be
    short or missing. Columns past the source's last whole record keep their
    values. Both tiles are `vec`.

    ```mlir
    pto.tmrgsort ins(%runs, %length : !records, i32) outs(%merged : !records)
    ```
  }];
  let constants = "static constexpr int64_t kWays = 4, kLengthMultiple = 64;";
}

#endif // PTO_DIALECT_PTO_IR_PERMUTEOPS_TD
