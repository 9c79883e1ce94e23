//===- Valuation.cpp - The scalars of one concrete run --------------------===//

#include "Valuation.h"

#include "../Symbolic/Integers.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::pto::ordering {

using SymbolKind = SymbolInfo::Kind;

static constexpr uint64_t kStepsOfFold = 32;
static constexpr size_t kMaxComputedRanges = 64;

Valuation::Valuation(Program &program, KernelNode *kernel, const Launch &launch,
                     Budget &steps)
    : program(program), launch(launch), steps(steps),
      values(program.logic.exprs.getNumSymbols()), taints(values.size()),
      random(launch.seed) {
  for (size_t number = 0; number < taints.size(); ++number)
    if (const Atom *symbol = &program.logic.exprs.getSymbol(number);
        program.getInfo(symbol).kind == SymbolKind::Opaque)
      taints[number] = symbol;
  for (Expr input : kernel->inputs) {
    const Atom *symbol = input.getAtom();
    int64_t value = std::clamp<int64_t>(
        launch.values.lookup_or(symbol->parameter, 1),
        symbol->range.hasLo() ? symbol->range.lo : INT64_MIN,
        symbol->range.hasHi() ? symbol->range.hi : INT64_MAX);
    if (isa_and_nonnull<FloatType>(program.getInfo(symbol).type))
      value = choose(symbol);
    if (symbol->below && value >= decide(symbol->below))
      value = 0;
    set(input, value);
  }
  for (Expr assumption : kernel->assumptions)
    isValid &= decide(assumption) != 0;
  usedInputs.clear();
}

void Valuation::joinBlock(const Valuation &first, KernelNode *kernel,
                          int64_t subblock) {
  global = first.global;
  isOneOfSeveral = true;
  if (kernel->subblockIndex)
    set(kernel->subblockIndex, subblock);
}

//===----------------------------------------------------------------------===//
// Expressions
//===----------------------------------------------------------------------===//

Expr Valuation::resolve(Expr expr) {
  Expr &known = resolved[expr.getId()];
  return known ? known : known = program.resolve(expr);
}

std::optional<int64_t> Valuation::evaluate(Expr expr, const Atom *&taint) {
  steps.spend(expr.getSize() / 16);
  return expr.evaluate([&](const Atom *symbol) {
    if (const Atom *source = taints[symbol->parameter]) {
      isMixed |= taint && taint != source;
      taint = source;
    }
    if (countsUses && program.getInfo(symbol).kind == SymbolKind::Input)
      usedInputs.insert(symbol);
    return values[symbol->parameter];
  });
}

int64_t Valuation::decide(Expr expr) {
  isMixed = false;
  std::optional<int64_t> value = evaluate(expr, pathTaint);
  if (pathTaint) {
    const SymbolInfo &info = program.getInfo(pathTaint);
    isCertain &= !isMixed && info.kind == SymbolKind::Foreign && !info.loop &&
                 !isOneOfSeveral;
  }
  isValid &= value.has_value();
  return value.value_or(0);
}

std::optional<ConcreteFootprint> Valuation::locate(const Footprint &footprint) {
  return ordering::evaluate(footprint, [&](Expr expr) {
    const Atom *taint = nullptr;
    std::optional<int64_t> value = evaluate(expr, taint);
    return taint ? std::nullopt : value;
  });
}

/// A value for `symbol`. That it is undefined matters only if it is used.
Valuation::Scalar Valuation::compute(Expr expr, const Atom *symbol) {
  isMixed = false;
  const Atom *taint = nullptr;
  std::optional<int64_t> value = evaluate(expr, taint);
  return {value.value_or(0), value && !isMixed ? taint : symbol};
}

void Valuation::assign(const Transfer &transfer) {
  auto results =
      llvm::map_to_vector(transfer.assignments, [&](Transfer::Assignment each) {
        return compute(each.value, each.variable.getAtom());
      });
  for (auto [assignment, result] : llvm::zip(transfer.assignments, results)) {
    set(assignment.variable, result.value);
    taints[assignment.variable.getAtom()->parameter] = result.taint;
  }
}

void Valuation::require(const Requirement &requirement) {
  llvm::SaveAndRestore silently(countsUses, false);
  const Atom *taint = nullptr;
  std::optional<int64_t> value = evaluate(resolve(requirement.value), taint);
  isValid &= taint || (value && *value >= requirement.least &&
                       *value <= requirement.greatest);
}

SmallVector<std::pair<const Atom *, int64_t>> Valuation::getUsedInputs() {
  // A block's index means little without the number of blocks.
  for (size_t i = 0; i < usedInputs.size(); ++i)
    if (Expr bound = usedInputs[i]->below)
      usedInputs.insert_range(bound.getSymbols());
  SmallVector<std::pair<const Atom *, int64_t>> inputs;
  for (const Atom *input : usedInputs)
    inputs.push_back({input, values[input->parameter]});
  return inputs;
}

//===----------------------------------------------------------------------===//
// Unknowns
//===----------------------------------------------------------------------===//

/// A value of a free symbol.
int64_t Valuation::choose(const Atom *symbol) {
  if (auto type = dyn_cast_or_null<FloatType>(program.getInfo(symbol).type)) {
    static constexpr double choices[] = {1, 0,    -1,  0.25, 2,
                                         3, -2.5, 100, -100, 1e4};
    APFloat number(choices[launch.seed ? random() % std::size(choices) : 0]);
    bool losesInfo;
    const llvm::fltSemantics &semantics = type.getFloatSemantics();
    if (!APFloat::semanticsHasSignedRepr(semantics))
      number.clearSign();
    number.convert(semantics, APFloat::rmNearestTiesToEven, &losesInfo);
    return number.bitcastToAPInt().sextOrTrunc(64).getSExtValue();
  }
  int64_t value = launch.seed ? random() % 4 : 1;
  return std::clamp(launch.values.lookup_or(symbol->parameter, value),
                    symbol->range.lo, symbol->range.hi);
}

