//===- Lowering.cpp - The pass that lowers tiles to lanes -----------------===//

#include "Lowering.h"
#include "Picks.h"

#include "Dialect/PTOGPU/Analysis/Induction.h"
#include "Dialect/PTOGPU/Analysis/LdsPlan.h"
#include "Dialect/PTOGPU/Analysis/TripCost.h"
#include "pto/Conversion/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

namespace mlir::pto {
#define GEN_PASS_DEF_CONVERTPTOGPUTOROCDL
#include "pto/Conversion/Passes.h.inc"
} // namespace mlir::pto

using namespace mlir;
using namespace mlir::ptogpu;

//===----------------------------------------------------------------------===//
// Lanes and memory
//===----------------------------------------------------------------------===//

void ptogpu::addDigits(IntPair &position, Int index, ArrayRef<Digit> digits) {
  for (size_t first = 0, next = 0; first < digits.size(); first = next) {
    Coord stride = digits[first].stride;
    auto continues = [&](size_t bit) {
      int64_t weight = int64_t{1} << (bit - first);
      return digits[bit].stride ==
             Coord{stride[0] * weight, stride[1] * weight};
    };
    for (next = first + 1; next < digits.size() && continues(next);)
      ++next;
    for (unsigned dim : {0, 1}) {
      if (stride[dim] == 0)
        continue;
      Int field = index >> first;
      if (next != digits.size())
        field = field & ((1 << (next - first)) - 1);
      position[dim] = position[dim] + field * stride[dim];
    }
  }
}

IntPair Lowering::getPosition(ArrayRef<Digit> lanes, ArrayRef<Digit> waves) {
  IntPair position = {i32(0), i32(0)};
  addDigits(position, getLane(), lanes);
  addDigits(position, getWave(), waves);
  return position;
}

void Lowering::leaveLoop(ValueRange values) {
  while (true) {
    Operation *parent = b.getInsertionBlock()->getParentOp();
    // A branch around the loop may lead to another version of it.
    if (!isa<scf::ForOp, scf::IfOp>(parent) ||
        (isa<scf::IfOp>(parent) && contains<MmaOp>(parent) &&
         contains<scf::ForOp>(parent)) ||
        llvm::any_of(values,
                     [&](Value v) { return isDefinedWithin(v, parent); }))
      return;
    b.setInsertionPoint(parent);
    if (isa<scf::ForOp>(parent))
      return;
  }
}

Int Lowering::isFirstCopy(Int index, ArrayRef<Digit> digits) {
  int64_t copyBits = 0;
  for (auto [bit, digit] : llvm::enumerate(digits))
    copyBits |= int64_t{digit.makesCopies()} << bit;
  return (index & copyBits).eq(0);
}

Value Lowering::getLdsPointer(Int address, int64_t constant) {
  auto advance = [&](Value pointer, LLVM::GEPArg bytes) -> Value {
    return LLVM::GEPOp::create(b, pointer.getType(), b.getI8Type(), pointer,
                               bytes, LLVM::GEPNoWrapFlags::inbounds);
  };
  Value pointer = advance(lds, address.get());
  return constant ? advance(pointer, static_cast<int32_t>(constant)) : pointer;
}

Value Lowering::readLds(Value pointer, Type type, int64_t alignment) {
  auto load = LLVM::LoadOp::create(b, type, pointer, alignment);
  load.setNoAliasScopes(directLoadScope);
  return load;
}

void Lowering::writeLds(Value value, Value pointer, int64_t alignment) {
  LLVM::StoreOp::create(b, value, pointer, alignment)
      .setNoAliasScopes(directLoadScope);
}

void Lowering::waitForLds(std::optional<int64_t> leaving) {
  ROCDL::SWaitcntOp::create(b, kernel.chip.waits.encode(leaving, /*lds=*/0));
}

void Lowering::createBarrier(std::optional<int64_t> leaving) {
  if (leaving || !waitsAtCopies())
    waitForLds(leaving);
  // LLVM sinks loads past barriers and fences (llvm-project issue 181708), but
  // not past what may store anywhere.
  createEmptyAssembly(b, {}, "~{memory}");
  // LLVM drops this instruction for one wave.
  ROCDL::SBarrierOp::create(b);
  // LLVM would move arithmetic above it, which then waits for loads while the
  // other waves wait here. `ptogpu-schedule-mfma` places the barriers of
  // products.
  if (kernel.waves > 1 && !hasProducts)
    ROCDL::SchedBarrier::create(b, 0);
}

Operation *ptogpu::findNextOfKind(Operation *access) {
  Operation *next = access->getNextNode();
  while (next && next->getNumRegions() == 0 &&
         (isa<AllocOp>(next) || isMemoryEffectFree(next)))
    next = next->getNextNode();
  return next && next->getName() == access->getName() ? next : nullptr;
}

