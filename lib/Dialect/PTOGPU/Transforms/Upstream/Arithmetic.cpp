//===- Arithmetic.cpp - Integer ops as polynomials ------------------------===//

#include "LaneAnalysis.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ptogpu;
using namespace mlir::ptogpu::upstream;

using Result = std::optional<Polynomial>;

static Element getInput(Element result, unsigned operand) {
  return upstream::getInput(result.first.getDefiningOp()->getOperand(operand),
                            result);
}

static Polynomial getPowerOfTwo(unsigned exponent) {
  return int64_t(uint64_t{1} << exponent);
}

/// Rounds each coefficient down.
static Polynomial divideCoefficients(const Polynomial &number, int64_t by) {
  return number.map([&](int64_t x) { return llvm::divideFloorSigned(x, by); });
}

//===----------------------------------------------------------------------===//
// Quotients and bits
//===----------------------------------------------------------------------===//

/// Rounds down. As little as possible goes into a new atom, so that the
/// quotients of nearby numbers share it.
Polynomial LaneAnalysis::divide(const Polynomial &dividend,
                                const Polynomial &divisor) {
  Polynomial whole, rest = dividend, by = divisor;
  int64_t constant = divisor.getConstant().value_or(0);
  if (constant > 0) {
    whole = divideCoefficients(dividend, constant);
    rest = dividend - whole * constant;
    if (rest.getTable() || getRange(rest).isWithin(0, constant - 1))
      return whole;
    int64_t common =
        std::gcd<uint64_t>(rest.getTermsWithAtoms().getContent(), constant);
    rest = divideCoefficients(rest, common);
    by = constant /= common;
  }
  auto [quotient, isNew] = quotients.try_emplace({rest, by});
  if (isNew) {
    Atom atom = {{}, rest, by, getVaryingBits(rest) | getVaryingBits(by)};
    if (Interval range = getRange(rest); constant > 0)
      atom.range = {llvm::divideFloorSigned(range.low, constant),
                    llvm::divideFloorSigned(range.high, constant)};
    quotient->second = addAtom(atom);
  }
  return whole + quotient->second;
}

Polynomial LaneAnalysis::modulo(const Polynomial &dividend,
                                const Polynomial &divisor) {
  return dividend - divide(dividend, divisor) * divisor;
}

/// `number & mask`.
Result LaneAnalysis::intersectBits(const Polynomial &number,
                                   const Polynomial &mask, unsigned width) {
  // Below these bits, the atoms of `number` change nothing.
  unsigned known = llvm::countr_zero(number.getTermsWithAtoms().getContent());
  std::optional<ThreadTable> table = mask.getTable();
  bool isLow =
      known >= width || getRange(mask).isWithin(0, llvm::maxUIntN(known));
  if (isLow && table)
    return number.getCoefficient().zip(*table, std::bit_and<int64_t>());
  if (isLow && llvm::countr_zero(number.getContent()) >= int(known))
    return 0;

  std::optional<int64_t> constant = mask.getConstant();
  if (!constant)
    return std::nullopt;
  // Each run of ones is the difference of two remainders.
  Polynomial fields = *constant < 0 ? number : 0;
  for (unsigned bit = 1; bit < 64; ++bit) {
    int64_t edge = (*constant >> (bit - 1) & 1) - (*constant >> bit & 1);
    if (edge && bit == 63)
      return std::nullopt;
    if (edge)
      fields = fields + modulo(number, getPowerOfTwo(bit)) * edge;
  }
  return fields;
}

Result LaneAnalysis::evaluateBitwise(Element result, Conditions &conditions) {
  Operation *op = result.first.getDefiningOp();
  unsigned width = getIntegerWidth(result.first);
  Polynomial a = evaluate(::getInput(result, 0), conditions);
  Polynomial b = evaluate(::getInput(result, 1), conditions);
  Result both = intersectBits(a, b, width);
  if (!both)
    both = intersectBits(b, a, width);
  if (!both || isa<arith::AndIOp>(op))
    return both;
  return a + b - *both * (isa<arith::OrIOp>(op) ? 1 : 2);
}

