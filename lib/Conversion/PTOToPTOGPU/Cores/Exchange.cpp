//===- Exchange.cpp - A queue op, apart from the tile that it moves -------===//

#include "Cores.h"

#include "Dialect/PTOGPU/Analysis/Facts.h"
#include "Dialect/PTOGPU/Utils/Variables.h"
#include "pto/Dialect/PTO/IR/CrossCoreOps.h"
#include "pto/Dialect/PTO/IR/SyncOps.h"
#include "pto/Dialect/PTO/IR/TileOps.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::pto;

template <typename OpT>
static Exchange create(ImplicitLocOpBuilder &b, unsigned queue, Value tile,
                       TypeRange results) {
  SmallVector<Value, 2> operands = {Int::boolean(b, true)};
  if (tile)
    operands.push_back(tile);
  return Exchange(
      OpT::create(b, results, operands,
                  b.getNamedAttr(kQueueAttrName, b.getI64IntegerAttr(queue))));
}

Exchange Exchange::createPush(ImplicitLocOpBuilder &b, unsigned queue,
                              Value tile) {
  return create<TPushOp>(b, queue, tile, {});
}

Exchange Exchange::createPop(ImplicitLocOpBuilder &b, unsigned queue,
                             TileType type) {
  return create<TPopOp>(b, queue, nullptr, type);
}

Exchange Exchange::createFree(ImplicitLocOpBuilder &b, unsigned queue) {
  return create<TFreeOp>(b, queue, nullptr, {});
}

TileValue Exchange::getTile() const {
  if (getAction() == QueueAction::Free)
    return nullptr;
  return cast<TileValue>(getAction() == QueueAction::Pop ? op->getResult(0)
                                                         : op->getOperand(1));
}

Operation *pto::findExchange(Operation *op) {
  Operation *found = nullptr;
  op->walk([&](QueueOpInterface exchange) {
    found = exchange;
    return WalkResult::interrupt();
  });
  return found;
}

bool pto::isFreeToRun(Operation *op) {
  // A vector access may give its pointer back, advanced.
  bool makesHandle = isa<HandleOpInterface>(op) && !isa<PipeOpInterface>(op);
  return op->getNumRegions() == 0 && (isPure(op) || makesHandle);
}

static Value createPointer(ImplicitLocOpBuilder &b, Type element) {
  Operation *parent = b.getInsertionBlock()->getParentOp();
  auto kernel = isa<func::FuncOp>(parent)
                    ? cast<func::FuncOp>(parent)
                    : parent->getParentOfType<func::FuncOp>();
  for (Value argument : kernel.getArguments())
    if (isa<PtrType>(argument.getType()))
      return CastPtrOp::create(
          b, PtrType::get(b.getContext(), element, AddressSpace::GM), argument);
  return nullptr;
}

Value pto::createPlaceholder(ImplicitLocOpBuilder &b, Type type) {
  if (type.isSignlessIntOrIndexOrFloat())
    return arith::ConstantOp::create(b, b.getZeroAttr(type));
  return TypeSwitch<Type, Value>(type)
      .Case([&](TileType) { return AllocTileOp::create(b, type); })
      .Case([&](EventType) { return CompletedEventOp::create(b, type); })
      .Case<VRegType, MaskType>([&](Type) {
        return UnrealizedConversionCastOp::create(b, type, ValueRange())
            .getResult(0);
      })
      .Case([&](PtrType pointer) -> Value {
        if (pointer.getSpace() != AddressSpace::GM)
          return nullptr;
        return createPointer(b, pointer.getElementType());
      })
      .Case([&](TensorViewType view) -> Value {
        Value pointer = createPointer(b, view.getElementType());
        SmallVector<Value> zeros(view.getRank(), Int::index(b, 0));
        if (!pointer)
          return nullptr;
        return MakeTensorViewOp::create(b, view, pointer, zeros, zeros,
                                        nullptr);
      })
      .Default(nullptr);
}

bool pto::isWhollyValid(TileValue tile) {
  TileType type = tile.getType();
  return llvm::all_of(llvm::seq(2U), [&](unsigned dim) {
    int64_t extent = type.getShape()[dim], stated = type.getValidShape()[dim];
    if (stated >= 0)
      return stated == extent;
    auto allocation = tile.getDefiningOp<AllocTileOp>();
    if (!allocation)
      return false;
    Value given = dim ? allocation.getValidCol() : allocation.getValidRow();
    return !given || ptogpu::getFacts(given).min >= extent;
  });
}

