//===- PTOAttrs.td - Enums and attributes of the pto dialect --------------===//

#ifndef PTO_DIALECT_PTO_IR_PTOATTRS_TD
#define PTO_DIALECT_PTO_IR_PTOATTRS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "pto/Dialect/PTO/IR/PTOBase.td"

// Each case is a C++ name and its spelling; cases are numbered from zero.
class PTO_Enum<string name, string summary, list<list<string>> cases>
    : I32Enum<name, summary, !foreach(i, !range(cases),
                                      I32EnumCase<cases[i][0], i, cases[i][1]>)> {
  let cppNamespace = "::mlir::pto";
}

// Reads both `#pto.name<VALUE>` and `#pto<name VALUE>`.
class PTO_EnumAttr<EnumInfo info, string mnemonic>
    : EnumAttr<PTO_Dialect, info, mnemonic> {
  let assemblyFormat = "`` custom<EnumValue>($value)";
}

def PTO_Pipe : PTO_Enum<"Pipe", "a pipe", [
  ["S", "PIPE_S"], ["V", "PIPE_V"], ["M", "PIPE_M"], ["MTE1", "PIPE_MTE1"],
  ["MTE2", "PIPE_MTE2"], ["MTE3", "PIPE_MTE3"], ["FIX", "PIPE_FIX"],
  ["ALL", "PIPE_ALL"]]>;
def PTO_PipeAttr : PTO_EnumAttr<PTO_Pipe, "pipe">;

def PTO_AddressSpace : PTO_Enum<"AddressSpace", "an address space", [
  ["GM", "gm"], ["Vec", "vec"], ["Mat", "mat"], ["Left", "left"],
  ["Right", "right"], ["Acc", "acc"], ["Bias", "bias"],
  ["Scaling", "scaling"]]>;
def PTO_AddressSpaceAttr : PTO_EnumAttr<PTO_AddressSpace, "address_space">;

def PTO_KernelKind : PTO_Enum<"KernelKind", "a kind of core", [
  ["Vector", "vector"], ["Cube", "cube"]]>;
def PTO_KernelKindAttr : PTO_EnumAttr<PTO_KernelKind, "kernel_kind">;

def PTO_ViewLayout : PTO_Enum<"ViewLayout", "a view layout", [
  ["ND", "nd"], ["DN", "dn"], ["NZ", "nz"], ["MxAZZ", "mx_a_zz"],
  ["MxBNN", "mx_b_nn"]]>;
def PTO_ViewLayoutAttr : PTO_EnumAttr<PTO_ViewLayout, "layout">;

def PTO_RoundMode : PTO_Enum<"RoundMode", "a rounding mode", [
  ["NearestEven", "CAST_RINT"], ["NearestAway", "ROUND"], ["Floor", "FLOOR"],
  ["Ceil", "CEIL"], ["Trunc", "TRUNC"], ["Odd", "ODD"]]>;
def PTO_RoundModeAttr : PTO_EnumAttr<PTO_RoundMode, "round_mode">;

def PTO_SaturationMode : PTO_Enum<"SaturationMode", "a saturation mode", [
  ["Off", "OFF"], ["On", "ON"]]>;
def PTO_SaturationModeAttr
    : PTO_EnumAttr<PTO_SaturationMode, "saturation_mode">;

def PTO_MaskPattern : PTO_Enum<"MaskPattern", "a gather pattern", [
  ["P0101", "P0101"], ["P1010", "P1010"], ["P0001", "P0001"],
  ["P0010", "P0010"], ["P0100", "P0100"], ["P1000", "P1000"],
  ["P1111", "P1111"]]>;
def PTO_MaskPatternAttr : PTO_EnumAttr<PTO_MaskPattern, "mask_pattern">;

def PTO_CmpMode : PTO_Enum<"CmpMode", "a comparison", [
  ["EQ", "eq"], ["NE", "ne"], ["LT", "lt"], ["LE", "le"], ["GT", "gt"],
  ["GE", "ge"]]>;
def PTO_CmpModeAttr : PTO_EnumAttr<PTO_CmpMode, "cmp">;

def PTO_QuantType : PTO_Enum<"QuantType", "a kind of quantization", [
  ["Symmetric", "INT8_SYM"], ["Asymmetric", "INT8_ASYM"]]>;
def PTO_QuantTypeAttr : PTO_EnumAttr<PTO_QuantType, "quant_type">;

def PTO_MemBarKind : PTO_Enum<"MemBarKind", "a kind of memory barrier", [
  ["All", "VV_ALL"], ["StoreLoad", "VST_VLD"], ["LoadStore", "VLD_VST"],
  ["StoreStore", "VST_VST"]]>;
def PTO_MemBarKindAttr : PTO_EnumAttr<PTO_MemBarKind, "mem_bar">;

def PTO_AtomicKind : PTO_Enum<"AtomicKind", "a way to combine with memory", [
  ["Add", "add"], ["Max", "max"], ["Min", "min"]]>;
def PTO_AtomicKindAttr : PTO_EnumAttr<PTO_AtomicKind, "atomic">;

def PTO_BlockLayout : PTO_Enum<"BlockLayout", "a tile layout", [
  ["RowMajor", "row_major"], ["ColMajor", "col_major"]]>;

def PTO_BoxLayout : PTO_Enum<"BoxLayout", "a box layout", [
  ["None", "none_box"], ["RowMajor", "row_major"], ["ColMajor", "col_major"]]>;

def PTO_PadValue : PTO_Enum<"PadValue", "a pad value", [
  ["None", "null"], ["Zero", "zero"], ["Max", "max"], ["Min", "min"]]>;

// What an elementwise op or a reduction computes. ElementFunctions.td has the
// formulas.
def PTO_ElementFn : PTO_Enum<"ElementFn", "a function of elements",
  !foreach(name, ["Copy", "Abs", "Neg", "Relu", "Exp", "Log", "Sqrt", "Rsqrt",
                  "Recip", "Not", "Add", "Sub", "Mul", "Div", "Max", "Min",
                  "And", "Or", "Xor", "Shl", "Shr", "PRelu", "Rem", "ExpDif"],
           [name, !tolower(name)])>;

def PTO_EventIdAttr : AttrDef<PTO_Dialect, "EventId"> {
  let mnemonic = "event";
  let summary = "an event id";
  let description = [{
    `EVENT_ID` followed by a number names that slot. Any other name is a
    symbolic id, which `pto-assign-event-ids` gives a slot.
  }];
  let parameters = (ins StringRefParameter<>:$name);
  let builders = [AttrBuilder<(ins "unsigned":$number)>];
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    /// The slot, unless the id is symbolic.
    std::optional<unsigned> getNumber() const;
  }];
}

#endif // PTO_DIALECT_PTO_IR_PTOATTRS_TD
