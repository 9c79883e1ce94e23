//===- PromoteBuffers.cpp - Keep tiles in registers -----------------------===//
//
// A *cell* is a place in a buffer, in one shape. Suppose that each cell had
// storage of its own, which only writes to that cell changed. A forward
// analysis finds the reads that would still get the right values; the others
// need the buffer, and so does every write that overlaps them.
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Utils/Variables.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
/// The part of a cell below a row and a column. Null stands for no limit.
using Bounds = std::array<Value, 2>;

/// The part of a cell where its own storage is up to date, if any.
using Freshness = std::optional<Bounds>;

struct CellState {
  bool operator==(const CellState &) const = default;
  /// If a write may clobber what lies beyond its bound, and if it may not.
  Freshness clobbering, merging;
};

struct Cell {
  AllocOp alloc;
  ViewType viewType;
  OpFoldResult offset;
  std::array<OpFoldResult, 2> origin;
  Coord shape;
  std::pair<int64_t, int64_t> bytes;

  SmallVector<unsigned> overlapping;
  SmallVector<Operation *> accesses;
  /// Whether some read depends on what a write leaves alone.
  bool merges = false;
  /// Whether some read needs the buffer.
  bool readsBuffer = false;
};

/// Handles one buffer at a time, to keep the states small.
class Analysis {
public:
  explicit Analysis(AllocOp alloc);

  SmallVector<Cell> cells;
  /// The accesses that must go to the buffer.
  DenseSet<Operation *> unpromoted;

private:
  using State = SmallVector<CellState>;

  void addAccess(Operation *op);
  void visit(Block &block, State &state);
  void visitLoop(Operation *loop, State &state);
  void visitAccess(Operation *op, State &state);

  AllocOp alloc;
  DenseMap<Operation *, unsigned> cellOf;
  /// The ops that are or hold accesses, in program order.
  DenseMap<Block *, SmallVector<Operation *>> relevantOps;
  DenseMap<Operation *, State> loopStates;
};
} // namespace

static ValueRange getOrigin(Operation *op) {
  auto read = dyn_cast<ReadOp>(op);
  return read ? read.getOrigin() : cast<WriteOp>(op).getOrigin();
}

static ValueRange getBound(Operation *op) {
  auto read = dyn_cast<ReadOp>(op);
  return read ? read.getBound() : cast<WriteOp>(op).getBound();
}

static Bounds getBounds(Operation *op, Cell &cell) {
  Bounds bounds;
  for (unsigned dim : {0, 1}) {
    Value bound = getBound(op)[dim];
    std::optional<int64_t> extent =
        cell.alloc.getStaging() ? getConstantIntValue(bound)
                                : getDifference(bound, getOrigin(op)[dim]);
    if (extent.value_or(0) < cell.shape[dim])
      bounds[dim] = bound;
  }
  return bounds;
}

/// Whether a write has no mask, and the place and shape of its cell. The cells
/// of a staging buffer are whole views.
static bool fillsCell(WriteOp write, Cell &cell) {
  if (write.getMask())
    return false;
  return !cell.alloc.getStaging() ||
         (getShape(write.getValue()) == cell.shape && startsAtCorner(write));
}

static bool covers(const Freshness &fresh, const Bounds &wanted) {
  return fresh && llvm::all_of(llvm::seq(2), [&](int dim) {
           Value have = (*fresh)[dim], want = wanted[dim];
           return !have || have == want ||
                  (want &&
                   decide(arith::CmpIPredicate::sle, want, have) == true);
         });
}

static Freshness meet(const Freshness &a, const Freshness &b) {
  if (b && covers(a, *b))
    return b;
  return a && covers(b, *a) ? a : std::nullopt;
}

static bool mayOverlap(const Cell &a, const Cell &b) {
  if (a.bytes.second <= b.bytes.first || b.bytes.second <= a.bytes.first)
    return false;
  if (a.offset != b.offset || a.viewType != b.viewType)
    return true;
  return llvm::all_of(llvm::seq(2), [&](int dim) {
    std::optional<int64_t> first = getConstantIntValue(a.origin[dim]);
    std::optional<int64_t> second = getConstantIntValue(b.origin[dim]);
    return !first || !second ||
           (*first < *second + b.shape[dim] && *second < *first + a.shape[dim]);
  });
}

