//===- Footprint.h - The bytes that an access touches ---------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_FOOTPRINT_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_FOOTPRINT_H

#include "Solver.h"

namespace mlir::pto::ordering {

/// The indices from `start` up to `end`, each `stride` bits from the last.
template <typename Integer>
struct BasicSpan {
  Integer start;
  Integer end;
  Integer stride;

  bool operator==(const BasicSpan &) const = default;
};

/// A box of elements in one buffer. Addresses count bits, since elements may
/// be smaller than a byte.
template <typename Integer>
struct BasicFootprint {
  Integer offset;
  SmallVector<BasicSpan<Integer>, 2> spans;
  int64_t elementBits;

  bool operator==(const BasicFootprint &) const = default;
};

using Span = BasicSpan<Expr>;
using Footprint = BasicFootprint<Expr>;
using ConcreteFootprint = BasicFootprint<int64_t>;

Footprint transform(const Footprint &footprint, function_ref<Expr(Expr)> fn);
bool anyExpr(const Footprint &footprint, function_ref<bool(Expr)> predicate);

std::optional<ConcreteFootprint>
evaluate(const Footprint &footprint,
         function_ref<std::optional<int64_t>(Expr)> valueOf);

/// The first and the last bit, unless the footprint is empty.
std::pair<Expr, Expr> getEnds(const Footprint &footprint);
/// Bounds on the bits touched, for any values of the symbols.
Range getHull(const Footprint &footprint);
Range getHull(const ConcreteFootprint &footprint);

/// Whether the offsets and strides are equal, so that equal indices name the
/// same element.
template <typename Integer>
bool haveSameIndexing(const BasicFootprint<Integer> &a,
                      const BasicFootprint<Integer> &b) {
  return a.offset == b.offset && a.elementBits == b.elementBits &&
         llvm::equal(a.spans, b.spans, [](const auto &x, const auto &y) {
           return x.stride == y.stride;
         });
}

/// Whether `outer` is seen to hold every element of `inner`.
bool contains(const Footprint &outer, const Footprint &inner);

/// Whether a view with the strides of `a` may be taken to give each element of
/// `a` and `b` one index. Only constants can show that it does not.
bool assumesDistinctElements(const Footprint &a, const Footprint &b);

/// Whether the footprints may share a bit under `constraints`. If so, adds to
/// them what that takes. Two windows `inOneView` are compared by their indices.
bool mayOverlap(const Footprint &a, const Footprint &b, bool inOneView,
                Constraints &constraints, Budget &budget);

/// Windows of two views with these `extents` may start a multiple of the view's
/// length apart, as the heads of an array do. They then share a bit only if
/// that multiple is 0, which this adds to `constraints` and puts into `b`.
void requireSameSlab(const Footprint &a, Footprint &b, ArrayRef<Expr> extents,
                     Constraints &constraints, Budget &budget);

struct Overlap {
  enum class Kind { None, Some, TooLargeToTell };

  Kind kind = Kind::None;
  /// The first and last bit in common.
  Range bits = {};
};

Overlap findOverlap(const ConcreteFootprint &a, const ConcreteFootprint &b,
                    Budget &budget);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_FOOTPRINT_H
