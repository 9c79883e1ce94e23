//===- Flags.cpp - The flags that pto-compile and pto-run share -----------===//

#include "Tools/Flags.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "llvm/Config/llvm-config.h"

using namespace mlir;
using namespace mlir::pto;
namespace cl = llvm::cl;

StringRef pto::claimFlagName(StringRef name) {
  if (cl::Option *existing = cl::getRegisteredOptions().lookup(name))
    existing->removeArgument();
  return name;
}

void pto::parseCommandLine(int argc, char **argv, StringRef overview,
                           ArrayRef<const cl::OptionCategory *> categories) {
  registerAsmPrinterCLOptions();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
  cl::HideUnrelatedOptions(categories);
  cl::SetVersionPrinter([](raw_ostream &stream) {
    stream << "pto " PTO_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
  });
  cl::ParseCommandLineOptions(argc, argv, overview);
}

CompileFlags::CompileFlags()
    : category("Compilation"),
      chip("chip", cl::desc("The GPU to compile for (default: gfx950)"),
           cl::value_desc("gfx950|gfx942"),
           cl::init(LowerToAMDGPUOptions().chip), cl::cat(category)),
      kernel("kernel", cl::desc("The kernel to use, if the file has several"),
             cl::value_desc("name"), cl::cat(category)),
      linker("linker", cl::desc("The ld.lld to link with"),
             cl::value_desc("program"), cl::cat(category)),
      epilogue("epilogue",
               cl::desc("How far to widen the stores of accumulators"),
               cl::values(clEnumValN(Epilogue::Coalesced, "coalesced",
                                     "16 bytes a lane (default)"),
                          clEnumValN(Epilogue::Transposed, "transposed",
                                     "Only exchange the matrix operands"),
                          clEnumValN(Epilogue::Narrow, "narrow",
                                     "As the matrix unit leaves them")),
               cl::init(Epilogue::Coalesced), cl::cat(category)),
      waves("waves", cl::desc("Waves in a workgroup (default: chosen)"),
            cl::value_desc("N"), cl::cat(category)),
      mfma("mfma", cl::desc("Rows of a matrix instruction (default: chosen)"),
           cl::value_desc("16|32"), cl::cat(category)),
      sync("sync", cl::desc("Which kernels have their ordering verified"),
           cl::values(
               clEnumValN(SyncMode::Auto, "auto",
                          "All but those with only tile ops and no sync op, "
                          "which mean program order (default)"),
               clEnumValN(SyncMode::Manual, "manual", "All"),
               clEnumValN(SyncMode::Ignore, "ignore",
                          "None: take all in program order")),
           cl::init(SyncMode::Auto), cl::cat(category)),
      tileOrder(
          "tile-order", cl::desc("What orders tile ops on different pipes"),
          cl::values(
              clEnumValN(TileOrder::Explicit, "explicit",
                         "Only flags, events and barriers (default)"),
              clEnumValN(TileOrder::Implicit, "implicit",
                         "Also program order, on the same on-chip bytes")),
          cl::init(TileOrder::Explicit), cl::cat(category)),
      assumptions("assume",
                  cl::desc("A condition that every launch meets, such as "
                           "'arg5>=512'; may be repeated"),
                  cl::value_desc("condition"), cl::cat(category)),
      statistics(claimFlagName("stats"),
                 cl::desc("Print registers, spills, LDS, occupancy and stores"),
                 cl::cat(category)),
      remarks(
          "remarks",
          cl::desc("Say what became of each loop, load, store and tile in LDS"),
          cl::cat(category)) {}

CompileOptions CompileFlags::getOptions() const {
  CompileOptions options;
  options.lowering.chip = chip;
  options.lowering.waves = waves;
  options.lowering.mfma = mfma;
  options.lowering.epilogue = epilogue;
  options.lowering.remarks = remarks;
  options.sync = sync;
  options.ordering.tileOrder = tileOrder;
  options.ordering.assumptions.assign(assumptions.begin(), assumptions.end());
  options.kernel = kernel;
  options.linker = linker;
  return options;
}
