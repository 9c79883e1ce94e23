//===- StoreGroup.cpp - Stores that may be joined -------------------------===//

#include "StoreGroup.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ptogpu;
using namespace mlir::ptogpu::upstream;

/// Sums of a few products of a row and a column below these cannot overflow.
static constexpr uint64_t kRowLimit = uint64_t{1} << 22;
static constexpr uint64_t kColumnLimit = uint64_t{1} << 36;

//===----------------------------------------------------------------------===//
// Steps
//===----------------------------------------------------------------------===//

bool upstream::isMask(Operation *op, LaneAnalysis &lanes) {
  auto branch = dyn_cast<scf::IfOp>(op);
  return branch && branch.getNumResults() == 0 &&
         llvm::all_of(*branch.thenBlock(),
                      [&](Operation &nested) {
                        return isMask(&nested, lanes) ||
                               Access::match(&nested) ||
                               (nested.getNumRegions() == 0 &&
                                isMemoryEffectFree(&nested));
                      }) &&
         (!branch.elseBlock() || lanes.getVaryingBits(branch.getCondition()));
}

static void addSteps(Step step, SmallVectorImpl<Step> &steps) {
  auto branch = dyn_cast<scf::IfOp>(step.op);
  if (!branch) {
    if (isa<LoopLikeOpInterface>(step.op) || !isMemoryEffectFree(step.op))
      steps.push_back(step);
    return;
  }
  step.branches.push_back(branch);
  for (Region &region : branch->getRegions()) {
    if (&region == &branch.getElseRegion())
      step.elses.push_back(branch);
    for (Operation &op : region.getOps())
      addSteps({&op, step.top, step.branches, step.elses}, steps);
  }
}

SmallVector<Step> upstream::listSteps(Block &block) {
  SmallVector<Step> steps;
  for (Operation &op : block)
    addSteps({&op, &op}, steps);
  return steps;
}

//===----------------------------------------------------------------------===//
// Groups
//===----------------------------------------------------------------------===//

namespace {
/// The functions that return a `StringRef` return the proof that failed, or
/// nothing.
class GroupBuilder {
public:
  GroupBuilder(LaneAnalysis &analysis, Operation *front)
      : analysis(analysis), available(analysis, front) {}

  StringRef start(const Step &step, const Access &access);
  StringRef advance(const Step &step, const Access &access, bool mayJoin);
  StringRef finish();

  StoreGroup group;

private:
  std::optional<Coord> findCoord(const Polynomial &distance);
  StringRef setApart(const Access &access);
  StringRef assumeUnmasked(const Step &step, const Access &access,
                           Guard &guard);
  bool overlaps(ArrayRef<Coord> coords, bool isStored);
  void assumeRowsApart();

  LaneAnalysis &analysis;
  Availability available;
  Value root;
  /// What the lanes that are no copies of one another add to a coordinate.
  SmallVector<Coord> laneCoords;
  DenseSet<std::pair<int64_t, int64_t>> written;
  SmallVector<Extent> extents;
  bool hasAllExtents = true;
  /// What is needed to pass the accesses since the last store, and where all
  /// accesses of this array lie. The first `numTouched` are up to that store.
  Guard pending;
  SmallVector<Coord> touched;
  size_t numTouched = 0;
};
} // namespace

/// The first distance that is not a constant sets the pitch.
std::optional<Coord> GroupBuilder::findCoord(const Polynomial &distance) {
  if (!distance.hasConstantCoefficients())
    return std::nullopt;
  Coord coord = {0, distance.getCoefficient()[0]};
  if (Polynomial rows = distance.getTermsWithAtoms(); rows != 0) {
    int64_t count = rows.getContent();
    if (count <= 0 || analysis.getOpaqueBits(rows))
      return std::nullopt;
    coord[0] = rows.getTerms().begin()->second[0] < 0 ? -count : count;
    Polynomial pitch = rows.map([&](int64_t x) { return x / coord[0]; });
    if (group.pitch == 0 && available.has(pitch))
      group.pitch = pitch;
    if (group.pitch != pitch)
      return std::nullopt;
  }
  if (llvm::AbsoluteValue(coord[0]) >= kRowLimit ||
      llvm::AbsoluteValue(coord[1]) >= kColumnLimit)
    return std::nullopt;
  return coord;
}

