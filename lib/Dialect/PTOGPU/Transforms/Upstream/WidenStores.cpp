//===- WidenStores.cpp - Widen the stores of upstream dialects ------------===//

#include "WidenStores.h"

#include "Rewrite.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "pto/Target/AMDGPU/Chip.h"

using namespace mlir;
using namespace mlir::ptogpu;
using namespace mlir::ptogpu::upstream;

/// The most work-items in a workgroup.
static constexpr int64_t kMaxThreads = 1024;

static std::optional<Access> matchNarrowStore(Operation *op) {
  std::optional<Access> access = Access::match(op);
  return access && access->isNarrowStore() ? access : std::nullopt;
}

static InFlightDiagnostic remarkWidth(Operation *store, int64_t bits) {
  int64_t bytes = llvm::divideCeilSigned(bits, 8);
  return emitRemark(store->getLoc())
         << "stores " << bytes << (bytes == 1 ? " byte" : " bytes")
         << " a lane";
}

static void remarkUnchanged(Operation *store, const Twine &reason) {
  remarkWidth(store, Access::match(store)->getBitsAtOnce()) << ": " << reason;
}

/// The instructions that upstream's lowering makes of the stores, at least.
static size_t countInstructions(const StoreGroup &group) {
  size_t count = 0;
  for (const Step &step : group.stores) {
    Access access = *Access::match(step.op);
    count += countElements(access.value.getType()) *
             getElementTypeOrSelf(access.value).getIntOrFloatBitWidth() /
             access.getBitsAtOnce();
  }
  return count;
}

namespace {
class Widener {
public:
  Widener(FunctionOpInterface kernel, BlockSize blockSize,
          const pto::amdgpu::Chip &chip, const WideningOptions &options)
      : kernel(kernel), blockSize(blockSize), chip(chip), options(options),
        lanes(std::in_place, kernel, blockSize) {}

  void run() {
    for (Block &block : kernel.getFunctionBody())
      widenBlock(block);
    if (!hasChanged)
      return;
    tidyUp(kernel, slowPaths);
    exchangeProducts(kernel, blockSize, slowPaths);
  }

private:
  void widenBlock(Block &block);
  std::optional<Widening> plan(ArrayRef<Step> steps, Operation *front);
  void remark(const Widening &widening, ArrayRef<Step> steps, bool isBetter,
              StringRef exchangeFailure);
  std::string explain(const Widening &widening, StringRef exchangeFailure);

  FunctionOpInterface kernel;
  BlockSize blockSize;
  const pto::amdgpu::Chip &chip;
  const WideningOptions &options;
  /// Made anew after each change of the IR.
  std::optional<LaneAnalysis> lanes;
  /// The stores of the current block that some group has.
  DenseSet<Operation *> taken;
  DenseSet<Block *> slowPaths;
  bool hasChanged = false;
};
} // namespace

/// Why the stores that were collected are not wider.
std::string Widener::explain(const Widening &widening,
                             StringRef exchangeFailure) {
  auto &[group, exchange, wide] = widening;
  const Arrangement &arrangement =
      exchange ? exchange->arrangement : group.arrangement;
  int64_t bits = getElementTypeOrSelf(group.base).getIntOrFloatBitWidth();
  if (!options.exchangeOperands || !options.swapLanes)
    return "an option turns widening off";
  if (wide.width.run * bits == kFullStoreBits)
    return "a run of values finds no second one to trade with";
  if (!exchangeFailure.empty() && arrangement.lanes[0] == Digit::along(1, 1))
    return exchangeFailure.str();
  if (!chip.hasLaneSwaps &&
      WideStores::plan(arrangement, bits, kSwappableLaneBits).width.run >
          wide.width.run)
    return (chip.name + " has no instruction that swaps lanes").str();
  if (group.opaqueBits & kSwappableLaneBits)
    return "its address depends on the lane in a way that is not understood";
  return "the next element in memory is in a lane that no swap reaches";
}

void Widener::remark(const Widening &widening, ArrayRef<Step> steps,
                     bool isBetter, StringRef exchangeFailure) {
  auto &[group, exchange, wide] = widening;
  Operation *first = steps.front().op;
  int64_t bits = getElementTypeOrSelf(group.base).getIntOrFloatBitWidth();
  int64_t perWord = wide.perWord * bits;
  ArrayRef<StorePlan::Store> stores = wide.steps.getStores();
  InFlightDiagnostic diag =
      remarkWidth(first, isBetter ? stores.front().words.size() * perWord
                                  : Access::match(first)->getBitsAtOnce());
  if (isBetter) {
    SmallVector<std::string> means;
    if (exchange)
      means.push_back("exchanging the operands of its MFMAs");
    if (!wide.steps.getSwaps().empty())
      for (int32_t bit : wide.width.swaps)
        means.push_back("swapping lane bit " + std::to_string(bit));
    if (!means.empty())
      diag << ", after " << llvm::join(means, " and ");
    diag << "; " << countInstructions(group) << " stores become "
         << stores.size();
    if (!group.guard.isEmpty())
      diag << " where a run-time test passes";
  }
  if (int64_t(stores.back().words.size()) * perWord == kFullStoreBits)
    return;

  // An obstacle matters only if there is more to join after it.
  Value root = findRoot(group.base);
  auto isObstacle = [&](const Step &step) { return step.op == group.obstacle; };
  bool isCutShort =
      llvm::any_of(steps.drop_until(isObstacle), [&](const Step &step) {
        std::optional<Access> store = matchNarrowStore(step.op);
        return store && findRoot(store->memref) == root;
      });
  if (!isCutShort) {
    diag << ": " << explain(widening, exchangeFailure);
    return;
  }
  diag << ": " << group.reason;
  diag.attachNote(group.obstacle->getLoc()) << "no store is joined past this";
}

