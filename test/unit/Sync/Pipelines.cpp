//===- Pipelines.cpp - Legal pipelines, and mutations of them -------------===//

#include "Writer.h"

#include "llvm/Support/Regex.h"

namespace mlir::pto::test {
namespace {

/// Loads into one of `numSlots` buffers, `lookAhead` trips before the use.
class PipelineWriter : Writer {
public:
  explicit PipelineWriter(Random &random) : random(random) {}

  Lines write();

private:
  enum class Work { Tiles, Registers, Cube };
  enum class Loop { Plain, Strided, Persistent, While };
  enum class Slots { Ring, Subview, Branches, NamedBranches };
  struct Slot {
    Name input, output, id;
  };

  void allocate();
  void flag(const Name &op, const Name &src, const Name &dst, const Name &id);
  void withSlot(const Name &slot, llvm::function_ref<void(const Slot &)> body);
  Name getSlot(const Name &trip, const Name &toggle, unsigned ahead);
  Name getId(unsigned slot) const;
  Name getIndex(const Name &index, unsigned ahead);
  Name getRow(const Name &index) {
    return outerRow.empty() ? index : arith("addi", outerRow, index);
  }
  void load(const Name &index, const Name &trip, const Name &toggle,
            unsigned ahead);
  void use(const Name &index, const Name &trip, const Name &toggle);
  void compute(const Slot &slot);
  Name writeBody(const Name &index, const Name &toggle);
  Name writeLoop(const Name &toggle);
  void touchFreeFlags(const Name &op);

  Random &random;
  Work work = Work(random.below(3));
  Loop loop = Loop(random.below(4));
  Slots slots = Slots(random.below(4));
  unsigned numSlots = 1 + random.below(3);
  unsigned lookAhead = random.below(numSlots);
  bool isNested = random.oneIn(3);
  /// The slot is a loop argument, and runs on from one inner loop to the next.
  bool toggles = random.oneIn(3);
  /// The first trips do not wait for a free slot, and the last do not free it.
  bool guardsEnds = random.oneIn(3);
  bool isInPlace = random.oneIn(3);
  bool usesCall = random.oneIn(4);
  bool computeIsOptional = random.oneIn(5);
  Name remainder = random.pick({"remsi", "remui"});

