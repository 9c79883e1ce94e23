//===- MatrixOps.cpp - MFMA instructions ----------------------------------===//
//
// With T rows and columns, lane `l` holds elements of row `l % T` of A, or of
// that column of B, and belongs to group `l / T`. The groups share out K.
//
//===----------------------------------------------------------------------===//

#include "Isa/SmallFloat.h"
#include "Machine/Wave.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace llvm;
using namespace mlir::pto::emu;

// Nearly all of a GEMM's time is spent here, so use the host's widest vectors.
#if defined(__x86_64__) && defined(__GLIBC__) && !LLVM_THREAD_SANITIZER_BUILD
#define PTO_HOST_CLONES                                                        \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define PTO_HOST_CLONES
#endif

namespace {
/// The first five are numbered as `cbsz` and `blgp` number them.
enum class Element {
  E4M3,
  E5M2,
  E2M3,
  E3M2,
  E2M1,
  E4M3Fnuz,
  E5M2Fnuz,
  F16,
  BF16,
  I8,
  F32,
};

constexpr unsigned kMaxTile = 32, kMaxDepth = 128, kScaleBlock = 32;

/// Sixteen columns.
using Row = float __attribute__((vector_size(64), may_alias));
using IntegerRow = int32_t __attribute__((vector_size(64)));
using WordRow = uint32_t __attribute__((vector_size(64), may_alias));

/// An operand as floats: `values[k * T + i]` is A[i][k], or B[k][i].
struct alignas(64) Panel {
  std::array<float, kMaxDepth * 16> values;
};

/// A result or a sum as `values[row * T + column]`.
template <typename T>
struct alignas(64) Tile {
  std::array<T, kMaxTile * kMaxTile> values;
};

struct Shape {
  unsigned getGroups() const { return kLanes / tile; }
  unsigned getElementsPerLane() const { return depth / getGroups(); }
  unsigned getResultRegisters() const { return tile * tile / kLanes; }
  /// The row of D that `group` holds in `reg`.
  unsigned getRow(unsigned reg, unsigned group) const {
    return reg / 4 * 8 + 4 * group + reg % 4;
  }

  unsigned tile, depth;
};
} // namespace

static unsigned getWidth(Element element) {
  switch (element) {
  case Element::E2M1:
    return 4;
  case Element::E2M3:
  case Element::E3M2:
    return 6;
  case Element::F16:
  case Element::BF16:
    return 16;
  case Element::F32:
    return 32;
  default:
    return 8;
  }
}

template <unsigned Width, typename Decode>
LLVM_ATTRIBUTE_ALWAYS_INLINE static void
unpackAs(const Lanes *registers, Shape shape, Panel &panel, Decode decode) {
  unsigned perLane = shape.getElementsPerLane();
  // A lane's elements are consecutive in K, but 32 bytes make two runs.
  unsigned run = Width == 8 ? std::min(perLane, 16u) : perLane;
  for (unsigned element = 0; element < perLane; ++element) {
    unsigned shift = element * Width % 32;
    const Lanes &low = registers[element * Width / 32];
    bool straddles = shift + Width > 32;
    const Lanes &high = (&low)[straddles];
    alignas(64) std::array<float, kLanes> decoded;
    for (unsigned lane = 0; lane < kLanes; ++lane)
      decoded[lane] =
          decode(low[lane] >> shift |
                 (Width == 6 ? high[lane] << 1 << (31 - shift) : 0));

    unsigned firstK = element % run + element / run * run * shape.getGroups();
    for (unsigned lane = 0; lane < kLanes; lane += 16) {
      unsigned group = shape.tile == 16 ? lane / 16 : lane / 32;
      std::memcpy(&panel.values[(firstK + run * group) * shape.tile + lane -
                                group * shape.tile],
                  &decoded[lane], 16 * sizeof(float));
    }
  }
}

template <const FloatFormat &Format>
LLVM_ATTRIBUTE_ALWAYS_INLINE static void
unpackFloats(const Lanes *registers, Shape shape, Panel &panel) {
  unpackAs<Format.width()>(registers, shape, panel, [](uint32_t code) {
    return decodeFloat(Format, code);
  });
}

