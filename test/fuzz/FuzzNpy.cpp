//===- FuzzNpy.cpp - Fuzzes the .npy reader -------------------------------===//

#include "pto/Runtime/Array.h"

#include <cstdlib>

using namespace mlir::pto;

/// What can be read must also survive being written and read again.
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  llvm::Expected<Array> array = Array::parseNpy({data, size});
  if (llvm::errorToBool(array.takeError()))
    return 0;
  std::string saved;
  llvm::raw_string_ostream stream(saved);
  array->writeNpy(stream);
  llvm::Expected<Array> again = Array::parseNpy(saved);
  if (!again || again->describe() != array->describe() ||
      compare(*again, *array))
    std::abort();

  llvm::Expected<Array> zeros =
      Array::zeros(ElementType::F32, array->getShape());
  llvm::consumeError(zeros ? compare(*array, *zeros) : zeros.takeError());
  return 0;
}
