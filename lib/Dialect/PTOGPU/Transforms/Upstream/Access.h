//===- Access.h - Loads and stores of memrefs -------------------*- C++ -*-===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_ACCESS_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_ACCESS_H

#include "LaneAnalysis.h"

namespace mlir::ptogpu::upstream {

/// Where an access has each of its elements, counted in elements from the
/// pointer of `base`.
struct Addresses {
  Value base;
  SmallVector<Polynomial> offsets;
};

/// A memref, and whether the bound of a buffer descriptor that is made from it
/// limits the accesses, and not its shape.
using Extent = std::pair<Value, unsigned>;

/// A load or store that is not atomic, of any upstream dialect.
struct Access {
  static std::optional<Access> match(Operation *op);

  /// What a lane moves in one instruction.
  int64_t getBitsAtOnce() const;
  /// Whether it is a store to global memory of less than 16 bytes a lane.
  bool isNarrowStore() const;

  std::optional<Addresses> findAddresses(LaneAnalysis &lanes,
                                         Conditions &conditions) const;
  /// Assumes that no mask or bound of the op leaves an element out.
  void assumeWhole(LaneAnalysis &lanes, Conditions &conditions) const;

  /// All that it may touch, if that can be computed at run time.
  std::optional<Extent> findExtent() const;

  Operation *op;
  Value memref;
  /// What is stored, or the result of a load.
  Value value;
  SmallVector<Value> indices;
  Value mask;
  /// What a gather or scatter adds for each element.
  Value steps;
  bool isStore = false;
  bool isNontemporal = false;
};

/// The memref that `memref` is a view of, and that is no view itself.
Value findRoot(Value memref);

/// Whether two different roots are known to share no byte.
bool areApart(Value root, Value other);

/// Assumes that a buffer descriptor, if `base` has one, covers the offsets from
/// `first` to `last`. Its bound cuts a wide store elsewhere than narrow ones.
/// Fails if the descriptor was made out of sight.
LogicalResult assumeInBuffer(Value base, const Polynomial &first,
                             const Polynomial &last, LaneAnalysis &lanes,
                             Conditions &conditions);

} // namespace mlir::ptogpu::upstream

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_ACCESS_H
