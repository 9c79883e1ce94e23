//===- Runtime.h - Open devices, and run code objects -------------*- C -*-===//

#ifndef PTO_C_RUNTIME_H
#define PTO_C_RUNTIME_H

#include "mlir-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

// A function that fails calls its `onError` once, with a message.

typedef struct {
  void *ptr;
} MlirPTODevice;

static inline bool mlirPTODeviceIsNull(MlirPTODevice device) {
  return !device.ptr;
}

MLIR_CAPI_EXPORTED MlirPTODevice mlirPTODeviceCreateEmulator(void);

/// It runs source, and so only through `mlirPTOKernelLaunch`.
MLIR_CAPI_EXPORTED MlirPTODevice mlirPTODeviceCreateSimulator(void);

/// The current GPU. Null if there is no HIP runtime or no GPU.
MLIR_CAPI_EXPORTED MlirPTODevice
mlirPTODeviceCreateHip(MlirStringCallback onError, void *userData);

/// The same for the GPU that HIP gives this number.
MLIR_CAPI_EXPORTED MlirPTODevice mlirPTODeviceCreateHipAt(
    int ordinal, MlirStringCallback onError, void *userData);

MLIR_CAPI_EXPORTED void mlirPTODeviceDestroy(MlirPTODevice device);

/// The chip of a GPU, such as `gfx950`; empty for the other devices.
MLIR_CAPI_EXPORTED MlirStringRef mlirPTODeviceGetChip(MlirPTODevice device);

/// Turns a check off for later runs, by a name such as `block-race`.
MLIR_CAPI_EXPORTED MlirLogicalResult
mlirPTODeviceDisableCheck(MlirPTODevice device, MlirStringRef name,
                          MlirStringCallback onError, void *userData);

typedef enum {
  /// Host memory that the kernel gets a pointer to, and may write.
  MlirPTOArgumentBuffer,
  /// Bytes that the kernel gets a copy of, such as an `int32_t`.
  MlirPTOArgumentValue,
} MlirPTOArgumentKind;

typedef struct {
  MlirPTOArgumentKind kind;
  void *data;
  size_t size;
} MlirPTOArgument;

/// Zero is every field's default.
typedef struct {
  /// May be empty if the code object has one kernel.
  MlirStringRef kernel;
  /// In workgroups. Zero stands for 1.
  uint32_t grid[3];
  /// In work-items. All zero takes the size that the kernel requires.
  uint32_t workgroup[3];
  uint32_t dynamicLdsBytes;
  /// The most instructions that the emulator runs for one workgroup.
  uint64_t stepLimit;
  intptr_t numArguments;
  const MlirPTOArgument *arguments;
} MlirPTOLaunch;

/// Runs a kernel of `codeObject` to its end.
MLIR_CAPI_EXPORTED MlirLogicalResult mlirPTODeviceRun(
    MlirPTODevice device, MlirStringRef codeObject, MlirPTOLaunch launch,
    MlirStringCallback onError, void *userData);

#ifdef __cplusplus
}
#endif

#endif // PTO_C_RUNTIME_H
