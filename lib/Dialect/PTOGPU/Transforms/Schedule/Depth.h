//===- Depth.h - How far the copies of a loop run ahead -------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_SCHEDULE_DEPTH_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_SCHEDULE_DEPTH_H

#include "Dialect/PTOGPU/Analysis/LdsPlan.h"
#include "Dialect/PTOGPU/Analysis/TripCost.h"

#include <map>

namespace mlir::ptogpu {

struct Depth {
  /// In trips.
  int64_t getLead(Operation *copy) const;
  int64_t getBands(Operation *copy) const {
    return std::max<int64_t>(bands.lookup(copy), 1);
  }
  bool isRefill(Operation *copy) const {
    return llvm::is_contained(refills, copy);
  }
  bool hasBandLead(Operation *copy) const {
    return bandLead && bands.count(copy) && !isRefill(copy);
  }

  /// Of each buffer that is not refilled.
  int64_t slots = 2;
  /// These have one slot for each trip that they run ahead.
  SmallVector<Operation *> refills;
  int64_t refillLead = 2;
  llvm::SmallMapVector<Operation *, int64_t, 4> bands;
  /// If it is not that of the other copies. A shorter one saves a third of the
  /// bands' LDS, and a longer one lets those others start first.
  std::optional<int64_t> bandLead;
  bool isEager = false, isCounted = false;
  /// Whether the last trips do without the empty copies that waits count on.
  bool drains = false;
};

/// Weighs the depths that the `copies` of a loop may have.
class DepthChooser {
public:
  /// `others` are the rings of the loops that are decided.
  DepthChooser(Kernel &kernel, scf::ForOp loop, ArrayRef<Operation *> copies,
               const Rings &others);

  const TripCost &getCost() const { return cost; }

  /// None, if LDS has no room to run ahead. Waits can count the copies only if
  /// no other load has to arrive in between.
  std::optional<Depth> choose(bool canCount, bool hasStream) const;

  Rings getRings(const Depth &depth) const;
  int64_t countResident(const Depth &depth) const;

private:
  /// The cycles for which a trip of all waves holds each unit.
  struct Usage {
    /// Half of an MFMA's time is left for arithmetic.
    int64_t getSimdCycles() const {
      return std::max(products, (products + vector) / 2);
    }

    /// The least that the limit on bytes in flight allows.
    int64_t getFlightCycles(int64_t latency,
                            const pto::amdgpu::IssueCosts &costs) const {
      int64_t flight = costs.flight + (latency - costs.memoryLatency);
      return bytes * flight / costs.bytesInFlight;
    }

    int64_t products = 0, vector = 0, lds = 0, memory = 0, bytes = 0;
    /// Of those cycles of memory, the ones that follow the products.
    int64_t storing = 0;
    std::array<int64_t, PTOGPUDialect::kMaxStages> memoryByLead = {};
    /// The refills' part of `memory` and of `lds`.
    int64_t refilling = 0, refillReads = 0;
    /// What the depth adds to the start and the end of the loop.
    int64_t ends = 0;
  };

  std::optional<Depth> refillSingleSlots() const;
  SmallVector<Operation *> chooseRefills(int64_t parts) const;
  SmallVector<Depth> listBands(int64_t most) const;
  Usage getUsage(const Depth &depth) const;
  int64_t estimateTrip(const Depth &depth, const Usage &usage,
                       int64_t latency) const;
  double estimateLoop(const Depth &depth, int64_t resident) const;
  Depth refillFourthSlot(const Depth &depth) const;
  Depth chooseCheapest(ArrayRef<Depth> shapes, int64_t bands) const;
  Depth chooseByCost() const;
  Depth chooseBesideStream() const;

  Kernel &kernel;
  mutable scf::ForOp loop;
  ArrayRef<Operation *> copies;
  const Rings &others;
  TripCost cost;
  int64_t trips;
  /// The instructions of all waves, in one trip.
  int64_t streamLoads = 0;
  /// The copies whose reads can start the trip, by the registers that those
  /// take.
  std::multimap<int64_t, Operation *> byReadRegisters;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_SCHEDULE_DEPTH_H
