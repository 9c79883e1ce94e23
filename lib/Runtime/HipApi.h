//===- HipApi.h - The part of the HIP runtime that we call ------*- C++ -*-===//
//
// Declared here so that building needs no ROCm. A test compares these
// signatures with HIP's own headers, and takes the types from there.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_RUNTIME_HIPAPI_H
#define PTO_LIB_RUNTIME_HIPAPI_H

#include <cstddef>

// A call through a pointer of another type is undefined, even if the two are
// passed alike, so these have HIP's names.
#ifndef HIP_VERSION
// NOLINTBEGIN(readability-identifier-naming)
/// Zero is success.
enum hipError_t : unsigned;
struct hipDeviceProp_t;
using hipEvent_t = struct ihipEvent_t *;
using hipFunction_t = struct ihipModuleSymbol_t *;
using hipModule_t = struct ihipModule_t *;
using hipStream_t = struct ihipStream_t *;
// NOLINTEND(readability-identifier-naming)
#endif

/// Calls `FUNCTION(result, name, parameters)` for each function.
#define PTO_HIP_FUNCTIONS(FUNCTION)                                            \
  FUNCTION(const char *, hipGetErrorString, (hipError_t))                      \
  FUNCTION(hipError_t, hipGetDeviceCount, (int *))                             \
  FUNCTION(hipError_t, hipGetDevice, (int *))                                  \
  FUNCTION(hipError_t, hipSetDevice, (int))                                    \
  FUNCTION(hipError_t, hipGetDeviceProperties, (hipDeviceProp_t *, int))       \
  FUNCTION(hipError_t, hipMalloc, (void **, size_t))                           \
  FUNCTION(hipError_t, hipFree, (void *))                                      \
  FUNCTION(hipError_t, hipMemcpyHtoD, (void *, const void *, size_t))          \
  FUNCTION(hipError_t, hipMemcpyDtoH, (void *, void *, size_t))                \
  FUNCTION(hipError_t, hipModuleLoadData, (hipModule_t *, const void *))       \
  FUNCTION(hipError_t, hipModuleUnload, (hipModule_t))                         \
  FUNCTION(hipError_t, hipModuleGetFunction,                                   \
           (hipFunction_t *, hipModule_t, const char *))                       \
  FUNCTION(hipError_t, hipModuleLaunchKernel,                                  \
           (hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned,   \
            unsigned, unsigned, hipStream_t, void **, void **))                \
  FUNCTION(hipError_t, hipEventCreate, (hipEvent_t *))                         \
  FUNCTION(hipError_t, hipEventDestroy, (hipEvent_t))                          \
  FUNCTION(hipError_t, hipEventRecord, (hipEvent_t, hipStream_t))              \
  FUNCTION(hipError_t, hipEventSynchronize, (hipEvent_t))                      \
  FUNCTION(hipError_t, hipEventElapsedTime, (float *, hipEvent_t, hipEvent_t))

#endif // PTO_LIB_RUNTIME_HIPAPI_H
