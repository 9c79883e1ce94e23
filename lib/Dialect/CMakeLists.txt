add_subdirectory(PTO)
