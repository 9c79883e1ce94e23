//===- VectorOps.td - DMA copies and ops on vector registers --------------===//

#ifndef PTO_DIALECT_PTO_IR_VECTOROPS_TD
#define PTO_DIALECT_PTO_IR_VECTOROPS_TD

include "pto/Dialect/PTO/IR/ElementFunctions.td"
include "pto/Dialect/PTO/IR/HandleInterface.td"
include "pto/Dialect/PTO/IR/PTOOpBase.td"

defvar PTO_FlagOrderingDoc = "a flag must order it against ops on other pipes "
    "that write what it reads, or touch what it writes. `pto.tsync` does not "
    "wait for it.";

//===----------------------------------------------------------------------===//
// DMA copies
//===----------------------------------------------------------------------===//

class PTO_CopyOp<string mnemonic, string pipe, Type srcType, Type dstType>
    : PTO_MemoryOp<mnemonic, pipe, "Copy",
                   [CopyOpInterface, SameVariadicOperandSize]> {
  let arguments = (ins srcType:$src, dstType:$dst, PTO_Integer:$bytes,
                       Optional<PTO_Integer>:$burstCount,
                       Optional<PTO_Integer>:$srcStride,
                       Optional<PTO_Integer>:$dstStride);
  let orderingDoc = PTO_FlagOrderingDoc;
}

def PTO_CopyGmToUbufOp
    : PTO_CopyOp<"copy_gm_to_ubuf", "MTE2", PTO_GmPtr, PTO_UbPtr> {
  let summary = "Copies bytes from GM to UB";
  let semantics = [{
    Copies `burstCount` runs, or one, of exactly `bytes` bytes. Run `i` starts
    `i * srcStride` bytes after the source and `i * dstStride` bytes after the
    destination. A count or length below 1 copies nothing. No view bounds the
    copy, so it must stay inside its array. Where runs overlap in the
    destination, which one remains is unspecified. Computing the length or the
    count must not overflow.

    Either pointer may be written first. `pto.mte_gm_ub` is another spelling,
    whose extra operand before the length is a cache hint and is dropped.

    ```mlir
    pto.copy_gm_to_ubuf %gm, %ub, %bytes nburst(%n, %src_step, %dst_step)
        : !pto.ptr<f32>, !pto.ptr<f32, ub>, i64, i64, i64, i64
    ```
  }];
}

def PTO_CopyUbufToGmOp
    : PTO_CopyOp<"copy_ubuf_to_gm", "MTE3", PTO_UbPtr, PTO_GmPtr> {
  let summary = "Copies bytes from UB to GM";
  let semantics = [{
    The reverse of `pto.copy_gm_to_ubuf`. `pto.mte_ub_gm` is another spelling.
  }];
}

//===----------------------------------------------------------------------===//
// Loads and stores
//===----------------------------------------------------------------------===//

class PTO_VectorAccessOp<string mnemonic>
    : PTO_MemoryOp<mnemonic, "V", "Vector", [PTO_MakesHandle]> {
  let orderingDoc = PTO_FlagOrderingDoc;
  let declarations = [{
    /// What `dist` says.
    Distribution getDistribution();
  }];
}

def PTO_VLdsOp : PTO_VectorAccessOp<"vlds"> {
  let summary = "Loads a register from UB";
  let semantics = [{
    Loads from `offset` elements after `ptr`. With a second result, it loads
    from `ptr` itself and also returns `ptr` advanced by `offset`.

    `dist` says where each unit of the register comes from. A unit has the bits
    that the name ends with (`_B8`, `_B16`, `_B32`), or else the pointer's.

    | `dist` | Register | Bytes read |
    |---|---|---|
    | `NORM` (default) | `reg[i] = mem[i]` | 256 |
    | `BRC_B*` | `reg[i] = mem[0]` | one unit |
    | `BRC_BLK` | the same, with 32-byte units | 32 |
    | `UNPK_B*` | `reg[2i] = mem[i]`, the rest zero | 128 |
    | `UNPK4` | `reg[4i] = mem[i]` in bytes, the rest zero | 64 |
    | `US_B*` | `reg[i] = mem[i / 2]` | 128 |
    | `DS_B*` | `reg[i] = mem[2i]` | 512 |
    | `E2B_B*` | `mem[j]` fills 32-byte block `j` | eight units |

    ```mlir
    %x = pto.vlds %u[%i] {dist = "NORM"} : !pto.ptr<f32, ub> -> !pto.vreg<64xf32>
    ```
  }];
  let arguments = (ins PTO_UbPtr:$ptr, Index:$offset, OptionalAttr<StrAttr>:$dist);
  let results = (outs PTO_VReg:$result, Optional<PTO_UbPtr>:$next);
}

