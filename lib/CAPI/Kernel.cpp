//===- Kernel.cpp - The C API for kernels and their signatures ------------===//

#include "CAPI/Wrap.h"
#include "Driver/DiagnosedError.h"
#include "Driver/SourceLaunch.h"
#include "Driver/Statistics.h"

using namespace mlir;
using namespace mlir::pto;
using capi::Kernel;

llvm::Error Kernel::blame(std::optional<unsigned> index,
                          const Twine &message) const {
  if (ir)
    return blameParameter(ir->getKernel(), index, message);
  emitError(UnknownLoc::get(context), message);
  return makeDiagnosedError();
}

LogicalResult Kernel::report(llvm::Error error) const {
  LogicalResult result = success(!error);
  llvm::handleAllErrors(
      std::move(error), [](const DiagnosedError &) {},
      [&](const llvm::ErrorInfoBase &info) {
        emitError(UnknownLoc::get(context), info.message());
      });
  return result;
}

llvm::Error Kernel::setCode(StringRef bytes) {
  llvm::Expected<emu::CodeObject> object = emu::CodeObject::load(bytes);
  if (!object)
    return object.takeError();
  if (llvm::Error error = object->findKernel(signature.name).takeError())
    return error;
  code = std::move(*object);
  return llvm::Error::success();
}

llvm::Error Kernel::requireCode(StringRef chip) {
  if (code)
    return llvm::Error::success();
  CompileOptions forChip = options;
  if (!hasChip && !chip.empty())
    forChip.lowering.chip = chip;
  FailureOr<std::string> bytes = compile(module, forChip);
  return failed(bytes) ? makeDiagnosedError() : setCode(*bytes);
}

MlirPTOKernel mlirPTOKernelCreate(MlirOperation module,
                                  MlirPTOCompileOptions options) {
  Operation *root = unwrap(module);
  auto kernel = std::make_unique<Kernel>(Kernel{
      .context = root->getContext(), .module = dyn_cast<ModuleOp>(root)});
  if (!kernel->module) {
    emitError(root->getLoc(), "kernels are looked for in a 'builtin.module'");
    return {nullptr};
  }
  FailureOr<CompileOptions> converted = capi::convert(options, root->getLoc());
  if (failed(converted))
    return {nullptr};
  func::FuncOp function = selectKernel(kernel->module, converted->kernel);
  if (!function)
    return {nullptr};

  kernel->options = std::move(*converted);
  kernel->options.kernel = function.getName();
  kernel->options.format = OutputFormat::CodeObject;
  kernel->hasChip = options.lowering.chip.length != 0;
  kernel->ir.emplace(function, chooseOrder(function, kernel->options));
  kernel->uses = findArgumentUses(function);
  kernel->signature = kernel->ir->getSignature();
  for (auto [parameter, argument] :
       llvm::zip(kernel->signature.parameters, function.getArguments()))
    if (auto named = dyn_cast<NameLoc>(argument.getLoc()))
      parameter.name = named.getName().str();
  return wrap(kernel.release());
}

MlirPTOKernel mlirPTOKernelLoad(MlirContext context, MlirStringRef codeObject,
                                MlirStringRef name) {
  auto kernel = std::make_unique<Kernel>(Kernel{
      .context = unwrap(context), .signature = {.name = unwrap(name).str()}});
  if (failed(kernel->report(kernel->setCode(unwrap(codeObject)))))
    return {nullptr};
  kernel->signature = llvm::cantFail(kernel->code->findKernel(unwrap(name)));
  llvm::SmallBitVector all(kernel->signature.parameters.size(), true);
  kernel->uses = {all, all};
  return wrap(kernel.release());
}

void mlirPTOKernelDestroy(MlirPTOKernel kernel) { delete unwrap(kernel); }

MlirLogicalResult mlirPTOKernelSetCodeObject(MlirPTOKernel kernel,
                                             MlirStringRef codeObject) {
  return wrap(
      unwrap(kernel)->report(unwrap(kernel)->setCode(unwrap(codeObject))));
}

MlirStringRef mlirPTOKernelGetName(MlirPTOKernel kernel) {
  return wrap(unwrap(kernel)->signature.name);
}

intptr_t mlirPTOKernelGetNumParameters(MlirPTOKernel kernel) {
  return std::ssize(unwrap(kernel)->signature.parameters);
}

MlirPTOParameter mlirPTOKernelGetParameter(MlirPTOKernel kernel,
                                           intptr_t index) {
  const Parameter &parameter = unwrap(kernel)->signature.parameters[index];
  const ArgumentUses &uses = unwrap(kernel)->uses;
  bool isPointer = parameter.kind == Parameter::Kind::Buffer;
  return {.name = wrap(parameter.name),
          .type = wrap(parameter.typeName),
          .size = parameter.size,
          .isPointer = isPointer,
          .isRead = isPointer && uses.read[index],
          .isWritten = isPointer && uses.written[index]};
}

MlirLogicalResult mlirPTOKernelPrintStatistics(MlirPTOKernel handle,
                                               MlirPTOFormat format,
                                               MlirStringCallback onText,
                                               void *userData) {
  Kernel &kernel = *unwrap(handle);
  if (failed(kernel.report(kernel.requireCode())))
    return mlirLogicalResultFailure();
  const emu::Kernel &entry =
      llvm::cantFail(kernel.code->findKernel(kernel.signature.name));
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (format == MlirPTOFormatJSON)
    stream << llvm::json::Value(getStatistics(*kernel.code, entry));
  else
    printStatistics(*kernel.code, entry, stream);
  onText(wrap(text), userData);
  return mlirLogicalResultSuccess();
}
