//===- FormGathers.cpp - One load for a loop of row loads -----------------===//
//
//   for i in 0..32:                        at = load(rows[0..32])
//     row = load(rows[i])            =>    x = load(a, picking rows by at)
//     write(load(a[row]), tile[i])         write(x, tile)
//
// The loop would wait for memory twice on each trip.
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/AccessPlans.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
/// A write of the next `run` rows or columns that a trip has loaded.
struct Fill {
  WriteOp write;
  LoadOp load;
  bool isTransposed;
  /// The dimension of the view along which it moves on.
  unsigned dim;
  int64_t run;
  /// If the write is under a branch, its condition.
  Value guard;
  /// If the last runs are cut short, what is left from a trip's on.
  Value left;
};

class Gather {
public:
  explicit Gather(scf::ForOp loop) : loop(loop), b(loop.getLoc(), loop) {}

  bool match();
  void rewrite();

private:
  bool isFixed(Value value) { return loop.isDefinedOutsideOfLoop(value); }
  bool matchFill(WriteOp write);
  bool matchOp(Operation &op, SmallVectorImpl<Access> &accesses);
  bool maySkipToZeros(WriteOp write, Value guard);
  bool canSpread(Value value, unsigned depth = 0);
  bool canSpreadAccess(Operation *access);
  Int atFirstTrip(Value value);
  Value spread(Value value);
  Value spreadAccess(Operation *access);
  void rewrite(Fill fill);

  scf::ForOp loop;
  ImplicitLocOpBuilder b;
  /// The most trips, and the trips.
  int64_t most = 0;
  Int trips;
  SmallVector<Fill> fills;
  /// For a scalar, a row of what it is on each trip.
  DenseMap<Value, Value> rows;
  DenseSet<Value> spreadable;
};
} // namespace

/// What each trip adds to `offset` at most, if that stops at a fixed limit, as
/// the place in a table of pages does at the last page.
static std::optional<int64_t> getClampedIncrement(Value offset,
                                                  scf::ForOp loop) {
  auto moving =
      llvm::filter_to_vector(LinearForm::of(offset).terms, [&](auto term) {
        return !loop.isDefinedOutsideOfLoop(term.first);
      });
  auto min = moving.size() == 1 && moving[0].second == 1
                 ? moving[0].first.getDefiningOp<arith::MinSIOp>()
                 : nullptr;
  if (!min)
    return std::nullopt;
  int64_t lhs = getIncrement(min.getLhs(), loop).value_or(-1),
          rhs = getIncrement(min.getRhs(), loop).value_or(-1);
  return std::min(lhs, rhs) == 0 ? std::optional(lhs + rhs) : std::nullopt;
}

/// What is left to load, if `extent` is that cut to a run, and each trip takes
/// one.
static Value findLeft(Value extent, int64_t run, scf::ForOp loop) {
  while (
      isa_and_present<arith::MinSIOp, arith::MaxSIOp>(extent.getDefiningOp())) {
    Operation *op = extent.getDefiningOp();
    if (getConstantIntValue(op->getOperand(1)) !=
        (isa<arith::MinSIOp>(op) ? run : 0))
      return nullptr;
    extent = op->getOperand(0);
  }
  return isComputableFrom(extent, loop, loop.getInductionVar()) &&
                 getIncrement(extent, loop) == -run
             ? extent
             : nullptr;
}

bool Gather::canSpreadAccess(Operation *access) {
  if (auto load = dyn_cast_if_present<LoadOp>(access)) {
    WindowOp window = load.getWindowOp();
    return !window.getIndices() && isFixed(window.getBase()) &&
           llvm::all_of(
               llvm::concat<Value>(window.getShape(), window.getExtent()),
               [](Value v) { return isOneInteger(v); }) &&
           llvm::all_of(window.getOrigin(),
                        [](Value v) { return isZeroInteger(v); }) &&
           isComputableFrom(window.getOffset(), loop, loop.getInductionVar()) &&
           (getIncrement(window.getOffset(), loop) ||
            (getClampedIncrement(window.getOffset(), loop) &&
             canSpread(window.getOffset())));
  }
  auto read = dyn_cast_if_present<ReadOp>(access);
  return read && isFixed(read.getView()) && !read.getViewOp().getFold() &&
         isFixed(read.getOrigin()[0]) &&
         isComputableFrom(read.getOrigin()[1], loop, loop.getInductionVar()) &&
         getIncrement(read.getOrigin()[1], loop) == 1;
}

