//===- gemm.c - Compiles and runs a GEMM through the C API ----------------===//

// Usage: gemm ../mxfp4_gemm.mlir

#include "pto-c/Compile.h"
#include "pto-c/Registration.h"
#include "pto-c/Runtime.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { M = 300, N = 72, K = 512, TILE = 256, GROUP = 32 };

/// A row of MXFP4 values is K / 2 bytes of pairs and K / GROUP scales.
static uint8_t a[M][K / 2], aScale[M][K / GROUP];
static uint8_t b[N][K / 2], bScale[N][K / GROUP];
static uint16_t c[M][N];

static void fill(void *bytes, size_t size, int first, int count) {
  for (size_t i = 0; i < size; ++i)
    ((uint8_t *)bytes)[i] = (uint8_t)(first + rand() % count);
}

static float decode(const uint8_t *pairs, const uint8_t *scales, int k) {
  static const float magnitudes[] = {0, 0.5F, 1, 1.5F, 2, 3, 4, 6};
  int code = pairs[k / 2] >> (k % 2 * 4);
  float value = ldexpf(magnitudes[code & 7], scales[k / GROUP] - 127);
  return code & 8 ? -value : value;
}

static int countWrongResults(void) {
  int wrong = 0;
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j) {
      float sum = 0;
      for (int k = 0; k < K; ++k)
        sum += decode(a[i], aScale[i], k) * decode(b[j], bScale[j], k);
      uint32_t bits;
      memcpy(&bits, &sum, sizeof bits);
      wrong += c[i][j] != (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    }
  return wrong;
}

static void printError(MlirStringRef message, void *userData) {
  fprintf(stderr, "error: %.*s\n", (int)message.length, message.data);
}

static void run(MlirStringRef codeObject, void *result) {
  int32_t m = M, n = N, k = K;
  MlirPTOArgument arguments[] = {
      {MlirPTOArgumentBuffer, a, sizeof a},
      {MlirPTOArgumentBuffer, b, sizeof b},
      {MlirPTOArgumentBuffer, aScale, sizeof aScale},
      {MlirPTOArgumentBuffer, bScale, sizeof bScale},
      {MlirPTOArgumentBuffer, c, sizeof c},
      {MlirPTOArgumentValue, &m, sizeof m},
      {MlirPTOArgumentValue, &n, sizeof n},
      {MlirPTOArgumentValue, &k, sizeof k},
      {MlirPTOArgumentValue, &n, sizeof n},
  };
  MlirPTOLaunch launch = {
      .grid = {((M + TILE - 1) / TILE) * ((N + TILE - 1) / TILE)},
      .numArguments = sizeof arguments / sizeof *arguments,
      .arguments = arguments,
  };
  MlirPTODevice device = mlirPTODeviceCreateEmulator();
  *(MlirLogicalResult *)result =
      mlirPTODeviceRun(device, codeObject, launch, printError, NULL);
  mlirPTODeviceDestroy(device);
}

static void countHazard(MlirPTOHazard hazard, void *count) { ++*(int *)count; }

static bool compileAndRun(MlirModule module) {
  MlirPTOCompileOptions options = {.sync = MlirPTOSyncManual};
  int hazards = 0;
  if (mlirLogicalResultIsFailure(
          mlirPTOForEachHazard(mlirModuleGetOperation(module), options.ordering,
                               countHazard, &hazards)))
    return false;
  printf("%d hazards\n", hazards);

  MlirLogicalResult ran = mlirLogicalResultFailure();
  mlirPTOCompile(module, options, run, &ran);
  return mlirLogicalResultIsSuccess(ran);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: gemm mxfp4_gemm.mlir\n");
    return 1;
  }
  // With scales this close, f32 holds every sum exactly, in any order.
  fill(a, sizeof a, 0, 256);
  fill(b, sizeof b, 0, 256);
  fill(aScale, sizeof aScale, 126, 3);
  fill(bScale, sizeof bScale, 126, 3);
  fill(c, sizeof c, 0xFF, 1);

  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirPTORegisterDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);
  MlirModule module = mlirModuleCreateParseFromFile(
      context, mlirStringRefCreateFromCString(argv[1]));
  bool ran = false;
  if (!mlirModuleIsNull(module)) {
    ran = compileAndRun(module);
    mlirModuleDestroy(module);
  }
  mlirContextDestroy(context);
  if (!ran)
    return 1;

  int wrong = countWrongResults();
  printf("%d of %d results are wrong\n", wrong, M * N);
  return wrong != 0;
}
