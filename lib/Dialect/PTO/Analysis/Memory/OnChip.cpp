//===- OnChip.cpp - The capacity and alignment of on-chip buffers ---------===//

#include "MemoryChecks.h"
#include "mlir/IR/Matchers.h"
#include "pto/Dialect/PTO/IR/HandleInterface.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::pto::ordering {

using llvm::formatv;

static constexpr int64_t kAlignment = 32;
static constexpr StringLiteral kCapacityTag = "memory-capacity";
static constexpr StringLiteral kAlignmentTag = "memory-alignment";
/// A bound past this comes from the type of an argument, not from the kernel.
static constexpr int64_t kUnbounded = 1 << 30;
static constexpr size_t kMaxCases = 64;

/// In bytes. Null where it is not known.
static std::optional<int64_t> getCapacity(TargetArch target,
                                          AddressSpace space) {
  constexpr int64_t kKiB = 1024;
  bool isA5 = target == TargetArch::A5;
  switch (space) {
  case AddressSpace::Vec:
    return (isA5 ? 256 : 192) * kKiB;
  case AddressSpace::Mat:
    return 512 * kKiB;
  case AddressSpace::Left:
  case AddressSpace::Right:
    return 64 * kKiB;
  case AddressSpace::Acc:
    return (isA5 ? 256 : 128) * kKiB;
  default:
    return std::nullopt;
  }
}

static std::string spellCapacity(TargetArch target, AddressSpace space) {
  int64_t bytes = *getCapacity(target, space);
  return formatv("the {0} buffer of {1} has {2} bytes ({3} KiB)",
                 stringifyAddressSpace(space), stringifyTargetArch(target),
                 bytes, bytes / 1024);
}

static TileType getTileType(Value value) {
  auto ring = dyn_cast<MultiTileType>(value.getType());
  return ring ? ring.getTileType() : cast<TileType>(value.getType());
}

static int64_t getNumSlots(Value value) {
  auto ring = dyn_cast<MultiTileType>(value.getType());
  return ring ? ring.getCount() : 1;
}

static int64_t getBytes(Value value) {
  return getNumSlots(value) * getTileType(value).getSizeInBytes();
}

//===----------------------------------------------------------------------===//
// Addresses
//===----------------------------------------------------------------------===//

namespace {

/// Some bytes of a buffer that an op names.
struct Placement {
  Operation *op;
  /// As in "this tile".
  StringRef subject;
  TargetArch target;
  AddressSpace space;

  void reportMisaligned(MemoryReporter &reporter, bool isCertain,
                        std::optional<int64_t> start) const;
  void reportOutside(MemoryReporter &reporter, bool isCertain,
                     std::optional<int64_t> byte) const;
};

} // namespace

void Placement::reportMisaligned(MemoryReporter &reporter, bool isCertain,
                                 std::optional<int64_t> start) const {
  std::string where = start ? formatv("at byte {0}", *start).str() : "anywhere";
  reporter.report(
      op, kAlignmentTag, isCertain,
      formatv("{0} {1} {2}, but must start at a multiple of {3} bytes", subject,
              isCertain ? "starts" : "may start", where, kAlignment));
}

void Placement::reportOutside(MemoryReporter &reporter, bool isCertain,
                              std::optional<int64_t> byte) const {
  std::string where = byte ? formatv("byte {0}", *byte).str() : "any byte";
  reporter.report(op, kCapacityTag, isCertain,
                  formatv("{0} {1} {2}, but {3}", subject,
                          isCertain ? "reaches" : "may reach", where,
                          spellCapacity(target, space)));
}

void checkAllocationOp(Operation *op, TargetArch target,
                       MemoryReporter &reporter) {
  auto handleOp = dyn_cast<HandleOpInterface>(op);
  if (!handleOp || target == TargetArch::CPU)
    return;
  HandleDefinition definition = handleOp.getHandleDefinition();
  auto *allocation = std::get_if<handle::Allocation>(&definition);
  if (!allocation)
    return;
  Value value = op->getResult(0);
  TileType type = getTileType(value);
  Placement placement = {op, getNumSlots(value) > 1 ? "this ring" : "this tile",
                         target, type.getSpace()};
  // A tile that is too large at address 0 is so anywhere.
  int64_t start = 0;
  if (APInt number; allocation->address &&
                    matchPattern(allocation->address, m_ConstantInt(&number)))
    start = number.getSExtValue();

  if (start % kAlignment) {
    placement.reportMisaligned(reporter, /*isCertain=*/true, start);
  } else if (allocation->address && getNumSlots(value) > 1 &&
             type.getSizeInBytes() % kAlignment) {
    Placement{op, "the second slot of this ring"}.reportMisaligned(
        reporter, /*isCertain=*/true, start + type.getSizeInBytes());
  }
  std::optional<int64_t> capacity = getCapacity(target, placement.space);
  if (capacity && (start < 0 || start > *capacity - getBytes(value)))
    placement.reportOutside(
        reporter, /*isCertain=*/true,
        start < 0 || start > kUnbounded ? start : start + getBytes(value) - 1);
}

