//===- RandomPrograms.cpp - Programs with no plan to them -----------------===//

#include "Writer.h"

#include "llvm/Support/SaveAndRestore.h"

namespace mlir::pto::test {
namespace {

class ProgramWriter : Writer {
public:
  ProgramWriter(Random &random, Sync sync) : random(random), sync(sync) {}

  RandomProgram write();

private:
  enum class Work { Vector, Cube, Mixed };
  /// What the code at some place may use.
  struct Scope {
    std::vector<Name> integers = {"%c0", "%c1"};
    std::vector<Name> tiles;
    /// Orders whatever waits for it after every op so far.
    Name event;
  };

  void allocate();
  Name getInteger();
  Name getSlot(unsigned count);
  Name getCondition();
  Name getTile();
  Name getWindow();
  void tileOp(const std::string &text);
  void writeVectorOp();
  void writeRegisterOps();
  void writeCubeOp();
  void writeStrayEdge();
  void writeBranch(unsigned depth);
  void writeFor(unsigned depth);
  void writeWhile(unsigned depth);
  void writeBlock(unsigned depth);
  void writeHelper();

  Random &random;
  Sync sync;
  Work work = random.oneIn(2) ? Work::Vector : Work(random.below(3));
  Name space = work == Work::Cube ? "mat" : "vec";
  bool usesTileSync = random.oneIn(2);
  bool callsHelper = false;
  Scope scope;
};

} // namespace

void ProgramWriter::allocate() {
  bool overlap = random.oneIn(3);
  for (unsigned i = 0, count = 2 + random.below(3); i < count; ++i) {
    Name address = overlap ? "addr = " + value("arith.constant $0 : i64",
                                               128 * random.below(8))
                           : "";
    scope.tiles.push_back(value("pto.alloc_tile $0 : !$1", address, space));
  }
  line("%ring = pto.alloc_multi_tile : !pto.multi_tile_buf<!$0, count=3>",
       space);
  line("%big = pto.alloc_tile : !pto.tile_buf<$0, 16x8xf32>", space);
  Lines all = scope.tiles;
  for (unsigned slot = 0; slot < 3; ++slot)
    all.push_back(value("pto.multi_tile_get %ring[%c$0] : "
                        "!pto.multi_tile_buf<!$1, count=3> -> !$1",
                        slot, space));
  for (unsigned row : {0, 8})
    all.push_back(value("pto.subview %big[%c$0, %c0] sizes [8, 8] : "
                        "!pto.tile_buf<$1, 16x8xf32> -> !$1",
                        row, space));

  // No result may depend on what was never written.
  Name first = window("%x_view", "%c0");
  for (const Name &tile : all)
    line("pto.tload ins($0 : !window) outs($1 : !$2)", first, tile, space);
  if (work != Work::Vector) {
    for (const char *operand : {"left", "right"}) {
      line("%$0 = pto.alloc_multi_tile : !pto.multi_tile_buf<!$0, count=2>",
           operand);
      for (unsigned slot : {0, 1})
        line("pto.tload ins($0 : !window) outs($1 : !$2)", first,
             value("pto.multi_tile_get %$0[%c$1] : !pto.multi_tile_buf<!$0, "
                   "count=2> -> !$0",
                   operand, slot),
             operand);
    }
    line("%acc = pto.alloc_tile : !acc");
  }
  if (sync == Sync::Events) {
    line("pto.tsync");
    scope.event = value("pto.completed_event : !pto.event");
  } else if (random.oneIn(2)) {
    line("pto.barrier <PIPE_ALL>");
  }
}

Name ProgramWriter::getInteger() {
  Name integer =
      random.oneIn(2) ? scope.integers.back() : random.pick(scope.integers);
  return random.oneIn(4) ? arith("addi", integer, "%c1") : integer;
}

Name ProgramWriter::getSlot(unsigned count) {
  Name integer = getInteger();
  return arith(random.pick({"remsi", "remui"}), integer, constant(count));
}

Name ProgramWriter::getCondition() {
  switch (random.below(8)) {
  case 0:
    return "%p";
  case 1:
  case 2:
    return compare("eq", getSlot(2 + random.oneIn(3)), "%c0");
  case 3:
    return compare("sgt", getInteger(), "%c0");
  case 4:
    return compare("slt", arith("addi", getInteger(), "%c1"), "%n");
  case 5:
    return compare("sgt", "%m", "%c1");
  case 6: {
    Name bit =
        value("pto.load_scalar %bits[$0] : !pto.ptr<i32> -> i32", getInteger());
    return compare("ne", value("arith.index_cast $0 : i32 to index", bit),
                   "%c0");
  }
  default: {
    Name first = getCondition(), second = getCondition();
    return value("arith.$0 $1, $2 : i1", random.pick({"andi", "ori"}), first,
                 second);
  }
  }
}

Name ProgramWriter::getTile() {
  switch (random.below(8)) {
  case 0:
  case 1:
    return value("pto.multi_tile_get %ring[$0] : !pto.multi_tile_buf<!$1, "
                 "count=3> -> !$1",
                 getSlot(2 + random.oneIn(2)), space);
  case 2: {
    Name slot = getSlot(2),
         row = arith("muli", slot, random.pick({"%c4", "%c8"}));
    return value("pto.subview %big[$0, %c0] sizes [8, 8] : !pto.tile_buf<$1, "
                 "16x8xf32> -> !$1",
                 row, space);
  }
  case 3: {
    Name condition = getCondition();
    return value("arith.select $0, $1, $2 : !$3", condition, scope.tiles[0],
                 scope.tiles[1], space);
  }
  default:
    return random.pick(scope.tiles);
  }
}

Name ProgramWriter::getWindow() {
  Name row = getInteger();
  return window(random.pick({"%x_view", "%z_view"}), row);
}

void ProgramWriter::tileOp(const std::string &text) {
  if (sync == Sync::Sparse)
    return line(text);
  if (!usesTileSync) {
    scope.event = value(text + " wait($0) -> !pto.event", scope.event);
    return;
  }
  line(text);
  line("pto.tsync");
}

void ProgramWriter::writeRegisterOps() {
  auto getPointer = [&] {
    return value("pto.tile_buf_addr $0 : !vec -> !ub", getTile());
  };
  Name first = getPointer();
  if (random.oneIn(2)) {
    Name loaded = value("pto.vlds $0[%c0] : !ub -> !vreg", first),
         second = getPointer();
    return line("pto.vsts $0, $1[%c0] : !vreg, !ub",
                value("pto.vadd $0, $0 : !vreg, !vreg -> !vreg", loaded),
                second);
  }
  Name global = value("pto.addptr %z, $0 : !gm -> !gm",
                      arith("muli", getInteger(), "%c64"));
  if (random.oneIn(2))
    line("pto.copy_gm_to_ubuf $0, $1, %bytes : !gm, !ub, i64", global, first);
  else
    line("pto.copy_ubuf_to_gm $0, $1, %bytes : !ub, !gm, i64", first, global);
}

void ProgramWriter::writeVectorOp() {
  unsigned choice = random.below(sync == Sync::Sparse ? 10 : 8);
  if (choice == 8)
    return writeRegisterOps();
  Name tile = getTile();
  if (choice < 3)
    return tileOp("pto.tload ins(" + getWindow() + " : !window) outs(" + tile +
                  " : !vec)");
  if (choice < 5)
    return tileOp("pto.tstore ins(" + tile + " : !vec) outs(" + getWindow() +
                  " : !window)");
  if (choice == 5)
    return tileOp("pto.tadds ins(" + tile + ", %one : !vec, f32) outs(" + tile +
                  " : !vec)");
  Name other = getTile();
  if (choice < 8)
    return tileOp("pto.tadd ins(" + other + ", " + other +
                  " : !vec, !vec) outs(" + tile + " : !vec)");
  callsHelper = true;
  Name count = getInteger();
  line("func.call @helper($0, $1, $2, $3) : (!window, !vec, !vec, index) -> ()",
       getWindow(), tile, other, count);
}

void ProgramWriter::writeCubeOp() {
  auto getOperand = [&](const Name &which) {
    return value(
        "pto.multi_tile_get %$0[$1] : !pto.multi_tile_buf<!$0, count=2> -> !$0",
        which, getSlot(2));
  };
  unsigned choice = random.below(3);
  if (choice == 0) {
    Name tile = getTile();
    return tileOp("pto.tload ins(" + getWindow() + " : !window) outs(" + tile +
                  " : !" + space + ")");
  }
  if (choice == 1) {
    Name which = random.pick({"left", "right"}), tile = getTile();
    return tileOp("pto.tmov ins(" + tile + " : !" + space + ") outs(" +
                  getOperand(which) + " : !" + which + ")");
  }
  Name left = getOperand("left"), right = getOperand("right");
  tileOp("pto.tmatmul ins(" + left + ", " + right +
         " : !left, !right) outs(%acc : !acc)");
  if (random.oneIn(2))
    tileOp("pto.tstore ins(%acc : !acc) outs(" + getWindow() + " : !window)");
  else
    tileOp("pto.tmov ins(%acc : !acc) outs(" + getTile() + " : !" + space +
           ")");
}

void ProgramWriter::writeStrayEdge() {
  if (random.oneIn(4))
    return line(random.pick({"pto.barrier <PIPE_ALL>", "pto.tsync",
                             "pto.tsync " + scope.tiles[0] + " : !" + space}));
  Name other = work == Work::Cube ? "\"PIPE_MTE1\"" : "\"PIPE_V\"";
  Name pipes =
      random.oneIn(2) ? "\"PIPE_MTE2\", " + other : other + ", \"PIPE_MTE2\"";
  Name id = random.pick({"EVENT_ID0", "EVENT_ID1", "EVT_STRAY"});
  line("pto.set_flag[$0, \"$1\"]", pipes, id);
  line("pto.wait_flag[$0, \"$1\"]", pipes, id);
}

void ProgramWriter::writeBranch(unsigned depth) {
  bool hasEvent = !scope.event.empty();
  Name result = fresh(), condition = getCondition();
  line(hasEvent ? "$0 = scf.if $1 -> !pto.event {" : "scf.if $1 {", result,
       condition);
  for (bool isElse : {false, true}) {
    llvm::SaveAndRestore outer(scope);
    if (!isElse || random.oneIn(2))
      writeBlock(depth + 1);
    if (hasEvent)
      line("scf.yield $0 : !pto.event", scope.event);
    line(isElse ? "}" : "} else {");
  }
  scope.event = hasEvent ? result : "";
}

/// Carries an integer, and two tiles that trade places or an event.
void ProgramWriter::writeFor(unsigned depth) {
  Name result = fresh(), index = fresh(), counter = fresh(), a = fresh(),
       b = fresh();
  bool hasEvent = !scope.event.empty();
  Name type = hasEvent ? "!pto.event" : "!" + space;
  Name start = random.pick({"%c0", "%c0", "%c1"}),
       end = random.pick({"%n", "%n", "%m", "%c3"});
  Name step = random.pick({"%c1", "%c1", "%c2"}),
       initial = random.pick(scope.integers);
  line("$0:3 = scf.for $1 = $2 to $3 step $4 iter_args($5 = $6, " + a +
           " = $7, " + b + " = $8) -> (index, $9, $9) {",
       result, index, start, end, step, counter, initial,
       hasEvent ? scope.event : scope.tiles[0],
       hasEvent ? scope.event : scope.tiles[1], type);
  {
    llvm::SaveAndRestore outer(scope);
    bool usesCounter = random.oneIn(3);
    if (usesCounter)
      scope.integers.push_back(counter);
    scope.integers.push_back(index);
    if (hasEvent)
      scope.event = a;
    else if (random.oneIn(6))
      scope.tiles = {a, b};
    writeBlock(depth + 1);
    Name next = arith("addi", counter, "%c1");
    if (random.oneIn(2))
      next = arith("remui", next, "%c2");
    else if (usesCounter && random.oneIn(3))
      next = value("arith.select $0, $1, $2 : index", getCondition(), next,
                   counter);
    line("scf.yield $0, $1, $2 : index, $3, $3", next,
         hasEvent ? scope.event : b, a, type);
  }
  line("}");
  if (hasEvent)
    scope.event = result + "#1";
}

void ProgramWriter::writeWhile(unsigned depth) {
  llvm::SaveAndRestore outer(scope);
  Name tested = fresh(), index = fresh();
  line("scf.while ($0 = %c0) : (index) -> index {", tested);
  if (random.oneIn(3))
    writeBlock(depth + 2);
  line("scf.condition($0) $1 : index", compare("slt", tested, "%m"), tested);
  line("} do { ^bb0($0: index):", index);
  scope.integers.push_back(index);
  writeBlock(depth + 1);
  line("scf.yield $0 : index", arith("addi", index, "%c1"));
  line("}");
}

void ProgramWriter::writeBlock(unsigned depth) {
  for (unsigned count = 1 + random.below(4) + (depth == 0); count > 0;
       --count) {
    unsigned choice = random.below(depth == 0  ? 10
                                   : depth < 3 ? 20
                                               : 12) +
                      (depth == 0 ? 10 : 0);
    if (choice == 0 && sync == Sync::Sparse)
      writeStrayEdge();
    else if (choice < 14 &&
             (work == Work::Vector || (work == Work::Mixed && random.oneIn(2))))
      writeVectorOp();
    else if (choice < 14)
      writeCubeOp();
    else if (choice < (depth == 0 ? 15 : 17))
      writeBranch(depth);
    else if (choice < 19 || sync == Sync::Events)
      writeFor(depth);
    else
      writeWhile(depth);
  }
}

void ProgramWriter::writeHelper() {
  line("func.func private @helper(%w: !window, %a: !vec, %b: !vec, %count: "
       "index) {");
  constants();
  bool loops = random.oneIn(2);
  line(loops ? "scf.for %i = %c0 to %count step %c1 {" : "pto.vecscope {");
  line("pto.tload ins(%w : !window) outs(%a : !vec)");
  line("pto.tadd ins(%a, %b : !vec, !vec) outs(%b : !vec)");
  line("}");
  endFunction();
}

RandomProgram ProgramWriter::write() {
  beginKernel(random.oneIn(4) ? "%width" : "%c8");
  allocate();
  writeBlock(0);
  for (auto [row, tile] : llvm::enumerate(scope.tiles))
    if (space == "vec" && random.oneIn(2))
      tileOp("pto.tstore ins(" + tile + " : !vec) outs(" +
             window("%z_view", constant(12 + row)) + " : !window)");
  endFunction();
  if (callsHelper)
    writeHelper();
  // With loads alone, a program counts as vector code.
  bool isCubeCode = llvm::any_of(lines, [](llvm::StringRef line) {
    return line.contains("pto.tmov") || line.contains("pto.tmatmul");
  });
  return {lines, work == Work::Vector || (work == Work::Cube && isCubeCode)};
}

RandomProgram writeRandomProgram(Random &random, Sync sync) {
  return ProgramWriter(random, sync).write();
}

} // namespace mlir::pto::test
