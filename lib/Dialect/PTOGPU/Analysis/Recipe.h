//===- Recipe.h - How an operand of a product is made, for any depth ------===//
//
// Weights and activations are converted and scaled on their way to a product.
// Each position along k is made in the same way from the same position of some
// tiles, so the ops can be repeated for a step of another length.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_RECIPE_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_RECIPE_H

#include "Coverage.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ptogpu {

class Recipe {
public:
  /// A tile, after all that it is made from.
  struct Step : ProductOperand {
    /// Null for an input.
    Operation *op;
    /// For each operand of that, its step, or none if it is shared.
    SmallVector<std::optional<size_t>, 2> sources;
  };

  /// None, if it has no input or takes very many ops.
  static std::optional<Recipe> find(ProductOperand operand);

  /// The last is the operand, or its transpose.
  ArrayRef<Step> getSteps() const { return steps; }
  /// The dimension of the operand that runs along k.
  unsigned getDim() const { return dim; }
  /// Whether it does anything, and only to what is loaded or read.
  bool convertsMemory() const;
  /// About the instructions that it takes for a pair of elements.
  int64_t estimateCost(const Chip &chip) const;
  /// The tiles that it starts from.
  SmallVector<ProductOperand, 2> getInputs() const;
  /// What is the same for all of a step, such as the scales of a group.
  SmallVector<Value> getShared() const;
  /// Whether inputs of zero bits make zero, so that a step may be padded.
  bool keepsZeros() const;
  /// Whether `other` does the same to its inputs, whatever their length.
  bool isLike(const Recipe &other) const;

private:
  std::optional<size_t> add(ProductOperand operand, size_t nesting);

  SmallVector<Step, 1> steps;
  unsigned dim = 0;
};

/// The recipe of a factor that is converted from memory beside its product.
std::optional<Recipe> findConversion(MmaOp product, unsigned side);

/// Whether `loop` dequantizes or converts factors on the way to its products.
bool convertsFactors(scf::ForOp loop);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_RECIPE_H
