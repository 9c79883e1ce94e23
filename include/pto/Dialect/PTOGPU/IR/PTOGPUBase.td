//===- PTOGPUBase.td - The ptogpu dialect and its types ----*- tablegen -*-===//

#ifndef PTO_DIALECT_PTOGPU_IR_PTOGPUBASE_TD
#define PTO_DIALECT_PTOGPU_IR_PTOGPUBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def PTOGPU_Dialect : Dialect {
  let name = "ptogpu";
  let cppNamespace = "::mlir::ptogpu";
  let summary = "Tiles in the registers and LDS of a workgroup";
  let description = [{
    A ptogpu function says what a whole workgroup does, in program order. A
    *tile* is a value of a two-dimensional `tensor` type, spread over the
    registers of the workgroup by the `#ptogpu.layout` in its encoding. The ops
    of `arith` and `math` work on tiles elementwise, and `scf` carries them.
    Every scalar has the same value in all lanes.

    The attribute `ptogpu.chip` on a function or a module around it names the
    target, and `ptogpu.waves` on a function gives the size of its workgroup.

    The loop optimizer records its decisions in attributes too:

    | Attribute | On | Meaning |
    |---|---|---|
    | `ptogpu.chosen` | a function | Nobody asked for those waves, so `ptogpu-choose-streams` may take fewer |
    | `ptogpu.stages = N` | `scf.for` | N trips are under way at once |
    | `ptogpu.stage = S` | a load, copy or product | It runs `N - 1 - S` trips ahead of the ops without a stage |
    | `ptogpu.refill` | a copy | It takes the slot that its trip has just read, and so needs one slot less |
    | `ptogpu.refill` | a load | It is a *stream*: it replaces what its trip has just taken for a product |
    | `ptogpu.unshared = S` | a product | All waves lie side by side along its rows (0) or columns (1) |
    | `ptogpu.padded = S` | a product | Its `lhs` (0) or `rhs` (1), and the scales of that, hold zeros beyond its depth |
    | `ptogpu.counted` | `scf.for` | A trip starts with a barrier that counts the copies of later trips, which may be empty |
    | `ptogpu.counted` | a barrier | All the copies that it leaves in flight are empty |
    | `ptogpu.drains` | a counted `scf.for` | Those empty copies would cost time, so its steady state leaves them out |
    | `ptogpu.lead = L` | a copy, and its direct loads | It runs L trips ahead of the first that reads it |
    | `ptogpu.awaited` | a read or copy | A barrier that is in place waits for the copies to its buffer that it follows |
    | `ptogpu.eager` | `scf.for` | A trip starts its early copies before it waits for its own |
    | `ptogpu.unroll = N` | `scf.for` | Its carried tiles are back in their registers after N trips |
    | `ptogpu.steady` | `scf.for` | It is the steady state of a loop, and all its copies are direct |
    | `ptogpu.ends` | a copy with an edge | It only shifts the ends of rows into place |
    | `ptogpu.group` | the first copy of bands | It fetches all rows, for the first trips |
    | `ptogpu.reaches` | that copy, or a direct one | Its loads leave the ends of rows as at an edge; a group's only if its rows fill a lane |
    | `ptogpu.band = N` | a copy, and its first window | Each trip fetches 1/N of its rows, for N trips |
    | `ptogpu.rare` | `scf.if`, `scf.for` | Its first region seldom runs, and should take no registers from the rest |
    | `ptogpu.apart` | `scf.if` | Within one run of its first region, all arguments are as if `llvm.noalias` |
    | `ptogpu.crowded` | `scf.for` around a loop that loads | Its tiles leave no registers to keep addresses in from trip to trip |
    | `ptogpu.segments = N` | a direct load | It touches N segments of memory |
    | `ptogpu.edge` | `scf.if` | It masks the offsets of a lowered copy or stream at its edge |
    | `ptogpu.piece = N` | a lowered take or load | It takes or refills the Nth 16 bytes of a stream |
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let discardableAttrs = (ins "::mlir::StringAttr":$chip,
                              "::mlir::IntegerAttr":$waves,
                              "::mlir::IntegerAttr":$stages,
                              "::mlir::IntegerAttr":$stage,
                              "::mlir::IntegerAttr":$unroll,
                              "::mlir::IntegerAttr":$lead,
                              "::mlir::IntegerAttr":$segments,
                              "::mlir::IntegerAttr":$band,
                              "::mlir::IntegerAttr":$unshared,
                              "::mlir::IntegerAttr":$padded,
                              "::mlir::IntegerAttr":$piece,
                              "::mlir::UnitAttr":$chosen,
                              "::mlir::UnitAttr":$apart,
                              "::mlir::UnitAttr":$rare,
                              "::mlir::UnitAttr":$crowded,
                              "::mlir::UnitAttr":$refill,
                              "::mlir::UnitAttr":$counted,
                              "::mlir::UnitAttr":$drains,
                              "::mlir::UnitAttr":$awaited,
                              "::mlir::UnitAttr":$edge,
                              "::mlir::UnitAttr":$ends,
                              "::mlir::UnitAttr":$group,
                              "::mlir::UnitAttr":$reaches,
                              "::mlir::UnitAttr":$eager,
                              "::mlir::UnitAttr":$steady);
  let extraClassDeclaration = [{
    /// The most trips of a loop that are under way at once, or unrolled.
    static constexpr int64_t kMaxStages = 4;
  }];
}

def PTOGPU_LayoutAttr : AttrDef<PTOGPU_Dialect, "Layout"> {
  let mnemonic = "layout";
  let summary = "a map from wave, lane and register to a tile coordinate";
  let description = [{
    Lists, lowest bit first, the `[row, column]` that each bit of the register,
    lane and wave index adds to the coordinate. A third number makes a register
    digit count to that number instead of 2. `[0, 0]` makes lanes or waves hold
    copies. This is a 16x32 tile in two 16x16 MFMA accumulators of one wave:

    ```mlir
    #ptogpu.layout<registers = [[1, 0], [2, 0], [0, 16]],
                   lanes = [[0, 1], [0, 2], [0, 4], [0, 8], [4, 0], [8, 0]],
                   waves = []>
    ```
  }];
  let parameters = (ins AttrParameter<"Layout", "", "const Layout &">:$value);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def PTOGPU_FoldAttr : AttrDef<PTOGPU_Dialect, "Fold"> {
  let mnemonic = "fold";
  let summary = "a matrix that is kept in another order";
  let description = [{
    Lists, lowest first and as a layout does, the `[row, column]` of a view that
    each digit of the matrix's row and column index adds. This 4x6 matrix is
    kept as two rows of blocks of 2x3:

    ```mlir
    #ptogpu.fold<rows = [[0, 3], [1, 0]], columns = [[0, 1, 3], [0, 6]]>
    ```
  }];
  let parameters = (ins AttrParameter<"Fold", "", "const Fold &">:$value);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

class PTOGPU_Type<string name, string typeMnemonic>
    : TypeDef<PTOGPU_Dialect, name> {
  let mnemonic = typeMnemonic;
}

def PTOGPU_Buffer : PTOGPU_Type<"Buffer", "buffer"> {
  let summary = "bytes of LDS";
}

def PTOGPU_View : PTOGPU_Type<"View", "view"> {
  let summary = "row-major matrix in LDS";
  let description = [{
    With a swizzle, as in `!ptogpu.view<128x64xbf16, swizzle = [1, 2, 4]>`, each
    set bit of a row's index selects one of the numbers, and the row's 16-byte
    chunk `c` is kept at `c` XOR all of those.
  }];
  let parameters = (ins "int64_t":$rows, "int64_t":$cols,
                        "::mlir::Type":$elementType,
                        ArrayRefParameter<"int64_t">:$swizzle);
  let builders = [
    TypeBuilderWithInferredContext<(ins "Coord":$shape,
        "::mlir::Type":$elementType,
        CArg<"::llvm::ArrayRef<int64_t>", "{}">:$swizzle), [{
      return $_get(elementType.getContext(), shape[0], shape[1], elementType,
                   swizzle);
    }]>
  ];
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    static constexpr int64_t kChunkBytes = 16;

    Coord getShape() const { return {getRows(), getCols()}; }
    int64_t getElementBits() const {
      return getElementType().getIntOrFloatBitWidth();
    }
    int64_t getRowBytes() const { return getCols() * getElementBits() / 8; }
    int64_t getSizeInBytes() const { return getRows() * getRowBytes(); }
  }];
}

def PTOGPU_Window : PTOGPU_Type<"Window", "window"> {
  let summary = "rectangle of a matrix in global memory";
}

def PTOGPU_Tile : Type<CPred<"::mlir::ptogpu::isTileType($_self)">,
    "two-dimensional tensor with a layout that covers it, or none",
    "::mlir::RankedTensorType">;

#endif // PTO_DIALECT_PTOGPU_IR_PTOGPUBASE_TD
