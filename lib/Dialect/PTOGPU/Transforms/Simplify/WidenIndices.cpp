//===- WidenIndices.cpp - One spelling for a kernel's integer arithmetic --===//
//
// Front ends compute offsets and bounds in i32, i64 or `index`, signed or not.
// The later passes only have to know the signed form in `index`.
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::ptogpu {
#define GEN_PASS_DEF_WIDENINDICES
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

using namespace mlir;
using namespace mlir::ptogpu;
using namespace mlir::arith;

static bool isWidened(Type type) {
  return type.isSignlessInteger(32) || type.isSignlessInteger(64);
}

static bool isNatural(Value value, Operation *user) {
  return getFactsAt(value, user).min >= 0;
}

static bool fits(Value value, Type type, Operation *user) {
  unsigned width = getIntegerWidth(type);
  return getFactsAt(value, user)
      .isWithin(llvm::minIntN(width), llvm::maxIntN(width));
}

/// Whether `op`, on operands with their sign extended, gives its result with
/// the sign extended, unless that overflows.
static bool canWiden(Operation *op) {
  // Extending the sign keeps even the unsigned order.
  if (isa<AddIOp, SubIOp, MulIOp, ShLIOp, ShRSIOp, AndIOp, OrIOp, XOrIOp,
          MinSIOp, MaxSIOp, MinUIOp, MaxUIOp, CmpIOp, SelectOp>(op))
    return true;
  bool isUnsigned = isa<DivUIOp, CeilDivUIOp, RemUIOp, ShRUIOp>(op);
  if (!isUnsigned && !isa<DivSIOp, CeilDivSIOp, FloorDivSIOp, RemSIOp>(op))
    return false;
  // A run-time divisor costs far less in 32 bits.
  return op->getResult(0).getType().isInteger(64) ||
         (getConstantIntValue(op->getOperand(1)) > 0 &&
          (!isUnsigned || isNatural(op->getOperand(0), op)));
}

/// The two orders agree on numbers that are not negative. Returns null if `op`
/// stays as it is.
static Value makeSigned(ImplicitLocOpBuilder &b, Operation *op) {
  auto test = dyn_cast<CmpIOp>(op);
  if (!(test ? test.getPredicate() >= CmpIPredicate::ult
             : isa<MinUIOp, MaxUIOp>(op)) ||
      !op->getOperand(0).getType().isIndex() ||
      !isNatural(op->getOperand(0), op) || !isNatural(op->getOperand(1), op))
    return nullptr;
  Int lhs(b, op->getOperand(0)), rhs(b, op->getOperand(1));
  if (!test)
    return isa<MinUIOp>(op) ? lhs.min(rhs) : lhs.max(rhs);
  switch (test.getPredicate()) {
  case CmpIPredicate::ult:
    return lhs < rhs;
  case CmpIPredicate::ule:
    return lhs <= rhs;
  case CmpIPredicate::ugt:
    return lhs > rhs;
  default:
    return lhs >= rhs;
  }
}

namespace {
class Widener {
public:
  explicit Widener(MLIRContext *context)
      : b(UnknownLoc::get(context), context) {}

  /// Returns whether anything changed.
  bool run(Operation *function);

private:
  Value getWide(Value value);
  Value visitCast(Operation *op);
  Value widen(Operation *op);

  ImplicitLocOpBuilder b;
  /// The `index` that a narrow value is, as a signed number.
  DenseMap<Value, Value> wide;
};
} // namespace

Value Widener::getWide(Value value) {
  if (Value known = wide.lookup(value))
    return known;
  return isWidened(value.getType()) ? Int(b, value).toIndex().get() : value;
}

/// A cast that keeps the number passes its wide form on. Returns that form if
/// it can replace the cast.
Value Widener::visitCast(Operation *op) {
  Value source = op->getOperand(0), result = op->getResult(0);
  Value number = source.getType().isIndex() ? source : wide.lookup(source);
  Type type = result.getType();
  if (!number || (!type.isIndex() && !isWidened(type)))
    return nullptr;
  bool fillsWithZeros =
      isa<IndexCastUIOp, ExtUIOp>(op) &&
      getIntegerWidth(source.getType()) < getIntegerWidth(type);
  if (fillsWithZeros ? !isNatural(number, op) : !fits(number, type, op))
    return nullptr;
  if (type.isIndex())
    return number;
  wide[result] = number;
  return nullptr;
}

/// Returns what replaces `op`, or null.
Value Widener::widen(Operation *op) {
  Type type = op->getOperands().back().getType();
  if (!isWidened(type) || !canWiden(op))
    return makeSigned(b, op);
  IRMapping mapping;
  for (Value operand : op->getOperands())
    mapping.map(operand, getWide(operand));
  Operation *copy = b.clone(*op, mapping);
  Value result = copy->getResult(0);
  if (!isa<CmpIOp>(op))
    result.setType(b.getIndexType());
  if (auto flags = dyn_cast<ArithIntegerOverflowFlagsInterface>(copy);
      flags && type.isInteger(32)) {
    copy->setAttr(
        flags.getIntegerOverflowAttrName(),
        b.getAttr<IntegerOverflowFlagsAttr>(IntegerOverflowFlags::none));
    if (!fits(result, type, op)) {
      copy->erase();
      return nullptr;
    }
  }
  if (Value respelt = makeSigned(b, copy))
    result = respelt;
  if (isa<CmpIOp>(op))
    return result;
  Value narrow = Int(b, result).cast(op->getResult(0).getType());
  wide[narrow] = result;
  return narrow;
}

bool Widener::run(Operation *function) {
  SmallVector<Operation *> ops;
  function->walk([&](Operation *op) {
    if (isa_and_present<ArithDialect>(op->getDialect()) &&
        op->getNumOperands() != 0)
      ops.push_back(op);
  });
  bool hasChanged = false;
  for (Operation *op : ops) {
    b.setLoc(op->getLoc());
    b.setInsertionPoint(op);
    bool isCast =
        isa<IndexCastOp, IndexCastUIOp, ExtSIOp, ExtUIOp, TruncIOp>(op);
    if (Value replacement = isCast ? visitCast(op) : widen(op)) {
      op->getResult(0).replaceAllUsesWith(replacement);
      op->erase();
      hasChanged = true;
    }
  }
  return hasChanged;
}

namespace {
struct WidenIndicesPass final
    : ptogpu::impl::WidenIndicesBase<WidenIndicesPass> {
  void runOnOperation() override {
    auto run = [&](Kernel &kernel) {
      return Widener(&getContext()).run(kernel.function);
    };
    if (failed(rewriteAndSimplify(getOperation(), run)))
      signalPassFailure();
  }
};
} // namespace
