//===- OverlapCheck.cpp - Find out at run time that arrays are apart ------===//

#include "OverlapCheck.h"

#include "Geometry.h"
#include "Loops.h"
#include "Versions.h"

#include "Dialect/PTOGPU/Analysis/Buffers.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::ptogpu;

bool OverlapCheck::isFixed(Value value) const {
  if (loop)
    return isComputableFrom(value, loop, {});
  Operation *owner = value.getDefiningOp();
  if (!owner)
    owner = value.getParentBlock()->getParentOp();
  return llvm::none_of(ops,
                       [&](Operation *op) { return op->isAncestor(owner); });
}

bool OverlapCheck::hasFixedMatrix(WindowOp window) const {
  return isFixed(window.getOffset()) && isFixed(window.getRows()) &&
         isFixed(window.getCols());
}

/// Whether `access` stays in one matrix, or moves along a line.
bool OverlapCheck::hasKnownAddresses(const Access &access) const {
  WindowOp window = access.getWindow();
  if (!window || !isFixed(window.getBase()) ||
      !isFixed(window.getRowStride()) || !isFixed(window.getColStride()))
    return false;
  return hasFixedMatrix(window) ||
         (loop && !window.getIndices() && isLinear(window.getOffset(), loop) &&
          isLinear(window.getFirstRow(), loop) &&
          isLinear(window.getFirstCol(), loop));
}

void OverlapCheck::add(const Access &access) {
  WindowOp window = access.getWindow();
  for (Group &group : groups) {
    WindowOp other = group.access.getWindow();
    if (!window || !other || access.isWrite != group.access.isWrite ||
        window.getBase() != other.getBase() ||
        !llvm::equal(window.getStrides(), other.getStrides()) ||
        !llvm::equal(window.getShape(), other.getShape()))
      continue;
    ShapedType ours = getMovedType(access.op),
               theirs = getMovedType(group.access.op);
    bool isAlike = hasFixedMatrix(window) && hasFixedMatrix(other)
                       ? ours.getElementType() == theirs.getElementType()
                       : ours == theirs && !window.getIndices() &&
                             !other.getIndices() &&
                             llvm::equal(window.getOrigin(), other.getOrigin());
    auto distance = getDifference(window.getOffset(), other.getOffset());
    if (isAlike && distance && LinearForm::isSmall(*distance)) {
      group.least = std::min(group.least, *distance);
      group.most = std::max(group.most, *distance);
      return;
    }
  }
  groups.push_back({access});
}

std::optional<OverlapCheck> OverlapCheck::get(ArrayRef<Operation *> ops) {
  // More would take longer to compare than a load does.
  constexpr size_t kMaxPairs = 48;
  OverlapCheck check;
  check.ops.assign(ops.begin(), ops.end());
  check.loop = ops.size() == 1 ? dyn_cast<scf::ForOp>(ops[0]) : nullptr;
  for (Operation *op : ops)
    for (const Access &access : getGlobalAccesses(op))
      if (check.add(access); check.groups.size() > kMaxPairs)
        return std::nullopt;
  for (size_t later = 0; later < check.groups.size(); ++later) {
    for (size_t earlier = 0; earlier < later; ++earlier) {
      const Access &x = check.groups[earlier].access,
                   &y = check.groups[later].access;
      if ((!x.isWrite && !y.isWrite) ||
          getOverlap(x, y) != Overlap::ByArguments)
        continue;
      if (!check.hasKnownAddresses(x) || !check.hasKnownAddresses(y) ||
          check.pairs.size() == kMaxPairs)
        return std::nullopt;
      check.pairs.emplace_back(earlier, later);
    }
  }
  return check;
}

OverlapCheck::Addresses OverlapCheck::findAddresses(ImplicitLocOpBuilder &b,
                                                    const Group &group) const {
  WindowOp window = group.access.getWindow();
  ShapedType tile = getMovedType(group.access.op);
  auto getFirst = [&](Value value) {
    return Int(b, loop ? recomputeFirst(b, value, loop) : value);
  };
  IntPair strides = {getFirst(window.getRowStride()),
                     getFirst(window.getColStride())};
  auto getOffset = [&](Int row, Int col) {
    return row * strides[0] + col * strides[1];
  };
  // Below these, no address wraps around.
  constexpr int64_t kStrideLimit = 1 << 28, kCountLimit = int64_t{1} << 31;
  Int first = getFirst(window.getOffset()), last = first,
      objections = checkBelow(strides[0], kStrideLimit) |
                   checkBelow(strides[1], kStrideLimit);
  if (hasFixedMatrix(window)) {
    Int rows = getFirst(window.getRows()), cols = getFirst(window.getCols());
    objections = objections | checkBelow(rows, kCountLimit) |
                 checkBelow(cols, kCountLimit);
    last = last + getOffset(rows - 1, cols - 1);
  } else {
    IRMapping end;
    end.map(loop.getInductionVar(), createLastPosition(b, loop).get());
    auto getLast = [&](Value v) { return Int(b, recompute(b, v, loop, end)); };
    first = first + getOffset(getFirst(window.getFirstRow()),
                              getFirst(window.getFirstCol()));
    last =
        getLast(window.getOffset()) +
        getOffset(getLast(window.getFirstRow()), getLast(window.getFirstCol()));
    Int distance = last - first;
    Int backward = distance & distance.apply<arith::ShRSIOp>(63);
    first = first + backward;
    last = last - backward +
           getOffset(last.like(tile.getDimSize(0) - 1),
                     last.like(tile.getDimSize(1) - 1));
  }
  Int base(b, LLVM::PtrToIntOp::create(b, b.getI64Type(),
                                       getFirst(window.getBase())));
  int64_t bits = tile.getElementTypeBitWidth();
  auto toAddress = [&](Int element) {
    Int bytes =
        bits < 8 ? element.apply<arith::ShRSIOp>(1) : element * (bits / 8);
    return base + bytes.cast(b.getI64Type());
  };
  return {toAddress(first + group.least),
          toAddress(last + group.most) + llvm::divideCeil(bits, 8), objections};
}

/// The scalar unit cannot compare 64 bits, so this goes by signs.
Int OverlapCheck::create(ImplicitLocOpBuilder &b) const {
  SmallVector<std::optional<Addresses>> found(groups.size());
  Int objections = Int::i32(b, 0), signs = objections;
  auto find = [&](size_t index) {
    std::optional<Addresses> &addresses = found[index];
    if (!addresses) {
      addresses = findAddresses(b, groups[index]);
      objections = objections | addresses->objections;
    }
    return *addresses;
  };
  for (auto [earlier, later] : pairs) {
    Addresses x = find(earlier), y = find(later);
    signs = signs | (((x.begin - y.end) & (y.begin - x.end)) >> 32).toI32();
  }
  return (objections | signs >> 31).eq(0);
}

scf::IfOp OverlapCheck::addVersion(Value areApart) const {
  IRMapping mapping;
  scf::IfOp branch = ptogpu::addVersion(ops, areApart, mapping);
  Builder b(branch);
  auto *dialect = b.getContext()->getLoadedDialect<PTOGPUDialect>();
  dialect->getApartAttrHelper().setAttr(branch, b.getUnitAttr());
  if (loop)
    dialect->getStagesAttrHelper().setAttr(loop, b.getI64IntegerAttr(1));
  return branch;
}
