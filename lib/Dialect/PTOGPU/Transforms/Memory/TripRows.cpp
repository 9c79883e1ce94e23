//===- TripRows.cpp - A scalar on all trips of a loop at once -------------===//

#include "TripRows.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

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

bool TripRows::canSpreadAccess(Operation *access) {
  if (auto load = dyn_cast_if_present<LoadOp>(access)) {
    WindowOp window = load.getWindowOp();
    return !window.getIndices() && isFixed(window.getBase()) &&
           llvm::all_of(
               llvm::concat<Value>(window.getShape(), window.getExtent()),
               [](Value v) { return isOneInteger(v); }) &&
           startsAtCorner(window) &&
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

bool TripRows::canSpread(Value value, unsigned depth) {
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

Int TripRows::getTrips() {
  if (!tripCount)
    tripCount = createTripCount(b, loop).min(most);
  return {b, tripCount};
}

Int TripRows::atFirstTrip(Value value) {
  return {b, recomputeFirst(b, value, loop)};
}

Value TripRows::spreadAccess(Operation *access) {
  auto type = cast<RankedTensorType>(access->getResult(0).getType());
  type = type.clone({1, most});
  Value zero = Int::index(b, 0), one = Int::index(b, 1);
  Int trips = getTrips();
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

Value TripRows::spread(Value value) {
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