void Analysis::addAccess(Operation *op) {
  ViewOp view = getAccessedView(op);
  Attribute zero = Builder(op).getIndexAttr(0);
  Cell cell = {alloc,
               view.getType(),
               getAsOpFoldResult(view.getOffset()),
               {zero, zero},
               view.getType().getShape(),
               getByteRange(view)};
  if (!alloc.getStaging() && !isIndexed(op)) {
    cell.origin = {getAsOpFoldResult(getOrigin(op)[0]),
                   getAsOpFoldResult(getOrigin(op)[1])};
    cell.shape = getShape(getAccessedTile(op));
  }
  Cell *found = llvm::find_if(cells, [&](const Cell &other) {
    return other.offset == cell.offset && other.viewType == cell.viewType &&
           other.origin == cell.origin && other.shape == cell.shape;
  });
  unsigned index = found - cells.begin();
  if (found == cells.end()) {
    for (auto [otherIndex, other] : llvm::enumerate(cells)) {
      if (mayOverlap(cell, other)) {
        cell.overlapping.push_back(otherIndex);
        other.overlapping.push_back(index);
      }
    }
    cells.push_back(cell);
  }
  cellOf[op] = index;
  cells[index].accesses.push_back(op);
}

Analysis::Analysis(AllocOp alloc) : alloc(alloc) {
  DenseSet<Operation *> seen;
  for (Operation *access : getAccesses(alloc)) {
    addAccess(access);
    for (Operation *op = access; seen.insert(op).second;
         op = op->getParentOp()) {
      relevantOps[op->getBlock()].push_back(op);
      if (op->getBlock() == alloc->getBlock())
        break;
    }
  }
  for (auto &[block, ops] : relevantOps)
    llvm::sort(
        ops, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });

  // Unspecified contents can be anything, such as what the own storage holds.
  // But a place that is computed may be one that was written on another trip.
  State state(cells.size());
  for (auto [cell, initial] : llvm::zip_equal(cells, state))
    if (isa<Attribute>(cell.offset) &&
        llvm::all_of(cell.origin, llvm::IsaPred<Attribute>))
      initial = {Bounds(), Bounds()};
  visit(*alloc->getBlock(), state);
}

void Analysis::visitAccess(Operation *op, State &state) {
  Cell &cell = cells[cellOf[op]];
  CellState &own = state[cellOf[op]];
  if (isIndexed(op)) {
    unpromoted.insert(op);
    cell.readsBuffer = true;
    if (isRead(op))
      return;
    own = {};
    for (unsigned other : cell.overlapping)
      state[other] = {};
    return;
  }
  Bounds bounds = getBounds(op, cell);
  if (isa<ReadOp>(op)) {
    if (!covers(own.merging, bounds)) {
      unpromoted.insert(op);
      cell.readsBuffer = true;
    } else if (!covers(own.clobbering, bounds)) {
      cell.merges = true;
    }
    return;
  }
  for (unsigned other : cell.overlapping)
    state[other] = {};
  if (!fillsCell(cast<WriteOp>(op), cell)) {
    own.clobbering = std::nullopt;
    if (!alloc.getStaging())
      own.merging = std::nullopt;
    return;
  }
  own.clobbering = bounds;
  if (!covers(own.merging, bounds))
    own.merging = bounds;
}

static void meetStates(MutableArrayRef<CellState> state,
                       ArrayRef<CellState> other) {
  for (auto [ours, theirs] : llvm::zip_equal(state, other))
    ours = {meet(ours.clobbering, theirs.clobbering),
            meet(ours.merging, theirs.merging)};
}

void Analysis::visitLoop(Operation *loop, State &state) {
  // Starting from the last result keeps nested loops from multiplying the work.
  if (auto known = loopStates.find(loop); known != loopStates.end())
    meetStates(state, known->second);
  auto forgetLocalBounds = [&](Freshness &fresh) {
    if (fresh && llvm::any_of(*fresh, [&](Value bound) {
          return bound &&
                 loop->isAncestor(bound.getParentBlock()->getParentOp());
        }))
      fresh = std::nullopt;
  };
  for (State head; head != state;) {
    head = state;
    for (Region &region : loop->getRegions())
      visit(region.front(), state);
    for (CellState &cell : state) {
      forgetLocalBounds(cell.clobbering);
      forgetLocalBounds(cell.merging);
    }
    meetStates(state, head);
  }
  loopStates[loop] = state;
  if (auto whileLoop = dyn_cast<scf::WhileOp>(loop))
    visit(*whileLoop.getBeforeBody(), state);
}

