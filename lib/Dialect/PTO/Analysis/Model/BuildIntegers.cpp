//===- BuildIntegers.cpp - The symbolic meaning of integer ops ------------===//

#include "ProgramBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::pto::ordering {

static unsigned getBits(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

static bool isSmallInteger(Type type) {
  return type.isIntOrIndex() && getBits(type) > 0 && getBits(type) <= 64;
}

Expr ProgramBuilder::getFolded(OpFoldResult value) {
  if (auto attribute = dyn_cast<Attribute>(value))
    return constant(cast<IntegerAttr>(attribute).getValue().getSExtValue());
  return getInteger(cast<Value>(value));
}

Expr ProgramBuilder::createUnknown(Value value, SymbolInfo::Kind kind,
                                   const IssueNode *load) {
  Range range = value.getType().isInteger(1) ? Range{0, 1} : Range();
  auto *node = append<DefineNode>(nullptr);
  node->load = load;
  return node->symbol = program.createSymbol({kind, getLoop()}, range).self;
}

Expr ProgramBuilder::createInput(std::string name, Range range) {
  return kernel->inputs.emplace_back(
      program.createSymbol({SymbolInfo::Kind::Input, nullptr, name}, range)
          .self);
}

/// Notes that an input makes sense only from `bound` up.
void ProgramBuilder::boundInput(Expr expr, int64_t bound) {
  const Atom *atom = expr.getAtom();
  if (!atom || atom->kind != Atom::Kind::Symbol ||
      program.getInfo(atom).kind != SymbolInfo::Kind::Input)
    return;
  Range &range = program.logic.exprs.getSymbol(atom->parameter).range;
  range.lo = std::min(std::max(range.lo, bound), range.hi);
}

/// The same for a use that a branch or a loop may guard against other values.
void ProgramBuilder::requireAtLeast(Expr expr, int64_t bound) {
  if (conditionalDepth == 0)
    boundInput(expr, bound);
}

bool ProgramBuilder::visitLaunchId(Operation *op) {
  auto createIds = [&](Expr &index, Expr &count, StringRef name, Range counts) {
    if (index)
      return;
    count = counts.lo == counts.hi ? constant(counts.lo)
                                   : createInput((name + "_num").str(), counts);
    Range indices = {0, counts.hasHi() ? counts.hi - 1 : Range::kInfinity};
    index = indices.hi == 0 ? constant(0)
                            : createInput((name + "_idx").str(), indices);
    if (const Atom *atom = index.getAtom())
      program.logic.exprs.getSymbol(atom->parameter).below = count;
  };
  if (isa<GetBlockIdxOp, GetBlockNumOp>(op)) {
    Range counts = {1};
    if (options.blockCount > 0 && *options.blockCount <= INT32_MAX)
      counts = {*options.blockCount, *options.blockCount};
    createIds(blockIndex, blockCount, "block", counts);
    define(op->getResult(0),
           {isa<GetBlockIdxOp>(op) ? blockIndex : blockCount});
    return true;
  }
  if (isa<GetSubblockIdxOp, GetSubblockNumOp>(op)) {
    createIds(subblockIndex, subblockCount, "subblock",
              {1, kernel->target == TargetArch::CPU ? 1 : 2});
    define(op->getResult(0),
           {isa<GetSubblockIdxOp>(op) ? subblockIndex : subblockCount});
    return true;
  }
  return false;
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// Applies `divide`, which wants a positive divisor, to any divisor.
static Expr withSignedDivisor(Expr a, Expr b,
                              function_ref<Expr(Expr, Expr)> divide) {
  if (b.getRange().lo >= 0)
    return divide(a, b);
  Expr positive = divide(a, b);
  return select(b, positive, divide(-a, -b));
}

static Expr truncDiv(Expr a, Expr b) {
  if (auto [quotient, rest] = divideTerms(a, b); rest.is(0))
    return quotient;
  return withSignedDivisor(a, b, [](Expr a, Expr b) {
    Expr down = floorDiv(a, b);
    return a.getRange().lo >= 0 ? down : select(a, down, -floorDiv(-a, b));
  });
}

static Expr truncMod(Expr a, Expr b) {
  if (b.getConstant() > 0) {
    Expr rest = floorMod(a, b);
    return a.getRange().lo >= 0 ? rest : select(a, rest, -floorMod(-a, b));
  }
  return a - truncDiv(a, b) * b;
}

static Expr ceilDiv(Expr a, Expr b) { return floorDiv(a + b - 1, b); }

/// Recognizes `x - (x / k) * k`.
static Expr subtract(Expr a, Expr b) {
  Expr difference = a - b;
  for (auto [atom, weight] : difference.getTerms()) {
    if (atom->kind != Atom::Kind::Div || !(atom->operands[1].getConstant() > 0))
      continue;
    int64_t divisor = *atom->operands[1].getConstant();
    Expr dividend = atom->operands[0];
    Expr rest =
        difference - (atom->self * divisor - dividend) * (weight / divisor);
    if (weight % divisor == 0 && rest.getConstant())
      return rest - floorMod(dividend, divisor) * (weight / divisor);
  }
  return difference;
}

static Expr isUnsignedAtLeast(Expr a, Expr b) {
  Expr sameSign = isAtLeast(a, b);
  ExprContext &context = a.getContext();
  Expr positive = select(b, sameSign, context.getConstant(0));
  return select(a, positive, select(b, context.getConstant(1), sameSign));
}

/// The bits of `a` under `mask`, if those are one run. Otherwise null.
static Expr extractBits(Expr a, Expr mask) {
  int64_t bits = mask.getConstant().value_or(0);
  if (bits < 0 && llvm::isMask_64(~bits))
    return a - floorMod(a, ~bits + 1);
  unsigned first, count;
  if (bits <= 0 || !llvm::isShiftedMask_64(bits, first, count))
    return {};
  return floorMod(floorDiv(a, int64_t(1) << first), int64_t(1) << count) *
         (int64_t(1) << first);
}

static Expr bitwiseAnd(Expr a, Expr b) {
  auto isBit = [](Expr x) {
    return x.getRange().lo >= 0 && x.getRange().hi <= 1;
  };
  if (a.is(0) || b.is(0))
    return a * b;
  if (isBit(a) && isBit(b))
    return choose(a, b, a.getContext().getConstant(0));
  Expr bits = extractBits(a, b);
  return bits ? bits : extractBits(b, a);
}

static Expr computeBitwise(OpaqueFn fn, Expr a, Expr b, unsigned bits) {
  ExprContext &context = a.getContext();
  if (bits == 1 && fn == OpaqueFn::Or)
    return choose(a, context.getConstant(1), b);
  if (bits == 1 && fn == OpaqueFn::Xor)
    return choose(b, -a + 1, a);
  Expr both = bitwiseAnd(a, b);
  if (!both)
    return opaque(fn, a, b, bits);
  if (fn == OpaqueFn::And)
    return both;
  return a + b - both * (fn == OpaqueFn::Or ? 1 : 2);
}

static Expr getPowerOfTwo(Expr exponent) {
  int64_t value = exponent.getConstant().value_or(-1);
  if (value < 0 || value > 56)
    return {};
  return exponent.getContext().getConstant(int64_t(1) << value);
}

/// Integers are held by their signed values, except that an `i1` is 0 or 1.
Expr ProgramBuilder::computeUnsigned(Operation *op, Expr a, Expr b,
                                     unsigned bits) {
  using Predicate = arith::CmpIPredicate;
  requireAtLeast(a, 0);
  requireAtLeast(b, 0);
  if (isa<arith::MinUIOp, arith::MaxUIOp>(op)) {
    bool isMin = isa<arith::MinUIOp>(op);
    if (a.getRange().lo >= 0 && b.getRange().lo >= 0)
      return isMin ? min(a, b) : max(a, b);
    return choose(isUnsignedAtLeast(a, b), isMin ? b : a, isMin ? a : b);
  }
  if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    Predicate predicate = compare.getPredicate();
    if (predicate == Predicate::ule || predicate == Predicate::ugt)
      std::swap(a, b);
    Expr atLeast = isUnsignedAtLeast(a, b);
    return predicate == Predicate::uge || predicate == Predicate::ule
               ? atLeast
               : choose(atLeast, constant(0), constant(1));
  }

  if (isa<arith::ShRUIOp>(op) && !(b = getPowerOfTwo(b)))
    return {};
  if (isa<arith::RemUIOp>(op) && b.getConstant() > 0) {
    int64_t wrap = APInt::getOneBitSet(65, bits).urem(*b.getConstant());
    return select(a, floorMod(a, b), floorMod(a + wrap, b));
  }
  Expr natural, wrapped;
  if (isa<arith::RemUIOp>(op)) {
    natural = floorMod(a, b);
    wrapped = opaque(OpaqueFn::RemU, a, b, bits);
  } else if (isa<arith::CeilDivUIOp>(op)) {
    natural = ceilDiv(a, b);
    wrapped = opaque(OpaqueFn::DivU, a - 1, b, bits) + 1;
  } else {
    natural = floorDiv(a, b);
    wrapped = opaque(OpaqueFn::DivU, a, b, bits);
  }
  return select(a, select(b, natural, wrapped), wrapped);
}

/// Null for an op whose meaning is not known.
Expr ProgramBuilder::computeArithmetic(Operation *op) {
  using namespace arith;
  unsigned resultBits = getBits(op->getResult(0).getType());
  unsigned bits = getBits(op->getOperand(0).getType());
  Expr a = getInteger(op->getOperand(0));
  if (op->getNumOperands() == 1) {
    if (resultBits == 1)
      return isa<TruncIOp, IndexCastOp, IndexCastUIOp>(op) ? floorMod(a, 2)
                                                           : Expr();
    if (isa<ExtSIOp, IndexCastOp, TruncIOp>(op))
      return bits == 1 ? -a : a;
    if (!isa<ExtUIOp, IndexCastUIOp>(op))
      return {};
    requireAtLeast(a, 0);
    return bits >= resultBits || bits > 56
               ? a
               : select(a, a, a + (int64_t(1) << bits));
  }

  Expr b = getInteger(op->getOperand(1));
  if (isa<AndIOp, OrIOp, XOrIOp>(op))
    return computeBitwise(isa<AndIOp>(op)  ? OpaqueFn::And
                          : isa<OrIOp>(op) ? OpaqueFn::Or
                                           : OpaqueFn::Xor,
                          a, b, bits);
  if (auto compare = dyn_cast<CmpIOp>(op)) {
    Expr x = bits == 1 ? -a : a, y = bits == 1 ? -b : b;
    switch (compare.getPredicate()) {
    case CmpIPredicate::eq:
      return isEqual(a, b);
    case CmpIPredicate::ne:
      return choose(isEqual(a, b), constant(0), constant(1));
    case CmpIPredicate::slt:
      return isAtLeast(y, x + 1);
    case CmpIPredicate::sle:
      return isAtLeast(y, x);
    case CmpIPredicate::sgt:
      return isAtLeast(x, y + 1);
    case CmpIPredicate::sge:
      return isAtLeast(x, y);
    default:
      return computeUnsigned(op, a, b, bits);
    }
  }
  if (bits == 1)
    return isa<AddIOp, SubIOp>(op) ? floorMod(a + b, 2) : Expr();

  return TypeSwitch<Operation *, Expr>(op)
      .Case([&](AddIOp) { return a + b; })
      .Case([&](SubIOp) { return subtract(a, b); })
      .Case([&](MulIOp) { return a * b; })
      .Case([&](DivSIOp) { return truncDiv(a, b); })
      .Case([&](RemSIOp) { return truncMod(a, b); })
      .Case([&](CeilDivSIOp) { return withSignedDivisor(a, b, ceilDiv); })
      .Case([&](FloorDivSIOp) {
        return withSignedDivisor(a, b,
                                 [](Expr a, Expr b) { return floorDiv(a, b); });
      })
      .Case([&](MinSIOp) { return min(a, b); })
      .Case([&](MaxSIOp) { return max(a, b); })
      .Case([&](ShLIOp) {
        Expr factor = getPowerOfTwo(b);
        return factor ? a * factor : opaque(OpaqueFn::Shl, a, b, bits);
      })
      .Case([&](ShRSIOp) {
        Expr divisor = getPowerOfTwo(b);
        return divisor ? floorDiv(a, divisor)
                       : opaque(OpaqueFn::Shr, a, b, bits);
      })
      .Case<DivUIOp, RemUIOp, CeilDivUIOp, MinUIOp, MaxUIOp, ShRUIOp>(
          [&](auto) { return computeUnsigned(op, a, b, bits); })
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
  if (!isSmallInteger(result.getType()))
    return false;

  Expr value;
  if (APInt number; matchPattern(result, m_ConstantInt(&number)))
    value = constant(number.getBitWidth() == 1 ? number.getZExtValue()
                                               : number.getSExtValue());
  else if (isa_and_nonnull<arith::ArithDialect>(op->getDialect()) &&
           op->getNumOperands() &&
           llvm::all_of(op->getOperandTypes(), isSmallInteger))
    value = computeArithmetic(op);
  if (value)
    define(result, {value});
  return bool(value);
}

} // namespace mlir::pto::ordering
