//===- Outputs.h - Files that appear whole or not at all --------*- C++ -*-===//

#ifndef PTO_LIB_TOOLS_OUTPUTS_H
#define PTO_LIB_TOOLS_OUTPUTS_H

#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

#include <memory>
#include <vector>

namespace mlir::pto {

/// The files that one run writes. None is touched before `commit`, so a failure
/// leaves what was there.
class Outputs {
public:
  Outputs();
  ~Outputs();

  /// Makes `open` refuse `path`, a file that the run reads.
  void protect(llvm::StringRef path) { inputs.emplace_back(path); }

  /// The stream for `path`; `-` is standard output. Call it before the work, so
  /// that a wrong path is reported at once.
  llvm::Expected<llvm::raw_ostream *> open(llvm::StringRef path);

  /// If so, messages for people belong on standard error.
  bool takesStandardOutput() const;

  /// Puts the files in place, if all could be written.
  llvm::Error commit();

private:
  class File;
  std::vector<std::unique_ptr<File>> files;
  std::vector<std::string> inputs;
};

} // namespace mlir::pto

#endif // PTO_LIB_TOOLS_OUTPUTS_H
