//===- devices.c - Runs one kernel on several devices through the C API ---===//

// Usage: devices ../vector_add.mlir

#include "pto-c/Kernel.h"
#include "pto-c/Source.h"

#include <stdio.h>
#include <stdlib.h>

enum { N = 5000 };

static void printDiagnostic(MlirDiagnosticSeverity severity, MlirStringRef text,
                            void *userData) {
  fwrite(text.data, 1, text.length, stderr);
}

static void printSignature(MlirPTOKernel kernel) {
  MlirStringRef name = mlirPTOKernelGetName(kernel);
  printf("%.*s(", (int)name.length, name.data);
  for (intptr_t i = 0; i < mlirPTOKernelGetNumParameters(kernel); ++i) {
    MlirPTOParameter parameter = mlirPTOKernelGetParameter(kernel, i);
    printf("%s%.*s: %.*s%s", i ? ", " : "", (int)parameter.name.length,
           parameter.name.data, (int)parameter.type.length, parameter.type.data,
           parameter.isWritten ? " (written)" : "");
  }
  puts(")");
}

static void launch(const char *title, MlirPTOKernel kernel,
                   MlirPTODevice device) {
  static float x[N], y[N], z[N];
  for (int i = 0; i < N; ++i)
    x[i] = (float)i, y[i] = 0.5F, z[i] = 0;
  int32_t n = N;
  MlirPTOKernelArgument arguments[] = {
      {MlirPTOKernelArgumentArray, x, sizeof x},
      {MlirPTOKernelArgumentArray, y, sizeof y},
      {MlirPTOKernelArgumentArray, z, sizeof z},
      {MlirPTOKernelArgumentValue, &n, sizeof n},
  };
  MlirPTOReport report =
      mlirPTOKernelLaunch(kernel, device,
                          (MlirPTOKernelLaunch){.grid = {4},
                                                .numArguments = 4,
                                                .arguments = arguments,
                                                .countsTime = true});
  mlirPTODeviceDestroy(device);
  if (mlirPTOReportIsNull(report))
    exit(1);

  int wrong = 0;
  for (int i = 0; i < N; ++i)
    wrong += z[i] != x[i] + y[i];
  MlirStringRef cycles = mlirStringRefCreateFromCString("modelled_cycles");
  printf("%s: %d wrong, %.0f modelled cycles\n", title, wrong,
         mlirPTOReportGetCounter(report, cycles));
  mlirPTOReportDestroy(report);
}

static void launchCodeObject(MlirStringRef codeObject, void *context) {
  MlirPTOKernel kernel = mlirPTOKernelLoad(*(MlirContext *)context, codeObject,
                                           (MlirStringRef){0});
  if (mlirPTOKernelIsNull(kernel))
    exit(1);
  launch("from the code object", kernel, mlirPTODeviceCreateEmulator());
  mlirPTOKernelDestroy(kernel);
}

int main(int argc, char **argv) {
  static char text[1 << 16];
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!file) {
    fputs("usage: devices vector_add.mlir\n", stderr);
    return 1;
  }
  size_t length = fread(text, 1, sizeof text, file);
  fclose(file);

  MlirPTOSource source = mlirPTOSourceParse(
      mlirStringRefCreate(text, length),
      mlirStringRefCreateFromCString(argv[1]), printDiagnostic, NULL);
  if (mlirPTOSourceIsNull(source))
    return 1;
  MlirOperation module = mlirPTOSourceGetOperation(source);
  MlirPTOCompileOptions defaults = {0};
  MlirPTOKernel kernel = mlirPTOKernelCreate(module, defaults);
  if (mlirPTOKernelIsNull(kernel))
    return 1;

  printSignature(kernel);
  launch("simulated", kernel, mlirPTODeviceCreateSimulator());
  launch("emulated", kernel, mlirPTODeviceCreateEmulator());
  MlirContext context = mlirOperationGetContext(module);
  MlirLogicalResult compiled = mlirPTOCompile(
      mlirModuleFromOperation(module), defaults, launchCodeObject, &context);

  mlirPTOKernelDestroy(kernel);
  mlirPTOSourceDestroy(source);
  return mlirLogicalResultIsFailure(compiled);
}
