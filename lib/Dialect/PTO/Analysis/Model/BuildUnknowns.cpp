//===- BuildUnknowns.cpp - Values that are known only by their range ------===//

#include "ProgramBuilder.h"

#include "mlir/IR/Matchers.h"

namespace mlir::pto::ordering {

using SymbolKind = SymbolInfo::Kind;

/// Larger expressions are replaced by unknowns. The choices in a function of
/// one symbol split into few cases, so it may be larger.
static constexpr unsigned kMaxExprSize = 600;
static constexpr unsigned kMaxSizeOfOneSymbol = 2000;

Range ProgramBuilder::getRange(Type type) {
  return type && type.isIntOrIndex() ? getIntegerRange(getBitWidth(type))
                                     : Range();
}

Expr ProgramBuilder::getUnmodelled() {
  if (!unmodelled)
    unmodelled = program.createSymbol({SymbolKind::Opaque}).self;
  return unmodelled;
}

Expr ProgramBuilder::createInput(std::string name, Range range) {
  return kernel->inputs.emplace_back(
      program.createSymbol({SymbolKind::Input, nullptr, std::move(name)}, range)
          .self);
}

Fields ProgramBuilder::describeScalarArgument(BlockArgument argument) {
  Type type = argument.getType();
  unsigned index = argument.getArgNumber();
  if (isa<FloatType>(type) &&
      (!slice.contains(argument) || getBitWidth(type) > 64))
    return {getUnmodelled()};
  if (auto known = options.knownArguments.find(index);
      known != options.knownArguments.end() && type.isIntOrIndex())
    return {constant(wrap(known->second, getBitWidth(type)))};
  Expr input = createInput("arg" + std::to_string(index), getRange(type));
  SymbolInfo &info = program.getInfo(input.getAtom());
  info.argument = index;
  info.type = type;
  return {input};
}

DefineNode *ProgramBuilder::createUnknown(SymbolKind kind, Range range,
                                          Type type) {
  auto *node = append<DefineNode>(nullptr);
  node->symbol =
      program
          .createSymbol({.kind = kind, .loop = getLoop(), .type = type}, range)
          .self;
  return node;
}

void ProgramBuilder::defineUnknown(OpResult result, SymbolKind kind,
                                   const IssueNode *load) {
  Type type = result.getType();
  bool isInSlice = slice.contains(result);
  if (!type.isIntOrIndex() && !isa<MaskType>(type) && !isInSlice)
    return;
  DefineNode *node = createUnknown(kind, getRange(type), type);
  node->load = isInSlice ? load : nullptr;
  program.hasLoads |= node->load != nullptr;
  define(result, {node->symbol});
}

static bool dominates(const Node *node, const NodeList *list) {
  while (list && list != node->list)
    list = list->owner->list;
  return list != nullptr;
}

Expr ProgramBuilder::limitSize(Expr value, Range range) {
  if (value.getSize() <=
      (value.getSymbols().size() == 1 ? kMaxSizeOfOneSymbol : kMaxExprSize))
    return value;
  bool isComparable = !unmodelled || !value.mentions(unmodelled);
  DefineNode *&node = numbered[{value.getId(), range.lo, range.hi}];
  if (!node || !isComparable || !dominates(node, list)) {
    node = createUnknown(SymbolKind::Opaque, range);
    node->value = value;
  }
  return node->symbol;
}

/// Equal computations on equal scalars share one symbol.
void ProgramBuilder::defineUninterpreted(OpResult result) {
  Operation *op = result.getOwner();
  auto isSmallScalar = [](Type type) {
    return type.isIntOrIndexOrFloat() && getBitWidth(type) <= 64;
  };
  if (!slice.contains(result) || op->getNumRegions() ||
      !isSmallScalar(result.getType()) ||
      !llvm::all_of(op->getOperandTypes(), isSmallScalar))
    return defineUnknown(result, SymbolKind::Opaque);
  if (APFloat number(0.0); matchPattern(result, m_ConstantFloat(&number)))
    return define(result, {constant(number.bitcastToAPInt().getSExtValue())});

  SmallVector<intptr_t> key = getFunctionKey(result);
  SmallVector<Expr, 0> operands;
  for (Value operand : op->getOperands()) {
    Expr value = operands.emplace_back(getInteger(operand));
    if (unmodelled && value.mentions(unmodelled))
      return defineUnknown(result, SymbolKind::Opaque);
    key.push_back(value.getId());
  }
  DefineNode *&node = numbered[key];
  if (!node || !dominates(node, list)) {
    node = createUnknown(SymbolKind::Opaque, getRange(result.getType()),
                         result.getType());
    node->result = result;
    node->operands = std::move(operands);
  }
  define(result, {node->symbol});
}

} // namespace mlir::pto::ordering
