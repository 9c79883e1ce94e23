//===- Checks.cpp - What a run checks of its launch -----------------------===//

#include "pto/Device/Checks.h"

#include "Support/Error.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace mlir::pto;

ArrayRef<Check> mlir::pto::getAllChecks() {
  using enum Check;
  static constexpr Check kChecks[] = {Assume,   BlockRace, NoAlias,
                                      Overflow, PackedF32, Uninitialised,
                                      ViewSize, WaitStates};
  return kChecks;
}

StringRef mlir::pto::getName(Check check) {
  switch (check) {
  case Check::Assume:
    return "assume";
  case Check::BlockRace:
    return "block-race";
  case Check::NoAlias:
    return "noalias";
  case Check::Overflow:
    return "overflow";
  case Check::PackedF32:
    return "packed-f32";
  case Check::Uninitialised:
    return "uninitialised";
  case Check::ViewSize:
    return "view-size";
  case Check::WaitStates:
    return "wait-states";
  }
  llvm_unreachable("unknown check");
}

Expected<Check> mlir::pto::parseCheck(StringRef name) {
  if (name == "uninitialized")
    return Check::Uninitialised;
  for (Check check : getAllChecks())
    if (name == getName(check))
      return check;
  return makeError("there is no check '{0}'; the checks are {1}", name,
                   join(map_range(getAllChecks(), getName), ", "));
}
