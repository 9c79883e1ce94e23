//===- LaneAnalysis.cpp - What each lane computes -------------------------===//

#include "LaneAnalysis.h"

#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::ptogpu;
using namespace mlir::ptogpu::upstream;

/// The position of the form that holds the varying bits of a whole value.
static constexpr int64_t kWholeValue = -1;

unsigned upstream::getIntegerWidth(Value value) {
  Type type = getElementTypeOrSelf(value);
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

static bool isInteger(Value value) {
  return !isa<BaseMemRefType, TensorType>(value.getType()) &&
         getElementTypeOrSelf(value).isIntOrIndex() &&
         getIntegerWidth(value) >= 1 && getIntegerWidth(value) <= 64;
}

//===----------------------------------------------------------------------===//
// Which lanes agree
//===----------------------------------------------------------------------===//

/// Whether all lanes get the same results from `op`, whatever its operands.
static bool isUniform(Operation *op) {
  if (auto call = dyn_cast<LLVM::CallIntrinsicOp>(op))
    return call.getIntrin().starts_with("llvm.amdgcn.readfirstlane");
  return op->hasTrait<OpTrait::ConstantLike>() ||
         isa<gpu::BlockIdOp, gpu::BlockDimOp, gpu::GridDimOp, gpu::SubgroupIdOp,
             gpu::SubgroupSizeOp, gpu::NumSubgroupsOp, ROCDL::BlockIdXOp,
             ROCDL::BlockIdYOp, ROCDL::BlockIdZOp, ROCDL::ReadfirstlaneOp>(op);
}

/// Whether lanes with the same operands get the same results. No trait says so:
/// `gpu.thread_id` and `amdgpu.mfma` are pure too.
static bool isSameForSameOperands(Operation *op) {
  if (op->getNumRegions() != 0 || hasEffect<MemoryEffects::Allocate>(op) ||
      hasEffect<MemoryEffects::Write>(op))
    return false;
  return isa<amdgpu::FatRawBufferCastOp, amdgpu::RawBufferLoadOp>(op) ||
         llvm::is_contained(
             {"affine", "arith", "index", "math", "memref", "vector"},
             op->getName().getDialectNamespace());
}

/// How IREE, whose dialects we do not link, hands a kernel its arguments.
static bool isIreeArgument(Operation *op) {
  StringRef name = op->getName().getStringRef();
  return name == "stream.binding.subspan" || name == "util.assume.int" ||
         name.starts_with("hal.interface.");
}

static bool isCountedLoop(Operation *op) {
  return isa<scf::ForOp, affine::AffineForOp>(op);
}

/// The bits that may change which way a lane takes through `op`.
unsigned LaneAnalysis::getControlBits(Operation *op) {
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return getVaryingBits(branch.getCondition());
  if (!isCountedLoop(op))
    return kAllLaneBits;
  unsigned bits = 0;
  size_t numCarried = op->getNumResults();
  for (Value bound : op->getOperands().drop_back(numCarried))
    bits |= getVaryingBits(bound);
  return bits;
}

/// Guesses that the value varies as it does at the start, and checks one trip.
unsigned LaneAnalysis::findCarriedBits(BlockArgument carried) {
  auto loop = cast<LoopLikeOpInterface>(carried.getOwner()->getParentOp());
  unsigned guess = getControlBits(loop);
  OpOperand *start = loop.getTiedLoopInit(carried);
  if (!start)
    return guess;
  if (diverging.contains(carried))
    return kAllLaneBits;
  guess |= getVaryingBits(start->get());
  size_t numCertain = forms.size();
  forms[{carried, kWholeValue}].varyingBits = guess;
  if (!(getVaryingBits(loop.getTiedLoopYieldedValue(carried)->get()) & ~guess))
    return guess;
  while (forms.size() > numCertain)
    forms.pop_back();
  diverging.insert(carried);
  return kAllLaneBits;
}

/// From the operands alone, without any arithmetic.
unsigned LaneAnalysis::findVaryingBits(Value value) {
  if (auto *known = forms.find({value, kWholeValue}); known != forms.end())
    return known->second.varyingBits;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  auto find = [&]() -> unsigned {
    Operation *op = value.getDefiningOp();
    if (depth > kMaxDepth)
      return kAllLaneBits;
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      Block *block = argument.getOwner();
      if (isCountedLoop(block->getParentOp()))
        return findCarriedBits(argument);
      bool isParameter = block == &kernel.front() &&
                         argument.getArgNumber() < kernel.getNumArguments();
      return isParameter ? 0 : kAllLaneBits;
    }
    if (isUniform(op))
      return 0;
    unsigned index = cast<OpResult>(value).getResultNumber(), bits = 0;
    if (isCountedLoop(op))
      return findVaryingBits(
          cast<LoopLikeOpInterface>(op).getRegionIterArgs()[index]);
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return getControlBits(op) |
             getVaryingBits(branch.thenYield().getOperand(index)) |
             getVaryingBits(branch.elseYield().getOperand(index));
    if (!isSameForSameOperands(op) && !isIreeArgument(op))
      return kAllLaneBits;
    for (Value operand : op->getOperands())
      bits |= getVaryingBits(operand);
    return bits;
  };
  unsigned bits = find();
  return forms[{value, kWholeValue}].varyingBits = bits;
}

