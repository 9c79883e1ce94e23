//===- AssignStages.cpp - Decide how far each load runs ahead -------------===//

#include "Depth.h"

#include "Dialect/PTOGPU/Analysis/Streams.h"
#include "Dialect/PTOGPU/Transforms/Transforms.h"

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
  bool chooseEarlyProduct(const TripCost &cost);
  int64_t chooseLoadLead();
  int64_t getStages() const {
    return std::max({copies.lead, refills.lead, factors.lead, loads.lead,
                     streams.lead, addresses.lead, narrow.lead}) +
           1;
  }

  Kernel &kernel;
  Operation *loop;
  /// Of the loops that are decided.
  Rings &rings;
  /// `addresses` are the loads that windows of the others follow from.
  Group copies, refills, loads, streams, addresses;
  /// A product that runs a trip ahead, and the copies of its factors.
  Group product, factors;
  /// The copies that are in bands, and those of them that have a lead of their
  /// own.
  llvm::SmallMapVector<Operation *, int64_t, 4> bands;
  Group narrow;
  bool isEager = false, isCounted = false, drains = false;
  /// Each with the loop or the load that it stops.
  SmallVector<std::pair<Operation *, Obstacle>> obstacles;
};
} // namespace

int64_t StageAssignment::chooseCopyLead() {
  auto counted = cast<scf::ForOp>(loop);
  SmallVector<Operation *> all = copies.ops;
  DepthChooser chooser(kernel, counted, all, rings);
  if (chooser.countResident({}) != 0 && chooseEarlyProduct(chooser.getCost())) {
    rings = chooser.getRings({});
    return 1;
  }
  std::optional<Depth> depth =
      chooser.choose(addresses.ops.empty(), !streams.ops.empty());
  if (!depth)
    return 0;
  rings = chooser.getRings(*depth);
  refills = {depth->refills, depth->refills.empty() ? 0 : depth->refillLead};
  narrow = {llvm::filter_to_vector(
                all, [&](Operation *copy) { return depth->hasBandLead(copy); }),
            depth->bandLead.value_or(0)};
  for (Operation *copy : llvm::concat<Operation *>(refills.ops, narrow.ops))
    llvm::erase(copies.ops, copy);
  bands = depth->bands;
  isEager = depth->isEager;
  isCounted = depth->isCounted;
  drains = depth->drains;
  return depth->slots - 1;
}

/// Vector work between two products has no MFMAs to run under, unless the first
/// product is that of the next trip.
bool StageAssignment::chooseEarlyProduct(const TripCost &cost) {
  auto counted = cast<scf::ForOp>(loop);
  auto products = llvm::to_vector(counted.getOps<MmaOp>());
  // Indices and their offsets take registers too, which a shared SIMD would
  // spill.
  int64_t indices =
      addresses.ops.empty() || kernel.getWavesPerSimd() == 1 ? 0 : 48;
  if (products.size() < 2 || !contains<ReduceOp>(loop) ||
      cost.isBoundByCopies(kernel) ||
      countSpareRegisters(counted, kernel) <
          countRegisters(products[0].getType(), kernel) + indices)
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
    (isa<CopyOp>(load) ? copies
     : isStream(load)  ? streams
                       : loads)
        .ops.push_back(load);
    for (LoadOp source : getAddressLoads(load, counted))
      if (!llvm::is_contained(addresses.ops, source))
        addresses.ops.push_back(source);
  }
  for (Operation *source : addresses.ops)
    llvm::erase(loads.ops, source);
  streams.lead = !streams.ops.empty();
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
  for (const Group *group : {&copies, &refills, &narrow, &factors, &product,
                             &loads, &streams, &addresses})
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
  if (drains)
    dialect.getDrainsAttrHelper().setAttr(loop, b.getUnitAttr());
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
       {std::pair(&copies, "into LDS"), std::pair(&narrow, "of narrow rows"),
        std::pair(&factors, "for the first product"),
        std::pair(&refills, "into slots just read"),
        std::pair(&loads, "into registers"),
        std::pair(&streams, "past LDS, into registers just used,"),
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
