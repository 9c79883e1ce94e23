//===- Disassembler.h - LLVM's disassembler, made safe ----------*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_ISA_DISASSEMBLER_H
#define PTO_LIB_EMULATOR_ISA_DISASSEMBLER_H

#include "Chip.h"

#include "llvm/Support/Error.h"

#include <array>
#include <memory>
#include <optional>
#include <string>

namespace mlir::pto::emu {

/// The longest instruction, or a shorter one and what follows it.
using Encoding = std::array<uint32_t, 4>;

/// Prints machine code as assembly. LLVM 22 crashes on some invalid encodings
/// and refuses some valid ones; this class takes any bytes.
class Disassembler {
public:
  struct Line {
    std::string text;
    unsigned size;
  };

  static llvm::Expected<std::unique_ptr<Disassembler>> create(const Chip &chip);
  virtual ~Disassembler() = default;

  /// Returns nothing if `words` start with no instruction.
  virtual std::optional<Line> print(Encoding words) = 0;
};

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_ISA_DISASSEMBLER_H
