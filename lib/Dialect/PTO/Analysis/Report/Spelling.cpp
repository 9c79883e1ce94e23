//===- Spelling.cpp - What diagnostics call things ------------------------===//

#include "Spelling.h"

#include "llvm/Support/FormatVariadic.h"

#include <set>

namespace mlir::pto::ordering {

using Kind = FaultKind;
using llvm::formatv;

std::string spellFlag(Pipe src, Pipe dst, const Twine &id) {
  return formatv("[\"{0}\", \"{1}\", \"{2}\"]", stringifyPipe(src),
                 stringifyPipe(dst), id.str());
}

std::string spellId(int64_t number) {
  return "EVENT_ID" + std::to_string(number);
}

std::string spellFlag(const ConcreteFlag &flag) {
  return spellFlag(flag.src, flag.dst,
                   flag.name.empty() ? spellId(flag.number) : flag.name.str());
}

std::string spellOp(const Node *node) {
  return formatv("'{0}' on {1}", node->op->getName().getStringRef(),
                 stringifyPipe(cast<IssueNode>(node)->pipe));
}

std::string spellInput(const SymbolInfo &input, int64_t value) {
  auto type = dyn_cast_or_null<FloatType>(input.type);
  if (!type)
    return formatv("{0} = {1}", input.name, value);
  SmallString<16> digits;
  APFloat(type.getFloatSemantics(),
          APInt(type.getWidth(), value, /*isSigned=*/true))
      .toString(digits);
  return formatv("{0} = {1}", input.name, digits);
}

std::string spellTrip(int64_t trip) {
  static const char *const ordinals[] = {"first", "second", "third", "fourth"};
  return trip < 4 ? formatv("the {0} trip", ordinals[trip]).str()
                  : formatv("trip {0}", trip + 1).str();
}

StringRef getTag(Kind kind) {
  switch (kind) {
  case Kind::Race:
    return "[sync-race]";
  case Kind::Deadlock:
    return "[sync-deadlock]";
  case Kind::DoubleSet:
    return "[sync-double-set]";
  case Kind::Unpaired:
    return "[sync-unpaired]";
  case Kind::BadId:
  case Kind::TooManyIds:
    return "[sync-profile]";
  case Kind::Queue:
    break;
  }
  llvm_unreachable("not a fault within one core");
}

StringRef spellHazard(bool earlierWrites, bool laterWrites) {
  return !laterWrites    ? "read after write"
         : earlierWrites ? "write after write"
                         : "write after read";
}

Location getLocation(const Node *node) {
  while (!node->op)
    node = node->getParent();
  return node->op->getLoc();
}

int64_t findFreeId(const AnalyzedProgram &program, const KernelNode *kernel,
                   Pipe src, Pipe dst) {
  std::set<int64_t> used;
  for (auto [flag, users] : llvm::zip(program.flags, program.flagNodes))
    if (flag.src == src && flag.dst == dst && flag.number &&
        llvm::any_of(users,
                     [&](FlagNode *user) { return user->kernel == kernel; }))
      used.insert(*flag.number);
  int64_t id = 0;
  while (used.contains(id))
    ++id;
  return id;
}

} // namespace mlir::pto::ordering
