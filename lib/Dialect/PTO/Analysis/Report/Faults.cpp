//===- Faults.cpp - Words the errors, with their paths and mends ----------===//

#include "../Witness/Causes.h"
#include "Precondition.h"
#include "Report.h"
#include "Spelling.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::pto::ordering {

using Kind = FaultKind;
using llvm::formatv;

namespace {

class FaultReporter {
public:
  FaultReporter(AnalyzedProgram &program, const Witness &witness)
      : program(program), witness(witness) {}

  void report(const Cause &cause, ArrayRef<Cube> faulty);

private:
  std::string describe() const;
  void noteRaceMend(Diagnostic &diagnostic, bool isWaitMissing) const;
  void noteFlagMend(Diagnostic &diagnostic) const;
  Node *findLastUse() const;

  AnalyzedProgram &program;
  const Witness &witness;
};

} // namespace

/// The nodes around `node`, outermost first, each with its child on the way.
static SmallVector<std::pair<Node *, Node *>> getAncestors(Node *node) {
  SmallVector<std::pair<Node *, Node *>> ancestors;
  for (; !isa<KernelNode>(node->getParent()); node = node->getParent())
    ancestors.push_back({node->getParent(), node});
  std::reverse(ancestors.begin(), ancestors.end());
  return ancestors;
}

static LoopNode *getCarryingLoop(const Witness &witness) {
  size_t depth = 0;
  for (auto [ancestor, child] : getAncestors(witness.at.node)) {
    auto *loop = dyn_cast<LoopNode>(ancestor);
    if (!loop || !witness.earlier.node || !loop->contains(witness.earlier.node))
      continue;
    if (witness.at.trips[depth] != witness.earlier.trips[depth])
      return loop;
    ++depth;
  }
  return nullptr;
}

/// The last node of the kernel that acts on the witness's flag.
Node *FaultReporter::findLastUse() const {
  Node *last = witness.at.node;
  for (FlagId id = 0; id < program.flags.size(); ++id)
    if (confirms(program, witness, {witness.kind, last, {}, id}))
      for (FlagNode *user : program.flagNodes[id])
        if (user->kernel == last->kernel && user->begin > last->begin)
          last = user;
  return last;
}

std::string FaultReporter::describe() const {
  std::string flag = spellFlag(witness.flag);
  switch (witness.kind) {
  case Kind::Race:
    return formatv("{0} may {1} before {2} has {3} it",
                   spellOp(witness.at.node),
                   witness.use->isWrite ? "overwrite data" : "read data",
                   spellOp(witness.earlier.node),
                   witness.earlierUse->isWrite ? "written" : "read");
  case Kind::Deadlock:
    return formatv("{0} waits forever: nothing has set the flag {1}",
                   stringifyPipe(witness.flag.dst), flag);
  case Kind::DoubleSet:
    return formatv("the flag {0} is set again before it has been waited for",
                   flag);
  case Kind::Unpaired:
    return formatv("the flag {0} is still set when the kernel ends", flag);
  case Kind::BadId:
    return formatv("the event id is {0}, which the {1} profile does not have",
                   witness.flag.number,
                   stringifyTargetArch(witness.at.node->kernel->target));
  case Kind::TooManyIds:
    return formatv("more than {0} flags from {1} to {2} are set at once",
                   kNumHardwareIds, stringifyPipe(witness.flag.src),
                   stringifyPipe(witness.flag.dst));
  case Kind::Queue:
    break;
  }
  llvm_unreachable("not a fault within one core");
}

