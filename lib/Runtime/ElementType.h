//===- ElementType.h - What each element type is ----------------*- C++ -*-===//

#ifndef PTO_LIB_RUNTIME_ELEMENTTYPE_H
#define PTO_LIB_RUNTIME_ELEMENTTYPE_H

#include "pto/Runtime/Array.h"

#include "llvm/ADT/APFloat.h"

namespace mlir::pto {

enum class NumberKind : uint8_t { Signed, Unsigned, Float, Raw };

struct ElementInfo {
  bool isInteger() const {
    return kind == NumberKind::Signed || kind == NumberKind::Unsigned;
  }

  /// Whether numpy lacks the type, so that unsigned integers hold its bits.
  bool isStoredAsBits() const {
    return kind == NumberKind::Float && npyCode[0] == 'u';
  }

  ElementType type;
  NumberKind kind;
  unsigned bytes;
  llvm::StringLiteral name, numpyName;
  /// The `descr` of a `.npy` file that holds it, without the byte order.
  llvm::StringLiteral npyCode;
  /// Of one value. Null unless `kind` is `Float`.
  const llvm::fltSemantics &(*getSemantics)() = nullptr;
};

const ElementInfo &getInfo(ElementType type);
llvm::ArrayRef<ElementInfo> getElementInfos();

/// Whether an array of `given` may be taken as one of `wanted`.
bool canStandFor(ElementType given, ElementType wanted);

/// The size of an array in bytes, or an error if no machine could map it.
llvm::Expected<uint64_t> getArrayBytes(ElementType type,
                                       llvm::ArrayRef<int64_t> shape);

} // namespace mlir::pto

#endif // PTO_LIB_RUNTIME_ELEMENTTYPE_H
