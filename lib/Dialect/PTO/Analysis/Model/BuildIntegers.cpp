//===- BuildIntegers.cpp - The symbolic meaning of integer ops ------------===//

#include "ProgramBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::pto::ordering {

/// From this width up, sums, differences and products are taken not to
/// overflow.
static constexpr unsigned kWide = 32;

static bool isModelledInteger(Type type) {
  return type.isIntOrIndex() && isModelledWidth(getBitWidth(type));
}

Expr ProgramBuilder::getFolded(OpFoldResult value) {
  if (auto attribute = dyn_cast<Attribute>(value))
    return constant(cast<IntegerAttr>(attribute).getValue().getSExtValue());
  return getInteger(cast<Value>(value));
}

void ProgramBuilder::require(Expr value, int64_t least, int64_t greatest) {
  Range range = value.getRange();
  if (!range.hasLo() || !range.hasHi() || range.lo < least ||
      range.hi > greatest)
    list->requirements.push_back({nextPosition, value, least, greatest});
}

/// Bounds the input that `expr` is a multiple of, unless a branch or a loop may
/// guard this use against other values.
void ProgramBuilder::assumeAtLeast(Expr expr, int64_t bound) {
  if (conditionalDepth > 0 || expr.getConstantTerm() ||
      expr.getTerms().size() != 1)
    return;
  auto [atom, weight] = expr.getTerms()[0];
  if (weight < 0 || atom->kind != Atom::Kind::Symbol ||
      program.getInfo(atom).kind != SymbolInfo::Kind::Input)
    return;
  Range &range = program.logic.exprs.getSymbol(atom->parameter).range;
  range.lo = std::min(std::max(range.lo, llvm::divideCeilSigned(bound, weight)),
                      range.hi);
}

