//===- Rewrite.cpp - Put wide stores in the place of narrow ones ----------===//
//
//   store a, c[i]                scf.if <the guard holds in all lanes> {
//   x = load bias[j]               x = load bias[j]
//   scf.if %inside {      ->       store swap(a, b + x), c[k]
//     store b + x, c[j]          } else {
//   }                              <as before>
//                                }
//
//===----------------------------------------------------------------------===//

#include "Rewrite.h"

#include "Dialect/PTOGPU/Utils/LaneSwap.h"

#include "Dialect/PTOGPU/Analysis/Kernel.h"

#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace mlir::ptogpu;
using namespace mlir::ptogpu::upstream;

//===----------------------------------------------------------------------===//
// From an arrangement to a plan
//===----------------------------------------------------------------------===//

namespace {
/// The elements that a lane holds for each of several places in memory.
struct Bundles {
  /// Joins each bundle with the one `stride` columns on, if all have one.
  bool join(int64_t stride) {
    std::map<Coord, SmallVector<size_t>> left = byStart, joined;
    while (!left.empty()) {
      auto low = left.extract(left.begin());
      auto high = left.extract({low.key()[0], low.key()[1] + stride});
      if (high.empty())
        return false;
      low.mapped().append(high.mapped());
      joined.insert(std::move(low));
    }
    byStart = std::move(joined);
    return true;
  }

  std::map<Coord, SmallVector<size_t>> byStart;
};
} // namespace

WideStores WideStores::plan(const Arrangement &arrangement, int64_t elementBits,
                            unsigned swappable) {
  Bundles single;
  for (auto [index, coord] : llvm::enumerate(arrangement.coords))
    single.byStart[coord] = {index};
  Layout layout = {{}, arrangement.lanes, {}};
  Bundles all = single;
  for (int64_t stride = 1; stride * elementBits < kFullStoreBits; stride *= 2)
    if (all.join(stride))
      layout.registers.push_back(Digit::along(1, stride));
  StoreWidth width = StoreWidth::choose(layout, elementBits, swappable);

  Bundles held = single;
  for (Digit digit : layout.registers)
    if (digit.stride[1] < width.run)
      held.join(digit.stride[1]);
  SmallVector<Coord> starts;
  SmallVector<size_t> order;
  for (auto &[start, elements] : held.byStart) {
    starts.push_back(start);
    order.append(elements);
  }
  int64_t perWord =
      std::clamp<int64_t>(kWordBits / elementBits, 1, width.getHeld());
  return {width, order, perWord,
          StorePlan(layout.lanes, starts, width.getHeld(), perWord, width.swaps,
                    StorePlan::Leftovers::StayNarrow)};
}

//===----------------------------------------------------------------------===//
// Wide stores
//===----------------------------------------------------------------------===//

/// What each of the wide stores writes.
static SmallVector<Value> buildVectors(ImplicitLocOpBuilder &b,
                                       const WideStores &wide,
                                       ArrayRef<Element> elements) {
  Type type = getElementTypeOrSelf(elements.front().first);
  int64_t held = wide.width.getHeld();
  SmallVector<Value> runs;
  for (ArrayRef<size_t> rest = wide.order; !rest.empty();
       rest = rest.drop_front(held))
    runs.push_back(gatherElements(
        b, llvm::map_to_vector(rest.take_front(held),
                               [&](size_t index) { return elements[index]; })));
  if (wide.width.swaps.empty())
    return runs;

  // A word of the plan is one register, or two for an element of 64 bits.
  int64_t perWord = wide.perWord * type.getIntOrFloatBitWidth() / kWordBits;
  auto getRawType = [&](int64_t words) {
    return VectorType::get(words * perWord, b.getI32Type());
  };
  SmallVector<Value> registers;
  for (Value run : runs) {
    Value raw =
        b.createOrFold<vector::BitCastOp>(getRawType(held / wide.perWord), run);
    for (int64_t i = 0; i < countElements(raw.getType()); ++i)
      registers.push_back(extractElement(b, {raw, i}));
  }
  for (StorePlan::Swap swap : wide.steps.getSwaps()) {
    size_t next = registers.size();
    registers.resize(next + 2 * perWord);
    for (int64_t i = 0; i < perWord; ++i)
      std::tie(registers[next + i], registers[next + perWord + i]) =
          createLaneSwap(b, registers[swap.x * perWord + i],
                         registers[swap.y * perWord + i], swap.bit);
  }
  SmallVector<Value> vectors;
  for (const StorePlan::Store &store : wide.steps.getStores()) {
    SmallVector<Value> parts;
    for (unsigned word : store.words)
      llvm::append_range(parts,
                         ArrayRef(registers).slice(word * perWord, perWord));
    int64_t words = store.words.size();
    vectors.push_back(b.createOrFold<vector::BitCastOp>(
        VectorType::get(words * wide.perWord, type),
        vector::FromElementsOp::create(b, getRawType(words), parts)));
  }
  return vectors;
}

static void buildWideStores(const Widening &widening,
                            const LaneAnalysis &lanes) {
  auto &[group, exchange, wide] = widening;
  Operation *last = group.stores.back().op;
  ImplicitLocOpBuilder b(group.stores.front().op->getLoc(), last);
  SmallVector<Value> vectors = buildVectors(
      b, wide,
      exchange ? exchange->build(b, lanes.getBlockSize()) : group.elements);

  // A view of its own makes each store valid whatever the shape of the array.
  auto base = cast<MemRefType>(group.base.getType());
  auto layout = StridedLayoutAttr::get(b.getContext(), ShapedType::kDynamic, 1);
  IndexBuilder indices(lanes, last);
  Value zero = indices.build(Polynomial());
  for (auto [store, vector] :
       llvm::zip_equal(wide.steps.getStores(), vectors)) {
    int64_t count = countElements(vector.getType());
    Value offset = indices.build(
        group.getOffset(store.coord, store.lanes, lanes.getNumThreads()));
    Value view = memref::ReinterpretCastOp::create(
        b,
        MemRefType::get(count, base.getElementType(), layout,
                        base.getMemorySpace()),
        group.base, offset, ValueRange(), ValueRange(), ShapedType::kDynamic,
        count, 1);
    vector::StoreOp::create(b, vector, view, zero, group.isNontemporal,
                            llvm::Align(base.getElementTypeBitWidth() / 8));
  }
}