PTO_HOST_CLONES static void unpack(const Lanes *registers, Element element,
                                   Shape shape, Panel &panel) {
  switch (element) {
  case Element::E4M3:
    return unpackFloats<kE4M3>(registers, shape, panel);
  case Element::E5M2:
    return unpackFloats<kE5M2>(registers, shape, panel);
  case Element::E2M3:
    return unpackFloats<kE2M3>(registers, shape, panel);
  case Element::E3M2:
    return unpackFloats<kE3M2>(registers, shape, panel);
  case Element::E2M1:
    return unpackFloats<kE2M1>(registers, shape, panel);
  case Element::E4M3Fnuz:
    return unpackFloats<kE4M3Fnuz>(registers, shape, panel);
  case Element::E5M2Fnuz:
    return unpackFloats<kE5M2Fnuz>(registers, shape, panel);
  case Element::F16:
    return unpackFloats<kF16>(registers, shape, panel);
  case Element::BF16:
    return unpackFloats<kBF16>(registers, shape, panel);
  case Element::I8:
    return unpackAs<8>(registers, shape, panel,
                       [](uint32_t code) { return float(int8_t(code)); });
  case Element::F32:
    return unpackAs<32>(registers, shape, panel, [](uint32_t code) {
      return std::bit_cast<float>(code);
    });
  }
}

/// Sums the products of `depth` rows of two panels. Products of types below 32
/// bits are exact in f32, so it does not matter whether the host fuses them.
PTO_HOST_CLONES static void multiply(const float *a, const float *b,
                                     unsigned tile, unsigned depth,
                                     Tile<float> &sums) {

  constexpr unsigned kRows = 8, kColumns = sizeof(Row) / sizeof(float);
  for (unsigned row = 0; row < tile; row += kRows) {
    for (unsigned column = 0; column < tile; column += kColumns) {
      Row partial[kRows] = {};
      for (unsigned k = 0; k < depth; ++k) {
        Row right = *reinterpret_cast<const Row *>(&b[k * tile + column]);
        for (unsigned i = 0; i < kRows; ++i)
          partial[i] += a[k * tile + row + i] * right;
      }
      for (unsigned i = 0; i < kRows; ++i)
        *reinterpret_cast<Row *>(&sums.values[(row + i) * tile + column]) =
            partial[i];
    }
  }
}

/// Multiplies block by block, each with its own pair of E8M0 scales. These can
/// be far outside the range of f32, so the blocks are summed in double.
PTO_HOST_CLONES static void multiplyScaled(const Panel &a, const Panel &b,
                                           const std::array<Lanes, 2> &scales,
                                           Shape shape, Tile<float> &sums) {
  alignas(64) std::array<std::array<double, kLanes>, 2> factors;
  for (unsigned side = 0; side < 2; ++side)
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      uint64_t exponent = scales[side][lane];
      factors[side][lane] = std::bit_cast<double>(
          exponent == 0xFF ? uint64_t(0x7FF8) << 48
                           : (exponent + 1023 - 127) << 52);
    }

  unsigned tile = shape.tile;
  Tile<double> total;
  std::fill_n(total.values.begin(), tile * tile, 0);
  for (unsigned block = 0; block < shape.getGroups(); ++block) {
    unsigned first = block * kScaleBlock * tile;
    multiply(&a.values[first], &b.values[first], tile, kScaleBlock, sums);
    for (unsigned row = 0; row < tile; ++row)
      for (unsigned column = 0; column < tile; column += 16)
        for (unsigned i = 0; i < 16; ++i)
          total.values[row * tile + column + i] +=
              sums.values[row * tile + column + i] *
              (factors[0][block * tile + row] *
               factors[1][block * tile + column + i]);
  }
  for (unsigned i = 0; i < tile * tile; ++i)
    sums.values[i] = float(total.values[i]);
}