void pto::replaceAllocation(Operation *allocation, Value tile) {
  auto op = cast<AllocTileOp>(allocation);
  if ((op.getValidRow() || op.getValidCol()) && !isWhollyValid(op)) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    auto orWhole = [&](Value given, int64_t extent) {
      return given ? given : Int::index(b, extent);
    };
    Value zero = Int::index(b, 0);
    tile = SubviewOp::create(b, op.getType(), tile, zero, zero,
                             orWhole(op.getValidRow(), op.getType().getRows()),
                             orWhole(op.getValidCol(), op.getType().getCols()));
  }
  op.replaceAllUsesWith(tile);
  op.erase();
}

//===----------------------------------------------------------------------===//
// From queue ops to exchanges
//===----------------------------------------------------------------------===//

/// A name for all of `tile`, whatever its valid region.
static Value getWhole(ImplicitLocOpBuilder &b, TileValue tile) {
  if (isWhollyValid(tile))
    return tile;
  TileType type = tile.getType();
  Value zero = Int::index(b, 0);
  auto whole = TileType::get(
      b.getContext(), type.getSpace(), type.getElementType(), type.getRows(),
      type.getCols(), type.getRows(), type.getCols(), type.getBlockLayout(),
      type.getBoxLayout(), type.getFractal(), type.getPad());
  return SubviewOp::create(b, whole, tile, zero, zero, Value(), Value());
}

/// Whether a loop may hand the tile on, so that it outlives the next pop.
static bool isCarried(Value tile) {
  llvm::SetVector<Value> names;
  names.insert(tile);
  for (size_t next = 0; next < names.size(); ++next) {
    for (Operation *user : names[next].getUsers()) {
      if (user->hasTrait<OpTrait::IsTerminator>()) {
        user = user->getParentOp();
        if (isa<LoopLikeOpInterface>(user))
          return true;
      }
      for (Value result : user->getResults())
        if (isa<TileType, PtrType>(result.getType()))
          names.insert(result);
    }
  }
  return false;
}

void pto::createExchanges(Block &core, const QueuePairing &pairing) {
  auto getQueue = [&](Operation *op) -> const Queue & {
    return pairing.getQueues()[Exchange(op).getQueue()];
  };
  // A pop whose tiles are carried takes them from a ring, by a count of its
  // own.
  ptogpu::Variables variables;
  DenseMap<Operation *, std::pair<Value, ptogpu::Variables::Id>> rings;
  core.walk([&](QueueOpInterface op) {
    int64_t depth = getQueue(op).depth;
    if (!op.yieldsSlot() || depth == 1 || !isCarried(op.getTile()))
      return;
    auto b = ImplicitLocOpBuilder::atBlockBegin(op.getLoc(), &core);
    ptogpu::Variables::Id count = variables.declare(&core);
    variables[count] = Int::index(b, 0);
    variables.noteAssignment(count, op);
    rings[op] = {AllocMultiTileOp::create(
                     b, MultiTileType::get(b.getContext(),
                                           op.getTile().getType(), depth)),
                 count};
  });

  auto createSlot = [&](ImplicitLocOpBuilder &b,
                        QueueOpInterface pop) -> Value {
    auto found = rings.find(pop);
    if (found == rings.end())
      return AllocTileOp::create(b, pop.getTile().getType());
    auto [ring, count] = found->second;
    rings.erase(found);
    Value slot = MultiTileGetOp::create(b, ring, variables[count]);
    variables[count] = Int(b, variables[count]) + 1;
    return slot;
  };
  variables.run(core, [&](Operation *each) {
    auto op = dyn_cast<QueueOpInterface>(each);
    if (!op)
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    unsigned queue = getQueue(op).index;
    TileValue tile = op.getTile();
    if (op.yieldsSlot()) {
      tile = cast<TileValue>(createSlot(b, op));
      op.getTile().replaceAllUsesWith(tile);
    }
    TileType type = tile ? tile.getType() : nullptr;
    if (type)
      type = TileType::get(AddressSpace::Vec, type.getElementType(),
                           type.getRows(), type.getCols());

    if (op.getAction() == QueueAction::Push) {
      Value sent = AllocTileOp::create(b, type);
      TMovOp::create(b, getWhole(b, tile), sent);
      Exchange::createPush(b, queue, sent);
    } else if (op.getAction() == QueueAction::Pop) {
      Value got = Exchange::createPop(b, queue, type).getTile();
      TMovOp::create(b, got, getWhole(b, tile));
    } else {
      Exchange::createFree(b, queue);
    }
    op.erase();
  });
}
