//===- Streams.cpp - Factors that go from memory straight to registers ----===//

#include "Streams.h"

#include "AccessPlans.h"

#include <set>

using namespace mlir;
using namespace mlir::ptogpu;

std::optional<unsigned> ptogpu::getUnsharedSide(MmaOp product) {
  IntegerAttr side =
      getDialect(product).getUnsharedAttrHelper().getAttr(product);
  return side ? std::optional<unsigned>(side.getInt()) : std::nullopt;
}

bool ptogpu::isStream(Operation *op) {
  auto load = dyn_cast<LoadOp>(op);
  return load && getDialect(op).getRefillAttrHelper().isAttrPresent(op) &&
         findLayout(load) &&
         getGlobalRunLength(load, load.getWindowOp()) * getElementBits(load) ==
             kPieceBits;
}

bool ptogpu::canStream(const Layout &layout, int64_t elementBits,
                       const Chip &chip) {
  Digits run;
  appendSteps(run, 1, 1, kPieceBits / elementBits);
  auto isStraight = [](const Digit &digit) {
    return digit.isAlong(0) != digit.isAlong(1);
  };
  std::set<Coord> segments;
  for (int64_t lane = 0; lane < kWaveSize; ++lane) {
    auto [row, col] = getCoord(layout.lanes, lane);
    segments.insert({row, col * elementBits / 8 / chip.costs.segmentBytes});
  }
  return ArrayRef(layout.registers).take_front(run.size()) == ArrayRef(run) &&
         llvm::all_of(llvm::concat<const Digit>(layout.registers, layout.lanes,
                                                layout.waves),
                      isStraight) &&
         layout.isDense(0) && layout.isDense(1) &&
         std::ssize(segments) <= chip.costs.wideLoad;
}

int64_t ptogpu::countStreamLoads(Value tile) {
  return findLayout(tile)->getNumRegisters() * getElementBits(tile) /
         kPieceBits;
}
