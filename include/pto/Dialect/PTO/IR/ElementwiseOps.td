//===- ElementwiseOps.td - Elementwise tile ops and reductions ------------===//

#ifndef PTO_DIALECT_PTO_IR_ELEMENTWISEOPS_TD
#define PTO_DIALECT_PTO_IR_ELEMENTWISEOPS_TD

include "pto/Dialect/PTO/IR/ElementFunctions.td"
include "pto/Dialect/PTO/IR/PTOOpBase.td"

// `broadcast` applies to the last input, if that is a tile.
class PTO_ElementwiseOp<string mnemonic, PTO_Fn fn, dag inputs, string formula,
                        string broadcast = "None", bit hasTmp = 0>
    : PTO_TileOp<mnemonic, "V", inputs, [TileElementwiseOpInterface], hasTmp> {
  string note = "";
  let summary = fn.summary # ", elementwise";
  let semantics = "\n    `dst[r, c] = " # formula # "`, for `vec` tiles of " #
                  fn.domain # "." # note # "\n";
  let declarations = [{
    ElementFn getElementFn() { return ElementFn::}] # fn.name # [{; }
    ::llvm::SmallVector<ElementwiseInput, 2> getInputs();
  }];
  let definitions = [{
    ::llvm::SmallVector<ElementwiseInput, 2> $cppClass::getInputs() {
      return getElementwiseInputs(*this, }] # !size(inputs) #
                                  ", Broadcast::" # broadcast # [{);
    }
    ::llvm::LogicalResult $cppClass::verify() {
      return verifyTileElementwise(*this);
    }
  }];
}

class PTO_UnaryOp<string mnemonic, PTO_Fn fn, bit hasTmp = 0>
    : PTO_ElementwiseOp<mnemonic, fn, (ins PTO_Tile:$src),
        PTO_Apply<fn, "src[r, c]">.text, "None", hasTmp>;

class PTO_BinaryOp<string mnemonic, PTO_Fn fn, bit hasTmp = 0>
    : PTO_ElementwiseOp<mnemonic, fn, (ins PTO_Tile:$lhs, PTO_Tile:$rhs),
        PTO_Apply<fn, "lhs[r, c]", "rhs[r, c]">.text, "None", hasTmp>;

class PTO_WithScalarOp<string mnemonic, PTO_Fn fn, bit hasTmp = 0,
                       Type lhsType = PTO_Tile, Type rhsType = PTO_Scalar>
    : PTO_ElementwiseOp<mnemonic, fn, (ins lhsType:$lhs, rhsType:$rhs),
        PTO_Apply<fn, "lhs[r, c]", "rhs">.text, "None", hasTmp> {
  let summary = fn.summary # ", with a scalar";
}

class PTO_RowExpandOp<string mnemonic, PTO_Fn fn>
    : PTO_ElementwiseOp<mnemonic, fn, (ins PTO_Tile:$lhs, PTO_Tile:$rhs),
        PTO_Apply<fn, "lhs[r, c]", "rhs[r, 0]">.text, "PerRow", 1> {
  let summary = fn.summary # ", with one value for each row";
}

class PTO_ColExpandOp<string mnemonic, PTO_Fn fn>
    : PTO_ElementwiseOp<mnemonic, fn, (ins PTO_Tile:$lhs, PTO_Tile:$rhs),
        PTO_Apply<fn, "lhs[r, c]", "rhs[0, c]">.text, "PerColumn"> {
  let summary = fn.summary # ", with one value for each column";
}

def PTO_TAbsOp : PTO_UnaryOp<"tabs", FnAbs>;
def PTO_TNegOp : PTO_UnaryOp<"tneg", FnNeg>;
def PTO_TReluOp : PTO_UnaryOp<"trelu", FnRelu>;
def PTO_TExpOp : PTO_UnaryOp<"texp", FnExp>;
def PTO_TLogOp : PTO_UnaryOp<"tlog", FnLog>;
def PTO_TSqrtOp : PTO_UnaryOp<"tsqrt", FnSqrt>;
def PTO_TRsqrtOp : PTO_UnaryOp<"trsqrt", FnRsqrt, /*hasTmp=*/1>;
def PTO_TRecipOp : PTO_UnaryOp<"trecip", FnRecip>;
def PTO_TNotOp : PTO_UnaryOp<"tnot", FnNot>;

