//===- VectorOps.cpp - DMA copies and ops on vector registers -------------===//

#include "pto/Dialect/PTO/IR/VectorOps.h"

#include "Interpreter.h"

#include <cstring>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

using Patches = MutableArrayRef<Patch>;

static constexpr unsigned kBytes = VRegType::kBytes;

//===----------------------------------------------------------------------===//
// Copies, loads and stores
//===----------------------------------------------------------------------===//

/// Issues an op whose first result `makeWork` fills.
static LogicalResult
issueProducer(Interpreter &in, Operation *op,
              function_ref<Work(Patches, RegisterRef)> makeWork) {
  auto result = std::make_shared<Register>();
  FailureOr<OpRunRef> run =
      in.issue(op, [&](Patches patches) { return makeWork(patches, result); });
  if (failed(run))
    return failure();
  result->producer = *run;
  in.set(op->getResult(0), result);
  return success();
}

template <typename OpTy>
static void setNextPointer(Interpreter &in, OpTy op) {
  if (op.getNext())
    in.set(op.getNext(),
           in.get<Pointer>(op.getPtr()).advance(in.getInteger(op.getOffset())));
}

/// The byte of memory that pairs with a byte of the register, if any.
static std::optional<unsigned> getMemoryByte(Distribution dist, unsigned byte) {
  unsigned unit = byte / dist.unitBytes;
  switch (dist.kind) {
  case Distribution::Kind::Normal:
    break;
  case Distribution::Kind::Broadcast:
    unit = 0;
    break;
  case Distribution::Kind::OnePoint:
    if (unit != 0)
      return std::nullopt;
    break;
  case Distribution::Kind::Spread:
    if (unit % dist.factor != 0)
      return std::nullopt;
    [[fallthrough]];
  case Distribution::Kind::Repeat:
    unit /= dist.factor;
    break;
  case Distribution::Kind::Skip:
    unit *= dist.factor;
    break;
  }
  return unit * dist.unitBytes + byte % dist.unitBytes;
}

static void distribute(const Grid &bytes, Distribution dist, Register &reg) {
  for (unsigned byte = 0; byte < kBytes; ++byte)
    if (std::optional<unsigned> from = getMemoryByte(dist, byte))
      reg.bytes[byte] = bytes.elements[*from];
}

static Grid collect(const Register &reg, Distribution dist, const Patch &dst) {
  Grid bytes(dst.rowStarts.size(), dst.cols);
  for (unsigned byte = 0; byte < kBytes; ++byte)
    if (std::optional<unsigned> to = getMemoryByte(dist, byte))
      bytes.elements[*to] = reg.bytes[byte];
  return bytes;
}

static LogicalResult execute(Interpreter &in, VLdsOp op) {
  setNextPointer(in, op);
  Distribution dist = op.getDistribution();
  return issueProducer(in, op, [&](Patches patches, RegisterRef result) {
    if (patches[0].hasMarks()) {
      result->marks = std::make_unique<Register>();
      distribute(patches[0].readMarks(), dist, *result->marks);
    }
    return [src = std::move(patches[0]), dist, result] {
      distribute(src.read(), dist, *result);
    };
  });
}

static LogicalResult execute(Interpreter &in, VStsOp op) {
  setNextPointer(in, op);
  Distribution dist = op.getDistribution();
  RegisterRef value = in.get<RegisterRef>(op.getValue());
  // Masked-off units are left out of the patch.
  return in.issue(op, [&](Patches patches) -> Work {
    Patch &dst = patches[0];
    if (value->marks)
      in.storeMarks(op, dst, collect(*value->marks, dist, dst), op);
    else
      dst.fillMarks(false);
    return [dst = std::move(dst), dist, value] {
      dst.write(collect(*value, dist, dst));
    };
  });
}

//===----------------------------------------------------------------------===//
// Ops on registers alone
//===----------------------------------------------------------------------===//

static Format getFormat(Value reg) {
  return Format(cast<VRegType>(reg.getType()).getElementType());
}

namespace {
/// An operand seen as lanes of one format: a register, a mask, or a scalar in
/// every lane. A missing mask is active everywhere.
class Lanes {
public:
  Lanes(Interpreter &in, Value value, const Format &format)
      : laneBytes(format.getWidth() / 8) {
    if (value && isa<VRegType, MaskType>(value.getType()))
      reg = in.get<RegisterRef>(value);
    else if (value)
      scalar = in.getScalarAs(value, format);
  }

