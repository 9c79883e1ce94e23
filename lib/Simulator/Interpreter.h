//===- Interpreter.h - Runs one core --------------------------------------===//

#ifndef PTO_LIB_SIMULATOR_INTERPRETER_H
#define PTO_LIB_SIMULATOR_INTERPRETER_H

#include "Overflows.h"
#include "Pipes.h"
#include "Program.h"
#include "Values.h"

#include <deque>

namespace mlir::pto::sim {

class BlockRun;

/// What the cores of a block share.
struct BlockState {
  BlockRun &run;
  uint64_t index;
  Scheduler scheduler;
  BlockLog log;
  /// The arrays in GM.
  std::deque<Memory> memories;
};

/// Walks a kernel in program order, as the scalar unit does: it computes
/// scalars and handles at once, and issues data ops to their pipes.
class Interpreter {
public:
  enum class Mode {
    Real,
    /// Pipes do nothing. The run gives up where it would need their data.
    Dry,
    /// Ops compute, and write to copies of the arrays.
    DryWithData,
  };

  /// `shouldGoOn` is asked now and then.
  Interpreter(const Program &program, const Options &options, Arrays &arrays,
              Mode mode, BlockState &block, Core core, Trace *trace,
              function_ref<bool()> shouldGoOn);

  /// `arguments` must suit the kernel's parameters.
  LogicalResult runKernel(func::FuncOp kernel, ArrayRef<Argument> arguments);

  std::vector<Fault> &getFaults() { return faults; }
  std::vector<Fault> &getWarnings() { return warnings; }
  /// Whether a dry run gave up.
  bool needsData() const { return lacksData; }
  Pipes &getPipes() { return pipes; }
  Overflows &getOverflows() { return overflows; }

  // The rest is for the handlers of ops.

  const Program::OpInfo &getInfo(Operation *op) const {
    return program.getInfo(op);
  }
  const Program &getProgram() const { return program; }
  BlockRun &getBlockRun() { return block.run; }
  Core getCore() const { return core; }
  uint64_t getBlockIndex() const { return block.index; }
  uint64_t getNumBlocks() const { return options.numBlocks; }

  /// Null if what the kernel prints is dropped.
  llvm::raw_ostream *getPrinted() const {
    return mode == Mode::Real && !pipes.isDeadlocked() ? options.printed
                                                       : nullptr;
  }
  LogicalResult takeSteps(Operation *op, uint64_t count);

  /// Adds a fault whose message starts with the name of `op`.
  LogicalResult fail(Fault::Kind kind, Operation *op, const Twine &message);
  bool isEnabled(Check check) const {
    return !options.disabledChecks.contains(check);
  }
  /// The same for a check, unless it is turned off.
  LogicalResult fail(Check check, Operation *op, const Twine &message);

  /// Runs the ops of `body`, terminator included.
  LogicalResult runBlock(Block &body);
  LogicalResult runCall(func::CallOp call);

  void set(Value value, RuntimeValue contents) {
    values[value] = std::move(contents);
  }
  /// Gives each of `targets` what its source holds, all at once.
  void forward(ValueRange sources, ValueRange targets);
  const RuntimeValue &lookup(Value value) const {
    return values.find(value)->second;
  }
  template <typename T>
  const T &get(Value value) const {
    return std::get<T>(lookup(value));
  }
  const Tile &getTile(Value value) const { return *get<TileHandle>(value); }
  const View &getView(Value value) const {
    return *get<std::shared_ptr<const View>>(value);
  }
  /// Sign-extended.
  int64_t getInteger(OpFoldResult value) const;
  /// A scalar operand as an element of `format`.
  Bits getScalarAs(Value value, const Format &format) const {
    return format.convertScalar(Format(value.getType()), get<Bits>(value));
  }

  /// The bytes that this allocation has in the current call, uninitialised.
  FailureOr<Memory *> getOwnMemory(Operation *allocation, int64_t bytes);
  /// The bytes that `pop` yields, which `number` tells from its queue's others.
  FailureOr<Memory *> takeSlot(Operation *pop, unsigned queue, unsigned number,
                               int64_t bytes);
  Memory *getSpace(AddressSpace space);
  /// Checks that `range` is in `memory`, which grows if it is a space.
  LogicalResult reach(Operation *op, Memory &memory, ByteRange range);

  /// The bytes of an access of `op`, checked against their memory.
  FailureOr<Patch> resolve(Operation *op, const Access &access);

