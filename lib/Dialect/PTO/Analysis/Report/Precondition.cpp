//===- Precondition.cpp - Which arguments a fault needs -------------------===//

#include "Precondition.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::pto::ordering {

using llvm::formatv;

std::optional<Precondition> findPrecondition(AnalyzedProgram &program,
                                             KernelNode *kernel,
                                             ArrayRef<Cube> faulty) {
  Budget budget(200'000);
  // The greatest value of `expr` on the paths of `guard` that also meet
  // `extra`.
  auto getBound = [&](ArrayRef<Cube> guard, Expr expr,
                      Expr extra) -> std::optional<int64_t> {
    int64_t bound = -Range::kInfinity;
    for (Cube cube : guard) {
      Constraints constraints = {extra};
      Logic::appendConstraints(cube, constraints);
      if (!maySatisfy(constraints, budget))
        continue;
      std::optional<int64_t> own = findUpperBound(constraints, expr, budget);
      if (!own || budget.isExhausted())
        return std::nullopt;
      bound = std::max(bound, *own);
    }
    return bound;
  };
  auto leavesLaunches = [&](Expr argument, Expr extra, int64_t bound) {
    return getBound(kernel->reached, argument, extra)
               .value_or(Range::kInfinity) > bound;
  };

  Expr always = program.logic.exprs.getConstant(0);
  for (int64_t modulus :
       {1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048}) {
    for (Expr input : kernel->inputs) {
      const SymbolInfo &info = program.getInfo(input.getAtom());
      if (!info.argument || llvm::none_of(faulty, [&](Cube cube) {
            return llvm::any_of(cube->facts, [&](const Fact &fact) {
              return fact.form.mentions(input);
            });
          }))
        continue;
      const std::string &name = info.name;
      if (input.getRange() == Range{0, 1}) {
        if (modulus == 1 && getBound(faulty, input, always) == 0 &&
            leavesLaunches(input, always, 0))
          return Precondition{name + " is false", name + "==1"};
        if (modulus == 1 && getBound(faulty, -input, always) == -1 &&
            leavesLaunches(-input, always, -1))
          return Precondition{name + " is true", name + "==0"};
        continue;
      }
      Expr isMultiple = -floorMod(input, modulus);
      std::optional<int64_t> bound = getBound(faulty, input, isMultiple);
      if (!bound || !leavesLaunches(input, isMultiple, *bound))
        continue;
      SmallVector<std::string> needed, excluding;
      if (*bound > -Range::kInfinity) {
        needed.push_back(formatv("{0} < {1}", name, *bound + 1));
        excluding.push_back(formatv("{0}>={1}", name, *bound + 1));
      }
      if (modulus > 1) {
        needed.push_back(
            formatv("{0} is not a multiple of {1}", name, modulus));
        excluding.push_back(formatv("{0}%{1}==0", name, modulus));
      }
      if (!needed.empty())
        return Precondition{llvm::join(needed, " or "),
                            llvm::join(excluding, ",")};
    }
  }
  return std::nullopt;
}

} // namespace mlir::pto::ordering
