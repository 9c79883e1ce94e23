//===- Link.cpp - From an object file to a code object --------------------===//

#include "Link.h"

#include "Support/Error.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <unistd.h>

using namespace llvm;
using mlir::pto::makeError;

static Expected<std::string> findLinker(StringRef requested) {
  if (!requested.empty()) {
    ErrorOr<std::string> path = sys::findProgramByName(requested);
    if (path && sys::fs::can_execute(*path))
      return *path;
    return makeError("the linker '{0}' does not exist or is not a program",
                     requested);
  }
  // The Python package carries one beside its tools.
  std::string program = sys::fs::getMainExecutable("", nullptr);
  if (auto path =
          sys::findProgramByName("pto-lld", {sys::path::parent_path(program)}))
    return *path;
  if (auto path = sys::findProgramByName("ld.lld", {PTO_LLVM_TOOLS_DIR}))
    return *path;
  for (StringRef name : {"ld.lld-22", "ld.lld"})
    if (auto path = sys::findProgramByName(name))
      return *path;
  return makeError("the linker ld.lld was not found; install it (lld-22 on "
                   "Debian), or name it with the option 'linker'");
}

namespace {
/// A temporary file that no folder lists, so that none is left behind however
/// the process ends.
class NamelessFile {
public:
  ~NamelessFile() {
    if (descriptor >= 0)
      close(descriptor);
  }

  Error create(StringRef contents) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    SmallString<128> name;
    std::error_code error =
        sys::fs::createTemporaryFile("pto", "", descriptor, name);
    if (!error)
      error = sys::fs::remove(name);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (error)
      return makeError("cannot make a temporary file for the linker: {0}; set "
                       "TMPDIR to a writable folder",
                       error.message());

    raw_fd_ostream file(descriptor, /*shouldClose=*/false, /*unbuffered=*/true);
    file << contents;
    error = file.error();
    file.clear_error();
    if (error)
      return makeError("cannot write a temporary file: {0}", error.message());
    return Error::success();
  }

  /// A child can open it by this name until it starts another program.
  std::string getPath() const { return "/proc/self/fd/" + itostr(descriptor); }

  std::string read() const {
    auto file = MemoryBuffer::getFile(getPath());
    return file ? (*file)->getBuffer().str() : std::string();
  }

private:
  int descriptor = -1;
};
} // namespace

Expected<std::string> mlir::pto::amdgpu::linkCodeObject(StringRef object,
                                                        StringRef linker) {
  Expected<std::string> program = findLinker(linker);
  if (!program)
    return program.takeError();

  NamelessFile input, output, log;
  for (NamelessFile *file : {&input, &output, &log})
    if (Error error = file->create(file == &input ? object : ""))
      return error;

  std::string failure;
  int status = sys::ExecuteAndWait(
      *program,
      {"ld.lld", "-shared", "--no-undefined", "--threads=1", "/dev/stdin", "-o",
       "-"},
      /*Env=*/std::nullopt,
      /*Redirects=*/{input.getPath(), output.getPath(), log.getPath()},
      /*SecondsToWait=*/0, /*MemoryLimit=*/0, &failure);
  if (status != 0)
    return makeError("the linker '{0}' failed with status {1}: {2}{3}",
                     *program, status, failure,
                     StringRef(log.read() + output.read())
                         .take_until([](char c) { return c == '\177'; })
                         .trim());

  std::string codeObject = output.read();
  if (!StringRef(codeObject).starts_with("\177ELF"))
    return makeError("the linker '{0}' wrote no code object", *program);
  return codeObject;
}
