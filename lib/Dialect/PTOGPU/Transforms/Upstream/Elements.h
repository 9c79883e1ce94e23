//===- Elements.h - Single elements of vector values ------------*- C++ -*-===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_ELEMENTS_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_ELEMENTS_H

#include "mlir/IR/Builders.h"

namespace mlir::ptogpu::upstream {

/// A value, and a position in it in row-major order. A scalar's is 0.
using Element = std::pair<Value, int64_t>;

/// One for a scalar.
int64_t countElements(Type type);

/// Follows `element` back through the ops that only move it.
Element findOrigin(Element element);

/// The element of `operand` that an elementwise op reads to make `result`.
inline Element getInput(Value operand, Element result) {
  return {operand, isa<VectorType>(operand.getType()) ? result.second : 0};
}

Value extractElement(ImplicitLocOpBuilder &b, Element element);

/// A vector of one dimension.
Value gatherElements(ImplicitLocOpBuilder &b, ArrayRef<Element> elements);

} // namespace mlir::ptogpu::upstream

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_ELEMENTS_H
