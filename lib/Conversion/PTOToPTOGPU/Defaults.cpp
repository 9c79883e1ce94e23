//===- Defaults.cpp - Choose a kernel's waves and the size of its MFMAs ---===//

#include "Defaults.h"

#include "Converter.h"

#include "pto/Dialect/PTO/IR/BlockScaleOps.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"
#include "pto/Dialect/PTO/IR/TileOps.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::pto;
using ptogpu::kWaveSize;

static constexpr int64_t kLargeMfma = 32, kSmallMfma = 16;

/// Whether `product` adds to sums that the trips of `loop` hand on.
static bool accumulates(MatmulOpInterface product, Operation *loop) {
  Value sums = product.getDst();
  return llvm::count(product->getOperands(), sums) > 1 &&
         !loop->isAncestor(sums.getParentBlock()->getParentOp());
}

/// Whether it does, and nothing else in `loop` looks at them.
static bool onlyAccumulates(MatmulOpInterface product, Operation *loop) {
  return accumulates(product, loop) &&
         llvm::all_of(product.getDst().getUsers(), [&](Operation *user) {
           return isa<MatmulOpInterface>(user) || !loop->isAncestor(user);
         });
}

/// The elementwise ops on tiles as large as a product's result, in the loop of
/// that product.
static int64_t countVectorWork(func::FuncOp kernel) {
  int64_t most = 0;
  kernel.walk([&](MatmulOpInterface product) {
    auto loop = product->getParentOfType<LoopLikeOpInterface>();
    if (!loop || onlyAccumulates(product, loop))
      return;
    int64_t ops = 0, size = product.getDst().getType().getNumElements();
    loop->walk([&](TileElementwiseOpInterface op) {
      ops += 2 * op.getDst().getType().getNumElements() >= size;
    });
    most = std::max(most, ops);
  });
  return most;
}

/// Whether there is a softmax between two products, or as much vector work.
static bool isLikeAttention(func::FuncOp kernel) {
  constexpr int64_t kSoftmaxOps = 3;
  int64_t products = 0;
  kernel.walk([&](MatmulOpInterface) { ++products; });
  return products >= 2 && countVectorWork(kernel) >= kSoftmaxOps;
}

/// Whether each of so many waves can have whole rows of large MFMAs, so that
/// none has to share the rows that it reduces. Padding their columns pays.
static bool hasLargeRows(func::FuncOp kernel, int64_t waves) {
  WalkResult result = kernel.walk([&](MatmulOpInterface product) -> WalkResult {
    int64_t rows = product.getDst().getType().getShape()[0];
    return success(rows % (kLargeMfma * waves) == 0);
  });
  return !result.wasInterrupted();
}

namespace {
/// What the products of a kernel ask of its waves.
struct Products {
  void add(MatmulOpInterface product);
  /// The most that four waves take, before the kernel gets eight.
  int64_t countSumsPerLane(bool hasVectorWork) const;

  int64_t accumulator = 0;
  /// The bytes of a product's factors, if a loop loads those on each trip.
  int64_t stepBytes = 0;
  /// The elements of a tile that such a loop converts, if it only accumulates.
  int64_t converted = 0;
  bool isScaled = false;
  /// Whether the shares of eight waves would be thin, and so read much of LDS.
  bool dividesBadly = false;
  /// Whether one side is at least twice the other, which makes that worse.
  bool isOblong = false;
  /// For each loop, the accumulators that its trips add to.
  DenseMap<Operation *, llvm::SmallSetVector<Value, 2>> running;
};
} // namespace

void Products::add(MatmulOpInterface product) {
  TileType sums = product.getDst().getType();
  accumulator = std::max(accumulator, sums.getNumElements());
  auto [narrow, wide] = std::minmax({sums.getShape()[0], sums.getShape()[1]});
  dividesBadly |= 2 * wide >= 5 * narrow || narrow % 64 != 0 || wide % 64 != 0;
  isOblong |= wide >= 2 * narrow;
  Operation *loop = product->getParentOfType<LoopLikeOpInterface>();
  if (!loop)
    return;
  // Such as the gate and up projections, which are held side by side.
  if (accumulates(product, loop)) {
    running[loop].insert(product.getDst());
    int64_t held = 0;
    for (Value each : running[loop])
      held += cast<TileType>(each.getType()).getNumElements();
    accumulator = std::max(accumulator, held);
  }
  if (onlyAccumulates(product, loop))
    loop->walk([&](Operation *op) {
      llvm::TypeSwitch<Operation *>(op).Case<TCvtOp, TDequantMxOp>(
          [&](auto conversion) {
            converted = std::max(
                converted, conversion.getDst().getType().getNumElements());
          });
    });
  int64_t bytes = 0;
  for (Type type : product->getOperandTypes()) {
    auto tile = dyn_cast<TileType>(type);
    if (!tile)
      continue;
    if (tile.getSpace() == AddressSpace::Scaling)
      isScaled = true;
    else if (tile.getSpace() != AddressSpace::Acc)
      bytes +=
          tile.getNumElements() * getElementBits(tile.getElementType()) / 8;
  }
  stepBytes = std::max(stepBytes, bytes);
}

