//===- FormGathers.cpp - One access for many rows -------------------------===//
//
//   for i in 0..32:                        at = load(rows[0..32])
//     row = load(rows[i])            =>    x = load(a, picking rows by at)
//     write(load(a[row]), tile[i])         write(x, tile)
//
// The loop would wait for memory twice on each trip. It is the same for stores,
// and for trips that are written out.
//
//===----------------------------------------------------------------------===//

#include "RunMove.h"
#include "TripRows.h"

#include "Dialect/PTOGPU/Utils/OverlapCheck.h"
#include "Dialect/PTOGPU/Utils/Versions.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Stores might change the indices of later ones, unless a check finds their
/// arrays apart. Null, if none can.
static scf::IfOp addApartVersion(ArrayRef<Operation *> ops) {
  std::optional<OverlapCheck> check = OverlapCheck::get(ops);
  if (!check)
    return nullptr;
  ImplicitLocOpBuilder b(ops.front()->getLoc(), ops.front());
  return check->addVersion(check->create(b));
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

namespace {
/// A loop that only moves the next run of some buffers on each trip.
class RunLoop {
public:
  RunLoop(scf::ForOp loop, int64_t most, bool areApart, const Kernel &kernel)
      : loop(loop), most(most), areApart(areApart), kernel(kernel),
        b(loop.getLoc(), loop), rows(b, loop, most) {}

  bool match();
  void rewrite();

private:
  struct Move : RunMove {
    /// If it is under a branch, the condition.
    Value guard;
  };

  bool isFixed(Value value) { return loop.isDefinedOutsideOfLoop(value); }
  bool matchMove(Move move);
  bool matchOp(Operation &op, SmallVectorImpl<Access> &accesses);
  bool maySkipToZeros(WriteOp write, Value guard);

  scf::ForOp loop;
  int64_t most;
  /// Whether arguments are taken not to overlap.
  bool areApart;
  const Kernel &kernel;
  ImplicitLocOpBuilder b;
  TripRows rows;
  SmallVector<Move, 2> moves;
};
} // namespace

/// Whether `value` is the same on each run of `loop`, for all trips of `outer`.
static bool repeats(Value value, scf::ForOp loop, Operation *outer) {
  llvm::SmallSetVector<Value, 16> seen;
  seen.insert(value);
  for (size_t i = 0; i < seen.size(); ++i) {
    if (!isDefinedWithin(seen[i], outer))
      continue;
    if (seen[i] == loop.getInductionVar()) {
      seen.insert_range(loop->getOperands());
      continue;
    }
    Operation *op = seen[i].getDefiningOp();
    if (!op || op->getNumRegions() != 0 || isa<AllocOp>(op))
      return false;
    for (const Access &read : getOwnAccesses(op)) {
      auto check = [&](Operation *other) -> WalkResult {
        return success(
            llvm::none_of(getOwnAccesses(other), [&](const Access &access) {
              return mayDepend(read, access);
            }));
      };
      if (outer->walk(check).wasInterrupted())
        return false;
    }
    seen.insert_range(op->getOperands());
  }
  return true;
}

/// Whether the rows that `write` skips hold zeros or nothing in particular, so
/// that a gather may put zeros there.
bool RunLoop::maySkipToZeros(WriteOp write, Value guard) {
  AllocOp alloc = write.getViewOp().getAlloc();
  for (Operation *op : getAccesses(alloc)) {
    auto other = dyn_cast<WriteOp>(op);
    if (op != write && !isRead(op) &&
        !(other && (matchPattern(other.getValue(), m_Zero()) ||
                    matchPattern(other.getValue(), m_PosZeroFloat()))))
      return false;
  }
  // An earlier run of the loop may have filled them, unless it skipped them
  // too.
  Operation *outer = alloc->getBlock()->findAncestorOpInBlock(*loop);
  SmallVector<Value> rows = {guard, write.getView()};
  llvm::append_range(rows, write.getOrigin());
  auto isSameEachTime = [&](Value v) { return repeats(v, loop, outer); };
  return !alloc.getUnbounded() &&
         (outer == loop || llvm::all_of(rows, isSameEachTime));
}

bool RunLoop::matchMove(Move move) {
  if (!move.setDim(isFixed(move.origin[0])) || !move.canMerge(most, kernel) ||
      !isComputableFrom(getAccessedView(move.local), loop, /*roots=*/{}) ||
      !llvm::all_of(move.getSharedOperands(),
                    [&](Value operand) { return isFixed(operand); }))
    return false;
  if (auto branch = dyn_cast<scf::IfOp>(move.local->getParentOp())) {
    move.guard = branch.getCondition();
    if (!rows.canSpread(move.guard) ||
        (move.isLoad() &&
         !maySkipToZeros(cast<WriteOp>(move.local), move.guard)))
      return false;
  }
  auto advances = [&](Value value, int64_t amount) {
    return isComputableFrom(value, loop, loop.getInductionVar()) &&
           getIncrement(value, loop) == amount;
  };
  if (!advances(move.origin[move.dim], move.run) ||
      (move.left && !advances(move.left, -move.run)) ||
      !rows.canSpread(move.window.getOrigin()[move.getAxis()]))
    return false;
  moves.push_back(move);
  return true;
}

bool RunLoop::matchOp(Operation &op, SmallVectorImpl<Access> &accesses) {
  // A guard around rows. The indices of all trips are loaded, so not around
  // those.
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return branch->getParentOp() == loop && !branch.elseBlock() &&
           !contains<ExtractOp>(branch) &&
           llvm::all_of(branch.thenBlock()->without_terminator(),
                        [&](Operation &inner) {
                          return (isSpeculatable(&inner) ||
                                  !isMemoryEffectFree(&inner)) &&
                                 matchOp(inner, accesses);
                        });
  std::optional<RunMove> move = RunMove::find(&op);
  if (op.getNumRegions() != 0 ||
      (move ? !matchMove({*move, /*guard=*/nullptr})
            : !isa<LoadOp, ReadOp>(op) && !isMemoryEffectFree(&op)))
    return false;
  SmallVector<Access, 2> own = getOwnAccesses(&op);
  for (const Access &access : own)
    if (llvm::any_of(accesses, [&](const Access &other) {
          return mayDepend(other, access, areApart);
        }))
      return false;
  llvm::append_range(accesses, own);
  return true;
}

bool RunLoop::match() {
  SmallVector<Access> accesses;
  return llvm::all_of(loop.getBody()->without_terminator(),
                      [&](Operation &op) { return matchOp(op, accesses); }) &&
         !moves.empty();
}

void RunLoop::rewrite() {
  for (const Move &move : moves) {
    Value indices = rows.spread(move.window.getOrigin()[move.getAxis()]);
    // A run that lies before the matrix loads as zeros, and is not stored.
    if (move.guard)
      indices = Int(b, rows.spread(move.guard)).select(indices, -move.run);
    Int length = rows.getTrips() * move.run;
    Value left = move.left ? rows.atFirstTrip(move.left).get() : nullptr;
    IRMapping none;
    Value view = recompute(b, getAccessedView(move.local), loop, none);
    move.createMerged(b, indices, view, rows.atFirstTrip(move.origin[move.dim]),
                      length, left);
  }
  loop.erase();
}

static void mergeTrips(scf::ForOp loop, const Kernel &kernel) {
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  Facts lower = getFacts(loop.getLowerBound()),
        upper = getFacts(loop.getUpperBound());
  if (!isNormalized(loop) || loop.getNumResults() != 0 || step <= 0 ||
      !lower.isModerate() || !upper.isModerate())
    return;
  int64_t most = llvm::divideCeilSigned(upper.max - lower.min, *step);
  auto merge = [&](scf::ForOp each, bool areApart) {
    RunLoop runs(each, most, areApart, kernel);
    return runs.match() && (runs.rewrite(), true);
  };
  if (most < 2 || merge(loop, /*areApart=*/false) ||
      !RunLoop(loop, most, /*areApart=*/true, kernel).match())
    return;
  if (scf::IfOp branch = addApartVersion(loop.getOperation()))
    merge(cast<scf::ForOp>(branch.thenBlock()->front()), /*areApart=*/true);
}

//===----------------------------------------------------------------------===//
// Trips that are written out
//===----------------------------------------------------------------------===//

/// Whether `next` moves the run after those of `group`, in the same way.
static bool continues(MutableArrayRef<RunMove> group, RunMove &next) {
  RunMove &first = group.front();
  unsigned dim =
      group.size() > 1 ? first.dim : first.origin[0] == next.origin[0];
  auto isAlike = [](Operation *x, Operation *y) {
    return x->getName() == y->getName() &&
           x->getOperandTypes() == y->getOperandTypes() &&
           x->getResultTypes() == y->getResultTypes() &&
           x->getAttrDictionary() == y->getAttrDictionary();
  };
  if (getAccessedView(first.local) != getAccessedView(next.local) ||
      !isAlike(first.global, next.global) ||
      !isAlike(first.local, next.local) ||
      first.isTransposed != next.isTransposed || !first.setDim(dim) ||
      !next.setDim(dim))
    return false;
  int64_t before = std::ssize(group) * first.run;
  return first.getSharedOperands() == next.getSharedOperands() &&
         getDifference(next.origin[dim], first.origin[dim]) == before &&
         (first.left && next.left
              ? getDifference(first.left, next.left) == before
              : !first.left && !next.left);
}

static Operation *findStart(ArrayRef<RunMove> group) {
  Operation *start = group.front().global;
  for (const RunMove &move : group)
    for (Operation *op : {move.global, move.local})
      start = op->isBeforeInBlock(start) ? op : start;
  return start;
}

/// Whether all of `group` may wait for the end of its last move.
static bool canDelay(ArrayRef<RunMove> group, bool areApart) {
  SmallPtrSet<Operation *, 16> members;
  for (const RunMove &move : group)
    members.insert({move.global, move.local});
  // One access of each kind stands for the others, which share its target.
  SmallVector<Access> delayed = getOwnAccesses(group.front().global);
  for (Access &access : delayed)
    access.target = group.front().window.getBase();
  llvm::append_range(delayed, getOwnAccesses(group.front().local));
  auto check = [&](Operation *op) -> WalkResult {
    return success(members.contains(op) ||
                   llvm::none_of(getOwnAccesses(op), [&](const Access &other) {
                     return llvm::any_of(delayed, [&](const Access &access) {
                       return mayDepend(access, other, areApart);
                     });
                   }));
  };
  for (Operation *op = findStart(group); op != group.back().getSink();
       op = op->getNextNode())
    if (op->walk(check).wasInterrupted())
      return false;
  return true;
}

static void mergeGroup(ArrayRef<RunMove> group) {
  int64_t count = std::ssize(group);
  const RunMove &first = group.front();
  ImplicitLocOpBuilder b(first.global->getLoc(), group.back().getSink());
  auto type = RankedTensorType::get({1, count}, b.getI64Type());
  Int numbers(b, IotaOp::create(b, type.clone(b.getI32Type()), 1));
  Value indices;
  for (auto [number, move] : llvm::enumerate(group)) {
    Int index(b, move.window.getOrigin()[move.getAxis()]);
    Value row = SplatOp::create(b, type, index.cast(b.getI64Type()));
    indices = indices ? numbers.eq(number).select(row, indices) : row;
  }
  first.createMerged(b, indices, getAccessedView(first.local),
                     Int(b, first.origin[first.dim]),
                     Int::index(b, count * first.run), first.left);
  for (const RunMove &move : group)
    move.getSink()->erase();
}

using Group = SmallVector<RunMove, 0>;

/// The groups that would merge, if nothing came between their moves.
static SmallVector<Group> findGroups(Block &block, const Kernel &kernel) {
  SmallVector<Group> groups;
  DenseMap<Operation *, size_t> latest;
  for (Operation &op : block) {
    std::optional<RunMove> move = RunMove::find(&op);
    if (!move)
      continue;
    auto [entry, isNew] =
        latest.try_emplace(getAccessedView(move->local).getAlloc());
    if (isNew || !continues(groups[entry->second], *move)) {
      entry->second = groups.size();
      groups.emplace_back();
    }
    groups[entry->second].push_back(*move);
  }
  // Fewer or longer runs are as fast on their own.
  constexpr int64_t kFewestRuns = 4, kLongestRun = 16;
  llvm::erase_if(groups, [&](const Group &group) {
    return std::ssize(group) < kFewestRuns || group[0].run > kLongestRun ||
           !group[0].canMerge(std::ssize(group), kernel);
  });
  return groups;
}

/// Returns the groups that are left.
static SmallVector<Group> mergeGroups(Block &block, bool areApart,
                                      const Kernel &kernel) {
  SmallVector<Group> left;
  for (const Group &group : findGroups(block, kernel)) {
    if (canDelay(group, areApart))
      mergeGroup(group);
    else
      left.push_back(group);
  }
  return left;
}

/// The ops of the groups that only arguments keep from merging, and those in
/// between. What needs none of them moves ahead, where a check can use it.
static SmallVector<Operation *> isolateOpenGroups(ArrayRef<Group> groups) {
  Operation *start = nullptr, *end = nullptr;
  for (const Group &group : groups) {
    if (!canDelay(group, /*areApart=*/true))
      continue;
    if (Operation *own = findStart(group);
        !start || own->isBeforeInBlock(start))
      start = own;
    if (Operation *own = group.back().getSink();
        !end || end->isBeforeInBlock(own))
      end = own;
  }
  if (!start)
    return {};
  llvm::SetVector<Operation *> ops;
  for (Operation &op : llvm::make_early_inc_range(llvm::make_range(
           start->getIterator(), std::next(end->getIterator())))) {
    if (op.getNumRegions() != 0)
      return {};
    if (isPure(&op) && llvm::none_of(op.getOperands(), [&](Value operand) {
          return ops.contains(operand.getDefiningOp());
        }))
      op.moveBefore(start);
    else
      ops.insert(&op);
  }
  // No branch can yield these.
  if (llvm::any_of(getEscapingValues(ops.getArrayRef()), [](Value value) {
        return isa<BufferType, ViewType, WindowType>(value.getType());
      }))
    return {};
  return ops.takeVector();
}

static void mergeWrittenOut(Block &block, const Kernel &kernel) {
  SmallVector<Operation *> ops =
      isolateOpenGroups(mergeGroups(block, /*areApart=*/false, kernel));
  if (scf::IfOp branch = ops.empty() ? nullptr : addApartVersion(ops))
    mergeGroups(*branch.thenBlock(), /*areApart=*/true, kernel);
}

//===----------------------------------------------------------------------===//
// Pass
//===----------------------------------------------------------------------===//

/// Whether a window picks by what `load` gives, as it is or changed element by
/// element.
static bool loadsIndices(LoadOp load) {
  llvm::SmallSetVector<Operation *, 8> users(llvm::from_range,
                                             load->getUsers());
  for (size_t i = 0; i < users.size(); ++i)
    if (users[i]->hasTrait<OpTrait::Elementwise>())
      users.insert_range(users[i]->getUsers());
  return llvm::any_of(users, llvm::IsaPred<WindowOp>);
}

/// Such a load takes a few registers at most, for as long as the loop runs.
/// Indices may take more, since the addresses that they give then move out too.
static void hoistIfFixed(LoadOp load) {
  auto loop = dyn_cast<scf::ForOp>(load->getParentOp());
  if (!loop || !isNormalized(loop) ||
      load.getType().getNumElements() >
          (loadsIndices(load) ? 16 : 4) * kWaveSize ||
      !isComputableFrom(load.getWindow(), loop, /*roots=*/{}) ||
      !llvm::all_of(load->getUsers(),
                    [](Operation *user) { return !isa<WriteOp>(user); }))
    return;
  Access read = {load, /*isWrite=*/false, load.getWindow()};
  if (llvm::any_of(getGlobalAccesses(loop),
                   [&](const Access &other) { return mayDepend(read, other); }))
    return;

  ImplicitLocOpBuilder b(load.getLoc(), loop);
  IRMapping mapping;
  Operation *source =
      recompute(b, load.getWindow(), loop, mapping).getDefiningOp();
  Int runs = createHasTrip(b, loop, loop.getLowerBound(), /*ahead=*/0);
  Value width = runs.select(cast<WindowOp>(source).getWidth(), 0);
  auto window = cast<WindowOp>(b.clone(*source));
  window.getWidthMutable().set(width);
  load.getWindowMutable().set(window);
  load->moveBefore(loop);
}

static LogicalResult formGathers(Kernel &kernel) {
  for (scf::ForOp loop : kernel.collect<scf::ForOp>())
    mergeTrips(loop, kernel);
  kernel.function->walk([&](Block *block) { mergeWrittenOut(*block, kernel); });
  for (LoadOp load : kernel.collect<LoadOp>())
    hoistIfFixed(load);
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_FORMGATHERS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct FormGathersPass final : ptogpu::impl::FormGathersBase<FormGathersPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Structure, formGathers)))
      signalPassFailure();
  }
};
} // namespace