static TypedAttr toAttribute(Type type, int64_t value) {
  APInt bits(getBitWidth(type), value, /*isSigned=*/true,
             /*implicitTrunc=*/true);
  if (auto floatType = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat(floatType.getFloatSemantics(), bits));
  return IntegerAttr::get(type, bits);
}

/// Asks the op's own folder. That may change the op, so it gets a copy.
Valuation::Scalar Valuation::fold(const DefineNode *node) {
  const Atom *symbol = node->symbol.getAtom();
  Operation *op = node->result.getOwner();
  steps.spend(kStepsOfFold);
  Block standIns;
  IRMapping mapping;
  SmallVector<Attribute> constants;
  for (auto [operand, expr] : llvm::zip(op->getOperands(), node->operands)) {
    Scalar scalar = compute(resolve(expr), symbol);
    if (scalar.taint)
      return {0, symbol};
    constants.push_back(toAttribute(operand.getType(), scalar.value));
    mapping.map(operand, standIns.addArgument(operand.getType(), op->getLoc()));
  }
  OwningOpRef<Operation *> copy = op->clone(mapping);
  SmallVector<OpFoldResult> results;
  if (failed(copy.get()->fold(constants, results)) || results.empty())
    return {0, symbol};

  OpFoldResult result = results[node->result.getResultNumber()];
  auto folded = dyn_cast<Attribute>(result);
  for (auto [operand, constant] : llvm::zip(op->getOperands(), constants))
    if (result == OpFoldResult(mapping.lookup(operand)))
      folded = constant;
  if (auto integer = dyn_cast_or_null<IntegerAttr>(folded))
    return {wrap(integer.getValue().getSExtValue(),
                 getBitWidth(node->result.getType()))};
  if (auto number = dyn_cast_or_null<FloatAttr>(folded))
    return {number.getValue().bitcastToAPInt().getSExtValue()};
  return {0, symbol};
}

void Valuation::define(const DefineNode *node) {
  const Atom *symbol = node->symbol.getAtom();
  Scalar scalar;
  if (node->value)
    scalar = compute(resolve(node->value), symbol);
  else if (node->result)
    scalar = fold(node);
  else if (node->load)
    scalar = load(node, choose(symbol));
  else
    scalar = {choose(symbol), program.getInfo(symbol).kind == SymbolKind::Data
                                  ? nullptr
                                  : symbol};
  set(node->symbol, scalar.value);
  taints[symbol->parameter] = scalar.taint;
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static bool overlaps(ArrayRef<Range> ranges, Range bits) {
  return llvm::any_of(ranges, [&](Range range) {
    return std::max(range.lo, bits.lo) <= std::min(range.hi, bits.hi);
  });
}

Valuation::Contents &Valuation::getContents(uint64_t buffer) {
  bool isGlobal = buffer < program.buffers.size() &&
                  program.buffers[buffer].space == AddressSpace::GM;
  return (isGlobal ? *global : onChip)[buffer];
}

Range Valuation::getBits(const MemoryUse &use) {
  std::optional<ConcreteFootprint> place = locate(use.footprint);
  return place ? getHull(*place) : Range();
}

/// Bytes that have not been read before take their part of `proposed`.
Valuation::Scalar Valuation::load(const DefineNode *node, int64_t proposed) {
  const Atom *symbol = node->symbol.getAtom();
  const MemoryUse &use = node->load->uses[0];
  Contents &contents = getContents(decide(use.buffer));
  Range bits = getBits(use);
  unsigned width = getBitWidth(program.getInfo(symbol).type);
  if (bits.hi - bits.lo + 1 != width || bits.lo % 8 || width % 8 ||
      width > 64 || overlaps(contents.computed, bits))
    return {proposed, symbol};
  uint64_t value = 0;
  for (unsigned shift = 0; shift < width; shift += 8)
    value |=
        uint64_t(contents.bytes
                     .try_emplace(bits.lo + shift, uint64_t(proposed) >> shift)
                     .first->second)
        << shift;
  if (program.getInfo(symbol).type.isInteger())
    loads[node->load] = wrap(value, width);
  return {wrap(value, width)};
}

void Valuation::write(const IssueNode *node) {
  llvm::SaveAndRestore silently(countsUses, false);
  // What is copied from the launch's data is as free as that is.
  bool copiesData = false;
  for (const MemoryUse &use : node->uses) {
    if (use.isWrite)
      continue;
    uint64_t buffer = decide(use.buffer);
    copiesData = buffer < program.buffers.size() &&
                 program.buffers[buffer].space == AddressSpace::GM &&
                 !overlaps(getContents(buffer).computed, getBits(use));
    if (!copiesData)
      break;
  }
  for (const MemoryUse &use : node->uses) {
    if (!use.isWrite)
      continue;
    auto &[bytes, computed] = getContents(decide(use.buffer));
    Range bits = getBits(use);
    if (bits.lo > bits.hi)
      continue;
    bytes.erase(bytes.lower_bound(bits.lo), bytes.upper_bound(bits.hi));
    llvm::erase_if(computed, [&](Range old) {
      return bits.lo <= old.lo && old.hi <= bits.hi;
    });
    if (!copiesData || bits == Range())
      computed.push_back(bits);
    if (computed.size() > kMaxComputedRanges)
      computed = {Range()};
  }
}

} // namespace mlir::pto::ordering
