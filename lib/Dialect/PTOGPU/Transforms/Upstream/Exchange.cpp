//===- Exchange.cpp - Exchange the operands of MFMAs ----------------------===//

#include "Exchange.h"

#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ptogpu;
using namespace mlir::ptogpu::upstream;

/// Marks a cast that stands for its operand, transposed between the lanes.
static constexpr StringLiteral kRequest = "transposed";

//===----------------------------------------------------------------------===//
// The transposition
//===----------------------------------------------------------------------===//

namespace {
/// A bit of the index of a register, or of a lane.
struct RowBit {
  bool isOfLane;
  unsigned bit;
};
} // namespace

/// The bits of an accumulator's row, lowest first. Bit `i` of its column is
/// lane bit `i`, so the transposition trades the two.
static SmallVector<RowBit> getRowBits(size_t registers) {
  if (registers == 4)
    return {{false, 0}, {false, 1}, {true, 4}, {true, 5}};
  return {{false, 0}, {false, 1}, {true, 5}, {false, 2}, {false, 3}};
}

static Value shuffleTransposed(ImplicitLocOpBuilder &b, Value vector,
                               BlockSize blockSize) {
  auto type = cast<VectorType>(vector.getType());
  SmallVector<Value> values;
  for (int64_t i = 0; i < type.getNumElements(); ++i)
    values.push_back(extractElement(b, {vector, i}));
  auto i32 = [&](int64_t x) { return arith::ConstantIntOp::create(b, x, 32); };
  Value thread = arith::IndexCastOp::create(b, b.getI32Type(),
                                            createThreadIndex(b, blockSize));
  Value width = i32(kWaveSize), zero = i32(0);
  auto isSet = [&](unsigned bit) -> Value {
    Value masked = arith::AndIOp::create(b, thread, i32(1 << bit));
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, masked, zero);
  };
  auto fetch = [&](Value value, Value flipped) {
    return gpu::ShuffleOp::create(b, value, flipped, width,
                                  gpu::ShuffleMode::XOR)
        .getShuffleResult();
  };

  Value flipped = zero;
  for (auto [laneBit, row] : llvm::enumerate(getRowBits(values.size()))) {
    Value isUpper = isSet(laneBit);
    if (row.isOfLane) {
      Value differ = arith::XOrIOp::create(b, isUpper, isSet(row.bit));
      Value both = i32(1 << laneBit | 1 << row.bit);
      flipped = b.createOrFold<arith::OrIOp>(
          arith::SelectOp::create(b, differ, both, zero), flipped);
      continue;
    }
    Value partner = i32(1 << laneBit);
    for (size_t i = 0; i < values.size(); ++i) {
      if (i >> row.bit & 1)
        continue;
      Value &x = values[i], &y = values[i | 1 << row.bit];
      Value got = fetch(arith::SelectOp::create(b, isUpper, x, y), partner);
      x = arith::SelectOp::create(b, isUpper, got, x);
      y = arith::SelectOp::create(b, isUpper, y, got);
    }
  }
  for (Value &value : values)
    value = fetch(value, flipped);
  Value flat = vector::FromElementsOp::create(
      b, VectorType::get(values.size(), type.getElementType()), values);
  return b.createOrFold<vector::ShapeCastOp>(type, flat);
}

/// Whether all lanes have one and the same number in all of `elements`.
static bool isSplat(ArrayRef<Element> elements, LaneAnalysis &lanes) {
  auto getConstant = [](Element element) {
    Attribute constant;
    matchPattern(element.first, m_Constant(&constant));
    auto dense = dyn_cast_if_present<DenseElementsAttr>(constant);
    return dense ? dense.getValues<Attribute>()[element.second]
           : isa_and_present<ElementsAttr>(constant) ? Attribute()
                                                     : constant;
  };
  if (getConstant(elements.front()))
    return llvm::all_equal(llvm::map_to_vector(elements, getConstant));
  return llvm::all_equal(elements) &&
         !lanes.getVaryingBits(elements.front().first);
}

static SmallVector<Element> getOrigins(Value vector) {
  return llvm::map_to_vector(
      llvm::seq(countElements(vector.getType())),
      [&](int64_t i) { return findOrigin({vector, i}); });
}

