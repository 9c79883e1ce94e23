//===- AllocateLds.cpp - Give each buffer an address ----------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/LdsPlan.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::ptogpu;

static void describe(Diagnostic &note, AllocOp alloc, int64_t address) {
  note << llvm::formatv("{0,7} bytes at {1,7}: ", alloc.getBytes(), address)
              .str();
  if (ViewType slot = getSlotType(alloc)) {
    int64_t count = alloc.getBytes() / slot.getSizeInBytes();
    if (count > 1)
      note << count << " tiles, each ";
    note << slot.getRows() << "x" << slot.getCols() << " of "
         << slot.getElementType();
  } else {
    note << "tiles or pointers that overlap";
  }
}

static LogicalResult allocateLds(Kernel &kernel) {
  LdsPlan plan = LdsPlan::get(kernel);
  if (plan.totalBytes <= kernel.chip.ldsBytes) {
    for (auto [alloc, address] : plan.addresses)
      AllocOp(alloc).setAddress(address);
    return success();
  }

  constexpr size_t kMaxListed = 16;
  InFlightDiagnostic diag = emitError(kernel.function.getLoc())
                            << "'" << kernel.function.getName() << "' needs "
                            << plan.totalBytes << " bytes of LDS, but "
                            << kernel.chip.name << " has "
                            << kernel.chip.ldsBytes;
  for (auto [alloc, address] :
       plan.addresses.getArrayRef().take_front(kMaxListed))
    describe(diag.attachNote(AllocOp(alloc).getLoc()), alloc, address);
  diag.attachNote() << "use smaller tiles or fewer buffers. A tile is "
                       "fetched in slices only if tload alone fills it, from "
                       "memory that is not stored to meanwhile";
  return diag;
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_ALLOCATELDS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct AllocateLdsPass final : ptogpu::impl::AllocateLdsBase<AllocateLdsPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Structure, allocateLds)))
      signalPassFailure();
  }
};
} // namespace
