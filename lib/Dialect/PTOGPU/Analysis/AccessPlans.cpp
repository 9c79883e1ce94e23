//===- AccessPlans.cpp - The instructions that an access is made of -------===//

#include "AccessPlans.h"

#include "Buffers.h"
#include "Facts.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ptogpu;

bool ptogpu::hasUnitColumnStride(WindowOp window) {
  return !window.picks(1) && getFacts(window.getColStride()).isWithin(1, 1);
}

int64_t ptogpu::getBands(WindowOp window) {
  auto bands = getDialect(window).getBandAttrHelper().getAttr(window);
  return bands ? bands.getInt() : 1;
}

int64_t ptogpu::getAlignment(Value pointer) {
  auto argument = dyn_cast<BlockArgument>(pointer);
  return argument &&
                 isa<FunctionOpInterface>(argument.getOwner()->getParentOp())
             ? 4
             : 1;
}

bool ptogpu::prefersTransposed(WindowOp window, Coord shape) {
  bool hasAdjacentRows = !window.picks(0) && !window.getEach() &&
                         getFacts(window.getRowStride()).isWithin(1, 1);
  return hasAdjacentRows && shape[0] > 1 &&
         (shape[1] == 1 || !hasUnitColumnStride(window));
}

int64_t ptogpu::getGlobalRunLength(Value tile, WindowOp window) {
  if (!hasUnitColumnStride(window))
    return 1;
  return findLayout(tile)->getRunLength(1, 128 / getElementBits(tile));
}

Layout ptogpu::getIndexLayout(int64_t count, int64_t waves) {
  Layout layout;
  for (int64_t stride = 1; stride < kWaveSize; stride *= 2)
    layout.lanes.push_back(Digit::along(1, stride < count ? stride : 0));
  appendSteps(layout.registers, 1, kWaveSize,
              llvm::divideCeilSigned(count, kWaveSize));
  layout.waves.resize(llvm::Log2_64(waves));
  return layout;
}

std::optional<CopyPlan> CopyPlan::get(WindowOp window, ViewType view,
                                      const Kernel &kernel, int64_t bands) {
  if (!hasUnitColumnStride(window))
    return std::nullopt;
  for (int64_t laneBytes : {int64_t{kernel.chip.directLoadBytes}, int64_t{4}}) {
    int64_t bytes = kWaveSize * laneBytes;
    // With bands, a row may end after any trip's part of it.
    if (view.getRowBytes() % (laneBytes * bands) != 0 ||
        view.getSizeInBytes() % bytes != 0 ||
        view.getElementBits() > laneBytes * 8)
      continue;
    int64_t instructions = view.getSizeInBytes() / bytes;
    // Narrow loads for all waves beat wide ones that most aim at the sink.
    if (laneBytes > 4 && 2 * instructions <= kernel.waves)
      continue;
    return CopyPlan{
        laneBytes, instructions,
        llvm::divideCeilSigned(instructions, kernel.waves),
        bytes / std::min(view.getRowBytes(), kernel.chip.costs.segmentBytes)};
  }
  return std::nullopt;
}

int64_t CopyPlan::countCycles(const Kernel &kernel) const {
  int64_t least = kernel.chip.costs.getLeastLoadCycles(laneBytes);
  return perWave * kernel.waves * least +
         instructions * std::max<int64_t>(segments - least, 0);
}

ViewType ptogpu::padToDirectLoads(Coord shape, Type element) {
  constexpr int64_t kNarrowestLoadBits = kWaveSize * 32;
  unsigned dim = shape[0] == 1;
  int64_t bits = element.getIntOrFloatBitWidth() * shape[1 - dim];
  shape[dim] = llvm::alignTo(
      shape[dim], kNarrowestLoadBits / std::gcd(bits, kNarrowestLoadBits));
  return ViewType::get(shape, element);
}