def PTO_TAddOp : PTO_BinaryOp<"tadd", FnAdd>;
def PTO_TSubOp : PTO_BinaryOp<"tsub", FnSub>;
def PTO_TMulOp : PTO_BinaryOp<"tmul", FnMul>;
def PTO_TDivOp : PTO_BinaryOp<"tdiv", FnDiv>;
def PTO_TMaxOp : PTO_BinaryOp<"tmax", FnMax>;
def PTO_TMinOp : PTO_BinaryOp<"tmin", FnMin>;
def PTO_TAndOp : PTO_BinaryOp<"tand", FnAnd>;
def PTO_TOrOp : PTO_BinaryOp<"tor", FnOr>;
def PTO_TXorOp : PTO_BinaryOp<"txor", FnXor, /*hasTmp=*/1>;
def PTO_TShlOp : PTO_BinaryOp<"tshl", FnShl>;
def PTO_TShrOp : PTO_BinaryOp<"tshr", FnShr>;
def PTO_TPReluOp : PTO_BinaryOp<"tprelu", FnPRelu, /*hasTmp=*/1>;

defvar PTO_RemainderNote = [{
    The result has the divisor's sign, and for floats is exact before it is
    rounded, as Python's `%` is. A divisor of zero gives NaN, or the integer 0.}];
def PTO_TRemOp : PTO_BinaryOp<"trem", FnRem, /*hasTmp=*/1> {
  let note = PTO_RemainderNote;
}

def PTO_TAddSOp : PTO_WithScalarOp<"tadds", FnAdd>;
def PTO_TSubSOp : PTO_WithScalarOp<"tsubs", FnSub>;
def PTO_TMulSOp : PTO_WithScalarOp<"tmuls", FnMul>;
def PTO_TDivSOp
    : PTO_WithScalarOp<"tdivs", FnDiv, 0, PTO_TileOrScalar, PTO_TileOrScalar> {
  let note = " With the scalar first, it is `lhs / rhs[r, c]`.";
}
def PTO_TMaxSOp : PTO_WithScalarOp<"tmaxs", FnMax>;
def PTO_TMinSOp : PTO_WithScalarOp<"tmins", FnMin>;
def PTO_TAndSOp : PTO_WithScalarOp<"tands", FnAnd>;
def PTO_TOrSOp : PTO_WithScalarOp<"tors", FnOr>;
def PTO_TXorSOp : PTO_WithScalarOp<"txors", FnXor, /*hasTmp=*/1>;
def PTO_TShlSOp : PTO_WithScalarOp<"tshls", FnShl>;
def PTO_TShrSOp : PTO_WithScalarOp<"tshrs", FnShr>;
def PTO_TLReluOp : PTO_WithScalarOp<"tlrelu", FnPRelu>;
def PTO_TRemSOp : PTO_WithScalarOp<"trems", FnRem, /*hasTmp=*/1> {
  let note = PTO_RemainderNote;
}

defvar PTO_WideningNote = [{
    If the destination is f32, the inputs may also be f16 or bf16.}];

def PTO_TExpandSOp
    : PTO_ElementwiseOp<"texpands", FnCopy, (ins PTO_Scalar:$src), "src"> {
  let summary = "Fills a tile with a scalar";
  let note = " It may also fill a `mat` or `acc` tile.";
}

def PTO_TRowExpandOp : PTO_ElementwiseOp<"trowexpand", FnCopy,
    (ins PTO_Tile:$src), "src[r, 0]", "PerRow"> {
  let summary = "Repeats a column";
}
def PTO_TRowExpandAddOp : PTO_RowExpandOp<"trowexpandadd", FnAdd>;
def PTO_TRowExpandSubOp : PTO_RowExpandOp<"trowexpandsub", FnSub>;
def PTO_TRowExpandMulOp : PTO_RowExpandOp<"trowexpandmul", FnMul>;
def PTO_TRowExpandDivOp : PTO_RowExpandOp<"trowexpanddiv", FnDiv>;
def PTO_TRowExpandMaxOp : PTO_RowExpandOp<"trowexpandmax", FnMax>;
def PTO_TRowExpandMinOp : PTO_RowExpandOp<"trowexpandmin", FnMin>;
def PTO_TRowExpandExpDifOp : PTO_RowExpandOp<"trowexpandexpdif", FnExpDif> {
  let note = PTO_WideningNote;
}

def PTO_TColExpandOp : PTO_ElementwiseOp<"tcolexpand", FnCopy,
    (ins PTO_Tile:$src), "src[0, c]", "PerColumn"> {
  let summary = "Repeats a row";
}
def PTO_TColExpandAddOp : PTO_ColExpandOp<"tcolexpandadd", FnAdd>;
def PTO_TColExpandSubOp : PTO_ColExpandOp<"tcolexpandsub", FnSub>;
def PTO_TColExpandMulOp : PTO_ColExpandOp<"tcolexpandmul", FnMul>;
def PTO_TColExpandDivOp : PTO_ColExpandOp<"tcolexpanddiv", FnDiv>;
def PTO_TColExpandMaxOp : PTO_ColExpandOp<"tcolexpandmax", FnMax>;
def PTO_TColExpandMinOp : PTO_ColExpandOp<"tcolexpandmin", FnMin>;
def PTO_TColExpandExpDifOp : PTO_ColExpandOp<"tcolexpandexpdif", FnExpDif> {
  let note = PTO_WideningNote;
}

class PTO_PartialOp<string mnemonic, PTO_Fn fn>
    : PTO_TileOp<mnemonic, "V", (ins PTO_Tile:$lhs, PTO_Tile:$rhs),
                 [TilePartialOpInterface]> {
  let summary = fn.summary # ", where both inputs are valid";
  let semantics = "\n    `dst[r, c] = " #
      PTO_Apply<fn, "lhs[r, c]", "rhs[r, c]">.text # "`" # [{ inside the valid
    regions of both inputs. Inside only one it is a copy of that input, and
    inside neither it is unspecified. The tiles are `vec`, of any shapes.
  }];
  let declarations =
      "ElementFn getElementFn() { return ElementFn::" # fn.name # "; }";
  let definitions = [{
    ::llvm::LogicalResult $cppClass::verify() {
      return verifyTilePartial(*this);
    }
  }];
}

