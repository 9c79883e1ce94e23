//===- ProductLoop.h - A loop whose step is ours to choose ----------------===//
//
// If a loop only adds up products of windows that follow each other along k,
// its results do not depend on how much of k a trip takes, or in what slices.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_LOOPS_PRODUCTLOOP_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_LOOPS_PRODUCTLOOP_H

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/Recipe.h"

namespace mlir::ptogpu {

/// A shuffled matrix repeats along k in blocks, which lie side by side in the
/// rows of its window.
struct Blocks {
  static std::optional<Blocks> find(const FactorSource &source);
  bool operator==(const Blocks &) const = default;

  /// Of one block.
  Fold fold;
  /// Its elements along k, and the columns of the window that hold those.
  int64_t length, cols;
};

/// The part of a window that a trip takes for a factor, or for its scales.
struct Feed : FactorSource {
  bool isScale() const { return per == MmaOp::kScaleBlock; }
  /// The dimension of the window that runs along k.
  unsigned getWindowDim() const { return blocks ? 1 : dim; }
  /// How far the window moves for so many elements along k, in whole blocks.
  int64_t getSpan(int64_t elements) const {
    return blocks
               ? llvm::divideCeilSigned(elements, blocks->length) * blocks->cols
               : elements;
  }
  /// What a step must be a multiple of.
  int64_t getLeastDepth() const { return per * (blocks ? blocks->length : 1); }
  /// The view of a step of `depth`, padded to whole direct loads.
  ViewType getView(int64_t depth) const;

  std::optional<Blocks> blocks;
};

class ProductLoop {
public:
  static std::optional<ProductLoop> match(scf::ForOp loop);
  /// If `loop` would match but for the order of its steps, replaces it with one
  /// that does.
  static std::optional<ProductLoop> straighten(scf::ForOp loop);

  scf::ForOp getLoop() const { return loop; }
  ArrayRef<Feed> getFeeds() const { return feeds; }
  /// The first product of each sum.
  ArrayRef<MmaOp> getProducts() const { return products; }
  /// The values of k in a trip.
  int64_t getDepth() const { return feeds.front().length * feeds.front().per; }
  /// Whether each sum takes just one product.
  bool isWhole() const { return !hasSlices; }
  /// Whether a trip also loads what all of its step shares. A shorter step then
  /// has to load that into registers.
  bool loadsShared() const { return !sharedSources.empty(); }
  /// What a step of `depth` takes of LDS.
  int64_t getBytes(int64_t depth) const;
  /// Whether a step of `depth` takes whole blocks of what is shuffled, and
  /// either divides the old step or may be padded.
  bool canTake(int64_t depth) const;
  /// Whether half of `depth` can be taken, and still fills the widest MFMA, a
  /// segment with each row of a factor, and a word with each row of scales.
  bool canHalve(int64_t depth) const;
  /// Whether LDS holds so many steps of `depth`, beside all else.
  bool fitsSlots(int64_t slots, int64_t depth, Kernel &kernel) const;

  /// Replaces the loop by one of whole products of `depth`, and returns that.
  scf::ForOp rebuild(int64_t depth) &&;

private:
  /// The factors of `product` and any scales, each with the operand that it is.
  static SmallVector<std::pair<OpOperand *, ProductOperand>, 4>
  getOperands(MmaOp product);
  bool addSum(Value total, Value carried);
  bool addOperand(ArrayRef<MmaOp> chain, size_t number);
  bool addInput(ArrayRef<MmaOp> chain, ArrayRef<ProductOperand> slices);
  bool findSharedSources();
  IRMapping repeatShared(ImplicitLocOpBuilder &b, Value trip,
                         int64_t parts) const;

  mutable scf::ForOp loop;
  SmallVector<Feed, 4> feeds;
  SmallVector<MmaOp, 2> products;
  /// For each of those in turn, how each factor and its scales are made.
  SmallVector<Recipe, 2> recipes;
  /// For each of those in turn, the feeds of its inputs.
  SmallVector<size_t> inputs;
  /// The loads and reads of a trip that all of its step shares. A read has the
  /// copy that fills its buffer, if the trip does that.
  SmallVector<std::pair<Operation *, CopyOp>> sharedSources;
  bool hasSlices = false;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_LOOPS_PRODUCTLOOP_H