void notePath(AnalyzedProgram &program, const Witness &witness,
              Diagnostic &diagnostic) {
  LoopNode *carrying = getCarryingLoop(witness);
  size_t depth = 0;
  for (auto [ancestor, child] : getAncestors(witness.at.node)) {
    if (isa<LoopNode>(ancestor)) {
      Diagnostic &note = diagnostic.attachNote(getLocation(ancestor));
      note << "on " << spellTrip(witness.at.trips[depth]) << " of this loop";
      if (ancestor == carrying)
        note << ", with the earlier op on "
             << spellTrip(witness.earlier.trips[depth]);
      ++depth;
    } else if (auto *branch = dyn_cast<BranchNode>(ancestor)) {
      if (isa_and_nonnull<scf::IfOp>(branch->op))
        diagnostic.attachNote(getLocation(branch))
            << "in the " << (child->list == &branch->lists[0] ? "then" : "else")
            << " branch of this 'scf.if'";
    } else if (cast<ScopeNode>(ancestor)->function) {
      diagnostic.attachNote(getLocation(ancestor)) << "in this call";
    }
  }
  Node *skipped = witness.skipped;
  if (skipped && !skipped->contains(witness.at.node))
    diagnostic.attachNote(getLocation(skipped))
        << (isa<LoopNode>(skipped)   ? "this loop runs no trip"
            : witness.skippedThenArm ? "the then branch is not taken here"
                                     : "the else branch is not taken here")
        << ", which skips the synchronization in it";

  SmallVector<std::string> values;
  for (auto [input, value] : witness.inputs)
    values.push_back(spellInput(program.getInfo(input), value));
  if (!values.empty())
    diagnostic.attachNote(witness.at.node->kernel->op->getLoc())
        << "for example with " << llvm::join(values, ", ");
  constexpr size_t kMaxLoads = 4;
  for (auto [load, value] : ArrayRef(witness.loads).take_back(kMaxLoads))
    diagnostic.attachNote(getLocation(load))
        << "with " << value << " as the last value loaded here";
}

void noteRace(const AnalyzedProgram &program, const Witness &witness,
              Diagnostic &diagnostic) {
  Location producer = getLocation(witness.earlier.node);
  StringRef access = witness.earlierUse->isWrite ? "write" : "read";
  if (witness.earlier.core != witness.at.core)
    diagnostic.attachNote(producer) << "this is the other core's " << access;
  else
    diagnostic.attachNote(producer)
        << spellHazard(witness.earlierUse->isWrite, witness.use->isWrite)
        << ": this is the earlier " << access;
  AddressSpace space = program.buffers[witness.buffer].space;
  Value owner = program.buffers[witness.buffer].value;
  Diagnostic &note = diagnostic.attachNote(owner ? owner.getLoc() : producer);
  note << "both touch bytes " << llvm::divideFloorSigned(witness.bits.lo, 8)
       << " to " << llvm::divideFloorSigned(witness.bits.hi, 8) << " of ";
  if (auto argument = dyn_cast_or_null<BlockArgument>(owner))
    note << "arg" << argument.getArgNumber();
  else if (owner)
    note << "this " << stringifyAddressSpace(space) << " tile";
  else
    note << stringifyAddressSpace(space) << " memory";
}

void FaultReporter::noteRaceMend(Diagnostic &diagnostic,
                                 bool isWaitMissing) const {
  Pipe src = cast<IssueNode>(witness.earlier.node)->pipe;
  Pipe dst = cast<IssueNode>(witness.at.node)->pipe;
  if (witness.miss == Witness::Miss::NotAwaited) {
    Diagnostic &note = diagnostic.attachNote(getLocation(witness.missedFlag));
    if (isWaitMissing) {
      note << "this flag would order the two; add pto.wait_flag"
           << spellFlag(witness.flag) << " before the later op";
      return;
    }
    note << "this flag would order the two, but is waited for only after the "
            "later op";
  }
  if (witness.miss == Witness::Miss::SetTooEarly)
    diagnostic.attachNote(getLocation(witness.missedFlag))
        << "this flag is set before the earlier op, so waiting for it does not "
           "order the two";
  if (witness.miss == Witness::Miss::Reversed)
    diagnostic.attachNote(getLocation(witness.missedFlag))
        << "this flag has its pipes reversed: the edge must run from "
        << stringifyPipe(src) << " to " << stringifyPipe(dst);

  KernelNode *kernel = witness.at.node->kernel;
  int64_t id = findFreeId(program, kernel, src, dst);
  bool fits = kernel->target == TargetArch::CPU || id < kNumHardwareIds;
  std::string flag = spellFlag(src, dst, fits ? spellId(id) : "EVT_NEW");
  Diagnostic &note = diagnostic.attachNote(getLocation(witness.earlier.node));
  note << "add pto.set_flag" << flag << " after this op and pto.wait_flag"
       << flag << " before the later one";
  if (getCarryingLoop(witness))
    note << ", with one more set before the loop and one more wait after it";
  note << "; or run --pto-insert-sync";
}

