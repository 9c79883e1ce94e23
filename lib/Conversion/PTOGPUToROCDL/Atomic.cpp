//===- Atomic.cpp - Lower atomic updates of global memory -----------------===//

#include "GlobalTile.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ptogpu;
using arith::AtomicRMWKind;

/// Both are integers with the bits of an `element`.
static Int combine(Lowering &l, AtomicRMWKind kind, Type element, Int old,
                   Int value) {
  ImplicitLocOpBuilder &b = l.b;
  auto type = dyn_cast<FloatType>(element);
  if (!type)
    return {b, arith::getReductionOp(kind, b, b.getLoc(), old, value)};
  auto convert = [&](Value bits, FloatType from, FloatType to) {
    Registers source(from, bits);
    return (from == to ? source : convertFloats(l, source, from, to)).get(b, 0);
  };
  Value result = arith::getReductionOp(kind, b, b.getLoc(),
                                       convert(old, type, b.getF32Type()),
                                       convert(value, type, b.getF32Type()));
  return {b, bitcast(b, convert(result, b.getF32Type(), type), old.getType())};
}

/// Updates the word that holds an element, for any kind and type. LLVM's own
/// loop would start with a plain load, which races with the other updates.
static void compareAndSwap(Lowering &l, AtomicOp op, Value address, Int value) {
  ImplicitLocOpBuilder &b = l.b;
  Type type = value.getType();
  Int skipped = l.i32(0);
  if (getBits(type) < 32) {
    skipped = Int(b, LLVM::PtrToIntOp::create(b, b.getI32Type(), address)) & 3;
    address = LLVM::GEPOp::create(b, address.getType(), b.getI8Type(), address,
                                  ValueRange{(l.i32(0) - skipped).get()});
  }
  Type word = getBits(type) < 32 ? b.getI32Type() : type;
  Int shift = (skipped * 8).cast(word);
  auto attempt = [&](OpBuilder &inside, Location, ValueRange guess) {
    OpBuilder::InsertionGuard guard(b);
    b.restoreInsertionPoint(inside.saveInsertionPoint());
    Int expected(b, guess.front()), old = (expected >> shift).cast(type);
    Int change = old ^ combine(l, op.getKind(),
                               getElementTypeOrSelf(op.getValue()), old, value);
    Value outcome = LLVM::AtomicCmpXchgOp::create(
        b, address, expected,
        expected ^ change.cast(word, /*isSigned=*/false) << shift,
        LLVM::AtomicOrdering::monotonic, LLVM::AtomicOrdering::monotonic,
        "agent");
    Int seen(b, LLVM::ExtractValueOp::create(b, outcome, 0));
    scf::ConditionOp::create(
        b, arith::CmpIOp::create(b, arith::CmpIPredicate::ne, seen, expected),
        seen.get());
  };
  scf::WhileOp::create(b, word, createInteger(b, word, 0), attempt,
                       [](OpBuilder &inside, Location loc, ValueRange seen) {
                         scf::YieldOp::create(inside, loc, seen);
                       });
}

/// The word that a buffer instruction adds, or null if there is none for `op`.
static Type getAddedType(AtomicOp op, const Chip &chip) {
  Type element = getElementTypeOrSelf(op.getValue());
  if (op.getKind() != AtomicRMWKind::addf &&
      op.getKind() != AtomicRMWKind::addi)
    return nullptr;
  if (element.isF32() || element.isInteger(32))
    return element;
  if ((element.isF16() || (element.isBF16() && chip.hasBf16BufferAtomics)) &&
      getGlobalRunLength(op.getValue(), op.getWindowOp()) >= 2)
    return VectorType::get(2, element);
  return nullptr;
}

static void updateTile(Lowering &l, AtomicOp op) {
  ImplicitLocOpBuilder &b = l.b;
  Type element = getElementTypeOrSelf(op.getValue());
  Type added = getAddedType(op, l.kernel.chip);
  int64_t bits = getBits(element), run = added ? 32 / bits : 1;
  SmallVector<Vector> vectors = getVectors(l, op.getValue(), run);
  GlobalTile tile(l, op.getWindowOp(), op.getValue(), run,
                  added ? std::optional(4) : std::nullopt);
  if (added) {
    // ROCDL lacks the integer form.
    StringAttr name =
        b.getStringAttr(Twine("llvm.amdgcn.raw.ptr.buffer.atomic.") +
                        (element.isInteger() ? "add" : "fadd"));
    for (const Vector &vector : vectors)
      LLVM::CallIntrinsicOp::create(
          b, added, name,
          ValueRange{bitcast(b, vector.words.front(), added),
                     tile.getDescriptor(), tile.getOffset(vector),
                     /*soffset=*/l.i32(0), /*aux=*/l.i32(0)});
  }

  auto update = [&](Value address, ArrayRef<Vector> row, Int index) -> Value {
    compareAndSwap(l, op, address, chooseElement(l, row, index, bits));
    return nullptr;
  };
  tile.moveRest(vectors, {}, update, /*finish=*/nullptr);
}

LogicalResult ptogpu::lowerOp(Lowering &l, AtomicOp op) {
  buildIf(l.b, l.isFirstCopy(l.getWave(), findLayout(op.getValue())->waves),
          [&] { updateTile(l, op); });
  return success();
}
