//===- ElementType.cpp - What each element type is ------------------------===//

#include "ElementType.h"

#include "Support/Error.h"

using namespace llvm;
using namespace mlir::pto;

ArrayRef<ElementInfo> mlir::pto::getElementInfos() {
  using enum ElementType;
  using enum NumberKind;
  // In the order of the enum.
  static constexpr ElementInfo kInfos[] = {
      {I1, Unsigned, 1, "i1", "bool", "b1"},
      {I8, Signed, 1, "i8", "int8", "i1"},
      {I16, Signed, 2, "i16", "int16", "i2"},
      {I32, Signed, 4, "i32", "int32", "i4"},
      {I64, Signed, 8, "i64", "int64", "i8"},
      {U8, Unsigned, 1, "ui8", "uint8", "u1"},
      {U16, Unsigned, 2, "ui16", "uint16", "u2"},
      {U32, Unsigned, 4, "ui32", "uint32", "u4"},
      {U64, Unsigned, 8, "ui64", "uint64", "u8"},
      {F16, Float, 2, "f16", "float16", "f2", APFloat::IEEEhalf},
      {BF16, Float, 2, "bf16", "bfloat16", "u2", APFloat::BFloat},
      {F32, Float, 4, "f32", "float32", "f4", APFloat::IEEEsingle},
      {F64, Float, 8, "f64", "float64", "f8", APFloat::IEEEdouble},
      {F8E4M3FN, Float, 1, "f8E4M3FN", "float8_e4m3fn", "u1",
       APFloat::Float8E4M3FN},
      {F8E5M2, Float, 1, "f8E5M2", "float8_e5m2", "u1", APFloat::Float8E5M2},
      {F8E4M3FNUZ, Float, 1, "f8E4M3FNUZ", "float8_e4m3fnuz", "u1",
       APFloat::Float8E4M3FNUZ},
      {F8E5M2FNUZ, Float, 1, "f8E5M2FNUZ", "float8_e5m2fnuz", "u1",
       APFloat::Float8E5M2FNUZ},
      {F8E8M0FNU, Float, 1, "f8E8M0FNU", "float8_e8m0fnu", "u1",
       APFloat::Float8E8M0FNU},
      {F4E2M1x2, Float, 1, "f4E2M1x2", "float4_e2m1fn_x2", "u1",
       APFloat::Float4E2M1FN},
      {Raw8, Raw, 1, "V1", "void8", "V1"},
      {Raw16, Raw, 2, "V2", "void16", "V2"},
  };
  return kInfos;
}

const ElementInfo &mlir::pto::getInfo(ElementType type) {
  return getElementInfos()[static_cast<size_t>(type)];
}

StringRef mlir::pto::getName(ElementType type) { return getInfo(type).name; }

unsigned mlir::pto::getByteSize(ElementType type) {
  return getInfo(type).bytes;
}

std::optional<ElementType> mlir::pto::parseElementType(StringRef name) {
  name.consume_front("!pto.");
  if (name == "index")
    return ElementType::I64;
  if (name.equals_insensitive("f4E2M1FN"))
    return ElementType::F4E2M1x2;
  for (const ElementInfo &info : getElementInfos()) {
    std::string bits = std::to_string(info.bytes * 8);
    if (name.equals_insensitive(info.name) || name == info.numpyName ||
        (info.name.starts_with("ui") && name == "u" + bits) ||
        (info.kind == NumberKind::Signed && name == "si" + bits))
      return info.type;
  }
  return std::nullopt;
}

bool mlir::pto::canStandFor(ElementType given, ElementType wanted) {
  const ElementInfo &from = getInfo(given), &to = getInfo(wanted);
  bool holdsBits = from.kind == NumberKind::Raw || given == ElementType::U8 ||
                   given == ElementType::U16;
  return given == wanted ||
         (from.bytes == to.bytes &&
          ((from.isInteger() && to.isInteger()) ||
           (holdsBits && (to.isStoredAsBits() || to.isInteger()))));
}

Expected<uint64_t> mlir::pto::getArrayBytes(ElementType type,
                                            ArrayRef<int64_t> shape) {
  constexpr uint64_t kMaxBytes = uint64_t(1) << 40;
  constexpr size_t kMaxRank = 64;
  if (shape.size() > kMaxRank)
    return makeError("an array has at most {0} dimensions, not {1}", kMaxRank,
                     shape.size());
  uint64_t bytes = getByteSize(type);
  for (int64_t extent : shape) {
    if (extent < 0)
      return makeError("the extent {0} is negative", extent);
    bytes = SaturatingMultiply(bytes, uint64_t(extent));
  }
  if (bytes > kMaxBytes)
    return makeError(
        "an array of {0:$[x]}x{1} is larger than the limit of 1 TiB",
        make_range(shape.begin(), shape.end()), getName(type));
  return bytes;
}
