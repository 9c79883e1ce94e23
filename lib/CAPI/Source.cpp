//===- Source.cpp - The C API for reading kernels -------------------------===//

#include "pto-c/Source.h"

#include "Driver/Source.h"
#include "Support/Input.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"

using namespace mlir;

static MlirDiagnosticSeverity convert(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Error:
    return MlirDiagnosticError;
  case DiagnosticSeverity::Warning:
    return MlirDiagnosticWarning;
  case DiagnosticSeverity::Note:
    return MlirDiagnosticNote;
  case DiagnosticSeverity::Remark:
    return MlirDiagnosticRemark;
  }
  llvm_unreachable("unknown severity");
}

namespace {
struct OpenSource {
  OpenSource(MlirPTODiagnosticCallback onDiagnostic, void *userData)
      : source(stream, [=, this](DiagnosticSeverity severity) {
          if (onDiagnostic)
            onDiagnostic(convert(severity), wrap(text), userData);
          text.clear();
        }) {}

  std::string text;
  llvm::raw_string_ostream stream{text};
  pto::Source source;
};
} // namespace

DEFINE_C_API_PTR_METHODS(MlirPTOSource, OpenSource)

static LogicalResult parse(pto::Source &source, llvm::MemoryBufferRef file) {
  Location nowhere = UnknownLoc::get(&source.getContext());
  StringRef name = file.getBufferIdentifier();
  if (isBytecode(file))
    return emitError(nowhere) << "'" << name << "' is bytecode, not text";
  if (file.getBufferSize() > pto::kMaxInputBytes)
    return emitError(nowhere) << "'" << name << "' is larger than the limit of "
                              << (pto::kMaxInputBytes >> 20) << " MiB";
  if (failed(source.parse(file)))
    return failure();
  source.nameArguments();
  return success();
}

MlirPTOSource mlirPTOSourceParse(MlirStringRef text, MlirStringRef name,
                                 MlirPTODiagnosticCallback onDiagnostic,
                                 void *userData) {
  auto open = std::make_unique<OpenSource>(onDiagnostic, userData);
  if (failed(parse(open->source, {unwrap(text), unwrap(name)})))
    return {nullptr};
  return wrap(open.release());
}

void mlirPTOSourceDestroy(MlirPTOSource source) { delete unwrap(source); }

MlirOperation mlirPTOSourceGetOperation(MlirPTOSource source) {
  return wrap(unwrap(source)->source.getModule().getOperation());
}

void mlirPTOSourcePrint(MlirPTOSource source, bool withLocations,
                        MlirStringCallback onText, void *userData) {
  OpPrintingFlags flags;
  if (withLocations)
    flags.enableDebugInfo().useLocalScope().printNameLocAsPrefix();
  std::string text;
  llvm::raw_string_ostream stream(text);
  unwrap(source)->source.getModule().print(stream, flags);
  onText(wrap(text), userData);
}
