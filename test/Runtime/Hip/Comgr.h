//===- Comgr.h - Compiles OpenCL with ROCm's own LLVM -----------*- C++ -*-===//

#ifndef PTO_TEST_RUNTIME_HIP_COMGR_H
#define PTO_TEST_RUNTIME_HIP_COMGR_H

#if __has_include(<amd_comgr/amd_comgr.h>)
#include <amd_comgr/amd_comgr.h>
#else
#include <amd_comgr.h>
#endif

#include <dlfcn.h>
#include <string_view>

inline bool compileWithComgr(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
#define CALL(name, ...)                                                        \
  (reinterpret_cast<decltype(&amd_comgr_##name)>(dlsym(                        \
       library, "amd_comgr_" #name))(__VA_ARGS__) == AMD_COMGR_STATUS_SUCCESS)
  constexpr std::string_view kSource =
      "kernel void k(global int *x) { *x = 1; }";
  amd_comgr_data_t source;
  amd_comgr_data_set_t input, bitcode, object;
  const char *options[] = {"-O3", "-mllvm", "-amdgpu-early-inline-all=true"};
  amd_comgr_action_info_t action;
  return library && CALL(create_data, AMD_COMGR_DATA_KIND_SOURCE, &source) &&
         CALL(set_data, source, kSource.size(), kSource.data()) &&
         CALL(set_data_name, source, "k.cl") && CALL(create_data_set, &input) &&
         CALL(create_data_set, &bitcode) && CALL(create_data_set, &object) &&
         CALL(data_set_add, input, source) &&
         CALL(create_action_info, &action) &&
         CALL(action_info_set_isa_name, action, "amdgcn-amd-amdhsa--gfx90a") &&
         CALL(action_info_set_language, action,
              AMD_COMGR_LANGUAGE_OPENCL_1_2) &&
         CALL(action_info_set_option_list, action, options,
              std::size(options)) &&
         CALL(do_action, AMD_COMGR_ACTION_COMPILE_SOURCE_TO_BC, action, input,
              bitcode) &&
         CALL(do_action, AMD_COMGR_ACTION_CODEGEN_BC_TO_RELOCATABLE, action,
              bitcode, object);
#undef CALL
}

#endif // PTO_TEST_RUNTIME_HIP_COMGR_H
