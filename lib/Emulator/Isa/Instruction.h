//===- Instruction.h - Decoded instructions and their opcodes ---*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_ISA_INSTRUCTION_H
#define PTO_LIB_EMULATOR_ISA_INSTRUCTION_H

#include "Chip.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/Twine.h"

#include <array>
#include <memory>
#include <optional>
#include <string>

namespace mlir::pto::emu {

class Opcode;
class Wave;

/// Scalar registers with a name, numbered as the encodings number them.
enum ScalarRegister : uint16_t {
  kVcc = 106,
  kM0 = 124,
  kExec = 126,
  kScalarRegisters = 128,
};

/// AGPRs follow the VGPRs in the emulator's numbering.
inline constexpr unsigned kFirstAgpr = 256;

/// Flat addresses from these bases on mean LDS and scratch memory.
inline constexpr uint64_t kLdsAperture = uint64_t(1) << 48;
inline constexpr uint64_t kScratchAperture = uint64_t(2) << 48;

/// A part of a 32-bit register, as SDWA selects it.
struct Field {
  uint8_t shift = 0, width = 32;

  bool isWhole() const { return width == 32; }
  uint32_t mask() const { return ~0u >> (32 - width) << shift; }
};

struct Operand {
  enum Kind : uint8_t {
    Off,
    Vector,
    Scalar,
    /// SCC, read as a value.
    Condition,
    InlineInteger,
    InlineFloat,
    Literal,
  };

  static Operand makeRegister(Kind kind, unsigned first, unsigned count) {
    return {.kind = kind, .count = uint8_t(count), .reg = uint16_t(first)};
  }
  static Operand makeInteger(int64_t value) {
    return {.kind = InlineInteger,
            .bits32 = uint32_t(value),
            .bits64 = uint64_t(value)};
  }
  bool isRegister() const { return kind == Vector || kind == Scalar; }
  bool overlaps(const Operand &other) const {
    return kind == other.kind && reg < other.reg + other.count &&
           other.reg < reg + count;
  }

  Kind kind = Off;
  uint8_t count = 0;
  uint16_t reg = 0;
  bool negate = false, absolute = false, signExtend = false;
  Field field;
  /// What a constant is to an instruction that reads 32 or 64 bits.
  uint32_t bits32 = 0;
  uint64_t bits64 = 0;
};

/// What follows the operands in assembly. Lists such as `op_sel:[0,1]` are
/// bit sets, with the first element in bit 0.
struct Modifiers {
  enum Unused : uint8_t { Pad, SignExtend, Preserve };

  int32_t offset = 0;
  uint8_t offset0 = 0, offset1 = 0;
  bool offen = false, idxen = false, lds = false, gds = false;
  /// `glc` is also spelled `sc0`. On an atomic, it asks for the old value.
  bool glc = false, sc1 = false;

  bool clamp = false;
  float outputScale = 1;
  uint8_t opSel = 0, negLo = 0, negHi = 0;
  std::optional<uint8_t> opSelHi;
  uint8_t bitop3 = 0;
  uint8_t cbsz = 0, abid = 0, blgp = 0;

  bool sdwa = false, dpp = false;
  Field resultField;
  Unused resultUnused = Pad;
};

/// What the rules for wait states need to know beside an instruction's unit.
struct SpacingRoles {
  bool isDot : 1;
  /// It does so without naming EXEC.
  bool writesExec : 1;
  /// It reads its results too.
  bool swaps : 1;
  /// Its result goes to a part of a register, by `dst_sel` or `op_sel`.
  bool shiftsResult : 1;
  /// It reads or writes a single lane.
  bool picksLane : 1;
  /// Its last source is the number of a lane, or the VCC of `v_div_fmas`.
  bool readsLastEarly : 1;
  /// Its last source is a carry.
  bool takesCarry : 1;
  /// Its last source is the mask of `v_cndmask`.
  bool selects : 1;
  bool readsM0Early : 1;
  bool usesHardwareRegister : 1;
};

/// Where an instruction comes from, if the code object has a line table.
struct SourceLine {
  explicit operator bool() const { return line != 0; }
  auto operator<=>(const SourceLine &) const = default;
  /// As `file:line`.
  std::string str() const;

