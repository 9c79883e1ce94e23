//===- Queues.cpp - The cores of a kernel and the queues between them -----===//

#include "pto/Dialect/PTO/IR/Queues.h"

#include "QueueForms.h"
#include "pto/Dialect/PTO/IR/CrossCoreOps.h"
#include "pto/Dialect/PTO/IR/Kernels.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;

using llvm::formatv;

static func::FuncOp getCallee(Operation *op, SymbolTableCollection &symbols) {
  auto call = dyn_cast<func::CallOp>(op);
  return call ? symbols.lookupNearestSymbolFrom<func::FuncOp>(
                    call, call.getCalleeAttr())
              : nullptr;
}

std::optional<KernelKind> pto::getConfinement(Operation *op,
                                              SymbolTableCollection &symbols) {
  if (auto scope = dyn_cast<ScopeOpInterface>(op))
    return scope.getCoreKind();
  return getKernelKind(getCallee(op, symbols));
}

Type pto::getPassedType(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref || !memref.getElementType().isInteger(64))
    return type;
  // A kernel need not have any op or type of ours.
  type.getContext()->loadDialect<PTODialect>();
  return PtrType::get(type.getContext(), memref.getElementType(),
                      AddressSpace::GM);
}

LogicalResult QueueError::report() const {
  InFlightDiagnostic diag = op->emitOpError(reason);
  if (other)
    diag.attachNote(other->getLoc()) << note;
  return diag;
}

static StringRef describe(KernelKind kind) {
  return kind == KernelKind::Cube ? "the cube core" : "the vector cores";
}

namespace {
/// An op, and the kind of core that runs it; none if every core does.
struct Placed {
  Operation *op;
  std::optional<KernelKind> core;
};

/// A tile as the cube core sees it.
struct Payload {
  bool operator==(const Payload &) const = default;
  std::string str() const {
    return formatv("{0}x{1}x{2}", rows, cols, element);
  }

  int64_t rows, cols;
  Type element;
};

/// What pairs two openings: an id, or the op that reserves their buffer.
struct Key {
  bool operator==(const Key &) const = default;

  QueueDirection direction;
  int64_t id = 0;
  Operation *buffer = nullptr;
};
} // namespace

static Payload getPayload(const Queue &queue, QueueOpInterface op) {
  TileType type = op.getTile().getType();
  bool isHalf = queue.isSplit && type.getSpace() == AddressSpace::Vec;
  return {type.getRows() * (isHalf ? kNumSubblocks : 1), type.getCols(),
          type.getElementType()};
}

static int64_t getDepth(Operation *opening) {
  return getQueueAttribute(opening, "slot_num",
                           getQueueAttribute(opening, "dir_mask") == 3 ? 4 : 8);
}

class QueuePairing::Builder {
public:
  Builder(QueuePairing &pairing, QueueError &error)
      : pairing(pairing), error(error) {}

  LogicalResult build(func::FuncOp kernel);

private:
  LogicalResult fail(Operation *op, std::string reason,
                     Operation *other = nullptr, std::string note = {}) {
    error = {op, std::move(reason), other, std::move(note)};
    return failure();
  }

  void collect(func::FuncOp kernel);
  void collect(Placed placed);
  LogicalResult checkPlace(Placed placed);
  Operation *findDefinition(Value value);
  FailureOr<Operation *> findBuffer(Operation *opening);
  LogicalResult addOpening(Operation *op, KernelKind core);
  LogicalResult checkEnds(const Queue &queue);
  LogicalResult addUse(QueueOpInterface op, KernelKind core);
  LogicalResult checkTiles(Queue &queue);

  QueuePairing &pairing;
  QueueError &error;
  SymbolTableCollection symbols;

  /// Functions yet to be looked through, and those that have been.
  SmallVector<Placed> pending;
  DenseSet<std::pair<Operation *, int>> visited;
  DenseMap<Operation *, llvm::SetVector<Operation *>> callers;
  SmallVector<Placed> openings, uses;
  SmallVector<Operation *> buffers;
  /// The first op that cannot stand where it does in a kernel with queues.
  std::optional<QueueError> misplaced;
  bool readsSubblock = false;
  /// One for each queue.
  SmallVector<Key> keys;
};

void QueuePairing::Builder::collect(func::FuncOp kernel) {
  pending.push_back({kernel, getKernelKind(kernel)});
  for (size_t next = 0; next < pending.size(); ++next) {
    auto [function, core] = pending[next];
    if (!visited.insert({function, core ? int(*core) : -1}).second)
      continue;
    for (Operation &op : function->getRegion(0).getOps())
      collect({&op, core});
  }
}

