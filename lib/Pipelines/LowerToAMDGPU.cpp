//===- LowerToAMDGPU.cpp - From pto to the LLVM dialect -------------------===//

#include "pto/Pipelines/LowerToAMDGPU.h"

#include "pto/Conversion/Passes.h"
#include "pto/Dialect/PTOGPU/Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::pto;

void pto::buildLowerToAMDGPUPipeline(OpPassManager &pm,
                                     const LowerToAMDGPUOptions &options) {
  pm.addPass(createMergeCores({options.chip, options.remarks}));
  pm.addPass(createPrepareKernels());
  pm.addPass(
      createConvertPTOToPTOGPU({options.chip, options.waves, options.mfma}));
  bool remarks = options.remarks;

  // Where tiles live.
  pm.addPass(ptogpu::createNormalizeLoops());
  pm.addPass(ptogpu::createSimplify());
  pm.addPass(ptogpu::createWidenIndices());
  pm.addPass(ptogpu::createPairBranches());
  pm.addPass(ptogpu::createPromoteBuffers());
  pm.addPass(ptogpu::createSimplify());
  // Rows that passed through a small tile now show, and what they fill may
  // then be promoted too.
  pm.addPass(ptogpu::createFormGathers());
  pm.addPass(ptogpu::createPromoteBuffers({remarks}));
  pm.addPass(ptogpu::createSimplify());
  pm.addPass(ptogpu::createFormCopies());
  pm.addPass(ptogpu::createFlattenPanels());
  pm.addPass(ptogpu::createSliceLargeTiles({remarks}));
  pm.addPass(ptogpu::createNarrowTiles({remarks}));

  // One form for a loop, however it was spelt.
  pm.addPass(ptogpu::createInlineShortRows({remarks}));
  pm.addPass(ptogpu::createUnrollInnerLoops());
  pm.addPass(ptogpu::createSinkPrefetches());
  pm.addPass(ptogpu::createRerollFirstTrip());
  pm.addPass(ptogpu::createSimplify());
  pm.addPass(ptogpu::createAnchorWindows());
  pm.addPass(ptogpu::createCutMatrices());
  pm.addPass(ptogpu::createRegularizeSteps({remarks}));
  pm.addPass(ptogpu::createChooseStreams());
  pm.addPass(ptogpu::createHalveSteps());

  // Which lane holds what.
  pm.addPass(ptogpu::createAssignLayouts());
  pm.addPass(ptogpu::createCoalesceEpilogueStores(
      {.exchangeOperands = options.epilogue != Epilogue::Narrow,
       .swapLanes = options.epilogue == Epilogue::Coalesced,
       .remarks = remarks}));
  pm.addPass(ptogpu::createExchangeThroughLds({remarks}));
  pm.addPass(ptogpu::createStreamFactors());
  pm.addPass(ptogpu::createChooseSwizzles());
  if (remarks)
    pm.addPass(ptogpu::createExplainLoads());

  // When things happen.
  pm.addPass(ptogpu::createRaisePipelines());
  pm.addPass(ptogpu::createCheckOverlap({remarks}));
  pm.addPass(ptogpu::createAssignStages({remarks}));
  pm.addPass(ptogpu::createSkewRows({remarks}));
  pm.addPass(ptogpu::createPipelineLoops());
  pm.addPass(ptogpu::createSimplify());
  pm.addPass(ptogpu::createPeelLastTrip());
  pm.addPass(ptogpu::createSplitLoops());
  pm.addPass(ptogpu::createSimplify());
  pm.addPass(ptogpu::createAllocateLds());
  pm.addPass(ptogpu::createInsertBarriers());

  pm.addPass(createConvertPTOGPUToROCDL());
  pm.addPass(createCSEPass());
  pm.addPass(createLoopInvariantCodeMotionPass());
  pm.addPass(createIsolateRarePaths());
  pm.addPass(createScheduleMfma());
  pm.addPass(createConvertKernelsToLLVM());
}

namespace {
struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  Option<std::string> chip{*this, "chip", llvm::cl::desc("The target"),
                           llvm::cl::init(LowerToAMDGPUOptions().chip)};
  Option<unsigned> waves{*this, "waves",
                         llvm::cl::desc("Waves in a workgroup; 0 chooses")};
  Option<unsigned> mfma{*this, "mfma",
                        llvm::cl::desc("Rows of an MFMA, 16 or 32; 0 chooses")};
  Option<Epilogue> epilogue{
      *this, "epilogue", llvm::cl::desc("How far stores are widened"),
      llvm::cl::init(Epilogue::Coalesced),
      llvm::cl::values(
          clEnumValN(Epilogue::Coalesced, "coalesced", "16 bytes a lane"),
          clEnumValN(Epilogue::Transposed, "transposed", "No lane swaps"),
          clEnumValN(Epilogue::Narrow, "narrow", "As the MFMA leaves them"))};
  Option<bool> remarks{
      *this, "remarks",
      llvm::cl::desc(
          "Say what became of each loop, load, store and tile in LDS")};
};
} // namespace

void pto::registerLowerToAMDGPUPasses() {
  registerPTOConversionPasses();
  ptogpu::registerPTOGPUPasses();
  PassPipelineRegistration<PipelineOptions>(
      "pto-lower-to-amdgpu",
      "Compile pto kernels to the LLVM dialect for AMDGPU",
      [](OpPassManager &pm, const PipelineOptions &options) {
        buildLowerToAMDGPUPipeline(pm,
                                   {options.chip, options.waves, options.mfma,
                                    options.epilogue, options.remarks});
      });
}
