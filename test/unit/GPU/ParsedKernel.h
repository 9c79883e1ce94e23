//===- ParsedKernel.h - A ptogpu function to ask questions about ----------===//

#ifndef PTO_TEST_UNIT_GPU_PARSEDKERNEL_H
#define PTO_TEST_UNIT_GPU_PARSEDKERNEL_H

#include "Dialect/PTOGPU/Analysis/Kernel.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Parser/Parser.h"

#include <gmock/gmock.h>

namespace mlir::ptogpu {

/// The body may use the index constants `%c0`, `%c1`, `%c4` and `%c64`. Tests
/// find an op by its name in `loc("name")`.
class ParsedKernel {
public:
  ParsedKernel(StringRef parameters, StringRef body) {
    context.loadDialect<func::FuncDialect, LLVM::LLVMDialect, PTOGPUDialect,
                        scf::SCFDialect>();
    context.allowUnregisteredDialects();
    std::string text = ("func.func @kernel(" + parameters + ") {\n").str();
    for (std::string n : {"0", "1", "4", "64"})
      text += llvm::formatv("%c{0} = arith.constant {0} : index\n", n);
    module = parseSourceString<ModuleOp>((text + body + "\nreturn\n}").str(),
                                         &context);
  }

  explicit operator bool() const { return static_cast<bool>(module); }

  Operation *operator[](StringRef name) {
    Operation *found = nullptr;
    module->walk([&](Operation *op) {
      if (auto loc = dyn_cast<NameLoc>(op->getLoc());
          loc && loc.getName() == name)
        found = op;
    });
    return found;
  }
  Value value(StringRef name) { return (*this)[name]->getResult(0); }
  scf::ForOp loop() { return cast<scf::ForOp>((*this)["loop"]); }
  Kernel getKernel() {
    return {cast<FunctionOpInterface>(module->getBody()->front()),
            pto::amdgpu::getChips().front(), /*waves=*/4};
  }

private:
  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
};

} // namespace mlir::ptogpu

#endif // PTO_TEST_UNIT_GPU_PARSEDKERNEL_H
