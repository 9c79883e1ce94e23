//===- Recipe.cpp - How an operand of a product is made, for any depth ----===//

#include "Recipe.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ptogpu;

static constexpr size_t kMaxSteps = 64;

/// The one value of all elements, if `op` is such a constant.
static Attribute getSplatValue(Operation *op) {
  SplatElementsAttr splat;
  return matchPattern(op, m_Constant(&splat)) ? splat.getSplatValue<Attribute>()
                                              : nullptr;
}

/// The op of `made`, if that treats all positions along k alike.
static Operation *findMaker(ProductOperand made) {
  Operation *op = made.tile.getDefiningOp();
  if (!op || op->getNumResults() != 1)
    return nullptr;
  bool isEven = isa<DequantizeOp>(op)
                    ? made.dim == 1 && made.per == 1
                    : isa<BroadcastOp, SplatOp>(op) || getSplatValue(op) ||
                          op->hasTrait<OpTrait::Elementwise>();
  return isEven ? op : nullptr;
}

std::optional<size_t> Recipe::add(ProductOperand operand, size_t nesting) {
  Step step = {operand.skipTransposes(), /*op=*/nullptr, /*sources=*/{}};
  const auto *known = llvm::find_if(steps, [&](const Step &other) {
    return other.tile == step.tile && other.dim == step.dim;
  });
  if (known != steps.end())
    return known - steps.begin();
  if (nesting + steps.size() >= kMaxSteps)
    return std::nullopt;
  step.op = findMaker(step);
  int64_t length = getShape(step.tile)[step.dim];
  for (Value source : step.op ? step.op->getOperands() : ValueRange()) {
    std::optional<size_t> &number = step.sources.emplace_back();
    if (!isTile(source) ||
        (isa<BroadcastOp>(step.op) && getShape(source)[step.dim] != length))
      continue;
    int64_t per = step.per * length / getShape(source)[step.dim];
    if (!(number = add({source, step.dim, per}, nesting + 1)))
      return std::nullopt;
  }
  steps.push_back(std::move(step));
  return steps.size() - 1;
}

std::optional<Recipe> Recipe::find(ProductOperand operand) {
  Recipe recipe;
  recipe.dim = operand.dim;
  if (!recipe.add(operand, /*nesting=*/0) || recipe.getInputs().empty())
    return std::nullopt;
  return recipe;
}

bool Recipe::convertsMemory() const {
  return steps.size() > 1 &&
         llvm::all_of(getInputs(), [](ProductOperand input) {
           return isa_and_present<LoadOp, ReadOp>(input.tile.getDefiningOp());
         });
}

/// Whether `op` takes a sequence of instructions.
static bool isCompound(Operation *op, const Chip &chip) {
  if (isa<DequantizeOp>(op))
    return !chip.hasScaledConversions;
  if (isa<arith::TruncFOp>(op))
    return !chip.hasBf16Conversion &&
           getElementTypeOrSelf(op->getResult(0)).isBF16();
  return isa<arith::DivFOp>(op) || isa<math::MathDialect>(op->getDialect());
}

int64_t Recipe::estimateCost(const Chip &chip) const {
  constexpr int64_t kCompoundCost = 8;
  // One conversion of floats is all that is left of several.
  int64_t cost = 1;
  for (const Step &step : steps) {
    if (!step.op)
      continue;
    if (isCompound(step.op, chip))
      cost += kCompoundCost;
    else if (step.op->hasTrait<OpTrait::Elementwise>())
      cost += !isa<arith::ExtFOp, arith::TruncFOp, arith::BitcastOp>(step.op);
  }
  return cost;
}

SmallVector<ProductOperand, 2> Recipe::getInputs() const {
  SmallVector<ProductOperand, 2> inputs;
  for (const Step &step : steps)
    if (!step.op)
      inputs.push_back(step);
  return inputs;
}

SmallVector<Value> Recipe::getShared() const {
  SmallVector<Value> shared;
  for (const Step &step : steps)
    for (auto [number, source] : llvm::enumerate(step.sources))
      if (!source)
        shared.push_back(step.op->getOperand(number));
  return shared;
}

bool Recipe::keepsZeros() const {
  return llvm::all_of(steps, [](const Step &step) {
    return !step.op || isa<DequantizeOp>(step.op) || isCast(step.op);
  });
}

bool Recipe::isLike(const Recipe &other) const {
  auto areAlike = [](const Step &x, const Step &y) {
    if (getElementTypeOrSelf(x.tile) != getElementTypeOrSelf(y.tile))
      return false;
    if (!x.op || !y.op)
      return x.op == y.op;
    if (x.op->getName() != y.op->getName() || x.sources != y.sources)
      return false;
    return isa<arith::ConstantOp>(x.op)
               ? getSplatValue(x.op) == getSplatValue(y.op)
               : x.op->getAttrDictionary() == y.op->getAttrDictionary();
  };
  return llvm::equal(steps, other.steps, areAlike) &&
         getShared() == other.getShared();
}

std::optional<Recipe> ptogpu::findConversion(MmaOp product, unsigned side) {
  ProductOperand factor = ProductOperand::get(product, side).front();
  std::optional<Recipe> recipe = Recipe::find(factor);
  bool isBeside =
      factor.skipTransposes().tile.getParentBlock() == product->getBlock();
  return recipe && isBeside && recipe->convertsMemory() ? recipe : std::nullopt;
}

bool ptogpu::convertsFactors(scf::ForOp loop) {
  return contains<DequantizeOp>(loop) ||
         llvm::any_of(loop.getOps<MmaOp>(), [](MmaOp op) {
           return findConversion(op, 0) || findConversion(op, 1);
         });
}
