//===- Mma.cpp - Lower matrix products to MFMAs ---------------------------===//

#include "Lowering.h"

#include "Dialect/PTOGPU/Analysis/Mfma.h"
#include "Dialect/PTOGPU/Analysis/Streams.h"
#include "Dialect/PTOGPU/Analysis/TripCost.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Bounds the code for one product.
static constexpr int64_t kMaxInstructions = 16384;

namespace {
/// One side of a product, cut into the operands of single instructions.
class Side {
public:
  Side(Lowering &l, MmaOp op, const Mfma &mfma, unsigned side);

  int64_t getNumSteps() const { return steps; }
  /// The row or column that each fragment starts at.
  ArrayRef<int64_t> getStarts() const { return starts; }
  /// The least k of a step.
  int64_t getFirstK(int64_t step) const;

  Value getFragment(size_t index, int64_t step);
  /// The byte to select, and the register that holds it.
  std::array<Value, 2> getScale(size_t index, int64_t step);
  /// The code of a scaled MFMA for the factor's format.
  Value getFormat();

private:
  Registers getMasked(Value tile, int64_t kPerElement);

  Lowering &l;
  MmaOp op;
  unsigned side;
  int64_t perFragment, steps = 1, scalesPerWord = 1;
  Type fragmentType;
  SmallVector<int64_t> starts;
  Registers factor, scales;
  DenseMap<int64_t, Value> fragments, scaleWords;
};
} // namespace

/// Terms beyond the depth must be zero on both sides, since NaN times zero is
/// NaN.
Registers Side::getMasked(Value tile, int64_t kPerElement) {
  const Layout &layout = *findLayout(tile);
  // Padding of the layout is no part of the tile, and so may hold anything.
  if (IntegerAttr padded =
          l.kernel.getDialect().getPaddedAttrHelper().getAttr(op);
      padded && padded.getInt() == side &&
      layout.getExtent(1 - side) * kPerElement == op.getK())
    return l.get(tile);
  Int depth = Int(l.b, op.getDepth()).clamp(0, op.getK()).toI32();
  Int bound = (depth + (kPerElement - 1)) / kPerElement;
  Int isCut = bound < layout.getExtent(1 - side);
  Registers registers = l.get(tile);
  if (isCut.isFalse())
    return registers;
  int64_t count = std::gcd(registers.size(), 128 / registers.getElementBits());
  Type type = getRawType(op.getContext(), count * registers.getElementBits());
  return {registers.getElementType(),
          buildUpdateIf(l.b, isCut, registers.getRuns(l.b, count, type), [&] {
            return zeroBeyond(l, registers, layout, 1 - side, bound)
                .getRuns(l.b, count, type);
          })};
}

Side::Side(Lowering &l, MmaOp op, const Mfma &mfma, unsigned side)
    : l(l), op(op), side(side),
      perFragment(mfma.kPerLane / op.getPacking(side)),
      factor(getMasked(op.getFactor(side), op.getPacking(side))) {
  Digits across;
  for (const Digit &digit : findLayout(op.getFactor(side))->registers)
    if (digit.isAlong(side))
      across.push_back(digit);
  for (int64_t i = 0; i < countIndices(across); ++i)
    starts.push_back(getCoord(across, i)[side]);
  steps = factor.size() / perFragment / starts.size();
  if (op.isScaled()) {
    scales = getMasked(op.getScale(side), MmaOp::kScaleBlock);
    scalesPerWord = std::gcd(steps, 4);
  }

  Type element = getElementTypeOrSelf(op.getFactor(side));
  int64_t bits = perFragment * getBits(element);
  fragmentType = getRawType(op.getContext(), bits);
  if (element.isF32())
    fragmentType = element;
  else if (getBits(element) == 16)
    fragmentType = VectorType::get(perFragment, element.isBF16() && bits == 64
                                                    ? l.b.getI16Type()
                                                    : element);
  else if (bits == 64)
    fragmentType = l.b.getI64Type();
}

int64_t Side::getFirstK(int64_t step) const {
  ArrayRef<Digit> digits = findLayout(MmaOp(op).getFactor(side))->registers;
  return getCoord(digits, step * perFragment)[1 - side] *
         MmaOp(op).getPacking(side);
}

