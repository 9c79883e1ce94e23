//===- Disassembler.cpp - LLVM's disassembler, made safe ------------------===//

#include "Isa/Disassembler.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace llvm;
using namespace mlir::pto::emu;

static uint32_t getBits(uint32_t word, unsigned shift, unsigned width) {
  return word >> shift & maskTrailingOnes<uint32_t>(width);
}

/// LLVM's printer takes the selectors of SDWA to be valid.
static bool hasReservedSelector(const Encoding &words) {
  constexpr uint32_t kSdwa = 0xF9, kCompare = 0x3E;
  if (getBits(words[0], 31, 1) || getBits(words[0], 0, 9) != kSdwa)
    return false;
  bool hasResultField = getBits(words[0], 25, 6) != kCompare;
  return getBits(words[1], 16, 3) == 7 || getBits(words[1], 24, 3) == 7 ||
         (hasResultField &&
          (getBits(words[1], 8, 3) == 7 || getBits(words[1], 11, 2) == 3));
}

/// LLVM takes a constant K of 128 to 255 in v_fmamk, v_fmaak, v_madmk and
/// v_madak for the code of an operand. It prints another number, or crashes.
static bool hasAmbiguousConstant(const Encoding &words) {
  return is_contained({0x17U, 0x18U, 0x24U, 0x25U}, words[0] >> 25) &&
         words[1] >= 128 && words[1] <= 255;
}

//===----------------------------------------------------------------------===//
// f8f6f4
//===----------------------------------------------------------------------===//
//
// LLVM decodes A and B of these MFMAs as eight registers each, and then narrows
// them to their format. That fails for the last registers of a file, so LLVM is
// shown register 0, and the true numbers are put back in the text.

using MatrixRegisters = std::array<unsigned, 2>;

/// The two words of an f8f6f4 MFMA, with or without a scale before it, or null.
static uint32_t *findMixedFormatMfma(Encoding &words) {
  constexpr uint32_t kScale = 0xD3AC, k16x16 = 0xD3AD, k32x32 = 0xD3AE;
  uint32_t *mfma = &words[words[0] >> 16 == kScale ? 2 : 0];
  return *mfma >> 16 == k16x16 || *mfma >> 16 == k32x32 ? mfma : nullptr;
}

/// Returns nothing if the MFMA is invalid.
static std::optional<MatrixRegisters> takeMatrixRegisters(uint32_t *mfma) {
  constexpr unsigned kLastFormat = 4, kFirstVectorSource = 256;
  if (getBits(mfma[0], 8, 3) > kLastFormat ||
      getBits(mfma[1], 29, 3) > kLastFormat)
    return std::nullopt;
  MatrixRegisters registers;
  for (unsigned side = 0; side < 2; ++side) {
    unsigned source = getBits(mfma[1], 9 * side, 9);
    if (source < kFirstVectorSource || source % 2)
      return std::nullopt;
    registers[side] = source - kFirstVectorSource;
    mfma[1] &= ~(registers[side] << 9 * side);
  }
  return registers;
}

static std::string restoreMatrixRegisters(StringRef text,
                                          MatrixRegisters registers) {
  SmallVector<StringRef, 4> parts;
  text.split(parts, ", ", /*MaxSplit=*/3);
  std::array<std::string, 2> operands;
  for (auto [part, first, operand] :
       zip(drop_begin(parts), registers, operands)) {
    unsigned last = 0;
    StringRef(part.split(':').second).consumeInteger(10, last);
    operand = formatv("{0}[{1}:{2}]", part.take_front(), first, first + last);
    part = operand;
  }
  return join(parts, ", ");
}

//===----------------------------------------------------------------------===//
// Disassembler
//===----------------------------------------------------------------------===//

namespace {
/// LLVM reads as many bytes as an instruction may have, and crashes if a
/// literal would lie past them. So there is always room for one.
struct RoomyAsmInfo : MCAsmInfo {
  static constexpr unsigned kBytes = sizeof(Encoding) + 8;
  RoomyAsmInfo() { MaxInstLength = kBytes; }
};

class LlvmDisassembler final : public Disassembler {
public:
  LlvmDisassembler(const Target &target, const Triple &triple, const Chip &chip)
      : registers(target.createMCRegInfo(triple)),
        instructions(target.createMCInstrInfo()),
        subtarget(target.createMCSubtargetInfo(triple, chip.name, "")),
        context(triple, &asmInfo, registers.get(), subtarget.get()),
        decoder(target.createMCDisassembler(*subtarget, context)),
        printer(target.createMCInstPrinter(triple, 0, asmInfo, *instructions,
                                           *registers)) {}

  std::optional<Line> print(Encoding words) override;

private:
  RoomyAsmInfo asmInfo;
  std::unique_ptr<MCRegisterInfo> registers;
  std::unique_ptr<MCInstrInfo> instructions;
  std::unique_ptr<MCSubtargetInfo> subtarget;
  MCContext context;
  std::unique_ptr<MCDisassembler> decoder;
  std::unique_ptr<MCInstPrinter> printer;
};
} // namespace

std::optional<Disassembler::Line> LlvmDisassembler::print(Encoding words) {
  if (hasReservedSelector(words))
    return std::nullopt;
  std::optional<MatrixRegisters> matrixRegisters;
  if (uint32_t *mfma = findMixedFormatMfma(words))
    if (!(matrixRegisters = takeMatrixRegisters(mfma)))
      return std::nullopt;
  // These digits are put before the constant, and taken out of the text again.
  bool isDisguised = hasAmbiguousConstant(words);
  if (isDisguised)
    words[1] |= 0x1200;

  std::array<uint8_t, RoomyAsmInfo::kBytes> bytes = {};
  for (auto [index, word] : enumerate(words))
    support::endian::write32le(&bytes[4 * index], word);
  MCInst inst;
  uint64_t size;
  // Other sizes have a literal in a format that takes none.
  if (decoder->getInstruction(inst, size, bytes, 0, nulls()) !=
          MCDisassembler::Success ||
      !isPowerOf2_64(size))
    return std::nullopt;

  std::string printed;
  raw_string_ostream os(printed);
  printer->printInst(&inst, 0, "", *subtarget, os);
  // The first source may share the constant.
  for (size_t at = 0;
       isDisguised && (at = printed.find("0x12", at)) != std::string::npos;)
    printed.erase(at += 2, 2);
  StringRef text = StringRef(printed).trim();
  if (matrixRegisters && text.contains("f8f6f4"))
    return Line{restoreMatrixRegisters(text, *matrixRegisters), unsigned(size)};
  return Line{text.str(), unsigned(size)};
}

Expected<std::unique_ptr<Disassembler>> Disassembler::create(const Chip &chip) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
  });
  Triple triple("amdgcn-amd-amdhsa");
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return createStringError(error);
  return std::make_unique<LlvmDisassembler>(*target, triple, chip);
}
