//===- HipApi.h - The part of the HIP runtime that we call ------*- C++ -*-===//
//
// Declared here so that building needs no ROCm. A test compares these
// signatures with HIP's own headers.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_RUNTIME_HIPAPI_H
#define PTO_LIB_RUNTIME_HIPAPI_H

#include <cstddef>

namespace mlir::pto::hip {

/// Zero is success.
using Status = int;
/// A module, a function, a stream, an event or a device address.
using Handle = void *;

} // namespace mlir::pto::hip

/// Calls `FUNCTION(result, name, parameters)` for each function.
#define PTO_HIP_FUNCTIONS(FUNCTION)                                            \
  FUNCTION(const char *, hipGetErrorString, (Status))                          \
  FUNCTION(Status, hipGetDeviceCount, (int *))                                 \
  FUNCTION(Status, hipGetDevice, (int *))                                      \
  FUNCTION(Status, hipGetDeviceProperties, (void *, int))                      \
  FUNCTION(Status, hipMalloc, (Handle *, size_t))                              \
  FUNCTION(Status, hipFree, (Handle))                                          \
  FUNCTION(Status, hipMemcpyHtoD, (Handle, void *, size_t))                    \
  FUNCTION(Status, hipMemcpyDtoH, (void *, Handle, size_t))                    \
  FUNCTION(Status, hipModuleLoadData, (Handle *, const void *))                \
  FUNCTION(Status, hipModuleUnload, (Handle))                                  \
  FUNCTION(Status, hipModuleGetFunction, (Handle *, Handle, const char *))     \
  FUNCTION(Status, hipModuleLaunchKernel,                                      \
           (Handle, unsigned, unsigned, unsigned, unsigned, unsigned,          \
            unsigned, unsigned, Handle, void **, void **))                     \
  FUNCTION(Status, hipEventCreate, (Handle *))                                 \
  FUNCTION(Status, hipEventDestroy, (Handle))                                  \
  FUNCTION(Status, hipEventRecord, (Handle, Handle))                           \
  FUNCTION(Status, hipEventSynchronize, (Handle))                              \
  FUNCTION(Status, hipEventElapsedTime, (float *, Handle, Handle))

#endif // PTO_LIB_RUNTIME_HIPAPI_H
