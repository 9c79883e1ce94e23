//===- AssignStages.cpp - Decide how far each load runs ahead -------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/Bands.h"
#include "Dialect/PTOGPU/Analysis/LdsPlan.h"
#include "Dialect/PTOGPU/Analysis/TripCost.h"

#include <map>

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
/// The loads of one kind in a loop, which share a stage.
struct Group {
  SmallVector<Operation *> ops;
  /// In trips.
  int64_t lead = 0;
};

class StageAssignment {
public:
  StageAssignment(Kernel &kernel, Operation *loop, Rings &rings)
      : kernel(kernel), loop(loop), rings(rings) {}

  void decide();
  void record();
  void explain();

private:
  int64_t chooseCopyLead();
  Rings withSlots(int64_t slots) const;
  int64_t countResident(int64_t slots) const;
  bool canCount(const TripCost &cost) const;
  int64_t chooseSlots(const TripCost &cost);
  void chooseBands(int64_t slots);
  std::multimap<int64_t, Operation *> sortByReadRegisters() const;
  bool refillSingleSlots();
  void chooseRefills(const TripCost &cost);
  bool chooseEarlyProduct(const TripCost &cost);
  int64_t chooseLoadLead();
  int64_t getStages() const {
    return std::max({copies.lead, refills.lead, factors.lead, loads.lead,
                     addresses.lead}) +
           1;
  }

  Kernel &kernel;
  Operation *loop;
  /// Of the loops that are decided.
  Rings &rings;
  /// `addresses` are the loads that windows of the others follow from.
  Group copies, refills, loads, addresses;
  /// A product that runs a trip ahead, and the copies of its factors.
  Group product, factors;
  /// The copies that are in bands, and those of them that have no room to run
  /// as far ahead as the others.
  llvm::SmallMapVector<Operation *, int64_t, 4> bands;
  Group lateBands;
  bool isEager = false, isCounted = false;
  /// Each with the loop or the load that it stops.
  SmallVector<std::pair<Operation *, Obstacle>> obstacles;
};
} // namespace

/// The rings, if the copies get so many slots. Refills have one for each trip
/// that they run ahead.
Rings StageAssignment::withSlots(int64_t slots) const {
  Rings all = rings;
  for (auto [group, count] :
       {std::pair(&copies, slots), std::pair(&refills, refills.lead)})
    for (Operation *copy : group->ops)
      all[getAccessedView(copy).getAlloc()] = {loop, count};
  return all;
}

int64_t StageAssignment::countResident(int64_t slots) const {
  return LdsPlan::get(kernel, withSlots(slots))
      .countResidentWorkgroups(kernel.chip);
}

int64_t StageAssignment::chooseCopyLead() {
  if (countResident(2) == 0)
    return refillSingleSlots() ? 1 : 0;
  TripCost cost = TripCost::get(cast<scf::ForOp>(loop), copies.ops, kernel);
  if (Rings twoEach = withSlots(2); chooseEarlyProduct(cost)) {
    rings = twoEach;
    return 1;
  }
  int64_t slots = chooseSlots(cost);
  rings = withSlots(slots);
  // With two, memory would idle while a trip waits for its own copies.
  isEager = slots == 2 && refills.ops.empty() && cost.isBoundByCopies(kernel);
  if (canCount(cost))
    chooseBands(slots);
  isCounted = canCount(cost) && !isEager &&
              (slots > 2 || !refills.ops.empty() || !bands.empty());
  return slots - 1;
}

bool StageAssignment::canCount(const TripCost &cost) const {
  return cost.products != 0 && cost.isAllDirect && addresses.ops.empty();
}

