//===- WaitStates.cpp - The wait states that LLVM leaves out --------------===//
//
// LLVM knows how far apart most instructions must be, but measures badly:
//
// - It enters each block once, so a second and shorter way back goes unseen. It
//   also counts branches that the path does not run. We found no report.
// - It stops at the nearest MFMA, which can hide a slower one. No report
// either.
// - It looks back 19 instructions, and gfx950 needs 20 (222040).
//
// So we find the shortest path between each pair of instructions, and ask LLVM
// about the pair alone. Three rules that it lacks are added here.
//
//===----------------------------------------------------------------------===//

#include "MachineCode.h"
#include "Workarounds.h"

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/ScheduleHazardRecognizer.h"
#include "llvm/CodeGen/TargetSchedule.h"

#include <bitset>

using namespace llvm;
using namespace mlir::pto::amdgpu;

/// The most that any pair needs: 16 passes of an MFMA, and 4 more.
static constexpr int kMaxWaitStates = 20;
/// The most after any other instruction.
static constexpr int kMaxWithoutMfma = 5;

namespace {
/// What the search asks of each instruction many times.
struct Summary {
  enum Kind : uint8_t { Other, Mfma, VectorAlu, ScalarMemory, VectorMemory };

  MachineInstr *inst;
  Kind kind;
  /// How many it provides.
  int waitStates;
  /// Hashes of the register units that it writes, and of all that it names.
  std::bitset<512> written, named;
};

class WaitStateInserter {
public:
  explicit WaitStateInserter(MachineFunction &function);
  ~WaitStateInserter() { function.deleteMachineBasicBlock(scratch); }

  bool run();

private:
  Summary summarize(MachineInstr &inst) const;
  /// What is lacking before `later`, which follows the instructions `before`.
  int getMissing(const Summary &later, ArrayRef<Summary> before);
  int getRequired(const Summary &earlier, const Summary &later);
  int askLLVM(const MachineInstr &earlier, const MachineInstr &later);
  bool conflict(const Summary &earlier, const Summary &later) const;
  bool breaksReplay(const Summary &later, ArrayRef<Summary> before) const;
  void insertNops(MachineInstr &before, int waitStates,
                  std::vector<Summary> &summaries) const;

  MachineFunction &function;
  const TargetInstrInfo &info;
  const TargetRegisterInfo &registers;
  TargetSchedModel model;
  std::unique_ptr<ScheduleHazardRecognizer> recognizer;
  /// Holds the pair that LLVM is asked about. It is not part of the function.
  MachineBasicBlock *scratch;
  unsigned nop;
  /// By the number of the block.
  std::vector<std::vector<Summary>> blocks;
};
} // namespace

WaitStateInserter::WaitStateInserter(MachineFunction &function)
    : function(function), info(*function.getSubtarget().getInstrInfo()),
      registers(*function.getSubtarget().getRegisterInfo()),
      recognizer(info.CreateTargetPostRAHazardRecognizer(function)),
      scratch(function.CreateMachineBasicBlock()),
      blocks(function.getNumBlockIDs()) {
  static const unsigned kNop = findOpcode(info, "S_NOP");
  nop = kNop;
  model.init(&function.getSubtarget());
  for (MachineBasicBlock &block : function)
    for (MachineInstr &inst : block.instrs())
      if (!inst.isBundle() && !inst.isMetaInstruction())
        blocks[block.getNumber()].push_back(summarize(inst));
}

Summary WaitStateInserter::summarize(MachineInstr &inst) const {
  StringRef name = getOpcodeName(inst);
  Summary::Kind kind = Summary::Other;
  if (name.starts_with("V_"))
    kind = name.starts_with("V_MFMA") || name.starts_with("V_SMFMAC")
               ? Summary::Mfma
               : Summary::VectorAlu;
  else if (inst.mayLoadOrStore() && name.contains("_DWORD") &&
           name.starts_with("S_"))
    kind = Summary::ScalarMemory;
  else if (is_contained({"BUFFER", "GLOBAL", "FLAT", "SCRATCH"},
                        name.split('_').first))
    kind = Summary::VectorMemory;

  if (inst.getOpcode() == nop)
    return {&inst, kind, int(inst.getOperand(0).getImm()) + 1};
  // Of a block's two branches, a path may run only the first.
  const MachineInstr *previous = inst.getPrevNode();
  bool mayNotRun = inst.isBranch() && previous && previous->isBranch();
  Summary summary = {&inst, kind,
                     !mayNotRun && !inst.isInlineAsm() &&
                         info.getInstSizeInBytes(inst)};
  for (const MachineOperand &operand : inst.operands()) {
    if (!operand.isReg() || !operand.getReg())
      continue;
    for (MCRegUnit unit : registers.regunits(operand.getReg())) {
      size_t hash = static_cast<size_t>(unit) % summary.named.size();
      summary.named.set(hash);
      if (operand.isDef())
        summary.written.set(hash);
    }
  }
  return summary;
}

/// Whether one of the two writes a register that the other names.
bool WaitStateInserter::conflict(const Summary &earlier,
                                 const Summary &later) const {
  auto writesFor = [&](const Summary &writer, const Summary &other) {
    if ((writer.written & other.named).none())
      return false;
    return any_of(writer.inst->all_defs(), [&](const MachineOperand &written) {
      return any_of(other.inst->operands(), [&](const MachineOperand &named) {
        return named.isReg() && named.getReg() &&
               registers.regsOverlap(written.getReg(), named.getReg());
      });
    });
  };
  return writesFor(earlier, later) || writesFor(later, earlier);
}

