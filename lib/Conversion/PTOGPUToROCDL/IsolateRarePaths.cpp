//===- IsolateRarePaths.cpp - Keep no registers for rare branches ---------===//

#include "Lowering.h"

#include "Dialect/PTOGPU/Analysis/Induction.h"
#include "pto/Conversion/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::pto {
#define GEN_PASS_DEF_ISOLATERAREPATHS
#include "pto/Conversion/Passes.h.inc"
} // namespace mlir::pto

using namespace mlir;
using namespace mlir::ptogpu;

/// Whether `op` is a step of the cheap arithmetic that addresses are made of.
static bool isAddressArithmetic(Operation *op) {
  if (isa<LLVM::GEPOp, LLVM::PtrToIntOp, LLVM::ExpectOp,
          ROCDL::MakeBufferRsrcOp, ROCDL::ReadfirstlaneOp>(op))
    return true;
  auto isInteger = [](Type type) { return type.isIntOrIndex(); };
  return isa<arith::ArithDialect>(op->getDialect()) &&
         op->getNumOperands() != 0 &&
         llvm::all_of(op->getResultTypes(), isInteger) &&
         llvm::all_of(op->getOperandTypes(), isInteger) &&
         (!isa<arith::DivUIOp, arith::DivSIOp, arith::RemUIOp, arith::RemSIOp,
               arith::CeilDivUIOp, arith::CeilDivSIOp, arith::FloorDivSIOp>(
              op) ||
          getFacts(op->getOperand(1)).isConstant());
}

namespace {
/// Repeats in a branch what it takes from outside, each before its first use.
class Isolation {
public:
  Isolation(ImplicitLocOpBuilder &b, Kernel &kernel) : kernel(kernel), b(b) {}

  Value repeat(Value value, unsigned depth = 0);

private:
  Value hideRoot(Value value);

  Kernel &kernel;
  ImplicitLocOpBuilder &b;
  IRMapping copies;
};
} // namespace

/// LLVM would find again what two computations from the same values share.
Value Isolation::hideRoot(Value value) {
  if (value.getType().isInteger(32) &&
      isa_and_present<ROCDL::ThreadIdXOp, ROCDL::RawPtrBufferLoadOp>(
          value.getDefiningOp()))
    return hide(b, value, kInVgprs);
  bool fillsRegisters = isa<LLVM::LLVMPointerType>(value.getType()) ||
                        value.getType().isInteger(32) ||
                        value.getType().isInteger(64);
  return fillsRegisters && isa<BlockArgument>(value) &&
                 value.getParentBlock() == &kernel.getBody()
             ? hide(b, value, kInSgprs)
             : value;
}

Value Isolation::repeat(Value value, unsigned depth) {
  constexpr unsigned kMaxDepth = 48;
  if (Value known = copies.lookupOrNull(value))
    return known;
  Operation *op = value.getDefiningOp();
  if (!op || depth == kMaxDepth || !isAddressArithmetic(op)) {
    copies.map(value, hideRoot(value));
  } else {
    for (Value operand : op->getOperands())
      repeat(operand, depth + 1);
    b.clone(*op, copies);
  }
  return copies.lookup(value);
}

static LogicalResult isolateRarePaths(Kernel &kernel) {
  PTOGPUDialect &dialect = kernel.getDialect();
  // Other kernels have registers to spare.
  bool hasSteadyLoop =
      llvm::any_of(kernel.collect<scf::ForOp>(), [&](scf::ForOp loop) {
        return dialect.getSteadyAttrHelper().isAttrPresent(loop);
      });
  if (!hasSteadyLoop)
    return success();
  for (scf::IfOp branch : kernel.collect<scf::IfOp>()) {
    if (!dialect.getRareAttrHelper().isAttrPresent(branch))
      continue;
    ImplicitLocOpBuilder b(branch.getLoc(), branch);
    if (!branch.getCondition().getDefiningOp<LLVM::ExpectOp>())
      branch.getConditionMutable().set(LLVM::ExpectOp::create(
          b, branch.getCondition(), Int::boolean(b, false)));
    Isolation isolation(b, kernel);
    for (Operation &step : *branch.thenBlock()) {
      b.setInsertionPoint(&step);
      step.walk([&](Operation *op) {
        for (OpOperand &use : op->getOpOperands())
          if (!isa<LLVM::InlineAsmOp>(op) &&
              !isDefinedWithin(use.get(), branch))
            use.set(isolation.repeat(use.get()));
      });
    }
  }
  return success();
}

namespace {
struct IsolateRarePathsPass final
    : pto::impl::IsolateRarePathsBase<IsolateRarePathsPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Nothing, isolateRarePaths)))
      signalPassFailure();
  }
};
} // namespace