Result LaneAnalysis::evaluateDivision(Element result, Conditions &conditions) {
  Operation *op = result.first.getDefiningOp();
  Element lhs = ::getInput(result, 0);
  Polynomial divisor = evaluate(::getInput(result, 1), conditions);
  std::optional<int64_t> constant = divisor.getConstant();
  if (isa<arith::ShRSIOp, arith::ShRUIOp>(op)) {
    if (!constant || *constant < 0 || *constant > 62)
      return std::nullopt;
    divisor = getPowerOfTwo(*constant);
  } else if (!constant || *constant <= 0) {
    return std::nullopt;
  }

  bool isUnsigned =
      isa<arith::DivUIOp, arith::RemUIOp, arith::ShRUIOp, arith::CeilDivUIOp>(
          op);
  Polynomial dividend = isUnsigned ? evaluateUnsigned(lhs, conditions)
                                   : evaluateSigned(lhs, conditions);
  if (isa<arith::DivSIOp, arith::RemSIOp>(op))
    assumeNotNegative(dividend, conditions);
  if (isa<arith::CeilDivSIOp, arith::CeilDivUIOp>(op))
    dividend = dividend + divisor - 1;
  return isa<arith::RemSIOp, arith::RemUIOp>(op) ? modulo(dividend, divisor)
                                                 : divide(dividend, divisor);
}

//===----------------------------------------------------------------------===//
// Choices
//===----------------------------------------------------------------------===//

/// A lane's index that is clamped to a bound is usually within it.
Result LaneAnalysis::evaluateExtreme(Element result, Conditions &conditions) {
  Operation *op = result.first.getDefiningOp();
  auto get = [&](unsigned operand) {
    Element input = ::getInput(result, operand);
    return isa<arith::MinUIOp, arith::MaxUIOp>(op)
               ? evaluateUnsigned(input, conditions)
               : evaluateSigned(input, conditions);
  };
  Polynomial index = get(0), bound = get(1);
  if (getVaryingBits(bound))
    std::swap(index, bound);
  int64_t sign = isa<arith::MinSIOp, arith::MinUIOp>(op) ? 1 : -1;
  Polynomial room = (bound - index) * sign;
  if (room.getTable() && !canHold({{}, true, room}))
    return index +
           room.map([](int64_t x) { return std::min<int64_t>(x, 0); }) * sign;
  if (!getVaryingBits(index) || getVaryingBits(bound))
    return std::nullopt;
  assumeNotNegative(room, conditions);
  return index;
}

/// A choice between an index and a constant is how a buffer access is masked.
Result LaneAnalysis::evaluateSelect(Element result, Conditions &conditions) {
  Element flag = ::getInput(result, 0);
  Conditions ofSides;
  Polynomial ifTrue = evaluate(::getInput(result, 1), ofSides);
  Polynomial ifFalse = evaluate(::getInput(result, 2), ofSides);
  bool isUsual = ifFalse.getConstant().has_value();
  if (isUsual != ifTrue.getConstant().has_value() && canHold({flag, isUsual}) &&
      getVaryingBits(isUsual ? ifTrue : ifFalse)) {
    assume(flag, isUsual, conditions);
    conditions.insert_range(ofSides);
    return isUsual ? ifTrue : ifFalse;
  }
  conditions.insert_range(ofSides);
  return ifFalse + (ifTrue - ifFalse) * evaluateUnsigned(flag, conditions);
}

Result LaneAnalysis::evaluateComparison(Element result,
                                        Conditions &conditions) {
  auto predicate = result.first.getDefiningOp<arith::CmpIOp>().getPredicate();
  Element lhs = ::getInput(result, 0), rhs = ::getInput(result, 1);
  if (!getElementTypeOrSelf(lhs.first).isIndex() &&
      !llvm::is_contained(llvm::seq(1u, 65u), getIntegerWidth(lhs.first)))
    return std::nullopt;
  Polynomial a = evaluateSigned(lhs, conditions);
  Polynomial b = evaluateSigned(rhs, conditions);
  if (!conditions.empty())
    return std::nullopt;
  auto compare = [&](int64_t x, int64_t y) -> int64_t {
    return arith::applyCmpPredicate(predicate, APInt(64, x, /*isSigned=*/true),
                                    APInt(64, y, /*isSigned=*/true));
  };
  if (a.getTable() && b.getTable())
    return a.getTable()->zip(*b.getTable(), compare);

  // Signed and unsigned order agree on these, and a constant outcome shows at
  // the ends of their difference and at zero.
  if (getRange(a).low < 0 || getRange(b).low < 0)
    return std::nullopt;
  Interval difference = getRange(a - b);
  auto at = [&](int64_t x) { return compare(x > 0, x < 0); };
  int64_t outcome = at(std::clamp<int64_t>(0, difference.low, difference.high));
  if (at(difference.low) != outcome || at(difference.high) != outcome)
    return std::nullopt;
  return outcome;
}