int64_t ptogpu::getSwizzleBytes(ArrayRef<int64_t> swizzle, int64_t row) {
  int64_t chunks = 0;
  for (auto [bit, mask] : llvm::enumerate(swizzle))
    chunks ^= (row >> bit & 1) * mask;
  return chunks * ViewType::kChunkBytes;
}

/// In a transposing read each lane points at 8 bytes of a row, and each group
/// of 16 lanes gets the transpose of what it points at. So the low lane bits
/// must run along the row; the other bits only choose addresses.
static std::optional<AccessPlan> planTransposingRead(const Layout &layout,
                                                     unsigned elementBits) {
  unsigned lowBits = llvm::Log2_32(64 / elementBits);
  if (layout.registers.size() < lowBits)
    return std::nullopt;
  for (unsigned bit : llvm::seq(lowBits))
    if (layout.lanes[bit] != Digit::along(1, 1 << bit) ||
        layout.registers[bit].count != 2)
      return std::nullopt;

  AccessPlan plan = {.isTransposing = true};
  ArrayRef<Digit> lanes = layout.lanes;
  llvm::append_range(plan.vector,
                     ArrayRef(layout.registers).take_front(lowBits));
  llvm::append_range(plan.addressLanes, lanes.slice(lowBits, 4 - lowBits));
  llvm::append_range(plan.addressLanes, plan.vector);
  llvm::append_range(plan.addressLanes, lanes.drop_front(4));
  return plan;
}

std::optional<Layout> ptogpu::getStoredLayout(Operation *op) {
  const Layout &layout = *findLayout(getAccessedTile(op));
  FoldAttr fold = getAccessedView(op).getFoldAttr();
  if (!fold)
    return layout;
  auto read = cast<ReadOp>(op);
  Coord alignment;
  for (unsigned dim : {0, 1}) {
    Facts origin = getFacts(read.getOrigin()[dim]);
    alignment[dim] = std::gcd(origin.modulus, origin.residue);
    // Padding and overhang must stay within the matrix.
    int64_t room = fold.getValue().getShape()[dim] - layout.getExtent(dim);
    if ((read.getOverhang() || layout.getExtent(dim) > getShape(read)[dim]) &&
        !origin.isWithin(0, room))
      return std::nullopt;
  }
  return fold.getValue().apply(layout, alignment);
}

AccessPlan AccessPlan::get(Operation *op, const Chip &chip) {
  auto read = dyn_cast<ReadOp>(op);
  auto write = dyn_cast<WriteOp>(op);
  Value tile = read ? read.getResult() : write.getValue();
  std::optional<Layout> stored = getStoredLayout(op);
  if (!stored)
    return {.addressLanes = Digits(kLaneBits)};
  const Layout &layout = *stored;
  ViewOp view = getAccessedView(op);
  int64_t bits = getElementBits(tile);

  // A vector must lie within one chunk of one row, and on one side of a bound.
  int64_t limit = ViewType::kChunkBytes * 8 / bits;
  if (FoldAttr fold = view.getFoldAttr()) {
    // The origin's digits step as the layout's other digits do.
    for (const Digits &digits : fold.getValue().digits)
      for (const Digit &digit : digits)
        if (!llvm::isPowerOf2_64(digit.stride[1]))
          limit = std::gcd(limit, digit.stride[1]);
  } else {
    limit = getFacts((read ? read.getOrigin() : write.getOrigin())[1])
                .getAlignment(limit);
  }
  limit = std::gcd(limit, view.getType().getCols());
  if (write)
    limit = write.getMask()
                ? 1
                : std::gcd(getFacts(write.getBound()[1]).getAlignment(limit),
                           getShape(tile)[1]);

  if (read && chip.hasTransposingReads && bits >= 4 && bits <= 16 &&
      limit * bits >= 64 && getFacts(view.getOffset()).isMultipleOf(8))
    if (std::optional<AccessPlan> plan = planTransposingRead(layout, bits))
      return *plan;

  AccessPlan plan = {.addressLanes = layout.lanes};
  appendSteps(plan.vector, 1, 1, layout.getRunLength(1, limit));
  return plan;
}