unsigned LaneAnalysis::getVaryingBits(Value value) {
  if (isInteger(value) && !isa<VectorType>(value.getType()))
    return getForm({value, 0}).varyingBits;
  return findVaryingBits(value);
}

unsigned LaneAnalysis::getOpaqueBits(const Polynomial &number) const {
  unsigned bits = 0;
  for (const Monomial &monomial : llvm::make_first_range(number.getTerms()))
    for (AtomId id : monomial)
      bits |= atoms[id].varyingBits;
  return bits;
}

unsigned LaneAnalysis::getVaryingBits(const Polynomial &number) const {
  unsigned bits = getOpaqueBits(number);
  for (const ThreadTable &table : llvm::make_second_range(number.getTerms()))
    bits |= table.getVaryingBits();
  return bits;
}

bool LaneAnalysis::isConvergent(Block *block) {
  for (; block != &kernel.front(); block = block->getParentOp()->getBlock())
    if (getControlBits(block->getParentOp()))
      return false;
  return true;
}

//===----------------------------------------------------------------------===//
// Forms
//===----------------------------------------------------------------------===//

/// Bounds the work that the next op can cause.
static bool isSmall(const Polynomial &number) {
  return number.getTerms().size() <= 24 &&
         llvm::all_of(number.getTerms(),
                      [](auto &term) { return term.first.size() <= 6; });
}

Polynomial LaneAnalysis::addAtom(Atom atom) {
  atoms.push_back(std::move(atom));
  return Polynomial(1, {AtomId(atoms.size() - 1)});
}

LaneAnalysis::Form LaneAnalysis::makeOpaque(Element element) {
  Value value = element.first;
  Atom atom = {element};
  atom.varyingBits = findVaryingBits(value);
  if (isInteger(value)) {
    unsigned width = getIntegerWidth(value);
    atom.range = {llvm::minIntN(width), llvm::maxIntN(width)};
  }
  auto id = value.getDefiningOp<InferIntRangeInterface>();
  if (id && id->getNumOperands() == 0 && value.getType().isIndex())
    id.inferResultRanges({}, [&](Value, const ConstantIntRanges &range) {
      atom.range = {range.smin().getSExtValue(), range.smax().getSExtValue()};
    });
  if (atom.range.low == atom.range.high)
    return {atom.range.low};
  return {addAtom(atom), {}, atom.varyingBits};
}

LaneAnalysis::Form LaneAnalysis::getForm(Element element) {
  element = findOrigin(element);
  if (auto *known = forms.find(element); known != forms.end())
    return known->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Form form;
  Result number;
  if (depth <= kMaxDepth && isInteger(element.first) &&
      element.first.getDefiningOp())
    number = evaluateOp(element, form.conditions);
  if (number && isSmall(*number)) {
    unsigned width = getIntegerWidth(element.first);
    form.number = !number->getTable() ? *number : number->map([&](int64_t x) {
      return llvm::SignExtend64(x, width);
    });
    form.varyingBits = form.conditions.empty() ? getVaryingBits(form.number)
                                               : findVaryingBits(element.first);
  } else {
    form = makeOpaque(element);
  }
  // A loop-carried value may have been reached again on the way.
  return forms.try_emplace(element, std::move(form)).first->second;
}