bool Gather::canSpread(Value value, unsigned depth) {
  constexpr unsigned kMaxDepth = 32;
  if (!isTrackedInteger(value.getType()) || depth > kMaxDepth)
    return false;
  if (isFixed(value) || value == loop.getInductionVar() ||
      spreadable.contains(value))
    return true;
  Operation *op = value.getDefiningOp();
  if (isa<ExtractOp>(op))
    return canSpreadAccess(op->getOperand(0).getDefiningOp());
  // Indices of trips that do not exist must not become divisors.
  return isa<arith::ArithDialect>(op->getDialect()) &&
         op->hasTrait<OpTrait::Elementwise>() && op->getNumResults() == 1 &&
         (isSpeculatable(op) || isFixed(op->getOperands().back())) &&
         llvm::all_of(op->getOperands(),
                      [&](Value v) { return canSpread(v, depth + 1); }) &&
         spreadable.insert(value).second;
}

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
bool Gather::maySkipToZeros(WriteOp write, Value guard) {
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

bool Gather::matchFill(WriteOp write) {
  auto transpose = write.getValue().getDefiningOp<TransposeOp>();
  Value loaded = transpose ? transpose.getSource() : write.getValue();
  Fill fill = {write, loaded.getDefiningOp<LoadOp>(), bool(transpose),
               isFixed(write.getOrigin()[0])};
  if (!fill.load || fill.load->getBlock() != write->getBlock() ||
      write.getMask() || !isComputableFrom(write.getView(), loop, /*roots=*/{}))
    return false;
  if (auto branch = dyn_cast<scf::IfOp>(write->getParentOp())) {
    fill.guard = branch.getCondition();
    if (!canSpread(fill.guard) || !maySkipToZeros(write, fill.guard))
      return false;
  }
  unsigned dim = fill.dim, axis = dim ^ fill.isTransposed;
  fill.run = getShape(write.getValue())[dim];
  Value place = write.getOrigin()[dim];
  if (!isComputableFrom(place, loop, loop.getInductionVar()) ||
      getIncrement(place, loop) != fill.run ||
      getDifference(write.getBound()[dim], place) != fill.run ||
      !isFixed(write.getOrigin()[1 - dim]) ||
      !isFixed(write.getBound()[1 - dim]) ||
      most > write.getView().getType().getShape()[dim] / fill.run)
    return false;

  WindowOp window = fill.load.getWindowOp();
  Value extent = window.getExtent()[axis];
  if (window.getIndices() || !canSpread(window.getOrigin()[axis]) ||
      (getFacts(extent).min < fill.run &&
       !(fill.left = findLeft(extent, fill.run, loop))))
    return false;
  // Each row would be one element of a load.
  if (axis == 1 && getElementBits(loaded) < 8)
    return false;
  for (OpOperand &operand : window->getOpOperands())
    if (&operand != &window.getOriginMutable()[axis] &&
        &operand != &window.getExtentMutable()[axis] && !isFixed(operand.get()))
      return false;
  fills.push_back(fill);
  return true;
}

bool Gather::matchOp(Operation &op, SmallVectorImpl<Access> &accesses) {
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
  auto write = dyn_cast<WriteOp>(op);
  if (op.getNumRegions() != 0 ||
      (write ? !matchFill(write)
             : !isa<LoadOp, ReadOp>(op) && !isMemoryEffectFree(&op)))
    return false;
  for (const Access &access : getOwnAccesses(&op)) {
    if (llvm::any_of(accesses, [&](const Access &other) {
          return mayDepend(other, access);
        }))
      return false;
    accesses.push_back(access);
  }
  return true;
}

bool Gather::match() {
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  Facts lower = getFacts(loop.getLowerBound()),
        upper = getFacts(loop.getUpperBound());
  if (!isNormalized(loop) || loop.getNumResults() != 0 || step <= 0 ||
      !lower.isModerate() || !upper.isModerate())
    return false;
  most = llvm::divideCeilSigned(upper.max - lower.min, *step);
  if (most < 2)
    return false;

  SmallVector<Access> accesses;
  return llvm::all_of(loop.getBody()->without_terminator(),
                      [&](Operation &op) { return matchOp(op, accesses); }) &&
         !fills.empty();
}

Int Gather::atFirstTrip(Value value) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), loop.getLowerBound());
  return {b, recompute(b, value, loop, mapping)};
}

