//===- Lowering.h - The state of lowering one kernel to lanes -------------===//

#ifndef PTO_LIB_CONVERSION_PTOGPUTOROCDL_LOWERING_H
#define PTO_LIB_CONVERSION_PTOGPUTOROCDL_LOWERING_H

#include "Registers.h"

#include "Dialect/PTOGPU/Analysis/Dependences.h"
#include "Dialect/PTOGPU/Analysis/Facts.h"
#include "Dialect/PTOGPU/Analysis/Kernel.h"
#include "Dialect/PTOGPU/Utils/Expander.h"
#include "Target/AMDGPU/Hiding.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

namespace mlir::ptogpu {

using pto::amdgpu::kInAgprs;
using pto::amdgpu::kInSgprs;
using pto::amdgpu::kInVgprs;

constexpr unsigned kLdsAddressSpace = 3;

/// The offset that makes a lane of a buffer access do nothing. It is beyond
/// every descriptor, and stays so when an offset within one is added.
constexpr int64_t kMaskedOffset = INT32_MIN;

class Lowering final : public Expander {
public:
  explicit Lowering(Kernel &kernel)
      : Expander(kernel.function), kernel(kernel) {}

  /// Changes nothing outside of `root`, the op that the pass runs on.
  LogicalResult lowerKernel(Operation *root);

  const Registers &get(Value tile) { return tiles.at(tile); }
  void set(Value tile, Registers registers) {
    tiles[tile] = std::move(registers);
  }

  Int i32(int64_t number) { return Int::i32(b, number); }
  Int getThread() { return {b, thread}; }
  Int getLane() { return {b, lane}; }
  /// LLVM knows that this is the same in all lanes.
  Int getWave() { return {b, wave}; }
  /// What a lane's index and its wave's add to a coordinate.
  IntPair getPosition(ArrayRef<Digit> lanes, ArrayRef<Digit> waves);
  /// Whether `index` is the first of those that hold the same elements.
  Int isFirstCopy(Int index, ArrayRef<Digit> digits);

  Value getLdsPointer(Int address, int64_t constant = 0);
  /// The address of this wave's part of the sink.
  Int getSink() { return getWave() * sinkBytesPerWave + sinkAddress; }
  /// Writes keep to its end, clear of the copies that are in flight.
  Int getWriteSink() {
    return getSink() + (sinkBytesPerWave - ViewType::kChunkBytes);
  }
  Value readLds(Value pointer, Type type, int64_t alignment);
  void writeLds(Value value, Value pointer, int64_t alignment);
  /// Waits for this wave's LDS accesses, for all but the last `leaving` of its
  /// memory instructions, and then for the other waves.
  void createBarrier(std::optional<int64_t> leaving);
  void waitForLds(std::optional<int64_t> leaving = std::nullopt);
  /// One wave's reads and writes of LDS stay in order, so only its copies need
  /// to wait for them. Between MFMAs, that wait would cost more than it saves.
  bool waitsAtCopies() const { return kernel.waves == 1 && !hasProducts; }
  /// To be called once the instructions of a load or a copy are made.
  void noteStarted(Operation *load);
  /// Has LLVM place the code that `condition` guards out of the way.
  Int expectFalse(Int condition);
  /// The `offsets` of a direct copy or stream, or what `mask` makes of them if
  /// it `isCut`. No two may be one value, since a loop carries each.
  SmallVector<Value> maskAtEdge(Value isCut, ArrayRef<Value> offsets,
                                function_ref<SmallVector<Value>()> mask);
  Value createDescriptor(Value base, Int bytes);
  /// Moves the builder before the loop that it is in, unless that makes one of
  /// `values`.
  void leaveLoop(ValueRange values);

  /// Packed f32 instructions do two operations at once, but cannot run under an
  /// MFMA. So they pay only where that would not hide the work anyway.
  bool prefersPacked(Block *block);

  Kernel &kernel;
  /// Whether the copies' paths for edges would be most of the kernel's code,
  /// and should be short rather than fast.
  bool hasManyCopies = false;
  /// Of a lane, for the kernel's largest MFMA.
  int64_t sumsPerMfma = 4;
  /// The scope of direct-to-LDS loads, which other LDS accesses claim not to
  /// alias. Otherwise LLVM would wait for every such load before any of them.
  ArrayAttr directLoadScope;
  DenseMap<Operation *, ScalarLoads::Kind> loadKinds;
  /// By a direct copy's window and view, and by the block that has them.
  DenseMap<std::tuple<Value, Type, Block *>, Value> directDescriptors;
  /// By what a gather's window says of its rows, the type that it fills, and an
  /// instruction.
  DenseMap<
      std::tuple<Value, Value, Value, Value, Value, Attribute, Type, int64_t>,
      Value>
      pickedOffsets;
  /// The lanes that have had a row whose end to shift, modulo their number.
  int64_t shiftedRows = 0;
  /// Adjacent copies finish together, so that they wait once at an edge.
  SmallVector<CopyOp> unfinishedCopies;

private:
  bool isExpanded(Type type) override { return isa<RankedTensorType>(type); }
  bool isLowered(Operation *op) override;
  LogicalResult lower(Operation *op) override;
  SmallVector<Type> getPartTypes(Value tile) override;
  SmallVector<Value> getParts(Value tile) override;
  void setParts(Value tile, ValueRange parts) override;
  void lowerChoice(arith::SelectOp op);
  void placeSums();
  LogicalResult createIndices();
  LogicalResult createLds(Operation *root);