def PTO_VStsOp : PTO_VectorAccessOp<"vsts"> {
  let summary = "Stores a register to UB";
  let semantics = [{
    Addressing is as for `pto.vlds`. A unit is stored only if the mask is
    active at its first byte in the register.

    | `dist` | Memory | Bytes written |
    |---|---|---|
    | `NORM`, `NORM_B*` (default) | `mem[i] = reg[i]` | 256 |
    | `1PT_B*` | `mem[0] = reg[0]` | one unit |
    | `PK_B16`, `PK_B32`, `PK_B64` | the low half of each lane of that width | 128 |
    | `PK4_B32` | the low byte of each 32-bit lane | 64 |

    ```mlir
    pto.vsts %x, %u[%i], %m : !pto.vreg<64xf32>, !pto.ptr<f32, ub>, !pto.mask<b32>
    ```
  }];
  let arguments = (ins PTO_VReg:$value, PTO_UbPtr:$ptr, Index:$offset,
                       Optional<PTO_Mask>:$mask, OptionalAttr<StrAttr>:$dist);
  let results = (outs Optional<PTO_UbPtr>:$next);
}

class PTO_PairedAccessOp<string mnemonic>
    : PTO_MemoryOp<mnemonic, "V", "Vector", []> {
  let orderingDoc = PTO_FlagOrderingDoc;
  let declarations = [{
    /// What `dist` says.
    unsigned getUnitBytes();
  }];
}

def PTO_VLdsx2Op : PTO_PairedAccessOp<"vldsx2"> {
  let summary = "Loads the even and the odd units of UB into two registers";
  let semantics = [{
    Reads 512 bytes from `offset` elements after `ptr`: `even[i] = mem[2i]` and
    `odd[i] = mem[2i + 1]`. `dist` is `DINTLV_B8`, `DINTLV_B16` or `DINTLV_B32`,
    which gives the bits of a unit. Without it, a unit is a lane.

    ```mlir
    %even, %odd = pto.vldsx2 %u[%i] {dist = "DINTLV_B32"} : !ub -> !vreg, !vreg
    ```
  }];
  let arguments = (ins PTO_UbPtr:$ptr, Index:$offset, OptionalAttr<StrAttr>:$dist);
  let results = (outs PTO_VReg:$even, PTO_VReg:$odd);
}

def PTO_VStsx2Op : PTO_PairedAccessOp<"vstsx2"> {
  let summary = "Stores two registers to UB, interleaved";
  let semantics = [{
    The inverse of `pto.vldsx2`, with `INTLV_B*` as its `dist`. Both units of
    pair `i` are stored only if the mask is active at unit `i` of a register.

    ```mlir
    pto.vstsx2 %even, %odd, %u[%i], %m {dist = "INTLV_B32"}
        : !vreg, !vreg, !ub, !mask
    ```
  }];
  let arguments = (ins PTO_VReg:$even, PTO_VReg:$odd, PTO_UbPtr:$ptr,
                       Index:$offset, Optional<PTO_Mask>:$mask,
                       OptionalAttr<StrAttr>:$dist);
}

//===----------------------------------------------------------------------===//
// Ops on registers alone
//===----------------------------------------------------------------------===//

// An op of the form `operands, "word" {attributes} : types -> types`.
class PTO_RegisterOp<string mnemonic, list<Trait> traits = []>
    : PTO_Op<mnemonic, !listconcat(traits, [Pure, PipeOpInterface])> {
  string semantics = "";
  // The attribute that is written as a bare string, if any.
  string wordAttr = "";
  code declarations = "";
  code definitions = "";

  let description = semantics #
      "\n    **Pipe:** V. **Ordering:** none, since it touches no memory.\n";
  let results = (outs PTO_VReg:$result);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    Pipe getPipe() { return Pipe::V; }
    PipeOpKind getPipeOpKind() { return PipeOpKind::Vector; }
  }] # declarations;
  let extraClassDefinition = [{
    ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser,
                                         ::mlir::OperationState &result) {
      return parseRegisterOp(parser, result, "}] # wordAttr # [{");
    }
    void $cppClass::print(::mlir::OpAsmPrinter &printer) {
      printRegisterOp(printer, *this, "}] # wordAttr # [{");
    }
  }] # definitions;
}

