//===- Copy.cpp - Start copies with direct-to-LDS loads -------------------===//

#include "Copy.h"

#include "Dialect/PTOGPU/Analysis/Bands.h"

#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ptogpu;

static constexpr int64_t kDwordBytes = 4;

/// How much of each row direct loads fetch.
Int CopyLowering::getLoadedBytes() const {
  Int end = getEndInBytes();
  if (isSkewed() || (op.getDirect() && reachesBack()) ||
      end.isMultipleOf(plan->laneBytes).isTrue())
    return end;
  Int whole = end & -plan->laneBytes;
  // Twice the whole lanes are more than all of a row, unless there is none.
  return reachesBack() ? end.min(whole * 2) : whole;
}

/// The objections to direct loads.
Int CopyLowering::checkUsable(const Geometry &geometry) const {
  // The loop has checked these.
  if (isSkewed() || op.getDirect())
    return Int::i32(b, 0);
  Int objections =
      geometry.checkDirect(splitsRows() || reachesBack() ? 1 : plan->laneBytes);
  if (!splitsRows() && reachesBack())
    objections = objections | countLeftOut();
  if (hasUnmaskedRows())
    objections = objections | geometry.checkRowsApart(geometry.getEnd(1));
  return objections;
}

/// How far a lane may reach back, where its row ends within it.
int64_t CopyLowering::getReach() const {
  WindowOp window = op.getWindowOp();
  if (!window.picks(0))
    return plan->laneBytes;
  auto fillsLanes = [&](Value cols) {
    return getFacts(cols).isMultipleOf(plan->laneBytes * 8 / bits);
  };
  // One more would let the end of a row before the matrix into the descriptor.
  return fillsLanes(window.getCols()) && fillsLanes(window.getFirstCol())
             ? 0
             : plan->laneBytes - 1;
}

/// The bound of a descriptor drops the missing rows of bands, and picked rows
/// that are not in the matrix.
Int CopyLowering::getBound(const Geometry &geometry, int64_t slack) const {
  WindowOp window = op.getWindowOp();
  if (window.picks(0))
    return toBytes(
               (geometry.getStride(0) * window.getRows() - window.getFirstCol())
                   .max(0))
               .toI32() +
           slack;
  if (hasUnmaskedRows())
    return toBytes(geometry.getStride(0).toI32() * geometry.getEnd(0)) + slack;
  return l.i32(INT32_MAX);
}

/// For memory that starts `slack` bytes before the window. Masks do the rest.
/// With objections it is empty, and loads nothing.
Value CopyLowering::createDescriptor(int64_t slack) {
  OpBuilder::InsertionGuard guard(b);
  WindowOp window = op.getWindowOp();
  if (op.getDirect())
    l.leaveLoop(window->getOperands().drop_back(window.getIndices() ? 1 : 0));
  Value unshared;
  Value &known =
      op.getDirect()
          ? l.directDescriptors[{op.getWindow(), view, b.getInsertionBlock()}]
          : unshared;
  if (known)
    return known;
  Geometry geometry(b, window, {view.getRows() * countBands(), view.getCols()},
                    bits);
  Value base = geometry.getRegularOriginAddress();
  base = LLVM::GEPOp::create(b, base.getType(), b.getI8Type(), base,
                             LLVM::GEPArg(static_cast<int32_t>(-slack)));
  Int isUsed = checkUsable(geometry).eq(0);
  for (unsigned dim : {0, 1})
    if (!isCut(dim))
      isUsed = isUsed & (geometry.getEnd(dim) > 0);
  Value descriptor =
      l.createDescriptor(base, isUsed.select(getBound(geometry, slack), 0));
  // LLVM would keep the words that descriptors share just once, and move them
  // into place on every trip. That is right only for one that moves anyway.
  bool moves = b.getInsertionBlock() == op->getBlock() &&
               op->getParentOfType<LoopLikeOpInterface>();
  return known = op.getDirect() && !moves ? hide(b, descriptor, kInSgprs)
                                          : descriptor;
}

/// A row whose index is in the same register as those of all lanes of a direct
/// load, if there is one. As many instructions as possible name the same.
Neighbor CopyLowering::findNeighbor(int64_t instruction, Int skipped) {
  int64_t bytes = plan->getInstructionBytes(), rowBytes = view.getRowBytes();
  int64_t rows = kWaveSize * op.getWindowOp().getRun();
  int64_t together = std::gcd(
      plan->perWave * bytes,
      (op.getBand() ? std::gcd(rows, view.getRows()) : rows) * rowBytes);
  if (together % bytes != 0)
    return nullptr;
  int64_t perWave = plan->perWave * bytes,
          start = llvm::alignDown(instruction * bytes, together);
  return
      [=](Int wave) { return (wave * perWave + start) / rowBytes + skipped; };
}

