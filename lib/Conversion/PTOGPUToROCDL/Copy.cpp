//===- Copy.cpp - Lower copies from global memory to LDS ------------------===//

#include "Picks.h"

#include "Dialect/PTOGPU/Analysis/Induction.h"
#include "Dialect/PTOGPU/Utils/Geometry.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
class CopyLowering {
public:
  CopyLowering(Lowering &l, CopyOp op)
      : l(l), b(l.b), op(op), view(op.getView().getType()),
        bits(view.getElementBits()),
        geometry(b, op.getWindowOp(), view.getShape(), bits),
        bound(toPair(b, op.getBound())),
        plan(CopyPlan::get(op.getWindowOp(), view, l.kernel)) {}

  LogicalResult start();
  static void finish(Lowering &l, ArrayRef<CopyOp> ops);

private:
  /// A piece of the end of a row, on its way to LDS.
  struct Piece {
    Value bits;
    Int address, exists;
  };

  /// What a lane of a direct load fetches: a byte of the row `row + rows`.
  struct Place {
    Int row;
    int64_t rows;
    Int byte;
  };

  Int toBytes(Int elements) const {
    return bits < 8 ? elements / 2 : elements * (bits / 8);
  }
  Int toElements(Int bytes) const {
    return bits < 8 ? bytes * 2 : bytes / (bits / 8);
  }
  Int getViewAddress() {
    ViewOp place = op.getViewOp();
    return Int(b, place.getOffset()).toI32() + *place.getAlloc().getAddress();
  }

  /// A dimension that is all there or all missing needs no masks.
  bool isCut(unsigned dim) const {
    return !getFacts(geometry.getEnd(dim)).isMultipleOf(view.getShape()[dim]);
  }
  Int getEndInBytes() const { return toBytes(geometry.getEnd(1)); }
  /// Whether the ends of rows may be loaded apart, at one row for each lane.
  bool splitsRows() const {
    return !op.getDirect() && !l.hasManyCopies &&
           view.getRows() <= 4 * kWaveSize * l.kernel.waves;
  }
  Int isUsable(const Geometry &geometry) const {
    return geometry.checkDirect(splitsRows() ? 1 : plan->laneBytes).eq(0);
  }
  Int fillsView() const;
  /// Whether direct loads fetch all but the ends of rows.
  Int isDirect() const { return isUsable(geometry) & fillsView(); }
  Pick findRow(Int row, bool isWide = false) const;
  void hoist(ValueRange values);
  Value createDescriptor(int64_t slack);
  Int findRun(int64_t instruction);
  Place findPlace(Int lane, int64_t instruction);
  SmallVector<Value> maskAtEdge(ArrayRef<Value> offsets);
  Int countMissingBytes();
  void alignRowEnds();
  void copyDirectly();
  void loadRowEnds(Int thread, SmallVectorImpl<Piece> &pieces);
  void copyThroughRegisters(Int thread);
  void copyChunk(Pick row, Int col, Int address, int64_t bytes);
  void copyElement(Pick row, Int col, Int address);
  Int loadElement(Pick row, Int col);

  Lowering &l;
  ImplicitLocOpBuilder &b;
  mutable CopyOp op;
  ViewType view;
  int64_t bits;
  Geometry geometry;
  IntPair bound;
  std::optional<CopyPlan> plan;
};
} // namespace

/// The row of the matrix, or of the window if that picks none, for one of the
/// view.
Pick CopyLowering::findRow(Int row, bool isWide) const {
  Pick found = op.getWindowOp().picks(0)
                   ? Picks(l, op.getWindowOp()).get(row, isWide)
                   : Pick{row, row >= geometry.getBegin(0)};
  found.exists = found.exists & (row < geometry.getEnd(0));
  return found;
}

/// For a direct copy, moves before its loop, unless that makes one of `values`.
void CopyLowering::hoist(ValueRange values) {
  while (op.getDirect()) {
    Operation *parent = b.getInsertionBlock()->getParentOp();
    if (!isa<scf::ForOp, scf::IfOp>(parent) ||
        llvm::any_of(values,
                     [&](Value v) { return isDefinedWithin(v, parent); }))
      return;
    b.setInsertionPoint(parent);
    if (isa<scf::ForOp>(parent))
      return;
  }
}

