//===- Registration.cpp - The C API for registration ----------------------===//

#include "pto-c/Registration.h"

#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Pipelines/Registration.h"

#include "mlir/CAPI/Registration.h"

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(PTO, pto, mlir::pto::PTODialect)

void mlirPTORegisterDialects(MlirDialectRegistry registry) {
  mlir::pto::registerDialects(*unwrap(registry));
}

void mlirPTORegisterPasses() { mlir::pto::registerPasses(); }
