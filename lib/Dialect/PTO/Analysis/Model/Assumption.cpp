//===- Assumption.cpp - Conditions given as options -----------------------===//

#include "Assumption.h"

namespace mlir::pto::ordering {

bool Assumption::appliesTo(FunctionOpInterface kernel) const {
  ArrayRef<Type> types = kernel.getArgumentTypes();
  auto fits = [&](Operand operand) {
    return !operand.isArgument || (uint64_t(operand.number) < types.size() &&
                                   types[operand.number].isIntOrIndex());
  };
  return fits(left) && fits(right);
}

Expr Assumption::getCondition(ExprContext &context,
                              function_ref<Expr(unsigned)> getArgument) const {
  auto get = [&](Operand operand) {
    return operand.isArgument ? getArgument(operand.number)
                              : context.getConstant(operand.number);
  };
  Expr a = modulus ? floorMod(get(left), modulus) : get(left);
  Expr difference = a - get(right);
  Expr ifLess = context.getConstant(holdsIfLess),
       ifEqual = context.getConstant(holdsIfEqual);
  Expr ifNotLess =
      select(difference - 1, context.getConstant(holdsIfGreater), ifEqual);
  return holdsIfLess == holdsIfEqual ? ifNotLess
                                     : select(difference, ifNotLess, ifLess);
}

static bool consumeOperand(StringRef &text, Assumption::Operand &operand) {
  text = text.ltrim();
  operand.isArgument = text.consume_front("arg") || text.consume_front("%arg");
  bool isMalformed = text.consumeInteger(10, operand.number);
  text = text.ltrim();
  return !isMalformed;
}

static std::optional<Assumption> parse(StringRef text) {
  Assumption assumption;
  if (!consumeOperand(text, assumption.left))
    return std::nullopt;
  if (text.consume_front("%")) {
    Assumption::Operand modulus;
    if (!consumeOperand(text, modulus) || modulus.isArgument ||
        modulus.number < 1)
      return std::nullopt;
    assumption.modulus = modulus.number;
  }
  StringRef comparison =
      text.take_while([](char c) { return StringRef("<>=!").contains(c); });
  text.consume_front(comparison);
  if (!llvm::is_contained({"<", "<=", ">", ">=", "==", "!="}, comparison) ||
      !consumeOperand(text, assumption.right) || !text.empty())
    return std::nullopt;
  assumption.holdsIfLess = comparison[0] == '<' || comparison[0] == '!';
  assumption.holdsIfGreater = comparison[0] == '>' || comparison[0] == '!';
  assumption.holdsIfEqual = comparison.back() == '=' && comparison[0] != '!';
  return assumption;
}

FailureOr<SmallVector<Assumption>>
parseAssumptions(ArrayRef<std::string> texts,
                 ArrayRef<FunctionOpInterface> kernels, std::string &error) {
  SmallVector<Assumption> assumptions;
  for (const std::string &text : texts) {
    std::optional<Assumption> assumption = parse(text);
    if (!assumption) {
      error = "cannot read the assumption '" + text +
              "'; expected a form such as 'arg5>=512' or 'arg2%64==0'";
      return failure();
    }
    if (llvm::none_of(kernels, [&](FunctionOpInterface kernel) {
          return assumption->appliesTo(kernel);
        })) {
      error = "the assumption '" + text +
              "' is not about integer arguments of a kernel; they are numbered "
              "from arg0";
      return failure();
    }
    assumptions.push_back(*assumption);
  }
  return assumptions;
}

} // namespace mlir::pto::ordering
