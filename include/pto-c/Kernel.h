//===- Kernel.h - Launch a kernel as pto-run does -----------------*- C -*-===//

#ifndef PTO_C_KERNEL_H
#define PTO_C_KERNEL_H

#include "pto-c/Compile.h"
#include "pto-c/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

// Failures and warnings are diagnostics of the kernel's context.

/// A kernel, for any device. One thread at a time may use it.
typedef struct {
  void *ptr;
} MlirPTOKernel;

static inline bool mlirPTOKernelIsNull(MlirPTOKernel kernel) {
  return !kernel.ptr;
}

/// The kernel of `module` that `options.kernel` names, or its only one. The
/// module must outlive it, unchanged. It is compiled when its code is first
/// needed. Null after an error.
MLIR_CAPI_EXPORTED MlirPTOKernel
mlirPTOKernelCreate(MlirOperation module, MlirPTOCompileOptions options);

/// A kernel with no source, which so has fewer checks and cannot be simulated.
/// `name` may be empty if the code object has one kernel. Null after an error.
MLIR_CAPI_EXPORTED MlirPTOKernel mlirPTOKernelLoad(MlirContext context,
                                                   MlirStringRef codeObject,
                                                   MlirStringRef name);

MLIR_CAPI_EXPORTED void mlirPTOKernelDestroy(MlirPTOKernel kernel);

/// Gives the kernel the code that its source was compiled to earlier.
MLIR_CAPI_EXPORTED MlirLogicalResult
mlirPTOKernelSetCodeObject(MlirPTOKernel kernel, MlirStringRef codeObject);

//===----------------------------------------------------------------------===//
// Signatures and statistics
//===----------------------------------------------------------------------===//

/// Its strings last as long as the kernel.
typedef struct {
  /// That of the argument's `NameLoc`, which `mlirPTOSourceParse` adds.
  MlirStringRef name;
  /// As MLIR prints it. Both may be empty in a code object.
  MlirStringRef type;
  /// Of what is passed, in bytes.
  size_t size;
  bool isPointer;
  /// Whether the kernel may read, or write, through the pointer.
  bool isRead, isWritten;
} MlirPTOParameter;

MLIR_CAPI_EXPORTED MlirStringRef mlirPTOKernelGetName(MlirPTOKernel kernel);

MLIR_CAPI_EXPORTED intptr_t mlirPTOKernelGetNumParameters(MlirPTOKernel kernel);

MLIR_CAPI_EXPORTED MlirPTOParameter
mlirPTOKernelGetParameter(MlirPTOKernel kernel, intptr_t index);

typedef enum {
  /// For people, as the tools print it.
  MlirPTOFormatText,
  MlirPTOFormatJSON,
} MlirPTOFormat;

/// Calls `onText` once, with what `--stats` shows.
MLIR_CAPI_EXPORTED MlirLogicalResult
mlirPTOKernelPrintStatistics(MlirPTOKernel kernel, MlirPTOFormat format,
                             MlirStringCallback onText, void *userData);

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

typedef enum {
  /// Host memory, which the kernel works on in place. It may be null.
  MlirPTOKernelArgumentArray,
  /// The same in the memory of a HIP device.
  MlirPTOKernelArgumentGpuArray,
  /// Bytes that the kernel gets a copy of, such as an `int32_t`.
  MlirPTOKernelArgumentValue,
  /// The text of a number, which is converted to the parameter's type.
  MlirPTOKernelArgumentNumber,
} MlirPTOKernelArgumentKind;

typedef struct {
  MlirPTOKernelArgumentKind kind;
  void *data;
  size_t size;
  /// If not empty, an array's elements as MLIR or numpy calls them. They must
  /// suit the parameter.
  MlirStringRef elementType;
  /// Refuses the launch if the kernel may write the array.
  bool isReadOnly;
} MlirPTOKernelArgument;

typedef enum {
  MlirPTOLaunchRun,
  /// On the emulator: predicts the time on a GPU, and changes no array. Zeros
  /// stand in for those on a GPU.
  MlirPTOLaunchPredict,
  /// On a GPU: measures the time, and leaves all arrays as they were.
  MlirPTOLaunchMeasure,
} MlirPTOLaunchMode;

/// Called now and then, from one thread at a time. False cancels the launch.
typedef bool (*MlirPTOProgressCallback)(uint64_t finishedBlocks,
                                        uint64_t totalBlocks, void *userData);

/// Zero is every field's default. Most are flags of `pto-run`.
typedef struct {
  MlirPTOLaunchMode mode;
  /// In blocks. Zero stands for 1.
  uint32_t grid[3];
  uint32_t workgroup[3];
  uint32_t dynamicLdsBytes;
  intptr_t numArguments;
  const MlirPTOKernelArgument *arguments;

  /// Names with commas between them, as in `block-race,view-size`.
  MlirStringRef disabledChecks;
  uint64_t seed, stepLimit;
  unsigned threads;
  /// If there are any, only these blocks run.
  intptr_t numOnlyWorkgroups;
  const uint32_t (*onlyWorkgroups)[3];

  /// Runs the emulator's timing model. On a GPU, waits for the kernel's time: a
  /// launch whose arrays are all there is otherwise only put in the stream.
  bool countsTime;
  /// If not null, that of the timing model.
  const unsigned *memoryLatency;
  /// If not empty, JSON with fitted parameters for a prediction.
  MlirStringRef chipModel;
  /// A `hipStream_t`.
  void *stream;

  /// These get their text in pieces. What a kernel prints on the simulator goes
  /// to standard output by default.
  MlirStringCallback onTrace, onProfile, onPrint;
  MlirPTOProgressCallback onProgress;
  void *userData;
} MlirPTOKernelLaunch;

/// What a device observed of one launch.
typedef struct {
  void *ptr;
} MlirPTOReport;

static inline bool mlirPTOReportIsNull(MlirPTOReport report) {
  return !report.ptr;
}

/// Checks the arguments, and launches the kernel. Null after an error, when
/// arrays may be partly written.
MLIR_CAPI_EXPORTED MlirPTOReport mlirPTOKernelLaunch(
    MlirPTOKernel kernel, MlirPTODevice device, MlirPTOKernelLaunch launch);

MLIR_CAPI_EXPORTED void mlirPTOReportDestroy(MlirPTOReport report);

/// A number of `--counters`, such as `modelled_cycles`. NaN if there is none.
MLIR_CAPI_EXPORTED double mlirPTOReportGetCounter(MlirPTOReport report,
                                                  MlirStringRef name);

/// Calls `onText` once, with `pto-run`'s summary or its `--counters`.
MLIR_CAPI_EXPORTED void mlirPTOReportPrint(MlirPTOReport report,
                                           MlirPTOFormat format,
                                           MlirStringCallback onText,
                                           void *userData);

#ifdef __cplusplus
}
#endif

#endif // PTO_C_KERNEL_H