/// For memory that starts `slack` bytes before the window. Masks do the rest.
/// With objections it is empty, and loads nothing.
Value CopyLowering::createDescriptor(int64_t slack) {
  OpBuilder::InsertionGuard guard(b);
  WindowOp window = op.getWindowOp();
  hoist(window->getOperands().drop_back(window.getIndices() ? 1 : 0));
  Geometry geometry(b, window, view.getShape(), bits);
  Value base = geometry.getOriginAddress();
  base = LLVM::GEPOp::create(b, base.getType(), b.getI8Type(), base,
                             LLVM::GEPArg(static_cast<int32_t>(-slack)));
  Int isUsed = isUsable(geometry);
  for (unsigned dim : {0, 1})
    if (!isCut(dim))
      isUsed = isUsed & (geometry.getEnd(dim) > 0);
  Int bytes = l.i32(INT32_MAX);
  if (window.picks(0))
    bytes = toBytes((geometry.getStride(0) * window.getRows() -
                     window.getFirstCol())
                        .max(0))
                .toI32();
  Value descriptor = l.createDescriptor(base, isUsed.select(bytes, 0));
  // LLVM would keep the words that descriptors share just once, and move them
  // into place on every trip.
  return op.getDirect() ? hide(b, descriptor, "=s,0") : descriptor;
}

/// The offset of the run that a lane of a direct load picks from.
Int CopyLowering::findRun(int64_t instruction) {
  // LLVM would leave the exchange between lanes in a loop.
  OpBuilder::InsertionGuard guard(b);
  WindowOp window = op.getWindowOp();
  hoist(window.getResult());
  Int place = (l.getWave() * plan->perWave + instruction) *
                  plan->getInstructionBytes() +
              l.getLane() * plan->laneBytes;
  return Picks(l, window).getRunOffset(
      place / view.getRowBytes(),
      toBytes(Int(b, window.getRowStride()).toI32()));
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
  return {row, (instruction * stepBytes - phase) / rowBytes,
          (start + phase) % rowBytes ^ getSwizzle(view, row)};
}

/// How much of its last lane a row at the edge leaves empty.
Int CopyLowering::countMissingBytes() {
  Int cols(b, op.getEdge()[1]);
  if (getFacts(cols).isMultipleOf(plan->laneBytes * 8 / bits))
    return l.i32(0);
  return toBytes(l.i32(0) - cols) & (plan->laneBytes - 1);
}

/// Shifts the last bytes of each row from the end of their lane to its start.
void CopyLowering::alignRowEnds() {
  Int cols(b, op.getEdge()[1]), missing = countMissingBytes();
  // A row that fills its last lane is shifted by nothing.
  buildIf(b, cols.isBelow(view.getCols()), [&] {
    Int byte = toBytes(cols) & -plan->laneBytes;
    Type lane = getRawType(b.getContext(), plan->laneBytes * 8);
    Type wide = b.getIntegerType(plan->laneBytes * 8);
    int64_t threads = kWaveSize * l.kernel.waves;
    Int thread = Int(b, hide(b, l.getThread(), "=v,0")) % threads;
    for (int64_t first = 0; first < view.getRows(); first += threads) {
      Int row = thread + first;
      buildIf(b, row < view.getRows(), [&] {
        Value place =
            l.getLdsPointer(getViewAddress() + row * view.getRowBytes() +
                            (byte ^ getSwizzle(view, row)));
        Value last = bitcast(b, l.readLds(place, lane, plan->laneBytes), wide);
        Value shift = (missing * 8).cast(wide, /*isSigned=*/false);
        last = arith::ShRUIOp::create(b, last, shift);
        l.writeLds(bitcast(b, last, lane), place, plan->laneBytes);
      });
    }
  });
}

SmallVector<Value> CopyLowering::maskAtEdge(ArrayRef<Value> offsets) {
  auto branch = scf::IfOp::create(b, ValueRange(offsets).getTypes(),
                                  op.getIsCut(), /*withElseRegion=*/true);
  l.kernel.getDialect().getEdgeAttrHelper().setAttr(branch, b.getUnitAttr());
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, offsets);

  b.setInsertionPointToStart(branch.thenBlock());
  // Places that were hoisted out of the loop would hold registers in it.
  Int lane = Int(b, hide(b, l.getThread(), "=v,0")) % kWaveSize;
  IntPair edge = toPair(b, op.getEdge());
  SmallVector<Value> masked;
  for (auto [instruction, offset] : llvm::enumerate(offsets)) {
    auto [row, rows, byte] = findPlace(lane, int64_t(instruction));
    Int exists = toElements(byte) < edge[1];
    if (getFacts(edge[0]).min < view.getRows())
      exists = exists & (row < edge[0] - rows);
    masked.push_back(exists.select(offset, kMaskedOffset));
  }
  // The lane in which a row ends takes the row's last bytes.
  Int missing = countMissingBytes();
  Int isRagged =
      op.getWindowOp().picks(0) ? Int::boolean(b, false) : missing.ne(0);
  scf::YieldOp::create(
      b, buildUpdateIf(b, l.expectFalse(isRagged), masked, [&] {
        ROCDL::SchedBarrier::create(b, 0);
        SmallVector<Value> moved;
        for (auto [instruction, offset] : llvm::enumerate(masked)) {
          Int end =
              findPlace(lane, int64_t(instruction)).byte + plan->laneBytes;
          Int isLast = (toElements(end) > edge[1]) & (Int(b, offset) >= 0);
          moved.push_back(isLast.select(Int(b, offset) - missing, offset));
        }
        return moved;
      }));
  return branch.getResults();
}

