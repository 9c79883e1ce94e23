//===- Addresses.cpp - Give tiles that have an address their own bytes ----===//
//
// Authors place tiles by hand, and reuse an address once its tile is dead. Only
// a tile with bytes of its own can be stacked, or moved to another space.
//
//===----------------------------------------------------------------------===//

#include "Cores.h"

#include "Dialect/PTOGPU/Analysis/Facts.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"

#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace mlir::pto;

/// Bounds the work on one run of overlapping tiles, which nested loops
/// multiply.
static constexpr int64_t kMaxVisits = 1'000'000;

namespace {
struct Placed {
  TileType getType() const {
    return dyn_cast<TileType>(op->getResult(0).getType());
  }

  int64_t begin, end;
  Operation *op;
};

/// The allocations that name the same elements.
using Tenant = SmallVector<Placed, 1>;

/// Finds out whether a tenant may read what another has written.
class Sharing {
public:
  explicit Sharing(ArrayRef<Tenant> tenants);
  bool occursIn(Block &block);

private:
  /// The tenants whose bytes another has written since they last wrote them
  /// all.
  using Stale = llvm::SmallBitVector;

  void visit(Block &block, Stale &stale);
  void visit(FootprintOpInterface op, Stale &stale);

  ArrayRef<Tenant> tenants;
  DenseMap<Value, unsigned> owners;
  bool mayOccur = false;
  int64_t numVisits = 0;
};
} // namespace

Sharing::Sharing(ArrayRef<Tenant> tenants) : tenants(tenants) {
  for (auto [index, tenant] : llvm::enumerate(tenants)) {
    auto names = llvm::map_to_vector(
        tenant, [](Placed each) -> Value { return each.op->getResult(0); });
    while (!names.empty()) {
      Value name = names.pop_back_val();
      owners[name] = index;
      for (Operation *user : name.getUsers()) {
        if (isa<SubviewOp, TReshapeOp>(user))
          names.push_back(user->getResult(0));
        else
          mayOccur |= !isa<FootprintOpInterface>(user);
      }
    }
  }
}

void Sharing::visit(FootprintOpInterface op, Stale &stale) {
  SmallVector<Access> accesses;
  op.getAccesses(accesses);
  for (const Access &access : accesses)
    if (auto owner = owners.find(access.getValue());
        owner != owners.end() && !access.isWrite())
      mayOccur |= stale[owner->second];

  for (const Access &access : accesses) {
    auto owner = owners.find(access.getValue());
    if (owner == owners.end() || !access.isWrite())
      continue;
    Placed own = tenants[owner->second].front();
    for (auto [index, other] : llvm::enumerate(tenants))
      if (index != owner->second && own.begin < other.front().end &&
          other.front().begin < own.end)
        stale.set(index);
    auto tile = cast<TileValue>(access.getValue());
    if (tile.getType().getSizeInBytes() == own.end - own.begin &&
        access.part == Access::Part::ValidRegion && isWhollyValid(tile))
      stale.reset(owner->second);
  }
}

void Sharing::visit(Block &block, Stale &stale) {
  for (Operation &op : block) {
    if ((mayOccur |= ++numVisits > kMaxVisits))
      return;
    if (auto footprint = dyn_cast<FootprintOpInterface>(op))
      visit(footprint, stale);
    if (op.getNumRegions() == 0)
      continue;
    // Any of the regions may run, and those of a loop again and again.
    Stale before;
    do {
      before = stale;
      for (Region &region : op.getRegions()) {
        Stale after = before;
        if (!region.empty())
          visit(region.front(), after);
        stale |= after;
      }
    } while (isa<LoopLikeOpInterface>(op) && stale != before);
  }
}

bool Sharing::occursIn(Block &block) {
  Stale stale(tenants.size());
  visit(block, stale);
  return mayOccur;
}

