//===- AtomicModes.cpp - The atomic mode in which each store runs ---------===//

#include "Converter.h"

#include "Dialect/PTOGPU/Utils/Variables.h"
#include "pto/Dialect/PTO/IR/GlobalOps.h"
#include "pto/Dialect/PTO/IR/QuantOps.h"
#include "pto/Dialect/PTO/IR/SyncOps.h"
#include "pto/Dialect/PTO/IR/TileOps.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <set>

using namespace mlir;
using namespace mlir::pto;

static constexpr StringLiteral kKindName = "pto.atomic_kind";
static constexpr StringLiteral kTypeName = "pto.atomic_type";

/// Stands for no kind, and for the destination's type.
static constexpr int64_t kUnset = -1;

std::optional<AtomicMode> pto::getAtomicMode(Operation *store) {
  auto kind = store->getAttrOfType<AtomicKindAttr>(kKindName);
  auto type = store->getAttrOfType<TypeAttr>(kTypeName);
  if (!kind || !type)
    return std::nullopt;
  return AtomicMode{kind.getValue(), type.getValue()};
}

/// The elements that `op` stores to, if a mode applies to it.
static Type getStoredType(Operation *op) {
  return TypeSwitch<Operation *, Type>(op)
      .Case<TStoreOp, MScatterOp>([](auto op) -> Type {
        return op.getAtomic() ? nullptr
                              : op.getDst().getType().getElementType();
      })
      .Case(
          [](TStoreFpOp op) { return op.getDst().getType().getElementType(); })
      .Case([](CopyOpInterface op) -> Type {
        auto pointer = cast<PtrType>(op.getDst().getType());
        return isGlobalPointer(pointer) ? pointer.getElementType() : nullptr;
      })
      .Default(nullptr);
}

static LogicalResult setMode(Operation *store, AtomicMode mode) {
  if (Type type = mode.type;
      !(type.isF32() || type.isF16() || type.isBF16() || type.isInteger(8) ||
        type.isInteger(16) || type.isInteger(32)))
    return store->emitOpError(
               "may run in an atomic mode, and there is none for ")
           << type;
  if (Type stored = getStoredType(store);
      !isa<CopyOpInterface>(store) &&
      getElementBits(stored) != getElementBits(mode.type))
    return store->emitOpError("may run in an atomic mode for ")
           << mode.type << ", but stores " << stored;
  store->setAttr(kKindName,
                 AtomicKindAttr::get(store->getContext(), mode.kind));
  store->setAttr(kTypeName, TypeAttr::get(mode.type));
  return success();
}

static std::set<int64_t> getPossible(Value setting) {
  std::set<int64_t> numbers;
  for (Value origin : ptogpu::getOrigins(setting))
    numbers.insert(*getConstantIntValue(origin));
  return numbers;
}

/// `settings` stands before its store, and holds the kind and the type's
/// number.
static LogicalResult specialize(Operation *settings, ArrayRef<Type> types) {
  Operation *store = settings->getNextNode();
  ImplicitLocOpBuilder b(store->getLoc(), store);
  Int kind(b, settings->getOperand(0)), type(b, settings->getOperand(1));
  settings->erase();
  bool isValid = true;
  for (int64_t eachKind : getPossible(kind)) {
    ptogpu::buildIf(b, kind.eq(eachKind), [&] {
      if (eachKind == kUnset)
        return void(b.clone(*store));
      for (int64_t eachType : getPossible(type)) {
        AtomicMode mode = {AtomicKind(eachKind), eachType == kUnset
                                                     ? getStoredType(store)
                                                     : types[eachType]};
        ptogpu::buildIf(b, type.eq(eachType), [&] {
          isValid = isValid && succeeded(setMode(b.clone(*store), mode));
        });
      }
    });
  }
  // Events emit nothing.
  for (Value event : store->getResults())
    event.replaceAllUsesWith(CompletedEventOp::create(b, event.getType()));
  store->erase();
  return success(isValid);
}

LogicalResult pto::resolveAtomicModes(Block &body) {
  ptogpu::Variables variables;
  ptogpu::Variables::Id kind = variables.declare(&body),
                        type = variables.declare(&body);
  bool hasModes = false;
  body.walk([&](AtomicModeOpInterface op) {
    variables.noteAssignment(op.getAtomicType() ? type : kind, op);
    hasModes = true;
  });
  if (!hasModes)
    return success();

  auto b =
      ImplicitLocOpBuilder::atBlockBegin(body.getParentOp()->getLoc(), &body);
  variables[kind] = variables[type] = Int::i32(b, kUnset);
  SmallVector<Type> types;
  SmallVector<Operation *> settings;
  variables.run(body, [&](Operation *op) {
    b.setInsertionPoint(op);
    if (getStoredType(op))
      settings.push_back(UnrealizedConversionCastOp::create(
          b, b.getNoneType(), ValueRange{variables[kind], variables[type]}));
    auto mode = dyn_cast<AtomicModeOpInterface>(op);
    if (!mode)
      return;
    if (Type element = mode.getAtomicType()) {
      if (!llvm::is_contained(types, element))
        types.push_back(element);
      variables[type] = Int::i32(b, llvm::find(types, element) - types.begin());
    } else {
      std::optional<AtomicKind> chosen = mode.getAtomicKind();
      variables[kind] = Int::i32(b, chosen ? int64_t(*chosen) : kUnset);
    }
    op->erase();
  });
  return success(llvm::all_of(settings, [&](Operation *op) {
    return succeeded(specialize(op, types));
  }));
}
