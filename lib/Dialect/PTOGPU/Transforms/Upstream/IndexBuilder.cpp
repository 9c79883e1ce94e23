//===- IndexBuilder.cpp - From polynomials and conditions to IR -----------===//

#include "IndexBuilder.h"

#include "Dialect/PTOGPU/Analysis/Facts.h"

#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::ptogpu;
using namespace mlir::ptogpu::upstream;

using Predicate = arith::CmpIPredicate;

//===----------------------------------------------------------------------===//
// Availability
//===----------------------------------------------------------------------===//

bool upstream::isDefinedBefore(Value value, Operation *point) {
  Operation *owner = value.getDefiningOp();
  if (!owner)
    owner = value.getParentBlock()->getParentOp();
  Operation *sibling = point->getBlock()->findAncestorOpInBlock(*owner);
  return !sibling || sibling->isBeforeInBlock(point);
}

/// Whether `op` may run where the branch around it would not have let it.
static bool needsNoGuard(Operation *op) {
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return !apply.getMap()
                .getResult(0)
                .walk([](AffineExpr expr) {
                  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
                  return binary && expr.getKind() != AffineExprKind::Add &&
                                 expr.getKind() != AffineExprKind::Mul &&
                                 !isa<AffineConstantExpr>(binary.getRHS())
                             ? WalkResult::interrupt()
                             : WalkResult::advance();
                })
                .wasInterrupted();
  return isSpeculatable(op) && !hidesDivisionByZero(op);
}

bool Availability::has(Value value, unsigned depth) {
  if (isDefinedBefore(value, point))
    return true;
  if (auto known = values.find(value); known != values.end())
    return known->second;
  Operation *op = value.getDefiningOp();
  bool canCopy = depth < kMaxDepth && op && op->getNumRegions() == 0 &&
                 isMemoryEffectFree(op) &&
                 (op->getBlock() == point->getBlock() || needsNoGuard(op)) &&
                 llvm::all_of(
                     op->getOperands(),
                     [&](Value operand) { return has(operand, depth + 1); });
  return values[value] = canCopy;
}

bool Availability::has(const Polynomial &number, unsigned depth) {
  auto hasAtom = [&](AtomId id) {
    if (auto known = atoms.find(id); known != atoms.end())
      return known->second;
    const Atom &atom = lanes.getAtom(id);
    bool canBuild = atom.element.first
                        ? has(atom.element.first)
                        : depth < kMaxDepth && has(atom.dividend, depth + 1) &&
                              has(atom.divisor, depth + 1);
    return atoms[id] = canBuild;
  };
  return llvm::all_of(number.getTerms(), [&](auto &term) {
    return llvm::all_of(term.first, hasAtom) &&
           llvm::all_of(llvm::seq(kLaneBits), [&](unsigned bit) {
             return term.second.getStep(bit).has_value();
           });
  });
}

bool Availability::has(const Guard &guard) {
  return llvm::all_of(guard.conditions,
                      [&](const Condition *condition) {
                        return condition->flag.first
                                   ? has(condition->flag.first)
                                   : has(condition->number);
                      }) &&
         llvm::all_of(guard.apart, [&](auto &pair) {
           return has(pair.first.first) && has(pair.second.first);
         });
}

//===----------------------------------------------------------------------===//
// Numbers
//===----------------------------------------------------------------------===//

Value upstream::createThreadIndex(ImplicitLocOpBuilder &b,
                                  BlockSize blockSize) {
  Value index;
  for (gpu::Dimension dim :
       {gpu::Dimension::z, gpu::Dimension::y, gpu::Dimension::x}) {
    int64_t size = blockSize[unsigned(dim)];
    if (size == 1)
      continue;
    Value id = gpu::ThreadIdOp::create(b, dim, b.getIndexAttr(size));
    if (index) {
      Value weight = arith::ConstantIndexOp::create(b, size);
      id =
          arith::AddIOp::create(b, arith::MulIOp::create(b, index, weight), id);
    }
    index = id;
  }
  return index;
}

Value IndexBuilder::getIndex(int64_t constant) { return buildTable(constant); }

Value IndexBuilder::add(Value x, Value y) {
  return b.createOrFold<arith::AddIOp>(x, y);
}

Value IndexBuilder::multiply(Value x, Value y) {
  return b.createOrFold<arith::MulIOp>(x, y);
}

Value IndexBuilder::get(Value value) {
  if (isDefinedBefore(value, point))
    return value;
  if (!copies.contains(value)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      get(operand);
    b.clone(*value.getDefiningOp(), copies);
  }
  return copies.lookup(value);
}

