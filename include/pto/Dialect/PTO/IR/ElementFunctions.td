//===- ElementFunctions.td - What elementwise ops compute -----------------===//

#ifndef PTO_DIALECT_PTO_IR_ELEMENTFUNCTIONS_TD
#define PTO_DIALECT_PTO_IR_ELEMENTFUNCTIONS_TD

// A case of `ElementFn` and the words that document the ops built on it. The
// formula's arguments are `$x` and `$y`.
class PTO_Fn<string fnName, string fnSummary, string fnFormula,
             string fnDomain = "floats or integers"> {
  string name = fnName;
  string summary = fnSummary;
  string formula = fnFormula;
  string domain = fnDomain;
  // For reductions: what the result is called, and what it is for no elements.
  string total = "";
  string identity = "";
}

class PTO_Apply<PTO_Fn fn, string x, string y = ""> {
  string text = !subst("$y", y, !subst("$x", x, fn.formula));
}

def FnCopy : PTO_Fn<"Copy", "Copies", "$x">;
def FnAbs : PTO_Fn<"Abs", "Absolute value", "abs($x)">;
def FnNeg : PTO_Fn<"Neg", "Negates", "-$x">;
def FnRelu : PTO_Fn<"Relu", "Rectifies", "max($x, 0)">;
def FnExp : PTO_Fn<"Exp", "Exponential", "exp($x)", "floats">;
def FnLog : PTO_Fn<"Log", "Natural logarithm", "log($x)", "floats">;
def FnSqrt : PTO_Fn<"Sqrt", "Square root", "sqrt($x)", "floats">;
def FnRsqrt : PTO_Fn<"Rsqrt", "Reciprocal square root", "1 / sqrt($x)", "floats">;
def FnRecip : PTO_Fn<"Recip", "Reciprocal", "1 / $x", "floats">;
def FnNot : PTO_Fn<"Not", "Inverts bits", "~$x", "integers">;
def FnAdd : PTO_Fn<"Add", "Adds", "$x + $y"> {
  let total = "sum";
  let identity = "0";
}
def FnSub : PTO_Fn<"Sub", "Subtracts", "$x - $y">;
def FnMul : PTO_Fn<"Mul", "Multiplies", "$x * $y"> {
  let total = "product";
  let identity = "1";
}
def FnDiv : PTO_Fn<"Div", "Divides", "$x / $y">;
def FnMax : PTO_Fn<"Max", "Maximum", "max($x, $y)"> {
  let total = "maximum";
  let identity = "-infinity (the least integer)";
}
def FnMin : PTO_Fn<"Min", "Minimum", "min($x, $y)"> {
  let total = "minimum";
  let identity = "+infinity (the greatest integer)";
}
def FnAnd : PTO_Fn<"And", "Bitwise and", "$x & $y", "integers">;
def FnOr : PTO_Fn<"Or", "Bitwise or", "$x | $y", "integers">;
def FnXor : PTO_Fn<"Xor", "Bitwise exclusive or", "$x ^ $y", "integers">;
def FnShl : PTO_Fn<"Shl", "Shifts left", "$x << $y", "integers">;
def FnShr : PTO_Fn<"Shr", "Shifts right", "$x >> $y", "integers">;
def FnPRelu : PTO_Fn<"PRelu", "Leaky rectifier", "$x > 0 ? $x : $x * $y">;
def FnRem : PTO_Fn<"Rem", "Remainder", "$x - floor($x / $y) * $y">;
def FnExpDif
    : PTO_Fn<"ExpDif", "Exponential of a difference", "exp($x - $y)", "floats">;

#endif // PTO_DIALECT_PTO_IR_ELEMENTFUNCTIONS_TD
