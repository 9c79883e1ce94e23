//===- VectorAlu.cpp - What encodings add around a lane function ----------===//

#include "Isa/VectorAlu.h"

#include <functional>

using namespace llvm;
using namespace mlir::pto::emu;

static bool is16Bit(LaneType type) {
  return type == LaneType::B16 || type == LaneType::F16;
}
static bool is64Bit(LaneType type) {
  return type == LaneType::B64 || type == LaneType::I64 ||
         type == LaneType::F64;
}
static bool isPair(LaneType type) {
  return type == LaneType::F16Pair || type == LaneType::BF16Pair;
}

static constexpr Field kLowHalf = {0, 16}, kHighHalf = {16, 16};

/// Gives a constant the bits that it has as a value of `type`.
static void convertConstant(Operand &operand, LaneType type) {
  if (operand.kind == Operand::InlineFloat) {
    float value = std::bit_cast<float>(operand.bits32);
    if (type == LaneType::F16 || type == LaneType::F16Pair)
      operand.bits32 = encodeFloat(kF16, value);
    else if (type == LaneType::BF16Pair)
      operand.bits32 >>= 16;
  } else if (operand.kind == Operand::Literal && !(operand.bits64 >> 32)) {
    if (type == LaneType::F64)
      operand.bits64 <<= 32;
    else if (type == LaneType::I64)
      operand.bits64 = i32(operand.bits32);
  }
}

//===----------------------------------------------------------------------===//
// Sources and results
//===----------------------------------------------------------------------===//

namespace {
/// One source on its way to the lane function. It points into the register
/// until a modifier changes it.
class Source {
public:
  void read(Wave &wave, const Operand &operand, LaneType type);
  /// Applies the operand's field, `abs` and `neg`.
  void modify(const Operand &operand, LaneType type);
  void flushDenormals(LaneType type);
  /// Returns the lanes that the instruction writes.
  uint64_t moveLanes(const Instruction &inst, uint64_t exec, LaneType type);

  template <typename Function>
  void transform(Function function, bool isHigh = false) {
    const u32 *&from = isHigh ? lanes.high : lanes.low;
    Lanes result;
    for (unsigned lane = 0; lane < kLanes; ++lane)
      result[lane] = function(from[lane]);
    from = (storage[isHigh] = result).data();
  }

  LaneSource lanes;

private:
  std::array<Lanes, 2> storage;
};
} // namespace

void Source::read(Wave &wave, const Operand &operand, LaneType type) {
  if (operand.kind == Operand::Vector) {
    lanes = {wave.getLanes(operand).data(),
             wave.getLanes(operand, operand.count > 1).data()};
    return;
  }
  lanes = {storage[0].data(), storage[1].data()};
  if (type == LaneType::Mask) {
    uint64_t mask = wave.read64(operand);
    for (unsigned lane = 0; lane < kLanes; ++lane)
      storage[0][lane] = mask >> lane & 1;
  } else if (is64Bit(type)) {
    storage[0].fill(u32(wave.read64(operand)));
    storage[1].fill(u32(wave.read64(operand) >> 32));
  } else {
    storage[0].fill(wave.read32(operand));
  }
}

void Source::modify(const Operand &operand, LaneType type) {
  Field field = operand.field;
  unsigned above = 32 - field.width - field.shift, rest = 32 - field.width;
  if (!field.isWhole() && operand.signExtend)
    transform([=](u32 x) { return i32(x << above) >> rest; });
  else if (!field.isWhole())
    transform([=](u32 x) { return x << above >> rest; });

  if (!operand.absolute && !operand.negate)
    return;
  u32 sign = is16Bit(type) ? 0x8000 : 0x80000000;
  u32 kept = operand.absolute ? ~sign : ~0u,
      flipped = operand.negate ? sign : 0;
  transform([=](u32 x) { return (x & kept) ^ flipped; }, is64Bit(type));
}

/// Flushes the denormals of `type` to zero, in place.
static void flushDenormals(LaneType type, Lanes &low, Lanes &high) {
  Lanes &top = type == LaneType::F64 ? high : low;
  u32 sign = type == LaneType::F16 ? 0x8000 : 0x80000000;
  u32 exponent = type == LaneType::F16   ? 0x7C00
                 : type == LaneType::F32 ? 0x7F800000
                                         : 0x7FF00000;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    if (top[lane] & exponent)
      continue;
    u32 zero = top[lane] & sign;
    low[lane] = 0;
    top[lane] = zero;
  }
}