class PTO_PrefixMaskOp<string prefix, int width>
    : PTO_RegisterOp<prefix # "_b" # width,
        [DeclareOpInterfaceMethods<PrefixMaskOpInterface>]> {
  code commonDefinitions =
      "unsigned $cppClass::getLaneBits() { return " # width # "; }" # [{
    ::llvm::LogicalResult $cppClass::verify() { return verifyPrefixMask(*this); }
  }];
}

class PTO_PSetOp<int width> : PTO_PrefixMaskOp<"pset", width> {
  let summary = "Makes a mask of " # width # "-bit lanes from a pattern";
  let semantics = [{
    Activates every lane (`PAT_ALL`), none (`PAT_ALLF`), the first half or
    quarter (`PAT_H`, `PAT_Q`), or the first `n` (`PAT_VLn`).

    ```mlir
    %m = pto.pset_b}] # width # [{ "PAT_VL8" : !pto.mask<b}] # width # [{>
    ```
  }];
  let wordAttr = "pattern";
  let arguments = (ins StrAttr:$pattern);
  let results = (outs PTO_Mask:$result);
  let definitions = commonDefinitions # [{
    ::mlir::OpFoldResult $cppClass::getActiveLanes() {
      return getPatternLanes(getPatternAttr(), getLaneBits());
    }
  }];
}

class PTO_PltOp<int width> : PTO_PrefixMaskOp<"plt", width> {
  let summary = "Makes a mask of " # width # "-bit lanes for a tail";
  let semantics = [{
    Activates the lanes below `count`, which is signed. The optional second
    result is what remains for later registers: `max(count - }] #
    !div(2048, width) # [{, 0)`.

    ```mlir
    %m, %rest = pto.plt_b}] # width # [{ %n : i32 -> !pto.mask<b}] # width # [{>, i32
    ```
  }];
  let arguments = (ins PTO_Integer:$count);
  let results = (outs PTO_Mask:$result, Optional<PTO_Integer>:$rest);
  let definitions = commonDefinitions # [{
    ::mlir::OpFoldResult $cppClass::getActiveLanes() { return getCount(); }
  }];
}

foreach width = [8, 16, 32] in {
  def PTO_PSetB # width # Op : PTO_PSetOp<width>;
  def PTO_PltB # width # Op : PTO_PltOp<width>;
}

class PTO_LanewiseOp<string mnemonic, PTO_Fn fn, dag inputs, string formula>
    : PTO_RegisterOp<mnemonic, [VectorElementwiseOpInterface]> {
  let summary = fn.summary # ", lane by lane";
  let semantics = "\n    `result[i] = " # formula # "`, for registers of " #
                  fn.domain # ".\n";
  let arguments = !con(inputs, (ins Optional<PTO_Mask>:$mask));
  let declarations = [{
    ElementFn getElementFn() { return ElementFn::}] # fn.name # [{; }
    ::mlir::OperandRange getInputs() {
      return getOperation()->getOperands().take_front(}] # !size(inputs) # [{);
    }
  }];
  let definitions = [{
    ::llvm::LogicalResult $cppClass::verify() {
      return verifyVectorElementwise(*this);
    }
  }];
}

class PTO_VUnaryOp<string mnemonic, PTO_Fn fn> : PTO_LanewiseOp<mnemonic, fn,
    (ins PTO_VReg:$src), PTO_Apply<fn, "src[i]">.text>;

class PTO_VBinaryOp<string mnemonic, PTO_Fn fn> : PTO_LanewiseOp<mnemonic, fn,
    (ins PTO_VReg:$lhs, PTO_VReg:$rhs), PTO_Apply<fn, "lhs[i]", "rhs[i]">.text>;

class PTO_VWithScalarOp<string mnemonic, PTO_Fn fn> : PTO_LanewiseOp<mnemonic, fn,
    (ins PTO_VReg:$lhs, PTO_Scalar:$rhs), PTO_Apply<fn, "lhs[i]", "rhs">.text> {
  let summary = fn.summary # ", with a scalar";
}

