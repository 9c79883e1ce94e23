//===- Depth.cpp - How far the copies of a loop run ahead -----------------===//

#include "Depth.h"

#include "Dialect/PTOGPU/Analysis/Bands.h"
#include "Dialect/PTOGPU/Analysis/Buffers.h"
#include "Dialect/PTOGPU/Analysis/Induction.h"
#include "Dialect/PTOGPU/Analysis/Recipe.h"
#include "Dialect/PTOGPU/Analysis/Streams.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ptogpu;

/// More would take longer to address than they save.
static constexpr int64_t kMaxBands = 4;
/// More would crowd the registers.
static constexpr int64_t kMaxBandOffsets = 16;
/// What a loop is taken to run, if only the launch knows.
static constexpr int64_t kUsualTrips = 24;

static int64_t estimateTrips(scf::ForOp loop) {
  if (std::optional<uint64_t> trips = getConstantTripCount(loop))
    return int64_t(std::min<uint64_t>(*trips, INT16_MAX));
  // A stream's long step does not make the matrices any longer.
  constexpr int64_t kUsualRowBits = 1024;
  for (MmaOp product : loop.getOps<MmaOp>())
    if (std::optional<unsigned> side = getUnsharedSide(product))
      return kUsualTrips * kUsualRowBits /
             std::max(kUsualRowBits,
                      getShape(product.getFactor(*side))[1 - *side] *
                          getElementBits(product.getFactor(*side)));
  return kUsualTrips;
}

int64_t Depth::getLead(Operation *copy) const {
  return isRefill(copy)      ? refillLead
         : hasBandLead(copy) ? *bandLead
                             : slots - 1;
}

Rings DepthChooser::getRings(const Depth &depth) const {
  Rings all = others;
  for (Operation *copy : copies) {
    int64_t bands = depth.getBands(copy);
    all[getAccessedView(copy).getAlloc()] = {
        loop, countSlots(depth.getLead(copy), depth.isRefill(copy), bands),
        bands};
  }
  return all;
}

int64_t DepthChooser::countResident(const Depth &depth) const {
  return LdsPlan::get(kernel, getRings(depth))
      .countResidentWorkgroups(kernel.chip);
}

DepthChooser::DepthChooser(Kernel &kernel, scf::ForOp loop,
                           ArrayRef<Operation *> copies, const Rings &others)
    : kernel(kernel), loop(loop), copies(copies), others(others),
      cost(TripCost::get(loop, copies, kernel)), trips(estimateTrips(loop)) {
  // Of two equal factors, a product keeps the second in registers anyway.
  for (Operation *copy : llvm::reverse(copies))
    if (auto registers = countReadRegisters(cast<CopyOp>(copy), loop, kernel))
      byReadRegisters.emplace(*registers, copy);
  for (LoadOp load : loop.getOps<LoadOp>())
    if (isStream(load))
      streamLoads += countStreamLoads(load) * kernel.waves;
}

/// If LDS cannot hold two slots of everything, registers serve as the second
/// for as many buffers as it takes.
std::optional<Depth> DepthChooser::refillSingleSlots() const {
  if (!contains<MmaOp>(loop))
    return std::nullopt;
  int64_t allSpare = countSpareRegisters(loop, kernel);
  // The smaller ones may use up the registers without making room.
  for (auto first = byReadRegisters.begin(); first != byReadRegisters.end();
       ++first) {
    int64_t spare = allSpare;
    Depth depth = {.refillLead = 1};
    for (auto [registers, copy] :
         llvm::make_range(first, byReadRegisters.end())) {
      if ((spare -= registers) < 0)
        break;
      depth.refills.push_back(copy);
      if (countResident(depth) != 0)
        return depth;
    }
  }
  return std::nullopt;
}

/// Registers serve as a third slot for the buffers that fit there: a trip reads
/// those first, and has them refilled while it works on the rest. It takes
/// large ones until they are one of so many `parts` of all.
SmallVector<Operation *> DepthChooser::chooseRefills(int64_t parts) const {
  // Dequantizing has to overlap the reads, so those cannot all come first.
  // And few products could not cover the reads.
  if (convertsFactors(loop) || cost.isBoundByCopies(kernel))
    return {};
  int64_t spare = countSpareRegisters(loop, kernel);
  auto countBytes = [&](ArrayRef<Operation *> ops) {
    return TripCost::get(loop, ops, kernel).copyBytes;
  };
  // The copies on each side of the barrier should take equally long. The
  // largest that fit come first.
  SmallVector<Operation *> refills;
  for (bool isLarge : {true, false}) {
    for (auto [registers, copy] : byReadRegisters) {
      if ((8 * countBytes(copy) >= cost.copyBytes) != isLarge ||
          registers > spare ||
          (isLarge ? parts : 2) * countBytes(refills) >= cost.copyBytes)
        continue;
      refills.push_back(copy);
      spare -= registers;
    }
    // A barrier is too much to pay for a few scales.
    if (refills.empty())
      break;
  }
  return refills;
}

