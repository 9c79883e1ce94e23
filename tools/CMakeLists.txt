add_subdirectory(pto-opt)
