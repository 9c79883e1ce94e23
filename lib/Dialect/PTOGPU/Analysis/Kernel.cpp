//===- Kernel.cpp - Queries on a function of ptogpu ops -------------------===//

#include "Kernel.h"

#include "Launch.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::ptogpu;

static bool isOurs(Operation *op) {
  return isa_and_present<PTOGPUDialect>(op->getDialect());
}

/// The chip that the nearest op around `op` names. Null after an error.
static const Chip *findChip(Operation *op) {
  SmallVector<StringRef, 1> names;
  Operation *owner = findChipNames(op, names);
  if (!owner)
    return &pto::amdgpu::getChips().front();
  const Chip *chip = pto::amdgpu::lookupChip(names.front());
  if (chip && names.size() == 1)
    return chip;
  InFlightDiagnostic diag = emitError(owner->getLoc(), "this module targets ");
  diag << llvm::join(names, " and ") << ", but needs exactly one of ";
  llvm::interleaveComma(pto::amdgpu::getChips(), diag,
                        [&](const Chip &chip) { diag << chip.name; });
  return nullptr;
}

static std::optional<BlockSize>
findOrDeriveBlockSize(FunctionOpInterface function, PTOGPUDialect &dialect) {
  if (std::optional<BlockSize> size = findBlockSize(function))
    return size;
  if (IntegerAttr waves = dialect.getWavesAttrHelper().getAttr(function))
    return {{waves.getInt() * kWaveSize, 1, 1}};
  return std::nullopt;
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
    const Chip *chip = findChip(op);
    if (!chip)
      return failure();
    Kernel kernel = {function, *chip, findWaves(function, *dialect),
                     findOrDeriveBlockSize(function, *dialect)};
    if (failed(check(kernel, needs)) || failed(transform(kernel)))
      return failure();
  }
  return success();
}
