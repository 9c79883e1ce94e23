//===- NarrowTiles.cpp - Use narrower tiles for short rows ----------------===//
//
// Authors size a tile for the longest row that they allow, and set its valid
// shape at run time. But a wave works on all of its registers, valid or not.
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Utils/Versions.h"

#include "mlir/Analysis/SliceWalk.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
class Narrowing {
public:
  explicit Narrowing(Kernel &kernel) : kernel(kernel) {}

  /// Whether only the first columns of the widest tiles may matter.
  bool match();
  void rewrite(bool remarks);

private:
  bool isWide(Value value) const {
    return isTile(value) && getShape(value)[1] == width;
  }
  Value findBound(Value count, unsigned depth = 0) const;
  bool addBound(Value bound);
  bool matchOp(Operation *op);
  void retype(Block &block, int64_t cols) const;

  Kernel &kernel;
  int64_t width = 0;
  /// No column matters that is at or beyond all of these.
  llvm::SetVector<Value> bounds;
};
} // namespace

/// Each version has a quarter of the columns of the next, and at least these.
static constexpr int64_t kFactor = 4, kFewestCols = 1024;

/// Whether `column` counts along a row that one block has to itself. Rows that
/// blocks share are long.
static bool staysInBlock(Value column) {
  auto step = [](Value value) {
    if (scf::ForOp loop = scf::getForInductionVarOwner(value))
      return WalkContinuation::advanceTo(loop.getLowerBound());
    Operation *op = value.getDefiningOp();
    if (isa_and_present<gpu::BlockIdOp>(op))
      return WalkContinuation::interrupt();
    return op ? WalkContinuation::advanceTo(op->getOperands())
              : WalkContinuation::skip();
  };
  return getFacts(column).min >= 0 && !walkSlice(column, step).wasInterrupted();
}

/// A value that follows from the launch. `count` is at most that, or zero.
Value Narrowing::findBound(Value count, unsigned depth) const {
  constexpr unsigned kMaxDepth = 6;
  if (getFacts(count).min > width / kFactor || depth == kMaxDepth)
    return nullptr;
  Operation *op = count.getDefiningOp();
  auto findOf = [&](unsigned operand) {
    return findBound(op->getOperand(operand), depth + 1);
  };
  if (isa_and_present<arith::MinSIOp>(op)) {
    Value bound = findOf(0);
    return bound ? bound : findOf(1);
  }
  if (isa_and_present<arith::MaxSIOp>(op) &&
      getFacts(op->getOperand(1)).max <= 0)
    return findOf(0);
  if (isa_and_present<arith::SubIOp>(op))
    return staysInBlock(op->getOperand(1)) ? findOf(0) : nullptr;
  return isComputableFrom(count, kernel.function,
                          kernel.getBody().getArguments())
             ? count
             : nullptr;
}

bool Narrowing::addBound(Value bound) {
  if (bound)
    bounds.insert(bound);
  return bound != nullptr;
}

/// Whether `op` keeps columns apart, or else uses only the first ones.
bool Narrowing::matchOp(Operation *op) {
  // Other copies of these would cost too much code, or LDS.
  if (auto alloc = dyn_cast<AllocOp>(op);
      isa<MmaOp>(op) || (alloc && alloc.getUnbounded()))
    return false;
  auto isWide = [&](Value value) { return this->isWide(value); };
  if (llvm::none_of(op->getOperands(), isWide) &&
      llvm::none_of(op->getResults(), isWide))
    return true;
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return reduce.getDim() == 0 || addBound(findBound(reduce.getCount()));
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return isa<SplatElementsAttr>(constant.getValue());
  if (isa<LoadOp, StoreOp, AtomicOp>(op)) {
    WindowOp window = getAccessedWindow(op);
    return !window.picks(1) &&
           (isa<LoadOp>(op) || addBound(findBound(window.getWidth())) ||
            (staysInBlock(window.getFirstCol()) &&
             addBound(findBound(window.getCols()))));
  }
  return op->hasTrait<OpTrait::Elementwise>() ||
         isa<BroadcastOp, IotaOp, MergeOp, SplatOp, TriangleOp, UndefinedOp>(
             op) ||
         isa<scf::SCFDialect>(op->getDialect());
}

