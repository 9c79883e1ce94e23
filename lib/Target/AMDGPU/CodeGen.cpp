//===- CodeGen.cpp - From the LLVM dialect to machine code ----------------===//

#include "pto/Target/AMDGPU/CodeGen.h"

#include "LineScopes.h"
#include "Link.h"
#include "Optimize.h"
#include "Workarounds/Workarounds.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/ROCDL/ROCDLToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/TargetParser.h"

#include <mutex>

extern "C" {
void LLVMInitializeAMDGPUTargetInfo();
void LLVMInitializeAMDGPUTarget();
void LLVMInitializeAMDGPUTargetMC();
void LLVMInitializeAMDGPUAsmParser();
void LLVMInitializeAMDGPUAsmPrinter();
}

using namespace mlir;
using namespace mlir::pto::amdgpu;

static constexpr llvm::StringLiteral kTriple = "amdgcn-amd-amdhsa";

/// Version 6 adds nothing that we use, and older HIP runtimes refuse it.
static constexpr unsigned kCodeObjectVersion = 500;

/// The latest that the emulator reads.
static constexpr unsigned kDwarfVersion = 4;

namespace {
/// Reports what LLVM diagnoses at the kernel that it concerns. Without this,
/// LLVM prints errors itself and exits.
class DiagnosticBridge final : public llvm::DiagnosticHandler {
public:
  explicit DiagnosticBridge(ModuleOp module) : module(module) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo &info) override {
    bool isError = info.getSeverity() == llvm::DS_Error;
    if (!isError && info.getSeverity() != llvm::DS_Warning)
      return true;

    std::string text;
    llvm::raw_string_ostream stream(text);
    llvm::DiagnosticPrinterRawOStream printer(stream);
    info.print(printer);
    StringRef message = StringRef(text).trim();
    // The diagnostic has a location of its own.
    if (isa<llvm::DiagnosticInfoResourceLimit, llvm::DiagnosticInfoUnsupported>(
            info))
      message.consume_front(
          static_cast<const llvm::DiagnosticInfoWithLocationBase &>(info)
              .getLocationStr() +
          ": ");

    Location loc = locate(info);
    (isError ? emitError(loc) : emitWarning(loc))
        << "in the AMDGPU back end: " << message;
    return true;
  }

private:
  Location locate(const llvm::DiagnosticInfo &info) {
    const llvm::Function *function = nullptr;
    if (const auto *limit = dyn_cast<llvm::DiagnosticInfoResourceLimit>(&info))
      function = &limit->getFunction();
    else if (const auto *other =
                 dyn_cast<llvm::DiagnosticInfoUnsupported>(&info))
      function = &other->getFunction();
    Operation *kernel =
        function ? module.lookupSymbol(function->getName()) : nullptr;
    return kernel ? kernel->getLoc() : module.getLoc();
  }

  ModuleOp module;
};
} // namespace

static std::unique_ptr<llvm::TargetMachine> createMachine(StringRef chip,
                                                          Location loc) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmParser();
    LLVMInitializeAMDGPUAsmPrinter();
  });

  if (llvm::AMDGPU::parseArchAMDGCN(chip) == llvm::AMDGPU::GK_NONE) {
    emitError(loc) << "'" << chip << "' is not an AMDGPU chip";
    return nullptr;
  }
  llvm::Triple triple(kTriple);
  std::string error;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target) {
    emitError(loc) << error;
    return nullptr;
  }
  llvm::TargetOptions options;
  options.MCOptions.AsmVerbose = true;
  // Higher levels take a third longer, and hoist rare paths into common ones.
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, chip, /*Features=*/"", options, llvm::Reloc::PIC_,
      /*CM=*/std::nullopt, llvm::CodeGenOptLevel::Less));
}

