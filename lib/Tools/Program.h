//===- Program.h - A kernel that pto-run can launch -------------*- C++ -*-===//

#ifndef PTO_LIB_TOOLS_PROGRAM_H
#define PTO_LIB_TOOLS_PROGRAM_H

#include "Tools/RunTool.h"
#include "pto/Runtime/Device.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::pto {

/// What a launch has to say, besides the contents of its arrays.
struct Outcome {
  /// For people: where the kernel ran, and what was seen.
  std::string summary;
  /// For `--counters`.
  llvm::json::Object counters;
};

/// One kernel, as source or as machine code, with the device that it will run
/// on. The options that it is made from must outlive it.
class Program {
public:
  virtual ~Program() = default;

  virtual llvm::StringRef getKernelName() const = 0;
  virtual llvm::ArrayRef<emu::Parameter> getParameters() const = 0;

  /// An error about the parameter at `index`, or about the whole signature.
  virtual llvm::Error blame(std::optional<unsigned> index,
                            const llvm::Twine &message) = 0;

  virtual llvm::Expected<Outcome> run(llvm::ArrayRef<emu::Argument> arguments,
                                      const emu::LaunchOptions &launch) = 0;
};

/// The first eight bytes of `value`, zero-extended.
inline uint64_t getBits(const emu::Value &value) {
  uint64_t bits = 0;
  std::memcpy(&bits, value.data(), std::min(value.size(), sizeof(bits)));
  return bits;
}

/// Null for the simulator, which runs no code objects.
llvm::Expected<std::unique_ptr<Device>> openDevice(DeviceKind kind);

llvm::Expected<std::unique_ptr<Program>>
loadCodeObjectProgram(llvm::MemoryBufferRef file,
                      std::unique_ptr<Device> device,
                      const RunToolOptions &options);

/// With no `device`, the program runs on the simulator.
llvm::Expected<std::unique_ptr<Program>>
loadSourceProgram(llvm::MemoryBufferRef file, std::unique_ptr<Device> device,
                  const RunToolOptions &options);

llvm::Expected<Outcome> simulateKernel(func::FuncOp kernel,
                                       llvm::ArrayRef<emu::Argument> arguments,
                                       const emu::LaunchOptions &launch,
                                       const RunToolOptions &options);

/// Machine code has no locations. If `block` accesses memory out of bounds on
/// the simulator too, this adds a note at the op that does.
void noteFaultyOp(Diagnostic &diagnostic, func::FuncOp kernel,
                  llvm::ArrayRef<emu::Argument> arguments, uint64_t block,
                  uint64_t numBlocks);

} // namespace mlir::pto

#endif // PTO_LIB_TOOLS_PROGRAM_H
