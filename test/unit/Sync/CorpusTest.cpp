//===- CorpusTest.cpp - The solver's queries on the project's kernels -----===//

#include "Harness.h"

#include "pto/Dialect/PTO/IR/PTOInterfaces.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::pto::test {

namespace {

using Corpus = SyncTest;

/// Verifies each kernel of the tests and examples, and synchronizes it anew.
TEST_F(Corpus, Z3ConfirmsEveryRefutation) {
  Oracle &oracle = useOracle();
  std::vector<std::string> paths;
  std::error_code error;
  for (const char *folder :
       {PTO_SOURCE_DIR "/examples", PTO_SOURCE_DIR "/test"})
    for (llvm::sys::fs::recursive_directory_iterator entry(folder, error), end;
         entry != end && !error; entry.increment(error))
      if (StringRef(entry->path()).ends_with(".mlir"))
        paths.push_back(entry->path());
  llvm::sort(paths);

  for (const std::string &path : paths) {
    SCOPED_TRACE(path);
    auto file = llvm::MemoryBuffer::getFile(path);
    ASSERT_TRUE(file);
    for (StringRef text : llvm::split((*file)->getBuffer(), "// -----")) {
      OwningOpRef<ModuleOp> module = parse({text.str()});
      if (!module)
        continue;
      runPasses(*module, "pto-verify-sync");
      module->walk([](FlagOpInterface flag) { flag->erase(); });
      runPasses(*module, "pto-insert-sync");
    }
  }
  EXPECT_GT(oracle.numConfirmed, 1000u);
  EXPECT_LT(oracle.numUndecided * 50, oracle.numConfirmed);
}

} // namespace

} // namespace mlir::pto::test