/// The slots for the copies that are not made refills.
int64_t StageAssignment::chooseSlots(const TripCost &cost) {
  // A second workgroup covers the first one's start and end. If that is not to
  // be had anyway, the first may as well use the rest of the LDS.
  int64_t resident = countResident(2);
  auto leavesEnough = [&](int64_t slots) {
    int64_t left = countResident(slots);
    return resident == 1 ? left == 1
                         : left >= 2 && left * kernel.waves >=
                                            2 * int64_t{kernel.chip.simds};
  };
  if (cost.products == 0 || cost.coversCopies(kernel))
    return resident == 1 && leavesEnough(3) ? 3 : 2;
  if (!canCount(cost))
    return leavesEnough(3) && (resident == 1 || !cost.isBoundByCopies(kernel))
               ? 3
               : 2;
  // While a trip waits, the later ones' copies should keep memory busy.
  if (cost.copyBytes * kernel.waves < kernel.chip.costs.bytesInFlight * 3 / 4 &&
      leavesEnough(4))
    return 4;
  if (leavesEnough(3))
    return 3;
  // Dequantizing has to overlap the reads, so those cannot all come first.
  if ((cost.isBoundByCopies(kernel) && cost.vectorSlots <= cost.products) ||
      contains<DequantizeOp>(loop))
    return 2;
  SmallVector<Operation *> all = copies.ops;
  chooseRefills(cost);
  if (!refills.ops.empty() && leavesEnough(3) &&
      cost.vectorSlots <= cost.products)
    return 3;
  // A trip that is shorter than the latency gains more by running two ahead.
  SmallVector<Operation *> others = std::exchange(copies.ops, all);
  Group chosen = std::exchange(refills, {});
  if (countResident(3) != 0 && cost.products * kernel.getWavesPerSimd() <=
                                   int64_t(kernel.chip.distances.memoryLatency))
    return 3;
  copies.ops = others;
  refills = chosen;
  return 2;
}

void StageAssignment::chooseBands(int64_t slots) {
  auto counted = cast<scf::ForOp>(loop);
  if (getConstantTripCount(counted).value_or(INT_MAX) <= 2)
    return;
  for (Operation *copy : llvm::concat<Operation *>(copies.ops, refills.ops))
    if (int64_t count = countBands(cast<CopyOp>(copy), counted, kernel);
        count > 1)
      bands[copy] = count;
  auto tryWith = [&](int64_t most) {
    Rings all = rings;
    for (auto [copy, count] : bands) {
      Ring &ring = all[getAccessedView(copy).getAlloc()];
      ring.slots = countGroups(std::min(ring.slots, most), count) * count;
      ring.bands = count;
    }
    if (LdsPlan::get(kernel, all).countResidentWorkgroups(kernel.chip) == 0)
      return false;
    rings = all;
    return true;
  };
  if (tryWith(slots))
    return;
  // So large a trip is about as long as the latency.
  if (slots != 3 || !tryWith(2))
    return bands.clear();
  for (Operation *copy : llvm::make_first_range(bands))
    if (llvm::is_contained(copies.ops, copy))
      lateBands.ops.push_back(copy);
  llvm::erase_if(copies.ops,
                 [&](Operation *copy) { return bands.count(copy); });
  lateBands.lead = 1;
}

/// Vector work between two products has no MFMAs to run under, unless the first
/// product is that of the next trip.
bool StageAssignment::chooseEarlyProduct(const TripCost &cost) {
  auto counted = cast<scf::ForOp>(loop);
  auto products = llvm::to_vector(counted.getOps<MmaOp>());
  if (products.size() < 2 || !contains<ReduceOp>(loop) ||
      cost.isBoundByCopies(kernel) ||
      countSpareRegisters(counted, kernel) <
          countRegisters(products[0].getType(), kernel))
    return false;
  // The author may have carried it already.
  if (llvm::all_of(products[0]->getUsers(), llvm::IsaPred<scf::YieldOp>))
    return false;
  SmallVector<Operation *> early;
  for (Operation *op : getEarlySlice(products[0], counted)) {
    if (!isa<ReadOp>(op))
      continue;
    auto *copy = llvm::find_if(copies.ops, [&](Operation *copy) {
      return getAccessedView(copy).getAlloc() == getAccessedView(op).getAlloc();
    });
    if (copy == copies.ops.end())
      return false;
    early.push_back(*copy);
  }
  if (early.empty())
    return false;
  product = {{products[0]}, 1};
  factors = {early, 2};
  for (Operation *copy : early)
    llvm::erase(copies.ops, copy);
  return true;
}

/// The copies whose reads can start the trip, by the registers that those take.
std::multimap<int64_t, Operation *>
StageAssignment::sortByReadRegisters() const {
  std::multimap<int64_t, Operation *> bySize;
  // Of two equal factors, a product keeps the second in registers anyway.
  for (Operation *copy : llvm::reverse(copies.ops))
    if (auto registers = countReadRegisters(cast<CopyOp>(copy),
                                            cast<scf::ForOp>(loop), kernel))
      bySize.emplace(*registers, copy);
  return bySize;
}