Value Side::getFragment(size_t index, int64_t step) {
  int64_t first = (index * steps + step) * perFragment;
  Value &fragment = fragments[first];
  if (!fragment)
    fragment =
        bitcast(l.b, factor.getRun(l.b, first, perFragment), fragmentType);
  return fragment;
}

/// The loaded word that `byte` was cut out of, if any, and its place in that.
static std::pair<Value, int64_t> findLoadedWord(Value byte) {
  if (byte.getDefiningOp<LLVM::LoadOp>())
    return {byte, 0};
  auto truncation = byte.getDefiningOp<arith::TruncIOp>();
  if (!truncation)
    return {};
  Value word = truncation.getIn();
  APInt shift(32, 0);
  if (isa_and_present<arith::ShRUIOp, arith::ShRSIOp>(word.getDefiningOp()) &&
      matchPattern(word.getDefiningOp()->getOperand(1), m_ConstantInt(&shift)))
    word = word.getDefiningOp()->getOperand(0);
  if (!word.getDefiningOp<LLVM::LoadOp>() || getBits(word.getType()) > 32 ||
      shift.urem(8) != 0 || shift.uge(getBits(word.getType())))
    return {};
  return {word, shift.getZExtValue() / 8};
}

std::array<Value, 2> Side::getScale(size_t index, int64_t step) {
  // Constant zeros on both sides select the instruction without scales.
  if (!op.isScaled())
    return {l.i32(0), l.i32(0)};
  // The instruction selects a byte, so bytes in any order need no repacking.
  if (auto [word, byte] = findLoadedWord(scales.get(l.b, index * steps + step));
      word)
    return {l.i32(byte),
            Int(l.b, word).cast(l.b.getI32Type(), /*isSigned=*/false)};
  int64_t byte = step % scalesPerWord, first = index * steps + step - byte;
  Value &word = scaleWords[first];
  if (!word) {
    Value bytes = bitcast(l.b, scales.getRun(l.b, first, scalesPerWord),
                          l.b.getIntegerType(8 * scalesPerWord));
    word = Int(l.b, bytes).cast(l.b.getI32Type(), /*isSigned=*/false);
    // Two scales that LLVM finds to be constant zeros would mean "unscaled".
    // The hardware ignores the other bytes, so one of them can prevent that.
    if (scalesPerWord < 4)
      word = Int(l.b, word) | 1 << 24;
  }
  return {l.i32(byte), word};
}

Value Side::getFormat() {
  Type element = getElementTypeOrSelf(op.getFactor(side));
  if (isa<Float8E4M3FNType, Float8E5M2Type>(element))
    return l.i32(isa<Float8E5M2Type>(element));
  return l.i32(4);
}

static bool hasExpectedLayouts(MmaOp op, const Mfma &mfma, int64_t waves) {
  const Layout &sums = *findLayout(op);
  if (llvm::none_of(listWaveGrids(op, waves), [&](Coord grid) {
        return sums == getAccumulatorLayout(op, grid);
      }))
    return false;
  FactorLayouts expected = getFactorLayouts(
      op, mfma, sums, {findLayout(op.getLhs()), findLayout(op.getRhs())});
  return llvm::all_of(llvm::seq(2), [&](unsigned side) {
    return expected.factors[side] == *findLayout(op.getFactor(side)) &&
           (!op.isScaled() ||
            expected.scales[side] == *findLayout(op.getScale(side)));
  });
}

