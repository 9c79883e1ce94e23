//===- PTOTypes.td - Types of the pto dialect -----------------------------===//

#ifndef PTO_DIALECT_PTO_IR_PTOTYPES_TD
#define PTO_DIALECT_PTO_IR_PTOTYPES_TD

include "mlir/IR/AttrTypeBase.td"
include "pto/Dialect/PTO/IR/PTOBase.td"

class PTO_Type<string name, string typeMnemonic> : TypeDef<PTO_Dialect, name> {
  let mnemonic = typeMnemonic;
}

class PTO_ParametricType<string name, string typeMnemonic>
    : PTO_Type<name, typeMnemonic> {
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def PTO_F4E2M1x2 : PTO_Type<"F4E2M1x2", "f4E2M1x2"> {
  let summary = "pair of f4E2M1FN values";
  let description = [{
    One byte that holds two values, the first in the low nibble. Extents,
    strides and offsets count bytes. In a matmul the pair runs along K.
  }];
}

def PTO_F4E1M2x2 : PTO_Type<"F4E1M2x2", "f4E1M2x2"> {
  let summary = "pair of E1M2 values";
  let description = "One byte, which can be moved but not computed with.";
}

def PTO_Ptr : PTO_ParametricType<"Ptr", "ptr"> {
  let summary = "pointer";
  let description = [{
    `!pto.ptr<f32>` and `!pto.ptr<f32, gm>` point into GM, and
    `!pto.ptr<f32, ub>` into the buffer that holds `vec` tiles. `l1`, `l0a`,
    `l0b` and `l0c` name the buffers of `mat`, `left`, `right` and `acc` tiles.
    Pointer arguments of a kernel may overlap, unless one is marked
    `llvm.noalias`. The ordering verifier takes them to be apart unless it is
    told otherwise, as `pto-run` tells it.
  }];
  let parameters = (ins "::mlir::Type":$elementType, "AddressSpace":$space);
}

class PTO_ViewType<string name, string typeMnemonic>
    : PTO_ParametricType<name, typeMnemonic> {
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape,
                        "::mlir::Type":$elementType);
  let extraClassDeclaration = [{
    size_t getRank() const { return getShape().size(); }
  }];
}

def PTO_TensorView : PTO_ViewType<"TensorView", "tensor_view"> {
  let summary = "tensor view";
  let description = [{
    A strided tensor in GM, as in `!pto.tensor_view<?x?xf16>`. The operands of
    `pto.make_tensor_view` give its extents.
  }];
}

def PTO_PartitionView : PTO_ViewType<"PartitionView", "partition_tensor_view"> {
  let summary = "window of a tensor view";
  let description = [{
    As in `!pto.partition_tensor_view<16x64xf16>`. Only the element type has a
    meaning: front ends print shapes, and even ranks, that disagree with the
    operands of `pto.partition_view`.
  }];
}

