//===- Registration.h - Register the dialects and passes ----------*- C -*-===//

#ifndef PTO_C_REGISTRATION_H
#define PTO_C_REGISTRATION_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(PTO, pto);

/// Adds `pto`, `ptogpu` and the upstream dialects that kernels use.
MLIR_CAPI_EXPORTED void mlirPTORegisterDialects(MlirDialectRegistry registry);

/// Makes the passes and pipelines known to `mlirParsePassPipeline`.
MLIR_CAPI_EXPORTED void mlirPTORegisterPasses(void);

#ifdef __cplusplus
}
#endif

#endif // PTO_C_REGISTRATION_H
