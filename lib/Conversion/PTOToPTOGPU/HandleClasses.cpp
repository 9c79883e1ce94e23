//===- HandleClasses.cpp - What is fixed about tiles, pointers and views --===//

#include "HandleClasses.h"

#include "Dialect/PTOGPU/Analysis/Facts.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"

#include "llvm/ADT/EquivalenceClasses.h"

#include <map>

using namespace mlir;
using namespace mlir::pto;
using ptogpu::getChoices;

/// No program addresses this much.
static constexpr int64_t kAddressedBytes = 1 << 24;

std::optional<AddressSpace> pto::getOnChipSpace(Type type) {
  if (auto ring = dyn_cast<MultiTileType>(type))
    type = ring.getTileType();
  if (auto tile = dyn_cast<TileType>(type))
    return tile.getSpace();
  auto pointer = dyn_cast<PtrType>(type);
  if (pointer && pointer.getSpace() != AddressSpace::GM)
    return pointer.getSpace();
  return std::nullopt;
}

/// Whether an offset means the same in both.
static bool areInterchangeable(Type first, Type second) {
  if (auto view = dyn_cast<TensorViewType>(first))
    return view.getRank() == cast<TensorViewType>(second).getRank();
  auto a = cast<TileType>(first), b = cast<TileType>(second);
  return a.getShape() == b.getShape() && a.isRowMajor() == b.isRowMajor();
}

LogicalResult HandleClasses::findOrigin(Value handle) {
  Type origin;
  llvm::SmallSetVector<Value, 4> seen;
  seen.insert(handle);
  for (unsigned i = 0; i < seen.size(); ++i) {
    Type found = origins.lookup(seen[i]);
    Operation *op = seen[i].getDefiningOp();
    SmallVector<Value, 2> sources;
    if (!found && isa_and_present<SubviewOp, PartitionViewOp>(op))
      sources.push_back(op->getOperand(0));
    else if (!found && !getChoices(seen[i], sources))
      found = seen[i].getType();
    seen.insert_range(sources);
    if (isa_and_present<PartitionViewType>(found))
      return emitError(seen[i].getLoc(), "a partition must come from "
                                         "pto.partition_view to be compiled");
    if (found && origin && !areInterchangeable(found, origin))
      return emitError(handle.getLoc(), "cannot compile a choice between parts "
                                        "of differently shaped wholes, ")
             << origin << " and " << found;
    origin = origin ? origin : found;
  }
  origins[handle] = origin;
  return success();
}

Value pto::getAddress(Value handle) {
  if (auto tile = handle.getDefiningOp<AllocTileOp>())
    return tile.getAddr();
  if (auto ring = handle.getDefiningOp<AllocMultiTileOp>())
    return ring.getAddr();
  auto cast = handle.getDefiningOp<CastPtrOp>();
  return cast && cast.getSource().getType().isIntOrIndex() ? cast.getSource()
                                                           : nullptr;
}

/// Zero unless the handle's op allocates.
static int64_t getAllocatedBytes(Value handle) {
  if (auto tile = handle.getDefiningOp<AllocTileOp>())
    return tile.getType().getSizeInBytes();
  auto ring = handle.getDefiningOp<AllocMultiTileOp>();
  return ring ? ring.getType().getTileType().getSizeInBytes() *
                    ring.getType().getCount()
              : 0;
}

/// A choice between two tiles keeps all the bytes between them in one piece of
/// LDS. Unless a pointer or a computed address can reach them, they can go.
void HandleClasses::closeGaps(Buffer &buffer, ArrayRef<Value> handles) {
  std::multimap<int64_t, Value> placed;
  for (Value handle : handles) {
    Value address = getAddress(handle);
    ptogpu::Facts facts =
        address ? ptogpu::getFacts(address) : ptogpu::Facts{0, 0};
    if (isa<PtrType>(handle.getType()) || !facts.isConstant() ||
        !facts.isWithin(0, kAddressedBytes))
      return;
    if (address)
      placed.emplace(facts.min, handle);
  }
  int64_t end = 0, dropped = 0;
  for (auto [address, handle] : placed) {
    if (address > end)
      dropped += llvm::alignDown(address - end, 16);
    end = std::max(end, address + getAllocatedBytes(handle));
    offsets[handle.getDefiningOp()] = buffer.origin - dropped;
  }
}

void HandleClasses::findBuffers(ArrayRef<Value> handles) {
  llvm::EquivalenceClasses<Value> classes;
  DenseMap<std::pair<AddressSpace, Attribute>, Value> addressed;
  DenseSet<Value> passedOn;
  for (Value handle : handles) {
    classes.insert(handle);
    SmallVector<Value> sources;
    Operation *op = handle.getDefiningOp();
    if (getChoices(handle, sources))
      passedOn.insert(handle);
    else if (op && op->getNumOperands() != 0)
      llvm::append_range(sources, op->getOperands());
    for (Value source : sources) {
      if (getOnChipSpace(source.getType()))
        classes.unionSets(handle, source);
    }
    if (getAddress(handle))
      classes.unionSets(
          handle, addressed
                      .try_emplace({*getOnChipSpace(handle.getType()),
                                    op->getDiscardableAttr(kSubblockAttrName)},
                                   handle)
                      .first->second);
  }

  SmallVector<SmallVector<Value>> members;
  for (Value handle : handles) {
    auto [entry, isNew] =
        indices.try_emplace(classes.getLeaderValue(handle), buffers.size());
    unsigned index = entry->second;
    indices[handle] = index;
    if (isNew) {
      AddressSpace space = *getOnChipSpace(handle.getType());
      bool isAddressed = llvm::any_of(addressed, [&](const auto &entry) {
        return classes.isEquivalent(handle, entry.second);
      });
      buffers.push_back({.space = space, .isAddressed = isAddressed});
      members.emplace_back();
    }
    Buffer &buffer = buffers[index];
    members[index].push_back(handle);
    buffer.escapes |= passedOn.contains(handle);

    int64_t bytes = getAllocatedBytes(handle);
    if (bytes == 0 || getAddress(handle))
      continue;
    buffer.allocations.push_back(handle.getDefiningOp());
    offsets[handle.getDefiningOp()] = buffer.bytes;
    buffer.bytes += llvm::alignTo(bytes, 16);
  }

  for (auto [buffer, own] : llvm::zip_equal(buffers, members)) {
    if (!buffer.isAddressed)
      continue;
    buffer.origin = buffer.bytes;
    buffer.bytes += kAddressedBytes;
    if (buffer.escapes)
      closeGaps(buffer, own);
  }
}

LogicalResult HandleClasses::analyze(func::FuncOp kernel) {
  SmallVector<Value> values;
  kernel->walk<WalkOrder::PreOrder>([&](Operation *op) {
    llvm::append_range(values, op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::append_range(values, block.getArguments());
  });
  for (Value value : values)
    if (isa<TileType, TensorViewType, PartitionViewType>(value.getType()) &&
        failed(findOrigin(value)))
      return failure();
  findBuffers(llvm::filter_to_vector(values, [](Value value) {
    return getOnChipSpace(value.getType()).has_value();
  }));
  return success();
}
