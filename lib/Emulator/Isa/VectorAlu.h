//===- VectorAlu.h - Vector opcodes from functions of one lane --*- C++ -*-===//
//
// An opcode is a lambda on one lane's values, such as
//
//   ops.add("v_add_f32", [](float x, float y) { return x + y; });
//
// Its signature gives the types of the operands. Everything that encodings add
// to that (constants, neg and abs, op_sel, SDWA, DPP, clamp, omod, EXEC) is
// applied around it, the same way for every opcode.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_EMULATOR_ISA_VECTORALU_H
#define PTO_LIB_EMULATOR_ISA_VECTORALU_H

#include "Isa/Bits.h"
#include "Isa/SmallFloat.h"
#include "Machine/Wave.h"

#include "llvm/ADT/ArrayRef.h"

#include <limits>

namespace mlir::pto::emu {

//===----------------------------------------------------------------------===//
// Types of sources and results
//===----------------------------------------------------------------------===//
//
// Beside these there are the integers, Half, float, double, and bool for a
// lane's bit of a mask. Sources that the syntax lacks come last: a bool is
// VCC, and a number is the destination's old value.

/// Two 16-bit floats, chosen and negated by the modifiers of packed math.
template <const FloatFormat &Format>
struct FloatPair {
  float low() const { return decodeFloat(Format, bits); }
  float high() const { return decodeFloat(Format, bits >> 16); }
  u32 bits;
};
/// The `op_sel` modifier, for opcodes that give it a meaning of their own.
struct OpSel {
  u32 bits;
};
/// The `bitop3` modifier.
struct TruthTable {
  u32 bits;
};
/// The constant that the opcode was given, so that opcodes can share a lambda.
struct Variant {
  u32 bits;
};

/// A result that saturates under the `clamp` modifier, and otherwise wraps.
template <typename T>
struct Clampable {
  i64 value;
};
/// A result and a bit of a mask, such as a carry.
template <typename T>
struct Flagged {
  T value;
  bool flag;
};

enum class LaneType : uint8_t {
  None,
  B16,
  B32,
  B64,
  I64,
  F16,
  F32,
  F64,
  F16Pair,
  BF16Pair,
  Mask,
  OpSel,
  TruthTable,
  Variant,
};

template <typename T>
inline constexpr LaneType kLaneType = sizeof(T) == 2   ? LaneType::B16
                                      : sizeof(T) == 4 ? LaneType::B32
                                                       : LaneType::B64;
// clang-format off
template <> inline constexpr auto kLaneType<i64> = LaneType::I64;
template <> inline constexpr auto kLaneType<Half> = LaneType::F16;
template <> inline constexpr auto kLaneType<float> = LaneType::F32;
template <> inline constexpr auto kLaneType<double> = LaneType::F64;
template <> inline constexpr auto kLaneType<FloatPair<kF16>> = LaneType::F16Pair;
template <> inline constexpr auto kLaneType<FloatPair<kBF16>> = LaneType::BF16Pair;
template <> inline constexpr auto kLaneType<bool> = LaneType::Mask;
template <> inline constexpr auto kLaneType<OpSel> = LaneType::OpSel;
template <> inline constexpr auto kLaneType<TruthTable> = LaneType::TruthTable;
template <> inline constexpr auto kLaneType<Variant> = LaneType::Variant;
template <typename T> inline constexpr auto kLaneType<Clampable<T>> = kLaneType<T>;
template <typename T> inline constexpr auto kLaneType<Flagged<T>> = kLaneType<T>;
// clang-format on

template <typename T>
inline constexpr bool kHasFlag = std::is_same_v<T, bool>;
template <typename T>
inline constexpr bool kHasFlag<Flagged<T>> = true;

//===----------------------------------------------------------------------===//
// Loops over lanes
//===----------------------------------------------------------------------===//

inline constexpr unsigned kMaxVectorSources = 5;

/// A source in all lanes. `high` is set for 64-bit types only.
struct LaneSource {
  const u32 *low, *high;
};
using LaneSources = std::array<LaneSource, kMaxVectorSources>;

struct LaneResults {
  Lanes low, high, flags;
};

template <typename T>
T loadLane(LaneSource source, unsigned lane) {
  if constexpr (sizeof(T) == 8)
    return std::bit_cast<T>(source.low[lane] | u64(source.high[lane]) << 32);
  else if constexpr (sizeof(T) == 4)
    return std::bit_cast<T>(source.low[lane]);
  else if constexpr (sizeof(T) == 2)
    return std::bit_cast<T>(u16(source.low[lane]));
  else
    return source.low[lane] != 0;
}

template <typename T>
void storeLane(LaneResults &results, unsigned lane, T value, bool clamp) {
  if constexpr (sizeof(T) == 8) {
    results.low[lane] = u32(std::bit_cast<u64>(value));
    results.high[lane] = u32(std::bit_cast<u64>(value) >> 32);
  } else if constexpr (sizeof(T) == 4) {
    results.low[lane] = std::bit_cast<u32>(value);
  } else if constexpr (sizeof(T) == 2) {
    results.low[lane] = std::bit_cast<u16>(value);
  } else {
    results.flags[lane] = value;
  }
}

template <typename T>
T saturate(i64 value) {
  return T(std::clamp<i64>(value, std::numeric_limits<T>::min(),
                           std::numeric_limits<T>::max()));
}

template <typename T>
void storeLane(LaneResults &results, unsigned lane, Clampable<T> result,
               bool clamp) {
  storeLane(results, lane, clamp ? saturate<T>(result.value) : T(result.value),
            clamp);
}

template <typename T>
void storeLane(LaneResults &results, unsigned lane, Flagged<T> result,
               bool clamp) {
  storeLane(results, lane, result.value, clamp);
  results.flags[lane] = result.flag;
}

/// A lambda as a loop over all lanes, and the types in its signature.
struct LaneFunction {
  template <typename Lambda>
  LaneFunction(Lambda lambda) : LaneFunction(lambda, +lambda) {}

