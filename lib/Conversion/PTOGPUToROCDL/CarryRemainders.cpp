//===- CarryRemainders.cpp - Count a ring's slots instead of dividing -----===//

#include "Scheduling.h"

#include "Dialect/PTOGPU/Analysis/Induction.h"
#include "Dialect/PTOGPU/Utils/Loops.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

scf::ForOp ptogpu::carryRemainders(scf::ForOp loop) {
  for (auto op : llvm::to_vector(loop.getOps<arith::RemUIOp>())) {
    int64_t count = getConstantIntValue(op.getRhs()).value_or(0);
    int64_t increment = getIncrement(op.getLhs(), loop).value_or(0);
    if (count <= 0 || count > INT16_MAX || llvm::isPowerOf2_64(count) ||
        getFacts(op.getLhs()).min < 0 || increment <= 0 ||
        !isComputableFrom(op, loop, loop.getInductionVar()))
      continue;
    ImplicitLocOpBuilder b(op.getLoc(), loop);
    IRMapping first;
    first.map(loop.getInductionVar(), loop.getLowerBound());
    Value start = Int(b, recompute(b, op, loop, first)).toI32();
    // As it is after whole rounds of an unrolled loop.
    if (Facts facts = getFacts(start); facts.isConstant())
      start = Int::i32(b, facts.min);

    IRRewriter rewriter(loop);
    loop = cast<scf::ForOp>(*loop.replaceWithAdditionalIterOperands(
        rewriter, start, /*replaceInitOperandUsesInLoop=*/false));
    b.setInsertionPoint(op);
    Int remainder(b, loop.getRegionIterArgs().back());
    op.replaceAllUsesWith(
        remainder.cast(op.getType(), /*isSigned=*/false).get());
    op.erase();
    // After its other uses, the next value can take its register.
    b.setInsertionPoint(loop.getBody()->getTerminator());
    // `Int` would fold these, as the loop does not yet change the remainder.
    increment %= count;
    Value next = arith::AddIOp::create(b, remainder, remainder.like(increment));
    Value wraps = arith::CmpIOp::create(
        b,
        increment == 1 ? arith::CmpIPredicate::eq : arith::CmpIPredicate::uge,
        next, remainder.like(count));
    Value wrapped = increment == 1
                        ? remainder.like(0).get()
                        : arith::SubIOp::create(b, next, remainder.like(count));
    loop.getYieldedValuesMutable()->back().set(
        arith::SelectOp::create(b, wraps, wrapped, next));
  }
  return loop;
}
