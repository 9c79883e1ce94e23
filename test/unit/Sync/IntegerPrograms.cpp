//===- IntegerPrograms.cpp - Programs that turn on integer arithmetic -----===//

#include "Writer.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::pto::test {

namespace {

class IntegerWriter : Writer {
public:
  explicit IntegerWriter(Random &random) : random(random) {}

  Lines write();

private:
  /// 64 bits stand for `index`.
  struct Integer {
    Name name;
    unsigned bits;
  };

  static Name getType(unsigned bits) {
    return bits == 64 ? "index" : "i" + std::to_string(bits);
  }
  unsigned pickWidth() { return random.pick<unsigned>({8, 8, 16, 32, 32, 64}); }
  Integer number(int64_t number, unsigned bits) {
    return {value("arith.constant $0 : $1", llvm::SignExtend64(number, bits),
                  getType(bits)),
            bits};
  }
  Integer apply(const Name &op, const Integer &a, const Integer &b) {
    return {value("arith.$0 $1, $2 : $3", op, a.name, b.name, getType(a.bits)),
            a.bits};
  }
  Name test(const Name &predicate, const Integer &a, const Integer &b) {
    return value("arith.cmpi $0, $1, $2 : $3", predicate, a.name, b.name,
                 getType(a.bits));
  }
  Name pickPredicate() {
    return random.pick(
        {"eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"});
  }
  Integer getBoundary(unsigned bits);
  Integer resize(const Integer &a, unsigned bits, bool isUnsigned);
  Integer getLeaf(unsigned bits);
  Integer alter(const Integer &a);
  Integer getInteger(unsigned bits, unsigned depth);
  std::pair<Name, Name> getConditions();

  void flag(const Name &op) {
    line("pto.$0_flag[\"PIPE_MTE2\", \"PIPE_V\", \"EVENT_ID$1\"]", op, depth);
  }
  void load(const Name &tile) {
    line("pto.tload ins(%first : !window) outs($0 : !vec)", tile);
  }
  void compute(const Name &tile) {
    line("pto.tneg ins($0 : !vec) outs(%out : !vec)", tile);
  }
  void barrier() { line("pto.barrier <PIPE_ALL>"); }
  void writeGuardedBarrier();
  void writeGuardedFlag();
  void writeSlots();
  void writeViews();
  void writeAffineBranch();
  void writeFor();
  void writeIndexLoop();
  void writeBlock();

  Random &random;
  std::vector<Integer> scope;
  /// The values that may be an affine dimension.
  Lines dimensions = {"%m"};
  unsigned depth = 0;
};

} // namespace

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

IntegerWriter::Integer IntegerWriter::getBoundary(unsigned bits) {
  uint64_t base = random.oneIn(2)
                      ? 0
                      : uint64_t(1)
                            << (random.pick<unsigned>({bits, bits, 8, 9}) - 1);
  return number(base + random.below(6) - 2, bits);
}

IntegerWriter::Integer IntegerWriter::resize(const Integer &a, unsigned bits,
                                             bool isUnsigned) {
  if (a.bits == bits)
    return a;
  Name op = a.bits == 64 || bits == 64
                ? (isUnsigned ? "index_castui" : "index_cast")
            : bits < a.bits ? "trunci"
            : isUnsigned    ? "extui"
                            : "extsi";
  return {value("arith.$0 $1 : $2 to $3", op, a.name, getType(a.bits),
                getType(bits)),
          bits};
}

IntegerWriter::Integer IntegerWriter::getLeaf(unsigned bits) {
  Integer leaf = random.oneIn(2) ? scope.back() : random.pick(scope);
  return resize(leaf, bits, random.oneIn(2));
}

/// One op on `a`, mostly with a constant.
IntegerWriter::Integer IntegerWriter::alter(const Integer &a) {
  unsigned bits = a.bits;
  auto other = [&](int64_t constant) {
    return random.oneIn(8) ? getLeaf(bits) : number(constant, bits);
  };
  switch (random.below(10)) {
  case 9: {
    // As in a walk through tiles that turns round in every other band.
    Integer band = apply(
        "divsi", a, resize(random.pick(scope), bits, /*isUnsigned=*/false));
    return apply("remsi", band, number(2, bits));
  }
  case 0:
  case 1: {
    Integer b = other(1 + random.below(3));
    return apply(random.pick({"addi", "addi", "subi", "muli"}), a, b);
  }
  case 2: {
    Integer b = random.oneIn(4)
                    ? apply("ori", getBoundary(bits), number(2, bits))
                    : other(1 + random.below(5));
    return apply(random.pick({"divsi", "divui", "ceildivsi", "ceildivui",
                              "floordivsi", "remsi", "remui"}),
                 a, b);
  }
  case 3: {
    Integer b = other(random.pick<int64_t>({1, 3, 6, 127, 128, -4, 5}));
    return apply(random.pick({"andi", "ori", "xori"}), a, b);
  }
  case 4: {
    Integer b = number(random.oneIn(3) ? bits - 1 : 1 + random.below(4), bits);
    return apply(random.pick({"shli", "shrsi", "shrui"}), a, b);
  }
  case 5: {
    Integer b = getBoundary(bits);
    return apply(random.pick({"minsi", "maxsi", "minui", "maxui"}), a, b);
  }
  case 6:
    return bits == 64
               ? a
               : Integer{value("math.absi $0 : $1", a.name, getType(bits)),
                         bits};
  case 7: {
    unsigned through = pickWidth();
    Integer moved = resize(a, through, random.oneIn(2));
    return resize(moved, bits, random.oneIn(2));
  }
  default: {
    Integer tested = getLeaf(bits), bound = getBoundary(bits);
    Name condition = test(pickPredicate(), tested, bound);
    return {value("arith.select $0, $1, $2 : $3", condition,
                  getBoundary(bits).name, a.name, getType(bits)),
            bits};
  }
  }
}

