//===- Kernel.cpp - Queries on a function of ptogpu ops -------------------===//

#include "Kernel.h"

#include "Facts.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ptogpu;

static bool isOurs(Operation *op) {
  return isa_and_present<PTOGPUDialect>(op->getDialect());
}

static const Chip &findChip(Operation *op, PTOGPUDialect &dialect) {
  for (; op; op = op->getParentOp())
    if (StringAttr name = dialect.getChipAttrHelper().getAttr(op))
      return *pto::amdgpu::lookupChip(name);
  return pto::amdgpu::getChips().front();
}

/// A function of another compiler states its waves in its layouts alone.
static int64_t findWaves(FunctionOpInterface function, PTOGPUDialect &dialect) {
  if (IntegerAttr waves = dialect.getWavesAttrHelper().getAttr(function))
    return waves.getInt();
  int64_t waves = 1;
  function->walk([&](Operation *op) {
    for (Value result : op->getResults())
      if (const Layout *layout = isTile(result) ? findLayout(result) : nullptr)
        waves = layout->getNumWaves();
  });
  return waves;
}

static LogicalResult checkValue(Value value, Kernel &kernel, Needs needs) {
  Type type = value.getType();
  Operation *op = value.getDefiningOp();
  if (isa<BufferType, ViewType, WindowType>(type) &&
      !isa_and_present<AllocOp, ViewOp, WindowOp>(op))
    return emitError(value.getLoc())
           << "a value of type " << type
           << " must come straight from the ptogpu op that makes it";
  if (!isTile(value))
    return success();
  Operation *owner = op ? op : value.getParentBlock()->getParentOp();
  bool isKnown =
      isOurs(owner) ||
      isa<scf::ForOp, scf::IfOp, scf::WhileOp, arith::ConstantOp>(owner) ||
      owner->hasTrait<OpTrait::Elementwise>();
  if (!isTileType(type) || !isKnown)
    return emitError(value.getLoc())
           << "a tensor must be a ptogpu tile, and come from an op of ptogpu, "
              "arith, math or scf";
  if (needs != Needs::Layouts && needs != Needs::StructureAndLayouts)
    return success();
  const Layout *layout = findLayout(value);
  if (!layout)
    return emitError(
        value.getLoc(),
        "this tile has no layout; run ptogpu-assign-layouts first");
  if (layout->getNumWaves() != kernel.waves)
    return emitError(value.getLoc())
           << "this tile is laid out for " << layout->getNumWaves()
           << " waves, but its kernel has " << kernel.waves;
  return success();
}

static LogicalResult check(Kernel &kernel, Needs needs) {
  bool needsStructure =
      needs == Needs::Structure || needs == Needs::StructureAndLayouts;
  WalkResult result = kernel.function->walk([&](Operation *op) -> WalkResult {
    bool isStructured = op == kernel.function
                            ? op->getRegion(0).hasOneBlock()
                            : op->getNumRegions() == 0 ||
                                  isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op);
    if (needsStructure && !isStructured)
      return op->emitError("only scf.for, scf.if and scf.while can be compiled "
                           "as control flow");
    SmallVector<Value> defined = op->getResults();
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::append_range(defined, block.getArguments());
    for (Value value : defined)
      if (failed(checkValue(value, kernel, needs)))
        return failure();
    for (Value operand : op->getOperands())
      if (isa<BufferType, ViewType, WindowType>(operand.getType()) &&
          !isOurs(op))
        return op->emitOpError("cannot take a ") << operand.getType();
    return success();
  });
  return failure(result.wasInterrupted());
}