void QueuePairing::Builder::collect(Placed placed) {
  auto [op, core] = placed;
  auto misplace = [&](std::string reason) {
    if (!misplaced)
      misplaced = {placed.op, std::move(reason)};
  };
  if (std::optional<KernelKind> inner = getConfinement(op, symbols)) {
    if (core && core != inner)
      misplace(formatv("is code for {0} within code for {1}", describe(*inner),
                       describe(*core)));
    if (!core && !op->use_empty())
      misplace(
          formatv("gives a value that only {0} would have", describe(*inner)));
    core = inner;
  }
  if (func::FuncOp callee = getCallee(op, symbols)) {
    callers[callee].insert(op);
    pending.push_back({callee, core});
  }

  if (isa<QueueOpInterface>(op) || op->hasTrait<ParseOnly>())
    uses.push_back(placed);
  else if (isa<ReserveBufferOp, ImportReservedBufferOp>(op))
    buffers.push_back(op);
  else if (op->hasTrait<QueueSetup>() && !isa<SetFftsOp>(op))
    openings.push_back(placed);
  else if (isa<GetSubblockIdxOp>(op))
    readsSubblock |= core != KernelKind::Cube && !op->use_empty();
  else if (!core &&
           isa<PipeOpInterface, FlagOpInterface, FootprintOpInterface>(op))
    misplace("belongs to no core; in a kernel with queues, move it to the "
             "cube's or the vector cores' function");

  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      collect({&inner, core});
}

LogicalResult QueuePairing::Builder::checkPlace(Placed placed) {
  auto [op, core] = placed;
  if (std::string reason = checkQueueForm(op); !reason.empty())
    return fail(op, reason);
  if (!core)
    return fail(op, "belongs to no core; give its function a pto.kernel_kind, "
                    "and call that from the kernel");
  std::optional<KernelKind> needed;
  if (isa<AicInitializePipeOp, AivInitializePipeOp>(op))
    needed =
        isa<AicInitializePipeOp>(op) ? KernelKind::Cube : KernelKind::Vector;
  if (auto use = dyn_cast<QueueOpInterface>(op); use && use.getNamedDirection())
    needed = (use.getAction() == QueueAction::Push) ==
                     (use.getNamedDirection() == QueueDirection::CubeToVector)
                 ? KernelKind::Cube
                 : KernelKind::Vector;
  if (needed && needed != core)
    return fail(op, formatv("is for {0}, but runs on {1}", describe(*needed),
                            describe(*core)));
  return success();
}

/// The op that makes `value`, through calls. Null unless there is just one.
Operation *QueuePairing::Builder::findDefinition(Value value) {
  llvm::SetVector<Value> values;
  values.insert(value);
  Operation *found = nullptr;
  for (size_t next = 0; next < values.size(); ++next) {
    auto argument = dyn_cast<BlockArgument>(values[next]);
    if (!argument) {
      if (found)
        return nullptr;
      found = values[next].getDefiningOp();
      continue;
    }
    auto calls = callers.find(argument.getOwner()->getParentOp());
    if (calls == callers.end() || !argument.getOwner()->isEntryBlock())
      return nullptr;
    for (Operation *call : calls->second)
      values.insert(call->getOperand(argument.getArgNumber()));
  }
  return found;
}

/// The op that reserves the buffer of an opening. Of several buffers it is the
/// earliest, so that the order of the operands does not count.
FailureOr<Operation *> QueuePairing::Builder::findBuffer(Operation *opening) {
  Operation **first = buffers.end();
  for (Value operand : opening->getOperands()) {
    Operation *buffer = findDefinition(operand);
    if (auto import = dyn_cast_or_null<ImportReservedBufferOp>(buffer)) {
      auto peer = import->getAttrOfType<SymbolRefAttr>("peer_func");
      Operation **reserved = llvm::find_if(buffers, [&](Operation *op) {
        return isa<ReserveBufferOp>(op) &&
               op->getAttr("name") == import->getAttr("name") &&
               op->getParentOfType<func::FuncOp>().getSymNameAttr() ==
                   peer.getLeafReference();
      });
      if (reserved == buffers.end())
        return fail(import, formatv("names the buffer {0} of {1}, but the "
                                    "kernel calls no such function that "
                                    "reserves it",
                                    import->getAttr("name"), peer));
      buffer = *reserved;
    }
    first = std::min(first, llvm::find(buffers, buffer));
  }
  if (first == buffers.end())
    return fail(opening,
                "needs the result of pto.reserve_buffer or "
                "pto.import_reserved_buffer, by which its two ends are paired");
  return *first;
}

