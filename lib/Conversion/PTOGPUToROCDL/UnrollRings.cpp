//===- UnrollRings.cpp - Take several trips at once, at known slots -------===//
//
// A short trip spends more instructions on finding its slots and bands than on
// its products. Once around the rings, each of those is a constant.
//
//   for t in 1..n:                  for j in 0..m, while no copy is cut:
//     use slot t % 3          =>      use slot 1, use slot 2, use slot 0
//                                   for t in 1 + 3 * m..n:
//                                     use slot t % 3
//
//===----------------------------------------------------------------------===//

#include "Scheduling.h"

#include "Dialect/PTOGPU/Analysis/Induction.h"
#include "Dialect/PTOGPU/Utils/Loops.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ptogpu;

/// The count of a ring, if `op` takes a number modulo that or rounds it down to
/// a multiple of that.
static std::optional<int64_t> getModulus(Operation *op) {
  if (!isa<arith::RemUIOp, arith::AndIOp>(op) ||
      !isTrackedInteger(op->getResult(0).getType()))
    return std::nullopt;
  int64_t rhs = getConstantIntValue(op->getOperand(1)).value_or(0);
  if (rhs == 0 || rhs < -kWaveSize || rhs > kWaveSize)
    return std::nullopt;
  if (isa<arith::RemUIOp>(op))
    return rhs > 0 ? std::optional(rhs) : std::nullopt;
  int64_t modulus = rhs < 0 ? -rhs : rhs + 1;
  return llvm::isPowerOf2_64(modulus) ? std::optional(modulus) : std::nullopt;
}

/// The trip from which `branch` masks the copies at their edges.
static Value getFirstCut(scf::IfOp branch, scf::ForOp loop) {
  Value condition = branch.getCondition();
  if (auto hint = condition.getDefiningOp<LLVM::ExpectOp>())
    condition = hint.getVal();
  auto cmp = condition.getDefiningOp<arith::CmpIOp>();
  bool matches = cmp && cmp.getPredicate() == arith::CmpIPredicate::sge &&
                 cmp.getLhs() == loop.getInductionVar() &&
                 loop.isDefinedOutsideOfLoop(cmp.getRhs()) &&
                 branch.elseBlock() &&
                 llvm::hasSingleElement(*branch.elseBlock());
  return matches ? cmp.getRhs() : nullptr;
}

/// How many trips to take at once: all of a period if the code stays small, and
/// otherwise the part of it that bands repeat in.
static int64_t chooseTimes(scf::ForOp loop, const Kernel &kernel) {
  int64_t period = 1, products = 0, reads = 0;
  for (Operation &op : *loop.getBody()) {
    auto branch = dyn_cast<scf::IfOp>(op);
    // Several trips of loads into registers would crowd those.
    if ((op.getNumRegions() != 0 && !(branch && getFirstCut(branch, loop))) ||
        isa<ROCDL::RawPtrBufferLoadOp>(op) || isScalarLoad(&op))
      return 1;
    reads += isLdsRead(&op);
    products += isMfma(&op) ? int64_t(getDuration(&op)) : 0;
    if (std::optional<int64_t> modulus = getModulus(&op);
        modulus && getIncrement(op.getOperand(0), loop) == 1)
      period = std::lcm(period, *modulus);
  }
  // Two slots take next to nothing to address, and among very many reads a few
  // more instructions do not count.
  constexpr int64_t kMaxReads = 80;
  if (products == 0 || period <= 2 || reads > kMaxReads)
    return 1;
  // Such addresses are carried instead, and found under the other wave's MFMAs.
  if (kernel.getWavesPerSimd() > 1 &&
      !getLeadingNarrowLoads(
           llvm::to_vector(llvm::make_pointer_range(*loop.getBody())))
           .empty())
    return 1;
  const pto::amdgpu::IssueDistances &distances = kernel.chip.distances;
  int64_t most = std::min(int64_t(distances.unrolledTrips),
                          int64_t(distances.unrolled) /
                              (products * kernel.getWavesPerSimd()));
  return period <= most
             ? period
             : std::gcd(period, int64_t(llvm::bit_floor<uint64_t>(most | 1)));
}

namespace {
/// An integer as `base + offset`, modulo its width.
struct Sum {
  Value base;
  int64_t offset = 0;
};

/// Copies the trips of a loop. Constants move to the outside of sums, where
/// they become immediates, so that the trips share all the rest.
class TripCloner {
public:
  TripCloner(ImplicitLocOpBuilder &b, scf::ForOp loop) : b(b), loop(loop) {}

  SmallVector<Value> clone(Sum position, ValueRange carried);

private:
  Sum get(Value value) const;
  Value join(Sum sum, Type type);
  std::optional<Sum> split(Operation *op);
  std::optional<Sum> splitModulo(Operation *op, int64_t modulus);

  ImplicitLocOpBuilder &b;
  scf::ForOp loop;
  IRMapping mapping;
  DenseMap<Value, Sum> sums;
};
} // namespace

Sum TripCloner::get(Value value) const {
  value = mapping.lookupOrDefault(value);
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return {nullptr, *constant};
  return sums.lookup_or(value, Sum{value});
}

