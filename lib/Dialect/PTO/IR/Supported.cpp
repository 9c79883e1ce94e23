//===- Supported.cpp - IR that opens, but has no meaning here -------------===//

#include "pto/Dialect/PTO/IR/Supported.h"

#include "Boxes.h"
#include "QueueForms.h"
#include "Support/Nearest.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;

using llvm::formatv;

// Each of these says what is wrong with an op, or nothing.

static std::string checkAttributes(Operation *op) {
  // What other dialects keep on their ops is their own business.
  constexpr StringLiteral kDialects[] = {"affine", "arith", "builtin", "func",
                                         "math",   "pto",   "scf"};
  if (!llvm::is_contained(kDialects, op->getName().getDialectNamespace()))
    return "";
  if (auto function = dyn_cast<func::FuncOp>(op);
      function && function.isExternal())
    return "";
  SmallVector<StringRef> known = getQueueAttributeNames(op);
  llvm::append_range(known, op->getName().getAttributeNames());
  for (NamedAttribute attr : op->getRawDictionaryAttrs()) {
    StringRef name = attr.getName();
    if (name.contains('.') || llvm::is_contained(known, name))
      continue;
    if (auto nearest = findNearest(name, known))
      return formatv("has no attribute '{0}'; did you mean '{1}'?", name,
                     *nearest);
    return formatv("has no attribute '{0}', which might change its meaning; if "
                   "it is only a note, remove it or call it 'pto.{0}'",
                   name);
  }
  return "";
}

/// The list of `math` ops. Keep docs/language.md in step with it.
static std::string checkMath(Operation *op) {
  using namespace math;
  if (!isa_and_present<MathDialect>(op->getDialect()))
    return "";
  bool takesF64 =
      isa<AbsFOp, AbsIOp, AcosOp, AcoshOp, AsinOp, AsinhOp, Atan2Op, AtanOp,
          AtanhOp, CbrtOp, CeilOp, ClampFOp, CopySignOp, CoshOp,
          CountLeadingZerosOp, CountTrailingZerosOp, CtPopOp, Exp2Op, ExpM1Op,
          ExpOp, FloorOp, FmaOp, IPowIOp, IsFiniteOp, IsInfOp, IsNaNOp,
          IsNormalOp, Log10Op, Log1pOp, Log2Op, LogOp, RoundEvenOp, RoundOp,
          RsqrtOp, SinhOp, SqrtOp, TanhOp, TruncOp>(op);
  if (!takesF64 &&
      !isa<CosOp, ErfOp, ErfcOp, FPowIOp, PowFOp, SinOp, SincosOp, TanOp>(op))
    return "is not supported";
  for (Type type : op->getOperandTypes()) {
    if (type.isF64() && !takesF64)
      return "is not supported on f64; compute it in f32";
    if (!type.isF64() && !type.isIndex() && !isArithmeticType(type) &&
        !(type.isInteger() && type.getIntOrFloatBitWidth() <= 64))
      return formatv("is not supported on {0}; it takes scalars of the types "
                     "that tiles compute with",
                     type);
  }
  return "";
}

std::optional<Unsupported> pto::findUnsupported(Operation *root) {
  for (Operation *op = root->getParentOp(); op; op = op->getParentOp())
    if (std::string reason = checkAttributes(op); !reason.empty())
      return Unsupported{op, reason};

  std::optional<Unsupported> found;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (auto check : {checkQueueForm, checkAttributes, checkMath, checkBoxes})
      if (std::string reason = check(op); !reason.empty() && !found)
        found = Unsupported{op, reason};
    if (auto function = dyn_cast<func::FuncOp>(op); function && !found)
      if (auto [reader, reason] = checkBoxedAliases(function); reader)
        found = Unsupported{reader, reason};
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  return found;
}

LogicalResult pto::rejectUnsupported(Operation *root) {
  if (std::optional<Unsupported> found = findUnsupported(root))
    return found->op->emitOpError(found->reason);
  return success();
}
