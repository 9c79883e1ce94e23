add_subdirectory(plugin)
add_subdirectory(pto-compile)
add_subdirectory(pto-lsp-server)
add_subdirectory(pto-opt)
add_subdirectory(pto-run)

# Until the lowering, the verifier, the simulator and the devices all exist.
foreach(tool pto-compile pto-run)
  target_link_options(${tool} PRIVATE -Wl,--unresolved-symbols=ignore-all)
endforeach()
