find_program(PTO_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
# The system's interpreter comes first: it sees the distribution's numpy.
find_program(PTO_PYTHON NAMES python3 HINTS /usr/bin REQUIRED)

set(toolchain "-G '${CMAKE_GENERATOR}'")
foreach(language C CXX)
  string(APPEND toolchain
    " -DCMAKE_${language}_COMPILER='${CMAKE_${language}_COMPILER}'")
  if(PTO_SANITIZE)
    string(APPEND toolchain " -DCMAKE_${language}_FLAGS=-fsanitize=address,undefined")
  endif()
endforeach()

# A program that was built without the sanitizers needs their runtime before it
# can load one of our libraries.
if(PTO_SANITIZE)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} --print-runtime-dir
    OUTPUT_VARIABLE runtimes OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_file(PTO_ASAN_RUNTIME NAMES libclang_rt.asan.so
    libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
    HINTS ${runtimes} ${runtimes}/../linux REQUIRED)
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${PTO_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(Runtime/Hip)
add_subdirectory(unit)
if(PTO_SANITIZE)
  add_subdirectory(fuzz)
endif()