void Source::flushDenormals(LaneType type) {
  transform(std::identity());
  if (is64Bit(type))
    transform(std::identity(), /*isHigh=*/true);
  ::flushDenormals(type, storage[0], storage[1]);
}

uint64_t Source::moveLanes(const Instruction &inst, uint64_t exec,
                           LaneType type) {
  uint64_t written = 0;
  for (unsigned half = 0; half <= is64Bit(type); ++half) {
    const u32 *&from = half ? lanes.high : lanes.low;
    Lanes moved;
    written = applyDpp(inst, exec, from, moved);
    from = (storage[half] = moved).data();
  }
  return written;
}

enum DenormalSide { kDenormalInputs = 1, kDenormalResults = 2 };

static bool isFlushed(const Wave &wave, LaneType type, DenormalSide side) {
  if (type == LaneType::F32)
    return !(wave.mode >> 4 & side);
  return (type == LaneType::F16 || type == LaneType::F64) &&
         !(wave.mode >> 6 & side);
}

template <typename T>
static void scaleAndClamp(LaneResults &results, const Modifiers &modifiers) {
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    double value = loadLane<T>({results.low.data(), results.high.data()}, lane);
    value *= modifiers.outputScale;
    if (modifiers.clamp)
      value = value > 0 ? std::min(value, 1.0) : 0;
    storeLane(results, lane, T(value), false);
  }
}

/// Runs `function`, with the denormal mode and the output modifiers.
static void evaluate(const Wave &wave, const LaneFunction &function,
                     MutableArrayRef<Source> sources,
                     const Modifiers &modifiers, LaneResults &results) {
  LaneSources lanes;
  for (unsigned i = 0; i < function.numSources; ++i) {
    if (isFlushed(wave, function.sources[i], kDenormalInputs))
      sources[i].flushDenormals(function.sources[i]);
    lanes[i] = sources[i].lanes;
  }
  function.loop(lanes, results, modifiers.clamp);

  if (modifiers.clamp || modifiers.outputScale != 1) {
    if (function.result == LaneType::F16)
      scaleAndClamp<Half>(results, modifiers);
    else if (function.result == LaneType::F32)
      scaleAndClamp<float>(results, modifiers);
    else if (function.result == LaneType::F64)
      scaleAndClamp<double>(results, modifiers);
  }
  if (isFlushed(wave, function.result, kDenormalResults))
    flushDenormals(function.result, results.low, results.high);
}

/// Moves the low bits of `value` into `field`, and fills the rest.
static void placeInField(Lanes &value, const Lanes &old, Field field,
                         Modifiers::Unused unused) {
  u32 mask = field.mask();
  unsigned rest = 32 - field.width;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    u32 extended = u32(i32(value[lane] << rest) >> rest) << field.shift;
    value[lane] = unused == Modifiers::SignExtend ? extended
                  : unused == Modifiers::Pad
                      ? extended & mask
                      : (extended & mask) | (old[lane] & ~mask);
  }
}

static bool hasWidth(const Operand &operand, unsigned dwords) {
  return operand.kind == Operand::Vector && operand.count == dwords;
}

//===----------------------------------------------------------------------===//
// Opcodes
//===----------------------------------------------------------------------===//

namespace {
class VectorOpcode : public Opcode {
public:
  VectorOpcode(const LaneFunction &function, VectorTraits traits)
      : Opcode(traits.unit), function(function), traits(traits) {}

  bool bind(Instruction &inst) const override;
  void execute(Wave &wave, const Instruction &inst) const override;

private:
  bool hasValue() const { return function.result != LaneType::Mask; }
  Operand getImplicitSource(const Instruction &inst, LaneType type) const;
  /// Turns `op_sel` into fields of the 16-bit operands.
  void selectHalves(Instruction &inst, unsigned writtenSources) const;

  LaneFunction function;
  VectorTraits traits;
};

class PackedOpcode : public Opcode {
public:
  explicit PackedOpcode(const LaneFunction &function)
      : Opcode(is16Bit(function.result) ? Unit::Vector : Unit::PackedF32),
        function(function) {}

