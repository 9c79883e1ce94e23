//===- Statistics.cpp - The resources and stores of compiled kernels ------===//

#include "Tools/Statistics.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace llvm;
using namespace mlir::pto;

/// The bytes that one lane stores to global memory; 0 for other instructions.
static unsigned getStoreBytes(StringRef mnemonic) {
  if (!mnemonic.consume_front("buffer_store_") &&
      !mnemonic.consume_front("global_store_") &&
      !mnemonic.consume_front("flat_store_"))
    return 0;
  if (!mnemonic.consume_front("dword"))
    return mnemonic.starts_with("byte") ? 1 : 2;
  unsigned dwords = 1;
  if (mnemonic.consume_front("x"))
    mnemonic.consumeInteger(10, dwords);
  return 4 * dwords;
}

static void printKernel(const emu::CodeObject &object,
                        const emu::Kernel &kernel, raw_ostream &stream,
                        uint32_t dynamicLdsBytes) {
  constexpr unsigned kWaveSize = 64;
  uint32_t workItems = kernel.maxWorkgroupSize;
  if (std::optional<Dim3> size = kernel.requiredWorkgroup)
    workItems = (*size)[0] * (*size)[1] * (*size)[2];

  std::vector<emu::ListedInstruction> code = object.disassemble(kernel);
  std::map<std::pair<unsigned, StringRef>, unsigned, std::greater<>> stores;
  unsigned mfmas = 0, swaps = 0, barriers = 0;
  for (const emu::ListedInstruction &instruction : code) {
    StringRef mnemonic = instruction.mnemonic;
    mfmas += mnemonic.starts_with("v_mfma");
    swaps += mnemonic.starts_with("v_permlane") && mnemonic.contains("_swap");
    barriers += mnemonic == "s_barrier";
    if (unsigned bytes = getStoreBytes(mnemonic))
      ++stores[{bytes, mnemonic}];
  }

  stream << formatv("kernel {0} ({1})\n", kernel.name, object.getChip())
         << formatv("  workgroup  {0} work-items in {1} waves\n", workItems,
                    divideCeil(workItems, kWaveSize))
         << formatv("  registers  {0} VGPR, {1} AGPR, {2} SGPR\n", kernel.vgprs,
                    kernel.agprs, kernel.sgprs)
         << formatv("  spills     {0} VGPR, {1} SGPR, {2} bytes of scratch\n",
                    kernel.vgprSpills, kernel.sgprSpills, kernel.scratchBytes)
         << formatv("  LDS        {0} bytes\n",
                    uint64_t(kernel.ldsBytes) + dynamicLdsBytes)
         << formatv("  occupancy  {0} waves per SIMD\n",
                    object.getWavesPerSimd(kernel, workItems, dynamicLdsBytes))
         << formatv("  code       {0} instructions: {1} MFMA, {2} swaps, {3} "
                    "barriers\n",
                    code.size(), mfmas, swaps, barriers);
  if (stores.empty())
    stream << "  stores     none\n";
  for (auto [store, count] : stores)
    stream << formatv("  stores     {0} {1} ({2} bytes a lane)\n", count,
                      store.second, store.first);
}

void mlir::pto::printStatistics(const emu::CodeObject &object,
                                raw_ostream &stream, uint32_t dynamicLdsBytes) {
  for (const emu::Kernel &kernel : object.getKernels())
    printKernel(object, kernel, stream, dynamicLdsBytes);
}
