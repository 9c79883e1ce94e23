//===- Arguments.h - Kernel arguments from text -----------------*- C++ -*-===//

#ifndef PTO_LIB_RUNTIME_ARGUMENTS_H
#define PTO_LIB_RUNTIME_ARGUMENTS_H

#include "pto/Emulator/Launch.h"
#include "pto/Runtime/Array.h"

namespace mlir::pto {

/// A kernel argument that owns its data. The first alternative is a null
/// pointer.
using OwnedArgument = std::variant<std::monostate, Array, emu::Value>;

emu::Argument borrow(OwnedArgument &argument);

/// The type that `parameter` has or points to, if its type name tells.
std::optional<ElementType> getElementType(const emu::Parameter &parameter);

/// Converts the number `text` to `type`, and refuses what does not fit.
llvm::Expected<emu::Value> parseScalar(llvm::StringRef text, ElementType type);

/// Makes the argument that `text` stands for: a `.npy` file, a number with an
/// optional type (`f32:2`), `zeros:4x8xf16`, `random:4x8xf16` or `null`. It
/// must suit `parameter`.
llvm::Expected<OwnedArgument> makeArgument(llvm::StringRef text,
                                           const emu::Parameter &parameter,
                                           uint64_t seed);

/// Checks that `argument` suits `parameter`, and gives an array its type.
llvm::Error bindArgument(OwnedArgument &argument,
                         const emu::Parameter &parameter);

/// Reads what `actual` should equal. A file that holds bits takes its type.
llvm::Expected<Array> loadExpected(llvm::StringRef path, const Array &actual);

} // namespace mlir::pto

#endif // PTO_LIB_RUNTIME_ARGUMENTS_H
