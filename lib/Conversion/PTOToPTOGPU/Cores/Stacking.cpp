//===- Stacking.cpp - The tiles of two vector cores as one ----------------===//

#include "Stacking.h"

#include "Exchange.h"

#include "Dialect/PTOGPU/Analysis/Facts.h"
#include "pto/Dialect/PTO/IR/QuantOps.h"
#include "pto/Dialect/PTO/IR/TileOps.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::pto;

static int64_t getExtent(Value tile, unsigned axis) {
  return cast<TileType>(tile.getType()).getShape()[axis];
}

static bool isZero(Value value) {
  return ptogpu::getFacts(value).isWithin(0, 0);
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

namespace {
/// What an op needs to work on both halves at once.
struct Rule {
  SmallVector<Stacking::Doubled> stacked;
  /// Tiles that both halves share.
  SmallVector<OpOperand *> shared = {};
};
} // namespace

static Rule getElementwiseRule(TileElementwiseOpInterface op, unsigned axis) {
  Rule rule;
  auto inputs = op.getInputs();
  for (auto [input, operand] : llvm::zip(inputs, op->getOpOperands())) {
    if (input.broadcast ==
        (axis == 0 ? Broadcast::PerColumn : Broadcast::PerRow))
      rule.shared.push_back(&operand);
    else if (input.broadcast != Broadcast::Scalar)
      rule.stacked.emplace_back(&operand, axis);
  }
  return rule;
}

/// The last tile of an op is its destination, or what it stores.
static OpOperand *getLastTile(Operation *op) {
  for (OpOperand &operand : llvm::reverse(op->getOpOperands()))
    if (isa<TileType>(operand.get().getType()))
      return &operand;
  return nullptr;
}

/// The rule for a last tile that is stacked along `axis`, if the op has one.
/// Tiles that it does not list are scratch space.
static std::optional<Rule> getRule(Operation *op, unsigned axis) {
  using MaybeRule = std::optional<Rule>;
  auto firstOperands = [&](unsigned count, bool applies = true) -> MaybeRule {
    Rule rule;
    for (OpOperand &operand : op->getOpOperands().take_front(count))
      if (isa<TileType>(operand.get().getType()))
        rule.stacked.emplace_back(&operand, axis);
    return applies ? MaybeRule(rule) : std::nullopt;
  };
  MaybeRule rule =
      TypeSwitch<Operation *, MaybeRule>(op)
          .Case([&](TileElementwiseOpInterface op) {
            return getElementwiseRule(op, axis);
          })
          .Case([&](TileReductionOpInterface op) {
            return firstOperands(1, op.getReducedDim() != axis);
          })
          .Case<TLoadOp, TStoreOp, TTriOp>([&](auto) { return Rule(); })
          .Case<TMovOp, TCvtOp>([&](auto) { return firstOperands(1); })
          .Case<TExtractOp, TInsertOp>([&](auto op) {
            return firstOperands(1, isZero(axis ? op.getCol() : op.getRow()));
          })
          .Case([&](TTransOp op) {
            return Rule{{{&op.getSrcMutable(), 1 - axis}}};
          })
          .Case([&](TGatherOp) { return firstOperands(1, axis == 0); })
          .Case([&](TCmpOp) { return firstOperands(2, axis == 0); })
          .Case<TSelOp, TQuantOp>(
              [&](auto) { return firstOperands(3, axis == 0); })
          .Default(std::nullopt);
  if (!rule)
    return rule;
  OpOperand *last = getLastTile(op);
  for (auto [operand, itsAxis] : rule->stacked)
    if (getExtent(operand->get(), itsAxis) != getExtent(last->get(), axis))
      return std::nullopt;
  rule->stacked.emplace_back(last, axis);
  return rule;
}

/// The dimension in which the window of core 1 continues that of core 0.
std::optional<unsigned> Stacking::getWindowDim(Operation *op, Value window,
                                               Value tile,
                                               unsigned axis) const {
  auto partition = window.getDefiningOp<PartitionViewOp>();
  if (!partition || divergence.isVarying(partition.getSource()) ||
      op->hasAttr("row_dims"))
    return std::nullopt;
  int64_t rank = partition.getSizes().size(), extent = getExtent(tile, axis);
  int64_t dim = rank - 2 + axis;
  // A view of rank 1 lies along the tile's only row or column.
  if (rank == 1)
    dim = getExtent(tile, 1 - axis) == 1 && extent > 1 ? 0 : -1;
  if (dim < 0 || ptogpu::getFacts(partition.getSizes()[dim]).min < extent)
    return std::nullopt;
  for (int64_t each = 0; each < rank; ++each)
    if (divergence.isVarying(partition.getSizes()[each]) ||
        divergence.getStride(partition.getOffsets()[each]) !=
            (each == dim ? extent : 0))
      return std::nullopt;
  return dim;
}

std::optional<SmallVector<Stacking::Doubled>>
Stacking::getDoubled(Operation *op) const {
  OpOperand *last = getLastTile(op);
  std::optional<unsigned> axis = last ? getAxis(last->get()) : std::nullopt;
  std::optional<Rule> rule = axis ? getRule(op, *axis) : std::nullopt;
  if (!rule)
    return std::nullopt;
  for (auto [operand, itsAxis] : rule->stacked)
    if (getAxis(operand->get()) != itsAxis)
      return std::nullopt;
  for (OpOperand *operand : rule->shared)
    if (divergence.isVarying(operand->get()))
      return std::nullopt;

  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    if (isa<PartitionViewType>(value.getType())) {
      std::optional<unsigned> dim = getWindowDim(op, value, last->get(), *axis);
      if (!dim)
        return std::nullopt;
      rule->stacked.emplace_back(&operand, *dim);
    } else if (isa<TTriOp>(op) && operand.getOperandNumber() == 0) {
      // The diagonal must run on into the second half.
      int64_t extent = getExtent(last->get(), *axis);
      if (divergence.getStride(value) != (*axis == 0 ? extent : -extent))
        return std::nullopt;
    } else if (!isa<TileType>(value.getType()) && divergence.isVarying(value)) {
      return std::nullopt;
    }
  }
  return rule->stacked;
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

/// Whether the user can take a half of a stacked tile for a tile of its own.
static bool takesHalves(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<SubviewOp, TReshapeOp>(user))
    return true;
  auto footprint = dyn_cast<FootprintOpInterface>(user);
  if (!footprint)
    return false;
  SmallVector<Access> accesses;
  footprint.getAccesses(accesses);
  return llvm::all_of(accesses, [&](const Access &access) {
    return access.operand != &use || access.part == Access::Part::ValidRegion ||
           access.part == Access::Part::Rectangle;
  });
}