void Lowering::noteStarted(Operation *load) {
  if (llvm::is_contained(lastUrgentLoads, load))
    ROCDL::SetPrioOp::create(b, 0);
}

Operation *ptogpu::createEmptyAssembly(ImplicitLocOpBuilder &b,
                                       ValueRange operands,
                                       StringRef constraints,
                                       TypeRange results) {
  return LLVM::InlineAsmOp::create(
      b, results, operands, "", constraints, /*has_side_effects=*/true,
      /*is_align_stack=*/false, LLVM::tailcallkind::TailCallKind::None,
      /*asm_dialect=*/nullptr, /*operand_attrs=*/nullptr);
}

Value ptogpu::hide(ImplicitLocOpBuilder &b, Value value,
                   StringRef constraints) {
  return createEmptyAssembly(b, value, constraints, value.getType())
      ->getResult(0);
}

/// Puts a constant in registers, here. LLVM would do that once for each edge
/// that it flows along, and hoist all of those above the branches.
static Value materialize(ImplicitLocOpBuilder &b, Value constant, bool isAgpr) {
  int64_t bits = getBits(constant.getType());
  if (bits % 64 != 0)
    return constant;
  // One instruction can set two registers.
  Type pairs = b.getI64Type();
  if (bits > 64)
    pairs = VectorType::get(bits / 64, pairs);
  return bitcast(
      b, hide(b, bitcast(b, constant, pairs), isAgpr ? kInAgprs : kInVgprs),
      constant.getType());
}

Int Lowering::expectFalse(Int condition) {
  if (condition.getConstant())
    return condition;
  return {b, LLVM::ExpectOp::create(b, condition, condition.like(0))};
}

Value Lowering::createDescriptor(Value base, Int bytes) {
  // 32-bit floats, which raw accesses ignore but need to be a valid format.
  constexpr int64_t kFlags = 0x27000;
  // If LLVM computed this on the vector unit, it would loop over the lanes.
  if (!bytes.getConstant())
    bytes = Int(b, ROCDL::ReadfirstlaneOp::create(b, bytes.getType(), bytes));
  if (hasSeveralGroups)
    base = ROCDL::ReadfirstlaneOp::create(b, base.getType(), base);
  return ROCDL::MakeBufferRsrcOp::create(
      b, LLVM::LLVMPointerType::get(b.getContext(), /*addressSpace=*/8), base,
      createInteger(b, b.getI16Type(), 0), bytes.cast(b.getI64Type(), false),
      i32(kFlags));
}

LogicalResult Lowering::createLds(Operation *root) {
  SmallVector<AllocOp> allocs = kernel.collect<AllocOp>();
  if (allocs.empty())
    return success();
  if (hasSeveralGroups && kernel.blockSize)
    return allocs.front().emitError("a buffer needs a workgroup of just the ")
           << kernel.waves << " waves that share each tile";
  sinkBytesPerWave = getSinkBytesPerWave(kernel);
  int64_t sinkBytes = sinkBytesPerWave * kernel.waves;
  for (AllocOp alloc : allocs) {
    if (!alloc.getAddress())
      return alloc.emitError(
          "this buffer has no address; run ptogpu-allocate-lds first");
    int64_t end = *alloc.getAddress() + alloc.getBytes();
    if (alloc.getUnbounded())
      end = std::max(end, kernel.chip.ldsBytes - sinkBytes);
    sinkAddress = std::max<int64_t>(sinkAddress,
                                    llvm::alignTo(end, ViewType::kChunkBytes));
  }
  if (sinkAddress + sinkBytes > kernel.chip.ldsBytes)
    return kernel.function.emitError("the buffers do not fit in LDS");

  Operation *scope = kernel.function->getParentOp();
  if (!scope || !scope->hasTrait<OpTrait::SymbolTable>())
    return kernel.function.emitError(
        "a kernel that uses LDS must be in a module");
  // Other threads may be at work on the function's siblings.
  if (root == kernel.function)
    return kernel.function.emitError("a kernel that uses LDS gets a global, so "
                                     "run this pass on the module around it");
  std::string name = (kernel.function.getName() + ".lds").str();
  while (SymbolTable::lookupSymbolIn(scope, name))
    name += '_';
  OpBuilder outside(kernel.function);
  auto global = LLVM::GlobalOp::create(
      outside, b.getLoc(),
      LLVM::LLVMArrayType::get(b.getI8Type(), sinkAddress + sinkBytes),
      /*isConstant=*/false, LLVM::Linkage::Internal, name, /*value=*/nullptr,
      /*alignment=*/1024, kLdsAddressSpace);
  lds = LLVM::AddressOfOp::create(b, global);
  return success();
}

//===----------------------------------------------------------------------===//
// Tiles in control flow
//===----------------------------------------------------------------------===//