//===----------------------------------------------------------------------===//
// Chains
//===----------------------------------------------------------------------===//

/// The accumulator of a square MFMA that treats both of its operands alike.
static OpOperand *getAddend(Operation *op) {
  if (auto scaled = dyn_cast_if_present<amdgpu::ScaledMFMAOp>(op))
    return &scaled.getDestCMutable();
  auto product = dyn_cast_if_present<amdgpu::MFMAOp>(op);
  if (!product || product.getM() < 16 || product.getM() != product.getN() ||
      product.getBlocks() != 1 || product.getCbsz() || product.getAbid() ||
      product.getBlgp() != amdgpu::MFMAPermB::none ||
      getElementTypeOrSelf(product.getDestC()).getIntOrFloatBitWidth() != 32)
    return nullptr;
  return &product.getDestCMutable();
}

static void exchangeOperands(Operation *op) {
  auto exchange = [](OpOperand &a, OpOperand &b) {
    Value first = a.get();
    a.set(b.get());
    b.set(first);
  };
  if (auto product = dyn_cast<amdgpu::MFMAOp>(op))
    return exchange(product.getSourceAMutable(), product.getSourceBMutable());
  auto scaled = cast<amdgpu::ScaledMFMAOp>(op);
  exchange(scaled.getSourceAMutable(), scaled.getSourceBMutable());
  exchange(scaled.getScalesAMutable(), scaled.getScalesBMutable());
  std::swap(scaled.getProperties().scalesIdxA,
            scaled.getProperties().scalesIdxB);
}

static bool isElementwise(Operation *op) {
  return op && op->hasTrait<OpTrait::Elementwise>() &&
         op->hasTrait<OpTrait::Vectorizable>() && op->getNumResults() == 1 &&
         op->getNumRegions() == 0 && isMemoryEffectFree(op);
}

/// The argument and the result of a loop, if `value` is one of them.
static std::pair<BlockArgument, Value> getCarried(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op =
      argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  if (!isa<scf::ForOp, affine::AffineForOp>(op))
    return {};
  unsigned index = argument ? argument.getArgNumber() - 1
                            : cast<OpResult>(value).getResultNumber();
  return {cast<LoopLikeOpInterface>(op).getRegionIterArgs()[index],
          op->getResult(index)};
}

/// The operands that, if transposed, make the vector `value` transposed.
static SmallVector<OpOperand *, 2> getSources(Value value) {
  auto canShuffle = [](Type type) {
    auto vector = dyn_cast<VectorType>(type);
    return vector && !vector.isScalable() &&
           vector.getElementType().isIntOrFloat();
  };
  if (!canShuffle(value.getType()))
    return {};
  if (BlockArgument carried = getCarried(value).first) {
    auto loop = cast<LoopLikeOpInterface>(carried.getOwner()->getParentOp());
    return {loop.getTiedLoopInit(carried),
            loop.getTiedLoopYieldedValue(carried)};
  }
  Operation *op = value.getDefiningOp();
  if (OpOperand *addend = getAddend(op))
    return {addend};
  if (auto branch = dyn_cast_if_present<scf::IfOp>(op)) {
    unsigned index = cast<OpResult>(value).getResultNumber();
    return {&branch.thenYield()->getOpOperand(index),
            &branch.elseYield()->getOpOperand(index)};
  }
  if ((isElementwise(op) || isa_and_present<vector::ShapeCastOp>(op)) &&
      llvm::all_of(op->getOperandTypes(), canShuffle))
    return llvm::to_vector<2>(llvm::make_pointer_range(op->getOpOperands()));
  return {};
}

static bool comesFromProduct(Value value) {
  llvm::SmallSetVector<Value, 8> values;
  values.insert(value);
  for (size_t i = 0; i < values.size(); ++i) {
    if (getAddend(values[i].getDefiningOp()))
      return llvm::is_contained({4, 16}, countElements(value.getType()));
    for (OpOperand *source : getSources(values[i]))
      values.insert(source->get());
  }
  return false;
}

