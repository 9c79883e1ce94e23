//===- AssignStages.cpp - Decide how far each load runs ahead -------------===//

#include "Stages.h"

#include "Dialect/PTOGPU/Analysis/LdsPlan.h"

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
  int64_t chooseLoadLead();
  int64_t getStages() const { return std::max(copies.lead, loads.lead) + 1; }

  Kernel &kernel;
  Operation *loop;
  /// Of the loops that are decided.
  Rings &rings;
  Group copies, loads;
  bool unrolls = false;
  /// Each with the loop or the load that it stops.
  SmallVector<std::pair<Operation *, Obstacle>> obstacles;
};
} // namespace

static int64_t countRegisters(Value tile) {
  const Layout *layout = findLayout(tile);
  return layout ? llvm::divideCeilSigned(
                      layout->getNumRegisters() * getElementBits(tile), 32)
                : 0;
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
  rings = withSlots(slots);
  return slots - 1;
}

int64_t StageAssignment::chooseLoadLead() {
  int64_t loaded = 0, computed = 0;
  for (Operation *load : loads.ops)
    loaded += countRegisters(load->getResult(0));
  loop->walk([&](Operation *op) {
    for (Value result : op->getResults())
      computed += isTile(result) ? countRegisters(result) : 0;
  });
  // A quarter of a wave's registers may hold what is in flight. Products need
  // nearly all of them, and a trip of theirs is long enough to cover a load.
  bool multiplies = contains<MmaOp>(loop);
  int64_t available =
      kernel.chip.registers / std::max<int64_t>(kernel.getWavesPerSimd(), 2);
  int64_t lead =
      available / (multiplies ? 16 : 4) / std::max<int64_t>(loaded, 1);

  // Moving a tile to the next trip's registers waits for it. So a lead of more
  // than one trip takes unrolling, which only a short body is worth.
  constexpr int64_t kMaxUnrolledRegisters = 512;
  int64_t most = multiplies ? 1 : PTOGPUDialect::kMaxStages - 1;
  most = std::min(most,
                  kMaxUnrolledRegisters / std::max<int64_t>(computed, 1) - 1);
  if (std::optional<uint64_t> trips =
          getConstantTripCount(cast<scf::ForOp>(loop)))
    most = std::min<int64_t>(most, std::min<uint64_t>(*trips / 2, 8) - 1);
  lead = std::min(lead, std::max<int64_t>(most, 1));
  unrolls = lead > 1;
  return lead;
}

void StageAssignment::decide() {
  if (std::optional<Obstacle> obstacle = findObstacle(loop)) {
    obstacles.emplace_back(loop, *obstacle);
    return;
  }
  for (Operation *load : getLoads(loop)) {
    if (auto obstacle = findObstacle(load, cast<scf::ForOp>(loop)))
      obstacles.emplace_back(load, *obstacle);
    else
      (isa<CopyOp>(load) ? copies : loads).ops.push_back(load);
  }
  if (!copies.ops.empty() && (copies.lead = chooseCopyLead()) == 0)
    obstacles.emplace_back(copies.ops.front(),
                           Obstacle{"LDS has no room for a second slot"});
  if (!loads.ops.empty() && (loads.lead = chooseLoadLead()) == 0)
    obstacles.emplace_back(loads.ops.front(),
                           Obstacle{"the registers have no room for a second "
                                    "trip's tiles"});
}

void StageAssignment::record() {
  if (!isa<scf::ForOp>(loop))
    return;
  PTOGPUDialect &dialect = kernel.getDialect();
  Builder b(loop);
  dialect.getStagesAttrHelper().setAttr(loop, b.getI64IntegerAttr(getStages()));
  for (const Group *group : {&copies, &loads})
    if (group->lead != 0)
      for (Operation *op : group->ops)
        dialect.getStageAttrHelper().setAttr(
            op, b.getI64IntegerAttr(getStages() - 1 - group->lead));
  if (unrolls)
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
       {std::pair(&copies, "LDS"), std::pair(&loads, "registers")})
    if (size_t count = group->ops.size(); group->lead != 0)
      remark << std::exchange(separator, ", and ") << count
             << (count == 1 ? " load into " : " loads into ") << place
             << (count == 1 ? " runs " : " run ") << group->lead
             << (group->lead == 1 ? " trip" : " trips") << " ahead";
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