/// Whether a reshape is the same bytes in the same order after stacking.
static bool survivesStacking(TReshapeOp op, unsigned axis) {
  TileType from = op.getSource().getType(), to = op.getType();
  std::optional<unsigned> source = op.getValidSourceDim(axis);
  auto subview = op.getSource().getDefiningOp<SubviewOp>();
  if (!source ||
      (subview &&
       subview.getSource().getType().getShape() != from.getShape()) ||
      (subview && subview.getSource().getDefiningOp<SubviewOp>()))
    return false;
  if (to.getShape()[1 - axis] == 1)
    return true;
  return source == axis
             ? from.isRowMajor() == to.isRowMajor()
             : from.isRowMajor() != to.isRowMajor() && to.hasStaticValidShape();
}

bool Stacking::canStack(Value tile, unsigned axis) const {
  Operation *op = tile.getDefiningOp();
  auto type = cast<TileType>(tile.getType());
  int64_t extent = type.getShape()[axis], valid = type.getValidShape()[axis];
  if (divergence.isInVaryingRegion(op) ||
      type.getSpace() != AddressSpace::Vec ||
      type.getNumElements() > TileType::kMaxElements / 2 ||
      (valid >= 0 && valid != extent) ||
      !llvm::all_of(tile.getUses(), takesHalves) ||
      llvm::any_of(op->getOperands(), [&](Value operand) {
        return !isa<TileType>(operand.getType()) &&
               divergence.isVarying(operand);
      }))
    return false;
  // There must be no gap between the valid parts of the halves.
  auto isWhole = [&](auto op) {
    Value given = axis ? op.getValidCol() : op.getValidRow();
    return valid >= 0 || !given || ptogpu::getFacts(given).min >= extent;
  };
  return TypeSwitch<Operation *, bool>(op)
      .Case([&](AllocTileOp op) { return !op.getAddr() && isWhole(op); })
      .Case([&](SubviewOp op) {
        return getExtent(op.getSource(), axis) == extent && isWhole(op);
      })
      .Case([&](TReshapeOp op) { return survivesStacking(op, axis); })
      .Default(false);
}

/// Whether the rows of `tile` are the columns of its allocation.
static bool isTransposed(Value tile) {
  bool transposed = false;
  for (Operation *op; isa<SubviewOp, TReshapeOp>(op = tile.getDefiningOp());
       tile = op->getOperand(0))
    if (auto reshape = dyn_cast<TReshapeOp>(op))
      transposed ^= reshape.getValidSourceDim(0) == 1;
  return transposed;
}

void Stacking::tryToStack(Value tile, unsigned axis) {
  auto aliases = divergence.getAliases(tile);
  if (axes.contains(tile) || !llvm::all_of(aliases, [](Value alias) {
        return isa_and_present<AllocTileOp, SubviewOp, TReshapeOp>(
            alias.getDefiningOp());
      }))
    return;
  auto getItsAxis = [&](Value alias) {
    return axis ^ (isTransposed(alias) != isTransposed(tile));
  };
  if (!llvm::all_of(aliases, [&](Value alias) {
        return canStack(alias, getItsAxis(alias));
      }))
    return;
  for (Value alias : aliases) {
    axes[alias] = getItsAxis(alias);
    pending.push_back(alias);
  }
}

void Stacking::spread(OpOperand &use) {
  Operation *op = use.getOwner();
  if (divergence.isInVaryingRegion(op))
    return;
  for (unsigned axis : {0, 1}) {
    std::optional<Rule> rule = getRule(op, axis);
    if (rule &&
        llvm::is_contained(rule->stacked, Doubled(&use, axes[use.get()])))
      for (auto [operand, itsAxis] : rule->stacked)
        tryToStack(operand->get(), itsAxis);
  }
}

Stacking::Stacking(Block &vector, const Divergence &divergence,
                   const QueuePairing &pairing)
    : divergence(divergence) {
  vector.walk([&](QueueOpInterface op) {
    Exchange exchange(op);
    if (exchange.getTile() &&
        pairing.getQueues()[exchange.getQueue()].isSplit) {
      axes[exchange.getTile()] = 0;
      pending.push_back(exchange.getTile());
    }
  });
  for (size_t next = 0; next < pending.size(); ++next)
    for (OpOperand &use : pending[next].getUses())
      spread(use);
}

std::optional<unsigned> Stacking::getAxis(Value tile) const {
  auto found = axes.find(tile);
  return found == axes.end() ? std::nullopt : std::optional(found->second);
}