LogicalResult QueuePairing::Builder::addOpening(Operation *op,
                                                KernelKind core) {
  FailureOr<Operation *> buffer = nullptr;
  if (isa<InitializeL2G2LPipeOp>(op) && failed(buffer = findBuffer(op)))
    return failure();
  int64_t mask = getQueueAttribute(op, "dir_mask");
  for (QueueDirection direction :
       {QueueDirection::CubeToVector, QueueDirection::VectorToCube}) {
    if (!(mask & int(direction)))
      continue;
    Key key{direction, getQueueAttribute(op, "id"), *buffer};
    size_t index = llvm::find(keys, key) - keys.begin();
    if (index == keys.size()) {
      keys.push_back(key);
      Queue &queue = pairing.queues.emplace_back();
      queue.index = index;
      queue.direction = direction;
      queue.depth = getDepth(op);
      queue.slotSize = getQueueAttribute(op, "slot_size");
      queue.name =
          formatv("queue {0} to {1}",
                  *buffer ? formatv("{0}", (*buffer)->getAttr("name")).str()
                          : std::to_string(key.id),
                  describe(queue.getConsumer()));
    }
    Queue &queue = pairing.queues[index];
    Operation *&end = core == queue.getProducer() ? queue.producerOpening
                                                  : queue.consumerOpening;
    if (end)
      return fail(op, formatv("opens {0} a second time", queue.name), end,
                  "it is first opened here");
    end = op;
  }
  return success();
}

LogicalResult QueuePairing::Builder::checkEnds(const Queue &queue) {
  Operation *op = queue.producerOpening, *other = queue.consumerOpening;
  if (!op || !other) {
    // An end of the same name in the other direction is the likely culprit.
    Key reversed = keys[queue.index];
    reversed.direction = QueueDirection(3 - int(queue.direction));
    size_t index = llvm::find(keys, reversed) - keys.begin();
    KernelKind missing = op ? queue.getConsumer() : queue.getProducer();
    Operation *culprit = nullptr;
    if (index != keys.size())
      culprit = op ? pairing.queues[index].producerOpening
                   : pairing.queues[index].consumerOpening;
    return fail(op ? op : other,
                formatv("opens {0}, but its other end is never opened on {1}",
                        queue.name, describe(missing)),
                culprit, "this has another dir_mask");
  }
  for (StringRef name : {"dir_mask", "slot_size", "slot_num"}) {
    int64_t mine = getQueueAttribute(op, name, getDepth(op));
    int64_t theirs = getQueueAttribute(other, name, getDepth(other));
    if (mine != theirs)
      return fail(op,
                  formatv("opens {0} with {1} = {2}, but its other end has {3}",
                          queue.name, name, mine, theirs),
                  other, "the other end is opened here");
  }
  return success();
}

LogicalResult QueuePairing::Builder::addUse(QueueOpInterface op,
                                            KernelKind core) {
  bool isPush = op.getAction() == QueueAction::Push;
  QueueDirection direction = isPush == (core == KernelKind::Cube)
                                 ? QueueDirection::CubeToVector
                                 : QueueDirection::VectorToCube;
  Operation *opening = nullptr;
  if (Value handle = op.getHandle()) {
    opening = findDefinition(handle);
    if (!isa_and_present<InitializeL2G2LPipeOp>(opening))
      return fail(op, "needs a handle that always comes from the same "
                      "pto.initialize_l2g2l_pipe");
  }
  int64_t id = getQueueAttribute(op, "id");
  Queue *queue = llvm::find_if(pairing.queues, [&](const Queue &queue) {
    if (!opening)
      return keys[queue.index] == Key{direction, id};
    return queue.direction == direction &&
           opening == (isPush ? queue.producerOpening : queue.consumerOpening);
  });
  if (queue == pairing.queues.end()) {
    StringRef way = direction == QueueDirection::CubeToVector
                        ? "to the vector cores"
                        : "to the cube core";
    if (opening)
      return fail(op,
                  formatv("needs a queue {0}, which its handle is not", way),
                  opening, "the handle is opened here");
    return fail(op,
                formatv("uses queue {0} {1}, which is never opened", id, way));
  }
  if (!pairing.indices.try_emplace(op, queue->index).second)
    return fail(op, "runs on both kinds of core; give each its own function");

  bool isSplit = getQueueAttribute(op, "split");
  for (auto *others : {&queue->pushes, &queue->pops, &queue->frees})
    if (!others->empty() && isSplit != queue->isSplit)
      return fail(op,
                  formatv("has split = {0}, but {1} is also used with split = "
                          "{2}",
                          int(isSplit), queue->name, int(!isSplit)),
                  others->front(), "the other use is here");
  queue->isSplit = isSplit;
  (isPush                               ? queue->pushes
   : op.getAction() == QueueAction::Pop ? queue->pops
                                        : queue->frees)
      .push_back(op);
  return success();
}