/// The offset of the run that a lane of a direct load picks from.
Int CopyLowering::findRun(int64_t instruction) {
  WindowOp window = op.getWindowOp();
  int64_t bytes = plan->getInstructionBytes();
  Int waveStart = l.getWave() * (plan->perWave * bytes);
  // Whole rows that an instruction skips become an immediate.
  auto [rows, phase] = std::div(instruction * bytes, view.getRowBytes());
  Int row =
      (waveStart + phase + l.getLane() * plan->laneBytes) / view.getRowBytes() +
      rows;
  return Picks(l, window).getRunOffset(
      row, findNeighbor(instruction, l.i32(0)),
      toBytes(Int(b, window.getRowStride()).toI32()));
}

/// That offset for each instruction, if the window picks its rows.
SmallVector<Int> CopyLowering::findRuns() {
  WindowOp window = op.getWindowOp();
  if (!window.picks(0) || op.getBand())
    return {};
  // A wave's instructions that lie in one run share its index.
  int64_t bytes = plan->getInstructionBytes();
  int64_t sharedBytes =
      std::gcd(plan->perWave * bytes, window.getRun() * view.getRowBytes());
  SmallVector<Int> offsets;
  for (int64_t i = 0; i < plan->perWave; ++i)
    offsets.push_back(
        sharedBytes % bytes != 0 || i * bytes % sharedBytes == 0
            ? Picks(l, window).findOnce(view, i, op.getDirect() != nullptr,
                                        [&] { return findRun(i); })
            : offsets.back());
  // LLVM starts at most two exchanges before it waits for one.
  if (!op.getDirect() &&
      plan->perWave > 2 * std::max<int64_t>(sharedBytes / bytes, 1))
    ROCDL::SchedBarrier::create(b, 0);
  return offsets;
}

/// The offset of the row that a lane picks in `band`, or a masked one.
Int CopyLowering::findRowOfBand(int64_t instruction, Int band) {
  WindowOp window = op.getWindowOp();
  auto [first, rows, byte] = findPlace(l.getLane(), instruction);
  Int row = first + rows, skipped = band * view.getRows(),
      position = row + skipped;
  Int height = Int(b, window.getHeight())
                   .clamp(0, view.getRows() * countPickedBands())
                   .toI32();
  Int offset = Picks(l, window).getRowOffset(
      position, findNeighbor(instruction, skipped),
      toBytes(Int(b, window.getRowStride()).toI32()));
  return ((row < view.getRows()) & (position < height))
      .select(offset, kMaskedOffset);
}

/// What `finish` makes of that for the copy's band. A loop keeps those of all
/// bands, and selects one on each trip.
Int CopyLowering::findInBand(int64_t instruction,
                             function_ref<Int(Int)> finish) {
  Int band = Int(b, op.getBand()).toI32();
  if (!op.getDirect())
    return finish(findRowOfBand(instruction, band));
  auto find = [&](int64_t each) {
    return finish(
        Picks(l, op.getWindowOp())
            .findOnce(view, each * plan->perWave + instruction,
                      /*isDirect=*/true,
                      [&] { return findRowOfBand(instruction, l.i32(each)); }));
  };
  if (std::optional<int64_t> constant = band.getConstant())
    return find(*constant);
  Int offset = find(0);
  for (int64_t each = 1; each < countPickedBands(); ++each)
    offset = band.eq(each).select(find(each), offset);
  return offset;
}

/// An instruction fills adjacent bytes of LDS, so the swizzle is applied to the
/// source: each lane fetches what belongs at its place.
CopyLowering::Place CopyLowering::findPlace(Int lane, int64_t instruction) {
  int64_t stepBytes = plan->getInstructionBytes();
  int64_t rowBytes = view.getRowBytes();
  // After this many bytes of LDS, a lane is at the same place of another row.
  // Instructions a period apart share all but their last few operations.
  int64_t period = std::lcm(stepBytes, rowBytes << view.getSwizzle().size());
  int64_t phase = instruction * stepBytes % period;
  Int start =
      l.getWave() * (plan->perWave * stepBytes) + lane * plan->laneBytes;
  Int row = (start + phase) / rowBytes;
  int64_t rows = (instruction * stepBytes - phase) / rowBytes;
  Int byte = (start + phase) % rowBytes ^ getSwizzle(view, row);
  if (std::optional<int64_t> skew = op.getWindowOp().getSkew())
    byte = geometry.isEarly(row, rows, byte).select(byte + *skew, byte);
  return {row, rows, byte};
}

