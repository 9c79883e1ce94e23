//===- launch.cpp - Launches a compiled PTO kernel from HIP C++ -----------===//
//
//   pto-compile examples/vector_add.mlir -o vector_add.hsaco
//   hipcc examples/hip/launch.cpp -o launch && ./launch vector_add.hsaco
//
//===----------------------------------------------------------------------===//

#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <vector>

static void check(hipError_t error) {
  if (error == hipSuccess)
    return;
  std::fprintf(stderr, "error: %s\n", hipGetErrorString(error));
  std::exit(1);
}

int main(int argc, char **argv) {
  std::ifstream file(argc == 2 ? argv[1] : "", std::ios::binary);
  std::vector<char> code(std::istreambuf_iterator<char>(file), {});
  if (code.empty()) {
    std::fprintf(stderr, "usage: launch vector_add.hsaco\n");
    return 1;
  }
  hipModule_t module;
  hipFunction_t kernel;
  check(hipModuleLoadData(&module, code.data()));
  check(hipModuleGetFunction(&kernel, module, "vector_add"));

  // A PTO kernel has exactly one workgroup size, so its largest is that one.
  int threads;
  check(hipFuncGetAttribute(&threads, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                            kernel));

  int n = 5000;
  size_t bytes = n * sizeof(float);
  std::vector<float> values(n), sums(n);
  for (int i = 0; i < n; ++i)
    values[i] = float(i);
  void *x, *z;
  check(hipMalloc(&x, bytes));
  check(hipMalloc(&z, bytes));
  check(hipMemcpyHtoD(x, values.data(), bytes));

  // The arguments are those of the source, in order. The grid counts blocks.
  void *arguments[] = {&x, &x, &z, &n};
  check(hipModuleLaunchKernel(kernel, 4, 1, 1, threads, 1, 1,
                              /*sharedMemBytes=*/0, nullptr, arguments,
                              nullptr));
  check(hipMemcpyDtoH(sums.data(), z, bytes));

  int wrong = 0;
  for (int i = 0; i < n; ++i)
    wrong += sums[i] != 2 * values[i];
  std::printf("%d of %d sums are wrong\n", wrong, n);
  check(hipFree(x));
  check(hipFree(z));
  check(hipModuleUnload(module));
  return wrong != 0;
}