/// Whether any lane has one of `coords` where the group has already stored.
/// With `isStored` they are added, and count against one another too.
bool GroupBuilder::overlaps(ArrayRef<Coord> coords, bool isStored) {
  for (Coord coord : coords)
    for (Coord lane : laneCoords) {
      std::pair cell(coord[0] + lane[0], coord[1] + lane[1]);
      if (isStored ? !written.insert(cell).second : written.contains(cell))
        return true;
    }
  return false;
}

StringRef GroupBuilder::assumeUnmasked(const Step &step, const Access &access,
                                       Guard &guard) {
  if (!step.elses.empty() || !llvm::all_of(step.branches, [&](Operation *op) {
        return isMask(op, analysis);
      }))
    return "not all lanes of a wave are known to reach the store together";
  for (scf::IfOp branch : step.branches)
    analysis.assume({branch.getCondition(), 0}, true, guard.conditions);
  access.assumeWhole(analysis, guard.conditions);
  return {};
}

StringRef GroupBuilder::start(const Step &step, const Access &access) {
  Conditions ofAddress;
  std::optional<Addresses> addresses =
      access.findAddresses(analysis, ofAddress);
  if (!addresses)
    return "only whole bytes of a strided memref can be joined";
  root = findRoot(access.memref);
  group.base = addresses->base;
  group.origin = addresses->offsets.front();
  group.isNontemporal = access.isNontemporal;
  group.opaqueBits = analysis.getOpaqueBits(group.origin) |
                     analysis.getVaryingBits(group.base);
  Digits distinct;
  for (unsigned bit = 0; bit < kLaneBits; ++bit) {
    std::optional<Polynomial> step = group.origin.getStep(bit);
    std::optional<Coord> stride = step ? findCoord(*step) : std::nullopt;
    if (!stride)
      return "its address is not a sum of multiples of the lane's bits";
    group.arrangement.lanes.push_back({*stride});
    if (!group.arrangement.lanes.back().makesCopies())
      distinct.push_back({*stride});
  }
  for (int64_t lane = 0; lane < countIndices(distinct); ++lane)
    laneCoords.push_back(getCoord(distinct, lane));
  return advance(step, access, /*mayJoin=*/true);
}

/// Lets the stores so far pass an access under another name.
StringRef GroupBuilder::setApart(const Access &access) {
  if (areApart(root, findRoot(access.memref)))
    return {};
  std::optional<Extent> other = access.findExtent();
  Guard guard;
  for (Extent extent : other ? ArrayRef(extents) : ArrayRef<Extent>())
    guard.apart.insert({extent, *other});
  if (!other || !hasAllExtents || !available.has(guard))
    return "an access that may touch the same array lies between the stores";
  pending.append(guard);
  return {};
}

StringRef GroupBuilder::advance(const Step &step, const Access &access,
                                bool mayJoin) {
  if (findRoot(access.memref) != root)
    return setApart(access);

  Guard guard;
  bool isJoined = mayJoin && access.isNarrowStore() &&
                  access.isNontemporal == group.isNontemporal;
  if (isJoined)
    if (StringRef failed = assumeUnmasked(step, access, guard); !failed.empty())
      return failed;
  std::optional<Addresses> addresses =
      access.findAddresses(analysis, guard.conditions);
  StringRef unknown =
      isJoined
          ? "the distance between the stores is not the same in all lanes, "
            "or has more than one unknown stride"
          : "an access that may touch the same bytes lies between the "
            "stores";
  if (!addresses || addresses->base != group.base)
    return unknown;
  SmallVector<Coord> coords;
  for (const Polynomial &offset : addresses->offsets) {
    std::optional<Coord> coord = findCoord(offset - group.origin);
    if (!coord)
      return unknown;
    coords.push_back(*coord);
  }
  if (!llvm::all_of(guard.conditions, [&](const Condition *condition) {
        return analysis.canHold(*condition);
      }))
    return "a mask always turns some lane off";
  if (!available.has(guard))
    return "a mask or index cannot be computed before the first store";
  if (overlaps(coords, isJoined))
    return isJoined ? "some byte is stored twice"
                    : "an access of the same bytes lies between the stores";

  pending.append(guard);
  llvm::append_range(touched, coords);
  if (!isJoined)
    return {};
  group.guard.append(std::exchange(pending, {}));
  numTouched = touched.size();
  group.stores.push_back(step);
  llvm::append_range(group.arrangement.coords, coords);
  for (int64_t i : llvm::seq<int64_t>(coords.size()))
    group.elements.push_back(findOrigin({access.value, i}));
  std::optional<Extent> extent = access.findExtent();
  hasAllExtents &= extent.has_value();
  if (extent && !llvm::is_contained(extents, *extent))
    extents.push_back(*extent);
  return {};
}