LogicalResult QueuePairing::Builder::checkTiles(Queue &queue) {
  std::optional<Payload> first;
  for (QueueOpInterface op :
       llvm::concat<QueueOpInterface>(queue.pushes, queue.pops)) {
    bool isPush = op.getAction() == QueueAction::Push;
    KernelKind core = isPush ? queue.getProducer() : queue.getConsumer();
    AddressSpace space = core == KernelKind::Vector ? AddressSpace::Vec
                         : isPush                   ? AddressSpace::Acc
                                                    : AddressSpace::Mat;
    TileType type = op.getTile().getType();
    if (type.getSpace() != space)
      return fail(op, formatv("needs a tile in {0} on {1}, but has one in {2}",
                              stringifyEnum(space), describe(core),
                              stringifyEnum(type.getSpace())));
    Payload payload = getPayload(queue, op);
    int64_t bytes = type.getSizeInBytes() * (payload.rows / type.getRows());
    if (bytes > queue.slotSize)
      return fail(
          op,
          formatv("moves {0} bytes{1}, but the slots of {2} have {3}", bytes,
                  payload.rows == type.getRows() ? "" : " in its two halves",
                  queue.name, queue.slotSize),
          isPush ? queue.producerOpening : queue.consumerOpening,
          "the queue is opened here");
    if (!first)
      first = payload;
    queue.isUniform &= payload == *first;

    if (isPush || queue.pushes.empty() ||
        llvm::any_of(queue.pushes, [&](QueueOpInterface push) {
          return pairing.fits(push, op);
        }))
      continue;
    return fail(op,
                formatv("takes {0}{1} from {2}, but no such tile is pushed",
                        payload.str(),
                        payload.rows == type.getRows() ? "" : " in two halves",
                        queue.name),
                queue.pushes.front(), "this pushes " + first->str());
  }
  return success();
}

LogicalResult QueuePairing::Builder::build(func::FuncOp kernel) {
  collect(kernel);
  if (openings.empty() && uses.empty())
    return success();
  for (Placed placed : llvm::concat<Placed>(openings, uses))
    if (failed(checkPlace(placed)))
      return failure();
  for (Operation *buffer : buffers)
    if (std::string reason = checkQueueForm(buffer); !reason.empty())
      return fail(buffer, reason);
  if (misplaced) {
    error = *misplaced;
    return failure();
  }

  for (auto [op, core] : openings)
    if (failed(addOpening(op, *core)))
      return failure();
  for (const Queue &queue : pairing.queues)
    if (failed(checkEnds(queue)))
      return failure();
  for (auto [op, core] : uses)
    if (failed(addUse(cast<QueueOpInterface>(op), *core)))
      return failure();
  for (Queue &queue : pairing.queues)
    if (failed(checkTiles(queue)))
      return failure();

  if (readsSubblock || llvm::any_of(pairing.queues, [](const Queue &queue) {
        return queue.isSplit;
      }))
    pairing.numVectorCores = kNumSubblocks;
  return success();
}

FailureOr<QueuePairing> QueuePairing::get(func::FuncOp kernel,
                                          QueueError &error) {
  QueuePairing pairing;
  if (failed(Builder(pairing, error).build(kernel)))
    return failure();
  return pairing;
}

FailureOr<QueuePairing> QueuePairing::get(func::FuncOp kernel) {
  QueueError error;
  FailureOr<QueuePairing> pairing = get(kernel, error);
  if (failed(pairing))
    return error.report();
  return pairing;
}

bool QueuePairing::fits(QueueOpInterface push, QueueOpInterface pop) const {
  const Queue &queue = getQueue(push);
  return getPayload(queue, push) == getPayload(queue, pop);
}
