//===- Flattening.cpp - Code without calls or sections --------------------===//

#include "Flattening.h"

#include "AtomicModes.h"

#include "Dialect/PTOGPU/Analysis/Facts.h"
#include "Dialect/PTOGPU/Utils/Int.h"
#include "Dialect/PTOGPU/Utils/Variables.h"
#include "pto/Dialect/PTO/IR/Kernels.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace mlir::pto;
using ptogpu::Int;
using ptogpu::Variables;

/// In one kernel, with its calls inlined.
static constexpr int64_t kMaxOps = 100'000;
/// Of calls and regions together. Later passes recurse over the regions.
static constexpr unsigned kMaxDepth = 512;

namespace {
class Inliner {
public:
  explicit Inliner(std::optional<KernelKind> core) : core(core) {}

  LogicalResult inlineCalls(Block &block, unsigned depth);

private:
  LogicalResult inlineCall(func::CallOp call, unsigned depth);

  bool isLeftOut(std::optional<KernelKind> kind) const {
    return core && kind && kind != core;
  }

  std::optional<KernelKind> core;
  SymbolTableCollection symbols;
  /// The functions being inlined. A call names its callee as the last one does.
  SmallVector<func::FuncOp> stack;
  int64_t numOps = 0;
};
} // namespace

LogicalResult Inliner::inlineCall(func::CallOp call, unsigned depth) {
  auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
      stack.empty() ? call.getOperation() : stack.back(), call.getCalleeAttr());
  if (isLeftOut(getKernelKind(callee))) {
    call.erase();
    return success();
  }
  if (!callee || callee.isExternal())
    return call.emitError("cannot compile a call of '")
           << call.getCallee() << "', which has no body";
  if (llvm::is_contained(stack, callee) || callee->isAncestor(call))
    return call.emitError("cannot compile recursion: '")
           << call.getCallee() << "' calls itself; write a loop";
  if (!callee.getBody().hasOneBlock())
    return callee.emitError("cannot compile branches between blocks; use "
                            "scf.if, scf.for and scf.while");

  Region copy;
  IRMapping mapping;
  mapping.map(callee.getArguments(), call.getOperands());
  callee.getBody().cloneInto(&copy, mapping);
  copy.walk([&](Operation *op) {
    op->setLoc(CallSiteLoc::get(op->getLoc(), call.getLoc()));
  });

  stack.push_back(callee);
  if (failed(inlineCalls(copy.front(), depth + 1)))
    return failure();
  stack.pop_back();
  Operation *terminator = copy.front().getTerminator();
  call.replaceAllUsesWith(terminator->getOperands());
  terminator->erase();
  call->getBlock()->getOperations().splice(call->getIterator(),
                                           copy.front().getOperations());
  call.erase();
  return success();
}

LogicalResult Inliner::inlineCalls(Block &block, unsigned depth) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (depth > kMaxDepth)
      return emitError(op.getLoc(), "calls and regions nest more than ")
             << kMaxDepth << " deep";
    if (++numOps > kMaxOps)
      return emitError(stack.empty() ? op.getLoc() : stack.back().getLoc(),
                       "with its calls inlined, the kernel has more than ")
             << kMaxOps << " ops; use loops instead of repeating code";
    if (auto call = dyn_cast<func::CallOp>(op)) {
      if (failed(inlineCall(call, depth)))
        return failure();
      continue;
    }
    if (auto scope = dyn_cast<ScopeOpInterface>(op);
        scope && isLeftOut(scope.getCoreKind())) {
      op.erase();
      continue;
    }
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        if (failed(inlineCalls(nested, depth + 1)))
          return failure();
  }
  return success();
}

static void dissolve(Operation *op, Block &body) {
  IRRewriter rewriter(op);
  Operation *terminator = body.getTerminator();
  rewriter.inlineBlockBefore(&body, op);
  rewriter.replaceOp(op, terminator->getOperands());
  rewriter.eraseOp(terminator);
}

/// Makes a chain of `scf.if`s, from the innermost out.
static void expandSwitch(scf::IndexSwitchOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Int key(b, op.getArg());
  Region *otherwise = &op.getDefaultRegion();
  Region chain;
  for (auto [value, region] : llvm::zip(op.getCases(), op.getCaseRegions())) {
    Region outer;
    b.createBlock(&outer);
    auto branch = scf::IfOp::create(b, op.getResultTypes(), key.eq(value),
                                    /*addThenBlock=*/false,
                                    /*addElseBlock=*/false);
    branch.getThenRegion().takeBody(region);
    branch.getElseRegion().takeBody(*otherwise);
    scf::YieldOp::create(b, branch.getResults());
    chain.takeBody(outer);
    otherwise = &chain;
  }
  if (otherwise == &chain)
    op.getDefaultRegion().takeBody(chain);
  dissolve(op, op.getDefaultBlock());
}

