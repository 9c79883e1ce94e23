//===- HipLibrary.h - Finds and loads the HIP runtime -----------*- C++ -*-===//

#ifndef PTO_LIB_RUNTIME_HIPLIBRARY_H
#define PTO_LIB_RUNTIME_HIPLIBRARY_H

#include "HipApi.h"

#include "llvm/Support/Error.h"

#include <clocale>

namespace mlir::pto {

struct HipLibrary {
  /// Looks where docs/hip.md says.
  static llvm::Expected<HipLibrary> load();

  /// Turns the status of a call into an error that says what was tried.
  llvm::Error check(hipError_t status, const llvm::Twine &action) const;

  /// In a namespace of its own the runtime has a second C library, which sets
  /// up its character tables only for the thread that loaded it.
  void enterThread() const;

  locale_t (*useLocale)(locale_t);
#define DECLARE(Result, name, parameters)                                      \
  std::add_pointer_t<Result parameters> name;
  PTO_HIP_FUNCTIONS(DECLARE)
#undef DECLARE
};

} // namespace mlir::pto

#endif // PTO_LIB_RUNTIME_HIPLIBRARY_H