/// A sum of bit fields of the thread's index, and a choice by wave of the rest.
Value IndexBuilder::buildTable(const ThreadTable &table) {
  Value &sum = tables[table];
  if (sum)
    return sum;
  if (table.isConstant())
    return sum = arith::ConstantIndexOp::create(b, table[0]);
  size_t threads = lanes.getNumThreads();
  if (!thread)
    thread = createThreadIndex(b, lanes.getBlockSize());

  Value result = getIndex(0);
  Polynomial rest = table;
  for (unsigned low = 0, high = 1; threads > size_t{1} << low; low = high++) {
    uint64_t step = table.getStep(low).value_or(0);
    if (step == 0)
      continue;
    while (table.getStep(high) == int64_t(step << (high - low)) &&
           threads > size_t{1} << high)
      ++high;
    int64_t mask = llvm::maxUIntN(high - low);
    Value field = b.createOrFold<arith::ShRUIOp>(thread, getIndex(low));
    field = arith::AndIOp::create(b, field, getIndex(mask));
    result = add(multiply(field, getIndex(step)), result);
    rest = rest - ThreadTable(threads, [&](int64_t index) {
             return (index >> low & mask) * step;
           });
  }

  ThreadTable byWave = rest.getCoefficient();
  Value chosen = getIndex(byWave[0]);
  for (size_t first = kWaveSize; first < threads; first += kWaveSize)
    if (byWave[first] != byWave[first - 1])
      chosen = arith::SelectOp::create(
          b, arith::CmpIOp::create(b, Predicate::uge, thread, getIndex(first)),
          getIndex(byWave[first]), chosen);
  return sum = add(result, chosen);
}

/// The bound that upstream's lowering gives a descriptor.
Value IndexBuilder::buildBufferBytes(Value memref) {
  auto cast = memref.getDefiningOp<amdgpu::FatRawBufferCastOp>();
  Value bytes;
  if (cast && cast.getValidBytes()) {
    bytes = b.createOrFold<arith::IndexCastOp>(b.getIndexType(),
                                               cast.getValidBytes());
  } else {
    auto fields = memref::ExtractStridedMetadataOp::create(
        b, cast ? Value(cast.getSource()) : memref);
    Value elements = getIndex(fields.getSizes().empty());
    for (auto [size, stride] :
         llvm::zip_equal(fields.getSizes(), fields.getStrides()))
      elements = arith::MaxUIOp::create(b, elements, multiply(size, stride));
    int64_t bits = getElementTypeOrSelf(memref).getIntOrFloatBitWidth();
    bytes = multiply(elements, getIndex(bits / 8));
  }
  return b.createOrFold<arith::AndIOp>(bytes, getIndex(UINT32_MAX));
}

Value IndexBuilder::buildField(Value memref, int64_t field) {
  if (field == BufferBytes)
    return buildBufferBytes(memref);
  auto fields = memref::ExtractStridedMetadataOp::create(b, memref);
  if (field == Offset)
    return fields.getOffset();
  size_t dim = field - FirstStride, rank = fields.getStrides().size();
  return dim < rank ? fields.getStrides()[dim] : fields.getSizes()[dim - rank];
}

Value IndexBuilder::buildAtom(AtomId id) {
  if (Value known = atoms.lookup(id))
    return known;
  const Atom &atom = lanes.getAtom(id);
  auto [value, position] = atom.element;
  if (!value) {
    AffineExpr quotient =
        b.getAffineSymbolExpr(0).floorDiv(b.getAffineSymbolExpr(1));
    Value dividend = build(atom.dividend), divisor = build(atom.divisor);
    // This may stand outside the branch that kept the divisor positive.
    if (!atom.divisor.getConstant())
      divisor = arith::MaxSIOp::create(b, divisor,
                                       arith::ConstantIndexOp::create(b, 1));
    value = affine::AffineApplyOp::create(b, AffineMap::get(0, 2, quotient),
                                          ValueRange{dividend, divisor});
  } else if (isa<MemRefType>(value.getType())) {
    value = buildField(get(value), position);
  } else {
    value = extractElement(b, {get(value), position});
    if (!value.getType().isIndex())
      value = arith::IndexCastOp::create(b, b.getIndexType(), value);
  }
  return atoms[id] = value;
}