/// The step of k, and the fragments of the side that streams by and of the one
/// that stays, for each instruction of a product.
static SmallVector<std::array<int64_t, 3>>
orderProducts(MmaOp op, int64_t steps, int64_t rows, int64_t cols) {
  constexpr int64_t kMaxHeldFragments = 16;
  bool canHoldSide = cols * steps <= kMaxHeldFragments;
  // A new product can finish its sums in turn, if it has little to hold for
  // that. Arithmetic on them starts early, and frees their registers.
  bool isElementwiseNext =
      llvm::all_of(op->getUsers(),
                   [](Operation *user) {
                     return user->hasTrait<OpTrait::Elementwise>();
                   }) &&
      op->getBlock()->getOps<ReduceOp>().empty();
  bool finishesInTurn = matchPattern(op.getAcc(), m_Constant()) &&
                        (cols == 1 || (isElementwiseNext && canHoldSide));
  // A factor from memory is used up in the order in which it arrives, unless
  // that would crowd many reads of the other under its first MFMAs.
  bool isStreamed = getUnsharedSide(op).has_value();
  int64_t depth = finishesInTurn || (isStreamed && canHoldSide) ? steps : 1;
  // In one pass over k, the last quarter of the sums and the first then share
  // no fragment, so a loop can read for one while it works on the other.
  bool hasQuarters = !isStreamed && depth == steps && rows > 2 && cols > 1;
  int64_t height = hasQuarters ? 2 : 1,
          width = hasQuarters ? llvm::divideCeilSigned(cols, 2) : cols;

  SmallVector<std::array<int64_t, 3>> order;
  for (int64_t first = 0; first < steps; first += depth)
    for (int64_t top = 0; top < rows; top += height)
      for (int64_t left = 0; left < cols; left += width)
        for (int64_t step = first; step < first + depth; ++step)
          for (int64_t row = top; row < std::min(top + height, rows); ++row)
            for (int64_t col = left; col < std::min(left + width, cols); ++col)
              order.push_back({step, row, col});
  return order;
}

LogicalResult ptogpu::lowerOp(Lowering &l, MmaOp op) {
  FailureOr<Mfma> mfma = Mfma::select(op, l.kernel.chip);
  if (failed(mfma))
    return failure();
  if (!hasExpectedLayouts(op, *mfma, l.kernel.waves))
    return emitLayoutMismatch(op);

  Type element = op.getType().getElementType();
  Type sumType = VectorType::get(mfma->getNumResults(), element);
  SmallVector<Value> sums =
      l.get(op.getAcc()).getRuns(l.b, mfma->getNumResults(), sumType);
  ArrayRef<Digit> blocks =
      ArrayRef(findLayout(op)->registers)
          .drop_front(llvm::Log2_64(mfma->getNumResults()));
  std::array<Side, 2> sides = {Side(l, op, *mfma, 0), Side(l, op, *mfma, 1)};
  int64_t instructions = sums.size() * sides[0].getNumSteps();
  if (instructions > kMaxInstructions)
    return emitError(op.getLoc(), "this product takes ")
           << instructions
           << " matrix instructions in each wave, and the limit is "
           << kMaxInstructions
           << "; use smaller tiles in a loop, or more waves";

  // The side with fewer fragments stays in registers while the other streams
  // by.
  unsigned outer = getUnsharedSide(op).value_or(sides[1].getStarts().size() >
                                                sides[0].getStarts().size());
  unsigned first = op.getExchanged(), second = 1 - first;
  OperationName name(mfma->name, op.getContext());
  Value zero = l.i32(0);
  int64_t steps = sides[0].getNumSteps();
  for (auto [step, row, col] :
       orderProducts(op, steps, std::ssize(sides[outer].getStarts()),
                     std::ssize(sides[1 - outer].getStarts()))) {
    if (sides[0].getFirstK(step) >= getFacts(op.getDepth()).max)
      continue;
    std::array<size_t, 2> index;
    index[outer] = row;
    index[1 - outer] = col;
    Value &sum = sums[*findIndex(blocks, {sides[0].getStarts()[index[0]],
                                          sides[1].getStarts()[index[1]]})];
    OperationState state(op.getLoc(), name);
    state.addTypes(sumType);
    state.addOperands({sides[first].getFragment(index[first], step),
                       sides[second].getFragment(index[second], step), sum});
    if (mfma->isF8F6F4) {
      state.addOperands({sides[first].getFormat(), sides[second].getFormat()});
      for (unsigned side : {first, second})
        llvm::append_range(state.operands,
                           sides[side].getScale(index[side], step));
    } else {
      state.addOperands({zero, zero, zero});
    }
    sum = l.b.create(state)->getResult(0);
  }
  // LLVM would sink the MFMAs below a branch that refills their factor, which
  // then takes its registers twice.
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  if (getUnsharedSide(op) && loop &&
      !l.kernel.getDialect().getSteadyAttrHelper().isAttrPresent(loop))
    for (Value &sum : sums)
      sum = hide(l.b, sum, belongsInAgprs(op, l.kernel) ? kInAgprs : kInVgprs);
  l.set(op, {element, sums});
  return success();
}