/// If LDS cannot hold two slots of everything, registers serve as the second
/// for as many buffers as it takes. Returns whether that makes room.
bool StageAssignment::refillSingleSlots() {
  if (!contains<MmaOp>(loop))
    return false;
  SmallVector<Operation *> all = copies.ops;
  std::multimap<int64_t, Operation *> bySize = sortByReadRegisters();
  int64_t allSpare = countSpareRegisters(cast<scf::ForOp>(loop), kernel);
  // The smaller ones may use up the registers without making room.
  for (auto first = bySize.begin(); first != bySize.end(); ++first) {
    int64_t spare = allSpare;
    copies.ops = all;
    refills = {.lead = 1};
    for (auto [registers, copy] : llvm::make_range(first, bySize.end())) {
      if ((spare -= registers) < 0)
        break;
      refills.ops.push_back(copy);
      llvm::erase(copies.ops, copy);
      if (countResident(2) != 0) {
        rings = withSlots(2);
        return true;
      }
    }
  }
  copies.ops = all;
  refills = {};
  return false;
}

/// Registers serve as a third slot for the buffers that fit there: a trip reads
/// those first, and has them refilled while it works on the rest.
void StageAssignment::chooseRefills(const TripCost &cost) {
  auto counted = cast<scf::ForOp>(loop);
  std::multimap<int64_t, Operation *> bySize = sortByReadRegisters();
  int64_t spare = countSpareRegisters(counted, kernel);
  auto countBytes = [&](ArrayRef<Operation *> ops) {
    return TripCost::get(counted, ops, kernel).copyBytes;
  };
  // The copies on each side of the barrier should take equally long. The
  // largest that fit come first.
  int64_t total = countBytes(copies.ops);
  for (bool isLarge : {true, false}) {
    for (auto [registers, copy] : bySize) {
      if ((8 * countBytes(copy) >= total) != isLarge || registers > spare ||
          (isLarge ? 3 : 2) * countBytes(refills.ops) >= total)
        continue;
      refills.ops.push_back(copy);
      spare -= registers;
    }
    // A barrier is too much to pay for a few scales.
    if (refills.ops.empty())
      return;
  }
  for (Operation *copy : refills.ops)
    llvm::erase(copies.ops, copy);
  refills.lead = 2;
}

int64_t StageAssignment::chooseLoadLead() {
  // Moving a tile to the next trip's registers waits for it. So a lead of more
  // than one trip takes unrolling, which only a short body is worth.
  constexpr int64_t kMaxUnrolledRegisters = 512;
  int64_t computed = 0;
  loop->walk([&](Operation *op) {
    for (Value result : op->getResults())
      if (isTile(result))
        computed += countRegisters(cast<ShapedType>(result.getType()), kernel);
  });
  int64_t unroll =
      std::min(PTOGPUDialect::kMaxStages, kMaxUnrolledRegisters / computed);
  if (auto trips = getConstantTripCount(cast<scf::ForOp>(loop)))
    unroll = std::min<uint64_t>(unroll, *trips / 2);
  // A trip with a product is long enough to cover a load.
  int64_t wanted = contains<MmaOp>(loop) ? 1 : std::max<int64_t>(unroll - 1, 1);
  if (!addresses.ops.empty())
    wanted = std::min(wanted, PTOGPUDialect::kMaxStages - 2);
  return std::min(wanted, countTripsInRegisters(loads.ops, loop, kernel));
}

void StageAssignment::decide() {
  if (std::optional<Obstacle> obstacle = findObstacle(loop)) {
    obstacles.emplace_back(loop, *obstacle);
    return;
  }
  auto counted = cast<scf::ForOp>(loop);
  for (Operation *load : getLoads(loop)) {
    if (auto obstacle = findObstacle(load, counted)) {
      obstacles.emplace_back(load, *obstacle);
      continue;
    }
    (isa<CopyOp>(load) ? copies : loads).ops.push_back(load);
    for (LoadOp source : getAddressLoads(load, counted))
      if (!llvm::is_contained(addresses.ops, source))
        addresses.ops.push_back(source);
  }
  for (Operation *source : addresses.ops)
    llvm::erase(loads.ops, source);
  if (!copies.ops.empty() && (copies.lead = chooseCopyLead()) == 0)
    obstacles.emplace_back(copies.ops.front(),
                           Obstacle{"LDS has no room for a second slot"});
  if (!loads.ops.empty() && (loads.lead = chooseLoadLead()) == 0)
    obstacles.emplace_back(loads.ops.front(),
                           Obstacle{"the registers have no room for a second "
                                    "trip's tiles"});
  if (!addresses.ops.empty())
    addresses.lead = getStages();
}