/// Parts are as loads and MFMAs make them: 16 bytes where possible, or all the
/// sums of a larger MFMA.
SmallVector<Type> Lowering::getPartTypes(Value tile) {
  Type element = getLaneType(getElementTypeOrSelf(tile));
  int64_t bits = getBits(element), total = findLayout(tile)->getNumRegisters();
  int64_t count = bits == 1 ? 1 : std::gcd(total, 128 / bits);
  if (bits == 32 && total % sumsPerMfma == 0)
    count = sumsPerMfma;
  Type type = getRawType(b.getContext(), count * bits);
  if (count == 1)
    type = element;
  else if (element.isF32())
    type = VectorType::get(count, element);
  return SmallVector<Type>(total / count, type);
}

SmallVector<Value> Lowering::getParts(Value tile) {
  SmallVector<Type> types = getPartTypes(tile);
  SmallVector<Value> parts =
      get(tile).getRuns(b, get(tile).size() / types.size(), types.front());
  if (isa_and_present<arith::ConstantOp, UndefinedOp>(tile.getDefiningOp()))
    for (Value &part : parts)
      part = materialize(b, part, tile.getType() == agprTile);
  return parts;
}

void Lowering::setParts(Value tile, ValueRange parts) {
  set(tile, {getElementTypeOrSelf(tile), SmallVector<Value>(parts)});
}

void Lowering::lowerChoice(arith::SelectOp op) {
  // Beyond this, a branch is cheaper than a select for each register.
  constexpr size_t kMaxSelectedParts = 2;
  if (getPartTypes(op).size() <= kMaxSelectedParts)
    return lowerSelect(op, op.getCondition(), op.getTrueValue(),
                       op.getFalseValue());
  setParts(op, buildUpdateIf(b, Int(b, op.getCondition()),
                             getParts(op.getFalseValue()), [&] {
                               // Keeps LLVM from making selects after all.
                               ROCDL::SchedBarrier::create(b, 0);
                               return getParts(op.getTrueValue());
                             }));
}

//===----------------------------------------------------------------------===//
// Driver
//===----------------------------------------------------------------------===//

LogicalResult ptogpu::emitLayoutMismatch(Operation *op) {
  return op->emitOpError(
      "cannot be lowered with these layouts; run "
      "ptogpu-assign-layouts and ptogpu-exchange-through-lds");
}

static bool isTinyFloat(Type type) {
  return isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 16;
}

bool Lowering::isLowered(Operation *op) {
  if (isa_and_present<PTOGPUDialect>(op->getDialect()))
    return true;
  if (op->getNumResults() != 1 || op->getNumRegions() != 0)
    return false;
  return isTile(op->getResult(0)) ||
         (isa<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp>(
              op) &&
          (isTinyFloat(op->getOperand(0).getType()) ||
           isTinyFloat(op->getResult(0).getType())));
}

LogicalResult Lowering::lower(Operation *op) {
  auto select = dyn_cast<arith::SelectOp>(op);
  if (select && !isTile(select.getCondition())) {
    lowerChoice(select);
    return success();
  }
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<AllocOp, ViewOp>([](auto) { return success(); })
      .Case([&](WindowOp op) { return Picks::check(*this, op); })
      .Case([&](TransposeOp op) {
        set(op, get(op.getSource()));
        return success();
      })
      .Case([&](BarrierOp op) {
        createBarrier(op.getLeaving());
        return success();
      })
      .Case<AtomicOp, BroadcastOp, ConvertLayoutOp, CopyOp, DequantizeOp,
            ExtractOp, HasTripOp, IotaOp, LoadOp, MergeOp, MmaOp, QuantizeOp,
            ReadOp, ReduceOp, RepackOp, SlotOp, SplatOp, StoreOp, TriangleOp,
            UndefinedOp, WrapOp, WriteOp, arith::ConstantOp>(
          [&](auto op) { return lowerOp(*this, op); })
      .Case<HeadsOp, ReadAtOp, TakeOp, UnskewOp, WriteAtOp>(
          [&](auto op) { return lowerOp(*this, op); })
      .Default([&](Operation *op) { return lowerElementwise(*this, op); });
}

