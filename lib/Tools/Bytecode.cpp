//===- Bytecode.cpp - Tries bytecode where it can do no harm --------------===//

#include "Tools/Bytecode.h"

#include "Driver/Quoting.h"
#include "Support/Error.h"
#include "Tools/Process.h"
#include "pto/Pipelines/Parse.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

#include <csignal>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::pto;

/// The child's exit status once it has said what is wrong. A lack of memory
/// gives 1.
static constexpr int kDiagnosed = 2;

static bool tryReading(llvm::MemoryBufferRef file,
                       const DialectRegistry &registry, raw_ostream &errors) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  llvm::SourceMgr sourceMgr;
  quoteOnlyRegularFiles(sourceMgr);
  SourceMgrDiagnosticHandler handler(sourceMgr, &context, errors);
  OwningOpRef<ModuleOp> module = parseSource(
      file, sourceMgr, ParserConfig(&context, /*verifyAfterParse=*/false));
  if (!module)
    return false;
  // Verifying and printing follow every pointer. Invalid IR is not damage, and
  // the parent reports it.
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  (void)verify(*module);
  module->print(llvm::nulls(), OpPrintingFlags().printGenericOpForm());
  return true;
}

static void lowerLimit(decltype(RLIMIT_CPU) resource, rlim_t value) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur <= value)
    return;
  limit.rlim_cur = limit.rlim_max = value;
  setrlimit(resource, &limit);
}

[[noreturn]] static void runChild(llvm::MemoryBufferRef file,
                                  const DialectRegistry &registry) {
  // A crash is to leave no stack trace, no core and no word from the C library.
  llvm::sys::unregisterHandlers();
  llvm::raw_fd_ostream errors(dup(STDERR_FILENO), /*shouldClose=*/false,
                              /*unbuffered=*/true);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  lowerLimit(RLIMIT_CORE, 0);
  // Both are many times what a sound file takes.
  rlim_t size = file.getBufferSize();
  lowerLimit(RLIMIT_CPU, 2 + (size >> 16));
  if (!LLVM_ADDRESS_SANITIZER_BUILD)
    lowerLimit(RLIMIT_DATA, (rlim_t(1) << 30) + 256 * size);
  _exit(tryReading(file, registry, errors) ? 0 : kDiagnosed);
}

llvm::Error pto::checkBytecode(llvm::MemoryBufferRef file,
                               const DialectRegistry &registry) {
  // If the signal is ignored, there is no status to wait for.
  std::signal(SIGCHLD, SIG_DFL);
  pid_t child = fork();
  if (child == 0)
    runChild(file, registry);
  int status = 0;
  if (child < 0 ||
      llvm::sys::RetryAfterSignal(-1, waitpid, child, &status, 0) < 0)
    return makeError("cannot start a process to check '{0}': {1}",
                     file.getBufferIdentifier(), llvm::sys::StrError());
  if (status == 0)
    return llvm::Error::success();
  if (!WIFEXITED(status) || WEXITSTATUS(status) != kDiagnosed)
    llvm::WithColor::error(llvm::errs(),
                           (file.getBufferIdentifier() + ":0:0").str())
        << "this MLIR bytecode is damaged\n";
  return makeDiagnosedError();
}
