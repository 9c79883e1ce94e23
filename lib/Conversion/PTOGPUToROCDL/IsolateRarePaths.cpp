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
/// Repeats in a block what it takes from outside, each before its first use.
class Isolation {
public:
  /// The arguments of `entry` are loaded anew too.
  Isolation(Block &block, Block *entry)
      : block(block), entry(entry),
        b(block.getParentOp()->getLoc(), block.getParentOp()) {}

  void run();

private:
  Value repeat(Value value, unsigned depth = 0);
  Value hideRoot(Value value);

  Block &block, *entry;
  ImplicitLocOpBuilder b;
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
                 value.getParentBlock() == entry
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

void Isolation::run() {
  for (Operation &step : block) {
    b.setInsertionPoint(&step);
    step.walk([&](Operation *op) {
      for (OpOperand &use : op->getOpOperands())
        if (!isa<LLVM::InlineAsmOp>(op) &&
            !isDefinedWithin(use.get(), block.getParentOp()))
          use.set(repeat(use.get()));
    });
  }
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
    Isolation(*branch.thenBlock(), &kernel.getBody()).run();
  }
  // These keep the arguments, since loading those anew would delay each trip.
  for (scf::ForOp loop : kernel.collect<scf::ForOp>())
    if (dialect.getCrowdedAttrHelper().isAttrPresent(loop))
      Isolation(*loop.getBody(), /*entry=*/nullptr).run();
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
