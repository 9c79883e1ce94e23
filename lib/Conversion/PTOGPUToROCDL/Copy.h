//===- Copy.h - Lower copies from global memory to LDS --------------------===//

#ifndef PTO_LIB_CONVERSION_PTOGPUTOROCDL_COPY_H
#define PTO_LIB_CONVERSION_PTOGPUTOROCDL_COPY_H

#include "Picks.h"

#include "Dialect/PTOGPU/Utils/Geometry.h"

namespace mlir::ptogpu {

/// Direct loads fetch what they can, and `finish` the rest.
class CopyLowering {
public:
  CopyLowering(Lowering &l, CopyOp op)
      : l(l), b(l.b), op(op), view(op.getView().getType()),
        bits(view.getElementBits()),
        geometry(b, op.getWindowOp(),
                 {view.getRows() * countPickedBands(), view.getCols()}, bits),
        bound(toPair(b, op.getBound())),
        plan(CopyPlan::get(op.getWindowOp(), view, l.kernel)) {}

  LogicalResult start();
  static void finish(Lowering &l, ArrayRef<CopyOp> ops);

private:
  /// What a lane of a direct load fetches: a byte of the row `row + rows`.
  struct Place {
    Int row;
    int64_t rows;
    Int byte;
  };

  Int toBytes(Int elements) const { return geometry.toBytes(elements); }
  Int toElements(Int bytes) const {
    return bits < 8 ? bytes * 2 : bytes / (bits / 8);
  }
  Int getViewAddress() {
    ViewOp place = op.getViewOp();
    return Int(b, place.getOffset()).toI32() + *place.getAlloc().getAddress();
  }

  /// A dimension that is all there or all missing needs no masks.
  bool isCut(unsigned dim) const {
    return (dim == 1 && isSkewed()) ||
           !getFacts(geometry.getEnd(dim)).isMultipleOf(view.getShape()[dim]);
  }
  bool isSkewed() const { return op.getWindowOp().getSkew().has_value(); }
  /// A direct copy with bands takes one band of its window's rows.
  int64_t countBands() const {
    return op.getDirect() ? getBands(op.getWindowOp()) : 1;
  }
  int64_t countPickedBands() const {
    return op.getBand() ? getBands(op.getWindowOp()) : 1;
  }
  /// The rows of the window before those of the view.
  Int countSkippedRows() const {
    return op.getBand() ? Int(b, op.getBand()).toI32() * view.getRows()
                        : l.i32(0);
  }
  /// Bands have many short rows, for which a mask each would cost too much.
  bool hasUnmaskedRows() const {
    return getBands(op.getWindowOp()) > 1 && !op.getWindowOp().picks(0);
  }
  Int getEndInBytes() const { return toBytes(geometry.getEnd(1)); }
  /// Whether the ends of rows may be loaded apart, at one row for each lane.
  bool splitsRows() const {
    return !op.getDirect() && !l.hasManyCopies &&
           view.getRows() <= 4 * kWaveSize * l.kernel.waves;
  }
  bool reachesBack() const {
    return l.kernel.getDialect().getReachesAttrHelper().isAttrPresent(op);
  }
  Int getLoadedBytes() const;
  Int checkUsable(const Geometry &geometry) const;
  int64_t getReach() const;
  Int fillsView() const;
  /// The row of the matrix for one of the view.
  Pick findRow(Int row, bool isWide = false) const {
    return Picks(l, op.getWindowOp())
        .findRow(geometry, row + countSkippedRows(), isWide);
  }
  Int getBound(const Geometry &geometry, int64_t slack) const;
  Value createDescriptor(int64_t slack);
  Neighbor findNeighbor(int64_t instruction, Int skipped);
  Int findRun(int64_t instruction);
  Int findRowOfBand(int64_t instruction, Int band);
  Int findInBand(int64_t instruction, function_ref<Int(Int)> finish);
  SmallVector<Int> findRuns();
  Place findPlace(Int lane, int64_t instruction);
  SmallVector<Value> maskAtEdge(ArrayRef<Value> offsets);
  SmallVector<Value> maskLanes(ArrayRef<Value> offsets, Int lane);
  SmallVector<Value> maskPiece(ArrayRef<Value> offsets);
  Int countMissingBytes();
  void alignRowEnds();
  void copyDirectly();
  void copyInWidestLanes();
  bool mayHaveShortRows() const;
  Int countLeftOut() const;
  void copyShortRows();
  SmallVector<int64_t> getEndPieces() const;
  SmallVector<Value> loadRowEnds(Int thread);
  void writeRowEnds(Int thread, ArrayRef<Value> pieces);
  void copyThroughRegisters(Int thread);
  void copyChunk(Pick row, Int col, Int address, int64_t bytes);
  void copyElement(Pick row, Int col, Int address);
  Int loadElement(Pick row, Int col);

  Lowering &l;
  ImplicitLocOpBuilder &b;
  mutable CopyOp op;
  ViewType view;
  int64_t bits;
  Geometry geometry;
  IntPair bound;
  std::optional<CopyPlan> plan;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_CONVERSION_PTOGPUTOROCDL_COPY_H
