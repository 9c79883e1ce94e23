pto_tablegen(PTOGPUIncGen PTOGPUOps.td
  PTOGPUDialect.h.inc "-gen-dialect-decls -dialect=ptogpu"
  PTOGPUDialect.cpp.inc "-gen-dialect-defs -dialect=ptogpu"
  PTOGPUAttrs.h.inc "-gen-attrdef-decls -attrdefs-dialect=ptogpu"
  PTOGPUAttrs.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=ptogpu"
  PTOGPUTypes.h.inc "-gen-typedef-decls -typedefs-dialect=ptogpu"
  PTOGPUTypes.cpp.inc "-gen-typedef-defs -typedefs-dialect=ptogpu"
  PTOGPUOps.h.inc -gen-op-decls
  PTOGPUOps.cpp.inc -gen-op-defs)
