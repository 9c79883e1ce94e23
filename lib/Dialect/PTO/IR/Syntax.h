//===- Syntax.h - Pieces of syntax that op families share -----------------===//

#ifndef PTO_LIB_DIALECT_PTO_IR_SYNTAX_H
#define PTO_LIB_DIALECT_PTO_IR_SYNTAX_H

#include "mlir/IR/OpImplementation.h"

namespace mlir::pto {

using UnresolvedOperand = OpAsmParser::UnresolvedOperand;

/// Makes the op that is being parsed an op of another name.
inline void parseAs(OperationState &result, StringRef name) {
  result.name = OperationName(name, result.getContext());
}

/// Reads an optional attribute dictionary, and checks the kinds of the op's own
/// attributes in it, which MLIR would otherwise drop without a word.
ParseResult parseAttributes(OpAsmParser &parser, OperationState &result);

/// Resolves an operand. A subview at an offset that is not a constant may be
/// written with `?` where its type says that all of a dimension is valid.
ParseResult resolveTile(OpAsmParser &parser, const UnresolvedOperand &operand,
                        Type type, SmallVectorImpl<Value> &operands);

/// Reads `keyword(%a, %b {attributes} : types)`, and appends the operands.
/// Front ends put attributes before or after the types, with or without a
/// comma, and may give the types in several groups.
ParseResult parseOperandGroup(OpAsmParser &parser, OperationState &result,
                              StringRef keyword);

/// Reads what follows the `ins` of a tile op, which started at `insLoc`.
/// `optional` says what an input after the first `numInputs` is, if the op
/// takes one.
ParseResult parseAfterInputs(OpAsmParser &parser, OperationState &result,
                             SMLoc insLoc, unsigned numInputs,
                             StringRef optional, unsigned numOutputs = 1);

/// Reads the optional `wait(%e, ...)`, and appends its operands.
ParseResult parseWaitedEvents(OpAsmParser &parser, OperationState &result);
void printWaitedEvents(OpAsmPrinter &printer, OperandRange events);

/// Reads `%base[%offset]`.
ParseResult parseSubscript(OpAsmParser &parser, UnresolvedOperand &base,
                           UnresolvedOperand &offset);

/// Reads the optional `-> type, ...` into the result types.
ParseResult parseOptionalResultTypes(OpAsmParser &parser,
                                     OperationState &result);
void printOptionalResultTypes(OpAsmPrinter &printer, Operation *op);

} // namespace mlir::pto

#endif // PTO_LIB_DIALECT_PTO_IR_SYNTAX_H