  /// Takes the patches of the op's accesses, in their order, and makes what the
  /// op does on completion.
  using MakeWork = function_ref<Work(MutableArrayRef<Patch>)>;
  /// Issues a `PipeOpInterface` op. Its cost comes from the bytes that it
  /// touches or, for a matmul, from `multiplyAdds`.
  FailureOr<OpRunRef> issue(Operation *op, MakeWork makeWork,
                            uint64_t multiplyAdds = 0);
  /// Issues a push or a pop of `tile`.
  FailureOr<OpRunRef> issueTransfer(Operation *op, const Patch &tile,
                                    const Handover &handover, Work work);
  /// Holds up issue until `run` is complete.
  LogicalResult await(const OpRun &run);
  /// Lets marks depend on the data of the ops so far, if there is any.
  bool revealData();
  bool hasData() const { return mode != Mode::Dry; }

  // Marks on uninitialised data. An op passes them on as it makes its work.

  /// The marks of one element, from those of the sources.
  using MarkAt = function_ref<Bits(ArrayRef<Grid>, int64_t row, int64_t col)>;
  void passMarks(Operation *op, ArrayRef<Patch> srcs, const Patch &dst,
                 MarkAt markAt);
  /// Warns if `dst` is in GM. `origin` is where the marks started.
  void storeMarks(Operation *op, const Patch &dst, const Grid &marks,
                  Operation *origin);
  /// Whether `fn` of these operands is zero whatever the first holds, as is
  /// `x - x`. Kernels clear fresh tiles so.
  bool givesZero(ElementFn fn, Value x, Value y, const Format &format) const;
  bool hasMarkedScalar(Operation *op) const;
  void setMarked(Value scalar, bool marked);

  /// How stores combine with GM. A null type is that of the destination.
  std::optional<AtomicKind> atomicKind;
  Type atomicType;

private:
  static Fault makeFault(Check check, Operation *op, const Twine &message);

  bool isMarked(Value scalar) const { return markedScalars.contains(scalar); }
  void passScalarMarks(Operation *op);
  void markScratch(ArrayRef<Access> accesses, ArrayRef<Patch> patches);

  Pointer getArgumentPointer(BlockArgument parameter);
  LogicalResult checkView(Operation *op, const View &view);
  LogicalResult touchArray(Operation *op, const Touch &touch);

  OpRunRef submit(const DataOp &data, Work work);
  LogicalResult runOp(Operation *op);
  /// Reaching the step limit could take minutes. This runs the block again with
  /// its scalars alone, and fails if even that passes the limit.
  LogicalResult lookAhead();
  LogicalResult grow(Operation *op, Memory &memory, int64_t size);
  FailureOr<Patch> locate(Operation *op, const Access &access);
  FailureOr<Patch> locateWindow(Operation *op, const Access &access);
  FailureOr<Patch> locateBytes(Operation *op, const Access &access);

  const Program &program;
  const Options &options;
  Arrays &arrays;
  Mode mode;
  BlockState &block;
  Core core;
  function_ref<bool()> shouldGoOn;

  std::vector<Fault> faults, warnings;
  DenseSet<Value> markedScalars;
  bool lacksData = false;
  /// Stands for every op of a dry run.
  OpRunRef dryOp = llvm::makeIntrusiveRefCnt<OpRun>();
  Pipes pipes;
  Overflows overflows;
  DenseMap<Value, RuntimeValue> values;
  uint64_t steps = 0, nextPoll = 0, opsSinceDeadlock = 0;
  unsigned depth = 0;
  /// Whether this is the run of `lookAhead`, which skips ops on data.
  bool isScout = false;
  bool hasLookedAhead = false;

  /// Each chain of calls has a number, so that a callee's tiles differ from one
  /// call site to another as they would if it were inlined.
  DenseMap<std::pair<Operation *, unsigned>, unsigned> callChains;
  unsigned callChain = 0;
  SmallVector<func::FuncOp> activeFunctions;

  std::deque<Memory> memories;
  DenseMap<std::pair<Operation *, unsigned>, Memory *> ownMemories;
  DenseMap<std::pair<unsigned, unsigned>, Memory *> slots;
  std::map<AddressSpace, Memory *> spaces;
  int64_t onChipBytes = 0;
};

} // namespace mlir::pto::sim

#endif // PTO_LIB_SIMULATOR_INTERPRETER_H
