//===- Materializer.cpp - Turns facts back into arith ops -----------------===//

#include "Materializer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace mlir::pto::ordering {

using arith::CmpIPredicate;
using Kind = Atom::Kind;

static Expr getForm(Expr expr) { return expr - expr.getConstantTerm(); }

Materializer::Frame &Materializer::getFrame(ScopeNode *scope) {
  auto [entry, isNew] = frames.try_emplace(scope);
  // What a value equals in one call of a function says nothing of the others.
  if (!isNew || scope->isShared)
    return entry->second;
  for (auto [value, raw] : scope->integers) {
    if (APInt number; value.getType().isIndex() &&
                      matchPattern(value, m_ConstantInt(&number)))
      entry->second.constants.try_emplace(number.getSExtValue(), value);
    if (Expr expr = program.resolve(raw);
        !expr.getConstant() && getBitWidth(value.getType()) <= 64)
      entry->second.byForm[getForm(expr).getId()].push_back(
          {value, expr.getConstantTerm()});
  }
  return entry->second;
}

bool Materializer::isVisible(Value value, Place place) {
  return value.getDefiningOp() == place.node->op
             ? place.isAfter
             : dominance.properlyDominates(value, place.node->op);
}

/// Prefers a value that needs neither an offset nor a cast.
std::optional<Materializer::Known> Materializer::find(Expr expr, Place place) {
  auto getCost = [&](Known known) {
    return 2 * (known.offset != expr.getConstantTerm()) +
           !known.value.getType().isIndex();
  };
  std::optional<Known> best;
  for (Known known :
       getFrame(place.node->frame).byForm[getForm(expr).getId()]) {
    if ((!best || getCost(known) < getCost(*best)) &&
        isVisible(known.value, place))
      best = known;
    if (best && getCost(*best) == 0)
      break;
  }
  return best;
}

std::optional<LoopNode::Induction>
Materializer::findInduction(const Atom *symbol, Place place) {
  LoopNode *loop = program.getInfo(symbol).loop;
  if (!loop || loop->trip != symbol->self || loop->frame != place.node->frame)
    return std::nullopt;
  for (LoopNode::Induction induction : loop->inductions) {
    if (!isVisible(induction.value, place))
      continue;
    if (auto forOp = dyn_cast_or_null<scf::ForOp>(loop->op);
        forOp && induction.value == forOp.getInductionVar())
      return induction;
    induction.start = program.resolve(induction.start);
    if (!loop->frame->isShared && induction.stride.getConstant() &&
        !induction.stride.is(0) && canBuild(induction.start, place))
      return induction;
  }
  return std::nullopt;
}

bool Materializer::canBuild(Expr expr, Place place) {
  return find(expr, place) || llvm::all_of(expr.getTerms(), [&](Term term) {
           const Atom *atom = term.atom;
           if (find(atom->self, place))
             return true;
           if (atom->kind == Kind::Symbol)
             return findInduction(atom, place).has_value();
           // A division may be reached here where the program's own is not.
           if (atom->kind == Kind::Opaque ||
               (atom->kind == Kind::Div && atom->operands[1].getRange().lo < 1))
             return false;
           return llvm::all_of(atom->operands, [&](Expr operand) {
             return canBuild(operand, place);
           });
         });
}

bool Materializer::canBuild(const Fact &fact, Place place) {
  return canBuild(fact.modulus ? floorMod(fact.form, fact.modulus) : fact.form,
                  place);
}

//===----------------------------------------------------------------------===//
// Building
//===----------------------------------------------------------------------===//

Value Materializer::getConstant(int64_t value, Place place) {
  Value &constant = getFrame(place.node->frame).constants[value];
  if (!constant || !isVisible(constant, place)) {
    FunctionOpInterface function = place.node->frame->function;
    auto builder = OpBuilder::atBlockBegin(&function.front());
    constant =
        arith::ConstantIndexOp::create(builder, function.getLoc(), value);
  }
  return constant;
}

static Value toIndex(OpBuilder &builder, Location loc, Value value,
                     bool isUnsigned = false) {
  if (value.getType().isIndex())
    return value;
  if (isUnsigned || value.getType().isInteger(1))
    return arith::IndexCastUIOp::create(builder, loc, builder.getIndexType(),
                                        value);
  return arith::IndexCastOp::create(builder, loc, builder.getIndexType(),
                                    value);
}

Value Materializer::buildTrip(OpBuilder &builder, const Atom *symbol,
                              Place place) {
  Location loc = place.node->op->getLoc();
  LoopNode::Induction induction = *findInduction(symbol, place);
  Value start, stride;
  bool isUnsigned = false;
  if (auto loop =
          dyn_cast_or_null<scf::ForOp>(program.getInfo(symbol).loop->op);
      loop && induction.value == loop.getInductionVar()) {
    isUnsigned = loop.getUnsignedCmp();
    start = toIndex(builder, loc, loop.getLowerBound(), isUnsigned);
    stride = toIndex(builder, loc, loop.getStep(), isUnsigned);
  } else {
    start = build(builder, induction.start, place);
    stride = build(builder, induction.stride, place);
  }
  Value trip = toIndex(builder, loc, induction.value, isUnsigned);
  if (!matchPattern(start, m_Zero()))
    trip = arith::SubIOp::create(builder, loc, trip, start);
  if (matchPattern(stride, m_One()))
    return trip;
  if (isUnsigned)
    return arith::DivUIOp::create(builder, loc, trip, stride);
  return arith::DivSIOp::create(builder, loc, trip, stride);
}

