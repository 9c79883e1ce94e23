//===- Profile.cpp - Whether a program fits its target's pipes and ids ----===//

#include "Report.h"
#include "Spelling.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

namespace mlir::pto::ordering {

static void reportMissingPipe(Node *node, Pipe pipe) {
  SmallVector<StringRef> names;
  for (unsigned index = 0; index < kNumPipes; ++index)
    if (getPipes(node->kernel->target, node->core) >> index & 1)
      names.push_back(stringifyPipe(Pipe(index)));
  InFlightDiagnostic error = emitError(node->op->getLoc());
  error << (node->core == Core::Cube ? "cube" : "vector") << " code on "
        << stringifyTargetArch(node->kernel->target) << " has no "
        << stringifyPipe(pipe) << " [sync-profile]";
  error.attachNote()
      << "its pipes are " << llvm::join(names, ", ")
      << "; cube and vector work go in separate sections or functions";
}

static void reportLargeId(const AnalyzedProgram &program, FlagNode *node,
                          int64_t id) {
  InFlightDiagnostic error = emitError(node->op->getLoc());
  error << stringifyTargetArch(node->kernel->target) << " has event ids 0 to "
        << kNumHardwareIds - 1 << ", but this is " << id << " [sync-profile]";
  Diagnostic &note = error.attachNote();
  if (int64_t free = findFreeId(program, node->kernel, node->src, node->dst);
      free < kNumHardwareIds)
    note << spellId(free) << " is free from " << stringifyPipe(node->src)
         << " to " << stringifyPipe(node->dst) << "; use it, or ";
  note << "run --pto-assign-event-ids";
}

LogicalResult checkProfile(AnalyzedProgram &program, KernelNode *kernel,
                           bool ids) {
  std::set<std::pair<Core, Pipe>> missingPipes;
  std::set<std::tuple<Pipe, Pipe, int64_t>> badFlags;
  auto hasPipe = [&](Node *node, Pipe pipe) {
    if (pipe == Pipe::ALL ||
        (getPipes(kernel->target, node->core) & getMask(pipe)))
      return true;
    if (missingPipes.insert({node->core, pipe}).second)
      reportMissingPipe(node, pipe);
    return false;
  };
  walk(kernel, [&](Node *node) {
    if (auto *issue = dyn_cast<IssueNode>(node))
      hasPipe(node, issue->pipe);
    if (auto *barrier = dyn_cast<BarrierNode>(node))
      hasPipe(node, barrier->pipe);
    auto *flag = dyn_cast<FlagNode>(node);
    if (!flag || !hasPipe(node, flag->src) || !hasPipe(node, flag->dst))
      return;
    int64_t id = flag->id ? flag->id.getConstant().value_or(0) : 0;
    if (flag->src == flag->dst) {
      if (badFlags.insert({flag->src, flag->dst, 0}).second)
        emitError(node->op->getLoc())
                .append("a flag cannot run from ", stringifyPipe(flag->src),
                        " to itself [sync-profile]")
                .attachNote()
            << "a pipe keeps its own order; pto.barrier <"
            << stringifyPipe(flag->src) << "> drains it";
    } else if (ids && kernel->target != TargetArch::CPU &&
               id >= kNumHardwareIds &&
               badFlags.insert({flag->src, flag->dst, id}).second) {
      reportLargeId(program, flag, id);
    }
  });
  return success(missingPipes.empty() && badFlags.empty());
}

} // namespace mlir::pto::ordering