Value TripCloner::join(Sum sum, Type type) {
  if (!sum.base)
    return createInteger(b, type, sum.offset);
  Value whole = Int(b, sum.base) + sum.offset;
  if (sum.offset != 0)
    sums[whole] = sum;
  return whole;
}

std::optional<Sum> TripCloner::splitModulo(Operation *op, int64_t modulus) {
  auto [base, offset] = get(op->getOperand(0));
  if (!base || offset < 0 ||
      !getFacts(base).isWithin(0, int64_t{INT32_MAX} - offset))
    return std::nullopt;
  Facts facts = getFacts(base);
  int64_t common = std::gcd(std::gcd(facts.modulus, facts.residue), modulus);
  int64_t low = offset % common;
  if (getConstantIntValue(op->getOperand(1)) < 0)
    return common == modulus ? std::optional(Sum{base, offset - low})
                             : std::nullopt;
  if (common == modulus)
    return Sum{nullptr, low};
  return Sum{((Int(b, base) + (offset - low) % modulus) % modulus).get(), low};
}

std::optional<Sum> TripCloner::split(Operation *op) {
  if (op->getNumResults() != 1)
    return std::nullopt;
  Type type = op->getResult(0).getType();
  if (!type.isIndex() && !type.isInteger(32))
    return std::nullopt;
  if (std::optional<int64_t> modulus = getModulus(op))
    return splitModulo(op, *modulus);
  SmallVector<std::pair<Value, int64_t>, 2> summands = getSummands(op);
  if (summands.empty())
    return std::nullopt;
  Sum total;
  for (auto [summand, factor] : summands) {
    auto [base, offset] = get(summand);
    if (!LinearForm::isSmall(offset))
      return std::nullopt;
    total.offset += offset * factor;
    if (!base)
      continue;
    // A sum that wraps around is another number once it is widened.
    if (getIntegerWidth(base.getType()) < getIntegerWidth(type) &&
        !getFacts(base).isWithin(INT32_MIN - std::min<int64_t>(offset, 0),
                                 INT32_MAX - std::max<int64_t>(offset, 0)))
      return std::nullopt;
    Int term = Int(b, base).cast(type);
    total.base = !total.base    ? term * factor
                 : factor == -1 ? Int(b, total.base) - term
                                : term * factor + total.base;
  }
  return total;
}

SmallVector<Value> TripCloner::clone(Sum position, ValueRange carried) {
  mapping.clear();
  Value counter = loop.getInductionVar();
  mapping.map(counter, join(position, counter.getType()));
  mapping.map(loop.getRegionIterArgs(), carried);
  auto lookup = [&](Value value) { return mapping.lookupOrDefault(value); };
  for (Operation &op : loop.getBody()->without_terminator()) {
    b.setLoc(op.getLoc());
    if (auto edge = dyn_cast<scf::IfOp>(op)) {
      mapping.map(edge.getResults(),
                  llvm::map_to_vector(edge.elseYield().getOperands(), lookup));
    } else if (std::optional<Sum> sum = split(&op)) {
      mapping.map(op.getResult(0), join(*sum, op.getResult(0).getType()));
    } else if (SmallVector<Value> folded;
               isa<arith::ArithDialect>(op.getDialect())) {
      Operation *copy = b.clone(op, mapping);
      if (succeeded(b.tryFold(copy, folded)) && !folded.empty())
        mapping.map(op.getResults(), folded);
    } else {
      b.clone(op, mapping);
    }
  }
  return llvm::map_to_vector(loop.getYieldedValues(), lookup);
}

scf::ForOp ptogpu::unrollRings(scf::ForOp loop, const Kernel &kernel) {
  int64_t times = chooseTimes(loop, kernel);
  int64_t first = getConstantIntValue(loop.getLowerBound()).value_or(-1);
  if (times == 1 || first < 0 || getConstantIntValue(loop.getStep()) != 1 ||
      !getFacts(loop.getUpperBound()).fitsI32())
    return nullptr;
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Int end(b, loop.getUpperBound());
  for (scf::IfOp edge : loop.getOps<scf::IfOp>())
    end = end.min(getFirstCut(edge, loop));
  Int rounds = (end.max(first) - first) / times;
  if (getFacts(rounds).max == 0)
    return nullptr;
  auto unrolled = scf::ForOp::create(b, end.like(0), rounds, end.like(1),
                                     loop.getInitArgs());
  loop.setLowerBound(rounds * times + first);
  loop.getInitArgsMutable().assign(unrolled.getResults());

  unrolled.getBody()->clear();
  b.setInsertionPointToStart(unrolled.getBody());
  Value start = Int(b, unrolled.getInductionVar()) * times;
  SmallVector<Value> carried(unrolled.getRegionIterArgs());
  TripCloner cloner(b, loop);
  for (int64_t trip = 0; trip < times; ++trip)
    carried = cloner.clone({start, first + trip}, carried);
  scf::YieldOp::create(b, carried);

  guardLoop(unrolled);
  IRRewriter rewriter(unrolled);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, unrolled);
  moveLoopInvariantCode(unrolled);
  return unrolled;
}