  Bits operator[](unsigned lane) const {
    return reg ? reg->getLane(lane, laneBytes) : scalar;
  }
  bool isActive(unsigned lane) const {
    return !reg || reg->isActive(lane, laneBytes);
  }
  bool isMarked(unsigned lane) const {
    return reg && reg->marks && reg->marks->getLane(lane, laneBytes) != 0;
  }
  /// For marks that depend on a mask, which may not have been computed yet.
  bool isActiveAtIssue(Interpreter &in, unsigned lane) const {
    return (reg && reg->producer && !in.revealData()) || isActive(lane);
  }
  unsigned size() const { return kBytes / laneBytes; }

private:
  unsigned laneBytes;
  RegisterRef reg;
  Bits scalar = 0;
};
} // namespace

static bool hasMarkedRegister(Interpreter &in, Operation *op) {
  return llvm::any_of(op->getOperands(), [&](Value value) {
    return isa<VRegType, MaskType>(value.getType()) &&
           in.get<RegisterRef>(value)->marks;
  });
}

/// Issues an op whose result is `valueAt(lane)` in each lane of `format` that
/// is active in `mask`, and zero elsewhere. `isMarked` says where that comes
/// from uninitialised lanes.
template <typename ValueAt>
static LogicalResult
issueLanewise(Interpreter &in, Operation *op, const Format &format, Value mask,
              ValueAt valueAt, function_ref<bool(unsigned)> isMarked) {
  Lanes active(in, mask, format);
  unsigned bytes = format.getWidth() / 8;
  return issueProducer(in, op, [&](Patches, RegisterRef result) {
    bool isAllMarked = in.hasMarkedScalar(op);
    if (isAllMarked || hasMarkedRegister(in, op)) {
      result->marks = std::make_unique<Register>();
      for (unsigned lane = 0; lane < active.size(); ++lane)
        if (active.isMarked(lane) || ((isAllMarked || isMarked(lane)) &&
                                      active.isActiveAtIssue(in, lane)))
          result->marks->setLane(lane, bytes, kMarked);
    }
    return [active, bytes, valueAt, result] {
      for (unsigned lane = 0; lane < active.size(); ++lane)
        if (active.isActive(lane))
          result->setLane(lane, bytes, valueAt(lane));
    };
  });
}

static LogicalResult execute(Interpreter &in, PrefixMaskOpInterface op) {
  int64_t laneBytes = op.getLaneBits() / 8, numLanes = kBytes / laneBytes;
  int64_t count = in.getInteger(in.getInfo(op).activeLanes);
  // The lanes are known at once, so a store need not wait to learn them.
  auto mask = std::make_shared<Register>();
  std::fill_n(mask->bytes.begin(),
              std::clamp<int64_t>(count, 0, numLanes) * laneBytes, 0xff);
  in.set(op->getResult(0), mask);
  if (op->getNumResults() == 2)
    in.set(op->getResult(1), Bits(std::max(count, numLanes) - numLanes));
  return in.issue(op, [](Patches) -> Work { return [] {}; });
}

static LogicalResult execute(Interpreter &in, VectorElementwiseOpInterface op) {
  Format format = getFormat(op->getResult(0));
  Lanes x(in, op.getInputs().front(), format);
  Lanes y(in, op.getInputs().back(), format);
  return issueLanewise(
      in, op, format, op.getMask(),
      [=, fn = op.getElementFn()](unsigned lane) {
        return format.apply(fn, x[lane], y[lane]);
      },
      [&](unsigned lane) {
        return (x.isMarked(lane) || y.isMarked(lane)) &&
               !in.givesZero(op.getElementFn(), op.getInputs().front(),
                             op.getInputs().back(), format);
      });
}

static LogicalResult execute(Interpreter &in, VectorReductionOpInterface op) {
  Format format = getFormat(op.getSrc());
  Lanes x(in, op.getSrc(), format), mask(in, op.getMask(), format);
  return issueLanewise(
      in, op, format, Value(),
      [=, fn = op.getElementFn()](unsigned lane) -> Bits {
        if (lane != 0)
          return 0;
        SmallVector<Bits, kBytes> active;
        for (unsigned i = 0; i < x.size(); ++i)
          if (mask.isActive(i))
            active.push_back(x[i]);
        return format.reduce(fn, active);
      },
      [&](unsigned lane) {
        return lane == 0 && llvm::any_of(llvm::seq(x.size()), [&](unsigned i) {
                 return mask.isMarked(i) ||
                        (x.isMarked(i) && mask.isActiveAtIssue(in, i));
               });
      });
}

