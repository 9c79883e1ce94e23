//===- Renaming.cpp - Tells the symbols of a block's cores apart ----------===//

#include "Renaming.h"

#include "../Symbolic/Sums.h"

namespace mlir::pto::ordering {

Renamer::Renamer(Program &program, KernelNode *kernel)
    : program(program), kernel(kernel) {
  BitVector isWritten(program.buffers.size());
  for (const Touch &touch : program.touches)
    if (touch.isWrite())
      isWritten.set(touch.buffer);
  walk(kernel, [&](Node *node) {
    if (auto *define = dyn_cast<DefineNode>(node))
      noteDefinition(define, isWritten);
    else if (auto *loop = dyn_cast<LoopNode>(node))
      noteExit(loop);
  });
}

void Renamer::noteDefinition(const DefineNode *node,
                             const BitVector &isWritten) {
  const Atom *symbol = node->symbol.getAtom();
  const SymbolInfo &info = program.getInfo(symbol);
  Application application = {{intptr_t(info.type.getAsOpaquePointer())}, {}};
  if (node->result) {
    llvm::append_range(application.function, getFunctionKey(node->result));
    for (Expr operand : node->operands)
      application.operands.push_back(program.resolve(operand));
  } else if (node->load && node->load->touches.size() == 1 &&
             !isWritten[node->load->touches[0]->buffer] &&
             program.buffers[node->load->touches[0]->buffer].space ==
                 AddressSpace::GM) {
    application.function.push_back(node->load->touches[0]->buffer);
    anyExpr(node->load->uses[0].footprint, [&](Expr expr) {
      application.operands.push_back(expr);
      return false;
    });
  } else {
    if (info.kind == SymbolInfo::Kind::Data && !info.loop &&
        node->core == Core::Both)
      shared.insert(symbol);
    return;
  }
  applications[symbol] = std::move(application);
}

/// A `while` loop that tests a linear counter is a counted loop.
void Renamer::noteExit(const LoopNode *loop) {
  Expr continues = loop->continues.value;
  if (loop->definesLastTrip && !variesApartFromTrip(continues, loop))
    if (Expr last = findFirstZero(continues, loop->trip))
      lastTrips[loop->lastTrip.getAtom()] = last;
}

Expr Renamer::getLastTrip(const LoopNode *loop) const {
  return lastTrips.lookup_or(loop->lastTrip.getAtom(), loop->lastTrip);
}

bool Renamer::variesApartFromTrip(Expr expr, const LoopNode *loop) {
  return llvm::any_of(expr.getSymbols(), [&](const Atom *symbol) {
    if (symbol->self == loop->trip || !program.variesIn(symbol->self, loop))
      return false;
    auto found = applications.find(symbol);
    return found == applications.end() || !program.logic.budget.spend() ||
           llvm::any_of(found->second.operands, [&](Expr operand) {
             return operand.mentions(loop->trip) ||
                    variesApartFromTrip(operand, loop);
           });
  });
}

Expr Renamer::copy(const Atom *symbol) {
  return program.createSymbol({SymbolInfo::Kind::Past}, symbol->range).self;
}

Expr Renamer::renameSymbol(const Atom *symbol, const Viewpoint &viewpoint) {
  const auto &[side, equal, ahead] = viewpoint;
  if (Expr same = equal.lookup(symbol))
    return same;
  if (symbol->self == kernel->subblockIndex && side != Side::AnyVector)
    return program.logic.exprs.getConstant(side == Side::SecondVector);
  if (Expr last = lastTrips.lookup(symbol))
    return rename(last, viewpoint);
  if (auto found = applications.find(symbol);
      found != applications.end() && program.logic.budget.spend(8)) {
    SmallVector<intptr_t> key = found->second.function;
    bool isChanged = false;
    for (Expr operand : found->second.operands) {
      Expr renamed = rename(operand, viewpoint);
      isChanged |= renamed != operand;
      key.push_back(renamed.getId());
    }
    // A symbol of the program can be given its value in a witness.
    Expr &number = numbered[key];
    return number ? number : number = isChanged ? copy(symbol) : symbol->self;
  }
  bool hasMoved = ahead && program.variesIn(symbol->self, ahead);
  if (!hasMoved && (side == Side::Cube || shared.contains(symbol) ||
                    program.getInfo(symbol).kind == SymbolInfo::Kind::Input))
    return symbol->self;
  Expr &own = copies[{symbol, side, hasMoved}];
  return own ? own : own = copy(symbol);
}

Expr Renamer::rename(Expr expr, const Viewpoint &viewpoint) {
  program.logic.budget.spend(expr.getSize());
  return expr.replace([&](const Atom *atom) {
    return atom->kind == Atom::Kind::Symbol ? renameSymbol(atom, viewpoint)
                                            : Expr();
  });
}

} // namespace mlir::pto::ordering
