//===- Dependences.cpp - Whether two accesses may change places -----------===//

#include "Dependences.h"

#include "AccessPlans.h"
#include "Buffers.h"
#include "Induction.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "llvm/ADT/SetVector.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ptogpu;

SmallVector<Access, 2> ptogpu::getOwnAccesses(Operation *op) {
  auto declared = dyn_cast<MemoryEffectOpInterface>(op);
  if (!declared) {
    if (op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
        isa<BarrierOp, FunctionOpInterface>(op))
      return {};
    return {{op, /*isWrite=*/false, nullptr}, {op, /*isWrite=*/true, nullptr}};
  }
  SmallVector<MemoryEffects::EffectInstance> effects;
  declared.getEffects(effects);
  SmallVector<Access, 2> accesses;
  for (const MemoryEffects::EffectInstance &effect : effects)
    if (!isa<MemoryEffects::Allocate>(effect.getEffect()))
      accesses.push_back({op, !isa<MemoryEffects::Read>(effect.getEffect()),
                          effect.getValue()});
  return accesses;
}

SmallVector<Access> ptogpu::getGlobalAccesses(Operation *op) {
  SmallVector<Access> accesses;
  op->walk([&](Operation *nested) {
    for (const Access &access : getOwnAccesses(nested))
      if (access.isGlobal())
        accesses.push_back(access);
  });
  return accesses;
}

bool ptogpu::readsGlobalMemory(Operation *op) {
  return llvm::any_of(getGlobalAccesses(op),
                      [](const Access &access) { return !access.isWrite; });
}

//===----------------------------------------------------------------------===//
// Aliasing
//===----------------------------------------------------------------------===//

/// The function arguments that `target` may be derived from.
static FailureOr<SmallVector<BlockArgument, 1>> getArguments(Value target) {
  if (!target)
    return failure();
  SmallVector<BlockArgument, 1> arguments;
  llvm::SmallSetVector<Value, 4> seen;
  seen.insert(target);
  for (unsigned i = 0; i < seen.size(); ++i) {
    Value value = seen[i];
    auto argument = dyn_cast<BlockArgument>(value);
    SmallVector<Value, 2> choices;
    if (auto window = value.getDefiningOp<WindowOp>())
      seen.insert(window.getBase());
    else if (auto view = value.getDefiningOp<ViewLikeOpInterface>())
      seen.insert(view.getViewSource());
    else if (auto step = value.getDefiningOp<LLVM::GEPOp>())
      seen.insert(step.getBase());
    else if (getChoices(value, choices))
      seen.insert_range(choices);
    else if (argument && argument.getOwner()->isEntryBlock() &&
             isa<FunctionOpInterface>(argument.getOwner()->getParentOp()))
      arguments.push_back(argument);
    else if (!value.getDefiningOp<LLVM::ZeroOp>())
      return failure();
  }
  return arguments;
}

static bool isNoAlias(BlockArgument argument) {
  auto function = cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  return static_cast<bool>(function.getArgAttr(
      argument.getArgNumber(), LLVM::LLVMDialect::getNoAliasAttrName()));
}

Overlap ptogpu::getOverlap(const Access &a, const Access &b) {
  if (a.isGlobal() != b.isGlobal())
    return Overlap::None;
  if (!a.isGlobal()) {
    auto [begin, end] = getByteRange(a.getView());
    auto [otherBegin, otherEnd] = getByteRange(b.getView());
    bool meet = a.getView().getBuffer() == b.getView().getBuffer() &&
                begin < otherEnd && otherBegin < end;
    return meet ? Overlap::Possible : Overlap::None;
  }

  FailureOr<SmallVector<BlockArgument, 1>> ours = getArguments(a.target);
  FailureOr<SmallVector<BlockArgument, 1>> theirs = getArguments(b.target);
  if (failed(ours) || failed(theirs))
    return Overlap::Possible;
  Overlap overlap = Overlap::None;
  for (BlockArgument first : *ours) {
    for (BlockArgument second : *theirs) {
      if (first == second)
        return Overlap::Possible;
      if (!isNoAlias(first) && !isNoAlias(second))
        overlap = Overlap::ByArguments;
    }
  }
  return overlap;
}

//===----------------------------------------------------------------------===//
// Order
//===----------------------------------------------------------------------===//

scf::IfOp ptogpu::findApartBranch(Operation *op) {
  auto apart = getDialect(op).getApartAttrHelper();
  for (; op->getParentOp(); op = op->getParentOp())
    if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
        branch && apart.isAttrPresent(branch) &&
        op->getBlock() == branch.thenBlock())
      return branch;
  return nullptr;
}

/// The first write within `scope` that `reader` depends on and `isHarmless`
/// does not excuse.
static std::optional<Access>
findClobber(Operation *reader, Operation *scope,
            function_ref<bool(const Access &, const Access &)> isHarmless) {
  SmallVector<Access> reads = getGlobalAccesses(reader);
  for (const Access &write : getGlobalAccesses(scope))
    for (const Access &read : reads)
      if (write.isWrite && mayDepend(read, write) &&
          !(isHarmless && isHarmless(read, write)))
        return write;
  return std::nullopt;
}

