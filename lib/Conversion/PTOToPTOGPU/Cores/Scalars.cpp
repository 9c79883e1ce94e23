//===- Scalars.cpp - The scalars of two cores as symbolic integers --------===//

#include "Scalars.h"

#include "Divergence.h"

#include "Dialect/PTO/Analysis/Symbolic/Integers.h"
#include "Dialect/PTOGPU/Analysis/Facts.h"
#include "pto/Dialect/PTO/IR/TileOps.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::ordering;

/// For all the queries of one kernel.
static constexpr uint64_t kSolverSteps = 20'000'000;
/// A value that takes a longer chain of ops, or a larger formula, is unknown.
static constexpr unsigned kMaxDepth = 200, kMaxSize = 2000;
static constexpr unsigned kLeastExactWidth = 32;

unsigned pto::countLoopsAround(Block *block) {
  unsigned count = 0;
  for (Operation *op = block->getParentOp(); op; op = op->getParentOp())
    count += isa<LoopLikeOpInterface>(op);
  return count;
}

/// The values that a pointer or a view is derived from, itself included.
static llvm::SetVector<Value> getSources(Value handle) {
  llvm::SetVector<Value> sources;
  sources.insert(handle);
  for (size_t next = 0; next < sources.size(); ++next) {
    SmallVector<Value> choices;
    Operation *op = sources[next].getDefiningOp();
    if (!ptogpu::getChoices(sources[next], choices) && op)
      choices = op->getOperands();
    for (Value choice : choices)
      if (!choice.getType().isIntOrIndex())
        sources.insert(choice);
  }
  return sources;
}

Scalars::Scalars(func::FuncOp kernel) : budget(kSolverSteps) {
  kernel.walk([&](Operation *op) {
    if (op->getNumRegions() == 0)
      for (Value written : getWritten(op))
        if (!isa<TileType>(written.getType()))
          outputs.insert_range(getSources(written));
  });
}

bool Scalars::readsInput(Operation *op) const {
  auto load = dyn_cast<LoadScalarOp>(op);
  return load && load.getPtr().getType().getSpace() == AddressSpace::GM &&
         llvm::none_of(getSources(load.getPtr()), [&](Value source) {
           return isa<BlockArgument>(source) && outputs.contains(source);
         });
}

void Scalars::forget(Operation *root) {
  root->walk([&](Operation *op) {
    for (Value value : getDefined(op))
      known.erase(value);
  });
}

Expr Scalars::createSymbol(unsigned level, ordering::Range range) {
  levels.push_back(level);
  return context.createSymbol(range).self;
}

bool Scalars::refutes(ArrayRef<Expr> facts, ArrayRef<Expr> more) {
  Constraints constraints(facts);
  llvm::append_range(constraints, more);
  return !maySatisfy(constraints, budget);
}

static bool isModelled(Type type) {
  return type.isIntOrIndex() && isModelledWidth(ptogpu::getIntegerWidth(type));
}

static ordering::Range getRange(Value value) {
  if (isa_and_present<GetBlockIdxOp, GetBlockNumOp>(value.getDefiningOp()))
    return {bool(value.getDefiningOp<GetBlockNumOp>()), INT32_MAX};
  if (!isModelled(value.getType()))
    return {};
  return getIntegerRange(ptogpu::getIntegerWidth(value.getType()));
}

static Expr compare(arith::CmpIPredicate predicate, Expr a, Expr b) {
  using enum arith::CmpIPredicate;
  auto negate = [](Expr x) {
    return isAtLeast(x.getContext().getConstant(0), x);
  };
  if (predicate == eq || predicate == ne)
    return predicate == eq ? isEqual(a, b) : negate(isEqual(a, b));
  if (llvm::is_contained({sle, sgt, ule, ugt}, predicate))
    std::swap(a, b);
  Expr atLeast = predicate >= ult ? isUnsignedAtLeast(a, b) : isAtLeast(a, b);
  return llvm::is_contained({slt, sgt, ult, ugt}, predicate) ? negate(atLeast)
                                                             : atLeast;
}

/// Null for an op whose meaning is not known.
static Expr computeCast(Operation *op, Expr a, unsigned from, unsigned to) {
  using namespace arith;
  if (!isa<ExtSIOp, ExtUIOp, TruncIOp, IndexCastOp, IndexCastUIOp>(op))
    return {};
  if (to <= from)
    return to == from ? a : wrap(a, to);
  if (isa<ExtSIOp, IndexCastOp>(op))
    return from == 1 ? -a : a;
  return toUnsigned(a, from);
}