  DenseMap<Value, Registers> tiles;
  DenseMap<Block *, bool> packedBlocks;
  bool hasProducts = false;
  /// A wave has the highest priority until it has started one of these.
  SmallVector<Operation *, 2> lastUrgentLoads;
  /// The type of the sums that are kept in AGPRs, if any are.
  Type agprTile;
  /// Whether the workgroup may have more waves than share a tile.
  bool hasSeveralGroups = false;
  Value thread, lane, wave, lds;
  int64_t sinkAddress = 0, sinkBytesPerWave = 0;
};

/// Adds the digits of `index` to `position`, a whole field of bits at a time.
void addDigits(IntPair &position, Int index, ArrayRef<Digit> digits);

/// Replaces the elements at or beyond `bound` along `dim` by zero bits.
Registers zeroBeyond(Lowering &l, const Registers &registers,
                     const Layout &layout, unsigned dim, Int bound);

/// Exchanges lane bit 4 or 5 with the choice between `x` and `y`: lanes with
/// the bit set give their `x` for the `y` of their partner.
std::pair<Value, Value> swapLanes(Lowering &l, Value x, Value y, unsigned bit);

/// Combines `value` across the lanes that differ in `from` and are copies of
/// one another in `to`.
Value combineLanes(Lowering &l, arith::AtomicRMWKind kind, Value value,
                   const Layout &from, const Layout &to);

/// Between floats of up to 32 bits, to nearest even. The result is empty if one
/// of the types is not supported.
Registers convertFloats(Lowering &l, const Registers &source, FloatType from,
                        FloatType to);

/// Lowers `op` together with the truncation that follows it, if the two take
/// bytes to 16-bit floats. Returns whether so.
bool lowerWidenedBytes(Lowering &l, Operation *op);

/// Lowers a tile's `op` together with the op before it, if that can work on
/// pairs of f16. Returns whether so.
bool lowerHalfArithmetic(Lowering &l, arith::TruncFOp op);

/// Lowers `op` if few divisors serve many elements, and returns whether so.
bool lowerSharedDivision(Lowering &l, arith::DivFOp op);

LogicalResult lowerElementwise(Lowering &l, Operation *op);
LogicalResult lowerOp(Lowering &l, AtomicOp op);
LogicalResult lowerOp(Lowering &l, BroadcastOp op);
LogicalResult lowerOp(Lowering &l, ConvertLayoutOp op);
LogicalResult lowerOp(Lowering &l, CopyOp op);
LogicalResult lowerOp(Lowering &l, DequantizeOp op);
LogicalResult lowerOp(Lowering &l, ExtractOp op);
LogicalResult lowerOp(Lowering &l, HasTripOp op);
LogicalResult lowerOp(Lowering &l, HeadsOp op);
LogicalResult lowerOp(Lowering &l, IotaOp op);
LogicalResult lowerOp(Lowering &l, LoadOp op);
LogicalResult lowerOp(Lowering &l, MergeOp op);
LogicalResult lowerOp(Lowering &l, MmaOp op);
LogicalResult lowerOp(Lowering &l, QuantizeOp op);
LogicalResult lowerOp(Lowering &l, ReadAtOp op);
LogicalResult lowerOp(Lowering &l, ReadOp op);
LogicalResult lowerOp(Lowering &l, ReduceOp op);
LogicalResult lowerOp(Lowering &l, RepackOp op);
LogicalResult lowerOp(Lowering &l, SlotOp op);
LogicalResult lowerOp(Lowering &l, SplatOp op);
LogicalResult lowerOp(Lowering &l, StoreOp op);
LogicalResult lowerOp(Lowering &l, TakeOp op);
LogicalResult lowerOp(Lowering &l, TriangleOp op);
LogicalResult lowerOp(Lowering &l, UndefinedOp op);
LogicalResult lowerOp(Lowering &l, UnskewOp op);
LogicalResult lowerOp(Lowering &l, WrapOp op);
LogicalResult lowerOp(Lowering &l, WriteAtOp op);
LogicalResult lowerOp(Lowering &l, WriteOp op);
LogicalResult lowerOp(Lowering &l, arith::ConstantOp op);

/// Inline assembly without instructions, which LLVM neither deletes nor moves.
Operation *createEmptyAssembly(ImplicitLocOpBuilder &b, ValueRange operands,
                               StringRef constraints, TypeRange results = {});

/// The same value in the same registers, of which LLVM knows nothing more.
Value hide(ImplicitLocOpBuilder &b, Value value, StringRef constraints);

/// The next op with an effect, if it is an access of the same kind.
Operation *findNextOfKind(Operation *access);

/// Gives each `scf.for` the cheapest counter that cannot overflow.
void chooseCounters(Operation *root);

/// The error for an op whose layouts no pass of ours would have given it.
LogicalResult emitLayoutMismatch(Operation *op);

/// What the swizzle of `view` does to the byte offsets in `row`.
Int getSwizzle(ViewType view, Int row);

} // namespace mlir::ptogpu

#endif // PTO_LIB_CONVERSION_PTOGPUTOROCDL_LOWERING_H
