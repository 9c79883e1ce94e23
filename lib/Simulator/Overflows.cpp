//===- Overflows.cpp - Scalars that come of an overflow -------------------===//

#include "Overflows.h"

#include "Interpreter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/PTO/IR/HandleInterface.h"
#include "pto/Dialect/PTO/IR/SyncOps.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

void Overflows::setOrigin(Value value, Operation *origin) {
  if (origin)
    origins[value] = origin;
  else
    origins.erase(value);
}

void Overflows::forward(ValueRange sources, ValueRange targets) {
  if (origins.empty())
    return;
  auto moved = llvm::map_to_vector<4>(
      sources, [&](Value source) { return getOrigin(source); });
  for (auto [target, origin] : llvm::zip_equal(targets, moved))
    setOrigin(target, origin);
}

LogicalResult Overflows::report(Interpreter &in, Operation *origin,
                                Operation *user) {
  size_t numFaults = in.getFaults().size();
  LogicalResult result = in.fail(Check::Overflow, origin,
                                 "overflows as a signed integer on the way to "
                                 "an address, a bound or a branch");
  if (in.getFaults().size() > numFaults && user != origin)
    in.getFaults().back().notes.push_back(
        {user->getLoc(), "this op depends on it"});
  return result;
}

/// Whether `operand` says which ops run, or which bytes or flag its op names.
static bool isDecisive(OpOperand &operand, ArrayRef<Access> accesses) {
  Operation *op = operand.getOwner();
  Value value = operand.get();
  if (auto loop = dyn_cast<LoopLikeOpInterface>(op))
    return operand.getOperandNumber() + loop.getInits().size() <
           op->getNumOperands();
  if (isa<scf::ConditionOp>(op))
    return operand.getOperandNumber() == 0;
  if (auto choice = dyn_cast<arith::SelectOp>(op))
    return !choice.getType().isIntOrIndexOrFloat();
  if (op->getNumRegions() ||
      isa<HandleOpInterface, FlagOpInterface, PrefixMaskOpInterface, AssumeOp>(
          op))
    return true;
  return llvm::any_of(accesses, [&](const Access &access) {
    return llvm::is_contained({access.row, access.col, access.offset,
                               access.burstCount, access.burstStride,
                               dyn_cast_if_present<Value>(access.bytes)},
                              value);
  });
}

LogicalResult Overflows::visitOperands(Interpreter &in, Operation *op) {
  Operation *inherited = nullptr;
  for (OpOperand &operand : op->getOpOperands()) {
    Operation *origin = getOrigin(operand.get());
    if (origin && isDecisive(operand, in.getInfo(op).accesses))
      return report(in, origin, op);
    inherited = inherited ? inherited : origin;
  }
  // An op that passes values on corrects this when it does.
  for (Value result : op->getResults())
    if (result.getType().isIntOrIndexOrFloat())
      setOrigin(result, inherited);
  return success();
}
