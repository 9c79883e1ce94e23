pto_add_library(AMDGPUChip Chip.cpp NO_MLIR)
