//===- CrossLaneOps.cpp - Moves between lanes and between registers -------===//

#include "Isa/VectorAlu.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace mlir::pto::emu;

/// The lane that `lane` reads under a DPP control, or -1 if there is none.
static int getDppSource(unsigned control, int lane) {
  int row = lane & ~15, column = lane & 15, n = control & 15;
  if (control < 0x100)
    return (lane & ~3) | (control >> 2 * (lane & 3) & 3);
  switch (control & ~15) {
  case 0x100: // row_shl
    return column + n < 16 ? lane + n : -1;
  case 0x110: // row_shr
    return column >= n ? lane - n : -1;
  case 0x120: // row_ror
    return row | ((column - n) & 15);
  case 0x150: // row_newbcast
    return row | n;
  }
  switch (control) {
  case 0x130: // wave_shl
    return lane < 63 ? lane + 1 : -1;
  case 0x134: // wave_rol
    return (lane + 1) & 63;
  case 0x138: // wave_shr
    return lane - 1;
  case 0x13C: // wave_ror
    return (lane - 1) & 63;
  case 0x140: // row_mirror
    return lane ^ 15;
  case 0x141: // row_half_mirror
    return lane ^ 7;
  case 0x142: // row_bcast:15
    return row - 1;
  case 0x143: // row_bcast:31
    return lane >= 32 ? 31 : -1;
  }
  return -1;
}

uint64_t mlir::pto::emu::applyDpp(const Instruction &inst, uint64_t exec,
                                  const u32 *source, Lanes &moved) {
  u32 word = inst.words[1];
  unsigned control = word >> 8 & 0x1FF, banks = word >> 24, rows = word >> 28;
  bool suppliesZero = word >> 19 & 1;
  uint64_t written = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    int from = getDppSource(control, lane);
    bool isValid = from >= 0 && (exec >> from & 1);
    moved[lane] = isValid ? source[from] : 0;
    if ((isValid || suppliesZero) && (rows >> lane / 16 & 1) &&
        (banks >> lane / 4 % 4 & 1))
      written |= uint64_t(1) << lane;
  }
  return written & exec;
}

/// Dword `dword` of any operand in `lane`. A constant is the same in both.
static u32 readLane(Wave &wave, const Operand &operand, unsigned lane,
                    unsigned dword = 0) {
  if (operand.kind == Operand::Vector)
    return wave.getLanes(operand, dword)[lane];
  return operand.kind == Operand::Scalar ? wave.sgprs[operand.reg + dword]
                                         : wave.read32(operand);
}

/// Exchanges the odd groups of `Width` lanes of the first operand with the
/// even groups of the second.
template <unsigned Width>
static void swapLanes(Wave &wave, const Instruction &inst) {
  if (!wave.requireFullExec())
    return;
  Lanes &x = wave.getLanes(inst.operands[0]);
  Lanes &y = wave.getLanes(inst.operands[1]);
  for (unsigned lane = 0; lane < kLanes; lane += 2 * Width)
    std::swap_ranges(&y[lane], &y[lane] + Width, &x[lane + Width]);
}

/// Counts the bits of one half of a mask that belong to lower lanes.
template <unsigned FirstLane>
static void countLowerLanes(Wave &wave, const Instruction &inst) {
  forEachLane(wave.getExec(), [&](unsigned lane) {
    u64 mask = u64(readLane(wave, inst.operands[1], lane)) << FirstLane;
    wave.getLanes(inst.operands[0])[lane] =
        std::popcount(mask & maskTrailingOnes<u64>(lane)) +
        readLane(wave, inst.operands[2], lane);
  });
}

static void movePacked(Wave &wave, const Instruction &inst) {
  std::array<Lanes, 2> halves;
  for (unsigned half = 0; half < 2; ++half)
    for (unsigned lane = 0; lane < kLanes; ++lane)
      halves[half][lane] = readLane(wave, inst.operands[1 + half], lane,
                                    inst.modifiers.opSel >> half & 1);
  for (unsigned half = 0; half < 2; ++half)
    wave.writeLanes(inst.operands[0], half, halves[half], wave.getExec());
}

void mlir::pto::emu::addCrossLaneOps(OpcodeTable &table) {
  auto add = [&](StringRef name, unsigned results, unsigned sources,
                 SimpleOpcode::Function function, Unit unit = Unit::Vector) {
    table.add<SimpleOpcode>(name, unit, results, sources, function);
  };
  add("v_readfirstlane_b32", 1, 1, [](Wave &wave, const Instruction &inst) {
    unsigned lane = std::countr_zero(wave.getExec()) % kLanes;
    wave.writeScalar(inst.operands[0], readLane(wave, inst.operands[1], lane));
  });
  add("v_readlane_b32", 1, 2, [](Wave &wave, const Instruction &inst) {
    unsigned lane = wave.read32(inst.operands[2]) % kLanes;
    wave.writeScalar(inst.operands[0], readLane(wave, inst.operands[1], lane));
  });
  add("v_writelane_b32", 1, 2, [](Wave &wave, const Instruction &inst) {
    unsigned lane = wave.read32(inst.operands[2]) % kLanes;
    wave.getLanes(inst.operands[0])[lane] = wave.read32(inst.operands[1]);
  });
  add("v_swap_b32", 2, 0, [](Wave &wave, const Instruction &inst) {
    forEachLane(wave.getExec(), [&](unsigned lane) {
      std::swap(wave.getLanes(inst.operands[0])[lane],
                wave.getLanes(inst.operands[1])[lane]);
    });
  });
  add("v_pk_mov_b32", 1, 2, movePacked);
  add("v_mbcnt_lo_u32_b32", 1, 2, countLowerLanes<0>);
  add("v_mbcnt_hi_u32_b32", 1, 2, countLowerLanes<32>);
  add("v_permlane16_swap_b32", 2, 0, swapLanes<16>, Unit::LaneSwap);
  add("v_permlane32_swap_b32", 2, 0, swapLanes<32>, Unit::LaneSwap);
}