namespace {
/// The values that change when some accumulators are to come out transposed.
struct Chain {
  explicit Chain(ArrayRef<Value> accumulators) {
    values.insert_range(accumulators);
    for (size_t i = 0; i < values.size(); ++i) {
      if (auto [argument, result] = getCarried(values[i]); argument)
        values.insert_range(ArrayRef<Value>{argument, result});
      for (OpOperand *source : getSources(values[i])) {
        if (!links.insert(source).second)
          continue;
        if (comesFromProduct(source->get()))
          values.insert(source->get());
        else
          entries.push_back(source);
      }
    }
  }

  SmallVector<OpOperand *> getExits(Value value) const {
    return llvm::filter_to_vector(
        llvm::make_pointer_range(value.getUses()),
        [&](OpOperand *use) { return !links.contains(use); });
  }

  llvm::SetVector<Value> values;
  /// The operands that take transposed values, and those of them that are
  /// served from outside.
  DenseSet<OpOperand *> links;
  SmallVector<OpOperand *> entries;
};
} // namespace

/// Returns the proof that fails, or nothing.
static StringRef checkChain(const Chain &chain, Operation *store,
                            LaneAnalysis &lanes) {
  auto isRepeated = [&](Block *block) {
    for (Operation *op = block->getParentOp(); !op->isAncestor(store);
         op = op->getParentOp())
      if (isa<LoopLikeOpInterface>(op))
        return true;
    return false;
  };
  for (OpOperand *link : chain.links)
    if (!lanes.isConvergent(link->getOwner()->getBlock()))
      return "not all lanes are known to take one way through its MFMAs";
  for (OpOperand *entry : chain.entries)
    if (isRepeated(entry->getOwner()->getBlock()) &&
        !isSplat(getOrigins(entry->get()), lanes))
      return "exchanging the operands of its MFMAs would need shuffles in "
             "their loop, for a value that enters the accumulator there";
  for (Value value : chain.values)
    if (isRepeated(value.getParentBlock()) && !chain.getExits(value).empty())
      return "exchanging the operands of its MFMAs would need shuffles in "
             "their loop, for another user of the accumulator";
  return {};
}

void upstream::exchangeProducts(FunctionOpInterface kernel, BlockSize blockSize,
                                const DenseSet<Block *> &slowPaths) {
  SmallVector<UnrealizedConversionCastOp> requests;
  kernel->walk([&](UnrealizedConversionCastOp cast) {
    if (cast->hasAttr(kRequest))
      requests.push_back(cast);
  });
  Chain chain(llvm::map_to_vector(
      requests, [](Operation *request) { return request->getOperand(0); }));
  for (Operation *request : requests)
    chain.links.insert(&request->getOpOperand(0));
  LaneAnalysis lanes(kernel, blockSize);
  llvm::erase_if(chain.entries, [&](OpOperand *entry) {
    return isSplat(getOrigins(entry->get()), lanes);
  });

  ImplicitLocOpBuilder b(kernel.getLoc(), kernel.getContext());
  for (Value value : chain.values) {
    b.setLoc(value.getLoc());
    DenseMap<Block *, Value> restored;
    for (OpOperand *exit : chain.getExits(value)) {
      Block *home = value.getParentBlock(), *block = home;
      for (Operation *op = exit->getOwner();
           op->getBlock() != home && op != kernel; op = op->getParentOp())
        if (slowPaths.contains(op->getBlock()))
          block = op->getBlock();
      if (block == home)
        b.setInsertionPointAfterValue(value);
      else
        b.setInsertionPointToStart(block);
      if (!restored.contains(block))
        restored[block] = shuffleTransposed(b, value, blockSize);
      exit->set(restored[block]);
    }
    if (getAddend(value.getDefiningOp()))
      exchangeOperands(value.getDefiningOp());
  }
  for (OpOperand *entry : chain.entries) {
    b.setLoc(entry->getOwner()->getLoc());
    b.setInsertionPoint(entry->getOwner());
    entry->set(shuffleTransposed(b, entry->get(), blockSize));
  }
  for (Operation *request : requests) {
    request->replaceAllUsesWith(request->getOperands());
    request->erase();
  }
}