IntegerWriter::Integer IntegerWriter::getInteger(unsigned bits,
                                                 unsigned depth) {
  return depth ? alter(getInteger(bits, depth - 1)) : getLeaf(bits);
}

/// Two conditions that a careless reader might take for one.
std::pair<Name, Name> IntegerWriter::getConditions() {
  unsigned bits = pickWidth();
  Integer a = getInteger(bits, random.below(3)), b = getBoundary(bits);
  Name predicate = pickPredicate(), first = test(predicate, a, b);
  switch (random.below(5)) {
  case 0: {
    unsigned other = pickWidth();
    bool isUnsigned = random.oneIn(2);
    Integer resized = resize(a, other, isUnsigned);
    return {first, test(predicate, resized, resize(b, other, isUnsigned))};
  }
  case 1: {
    Integer shift = number(1 + random.below(2), bits),
            shifted = apply("addi", a, shift);
    return {first, test(predicate, shifted, apply("addi", b, shift))};
  }
  case 2:
    return {first, test(predicate, alter(a), b)};
  case 3:
    return {first, test(pickPredicate(), a, b)};
  default: {
    auto isPositive = [&] {
      return value("arith.cmpf ogt, $0, %one : f32",
                   value("arith.sitofp $0 : i32 to f32", scope[2].name));
    };
    return {isPositive(), random.oneIn(4) ? first : isPositive()};
  }
  }
}

//===----------------------------------------------------------------------===//
// Statements
//===----------------------------------------------------------------------===//

void IntegerWriter::writeGuardedBarrier() {
  auto [works, orders] = getConditions();
  when(works, [&] {
    load("%tile");
    when(orders, [&] { barrier(); });
    compute("%tile");
    barrier();
  });
}

void IntegerWriter::writeGuardedFlag() {
  auto [sets, waits] = getConditions();
  when(sets, [&] { flag("set"); });
  when(waits, [&] { flag("wait"); });
}

void IntegerWriter::writeSlots() {
  unsigned bits = pickWidth(), count = 2 + random.below(2);
  Integer slot = getInteger(bits, random.below(2));
  Integer other =
      random.oneIn(4) ? getLeaf(bits) : apply("addi", slot, number(1, bits));
  bool isUnsigned = random.oneIn(2);
  auto getTile = [&](const Integer &index) {
    return value("pto.multi_tile_get %ring$0[$1] : !pto.multi_tile_buf<!vec, "
                 "count=$0> -> !vec",
                 count, resize(index, 64, isUnsigned).name);
  };
  load(getTile(slot));
  compute(getTile(other));
  barrier();
}

/// A matrix, and a view of the same array that may be flatter or wider.
void IntegerWriter::writeViews() {
  auto getWindow = [&](const Name &cols) {
    Name view = value("pto.make_tensor_view %x, shape = [%c64, $0], strides = "
                      "[%width, %c1] : !view",
                      cols);
    Name row = random.pick({"%c0", "%c8", "%c16"}),
         col = random.pick({"%c0", "%c0", "%width"});
    return value("pto.partition_view $0, offsets = [$1, $2], sizes = [%c8, "
                 "%c8] : !view -> !window",
                 view, row, col);
  };
  line("pto.tstore ins(%out : !vec) outs($0 : !window)", getWindow("%width"));
  Name cols = arith("muli", "%width", random.pick({"%c1", "%c2", "%c16"}));
  line("pto.tload ins($0 : !window) outs(%tile : !vec)", getWindow(cols));
  barrier();
}

void IntegerWriter::writeAffineBranch() {
  Name operand = random.pick(dimensions);
  unsigned bound = random.below(3);
  Name expr = random.pick(
      {"d0", "d0 mod 3", "d0 floordiv 2", "d0 ceildiv 2", "2 - d0"});
  bool isEquality = random.oneIn(2);
  line("affine.if affine_set<(d0) : ($0 - $1 $2 0)>($3) {", expr, bound,
       isEquality ? "==" : ">=", operand);
  flag("set");
  line("}");
  Name applied =
      value("affine.apply affine_map<(d0) -> ($0)>($1)", expr, operand);
  when(compare(random.oneIn(5) ? pickPredicate()
               : isEquality    ? "eq"
                               : "sge",
               applied, constant(bound)),
       [&] { flag("wait"); });
}

