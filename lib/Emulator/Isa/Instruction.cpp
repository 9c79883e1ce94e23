//===- Instruction.cpp - Decoded instructions and their opcodes -----------===//

#include "Isa/Instruction.h"

using namespace mlir::pto::emu;

std::string SourceLine::str() const {
  return std::string(file) + ":" + std::to_string(line);
}

OpcodeTable::OpcodeTable(const Chip &chip) : chip(chip) {
  addScalarOps(*this);
  addControlOps(*this);
  addIntegerOps(*this);
  addFloatOps(*this);
  addConversionOps(*this);
  addCrossLaneOps(*this);
  addMatrixOps(*this);
  addLdsOps(*this);
  addScalarMemoryOps(*this);
  addMemoryOps(*this);
}

const OpcodeTable &OpcodeTable::get(const Chip &chip) {
  if (chip.generation == Generation::Cdna3) {
    static const OpcodeTable table(kGfx942);
    return table;
  }
  static const OpcodeTable table(kGfx950);
  return table;
}

void OpcodeTable::insert(const llvm::Twine &mnemonic, Opcode *owned) {
  std::unique_ptr<Opcode> &slot = opcodes[mnemonic.str()];
  assert(!slot && "mnemonic defined twice");
  slot.reset(owned);
}

const Opcode *OpcodeTable::lookup(llvm::StringRef mnemonic) const {
  auto found = opcodes.find(mnemonic);
  return found == opcodes.end() ? nullptr : found->second.get();
}

bool SimpleOpcode::bind(Instruction &inst) const {
  inst.numResults = numResults;
  return inst.operands.size() >= numResults + numSources && !inst.modifiers.gds;
}
