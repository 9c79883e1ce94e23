//===- Recipes.h - Make an operand of a product for another depth ---------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_UTILS_RECIPES_H
#define PTO_LIB_DIALECT_PTOGPU_UTILS_RECIPES_H

#include "Dialect/PTOGPU/Analysis/Recipe.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::ptogpu {

/// Makes the operand of `recipe` for a step of `depth`. `takeInput` gives each
/// input in turn, and `shared` replaces what is shared.
Value repeatRecipe(ImplicitLocOpBuilder &b, const Recipe &recipe, int64_t depth,
                   function_ref<Value()> takeInput,
                   const IRMapping &shared = IRMapping());

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_UTILS_RECIPES_H
