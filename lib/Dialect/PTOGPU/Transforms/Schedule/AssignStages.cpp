//===- AssignStages.cpp - Decide how far each load runs ahead -------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/AccessPlans.h"
#include "Dialect/PTOGPU/Analysis/LdsPlan.h"
#include "Dialect/PTOGPU/Analysis/Mfma.h"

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
  bool isBoundByCopies();
  int64_t chooseCopyLead();
  int64_t chooseLoadLead();
  int64_t getStages() const {
    return std::max({copies.lead, loads.lead, addresses.lead}) + 1;
  }

  Kernel &kernel;
  Operation *loop;
  /// Of the loops that are decided.
  Rings &rings;
  /// `addresses` are the loads that windows of the others follow from.
  Group copies, loads, addresses;
  bool isEager = false;
  /// Each with the loop or the load that it stops.
  SmallVector<std::pair<Operation *, Obstacle>> obstacles;
};
} // namespace

/// Whether the products of a trip take under half as long as its copies.
bool StageAssignment::isBoundByCopies() {
  int64_t products = 0, instructions = 0;
  loop->walk([&](MmaOp op) {
    const Layout *results = findLayout(op);
    FailureOr<Mfma> mfma =
        results ? Mfma::select(op, kernel.chip) : FailureOr<Mfma>();
    // In MFMAs of size 16, which take half as long as those of 32.
    if (succeeded(mfma))
      products += results->getNumRegisters() * 4 / mfma->size *
                  llvm::divideCeilSigned(op.getK(), mfma->getK());
  });
  for (Operation *op : copies.ops)
    if (auto plan = CopyPlan::get(getAccessedWindow(op),
                                  getAccessedView(op).getType(), kernel))
      instructions += plan->perWave;
  return products != 0 &&
         2 * products <
             instructions * int64_t(kernel.chip.distances.productsPerLoad);
}

int64_t StageAssignment::chooseCopyLead() {
  auto withSlots = [&](int64_t slots) {
    Rings all = rings;
    for (Operation *copy : copies.ops)
      all[getAccessedView(copy).getAlloc()] = {loop, slots};
    return all;
  };
  auto countResident = [&](int64_t slots) {
    return LdsPlan::get(kernel, withSlots(slots))
        .countResidentWorkgroups(kernel.chip);
  };
  int64_t resident = countResident(2);
  if (resident == 0)
    return 0;
  // A workgroup that has the compute unit to itself cannot count on another to
  // cover its latency, and may as well use the rest of the LDS.
  int64_t slots = resident == 1 && countResident(3) == 1 ? 3 : 2;
  // With two, memory would idle while a trip waits for its own copies.
  isEager = slots == 2 && isBoundByCopies();
  rings = withSlots(slots);
  return slots - 1;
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
  for (const Group *group : {&copies, &loads, &addresses})
    if (group->lead != 0)
      for (Operation *op : group->ops)
        dialect.getStageAttrHelper().setAttr(
            op, b.getI64IntegerAttr(getStages() - 1 - group->lead));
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
       {std::pair(&copies, "into LDS"), std::pair(&loads, "into registers"),
        std::pair(&addresses, "of indices")})
    if (size_t count = group->ops.size(); group->lead != 0)
      remark << std::exchange(separator, ", and ") << count
             << (count == 1 ? " load " : " loads ") << place
             << (count == 1 ? " runs " : " run ") << group->lead
             << (group->lead == 1 ? " trip" : " trips") << " ahead";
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