def PTO_VAbsOp : PTO_VUnaryOp<"vabs", FnAbs>;
def PTO_VNegOp : PTO_VUnaryOp<"vneg", FnNeg>;
def PTO_VReluOp : PTO_VUnaryOp<"vrelu", FnRelu>;
def PTO_VExpOp : PTO_VUnaryOp<"vexp", FnExp>;
def PTO_VLnOp : PTO_VUnaryOp<"vln", FnLog>;
def PTO_VSqrtOp : PTO_VUnaryOp<"vsqrt", FnSqrt>;
def PTO_VRsqrtOp : PTO_VUnaryOp<"vrsqrt", FnRsqrt>;
def PTO_VRecOp : PTO_VUnaryOp<"vrec", FnRecip>;
def PTO_VNotOp : PTO_VUnaryOp<"vnot", FnNot>;

def PTO_VAddOp : PTO_VBinaryOp<"vadd", FnAdd>;
def PTO_VSubOp : PTO_VBinaryOp<"vsub", FnSub>;
def PTO_VMulOp : PTO_VBinaryOp<"vmul", FnMul>;
def PTO_VDivOp : PTO_VBinaryOp<"vdiv", FnDiv>;
def PTO_VMaxOp : PTO_VBinaryOp<"vmax", FnMax>;
def PTO_VMinOp : PTO_VBinaryOp<"vmin", FnMin>;
def PTO_VAndOp : PTO_VBinaryOp<"vand", FnAnd>;
def PTO_VOrOp : PTO_VBinaryOp<"vor", FnOr>;
def PTO_VXorOp : PTO_VBinaryOp<"vxor", FnXor>;
def PTO_VShlOp : PTO_VBinaryOp<"vshl", FnShl>;
def PTO_VShrOp : PTO_VBinaryOp<"vshr", FnShr>;

def PTO_VAddSOp : PTO_VWithScalarOp<"vadds", FnAdd>;
def PTO_VSubSOp : PTO_VWithScalarOp<"vsubs", FnSub>;
def PTO_VMulSOp : PTO_VWithScalarOp<"vmuls", FnMul>;
def PTO_VMaxSOp : PTO_VWithScalarOp<"vmaxs", FnMax>;
def PTO_VMinSOp : PTO_VWithScalarOp<"vmins", FnMin>;
def PTO_VShlSOp : PTO_VWithScalarOp<"vshls", FnShl>;
def PTO_VShrSOp : PTO_VWithScalarOp<"vshrs", FnShr>;
def PTO_VLReluOp : PTO_VWithScalarOp<"vlrelu", FnPRelu>;

class PTO_VReductionOp<string mnemonic, PTO_Fn fn>
    : PTO_RegisterOp<mnemonic, [VectorReductionOpInterface]> {
  let summary = "The " # fn.total # " of a register's lanes";
  let semantics = "\n    Lane 0 of the result is the " # fn.total #
      " of the active lanes,\n    or " # fn.identity # " if there are none." # [{
    The other lanes are zero. Floats are combined in f32, in an unspecified
    order, and rounded once.
  }];
  let arguments = (ins PTO_VReg:$src, Optional<PTO_Mask>:$mask);
  let declarations =
      "ElementFn getElementFn() { return ElementFn::" # fn.name # "; }";
  let definitions = [{
    ::llvm::LogicalResult $cppClass::verify() {
      return verifyVectorReduction(*this);
    }
  }];
}

def PTO_VCAddOp : PTO_VReductionOp<"vcadd", FnAdd>;
def PTO_VCMaxOp : PTO_VReductionOp<"vcmax", FnMax>;
def PTO_VCMinOp : PTO_VReductionOp<"vcmin", FnMin>;

def PTO_VDupOp : PTO_RegisterOp<"vdup"> {
  let summary = "Fills a register with one value";
  let semantics = [{
    The value is a scalar, or lane 0 of a register. `pto.vbr` is another
    spelling.

    ```mlir
    %k = pto.vdup %s, %m : f32, !pto.mask<b32> -> !pto.vreg<64xf32>
    ```
  }];
  let arguments = (ins PTO_VRegOrScalar:$src, Optional<PTO_Mask>:$mask);
}