/// A masked lane writes zeros.
void CopyLowering::copyDirectly() {
  const CopyPlan &plan = *this->plan;
  constexpr int64_t kMaxImmediate = 4095;
  int64_t stepBytes = plan.getInstructionBytes(), rowBytes = view.getRowBytes();
  bool usesSink = plan.instructions % l.kernel.waves != 0;
  // The immediate moves both addresses. Taking it back from the source's lets
  // several instructions share the LDS address register.
  // That would let a picked row before the matrix into the descriptor.
  WindowOp window = op.getWindowOp();
  int64_t group = usesSink || window.picks(0)
                      ? 1
                      : std::min(plan.perWave, kMaxImmediate / stepBytes + 1);
  // At an edge, a lane may reach back by up to its own width.
  int64_t slack =
      (group - 1) * stepBytes + (window.picks(0) ? 0 : plan.laneBytes);
  Value descriptor = createDescriptor(slack);
  Int pitch = toBytes(geometry.getStride(0).toI32());

  Int waveStart = l.getWave() * (plan.perWave * stepBytes);
  Int destination = waveStart + getViewAddress();
  bool cutsRows = usesSink || isCut(0), cutsCols = isCut(1);
  Int wholeBytes = getEndInBytes();
  if (!wholeBytes.isMultipleOf(plan.laneBytes).isTrue())
    wholeBytes = wholeBytes & -plan.laneBytes;
  // A wave's instructions that lie in one run share its index.
  int64_t waveBytes = plan.perWave * stepBytes,
          runBytes = window.getRun() * rowBytes;
  int64_t sharedBytes = std::gcd(waveBytes, runBytes);
  Int runOffset;

  auto findOffset = [&](int64_t i) -> Value {
    auto [row, rows, byte] = findPlace(l.getLane(), i);
    Int room = cutsRows ? geometry.getEnd(0) - row : l.i32(INT32_MAX);
    if (cutsCols)
      room = (byte < wholeBytes).select(room, 0);
    Int exists = room > rows;
    if (window.picks(0)) {
      row = (row + rows) % window.getRun(), rows = 0;
      if (sharedBytes % stepBytes != 0 || i * stepBytes % sharedBytes == 0)
        runOffset = findRun(i);
    }
    int64_t immediate = i % group * stepBytes;
    Int offset = row * pitch + byte;
    offset = offset + (pitch * rows + (slack - immediate));
    if (window.picks(0))
      offset = offset + runOffset;
    return exists.select(offset, kMaskedOffset);
  };
  SmallVector<Value> offsets;
  if (op.getIsCut())
    offsets =
        maskAtEdge(llvm::map_to_vector(llvm::seq(plan.perWave), findOffset));

  for (int64_t i = 0; i < plan.perWave; ++i) {
    Value offset = offsets.empty() ? findOffset(i) : offsets[i];
    int64_t immediate = i % group * stepBytes;
    Int address = destination + (i * stepBytes - immediate);
    if (usesSink)
      address = (waveStart < view.getSizeInBytes() - i * stepBytes)
                    .select(address, l.getSink());
    ROCDL::RawPtrBufferLoadLdsOp::create(
        b, descriptor, l.getLdsPointer(address), l.i32(plan.laneBytes), offset,
        op.getDirect() ? op.getDirect() : l.i32(0).get(), l.i32(immediate),
        /*aux=*/l.i32(0), l.directLoadScope, /*noalias_scopes=*/nullptr,
        /*tbaa=*/nullptr);
  }
}