/// Writes the affine dialect and `scf.forall` with `scf.for` and `scf.if`.
static LogicalResult lowerOtherLoops(Operation *root) {
  IRRewriter rewriter(root);
  auto isAffine = [](Operation *op) {
    return op->getName().getDialectNamespace() == "affine";
  };
  bool hasAffine = false;
  root->walk([&](Operation *op) {
    hasAffine |= isAffine(op);
    // One that is left is refused with the other unknown regions.
    if (auto forall = dyn_cast<scf::ForallOp>(op);
        forall && !op->getNumResults() && forall.getRank())
      (void)scf::forallToForLoop(rewriter, forall);
  });
  if (!hasAffine)
    return success();
  RewritePatternSet patterns(root->getContext());
  populateAffineToStdConversionPatterns(patterns);
  ConversionTarget target(*root->getContext());
  target.markUnknownOpDynamicallyLegal(std::not_fn(isAffine));
  return applyPartialConversion(root, target, std::move(patterns));
}

static LogicalResult simplifyRegions(Operation *root) {
  WalkResult result = root->walk([&](Operation *op) -> WalkResult {
    bool hasSingleBlocks = llvm::all_of(op->getRegions(), [](Region &region) {
      return region.empty() || region.hasOneBlock();
    });
    auto cases = dyn_cast<scf::IndexSwitchOp>(op);
    if (hasSingleBlocks && op != root &&
        isa<ScopeOpInterface, scf::ExecuteRegionOp>(op))
      dissolve(op, op->getRegion(0).front());
    else if (cases && cases.getNumCases() < kMaxDepth / 8)
      expandSwitch(cases);
    else if (!hasSingleBlocks ||
             (op->getNumRegions() != 0 && op != root &&
              !isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op)))
      return op->emitError("cannot compile this control flow; use scf.if, "
                           "scf.for and scf.while");
    return success();
  });
  return failure(result.wasInterrupted());
}

/// Whether `handle` exists when `change` runs, and may be used after it.
static bool isLiveAcross(Value handle, Operation *change) {
  Block *block = handle.getParentBlock();
  Operation *point = block->findAncestorOpInBlock(*change);
  Operation *definition = handle.getDefiningOp();
  if (!point || (definition && !definition->isBeforeInBlock(point)))
    return false;
  return llvm::any_of(handle.getUsers(), [&](Operation *user) {
    return user != point &&
           !block->findAncestorOpInBlock(*user)->isBeforeInBlock(point);
  });
}

/// A change must show through every value that the handle was passed on as, but
/// renaming reaches only the value that the op names.
static LogicalResult checkChangedHandles(Operation *root) {
  llvm::EquivalenceClasses<Value> handles;
  root->walk([&](Operation *op) {
    for (Value value : op->getOperands())
      if (SmallVector<Value> choices;
          isa<TileType>(value.getType()) && ptogpu::getChoices(value, choices))
        for (Value choice : choices)
          handles.unionSets(value, choice);
  });
  WalkResult result = root->walk([&](SetValidShapeOp op) -> WalkResult {
    for (Value other : handles.members(op.getTile()))
      if (other != op.getTile() && isLiveAcross(other, op))
        return emitError(op.getLoc(),
                         "cannot compile a change of valid shape to a tile "
                         "that is still in use under another name; take a "
                         "pto.subview with a valid clause instead");
    return success();
  });
  return failure(result.wasInterrupted());
}

/// Treats each handle whose valid shape changes as a variable.
static void renameChangedHandles(Operation *root) {
  Variables variables;
  DenseMap<Value, Variables::Id> ids;
  root->walk([&](SetValidShapeOp op) {
    // A marker keeps the handle's identity while control flow is rebuilt.
    Value tile = op.getTile();
    if (!ids.contains(tile)) {
      ImplicitLocOpBuilder b(tile.getLoc(), op);
      b.setInsertionPointAfterValue(tile);
      auto marker = UnrealizedConversionCastOp::create(b, tile.getType(), tile);
      tile.replaceAllUsesExcept(marker.getResult(0), marker);
      ids[marker.getResult(0)] = variables.declare(marker->getBlock());
    }
    variables.noteAssignment(ids[op.getTile()], op);
  });
  if (ids.empty())
    return;

  variables.run(root->getRegion(0).front(), [&](Operation *op) {
    if (op->getNumResults() == 1 && ids.contains(op->getResult(0))) {
      variables[ids[op->getResult(0)]] = op->getOperand(0);
    } else if (auto change = dyn_cast<SetValidShapeOp>(op)) {
      ImplicitLocOpBuilder b(op->getLoc(), op);
      Value &handle = variables[ids[change.getTile()]];
      Value zero = Int::index(b, 0);
      handle = SubviewOp::create(
          b, handle.getType(), change.getTile().getDefiningOp()->getOperand(0),
          zero, zero, change.getValidRow(), change.getValidCol());
      change.erase();
    } else {
      for (OpOperand &operand : op->getOpOperands())
        if (auto id = ids.find(operand.get()); id != ids.end())
          operand.set(variables[id->second]);
    }
  });
  for (auto [handle, id] : ids)
    handle.getDefiningOp()->erase();
}

LogicalResult pto::flatten(Operation *root, std::optional<KernelKind> core) {
  Block &body = root->getRegion(0).front();
  if (failed(Inliner(core).inlineCalls(body, 0)) ||
      failed(lowerOtherLoops(root)) || failed(simplifyRegions(root)) ||
      failed(checkChangedHandles(root)) || failed(resolveAtomicModes(body)))
    return failure();
  renameChangedHandles(root);
  return success();
}
