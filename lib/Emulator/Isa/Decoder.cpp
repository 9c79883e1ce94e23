//===- Decoder.cpp - Machine code to instructions -------------------------===//
//
// LLVM disassembles, and we read the text that it prints. The order and meaning
// of an MCInst's operands are private to the back end and differ between
// encodings, whereas the assembly syntax is documented and uniform.
//
//===----------------------------------------------------------------------===//

#include "Isa/Decoder.h"
#include "Isa/Disassembler.h"
#include "Isa/Spacing.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Endian.h"

#include <bit>

using namespace llvm;
using namespace mlir::pto::emu;

/// Takes the next word of `text`, which ends at a comma or a space outside of
/// brackets.
static StringRef takeWord(StringRef &text) {
  text = text.ltrim(", ");
  int depth = 0;
  StringRef word = text.take_until([&](char c) {
    depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    return depth == 0 && (c == ',' || c == ' ');
  });
  text = text.drop_front(word.size());
  return word;
}

static bool unwrap(StringRef &word, StringRef open, StringRef close) {
  StringRef inner = word;
  if (!inner.consume_front(open) || !inner.consume_back(close))
    return false;
  word = inner;
  return true;
}

static std::optional<Operand> parseNamedOperand(StringRef word) {
  auto scalar = [](unsigned first, unsigned count) {
    return Operand::makeRegister(Operand::Scalar, first, count);
  };
  return StringSwitch<std::optional<Operand>>(word)
      .Case("off", Operand())
      .Case("vcc", scalar(kVcc, 2))
      .Case("vcc_lo", scalar(kVcc, 1))
      .Case("vcc_hi", scalar(kVcc + 1, 1))
      .Case("exec", scalar(kExec, 2))
      .Case("exec_lo", scalar(kExec, 1))
      .Case("exec_hi", scalar(kExec + 1, 1))
      .Case("m0", scalar(kM0, 1))
      .Case("src_scc", Operand{.kind = Operand::Condition})
      .Case("src_shared_base", Operand::makeInteger(kLdsAperture))
      .Case("src_private_base", Operand::makeInteger(kScratchAperture))
      .Default(std::nullopt);
}

/// Parses `v3`, `s[4:7]` or `a[0:15]`.
static std::optional<Operand> parseRegister(StringRef word) {
  char file = word.front();
  if (file != 'v' && file != 's' && file != 'a')
    return std::nullopt;
  word = word.drop_front();
  unwrap(word, "[", "]");
  auto [firstText, lastText] = word.split(':');
  unsigned first, last;
  if (firstText.getAsInteger(10, first) ||
      (lastText.empty() ? firstText : lastText).getAsInteger(10, last) ||
      last < first || last >= (file == 's' ? unsigned(kVcc) : kFirstAgpr))
    return std::nullopt;
  return Operand::makeRegister(file == 's' ? Operand::Scalar : Operand::Vector,
                               first + (file == 'a' ? kFirstAgpr : 0),
                               last - first + 1);
}

static std::optional<Operand> parseConstant(StringRef word) {
  if (word.contains('.')) {
    double value;
    if (word.getAsDouble(value))
      return std::nullopt;
    // 1/(2 pi) is printed with too few digits to give the right double.
    uint64_t bits64 = word.starts_with("0.159")
                          ? 0x3FC45F306DC9C882
                          : std::bit_cast<uint64_t>(value);
    return Operand{.kind = Operand::InlineFloat,
                   .bits32 = std::bit_cast<uint32_t>(float(value)),
                   .bits64 = bits64};
  }
  bool negative = word.consume_front("-");
  uint64_t value;
  if (word.getAsInteger(0, value))
    return std::nullopt;
  Operand operand = Operand::makeInteger(negative ? -value : value);
  if (word.starts_with("0x"))
    operand.kind = Operand::Literal;
  return operand;
}