void FaultReporter::noteFlagMend(Diagnostic &diagnostic) const {
  std::string flag = spellFlag(witness.flag);
  Node *earlier = witness.earlier.node;
  Node *outermost = hoistOutOfLoops({witness.at.node, witness.at.node}).first;
  bool isInLoop = outermost != witness.at.node;
  switch (witness.kind) {
  case Kind::Deadlock:
    if (earlier)
      diagnostic.attachNote(getLocation(earlier))
          << "this wait consumed the last set; each wait needs a pto.set_flag"
          << flag << " of its own";
    else
      diagnostic.attachNote(getLocation(outermost))
          << "add pto.set_flag" << flag << " before this "
          << (isInLoop ? "loop" : "wait");
    break;
  case Kind::DoubleSet:
    diagnostic.attachNote(getLocation(earlier))
        << "a flag holds one bit, and it was set here; put pto.wait_flag"
        << flag << " between the two sets, or give one of them another id";
    break;
  case Kind::Unpaired:
    outermost = hoistOutOfLoops({findLastUse(), nullptr}).first;
    diagnostic.attachNote(getLocation(outermost))
        << "add pto.wait_flag" << flag << " after this "
        << (isa<LoopNode>(outermost) ? "loop" : "op");
    break;
  case Kind::TooManyIds:
    diagnostic.attachNote()
        << "--pto-assign-event-ids merges flags until they fit";
    break;
  case Kind::BadId:
  case Kind::Race:
  case Kind::Queue:
    break;
  }
}

static void noteWrongPipe(Diagnostic &diagnostic,
                          const Cause::WrongPipe &wrong) {
  const FlagNode *node = wrong.node;
  Diagnostic &note = diagnostic.attachNote(getLocation(node));
  if (node->src == wrong.dst && node->dst == wrong.src)
    note << "this flag has its pipes reversed";
  else
    note << "this flag stands in the right place, but names the wrong pipe";
  note << ": the edge must run from " << stringifyPipe(wrong.src) << " to "
       << stringifyPipe(wrong.dst);
  if (wrong.numOps > 2)
    note << "; " << wrong.numOps << " sets and waits have that mistake";
}

void FaultReporter::report(const Cause &cause, ArrayRef<Cube> faulty) {
  KernelNode *kernel = witness.at.node->kernel;
  std::optional<Precondition> precondition =
      findPrecondition(program, kernel, getPaths(faulty));
  InFlightDiagnostic error = emitError(getLocation(witness.at.node))
                             << describe();
  if (precondition)
    error << ", when " << precondition->needed;
  error << " " << getTag(witness.kind);

  Diagnostic &diagnostic = *error.getUnderlyingDiagnostic();
  if (witness.kind == Kind::Race)
    noteRace(program, witness, diagnostic);
  notePath(program, witness, diagnostic);
  if (const Witness *other = cause.consequence)
    diagnostic.attachNote(getLocation(other->at.node))
        << "related: " << FaultReporter(program, *other).describe() << " "
        << getTag(other->kind);
  // The advice for a race already speaks of a flag that is reversed.
  if (cause.wrongPipe && cause.wrongPipe->node != witness.missedFlag)
    noteWrongPipe(diagnostic, *cause.wrongPipe);
  else if (witness.kind == Kind::Race)
    noteRaceMend(diagnostic, cause.consequence != nullptr);
  else
    noteFlagMend(diagnostic);
  if (size_t count = cause.alsoCured.size())
    diagnostic.attachNote(getLocation(cause.alsoCured[0]->at.node))
        << "the same mend cures "
        << (count == 1 ? "a fault here"
                       : formatv("{0} more faults, from here on", count).str());
  if (precondition)
    noteAssumption(kernel, *precondition, diagnostic);
}

void reportWitnesses(AnalyzedProgram &program, ArrayRef<Witness> witnesses,
                     ArrayRef<Alarm> alarms) {
  SmallVector<Cause, 0> causes = findCauses(program, witnesses);
  DenseMap<Operation *, SmallVector<const Alarm *, 1>> related;
  for (const Alarm &alarm : alarms)
    related[alarm.dependence ? alarm.node->op : nullptr].push_back(&alarm);
  constexpr size_t kMaxErrors = 100;
  for (const Cause &cause : ArrayRef(causes).take_front(kMaxErrors)) {
    const Witness *witness = cause.witness;
    Guard faulty;
    for (const Alarm *alarm :
         related[witness->kind == Kind::Race ? witness->at.node->op : nullptr])
      if (confirms(program, *witness, *alarm))
        program.logic.addAll(faulty, alarm->guard);
    FaultReporter(program, *witness).report(cause, faulty);
  }
  if (causes.size() > kMaxErrors) {
    const Witness &next = *causes[kMaxErrors].witness;
    emitError(getLocation(next.at.node))
        << "from here on, the kernel has " << causes.size() - kMaxErrors
        << " more faults, which are not shown " << getTag(next.kind);
  }
}

} // namespace mlir::pto::ordering
