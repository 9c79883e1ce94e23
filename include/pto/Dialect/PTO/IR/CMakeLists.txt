set(LLVM_TARGET_DEFINITIONS PTOBase.td)
mlir_tablegen(PTODialect.h.inc -gen-dialect-decls)
mlir_tablegen(PTODialect.cpp.inc -gen-dialect-defs)

set(LLVM_TARGET_DEFINITIONS PTOAttrs.td)
mlir_tablegen(PTOEnums.h.inc -gen-enum-decls)
mlir_tablegen(PTOEnums.cpp.inc -gen-enum-defs)
mlir_tablegen(PTOAttrs.h.inc -gen-attrdef-decls)
mlir_tablegen(PTOAttrs.cpp.inc -gen-attrdef-defs)

set(LLVM_TARGET_DEFINITIONS PTOTypes.td)
mlir_tablegen(PTOTypes.h.inc -gen-typedef-decls)
mlir_tablegen(PTOTypes.cpp.inc -gen-typedef-defs)

set(LLVM_TARGET_DEFINITIONS PTOInterfaces.td)
mlir_tablegen(PTOInterfaces.h.inc -gen-op-interface-decls)
mlir_tablegen(PTOInterfaces.cpp.inc -gen-op-interface-defs)

set(LLVM_TARGET_DEFINITIONS HandleInterface.td)
mlir_tablegen(HandleInterface.h.inc -gen-op-interface-decls)
mlir_tablegen(HandleInterface.cpp.inc -gen-op-interface-defs)

set(LLVM_TARGET_DEFINITIONS QueueInterface.td)
mlir_tablegen(QueueInterface.h.inc -gen-op-interface-decls)
mlir_tablegen(QueueInterface.cpp.inc -gen-op-interface-defs)

foreach(family BlockScale CrossCore Elementwise Global Matmul Permute Print
               Quant Sync Tile Vector View)
  set(LLVM_TARGET_DEFINITIONS ${family}Ops.td)
  mlir_tablegen(${family}Ops.h.inc -gen-op-decls)
  mlir_tablegen(${family}Ops.cpp.inc -gen-op-defs)
endforeach()

add_custom_target(PTODialectIncGen DEPENDS ${TABLEGEN_OUTPUT})