//===----------------------------------------------------------------------===//
// Dialects
//===----------------------------------------------------------------------===//

Result LaneAnalysis::evaluateArith(Element result, Conditions &conditions) {
  Operation *op = result.first.getDefiningOp();
  auto get = [&](unsigned operand) {
    return evaluate(::getInput(result, operand), conditions);
  };
  // In this order, so that atoms are numbered alike by every C++ compiler.
  auto combine = [&](auto apply) -> Result {
    Polynomial lhs = get(0);
    return apply(lhs, get(1));
  };
  auto convert = [&](bool isSigned) -> Result {
    Element input = ::getInput(result, 0);
    if (getIntegerWidth(input.first) == 0)
      return std::nullopt;
    if (getIntegerWidth(input.first) >= getIntegerWidth(result.first))
      return get(0);
    return isSigned ? evaluateSigned(input, conditions)
                    : evaluateUnsigned(input, conditions);
  };
  return TypeSwitch<Operation *, Result>(op)
      .Case([&](arith::AddIOp) { return combine(std::plus()); })
      .Case([&](arith::SubIOp) { return combine(std::minus()); })
      .Case([&](arith::MulIOp) { return combine(std::multiplies()); })
      .Case([&](arith::ShLIOp) -> Result {
        std::optional<ThreadTable> count = get(1).getTable();
        if (!count || !getRange(*count).isWithin(0, 63))
          return std::nullopt;
        return get(0) * count->map([](int64_t x) { return uint64_t{1} << x; });
      })
      .Case<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(
          [&](auto) { return evaluateBitwise(result, conditions); })
      .Case<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
            arith::ShRSIOp, arith::ShRUIOp, arith::FloorDivSIOp,
            arith::CeilDivSIOp, arith::CeilDivUIOp>(
          [&](auto) { return evaluateDivision(result, conditions); })
      .Case<arith::MinSIOp, arith::MinUIOp, arith::MaxSIOp, arith::MaxUIOp>(
          [&](auto) { return evaluateExtreme(result, conditions); })
      .Case([&](arith::SelectOp) { return evaluateSelect(result, conditions); })
      .Case(
          [&](arith::CmpIOp) { return evaluateComparison(result, conditions); })
      .Case<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(
          [&](auto) { return convert(/*isSigned=*/true); })
      .Case<arith::IndexCastUIOp, arith::ExtUIOp>(
          [&](auto) { return convert(/*isSigned=*/false); })
      .Default(std::nullopt);
}

Polynomial LaneAnalysis::evaluate(AffineExpr expr, ArrayRef<Polynomial> dims,
                                  ArrayRef<Polynomial> symbols) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return symbols[symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Polynomial lhs = evaluate(binary.getLHS(), dims, symbols);
  Polynomial rhs = evaluate(binary.getRHS(), dims, symbols);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return lhs + rhs;
  case AffineExprKind::Mul:
    // A product of many sums would have too many terms; an atom stands for one.
    if (lhs.getTerms().size() * rhs.getTerms().size() > 64)
      return addAtom({{}, lhs, 1, getVaryingBits(lhs)}) *
             addAtom({{}, rhs, 1, getVaryingBits(rhs)});
    return lhs * rhs;
  case AffineExprKind::Mod:
    return modulo(lhs, rhs);
  case AffineExprKind::CeilDiv:
    return divide(lhs + rhs - 1, rhs);
  default:
    return divide(lhs, rhs);
  }
}

