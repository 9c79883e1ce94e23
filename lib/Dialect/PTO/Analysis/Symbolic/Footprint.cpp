//===- Footprint.cpp - The bytes that an access touches -------------------===//

#include "Footprint.h"

#include "llvm/ADT/STLExtras.h"

namespace mlir::pto::ordering {

/// The most contiguous runs that are listed to compare two footprints.
static constexpr size_t kMaxRuns = 1 << 16;
static constexpr int64_t kMaxAddress = Range::kInfinity / 4;

Footprint transform(const Footprint &footprint, function_ref<Expr(Expr)> fn) {
  Footprint result = {fn(footprint.offset), {}, footprint.elementBits};
  for (const Span &span : footprint.spans)
    result.spans.push_back({fn(span.start), fn(span.end), fn(span.stride)});
  return result;
}

bool anyExpr(const Footprint &footprint, function_ref<bool(Expr)> predicate) {
  return predicate(footprint.offset) ||
         llvm::any_of(footprint.spans, [&](const Span &span) {
           return predicate(span.start) || predicate(span.end) ||
                  predicate(span.stride);
         });
}

//===----------------------------------------------------------------------===//
// Concrete footprints
//===----------------------------------------------------------------------===//

std::optional<ConcreteFootprint>
evaluate(const Footprint &footprint,
         function_ref<std::optional<int64_t>(Expr)> valueOf) {
  bool known = true;
  auto get = [&](Expr expr) {
    std::optional<int64_t> value = valueOf(expr);
    known &= value && *value > -kMaxAddress && *value < kMaxAddress;
    return known ? *value : 0;
  };
  ConcreteFootprint result = {get(footprint.offset), {}, footprint.elementBits};
  __int128 reach = 0;
  for (const Span &span : footprint.spans) {
    auto [start, end, stride] = result.spans.emplace_back(
        BasicSpan<int64_t>{get(span.start), get(span.end), get(span.stride)});
    reach += __int128(std::abs(start) + std::abs(end)) * std::abs(stride);
    known &= reach < kMaxAddress;
  }
  return known ? std::optional(result) : std::nullopt;
}

Range getHull(const ConcreteFootprint &footprint) {
  Range hull = {footprint.offset, footprint.offset + footprint.elementBits - 1};
  for (auto [start, end, stride] : footprint.spans) {
    if (start >= end)
      return {0, -1};
    hull.lo += std::min(start * stride, (end - 1) * stride);
    hull.hi += std::max(start * stride, (end - 1) * stride);
  }
  return hull;
}

/// The contiguous runs by their starts, or nothing if there are too many.
static SmallVector<Range> listRuns(const ConcreteFootprint &footprint) {
  auto spans = footprint.spans;
  llvm::sort(spans, [](const auto &a, const auto &b) {
    return std::abs(a.stride) < std::abs(b.stride);
  });
  int64_t first = getHull(footprint).lo;
  SmallVector<Range> runs = {{first, first + footprint.elementBits - 1}};
  for (auto [start, end, stride] : spans) {
    int64_t count = end - start, step = std::abs(stride);
    if (runs.size() == 1 && step <= runs[0].hi - runs[0].lo + 1) {
      runs[0].hi += (count - 1) * step;
      continue;
    }
    size_t inner = runs.size();
    if (size_t(count) > kMaxRuns / inner)
      return {};
    for (int64_t i = 1; i < count; ++i)
      for (size_t j = 0; j < inner; ++j)
        runs.push_back({runs[j].lo + i * step, runs[j].hi + i * step});
  }
  llvm::sort(runs, [](Range a, Range b) { return a.lo < b.lo; });
  return runs;
}

Overlap findOverlap(const ConcreteFootprint &a, const ConcreteFootprint &b,
                    Budget &budget) {
  Range aHull = getHull(a), bHull = getHull(b);
  if (std::max(aHull.lo, bHull.lo) > std::min(aHull.hi, bHull.hi))
    return {};
  if (a == b)
    return {Overlap::Kind::Some, aHull};
  SmallVector<Range> aRuns = listRuns(a), bRuns = listRuns(b);
  budget.spend((aRuns.size() + bRuns.size()) / 16);
  if (aRuns.empty() || bRuns.empty())
    return {Overlap::Kind::TooLargeToTell};

  Overlap overlap;
  for (ArrayRef<Range> x = aRuns, y = bRuns; !x.empty() && !y.empty();) {
    Range common = {std::max(x[0].lo, y[0].lo), std::min(x[0].hi, y[0].hi)};
    if (common.lo <= common.hi) {
      if (overlap.kind == Overlap::Kind::None)
        overlap = {Overlap::Kind::Some, common};
      overlap.bits.hi = common.hi;
    }
    (x[0].hi < y[0].hi ? x : y).consume_front();
  }
  return overlap;
}

//===----------------------------------------------------------------------===//
// Symbolic footprints
//===----------------------------------------------------------------------===//

std::pair<Expr, Expr> getEnds(const Footprint &footprint) {
  Expr first = footprint.offset;
  Expr last = footprint.offset + (footprint.elementBits - 1);
  for (auto [start, end, stride] : footprint.spans) {
    first = first + select(stride, start * stride, (end - 1) * stride);
    last = last + select(stride, (end - 1) * stride, start * stride);
  }
  return {first, last};
}

Range getHull(const Footprint &footprint) {
  auto [first, last] = getEnds(footprint);
  return {first.getRange().lo, last.getRange().hi};
}

static std::optional<ConcreteFootprint>
getConstant(const Footprint &footprint) {
  return evaluate(footprint, [](Expr expr) { return expr.getConstant(); });
}

static bool isContiguous(const Footprint &footprint) {
  std::optional<ConcreteFootprint> concrete = getConstant(footprint);
  if (!concrete || getHull(*concrete).hi < getHull(*concrete).lo)
    return false;
  llvm::sort(concrete->spans,
             [](const auto &a, const auto &b) { return a.stride < b.stride; });
  int64_t bits = concrete->elementBits;
  for (auto [start, end, stride] : concrete->spans) {
    if (end - start > 1 && stride != bits)
      return false;
    bits *= end - start;
  }
  return true;
}

bool contains(const Footprint &outer, const Footprint &inner) {
  if (haveSameIndexing(outer, inner) &&
      llvm::equal(outer.spans, inner.spans, [](const Span &a, const Span &b) {
        return (b.start - a.start).getRange().lo >= 0 &&
               (a.end - b.end).getRange().lo >= 0;
      }))
    return true;
  if (!isContiguous(outer))
    return false;
  Range outerHull = getHull(outer), innerHull = getHull(inner);
  return outerHull.lo <= innerHull.lo && innerHull.hi <= outerHull.hi;
}

static void requireCommonIndex(const Span &a, const Span &b,
                               Constraints &constraints) {
  constraints.append({a.end - b.start - 1, b.end - a.start - 1});
}

bool assumesDistinctElements(const Footprint &a, const Footprint &b) {
  int64_t below = a.elementBits;
  SmallVector<std::pair<int64_t, int64_t>> dimensions;
  for (auto [x, y] : llvm::zip(a.spans, b.spans)) {
    if (!x.stride.getConstant())
      continue;
    int64_t end = std::max(x.end.getRange().hi, y.end.getRange().hi);
    if (end > 1)
      dimensions.push_back({std::abs(*x.stride.getConstant()), end});
  }
  llvm::sort(dimensions);
  for (auto [stride, extent] : dimensions) {
    if (stride < below)
      return false;
    // The bound that an extent has from its type shows nothing.
    if (extent < INT32_MAX)
      below = std::min<__int128>(__int128(stride) * extent, Range::kInfinity);
  }
  return true;
}

namespace {

/// A footprint as rows of a given pitch, and the bits used of each row.
struct Rows {
  Span rows;
  Span bits;
};

} // namespace

static Rows asRows(const Footprint &footprint, Expr pitch, Expr origin) {
  auto [row, rest] = divideTerms(footprint.offset - origin, pitch);
  Footprint oneRow = {rest, {}, footprint.elementBits};
  std::optional<Span> rows;
  for (const Span &span : footprint.spans) {
    if (span.stride == pitch && !rows)
      rows = {span.start + row, span.end + row, pitch};
    else
      oneRow.spans.push_back(span);
  }
  auto [first, last] = getEnds(oneRow);
  return {rows.value_or(Span{row, row + 1, pitch}), {first, last + 1, {}}};
}

/// Where both use only one pitch's worth of each row, they must share a row and
/// a part of it.
static void requireCommonRow(const Footprint &a, const Footprint &b, Expr pitch,
                             Constraints &constraints, Budget &budget) {
  Rows x = asRows(a, pitch, a.offset);
  Rows y = asRows(b, pitch, a.offset);
  for (Expr width : {x.bits.end - y.bits.start, y.bits.end - x.bits.start}) {
    Constraints tooWide = constraints;
    tooWide.push_back(width - pitch - 1);
    if (maySatisfy(tooWide, budget))
      return;
  }
  requireCommonIndex(x.rows, y.rows, constraints);
  requireCommonIndex(x.bits, y.bits, constraints);
}

void requireSameSlab(const Footprint &a, Footprint &b, ArrayRef<Expr> extents,
                     Constraints &constraints, Budget &budget) {
  for (auto [dim, extent] : llvm::enumerate(extents)) {
    Expr stride = a.spans[dim].stride, length = extent * stride;
    if (a.offset == b.offset || b.spans[dim].stride != stride ||
        length.getConstant())
      continue;
    auto [multiple, rest] = divideTerms(a.offset - b.offset, length);
    // The spans are clipped to the extent, so it is enough that the other
    // dimensions stay within one stride.
    auto staysInside = [&, dim = dim](Footprint row) {
      Constraints known = constraints;
      for (const Span &span : row.spans)
        known.push_back(span.end - span.start - 1);
      row.offset = row.offset * 0;
      row.spans.erase(row.spans.begin() + dim);
      auto [first, last] = getEnds(row);
      return llvm::none_of(std::array{-first - 1, last - stride},
                           [&](Expr outside) {
                             Constraints all = known;
                             all.push_back(outside);
                             return maySatisfy(all, budget);
                           });
    };
    if (rest.is(0) && staysInside(a) && staysInside(b)) {
      constraints.append({multiple, -multiple});
      b.offset = a.offset;
    }
  }
}

bool mayOverlap(const Footprint &a, const Footprint &b, bool inOneView,
                Constraints &constraints, Budget &budget) {
  std::optional<ConcreteFootprint> x = getConstant(a), y = getConstant(b);
  if (x && y)
    return findOverlap(*x, *y, budget).kind != Overlap::Kind::None;

  for (const Span &span : llvm::concat<const Span>(a.spans, b.spans))
    constraints.push_back(span.end - span.start - 1);
  if (inOneView && haveSameIndexing(a, b) && assumesDistinctElements(a, b)) {
    for (auto [first, second] : llvm::zip(a.spans, b.spans))
      requireCommonIndex(first, second, constraints);
    return maySatisfy(constraints, budget);
  }

  auto [aFirst, aLast] = getEnds(a);
  auto [bFirst, bLast] = getEnds(b);
  size_t beforeHulls = constraints.size();
  constraints.append({aLast - bFirst, bLast - aFirst});
  if (!maySatisfy(constraints, budget))
    return false;

  // The hulls meet, but the rows may interleave.
  SmallVector<Expr> pitches;
  for (const Span &span : llvm::concat<const Span>(a.spans, b.spans)) {
    if (span.stride.getRange().hi <= std::max(a.elementBits, b.elementBits) ||
        span.stride.getRange().lo < 0 ||
        llvm::is_contained(pitches, span.stride))
      continue;
    pitches.push_back(span.stride);
    Constraints byRows(ArrayRef<Expr>(constraints).take_front(beforeHulls));
    requireCommonRow(a, b, span.stride, byRows, budget);
    if (byRows.size() > beforeHulls && !maySatisfy(byRows, budget))
      return false;
    constraints.append(byRows.begin() + beforeHulls, byRows.end());
  }
  return true;
}

} // namespace mlir::pto::ordering