/// The tiles and rings of `space` that have an address, in order. Nothing if a
/// pointer or a computed address may reach them too.
static SmallVector<Placed> findPlaced(Block &core, AddressSpace space) {
  SmallVector<Placed> placed;
  bool isKnown = true, hasPointers = false;
  auto add = [&](Operation *op, Value address, TileType type, int64_t count) {
    if (!address || type.getSpace() != space)
      return;
    ptogpu::Facts facts = ptogpu::getFacts(address);
    isKnown &= facts.isConstant() && facts.isModerate();
    if (isKnown)
      placed.push_back(
          {facts.min, facts.min + type.getSizeInBytes() * count, op});
  };
  core.walk([&](Operation *op) {
    if (auto tile = dyn_cast<AllocTileOp>(op))
      add(op, tile.getAddr(), tile.getType(), 1);
    if (auto ring = dyn_cast<AllocMultiTileOp>(op))
      add(op, ring.getAddr(), ring.getType().getTileType(),
          ring.getType().getCount());
    for (Type type : op->getResultTypes())
      if (auto pointer = dyn_cast<PtrType>(type))
        hasPointers |= pointer.getSpace() == space;
  });
  if (!isKnown || hasPointers)
    return {};
  llvm::sort(placed, [](Placed a, Placed b) { return a.begin < b.begin; });
  return placed;
}

/// Whether two tiles at one address are the same, or a column and its row.
static bool haveSameElements(TileType a, TileType b) {
  auto isLine = [](TileType type) {
    return (type.getRows() == 1 || type.getCols() == 1) &&
           type.getBoxLayout() == BoxLayout::None &&
           type.getValidShape() == type.getShape();
  };
  return a == b ||
         (isLine(a) && isLine(b) && a.getNumElements() == b.getNumElements() &&
          a.getElementType() == b.getElementType());
}

/// Nothing if there is a ring among them.
static SmallVector<Tenant, 0> getTenants(ArrayRef<Placed> overlapping) {
  SmallVector<Tenant, 0> tenants;
  for (Placed placed : overlapping) {
    if (!placed.getType())
      return {};
    Tenant *same = llvm::find_if(tenants, [&](const Tenant &tenant) {
      return tenant.front().begin == placed.begin &&
             haveSameElements(tenant.front().getType(), placed.getType());
    });
    (same == tenants.end() ? tenants.emplace_back() : *same).push_back(placed);
  }
  return tenants;
}

static void giveOwnBytes(const Tenant &tenant, Block &core) {
  auto first = cast<AllocTileOp>(tenant.front().op);
  if (tenant.size() == 1 && first->getBlock() == &core)
    return first.getAddrMutable().clear();
  // What an address holds outlives the op that names it.
  auto b = ImplicitLocOpBuilder::atBlockBegin(first.getLoc(), &core);
  Value tile = AllocTileOp::create(b, first.getType());
  auto names = llvm::map_to_vector(tenant, [&](Placed each) -> Value {
    return each.getType() == tile.getType()
               ? tile
               : TReshapeOp::create(b, each.getType(), tile);
  });
  for (auto [each, name] : llvm::zip_equal(tenant, names))
    replaceAllocation(each.op, name);
}

void pto::dropPlainAddresses(Block &core) {
  for (AddressSpace space : {AddressSpace::Vec, AddressSpace::Mat}) {
    SmallVector<Placed> all = findPlaced(core, space);
    for (ArrayRef<Placed> rest = all; !rest.empty();) {
      size_t count = 1;
      for (int64_t end = rest[0].end;
           count < rest.size() && rest[count].begin < end; ++count)
        end = std::max(end, rest[count].end);
      SmallVector<Tenant, 0> tenants = getTenants(rest.take_front(count));
      rest = rest.drop_front(count);
      if (tenants.size() == 1 || !Sharing(tenants).occursIn(core))
        for (const Tenant &tenant : tenants)
          giveOwnBytes(tenant, core);
    }
  }
}