void Analysis::visit(Block &block, State &state) {
  auto ops = relevantOps.find(&block);
  if (ops == relevantOps.end())
    return;
  for (Operation *op : ops->second) {
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      State other = state;
      visit(*branch.thenBlock(), state);
      if (branch.elseBlock())
        visit(*branch.elseBlock(), other);
      meetStates(state, other);
    } else if (op->getNumRegions() != 0) {
      visitLoop(op, state);
    } else {
      visitAccess(op, state);
    }
  }
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

/// Gives a cell of a staging buffer its own buffer.
static void separate(Cell &cell) {
  ImplicitLocOpBuilder b(cell.alloc.getLoc(), cell.alloc);
  if (cell.alloc.getUnbounded())
    b.setLoc(getAccessedView(cell.accesses.front()).getLoc());
  Value buffer = AllocOp::create(b, cell.viewType.getSizeInBytes(),
                                 /*staging=*/true);
  Value zero = Int::index(b, 0);
  for (Operation *op : cell.accesses) {
    setAccessedView(op, buffer, zero);
    // Whole rows are cheaper to write than parts of them.
    auto write = dyn_cast<WriteOp>(op);
    if (write && !cell.merges && fillsCell(write, cell))
      write.getBoundMutable().assign(toValues(
          {Int::index(b, cell.shape[0]), Int::index(b, cell.shape[1])}));
  }
}

namespace {
/// Replaces the accesses of cells in registers by a variable for each.
class Rewriter {
public:
  void add(Cell &cell, bool keepsWrites,
           const DenseSet<Operation *> &unpromoted);
  void run(Kernel &kernel);

private:
  struct Action {
    Variables::Id variable;
    bool merges, keepsWrite;
    /// Whether the value changes orientation on its way in and out.
    bool transposes;
  };
  void visit(Operation *op);

  Variables variables;
  DenseMap<Operation *, Action> actions;
  DenseMap<Operation *, SmallVector<std::pair<Variables::Id, Type>>> declared;
};
} // namespace

void Rewriter::add(Cell &cell, bool keepsWrites,
                   const DenseSet<Operation *> &unpromoted) {
  // Column-major tiles are transposed as they are written. Keeping the value
  // from before that leaves no transposes in the loops that carry it.
  bool transposes = llvm::any_of(cell.accesses, [](Operation *op) {
    return isa<WriteOp>(op) && op->getOperand(0).getDefiningOp<TransposeOp>();
  });
  Variables::Id variable = variables.declare(cell.alloc->getBlock());
  declared[cell.alloc].emplace_back(
      variable,
      RankedTensorType::get({cell.shape[transposes], cell.shape[!transposes]},
                            cell.viewType.getElementType()));
  for (Operation *op : cell.accesses) {
    auto write = dyn_cast<WriteOp>(op);
    if (!unpromoted.contains(op))
      actions[op] = {variable, cell.merges, keepsWrites, transposes};
    if (write)
      variables.noteAssignment(variable, op);
  }
}

void Rewriter::visit(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  for (auto [variable, type] : declared.lookup(op))
    variables[variable] = UndefinedOp::create(b, type);
  auto found = actions.find(op);
  if (found == actions.end())
    return;
  Action action = found->second;
  actions.erase(found);
  auto turn = [&](Value tile) {
    return action.transposes ? b.createOrFold<TransposeOp>(tile) : tile;
  };

  Value &current = variables[action.variable];
  if (auto read = dyn_cast<ReadOp>(op)) {
    read.replaceAllUsesWith(turn(current));
    read.erase();
    return;
  }
  auto write = cast<WriteOp>(op);
  Value value = turn(write.getValue());
  if (action.merges) {
    IntPair extent;
    for (unsigned dim : {0, 1})
      extent[dim ^ action.transposes] =
          Int(b, write.getBound()[dim]) - write.getOrigin()[dim];
    value = b.createOrFold<MergeOp>(value, current, extent[0], extent[1]);
  }
  current = value;
  if (!action.keepsWrite)
    write.erase();
}

void Rewriter::run(Kernel &kernel) {
  variables.run(kernel.getBody(), [&](Operation *op) { visit(op); });
}

static bool differOnlyInType(const Cell &a, const Cell &b) {
  return a.offset == b.offset && a.origin == b.origin && a.shape == b.shape &&
         a.viewType.getShape() == b.viewType.getShape() &&
         a.viewType.getElementBits() == b.viewType.getElementBits();
}

