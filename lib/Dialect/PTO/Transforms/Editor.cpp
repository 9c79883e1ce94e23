//===- Editor.cpp - Edits a Program, and then the IR to match -------------===//

#include "Editor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/PTO/IR/SyncOps.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::pto::ordering {

using Form = FlagPlan::Form;

Guard getActingGuard(const FlagNode *node) {
  Guard guard;
  for (const FlagCase &each : node->cases)
    if (each.flag)
      guard.push_back(each.guard);
  return guard;
}

//===----------------------------------------------------------------------===//
// Editing the program
//===----------------------------------------------------------------------===//

Editor::Editor(AnalyzedProgram &program)
    : program(program), materializer(program) {
  for (KernelNode *kernel : program.kernels)
    walk(kernel, [&](Node *node) {
      if (node->op)
        instances[node->op].push_back(node);
    });
}

ArrayRef<Node *> Editor::getInstances(const Node *node) const {
  return instances.at(node->op);
}

FlagNode *Editor::addFlagNode(Place place, bool isSet, FlagId flag, Core core) {
  auto *node = program.create<FlagNode>();
  node->isSet = isSet;
  node->src = program.flags[flag].src;
  node->dst = program.flags[flag].dst;
  node->core = core;
  node->edges = getEdges(getMask(node->src), getMask(node->dst));
  program.insert(node, place.node, place.isAfter);
  program.setCases(node, FlagCase{program.logic.getTrue(), flag});
  return node;
}

LogicalResult Editor::setGuard(FlagNode *node, FlagId flag,
                               ArrayRef<Cube> guard) {
  std::optional<Guard> idle = program.logic.negate(guard);
  if (!idle)
    return failure();
  SmallVector<FlagCase> cases;
  for (Cube cube : guard)
    cases.push_back({cube, flag});
  for (Cube cube : *idle)
    cases.push_back({cube, std::nullopt});
  for (const FlagCase &each : cases)
    program.notePredicates(node->getLoop(), each.guard);
  program.setCases(node, cases);
  return success();
}

void Editor::eraseFlag(FlagId flag) {
  while (!program.flagNodes[flag].empty())
    program.erase(program.flagNodes[flag].back());
}

BarrierNode *Editor::addVectorBarrier(Node *before, bool onlyMemory) {
  auto *node = program.create<BarrierNode>();
  node->effect = onlyMemory ? BarrierNode::Effect::VectorMemory
                            : BarrierNode::Effect::Pipes;
  node->pipe = Pipe::V;
  node->memBarKind = MemBarKind::StoreLoad;
  node->edges = getEdges(getMask(Pipe::V), getMask(Pipe::V));
  program.insert(node, before, /*after=*/false);
  return node;
}

//===----------------------------------------------------------------------===//
// Writing flag ops
//===----------------------------------------------------------------------===//

static Place getPlace(Node *node) {
  return {node, Program::standsAfterOp(node)};
}

static Value getOldId(FlagNode *node) {
  return cast<FlagOpInterface>(node->op).getDynamicId();
}

Value Editor::buildCondition(OpBuilder &builder, FlagNode *node,
                             ArrayRef<Choice> choices) {
  if (node->isAdded) {
    Guard any;
    for (const Choice &choice : choices)
      program.logic.addAll(any, choice.guard);
    return materializer.build(builder, any, getPlace(node));
  }
  Location loc = node->op->getLoc();
  Value any;
  for (const Choice &choice : choices) {
    Value matches = arith::CmpIOp::create(
        builder, loc, arith::CmpIPredicate::eq, getOldId(node),
        materializer.getConstant(choice.oldId, getPlace(node)));
    any = any ? arith::OrIOp::create(builder, loc, any, matches) : matches;
  }
  return any;
}

/// The id as `x + k` or `(x + j) % m + k`, if the choices are that regular.
static Expr findIdFormula(ArrayRef<std::pair<Cube, int64_t>> ids) {
  if (llvm::any_of(ids, [&](auto each) {
        return each.first->facts.size() != 1 ||
               each.first->facts[0].form != ids[0].first->facts[0].form ||
               each.first->facts[0].modulus != ids[0].first->facts[0].modulus;
      }))
    return {};
  Expr form = ids[0].first->facts[0].form;
  int64_t modulus = ids[0].first->facts[0].modulus;
  for (int64_t rotation = 0; rotation < std::max<int64_t>(modulus, 1);
       ++rotation) {
    SmallVector<std::optional<int64_t>> offsets;
    for (auto [cube, id] : ids) {
      const Fact &fact = cube->facts[0];
      Range range = {std::max(fact.range.lo, form.getRange().lo),
                     std::min(fact.range.hi, form.getRange().hi)};
      offsets.emplace_back();
      if (modulus && llvm::has_single_bit(fact.residues))
        offsets.back() =
            id - (llvm::countr_zero(fact.residues) + rotation) % modulus;
      else if (!modulus && range.lo == range.hi)
        offsets.back() = id - range.lo;
    }
    if (offsets[0] && llvm::all_equal(offsets))
      return (modulus ? floorMod(form + rotation, modulus) : form) +
             *offsets[0];
  }
  return {};
}

