//===- Slice.h - The scalars that decide a path or an address -------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_SLICE_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_SLICE_H

#include "CallGraph.h"

namespace mlir::pto::ordering {

/// The backward slice of the conditions, bounds, addresses and event ids of the
/// kernels. It says which scalars a witness has to compute as the program does.
/// No proof depends on it.
DenseSet<Value> findControlSlice(const CallGraph &calls);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_SLICE_H
