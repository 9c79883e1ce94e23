//===- IntegerOps.cpp - Vector integer and bit instructions ---------------===//

#include "Isa/VectorAlu.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace mlir::pto::emu;

static constexpr VectorTraits kKeepsOtherHalf = {.keepsOtherHalf = true};

static i64 signed24(u32 x) { return SignExtend32<24>(x); }
static i64 unsigned24(u32 x) { return x & 0xFFFFFF; }

/// The result of an unsigned addition or subtraction, and its carry or borrow.
static Flagged<Clampable<u32>> withCarry(i64 value) {
  return {{value}, value >> 32 != 0};
}

template <typename T>
static void addOrderOps(VectorOps &ops, StringRef type) {
  addComparisons<T>(ops, type, {"f", "lt", "eq", "le", "gt", "ne", "ge", "t"});
  if constexpr (sizeof(T) < 8) {
    LaneFunction min = [](T x, T y) { return std::min(x, y); };
    LaneFunction max = [](T x, T y) { return std::max(x, y); };
    ops.add("v_min_" + type, min);
    ops.add("v_max_" + type, max);
    if (sizeof(T) == 2) {
      ops.addPacked("v_pk_min_" + type, min);
      ops.addPacked("v_pk_max_" + type, max);
    }
    ops.add(
        "v_min3_" + type,
        [](T x, T y, T z) { return std::min(std::min(x, y), z); },
        kKeepsOtherHalf);
    ops.add(
        "v_max3_" + type,
        [](T x, T y, T z) { return std::max(std::max(x, y), z); },
        kKeepsOtherHalf);
    ops.add(
        "v_med3_" + type,
        [](T x, T y, T z) {
          return std::max(std::min(x, y), std::min(std::max(x, y), z));
        },
        kKeepsOtherHalf);
  }
}

template <typename T>
static void addSums(VectorOps &ops, StringRef type) {
  LaneFunction add = [](T x, T y) { return Clampable<T>{i64(x) + y}; };
  LaneFunction sub = [](T x, T y) { return Clampable<T>{i64(x) - y}; };
  VectorTraits traits = {.keepsOtherHalf = std::is_signed_v<T>};
  ops.add("v_add_" + type, add, traits);
  ops.add("v_sub_" + type, sub, traits);
  if constexpr (std::is_unsigned_v<T>)
    ops.add("v_subrev_" + type,
            [](T x, T y) { return Clampable<T>{i64(y) - x}; });
  if constexpr (sizeof(T) == 2) {
    using Wide = std::conditional_t<std::is_signed_v<T>, i32, u32>;
    LaneFunction mad = [](T x, T y, T z) {
      return Clampable<T>{i64(x) * y + z};
    };
    ops.addPacked("v_pk_add_" + type, add);
    ops.addPacked("v_pk_sub_" + type, sub);
    ops.addPacked("v_pk_mad_" + type, mad);
    ops.add("v_mad_" + type, mad, kKeepsOtherHalf);
    ops.add("v_mad_legacy_" + type, mad);
    ops.add("v_mad_" + type.take_front() + "32_" + type,
            [](T x, T y, Wide z) { return Clampable<Wide>{i64(x) * y + z}; });
  }
}