static LogicalResult execute(Interpreter &in, VDupOp op) {
  Format format = getFormat(op.getResult());
  Lanes x(in, op.getSrc(), format);
  return issueLanewise(
      in, op, format, op.getMask(), [=](unsigned) { return x[0]; },
      [&](unsigned) { return x.isMarked(0); });
}

static LogicalResult execute(Interpreter &in, VCiOp op) {
  Format format = getFormat(op.getResult());
  Bits start = in.getScalarAs(op.getStart(), format);
  int step = op.isDescending() ? -1 : 1;
  return issueLanewise(
      in, op, format, Value(),
      [=](int lane) {
        return format.isFloat() ? format.fromFloat(format.toFloat(start) +
                                                   float(step * lane))
                                : format.fromInteger(start + step * lane);
      },
      /*isMarked=*/nullptr);
}

static LogicalResult execute(Interpreter &in, VCmpOp op) {
  Format format = getFormat(op.getLhs());
  Lanes x(in, op.getLhs(), format), y(in, op.getRhs(), format);
  return issueLanewise(
      in, op, format, op.getMask(),
      [=, mode = op.getPredicate()](unsigned lane) {
        return -Bits(format.compare(mode, x[lane], y[lane]));
      },
      [&](unsigned lane) { return x.isMarked(lane) || y.isMarked(lane); });
}

static LogicalResult execute(Interpreter &in, VSelOp op) {
  Format format = getFormat(op.getResult());
  Lanes x(in, op.getTrueValue(), format), y(in, op.getFalseValue(), format);
  Lanes mask(in, op.getMask(), format);
  return issueLanewise(
      in, op, format, Value(),
      [=](unsigned lane) { return mask.isActive(lane) ? x[lane] : y[lane]; },
      [&](unsigned lane) {
        return mask.isMarked(lane) ||
               ((x.isMarked(lane) || y.isMarked(lane)) &&
                (mask.isActiveAtIssue(in, lane) ? x : y).isMarked(lane));
      });
}

static LogicalResult execute(Interpreter &in, VCvtOp op) {
  Format from = getFormat(op.getSrc()), to = getFormat(op.getResult());
  Lanes x(in, op.getSrc(), from), mask(in, op.getMask(), from);
  Rounding rounding = {op.getRoundMode(), op.getSaturationMode()};
  unsigned part = op.getPartIndex();
  auto getSource = [=](unsigned lane) -> std::optional<unsigned> {
    unsigned factor = from.getWidth() / to.getWidth();
    if (factor <= 1)
      return lane * (to.getWidth() / from.getWidth()) + part;
    return lane % factor == part ? std::optional(lane / factor) : std::nullopt;
  };
  return issueLanewise(
      in, op, to, Value(),
      [=](unsigned lane) -> Bits {
        std::optional<unsigned> i = getSource(lane);
        return i && mask.isActive(*i) ? to.convert(from, x[*i], rounding) : 0;
      },
      [&](unsigned lane) {
        std::optional<unsigned> i = getSource(lane);
        return i && (mask.isMarked(*i) ||
                     (x.isMarked(*i) && mask.isActiveAtIssue(in, *i)));
      });
}

static LogicalResult execute(Interpreter &in, VBitcastOp op) {
  Format format = getFormat(op.getSrc());
  Lanes x(in, op.getSrc(), format);
  return issueLanewise(
      in, op, format, Value(), [=](unsigned lane) { return x[lane]; },
      [&](unsigned lane) { return x.isMarked(lane); });
}

//===----------------------------------------------------------------------===//
// Pairs of registers
//===----------------------------------------------------------------------===//

namespace {
/// Two registers, whose units take turns in a sequence of bytes, or else follow
/// one another there.
struct RegisterPair {
  static RegisterPair create() {
    return {{std::make_shared<Register>(), std::make_shared<Register>()}};
  }
  static RegisterPair get(Interpreter &in, Value first, Value second) {
    return {{in.get<RegisterRef>(first), in.get<RegisterRef>(second)}};
  }

