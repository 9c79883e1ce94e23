//===- Verification.h - Checks that op families share ---------------------===//

#ifndef PTO_LIB_DIALECT_PTO_IR_VERIFICATION_H
#define PTO_LIB_DIALECT_PTO_IR_VERIFICATION_H

#include "pto/Dialect/PTO/IR/PTOInterfaces.h"

namespace mlir::pto {

/// The value of `value`, if it is an integer constant.
std::optional<int64_t> getConstant(Value value);

/// Whether elements of one type may be copied bit for bit into the other.
bool areBitCompatible(Type lhs, Type rhs);

/// The largest valid extent that `tile` can have in `dim`.
int64_t getMaxValidExtent(TileType tile, unsigned dim);

/// One dimension of a tile, with the name that messages give it.
struct Extent {
  Extent(StringRef role, TileValue tile, unsigned dim)
      : role(role), tile(tile), dim(dim) {}

  StringRef role;
  TileValue tile;
  unsigned dim;
};

/// Checks, as far as the types tell, that `source` has `needed` valid elements.
/// `reason` says who needs them.
LogicalResult verifyCovers(Operation *op, Extent source, int64_t needed,
                           const Twine &reason);

/// Checks, as far as the types tell, that `source` supplies one element for
/// each of `user`. It may have more only if the two tiles are equally large.
LogicalResult verifyMatches(Operation *op, Extent source, Extent user);

/// `verifyMatches` in both dimensions.
LogicalResult verifySameShape(Operation *op, StringRef role, TileValue source,
                              TileValue dst);

/// Checks that an `extent` at a constant `offset` lies inside a dimension.
LogicalResult verifyInside(Operation *op, Extent whole, Value offset,
                           int64_t extent);

LogicalResult verifySpace(Operation *op, StringRef role, TileValue tile,
                          ArrayRef<AddressSpace> allowed);

/// Checks that every tile operand of `op` is a `vec` tile.
LogicalResult verifyAllVec(Operation *op);

LogicalResult verifySameElementType(Operation *op, StringRef role,
                                    TileValue source, TileValue dst);
LogicalResult verifyBitCompatible(Operation *op, Type src, Type dst);
LogicalResult verifyArithmetic(Operation *op, Type elementType);
LogicalResult verifyWholeBytes(Operation *op, Type elementType);

/// Checks that elements can be converted, or else copied bit for bit.
LogicalResult verifyTransfer(Operation *op, Type src, Type dst, bool converts);

/// Checks that `fn` is defined on `elementType`.
LogicalResult verifyElementFn(Operation *op, ElementFn fn, Type elementType);

/// Checks that a scalar can be converted to `elementType`.
LogicalResult verifyScalar(Operation *op, Type scalar, Type elementType);

/// Checks that `mask`, if not null, goes with lanes of `laneBits`.
LogicalResult verifyMaskWidth(Operation *op, Value mask, unsigned laneBits);

/// Checks that `tile` is not a subview with gaps between its elements.
LogicalResult verifyContiguous(Operation *op, TileValue tile);

/// Checks that two contiguous tiles in one space have as many bytes.
LogicalResult verifyReshape(Operation *op, TileValue src, TileValue dst);

} // namespace mlir::pto

#endif // PTO_LIB_DIALECT_PTO_IR_VERIFICATION_H
