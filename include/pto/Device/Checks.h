//===- Checks.h - What a run checks of its launch ---------------*- C++ -*-===//

#ifndef PTO_DEVICE_CHECKS_H
#define PTO_DEVICE_CHECKS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>

namespace mlir::pto {

/// A check that is on unless a user turns it off by name.
enum class Check : uint8_t {
  Assume,
  BlockRace,
  NoAlias,
  Overflow,
  PackedF32,
  Uninitialised,
  ViewSize,
  WaitStates,
};

llvm::ArrayRef<Check> getAllChecks();

/// As in `block-race`.
llvm::StringRef getName(Check check);

/// The error lists the names.
llvm::Expected<Check> parseCheck(llvm::StringRef name);

class CheckSet {
public:
  bool contains(Check check) const { return bits & getBit(check); }
  void insert(Check check) { bits |= getBit(check); }

private:
  static uint32_t getBit(Check check) { return 1U << unsigned(check); }

  uint32_t bits = 0;
};

} // namespace mlir::pto

#endif // PTO_DEVICE_CHECKS_H