/// Waves are made of work-items in the order of x, then y, then z.
LogicalResult Lowering::createIndices() {
  constexpr int64_t kMaxWorkItems = 1024;
  int64_t group = kernel.waves * kWaveSize;
  std::array<int64_t, 3> size =
      kernel.blockSize.value_or(std::array<int64_t, 3>{kMaxWorkItems, 1, 1});
  bool isValid =
      llvm::all_of(size, [](int64_t n) { return 0 < n && n <= kMaxWorkItems; });
  int64_t total = isValid ? size[0] * size[1] * size[2] : 0;
  if (total == 0 || total > kMaxWorkItems || total % group != 0)
    return emitError(kernel.function.getLoc(), "tiles are laid out over ")
           << group << " work-items, but a workgroup of " << size[0] << "x"
           << size[1] << "x" << size[2] << " is no multiple of that, up to "
           << kMaxWorkItems;
  hasSeveralGroups = total != group;

  auto getId = [&]<typename OpT>(OpT, int64_t count) {
    auto range = LLVM::ConstantRangeAttr::get(b.getContext(), 32, 0, count);
    return count == 1 ? i32(0) : Int(b, OpT::create(b, b.getI32Type(), range));
  };
  Int index = getId(ROCDL::ThreadIdZOp(), size[2]) * size[1];
  index = (getId(ROCDL::ThreadIdYOp(), size[1]) + index) * size[0];
  index = getId(ROCDL::ThreadIdXOp(), size[0]) + index;
  thread = hasSeveralGroups ? index % group : index;
  lane = kernel.waves == 1 ? thread : getThread() % kWaveSize;
  wave = kernel.waves == 1 ? i32(0).get()
                           : ROCDL::ReadfirstlaneOp::create(
                                 b, b.getI32Type(), getThread() / kWaveSize);
  return success();
}

/// Sums that would leave too few VGPRs go to AGPRs, if a wave has them. LLVM
/// would keep them in VGPRs, and copy to and from AGPRs when it runs out.
void Lowering::placeSums() {
  int64_t file = kernel.chip.registers / 2;
  for (MmaOp product : kernel.collect<MmaOp>()) {
    int64_t size = product.getSize();
    sumsPerMfma = std::max(sumsPerMfma, size * size / kWaveSize);
    if (belongsInAgprs(product, kernel))
      agprTile = product.getType();
  }
  if (agprTile && !kernel.function->hasAttr("passthrough"))
    kernel.function->setAttr("passthrough",
                             b.getArrayAttr(b.getStrArrayAttr(
                                 {"amdgpu-agpr-alloc", std::to_string(file)})));
}

/// Every wave's first copies should go before any wave's later ones. Nor should
/// a short-lived wave's loads wait for the arithmetic of older waves. Returns
/// the last of those, for each version of the code in `block`.
static SmallVector<Operation *, 2> findLastUrgentLoads(Block &block,
                                                       bool hasProducts) {
  auto first = llvm::find_if(block, [&](Operation &op) {
    return hasProducts ? isa<CopyOp>(op) : isa<LoadOp>(op);
  });
  if (first != block.end()) {
    Operation *last = &*first;
    while (Operation *next = findNextOfKind(last))
      last = next;
    return {last};
  }
  for (scf::IfOp branch : block.getOps<scf::IfOp>()) {
    if (!branch.elseBlock())
      continue;
    auto loads = findLastUrgentLoads(*branch.thenBlock(), hasProducts),
         others = findLastUrgentLoads(*branch.elseBlock(), hasProducts);
    if (!loads.empty() && !others.empty()) {
      loads.append(others);
      return loads;
    }
  }
  return {};
}

LogicalResult Lowering::lowerKernel(Operation *root) {
  b.setInsertionPointToStart(&kernel.getBody());
  hasProducts = contains<MmaOp>(kernel.function);
  constexpr int64_t kManyCopies = 48;
  hasManyCopies = llvm::count_if(kernel.collect<CopyOp>(), [](CopyOp copy) {
                    return !copy.getDirect();
                  }) > kManyCopies;
  placeSums();
  ScalarLoads scalarLoads(kernel);
  for (LoadOp load : kernel.collect<LoadOp>())
    loadKinds[load] = scalarLoads.classify(load);
  MLIRContext *context = b.getContext();
  directLoadScope = b.getArrayAttr(LLVM::AliasScopeAttr::get(
      context, b.getStringAttr("direct loads"),
      LLVM::AliasScopeDomainAttr::get(context, b.getStringAttr("lds"), {}),
      {}));
  if (hasProducts ? kernel.getWavesPerSimd() > 1
                  : !contains<LoopLikeOpInterface>(kernel.function))
    lastUrgentLoads = findLastUrgentLoads(kernel.getBody(), hasProducts);
  if (!lastUrgentLoads.empty())
    ROCDL::SetPrioOp::create(b, kernel.chip.priorities - 1);
  return failure(failed(createIndices()) || failed(createLds(root)) ||
                 failed(run()));
}

namespace {
struct ConvertPTOGPUToROCDLPass final
    : pto::impl::ConvertPTOGPUToROCDLBase<ConvertPTOGPUToROCDLPass> {
  void runOnOperation() override {
    if (failed(
            forEachKernel(getOperation(), Needs::Layouts, [&](Kernel &kernel) {
              return Lowering(kernel).lowerKernel(getOperation());
            })))
      signalPassFailure();
  }
};
} // namespace