/// `accumulators += sums`, in f32 or, for integers, with wrapping.
PTO_HOST_CLONES static void accumulate(Lanes *__restrict accumulators,
                                       const Tile<float> &sums, Shape shape,
                                       bool isInteger) {
  for (unsigned reg = 0; reg < shape.getResultRegisters(); ++reg) {
    for (unsigned lane = 0; lane < kLanes; lane += 16) {
      unsigned group = shape.tile == 16 ? lane / 16 : lane / 32;
      const float *sum = &sums.values[shape.getRow(reg, group) * shape.tile +
                                      lane - group * shape.tile];
      uint32_t *value = &accumulators[reg][lane];
      Row addend = *reinterpret_cast<const Row *>(sum);
      if (isInteger)
        *reinterpret_cast<WordRow *>(value) +=
            WordRow(__builtin_convertvector(addend, IntegerRow));
      else
        *reinterpret_cast<Row *>(value) += addend;
    }
  }
}

/// The f32 instructions: a chain of fused multiply-adds from the accumulator.
PTO_HOST_CLONES static void accumulateFused(Lanes *__restrict accumulators,
                                            const Panel &a, const Panel &b,
                                            Shape shape) {
  unsigned tile = shape.tile;
  for (unsigned k = 0; k < shape.depth; ++k)
    for (unsigned reg = 0; reg < shape.getResultRegisters(); ++reg)
      for (unsigned group = 0; group < shape.getGroups(); ++group) {
        float left = a.values[k * tile + shape.getRow(reg, group)];
        uint32_t *value = &accumulators[reg][group * tile];
        for (unsigned i = 0; i < tile; ++i)
          value[i] = std::bit_cast<uint32_t>(std::fma(
              left, b.values[k * tile + i], std::bit_cast<float>(value[i])));
      }
}

namespace {
class MatrixOpcode : public Opcode {
public:
  /// Without `elements`, the instruction's `cbsz` and `blgp` give them.
  MatrixOpcode(Shape shape, std::optional<std::array<Element, 2>> elements,
               bool isScaled = false)
      : Opcode(elements && (*elements)[0] == Element::F32 ? Unit::WideMatrix
                                                          : Unit::Matrix),
        shape(shape), elements(elements), isScaled(isScaled) {}

  bool bind(Instruction &inst) const override;
  void execute(Wave &wave, const Instruction &inst) const override;

private:
  enum OperandIndex { kD, kA, kB, kC, kScaleA, kScaleB };

  std::array<Element, 2> getElements(const Instruction &inst) const {
    return elements.value_or(
        std::array{Element(inst.modifiers.cbsz), Element(inst.modifiers.blgp)});
  }
  unsigned getCycles(std::array<Element, 2> types) const;
  Lanes readScales(Wave &wave, const Instruction &inst, unsigned side) const;

  Shape shape;
  std::optional<std::array<Element, 2>> elements;
  bool isScaled;
};
} // namespace

bool MatrixOpcode::bind(Instruction &inst) const {
  inst.numResults = 1;
  // On the other instructions, these modifiers broadcast between lanes.
  const Modifiers &modifiers = inst.modifiers;
  unsigned largest = elements ? 0 : unsigned(Element::E2M1);
  if (modifiers.cbsz > largest || modifiers.blgp > largest || modifiers.abid ||
      inst.operands.size() != (isScaled ? kScaleB : kC) + 1u)
    return false;
  inst.passes = getCycles(getElements(inst)) / 4;

  auto isVector = [&](unsigned index, unsigned registers) {
    return inst.operands[index].kind == Operand::Vector &&
           inst.operands[index].count >= registers;
  };
  for (auto [side, element] : enumerate(getElements(inst)))
    if (!isVector(kA + side,
                  shape.getElementsPerLane() * getWidth(element) / 32))
      return false;
  return isVector(kD, shape.getResultRegisters()) &&
         (isVector(kC, shape.getResultRegisters()) ||
          !inst.operands[kC].isRegister());
}

