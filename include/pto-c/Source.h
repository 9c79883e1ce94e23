//===- Source.h - Read kernels as the tools do --------------------*- C -*-===//

#ifndef PTO_C_SOURCE_H
#define PTO_C_SOURCE_H

#include "mlir-c/Diagnostics.h"
#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// A module in a context of its own. One thread at a time may use it.
typedef struct {
  void *ptr;
} MlirPTOSource;

static inline bool mlirPTOSourceIsNull(MlirPTOSource source) {
  return !source.ptr;
}

/// Gets one diagnostic as the tools print it, with its source line and notes.
typedef void (*MlirPTODiagnosticCallback)(MlirDiagnosticSeverity severity,
                                          MlirStringRef text, void *userData);

/// Reads MLIR text within the tools' limits; diagnostics call it `name`.
/// `onDiagnostic` gets all those of the context, until the source is destroyed.
/// Null after an error. Bytecode is refused, as a damaged file could crash
/// MLIR's reader.
MLIR_CAPI_EXPORTED MlirPTOSource
mlirPTOSourceParse(MlirStringRef text, MlirStringRef name,
                   MlirPTODiagnosticCallback onDiagnostic, void *userData);

MLIR_CAPI_EXPORTED void mlirPTOSourceDestroy(MlirPTOSource source);

/// The module, which the source keeps.
MLIR_CAPI_EXPORTED MlirOperation
mlirPTOSourceGetOperation(MlirPTOSource source);

/// Calls `onText` once, with the module as text.
MLIR_CAPI_EXPORTED void mlirPTOSourcePrint(MlirPTOSource source,
                                           bool withLocations,
                                           MlirStringCallback onText,
                                           void *userData);

#ifdef __cplusplus
}
#endif

#endif // PTO_C_SOURCE_H
