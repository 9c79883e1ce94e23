//===- SharedLines.cpp - Scalar stores of two blocks in one cache line ----===//

#include "MemoryChecks.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::pto::ordering {

static constexpr int64_t kLineBytes = 64;

namespace {

/// Restates expressions for a second block of the same launch.
class OtherBlock {
public:
  explicit OtherBlock(AnalyzedProgram &program) : program(program) {}

  Expr operator()(Expr expr) {
    return expr.replace([&](const Atom *atom) { return getCopy(atom); });
  }

private:
  Expr getCopy(const Atom *atom);

  AnalyzedProgram &program;
  DenseMap<const Atom *, Expr> copies;
};

} // namespace

Expr OtherBlock::getCopy(const Atom *atom) {
  if (atom->kind != Atom::Kind::Symbol)
    return {};
  // Blocks share the launch, but not their place in it.
  if (program.getInfo(atom).kind == SymbolInfo::Kind::Input && !atom->below)
    return {};
  Expr &copy = copies[atom];
  if (!copy) {
    Atom &symbol = program.createSymbol({SymbolInfo::Kind::Past}, atom->range);
    symbol.below = atom->below;
    copy = symbol.self;
  }
  return copy;
}

/// The lines that an access may touch, if the array starts on one.
static void requireInLine(const Footprint &footprint, Expr line,
                          Constraints &constraints) {
  auto [first, last] = getEnds(footprint);
  Expr start = line * (8 * kLineBytes);
  constraints.append({last - start, start + (8 * kLineBytes - 1) - first});
}

void checkSharedLines(AnalyzedProgram &program, KernelNode *kernel,
                      MemoryReporter &reporter) {
  // A kernel that never asks which block it is, is meant for one.
  Expr block = kernel->blockIndex;
  if (!block || block.getConstant())
    return;
  SmallVector<const Touch *> stores;
  for (const Touch &touch : program.touches)
    if (touch.node->kernel == kernel && touch.isWrite() &&
        touch.getIssue()->pipe == Pipe::S &&
        program.buffers[touch.buffer].space == AddressSpace::GM)
      stores.push_back(&touch);

  Logic &logic = program.logic;
  OtherBlock other(program);
  Expr line = program.createSymbol({SymbolInfo::Kind::Data}).self;
  auto describe = [&](const Touch *store) {
    SmallVector<Constraints> ways;
    for (Cube cube : logic.meet(store->node->reached, store->guard)) {
      Logic::appendConstraints(cube, ways.emplace_back());
      requireInLine(store->footprint, line, ways.back());
    }
    return ways;
  };
  auto mayShare = [&](const Touch *a, const Touch *b) {
    for (const Constraints &mine : describe(a)) {
      for (const Constraints &theirs : describe(b)) {
        for (Expr gap : {other(block) - block, block - other(block)}) {
          Constraints both = mine;
          for (Expr constraint : theirs)
            both.push_back(other(constraint).replace(other(line), line));
          both.push_back(gap - 1);
          if (maySatisfy(both, logic.budget))
            return !logic.budget.isExhausted();
        }
      }
    }
    return false;
  };

  for (auto [index, store] : llvm::enumerate(stores)) {
    for (const Touch *earlier :
         llvm::reverse(ArrayRef(stores).take_front(index + 1))) {
      if (!logic.budget.spend())
        return;
      if (earlier->buffer != store->buffer || !mayShare(earlier, store))
        continue;
      if (auto diagnostic = reporter.report(
              store->node->op, "memory-shared-line", /*isCertain=*/false,
              llvm::formatv("two blocks may store scalars in one {0}-byte "
                            "line, and then undo each other's stores",
                            kLineBytes))) {
        if (earlier->node->op != store->node->op)
          diagnostic->attachNote(earlier->node->op->getLoc())
              << "the other block stores here";
        diagnostic->attachNote()
            << "give each block lines of its own, or store a tile";
      }
      break;
    }
  }
}

} // namespace mlir::pto::ordering