/// A few trips, anywhere in the range of the type, with two carried integers.
void IntegerWriter::writeFor() {
  unsigned bits = pickWidth(), carriedBits = pickWidth();
  Integer start = random.oneIn(2) ? getBoundary(bits) : getLeaf(bits);
  Integer end = random.oneIn(3)
                    ? apply("ori", start, number(3, bits))
                    : apply("addi", start, number(1 + random.below(4), bits));
  bool isUnsigned = random.oneIn(3);
  if (isUnsigned && bits == 32 && random.oneIn(2))
    std::tie(start, end) =
        std::pair{number(INT32_MAX - 1, bits), number(INT32_MIN + 2, bits)};
  Integer step = number(1 + random.oneIn(4), bits);
  Integer initial = random.oneIn(3) ? getBoundary(carriedBits)
                                    : number(0, carriedBits),
          one = number(1, carriedBits);
  Integer index = {fresh(), bits}, a = {fresh(), carriedBits},
          b = {fresh(), carriedBits};
  Name result = fresh();
  line("$0:2 = scf.for " + Name(isUnsigned ? "unsigned " : "") +
           "$1 = $2 to $3 step $4 iter_args($5, $6) -> ($7, $7) : $8 {",
       result, index.name, start.name, end.name, step.name,
       a.name + " = " + initial.name, b.name + " = " + one.name,
       getType(carriedBits), getType(bits));
  {
    llvm::SaveAndRestore outer(scope);
    llvm::SaveAndRestore deeper(depth, depth + 1);
    scope.insert(scope.end(), {b, index, random.oneIn(2) ? a : index});
    writeBlock();
    Integer next = random.oneIn(3)   ? alter(a)
                   : random.oneIn(2) ? apply("addi", a, one)
                                     : apply("subi", one, a);
    Name other = random.oneIn(2) ? a.name
                                 : value("arith.select $0, $1, $2 : $3",
                                         test("eq", index, start), initial.name,
                                         next.name, getType(carriedBits));
    line("scf.yield $0, $1 : $2, $2", next.name, other, getType(carriedBits));
  }
  line("}");
  if (random.oneIn(2))
    scope.push_back(
        {result + "#" + std::to_string(random.below(2)), carriedBits});
}

void IntegerWriter::writeIndexLoop() {
  llvm::SaveAndRestore outer(scope);
  llvm::SaveAndRestore outerDimensions(dimensions);
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Name index = fresh();
  switch (random.below(4)) {
  case 0:
    line("affine.for $0 = 0 to %m {", dimensions.emplace_back(index));
    break;
  case 1:
    line("affine.for $0 = max affine_map<()[s0] -> (s0 - 3, 1)>()[%m] to min "
         "affine_map<()[s0] -> (s0 + 2, 7)>()[%m] step 2 {",
         dimensions.emplace_back(index));
    break;
  case 2:
    line("scf.forall ($0) in (%m) {", index);
    break;
  default:
    scope.push_back({fresh(), 64});
    line("scf.forall ($0, $1) = (0, 1) to (2, %m) step (1, 2) {",
         scope.back().name, index);
  }
  scope.push_back({index, 64});
  writeBlock();
  line("}");
}

void IntegerWriter::writeBlock() {
  unsigned choice = random.below(depth == 0 ? 16 : depth == 1 ? 11 : 10);
  if (choice < 4)
    writeGuardedBarrier();
  else if (choice < 6)
    writeGuardedFlag();
  else if (choice < 8)
    writeSlots();
  else if (choice == 8)
    writeViews();
  else if (choice == 9)
    writeAffineBranch();
  else if (choice < 14)
    writeFor();
  else
    writeIndexLoop();
}

Lines IntegerWriter::write() {
  beginKernel("%width");
  line("%tile = pto.alloc_tile : !vec");
  line("%out = pto.alloc_tile : !vec");
  for (unsigned count : {2, 3})
    line("%ring$0 = pto.alloc_multi_tile : !pto.multi_tile_buf<!vec, count=$0>",
         count);
  line("%first = pto.partition_view %z_view, offsets = [%c0, %c0], sizes = "
       "[%c8, %c8] : !view -> !window");
  scope = {{"%byte", 8},
           {"%n", 64},
           {value("pto.load_scalar %bits[%c0] : !pto.ptr<i32> -> i32"), 32},
           {"%word", 32}};
  scope.push_back(random.pick(scope));
  writeBlock();
  if (random.oneIn(4))
    writeBlock();
  endFunction();
  return lines;
}

Lines writeIntegerProgram(Random &random) {
  return IntegerWriter(random).write();
}

} // namespace mlir::pto::test
