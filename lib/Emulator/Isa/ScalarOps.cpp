//===- ScalarOps.cpp - Scalar ALU instructions ----------------------------===//

#include "Isa/Bits.h"
#include "Machine/Wave.h"

#include "llvm/Support/MathExtras.h"

#include <functional>

using namespace llvm;
using namespace mlir::pto::emu;

namespace {
/// An instruction that is a function of SCC and of its sources. A function
/// with one source more than the syntax has gets the destination's old value.
template <typename Result, typename... Sources>
class ScalarOpcode : public Opcode {
public:
  using Function = Result (*)(bool &scc, Sources...);

  explicit ScalarOpcode(Function function)
      : Opcode(Unit::Scalar), function(function) {}

  bool bind(Instruction &inst) const override {
    inst.numResults = kResults;
    if (kResults && inst.operands.size() == sizeof...(Sources))
      inst.operands.push_back(Operand(inst.operands.front()));
    return inst.operands.size() == kResults + sizeof...(Sources);
  }

  void execute(Wave &wave, const Instruction &inst) const override {
    auto call = [&]<size_t... I>(std::index_sequence<I...>) {
      return function(wave.scc,
                      read<Sources>(wave, inst.operands[kResults + I])...);
    };
    if constexpr (kResults)
      wave.writeScalar(inst.operands[0],
                       call(std::index_sequence_for<Sources...>()));
    else
      call(std::index_sequence_for<Sources...>());
  }

private:
  static constexpr unsigned kResults = !std::is_void_v<Result>;

  template <typename T>
  static T read(const Wave &wave, const Operand &operand) {
    if (sizeof(T) < 8)
      return T(wave.read32(operand));
    if (std::is_signed_v<T> && operand.kind == Operand::Literal)
      return T(int32_t(operand.bits32));
    return T(wave.read64(operand));
  }

  Function function;
};

/// `s_<op>_saveexec_b64`: returns EXEC, and combines the source into it.
class SaveExecOpcode : public Opcode {
public:
  using Function = uint64_t (*)(bool &scc, uint64_t source, uint64_t exec);

  explicit SaveExecOpcode(Function function)
      : Opcode(Unit::Scalar), function(function) {}

  bool bind(Instruction &inst) const override {
    inst.numResults = 1;
    return inst.operands.size() == 2;
  }
  void execute(Wave &wave, const Instruction &inst) const override {
    uint64_t saved = wave.getExec();
    uint64_t exec = function(wave.scc, wave.read64(inst.operands[1]), saved);
    wave.writeScalar(inst.operands[0], saved);
    wave.writePair(kExec, exec);
  }

private:
  Function function;
};
} // namespace

template <typename Result, typename... Sources>
static void add(OpcodeTable &table, const Twine &mnemonic,
                Result (*function)(bool &, Sources...)) {
  table.add<ScalarOpcode<Result, Sources...>>(mnemonic, function);
}

/// Returns `value`, and sets SCC if it is not zero.
template <typename T>
static T test(bool &scc, T value) {
  scc = value != 0;
  return value;
}

static u32 carry(bool &scc, u64 value) {
  scc = value >> 32;
  return u32(value);
}

static u32 overflow(bool &scc, i64 value) {
  scc = value != i32(value);
  return u32(value);
}

template <typename T>
static void addBitwiseOps(OpcodeTable &table) {
  using Signed = std::make_signed_t<T>;
  static constexpr unsigned kBits = 8 * sizeof(T);
  std::string b = "_b" + std::to_string(kBits);
  std::string i = "_i" + std::to_string(kBits);
  std::string u = "_u" + std::to_string(kBits);
  auto op = [&](const Twine &name, auto function) {
    add(table, "s_" + name, +function);
  };
  auto logic = [&](const Twine &name, auto function) {
    op(name + b, function);
    if constexpr (kBits == 64)
      table.add<SaveExecOpcode>("s_" + name + "_saveexec_b64", +function);
  };

  logic("and", [](bool &c, T x, T y) { return test<T>(c, x & y); });
  logic("or", [](bool &c, T x, T y) { return test<T>(c, x | y); });
  logic("xor", [](bool &c, T x, T y) { return test<T>(c, x ^ y); });
  logic("andn2", [](bool &c, T x, T y) { return test<T>(c, x & ~y); });
  logic("orn2", [](bool &c, T x, T y) { return test<T>(c, x | ~y); });
  logic("nand", [](bool &c, T x, T y) { return test<T>(c, ~(x & y)); });
  logic("nor", [](bool &c, T x, T y) { return test<T>(c, ~(x | y)); });
  logic("xnor", [](bool &c, T x, T y) { return test<T>(c, ~(x ^ y)); });
  op("not" + b, [](bool &c, T x) { return test<T>(c, ~x); });

  op("mov" + b, [](bool &, T x) { return x; });
  op("cmov" + b, [](bool &c, T x, T old) { return c ? x : old; });
  op("cselect" + b, [](bool &c, T x, T y) { return c ? x : y; });

  op("lshl" + b, [](bool &c, T x, u32 n) { return test(c, x << n % kBits); });
  op("lshr" + b, [](bool &c, T x, u32 n) { return test(c, x >> n % kBits); });
  op("ashr" + i,
     [](bool &c, Signed x, u32 n) { return test(c, x >> n % kBits); });
  op("bfm" + b, [](bool &, u32 width, u32 offset) {
    return ((T(1) << width % kBits) - 1) << offset % kBits;
  });
  op("bfe" + u, [](bool &c, T x, u32 field) {
    return test(c, extractBits(x, field % kBits, field >> 16 & 127));
  });
  op("bfe" + i, [](bool &c, Signed x, u32 field) {
    return test(c, extractBits(x, field % kBits, field >> 16 & 127));
  });

  op("brev" + b, [](bool &, T x) { return reverseBits(x); });
  op("bcnt0_i32" + b, [](bool &c, T x) { return test(c, std::popcount(~x)); });
  op("bcnt1_i32" + b, [](bool &c, T x) { return test(c, std::popcount(x)); });
  op("ff0_i32" + b, [](bool &, T x) { return findLowestBit(~x); });
  op("ff1_i32" + b, [](bool &, T x) { return findLowestBit(x); });
  op("flbit_i32" + b, [](bool &, T x) { return findHighestBit(x); });
  op("flbit_i32" + (kBits == 64 ? i : ""),
     [](bool &, Signed x) { return findHighestBit(T(x < 0 ? ~x : x)); });
  op("bitset0" + b,
     [](bool &, u32 n, T old) { return old & ~(T(1) << n % kBits); });
  op("bitset1" + b,
     [](bool &, u32 n, T old) { return old | T(1) << n % kBits; });
  op("bitcmp0" + b, [](bool &c, T x, u32 n) { c = !(x >> n % kBits & 1); });
  op("bitcmp1" + b, [](bool &c, T x, u32 n) { c = x >> n % kBits & 1; });
}