Value IndexBuilder::buildSum(const Polynomial &number) {
  if (auto known = sums.find(number); known != sums.end())
    return known->second;
  Value sum = getIndex(0);
  for (auto &[monomial, table] : number.getTerms()) {
    Value term = buildTable(table);
    for (AtomId id : monomial)
      term = multiply(buildAtom(id), term);
    sum = add(term, sum);
  }
  return sums[number] = sum;
}

/// Addresses mostly share the part that depends on the thread, and differ in a
/// scalar part, and within a row only in a constant.
Value IndexBuilder::build(const Polynomial &number) {
  Polynomial scalar = number.atFirstThread();
  Value sum = buildSum(number - scalar);
  sum = add(sum, buildSum(scalar.getTermsWithAtoms()));
  return add(sum, buildTable(scalar.getCoefficient()));
}

//===----------------------------------------------------------------------===//
// Guards
//===----------------------------------------------------------------------===//

/// The address of the first byte, and of the one after the last.
std::pair<Value, Value> IndexBuilder::buildBounds(Extent extent) {
  Value whole = get(extent.first), memref = whole;
  auto cast = whole.getDefiningOp<amdgpu::FatRawBufferCastOp>();
  if (cast)
    memref = cast.getSource();
  auto fields = memref::ExtractStridedMetadataOp::create(b, memref);
  Value pointer = memref::ExtractAlignedPointerAsIndexOp::create(b, memref);
  Value bytes =
      getIndex(getElementTypeOrSelf(memref).getIntOrFloatBitWidth() / 8);
  if (!cast || cast.getResetOffset())
    pointer = add(pointer, multiply(fields.getOffset(), bytes));
  if (extent.second)
    return {pointer, add(pointer, buildBufferBytes(whole))};

  Value low = getIndex(0), high = getIndex(1);
  for (auto [size, stride] :
       llvm::zip_equal(fields.getSizes(), fields.getStrides())) {
    Value span = multiply(add(size, getIndex(-1)), stride);
    low = add(low, arith::MinSIOp::create(b, span, getIndex(0)));
    high = add(high, arith::MaxSIOp::create(b, span, getIndex(0)));
  }
  low = add(pointer, multiply(low, bytes));
  return {low, add(pointer, multiply(high, bytes))};
}

Value IndexBuilder::build(const Guard &guard) {
  Value no = arith::ConstantIntOp::create(b, false, 1);
  Value all = arith::ConstantIntOp::create(b, true, 1);
  // Not `andi`: where an earlier condition fails, a later one may be poison.
  auto require = [&](Value flag) {
    all = b.createOrFold<arith::SelectOp>(all, flag, no);
  };

  // Of numbers that differ by a constant, the outer two decide for the rest.
  using Family = std::pair<Polynomial, int64_t>;
  std::map<Family, Interval> families;
  DenseSet<std::pair<Element, unsigned>> flags;
  for (const Condition *condition : guard.conditions) {
    if (auto [value, position] = condition->flag; value) {
      if (!flags.insert({condition->flag, condition->expected}).second)
        continue;
      Value flag = extractElement(b, {get(value), position});
      require(condition->expected
                  ? flag
                  : arith::CmpIOp::create(b, Predicate::eq, flag, no));
      continue;
    }
    int64_t constant = condition->number.getCoefficient()[0];
    Interval &outer =
        families
            .try_emplace({condition->number - constant, condition->most},
                         Interval{constant, constant})
            .first->second;
    outer = {std::min(outer.low, constant), std::max(outer.high, constant)};
  }
  for (auto &[family, outer] : families) {
    auto &[number, most] = family;
    require(arith::CmpIOp::create(b, Predicate::sge, build(number + outer.low),
                                  getIndex(0)));
    if (most == INT64_MAX)
      continue;
    Value greatest = build(number + outer.high);
    require(arith::CmpIOp::create(b, Predicate::sle, greatest, getIndex(most)));
  }

  for (auto [one, other] : guard.apart) {
    auto [begin, end] = buildBounds(one);
    auto [otherBegin, otherEnd] = buildBounds(other);
    Value isBelow = arith::CmpIOp::create(b, Predicate::ule, end, otherBegin);
    Value isAbove = arith::CmpIOp::create(b, Predicate::ule, otherEnd, begin);
    require(arith::OrIOp::create(b, isBelow, isAbove));
  }

  Value votes = ROCDL::BallotOp::create(b, b.getIntegerType(kWaveSize), all);
  return arith::CmpIOp::create(b, Predicate::eq, votes,
                               arith::ConstantIntOp::create(b, -1, kWaveSize));
}
