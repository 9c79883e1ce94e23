//===- PTOInterfaces.cpp - Op interfaces of the pto dialect ---------------===//

#include "pto/Dialect/PTO/IR/PTOInterfaces.h"

#include "OpHooks.h"

using namespace mlir;
using namespace mlir::pto;

#include "pto/Dialect/PTO/IR/PTOInterfaces.cpp.inc"

MutableOperandRange pto::detail::getTrailingEvents(Operation *op) {
  unsigned end = op->getNumOperands(), start = end;
  while (start != 0 && isa<EventType>(op->getOperand(start - 1).getType()))
    --start;
  return MutableOperandRange(op, start, end - start);
}

Value pto::detail::getRecordedEvent(Operation *op) {
  if (op->getNumResults() == 0 ||
      !isa<EventType>(op->getResults().back().getType()))
    return {};
  return op->getResults().back();
}

LogicalResult pto::detail::verifyEventOrder(Operation *op) {
  for (Value event : op->getOperands()) {
    Operation *producer = event.getDefiningOp();
    if (!producer || !producer->getBlock() || !isa<EventType>(event.getType()))
      continue;
    Operation *waiter = producer->getBlock()->findAncestorOpInBlock(*op);
    if (!waiter || producer->isBeforeInBlock(waiter))
      continue;
    InFlightDiagnostic diag = op->emitOpError(
        "waits for the event of an op that does not come before it "
        "[sync-event-order]");
    diag.attachNote(producer->getLoc())
        << "the event is recorded here; to wait for it on the next trip of a "
           "loop, carry it in iter_args";
    return diag;
  }
  return success();
}

void pto::getValidRegionAccesses(Operation *op, unsigned numInputs,
                                 SmallVectorImpl<Access> &accesses) {
  for (OpOperand &operand : op->getOpOperands())
    if (isa<TileType>(operand.get().getType()))
      accesses.push_back(Access::validRegion(
          operand.getOperandNumber() < numInputs ? Access::Mode::Read
                                                 : Access::Mode::Write,
          operand));
}