  /// Where a byte of one of the registers is in the sequence.
  unsigned locate(unsigned half, unsigned byte) const {
    return (byte / unitBytes * 2 + half) * unitBytes + byte % unitBytes;
  }
  RegisterPair inUnitsOf(unsigned bytes) const { return {halves, bytes}; }

  bool hasMarks() const { return halves[0]->marks || halves[1]->marks; }
  /// The marks, as registers of their own.
  RegisterPair getMarks() const {
    RegisterPair marks = inUnitsOf(unitBytes);
    for (RegisterRef &half : marks.halves)
      half = half->marks ? RegisterRef(half, half->marks.get())
                         : std::make_shared<Register>();
    return marks;
  }
  void setMarks(const Grid &bytes) const {
    for (const RegisterRef &half : halves)
      half->marks = std::make_unique<Register>();
    getMarks().write(bytes);
  }

  /// The sequence, cut into `rows`.
  Grid read(int64_t rows = 1) const {
    Grid bytes(rows, 2 * kBytes / rows);
    for (auto [index, half] : llvm::enumerate(halves))
      for (unsigned byte = 0; byte < kBytes; ++byte)
        bytes.elements[locate(index, byte)] = half->bytes[byte];
    return bytes;
  }
  void write(const Grid &bytes) const {
    for (auto [index, half] : llvm::enumerate(halves))
      for (unsigned byte = 0; byte < kBytes; ++byte)
        half->bytes[byte] = bytes.elements[locate(index, byte)];
  }

  std::array<RegisterRef, 2> halves;
  unsigned unitBytes = kBytes;
};
} // namespace

/// Issues an op whose work fills `results`.
static LogicalResult issuePair(Interpreter &in, Operation *op,
                               const RegisterPair &results,
                               Interpreter::MakeWork makeWork) {
  FailureOr<OpRunRef> run = in.issue(op, makeWork);
  if (failed(run))
    return failure();
  for (auto [result, half] :
       llvm::zip_equal(op->getResults(), results.halves)) {
    half->producer = *run;
    in.set(result, half);
  }
  return success();
}

static LogicalResult execute(Interpreter &in, VLdsx2Op op) {
  RegisterPair results = RegisterPair::create().inUnitsOf(op.getUnitBytes());
  return issuePair(in, op, results, [&](Patches patches) -> Work {
    if (patches[0].hasMarks())
      results.setMarks(patches[0].readMarks());
    return
        [src = std::move(patches[0]), results] { results.write(src.read()); };
  });
}

static LogicalResult execute(Interpreter &in, VStsx2Op op) {
  RegisterPair values = RegisterPair::get(in, op.getEven(), op.getOdd())
                            .inUnitsOf(op.getUnitBytes());
  return in.issue(op, [&](Patches patches) -> Work {
    Patch &dst = patches[0];
    if (values.hasMarks())
      in.storeMarks(op, dst, values.getMarks().read(dst.rowStarts.size()), op);
    else
      dst.fillMarks(false);
    return [dst = std::move(dst), values] {
      dst.write(values.read(dst.rowStarts.size()));
    };
  });
}

template <typename OpTy>
  requires llvm::is_one_of<OpTy, VDintlvOp, VIntlvOp>::value
static LogicalResult execute(Interpreter &in, OpTy op) {
  RegisterPair inputs =
      RegisterPair::get(in, op.getOperand(0), op.getOperand(1));
  RegisterPair results = RegisterPair::create();
  (std::is_same_v<OpTy, VIntlvOp> ? inputs : results).unitBytes =
      kBytes / op.getLow().getType().getNumLanes();
  return issuePair(in, op, results, [&](Patches) -> Work {
    if (inputs.hasMarks())
      results.setMarks(inputs.getMarks().read());
    return [inputs, results] { results.write(inputs.read()); };
  });
}

Handler sim::findVectorHandler(Operation *op) {
  return selectHandler<VLdsOp, VStsOp, VDupOp, VCiOp, VCmpOp, VSelOp, VCvtOp,
                       VBitcastOp, VLdsx2Op, VStsx2Op, VDintlvOp, VIntlvOp,
                       PrefixMaskOpInterface, VectorElementwiseOpInterface,
                       VectorReductionOpInterface>(
      op, [](Interpreter &in, auto op) { return execute(in, op); });
}