def PTO_TPartAddOp : PTO_PartialOp<"tpartadd", FnAdd>;
def PTO_TPartMulOp : PTO_PartialOp<"tpartmul", FnMul>;
def PTO_TPartMaxOp : PTO_PartialOp<"tpartmax", FnMax>;
def PTO_TPartMinOp : PTO_PartialOp<"tpartmin", FnMin>;

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

class PTO_ReductionOp<string mnemonic, PTO_Fn fn, int dim>
    : PTO_TileOp<mnemonic, "V", (ins PTO_Tile:$src),
                 [TileReductionOpInterface], /*hasTmp=*/1> {
  let summary = "The " # fn.total # " of each " # !if(dim, "row", "column");
  let semantics = "\n    " #
      !if(dim, "`dst[r, 0]`", "`dst[0, c]`") # " is the " # fn.total # " of " #
      !if(dim, "row `r` over the source's valid columns",
               "column `c` over the source's valid rows") #
      ",\n    or " # fn.identity # " if there are none." # [{
    The rest of the destination keeps its values. Floats are combined in f32,
    in an unspecified order, and rounded once. Both tiles are `vec`.
  }];
  let declarations = [{
    ElementFn getElementFn() { return ElementFn::}] # fn.name # [{; }
    unsigned getReducedDim() { return }] # dim # [{; }
  }];
  let definitions = [{
    ::llvm::LogicalResult $cppClass::verify() {
      return verifyTileReduction(*this);
    }
  }];
}

def PTO_TRowSumOp : PTO_ReductionOp<"trowsum", FnAdd, 1>;
def PTO_TRowProdOp : PTO_ReductionOp<"trowprod", FnMul, 1>;
def PTO_TRowMaxOp : PTO_ReductionOp<"trowmax", FnMax, 1>;
def PTO_TRowMinOp : PTO_ReductionOp<"trowmin", FnMin, 1>;
def PTO_TColSumOp : PTO_ReductionOp<"tcolsum", FnAdd, 0>;
def PTO_TColProdOp : PTO_ReductionOp<"tcolprod", FnMul, 0>;
def PTO_TColMaxOp : PTO_ReductionOp<"tcolmax", FnMax, 0>;
def PTO_TColMinOp : PTO_ReductionOp<"tcolmin", FnMin, 0>;

class PTO_ArgReductionOp<string mnemonic, PTO_Fn fn, int dim>
    : PTO_ReductionOp<mnemonic, fn, dim> {
  let summary = "Where the " # fn.total # " of each " #
                !if(dim, "row", "column") # " is";
  let semantics = "\n    " #
      !if(dim, "`dst[r, 0]` is the column", "`dst[0, c]` is the row") #
      " of the " # fn.total # " of " #
      !if(dim, "row `r` over the source's valid columns",
               "column `c` over the source's valid rows") # [{,
    or 0 if there are none. A NaN beats every number, and of equals, such as -0
    and +0, the first wins. The destination holds 32-bit integers, and the rest
    of it keeps its values. Both tiles are `vec`.
  }];
  let declarations = [{
    ElementFn getElementFn() { return ElementFn::}] # fn.name # [{; }
    unsigned getReducedDim() { return }] # dim # [{; }
    bool givesPosition() { return true; }
  }];
}

def PTO_TRowArgMaxOp : PTO_ArgReductionOp<"trowargmax", FnMax, 1>;
def PTO_TRowArgMinOp : PTO_ArgReductionOp<"trowargmin", FnMin, 1>;
def PTO_TColArgMaxOp : PTO_ArgReductionOp<"tcolargmax", FnMax, 0>;
def PTO_TColArgMinOp : PTO_ArgReductionOp<"tcolargmin", FnMin, 0>;

#endif // PTO_DIALECT_PTO_IR_ELEMENTWISEOPS_TD
