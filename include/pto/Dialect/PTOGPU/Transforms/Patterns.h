//===- Patterns.h - The rewrite patterns of ptogpu-simplify ---------------===//
//
// All of them keep a kernel's meaning where arithmetic wraps around.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_PTOGPU_TRANSFORMS_PATTERNS_H
#define PTO_DIALECT_PTOGPU_TRANSFORMS_PATTERNS_H

namespace mlir {
class RewritePatternSet;
} // namespace mlir

namespace mlir::ptogpu {

/// The canonicalizations of `arith` and `scf` that we need and can trust.
void populateUpstreamPatterns(RewritePatternSet &patterns);

/// Folds what the ranges and remainders of integers decide.
void populateIntegerPatterns(RewritePatternSet &patterns);

/// Rewrites what loops carry, and their tests of the trip, in simpler terms.
void populateLoopPatterns(RewritePatternSet &patterns);

/// Folds comparisons of a choice between constants.
void populateChoicePatterns(RewritePatternSet &patterns);

/// Merges matrix products with the ops and branches around them.
void populateProductPatterns(RewritePatternSet &patterns);

} // namespace mlir::ptogpu

#endif // PTO_DIALECT_PTOGPU_TRANSFORMS_PATTERNS_H