/// No bands, and then ever wider ones.
SmallVector<Depth> DepthChooser::listBands(int64_t most) const {
  SmallVector<Depth> choices(1);
  if (trips <= 2)
    return choices;
  for (int64_t width = 8; width <= kernel.chip.costs.segmentBytes; width *= 2) {
    Depth wider = choices.back();
    bool isNew = false;
    for (Operation *op : copies) {
      auto copy = cast<CopyOp>(op);
      int64_t bands = width / copy.getView().getType().getRowBytes();
      if (bands <= most && canHaveBands(copy, loop, bands, kernel) &&
          !addsConflicts(copy, bands, kernel.chip) &&
          countBandOffsets(copy, bands, kernel) <= kMaxBandOffsets)
        wider.bands[op] = bands, isNew = true;
    }
    if (isNew)
      choices.push_back(wider);
  }
  return choices;
}

DepthChooser::Usage DepthChooser::getUsage(const Depth &depth) const {
  const pto::amdgpu::IssueCosts &costs = kernel.chip.costs;
  Usage usage;
  for (auto [registers, copy] : byReadRegisters) {
    int64_t reads = registers * kernel.waves * kWaveSize / kernel.chip.ldsBanks;
    usage.lds += reads;
    if (depth.isRefill(copy))
      usage.refillReads += reads;
  }
  for (Operation *op : copies) {
    auto copy = cast<CopyOp>(op);
    int64_t bands = depth.getBands(copy), lead = depth.getLead(copy);
    int64_t cycles = planPiece(copy, bands, kernel)->countCycles(kernel);
    usage.memory += cycles;
    usage.memoryByLead[lead] += cycles;
    usage.bytes += copy.getView().getType().getSizeInBytes();
    if (depth.isRefill(copy))
      usage.refilling += cycles;
    // Each load of the first group takes about four instructions, and each trip
    // of the lead is paid for again with empty copies at the end.
    usage.ends += 4 * costs.slot * planGroup(copy, bands, kernel)->perWave +
                  cycles * (lead - 1);
    // Each of these waits for an exchange between lanes.
    usage.ends += 24 * costs.slot * countBandOffsets(copy, bands, kernel);
  }
  usage.lds += usage.bytes / kernel.chip.ldsWriteBytes;
  usage.memory += streamLoads * costs.wideLoad;
  usage.bytes += streamLoads * kWaveSize * kPieceBits / 8;
  loop->walk([&](Operation *op) {
    if (isa<StoreOp, AtomicOp>(op))
      usage.storing += getMovedType(op).getNumElements() *
                       getMovedType(op).getElementTypeBitWidth() / 8 /
                       costs.segmentBytes;
  });
  usage.memory += usage.storing;
  usage.products = cost.products * costs.mfma * kernel.getWavesPerSimd();
  usage.vector = cost.vectorSlots * costs.slot * kernel.getWavesPerSimd();
  return usage;
}

