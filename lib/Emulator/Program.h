//===- Program.h - A loaded code object, as launches see it -----*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_PROGRAM_H
#define PTO_LIB_EMULATOR_PROGRAM_H

#include "Isa/Instruction.h"
#include "pto/Emulator/CodeObject.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/AMDHSAKernelDescriptor.h"

namespace mlir::pto::emu {

/// An argument that the launch fills in, such as `hidden_block_count_x`.
struct HiddenArgument {
  std::string kind;
  uint32_t offset, size;
};

/// What it takes to start a kernel, beyond the public `Kernel`.
struct KernelEntry {
  /// Vector registers of each lane, and how many of those are VGPRs.
  unsigned getAllocatedRegisters() const;
  unsigned getAllocatedVgprs() const;

  llvm::amdhsa::kernel_descriptor_t descriptor;
  std::vector<HiddenArgument> hiddenArguments;
  /// The kernel's own instructions; a wave starts at the first.
  llvm::ArrayRef<Instruction> body;
  bool hasMfma = false;
};

struct CodeObject::Impl {
  /// The instruction that starts at `address`, or null.
  const Instruction *findInstruction(uint64_t address) const;
  const KernelEntry &getEntry(const Kernel &kernel) const;
  /// How many workgroups of `kernel` a compute unit holds at once.
  unsigned getResidentWorkgroups(const Kernel &kernel, unsigned waves,
                                 uint64_t ldsBytes) const;

  const Chip *chip = nullptr;
  std::string bytes;
  /// The loadable segments, each at its address.
  std::vector<uint8_t> image;
  /// With ECC, a 16-bit load clears the other half of its register.
  bool mayUseEcc = true;

  std::vector<Instruction> instructions;
  /// Holds the names that their source lines refer to.
  llvm::StringSet<> sourceFiles;
  /// It has atomics or polls memory.
  bool ordersWorkgroups = false;
  bool writesLdsBytes = false;

  std::vector<Kernel> kernels;
  /// One for each of `kernels`.
  std::vector<KernelEntry> entries;
};

using Program = CodeObject::Impl;

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_PROGRAM_H
