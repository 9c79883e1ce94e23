function(pto_add_fuzzer name source)
  pto_add_tool(pto-fuzz-${name} ${source} PRIVATE ${ARGN})
  target_link_options(pto-fuzz-${name} PRIVATE -fsanitize=fuzzer)
endfunction()

pto_add_fuzzer(code-object FuzzCodeObject.cpp NO_MLIR LINK PTORuntime)
pto_add_fuzzer(launch-file FuzzLaunchFile.cpp NO_MLIR LINK PTORuntime)
pto_add_fuzzer(npy FuzzNpy.cpp NO_MLIR LINK PTORuntime)
pto_add_fuzzer(source FuzzSource.cpp LINK PTOPipelines PTOSimulator)