unsigned MatrixOpcode::getCycles(std::array<Element, 2> types) const {
  bool hasByteOperand = getWidth(types[0]) == 8 || getWidth(types[1]) == 8;
  bool isHalfRate = unit == Unit::WideMatrix || (!elements && hasByteOperand);
  return shape.tile * (isHalfRate ? 2 : 1);
}

Lanes MatrixOpcode::readScales(Wave &wave, const Instruction &inst,
                               unsigned side) const {
  const Operand &operand = inst.operands[kScaleA + side];
  unsigned byte = (inst.modifiers.opSel >> side & 1) +
                  2 * (inst.modifiers.opSelHi.value_or(0) >> side & 1);
  Lanes scales;
  if (operand.kind == Operand::Vector)
    scales = wave.getLanes(operand);
  else
    scales.fill(wave.read32(operand));
  for (uint32_t &scale : scales)
    scale = scale >> 8 * byte & 0xFF;
  return scales;
}

void MatrixOpcode::execute(Wave &wave, const Instruction &inst) const {
  if (!wave.requireFullExec())
    return;
  std::array<Element, 2> types = getElements(inst);
  wave.step.cycles = 4 * inst.passes;

  Panel a, b;
  unpack(&wave.getLanes(inst.operands[kA]), types[0], shape, a);
  unpack(&wave.getLanes(inst.operands[kB]), types[1], shape, b);
  Tile<float> sums;
  if (isScaled)
    multiplyScaled(a, b, {readScales(wave, inst, 0), readScales(wave, inst, 1)},
                   shape, sums);
  else if (unit == Unit::Matrix)
    multiply(a.values.data(), b.values.data(), shape.tile, shape.depth, sums);

  Lanes *result = &wave.getLanes(inst.operands[kD]);
  const Operand &addend = inst.operands[kC];
  unsigned registers = shape.getResultRegisters();
  if (addend.kind != Operand::Vector)
    for (unsigned reg = 0; reg < registers; ++reg)
      result[reg].fill(wave.read32(addend));
  else if (addend.reg != inst.operands[kD].reg)
    std::memmove(result, &wave.getLanes(addend), registers * sizeof(Lanes));

  if (unit == Unit::WideMatrix)
    accumulateFused(result, a, b, shape);
  else
    accumulate(result, sums, shape, types[0] == Element::I8);
}

void mlir::pto::emu::addMatrixOps(OpcodeTable &table) {
  bool isCdna4 = table.chip.generation == Generation::Cdna4;
  Element fp8 = isCdna4 ? Element::E4M3 : Element::E4M3Fnuz;
  Element bf8 = isCdna4 ? Element::E5M2 : Element::E5M2Fnuz;

  for (unsigned tile : {16, 32}) {
    auto getShape = [&](unsigned perLane) {
      return Shape{tile, perLane * kLanes / tile};
    };
    auto getName = [&](StringRef result, Shape shape, StringRef inputs) {
      return ("v_mfma_" + result + "_" + Twine(tile) + "x" + Twine(tile) + "x" +
              Twine(shape.depth) + "_" + inputs)
          .str();
    };
    auto add = [&](StringRef inputs, unsigned perLane, Element a, Element b) {
      Shape shape = getShape(perLane);
      table.add<MatrixOpcode>(
          getName(a == Element::I8 ? "i32" : "f32", shape, inputs), shape,
          std::array{a, b});
    };
    add("f32", 1, Element::F32, Element::F32);
    for (unsigned perLane : {4, 8}) {
      add("f16", perLane, Element::F16, Element::F16);
      add("bf16", perLane, Element::BF16, Element::BF16);
      add("i8", 2 * perLane, Element::I8, Element::I8);
    }
    add("fp8_fp8", 8, fp8, fp8);
    add("fp8_bf8", 8, fp8, bf8);
    add("bf8_fp8", 8, bf8, fp8);
    add("bf8_bf8", 8, bf8, bf8);

    Shape shape = getShape(kScaleBlock);
    for (bool isScaled : {false, true})
      table.add<MatrixOpcode>(
          getName(isScaled ? "scale_f32" : "f32", shape, "f8f6f4"), shape,
          std::nullopt, isScaled);
  }
}
