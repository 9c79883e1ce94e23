//===- KnownProperties.h - Ops that refuse unknown properties -------------===//
//
// In the generic form, the generated code drops an entry of `<{...}>` that the
// op does not have, and then nothing can tell that it was there. Ops are
// registered through this wrapper, which refuses it.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_IR_KNOWNPROPERTIES_H
#define PTO_LIB_DIALECT_PTO_IR_KNOWNPROPERTIES_H

#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"

namespace mlir::pto {

inline LogicalResult
checkProperties(Attribute properties, ArrayRef<StringRef> known,
                function_ref<InFlightDiagnostic()> emitError) {
  if (auto entries = dyn_cast<DictionaryAttr>(properties))
    for (NamedAttribute entry : entries)
      if (StringRef name = entry.getName(); !name.contains('.') &&
                                            name != "operand_segment_sizes" &&
                                            !llvm::is_contained(known, name))
        return emitError() << "it has no attribute '" << name << "'";
  return success();
}

template <typename OpT>
struct WithKnownProperties : OpT {
  using OpT::OpT;

  static TypeID resolveTypeID() { return TypeID::get<OpT>(); }

  template <typename Properties>
  static LogicalResult
  setPropertiesFromAttr(Properties &properties, Attribute attr,
                        function_ref<InFlightDiagnostic()> emitError) {
    if (failed(checkProperties(attr, OpT::getAttributeNames(), emitError)))
      return failure();
    return OpT::setPropertiesFromAttr(properties, attr, emitError);
  }
};

template <typename... OpTs>
void addOpsWithKnownProperties(Dialect &dialect) {
  (RegisteredOperationName::insert<WithKnownProperties<OpTs>>(dialect), ...);
}

} // namespace mlir::pto

#endif // PTO_LIB_DIALECT_PTO_IR_KNOWNPROPERTIES_H
