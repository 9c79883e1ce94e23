//===- Dispatch.h - What all workgroups of a launch share -------*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_MACHINE_DISPATCH_H
#define PTO_LIB_EMULATOR_MACHINE_DISPATCH_H

#include "Machine/AddressSpace.h"
#include "Program.h"
#include "pto/Emulator/Launch.h"

namespace mlir::pto::emu {

class Wave;

/// A validated launch, laid out in memory as the HSA ABI has it.
class Dispatch {
public:
  static llvm::Expected<std::unique_ptr<Dispatch>>
  create(const Program &program, const Kernel &kernel,
         llvm::ArrayRef<Argument> arguments, const LaunchOptions &options);

  bool isTimed() const { return options.timing.has_value(); }
  uint64_t countWorkgroups() const;
  /// The workgroup at `index` in the order of dispatch.
  Dim3 getWorkgroupId(uint64_t index) const;
  /// How many workgroups a compute unit holds at once.
  unsigned getResidentWorkgroups() const {
    return program.getResidentWorkgroups(kernel, waves, ldsBytes);
  }
  /// Sets the registers that the kernel's descriptor asks for.
  void initializeRegisters(Wave &wave, const Dim3 &workgroupId) const;

  const Program &program;
  const Kernel &kernel;
  const KernelEntry &entry;
  const LaunchOptions &options;

  Dim3 workgroupSize;
  unsigned waves;
  /// The registers that a wave may use.
  unsigned vgprs, agprs;
  uint32_t ldsBytes, scratchBytes;

  AddressSpace memory;
  /// Where address 0 of the code object is loaded.
  uint64_t imageAddress;

private:
  Dispatch(const Program &program, const Kernel &kernel,
           const LaunchOptions &options);

  llvm::Error setShape();
  llvm::Error setArguments(llvm::ArrayRef<Argument> arguments);
  uint64_t getHiddenArgument(llvm::StringRef kind) const;
  llvm::Error setUserSgprs();
  uint64_t mapPacket(uint64_t kernargAddress);

  std::vector<uint8_t> image, kernarg, packet;
  llvm::SmallVector<uint32_t, 16> userSgprs;
};

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_MACHINE_DISPATCH_H