Value Editor::buildId(OpBuilder &builder, FlagNode *node,
                      ArrayRef<Choice> choices) {
  Location loc = node->op->getLoc();
  Place place = getPlace(node);
  if (node->isAdded) {
    SmallVector<std::pair<Cube, int64_t>> ids;
    for (const Choice &choice : choices)
      for (Cube cube : choice.guard)
        ids.push_back({cube, *choice.plan.id});
    if (Expr formula = findIdFormula(ids);
        formula && materializer.canBuild(formula, place))
      return materializer.build(builder, formula, place);
  } else if (int64_t shift = *choices[0].plan.id - choices[0].oldId;
             llvm::all_of(choices, [&](const Choice &choice) {
               return *choice.plan.id - choice.oldId == shift;
             })) {
    return builder.createOrFold<arith::AddIOp>(
        loc, getOldId(node), materializer.getConstant(shift, place));
  }

  Value id = materializer.getConstant(*choices.back().plan.id, place);
  for (const Choice &choice : llvm::reverse(choices.drop_back())) {
    Value condition = buildCondition(builder, node, choice);
    id = arith::SelectOp::create(
        builder, loc, condition,
        materializer.getConstant(*choice.plan.id, place), id);
  }
  return id;
}

void Editor::emitFlagOp(OpBuilder &builder, FlagNode *node, bool isSet,
                        ArrayRef<Choice> choices) {
  EventIdAttr attribute;
  Value value;
  if (choices.size() > 1)
    value = buildId(builder, node, choices);
  else
    attribute =
        EventIdAttr::get(builder.getContext(), unsigned(*choices[0].plan.id));
  Location loc = node->op->getLoc();
  Operation *op = isSet ? SetFlagOp::create(builder, loc, node->src, node->dst,
                                            attribute, value)
                              .getOperation()
                        : WaitFlagOp::create(builder, loc, node->src, node->dst,
                                             attribute, value);
  if (!node->isAdded)
    op->setDiscardableAttrs(node->op->getDiscardableAttrDictionary());
}

/// `isTotal` says that one of the choices always applies.
void Editor::emitFlags(OpBuilder &builder, FlagNode *node,
                       ArrayRef<Choice> choices, bool isTotal) {
  Location loc = node->op->getLoc();
  for (Form form : {Form::AsPlaced, Form::SetAtWait, Form::Barrier}) {
    auto chosen = llvm::filter_to_vector<2>(choices, [&](const Choice &choice) {
      return choice.plan.form == form;
    });
    if (chosen.empty() || (node->isSet && form != Form::AsPlaced))
      continue;
    OpBuilder::InsertionGuard restore(builder);
    if (!isTotal || chosen.size() < choices.size()) {
      auto ifOp =
          scf::IfOp::create(builder, loc, buildCondition(builder, node, chosen),
                            /*withElseRegion=*/false);
      builder.setInsertionPointToStart(ifOp.thenBlock());
    }
    if (form == Form::SetAtWait)
      emitFlagOp(builder, node, /*isSet=*/true, chosen);
    if (form == Form::Barrier)
      BarrierOp::create(builder, loc, Pipe::ALL);
    else
      emitFlagOp(builder, node, node->isSet, chosen);
  }
}

//===----------------------------------------------------------------------===//
// Committing
//===----------------------------------------------------------------------===//

void Editor::commitExisting(FlagNode *node, ArrayRef<FlagPlan> plans) {
  SmallVector<Choice, 2> choices;
  bool changes = false;
  for (Node *instance : getInstances(node)) {
    for (const FlagCase &each : cast<FlagNode>(instance)->cases) {
      if (!each.flag || program.flags[*each.flag].runTimeId)
        return;
      // A merge leaves an op with the other flag's identity.
      const Flag &flag = program.flags[*each.flag];
      FlagPlan plan = plans[*each.flag];
      plan.id = plan.id ? plan.id : flag.number;
      int64_t oldId = getOldId(node) ? flag.number.value_or(-1)
                      : node->name   ? -1
                                     : *node->id.getConstant();
      changes |=
          plan.form != Form::AsPlaced || plan.id.value_or(oldId) != oldId;
      if (llvm::none_of(choices, [&](const Choice &other) {
            return other.oldId == oldId;
          }))
        choices.push_back({{}, oldId, plan});
    }
  }
  if (!changes)
    return;
  OpBuilder builder(node->op);
  emitFlags(builder, node, choices, /*isTotal=*/true);
  obsolete.push_back(node->op);
}