/// Has `op` access its place as `type`, with a bitcast on the way.
static void retype(Operation *op, ViewType type) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  ViewOp old = getAccessedView(op);
  op->replaceUsesOfWith(
      old, ViewOp::create(b, type, old.getBuffer(), old.getOffset()));
  if (old->use_empty())
    old.erase();
  Value tile = getAccessedTile(op);
  Type stored = withElementType(tile.getType(), type.getElementType());
  if (!isRead(op))
    return op->setOperand(0, arith::BitcastOp::create(b, stored, tile));
  b.setInsertionPointAfter(op);
  auto cast = arith::BitcastOp::create(b, tile.getType(), tile);
  tile.replaceAllUsesExcept(cast, cast);
  tile.setType(stored);
}

/// Makes one cell of those that would otherwise meet in the buffer only because
/// their types differ. Returns whether there were any.
static bool joinTypes(MutableArrayRef<Cell> cells) {
  bool changed = false;
  for (Cell &cell : cells) {
    if (!cell.readsBuffer || cell.accesses.empty())
      continue;
    for (unsigned index : cell.overlapping) {
      if (!differOnlyInType(cell, cells[index]))
        continue;
      for (Operation *op : std::exchange(cells[index].accesses, {}))
        retype(op, cell.viewType);
      changed = true;
    }
  }
  return changed;
}

/// Buffers that later passes have worked on are left alone.
static bool isPromotable(AllocOp alloc) {
  return !alloc.getAddress() &&
         llvm::none_of(getAccesses(alloc), [](Operation *op) {
           return isa<CopyOp>(op) || findLayout(getAccessedTile(op));
         });
}

/// Says why a buffer stays in LDS, if it does.
static void explain(AllocOp alloc, Analysis &analysis) {
  if (alloc.getStaging()) {
    emitRemark(alloc.getLoc(), "this tile is in LDS: it holds matrix factors, "
                               "of which each wave reads its share");
    return;
  }
  for (Cell &cell : analysis.cells) {
    if (auto *indexed = llvm::find_if(cell.accesses, isIndexed);
        indexed != cell.accesses.end()) {
      emitRemark((*indexed)->getLoc(), "this goes through LDS: which lane "
                                       "needs an element depends on data");
      return;
    }
  }
  for (Cell &cell : analysis.cells) {
    auto *read = llvm::find_if(cell.accesses, [&](Operation *op) {
      return analysis.unpromoted.contains(op);
    });
    if (read == cell.accesses.end())
      continue;
    InFlightDiagnostic remark = emitRemark((*read)->getLoc())
                                << "this reads a tile through LDS: ";
    for (unsigned other : cell.overlapping) {
      for (Operation *op : analysis.cells[other].accesses) {
        if (!isa<WriteOp>(op))
          continue;
        remark << "its bytes may be written in another shape, type or place";
        remark.attachNote(op->getLoc()) << "that is here";
        return;
      }
    }
    remark << "no one write is sure to have filled all that it reads";
    return;
  }
}

static LogicalResult promoteBuffers(Kernel &kernel, bool remarks) {
  auto allocs = llvm::filter_to_vector(kernel.collect<AllocOp>(), isPromotable);
  Rewriter rewriter;
  for (AllocOp alloc : allocs) {
    Analysis analysis(alloc);
    if (!alloc.getStaging() && joinTypes(analysis.cells))
      analysis = Analysis(alloc);
    if (remarks)
      explain(alloc, analysis);
    for (Cell &cell : analysis.cells) {
      bool needsBuffer =
          cell.readsBuffer || llvm::any_of(cell.overlapping, [&](unsigned i) {
            return analysis.cells[i].readsBuffer;
          });
      if (!alloc.getStaging())
        rewriter.add(cell, needsBuffer, analysis.unpromoted);
      else if (!needsBuffer)
        separate(cell);
    }
  }
  rewriter.run(kernel);
  for (AllocOp alloc : allocs)
    splitBuffer(alloc);
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_PROMOTEBUFFERS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct PromoteBuffersPass final
    : ptogpu::impl::PromoteBuffersBase<PromoteBuffersPass> {
  using Base::Base;

  void runOnOperation() override {
    auto run = [&](Kernel &kernel) { return promoteBuffers(kernel, remarks); };
    if (failed(forEachKernel(getOperation(), Needs::Structure, run)))
      signalPassFailure();
  }
};
} // namespace