bool Narrowing::match() {
  constexpr size_t kMaxOps = 1000;
  SmallVector<Operation *> ops;
  kernel.getBody().walk([&](Operation *op) {
    ops.push_back(op);
    for (Value result : op->getResults())
      if (isTile(result) && !findLayout(result))
        width = std::max(width, getShape(result)[1]);
  });
  return width >= kFactor * kFewestCols && ops.size() <= kMaxOps &&
         llvm::all_of(ops, [&](Operation *op) { return matchOp(op); }) &&
         !bounds.empty();
}

void Narrowing::retype(Block &block, int64_t cols) const {
  auto narrow = [&](ValueRange values) {
    for (Value value : values)
      if (isWide(value))
        value.setType(cast<RankedTensorType>(value.getType())
                          .clone({getShape(value)[0], cols}));
  };
  block.walk([&](Block *each) { narrow(each->getArguments()); });
  block.walk([&](Operation *op) {
    narrow(op->getResults());
    if (auto constant = dyn_cast<arith::ConstantOp>(op))
      if (auto splat = dyn_cast<SplatElementsAttr>(constant.getValue()))
        constant.setValueAttr(
            splat.resizeSplat(cast<ShapedType>(constant.getType())));
  });
}

/// Lets the uses of `bound` in `version` see that it is at most `cols`. A loop
/// along a row then has one trip.
static void stateLimit(Block &version, Value bound, int64_t cols) {
  auto isInside = [&](Operation *op) {
    return op && version.findAncestorOpInBlock(*op);
  };
  auto uses = llvm::to_vector(llvm::make_pointer_range(bound.getUses()));
  auto b = ImplicitLocOpBuilder::atBlockBegin(bound.getLoc(), &version);
  if (isInside(bound.getDefiningOp()))
    b.setInsertionPointAfterValue(bound);
  Value limited = Int(b, bound).min(cols);
  for (OpOperand *use : uses)
    if (isInside(use->getOwner()))
      use->set(limited);
}

void Narrowing::rewrite(bool remarks) {
  Block &body = kernel.getBody();
  auto ops =
      llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
  ImplicitLocOpBuilder b(kernel.function.getLoc(), ops.front());
  IRMapping launch;
  launch.map(body.getArguments(), body.getArguments());
  Int most = Int::index(b, 0);
  for (Value bound : bounds)
    most = most.max(recompute(b, bound, kernel.function, launch));

  int64_t cols = width / kFactor;
  while (cols / kFactor >= kFewestCols)
    cols /= kFactor;
  if (remarks)
    emitRemark(kernel.function.getLoc(), "this kernel has tiles of ")
        << width << " columns, and other versions for shorter rows, from "
        << cols << " up";
  for (; cols * kFactor <= width; cols *= kFactor) {
    b.setInsertionPoint(ops.front());
    IRMapping mapping;
    Block &version = *addVersion(ops, most <= cols, mapping).thenBlock();
    retype(version, cols);
    for (Value bound : bounds)
      stateLimit(version, mapping.lookupOrDefault(bound), cols);
  }
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_NARROWTILES
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct NarrowTilesPass final : ptogpu::impl::NarrowTilesBase<NarrowTilesPass> {
  using Base::Base;

  void runOnOperation() override {
    auto run = [&](Kernel &kernel) {
      if (Narrowing narrowing(kernel); narrowing.match())
        narrowing.rewrite(remarks);
      return success();
    };
    if (failed(forEachKernel(getOperation(), Needs::Structure, run)))
      signalPassFailure();
  }
};
} // namespace