void StageAssignment::record() {
  if (!isa<scf::ForOp>(loop))
    return;
  PTOGPUDialect &dialect = kernel.getDialect();
  Builder b(loop);
  dialect.getStagesAttrHelper().setAttr(loop, b.getI64IntegerAttr(getStages()));
  for (const Group *group :
       {&copies, &refills, &lateBands, &factors, &product, &loads, &addresses})
    if (group->lead != 0)
      for (Operation *op : group->ops)
        dialect.getStageAttrHelper().setAttr(
            op, b.getI64IntegerAttr(getStages() - 1 - group->lead));
  for (Operation *copy : refills.ops)
    dialect.getRefillAttrHelper().setAttr(copy, b.getUnitAttr());
  for (auto [copy, count] : bands)
    dialect.getBandAttrHelper().setAttr(copy, b.getI64IntegerAttr(count));
  if (isCounted)
    dialect.getCountedAttrHelper().setAttr(loop, b.getUnitAttr());
  if (isEager)
    dialect.getEagerAttrHelper().setAttr(loop, b.getUnitAttr());
  if (loads.lead > 1)
    dialect.getUnrollAttrHelper().setAttr(loop,
                                          b.getI64IntegerAttr(loads.lead + 1));
}

void StageAssignment::explain() {
  InFlightDiagnostic remark = emitRemark(loop->getLoc());
  if (getStages() == 1) {
    remark << "this loop is not pipelined: ";
    if (obstacles.front().first != loop)
      remark << "no load can run ahead";
  } else {
    remark << "this loop is pipelined in " << getStages() << " stages: ";
  }
  StringRef separator;
  for (auto [group, place] :
       {std::pair(&copies, "into LDS"), std::pair(&lateBands, "of narrow rows"),
        std::pair(&factors, "for the first product"),
        std::pair(&refills, "into slots just read"),
        std::pair(&loads, "into registers"),
        std::pair(&addresses, "of indices")})
    if (size_t count = group->ops.size(); count != 0 && group->lead != 0)
      remark << std::exchange(separator, ", and ") << count
             << (count == 1 ? " load " : " loads ") << place
             << (count == 1 ? " runs " : " run ") << group->lead
             << (group->lead == 1 ? " trip" : " trips") << " ahead";
  if (!bands.empty())
    remark << "; narrow rows are fetched for several trips at once";
  if (product.lead != 0)
    remark << "; that product runs 1 trip ahead, under the vector work";
  if (isEager)
    remark << "; memory sets the pace, so a trip starts the next one's loads "
              "before it waits for its own";
  for (auto [op, obstacle] : obstacles) {
    if (op == loop)
      remark << obstacle.reason;
    else
      remark.attachNote(op->getLoc())
          << "this load does not run ahead: " << obstacle.reason;
    if (obstacle.cause)
      remark.attachNote(obstacle.cause->getLoc()) << "that is here";
  }
}

LogicalResult ptogpu::assignStages(Kernel &kernel, bool remarks) {
  Rings rings;
  for (Operation *loop : kernel.collect<LoopLikeOpInterface>()) {
    if (kernel.getDialect().getStagesAttrHelper().isAttrPresent(loop))
      continue;
    StageAssignment assignment(kernel, loop, rings);
    assignment.decide();
    assignment.record();
    if (remarks)
      assignment.explain();
  }
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_ASSIGNSTAGES
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct AssignStagesPass final
    : ptogpu::impl::AssignStagesBase<AssignStagesPass> {
  using Base::Base;

  void runOnOperation() override {
    auto run = [&](Kernel &kernel) { return assignStages(kernel, remarks); };
    if (failed(forEachKernel(getOperation(), Needs::Structure, run)))
      signalPassFailure();
  }
};
} // namespace