namespace {

class OnChipChecker {
public:
  OnChipChecker(AnalyzedProgram &program, KernelNode *kernel,
                MemoryReporter &reporter)
      : program(program), logic(program.logic), kernel(kernel),
        reporter(reporter) {}

  void checkAllocation(const Allocation &allocation);
  void checkPointerAccess(const Touch &touch);
  void checkLiveTiles(AddressSpace space);

private:
  /// A way for an address to be wrong.
  struct Violation {
    /// The kernel alone decides it, whatever the arguments and the data.
    bool isCertain;
    std::optional<int64_t> address;
  };
  using Condition = function_ref<Expr(Expr address)>;

  std::optional<Violation> findViolation(Expr address, ArrayRef<Cube> guard,
                                         ArrayRef<Expr> given,
                                         Condition isWrong);
  void checkAlignment(const Placement &placement, Expr start,
                      ArrayRef<Cube> guard, ArrayRef<Expr> given = {});
  void checkCapacity(const Placement &placement, Expr first, Expr last,
                     ArrayRef<Cube> guard, ArrayRef<Expr> given = {});

  AnalyzedProgram &program;
  Logic &logic;
  KernelNode *kernel;
  MemoryReporter &reporter;
};

} // namespace

/// Looks for values under which `isWrong(address)` is at least 0.
std::optional<OnChipChecker::Violation>
OnChipChecker::findViolation(Expr address, ArrayRef<Cube> guard,
                             ArrayRef<Expr> given, Condition isWrong) {
  auto hasFewValues = [](const Atom *symbol) {
    return !symbol->values.empty();
  };
  std::optional<Violation> found;
  for (const Case &each :
       logic.split(address, kMaxCases, hasFewValues)
           .value_or(SmallVector<Case>{{logic.getTrue(), {address}}})) {
    Expr value = each.values[0], wrong = isWrong(value);
    for (Cube cube : logic.meet(guard, each.guard)) {
      Constraints constraints(given);
      constraints.push_back(wrong);
      Logic::appendConstraints(cube, constraints);
      if (!maySatisfy(constraints, logic.budget) || logic.budget.isExhausted())
        continue;
      std::optional<Model> model = findModel(constraints, logic.budget);
      if (!model) {
        found = found.value_or(Violation{false, std::nullopt});
        continue;
      }
      bool isFollowed =
          llvm::all_of(wrong.getSymbols(), [&](const Atom *symbol) {
            SymbolInfo::Kind kind = program.getInfo(symbol).kind;
            return kind == SymbolInfo::Kind::Trip ||
                   kind == SymbolInfo::Kind::Input;
          });
      bool isOpen = wrong.getRange().hi > kUnbounded ||
                    (wrong.getSymbols().size() &&
                     llvm::all_of(wrong.getSymbols(),
                                  [&](const Atom *symbol) {
                                    return program.getInfo(symbol).argument &&
                                           symbol->range.hi > kUnbounded;
                                  }) &&
                     value.getRange().hi > kUnbounded);
      found = {isFollowed && !isOpen, value.evaluate([&](const Atom *symbol) {
                 return model->lookup(symbol->parameter);
               })};
      if (found->isCertain)
        return found;
    }
  }
  return found;
}

void OnChipChecker::checkAlignment(const Placement &placement, Expr start,
                                   ArrayRef<Cube> guard, ArrayRef<Expr> given) {
  if (floorMod(start, kAlignment).is(0))
    return;
  if (auto found = findViolation(start, guard, given, [](Expr address) {
        return floorMod(address, kAlignment) - 1;
      }))
    placement.reportMisaligned(reporter, found->isCertain, found->address);
}

void OnChipChecker::checkCapacity(const Placement &placement, Expr first,
                                  Expr last, ArrayRef<Cube> guard,
                                  ArrayRef<Expr> given) {
  std::optional<int64_t> capacity =
      getCapacity(placement.target, placement.space);
  if (!capacity || (first.getRange().lo >= 0 && last.getRange().hi < *capacity))
    return;
  auto found = findViolation(last, guard, given,
                             [&](Expr address) { return address - *capacity; });
  if (!found)
    found = findViolation(first, guard, given,
                          [](Expr address) { return -address - 1; });
  if (found)
    placement.reportOutside(reporter, found->isCertain, found->address);
}

