//===- Quoting.cpp - Which files a diagnostic may quote -------------------===//

#include "Driver/Quoting.h"

#include "Support/Input.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace mlir;

/// A file that does not exist is harmless.
static bool isUnsafeToRead(const Twine &path) {
  auto file = llvm::vfs::getRealFileSystem()->status(path);
  return file &&
         (!file->isRegularFile() || file->getSize() > pto::kMaxInputBytes);
}

static bool namesUnsafeFile(const Diagnostic &diagnostic) {
  WalkResult result = diagnostic.getLocation()->walk([](Location part) {
    auto place = dyn_cast<FileLineColRange>(part);
    return place && isUnsafeToRead(place.getFilename().getValue())
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return result.wasInterrupted() ||
         llvm::any_of(diagnostic.getNotes(), namesUnsafeFile);
}

namespace {
class RegularFiles final : public llvm::vfs::ProxyFileSystem {
public:
  RegularFiles() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const Twine &path) override {
    if (isUnsafeToRead(path))
      return std::errc::invalid_argument;
    return ProxyFileSystem::openFileForRead(path);
  }
};

/// The handler that is added last is asked first, and dialects are loaded only
/// after the driver has added its own.
struct CarefulQuoting final : DialectExtensionBase {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CarefulQuoting)

  CarefulQuoting() : DialectExtensionBase(/*dialectNames=*/{}) {}

  void apply(MLIRContext *context, MutableArrayRef<Dialect *>) const override {
    context->getDiagEngine().registerHandler([](Diagnostic &diagnostic) {
      if (!namesUnsafeFile(diagnostic))
        return failure();
      MLIRContext unused(MLIRContext::Threading::DISABLED);
      llvm::SourceMgr sourceMgr;
      pto::quoteOnlyRegularFiles(sourceMgr);
      SourceMgrDiagnosticHandler printer(sourceMgr, &unused);
      unused.getDiagEngine().emit(std::move(diagnostic));
      return success();
    });
  }

  std::unique_ptr<DialectExtensionBase> clone() const override {
    return std::make_unique<CarefulQuoting>();
  }
};
} // namespace

void pto::quoteOnlyRegularFiles(llvm::SourceMgr &sourceMgr) {
  sourceMgr.setVirtualFileSystem(llvm::makeIntrusiveRefCnt<RegularFiles>());
}

void pto::quoteOnlyRegularFiles(DialectRegistry &registry) {
  registry.addExtension(TypeID::get<CarefulQuoting>(),
                        std::make_unique<CarefulQuoting>());
}
