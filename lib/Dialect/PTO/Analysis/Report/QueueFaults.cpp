//===- QueueFaults.cpp - Words the faults of queues -----------------------===//

#include "Precondition.h"
#include "Report.h"
#include "Spelling.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

namespace mlir::pto::ordering {

using llvm::formatv;

static constexpr size_t kMaxErrors = 20;

static std::string spellCount(int64_t count, StringRef noun) {
  return formatv("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}

static StringRef spellCore(const KernelNode *kernel, CoreId core) {
  if (core == kCube)
    return "the cube core";
  if (kernel->pairing.getNumVectorCores() == 1)
    return "the vector core";
  return core == kFirstVector ? "vector core 0" : "vector core 1";
}

static StringRef getTag(QueueFault fault) {
  return getTag(fault == QueueFault::Deadlock       ? FaultKind::Deadlock
                : fault >= QueueFault::UseAfterFree ? FaultKind::Race
                                                    : FaultKind::Unpaired);
}

static std::string spellWait(const Node *node) {
  const auto *issue = cast<IssueNode>(node);
  return (issue->action == QueueAction::Pop ? "a tile in "
                                            : "a free slot in ") +
         issue->queue->name;
}

namespace {

class QueueReporter {
public:
  QueueReporter(AnalyzedProgram &program, const Witness &witness)
      : program(program), witness(witness), state(witness.state),
        kernel(witness.at.node->kernel),
        core(spellCore(kernel, witness.at.core)) {}

  void report(ArrayRef<Constraints> faulty);

private:
  std::string describe() const;
  void noteOtherEnd(Diagnostic &diagnostic) const;
  void noteCause(Diagnostic &diagnostic) const;
  bool produces() const {
    return (witness.at.core == kCube) ==
           (state.queue->getProducer() == KernelKind::Cube);
  }

  AnalyzedProgram &program;
  const Witness &witness;
  const Witness::QueueState &state;
  KernelNode *kernel;
  StringRef core;
};

} // namespace

std::string QueueReporter::describe() const {
  OperationName op = witness.at.node->op->getName();
  switch (witness.queueFault) {
  case QueueFault::NoSlotHeld:
    return formatv("{0} frees a slot of {1}, but holds none", core,
                   state.queue->name);
  case QueueFault::SlotHeld:
    return formatv("the slot of this pop from {0} is never freed",
                   state.queue->name);
  case QueueFault::TileLeft:
    return formatv("the tile of this push is still in {0} when the kernel ends",
                   state.queue->name);
  case QueueFault::Deadlock:
    return formatv("{0} waits forever for {1}", core,
                   spellWait(witness.at.node));
  case QueueFault::WrongShape:
    return formatv("this pop meets a tile of another shape or type in {0}",
                   state.queue->name);
  case QueueFault::UseAfterFree:
    return formatv("'{0}' uses a slot of {1} that has been freed", op,
                   state.queue->name);
  case QueueFault::Race:
    return formatv("no queue orders '{0}' on {1} and '{2}' on {3}, which touch "
                   "the same bytes",
                   op, core, witness.earlier.node->op->getName(),
                   spellCore(kernel, witness.earlier.core));
  case QueueFault::None:
    break;
  }
  llvm_unreachable("not a fault of a queue");
}

void QueueReporter::noteOtherEnd(Diagnostic &diagnostic) const {
  const Queue &queue = *state.queue;
  ArrayRef<QueueOpInterface> uses = produces() ? queue.pops : queue.pushes;
  Operation *end = state.peerNode  ? state.peerNode->op
                   : !uses.empty() ? &*QueueOpInterface(uses.front())
                   : produces()    ? queue.consumerOpening
                                   : queue.producerOpening;
  StringRef peer = spellCore(kernel, state.peer);
  diagnostic.attachNote(end->getLoc())
      << formatv("the other end of the queue: by then {0} has pushed {1}, and "
                 "{2} has popped {3} and freed {4}",
                 produces() ? core : peer, spellCount(state.numPushes, "tile"),
                 produces() ? peer : core, state.numPops, state.numFrees)
             .str();
}

void QueueReporter::noteCause(Diagnostic &diagnostic) const {
  Node *earlier = witness.earlier.node;
  if (witness.queueFault == QueueFault::Deadlock) {
    StringRef peer = spellCore(kernel, state.peer);
    if (produces())
      diagnostic.attachNote(state.queue->producerOpening->getLoc())
          << "the queue has " << spellCount(state.queue->depth, "slot");
    if (earlier)
      diagnostic.attachNote(getLocation(earlier))
          << peer << " waits here for " << spellWait(earlier);
    else
      diagnostic.attachNote() << peer << " has ended";
  } else if (witness.queueFault == QueueFault::WrongShape) {
    diagnostic.attachNote(getLocation(earlier)) << "that tile is pushed here";
  } else if (witness.queueFault == QueueFault::UseAfterFree) {
    diagnostic.attachNote(getLocation(program.buffers[witness.buffer].pop))
        << "the slot is popped here";
    diagnostic.attachNote(getLocation(earlier))
        << "and freed here; free it after its last use";
  }
}

void QueueReporter::report(ArrayRef<Constraints> faulty) {
  std::optional<Precondition> precondition =
      findPrecondition(program, kernel, faulty, /*mayBeLowerBound=*/true);
  InFlightDiagnostic error = emitError(getLocation(witness.at.node))
                             << describe();
  if (precondition)
    error << ", when " << precondition->needed;
  error << " " << getTag(witness.queueFault);

  Diagnostic &diagnostic = *error.getUnderlyingDiagnostic();
  if (witness.queueFault == QueueFault::Race) {
    noteRace(program, witness, diagnostic);
  } else {
    noteOtherEnd(diagnostic);
    noteCause(diagnostic);
  }
  notePath(program, witness, diagnostic);
  if (precondition)
    noteAssumption(kernel, *precondition, diagnostic);
}

void reportQueueWitnesses(AnalyzedProgram &program, ArrayRef<Witness> witnesses,
                          ArrayRef<Alarm> alarms) {
  SmallVector<const Witness *> sorted;
  for (const Witness &witness : witnesses)
    if (witness.kind == FaultKind::Queue)
      sorted.push_back(&witness);
  llvm::sort(sorted, [](const Witness *a, const Witness *b) {
    return std::pair(a->queueFault, a) < std::pair(b->queueFault, b);
  });
  // Wrong counts show at other ops for other arguments, and a race at either
  // of its ends.
  std::set<std::tuple<QueueFault, const void *, const void *>> reported;
  for (const Witness *witness : sorted) {
    QueueFault fault = witness->queueFault;
    const void *first = witness->at.node->op, *second = nullptr;
    if (fault == QueueFault::Race)
      std::tie(first, second) =
          std::minmax<const void *>({first, witness->earlier.node->op});
    else if (fault == QueueFault::UseAfterFree)
      first = witness->earlier.node->op;
    else if (fault != QueueFault::WrongShape)
      first = witness->state.queue;
    if (reported.size() == kMaxErrors ||
        !reported.insert({fault, first, second}).second)
      continue;

    // The doubts about a race are only examples.
    SmallVector<Constraints> faulty;
    for (const Alarm &alarm : alarms)
      if (alarm.queueFault == fault && fault != QueueFault::Race)
        for (const Doubt &doubt : alarm.doubts)
          faulty.push_back(doubt.condition);
    QueueReporter(program, *witness).report(faulty);
  }
}

void describeQueueDoubt(const Alarm &alarm, InFlightDiagnostic &diagnostic) {
  const auto *node = cast<IssueNode>(alarm.node);
  switch (alarm.queueFault) {
  case QueueFault::NoSlotHeld:
    diagnostic << "a slot of " << node->queue->name << " is held at this free";
    break;
  case QueueFault::SlotHeld:
    diagnostic << "each slot of " << node->queue->name << " is freed";
    break;
  case QueueFault::TileLeft:
    diagnostic << "each tile in " << node->queue->name << " is popped";
    break;
  case QueueFault::Deadlock:
    diagnostic << "this op always gets " << spellWait(node);
    break;
  case QueueFault::WrongShape:
    diagnostic << "this pop always meets a tile of its shape and type";
    break;
  case QueueFault::UseAfterFree:
    diagnostic << "the slot that this op uses is still held";
    break;
  case QueueFault::Race:
    diagnostic << "a queue orders '" << node->op->getName() << "' and '"
               << alarm.other->node->op->getName()
               << "' on another core, or that they share no bytes";
    diagnostic.attachNote(getLocation(alarm.other->node))
        << "this is the access of "
        << (alarm.other->node->core == Core::Cube ? "the cube core"
                                                  : "the other vector core");
    break;
  case QueueFault::None:
    llvm_unreachable("not a fault of a queue");
  }
}

} // namespace mlir::pto::ordering