static void addArithmetic(VectorOps &ops) {
  addSums<u16>(ops, "u16");
  addSums<i16>(ops, "i16");
  addSums<u32>(ops, "u32");
  addSums<i32>(ops, "i32");

  ops.add("v_add_co_u32", [](u32 x, u32 y) { return withCarry(i64(x) + y); });
  ops.add("v_sub_co_u32", [](u32 x, u32 y) { return withCarry(i64(x) - y); });
  ops.add("v_subrev_co_u32",
          [](u32 x, u32 y) { return withCarry(i64(y) - x); });
  ops.add("v_addc_co_u32",
          [](u32 x, u32 y, bool c) { return withCarry(i64(x) + y + c); });
  ops.add("v_subb_co_u32",
          [](u32 x, u32 y, bool c) { return withCarry(i64(x) - y - c); });
  ops.add("v_subbrev_co_u32",
          [](u32 x, u32 y, bool c) { return withCarry(i64(y) - x - c); });

  ops.add("v_add3_u32", [](u32 x, u32 y, u32 z) { return x + y + z; });
  ops.add("v_xad_u32", [](u32 x, u32 y, u32 z) { return (x ^ y) + z; });
  ops.add("v_add_lshl_u32",
          [](u32 x, u32 y, u32 n) { return (x + y) << n % 32; });
  ops.add("v_lshl_add_u32",
          [](u32 x, u32 n, u32 y) { return (x << n % 32) + y; });
  ops.add("v_lshl_add_u64",
          [](u64 x, u32 n, u64 y) { return (x << n % 8) + y; });
  ops.add("v_sad_u32", [](u32 x, u32 y, u32 z) {
    return Clampable<u32>{std::abs(i64(x) - y) + z};
  });

  LaneFunction multiply16 = [](u16 x, u16 y) { return u16(u32(x) * y); };
  ops.add("v_mul_lo_u16", multiply16);
  ops.addPacked("v_pk_mul_lo_u16", multiply16);
  ops.add("v_mul_lo_u32", [](u32 x, u32 y) { return x * y; });
  ops.add("v_mul_hi_u32", [](u32 x, u32 y) { return u32(u64(x) * y >> 32); });
  ops.add("v_mul_hi_i32", [](i32 x, i32 y) { return i32(i64(x) * y >> 32); });
  ops.add("v_mul_u32_u24", [](u32 x, u32 y) {
    return Clampable<u32>{unsigned24(x) * unsigned24(y)};
  });
  ops.add("v_mul_i32_i24", [](u32 x, u32 y) {
    return Clampable<i32>{signed24(x) * signed24(y)};
  });
  ops.add("v_mul_hi_u32_u24", [](u32 x, u32 y) {
    return u32(unsigned24(x) * unsigned24(y) >> 32);
  });
  ops.add("v_mul_hi_i32_i24",
          [](u32 x, u32 y) { return i32(signed24(x) * signed24(y) >> 32); });
  ops.add("v_mad_u32_u24", [](u32 x, u32 y, u32 z) {
    return Clampable<u32>{unsigned24(x) * unsigned24(y) + z};
  });
  ops.add("v_mad_i32_i24", [](u32 x, u32 y, i32 z) {
    return Clampable<i32>{signed24(x) * signed24(y) + z};
  });
  // The flag is bit 64 of the sum.
  ops.add("v_mad_u64_u32", [](u32 x, u32 y, u64 z) {
    u64 sum = u64(x) * y + z;
    return Flagged<u64>{sum, sum < z};
  });
  ops.add("v_mad_i64_i32", [](i32 x, i32 y, i64 z) {
    i64 sum;
    bool overflows = AddOverflow(i64(x) * y, z, sum);
    return Flagged<i64>{sum, overflows != (sum < 0)};
  });
}

/// `z` plus the dot product of the `Width`-bit elements of `x` and `y`.
template <typename T, unsigned Width>
static LaneFunction makeDot() {
  return [](T x, T y, T z) {
    i64 sum = z;
    for (unsigned bit = 0; bit < 32; bit += Width)
      sum += i64(extractBits(x, bit, Width)) * extractBits(y, bit, Width);
    return Clampable<T>{sum};
  };
}

static void addDots(VectorOps &ops) {
  for (StringRef form : {"_", "c_"}) {
    ops.add("v_dot2" + form + "i32_i16", makeDot<i32, 16>());
    ops.add("v_dot4" + form + "i32_i8", makeDot<i32, 8>());
    ops.add("v_dot8" + form + "i32_i4", makeDot<i32, 4>());
  }
  ops.add("v_dot2_u32_u16", makeDot<u32, 16>());
  ops.add("v_dot4_u32_u8", makeDot<u32, 8>());
  ops.add("v_dot8_u32_u4", makeDot<u32, 4>());
}

static void addShifts(VectorOps &ops) {
  auto add16 = [&](StringRef name, const LaneFunction &function) {
    ops.add("v_" + name, function);
    ops.addPacked("v_pk_" + name, function);
  };
  add16("lshlrev_b16", [](u16 n, u16 x) { return u16(x << n % 16); });
  add16("lshrrev_b16", [](u16 n, u16 x) { return u16(x >> n % 16); });
  add16("ashrrev_i16", [](u16 n, i16 x) { return i16(x >> n % 16); });
  ops.add("v_lshlrev_b32", [](u32 n, u32 x) { return x << n % 32; });
  ops.add("v_lshrrev_b32", [](u32 n, u32 x) { return x >> n % 32; });
  ops.add("v_ashrrev_i32", [](u32 n, i32 x) { return x >> n % 32; });
  ops.add("v_lshlrev_b64", [](u32 n, u64 x) { return x << n % 64; });
  ops.add("v_lshrrev_b64", [](u32 n, u64 x) { return x >> n % 64; });
  ops.add("v_ashrrev_i64", [](u32 n, i64 x) { return x >> n % 64; });
  ops.add("v_lshl_or_b32", [](u32 x, u32 n, u32 y) { return x << n % 32 | y; });
  ops.add("v_alignbit_b32", [](u32 high, u32 low, u32 n) {
    return u32(Make_64(high, low) >> n % 32);
  });
  ops.add("v_alignbyte_b32", [](u32 high, u32 low, u32 n) {
    return u32(Make_64(high, low) >> 8 * (n % 4));
  });
}

static u32 applyTruthTable(u32 x, u32 y, u32 z, TruthTable table) {
  u32 result = 0;
  for (unsigned row = 0; row < 8; ++row)
    result |= -(table.bits >> row & 1) & (row & 4 ? x : ~x) &
              (row & 2 ? y : ~y) & (row & 1 ? z : ~z);
  return result;
}

