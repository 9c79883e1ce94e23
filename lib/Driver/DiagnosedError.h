//===- DiagnosedError.h - A failure that has been reported ------*- C++ -*-===//

#ifndef PTO_LIB_DRIVER_DIAGNOSEDERROR_H
#define PTO_LIB_DRIVER_DIAGNOSEDERROR_H

#include "llvm/Support/Error.h"

namespace mlir::pto {

/// The failure of a step that has already emitted its diagnostics.
class DiagnosedError : public llvm::ErrorInfo<DiagnosedError> {
public:
  static inline char ID = 0;

  void log(llvm::raw_ostream &stream) const override { stream << "see above"; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }
};

inline llvm::Error makeDiagnosedError() {
  return llvm::make_error<DiagnosedError>();
}

} // namespace mlir::pto

#endif // PTO_LIB_DRIVER_DIAGNOSEDERROR_H
