//===- GlobalAccess.cpp - Lower loads and stores of register tiles --------===//

#include "GlobalTile.h"

#include "Dialect/PTOGPU/Analysis/StorePlan.h"
#include "Dialect/PTOGPU/Analysis/Streams.h"

using namespace mlir;
using namespace mlir::ptogpu;

static LogicalResult checkElements(Operation *op, Value tile) {
  if (getElementBits(tile) >= 8)
    return success();
  return emitError(op->getLoc(), "elements of less than a byte can be loaded "
                                 "only as a whole mat, left or right tile, and "
                                 "cannot be stored; move them as pairs");
}

//===----------------------------------------------------------------------===//
// Loads
//===----------------------------------------------------------------------===//

/// The loop that alone uses `op`, if no store or barrier comes before it.
static scf::ForOp findLoopStartedWith(LoadOp op) {
  auto loop =
      op->hasOneUse() ? dyn_cast<scf::ForOp>(*op->user_begin()) : nullptr;
  if (!loop || loop->getBlock() != op->getBlock() ||
      findClobberBefore(op, loop))
    return nullptr;
  for (Operation *next = op; next != loop; next = next->getNextNode())
    if (contains<BarrierOp>(next))
      return nullptr;
  return loop;
}

static Value loadScalar(Lowering &l, LoadOp op, bool mayBeOverwritten) {
  constexpr unsigned kConstantAddressSpace = 4;
  ImplicitLocOpBuilder &b = l.b;
  Type type = b.getIntegerType(getElementBits(op));
  Geometry geometry(b, op.getWindowOp(), {1, 1}, getElementBits(op));
  Int exists = Int::boolean(b, true);
  for (unsigned dim : {0, 1})
    exists = exists & (geometry.getBegin(dim) < geometry.getEnd(dim));
  Value word = buildUpdateIf(b, exists, createInteger(b, type, 0), [&] {
                 Value address = LLVM::AddrSpaceCastOp::create(
                     b, b.getType<LLVM::LLVMPointerType>(kConstantAddressSpace),
                     geometry.getOriginAddress());
                 return SmallVector<Value>{
                     LLVM::LoadOp::create(b, type, address, /*alignment=*/4)};
               }).front();
  if (!mayBeOverwritten)
    return word;
  // LLVM would move a load of a constant past any store. Holding it back waits
  // for it, which can be left until the loop that it is for.
  OpBuilder::InsertionGuard guard(b);
  if (scf::ForOp loop = findLoopStartedWith(op))
    b.setInsertionPoint(loop);
  return hide(b, ROCDL::ReadfirstlaneOp::create(b, type, word), kInSgprs);
}

LogicalResult ptogpu::lowerOp(Lowering &l, LoadOp op) {
  if (isStream(op)) {
    lowerStream(l, op);
    return success();
  }
  if (op.getDirect())
    return op.emitOpError("is direct, which only a stream can be");
  if (op.getWindowOp().getSkew())
    return op.emitOpError("has a skew, which only a stream can have");
  if (failed(checkElements(op, op)))
    return failure();
  if (ScalarLoads::Kind kind = l.loadKinds.lookup(op);
      kind != ScalarLoads::Kind::None) {
    SmallVector<Value> copies(
        findLayout(op)->getNumRegisters(),
        loadScalar(l, op, kind == ScalarLoads::Kind::BeforeWrites));
    l.set(op, Registers(op.getType().getElementType(), copies));
    l.noteStarted(op);
    return success();
  }
  ImplicitLocOpBuilder &b = l.b;
  const Layout &layout = *findLayout(op);
  int64_t bits = getElementBits(op),
          run = getGlobalRunLength(op, op.getWindowOp());
  GlobalTile access(l, op.getWindowOp(), op, run);
  Digits order = getMemoryOrder(layout);

  Type type = getRawType(b.getContext(), run * bits);
  SmallVector<Vector> vectors;
  SmallVector<Value> loaded;
  for (int64_t first = 0; first < layout.getNumRegisters(); first += run) {
    vectors.push_back({getCoord(order, first), layout.lanes});
    loaded.push_back(ROCDL::RawPtrBufferLoadOp::create(
        b, type, access.getDescriptor(), access.getOffset(vectors.back()),
        /*soffset=*/l.i32(0), /*aux=*/l.i32(0), nullptr, nullptr, nullptr));
  }

  auto load = [&](Value address, ArrayRef<Vector>, Int) -> Value {
    return LLVM::LoadOp::create(b, b.getIntegerType(bits), address,
                                /*alignment=*/1);
  };
  // What the descriptor dropped is zero, so OR puts an element in its place.
  auto insert = [&](ValueRange old, ArrayRef<Value> elements, Int index) {
    Type word = getWordType(l, bits, run);
    int64_t perWord = getBits(word) / bits;
    SmallVector<Value> words =
        Registers(b.getIntegerType(bits), SmallVector<Value>(old))
            .getRuns(b, perWord, word);
    size_t perRow = words.size() / elements.size();
    Int shift = (index % perWord * bits).cast(word), target = index / perWord;
    for (auto [row, element] : llvm::enumerate(elements)) {
      Int placed = Int(b, element).cast(word, /*isSigned=*/false) << shift;
      for (auto [i, value] :
           llvm::enumerate(MutableArrayRef(words).slice(row * perRow, perRow)))
        value = target.eq(i).select(placed, 0) | value;
    }
    return Registers(b.getIntegerType(bits), words).getRuns(b, run, type);
  };
  loaded = access.moveRest(vectors, loaded, load, insert);
  l.noteStarted(op);
  l.set(op, Registers(op.getType().getElementType(), loaded)
                .reorder(b, order, layout.registers));
  return success();
}

