//===- MergeCores.cpp - The pass that makes one program of three cores ----===//

#include "Cores.h"

#include "../Flattening.h"
#include "../HandleClasses.h"

#include "pto/Conversion/Passes.h"
#include "pto/Dialect/PTO/IR/Kernels.h"
#include "pto/Dialect/PTO/IR/Supported.h"
#include "pto/Dialect/PTO/IR/SyncOps.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"
#include "pto/Target/AMDGPU/Chip.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"

namespace mlir::pto {
#define GEN_PASS_DEF_MERGECORES
#include "pto/Conversion/Passes.h.inc"
} // namespace mlir::pto

using namespace mlir;
using namespace mlir::pto;

/// Drops what orders a core's pipes, and what opens its queues.
static void dropSynchronization(Block &core) {
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(core.getParentOp()->getLoc(), &core);
  Value completed = CompletedEventOp::create(b, b.getType<EventType>());
  SmallVector<Operation *> dropped;
  core.walk([&](Operation *op) {
    if (auto issued = dyn_cast<PipeOpInterface>(op);
        issued && issued.getRecordedEvent())
      issued.getRecordedEvent().replaceAllUsesWith(completed);
    if (isa<FlagOpInterface, BarrierOp, MemBarOp, TSyncOp, GetSubblockNumOp>(
            op) ||
        op->hasTrait<QueueSetup>())
      dropped.push_back(op);
  });
  for (Operation *op : dropped) {
    b.setInsertionPoint(op);
    for (Value result : op->getResults()) {
      Type type = result.getType();
      result.replaceAllUsesWith(
          type.isSignlessIntOrIndex()
              ? ptogpu::createInteger(
                    b, type, isa<GetSubblockNumOp>(op) ? kNumSubblocks : 0)
              : UnrealizedConversionCastOp::create(b, type, ValueRange())
                    .getResult(0));
    }
    op->erase();
  }
}

static void resolveSubblocks(Operation *root) {
  root->walk([](GetSubblockIdxOp op) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    auto subblock = op->getAttrOfType<IntegerAttr>(kSubblockAttrName);
    op.replaceAllUsesWith(ptogpu::createInteger(
        b, op.getType(), subblock ? subblock.getInt() : 0));
    op.erase();
  });
}

static void eraseDeadOps(Block &block) {
  block.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumResults() != 0 && op->use_empty() && isFreeToRun(op))
      op->erase();
  });
}

/// Makes a section with the code of one kind of core, at the end of the kernel.
template <typename SectionOp>
static Block *extractCore(func::FuncOp kernel, ArrayRef<Operation *> ops,
                          const QueuePairing &pairing) {
  ImplicitLocOpBuilder b(kernel.getLoc(), kernel.front().getTerminator());
  auto section = SectionOp::create(b);
  Block *core = b.createBlock(&section.getRegion());
  IRMapping mapping;
  for (Operation *op : ops)
    b.clone(*op, mapping);
  YieldOp::create(b);
  if (failed(flatten(section, section.getCoreKind())))
    return nullptr;
  createExchanges(*core, pairing);
  dropSynchronization(*core);
  dropPlainAddresses(*core);
  eraseDeadOps(*core);
  return core;
}

namespace {
struct MergeCoresPass final : pto::impl::MergeCoresBase<MergeCoresPass> {
  using Base::Base;

  void runOnOperation() override;
  LogicalResult merge(func::FuncOp kernel, const QueuePairing &pairing);
  LogicalResult checkRings(func::FuncOp kernel, Block &cube,
                           const QueuePairing &pairing,
                           const Mismatch &mismatch);
};
} // namespace

