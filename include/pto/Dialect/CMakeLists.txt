add_subdirectory(PTO)
add_subdirectory(PTOGPU)