  Name space = work == Work::Cube ? "mat" : "vec";
  Name user = work == Work::Cube ? "MTE1" : "V";
  Name sink = work == Work::Cube ? "M" : "MTE3";
  Name outputSpace = work == Work::Cube ? "left" : "vec";
  Name start = "%c0", step = "%c1", outerRow;
};

} // namespace

void PipelineWriter::allocate() {
  for (const auto &[name, where] :
       {std::pair("in", space), std::pair("out", outputSpace)}) {
    if (slots == Slots::Ring)
      line("%$0 = pto.alloc_multi_tile : !pto.multi_tile_buf<!$1, count=3>",
           name, where);
    else if (slots == Slots::Subview)
      line("%$0 = pto.alloc_tile : !pto.tile_buf<$1, 24x8xf32>", name, where);
    else
      for (unsigned slot = 0; slot < numSlots; ++slot)
        line("%$0$1 = pto.alloc_tile : !$2", name, slot, where);
  }
  if (work != Work::Cube)
    return;
  line("%right = pto.alloc_tile : !right");
  line("%acc = pto.alloc_tile : !acc");
  line("pto.tload ins($0 : !window) outs(%right : !right)",
       window("%z_view", "%c0"));
  flag("set", "MTE2", "M", getId(0));
  flag("wait", "MTE2", "M", getId(0));
}

void PipelineWriter::flag(const Name &op, const Name &src, const Name &dst,
                          const Name &id) {
  line("pto.$0_flag[\"PIPE_$1\", \"PIPE_$2\", $3]", op, src, dst, id);
}

Name PipelineWriter::getId(unsigned slot) const {
  return (slots == Slots::NamedBranches ? "\"SLOT_" : "\"EVENT_ID") +
         std::to_string(slot) + "\"";
}

void PipelineWriter::withSlot(const Name &slot,
                              llvm::function_ref<void(const Slot &)> body) {
  auto get = [&](const char *buffer, const Name &where) {
    if (slots == Slots::Ring)
      return value("pto.multi_tile_get $0[$1] : !pto.multi_tile_buf<!$2, "
                   "count=3> -> !$2",
                   buffer, slot, where);
    return value("pto.subview $0[$1, %c0] sizes [8, 8] : !pto.tile_buf<$2, "
                 "24x8xf32> -> !$2",
                 buffer, arith("muli", slot, "%c8"), where);
  };
  if (slots == Slots::Ring || slots == Slots::Subview)
    return body({get("%in", space), get("%out", outputSpace), slot});
  for (unsigned number = 0; number < numSlots; ++number)
    when(compare("eq", slot, constant(number)), [&] {
      body({"%in" + std::to_string(number), "%out" + std::to_string(number),
            getId(number)});
    });
}

Name PipelineWriter::getSlot(const Name &trip, const Name &toggle,
                             unsigned ahead) {
  if (toggles && ahead == 0)
    return toggle;
  return arith(remainder,
               arith("addi", toggles ? toggle : trip, constant(ahead)),
               constant(numSlots));
}

Name PipelineWriter::getIndex(const Name &index, unsigned ahead) {
  return ahead ? arith("addi", index, arith("muli", step, constant(ahead)))
               : index;
}

void PipelineWriter::load(const Name &index, const Name &trip,
                          const Name &toggle, unsigned ahead) {
  Name target = getIndex(index, ahead), slot = getSlot(trip, toggle, ahead);
  Name isReused =
      compare("sge", arith("addi", trip, constant(ahead)), constant(numSlots));
  when(lookAhead ? compare("slt", target, "%n") : "", [&] {
    withSlot(slot, [&](const Slot &slot) {
      Name source = window("%x_view", getRow(target));
      when(guardsEnds ? isReused : "",
           [&] { flag("wait", user, "MTE2", slot.id); });
      line("pto.tload ins($0 : !window) outs($1 : !$2)", source, slot.input,
           space);
      flag("set", "MTE2", user, slot.id);
    });
  });
}

void PipelineWriter::compute(const Slot &slot) {
  if (work == Work::Cube)
    return line("pto.tmov ins($0 : !mat) outs($1 : !left)", slot.input,
                slot.output);
  if (usesCall)
    return line("func.call @twice($0, $1) : (!vec, !vec) -> ()", slot.input,
                slot.output);
  if (work == Work::Tiles)
    return line("pto.tadd ins($0, $0 : !vec, !vec) outs($1 : !vec)", slot.input,
                slot.output);
  Name from = value("pto.tile_buf_addr $0 : !vec -> !ub", slot.input);
  Name to = value("pto.tile_buf_addr $0 : !vec -> !ub", slot.output);
  line("pto.vsts $0, $1[%c0] : !vreg, !ub",
       value("pto.vlds $0[%c0] : !ub -> !vreg", from), to);
}

void PipelineWriter::use(const Name &index, const Name &trip,
                         const Name &toggle) {
  Name isReused = compare("slt", getIndex(index, numSlots), "%n");
  withSlot(getSlot(trip, toggle, 0), [&](const Slot &slot) {
    Name target = window(isInPlace ? "%x_view" : "%z_view", getRow(index));
    Name wanted = computeIsOptional ? "%p" : "";
    flag("wait", "MTE2", user, slot.id);
    flag("wait", sink, user, slot.id);
    when(wanted, [&] { compute(slot); });
    when(guardsEnds ? isReused : "",
         [&] { flag("set", user, "MTE2", slot.id); });
    flag("set", user, sink, slot.id);
    flag("wait", user, sink, slot.id);
    when(wanted, [&] {
      if (work == Work::Cube)
        line("pto.tmatmul ins($0, %right : !left, !right) outs(%acc : !acc)",
             slot.output);
      else
        line("pto.tstore ins($0 : !vec) outs($1 : !window)", slot.output,
             target);
    });
    flag("set", sink, user, slot.id);
  });
}

/// Returns the toggle for the next trip.
Name PipelineWriter::writeBody(const Name &index, const Name &toggle) {
  Name trip = arith("divsi", arith("subi", index, start), step);
  load(index, trip, toggle, lookAhead);
  use(index, trip, toggle);
  if (numSlots == 2 && random.oneIn(2))
    return arith(random.pick({"subi", "xori"}), "%c1", toggle);
  Name next = arith("addi", toggle, "%c1");
  if (random.oneIn(2))
    return arith(remainder, next, constant(numSlots));
  return value("arith.select $0, %c0, $1 : index",
               compare("eq", next, constant(numSlots)), next);
}

Name PipelineWriter::writeLoop(const Name &toggle) {
  for (unsigned ahead = 0; ahead < lookAhead; ++ahead)
    load(start, "%c0", toggle, ahead);
  Name result = fresh(), index = fresh(), carried = fresh();
  if (loop == Loop::While) {
    Name tested = fresh(), passed = fresh();
    line("$0:2 = scf.while ($1 = $2, $3 = $4) : (index, index) -> (index, "
         "index) {",
         result, passed, toggle, tested, start);
    line("scf.condition($0) $1, $2 : index, index",
         compare("slt", tested, "%n"), passed, tested);
    line("} do { ^bb0($0: index, $1: index):", carried, index);
    Name next = writeBody(index, carried);
    line("scf.yield $0, $1 : index, index", next, getIndex(index, 1));
  } else {
    line("$0 = scf.for $1 = $2 to %n step $3 iter_args($4 = $5) -> index {",
         result, index, start, step, carried, toggle);
    line("scf.yield $0 : index", writeBody(index, carried));
  }
  line("}");
  return result + "#0";
}

void PipelineWriter::touchFreeFlags(const Name &op) {
  for (unsigned slot = 0; slot < numSlots; ++slot) {
    if (!guardsEnds)
      flag(op, user, "MTE2", getId(slot));
    flag(op, sink, user, getId(slot));
  }
}

Lines PipelineWriter::write() {
  beginKernel(random.oneIn(3) ? "%width" : "%c8");
  if (loop == Loop::Strided) {
    start = "%c1";
    step = "%c2";
  } else if (loop == Loop::Persistent) {
    start =
        value("arith.index_cast $0 : i64 to index", value("pto.get_block_idx"));
    step =
        value("arith.index_cast $0 : i64 to index", value("pto.get_block_num"));
  }
  allocate();
  touchFreeFlags("set");
  when(random.oneIn(4) ? compare("sgt", "%n", "%c0") : "", [&] {
    if (!isNested)
      return (void)writeLoop("%c0");
    line("%last = scf.for %outer = %c0 to %m step %c1 iter_args(%toggle = %c0) "
         "-> index {");
    outerRow = arith("muli", "%outer", "%n");
    Name next = writeLoop("%toggle");
    if (guardsEnds) {
      flag("set", user, "MTE2", getId(5));
      flag("wait", user, "MTE2", getId(5));
    }
    line("scf.yield $0 : index", next);
    line("}");
  });
  touchFreeFlags("wait");
  endFunction();

  if (usesCall && work != Work::Cube) {
    line("func.func private @twice(%from: !vec, %to: !vec) {");
    line("pto.tadd ins(%from, %from : !vec, !vec) outs(%to : !vec)");
    endFunction();
  }
  return lines;
}

Lines writePipeline(Random &random) { return PipelineWriter(random).write(); }

//===----------------------------------------------------------------------===//
// Mutations
//===----------------------------------------------------------------------===//

static std::vector<size_t> findLines(const Lines &lines,
                                     llvm::StringRef pattern) {
  llvm::Regex regex(pattern);
  std::vector<size_t> found;
  for (auto [index, line] : llvm::enumerate(lines))
    if (regex.match(line))
      found.push_back(index);
  return found;
}

static void rewrite(Lines &lines, Random &random, llvm::StringRef pattern,
                    llvm::StringRef replacement) {
  if (std::vector<size_t> found = findLines(lines, pattern); !found.empty()) {
    std::string &line = lines[random.pick(found)];
    line = llvm::Regex(pattern).sub(replacement, line);
  }
}

void mutate(Lines &lines, Random &random) {
  std::vector<size_t> flags = findLines(lines, "^pto.*_flag");
  size_t index = random.pick(flags);
  std::string flag = lines[index];
  switch (random.below(9)) {
  case 0:
    lines.erase(lines.begin() + index);
    break;
  case 1:
  case 2:
    lines.erase(lines.begin() + index);
    lines.insert(lines.begin() +
                     std::min(index + random.below(13) - 6, lines.size()),
                 flag);
    break;
  case 3: {
    Lines conditions = {"%p"};
    for (size_t line : findLines(lines, "= arith.cmpi"))
      if (line < index)
        conditions.push_back(
            llvm::StringRef(lines[line]).split(' ').first.str());
    lines[index] = "scf.if " + random.pick(conditions) + " { " + flag + " }";
    break;
  }
  case 4: {
    // Every op of one pair of pipes, which leaves the flags balanced.
    llvm::StringRef pipes =
        llvm::StringRef(flag).split('[').second.rsplit(',').first;
    llvm::erase_if(lines,
                   [&](llvm::StringRef line) { return line.contains(pipes); });
    break;
  }
  case 5:
    lines[index] =
        llvm::Regex(", [^,]*]")
            .sub(", \"EVENT_ID" + std::to_string(random.below(3)) + "\"]",
                 flag);
    break;
  case 6:
    rewrite(lines, random, "(\\(%(in|out))[12]", "\\g<1>0");
    rewrite(lines, random, "(_get %[a-z]*|subview %[a-z]*)\\[%v[0-9]*",
            "\\1[%c0");
    break;
  case 7:
    rewrite(lines, random, "cmpi (slt|sge|sgt)",
            "cmpi " + random.pick({"sle", "sgt", "ne"}));
    break;
  case 8:
    rewrite(lines, random, "(_view, offsets = .)%v[0-9]*",
            "\\1" + random.pick({"%c0", "%c16"}));
    break;
  }
}

} // namespace mlir::pto::test
