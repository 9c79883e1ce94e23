//===- HandleFields.h - The integers that describe a memory handle --------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_HANDLEFIELDS_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_HANDLEFIELDS_H

namespace mlir::pto::ordering {

/// Every handle starts with these two fields. Offsets and strides count bits.
enum HandleField { kBuffer, kOffset, kNumPointerFields };

/// The fields of a tile, and of a ring's first slot.
enum TileField {
  kRowStride = kNumPointerFields,
  kColStride,
  kValidRows,
  kValidCols,
  /// The ends of the allocation.
  kFirstBit,
  kLastBit,
};

/// A view has a run of these for each dimension; a window has all four.
enum ViewField {
  kExtent,
  kStride,
  kNumViewFields,
  kStart = kNumViewFields,
  kSize,
  kNumWindowFields
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_HANDLEFIELDS_H
