//===- Wrap.h - What the handles and structs of the C API hold --*- C++ -*-===//

#ifndef PTO_LIB_CAPI_WRAP_H
#define PTO_LIB_CAPI_WRAP_H

#include "Driver/ArgumentUses.h"
#include "Driver/Requests.h"
#include "pto-c/Kernel.h"
#include "pto/Emulator/CodeObject.h"
#include "pto/Pipelines/Compile.h"
#include "pto/Simulator/Device.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"

namespace mlir::pto::capi {

struct OpenDevice {
  DeviceKind kind;
  std::unique_ptr<Device> device;
  std::string chip = device->getChip();
  CheckSet disabledChecks;
};

/// It has its source, its code, or both.
struct Kernel {
  /// Emits an error about the parameter at `index`, or about the whole kernel.
  llvm::Error blame(std::optional<unsigned> index, const Twine &message) const;
  /// Emits `error`, unless that was done already.
  LogicalResult report(llvm::Error error) const;
  llvm::Error setCode(StringRef bytes);
  /// Compiles unless there is code. `chip` is for one that was given none.
  llvm::Error requireCode(StringRef chip = {});

  MLIRContext *context;
  Signature signature;
  ArgumentUses uses;
  ModuleOp module;
  CompileOptions options;
  bool hasChip = false;
  std::optional<sim::KernelIR> ir;
  std::optional<emu::CodeObject> code;
};

FailureOr<CompileOptions> convert(MlirPTOCompileOptions options, Location loc);

/// Zero stands for 1.
Dim3 convertExtents(const uint32_t (&extents)[3]);

/// Nothing if all are zero.
std::optional<Dim3> convertWorkgroup(const uint32_t (&extents)[3]);

} // namespace mlir::pto::capi

DEFINE_C_API_PTR_METHODS(MlirPTODevice, mlir::pto::capi::OpenDevice)
DEFINE_C_API_PTR_METHODS(MlirPTOKernel, mlir::pto::capi::Kernel)
DEFINE_C_API_PTR_METHODS(MlirPTOReport, mlir::pto::RunReport)

#endif // PTO_LIB_CAPI_WRAP_H