/// Different coordinates are different bytes only if rows do not overlap.
void GroupBuilder::assumeRowsApart() {
  ArrayRef<Coord> coords = ArrayRef(touched).take_front(numTouched);
  auto all = llvm::concat<const Coord>(coords, ArrayRef(laneCoords));
  int64_t rowStep = 0;
  for (Coord coord : all)
    rowStep = std::gcd(rowStep, coord[0]);
  if (rowStep == 0)
    return;

  // With a pitch such as `n + 8`, each row adds a constant to its columns.
  auto getLeastPitch = [&](int64_t padding) {
    int64_t width = 1;
    for (ArrayRef<Coord> part : {coords, ArrayRef(laneCoords)}) {
      auto columns = llvm::map_to_vector(part, [&](Coord coord) {
        return coord[1] - coord[0] / rowStep * padding;
      });
      width += *llvm::max_element(columns) - *llvm::min_element(columns);
    }
    return width - padding;
  };
  int64_t least = getLeastPitch(0);
  llvm::SmallDenseSet<int64_t> paddings;
  for (Coord coord : all)
    if (coord[0] == rowStep && paddings.insert(coord[1]).second)
      least = std::min(least, getLeastPitch(coord[1]));
  analysis.assumeNotNegative(group.pitch * rowStep - least,
                             group.guard.conditions);
}

StringRef GroupBuilder::finish() {
  assumeRowsApart();
  auto getOffset = [&](Coord coord) {
    return group.origin + group.pitch * coord[0] + coord[1];
  };
  ArrayRef<Coord> coords = group.arrangement.coords;
  Guard guard;
  if (failed(assumeInBuffer(group.base, getOffset(*llvm::min_element(coords)),
                            getOffset(*llvm::max_element(coords)), analysis,
                            guard.conditions)) ||
      !available.has(guard))
    return "the bound of its buffer descriptor cannot be tested";
  group.guard.append(guard);
  return {};
}

StoreGroup StoreGroup::collect(ArrayRef<Step> steps, Operation *front,
                               const DenseSet<Operation *> &taken,
                               LaneAnalysis &analysis) {
  GroupBuilder builder(analysis, front);
  StoreGroup &group = builder.group;
  // The guard has all lanes take the first side of these.
  DenseSet<Operation *> assumed;
  for (const Step &step : steps) {
    if (llvm::any_of(step.elses,
                     [&](Operation *op) { return assumed.contains(op); }))
      continue;
    if (std::optional<Access> access = Access::match(step.op); !access)
      group.reason = "an op with other effects lies between the stores";
    else if (&step == steps.begin())
      group.reason = builder.start(step, *access);
    else
      group.reason = builder.advance(step, *access, !taken.contains(step.op));
    if (!group.reason.empty()) {
      group.obstacle = step.op;
      break;
    }
    assumed.insert_range(group.stores.back().branches);
  }
  if (group.stores.empty())
    return group;
  // The new addresses are built at the last store.
  StringRef failed = builder.finish();
  if (failed.empty() &&
      !Availability(analysis, group.stores.back().op).has(group.origin))
    failed = "its address cannot be rebuilt";
  if (!failed.empty()) {
    group.obstacle = steps.front().op;
    group.reason = failed;
    group.elements.clear();
  }
  return group;
}

Polynomial StoreGroup::getOffset(Coord coord, ArrayRef<Digit> lanes,
                                 size_t threads) const {
  auto getShift = [&](unsigned dim) {
    return ThreadTable(threads, [&](int64_t thread) {
      int64_t lane = thread % kWaveSize;
      return coord[dim] + getCoord(lanes, lane)[dim] -
             getCoord(arrangement.lanes, lane)[dim];
    });
  };
  return origin + pitch * getShift(0) + getShift(1);
}