/// In cycles, for a workgroup that has the compute unit to itself.
int64_t DepthChooser::estimateTrip(const Depth &depth, const Usage &usage,
                                   int64_t latency) const {
  const pto::amdgpu::IssueCosts &costs = kernel.chip.costs;
  // Only memory has a queue that keeps it busy across a barrier. And a trip has
  // to find its place in rings that are too long to unroll.
  int64_t work = std::max(usage.getSimdCycles(), usage.lds) + costs.ldsLatency +
                 usage.storing;
  if (llvm::any_of(llvm::make_second_range(depth.bands),
                   [](int64_t bands) { return bands >= kMaxBands; }))
    work += 12 * costs.slot;
  int64_t flight = usage.getFlightCycles(latency, costs);
  int64_t trip = std::max({work, usage.memory, flight});
  // While narrow rows hold the path, no other copy gets under way.
  int64_t narrow =
      usage.memory - usage.storing - usage.bytes / costs.segmentBytes;
  int64_t stall =
      streamLoads == 0 ? std::max<int64_t>(flight + narrow - trip, 0) : 0;
  if (depth.isEager)
    trip =
        std::max(trip, (latency + usage.memory + work) / 2) + costs.ldsLatency;

  // Copies start in the order of their leads, and must land within those.
  int64_t started = 0;
  for (auto [lead, cycles] : llvm::enumerate(usage.memoryByLead)) {
    started += cycles;
    if (cycles == 0 || depth.isEager)
      continue;
    // With a lead of one trip, no trip can make up for another.
    int64_t last = lead == 1 ? started * 3 / 2 : started;
    // Nor do all copies start at once.
    if (depth.slots == 2 && depth.refills.empty() && streamLoads == 0)
      last = std::max(last,
                      work * int64_t(kernel.chip.distances.loadPercent) / 100);
    trip = std::max<int64_t>(trip, (last + latency) / lead);
  }
  // Beside a stream, waves with few products drift apart, and the last one
  // starts its copies too late for the next trip.
  if (streamLoads != 0 && depth.slots == 2) {
    int64_t drift = std::max<int64_t>(usage.memory / 3 - usage.products, 0);
    // Without bands, copies follow a wait for the stream. A short trip has no
    // time for both latencies.
    if (depth.bands.empty())
      drift = std::max(drift, 2 * costs.memoryLatency - usage.memory -
                                  usage.products / 2);
    trip += drift;
  }
  // No overlap is perfect.
  trip += std::min(work, usage.memory) / 8 + stall;
  if (depth.refills.empty())
    return trip;
  // Refills wait for their reads and a second barrier, as arithmetic does.
  int64_t idle =
      usage.refillReads + costs.ldsLatency - (usage.memory - usage.refilling);
  return trip + std::max<int64_t>(idle - (trip - usage.memory) / 2, 0) +
         2 * costs.barrier +
         (usage.vector > usage.products ? usage.refillReads : 0);
}

/// The cycles that each workgroup adds to a launch, in which so many fit on a
/// compute unit.
double DepthChooser::estimateLoop(const Depth &depth, int64_t resident) const {
  const pto::amdgpu::IssueCosts &costs = kernel.chip.costs;
  Usage usage = getUsage(depth);
  auto estimateAt = [&](int64_t latency) {
    // The first loads and the last stores take a few latencies.
    return double(trips * estimateTrip(depth, usage, latency) + usage.ends +
                  5 * costs.memoryLatency);
  };
  // A busy memory takes twice as long, and counts a quarter.
  double usual = estimateAt(costs.memoryLatency);
  double alone = (3 * usual + estimateAt(2 * costs.memoryLatency)) / 4;

  // Sums in AGPRs leave no registers for a second workgroup.
  if (llvm::any_of(loop.getOps<MmaOp>(),
                   [&](MmaOp op) { return belongsInAgprs(op, kernel); }))
    return alone;

  // Workgroups that share a unit cover each other's waits, as far as it goes.
  int64_t simds = kernel.chip.simds;
  // Registers seldom leave room for more than two waves on each SIMD.
  resident = std::min(resident, std::max<int64_t>(2 * simds / kernel.waves, 2));
  int64_t busiest = std::max(
      {usage.getSimdCycles() * std::min(kernel.waves, simds) / simds, usage.lds,
       usage.memory, usage.getFlightCycles(costs.memoryLatency, costs)});
  // Refills hold the memory path in bursts, which the others queue behind.
  if (!depth.refills.empty())
    busiest = (busiest + estimateTrip(depth, usage, costs.memoryLatency)) / 2;
  auto [least, most] = std::minmax(
      {usual / double(resident), double(trips * busiest + usage.ends)});
  double shared = std::min(most + least / 4, usual);
  // Only the launch knows whether there are enough of them. One that leaves
  // SIMDs empty is surely meant to share.
  double chance = kernel.waves < simds ? 0.8 : 0.5;
  return std::pow(shared, chance) * std::pow(alone, 1 - chance);
}

/// If three slots leave the latency exposed, registers serve as a fourth for
/// the largest buffer, which may keep room for as many workgroups.
Depth DepthChooser::refillFourthSlot(const Depth &depth) const {
  if (depth.slots != 3 || !depth.refills.empty() || depth.bandLead ||
      byReadRegisters.empty() || convertsFactors(loop))
    return depth;
  // A workgroup that leaves SIMDs empty counts on others to cover its waits.
  // And few trips, or many narrow loads, would not repay the second barrier.
  if (kernel.waves < int64_t{kernel.chip.simds} || trips < kUsualTrips / 3 ||
      kernel.chip.directLoadBytes < ViewType::kChunkBytes)
    return depth;
  auto [registers, largest] =
      *llvm::max_element(byReadRegisters, [](auto x, auto y) {
        return getMovedType(x.second).getNumElements() <
               getMovedType(y.second).getNumElements();
      });
  Depth deeper = depth;
  deeper.slots = 4, deeper.refills = {largest}, deeper.refillLead = 3;
  auto estimate = [&](const Depth &each) {
    return estimateTrip(each, getUsage(each), kernel.chip.costs.memoryLatency);
  };
  bool pays = estimate(deeper) < estimate(depth) &&
              registers <= countSpareRegisters(loop, kernel) &&
              countResident(deeper) >= countResident(depth);
  return pays ? deeper : depth;
}

