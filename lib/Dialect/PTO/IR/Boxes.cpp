//===- Boxes.cpp - Where a boxed layout would show ------------------------===//

#include "Boxes.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "pto/Dialect/PTO/IR/TileOps.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;

using llvm::formatv;

static constexpr int64_t kBoxLines = 16, kBoxLineBits = 256;

namespace {
/// All that decides how boxes permute a tile's bytes. Tiles that agree in it
/// see each other's elements at the same places with and without boxes, as a
/// tile and its transpose do.
struct Arrangement {
  static Arrangement get(TileType type);
  bool isBoxed() const { return bandBytes != 0; }
  bool operator==(const Arrangement &) const = default;

  /// Boxes permute the bytes within each band of whole rows, or columns.
  int64_t bandBytes = 0;
  int64_t lineLength = 0, elementBits = 0, fractal = 0;
  /// Whether the lines within a box run across those of the tile.
  bool isCrossed = false;
};

/// An on-chip address, as a tile or a pointer names it.
struct Name {
  bool overlaps(const Name &other) const {
    return space == other.space && begin < other.end && other.begin < end;
  }
  bool agreesWith(const Name &other) const {
    return arrangement == other.arrangement &&
           (!arrangement.isBoxed() ||
            (begin - other.begin) % arrangement.bandBytes == 0);
  }

  Value handle;
  AddressSpace space;
  int64_t begin, end;
  Arrangement arrangement;
  Operation *reader = nullptr;
  bool isWritten = false;
  /// Whether it goes where its uses are not followed.
  bool escapes = false;
};
} // namespace

Arrangement Arrangement::get(TileType type) {
  if (type.getBoxLayout() == BoxLayout::None)
    return {};
  int64_t bits = getElementBits(type.getElementType());
  int64_t length = type.getShape()[type.isRowMajor() ? 1 : 0];
  bool isCrossed =
      type.isRowMajor() != (type.getBoxLayout() == BoxLayout::RowMajor);
  int64_t boxLength = std::max<int64_t>(
      std::min<int64_t>(type.getFractal(), TileType::kMaxElements) *
          kBoxLineBits / TileType::kDefaultFractal / bits,
      1);
  if (!isCrossed && length == boxLength)
    return {};
  int64_t lines = isCrossed ? boxLength : kBoxLines;
  return {llvm::divideCeilSigned(lines * length * bits, 8), length, bits,
          type.getFractal(), isCrossed};
}

static std::string explain(StringRef action) {
  return formatv("{0}, and boxes ('slayout') are not modelled, so it would "
                 "see other bytes than on Ascend; copy the tile with pto.tmov "
                 "to one that has the wanted layout",
                 action);
}

static std::string checkView(MakeTensorViewOp op) {
  ViewLayout layout = op.getLayout().value_or(ViewLayout::ND);
  if (layout == ViewLayout::ND || layout == ViewLayout::DN)
    return "";
  // A single column of boxes is the matrix's rows, one after another.
  int64_t boxLength =
      kBoxLineBits / getElementBits(op.getType().getElementType());
  if (layout == ViewLayout::NZ && op.getShape().size() == 2 &&
      isConstantIntValue(op.getShape()[1], boxLength) &&
      isConstantIntValue(op.getStrides()[0], boxLength) &&
      isConstantIntValue(op.getStrides()[1], 1))
    return "";
  return formatv("has the layout {0}, whose boxes are not modelled, so it "
                 "would see other bytes than on Ascend; if the strides alone "
                 "describe the tensor, remove the layout",
                 stringifyEnum(layout));
}

std::string pto::checkBoxes(Operation *op) {
  auto reshape = [](TileType from, TileType to) -> std::string {
    if (Arrangement::get(from) == Arrangement::get(to))
      return "";
    return explain("gives a boxed tile's bytes another arrangement");
  };
  auto expose = [](TileValue tile) -> std::string {
    if (!Arrangement::get(tile.getType()).isBoxed())
      return "";
    return explain("reaches a boxed tile's elements by their place in memory");
  };
  return TypeSwitch<Operation *, std::string>(op)
      .Case(checkView)
      .Case([&](TReshapeOp op) {
        return reshape(op.getSource().getType(), op.getType());
      })
      .Case([&](TReshapeCopyOp op) {
        return reshape(op.getSrc().getType(), op.getDst().getType());
      })
      .Case([&](TileBufAddrOp op) { return expose(op.getSource()); })
      .Case([&](TGetValOp op) { return expose(op.getSrc()); })
      .Case([&](TSetValOp op) { return expose(op.getDst()); })
      .Default([](Operation *) { return ""; });
}

//===----------------------------------------------------------------------===//
// Tiles and pointers that share addresses
//===----------------------------------------------------------------------===//

static std::optional<Name> getName(Operation *op) {
  auto make = [&](Value address, AddressSpace space, int64_t bytes,
                  Arrangement arrangement) -> std::optional<Name> {
    std::optional<int64_t> begin =
        address ? getConstantIntValue(address) : std::nullopt;
    if (!begin || !llvm::isInt<48>(*begin))
      return std::nullopt;
    return Name{op->getResult(0), space, *begin, *begin + bytes, arrangement};
  };
  auto makeTiles = [&](Value address, TileType type, int64_t count) {
    return make(address, type.getSpace(), type.getSizeInBytes() * count,
                Arrangement::get(type));
  };
  if (auto tile = dyn_cast<AllocTileOp>(op))
    return makeTiles(tile.getAddr(), tile.getType(), 1);
  if (auto ring = dyn_cast<AllocMultiTileOp>(op))
    return makeTiles(ring.getAddr(), ring.getType().getTileType(),
                     ring.getType().getCount());
  if (auto pointer = dyn_cast<CastPtrOp>(op))
    return make(pointer.getSource(), pointer.getType().getSpace(), 1, {});
  return std::nullopt;
}

static void findAccesses(Name &name) {
  SmallVector<Value> handles = {name.handle};
  while (!handles.empty()) {
    for (OpOperand &use : handles.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      auto footprint = dyn_cast<FootprintOpInterface>(user);
      name.escapes |= !isa_and_present<PTODialect>(user->getDialect());
      for (Value result : user->getResults())
        if (isa<TileType, PtrType>(result.getType()))
          handles.push_back(result);
      SmallVector<Access> accesses;
      if (footprint)
        footprint.getAccesses(accesses);
      for (const Access &access : accesses) {
        if (access.operand == &use && access.isWrite())
          name.isWritten = true;
        else if (access.operand == &use)
          name.reader = user;
      }
    }
  }
}

std::pair<Operation *, std::string>
pto::checkBoxedAliases(Operation *function) {
  SmallVector<Name> names;
  function->walk([&](Operation *op) {
    if (std::optional<Name> name = getName(op))
      names.push_back(*name);
  });
  if (llvm::all_of(names,
                   [](Name &name) { return !name.arrangement.isBoxed(); }))
    return {};
  llvm::for_each(names, findAccesses);

  for (const Name &name : names) {
    if (!name.reader || name.isWritten || name.escapes)
      continue;
    bool hasSource = false, hasOtherSource = false;
    for (const Name &other : names)
      if (name.overlaps(other) && (other.isWritten || other.escapes))
        (name.agreesWith(other) ? hasSource : hasOtherSource) = true;
    if (hasOtherSource && !hasSource)
      return {name.reader, explain("reads an address that is written only in "
                                   "another arrangement")};
  }
  return {};
}