  std::string_view file;
  uint32_t line = 0;
};

struct Instruction {
  llvm::StringRef getMnemonic() const {
    return llvm::StringRef(text).split(' ').first;
  }
  /// The immediate of the scalar formats and of DS instructions.
  uint16_t getImmediate() const { return uint16_t(words[0]); }

  /// Null if the emulator cannot run the instruction.
  const Opcode *opcode = nullptr;
  /// In the order of the assembly syntax, unless the opcode rearranged them.
  llvm::SmallVector<Operand, 4> operands;
  /// How many of the leading operands are written.
  unsigned numResults = 0;
  Modifiers modifiers;
  /// One more than the highest VGPR and AGPR that it names.
  uint16_t vgprsNeeded = 0, agprsNeeded = 0;
  /// The passes of an MFMA, of 4 cycles each.
  uint8_t passes = 0;
  /// The most wait states that a later instruction may need after it.
  uint8_t reach = 0;
  SpacingRoles roles = {};
  /// It branches back to read again what another workgroup may write.
  bool closesPollingLoop = false;

  uint64_t address = 0;
  uint32_t size = 0;
  /// The start of the encoding.
  std::array<uint32_t, 2> words = {};
  std::optional<uint64_t> branchTarget;
  std::string text;
  SourceLine source;
};

/// What an instruction occupies, as far as hazards and timing go.
enum class Unit : uint8_t {
  Scalar,
  Branch,
  Nop,
  Wait,
  Barrier,
  Priority,
  ScalarMemory,
  Vector,
  Transcendental,
  PackedF32,
  LaneSwap,
  Matrix,
  /// An MFMA on f32 or f64, which takes the vector ALU's own multipliers.
  WideMatrix,
  Lds,
  VectorMemory,
};

inline bool isVectorAlu(Unit unit) {
  return unit >= Unit::Vector && unit <= Unit::WideMatrix;
}

/// The meaning of a mnemonic, in all of its encodings.
class Opcode {
public:
  explicit Opcode(Unit unit) : unit(unit) {}
  virtual ~Opcode() = default;

  /// Prepares a freshly parsed instruction for `execute`. Returns false for a
  /// form that is not supported.
  virtual bool bind(Instruction &inst) const = 0;
  virtual void execute(Wave &wave, const Instruction &inst) const = 0;
  /// Notes the cost of a memory access, and moves no data.
  virtual void rehearse(Wave &wave, const Instruction &inst) const {}
  /// Kernels with such an instruction depend on the order of workgroups.
  virtual bool isGlobalAtomic() const { return false; }
  virtual bool writesLdsBytes(const Instruction &inst) const { return false; }

  const Unit unit;
};

/// The opcodes of one chip, by mnemonic without the encoding's suffix.
class OpcodeTable {
public:
  static const OpcodeTable &get(const Chip &chip);

  template <typename OpcodeT, typename... Args>
  OpcodeT &add(const llvm::Twine &mnemonic, Args &&...args) {
    auto *opcode = new OpcodeT(std::forward<Args>(args)...);
    insert(mnemonic, opcode);
    return *opcode;
  }
  const Opcode *lookup(llvm::StringRef mnemonic) const;

  const Chip &chip;

private:
  explicit OpcodeTable(const Chip &chip);
  void insert(const llvm::Twine &mnemonic, Opcode *owned);

  llvm::StringMap<std::unique_ptr<Opcode>> opcodes;
};

/// An opcode that is one function of its operands.
class SimpleOpcode : public Opcode {
public:
  using Function = void (*)(Wave &, const Instruction &);

  SimpleOpcode(Unit unit, unsigned numResults, unsigned numSources,
               Function function)
      : Opcode(unit), numResults(numResults), numSources(numSources),
        function(function) {}

  bool bind(Instruction &inst) const override;
  void execute(Wave &wave, const Instruction &inst) const override {
    function(wave, inst);
  }

private:
  unsigned numResults, numSources;
  Function function;
};

void addScalarOps(OpcodeTable &table);
void addControlOps(OpcodeTable &table);
void addIntegerOps(OpcodeTable &table);
void addFloatOps(OpcodeTable &table);
void addConversionOps(OpcodeTable &table);
void addCrossLaneOps(OpcodeTable &table);
void addMatrixOps(OpcodeTable &table);
void addLdsOps(OpcodeTable &table);
void addScalarMemoryOps(OpcodeTable &table);
void addMemoryOps(OpcodeTable &table);

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_ISA_INSTRUCTION_H
