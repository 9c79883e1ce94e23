//===- Bits.h - Helpers that scalar and vector opcodes share ----*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_ISA_BITS_H
#define PTO_LIB_EMULATOR_ISA_BITS_H

#include <bit>
#include <cstdint>
#include <type_traits>

namespace mlir::pto::emu {

// The tables of opcodes spell types as the mnemonics do.
using i16 = int16_t;
using u16 = uint16_t;
using i32 = int32_t;
using u32 = uint32_t;
using i64 = int64_t;
using u64 = uint64_t;

/// The `width` bits of `value` from `offset` on, extended as `T` is.
template <typename T>
T extractBits(T value, unsigned offset, unsigned width) {
  constexpr unsigned kBits = 8 * sizeof(T);
  if (width == 0)
    return 0;
  value >>= offset;
  if (width >= kBits)
    return value;
  return T(std::make_unsigned_t<T>(value) << (kBits - width)) >>
         (kBits - width);
}

/// The position of the lowest set bit, or -1.
template <typename T>
i32 findLowestBit(T value) {
  return value ? std::countr_zero(value) : -1;
}

/// The position of the highest set bit, counted from the top, or -1.
template <typename T>
i32 findHighestBit(T value) {
  return value ? std::countl_zero(value) : -1;
}

inline u32 pack(u16 low, u16 high) { return low | u32(high) << 16; }

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_ISA_BITS_H
