//===- QueueForms.cpp - Which spellings of queue ops have a meaning -------===//

#include "QueueForms.h"

#include "pto/Dialect/PTO/IR/CrossCoreOps.h"
#include "pto/Dialect/PTO/IR/Queues.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;

using llvm::formatv;

static bool isOpening(Operation *op) {
  return isa<AicInitializePipeOp, AivInitializePipeOp, InitializeL2G2LPipeOp>(
      op);
}

SmallVector<StringRef> pto::getQueueAttributeNames(Operation *op) {
  if (auto use = dyn_cast<QueueOpInterface>(op)) {
    if (use.getNamedDirection())
      return {"id", "split"};
    return {"split"};
  }
  if (isOpening(op))
    return {
        "dir_mask",       "slot_size",
        "slot_num",       "nosplit",
        "local_slot_num", isa<InitializeL2G2LPipeOp>(op) ? "flag_base" : "id"};
  if (isa<ReserveBufferOp>(op))
    return {"name", "size", "location", "auto", "base"};
  if (isa<ImportReservedBufferOp>(op))
    return {"name", "peer_func"};
  return {};
}

static std::optional<int64_t> getInteger(Attribute attr) {
  auto integer = dyn_cast_or_null<IntegerAttr>(attr);
  if (!integer || integer.getType().isInteger(1))
    return std::nullopt;
  if (integer.getType().isUnsignedInteger())
    return integer.getValue().tryZExtValue();
  return integer.getValue().trySExtValue();
}

int64_t pto::getQueueAttribute(Operation *op, StringRef name,
                               int64_t otherwise) {
  return getInteger(op->getDiscardableAttr(name)).value_or(otherwise);
}

namespace {
struct IntegerRule {
  StringLiteral name;
  int64_t least, most;
  bool isRequired;
};
} // namespace

static constexpr int64_t kMaxInt32 = std::numeric_limits<int32_t>::max();
static constexpr IntegerRule kIdRule = {"id", 0, kMaxInt32, false};

static std::string checkIntegers(Operation *op, ArrayRef<IntegerRule> rules) {
  for (const IntegerRule &rule : rules) {
    Attribute attr = op->getDiscardableAttr(rule.name);
    if (!attr && !rule.isRequired)
      continue;
    std::optional<int64_t> value = getInteger(attr);
    if (!value || *value < rule.least || *value > rule.most)
      return formatv("needs a '{0}' from {1} to {2}{3}", rule.name, rule.least,
                     rule.most,
                     value ? ", but has " + std::to_string(*value) : "");
  }
  return "";
}

static std::string checkUse(QueueOpInterface op) {
  bool hasHandle = !op.getNamedDirection();
  bool takesTile = op.getAction() != QueueAction::Free && !op.yieldsSlot();
  TypeRange operands = op->getOperandTypes(), results = op->getResultTypes();
  if (operands.size() != unsigned(takesTile) + hasHandle ||
      (takesTile && !isa<TileType>(operands.front())) ||
      (hasHandle && !isa<PipeHandleType>(operands.back())))
    return takesTile && hasHandle ? "takes a tile and a !pto.pipe"
           : takesTile            ? "takes one tile"
           : hasHandle            ? "takes one !pto.pipe"
                                  : "takes no operands";
  if (results.size() != unsigned(op.yieldsSlot()) ||
      !llvm::all_of(results, llvm::IsaPred<TileType>))
    return op.yieldsSlot() ? "gives one tile" : "gives no result";
  return checkIntegers(op, {kIdRule, {"split", 0, 1, true}});
}

static std::string checkOpening(Operation *op) {
  if (op->getNumResults() != unsigned(isa<InitializeL2G2LPipeOp>(op)))
    return op->getNumResults() ? "gives no result" : "gives one !pto.pipe";
  return checkIntegers(op, {kIdRule,
                            {"dir_mask", 1, 3, true},
                            {"slot_size", 1, kMaxInt32, true},
                            {"slot_num", 1, QueuePairing::kMaxDepth, false}});
}

std::string pto::checkQueueForm(Operation *op) {
  auto use = dyn_cast<QueueOpInterface>(op);
  auto isView = llvm::IsaPred<TensorViewType, PartitionViewType>;
  if (op->hasTrait<ParseOnly>() ||
      ((use || isOpening(op)) && (llvm::any_of(op->getOperandTypes(), isView) ||
                                  llvm::any_of(op->getResultTypes(), isView))))
    return "belongs to a queue whose slots are views of GM, and only queues of "
           "tiles are supported";
  if (use)
    return checkUse(use);
  if (isOpening(op))
    return checkOpening(op);
  if (isa<ReserveBufferOp, ImportReservedBufferOp>(op) &&
      !op->getAttrOfType<StringAttr>("name"))
    return "needs a string as its 'name'";
  if (isa<ImportReservedBufferOp>(op) &&
      !op->getAttrOfType<SymbolRefAttr>("peer_func"))
    return "needs a function as its 'peer_func'";
  return "";
}