//===----------------------------------------------------------------------===//
// The two paths
//===----------------------------------------------------------------------===//

/// LLVM counts an MFMA's wait states along one path to each user, which after a
/// branch may be the long one. So all of them pass before the branch.
static void awaitProducts(ImplicitLocOpBuilder &b) {
  constexpr int kMaxWaitStates = 20, kMostInOneNop = 16;
  ROCDL::SchedBarrier::create(b, /*mask=*/0);
  for (int left = kMaxWaitStates; left > 0; left -= kMostInOneNop) {
    Value count =
        arith::ConstantIntOp::create(b, std::min(left, kMostInOneNop) - 1, 16);
    // IREE 3.9 cannot translate `rocdl.s.nop`.
    LLVM::CallIntrinsicOp::create(b, b.getStringAttr("llvm.amdgcn.s.nop"),
                                  count);
  }
}

/// Runs the ops from `first` to `last` only if `guard` holds, and otherwise a
/// copy of them, whose block it returns.
static Block *addSlowPath(Operation *first, Operation *last, const Guard &guard,
                          const LaneAnalysis &lanes) {
  // What needs no store stays outside, where later stores can still see it.
  SmallVector<Operation *> ops;
  for (Operation &op : llvm::make_early_inc_range(
           llvm::make_range(first->getIterator(), ++last->getIterator()))) {
    if (op.getNumRegions() == 0 && isMemoryEffectFree(&op) &&
        llvm::all_of(op.getOperands(), [&](Value operand) {
          return isDefinedBefore(operand, first);
        }))
      op.moveBefore(first);
    else
      ops.push_back(&op);
  }
  Value holds = IndexBuilder(lanes, first).build(guard);

  SmallVector<Value> results;
  SmallVector<std::pair<OpOperand *, size_t>> laterUses;
  for (Operation *op : ops)
    for (OpOperand &use : op->getUses()) {
      Operation *user = op->getBlock()->findAncestorOpInBlock(*use.getOwner());
      if (user && !last->isBeforeInBlock(user))
        continue;
      if (results.empty() || results.back() != use.get())
        results.push_back(use.get());
      laterUses.push_back({&use, results.size() - 1});
    }

  ImplicitLocOpBuilder b(first->getLoc(), first);
  if (contains<amdgpu::MFMAOp, amdgpu::ScaledMFMAOp>(
          first->getParentOfType<FunctionOpInterface>()))
    awaitProducts(b);
  auto branch = scf::IfOp::create(b, ValueRange(results).getTypes(), holds,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  for (auto [use, index] : laterUses)
    use->set(branch.getResult(index));
  IRMapping copies;
  b.setInsertionPointToEnd(branch.elseBlock());
  for (Operation *op : ops) {
    b.clone(*op, copies);
    op->moveBefore(branch.thenBlock(), branch.thenBlock()->end());
  }
  scf::YieldOp::create(b, llvm::map_to_vector(results, [&](Value result) {
                         return copies.lookup(result);
                       }));
  b.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(b, results);
  return branch.elseBlock();
}

Block *upstream::rewrite(ArrayRef<Widening> widenings,
                         const LaneAnalysis &lanes) {
  Operation *first = widenings.front().group.stores.front().top, *last = first;
  Guard guard;
  llvm::SetVector<Operation *> masks;
  for (const Widening &widening : widenings) {
    guard.append(widening.group.guard);
    for (const Step &store : widening.group.stores) {
      masks.insert_range(store.branches);
      if (last->isBeforeInBlock(store.top))
        last = store.top;
    }
  }
  Block *slowPath =
      guard.isEmpty() ? nullptr : addSlowPath(first, last, guard, lanes);

  IRRewriter rewriter(first->getContext());
  for (Operation *mask : masks) {
    Block *body = cast<scf::IfOp>(mask).thenBlock();
    rewriter.eraseOp(body->getTerminator());
    rewriter.inlineBlockBefore(body, mask);
    rewriter.eraseOp(mask);
  }
  for (const Widening &widening : widenings) {
    buildWideStores(widening, lanes);
    for (const Step &store : widening.group.stores)
      rewriter.eraseOp(store.op);
  }
  return slowPath;
}

void upstream::tidyUp(Operation *kernel, const DenseSet<Block *> &slowPaths) {
  auto findSlowPath = [&](Operation *op, Operation *user) -> Block * {
    for (; user->getBlock() != op->getBlock() && user != kernel;
         user = user->getParentOp())
      if (user->getParentOp()->getBlock() == op->getBlock() &&
          slowPaths.contains(user->getBlock()))
        return user->getBlock();
    return nullptr;
  };
  kernel->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op->getNumRegions() != 0 || op->getNumResults() == 0 ||
        !isMemoryEffectFree(op))
      return;
    if (op->use_empty())
      return op->erase();
    auto paths = llvm::map_to_vector(op->getUsers(), [&](Operation *user) {
      return findSlowPath(op, user);
    });
    if (paths.front() && llvm::all_equal(paths))
      op->moveBefore(paths.front(), paths.front()->begin());
  });
}