LogicalResult
ptogpu::forEachKernel(Operation *root, Needs needs,
                      function_ref<LogicalResult(Kernel &)> transform) {
  auto *dialect = root->getContext()->getLoadedDialect<PTOGPUDialect>();
  if (!dialect)
    return success();
  llvm::SetVector<Operation *> functions;
  root->walk([&](Operation *op) {
    if (isa<FunctionOpInterface>(op) &&
        dialect->getWavesAttrHelper().isAttrPresent(op) &&
        !op->getRegion(0).empty())
      functions.insert(op);
    else if (isOurs(op))
      if (auto function = op->getParentOfType<FunctionOpInterface>())
        functions.insert(function);
  });
  for (Operation *op : functions) {
    auto function = cast<FunctionOpInterface>(op);
    Kernel kernel = {function, findChip(op, *dialect),
                     findWaves(function, *dialect)};
    if (failed(check(kernel, needs)) || failed(transform(kernel)))
      return failure();
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

ViewOp ptogpu::getAccessedView(Operation *op) {
  return TypeSwitch<Operation *, ViewOp>(op)
      .Case<ReadOp, WriteOp, CopyOp>([](auto op) { return op.getViewOp(); })
      .Default([](Operation *) { return nullptr; });
}

WindowOp ptogpu::getAccessedWindow(Operation *op) {
  return TypeSwitch<Operation *, WindowOp>(op)
      .Case<LoadOp, StoreOp, CopyOp>([](auto op) { return op.getWindowOp(); })
      .Default([](Operation *) { return nullptr; });
}

SmallVector<Operation *> ptogpu::getAccesses(AllocOp alloc) {
  SmallVector<Operation *> accesses;
  for (Operation *view : alloc->getUsers())
    llvm::append_range(accesses, view->getUsers());
  return accesses;
}

void ptogpu::setAccessedView(Operation *op, Value buffer, Value offset) {
  ViewOp old = getAccessedView(op);
  OpBuilder b(op);
  op->replaceUsesOfWith(
      old, ViewOp::create(b, old.getLoc(), old.getType(), buffer, offset));
  if (old->use_empty())
    old.erase();
}

void ptogpu::eraseIfUnused(AllocOp alloc) {
  for (Operation *view : llvm::to_vector(alloc->getUsers()))
    if (view->use_empty())
      view->erase();
  if (alloc->use_empty())
    alloc.erase();
}

ViewType ptogpu::getSlotType(AllocOp alloc) {
  ViewType type;
  for (Operation *user : alloc->getUsers()) {
    auto view = cast<ViewOp>(user);
    if (!type)
      type = view.getType();
    if (view.getType() != type ||
        !getFacts(view.getOffset()).isMultipleOf(type.getSizeInBytes()))
      return {};
  }
  return type;
}

bool ptogpu::writesWholeView(Operation *op) {
  if (!isa<WriteOp, CopyOp>(op))
    return false;
  Coord shape = getAccessedView(op).getType().getShape();
  auto write = dyn_cast<WriteOp>(op);
  if (write && write.getMask())
    return false;
  ValueRange bound = write ? write.getBound() : cast<CopyOp>(op).getBound();
  return llvm::all_of(llvm::seq(2), [&](int dim) {
    return getFacts(bound[dim]).min >= shape[dim] &&
           (!write || (getFacts(write.getOrigin()[dim]).isWithin(0, 0) &&
                       getShape(write.getValue())[dim] == shape[dim]));
  });
}

/// The function arguments that `pointer` may be derived from.
static FailureOr<SmallVector<Value>> getPointerRoots(Value pointer) {
  SmallVector<Value> roots;
  llvm::SmallSetVector<Value, 4> seen;
  seen.insert(pointer);
  for (unsigned i = 0; i < seen.size(); ++i) {
    Value value = seen[i];
    SmallVector<Value, 2> choices;
    if (auto step = value.getDefiningOp<LLVM::GEPOp>())
      seen.insert(step.getBase());
    else if (getChoices(value, choices))
      seen.insert_range(choices);
    else if (isa<BlockArgument>(value) &&
             isa<FunctionOpInterface>(value.getParentBlock()->getParentOp()))
      roots.push_back(value);
    else if (!value.getDefiningOp<LLVM::ZeroOp>())
      return failure();
  }
  return roots;
}

bool ptogpu::mayAlias(WindowOp first, WindowOp second) {
  FailureOr<SmallVector<Value>> ours = getPointerRoots(first.getBase());
  FailureOr<SmallVector<Value>> theirs = getPointerRoots(second.getBase());
  return failed(ours) || failed(theirs) || llvm::any_of(*ours, [&](Value root) {
           return llvm::is_contained(*theirs, root);
         });
}

//===----------------------------------------------------------------------===//
// Values of other trips
//===----------------------------------------------------------------------===//

static bool isInside(Value value, Operation *loop) {
  return loop->isAncestor(value.getParentBlock()->getParentOp());
}

bool ptogpu::isComputableFrom(Value value, Operation *loop, ValueRange roots) {
  // The limit bounds the recursion of `recompute`.
  constexpr size_t kMaxValues = 1024;
  llvm::SmallSetVector<Value, 16> seen;
  seen.insert(value);
  for (unsigned i = 0; i < seen.size(); ++i) {
    if (!isInside(seen[i], loop) || llvm::is_contained(roots, seen[i]))
      continue;
    Operation *op = seen[i].getDefiningOp();
    if (!op || op->getNumRegions() != 0 || !isPure(op) ||
        seen.size() > kMaxValues)
      return false;
    seen.insert_range(op->getOperands());
  }
  return true;
}

Value ptogpu::recompute(OpBuilder &b, Value value, Operation *loop,
                        IRMapping &mapping) {
  if (!mapping.contains(value) && isInside(value, loop)) {
    Operation *op = value.getDefiningOp();
    for (Value operand : op->getOperands())
      recompute(b, operand, loop, mapping);
    Operation *copy = b.clone(*op, mapping);
    SmallVector<Value> folded;
    if (succeeded(b.tryFold(copy, folded)) && !folded.empty()) {
      mapping.map(op->getResults(), folded);
      copy->erase();
    }
  }
  return mapping.lookupOrDefault(value);
}
