//===- ScheduleMfma.cpp - Spread memory instructions between MFMAs --------===//
//
// Lowering leaves all loads, then all reads, then all MFMAs. That would fill
// the memory queues while the matrix pipe idles, and hold every factor in
// registers at once.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "pto/Conversion/Passes.h"

namespace mlir::pto {
#define GEN_PASS_DEF_SCHEDULEMFMA
#include "pto/Conversion/Passes.h.inc"
} // namespace mlir::pto

using namespace mlir;
using namespace mlir::ptogpu;

static bool isMfma(Operation *op) {
  return op->getName().getStringRef().starts_with("rocdl.mfma.");
}

static bool isLdsRead(Operation *op) {
  if (auto load = dyn_cast<LLVM::LoadOp>(op))
    return load.getAddr().getType().getAddressSpace() == kLdsAddressSpace;
  return isa<ROCDL::ds_read_tr16_b64, ROCDL::ds_read_tr8_b64>(op);
}

/// Whether `op` may change places with any other such op that it does not use.
static bool isMovable(Operation *op) {
  return isMfma(op) || isLdsRead(op) ||
         isa<ROCDL::RawPtrBufferLoadLdsOp, ROCDL::DPPUpdateOp,
             ROCDL::Permlane16SwapOp, ROCDL::Permlane32SwapOp,
             ROCDL::DsBpermuteOp>(op) ||
         (op->getNumRegions() == 0 && !op->hasTrait<OpTrait::IsTerminator>() &&
          isMemoryEffectFree(op));
}

namespace {
/// Reorders a run of movable ops by moving them, one by one, before its end.
class Scheduler {
public:
  Scheduler(ArrayRef<Operation *> ops, Operation *end)
      : ops(ops), waiting(llvm::from_range, ops), b(end->getLoc(), end) {}
  void run();

private:
  /// Calls `visit` on `root` and on what it needs among `pending`, in order.
  template <typename Fn>
  static void visitWithOperands(Operation *root, DenseSet<Operation *> &pending,
                                Fn visit);
  void place(Operation *op);

  ArrayRef<Operation *> ops;
  DenseSet<Operation *> waiting;
  ImplicitLocOpBuilder b;
};
} // namespace

template <typename Fn>
void Scheduler::visitWithOperands(Operation *root,
                                  DenseSet<Operation *> &pending, Fn visit) {
  SmallVector<std::pair<Operation *, unsigned>> stack;
  if (pending.erase(root))
    stack.emplace_back(root, 0);
  while (!stack.empty()) {
    auto [op, next] = stack.back();
    if (next == op->getNumOperands()) {
      visit(stack.pop_back_val().first);
      continue;
    }
    ++stack.back().second;
    Operation *source = op->getOperand(next).getDefiningOp();
    if (source && pending.erase(source))
      stack.emplace_back(source, 0);
  }
}

void Scheduler::place(Operation *op) {
  visitWithOperands(op, waiting, [&](Operation *next) {
    next->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
  });
}

void Scheduler::run() {
  auto products = llvm::filter_to_vector(ops, isMfma);
  auto loads =
      llvm::filter_to_vector(ops, llvm::IsaPred<ROCDL::RawPtrBufferLoadLdsOp>);
  if (products.size() < 2)
    return;

  SmallVector<SmallVector<Operation *>> firstUsed(products.size());
  DenseSet<Operation *> unclaimed = waiting;
  for (auto [product, reads] : llvm::zip_equal(products, firstUsed))
    visitWithOperands(product, unclaimed, [&](Operation *op) {
      if (isLdsRead(op))
        reads.push_back(op);
    });

  // Enough MFMAs to cover a read's latency with every wave reading. Those with
  // 16 results take twice as long as those with 4.
  auto results = cast<VectorType>(products.front()->getResult(0).getType());
  size_t lead = 8 / (results.getNumElements() == 4 ? 1 : 2);
  size_t nextReads = 0, nextLoad = 0;
  for (auto [index, product] : llvm::enumerate(products)) {
    size_t before = waiting.size();
    for (; nextReads < products.size() && nextReads <= index + lead;
         ++nextReads)
      for (Operation *read : firstUsed[nextReads])
        place(read);
    // Loads go out early enough to arrive before the next barrier.
    while (nextLoad < loads.size() &&
           nextLoad * products.size() * 50 <= index * loads.size() * 100)
      place(loads[nextLoad++]);
    if (waiting.size() != before)
      ROCDL::SchedBarrier::create(b, 0);
    place(product);
    if (index + 1 == products.size() ||
        (nextReads < products.size() && !firstUsed[nextReads].empty()) ||
        nextLoad < loads.size())
      ROCDL::SchedBarrier::create(b, 0);
  }
  for (Operation *op : ops)
    place(op);
}

static void schedule(Block &block) {
  SmallVector<Operation *> run;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    if (isMovable(op)) {
      run.push_back(op);
      continue;
    }
    if (llvm::any_of(run, isMfma))
      Scheduler(run, op).run();
    run.clear();
  }
}

namespace {
struct ScheduleMfmaPass final : pto::impl::ScheduleMfmaBase<ScheduleMfmaPass> {
  void runOnOperation() override {
    auto scheduleKernel = [](Kernel &kernel) {
      kernel.function->walk([](Block *block) { schedule(*block); });
      return success();
    };
    if (failed(forEachKernel(getOperation(), Needs::Nothing, scheduleKernel)))
      signalPassFailure();
  }
};
} // namespace
