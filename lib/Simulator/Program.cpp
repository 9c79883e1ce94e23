//===- Program.cpp - What the blocks of a launch share --------------------===//

#include "Program.h"

#include "pto/Dialect/PTO/IR/Supported.h"
#include "pto/Dialect/PTO/IR/SyncOps.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

static Handler findHandler(Operation *op) {
  for (auto find :
       {findScalarHandler, findMathHandler, findControlHandler, findViewHandler,
        findGlobalHandler, findTileHandler, findVectorHandler,
        findMatmulHandler, findBlockScaleHandler, findAffineHandler,
        findPermuteHandler, findPrintHandler, findQueueHandler})
    if (Handler handler = find(op))
      return handler;
  return nullptr;
}

static bool canHold(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return integer.getWidth() >= 1 && integer.getWidth() <= 64;
  if (isa<FloatType>(type))
    return type.isF64() || isArithmeticType(type);
  return type.isIndex() || isa<PTODialect>(type.getDialect());
}

static Program::Steering getSteering(Operation *op) {
  auto isScalar = [](Type type) { return type.isIntOrIndexOrFloat(); };
  if (op->getNumRegions() != 0 || isa<func::CallOp>(op))
    return Program::Steering::Steers;
  if (llvm::none_of(op->getResultTypes(), isScalar))
    return Program::Steering::None;
  return llvm::all_of(op->getOperandTypes(), isScalar)
             ? Program::Steering::Steers
             : Program::Steering::ByData;
}

/// Why `op` cannot be simulated, or nothing.
static std::string findObstacle(Operation *op, const Program::OpInfo &info) {
  if (!info.handler)
    return "is not an op that the simulator runs; it runs pto, arith, math, "
           "scf, func, and affine loops and branches";
  for (Type type : op->getResultTypes())
    if (!canHold(type) || isa<F4E2M1x2Type, F4E1M2x2Type>(type))
      return llvm::formatv("makes a value of type {0}, which the simulator "
                           "cannot hold",
                           type);
  for (Region &region : op->getRegions())
    if (!region.empty() && !region.hasOneBlock())
      return "has several blocks; use structured control flow";
  func::FuncOp callee = info.callee;
  if (isa<func::CallOp>(op) && (!callee || !callee.getBody().hasOneBlock()))
    return "needs a callee whose body is one block";
  return "";
}

std::optional<Fault> Program::load(func::FuncOp kernel) {
  if (!kernel.getBody().hasOneBlock())
    return Fault{Fault::Kind::Invalid, kernel,
                 "the simulator needs a kernel whose body is one block"};

  std::optional<Fault> fault;
  SymbolTableCollection symbols;
  llvm::SetVector<func::FuncOp> functions;
  functions.insert(kernel);
  auto loadOp = [&](Operation *op) {
    OpInfo &info = infos[op];
    info.handler = findHandler(op);
    info.steering = getSteering(op);
    if (auto issued = dyn_cast<PipeOpInterface>(op))
      info.leastCycles =
          issued.getPipeOpKind() == PipeOpKind::Vector ? 1 : kOnChipStartup;
    if (auto call = dyn_cast<func::CallOp>(op))
      info.callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
          op, call.getCalleeAttr());
    if (std::string obstacle = findObstacle(op, info); !obstacle.empty()) {
      fault = Fault{Fault::Kind::Invalid, op,
                    llvm::formatv("'{0}' {1}", op->getName(), obstacle)};
      return WalkResult::interrupt();
    }
    if (info.callee)
      functions.insert(info.callee);
    if (auto footprint = dyn_cast<FootprintOpInterface>(op))
      footprint.getAccesses(info.accesses);
    if (auto mask = dyn_cast<PrefixMaskOpInterface>(op))
      info.activeLanes = mask.getActiveLanes();
    if (auto mode = dyn_cast<AtomicModeOpInterface>(op))
      info.atomicType = mode.getAtomicType();
    hasTileSync |= isa<TSyncOp>(op) && op->getNumOperands() != 0;
    hasPrint |= findPrintHandler(op) != nullptr;
    return WalkResult::advance();
  };
  for (size_t i = 0; i < functions.size() && !fault; ++i) {
    func::FuncOp function = functions[i];
    if (std::optional<Unsupported> found = findUnsupported(function))
      return Fault{
          Fault::Kind::Invalid, found->op,
          llvm::formatv("'{0}' {1}", found->op->getName(), found->reason)};
    function.getBody().walk<WalkOrder::PreOrder>(loadOp);
  }
  return fault ? fault : loadQueues(kernel);
}

std::optional<Fault> Program::loadQueues(func::FuncOp kernel) {
  QueueError error;
  FailureOr<QueuePairing> pairing = QueuePairing::get(kernel, error);
  if (failed(pairing)) {
    Fault fault = {
        Fault::Kind::Invalid, error.op,
        llvm::formatv("'{0}' {1}", error.op->getName(), error.reason)};
    if (error.other)
      fault.notes.push_back({error.other->getLoc(), error.note});
    return fault;
  }
  queues = std::move(*pairing);
  SymbolTableCollection symbols;
  if (!queues.empty())
    for (auto &[op, info] : infos)
      info.confinement = getConfinement(op, symbols);
  return std::nullopt;
}