std::optional<Access> ptogpu::findClobberBefore(Operation *reader,
                                                Operation *end) {
  for (Operation *op = reader->getNextNode(); op != end; op = op->getNextNode())
    if (std::optional<Access> clobber = findClobber(reader, op, nullptr))
      return clobber;
  return std::nullopt;
}

/// The least that a trip adds to an address, or zero if it may not grow.
static int64_t getLeastGrowth(Value value, scf::ForOp loop) {
  if (std::optional<int64_t> increment = getIncrement(value, loop))
    return std::max<int64_t>(*increment, 0);
  // A step that is no constant is still a positive multiple of what divides it.
  Facts steps = getFacts(loop.getStep());
  int64_t step =
      steps.isConstant() ? 1 : std::gcd(steps.modulus, steps.residue);
  int64_t growth = 0;
  for (auto [term, coefficient] : LinearForm::of(value).terms) {
    if (term == loop.getInductionVar() && LinearForm::isSmall(coefficient))
      growth = std::max<int64_t>(coefficient * step, 0);
    else if (getIncrement(term, loop) != 0)
      return 0;
  }
  return growth;
}

/// Whether no two trips of `loop` have a byte of `window` in common.
static bool movesOn(WindowOp window, Coord shape, scf::ForOp loop) {
  auto isFixed = [&](Value value) { return getIncrement(value, loop) == 0; };
  if (!isNormalized(loop) || window.getIndices() ||
      !isFixed(window.getBase()) ||
      !llvm::all_of(window.getStrides(), isFixed) ||
      !getFacts(window.getStrides()[1]).isWithin(1, 1))
    return false;
  Value row = window.getOrigin()[0], col = window.getOrigin()[1];
  Value pitch = window.getStrides()[0], length = window.getShape()[1];
  if (shape[0] == 1 && isFixed(row) && isFixed(col))
    return getLeastGrowth(window.getOffset(), loop) >= shape[1];
  if (!isFixed(window.getOffset()))
    return false;
  if (shape[0] == 1 && isFixed(row))
    return getLeastGrowth(col, loop) >= shape[1];
  // Different coordinates are different elements, unless rows overlap.
  bool hasSeparateRows = pitch == length || decide(arith::CmpIPredicate::sge,
                                                   pitch, length) == true;
  return hasSeparateRows && (getLeastGrowth(row, loop) >= shape[0] ||
                             getLeastGrowth(col, loop) >= shape[1]);
}

std::optional<Access> ptogpu::findClobberInLoop(Operation *reader,
                                                scf::ForOp loop) {
  // An update in place stores each window after it has loaded it, for good.
  auto isInPlace = [&](const Access &read, const Access &write) {
    if (!read.getWindow() || read.target != write.target)
      return false;
    ShapedType loaded = getMovedType(read.op), stored = getMovedType(write.op);
    return loaded.getShape() == stored.getShape() &&
           loaded.getElementTypeBitWidth() == stored.getElementTypeBitWidth() &&
           !mayPrecede(write.op, reader, loop.getBody()) &&
           movesOn(read.getWindow(),
                   {loaded.getDimSize(0), loaded.getDimSize(1)}, loop);
  };
  bool areApart = findApartBranch(loop);
  return findClobber(
      reader, loop, [&](const Access &read, const Access &write) {
        return isInPlace(read, write) || !mayDepend(read, write, areApart);
      });
}

ScalarLoads::ScalarLoads(Kernel &kernel) : body(kernel.getBody()) {
  // If the first write through a pointer cannot precede a load, none can.
  DenseSet<Value> bases;
  for (const Access &access : getGlobalAccesses(kernel.function)) {
    WindowOp window = access.getWindow();
    if (access.isWrite &&
        bases.insert(window ? window.getBase() : access.target).second)
      firstWrites.push_back(access);
  }
}

ScalarLoads::Kind ScalarLoads::classify(LoadOp load) const {
  WindowOp window = load.getWindowOp();
  if (load.getType().getNumElements() != 1 || getElementBits(load) < 32 ||
      window.getIndices() || getAlignment(window.getBase()) < 4)
    return Kind::None;
  Kind kind = Kind::Constant;
  for (const Access &write : firstWrites) {
    if (!mayDepend(write, {load, /*isWrite=*/false, window}))
      continue;
    if (mayPrecede(write.op, load, &body))
      return Kind::None;
    kind = Kind::BeforeWrites;
  }
  return kind;
}

bool ptogpu::mayPrecede(Operation *first, Operation *second, Block *scope) {
  if (!scope->findAncestorOpInBlock(*first) ||
      !scope->findAncestorOpInBlock(*second))
    return false;
  Operation *ours = first, *theirs = nullptr;
  while (!(theirs = ours->getBlock()->findAncestorOpInBlock(*second)))
    ours = ours->getParentOp();
  if (ours == theirs || ours->isBeforeInBlock(theirs))
    return true;
  while (ours->getBlock() != scope)
    if (isa<LoopLikeOpInterface>(ours = ours->getParentOp()))
      return true;
  return false;
}
