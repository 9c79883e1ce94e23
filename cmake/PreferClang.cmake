# The wheel's toolchain: clang 22 if it is there, which takes half of GCC's time.

if(NOT CMAKE_CXX_COMPILER)
  find_program(PTO_CLANG clang-22)
  find_program(PTO_CLANGXX clang++-22)
  if(PTO_CLANG AND PTO_CLANGXX)
    set(CMAKE_C_COMPILER ${PTO_CLANG})
    set(CMAKE_CXX_COMPILER ${PTO_CLANGXX})
  endif()
endif()