def PTO_VCiOp : PTO_RegisterOp<"vci"> {
  let summary = "Fills a register with a counting sequence";
  let semantics = [{
    `result[i] = start + i`, or `start - i` if `order` is `"DESC"`.
  }];
  let wordAttr = "order";
  let arguments = (ins PTO_Scalar:$start, OptionalAttr<StrAttr>:$order);
  let declarations = [{
    bool isDescending() { return getOrder() == "DESC"; }
  }];
}

def PTO_VCmpOp : PTO_RegisterOp<"vcmp"> {
  let summary = "Compares lanes into a mask";
  let semantics = [{
    A lane of the result is active if it is in `mask` and the comparison holds:
    `eq`, `ne`, `lt`, `le`, `gt` or `ge`. Of the comparisons with NaN, only `ne`
    holds. With a scalar, the op is also spelled `pto.vcmps`.

    ```mlir
    %less = pto.vcmp %x, %y, %m, "lt" : !vreg, !vreg, !mask -> !mask
    ```
  }];
  let wordAttr = "cmp_mode";
  let arguments = (ins PTO_VReg:$lhs, PTO_VRegOrScalar:$rhs,
                       Optional<PTO_Mask>:$mask, StrAttr:$cmp_mode);
  let results = (outs PTO_Mask:$result);
  let declarations = "CmpMode getPredicate();";
}

def PTO_VSelOp : PTO_RegisterOp<"vsel"> {
  let summary = "Selects lanes by a mask";
  let semantics = "\n    `result[i] = mask[i] ? trueValue[i] : falseValue[i]`.\n";
  let arguments = (ins PTO_VReg:$trueValue, PTO_VReg:$falseValue, PTO_Mask:$mask);
}

def PTO_VCvtOp : PTO_RegisterOp<"vcvt"> {
  let summary = "Converts a register's lanes";
  let semantics = [{
    Converts as `pto.tcvt` does. `rnd` is `"R"` (to nearest even, the default),
    `"A"` (ties away), `"F"` (floor), `"C"` (ceiling), `"Z"` (toward zero) or
    `"O"` (to odd), and `sat` is `"SAT"` or `"NOSAT"`.

    If one type is `f` times as wide as the other, wide lane `i` pairs with
    narrow lane `f * i + p`, and the other narrow lanes of a result are zero.
    `part` gives `p`: `"EVEN"` (the default) or `"ODD"`, or `"P0"` to `"P3"`.
    The mask is looked at on the lanes of the source.

    ```mlir
    %h = pto.vcvt %x {rnd = "R", part = "EVEN"}
        : !pto.vreg<64xf32> -> !pto.vreg<128xf16>
    ```
  }];
  let arguments = (ins PTO_VReg:$src, Optional<PTO_Mask>:$mask,
                       OptionalAttr<StrAttr>:$rnd, OptionalAttr<StrAttr>:$sat,
                       OptionalAttr<StrAttr>:$part);
  let declarations = [{
    RoundMode getRoundMode();
    std::optional<SaturationMode> getSaturationMode();
    unsigned getPartIndex();
  }];
}

def PTO_VDintlvOp : PTO_RegisterOp<"vdintlv"> {
  let summary = "Splits two registers into their even and odd lanes";
  let semantics = [{
    With `all` the lanes of `low` and then those of `high`, `even[i] = all[2i]`
    and `odd[i] = all[2i + 1]`.

    ```mlir
    %even, %odd = pto.vdintlv %low, %high : !vreg, !vreg -> !vreg, !vreg
    ```
  }];
  let arguments = (ins PTO_VReg:$low, PTO_VReg:$high);
  let results = (outs PTO_VReg:$even, PTO_VReg:$odd);
}

def PTO_VIntlvOp : PTO_RegisterOp<"vintlv"> {
  let summary = "Interleaves the lanes of two registers";
  let semantics = "\n    The inverse of `pto.vdintlv`.\n";
  let arguments = (ins PTO_VReg:$even, PTO_VReg:$odd);
  let results = (outs PTO_VReg:$low, PTO_VReg:$high);
}

def PTO_VBitcastOp : PTO_RegisterOp<"vbitcast"> {
  let summary = "Gives a register's bytes another element type";
  let semantics = "\n    Lanes are little-endian.\n";
  let arguments = (ins PTO_VReg:$src);
  let hasVerifier = 0;
}

#endif // PTO_DIALECT_PTO_IR_VECTOROPS_TD
