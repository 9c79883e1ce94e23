//===- Spellings.cpp - Other names for ops, and unknown names -------------===//
//
// An op's other spellings are not ops. They parse to the one op that they mean,
// so nothing after the parser has to know about them.
//
//===----------------------------------------------------------------------===//

#include "Support/Nearest.h"
#include "Syntax.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"

using namespace mlir;
using namespace mlir::pto;

namespace {
struct Spelling {
  StringLiteral name;
  StringLiteral meaning;
};
} // namespace

static constexpr Spelling kSpellings[] = {
    {"pto.barrier_sync", "pto.barrier"},
    {"pto.mte_gm_ub", "pto.copy_gm_to_ubuf"},
    {"pto.mte_ub_gm", "pto.copy_ubuf_to_gm"},
    {"pto.pge_b16", "pto.pset_b16"},
    {"pto.pge_b32", "pto.pset_b32"},
    {"pto.pge_b8", "pto.pset_b8"},
    {"pto.pipe_barrier", "pto.barrier"},
    {"pto.record_event", "pto.set_flag"},
    {"pto.set_flag_dyn", "pto.set_flag"},
    {"pto.subset", "pto.subview"},
    {"pto.tcmps", "pto.tcmp"},
    {"pto.tfillpad_expand", "pto.tfillpad"},
    {"pto.tfillpad_inplace", "pto.tfillpad"},
    {"pto.tsels", "pto.tsel"},
    {"pto.vbr", "pto.vdup"},
    {"pto.vcmps", "pto.vcmp"},
    {"pto.vlog", "pto.vln"},
    {"pto.vrecip", "pto.vrec"},
    {"pto.wait_event", "pto.wait_flag"},
    {"pto.wait_flag_dyn", "pto.wait_flag"},
};

/// Prefixes of ops that PTO has and this dialect lacks. Suggesting a similar
/// name for one of these would mislead.
static constexpr StringLiteral kUnsupportedPrefixes[] = {
    "pto.comm.", "pto.get_buf", "pto.rls_buf", "pto.sync.",
    "pto.vldas", "pto.vldus",   "pto.vmi."};

static SmallVector<StringRef> getOpNames(MLIRContext *context) {
  SmallVector<StringRef> names;
  for (RegisteredOperationName op : context->getRegisteredOperationsByDialect(
           PTODialect::getDialectNamespace()))
    names.push_back(op.getStringRef());
  for (const Spelling &spelling : kSpellings)
    names.push_back(spelling.name);
  return names;
}

static ParseResult parseUnregisteredOp(OpAsmParser &parser,
                                       OperationState &result) {
  StringRef name = result.name.getStringRef();
  for (const Spelling &spelling : kSpellings) {
    if (spelling.name == name) {
      parseAs(result, spelling.meaning);
      return result.name.getParseAssemblyFn()(parser, result);
    }
  }

  InFlightDiagnostic diag = parser.emitError(parser.getNameLoc());
  if (llvm::any_of(kUnsupportedPrefixes,
                   [&](StringRef prefix) { return name.starts_with(prefix); }))
    return diag << "is not supported yet";
  diag << "is unknown";
  if (auto nearest = findNearest(name, getOpNames(parser.getContext())))
    diag << "; did you mean '" << *nearest << "'?";
  return diag;
}

std::optional<Dialect::ParseOpHook>
PTODialect::getParseOperationHook(StringRef) const {
  return ParseOpHook(parseUnregisteredOp);
}