//===----------------------------------------------------------------------===//
// Epilogues
//===----------------------------------------------------------------------===//

/// Brings the ops between accumulators and stores into the form of vectors,
/// whether they were written so or element by element.
class Exchange::Finder {
public:
  Finder(Exchange &exchange, LaneAnalysis &lanes)
      : exchange(exchange), lanes(lanes) {}

  /// The first element of an accumulator that `element` is computed from.
  Element findAccumulator(Element element, unsigned depth = 0) {
    element = findOrigin(element);
    if (auto known = accumulators.find(element); known != accumulators.end())
      return known->second;
    Element found;
    Operation *op = element.first.getDefiningOp();
    if (!isElementwise(op) && comesFromProduct(element.first))
      found = element;
    else if (isElementwise(op) && depth < kMaxDepth)
      for (Value operand : op->getOperands())
        if (!found.first)
          found = findAccumulator(getInput(operand, element), depth + 1);
    return accumulators[element] = found;
  }

  std::optional<unsigned> addNode(ArrayRef<Element> elements,
                                  unsigned depth = 0) {
    for (unsigned index : byFirstElement.lookup(elements.front()))
      if (ArrayRef(exchange.nodes[index].elements) == elements)
        return index;
    Node node = {classify(elements, depth), SmallVector<Element, 4>(elements)};
    if (node.kind == Node::Shuffled &&
        !getElementTypeOrSelf(elements.front().first).isIntOrFloat())
      return std::nullopt;
    if (node.kind == Node::Elementwise) {
      Operation *first = elements.front().first.getDefiningOp();
      for (unsigned i = 0; i < first->getNumOperands(); ++i) {
        auto inputs = llvm::map_to_vector(elements, [&](Element element) {
          Value operand = element.first.getDefiningOp()->getOperand(i);
          return findOrigin(getInput(operand, element));
        });
        std::optional<unsigned> operand = addNode(inputs, depth + 1);
        if (!operand)
          return std::nullopt;
        node.operands.push_back(*operand);
      }
    }
    byFirstElement[elements.front()].push_back(exchange.nodes.size());
    exchange.nodes.push_back(std::move(node));
    return exchange.nodes.size() - 1;
  }

private:
  Node::Kind classify(ArrayRef<Element> elements, unsigned depth) {
    Element first = elements.front();
    if (isSplat(elements, lanes))
      return Node::Splat;
    Element accumulator = findAccumulator(first);
    if (accumulator == first && ArrayRef(getOrigins(first.first)) == elements)
      return Node::Accumulator;
    Operation *model = first.first.getDefiningOp();
    if (!accumulator.first || !isElementwise(model) || depth >= kMaxDepth)
      return Node::Shuffled;
    auto getTypes = [](Operation *op) {
      return llvm::map_to_vector(op->getOperandTypes(), [](Type type) {
        return getElementTypeOrSelf(type);
      });
    };
    bool areAlike = llvm::all_of(elements, [&](Element element) {
      Operation *op = element.first.getDefiningOp();
      return op == model ||
             (op && op->getName() == model->getName() &&
              op->getAttrDictionary() == model->getAttrDictionary() &&
              getTypes(op) == getTypes(model));
    });
    return areAlike ? Node::Elementwise : Node::Shuffled;
  }

  Exchange &exchange;
  LaneAnalysis &lanes;
  DenseMap<Element, Element> accumulators;
  DenseMap<Element, SmallVector<unsigned, 1>> byFirstElement;
};