  bool bind(Instruction &inst) const override;
  void execute(Wave &wave, const Instruction &inst) const override;

private:
  LaneFunction function;
};

class MixedOpcode : public Opcode {
public:
  MixedOpcode(const LaneFunction &function, Field result)
      : Opcode(Unit::Vector), function(function), result(result) {}

  bool bind(Instruction &inst) const override;
  void execute(Wave &wave, const Instruction &inst) const override;

private:
  LaneFunction function;
  Field result;
};
} // namespace

Operand VectorOpcode::getImplicitSource(const Instruction &inst,
                                        LaneType type) const {
  switch (type) {
  case LaneType::Mask:
    return Operand::makeRegister(Operand::Scalar, kVcc, 2);
  case LaneType::OpSel:
    return Operand::makeInteger(inst.modifiers.opSel);
  case LaneType::TruthTable:
    return Operand::makeInteger(inst.modifiers.bitop3);
  case LaneType::Variant:
    return Operand::makeInteger(traits.variant);
  default:
    return inst.operands.front();
  }
}

void VectorOpcode::selectHalves(Instruction &inst,
                                unsigned writtenSources) const {
  Modifiers &modifiers = inst.modifiers;
  for (unsigned i = 0; i < writtenSources; ++i)
    if (is16Bit(function.sources[i]) && (modifiers.opSel >> i & 1))
      inst.operands[inst.numResults + i].field = kHighHalf;
  bool writesHighHalf = modifiers.opSel >> writtenSources & 1;
  if (is16Bit(function.result) && (writesHighHalf || traits.keepsOtherHalf)) {
    modifiers.resultField = writesHighHalf ? kHighHalf : kLowHalf;
    modifiers.resultUnused = Modifiers::Preserve;
  }
}

bool VectorOpcode::bind(Instruction &inst) const {
  inst.numResults = hasValue() + function.hasFlag;
  if (inst.operands.size() < inst.numResults ||
      inst.operands.size() > inst.numResults + function.numSources ||
      (hasValue() && !hasWidth(inst.operands[0], 1 + is64Bit(function.result))))
    return false;

  unsigned writtenSources = inst.operands.size() - inst.numResults;
  for (unsigned i = 0; i < function.numSources; ++i) {
    if (i < writtenSources)
      convertConstant(inst.operands[inst.numResults + i], function.sources[i]);
    else
      inst.operands.push_back(getImplicitSource(inst, function.sources[i]));
  }
  if (!inst.modifiers.sdwa && !is_contained(function.sources, LaneType::OpSel))
    selectHalves(inst, writtenSources);
  return true;
}

/// Applies the modifiers of packed math to source `index`, a pair of floats.
static void selectPair(Source &source, const Modifiers &modifiers,
                       unsigned index) {
  unsigned low = 16 * (modifiers.opSel >> index & 1);
  unsigned high = 16 * (modifiers.opSelHi.value_or(7) >> index & 1);
  u32 signs = pack((modifiers.negLo >> index & 1) << 15,
                   (modifiers.negHi >> index & 1) << 15);
  source.transform([=](u32 x) { return pack(x >> low, x >> high) ^ signs; });
}

void VectorOpcode::execute(Wave &wave, const Instruction &inst) const {
  const Modifiers &modifiers = inst.modifiers;
  uint64_t written = wave.getExec();
  std::array<Source, kMaxVectorSources> sources;
  for (unsigned i = 0; i < function.numSources; ++i) {
    const Operand &operand = inst.operands[inst.numResults + i];
    LaneType type = function.sources[i];
    sources[i].read(wave, operand, type);
    if (i == 0 && modifiers.dpp)
      written = sources[i].moveLanes(inst, written, type);
    sources[i].modify(operand, type);
    if (isPair(type))
      selectPair(sources[i], modifiers, i);
  }

  LaneResults results;
  evaluate(wave, function, sources, modifiers, results);

  if (hasValue()) {
    const Operand &result = inst.operands[0];
    if (!modifiers.resultField.isWhole())
      placeInField(results.low, wave.getLanes(result), modifiers.resultField,
                   modifiers.resultUnused);
    wave.writeLanes(result, 0, results.low, written);
    if (is64Bit(function.result))
      wave.writeLanes(result, 1, results.high, written);
  }
  if (function.hasFlag) {
    uint64_t flags = 0;
    for (unsigned lane = 0; lane < kLanes; ++lane)
      flags |= uint64_t(results.flags[lane]) << lane;
    wave.writeScalar(inst.operands[hasValue()], flags & written);
    if (traits.writesExec)
      wave.writePair(kExec, flags & written);
  }
}