/// States the source types of a kernel's arguments in the way of OpenCL, which
/// the back end copies into the code object.
static void describeArguments(LLVM::LLVMFuncOp source, llvm::Function &kernel) {
  auto types = source->getAttrOfType<ArrayAttr>("pto.arg_types");
  if (!types)
    return;
  llvm::LLVMContext &context = kernel.getContext();
  SmallVector<llvm::Metadata *> names;
  for (Attribute type : types) {
    std::string name;
    llvm::raw_string_ostream(name) << type;
    names.push_back(llvm::MDString::get(context, name));
  }
  kernel.setMetadata("kernel_arg_type", llvm::MDNode::get(context, names));
  auto noAlias = source->getAttrOfType<DenseI32ArrayAttr>("pto.noalias_args");
  if (!noAlias)
    return;
  SmallVector<llvm::Metadata *> qualifiers;
  for (int32_t index : llvm::seq<int32_t>(kernel.arg_size()))
    qualifiers.push_back(llvm::MDString::get(
        context,
        llvm::is_contained(noAlias.asArrayRef(), index) ? "restrict" : ""));
  kernel.setMetadata("kernel_arg_type_qual",
                     llvm::MDNode::get(context, qualifiers));
}

static std::unique_ptr<llvm::Module> translate(ModuleOp module,
                                               llvm::TargetMachine &machine,
                                               llvm::LLVMContext &context) {
  DialectRegistry translations;
  registerBuiltinDialectTranslation(translations);
  registerLLVMDialectTranslation(translations);
  registerROCDLDialectTranslation(translations);
  module.getContext()->appendDialectRegistry(translations);

  Builder builder(module.getContext());
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  builder.getStringAttr(kTriple));
  module->setAttr(LLVM::LLVMDialect::getDataLayoutAttrName(),
                  builder.getStringAttr(
                      machine.createDataLayout().getStringRepresentation()));

  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    addLineScopes(function);

  std::unique_ptr<llvm::Module> result =
      translateModuleToLLVMIR(module, context, "pto");
  if (!result)
    return nullptr;
  if (!result->getModuleFlag("amdhsa_code_object_version"))
    result->addModuleFlag(llvm::Module::Error, "amdhsa_code_object_version",
                          kCodeObjectVersion);
  if (!result->getDwarfVersion())
    result->addModuleFlag(llvm::Module::Max, "Dwarf Version", kDwarfVersion);

  for (auto source : module.getOps<LLVM::LLVMFuncOp>()) {
    llvm::Function *function = result->getFunction(source.getName());
    if (!function || function->isIntrinsic())
      continue;
    if (!function->isDeclaration()) {
      function->addFnAttr("target-cpu", machine.getTargetCPU());
      restrictSelection(*function, machine);
      describeArguments(source, *function);
    } else if (!function->use_empty()) {
      emitError(source.getLoc())
          << "'" << source.getName()
          << "' is called but has no body, and a code object links no library";
      return nullptr;
    }
  }
  return result;
}

FailureOr<std::string>
pto::amdgpu::generateCode(ModuleOp module, const CodeGenOptions &options) {
  Location loc = module.getLoc();
  std::unique_ptr<llvm::TargetMachine> machine =
      createMachine(options.chip, loc);
  if (!machine)
    return failure();

  llvm::LLVMContext context;
  context.setDiscardValueNames(options.format != CodeFormat::LLVMIR);
  context.setDiagnosticHandler(std::make_unique<DiagnosticBridge>(module));
  std::unique_ptr<llvm::Module> ir = translate(module, *machine, context);
  if (!ir)
    return failure();
  optimize(*ir, *machine);

  SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  if (options.format == CodeFormat::LLVMIR) {
    stream << *ir;
  } else {
    PatchedPassManager passes;
    if (machine->addPassesToEmitFile(passes, stream, /*DwoOut=*/nullptr,
                                     options.format == CodeFormat::Assembly
                                         ? llvm::CodeGenFileType::AssemblyFile
                                         : llvm::CodeGenFileType::ObjectFile))
      return emitError(loc, "this build of LLVM cannot emit AMDGPU code");
    passes.run(*ir);
  }
  if (context.getDiagHandlerPtr()->HasErrors)
    return failure();
  if (options.format != CodeFormat::CodeObject)
    return std::string(code);

  llvm::Expected<std::string> linked = linkCodeObject(code, options.linker);
  if (!linked)
    return emitError(loc, llvm::toString(linked.takeError()));
  return std::move(*linked);
}
