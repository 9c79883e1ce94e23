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

/// Drops the limits of windows that their matrices imply.
void populateWindowPatterns(RewritePatternSet &patterns);

/// Folds comparisons of a choice between constants.
void populateChoicePatterns(RewritePatternSet &patterns);

/// Makes one path of branches that mostly do the same, such as those for the
/// first trip and for later ones.
void populateBranchPatterns(RewritePatternSet &patterns);

/// Lets matrix products continue the totals that they are added to.
void populateProductPatterns(RewritePatternSet &patterns);

/// Puts the steps of a softmax between two products in the order that is
/// scheduled best.
void populateSoftmaxPatterns(RewritePatternSet &patterns);

} // namespace mlir::ptogpu

#endif // PTO_DIALECT_PTOGPU_TRANSFORMS_PATTERNS_H
