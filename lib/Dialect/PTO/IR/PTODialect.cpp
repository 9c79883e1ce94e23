//===- PTODialect.cpp - The pto dialect -----------------------------------===//

#include "pto/Dialect/PTO/IR/PTODialect.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "pto/Dialect/PTO/IR/Kernels.h"

using namespace mlir;
using namespace mlir::pto;

#include "pto/Dialect/PTO/IR/PTODialect.cpp.inc"

namespace {
struct PTOInlinerInterface : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

/// Raise the version when an op's operands or attributes change their meaning,
/// and convert older files in `upgradeFromVersion`.
struct PTOBytecodeInterface : BytecodeDialectInterface {
  explicit PTOBytecodeInterface(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  static constexpr uint64_t kVersion = 1;

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(kVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    uint64_t version;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version > kVersion) {
      reader.emitError("the file has version ")
          << version << " of the pto dialect, but this build reads up to "
          << kVersion;
      return nullptr;
    }
    return std::make_unique<DialectVersion>();
  }
};
} // namespace

void PTODialect::initialize() {
  registerAttributes();
  registerTypes();
  registerBlockScaleOps();
  registerCrossCoreOps();
  registerElementwiseOps();
  registerGlobalOps();
  registerMatmulOps();
  registerPermuteOps();
  registerPrintOps();
  registerQuantOps();
  registerSyncOps();
  registerTileOps();
  registerVectorOps();
  registerViewOps();
  addInterfaces<PTOBytecodeInterface, PTOInlinerInterface>();
}

LogicalResult PTODialect::verifyOperationAttribute(Operation *op,
                                                   NamedAttribute attr) {
  if (attr.getName() == kKernelKindAttrName &&
      !isa<KernelKindAttr>(attr.getValue()))
    return op->emitError() << kKernelKindAttrName
                           << " must be #pto.kernel_kind<vector> or <cube>";
  if (attr.getName() == kTargetArchAttrName) {
    auto name = dyn_cast<StringAttr>(attr.getValue());
    if (!name || !parseTargetArch(name))
      return op->emitError()
             << kTargetArchAttrName
             << R"( must be "cpu", "a2a3" or "a5", but is )" << attr.getValue();
  }
  // Front ends add tuning keys of their own, which are carried along.
  return success();
}