bool PackedOpcode::bind(Instruction &inst) const {
  inst.numResults = 1;
  if (inst.operands.size() != 1 + function.numSources ||
      !hasWidth(inst.operands[0], is16Bit(function.result) ? 1 : 2))
    return false;
  for (unsigned i = 0; i < function.numSources; ++i)
    convertConstant(inst.operands[1 + i], function.sources[i]);
  return true;
}

void PackedOpcode::execute(Wave &wave, const Instruction &inst) const {
  const Modifiers &modifiers = inst.modifiers;
  bool isNarrow = is16Bit(function.result);
  std::array<LaneResults, 2> halves;
  for (unsigned half = 0; half < 2; ++half) {
    unsigned selects = half ? modifiers.opSelHi.value_or(7) : modifiers.opSel;
    unsigned negates = half ? modifiers.negHi : modifiers.negLo;
    std::array<Source, kMaxVectorSources> sources;
    for (unsigned i = 0; i < function.numSources; ++i) {
      Operand operand = inst.operands[1 + i];
      operand.negate = negates >> i & 1;
      if ((selects >> i & 1) && isNarrow)
        operand.field = kHighHalf;
      else if (selects >> i & 1)
        operand.reg += operand.count > 1;
      operand.count = 1;
      sources[i].read(wave, operand, function.sources[i]);
      sources[i].modify(operand, function.sources[i]);
    }
    evaluate(wave, function, sources, modifiers, halves[half]);
  }

  if (isNarrow)
    for (unsigned lane = 0; lane < kLanes; ++lane)
      halves[0].low[lane] |= halves[1].low[lane] << 16;
  else
    wave.writeLanes(inst.operands[0], 1, halves[1].low, wave.getExec());
  wave.writeLanes(inst.operands[0], 0, halves[0].low, wave.getExec());
}

bool MixedOpcode::bind(Instruction &inst) const {
  inst.numResults = 1;
  if (inst.operands.size() != 1 + function.numSources)
    return false;
  // `op_sel_hi` marks the sources that are f16, and `op_sel` picks their half.
  for (unsigned i = 0; i < function.numSources; ++i) {
    if (!(inst.modifiers.opSelHi.value_or(0) >> i & 1))
      continue;
    Operand &operand = inst.operands[1 + i];
    operand.field = inst.modifiers.opSel >> i & 1 ? kHighHalf : kLowHalf;
    convertConstant(operand, LaneType::F16);
  }
  return true;
}

void MixedOpcode::execute(Wave &wave, const Instruction &inst) const {
  std::array<Source, kMaxVectorSources> sources;
  for (unsigned i = 0; i < function.numSources; ++i) {
    const Operand &operand = inst.operands[1 + i];
    LaneType type = operand.field.isWhole() ? LaneType::F32 : LaneType::F16;
    sources[i].read(wave, operand, type);
    sources[i].modify(operand, type);
    if (type == LaneType::F16)
      sources[i].transform(
          [](u32 x) { return std::bit_cast<u32>(decodeFloat(kF16, x)); });
  }
  LaneResults results;
  evaluate(wave, function, sources, inst.modifiers, results);
  if (!result.isWhole()) {
    for (u32 &value : results.low)
      value = encodeFloat(kF16, std::bit_cast<float>(value));
    placeInField(results.low, wave.getLanes(inst.operands[0]), result,
                 Modifiers::Preserve);
  }
  wave.writeLanes(inst.operands[0], 0, results.low, wave.getExec());
}

void VectorOps::add(const Twine &mnemonic, const LaneFunction &function,
                    VectorTraits traits) {
  table.add<VectorOpcode>(mnemonic, function, traits);
}

void VectorOps::addPacked(const Twine &mnemonic, const LaneFunction &function) {
  table.add<PackedOpcode>(mnemonic, function);
}

void VectorOps::addMixed(const Twine &mnemonic, const LaneFunction &function,
                         Field result) {
  table.add<MixedOpcode>(mnemonic, function, result);
}
