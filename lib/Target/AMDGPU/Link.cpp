//===- Link.cpp - From an object file to a code object --------------------===//

#include "Link.h"

#include "Support/Error.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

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
  if (auto path = sys::findProgramByName("ld.lld", {PTO_LLVM_TOOLS_DIR}))
    return *path;
  for (StringRef name : {"ld.lld-22", "ld.lld"})
    if (auto path = sys::findProgramByName(name))
      return *path;
  return makeError("the linker ld.lld was not found; install it (lld-22 on "
                   "Debian), or name it with the option 'linker'");
}

static Error writeFile(StringRef path, StringRef bytes) {
  std::error_code error;
  raw_fd_ostream file(path, error);
  if (!error) {
    file << bytes;
    file.close();
    error = file.error();
    file.clear_error();
  }
  if (error)
    return makeError("cannot write the temporary file '{0}': {1}", path,
                     error.message());
  return Error::success();
}

static std::string readFileOrNothing(StringRef path) {
  auto file = MemoryBuffer::getFile(path);
  return file ? (*file)->getBuffer().str() : std::string();
}

Expected<std::string> mlir::pto::amdgpu::linkCodeObject(StringRef object,
                                                        StringRef linker) {
  Expected<std::string> program = findLinker(linker);
  if (!program)
    return program.takeError();

  SmallString<128> folder;
  if (std::error_code error = sys::fs::createUniqueDirectory("pto", folder))
    return makeError("cannot make a temporary folder for the linker: {0}; set "
                     "TMPDIR to a writable folder",
                     error.message());
  scope_exit removeFolder([&] { (void)sys::fs::remove_directories(folder); });

  std::string input = (folder + "/kernel.o").str();
  std::string output = (folder + "/kernel.hsaco").str();
  std::string log = (folder + "/log").str();
  if (Error error = writeFile(input, object))
    return error;

  std::string failure;
  int status =
      sys::ExecuteAndWait(*program,
                          {"ld.lld", "-shared", "--no-undefined", "--threads=1",
                           "--no-mmap-output-file", input, "-o", output},
                          /*Env=*/std::nullopt, /*Redirects=*/{"", log, log},
                          /*SecondsToWait=*/0, /*MemoryLimit=*/0, &failure);
  if (status != 0)
    return makeError("the linker '{0}' failed with status {1}: {2}{3}",
                     *program, status, failure,
                     StringRef(readFileOrNothing(log)).trim());

  std::string codeObject = readFileOrNothing(output);
  if (codeObject.empty())
    return makeError("the linker '{0}' wrote no code object", *program);
  return codeObject;
}
