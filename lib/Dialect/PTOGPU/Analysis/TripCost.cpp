//===- TripCost.cpp - The time and the registers that a trip takes --------===//

#include "TripCost.h"

#include "AccessPlans.h"
#include "Buffers.h"
#include "Induction.h"
#include "Mfma.h"
#include "Stages.h"
#include "Streams.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

static int64_t countTileRegisters(Value value, const Kernel &kernel) {
  return isTile(value)
             ? countRegisters(cast<ShapedType>(value.getType()), kernel)
             : 0;
}

static bool isUniform(Value tile) {
  return isa_and_present<arith::ConstantOp, SplatOp, UndefinedOp>(
      tile.getDefiningOp());
}

/// In eighths of an MFMA of 16 cycles.
static int64_t countProductsPerRegister(MmaOp product, const Chip &chip) {
  FailureOr<Mfma> mfma = Mfma::select(product, chip);
  if (failed(mfma))
    return 0;
  // A factor of 32 bytes doubles the time.
  int64_t bits =
      mfma->kPerLane * getElementBits(product.getLhs()) / product.getPacking(0);
  return (bits == 256 ? 2 : 1) * 32 *
         llvm::divideCeilSigned(product.getK(), mfma->getK()) / mfma->size;
}

int64_t ptogpu::estimateProductCycles(MmaOp product, const Kernel &kernel) {
  return product.getType().getNumElements() / kWaveSize *
         countProductsPerRegister(product, kernel.chip) / 8 *
         kernel.chip.costs.mfma / kernel.chip.simds;
}

int64_t ptogpu::estimateMemoryCycles(scf::ForOp loop, const Kernel &kernel) {
  int64_t cycles = 0, segment = kernel.chip.costs.segmentBytes;
  for (Operation *load : getLoads(loop)) {
    ShapedType tile = getMovedType(load);
    int64_t rowBytes = tile.getDimSize(1) * tile.getElementTypeBitWidth() / 8;
    cycles += tile.getDimSize(0) * rowBytes /
              (rowBytes < segment ? ViewType::kChunkBytes : segment);
  }
  return cycles;
}

TripCost TripCost::get(scf::ForOp loop, ArrayRef<Operation *> copies,
                       const Kernel &kernel) {
  TripCost cost;
  loop->walk([&](Operation *op) {
    if (isa<ReduceOp>(op) || op->hasTrait<OpTrait::Elementwise>())
      cost.vectorSlots += countTileRegisters(op->getOperand(0), kernel);
    auto product = dyn_cast<MmaOp>(op);
    if (const Layout *results = product ? findLayout(product) : nullptr)
      cost.products += results->getNumRegisters() *
                       countProductsPerRegister(product, kernel.chip) / 8;
  });
  for (Operation *op : copies) {
    auto plan = CopyPlan::get(getAccessedWindow(op),
                              getAccessedView(op).getType(), kernel);
    cost.isAllDirect &= plan.has_value();
    if (plan) {
      cost.copyInstructions += plan->perWave;
      cost.copyBytes += plan->perWave * plan->getInstructionBytes();
    }
  }
  return cost;
}

bool TripCost::isBoundByCopies(const Kernel &kernel) const {
  return products != 0 &&
         2 * products <
             copyInstructions * int64_t(kernel.chip.distances.productsPerLoad);
}

bool TripCost::coversCopies(const Kernel &kernel) const {
  const pto::amdgpu::IssueDistances &distances = kernel.chip.distances;
  int64_t work = products + vectorSlots / int64_t(distances.slots);
  int64_t loads =
      copyBytes * kernel.waves / (kWaveSize * ViewType::kChunkBytes);
  return work * kernel.getWavesPerSimd() >=
         int64_t(loads * distances.loadInterval + distances.memoryLatency);
}

std::optional<int64_t> ptogpu::countReadRegisters(CopyOp copy, scf::ForOp loop,
                                                  const Kernel &kernel) {
  int64_t registers = 0;
  for (Operation *op : getAccesses(copy.getViewOp().getAlloc())) {
    if (op == copy)
      continue;
    auto read = dyn_cast<ReadOp>(op);
    if (!read || !findLayout(read) || read->getParentOp() != loop ||
        !llvm::all_of(llvm::concat<Value>(read.getOrigin(), read.getBound()),
                      [&](Value value) {
                        return isComputableFrom(value, loop,
                                                loop.getInductionVar());
                      }))
      return std::nullopt;
    // The few bytes that one instruction reads take a whole register.
    int64_t perRead = countIndices(AccessPlan::get(op, kernel.chip).vector);
    registers += std::max(countTileRegisters(read, kernel),
                          findLayout(read)->getNumRegisters() / perRead);
  }
  return registers;
}

bool ptogpu::belongsInAgprs(MmaOp product, const Kernel &kernel) {
  int64_t file = kernel.chip.registers / 2;
  int64_t registers = countTileRegisters(product, kernel);
  // A streamed factor takes much of the other file.
  int64_t parts =
      getUnsharedSide(product) && !isUniform(product.getAcc()) ? 4 : 2;
  return kernel.getWavesPerSimd() == 1 && parts * registers > file &&
         registers <= file;
}

bool ptogpu::isCrowded(scf::ForOp loop, const Kernel &kernel) {
  int64_t sums = 0, loaded = 0;
  loop->walk(
      [&](MmaOp op) { sums = std::max(sums, countTileRegisters(op, kernel)); });
  loop->walk([&](LoadOp op) { loaded += countTileRegisters(op, kernel); });
  return 2 * (sums + loaded) * kernel.getWavesPerSimd() > kernel.chip.registers;
}

int64_t ptogpu::countSpareRegisters(scf::ForOp loop, const Kernel &kernel) {
  // For addresses, and for the factors that stream by or wait for a barrier.
  constexpr int64_t kReserve = 76;
  llvm::SetVector<Value> held;
  getUsedValuesDefinedAbove(loop.getRegion(), held);
  held.remove_if(isUniform);
  held.insert_range(loop.getRegionIterArgs());
  loop->walk([&](LoadOp load) { held.insert(load); });
  int64_t taken = kReserve, fresh = 0;
  for (Value value : held)
    taken += countTileRegisters(value, kernel);
  // A product that continues no sum needs room of its own, for the
  // results that the vector unit has not taken yet.
  constexpr int64_t kMaxFresh = 32;
  int64_t inAgprs = 0;
  loop->walk([&](MmaOp op) {
    if (isUniform(op.getAcc()))
      fresh = std::max(fresh, countTileRegisters(op, kernel));
    else if (belongsInAgprs(op, kernel))
      inAgprs = countTileRegisters(op, kernel);
  });
  int64_t available =
      kernel.chip.registers / std::max<int64_t>(kernel.getWavesPerSimd(), 2);
  // Sums cannot stay in AGPRs if the vector unit adds to them.
  if (fresh == 0)
    taken -= inAgprs;
  return available - taken - std::min(fresh, kMaxFresh);
}