SmallVector<Polynomial> LaneAnalysis::evaluate(AffineMap map,
                                               ValueRange operands,
                                               Conditions &conditions) {
  SmallVector<Polynomial> inputs, results;
  for (Value operand : operands)
    inputs.push_back(evaluate(operand, conditions));
  for (AffineExpr expr : map.getResults())
    results.push_back(
        evaluate(expr, inputs, ArrayRef(inputs).drop_front(map.getNumDims())));
  return results;
}

Result LaneAnalysis::evaluateAffine(Element result, Conditions &conditions) {
  Operation *op = result.first.getDefiningOp();
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return evaluate(apply.getAffineMap(), apply.getMapOperands(), conditions)
        .front();
  if (!result.first.getType().isIndex())
    return std::nullopt;

  // The first entry of a padded basis is only a bound.
  if (auto join = dyn_cast<affine::AffineLinearizeIndexOp>(op)) {
    SmallVector<OpFoldResult> basis = join.getPaddedBasis();
    Polynomial sum;
    for (auto [i, index] : llvm::enumerate(join.getMultiIndex())) {
      if (i != 0)
        sum = sum * evaluate(basis[i], conditions);
      sum = sum + evaluate(index, conditions);
      if (sum.getTerms().size() > 64)
        return std::nullopt;
    }
    return sum;
  }
  auto split = dyn_cast<affine::AffineDelinearizeIndexOp>(op);
  if (!split)
    return std::nullopt;
  SmallVector<OpFoldResult> basis = split.getPaddedBasis();
  unsigned digit = cast<OpResult>(result.first).getResultNumber();
  Polynomial rest = evaluate(split.getLinearIndex(), conditions);
  for (OpFoldResult size : llvm::reverse(ArrayRef(basis).drop_front(digit + 1)))
    rest = divide(rest, evaluate(size, conditions));
  return digit == 0 ? rest : modulo(rest, evaluate(basis[digit], conditions));
}

Result LaneAnalysis::evaluateId(Operation *op) {
  auto getDigit = [&](int64_t weight, int64_t count) {
    return ThreadTable(getNumThreads(),
                       [&](int64_t thread) { return thread / weight % count; });
  };
  auto getThreadId = [&](unsigned dim) {
    int64_t weight = 1;
    for (int64_t size : ArrayRef(blockSize).take_front(dim))
      weight *= size;
    return getDigit(weight, blockSize[dim]);
  };
  int64_t waves = getNumThreads() / kWaveSize;
  return TypeSwitch<Operation *, Result>(op)
      .Case([&](gpu::ThreadIdOp id) {
        return getThreadId(unsigned(id.getDimension()));
      })
      .Case([&](ROCDL::ThreadIdXOp) { return getThreadId(0); })
      .Case([&](ROCDL::ThreadIdYOp) { return getThreadId(1); })
      .Case([&](ROCDL::ThreadIdZOp) { return getThreadId(2); })
      .Case([&](gpu::BlockDimOp size) {
        return blockSize[unsigned(size.getDimension())];
      })
      .Case([&](gpu::LaneIdOp) { return getDigit(1, kWaveSize); })
      .Case([&](gpu::SubgroupIdOp) { return getDigit(kWaveSize, waves); })
      .Case([&](gpu::SubgroupSizeOp) { return kWaveSize; })
      .Case([&](gpu::NumSubgroupsOp) { return waves; })
      .Default(std::nullopt);
}

Result LaneAnalysis::evaluateOp(Element result, Conditions &conditions) {
  Operation *op = result.first.getDefiningOp();
  if (APInt constant; matchPattern(result.first, m_ConstantInt(&constant)))
    return constant.getSExtValue();
  if (DenseIntElementsAttr table; matchPattern(op, m_Constant(&table)))
    return table.getValues<APInt>()[result.second].getSExtValue();
  if (isa<vector::StepOp>(op))
    return result.second;
  if (auto mask = dyn_cast<vector::ConstantMaskOp>(op))
    return mask.isAllOnesMask() ? Result(1) : std::nullopt;
  if (isa_and_present<arith::ArithDialect>(op->getDialect()))
    return evaluateArith(result, conditions);
  if (isa_and_present<affine::AffineDialect>(op->getDialect()))
    return evaluateAffine(result, conditions);
  return evaluateId(op);
}
