//===- IndexBuilder.h - From polynomials and conditions to IR ---*- C++ -*-===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_INDEXBUILDER_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_INDEXBUILDER_H

#include "Access.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::ptogpu::upstream {

/// What has to hold in every lane for a wave to take its wide stores.
struct Guard {
  bool isEmpty() const { return conditions.empty() && apart.empty(); }
  void append(const Guard &other) {
    conditions.insert_range(other.conditions);
    apart.insert_range(other.apart);
  }

  Conditions conditions;
  llvm::SmallSetVector<std::pair<Extent, Extent>, 2> apart;
};

/// Says what an `IndexBuilder` can build before an op.
class Availability {
public:
  Availability(const LaneAnalysis &lanes, Operation *point)
      : lanes(lanes), point(point) {}

  bool has(Value value, unsigned depth = 0);
  bool has(const Polynomial &number, unsigned depth = 0);
  bool has(const Guard &guard);

private:
  const LaneAnalysis &lanes;
  Operation *point;
  DenseMap<Value, bool> values;
  DenseMap<AtomId, bool> atoms;
};

/// Whether `value`, which is used in the block of `point`, is defined before.
bool isDefinedBefore(Value value, Operation *point);

/// The index of the thread in its workgroup, in the order that makes waves.
Value createThreadIndex(ImplicitLocOpBuilder &b, BlockSize blockSize);

/// Builds before one op, and copies the pure ops that it needs from later on.
class IndexBuilder {
public:
  IndexBuilder(const LaneAnalysis &lanes, Operation *point)
      : b(point->getLoc(), point), lanes(lanes), point(point) {}

  Value build(const Polynomial &number);
  /// An `i1` that is the same in all lanes.
  Value build(const Guard &guard);

private:
  Value getIndex(int64_t constant);
  Value add(Value a, Value b);
  Value multiply(Value a, Value b);
  Value get(Value value);
  Value buildAtom(AtomId id);
  Value buildTable(const ThreadTable &table);
  Value buildSum(const Polynomial &number);
  Value buildField(Value memref, int64_t field);
  Value buildBufferBytes(Value memref);
  std::pair<Value, Value> buildBounds(Extent extent);

  ImplicitLocOpBuilder b;
  const LaneAnalysis &lanes;
  Operation *point;
  IRMapping copies;
  Value thread;
  DenseMap<AtomId, Value> atoms;
  std::map<ThreadTable, Value> tables;
  std::map<Polynomial, Value> sums;
};

} // namespace mlir::ptogpu::upstream

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_INDEXBUILDER_H
