pto_add_library(Pipelines
  Registration.cpp

  LINK
  PTODialect
)