static Expr computeBinary(Operation *op, Expr a, Expr b, unsigned bits) {
  using namespace arith;
  if (isa<AndIOp, OrIOp, XOrIOp>(op))
    return bitwise(isa<AndIOp>(op)  ? OpaqueFn::And
                   : isa<OrIOp>(op) ? OpaqueFn::Or
                                    : OpaqueFn::Xor,
                   a, b, bits);
  bool divides = isa<DivSIOp, CeilDivSIOp, FloorDivSIOp, DivUIOp, CeilDivUIOp,
                     RemSIOp, RemUIOp>(op);
  if (bits < kLeastExactWidth || (divides && b.is(0)))
    return {};
  using enum Rounding;
  return TypeSwitch<Operation *, Expr>(op)
      .Case([&](AddIOp) { return a + b; })
      .Case([&](SubIOp) { return subtract(a, b); })
      .Case([&](MulIOp) { return a * b; })
      .Case([&](MinSIOp) { return min(a, b); })
      .Case([&](MaxSIOp) { return max(a, b); })
      .Case([&](MinUIOp) { return choose(isUnsignedAtLeast(a, b), b, a); })
      .Case([&](MaxUIOp) { return choose(isUnsignedAtLeast(a, b), a, b); })
      .Case([&](CmpIOp cmp) { return compare(cmp.getPredicate(), a, b); })
      .Case([&](DivSIOp) { return divideSigned(a, b, TowardZero); })
      .Case([&](CeilDivSIOp) { return divideSigned(a, b, Up); })
      .Case([&](FloorDivSIOp) { return divideSigned(a, b, Down); })
      .Case([&](DivUIOp) { return divideUnsigned(a, b, TowardZero, bits); })
      .Case([&](CeilDivUIOp) { return divideUnsigned(a, b, Up, bits); })
      .Case([&](RemSIOp) { return remainderSigned(a, b); })
      .Case([&](RemUIOp) { return remainderUnsigned(a, b, bits); })
      .Case([&](ShLIOp) { return shift(OpaqueFn::Shl, a, b, bits); })
      .Case([&](ShRSIOp) { return shift(OpaqueFn::ShrS, a, b, bits); })
      .Case([&](ShRUIOp) { return shift(OpaqueFn::ShrU, a, b, bits); })
      .Default([](Operation *) { return Expr(); });
}

Expr Scalars::getUninterpreted(OpResult result, ArrayRef<Expr> operands) {
  Operation *op = result.getOwner();
  SmallVector<uintptr_t> key = {result.getResultNumber()};
  for (const void *part : {(const void *)op->getName().getAsOpaquePointer(),
                           op->getAttrDictionary().getAsOpaquePointer(),
                           result.getType().getAsOpaquePointer()})
    key.push_back(reinterpret_cast<uintptr_t>(part));
  unsigned level = 0;
  for (Expr operand : operands) {
    key.push_back(operand.getId());
    for (const Atom *symbol : operand.getSymbols())
      level = std::max(level, getLevel(symbol));
  }
  Expr &symbol = uninterpreted[key];
  if (!symbol)
    symbol = createSymbol(level, getRange(result));
  return symbol;
}

Expr Scalars::compute(OpResult result, unsigned depth) {
  Operation *op = result.getOwner();
  Type type = result.getType();
  auto getOperand = [&](Value value) { return get(value, depth + 1); };
  if (APInt number;
      isModelled(type) && matchPattern(result, m_ConstantInt(&number)))
    return getConstant(
        wrap(number.getSExtValue(), ptogpu::getIntegerWidth(type)));
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    Expr condition = getOperand(branch.getCondition());
    Expr ifTrue =
        getOperand(branch.thenYield().getOperand(result.getResultNumber()));
    return choose(
        condition, ifTrue,
        getOperand(branch.elseYield().getOperand(result.getResultNumber())));
  }
  if (op->getNumRegions() != 0 || !(isMemoryEffectFree(op) || readsInput(op)))
    return {};

  SmallVector<Expr> operands =
      llvm::map_to_vector(op->getOperands(), getOperand);
  if (isa<arith::SelectOp>(op))
    return choose(operands[0], operands[1], operands[2]);
  Expr value;
  if (!operands.empty() && isModelled(type) &&
      llvm::all_of(op->getOperandTypes(), isModelled)) {
    unsigned bits = ptogpu::getIntegerWidth(op->getOperand(0).getType());
    if (operands.size() == 1)
      value = computeCast(op, operands[0], bits, ptogpu::getIntegerWidth(type));
    else if (operands.size() == 2)
      value = computeBinary(op, operands[0], operands[1], bits);
  }
  return value && value.getSize() <= kMaxSize
             ? value
             : getUninterpreted(result, operands);
}

Expr Scalars::get(Value value, unsigned depth) {
  if (Expr found = known.lookup(value))
    return found;
  auto result = dyn_cast<OpResult>(value);
  Expr expr = result && depth < kMaxDepth ? compute(result, depth) : Expr();
  if (!expr || expr.getSize() > kMaxSize)
    expr =
        createSymbol(countLoopsAround(value.getParentBlock()), getRange(value));
  return known[value] = expr;
}