//===----------------------------------------------------------------------===//
// Stores
//===----------------------------------------------------------------------===//

/// Sets `run` to the elements in each of the vectors.
static SmallVector<Vector> formVectors(Lowering &l, StoreOp op, int64_t &run) {
  const Layout &layout = *findLayout(op.getValue());
  int64_t bits = getElementBits(op.getValue());
  ArrayRef<int32_t> swaps = op.getSwaps();
  if (!hasUnitColumnStride(op.getWindowOp()))
    swaps = {};
  run = getGlobalRunLength(op.getValue(), op.getWindowOp());
  Type word = getWordType(l, bits, run);
  int64_t perWord = getBits(word) / bits, held = run;
  for (size_t swapped = 0; !swaps.empty() && run * bits < 128; run *= 2) {
    if (llvm::is_contained(layout.registers, Digit::along(1, run)))
      held *= 2;
    else if (swapped++ == swaps.size())
      break;
  }

  Digits order = getMemoryOrder(layout);
  SmallVector<Value> words = l.get(op.getValue())
                                 .reorder(l.b, layout.registers, order)
                                 .getRuns(l.b, perWord, word);
  SmallVector<Coord> starts;
  for (int64_t first = 0; first < layout.getNumRegisters(); first += held)
    starts.push_back(getCoord(order, first));
  StorePlan plan(layout.lanes, starts, held, perWord, swaps,
                 StorePlan::Leftovers::SwapWithThemselves);
  for (StorePlan::Swap swap : plan.getSwaps()) {
    auto [first, second] = swapLanes(l, words[swap.x], words[swap.y], swap.bit);
    words.append({first, second});
  }
  SmallVector<Vector> vectors;
  for (const StorePlan::Store &store : plan.getStores())
    vectors.push_back({store.coord, store.lanes,
                       llvm::map_to_vector<4>(
                           store.words, [&](unsigned i) { return words[i]; })});
  return vectors;
}

static void storeTile(Lowering &l, StoreOp op) {
  ImplicitLocOpBuilder &b = l.b;
  int64_t bits = getElementBits(op.getValue()), run = 0;
  SmallVector<Vector> vectors = formVectors(l, op, run);
  GlobalTile access(l, op.getWindowOp(), op.getValue(), run);
  // Indices may repeat. Stores that meet must be relaxed atomics of the
  // workgroup, which is what `sc0` makes them.
  bool mayCollide = static_cast<bool>(op.getWindowOp().getIndices());
  // With soffset in a register, LLVM 22 misses a hazard after a wide store.
  for (const Vector &vector : vectors)
    ROCDL::RawPtrBufferStoreOp::create(
        b,
        bitcast(b, concatenate(b, vector.words),
                getRawType(b.getContext(), run * bits)),
        access.getDescriptor(), access.getOffset(vector), /*soffset=*/l.i32(0),
        /*aux=*/l.i32(mayCollide), nullptr, nullptr, nullptr);

  auto store = [&](Value address, ArrayRef<Vector> row, Int index) -> Value {
    auto store = LLVM::StoreOp::create(b, chooseElement(l, row, index, bits),
                                       address, /*alignment=*/1);
    if (mayCollide && bits <= 32) {
      store.setAlignment(bits / 8);
      store.setOrdering(LLVM::AtomicOrdering::monotonic);
      store.setSyncscope("workgroup");
    }
    return nullptr;
  };
  access.moveRest(vectors, {}, store, /*finish=*/nullptr);
}

LogicalResult ptogpu::lowerOp(Lowering &l, StoreOp op) {
  if (failed(checkElements(op, op.getValue())))
    return failure();
  buildIf(l.b, l.isFirstCopy(l.getWave(), findLayout(op.getValue())->waves),
          [&] { storeTile(l, op); });
  return success();
}
