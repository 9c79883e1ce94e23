//===- HipLibrary.cpp - Finds and loads the HIP runtime -------------------===//

#include "HipLibrary.h"

#include "Support/Error.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <dlfcn.h>
#include <link.h>
#include <mutex>

using namespace llvm;
using namespace mlir::pto;

/// Newest first. The link without a number leads to a release that is not
/// listed, or else to one that is too old for our chips.
static constexpr StringLiteral kNames[] = {
    "libamdhip64.so.9", "libamdhip64.so.8", "libamdhip64.so.7",
    "libamdhip64.so.6", "libamdhip64.so",   "libamdhip64.so.5"};

/// HIP compiles with an LLVM of its own, which would bind to another that shows
/// its symbols here, and crash. The sanitizers' runtime cannot serve two
/// namespaces.
static void *openApart(const std::string &path) {
  bool needsNamespace =
      !LLVM_ADDRESS_SANITIZER_BUILD && dlsym(RTLD_DEFAULT, "LLVMContextCreate");
  return dlmopen(needsNamespace ? LM_ID_NEWLM : LM_ID_BASE, path.c_str(),
                 RTLD_NOW | RTLD_LOCAL);
}

static Expected<void *> findLibrary() {
  if (std::optional<std::string> path =
          sys::Process::GetEnv("PTO_HIP_LIBRARY")) {
    if (void *library = openApart(*path))
      return library;
    return makeError("cannot load the HIP runtime that PTO_HIP_LIBRARY names: "
                     "{0}",
                     dlerror());
  }

  std::string rocm = sys::Process::GetEnv("ROCM_PATH").value_or("/opt/rocm");
  std::string cause;
  for (const std::string &folder : {rocm + "/lib/", std::string()}) {
    for (StringRef name : kNames) {
      std::string path = folder + name.str();
      if (void *library = openApart(path))
        return library;
      // An older runtime is no stand-in for one that is there but broken.
      cause = dlerror();
      if (folder.empty() ? !StringRef(cause).starts_with(path + ": ")
                         : sys::fs::exists(path))
        return makeError("cannot load the HIP runtime {0}: {1}", path, cause);
    }
  }
  return makeError("no HIP runtime: libamdhip64.so is neither in {0}/lib nor "
                   "on the library path ({1}); install ROCm, name the library "
                   "in PTO_HIP_LIBRARY, or use the emulator",
                   rocm, cause);
}

/// The pointers and streams of a host such as torch mean something only to the
/// runtime that it has loaded. Null if there is none.
static void *findHostLibrary() {
  std::string path = sys::Process::GetEnv("PTO_HIP_LIBRARY").value_or("");
  auto visit = [](dl_phdr_info *object, size_t, void *result) -> int {
    if (!sys::path::filename(object->dlpi_name).starts_with("libamdhip64"))
      return 0;
    *static_cast<std::string *>(result) = object->dlpi_name;
    return 1;
  };
  if (path.empty() && !dl_iterate_phdr(visit, &path))
    return nullptr;
  return dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD);
}

/// The runtime stays loaded: it starts threads of its own, and a process has
/// few namespaces.
static Expected<void *> openLibrary() {
  if (void *library = findHostLibrary())
    return library;
  static std::mutex mutex;
  static void *library = nullptr;
  std::lock_guard<std::mutex> lock(mutex);
  if (!library)
    if (Error error = findLibrary().moveInto(library))
      return error;
  return library;
}

/// Since ROCm 6, the headers rename a function whose types have changed.
static void *findFunction(void *library, const std::string &name) {
  void *renamed = dlsym(library, (name + "R0600").c_str());
  return renamed ? renamed : dlsym(library, name.c_str());
}

Expected<HipLibrary> HipLibrary::load() {
  Expected<void *> library = openLibrary();
  if (!library)
    return library.takeError();
  HipLibrary hip;
#define RESOLVE(Result, name, parameters)                                      \
  hip.name =                                                                   \
      reinterpret_cast<decltype(hip.name)>(findFunction(*library, #name));     \
  if (!hip.name)                                                               \
    return makeError("the HIP runtime lacks the function {0}", #name);
  PTO_HIP_FUNCTIONS(RESOLVE)
#undef RESOLVE
  hip.useLocale =
      reinterpret_cast<decltype(hip.useLocale)>(dlsym(*library, "uselocale"));
  hip.enterThread();
  return hip;
}

void HipLibrary::enterThread() const {
  if (useLocale)
    useLocale(useLocale(nullptr));
}

Error HipLibrary::check(hipError_t status, const Twine &action) const {
  if (!status)
    return Error::success();
  return makeError("HIP failed to {0}: {1}", action.str(),
                   hipGetErrorString(status));
}