def PTO_Tile : PTO_ParametricType<"Tile", "tile_buf"> {
  let summary = "tile";
  let description = [{
    A handle to a two-dimensional on-chip buffer, in one of the spaces `vec`,
    `mat`, `left`, `right`, `acc`, `bias` and `scaling`. These are one type:

    ```mlir
    !pto.tile_buf<vec, 8x64xf32, valid=8x?>
    !pto.tile_buf<loc=vec, dtype=f32, rows=8, cols=64, v_row=8, v_col=?,
                  blayout=row_major, slayout=none_box, fractal=512, pad=0>
    ```

    The valid region is the top-left rectangle that ops work on. A number in
    the type is its extent; `?` leaves that to the op that makes the handle.

    Element `[r, c]` lies `r * cols + c` elements from the start with
    `blayout=row_major`, and `c * rows + r` with `col_major`. That shows only
    where bytes have two names. The boxes of `slayout` and `fractal` are not
    modelled, and an op is refused where they would show. `pad` is what
    `pto.tfillpad` writes: 0 or 1 for zero, 2 for the maximum and 3 for the
    minimum.
  }];
  let parameters = (ins "AddressSpace":$space, "::mlir::Type":$elementType,
                        "int64_t":$rows, "int64_t":$cols,
                        "int64_t":$validRows, "int64_t":$validCols,
                        "BlockLayout":$blockLayout, "BoxLayout":$boxLayout,
                        "int64_t":$fractal, "PadValue":$pad);
  let builders = [
    TypeBuilderWithInferredContext<(ins "AddressSpace":$space,
        "::mlir::Type":$elementType, "int64_t":$rows, "int64_t":$cols), [{
      return $_get(elementType.getContext(), space, elementType, rows, cols,
                   rows, cols, BlockLayout::RowMajor, BoxLayout::None,
                   kDefaultFractal, PadValue::None);
    }]>
  ];
  let extraClassDeclaration = [{
    static constexpr int64_t kDefaultFractal = 512;
    static constexpr int64_t kMaxElements = 1 << 24;

    std::array<int64_t, 2> getShape() const { return {getRows(), getCols()}; }
    /// `ShapedType::kDynamic` stands for `?`.
    std::array<int64_t, 2> getValidShape() const {
      return {getValidRows(), getValidCols()};
    }
    bool hasStaticValidShape() const {
      return getValidRows() >= 0 && getValidCols() >= 0;
    }
    bool isRowMajor() const {
      return getBlockLayout() == BlockLayout::RowMajor;
    }
    int64_t getNumElements() const { return getRows() * getCols(); }
    int64_t getSizeInBytes() const;
  }];
}

def PTO_MultiTile : PTO_ParametricType<"MultiTile", "multi_tile_buf"> {
  let summary = "ring of tiles";
  let description = "As in `!pto.multi_tile_buf<!pto.tile_buf<...>, count=2>`.";
  let parameters = (ins "TileType":$tileType, "int64_t":$count);
  let extraClassDeclaration = "static constexpr int64_t kMaxCount = 64;";
}

def PTO_VReg : PTO_ParametricType<"VReg", "vreg"> {
  let summary = "vector register";
  let description = "Always 256 bytes, as in `!pto.vreg<64xf32>`.";
  let parameters = (ins "int64_t":$numLanes, "::mlir::Type":$elementType);
  let extraClassDeclaration = "static constexpr int64_t kBytes = 256;";
}

def PTO_Mask : PTO_ParametricType<"Mask", "mask"> {
  let summary = "mask";
  let description = [{
    Says of each byte of a register whether it is active. An op that makes a
    mask sets all the bytes of a lane alike, and an op that takes one looks at
    the first byte of each lane. `!pto.mask<b32>`, `<b16>` and `<b8>` state the
    lane width, which must match; a bare `!pto.mask` goes with any.
  }];
  // Zero bits stand for the bare form.
  let parameters = (ins "unsigned":$laneBits);
}

def PTO_Event : PTO_Type<"Event", "event"> {
  let summary = "event";
  let description = "The completion of one run of a tile op.";
}

def PTO_PipeHandle : PTO_Type<"PipeHandle", "pipe"> {
  let summary = "cross-core pipe";
  let description = "A queue between a cube core and its vector cores.";
}

def PTO_Scalar : AnyTypeOf<[AnyInteger, Index, AnyFloat], "scalar">;
def PTO_Integer : AnyTypeOf<[AnySignlessInteger, Index], "integer or index">;
def PTO_TileOrScalar : AnyTypeOf<[PTO_Tile, PTO_Scalar], "tile or scalar">;
def PTO_VRegOrScalar
    : AnyTypeOf<[PTO_VReg, PTO_Scalar], "vector register or scalar">;

class PTO_PtrIn<string space, string summary> : Type<And<[PTO_Ptr.predicate,
    CPred<"::llvm::cast<::mlir::pto::PtrType>($_self).getSpace() == "
          "::mlir::pto::AddressSpace::" # space>]>,
    summary, "::mlir::pto::PtrType">;
def PTO_GmPtr : PTO_PtrIn<"GM", "pointer to gm">;
def PTO_UbPtr : PTO_PtrIn<"Vec", "pointer to ub">;

#endif // PTO_DIALECT_PTO_IR_PTOTYPES_TD