/// What is left of a row is less than one lane of a direct load. It is loaded
/// in a piece for each bit of its length.
void CopyLowering::loadRowEnds(Int thread, SmallVectorImpl<Piece> &pieces) {
  Value descriptor = createDescriptor(/*slack=*/0);
  Int end = getEndInBytes(), pitch = toBytes(geometry.getStride(0).toI32());
  Int hasDirectPart = isDirect();
  int64_t threads = kWaveSize * l.kernel.waves;
  for (int64_t first = 0; first < view.getRows(); first += threads) {
    Int row = thread + first;
    Pick source = findRow(row);
    for (int64_t bytes = plan->laneBytes / 2;
         bytes >= getFacts(end).getAlignment(plan->laneBytes); bytes /= 2) {
      Int byte = end & -2 * bytes;
      Int exists = source.exists & hasDirectPart & (end & bytes).ne(0);
      Value loaded = ROCDL::RawPtrBufferLoadOp::create(
          b, getRawType(b.getContext(), bytes * 8), descriptor,
          exists.select(source.coordinate * pitch + byte, kMaskedOffset),
          /*soffset=*/l.i32(0), /*aux=*/l.i32(0), nullptr, nullptr, nullptr);
      pieces.push_back({loaded,
                        getViewAddress() + row * view.getRowBytes() +
                            (byte ^ getSwizzle(view, row)),
                        exists});
    }
  }
}

/// The element, or zero; a 4-bit one in the low half of a byte.
Int CopyLowering::loadElement(Pick row, Int col) {
  Type type = b.getIntegerType(std::max<int64_t>(bits, 8));
  Int exists = row.exists & (col >= geometry.getBegin(1));
  exists = exists & (col < geometry.getEnd(1));
  return {b, buildUpdateIf(b, exists, createInteger(b, type, 0), [&] {
               Int offset = geometry.getElementOffset({row.coordinate, col});
               Int value(b, LLVM::LoadOp::create(b, type,
                                                 geometry.getAddress(offset),
                                                 /*alignment=*/1));
               if (bits < 8)
                 value = value >> (offset.cast(type) & 1) * 4 & 15;
               return SmallVector<Value>{value};
             }).front()};
}

void CopyLowering::copyChunk(Pick row, Int col, Int address, int64_t bytes) {
  int64_t count = bytes * 8 / bits, unitBytes = std::max<int64_t>(bits / 8, 1);
  int64_t alignment = getFacts(op.getViewOp().getOffset()).getAlignment(bytes);
  Int limit = bound[1].clamp(0, view.getCols()).toI32();
  Int offset = geometry.getElementOffset({row.coordinate, col});

  Int isWhole = Int::boolean(b, hasUnitColumnStride(op.getWindowOp()));
  isWhole = isWhole & row.exists;
  isWhole = isWhole & (col >= geometry.getBegin(1));
  isWhole = isWhole & (col + count <= geometry.getEnd(1).min(limit));
  if (bits < 8)
    isWhole = isWhole & offset.isMultipleOf(2);
  auto copyWhole = [&] {
    Value chunk = LLVM::LoadOp::create(b, getRawType(b.getContext(), bytes * 8),
                                       geometry.getAddress(offset),
                                       /*alignment=*/1);
    l.writeLds(chunk, l.getLdsPointer(address), alignment);
  };

  auto copyUnit = [&](Int step) {
    Value pointer = l.getLdsPointer(address + toBytes(step));
    Int value = loadElement(row, col + step);
    if (bits < 8) {
      Int high = loadElement(row, col + step + 1) << 4;
      if (!limit.isMultipleOf(2).isTrue())
        high = (col + step + 1 < limit)
                   .select(high,
                           Int(b, l.readLds(pointer, b.getI8Type(), 1)) & 0xF0);
      value = value | high;
    }
    l.writeLds(value, pointer, std::min(alignment, unitBytes));
  };
  buildIf(b, isWhole, copyWhole, [&] {
    Int end = getFacts(limit).min == view.getCols() ? l.i32(count)
                                                    : (limit - col).min(count);
    buildFor(b, l.i32(0), end, unitBytes * 8 / bits, copyUnit);
  });
}

void CopyLowering::copyElement(Pick row, Int col, Int address) {
  Int limit = bound[1].clamp(0, view.getCols()).toI32();
  Int isWritten = limit.getConstant() == view.getCols() ? Int::boolean(b, true)
                                                        : col < limit;
  buildIf(b, isWritten, [&] {
    l.writeLds(loadElement(row, col), l.getLdsPointer(address),
               /*alignment=*/1);
  });
}

