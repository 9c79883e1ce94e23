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