/// One of `shapes`, with up to so many `bands`.
Depth DepthChooser::chooseCheapest(ArrayRef<Depth> shapes,
                                   int64_t bands) const {
  Depth best;
  double least = INFINITY;
  for (const Depth &banded : listBands(bands)) {
    for (Depth depth : shapes) {
      depth.bands = banded.bands;
      int64_t resident = countResident(depth);
      if (resident == 0)
        continue;
      double cycles = estimateLoop(depth, resident);
      if (cycles < least)
        least = cycles, best = depth;
    }
  }
  return best;
}

Depth DepthChooser::chooseByCost() const {
  SmallVector<Operation *> refills = chooseRefills(/*parts=*/3);
  SmallVector<Depth> shapes = {
      {.slots = 2}, {.slots = 3}, {.slots = 3, .bandLead = 1}, {.slots = 4}};
  // Loads that all start at once hold up the products, of which there had
  // better be few.
  if (Usage usage = getUsage({});
      cost.isBoundByCopies(kernel) ||
      (refills.empty() && usage.getSimdCycles() <= usage.memory))
    shapes.push_back({.slots = 2, .isEager = true});
  for (const auto &set : {refills, chooseRefills(/*parts=*/8)})
    if (!set.empty() && set != shapes.back().refills)
      shapes.append({{.slots = 2, .refills = set},
                     {.slots = 3, .refills = set},
                     {.slots = 3, .refills = set, .bandLead = 1}});
  Depth best = chooseCheapest(shapes, kMaxBands);
  best = refillFourthSlot(best);
  best.isCounted = !best.isEager && (best.slots > 2 || !best.refills.empty() ||
                                     !best.bands.empty());
  Usage usage = getUsage(best);
  // Where products set the pace, they cover the empty copies. And a late band
  // would still hold up the last trip, as would the prologue's empty copies.
  best.drains = best.isCounted && !contains<ReduceOp>(loop) &&
                (best.slots > 2 || !best.refills.empty()) && !best.bandLead &&
                trips > 2 && usage.memory >= usage.getSimdCycles();
  return best;
}

/// A stream leaves LDS room for wide bands, and no registers for refills.
Depth DepthChooser::chooseBesideStream() const {
  SmallVector<Depth> shapes = {{.slots = 2}, {.slots = 3}};
  // If a third slot would cost the second workgroup, bands alone may have one.
  if (countResident({.slots = 3}) < 2)
    shapes.push_back({.slots = 2, .bandLead = 2});
  Depth best = chooseCheapest(shapes, 2 * kMaxBands);
  best.isCounted = true;
  return best;
}

std::optional<Depth> DepthChooser::choose(bool canCount, bool hasStream) const {
  int64_t resident = countResident({});
  if (resident == 0)
    return refillSingleSlots();
  if (hasStream && canCount && cost.isAllDirect)
    return chooseBesideStream();
  bool isShort = cost.products != 0 && !cost.coversCopies(kernel);
  // Factors that are read piecemeal leave no registers for anything else.
  int64_t read =
      llvm::sum_of(llvm::make_first_range(byReadRegisters), int64_t{0});
  // A trip that converts only looks long, as most of those ops fold away.
  if ((isShort || convertsFactors(loop)) && canCount && cost.isAllDirect &&
      2 * read <= kernel.chip.registers)
    return chooseByCost();

  // If a second workgroup is not to be had anyway, the first may as well use
  // the rest of the LDS.
  int64_t left = countResident({.slots = 3});
  if (resident == 1 ? left == 1
                    : isShort && !cost.isBoundByCopies(kernel) && left >= 2 &&
                          left * kernel.waves >= 2 * int64_t{kernel.chip.simds})
    return Depth{.slots = 3};
  // With two, memory would idle while a trip waits for its own copies.
  return Depth{.isEager = cost.isBoundByCopies(kernel)};
}
