//===- Kernels.cpp - Kernels and the attributes around them ---------------===//

#include "pto/Dialect/PTO/IR/Kernels.h"

#include "QueueForms.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::pto;

SmallVector<func::FuncOp> pto::findKernels(Operation *root) {
  SymbolTableCollection symbols;
  SmallVector<func::FuncOp> functions;
  DenseSet<Operation *> called;
  root->walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
    if (!function.isExternal())
      functions.push_back(function);
    function.walk([&](func::CallOp call) {
      Operation *callee =
          symbols.lookupNearestSymbolFrom(call, call.getCalleeAttr());
      if (callee != function)
        called.insert(callee);
    });
    return WalkResult::skip();
  });
  llvm::erase_if(functions, [&](func::FuncOp function) {
    return called.contains(function);
  });
  return functions;
}

std::optional<KernelKind> pto::getKernelKind(Operation *op) {
  for (; op; op = op->getParentOp()) {
    if (auto scope = dyn_cast<ScopeOpInterface>(op))
      if (std::optional<KernelKind> kind = scope.getCoreKind())
        return kind;
    if (auto kind = dyn_cast_or_null<KernelKindAttr>(
            op->getDiscardableAttr(PTODialect::kKernelKindAttrName)))
      return kind.getValue();
  }
  return std::nullopt;
}

std::optional<TargetArch> pto::parseTargetArch(StringRef name) {
  return llvm::StringSwitch<std::optional<TargetArch>>(name)
      .CaseLower("cpu", TargetArch::CPU)
      .CasesLower({"a2a3", "a2", "a3"}, TargetArch::A2A3)
      .CaseLower("a5", TargetArch::A5)
      .Default(std::nullopt);
}

StringRef pto::stringifyTargetArch(TargetArch arch) {
  switch (arch) {
  case TargetArch::CPU:
    return "cpu";
  case TargetArch::A2A3:
    return "a2a3";
  case TargetArch::A5:
    return "a5";
  }
  llvm_unreachable("unknown target");
}

static std::optional<TargetArch> parseDeviceSpec(StringRef device) {
  if (device.starts_with("Ascend950") || device.starts_with("Ascend910_95"))
    return TargetArch::A5;
  if (device.starts_with("Ascend910"))
    return TargetArch::A2A3;
  return std::nullopt;
}

std::optional<TargetArch> pto::getTargetArch(Operation *op) {
  for (; op; op = op->getParentOp()) {
    if (auto name = dyn_cast_or_null<StringAttr>(
            op->getDiscardableAttr(PTODialect::kTargetArchAttrName)))
      return parseTargetArch(name);
    if (auto device = dyn_cast_or_null<StringAttr>(
            op->getDiscardableAttr(PTODialect::kDeviceSpecAttrName)))
      return parseDeviceSpec(device);
  }
  return std::nullopt;
}

LogicalResult pto::rejectParseOnlyOps(Operation *root) {
  WalkResult result = root->walk([](Operation *op) {
    if (!op->hasTrait<ParseOnly>())
      return WalkResult::advance();
    op->emitOpError(checkQueueForm(op));
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}
