//===- Outputs.cpp - Files that appear whole or not at all ----------------===//

#include "Tools/Outputs.h"

#include "Support/Error.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

using namespace llvm;
using namespace mlir::pto;

/// Writes beside a regular file and renames. Devices and pipes cannot be
/// replaced, so what goes to them is held in memory until the end.
class Outputs::File {
public:
  explicit File(StringRef path) : path(path), target(path) {}

  ~File() {
    if (stream) {
      stream->flush();
      stream->clear_error();
    }
    if (temporary.empty())
      return;
    (void)sys::fs::remove(temporary);
    sys::DontRemoveFileOnSignal(temporary);
  }

  std::error_code open() {
    if (isStandardOutput())
      return {};
    sys::fs::file_status status;
    bool exists = !sys::fs::status(path, status);
    if (sys::fs::is_directory(status))
      return make_error_code(std::errc::is_a_directory);
    if (exists && !sys::fs::is_regular_file(status))
      return {};

    if (exists) {
      if (auto error = sys::fs::access(path, sys::fs::AccessMode::Write))
        return error;
      // A symbolic link stays, and the file that it names is replaced.
      if (auto error = sys::fs::real_path(path, target))
        return error;
    }
    if (auto error = sys::fs::make_absolute(target))
      return error;
    sys::path::remove_dots(target);

    int descriptor = -1;
    if (auto error = createTemporary(descriptor))
      return error;
    stream = std::make_unique<raw_fd_stream>(descriptor, /*shouldClose=*/true);
    if (exists)
      (void)sys::fs::setPermissions(descriptor, status.permissions());
    return {};
  }

  bool isStandardOutput() const { return path == "-" || path == "/dev/stdout"; }

  raw_ostream &getStream() {
    return stream ? static_cast<raw_ostream &>(*stream) : heldStream;
  }

  /// Does all that can fail for lack of space.
  std::error_code finish() {
    if (stream) {
      stream->close();
      return stream->error();
    }
    outs().flush();
    std::error_code error;
    raw_fd_ostream device(isStandardOutput() ? "-" : path, error);
    if (error)
      return error;
    device << held;
    device.flush();
    error = device.error();
    device.clear_error();
    return error;
  }

  std::error_code replace() {
    return stream ? sys::fs::rename(temporary, target) : std::error_code();
  }

  bool replacesSameFileAs(const File &other) const {
    return stream && other.stream && target == other.target;
  }

  Error describe(std::error_code error) const {
    return makeError("cannot write '{0}': {1}", path, error.message());
  }

private:
  std::error_code createTemporary(int &descriptor) {
    // `createUniqueFile` would also replace each % in the folder's name.
    SmallString<32> name;
    sys::fs::createUniquePath("/.pto-%%%%%%%%%%%%.tmp", name,
                              /*MakeAbsolute=*/false);
    std::string candidate = (sys::path::parent_path(target) + name).str();
    // First, so that no signal finds the file there and unlisted.
    sys::RemoveFileOnSignal(candidate);
    std::error_code error = sys::fs::openFileForReadWrite(
        candidate, descriptor, sys::fs::CD_CreateNew, sys::fs::OF_None);
    if (!error)
      temporary = candidate;
    return error;
  }

  std::string path, temporary, held;
  SmallString<128> target;
  std::unique_ptr<raw_fd_stream> stream;
  raw_string_ostream heldStream{held};
};

Outputs::Outputs() = default;
Outputs::~Outputs() = default;

Expected<raw_ostream *> Outputs::open(StringRef path) {
  if (path.empty())
    return makeError("the name of an output file is empty");
  for (StringRef input : inputs)
    if (sys::fs::is_regular_file(path) && sys::fs::equivalent(path, input))
      return makeError("'{0}' is an input, and would be overwritten", path);

  auto file = std::make_unique<File>(path);
  if (std::error_code error = file->open())
    return file->describe(error);
  for (const std::unique_ptr<File> &other : files)
    if (file->replacesSameFileAs(*other))
      return makeError("two outputs are both named '{0}'", path);
  return &files.emplace_back(std::move(file))->getStream();
}

bool Outputs::takesStandardOutput() const {
  return any_of(files, std::mem_fn(&File::isStandardOutput));
}

Error Outputs::commit() {
  for (auto step : {&File::finish, &File::replace})
    for (const std::unique_ptr<File> &file : files)
      if (std::error_code error = ((*file).*step)())
        return file->describe(error);
  files.clear();
  return Error::success();
}