Polynomial LaneAnalysis::evaluate(Element element, Conditions &conditions) {
  Form form = getForm(element);
  conditions.insert_range(form.conditions);
  return std::move(form.number);
}

Polynomial LaneAnalysis::evaluate(OpFoldResult value, Conditions &conditions) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return *constant;
  return evaluateSigned({cast<Value>(value), 0}, conditions);
}

Polynomial LaneAnalysis::evaluateSigned(Element element,
                                        Conditions &conditions) {
  Polynomial number = evaluate(element, conditions);
  if (unsigned width = getIntegerWidth(element.first); width < 64)
    assumeNotNegative(number - llvm::minIntN(width), conditions,
                      llvm::maxUIntN(width));
  return number;
}

Polynomial LaneAnalysis::evaluateUnsigned(Element element,
                                          Conditions &conditions) {
  Polynomial number = evaluate(element, conditions);
  unsigned width = getIntegerWidth(element.first);
  if (width == 1 || (width < 64 && number.getTable()))
    return modulo(number, int64_t(uint64_t{1} << width));
  assumeNotNegative(number, conditions, llvm::maxUIntN(std::min(width, 63u)));
  return number;
}

Interval LaneAnalysis::getRange(const Polynomial &number) const {
  Interval sum = {0, 0};
  for (auto &[monomial, table] : number.getTerms()) {
    Interval term = {*llvm::min_element(table.getValues()),
                     *llvm::max_element(table.getValues())};
    for (AtomId id : monomial) {
      Interval product = {INT64_MAX, INT64_MIN};
      for (int64_t a : {term.low, term.high})
        for (int64_t b : {atoms[id].range.low, atoms[id].range.high}) {
          int64_t corner;
          if (llvm::MulOverflow(a, b, corner))
            return {};
          product = {std::min(product.low, corner),
                     std::max(product.high, corner)};
        }
      term = product;
    }
    if (llvm::AddOverflow(sum.low, term.low, sum.low) ||
        llvm::AddOverflow(sum.high, term.high, sum.high))
      return {};
  }
  return sum;
}

//===----------------------------------------------------------------------===//
// Conditions
//===----------------------------------------------------------------------===//

void LaneAnalysis::assumeNotNegative(const Polynomial &number,
                                     Conditions &conditions, int64_t most) {
  if (!getRange(number).isWithin(0, most))
    conditions.insert(
        &allConditions.emplace_back(Condition{{}, true, number, most}));
}

void LaneAnalysis::assume(Element flag, bool expected, Conditions &conditions) {
  // Masks share their parts, a row's and a column's, so those are tested.
  llvm::SmallSetVector<Element, 4> parts;
  parts.insert(findOrigin(flag));
  for (size_t i = 0; i < parts.size(); ++i) {
    Element part = parts[i];
    Operation *op = part.first.getDefiningOp();
    if (expected ? isa_and_present<arith::AndIOp>(op)
                 : isa_and_present<arith::OrIOp>(op)) {
      for (Value operand : op->getOperands())
        parts.insert(findOrigin(getInput(operand, part)));
      continue;
    }
    Form form = getForm(part);
    if (!form.conditions.empty() || form.number != (expected ? -1 : 0))
      conditions.insert(&allConditions.emplace_back(Condition{part, expected}));
  }
}

bool LaneAnalysis::canHold(const Condition &condition) {
  bool isFlag = bool(condition.flag.first);
  Form form = isFlag ? getForm(condition.flag) : Form{condition.number};
  std::optional<ThreadTable> table = form.number.getTable();
  if (!table || !form.conditions.empty())
    return true;
  auto holds = [&](size_t thread) {
    int64_t value = (*table)[thread];
    return isFlag ? (value != 0) == condition.expected
                  : value >= 0 && value <= condition.most;
  };
  for (size_t first = 0; first < getNumThreads(); first += kWaveSize)
    if (llvm::all_of(llvm::seq<size_t>(first, first + kWaveSize), holds))
      return true;
  return false;
}
