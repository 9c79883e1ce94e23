//===- Compile.h - Verify and compile kernels ---------------------*- C -*-===//

#ifndef PTO_C_COMPILE_H
#define PTO_C_COMPILE_H

#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"

#ifdef __cplusplus
extern "C" {
#endif

// In each struct of options, zero is every field's default. Failures are
// reported as diagnostics of the IR's context.

typedef struct {
  /// `cpu`, `a2a3` or `a5`. By default, what the IR names, or else `cpu`.
  MlirStringRef target;
  /// Whether tile ops on the same on-chip bytes run in program order.
  bool implicitTileOrder;
  /// Makes warnings errors.
  bool strict;
  /// Conditions that every launch meets, such as `arg5>=512`.
  intptr_t numAssumptions;
  const MlirStringRef *assumptions;
} MlirPTOOrderingOptions;

/// Checks a kernel, or each kernel of a module, against the ordering rules.
MLIR_CAPI_EXPORTED MlirLogicalResult
mlirPTOVerifySync(MlirOperation root, MlirPTOOrderingOptions options);

/// Adds the flags and barriers that program order needs, as `pto-insert-sync`
/// does. It heeds the target and the assumptions.
MLIR_CAPI_EXPORTED MlirLogicalResult
mlirPTOInsertSync(MlirOperation root, MlirPTOOrderingOptions options);

typedef enum {
  MlirPTOReadAfterWrite,
  MlirPTOWriteAfterRead,
  MlirPTOWriteAfterWrite,
} MlirPTOHazardKind;

/// Two accesses to the same bytes that may run in either order.
typedef struct {
  MlirOperation earlier;
  MlirOperation later;
  MlirPTOHazardKind kind;
  /// The loop between whose trips the hazard arises; null within one trip.
  MlirOperation carryingLoop;
  unsigned distance;
} MlirPTOHazard;

typedef void (*MlirPTOHazardCallback)(MlirPTOHazard hazard, void *userData);

/// Calls `callback` for each hazard that cannot be ruled out. Fails if the
/// analysis could not cover the whole program.
MLIR_CAPI_EXPORTED MlirLogicalResult
mlirPTOForEachHazard(MlirOperation root, MlirPTOOrderingOptions options,
                     MlirPTOHazardCallback callback, void *userData);

typedef enum {
  MlirPTOEpilogueCoalesced,
  MlirPTOEpilogueTransposed,
  MlirPTOEpilogueNarrow,
} MlirPTOEpilogue;

typedef struct {
  /// `gfx950`, which is the default, or `gfx942`.
  MlirStringRef chip;
  /// Waves in a workgroup, and rows of a matrix instruction. Zero chooses.
  unsigned waves, mfma;
  MlirPTOEpilogue epilogue;
  /// Emits a remark with the width of each store.
  bool remarks;
} MlirPTOLoweringOptions;

/// Adds the passes that take a module from `pto` to the LLVM dialect.
MLIR_CAPI_EXPORTED void
mlirPTOBuildLowerToAMDGPUPipeline(MlirOpPassManager passManager,
                                  MlirPTOLoweringOptions options);

typedef enum {
  /// Verifies all but the kernels with only tile ops and no sync op.
  MlirPTOSyncAuto,
  MlirPTOSyncManual,
  MlirPTOSyncIgnore,
} MlirPTOSyncMode;

typedef enum {
  MlirPTOOutputCodeObject,
  MlirPTOOutputAssembly,
  MlirPTOOutputLLVMIR,
  MlirPTOOutputMLIR,
} MlirPTOOutputFormat;

typedef struct {
  MlirPTOSyncMode sync;
  MlirPTOOrderingOptions ordering;
  MlirPTOLoweringOptions lowering;
  /// If not empty, the only kernel to compile.
  MlirStringRef kernel;
  MlirPTOOutputFormat format;
  /// The `ld.lld` to run. If empty, one is looked for.
  MlirStringRef linker;
} MlirPTOCompileOptions;

/// Compiles the kernels of `module`, which is not changed. On success, calls
/// `onOutput` once, with bytes that last until it returns.
MLIR_CAPI_EXPORTED MlirLogicalResult
mlirPTOCompile(MlirModule module, MlirPTOCompileOptions options,
               MlirStringCallback onOutput, void *userData);

#ifdef __cplusplus
}
#endif

#endif // PTO_C_COMPILE_H
