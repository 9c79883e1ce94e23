//===- Linker.cpp - The ld.lld of the Python package ----------------------===//

#include "lld/Common/Driver.h"
#include "llvm/Support/InitLLVM.h"

LLD_HAS_DRIVER(elf)

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  return !lld::elf::link({argv, argv + argc}, llvm::outs(), llvm::errs(),
                         /*exitEarly=*/true, /*disableOutput=*/false);
}