std::optional<Exchange> Exchange::find(const StoreGroup &group,
                                       LaneAnalysis &lanes, StringRef &reason) {
  auto fail = [&](StringRef why) {
    reason = why;
    return std::nullopt;
  };
  Exchange exchange;
  Finder finder(exchange, lanes);
  // For each accumulator, the elements of the group that its registers make.
  llvm::MapVector<Value, SmallVector<std::optional<size_t>, 4>> tiles;
  StringRef partial = "the stores do not hold each element of their "
                      "accumulators exactly once";
  for (auto [index, element] : llvm::enumerate(group.elements)) {
    auto [accumulator, position] = finder.findAccumulator(element);
    if (!accumulator)
      return fail("its value is not an elementwise function of an MFMA whose "
                  "operands can be exchanged");
    auto &tile = tiles[accumulator];
    tile.resize(countElements(accumulator.getType()));
    if (std::exchange(tile[position], index))
      return fail(partial);
  }
  if (group.opaqueBits)
    return fail("its address depends on the lane in a way that is not "
                "understood");

  Digits registers, exchanged;
  for (auto &tile : llvm::make_second_range(tiles)) {
    if (llvm::is_contained(tile, std::nullopt))
      return fail(partial);
    auto getPlace = [&](size_t i) {
      return group.arrangement.coords[*tile[i]];
    };
    Coord corner = getPlace(0);
    auto getDistance = [&](size_t i) -> Coord {
      return {getPlace(i)[0] - corner[0], getPlace(i)[1] - corner[1]};
    };
    if (registers.empty()) {
      for (size_t i = 1; i < tile.size(); i *= 2)
        registers.push_back({getDistance(i)});
      exchanged = registers;
      Digits &newLanes = exchange.arrangement.lanes = group.arrangement.lanes;
      for (auto [laneBit, row] : llvm::enumerate(getRowBits(tile.size())))
        std::swap(newLanes[laneBit],
                  (row.isOfLane ? newLanes : exchanged)[row.bit]);
    }
    SmallVector<Element> elements;
    for (size_t i = 0; i < tile.size(); ++i) {
      if (int64_t(tile.size()) != countIndices(registers) ||
          getDistance(i) != getCoord(registers, i))
        return fail("its accumulators are not all stored in one pattern");
      Coord shift = getCoord(exchanged, i);
      exchange.arrangement.coords.push_back(
          {corner[0] + shift[0], corner[1] + shift[1]});
      elements.push_back(group.elements[*tile[i]]);
    }
    std::optional<unsigned> node = finder.addNode(elements);
    if (!node)
      return fail("its value depends on an index, which no shuffle moves");
    exchange.stored.push_back(*node);
  }

  SmallVector<Value> accumulators;
  for (const Node &node : exchange.nodes)
    if (node.kind == Node::Accumulator)
      accumulators.push_back(node.elements.front().first);
  if (llvm::any_of(exchange.stored, [&](unsigned index) {
        return exchange.nodes[index].kind == Node::Shuffled;
      }))
    return fail("the elements of an accumulator go through different ops");
  reason = checkChain(Chain(accumulators), group.stores.front().op, lanes);
  if (!reason.empty())
    return std::nullopt;
  return exchange;
}

SmallVector<Element> Exchange::build(ImplicitLocOpBuilder &b,
                                     BlockSize blockSize) const {
  SmallVector<Value> vectors;
  auto buildNode = [&](const Node &node) -> Value {
    Value first = node.elements.front().first;
    auto type =
        VectorType::get(node.elements.size(), getElementTypeOrSelf(first));
    switch (node.kind) {
    case Node::Accumulator: {
      auto request =
          UnrealizedConversionCastOp::create(b, first.getType(), first);
      request->setAttr(kRequest, b.getUnitAttr());
      return b.createOrFold<vector::ShapeCastOp>(type, request.getResult(0));
    }
    case Node::Splat:
      return vector::BroadcastOp::create(
          b, type, extractElement(b, node.elements.front()));
    case Node::Shuffled:
      return shuffleTransposed(b, gatherElements(b, node.elements), blockSize);
    case Node::Elementwise:
      break;
    }
    Operation *model = first.getDefiningOp();
    Operation *copy = b.clone(*model);
    for (auto [operand, index] :
         llvm::zip_equal(copy->getOpOperands(), node.operands))
      operand.set(vectors[index]);
    copy->getResult(0).setType(type);
    return copy->getResult(0);
  };
  for (const Node &node : nodes)
    vectors.push_back(buildNode(node));

  SmallVector<Element> elements;
  for (unsigned index : stored)
    for (size_t i = 0; i < nodes[index].elements.size(); ++i)
      elements.push_back({vectors[index], i});
  return elements;
}
