//===- Arguments.h - Kernel arguments from text -----------------*- C++ -*-===//

#ifndef PTO_LIB_RUNTIME_ARGUMENTS_H
#define PTO_LIB_RUNTIME_ARGUMENTS_H

#include "pto/Device/Launch.h"
#include "pto/Runtime/Array.h"

namespace mlir::pto {

/// A kernel argument that owns its data, or shares an array with another. A
/// null pointer has no array.
using OwnedArgument = std::variant<std::shared_ptr<Array>, ScalarBytes>;

/// Null for a scalar or a null pointer.
Array *getArray(const OwnedArgument &argument);

KernelArgument borrow(const OwnedArgument &argument);

/// The type that `parameter` has or points to, if its type name tells.
std::optional<ElementType> getElementType(const Parameter &parameter);

/// Converts the number `text` to `type`, and refuses what does not fit.
llvm::Expected<ScalarBytes> parseScalar(llvm::StringRef text, ElementType type);

/// Converts the number `text`, which may have a type (`f32:2`), for
/// `parameter`.
llvm::Expected<ScalarBytes> makeScalar(llvm::StringRef text,
                                       const Parameter &parameter);

/// Checks that an array of the type called `typeName` suits `parameter`.
llvm::Error checkElementType(llvm::StringRef typeName,
                             const Parameter &parameter);

/// Makes the argument that `text` stands for: a `.npy` file, a number with an
/// optional type (`f32:2`), `zeros:4x8xf16`, `random:4x8xf16`, `null`, or
/// `same:0` for the array of one of the `earlier`. It must suit `parameter`.
llvm::Expected<OwnedArgument>
makeArgument(llvm::StringRef text, const Parameter &parameter, uint64_t seed,
             llvm::ArrayRef<OwnedArgument> earlier);

/// Passes the array of `earlier[index]` again.
llvm::Expected<OwnedArgument> shareArray(llvm::ArrayRef<OwnedArgument> earlier,
                                         uint64_t index,
                                         const Parameter &parameter);

/// Checks that `argument` suits `parameter`, and gives an array its type.
llvm::Error bindArgument(OwnedArgument &argument, const Parameter &parameter);

/// Reads what `actual`, the array of `parameter`, should equal. A file that
/// holds bits takes its type.
llvm::Expected<Array> loadExpected(llvm::StringRef path, const Array &actual,
                                   const Parameter &parameter);

} // namespace mlir::pto

#endif // PTO_LIB_RUNTIME_ARGUMENTS_H