static std::optional<Operand> parseOperand(StringRef word) {
  bool signExtend = unwrap(word, "sext(", ")");
  bool negate =
      unwrap(word, "neg(", ")") ||
      (word.size() > 1 && !isDigit(word[1]) && word.consume_front("-"));
  bool absolute = unwrap(word, "|", "|");
  unwrap(word, "lit(", ")");
  if (word.empty())
    return std::nullopt;

  std::optional<Operand> operand;
  if (isDigit(word.front()) || word.front() == '-')
    operand = parseConstant(word);
  else if (!(operand = parseRegister(word)))
    operand = parseNamedOperand(word);
  if (operand) {
    operand->signExtend = signExtend;
    operand->negate = negate;
    operand->absolute = absolute;
  }
  return operand;
}

static Field parseField(StringRef name) {
  if (name.consume_front("BYTE_"))
    return {uint8_t(8 * (name.front() & 3)), 8};
  if (name.consume_front("WORD_"))
    return {uint8_t(16 * (name.front() & 1)), 16};
  return {};
}

/// Parses an integer, or a list such as `[0,1,1]` as a bit set.
static int32_t parseModifierValue(StringRef text) {
  int32_t value = 0;
  if (!unwrap(text, "[", "]"))
    return text.getAsInteger(0, value) ? 0 : value;
  for (size_t i = 0; i < text.size(); i += 2)
    value |= (text[i] == '1') << i / 2;
  return value;
}

/// Words that change nothing here, or that opcodes read from the encoding.
static bool isSkipped(StringRef name) {
  return name.starts_with("row_") || name.starts_with("wave_") ||
         is_contained({"nt", "quad_perm", "bank_mask", "bound_ctrl", "fi",
                       "vmcnt", "lgkmcnt", "expcnt", "gpr_idx"},
                      name);
}

static bool parseModifier(StringRef word, Modifiers &modifiers,
                          std::array<Field, 2> &sourceFields) {
  StringRef name = word.take_until([](char c) { return c == ':' || c == '('; });
  StringRef text = word.substr(name.size() + 1);
  int32_t value = parseModifierValue(text);

  if (bool *flag = StringSwitch<bool *>(name)
                       .Case("offen", &modifiers.offen)
                       .Case("idxen", &modifiers.idxen)
                       .Case("lds", &modifiers.lds)
                       .Case("gds", &modifiers.gds)
                       .Cases({"glc", "sc0"}, &modifiers.glc)
                       .Case("sc1", &modifiers.sc1)
                       .Case("clamp", &modifiers.clamp)
                       .Default(nullptr))
    *flag = true;
  else if (uint8_t *byte = StringSwitch<uint8_t *>(name)
                               .Case("offset0", &modifiers.offset0)
                               .Case("offset1", &modifiers.offset1)
                               .Case("op_sel", &modifiers.opSel)
                               .Case("neg_lo", &modifiers.negLo)
                               .Case("neg_hi", &modifiers.negHi)
                               .Case("bitop3", &modifiers.bitop3)
                               .Case("cbsz", &modifiers.cbsz)
                               .Case("abid", &modifiers.abid)
                               .Case("blgp", &modifiers.blgp)
                               .Default(nullptr))
    *byte = value;
  else if (Field *field = StringSwitch<Field *>(name)
                              .Case("dst_sel", &modifiers.resultField)
                              .Case("src0_sel", &sourceFields[0])
                              .Case("src1_sel", &sourceFields[1])
                              .Default(nullptr))
    *field = parseField(text);
  else if (name == "offset")
    modifiers.offset = value;
  else if (name == "op_sel_hi")
    modifiers.opSelHi = value;
  else if (name == "mul" || name == "div")
    modifiers.outputScale = name == "mul" ? float(value) : 0.5f;
  else if (name == "dst_unused")
    modifiers.resultUnused = text == "UNUSED_PAD"    ? Modifiers::Pad
                             : text == "UNUSED_SEXT" ? Modifiers::SignExtend
                                                     : Modifiers::Preserve;
  else
    return isSkipped(name);
  return true;
}