Value Gather::spreadAccess(Operation *access) {
  auto type = cast<RankedTensorType>(access->getResult(0).getType());
  type = type.clone({1, most});
  Value zero = Int::index(b, 0), one = Int::index(b, 1);
  if (auto read = dyn_cast<ReadOp>(access)) {
    Int first = atFirstTrip(read.getOrigin()[1]);
    return ReadOp::create(b, type, read.getView(),
                          ValueRange{read.getOrigin()[0], first},
                          ValueRange{read.getBound()[0], first + trips},
                          /*overhang=*/true);
  }
  WindowOp scalar = getAccessedWindow(access);
  Int first = atFirstTrip(scalar.getOffset());
  auto createRow = [&](Value length, int64_t stride) {
    return WindowOp::create(b, scalar.getBase(), first, ValueRange{one, length},
                            ValueRange{zero, Int::index(b, stride)},
                            ValueRange{zero, zero}, ValueRange{one, trips});
  };
  WindowOp window;
  if (std::optional<int64_t> stride = getIncrement(scalar.getOffset(), loop)) {
    window = createRow(trips, *stride);
  } else {
    Int steps = Int(b, spread(scalar.getOffset())) - spread(first);
    int64_t reach = (most - 1) * *getClampedIncrement(scalar.getOffset(), loop);
    window = createRow(Int::index(b, reach + 1), 1);
    window.pick(steps, /*axis=*/1, /*run=*/1);
  }
  return LoadOp::create(b, access->getLoc(), type, window);
}

Value Gather::spread(Value value) {
  if (Value known = rows.lookup(value))
    return known;
  // Tiles hold no `index`.
  Type element = value.getType().isIndex() ? b.getI64Type() : value.getType();
  auto type = RankedTensorType::get({1, most}, element);
  Operation *op = value.getDefiningOp();
  Value row;
  if (isFixed(value)) {
    std::optional<int64_t> constant = getConstantIntValue(value);
    row = constant ? createInteger(b, type, *constant)
                   : SplatOp::create(b, type, Int(b, value).cast(element));
  } else if (!op) {
    Int number(b, IotaOp::create(b, type.clone(b.getI32Type()), 1));
    row = number.cast(element) * spread(loop.getStep()) +
          spread(loop.getLowerBound());
  } else if (isa<ExtractOp>(op)) {
    row = spreadAccess(op->getOperand(0).getDefiningOp());
  } else if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op)) {
    row = Int(b, spread(op->getOperand(0)))
              .cast(element, isa<arith::IndexCastOp>(op));
  } else {
    // Flags are left out, as they need not hold on trips that do not exist.
    OperationState state(op->getLoc(), op->getName());
    for (Value operand : op->getOperands())
      state.addOperands(spread(operand));
    state.addTypes(type);
    Operation *made = b.create(state);
    if (auto compare = dyn_cast<arith::CmpIOp>(op))
      cast<arith::CmpIOp>(made).setPredicate(compare.getPredicate());
    row = made->getResult(0);
  }
  return rows[value] = row;
}

void Gather::rewrite(Fill fill) {
  unsigned dim = fill.dim, axis = dim ^ fill.isTransposed;
  WindowOp old = fill.load.getWindowOp();
  Value indices = spread(old.getOrigin()[axis]);
  // A run that lies before the matrix loads as zeros.
  if (fill.guard)
    indices = Int(b, spread(fill.guard)).select(indices, -fill.run);
  b.setLoc(fill.load.getLoc());
  Int length = trips * fill.run;
  SmallVector<Value, 2> origin = old.getOrigin(), extent = old.getExtent();
  origin[axis] = Int::index(b, 0);
  extent[axis] = fill.left ? atFirstTrip(fill.left).clamp(0, length) : length;
  auto window =
      WindowOp::create(b, old.getBase(), old.getOffset(), old.getShape(),
                       old.getStrides(), origin, extent);
  window.pick(indices, axis, fill.run);

  Coord shape = getShape(fill.load);
  shape[axis] *= most;
  Value tile = LoadOp::create(b, fill.load.getType().clone(shape), window);
  if (fill.isTransposed)
    tile = TransposeOp::create(b, tile);
  SmallVector<Value, 2> place = fill.write.getOrigin(),
                        bound = fill.write.getBound();
  place[dim] = atFirstTrip(place[dim]);
  bound[dim] = length + place[dim];
  IRMapping none;
  WriteOp::create(b, tile, recompute(b, fill.write.getView(), loop, none),
                  place, bound,
                  /*mask=*/nullptr);
}

void Gather::rewrite() {
  Int span = (Int(b, loop.getUpperBound()) - loop.getLowerBound()).max(0);
  int64_t step = *getConstantIntValue(loop.getStep());
  trips = ((span + (step - 1)) / step).min(most);
  for (const Fill &fill : fills)
    rewrite(fill);
  loop.erase();
}

/// Such a load takes a few registers at most, for as long as the loop runs.
static void hoistIfFixed(LoadOp load) {
  constexpr int64_t kMaxElements = 4 * kWaveSize;
  auto loop = dyn_cast<scf::ForOp>(load->getParentOp());
  if (!loop || !isNormalized(loop) ||
      load.getType().getNumElements() > kMaxElements ||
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
    if (Gather gather(loop); gather.match())
      gather.rewrite();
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
