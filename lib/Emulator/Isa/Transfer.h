//===- Transfer.h - Data between registers and memory -----------*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_ISA_TRANSFER_H
#define PTO_LIB_EMULATOR_ISA_TRANSFER_H

#include "Machine/Wave.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/MathExtras.h"

namespace mlir::pto::emu {

/// What one lane loads or stores, in the order of memory.
using LaneData = std::array<uint32_t, 4>;

/// How the bytes of a lane's access lie in its registers.
struct TransferFormat {
  enum Part : uint8_t { Whole, LowHalf, HighHalf };

  unsigned getDwords() const { return (bytes + 3) / 4; }
  bool fits(const Operand &operand) const {
    return operand.kind == Operand::Vector && operand.count >= getDwords();
  }

  /// The data that a store takes from the registers of `operand`.
  LaneData gather(Wave &wave, const Operand &operand, unsigned lane) const {
    LaneData data = {};
    for (unsigned i = 0; i < getDwords(); ++i)
      data[i] = wave.getLanes(operand, i)[lane];
    if (part == HighHalf)
      data[0] >>= 16;
    return data;
  }
  /// Puts loaded data in the registers of `operand`.
  void scatter(Wave &wave, const Operand &operand, unsigned lane,
               const LaneData &data) const {
    if (bytes < 4)
      return widen(wave, wave.getLanes(operand)[lane], data[0]);
    for (unsigned i = 0; i < getDwords(); ++i)
      wave.getLanes(operand, i)[lane] = data[i];
  }
  /// Puts a loaded byte or short in `target`.
  void widen(const Wave &wave, uint32_t &target, uint32_t value) const;

  unsigned bytes;
  bool isSigned = false;
  Part part = Whole;
};

/// A buffer descriptor.
struct Descriptor {
  Descriptor(const Wave &wave, const Operand &operand) {
    const uint32_t *words = &wave.sgprs[operand.reg];
    base = llvm::Make_64(words[1] & 0xFFFF, words[0]);
    stride = words[1] >> 16 & 0x3FFF;
    records = words[2];
    constexpr uint32_t kSwizzle = 1U << 31, kAddLaneId = 1 << 23;
    isLinear = !(words[1] & kSwizzle) && !(words[3] & kAddLaneId);
  }

  /// How many bytes of an access at `offset`, with no index, are in range. Each
  /// dword is checked on its own.
  unsigned clip(uint64_t offset, unsigned size) const {
    if (offset + size <= records)
      return size;
    return offset < records ? (records - offset) / 4 * 4 : 0;
  }

  uint64_t base;
  /// To an access with no index, a record is a byte whatever the stride (CDNA4
  /// ISA manual, 9.1.5.1).
  uint32_t stride, records;
  /// It has no swizzle, and does not add the lane to the index.
  bool isLinear;
};

/// A read-modify-write, by its names in vector memory and in DS instructions.
struct AtomicOperation {
  const char *memoryName, *ldsName, *ldsType;
  unsigned bytes;
  /// `compared` is the second value of a compare-and-swap.
  uint64_t (*apply)(uint64_t old, uint64_t value, uint64_t compared);
  bool compares = false;
};

llvm::ArrayRef<AtomicOperation> getAtomicOperations();

/// The value of `bytes` bytes in the registers of `operand`, from `dword` on.
uint64_t readAtomicValue(Wave &wave, const Operand &operand, unsigned dword,
                         unsigned bytes, unsigned lane);

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_ISA_TRANSFER_H