/// A masked lane writes zeros.
void CopyLowering::copyDirectly() {
  const CopyPlan &plan = *this->plan;
  constexpr int64_t kMaxImmediate = 4095;
  int64_t stepBytes = plan.getInstructionBytes(), rowBytes = view.getRowBytes();
  bool usesSink = plan.instructions != plan.perWave * l.kernel.waves;
  // The immediate moves both addresses. Taking it back from the source's lets
  // several instructions share the LDS address register.
  // That would let a picked row before the matrix into the descriptor.
  WindowOp window = op.getWindowOp();
  int64_t group = usesSink || window.picks(0)
                      ? 1
                      : std::min(plan.perWave, kMaxImmediate / stepBytes + 1);
  int64_t slack = (group - 1) * stepBytes + getReach();
  // A piece starts at most so far beyond its edge. An offset that reached back
  // below zero by that would wrap around with the immediate.
  if (countBands() > 1)
    slack += PTOGPUDialect::kMaxStages * rowBytes;
  Value descriptor = createDescriptor(slack);
  Int pitch = toBytes(geometry.getStride(0).toI32());

  Int waveStart = l.getWave() * (plan.perWave * stepBytes);
  // Of an address, only the slot changes from trip to trip.
  Int slot = Int(b, op.getViewOp().getOffset()).toI32();
  int64_t buffer = *op.getViewOp().getAlloc().getAddress();
  bool cutsRows =
           !op.getBand() && (usesSink || (isCut(0) && !hasUnmaskedRows())),
       cutsCols = isCut(1);
  Int wholeBytes = getLoadedBytes();
  SmallVector<Int> runOffsets = findRuns();

  auto findOffset = [&](int64_t i) -> Value {
    auto [row, rows, byte] = findPlace(l.getLane(), i);
    Int room = cutsRows ? geometry.getEnd(0) - row : l.i32(INT32_MAX);
    if (cutsCols)
      room = (byte < wholeBytes).select(room, 0);
    Int exists = room > rows;
    if (window.picks(0))
      row = (row + rows) % window.getRun(), rows = 0;
    int64_t immediate = i % group * stepBytes;
    if (reachesBack())
      byte = byte.min(wholeBytes - plan.laneBytes);
    Int offset = row * pitch + byte, step = pitch * rows + (slack - immediate);
    // Instructions that differ only in their rows then share their mask.
    if (hasUnmaskedRows() && !cutsRows && !op.getDirect())
      return exists.select(offset, kMaskedOffset) + step;
    offset = offset + step;
    // A piece reaches back even if it is masked, and must stay so.
    int64_t masked = kMaskedOffset + (countBands() > 1 ? slack : 0);
    auto finish = [&](Int picked) {
      return exists.select(offset + picked, masked);
    };
    if (op.getBand())
      return findInBand(i, finish);
    return finish(window.picks(0) ? runOffsets[i] : l.i32(0));
  };
  SmallVector<Value> offsets;
  if (op.getIsCut())
    offsets =
        maskAtEdge(llvm::map_to_vector(llvm::seq(plan.perWave), findOffset));

  for (int64_t i = 0; i < plan.perWave; ++i) {
    Value offset = offsets.empty() ? findOffset(i) : offsets[i];
    int64_t immediate = i % group * stepBytes;
    Int start = waveStart + (buffer + i * stepBytes - immediate);
    Int address = start + slot;
    if (usesSink) {
      // LLVM would make a mask of all ones on the vector unit.
      Int room = l.i32(view.getSizeInBytes() - i * stepBytes) - waveStart;
      address = (room > 0).select(start, l.getSink()) +
                (slot & (room > 0).select(l.i32(INT32_MAX), 0));
    }
    auto load = ROCDL::RawPtrBufferLoadLdsOp::create(
        b, descriptor, l.getLdsPointer(address), l.i32(plan.laneBytes), offset,
        op.getDirect() ? op.getDirect() : l.i32(0).get(), l.i32(immediate),
        /*aux=*/l.i32(0), l.directLoadScope, /*noalias_scopes=*/nullptr,
        /*tbaa=*/nullptr);
    l.kernel.getDialect().getSegmentsAttrHelper().setAttr(
        load, b.getI64IntegerAttr(plan.segments));
    if (auto lead = l.kernel.getDialect().getLeadAttrHelper();
        lead.isAttrPresent(op))
      lead.setAttr(load, lead.getAttr(op));
  }
}