Value Materializer::buildAtom(OpBuilder &builder, const Atom *atom,
                              Place place) {
  Location loc = place.node->op->getLoc();
  if (atom->kind == Kind::Symbol)
    return buildTrip(builder, atom, place);
  SmallVector<Value> operands;
  for (Expr operand : atom->operands)
    operands.push_back(build(builder, operand, place));
  bool isNatural = atom->operands[0].getRange().lo >= 0;
  switch (atom->kind) {
  case Kind::Div:
    if (isNatural)
      return arith::DivUIOp::create(builder, loc, operands[0], operands[1]);
    return arith::FloorDivSIOp::create(builder, loc, operands[0], operands[1]);
  case Kind::Mod: {
    Value modulus = getConstant(atom->parameter, place);
    if (isNatural || llvm::isPowerOf2_64(atom->parameter))
      return arith::RemUIOp::create(builder, loc, operands[0], modulus);
    Value quotient =
        arith::FloorDivSIOp::create(builder, loc, operands[0], modulus);
    return arith::SubIOp::create(
        builder, loc, operands[0],
        arith::MulIOp::create(builder, loc, quotient, modulus));
  }
  case Kind::Select: {
    Value test = arith::CmpIOp::create(builder, loc, CmpIPredicate::sge,
                                       operands[0], getConstant(0, place));
    return arith::SelectOp::create(builder, loc, test, operands[1],
                                   operands[2]);
  }
  default:
    for (Value factor : llvm::drop_begin(operands))
      operands[0] = arith::MulIOp::create(builder, loc, operands[0], factor);
    return operands[0];
  }
}

Value Materializer::build(OpBuilder &builder, Expr expr, Place place) {
  if (std::optional<int64_t> constant = expr.getConstant())
    return getConstant(*constant, place);
  Location loc = place.node->op->getLoc();
  Value sum;
  int64_t offset = expr.getConstantTerm();
  if (std::optional<Known> known = find(expr, place)) {
    sum = toIndex(builder, loc, known->value);
    offset -= known->offset;
  } else if (const Atom *atom = expr.getAtom()) {
    sum = buildAtom(builder, atom, place);
  } else {
    for (auto [atom, weight] : expr.getTerms()) {
      Value term = build(builder, atom->self, place);
      bool subtracts = sum && weight < 0;
      if (int64_t factor = subtracts ? -weight : weight; factor != 1)
        term = arith::MulIOp::create(builder, loc, term,
                                     getConstant(factor, place));
      if (subtracts)
        sum = arith::SubIOp::create(builder, loc, sum, term);
      else
        sum = sum ? arith::AddIOp::create(builder, loc, sum, term) : term;
    }
  }
  if (offset)
    sum = arith::AddIOp::create(builder, loc, sum, getConstant(offset, place));
  getFrame(place.node->frame)
      .byForm[getForm(expr).getId()]
      .push_back({sum, expr.getConstantTerm()});
  return sum;
}

template <typename OpT>
static void combine(OpBuilder &builder, Value &all, Value next) {
  all = all ? OpT::create(builder, next.getLoc(), all, next) : next;
}

Value Materializer::buildFact(OpBuilder &builder, const Fact &fact,
                              Place place) {
  if (std::optional<Known> bit = find(fact.form, place);
      bit && bit->value.getType().isInteger(1) && bit->offset == 0 &&
      !fact.modulus && fact.range.lo == 1)
    return bit->value;
  // A long run of residues is one comparison, once it is moved to start at 0.
  int64_t count = llvm::popcount(fact.residues);
  for (int64_t first = 0;
       count > 1 && count + 1 < fact.modulus && first < fact.modulus; ++first) {
    Expr moved = floorMod(fact.form - first, fact.modulus);
    auto isAllowed = [&](int64_t i) {
      return fact.residues >> (first + i) % fact.modulus & 1;
    };
    if (llvm::all_of(llvm::seq(count), isAllowed) && canBuild(moved, place))
      return buildFact(builder, {moved, {-Range::kInfinity, count - 1}}, place);
  }
  Value value = build(
      builder, fact.modulus ? floorMod(fact.form, fact.modulus) : fact.form,
      place);
  auto compare = [&](CmpIPredicate predicate, int64_t bound) -> Value {
    return arith::CmpIOp::create(builder, place.node->op->getLoc(), predicate,
                                 value, getConstant(bound, place));
  };
  Value result;
  if (fact.modulus) {
    bool listsAllowed = 2 * llvm::popcount(fact.residues) <= fact.modulus;
    for (int64_t residue = 0; residue < fact.modulus; ++residue) {
      if (bool(fact.residues >> residue & 1) != listsAllowed)
        continue;
      if (listsAllowed)
        combine<arith::OrIOp>(builder, result,
                              compare(CmpIPredicate::eq, residue));
      else
        combine<arith::AndIOp>(builder, result,
                               compare(CmpIPredicate::ne, residue));
    }
    return result;
  }
  if (fact.range.lo == fact.range.hi)
    return compare(CmpIPredicate::eq, fact.range.lo);
  if (fact.range.hasLo())
    result = compare(CmpIPredicate::sge, fact.range.lo);
  if (fact.range.hasHi())
    combine<arith::AndIOp>(builder, result,
                           compare(CmpIPredicate::sle, fact.range.hi));
  return result;
}

Value Materializer::build(OpBuilder &builder, ArrayRef<Cube> guard,
                          Place place) {
  auto getBool = [&](bool value) {
    return arith::ConstantIntOp::create(builder, place.node->op->getLoc(),
                                        value, 1);
  };
  Value any;
  for (Cube cube : guard) {
    Value all;
    for (const Fact &fact : cube->facts)
      combine<arith::AndIOp>(builder, all, buildFact(builder, fact, place));
    combine<arith::OrIOp>(builder, any, all ? all : getBool(true));
  }
  return any ? any : getBool(false);
}

} // namespace mlir::pto::ordering
