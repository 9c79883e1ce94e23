//===- Program.cpp - What the ordering analysis sees of a program ---------===//

#include "Program.h"

namespace mlir::pto::ordering {

EdgeMask getEdges(PipeMask sources, PipeMask destinations) {
  EdgeMask edges = 0;
  for (unsigned source = 0; source < kNumPipes; ++source)
    if (sources >> source & 1)
      edges |= EdgeMask(destinations & kAllPipes) << (8 * source);
  return edges;
}

unsigned getBitWidth(Type scalar) {
  return scalar.isIndex() ? 64 : scalar.getIntOrFloatBitWidth();
}

SmallVector<intptr_t> getFunctionKey(OpResult result) {
  Operation *op = result.getOwner();
  SmallVector<intptr_t> key = {
      intptr_t(op->getName().getAsOpaquePointer()),
      intptr_t(op->getAttrDictionary().getAsOpaquePointer()),
      intptr_t(size_t(op->hashProperties())),
      intptr_t(result.getType().getAsOpaquePointer()),
      result.getResultNumber()};
  for (Type type : op->getOperandTypes())
    key.push_back(intptr_t(type.getAsOpaquePointer()));
  return key;
}

PipeMask getPipes(TargetArch target, Core core) {
  if (target == TargetArch::CPU || core == Core::Both)
    return kAllPipes;
  PipeMask common =
      getMask(Pipe::S) | getMask(Pipe::MTE2) | getMask(Pipe::MTE3);
  if (core == Core::Vector)
    return common | getMask(Pipe::V);
  return common | getMask(Pipe::MTE1) | getMask(Pipe::M) | getMask(Pipe::FIX);
}

//===----------------------------------------------------------------------===//
// The tree
//===----------------------------------------------------------------------===//

static bool comesBefore(const Node *a, const Node *b) {
  return a->begin < b->begin;
}

size_t NodeList::indexOf(const Node *node) const {
  return llvm::lower_bound(nodes, node, comesBefore) - nodes.begin();
}

LoopNode *Node::getLoop() const {
  Node *parent = getParent();
  while (parent && !isa<LoopNode>(parent))
    parent = parent->getParent();
  return cast_or_null<LoopNode>(parent);
}

void walk(Node *root, function_ref<void(Node *)> visit) {
  visit(root);
  if (auto *compound = dyn_cast<CompoundNode>(root))
    for (NodeList &list : compound->lists)
      for (Node *node : list.nodes)
        walk(node, visit);
}

NodeRange getCommonRange(Node *a, Node *b) {
  while (!a->getParent()->contains(b))
    a = a->getParent();
  while (b->getParent() != a->getParent())
    b = b->getParent();
  if (a->list != b->list)
    return {a->getParent(), a->getParent()};
  return {a, b};
}

NodeRange hoistOutOfLoops(NodeRange range) {
  while (LoopNode *loop = range.first->getLoop())
    range = {loop, loop};
  return range;
}

//===----------------------------------------------------------------------===//
// Symbols
//===----------------------------------------------------------------------===//

Atom &Program::createSymbol(SymbolInfo info, Range range) {
  Atom &symbol = logic.exprs.createSymbol(range);
  symbol.isStepped = info.kind == SymbolInfo::Kind::Trip ||
                     info.kind == SymbolInfo::Kind::Variable;
  symbols.push_back(std::move(info));
  return symbol;
}

bool Program::variesIn(Expr expr, const LoopNode *loop) {
  return llvm::any_of(expr.getSymbols(), [&](const Atom *symbol) {
    // Positions will not do: this also runs while the loop is being built.
    const LoopNode *changing = getInfo(symbol).loop;
    while (changing && changing != loop)
      changing = changing->getLoop();
    return changing != nullptr;
  });
}

Expr Program::resolve(Expr expr) {
  return expr.replace([&](const Atom *atom) -> Expr {
    if (atom->kind != Atom::Kind::Symbol)
      return {};
    if (atom->range.lo == atom->range.hi)
      return logic.exprs.getConstant(atom->range.lo);
    Expr definition = getInfo(atom).definition;
    return definition ? resolve(definition) : Expr();
  });
}

void Program::notePredicates(LoopNode *loop, Cube cube) {
  SmallVector<Fact> facts(cube->facts);
  for (; loop && !facts.empty(); loop = loop->getLoop()) {
    SmallVector<Fact> outside;
    for (const Fact &fact : facts) {
      if (!fact.form.mentions(loop->trip)) {
        outside.push_back(fact);
        continue;
      }
      if (llvm::is_contained(loop->predicates, fact))
        continue;
      loop->predicates.push_back(fact);
      // The loops around it see what the fact says near the first trip.
      for (int64_t trip : {0, -1, 1}) {
        Expr form =
            fact.form.replace(loop->trip, logic.exprs.getConstant(trip));
        if (!form.getSymbols().empty())
          for (Cube each : logic.whenHoldsOf(fact, form))
            llvm::append_range(outside, each->facts);
      }
    }
    facts = std::move(outside);
  }
}

//===----------------------------------------------------------------------===//
// Edits
//===----------------------------------------------------------------------===//

FlagId Program::addFlag(Flag flag) {
  flags.push_back(flag);
  flagNodes.emplace_back();
  return flags.size() - 1;
}

bool Program::standsAfterOp(const Node *node) {
  return node->isAdded && node->begin % kSpacing < kSpacing / 2;
}

void Program::insert(Node *node, Node *anchor, bool after) {
  // On either side of the anchor, sets come before waits, so that no set is
  // held up by a wait that was added for another reason.
  constexpr Position band = kSpacing / 4;
  auto *flag = dyn_cast<FlagNode>(node);
  Position start = (after ? anchor->end : anchor->begin - 2 * band) +
                   (flag && flag->isSet ? 0 : band);
  NodeList &list = *anchor->list;
  size_t index = llvm::partition_point(
                     list.nodes,
                     [&](Node *other) { return other->begin < start + band; }) -
                 list.nodes.begin();
  node->begin = std::max(start, index ? list.nodes[index - 1]->end : 0) + 1;
  node->end = node->begin;
  node->isAdded = true;
  node->op = anchor->op;
  node->list = &list;
  node->frame = anchor->frame;
  node->kernel = anchor->kernel;
  // What is known after the anchor is known before the node that follows it.
  bool hasSuccessor = after && index < list.nodes.size();
  node->reached = (hasSuccessor ? list.nodes[index] : anchor)->reached;
  list.nodes.insert(list.nodes.begin() + index, node);
  for (Node *parent = list.owner; parent; parent = parent->getParent())
    parent->edges |= node->edges;
}

void Program::erase(Node *node) {
  if (auto *flagNode = dyn_cast<FlagNode>(node))
    setCases(flagNode, {});
  node->list->nodes.erase(node->list->nodes.begin() +
                          node->list->indexOf(node));
  node->isRemoved = true;
}

void Program::setCases(FlagNode *node, ArrayRef<FlagCase> cases) {
  for (const FlagCase &old : node->cases) {
    if (!old.flag)
      continue;
    auto &users = flagNodes[*old.flag];
    auto *place = llvm::lower_bound(users, node, comesBefore);
    if (place != users.end() && *place == node)
      users.erase(place);
  }
  node->cases = SmallVector<FlagCase, 1>(cases);
  for (const FlagCase &each : node->cases) {
    if (!each.flag)
      continue;
    auto &users = flagNodes[*each.flag];
    auto *place = llvm::lower_bound(users, node, comesBefore);
    if (place == users.end() || *place != node)
      users.insert(place, node);
  }
}

} // namespace mlir::pto::ordering