/// Refuses rings that LDS cannot hold, and otherwise may say why they are
/// there.
LogicalResult MergeCoresPass::checkRings(func::FuncOp kernel, Block &cube,
                                         const QueuePairing &pairing,
                                         const Mismatch &mismatch) {
  SmallVector<int64_t> bytes = getRingBytes(cube, pairing);
  int64_t total = llvm::sum_of(bytes);
  const amdgpu::Chip *target = amdgpu::lookupChip(chip);
  bool fits = !target || total <= target->ldsBytes;
  if (fits && !remarks)
    return success();
  InFlightDiagnostic diag =
      fits ? emitRemark(kernel.getLoc()) : emitError(kernel.getLoc());
  diag << "the cores of '" << kernel.getName()
       << "' have no fixed order, so they take turns at run time, and their "
          "queues need "
       << total << " bytes of LDS";
  if (!fits)
    diag << ", but " << target->name << " has " << target->ldsBytes;
  diag.attachNote(mismatch.loc) << mismatch.reason;
  for (const Queue &queue : pairing.getQueues())
    diag.attachNote(queue.consumerOpening->getLoc())
        << queue.name << " takes " << bytes[queue.index] << " bytes in "
        << queue.depth << (queue.depth == 1 ? " slot" : " slots");
  if (!fits)
    diag.attachNote() << "give both cores loops of the same counts, or use "
                         "smaller tiles or a smaller slot_num";
  return success(fits);
}

LogicalResult MergeCoresPass::merge(func::FuncOp kernel,
                                    const QueuePairing &pairing) {
  if (!kernel.getBody().hasOneBlock() || kernel.getNumResults() != 0)
    return emitError(kernel.getLoc(), "a kernel with queues must be one block "
                                      "that returns nothing");
  for (const Queue &queue : pairing.getQueues())
    for (auto *uses : {&queue.pushes, &queue.pops, &queue.frees})
      for (Operation *op : *uses)
        op->setDiscardableAttr(kQueueAttrName,
                               Builder(op).getI64IntegerAttr(queue.index));

  // The original ops stay until the end, since `pairing` points to them.
  Operation *anchor = kernel.front().getTerminator();
  auto original = llvm::to_vector(
      llvm::make_pointer_range(kernel.front().without_terminator()));
  Block *cube = extractCore<SectionCubeOp>(kernel, original, pairing);
  Block *vector =
      cube ? extractCore<SectionVectorOp>(kernel, original, pairing) : nullptr;
  if (!vector)
    return failure();
  bypassMat(*cube);

  SmallVector<Block *> cores = {cube, vector};
  std::optional<Mismatch> mismatch;
  if (pairing.getNumVectorCores() == 1) {
    assignToSubblock(vector->getParentOp(), 0);
  } else if (Operation *fork = runInLockstep(*vector, pairing)) {
    mismatch = {fork->getLoc(),
                "the two vector cores may take different paths to this"};
    Operation *second = OpBuilder(anchor).clone(*vector->getParentOp());
    cores.push_back(&second->getRegion(0).front());
    for (unsigned subblock = 0; subblock < kNumSubblocks; ++subblock)
      assignToSubblock(cores[1 + subblock]->getParentOp(), subblock);
  }
  for (Block *core : cores) {
    resolveSubblocks(core->getParentOp());
    eraseDeadOps(*core);
  }

  if (!mismatch)
    mismatch = interleave(*cube, *vector, pairing, anchor);
  if (mismatch && (failed(checkRings(kernel, *cube, pairing, *mismatch)) ||
                   failed(switchBetween(cores, pairing, anchor))))
    return failure();
  if (!mismatch && remarks)
    emitRemark(kernel.getLoc())
        << "the cores of '" << kernel.getName()
        << "' run in one fixed order, and their queues need no rings";

  for (Block *core : cores)
    core->getParentOp()->erase();
  for (Operation *op : llvm::reverse(original))
    op->erase();
  eraseDeadOps(kernel.front());
  return success();
}

void MergeCoresPass::runOnOperation() {
  SmallVector<func::FuncOp> kernels = findKernels(getOperation());
  bool hasMerged = false;
  for (func::FuncOp kernel : kernels) {
    FailureOr<QueuePairing> pairing = QueuePairing::get(kernel);
    if (succeeded(pairing) && pairing->empty())
      continue;
    if (failed(pairing) ||
        (!hasMerged && failed(rejectUnsupported(getOperation()))) ||
        failed(merge(kernel, *pairing)))
      return signalPassFailure();
    hasMerged = true;
  }
  // What is no longer called would count as a kernel.
  while (std::exchange(hasMerged, false))
    for (func::FuncOp function : findKernels(getOperation()))
      if (!llvm::is_contained(kernels, function)) {
        function.erase();
        hasMerged = true;
      }
}
