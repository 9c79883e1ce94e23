find_program(PTO_LLVM_MC llvm-mc HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
find_program(PTO_LLD ld.lld HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
add_custom_command(OUTPUT mark.hsaco
  COMMAND ${PTO_LLVM_MC} -triple=amdgcn-amd-amdhsa -mcpu=gfx950 -filetype=obj
    ${CMAKE_CURRENT_SOURCE_DIR}/mark.s -o mark.o
  COMMAND ${PTO_LLD} -shared mark.o -o mark.hsaco
  DEPENDS mark.s)

pto_add_unittest(EmulatorTests LaunchTest.cpp SmallFloatTest.cpp mark.hsaco
  NO_MLIR LINK PTOEmulator)
target_include_directories(EmulatorTests PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_compile_definitions(EmulatorTests PRIVATE
  PTO_MARK_HSACO="${CMAKE_CURRENT_BINARY_DIR}/mark.hsaco")
