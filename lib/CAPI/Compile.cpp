//===- Compile.cpp - The C API for verifying and compiling ----------------===//

#include "pto-c/Compile.h"

#include "CAPI/Wrap.h"
#include "pto/Dialect/PTO/Transforms/Passes.h"

#include "mlir/CAPI/Pass.h"

using namespace mlir;
using namespace mlir::pto;

// The C enums are cast to and from the C++ ones.
static_assert(MlirPTOWriteAfterRead == int(Hazard::Kind::WriteAfterRead) &&
              MlirPTOWriteAfterWrite == int(Hazard::Kind::WriteAfterWrite));
static_assert(MlirPTOEpilogueTransposed == int(Epilogue::Transposed) &&
              MlirPTOEpilogueNarrow == int(Epilogue::Narrow));
static_assert(MlirPTOSyncManual == int(SyncMode::Manual) &&
              MlirPTOSyncIgnore == int(SyncMode::Ignore));
static_assert(MlirPTOOutputAssembly == int(OutputFormat::Assembly) &&
              MlirPTOOutputLLVMIR == int(OutputFormat::LLVMIR) &&
              MlirPTOOutputMLIR == int(OutputFormat::MLIR));

static FailureOr<OrderingOptions> convert(MlirPTOOrderingOptions options,
                                          Location loc) {
  OrderingOptions result;
  if (StringRef target = unwrap(options.target); !target.empty()) {
    result.target = parseTargetArch(target);
    if (!result.target)
      return emitError(loc)
             << "the target '" << target << "' is not one of cpu, a2a3 and a5";
  }
  if (options.implicitTileOrder)
    result.tileOrder = TileOrder::Implicit;
  result.strict = options.strict;
  for (MlirStringRef text :
       ArrayRef(options.assumptions, options.numAssumptions))
    result.assumptions.emplace_back(unwrap(text));
  return result;
}

static LowerToAMDGPUOptions convert(MlirPTOLoweringOptions options) {
  LowerToAMDGPUOptions result;
  if (options.chip.length != 0)
    result.chip = unwrap(options.chip);
  result.waves = options.waves;
  result.mfma = options.mfma;
  result.epilogue = static_cast<Epilogue>(options.epilogue);
  result.remarks = options.remarks;
  return result;
}

FailureOr<CompileOptions> capi::convert(MlirPTOCompileOptions options,
                                        Location loc) {
  FailureOr<OrderingOptions> ordering = ::convert(options.ordering, loc);
  if (failed(ordering))
    return failure();
  return CompileOptions{.sync = static_cast<SyncMode>(options.sync),
                        .ordering = std::move(*ordering),
                        .lowering = ::convert(options.lowering),
                        .kernel = unwrap(options.kernel).str(),
                        .format = static_cast<OutputFormat>(options.format),
                        .linker = unwrap(options.linker).str()};
}

MlirLogicalResult mlirPTOVerifySync(MlirOperation root,
                                    MlirPTOOrderingOptions options) {
  FailureOr<OrderingOptions> ordering =
      convert(options, unwrap(root)->getLoc());
  return wrap(failed(ordering) ? failure()
                               : verifySync(unwrap(root), *ordering));
}

MlirLogicalResult mlirPTOInsertSync(MlirOperation root,
                                    MlirPTOOrderingOptions options) {
  Operation *op = unwrap(root);
  FailureOr<OrderingOptions> ordering = convert(options, op->getLoc());
  if (failed(ordering))
    return mlirLogicalResultFailure();
  PassManager passes(op->getName());
  passes.addPass(createInsertSync(
      {.target = unwrap(options.target).str(),
       .assumptions = llvm::to_vector_of<std::string>(ordering->assumptions)}));
  return wrap(passes.run(op));
}

MlirLogicalResult mlirPTOForEachHazard(MlirOperation root,
                                       MlirPTOOrderingOptions options,
                                       MlirPTOHazardCallback callback,
                                       void *userData) {
  FailureOr<OrderingOptions> ordering =
      convert(options, unwrap(root)->getLoc());
  if (failed(ordering))
    return mlirLogicalResultFailure();
  OrderingAnalysis analysis(unwrap(root), *ordering);
  for (const Hazard &hazard : analysis.getHazards())
    callback({wrap(hazard.earlier), wrap(hazard.later),
              static_cast<MlirPTOHazardKind>(hazard.kind),
              wrap(hazard.carryingLoop), hazard.distance},
             userData);
  return wrap(success(analysis.isComplete()));
}

void mlirPTOBuildLowerToAMDGPUPipeline(MlirOpPassManager passManager,
                                       MlirPTOLoweringOptions options) {
  buildLowerToAMDGPUPipeline(*unwrap(passManager), convert(options));
}

MlirLogicalResult mlirPTOCompile(MlirModule module,
                                 MlirPTOCompileOptions options,
                                 MlirStringCallback onOutput, void *userData) {
  FailureOr<CompileOptions> converted =
      capi::convert(options, unwrap(module).getLoc());
  if (failed(converted))
    return mlirLogicalResultFailure();
  FailureOr<std::string> code = compile(unwrap(module), *converted);
  if (failed(code))
    return mlirLogicalResultFailure();
  onOutput(wrap(*code), userData);
  return mlirLogicalResultSuccess();
}
