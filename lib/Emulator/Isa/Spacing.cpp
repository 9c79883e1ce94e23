//===- Spacing.cpp - How far apart instructions must be -------------------===//
//
// The figures are from the CDNA3 and CDNA4 ISA manuals ("Manually Inserted Wait
// States" and "Dependency Resolution") and from LLVM's GCNHazardRecognizer.
// Where the two disagree, we take the manual's. Where AMD's own assembly
// kernels (ROCm/aiter) leave fewer, we take theirs.
//
//===----------------------------------------------------------------------===//

#include "Isa/Spacing.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace mlir::pto::emu;

/// The operands of an MFMA.
enum { kD, kA, kB, kC };

static const Operand kExecMask =
    Operand::makeRegister(Operand::Scalar, kExec, 2);

static bool isMatrix(const Instruction &inst) {
  return inst.opcode->unit == Unit::Matrix ||
         inst.opcode->unit == Unit::WideMatrix;
}

static bool anyOverlaps(ArrayRef<Operand> operands, const Operand &registers) {
  return any_of(operands, [&](const Operand &other) {
    return other.overlaps(registers);
  });
}

static ArrayRef<Operand> getResults(const Instruction &inst) {
  return ArrayRef(inst.operands).take_front(inst.numResults);
}

static bool writes(const Instruction &inst, const Operand &registers) {
  return anyOverlaps(getResults(inst), registers);
}

static bool reads(const Instruction &inst, const Operand &registers) {
  return anyOverlaps(ArrayRef(inst.operands)
                         .drop_front(inst.roles.swaps ? 0 : inst.numResults),
                     registers);
}

//===----------------------------------------------------------------------===//
// Rules, by the earlier instruction
//===----------------------------------------------------------------------===//

/// The wait states until an MFMA's result is in its registers.
static unsigned getCommitTime(const Instruction &mfma, const Chip &chip) {
  if (mfma.opcode->unit == Unit::WideMatrix)
    return mfma.passes + 2;
  return mfma.passes + 3 + (chip.generation == Generation::Cdna4);
}

static unsigned betweenMfmas(const Instruction &earlier,
                             const Instruction &later, const Chip &chip) {
  const Operand &result = earlier.operands[kD], &addend = later.operands[kC];
  for (auto [index, operand] : enumerate(later.operands))
    if (index != kD && index != kC && operand.overlaps(result))
      return getCommitTime(earlier, chip);
  if (!addend.overlaps(result))
    return 0;

  // An accumulator is forwarded only along a chain of one instruction. Between
  // two, llvm-project's pull request 218363 has 5 wait states for 4 passes.
  bool isWhole = addend.reg == result.reg && addend.count == result.count;
  if (isWhole && earlier.opcode == later.opcode &&
      earlier.passes == later.passes)
    return 0;
  if (earlier.opcode->unit == Unit::WideMatrix)
    return earlier.passes;
  return earlier.passes + 1 +
         (!isWhole && chip.generation == Generation::Cdna4);
}

static unsigned afterMfma(const Instruction &earlier, const Instruction &later,
                          const Chip &chip) {
  if (isMatrix(later))
    return betweenMfmas(earlier, later, chip);
  bool isAlu = isVectorAlu(later.opcode->unit);
  const Operand &result = earlier.operands[kD];
  if (reads(later, result) || (isAlu && writes(later, result)))
    return getCommitTime(earlier, chip);
  // The addend is read pass by pass.
  if (isAlu && earlier.opcode->unit == Unit::Matrix &&
      writes(later, earlier.operands[kC]))
    return earlier.passes - 1;
  return 0;
}

/// After a dot product, only the sum of the same instruction is forwarded.
static unsigned afterDot(const Instruction &earlier, const Instruction &later) {
  const Operand &result = earlier.operands[0];
  if (later.opcode == earlier.opcode)
    return anyOverlaps(ArrayRef(later.operands).slice(1, 2), result) ? 3 : 0;
  return reads(later, result) || (!isMatrix(later) && writes(later, result))
             ? 3
             : 0;
}

static unsigned afterVectorResult(const Instruction &earlier,
                                  const Operand &result,
                                  const Instruction &later) {
  Unit unit = later.opcode->unit;
  if (!isVectorAlu(unit))
    return 0;
  if (!reads(later, result))
    return earlier.roles.shiftsResult && writes(later, result) &&
           later.modifiers.resultUnused == Modifiers::Preserve &&
           !later.modifiers.resultField.isWhole();
  if (unit == Unit::LaneSwap && earlier.opcode->unit == Unit::LaneSwap)
    return 1;
  if (isMatrix(later) || later.modifiers.dpp || unit == Unit::LaneSwap)
    return 2;
  return later.roles.picksLane || earlier.roles.shiftsResult ||
         (earlier.opcode->unit == Unit::Transcendental &&
          unit != Unit::Transcendental);
}

