//===- QueueCounts.cpp - How often a core has pushed, popped and freed ----===//

#include "QueueCounts.h"

#include "../Symbolic/CaseSearch.h"
#include "../Symbolic/Sums.h"

namespace mlir::pto::ordering {

/// A larger count is known only not to be negative.
static constexpr unsigned kMaxCountSize = 4000;

static void add(Counts &counts, const Counts &more) {
  for (auto [count, other] : llvm::zip_equal(counts, more))
    count = count + other;
}

QueueCounts::QueueCounts(AnalyzedProgram &program, KernelNode *kernel,
                         Core core, Renamer &renamer, bool allowsProducts)
    : program(program), kernel(kernel), core(core), renamer(renamer),
      allowsProducts(allowsProducts),
      bound(program.createSymbol({SymbolInfo::Kind::Past}, {0}).self) {
  atEnd = measure(kernel->lists[0], outermost);
}

Counts QueueCounts::getZeros() const {
  return Counts(kernel->pairing.getQueues().size() * kNumActions,
                program.logic.exprs.getConstant(0));
}

/// What the loops around `node` say of their trips and of their open sums.
Constraints QueueCounts::getBounds(const Node *node) const {
  Constraints bounds;
  for (LoopNode *loop = node->getLoop(); loop; loop = loop->getLoop()) {
    bounds.push_back(renamer.getLastTrip(loop) - loop->trip);
    if (const OpenLoop *open = openByNode.lookup(loop))
      for (const OpenLoop::Sum &sum : open->sums)
        bounds.push_back(sum.total - sum.earlier - sum.current);
  }
  return bounds;
}

Constraints QueueCounts::getContext(const Node *node) const {
  Constraints context;
  for (LoopNode *loop = node->getLoop(); loop; loop = loop->getLoop())
    context.push_back(renamer.getLastTrip(loop) - loop->trip);
  if (Cube hull = program.logic.getHull(node->reached))
    Logic::appendConstraints(hull, context);
  return context;
}

Expr QueueCounts::limitSize(Expr count, const Node *node) {
  if (count.getSize() <= kMaxCountSize)
    return count;
  return program
      .createSymbol({SymbolInfo::Kind::Variable, node->getLoop()}, {0})
      .self;
}

OpenLoop::Sum &QueueCounts::getOpenSum(OpenLoop &open, Expr current) {
  auto rename = [&](Expr expr) {
    return renamer.rename(expr, {getSide(core)});
  };
  auto mayExceed = [&](Expr a, Expr b) {
    Constraints constraints = open.context;
    constraints.append({open.numTrips - open.node->trip - 1, a - b - 1});
    return findCase(llvm::map_to_vector(constraints, rename),
                    program.logic.budget)
        .has_value();
  };
  for (OpenLoop::Sum &sum : open.sums)
    if (!mayExceed(sum.current, current) && !mayExceed(current, sum.current))
      return sum;
  auto createCount = [&](LoopNode *changing) {
    return program.createSymbol({SymbolInfo::Kind::Variable, changing}, {0})
        .self;
  };
  return open.sums.emplace_back(OpenLoop::Sum{
      {}, current, createCount(open.node), createCount(open.node->getLoop())});
}

Counts QueueCounts::measureLoop(LoopNode *loop,
                                SmallVectorImpl<const OpenLoop *> &around) {
  Expr zero = program.logic.exprs.getConstant(0);
  Expr last = renamer.getLastTrip(loop);
  OpenLoop open = {loop, {}, getContext(loop)};
  Counts first = measure(loop->lists[0], open.children);
  Counts second = measure(loop->lists[1], open.children);
  bool onlyTestsFirst =
      loop->definesLastTrip &&
      llvm::all_of(first, [](Expr count) { return count.is(0); });
  open.numTrips =
      onlyTestsFirst ? last : choose(loop->enters.value, last + 1, zero);
  auto sumUp = [&](Expr term) {
    return renamer.variesApartFromTrip(term, loop)
               ? Expr()
               : getSum(term, loop->trip, bound, allowsProducts);
  };

  Counts earlier = getZeros(), total = earlier;
  for (unsigned counter = 0; counter < total.size(); ++counter) {
    Expr a = sumUp(first[counter]), b = sumUp(second[counter]);
    if (a && b) {
      earlier[counter] = (a + b).replace(bound, loop->trip);
      total[counter] = a.replace(bound, last + 1) + b.replace(bound, last);
    } else {
      OpenLoop::Sum &sum =
          getOpenSum(open, first[counter] + choose(loop->continues.value,
                                                   second[counter], zero));
      sum.counters.push_back(counter);
      earlier[counter] = sum.earlier;
      total[counter] = sum.total;
    }
    total[counter] = simplify(choose(loop->enters.value, total[counter], zero),
                              open.context, program.logic.budget);
  }
  inLoop[&loop->lists[0]] = earlier;
  add(earlier, first);
  inLoop[&loop->lists[1]] = earlier;
  if (!open.sums.empty())
    around.push_back(openByNode[loop] =
                         &openLoops.emplace_back(std::move(open)));
  return total;
}

Counts QueueCounts::measure(Node *node,
                            SmallVectorImpl<const OpenLoop *> &open) {
  if (auto *loop = dyn_cast<LoopNode>(node))
    return measureLoop(loop, open);
  if (auto *scope = dyn_cast<ScopeNode>(node))
    return measure(scope->lists[0], open);
  if (auto *branch = dyn_cast<BranchNode>(node)) {
    Counts counts = measure(branch->lists[0], open);
    for (auto [count, otherwise] :
         llvm::zip_equal(counts, measure(branch->lists[1], open)))
      count = choose(branch->condition.value, count, otherwise);
    return counts;
  }
  Counts counts = getZeros();
  if (auto *issue = cast<IssueNode>(node); issue->queue)
    counts[getCounter(*issue->queue, issue->action)] =
        program.logic.exprs.getConstant(1);
  return counts;
}

Counts QueueCounts::measure(const NodeList &list,
                            SmallVectorImpl<const OpenLoop *> &open) {
  Counts counts = getZeros();
  for (Node *node : list.nodes) {
    if (!isa<CompoundNode, IssueNode>(node) ||
        (node->core != core && node->core != Core::Both))
      continue;
    inList[node] = counts;
    add(counts, measure(node, open));
    for (Expr &count : counts)
      count = limitSize(count, node);
  }
  return counts;
}

const Point &QueueCounts::getPoint(IssueNode *node) {
  auto [entry, isNew] = points.try_emplace(node, Point{core, node, atEnd, {}});
  Point &point = entry->second;
  if (!isNew)
    return point;
  if (node)
    point.counts = getZeros();
  for (const Node *inner = node; inner && inner != kernel;
       inner = inner->getParent()) {
    add(point.counts, inList.at(inner));
    if (auto found = inLoop.find(inner->list); found != inLoop.end())
      add(point.counts, found->second);
  }
  const Node *place = node ? static_cast<Node *>(node) : kernel;
  Constraints context = getContext(place);
  for (Expr &count : point.counts)
    count = simplify(count, context, program.logic.budget);
  Guard reached = place->reached;
  // At the end, the core has passed the assumptions of its function.
  for (Node *inner : node ? ArrayRef<Node *>() : kernel->lists[0].nodes)
    if (auto *scope = dyn_cast<ScopeNode>(inner); scope && scope->core == core)
      reached =
          program.logic.meet(reached, program.getReached(scope->lists[0]));
  for (Cube cube : reached)
    Logic::appendConstraints(cube, point.paths.emplace_back(getBounds(place)));
  return point;
}

} // namespace mlir::pto::ordering
