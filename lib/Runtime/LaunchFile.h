//===- LaunchFile.h - A launch, described in JSON ---------------*- C++ -*-===//

#ifndef PTO_LIB_RUNTIME_LAUNCHFILE_H
#define PTO_LIB_RUNTIME_LAUNCHFILE_H

#include "Runtime/Arguments.h"

namespace mlir::pto {

/// The contents of a launch file. Paths are as the file gives them.
struct LaunchFile {
  struct Argument {
    enum class Kind : uint8_t { Buffer, Scalar, Null };

    Kind kind = Kind::Null;
    std::string name;
    std::optional<ElementType> type;
    /// Where the code object's metadata must place the argument.
    std::optional<uint32_t> offset, size;

    /// Of a scalar.
    ScalarBytes value;

    // Of a buffer. Without a file, it starts as all-ones bytes if it is an
    // output and as zeros otherwise.
    std::string file, expected;
    std::optional<llvm::SmallVector<int64_t>> shape;
    /// The earlier argument whose array it is.
    std::optional<uint32_t> sameAs;
    bool isOutput = false;
    Tolerance tolerance;
  };

  std::string codeObject = "kernel.hsaco";
  std::string kernel, target;
  Dim3 grid = {1, 1, 1};
  std::optional<Dim3> workgroup;
  uint32_t dynamicLdsBytes = 0;
  std::vector<Argument> arguments;
  std::vector<Check> disabledChecks;
};

/// Reads a launch file and opens none of the files that it names. Errors start
/// with `name`, then give the line or the key.
llvm::Expected<LaunchFile> parseLaunchFile(llvm::StringRef bytes,
                                           llvm::StringRef name);

/// The file that a launch file in `folder` means by `path`.
std::string resolvePath(llvm::StringRef folder, llvm::StringRef path);

/// Makes `argument`, of a launch file in `folder`. It must suit `parameter`.
llvm::Expected<OwnedArgument>
makeArgument(const LaunchFile::Argument &argument, const Parameter &parameter,
             llvm::StringRef folder, llvm::ArrayRef<OwnedArgument> earlier);

} // namespace mlir::pto

#endif // PTO_LIB_RUNTIME_LAUNCHFILE_H