/// One byte of the result of `v_perm_b32`.
static u32 selectByte(u64 bytes, u32 selector) {
  if (selector < 8)
    return bytes >> 8 * selector & 0xFF;
  if (selector < 12)
    return bytes >> (16 * (selector - 8) + 15) & 1 ? 0xFF : 0;
  return selector == 12 ? 0 : 0xFF;
}

static void addBitOps(VectorOps &ops) {
  LaneFunction move = [](u32 x) { return x; };
  for (StringRef name : {"v_mov_b32", "v_accvgpr_mov_b32", "v_accvgpr_read_b32",
                         "v_accvgpr_write_b32"})
    ops.add(name, move);
  ops.add("v_mov_b64", [](u64 x) { return x; });
  ops.add("v_cndmask_b32", [](u32 x, u32 y, bool c) { return c ? y : x; });

  ops.add("v_not_b32", [](u32 x) { return ~x; });
  ops.add("v_and_b32", [](u32 x, u32 y) { return x & y; });
  ops.add("v_or_b32", [](u32 x, u32 y) { return x | y; });
  ops.add("v_xor_b32", [](u32 x, u32 y) { return x ^ y; });
  ops.add("v_xnor_b32", [](u32 x, u32 y) { return ~(x ^ y); });
  ops.add("v_or3_b32", [](u32 x, u32 y, u32 z) { return x | y | z; });
  ops.add("v_and_or_b32", [](u32 x, u32 y, u32 z) { return (x & y) | z; });
  ops.add("v_bfi_b32", [](u32 m, u32 x, u32 y) { return (m & x) | (~m & y); });
  ops.add("v_bitop3_b32", [](u32 x, u32 y, u32 z, TruthTable table) {
    return applyTruthTable(x, y, z, table);
  });
  ops.add(
      "v_bitop3_b16",
      [](u16 x, u16 y, u16 z, TruthTable table) {
        return u16(applyTruthTable(x, y, z, table));
      },
      kKeepsOtherHalf);

  ops.add("v_bfe_u32", [](u32 x, u32 offset, u32 width) {
    return extractBits(x, offset % 32, width % 32);
  });
  ops.add("v_bfe_i32", [](i32 x, u32 offset, u32 width) {
    return extractBits(x, offset % 32, width % 32);
  });
  ops.add("v_bfm_b32", [](u32 width, u32 offset) {
    return ((1u << width % 32) - 1) << offset % 32;
  });
  ops.add("v_perm_b32", [](u32 high, u32 low, u32 selectors) {
    u32 result = 0;
    for (unsigned bit = 0; bit < 32; bit += 8)
      result |= selectByte(Make_64(high, low), selectors >> bit & 0xFF) << bit;
    return result;
  });
  ops.add("v_bfrev_b32", [](u32 x) { return reverseBits(x); });
  ops.add("v_bcnt_u32_b32", [](u32 x, u32 y) { return std::popcount(x) + y; });
  ops.add("v_ffbl_b32", [](u32 x) { return findLowestBit(x); });
  ops.add("v_ffbh_u32", [](u32 x) { return findHighestBit(x); });
  ops.add("v_ffbh_i32",
          [](i32 x) { return findHighestBit(u32(x < 0 ? ~x : x)); });
}

template <typename Byte>
static LaneFunction makeShiftAndPack() {
  return [](i32 x, i32 y, u32 n) {
    return u16(uint8_t(saturate<Byte>(x >> n % 32)) |
               uint8_t(saturate<Byte>(y >> n % 32)) << 8);
  };
}

static void addNarrowingOps(VectorOps &ops) {
  ops.add("v_cvt_pk_u16_u32", [](u32 x, u32 y) {
    return pack(saturate<u16>(x), saturate<u16>(y));
  });
  ops.add("v_cvt_pk_i16_i32", [](i32 x, i32 y) {
    return pack(saturate<i16>(x), saturate<i16>(y));
  });
  ops.add("v_sat_pk_u8_i16", [](u32 x) {
    return u16(saturate<uint8_t>(i16(x)) | saturate<uint8_t>(i16(x >> 16))
                                               << 8);
  });
  ops.add("v_ashr_pk_i8_i32", makeShiftAndPack<int8_t>(), kKeepsOtherHalf);
  ops.add("v_ashr_pk_u8_i32", makeShiftAndPack<uint8_t>(), kKeepsOtherHalf);
}

void mlir::pto::emu::addIntegerOps(OpcodeTable &table) {
  VectorOps ops(table);
  addOrderOps<i16>(ops, "i16");
  addOrderOps<u16>(ops, "u16");
  addOrderOps<i32>(ops, "i32");
  addOrderOps<u32>(ops, "u32");
  addOrderOps<i64>(ops, "i64");
  addOrderOps<u64>(ops, "u64");
  addArithmetic(ops);
  addDots(ops);
  addShifts(ops);
  addBitOps(ops);
  addNarrowingOps(ops);
}
