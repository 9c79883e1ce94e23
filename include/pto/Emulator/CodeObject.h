//===- CodeObject.h - Reads AMDGPU code objects -----------------*- C++ -*-===//

#ifndef PTO_EMULATOR_CODEOBJECT_H
#define PTO_EMULATOR_CODEOBJECT_H

#include "pto/Device/Device.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace mlir::pto::emu {

using pto::Dim3;
using pto::Parameter;

/// What a code object states about one of its kernels.
struct Kernel : Signature {
  /// The size of the argument segment, hidden arguments included.
  uint32_t kernargBytes = 0;
  /// `vgprs` does not include `agprs`.
  uint32_t vgprs = 0, agprs = 0, sgprs = 0;
  uint32_t vgprSpills = 0, sgprSpills = 0;
  /// Static LDS of a workgroup.
  uint32_t ldsBytes = 0;
  /// Scratch memory of a work-item.
  uint32_t scratchBytes = 0;
};

/// One line of a kernel's disassembly.
struct ListedInstruction {
  uint64_t address = 0;
  /// As the disassembler prints it, such as `v_add_u32_e32`.
  std::string mnemonic;
  /// The mnemonic and its operands.
  std::string text;
  /// Where a direct branch goes.
  std::optional<uint64_t> branchTarget;
};

/// A linked gfx942 or gfx950 code object. It is immutable, cheap to copy, and
/// may be used from several threads.
class CodeObject : public Executable {
public:
  static bool classof(const Executable *executable) {
    return executable->getKind() == Kind::CodeObject;
  }

  /// Reads a copy of `bytes`. A damaged file or another chip is an error.
  static llvm::Expected<CodeObject> load(llvm::StringRef bytes);

  /// `gfx942` or `gfx950`.
  llvm::StringRef getChip() const;
  /// The file that was loaded.
  llvm::StringRef getBytes() const;
  llvm::ArrayRef<Kernel> getKernels() const;

  /// Finds the kernel called `name`, or the only kernel if `name` is empty.
  /// The error lists the kernels that exist.
  llvm::Expected<const Kernel &> findKernel(llvm::StringRef name) const;

  /// The instructions of `kernel`, one of `getKernels()`, without the header
  /// that preloads arguments and without padding.
  std::vector<ListedInstruction> disassemble(const Kernel &kernel) const;

  /// How many waves of `kernel` fit on one SIMD, given its registers and LDS,
  /// in workgroups of `workgroupSize` work-items. Zero if none does.
  unsigned getWavesPerSimd(const Kernel &kernel, uint32_t workgroupSize,
                           uint32_t dynamicLdsBytes = 0) const;

  struct Impl;
  const Impl &getImpl() const { return *impl; }

private:
  explicit CodeObject(std::shared_ptr<const Impl> impl)
      : Executable(Kind::CodeObject), impl(std::move(impl)) {}

  std::shared_ptr<const Impl> impl;
};

} // namespace mlir::pto::emu

#endif // PTO_EMULATOR_CODEOBJECT_H