/// Returns a widening of the first step and later ones, if it saves a store.
std::optional<Widening> Widener::plan(ArrayRef<Step> steps, Operation *front) {
  StoreGroup group = StoreGroup::collect(steps, front, taken, *lanes);
  for (const Step &store : group.stores)
    taken.insert(store.op);
  if (group.elements.empty()) {
    if (options.remarks)
      remarkUnchanged(steps.front().op, group.reason);
    return std::nullopt;
  }

  int64_t bits = getElementTypeOrSelf(group.base).getIntOrFloatBitWidth();
  unsigned swappable = options.swapLanes && chip.hasLaneSwaps
                           ? kSwappableLaneBits & ~group.opaqueBits
                           : 0;
  auto count = [](const WideStores &wide) {
    return wide.steps.getStores().size();
  };
  Widening widening = {group, std::nullopt,
                       WideStores::plan(group.arrangement, bits, swappable)};
  StringRef exchangeFailure;
  if (options.exchangeOperands) {
    if (std::optional<Exchange> exchange =
            Exchange::find(group, *lanes, exchangeFailure)) {
      WideStores wide =
          WideStores::plan(exchange->arrangement, bits, swappable);
      if (count(wide) < count(widening.wide))
        widening = {group, exchange, wide};
    }
  }
  bool isBetter = count(widening.wide) < countInstructions(group);
  if (options.remarks)
    remark(widening, steps, isBetter, exchangeFailure);
  return isBetter ? std::optional(widening) : std::nullopt;
}

void Widener::widenBlock(Block &block) {
  for (Operation &op : block)
    if (!isMask(&op, *lanes))
      for (Region &region : op.getRegions())
        for (Block &nested : region)
          widenBlock(nested);

  taken.clear();
  SmallVector<Step> steps = listSteps(block);
  // Widenings whose stores are interleaved share one guard.
  SmallVector<Widening, 1> widenings;
  Operation *end = nullptr;
  auto flush = [&] {
    if (Block *slowPath = rewrite(widenings, *lanes))
      slowPaths.insert(slowPath);
    widenings.clear();
    taken.clear();
    lanes.emplace(kernel, blockSize);
    hasChanged = true;
  };
  for (auto [index, step] : llvm::enumerate(steps)) {
    if (!widenings.empty() && end->isBeforeInBlock(step.top))
      flush();
    // A store under a branch that is no mask was seen in its own block.
    if (taken.contains(step.op) || !matchNarrowStore(step.op) ||
        (step.op != step.top && !isMask(step.top, *lanes)) ||
        !step.elses.empty())
      continue;
    if (!lanes->isConvergent(&block)) {
      if (options.remarks)
        remarkUnchanged(step.op, "not all lanes of a wave are known to reach "
                                 "the store together");
      return;
    }
    Operation *front =
        widenings.empty() ? step.top : widenings[0].group.stores[0].top;
    std::optional<Widening> widening =
        plan(ArrayRef(steps).drop_front(index), front);
    if (!widening)
      continue;
    Operation *last = widening->group.stores.back().top;
    if (widenings.empty() || end->isBeforeInBlock(last))
      end = last;
    widenings.push_back(std::move(*widening));
  }
  if (!widenings.empty())
    flush();
}

void upstream::widenStores(FunctionOpInterface function,
                           const WideningOptions &options) {
  Operation *store = nullptr;
  function->walk([&](Operation *op) {
    if (!store && matchNarrowStore(op) &&
        op->getParentOfType<FunctionOpInterface>() == function)
      store = op;
  });
  if (!store)
    return;
  auto decline = [&](const Twine &reason) {
    if (options.remarks)
      remarkUnchanged(store, reason);
  };

  if (!isEntryPoint(function))
    return decline("its function is no kernel, so it is not known which lanes "
                   "call it");
  std::optional<BlockSize> size = findBlockSize(function);
  if (!size)
    return decline("the kernel has no known_block_size, so it is not known "
                   "which threads make a wave");
  int64_t threads = 1;
  for (int64_t extent : *size)
    threads *= std::clamp<int64_t>(extent, 0, kMaxThreads + 1);
  if (threads == 0 || threads > kMaxThreads || threads % kWaveSize != 0)
    return decline("the block size is not that of 1 to 16 whole waves");
  SmallVector<StringRef, 1> names;
  if (!findChipNames(function, names)) {
    auto module = function->getParentOfType<gpu::GPUModuleOp>();
    if (module && module.getTargetsAttr())
      return decline("its module has targets, but no #rocdl.target");
    names.push_back(options.defaultChip);
  }

  // Code for several chips may use only what all of them have.
  const pto::amdgpu::Chip *weakest = nullptr;
  for (StringRef name : names) {
    const pto::amdgpu::Chip *chip = pto::amdgpu::lookupChip(name);
    if (!chip)
      return decline("the chip " + name + " is not supported");
    if (!weakest || !chip->hasLaneSwaps)
      weakest = chip;
  }
  Widener(function, *size, *weakest, options).run();
}
