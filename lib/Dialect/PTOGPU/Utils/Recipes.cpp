//===- Recipes.cpp - Make an operand of a product for another depth -------===//

#include "Recipes.h"

using namespace mlir;
using namespace mlir::ptogpu;

Value ptogpu::repeatRecipe(ImplicitLocOpBuilder &b, const Recipe &recipe,
                           int64_t depth, function_ref<Value()> takeInput,
                           const IRMapping &shared) {
  ArrayRef<Recipe::Step> steps = recipe.getSteps();
  SmallVector<Value> tiles;
  auto get = [&](size_t number, unsigned along) -> Value {
    return steps[number].dim == along ? tiles[number]
                                      : TransposeOp::create(b, tiles[number]);
  };
  for (const Recipe::Step &step : steps) {
    if (!step.op) {
      tiles.push_back(takeInput());
      continue;
    }
    SmallVector<Value> operands;
    for (auto [old, source] :
         llvm::zip_equal(step.op->getOperands(), step.sources))
      operands.push_back(source ? get(*source, step.dim)
                                : shared.lookupOrDefault(old));
    Coord shape = getShape(step.tile);
    shape[step.dim] = depth / step.per;
    ShapedType type = cast<ShapedType>(step.tile.getType()).clone(shape);
    Operation *op = b.clone(*step.op);
    op->setOperands(operands);
    op->getResult(0).setType(type);
    if (auto constant = dyn_cast<arith::ConstantOp>(op))
      constant.setValueAttr(
          cast<SplatElementsAttr>(constant.getValue()).resizeSplat(type));
    tiles.push_back(op->getResult(0));
  }
  return get(steps.size() - 1, recipe.getDim());
}