/// `result` is scalar, and the vector ALU wrote it.
static unsigned afterScalarResult(const Operand &result,
                                  const Instruction &later) {
  Unit unit = later.opcode->unit;
  if (result.overlaps(kExecMask)) {
    if (later.modifiers.dpp)
      return 5;
    if (later.roles.picksLane || isMatrix(later) || unit == Unit::LaneSwap)
      return 4;
  }
  if (!reads(later, result))
    return 0;
  if (unit == Unit::VectorMemory)
    return 5;
  if (!isVectorAlu(unit))
    return 0;
  ArrayRef<Operand> sources =
      ArrayRef(later.operands).drop_front(later.numResults);
  if (later.roles.readsLastEarly && sources.back().overlaps(result))
    return 4;
  bool endsInMask = later.roles.takesCarry || later.roles.selects;
  return anyOverlaps(sources.drop_back(endsInMask), result)
             ? 2
             : later.roles.selects;
}

static unsigned afterVectorAlu(const Instruction &earlier,
                               const Instruction &later) {
  if (earlier.roles.isDot)
    return afterDot(earlier, later);
  unsigned required =
      earlier.roles.writesExec ? afterScalarResult(kExecMask, later) : 0;
  for (const Operand &result : getResults(earlier))
    required =
        std::max(required, result.kind == Operand::Vector
                               ? afterVectorResult(earlier, result, later)
                               : afterScalarResult(result, later));
  return required;
}

static bool hasScalarOffset(const Instruction &access) {
  return access.getMnemonic().starts_with("buffer_") &&
         access.operands.back().isRegister();
}

/// The registers that a wide store reads late. In the report that `getHoldTime`
/// names, the first was overwritten too, and was stored right.
static Operand getHeldData(const Instruction &store) {
  const Operand &data = store.operands[store.numResults];
  unsigned early = hasScalarOffset(store);
  return Operand::makeRegister(data.kind, data.reg + early, data.count - early);
}

unsigned mlir::pto::emu::getRequiredWaitStates(const Instruction &earlier,
                                               const Instruction &later,
                                               const Chip &chip) {
  if (isMatrix(earlier))
    return afterMfma(earlier, later, chip);
  if (isVectorAlu(earlier.opcode->unit))
    return afterVectorAlu(earlier, later);

  bool depends;
  if (earlier.opcode->unit == Unit::VectorMemory)
    depends =
        isVectorAlu(later.opcode->unit) && writes(later, getHeldData(earlier));
  else if (earlier.roles.usesHardwareRegister)
    depends = later.roles.usesHardwareRegister;
  else
    depends = later.roles.readsM0Early;
  return depends ? earlier.reach : 0;
}

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

static SpacingRoles getRoles(const Instruction &inst) {
  StringRef name = inst.getMnemonic();
  auto is = [&](auto... prefixes) {
    return (name.starts_with(prefixes) || ...);
  };
  const Modifiers &modifiers = inst.modifiers;
  // These conversions use the upper bits of `op_sel` to place their result.
  bool placesResult =
      is("v_cvt_") &&
      (name.contains("fp8") || name.contains("bf8") || name.contains("fp4"));
  return {
      .isDot = is("v_dot"),
      .writesExec = is("v_cmpx_"),
      .swaps = is("v_swap_", "v_permlane"),
      .shiftsResult = modifiers.sdwa ? !modifiers.resultField.isWhole()
                      : placesResult ? modifiers.opSel >> 2 != 0
                                     : modifiers.resultField.shift != 0,
      .picksLane = is("v_readlane_", "v_readfirstlane_", "v_writelane_"),
      .readsLastEarly = is("v_readlane_", "v_writelane_", "v_div_fmas_"),
      .takesCarry = is("v_addc_", "v_subb_", "v_subbrev_"),
      .selects = is("v_cndmask_"),
      // LLVM pads direct buffer loads too. The manuals do not list those, and
      // AMD's own kernels do not pad them.
      .readsM0Early = (modifiers.lds && !is("buffer_")) || is("s_movrel"),
      .usesHardwareRegister = is("s_setreg_", "s_getreg_"),
  };
}

/// A store of more than 8 bytes a lane reads its data after it has issued. The
/// manuals exempt one with an SGPR offset; hardware does not (llvm-project's
/// pull request 197267).
static unsigned getHoldTime(const Instruction &inst) {
  StringRef name = inst.getMnemonic();
  if ((!name.contains("_store_") && !name.contains("_atomic_")) ||
      inst.operands[inst.numResults].count <= 2)
    return 0;
  return hasScalarOffset(inst) ? 1 : 2;
}

static unsigned getReach(const Instruction &inst, const Chip &chip) {
  Unit unit = inst.opcode->unit;
  if (isMatrix(inst))
    return getCommitTime(inst, chip);
  if (unit == Unit::VectorMemory)
    return getHoldTime(inst);
  if (isVectorAlu(unit)) {
    bool hasScalarResult = any_of(getResults(inst), [](const Operand &result) {
      return result.kind == Operand::Scalar;
    });
    return hasScalarResult ? 5 : inst.roles.isDot ? 3 : 2;
  }
  if (inst.getMnemonic().starts_with("s_setreg_"))
    return 2;
  return unit == Unit::Scalar && !inst.roles.usesHardwareRegister &&
         writes(inst, Operand::makeRegister(Operand::Scalar, kM0, 1));
}

void mlir::pto::emu::classifyForSpacing(Instruction &inst, const Chip &chip) {
  inst.roles = getRoles(inst);
  inst.reach = getReach(inst, chip);
}
