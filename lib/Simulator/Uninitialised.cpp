//===- Uninitialised.cpp - Follows data that nothing wrote ----------------===//
//
// As in MemorySanitizer, each bit of on-chip memory and of a register has a
// mark that is set while it is uninitialised. Ops pass marks on as they are
// issued, in program order. Only a marked bit that reaches GM is reported, so
// computing on padding is fine.
//
//===----------------------------------------------------------------------===//

#include "Interpreter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

bool Interpreter::hasMarkedScalar(Operation *op) const {
  return !markedScalars.empty() &&
         llvm::any_of(op->getOperands(),
                      [&](Value value) { return isMarked(value); });
}

void Interpreter::setMarked(Value scalar, bool marked) {
  if (marked)
    markedScalars.insert(scalar);
  else if (!markedScalars.empty())
    markedScalars.erase(scalar);
}

void Interpreter::passScalarMarks(Operation *op) {
  // These ops forward their results, and the marks with them.
  if (markedScalars.empty() || op->getNumRegions() != 0 ||
      isa<func::CallOp, arith::SelectOp>(op))
    return;
  bool marked = hasMarkedScalar(op);
  for (Value result : op->getResults())
    setMarked(result, marked && result.getType().isIntOrIndexOrFloat());
}

bool Interpreter::givesZero(ElementFn fn, Value x, Value y,
                            const Format &format) const {
  if (fn == ElementFn::Sub || fn == ElementFn::Xor)
    return x == y;
  return (fn == ElementFn::Mul || fn == ElementFn::And) &&
         y.getType().isIntOrIndexOrFloat() && getScalarAs(y, format) == 0;
}

void Interpreter::passMarks(Operation *op, ArrayRef<Patch> srcs,
                            const Patch &dst, MarkAt markAt) {
  if (!isEnabled(Check::Uninitialised))
    return;
  const Patch *marked = llvm::find_if(srcs, std::mem_fn(&Patch::hasMarks));
  bool isAllMarked = hasMarkedScalar(op);
  if (marked == srcs.end() && !isAllMarked)
    return dst.fillMarks(false);

  SmallVector<Grid, 3> sources;
  for (const Patch &src : srcs)
    sources.push_back(src.readMarks());
  Grid marks(dst.rowStarts.size(), dst.cols);
  for (int64_t r = 0; r < marks.rows; ++r)
    for (int64_t c = 0; c < marks.cols; ++c)
      marks.at(r, c) = isAllMarked ? kMarked : markAt(sources, r, c);
  Operation *origin = marked == srcs.end() ? nullptr : marked->memory->origin;
  storeMarks(op, dst, marks, origin ? origin : op);
}

void Interpreter::storeMarks(Operation *op, const Patch &dst, const Grid &marks,
                             Operation *origin) {
  if (dst.memory->kind != Memory::Kind::Array) {
    dst.writeMarks(marks);
    dst.memory->origin = origin;
    return;
  }

  int64_t count = 0, first = 0;
  for (auto [row, start] : llvm::enumerate(dst.rowStarts))
    for (int64_t col = dst.firstCol;
         start != Patch::kNowhere && col < dst.endCol; ++col)
      if (marks.at(row, col) && count++ == 0)
        first = start + (col - dst.firstCol) * dst.colStride;
  if (count == 0 || llvm::any_of(warnings, [&](const Fault &warning) {
        return warning.op == op;
      }))
    return;
  Fault &warning = warnings.emplace_back(makeFault(
      Check::Uninitialised, op,
      llvm::formatv("stores {0} bytes of uninitialised data to {1}, the first "
                    "at byte {2}",
                    llvm::divideCeil(count * dst.elementBits, 8),
                    dst.memory->name, first / 8)));
  if (origin != op)
    warning.notes.push_back(
        {origin->getLoc(),
         llvm::formatv("they may come from this '{0}', which uses data that "
                       "nothing wrote",
                       origin->getName())});
}

void Interpreter::markScratch(ArrayRef<Access> accesses,
                              ArrayRef<Patch> patches) {
  // An op's last write is its result. Any other is to scratch space, which may
  // well be one of its other tiles.
  for (size_t i = 0; i + 1 < patches.size(); ++i) {
    std::optional<ByteRange> bounds =
        accesses[i].isWrite() ? patches[i].getBounds() : std::nullopt;
    auto overlaps = [&](const Patch &other) {
      std::optional<ByteRange> range = other.getBounds();
      return other.memory == patches[i].memory && range &&
             range->begin < bounds->end && bounds->begin < range->end;
    };
    if (bounds && llvm::count_if(patches, overlaps) == 1)
      patches[i].fillMarks(true);
  }
}