int64_t Products::countSumsPerLane(bool hasVectorWork) const {
  // A wave that is held up by this many loads needs another beside it to feed
  // the matrix pipe, unless the two would convert the same factor.
  bool isHeavy = converted == 0 && stepBytes >= (isScaled ? 48 : 72) * 1024;
  // Vector work keeps a second tile beside the sums.
  if (hasVectorWork)
    return isHeavy ? 80 : 112;
  if (dividesBadly)
    return isOblong ? 240 : 192;
  return isHeavy ? 112 : 128;
}

/// One wave for each SIMD, if each then has a full store's worth of work, and
/// more if a lane's share would crowd its registers.
int64_t pto::chooseWaves(func::FuncOp kernel) {
  // A softmax takes as many as have large rows to themselves.
  if (isLikeAttention(kernel))
    for (int64_t waves : {8, 4})
      if (hasLargeRows(kernel, waves))
        return waves;
  Products products;
  int64_t elements = 0, vecElements = 0;
  bool hasVectorCode = false;
  kernel.walk([&](Operation *op) {
    if (auto product = dyn_cast<MatmulOpInterface>(op))
      products.add(product);
    hasVectorCode |=
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<VRegType>);
    for (Type type : op->getOperandTypes()) {
      auto tile = dyn_cast<TileType>(type);
      if (!tile || !isa<PipeOpInterface>(op))
        continue;
      int64_t count = getWorkShape(tile)[0] * getWorkShape(tile)[1];
      elements = std::max(elements, count);
      if (tile.getSpace() == AddressSpace::Vec)
        vecElements = std::max(vecElements, count);
    }
  });
  auto fit = [](int64_t waves, int64_t limit) {
    return std::clamp<int64_t>(llvm::bit_floor<uint64_t>(waves), 1, limit);
  };
  auto spread = [&](int64_t total, int64_t perLane, int64_t limit) {
    return fit(llvm::PowerOf2Ceil(llvm::divideCeil(total, kWaveSize * perLane)),
               limit);
  };
  if (int64_t sums = products.accumulator) {
    int64_t sumsPerLane =
        products.countSumsPerLane(countVectorWork(kernel) != 0);
    // A thin product's time goes into starting its loads, which waves share.
    constexpr int64_t kBytesPerWave = 3072;
    // A few MFMAs go to two waves, if four would pad them more.
    constexpr int64_t kFewMfmas = 18;
    int64_t mfmas = llvm::divideCeilSigned(sums, kSmallMfma * kSmallMfma);
    int64_t most =
        mfmas > 4 && mfmas <= kFewMfmas && (mfmas - 1) % 4 < 2 ? 2 : 4;
    return std::max({fit(sums / (kWaveSize * 16), most),
                     fit(products.stepBytes / kBytesPerWave, most),
                     fit(products.converted / (kWaveSize * 16), most),
                     spread(sums, sumsPerLane, 8),
                     spread(vecElements, 256, 4)});
  }
  // Every wave would repeat the work on a vector register.
  if (hasVectorCode)
    return spread(elements, 64, 16);

  int64_t narrowest = 32;
  kernel.walk([&](Operation *op) {
    for (Type type : op->getResultTypes())
      if (auto window = dyn_cast<PartitionViewType>(type))
        narrowest = std::min<int64_t>(narrowest,
                                      getElementBits(window.getElementType()));
  });
  // A kernel without a loop is launched with many blocks, which fill the SIMDs.
  // Fewer waves then repeat less scalar work, and reduce without LDS.
  if (!ptogpu::contains<scf::ForOp, scf::WhileOp>(kernel))
    return spread(elements, narrowest == 32 ? 32 : 64, 16);
  return std::max(fit(elements * narrowest / (kWaveSize * 128), 4),
                  spread(elements, 32, 16));
}

/// An MFMA of 32 leaves the vector unit three quarters of its time, and one of
/// 16 half. But it pads more, and its lanes store half as much of a row.
int64_t pto::chooseMfma(func::FuncOp kernel, int64_t waves) {
  // Only work between two products is enough to make up for that.
  return isLikeAttention(kernel) && hasLargeRows(kernel, waves) ? kLargeMfma
                                                                : kSmallMfma;
}
