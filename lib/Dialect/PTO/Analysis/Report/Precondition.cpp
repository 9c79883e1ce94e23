//===- Precondition.cpp - Which arguments a fault needs -------------------===//

#include "Precondition.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::pto::ordering {

using llvm::formatv;

SmallVector<Constraints> getPaths(ArrayRef<Cube> guard) {
  SmallVector<Constraints> paths;
  for (Cube cube : guard)
    Logic::appendConstraints(cube, paths.emplace_back());
  return paths;
}

void noteAssumption(const KernelNode *kernel, const Precondition &precondition,
                    Diagnostic &diagnostic) {
  diagnostic.attachNote(kernel->op->getLoc())
      << "if no launch has such arguments, say so with pto.assume or with the "
         "option assume="
      << precondition.excluding;
}

std::optional<Precondition> findPrecondition(AnalyzedProgram &program,
                                             KernelNode *kernel,
                                             ArrayRef<Constraints> faulty,
                                             bool mayBeLowerBound) {
  constexpr uint64_t kSteps = 200'000;
  Budget budget(kSteps);
  // The greatest value of `expr` on the `paths` that also meet `extra`.
  auto getBound = [&](ArrayRef<Constraints> paths, Expr expr,
                      Expr extra) -> std::optional<int64_t> {
    int64_t bound = -Range::kInfinity;
    for (const Constraints &path : paths) {
      Constraints constraints = {extra};
      constraints.append(path);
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
    return getBound(getPaths(kernel->reached), argument, extra)
               .value_or(Range::kInfinity) > bound;
  };

  auto mayMatter = [&](Expr input) {
    return program.getInfo(input.getAtom()).argument &&
           llvm::any_of(faulty, [&](const Constraints &path) {
             return llvm::any_of(path, [&](Expr constraint) {
               return constraint.mentions(input);
             });
           });
  };

  Expr always = program.logic.exprs.getConstant(0);
  for (int64_t modulus :
       {1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048}) {
    for (Expr input : kernel->inputs) {
      const SymbolInfo &info = program.getInfo(input.getAtom());
      if (!mayMatter(input))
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

  // That a loop runs at all is no news.
  budget = Budget(mayBeLowerBound ? kSteps : 0);
  for (Expr input : llvm::make_filter_range(kernel->inputs, mayMatter)) {
    std::optional<int64_t> bound = getBound(faulty, -input, always);
    if (!bound || *bound >= -1 || *bound == -Range::kInfinity ||
        !leavesLaunches(-input, always, *bound))
      continue;
    const std::string &name = program.getInfo(input.getAtom()).name;
    return Precondition{formatv("{0} > {1}", name, -*bound - 1),
                        formatv("{0}<={1}", name, -*bound - 1)};
  }
  return std::nullopt;
}

} // namespace mlir::pto::ordering
