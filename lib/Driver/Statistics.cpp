//===- Statistics.cpp - The resources and stores of compiled kernels ------===//

#include "Driver/Statistics.h"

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

namespace {
struct Counts {
  Counts(const emu::CodeObject &object, const emu::Kernel &kernel);

  uint32_t workItems, waves;
  unsigned instructions = 0, mfmas = 0, swaps = 0, barriers = 0;
  /// By bytes a lane and mnemonic, widest first.
  std::map<std::pair<unsigned, std::string>, unsigned, std::greater<>> stores;
};
} // namespace

Counts::Counts(const emu::CodeObject &object, const emu::Kernel &kernel)
    : workItems(kernel.maxWorkgroupSize) {
  constexpr unsigned kWaveSize = 64;
  if (std::optional<Dim3> size = kernel.requiredWorkgroup)
    workItems = (*size)[0] * (*size)[1] * (*size)[2];
  waves = divideCeil(workItems, kWaveSize);

  for (const emu::ListedInstruction &instruction : object.disassemble(kernel)) {
    StringRef mnemonic = instruction.mnemonic;
    ++instructions;
    mfmas += mnemonic.starts_with("v_mfma");
    swaps += mnemonic.starts_with("v_permlane") && mnemonic.contains("_swap");
    barriers += mnemonic == "s_barrier";
    if (unsigned bytes = getStoreBytes(mnemonic))
      ++stores[{bytes, instruction.mnemonic}];
  }
}

void mlir::pto::printStatistics(const emu::CodeObject &object,
                                const emu::Kernel &kernel, raw_ostream &stream,
                                uint32_t dynamicLdsBytes) {
  Counts counts(object, kernel);
  stream << formatv("kernel {0} ({1})\n", kernel.name, object.getChip())
         << formatv("  workgroup  {0} work-items in {1} waves\n",
                    counts.workItems, counts.waves)
         << formatv("  registers  {0} VGPR, {1} AGPR, {2} SGPR\n", kernel.vgprs,
                    kernel.agprs, kernel.sgprs)
         << formatv("  spills     {0} VGPR, {1} SGPR, {2} bytes of scratch\n",
                    kernel.vgprSpills, kernel.sgprSpills, kernel.scratchBytes)
         << formatv("  LDS        {0} bytes\n",
                    uint64_t(kernel.ldsBytes) + dynamicLdsBytes)
         << formatv("  occupancy  {0} waves per SIMD\n",
                    object.getWavesPerSimd(kernel, counts.workItems,
                                           dynamicLdsBytes))
         << formatv("  code       {0} instructions: {1} MFMA, {2} swaps, {3} "
                    "barriers\n",
                    counts.instructions, counts.mfmas, counts.swaps,
                    counts.barriers);
  if (counts.stores.empty())
    stream << "  stores     none\n";
  for (const auto &[store, count] : counts.stores)
    stream << formatv("  stores     {0} {1} ({2} bytes a lane)\n", count,
                      store.second, store.first);
}

void mlir::pto::printStatistics(const emu::CodeObject &object,
                                raw_ostream &stream, uint32_t dynamicLdsBytes) {
  for (const emu::Kernel &kernel : object.getKernels())
    printStatistics(object, kernel, stream, dynamicLdsBytes);
}

json::Object mlir::pto::getStatistics(const emu::CodeObject &object,
                                      const emu::Kernel &kernel) {
  Counts counts(object, kernel);
  json::Object stores;
  for (const auto &[store, count] : counts.stores)
    stores[store.second] = count;
  return json::Object{
      {"chip", object.getChip().str()},
      {"work_items", counts.workItems},
      {"waves", counts.waves},
      {"vgprs", kernel.vgprs},
      {"agprs", kernel.agprs},
      {"sgprs", kernel.sgprs},
      {"vgpr_spills", kernel.vgprSpills},
      {"sgpr_spills", kernel.sgprSpills},
      {"scratch_bytes", kernel.scratchBytes},
      {"lds_bytes", kernel.ldsBytes},
      {"occupancy", object.getWavesPerSimd(kernel, counts.workItems)},
      {"instructions", counts.instructions},
      {"mfmas", counts.mfmas},
      {"swaps", counts.swaps},
      {"barriers", counts.barriers},
      {"stores", std::move(stores)}};
}
