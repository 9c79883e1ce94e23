//===- Program.h - A kernel that pto-run can launch -------------*- C++ -*-===//

#ifndef PTO_LIB_TOOLS_PROGRAM_H
#define PTO_LIB_TOOLS_PROGRAM_H

#include "Tools/RunTool.h"
#include "pto/Emulator/CodeObject.h"

#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::pto {

/// One kernel, from a file of source or of machine code, and the wording of
/// what is wrong with its launch. The device and the options that it is made
/// from must outlive it.
class Program {
public:
  virtual ~Program() = default;

  virtual const Signature &getSignature() const = 0;

  /// An error about the parameter at `index`, or about the whole signature.
  virtual llvm::Error blame(std::optional<unsigned> index,
                            const llvm::Twine &message) = 0;

  virtual llvm::Expected<RunReport>
  run(llvm::ArrayRef<KernelArgument> arguments,
      const LaunchOptions &launch) = 0;
};

/// Reads `file`, checks that it suits the device and the options, and prints
/// its statistics if those are asked for.
llvm::Expected<emu::CodeObject> loadCodeObject(llvm::MemoryBufferRef file,
                                               const Device &device,
                                               const RunToolOptions &options);

llvm::Expected<std::unique_ptr<Program>>
loadCodeObjectProgram(llvm::MemoryBufferRef file, Device &device,
                      const RunToolOptions &options);

llvm::Expected<std::unique_ptr<Program>>
loadSourceProgram(llvm::MemoryBufferRef file, Device &device,
                  const RunToolOptions &options);

} // namespace mlir::pto

#endif // PTO_LIB_TOOLS_PROGRAM_H