  void (*loop)(LaneSources sources, LaneResults &results, bool clamp);
  /// `Mask` if the flag is the only result.
  LaneType result;
  bool hasFlag;
  unsigned numSources;
  std::array<LaneType, kMaxVectorSources> sources;

private:
  template <typename Lambda, typename Result, typename... Sources>
  LaneFunction(Lambda, Result (*)(Sources...))
      : loop(makeLoop<Lambda, Sources...>(
            std::index_sequence_for<Sources...>())),
        result(kLaneType<Result>), hasFlag(kHasFlag<Result>),
        numSources(sizeof...(Sources)), sources{kLaneType<Sources>...} {}

  template <typename Lambda, typename... Sources, size_t... I>
  static auto makeLoop(std::index_sequence<I...>) {
    return +[](LaneSources in, LaneResults &__restrict out, bool clamp) {
      for (unsigned lane = 0; lane < kLanes; ++lane)
        storeLane(out, lane, Lambda()(loadLane<Sources>(in[I], lane)...),
                  clamp);
    };
  }
};

//===----------------------------------------------------------------------===//
// Opcodes
//===----------------------------------------------------------------------===//

struct VectorTraits {
  Unit unit = Unit::Vector;
  u32 variant = 0;
  /// A 16-bit result leaves the register's other half alone, not zero.
  bool keepsOtherHalf = false;
  /// The flag goes to EXEC as well.
  bool writesExec = false;
};

/// Adds vector opcodes to a table.
class VectorOps {
public:
  explicit VectorOps(OpcodeTable &table) : table(table) {}

  void add(const llvm::Twine &mnemonic, const LaneFunction &function,
           VectorTraits traits = {});
  /// An opcode that applies `function` to both halves of its operands.
  void addPacked(const llvm::Twine &mnemonic, const LaneFunction &function);
  /// An f32 `function` whose sources may each be an f16 instead. A `result`
  /// narrower than the register is an f16 too.
  void addMixed(const llvm::Twine &mnemonic, const LaneFunction &function,
                Field result);

  bool isCdna4() const { return table.chip.generation == Generation::Cdna4; }

private:
  OpcodeTable &table;
};

/// The bits of a comparison's `Variant`, as the order of the opcodes has them.
enum Ordering : u32 { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

/// Adds `v_cmp_<predicate>_<type>` and `v_cmpx_...` for each of `predicates`.
template <typename T>
void addComparisons(VectorOps &ops, llvm::StringRef type,
                    llvm::ArrayRef<llvm::StringRef> predicates) {
  LaneFunction compare = [](T x, T y, Variant accepted) -> bool {
    return accepted.bits & (x < y    ? kLess
                            : x == y ? kEqual
                            : x > y  ? kGreater
                                     : kUnordered);
  };
  for (u32 i = 0; i < predicates.size(); ++i) {
    ops.add("v_cmp_" + predicates[i] + "_" + type, compare, {.variant = i});
    ops.add("v_cmpx_" + predicates[i] + "_" + type, compare,
            {.variant = i, .writesExec = true});
  }
}

/// Moves `source` between lanes as the DPP control of `inst` says, and returns
/// the lanes that the instruction writes.
uint64_t applyDpp(const Instruction &inst, uint64_t exec, const u32 *source,
                  Lanes &moved);

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_ISA_VECTORALU_H