/// Fills in the operands, modifiers and opcode of `inst` from its text.
static void parse(Instruction &inst, const OpcodeTable &table) {
  StringRef rest = inst.text;
  StringRef mnemonic = takeWord(rest);
  inst.modifiers.sdwa = mnemonic.consume_back("_sdwa");
  inst.modifiers.dpp = mnemonic.consume_back("_dpp");
  if (!mnemonic.consume_back("_e32"))
    mnemonic.consume_back("_e64");
  const Opcode *opcode = table.lookup(mnemonic);
  if (!opcode)
    return;

  std::array<Field, 2> sourceFields;
  for (StringRef word; !(word = takeWord(rest)).empty();) {
    if (word.starts_with("hwreg("))
      inst.operands.push_back(Operand::makeInteger(inst.getImmediate()));
    else if (std::optional<Operand> operand = parseOperand(word))
      inst.operands.push_back(*operand);
    else if (!parseModifier(word, inst.modifiers, sourceFields))
      return;
  }
  if (!opcode->bind(inst))
    return;

  inst.opcode = opcode;
  classifyForSpacing(inst, table.chip);
  if (inst.modifiers.sdwa)
    for (auto [operand, field] :
         zip(drop_begin(inst.operands, inst.numResults), sourceFields))
      operand.field = field;
  for (const Operand &operand : inst.operands) {
    if (operand.kind != Operand::Vector)
      continue;
    uint16_t &needed =
        operand.reg < kFirstAgpr ? inst.vgprsNeeded : inst.agprsNeeded;
    needed =
        std::max<uint16_t>(needed, operand.reg % kFirstAgpr + operand.count);
  }
}

/// Whether `loop` only reads one place, past the caches, and thinks it over.
static bool isPollingLoop(ArrayRef<Instruction> loop) {
  auto changes = [&](const Operand &source) {
    return any_of(loop, [&](const Instruction &inst) {
      // A load may replace its own address, which is then set anew.
      return inst.numResults && inst.operands[0].overlaps(source) &&
             any_of(drop_begin(inst.operands, inst.numResults),
                    [&](const Operand &own) { return own.overlaps(source); }) &&
             inst.opcode->unit != Unit::VectorMemory;
    });
  };
  bool polls = false;
  for (const Instruction &inst : loop) {
    if (inst.passes)
      return false;
    if (!is_contained({Unit::ScalarMemory, Unit::VectorMemory},
                      inst.opcode->unit))
      continue;
    if (!inst.numResults || any_of(drop_begin(inst.operands), changes))
      return false;
    polls |= inst.modifiers.glc || inst.modifiers.sc1;
  }
  return polls;
}

static void markPollingLoops(MutableArrayRef<Instruction> code) {
  constexpr size_t kLongestLoop = 64;
  for (auto [index, branch] : enumerate(code)) {
    if (!branch.branchTarget)
      continue;
    ArrayRef<Instruction> loop =
        code.take_front(index + 1)
            .take_back(kLongestLoop)
            .drop_until([&](const Instruction &inst) {
              return inst.address == *branch.branchTarget;
            });
    branch.closesPollingLoop =
        all_of(loop, [](const Instruction &inst) { return inst.opcode; }) &&
        isPollingLoop(loop);
  }
}

Expected<std::vector<Instruction>>
mlir::pto::emu::decode(const Chip &chip, ArrayRef<uint8_t> code,
                       uint64_t address) {
  Expected<std::unique_ptr<Disassembler>> disassembler =
      Disassembler::create(chip);
  if (!disassembler)
    return disassembler.takeError();

  const OpcodeTable &table = OpcodeTable::get(chip);
  std::vector<Instruction> instructions;
  while (code.size() >= 4) {
    Encoding words = {};
    for (size_t i = 0; i < std::min(words.size(), code.size() / 4); ++i)
      words[i] = support::endian::read32le(&code[4 * i]);
    Instruction &inst = instructions.emplace_back();
    inst.address = address;
    inst.words = {words[0], words[1]};

    std::optional<Disassembler::Line> line = (*disassembler)->print(words);
    if (line && line->size <= code.size()) {
      inst.text = std::move(line->text);
      inst.size = line->size;
      parse(inst, table);
    } else {
      inst.text = ".long 0x" + utohexstr(words[0], /*LowerCase=*/true, 8);
      inst.size = 4;
    }
    code = code.drop_front(inst.size);
    address += inst.size;
  }
  markPollingLoops(instructions);
  return instructions;
}
