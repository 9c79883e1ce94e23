//===- Launch.cpp - What the IR says of how a function is run -------------===//

#include "Launch.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "pto/Dialect/PTOGPU/IR/PTOGPU.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Where IREE and Wave describe a kernel's launch.
static constexpr StringLiteral kTranslationInfo = "translation_info";

/// We do not link IREE's dialects, so their attribute is read as it prints.
static std::optional<BlockSize> readTranslationInfo(Attribute info) {
  std::string text;
  llvm::raw_string_ostream(text) << info;
  if (StringRef lanes = StringRef(text).split("subgroup_size = ").second;
      !lanes.empty() && !lanes.starts_with(std::to_string(kWaveSize)))
    return std::nullopt;
  StringRef list = StringRef(text).split("workgroup_size = [").second;
  SmallVector<StringRef> words;
  list.split(']').first.split(words, ',');
  BlockSize size = {1, 1, 1};
  if (words.size() > size.size())
    return std::nullopt;
  for (auto [word, extent] : llvm::zip(words, size)) {
    int32_t number;
    if (word.trim().getAsInteger(10, number))
      return std::nullopt;
    extent = number;
  }
  return size;
}

std::optional<BlockSize> ptogpu::findBlockSize(FunctionOpInterface function) {
  for (StringRef name : {"known_block_size", "gpu.known_block_size",
                         "rocdl.reqd_work_group_size"})
    if (auto size = function->getAttrOfType<DenseI32ArrayAttr>(name);
        size && size.size() == 3)
      return {{size[0], size[1], size[2]}};
  if (Attribute info = function->getAttr(kTranslationInfo))
    return readTranslationInfo(info);
  return std::nullopt;
}

bool ptogpu::isEntryPoint(FunctionOpInterface function) {
  return function->hasAttr(gpu::GPUDialect::getKernelFuncAttrName()) ||
         function->hasAttr("rocdl.kernel") ||
         function->hasAttr(kTranslationInfo);
}

Operation *ptogpu::findChipNames(Operation *op,
                                 SmallVectorImpl<StringRef> &names) {
  auto *dialect = op->getContext()->getLoadedDialect<PTOGPUDialect>();
  for (; op; op = op->getParentOp()) {
    if (StringAttr name = dialect->getChipAttrHelper().getAttr(op))
      names.push_back(name);
    else if (auto module = dyn_cast<gpu::GPUModuleOp>(op);
             module && module.getTargetsAttr())
      for (Attribute target : module.getTargetsAttr())
        if (auto rocdl = dyn_cast<ROCDL::ROCDLTargetAttr>(target);
            rocdl && !llvm::is_contained(names, rocdl.getChip()))
          names.push_back(rocdl.getChip());
    if (!names.empty())
      return op;
  }
  return nullptr;
}