bool ProgramBuilder::visitLaunchId(Operation *op) {
  auto createIds = [&](Expr &index, Expr &count, StringRef name, Range counts) {
    if (index)
      return;
    count = counts.lo == counts.hi ? constant(counts.lo)
                                   : createInput((name + "_num").str(), counts);
    Range indices = {0, counts.hi - 1};
    index = indices.hi == 0 ? constant(0)
                            : createInput((name + "_idx").str(), indices);
    if (const Atom *atom = index.getAtom())
      program.logic.exprs.getSymbol(atom->parameter).below = count;
  };
  if (isa<GetBlockIdxOp, GetBlockNumOp>(op)) {
    Range counts = {1, INT32_MAX};
    if (options.blockCount > 0 && *options.blockCount <= INT32_MAX)
      counts = {*options.blockCount, *options.blockCount};
    createIds(blockIndex, blockCount, "block", counts);
    if (isa<GetBlockIdxOp>(op))
      kernel->blockIndex = blockIndex;
    define(op->getResult(0),
           {isa<GetBlockIdxOp>(op) ? blockIndex : blockCount});
    return true;
  }
  if (isa<GetSubblockIdxOp, GetSubblockNumOp>(op)) {
    createIds(subblockIndex, subblockCount, "subblock",
              {kernel->hasQueues() ? kNumSubblocks : 1,
               tellsCoresApart() ? kNumSubblocks : 1});
    kernel->subblockIndex = subblockIndex;
    Expr index =
        kernel->hasQueues() && core == Core::Cube ? constant(0) : subblockIndex;
    define(op->getResult(0),
           {isa<GetSubblockIdxOp>(op) ? index : subblockCount});
    return true;
  }
  return false;
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// The result of an op whose mathematical value is `value`.
Expr ProgramBuilder::limitToWidth(Value result, Expr value) {
  unsigned bits = getBitWidth(result.getType());
  if (std::optional<int64_t> number = value.getConstant())
    return constant(wrap(*number, bits));
  if (bits < kWide)
    return wrap(value, bits);
  if (slice.contains(result))
    require(value, llvm::minIntN(bits), llvm::maxIntN(bits));
  return value;
}

Expr ProgramBuilder::computeCast(Operation *op) {
  using namespace arith;
  if (!isa<ExtSIOp, ExtUIOp, TruncIOp, IndexCastOp, IndexCastUIOp>(op))
    return {};
  Value source = op->getOperand(0);
  unsigned from = getBitWidth(source.getType()),
           to = getBitWidth(op->getResult(0).getType());
  Expr a = getInteger(source);
  if (to <= from)
    return to == from ? a : wrap(a, to);
  if (isa<ExtSIOp, IndexCastOp>(op))
    return from == 1 ? -a : a;
  Expr counter = unsignedCounters.lookup(source);
  return counter ? counter : toUnsigned(a, from);
}

static Expr negate(Expr condition) {
  ExprContext &context = condition.getContext();
  return choose(condition, context.getConstant(0), context.getConstant(1));
}

static Expr compare(arith::CmpIPredicate predicate, Expr a, Expr b,
                    unsigned bits) {
  using enum arith::CmpIPredicate;
  Expr x = bits == 1 ? -a : a, y = bits == 1 ? -b : b;
  switch (predicate) {
  case eq:
    return isEqual(a, b);
  case ne:
    return negate(isEqual(a, b));
  case slt:
    return isAtLeast(y, x + 1);
  case sle:
    return isAtLeast(y, x);
  case sgt:
    return isAtLeast(x, y + 1);
  case sge:
    return isAtLeast(x, y);
  case ult:
    return negate(isUnsignedAtLeast(a, b));
  case ule:
    return isUnsignedAtLeast(b, a);
  case ugt:
    return negate(isUnsignedAtLeast(b, a));
  case uge:
    return isUnsignedAtLeast(a, b);
  }
  llvm_unreachable("unknown predicate");
}

static Expr getUnsignedExtremum(Expr a, Expr b, bool isMin) {
  if (a.getRange().lo >= 0 && b.getRange().lo >= 0)
    return isMin ? min(a, b) : max(a, b);
  return choose(isUnsignedAtLeast(a, b), isMin ? b : a, isMin ? a : b);
}

Expr ProgramBuilder::computeDivision(Operation *op, Expr a, Expr b,
                                     unsigned bits) {
  using namespace arith;
  require(isEqual(b, constant(0)), 0, 0);
  if (isa<RemSIOp>(op))
    return remainderSigned(a, b);
  if (isa<RemUIOp>(op))
    return remainderUnsigned(a, b, bits);
  Rounding rounding = isa<CeilDivSIOp, CeilDivUIOp>(op) ? Rounding::Up
                      : isa<FloorDivSIOp>(op)           ? Rounding::Down
                                                        : Rounding::TowardZero;
  if (isa<DivUIOp, CeilDivUIOp>(op))
    return divideUnsigned(a, b, rounding, bits);
  // Only the least integer over -1 does not fit.
  Expr quotient = divideSigned(a, b, rounding);
  return b.getRange().lo >= 0 ? quotient
                              : limitToWidth(op->getResult(0), quotient);
}

/// Null for an op whose meaning is not known.
Expr ProgramBuilder::computeBinary(Operation *op, Expr a, Expr b,
                                   unsigned bits) {
  using namespace arith;
  Value result = op->getResult(0);
  Expr forAnyWidth =
      TypeSwitch<Operation *, Expr>(op)
          .Case([&](AddIOp) { return limitToWidth(result, a + b); })
          .Case([&](SubIOp) { return limitToWidth(result, subtract(a, b)); })
          .Case([&](MulIOp) { return limitToWidth(result, a * b); })
          .Case([&](AndIOp) { return bitwise(OpaqueFn::And, a, b, bits); })
          .Case([&](OrIOp) { return bitwise(OpaqueFn::Or, a, b, bits); })
          .Case([&](XOrIOp) { return bitwise(OpaqueFn::Xor, a, b, bits); })
          .Case([&](MinUIOp) { return getUnsignedExtremum(a, b, true); })
          .Case([&](MaxUIOp) { return getUnsignedExtremum(a, b, false); })
          .Case([&](CmpIOp cmp) {
            return compare(cmp.getPredicate(), a, b, bits);
          })
          .Default([](Operation *) { return Expr(); });
  if (forAnyWidth || bits == 1)
    return forAnyWidth;
  return TypeSwitch<Operation *, Expr>(op)
      .Case([&](MinSIOp) { return min(a, b); })
      .Case([&](MaxSIOp) { return max(a, b); })
      .Case([&](ShLIOp) { return shift(OpaqueFn::Shl, a, b, bits); })
      .Case([&](ShRSIOp) { return shift(OpaqueFn::ShrS, a, b, bits); })
      .Case([&](ShRUIOp) { return shift(OpaqueFn::ShrU, a, b, bits); })
      .Case<DivSIOp, DivUIOp, CeilDivSIOp, CeilDivUIOp, FloorDivSIOp, RemSIOp,
            RemUIOp>([&](auto) { return computeDivision(op, a, b, bits); })
      .Default([](Operation *) { return Expr(); });
}

bool ProgramBuilder::visitArithmetic(Operation *op) {
  if (op->getNumResults() != 1)
    return false;
  Value result = op->getResult(0);
  if (auto choice = dyn_cast<arith::SelectOp>(op)) {
    Fields fields = get(choice.getTrueValue()),
           other = get(choice.getFalseValue());
    if (fields.size() != other.size())
      return false;
    for (auto [field, otherField] : llvm::zip(fields, other))
      field = choose(getInteger(choice.getCondition()), field, otherField);
    define(result, fields);
    return true;
  }
  if (!isModelledInteger(result.getType()) ||
      !llvm::all_of(op->getOperandTypes(), isModelledInteger))
    return false;

  Expr value;
  unsigned bits = getBitWidth(result.getType());
  if (APInt number; matchPattern(result, m_ConstantInt(&number)))
    value = constant(wrap(number.getSExtValue(), bits));
  else if (isa<math::AbsIOp>(op) && bits > 1)
    value = absolute(getInteger(op->getOperand(0)), bits);
  else if (op->getNumOperands() == 1)
    value = computeCast(op);
  else if (op->getNumOperands() == 2)
    value = computeBinary(op, getInteger(op->getOperand(0)),
                          getInteger(op->getOperand(1)),
                          getBitWidth(op->getOperand(0).getType()));
  if (value)
    define(result, {value});
  return bool(value);
}

} // namespace mlir::pto::ordering
