//===- Transfer.cpp - Data between registers and memory -------------------===//

#include "Isa/Transfer.h"
#include "Isa/Bits.h"
#include "Isa/SmallFloat.h"
#include "Machine/Workgroup.h"

using namespace llvm;
using namespace mlir::pto::emu;

void TransferFormat::widen(const Wave &wave, uint32_t &target,
                           uint32_t value) const {
  if (isSigned)
    value = SignExtend32(value, 8 * bytes);
  uint32_t old = wave.workgroup.dispatch.program.mayUseEcc ? 0 : target;
  target = part == Whole     ? value
           : part == LowHalf ? pack(value, old >> 16)
                             : pack(old, value);
}

uint64_t mlir::pto::emu::readAtomicValue(Wave &wave, const Operand &operand,
                                         unsigned dword, unsigned bytes,
                                         unsigned lane) {
  return Make_64(bytes == 8 ? wave.getLanes(operand, dword + 1)[lane] : 0,
                 wave.getLanes(operand, dword)[lane]);
}

/// An operation that is `Function` on values of type `T`.
template <typename T, typename Function>
static AtomicOperation make(const char *memoryName, const char *ldsName,
                            const char *ldsType, Function) {
  using Bits = std::conditional_t<sizeof(T) == 4, u32, u64>;
  return {memoryName, ldsName, ldsType, sizeof(T),
          [](u64 old, u64 value, u64) -> u64 {
            return std::bit_cast<Bits>(T(Function()(
                std::bit_cast<T>(Bits(old)), std::bit_cast<T>(Bits(value)))));
          }};
}

template <const FloatFormat &Format>
static constexpr auto kAddPairs = [](u32 x, u32 y) {
  auto add = [](u32 x, u32 y) {
    return encodeFloat(Format,
                       double(decodeFloat(Format, x)) + decodeFloat(Format, y));
  };
  return pack(add(x, y), add(x >> 16, y >> 16));
};

ArrayRef<AtomicOperation> mlir::pto::emu::getAtomicOperations() {
  auto min = [](auto x, auto y) { return std::min(x, y); };
  auto max = [](auto x, auto y) { return std::max(x, y); };
  auto swap = [](auto, auto y) { return y; };
  auto increment = [](auto x, auto limit) { return x >= limit ? 0 : x + 1; };
  auto decrement = [](auto x, auto limit) {
    return x == 0 || x > limit ? limit : x - 1;
  };
  auto compareAndSwap = [](u64 old, u64 value, u64 compared) {
    return old == compared ? value : old;
  };
  static const AtomicOperation operations[] = {
      make<u32>("swap", "wrxchg", "b32", swap),
      make<u64>("swap_x2", "wrxchg", "b64", swap),
      {"cmpswap", "cmpst", "b32", 4, compareAndSwap, true},
      {"cmpswap_x2", "cmpst", "b64", 8, compareAndSwap, true},
      make<u32>("add", "add", "u32", std::plus()),
      make<u64>("add_x2", "add", "u64", std::plus()),
      make<u32>("sub", "sub", "u32", std::minus()),
      make<u64>("sub_x2", "sub", "u64", std::minus()),
      make<u32>("inc", "inc", "u32", increment),
      make<u64>("inc_x2", "inc", "u64", increment),
      make<u32>("dec", "dec", "u32", decrement),
      make<u64>("dec_x2", "dec", "u64", decrement),
      make<i32>("smin", "min", "i32", min),
      make<i64>("smin_x2", "min", "i64", min),
      make<u32>("umin", "min", "u32", min),
      make<u64>("umin_x2", "min", "u64", min),
      make<i32>("smax", "max", "i32", max),
      make<i64>("smax_x2", "max", "i64", max),
      make<u32>("umax", "max", "u32", max),
      make<u64>("umax_x2", "max", "u64", max),
      make<u32>("and", "and", "b32", std::bit_and()),
      make<u64>("and_x2", "and", "b64", std::bit_and()),
      make<u32>("or", "or", "b32", std::bit_or()),
      make<u64>("or_x2", "or", "b64", std::bit_or()),
      make<u32>("xor", "xor", "b32", std::bit_xor()),
      make<u64>("xor_x2", "xor", "b64", std::bit_xor()),
      make<float>("add_f32", "add", "f32", std::plus()),
      make<double>("add_f64", "add", "f64", std::plus()),
      make<u32>("pk_add_f16", "pk_add", "f16", kAddPairs<kF16>),
      make<u32>("pk_add_bf16", "pk_add", "bf16", kAddPairs<kBF16>),
  };
  return operations;
}
