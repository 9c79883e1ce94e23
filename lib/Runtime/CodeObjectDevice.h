//===- CodeObjectDevice.h - A device that runs machine code -----*- C++ -*-===//

#ifndef PTO_LIB_RUNTIME_CODEOBJECTDEVICE_H
#define PTO_LIB_RUNTIME_CODEOBJECTDEVICE_H

#include "pto/Runtime/Device.h"

#include "llvm/Support/Casting.h"

namespace mlir::pto {

class CodeObjectDevice : public Device {
public:
  Executable::Kind getExecutableKind() const final {
    return Executable::Kind::CodeObject;
  }

  llvm::Expected<RunReport> run(const Executable &executable,
                                const Signature &signature,
                                llvm::ArrayRef<KernelArgument> arguments,
                                const LaunchOptions &options) final {
    const auto *object = llvm::dyn_cast<emu::CodeObject>(&executable);
    if (!object)
      return llvm::createStringError("this device runs code objects; compile "
                                     "the kernel first");
    llvm::Expected<const emu::Kernel &> kernel =
        object->findKernel(signature.name);
    if (!kernel)
      return kernel.takeError();
    return launch(*object, *kernel, arguments, options);
  }

private:
  virtual llvm::Expected<RunReport>
  launch(const emu::CodeObject &object, const emu::Kernel &kernel,
         llvm::ArrayRef<KernelArgument> arguments,
         const LaunchOptions &options) = 0;
};

} // namespace mlir::pto

#endif // PTO_LIB_RUNTIME_CODEOBJECTDEVICE_H