/// Right for any window, and small, since it is a loop.
void CopyLowering::copyThroughRegisters(Int thread) {
  int64_t rowBytes = view.getRowBytes();
  int64_t chunkBytes = std::gcd(rowBytes, ViewType::kChunkBytes);
  // Where this is only the rare path, one of many, it copies single elements.
  bool isFrugal = l.hasManyCopies && plan && bits >= 8;
  if (isFrugal)
    chunkBytes = bits / 8;
  Int end = bound[0].clamp(0, view.getRows()).toI32() * rowBytes;
  int64_t step = l.kernel.waves * kWaveSize * chunkBytes;
  // All lanes take each trip, as finding a row needs them all.
  buildFor(b, l.i32(0), end, step, [&](Int first) {
    Int position = first + thread * chunkBytes;
    Int row = position / rowBytes;
    Pick source = findRow(row, /*isWide=*/true);
    buildIf(b, position < end, [&] {
      Int byte = position % rowBytes ^ getSwizzle(view, row);
      if (isFrugal)
        return copyElement(source, toElements(byte),
                           getViewAddress() + position);
      copyChunk(source, toElements(byte), getViewAddress() + position,
                chunkBytes);
    });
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
  if (!plan && op.getDirect())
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
  buildIf(b, fillsView(), [&] { copyDirectly(); });
  // LLVM would compute the addresses of all copies before it starts any.
  ROCDL::SchedBarrier::create(b, 0);
  l.unfinishedCopies.push_back(op);
  return success();
}

/// Fetches what the direct loads of `ops` have left out.
void CopyLowering::finish(Lowering &l, ArrayRef<CopyOp> ops) {
  ImplicitLocOpBuilder &b = l.b;
  SmallVector<CopyLowering, 4> copies;
  SmallVector<Int> areIndirect, areRagged;
  SmallVector<Piece> pieces;
  // The direct loads that follow the last copy with anything left.
  int64_t followers = 0;
  for (CopyOp op : ops) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(op);
    CopyLowering &copy = copies.emplace_back(l, op);
    Int isIndirect = ~copy.isDirect();
    Int isRagged = Int::boolean(b, copy.splitsRows()) &
                   ~copy.getEndInBytes().isMultipleOf(copy.plan->laneBytes);
    bool isWhole = isIndirect.isFalse() && isRagged.isFalse();
    followers = isWhole ? followers + copy.plan->perWave : 0;
    // Ends that are sure to be there need not queue behind the later copies.
    if (isRagged.isTrue())
      copy.loadRowEnds(l.getThread(), pieces);
    areIndirect.push_back(isIndirect);
    areRagged.push_back(isRagged);
  }
  Int isLeft = Int::boolean(b, false);
  for (Int condition : llvm::concat<Int>(areIndirect, areRagged))
    isLeft = isLeft | condition;
  buildIf(b, l.expectFalse(isLeft), [&] {
    // Addresses that were hoisted out of a loop would hold registers in it.
    Int thread =
        Int(b, hide(b, l.getThread(), "=v,0")) % (kWaveSize * l.kernel.waves);
    for (auto [copy, isRagged] : llvm::zip_equal(copies, areRagged))
      if (!isRagged.getConstant())
        copy.loadRowEnds(thread, pieces);
    // Any zeros must land first. Barriers also count on this wait.
    l.createBarrier(std::min(followers, l.kernel.chip.waits.maxMemory));
    for (Piece piece : pieces)
      buildIf(b, piece.exists, [&] {
        l.writeLds(piece.bits, l.getLdsPointer(piece.address),
                   std::min<int64_t>(getBits(piece.bits.getType()) / 8, 4));
      });
    for (size_t i = 0; i < copies.size(); ++i) {
      b.setLoc(copies[i].op.getLoc());
      buildIf(b, areIndirect[i],
              [&] { copies[i].copyThroughRegisters(thread); });
    }
  });
}

LogicalResult ptogpu::lowerOp(Lowering &l, CopyOp op) {
  if (failed(CopyLowering(l, op).start()))
    return failure();
  Operation *next = op->getNextNode();
  while (next && next->getNumRegions() == 0 &&
         (isa<AllocOp>(next) || isMemoryEffectFree(next)))
    next = next->getNextNode();
  if (!isa_and_present<CopyOp>(next))
    CopyLowering::finish(l, std::exchange(l.unfinishedCopies, {}));
  return success();
}