int WaitStateInserter::askLLVM(const MachineInstr &earlier,
                               const MachineInstr &later) {
  scratch->push_back(function.CloneMachineInstr(&earlier));
  scratch->push_back(function.CloneMachineInstr(&later));
  int required = recognizer->PreEmitNoops(&scratch->back());
  scratch->clear();
  return required;
}

/// The name of an MFMA, without what only says where its operands are.
static StringRef getMfmaName(const MachineInstr &inst) {
  StringRef name = getOpcodeName(inst);
  for (StringRef suffix : {"_e64", "_vgprcd", "_mac"})
    name.consume_back(suffix);
  return name;
}

int WaitStateInserter::getRequired(const Summary &earlier,
                                   const Summary &later) {
  const MachineInstr &first = *earlier.inst, &second = *later.inst;
  // Hardware registers are not operands.
  if (!conflict(earlier, later) &&
      !(first.hasUnmodeledSideEffects() && second.hasUnmodeledSideEffects()))
    return 0;
  int required = askLLVM(first, second);

  // Only the same opcode gets an accumulator forwarded (218363).
  if (earlier.kind == Summary::Mfma && later.kind == Summary::Mfma &&
      getMfmaName(first) != getMfmaName(second) &&
      second.readsRegister(first.getOperand(0).getReg(), &registers))
    required = std::max<int>(required, model.computeInstrLatency(&first) + 2);

  // A wide buffer store holds its data even if it has an SGPR offset (197267).
  StringRef name = getOpcodeName(first);
  if ((name.starts_with("BUFFER_STORE_DWORDX3") ||
       name.starts_with("BUFFER_STORE_DWORDX4")) &&
      (later.kind == Summary::VectorAlu || later.kind == Summary::Mfma) &&
      second.modifiesRegister(first.getOperand(0).getReg(), &registers))
    required = std::max(required, 1);
  return required;
}

int WaitStateInserter::getMissing(const Summary &later,
                                  ArrayRef<Summary> before) {
  int missing = 0;
  SmallDenseMap<MachineBasicBlock *, int> shortest;
  SmallVector<MachineBasicBlock *> worklist;
  auto walkBack = [&](MachineBasicBlock &block, ArrayRef<Summary> insts,
                      int distance, bool isOwnBlock) {
    for (const Summary &earlier : reverse(insts)) {
      // Within a block, LLVM errs only after MFMAs and stores.
      if (earlier.kind == Summary::Mfma ||
          (!isOwnBlock && distance < kMaxWithoutMfma) ||
          (distance == 0 && earlier.kind == Summary::VectorMemory))
        missing = std::max(missing, getRequired(earlier, later) - distance);
      distance += earlier.waitStates;
      if (distance >= kMaxWaitStates)
        return;
    }
    for (MachineBasicBlock *predecessor : block.predecessors()) {
      int &known = shortest.try_emplace(predecessor, INT_MAX).first->second;
      if (distance < known) {
        known = distance;
        worklist.push_back(predecessor);
      }
    }
  };
  walkBack(*later.inst->getParent(), before, 0, /*isOwnBlock=*/true);
  while (!worklist.empty()) {
    MachineBasicBlock *block = worklist.pop_back_val();
    walkBack(*block, blocks[block->getNumber()], shortest[block],
             /*isOwnBlock=*/false);
  }
  return missing;
}

/// After a page fault, a run of memory instructions of one kind may start over,
/// so none may write what another reads. LLVM sees only its end (220806).
bool WaitStateInserter::breaksReplay(const Summary &later,
                                     ArrayRef<Summary> before) const {
  if (later.kind != Summary::ScalarMemory &&
      later.kind != Summary::VectorMemory)
    return false;
  bool anyResult = false, conflicts = later.inst->mayStore();
  for (const Summary &earlier : reverse(before)) {
    if (earlier.kind != later.kind)
      break;
    anyResult |= earlier.inst->getNumExplicitDefs() > 0;
    conflicts = conflicts || conflict(earlier, later);
  }
  return anyResult && conflicts;
}

void WaitStateInserter::insertNops(MachineInstr &before, int waitStates,
                                   std::vector<Summary> &summaries) const {
  constexpr int kMostInOneNop = 16;
  for (; waitStates > 0; waitStates -= kMostInOneNop)
    summaries.push_back(
        summarize(*BuildMI(*before.getParent(), before, before.getDebugLoc(),
                           info.get(nop))
                       .addImm(std::min(waitStates, kMostInOneNop) - 1)));
}

bool WaitStateInserter::run() {
  bool changed = false;
  // A nop only lengthens paths, so one pass is enough.
  for (std::vector<Summary> &block : blocks) {
    std::vector<Summary> padded;
    for (const Summary &later : block) {
      int missing =
          std::max<int>(getMissing(later, padded), breaksReplay(later, padded));
      insertNops(*later.inst, missing, padded);
      padded.push_back(later);
    }
    changed |= padded.size() != block.size();
    block = std::move(padded);
  }
  return changed;
}

bool mlir::pto::amdgpu::completeWaitStates(MachineFunction &function) {
  return WaitStateInserter(function).run();
}