void CopyLowering::copyInWidestLanes() {
  std::optional<CopyPlan> wide = planWideGroup(op, l.kernel);
  if (!wide)
    return copyDirectly();
  Int endsInLane = ~getEndInBytes().isMultipleOf(wide->laneBytes);
  buildIf(
      b, l.expectFalse(endsInLane), [&] { copyDirectly(); },
      [&] {
        llvm::SaveAndRestore widened(plan, wide);
        copyDirectly();
      });
}

/// Whether this is a first group, whose rows may be shorter than its lanes. So
/// are the scales of a K that is less than its step. Picked rows are left out:
/// their offsets are kept by instruction, and so for one width of lane.
bool CopyLowering::mayHaveShortRows() const {
  return reachesBack() &&
         l.kernel.getDialect().getGroupAttrHelper().isAttrPresent(op) &&
         plan->laneBytes > kDwordBytes && bits <= 8 * kDwordBytes &&
         !op.getWindowOp().picks(0);
}

/// The bytes at the end of each row that direct loads leave out.
Int CopyLowering::countLeftOut() const {
  Int end = getEndInBytes();
  if (!reachesBack())
    return checkMultiple(end, plan->laneBytes);
  Int left = end ^ getLoadedBytes();
  return mayHaveShortRows() ? left & (kDwordBytes - 1) : left;
}

/// Fetches rows of whole dwords that are shorter than a lane. Each wave fills
/// its own bytes again, so these loads land after its zeros.
void CopyLowering::copyShortRows() {
  if (!mayHaveShortRows())
    return;
  Int areShort = (getEndInBytes() & ~(plan->laneBytes - kDwordBytes)).eq(0);
  buildIf(b, l.expectFalse(areShort), [&] {
    CopyPlan dwords = *plan;
    int64_t times = std::exchange(dwords.laneBytes, kDwordBytes) / kDwordBytes;
    dwords.instructions *= times, dwords.perWave *= times;
    llvm::SaveAndRestore narrowed(plan, std::optional(dwords));
    copyDirectly();
  });
}

/// Direct loads write all of the view.
Int CopyLowering::fillsView() const {
  Int fills = Int(b, op.getViewOp().getOffset()).isMultipleOf(plan->laneBytes);
  for (unsigned dim : {0, 1})
    fills = fills & (bound[dim] >= view.getShape()[dim]);
  return fills;
}

LogicalResult CopyLowering::start() {
  if (!plan && (op.getDirect() || isSkewed()))
    return op.emitOpError(
        "stands for direct loads, which its types do not allow");
  if (op.getWindowOp().picks(1))
    return emitError(op.getLoc(), "cannot gather 4-bit elements along the "
                                  "stride of 1; move them as pairs");
  if (!plan) {
    copyThroughRegisters(l.getThread());
    return success();
  }
  if (op.getEnds()) {
    alignRowEnds();
    return success();
  }
  if (l.waitsAtCopies())
    l.waitForLds();
  if (op.getDirect()) {
    copyDirectly();
    return success();
  }
  // Loading regardless keeps the usual path free of branches, and lets a loop
  // share its addresses with the copy before it.
  buildIf(b, fillsView(), [&] {
    copyInWidestLanes();
    copyShortRows();
  });
  // LLVM would compute the addresses of all copies before it starts any.
  ROCDL::SchedBarrier::create(b, 0);
  if (!isSkewed())
    l.unfinishedCopies.push_back(op);
  return success();
}

/// Copies that finish together hold scalar registers until then, of which a
/// rare path has few. A rare loop may still take each ragged last trip, so it
/// finishes two, unless a stream needs the registers of one.
static size_t getMaxUnfinished(CopyOp op, Kernel &kernel) {
  auto rare = kernel.getDialect().getRareAttrHelper();
  auto loop = op->getParentOfType<scf::ForOp>();
  if (loop && rare.isAttrPresent(loop))
    return loop.getOps<TakeOp>().empty() ? 2 : 1;
  return rare.isAttrPresent(op->getParentOp()) ? 1 : SIZE_MAX;
}

LogicalResult ptogpu::lowerOp(Lowering &l, CopyOp op) {
  if (failed(CopyLowering(l, op).start()))
    return failure();
  if (findNextOfKind(op) &&
      l.unfinishedCopies.size() < getMaxUnfinished(op, l.kernel))
    return success();
  l.noteStarted(op);
  CopyLowering::finish(l, std::exchange(l.unfinishedCopies, {}));
  return success();
}