template <typename Predicate>
static void addComparison(OpcodeTable &table, StringRef name) {
  auto op = [&](StringRef prefix, StringRef type, auto function) {
    add(table, prefix + name + type, +function);
  };
  op("s_cmp_", "_i32", [](bool &c, i32 x, i32 y) { c = Predicate()(x, y); });
  op("s_cmp_", "_u32", [](bool &c, u32 x, u32 y) { c = Predicate()(x, y); });
  op("s_cmpk_", "_i32", [](bool &c, i32 x, i16 y) { c = Predicate()(x, y); });
  op("s_cmpk_", "_u32", [](bool &c, u32 x, u16 y) { c = Predicate()(x, y); });
}

template <unsigned Shift>
static u32 shiftAndAdd(bool &scc, u32 x, u32 y) {
  return carry(scc, (u64(x) << Shift) + y);
}

void mlir::pto::emu::addScalarOps(OpcodeTable &table) {
  auto op = [&](StringRef name, auto function) {
    add(table, "s_" + name, +function);
  };
  addBitwiseOps<u32>(table);
  addBitwiseOps<u64>(table);

  addComparison<std::equal_to<>>(table, "eq");
  addComparison<std::not_equal_to<>>(table, "lg");
  addComparison<std::less<>>(table, "lt");
  addComparison<std::less_equal<>>(table, "le");
  addComparison<std::greater<>>(table, "gt");
  addComparison<std::greater_equal<>>(table, "ge");
  op("cmp_eq_u64", [](bool &c, u64 x, u64 y) { c = x == y; });
  op("cmp_lg_u64", [](bool &c, u64 x, u64 y) { c = x != y; });

  op("add_u32", [](bool &c, u32 x, u32 y) { return carry(c, u64(x) + y); });
  op("sub_u32", [](bool &c, u32 x, u32 y) { return carry(c, u64(x) - y); });
  op("addc_u32",
     [](bool &c, u32 x, u32 y) { return carry(c, u64(x) + y + c); });
  op("subb_u32",
     [](bool &c, u32 x, u32 y) { return carry(c, u64(x) - y - c); });
  op("add_i32", [](bool &c, i32 x, i32 y) { return overflow(c, i64(x) + y); });
  op("sub_i32", [](bool &c, i32 x, i32 y) { return overflow(c, i64(x) - y); });
  op("lshl1_add_u32", shiftAndAdd<1>);
  op("lshl2_add_u32", shiftAndAdd<2>);
  op("lshl3_add_u32", shiftAndAdd<3>);
  op("lshl4_add_u32", shiftAndAdd<4>);
  op("mul_i32", [](bool &, u32 x, u32 y) { return x * y; });
  op("mul_hi_u32", [](bool &, u32 x, u32 y) { return u64(x) * y >> 32; });
  op("mul_hi_i32", [](bool &, i32 x, i32 y) { return i64(x) * y >> 32; });

  op("min_i32", [](bool &c, i32 x, i32 y) { return (c = x < y) ? x : y; });
  op("min_u32", [](bool &c, u32 x, u32 y) { return (c = x < y) ? x : y; });
  op("max_i32", [](bool &c, i32 x, i32 y) { return (c = x > y) ? x : y; });
  op("max_u32", [](bool &c, u32 x, u32 y) { return (c = x > y) ? x : y; });
  op("abs_i32", [](bool &c, i32 x) { return test(c, std::abs(i64(x))); });
  op("absdiff_i32",
     [](bool &c, u32 x, u32 y) { return test(c, std::abs(i64(i32(x - y)))); });

  op("movk_i32", [](bool &, i16 k) { return i32(k); });
  op("cmovk_i32", [](bool &c, i16 k, i32 old) { return c ? k : old; });
  op("addk_i32", [](bool &c, i16 k, i32 x) { return overflow(c, i64(x) + k); });
  op("mulk_i32", [](bool &, i16 k, u32 x) { return x * u32(k); });

  op("sext_i32_i8", [](bool &, i32 x) { return i32(int8_t(x)); });
  op("sext_i32_i16", [](bool &, i16 x) { return i32(x); });
  op("pack_ll_b32_b16", [](bool &, u32 x, u32 y) { return pack(x, y); });
  op("pack_lh_b32_b16", [](bool &, u32 x, u32 y) { return pack(x, y >> 16); });
  op("pack_hh_b32_b16",
     [](bool &, u32 x, u32 y) { return pack(x >> 16, y >> 16); });
}