/// Between sections, an op needs one of its own to be on the right core.
static void enterCore(OpBuilder &builder, const Node *node) {
  if (node->getParent()->core != Core::Both)
    return;
  Location loc = node->op->getLoc();
  Operation *section = node->core == Core::Cube
                           ? SectionCubeOp::create(builder, loc).getOperation()
                           : SectionVectorOp::create(builder, loc);
  SectionCubeOp::ensureTerminator(section->getRegion(0), builder, loc);
  builder.setInsertionPointToStart(&section->getRegion(0).front());
}

/// `nodes` were added at one place. Those that differ only in their slot become
/// one op with a run-time id.
void Editor::commitAdded(OpBuilder &builder, ArrayRef<Node *> nodes,
                         ArrayRef<FlagPlan> plans) {
  Logic &logic = program.logic;
  SmallVector<Node *> pending(nodes);
  for (auto [index, next] : llvm::enumerate(pending)) {
    if (!next)
      continue;
    OpBuilder::InsertionGuard restore(builder);
    enterCore(builder, next);
    if (auto *barrier = dyn_cast<BarrierNode>(next)) {
      if (barrier->effect == BarrierNode::Effect::VectorMemory)
        MemBarOp::create(builder, next->op->getLoc(), barrier->memBarKind);
      else
        BarrierOp::create(builder, next->op->getLoc(), barrier->pipe);
      continue;
    }

    auto *first = cast<FlagNode>(next);
    SmallVector<Choice, 2> choices;
    Guard taken,
        idle = first->frame->isShared ? Guard{logic.getTrue()} : first->reached;
    for (Node *&candidate : llvm::drop_begin(pending, index)) {
      auto *node = dyn_cast_or_null<FlagNode>(candidate);
      if (node && node->isSet != first->isSet)
        break;
      if (!node || node->edges != first->edges || node->core != first->core ||
          logic.intersects(taken, getActingGuard(node)))
        continue;
      Guard own;
      for (const FlagCase &each : node->cases)
        if (!each.flag)
          own.push_back(each.guard);
      idle = logic.meet(idle, own);
      llvm::append_range(taken, getActingGuard(node));
      choices.push_back({getActingGuard(node), 0, plans[*node->cases[0].flag]});
      candidate = nullptr;
    }
    emitFlags(builder, first, choices, idle.empty());
  }
}

void Editor::commitList(const NodeList &list, ArrayRef<FlagPlan> plans) {
  for (ArrayRef<Node *> rest = list.nodes; !rest.empty();) {
    Node *node = rest.front();
    if (node->isAdded) {
      bool isAfter = Program::standsAfterOp(node);
      ArrayRef<Node *> run = rest.take_while([&](Node *other) {
        return other->isAdded && other->op == node->op &&
               Program::standsAfterOp(other) == isAfter;
      });
      rest = rest.drop_front(run.size());
      OpBuilder builder(node->op);
      if (isAfter)
        builder.setInsertionPointAfter(node->op);
      commitAdded(builder,
                  llvm::filter_to_vector(
                      run, [](Node *each) { return !each->isRemoved; }),
                  plans);
      continue;
    }
    rest.consume_front();
    if (node->isRemoved)
      obsolete.push_back(node->op);
    else if (isa<FlagNode>(node) && !plans.empty())
      commitExisting(cast<FlagNode>(node), plans);
    auto *compound = dyn_cast<CompoundNode>(node);
    auto *scope = dyn_cast<ScopeNode>(node);
    // Every call of a function holds the same edits.
    if (compound && (!scope || !scope->function ||
                     committed.insert(scope->function).second))
      for (const NodeList &inner : compound->lists)
        commitList(inner, plans);
  }
}

/// Erases `ops`, with the branches and the integers that only they needed.
static void eraseWithLeftovers(ArrayRef<Operation *> ops) {
  llvm::SetVector<Operation *> worklist(ops.begin(), ops.end());
  DenseSet<Operation *> doomed(ops.begin(), ops.end());
  while (!worklist.empty()) {
    Operation *op = worklist.pop_back_val();
    auto ifOp = dyn_cast<scf::IfOp>(op);
    bool isEmptyBranch =
        ifOp && llvm::all_of(op->getRegions(), [](Region &region) {
          return region.empty() || region.front().without_terminator().empty();
        });
    bool isArithmetic = isa_and_nonnull<arith::ArithDialect>(op->getDialect());
    if (!op->use_empty() ||
        !(doomed.erase(op) || isEmptyBranch || isArithmetic))
      continue;
    worklist.insert(op->getParentOp());
    for (Value operand : op->getOperands())
      if (Operation *definition = operand.getDefiningOp())
        worklist.insert(definition);
    op->erase();
  }
}

void Editor::commit(ArrayRef<FlagPlan> plans) {
  for (KernelNode *kernel : program.kernels)
    commitList(kernel->lists[0], plans);
  eraseWithLeftovers(obsolete);
}

} // namespace mlir::pto::ordering