void OnChipChecker::checkAllocation(const Allocation &allocation) {
  Value value = allocation.value;
  Placement placement = {value.getDefiningOp(),
                         getNumSlots(value) > 1 ? "this ring" : "this tile",
                         kernel->target, getTileType(value).getSpace()};
  Guard guard = program.getReached(*allocation.list);
  Expr start = program.resolve(allocation.address);
  checkAlignment(placement, start, guard);
  checkCapacity(placement, start, start + (getBytes(value) - 1), guard);
}

void OnChipChecker::checkPointerAccess(const Touch &touch) {
  AddressSpace space = program.buffers[touch.buffer].space;
  if (space == AddressSpace::GM || touch.wholeTile)
    return;
  Placement placement = {touch.node->op, "this access", kernel->target, space};
  Guard guard = logic.meet(touch.node->reached, touch.guard);
  Constraints isNotEmpty;
  for (const Span &span : touch.footprint.spans)
    isNotEmpty.push_back(span.end - span.start - 1);
  auto [first, last] = getEnds(touch.footprint);
  // A buffer of its own is aligned, but where it lies is not known.
  if (touch.getIssue()->opKind == PipeOpKind::Copy)
    checkAlignment(placement, floorDiv(touch.footprint.offset, 8), guard,
                   isNotEmpty);
  if (!program.buffers[touch.buffer].value)
    checkCapacity(placement, floorDiv(first, 8), floorDiv(last, 8), guard,
                  isNotEmpty);
}

//===----------------------------------------------------------------------===//
// Tiles with no address
//===----------------------------------------------------------------------===//

/// A tile is live at each access, and from a write to the reads that follow it.
/// No placement can let tiles that are live together share bytes.
void OnChipChecker::checkLiveTiles(AddressSpace space) {
  struct Change {
    Position position;
    int delta;
    unsigned buffer;
    Node *node;
  };
  std::vector<Change> changes;
  DenseMap<unsigned, Node *> lastWrites;
  for (const Touch &touch : program.touches) {
    AddressSpace ownSpace = program.buffers[touch.buffer].space;
    Value owner = program.buffers[touch.buffer].value;
    Node *node = touch.node;
    if (node->kernel != kernel || !isa<IssueNode>(node) || ownSpace != space ||
        !owner || !isa<TileType, MultiTileType>(owner.getType()))
      continue;
    Node *from = node, *to = node;
    if (touch.isWrite()) {
      lastWrites[touch.buffer] = node;
    } else if (Node *write = lastWrites.lookup(touch.buffer)) {
      from = write;
      while (to->getLoop() && !to->getLoop()->contains(write))
        to = to->getLoop();
    }
    changes.push_back({from->begin, 1, touch.buffer, from});
    changes.push_back({to->end + 1, -1, touch.buffer, to});
  }
  llvm::sort(changes, [](const Change &a, const Change &b) {
    return std::pair(a.position, a.buffer) < std::pair(b.position, b.buffer);
  });

  std::map<unsigned, int> live;
  int64_t bytes = 0;
  auto getSize = [&](unsigned buffer) {
    return getBytes(program.buffers[buffer].value);
  };
  for (auto [position, delta, buffer, node] : changes) {
    int count = live[buffer] += delta;
    if (count == (delta > 0))
      bytes += delta * int64_t(llvm::alignTo(getSize(buffer), kAlignment));
    if (count == 0)
      live.erase(buffer);
    // A single allocation has been reported by itself.
    if (bytes <= *getCapacity(kernel->target, space) ||
        llvm::any_of(live, [&](auto each) {
          return getSize(each.first) > *getCapacity(kernel->target, space);
        }))
      continue;
    if (auto diagnostic = reporter.report(
            node->op, kCapacityTag, /*isCertain=*/true,
            formatv("the tiles that are live here take {0} bytes, but {1}",
                    bytes, spellCapacity(kernel->target, space))))
      for (unsigned each : llvm::make_first_range(live))
        diagnostic->attachNote(program.buffers[each].value.getLoc())
            << "this takes " << getSize(each) << " bytes";
    return;
  }
}

void checkOnChipMemory(AnalyzedProgram &program, KernelNode *kernel,
                       MemoryReporter &reporter) {
  OnChipChecker checker(program, kernel, reporter);
  for (const Allocation &allocation : program.allocations)
    if (allocation.list->owner->kernel == kernel)
      checker.checkAllocation(allocation);
  for (const Touch &touch : program.touches)
    if (touch.node->kernel == kernel && isa<IssueNode>(touch.node))
      checker.checkPointerAccess(touch);
  for (unsigned index = 0; index <= getMaxEnumValForAddressSpace(); ++index)
    if (getCapacity(kernel->target, AddressSpace(index)))
      checker.checkLiveTiles(AddressSpace(index));
}

} // namespace mlir::pto::ordering
