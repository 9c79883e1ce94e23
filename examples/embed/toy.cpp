//===- toy.cpp - A compiler that uses pto for its back half ---------------===//

// Usage: toy toy.mlir
//
// Has the races of its own op diagnosed and mended, lowers the op to pto, and
// runs the result.

#include "pto/Dialect/PTO/IR/ElementwiseOps.h"
#include "pto/Dialect/PTO/Transforms/Passes.h"
#include "pto/Pipelines/Compile.h"
#include "pto/Pipelines/Registration.h"
#include "pto/Runtime/Device.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/SourceMgr.h"

#include <numeric>

#include "ToyDialect.h.inc"
#define GET_OP_CLASSES
#include "ToyOps.h.inc"

#include "ToyDialect.cpp.inc"
#define GET_OP_CLASSES
#include "ToyOps.cpp.inc"

using namespace mlir;

void toy::ToyDialect::initialize() { addOperations<SquareOp>(); }

// Two external models tell pto where the op runs and what it touches.
namespace {
struct SquarePipe
    : pto::PipeOpInterface::ExternalModel<SquarePipe, toy::SquareOp> {
  pto::Pipe getPipe(Operation *) const { return pto::Pipe::V; }
};

struct SquareFootprint
    : pto::FootprintOpInterface::ExternalModel<SquareFootprint, toy::SquareOp> {
  void getAccesses(Operation *op,
                   SmallVectorImpl<pto::Access> &accesses) const {
    using pto::Access;
    auto square = cast<toy::SquareOp>(op);
    accesses.push_back(
        Access::validRegion(Access::Mode::Read, square.getSrcMutable()));
    accesses.push_back(
        Access::validRegion(Access::Mode::Write, square.getDstMutable()));
  }
};
} // namespace

static void registerToy(DialectRegistry &registry) {
  registry.insert<toy::ToyDialect>();
  registry.addExtension(+[](MLIRContext *context, toy::ToyDialect *) {
    toy::SquareOp::attachInterface<SquarePipe, SquareFootprint>(*context);
  });
}

static void lowerToPTO(ModuleOp module) {
  module.walk([](toy::SquareOp square) {
    OpBuilder builder(square);
    pto::TMulOp::create(builder, square.getLoc(), /*event=*/Type(),
                        square.getSrc(), square.getSrc(), square.getDst(),
                        /*waitedEvents=*/{});
    square.erase();
  });
}

/// Runs the kernel on 0, 1, 2 and so on, and checks each square.
static bool runAndCheck(StringRef code) {
  std::vector<float> x(1000), z(1000, -1);
  std::iota(x.begin(), x.end(), 0.0F);
  size_t bytes = x.size() * sizeof(float);

  llvm::ExitOnError check("toy: ");
  pto::emu::CodeObject object = check(pto::emu::CodeObject::load(code));
  check(pto::createEmulatorDevice()->run(
      object, check(object.findKernel("square")),
      {pto::emu::Buffer{x.data(), bytes}, pto::emu::Buffer{z.data(), bytes}},
      {}));
  return llvm::equal(x, z, [](float in, float out) { return out == in * in; });
}

int main(int argc, char **argv) {
  if (argc != 2) {
    llvm::errs() << "usage: toy toy.mlir\n";
    return 1;
  }
  DialectRegistry registry;
  pto::registerDialects(registry);
  registerToy(registry);
  MLIRContext context(registry);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sourceMgr;
  SourceMgrDiagnosticHandler diagnostics(sourceMgr, &context);
  OwningOpRef<ModuleOp> module =
      parseSourceFile<ModuleOp>(argv[1], sourceMgr, &context);
  if (!module)
    return 1;

  if (failed(pto::verifySync(*module))) {
    PassManager passes(&context);
    passes.addPass(pto::createInsertSync());
    if (failed(passes.run(*module)))
      return 1;
  }
  if (!pto::OrderingAnalysis(*module).isOrdered())
    return 1;
  llvm::errs() << "the kernel is ordered now\n";

  lowerToPTO(*module);
  FailureOr<std::string> code = pto::compile(*module);
  if (failed(code) || !runAndCheck(*code))
    return 1;
  llvm::errs() << "all squares are right\n";
  return 0;
}
