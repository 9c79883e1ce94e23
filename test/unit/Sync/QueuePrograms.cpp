//===- QueuePrograms.cpp - Writes random kernels with queues --------------===//

#include "QueuePrograms.h"

#include "QueuePlan.h"

namespace mlir::pto::test {

using Plan = QueuePlan;
using Stage = Plan::Stage;

static constexpr const char *kParameters =
    "%slots: !p32, %a: !p16, %y: !p32, %scratch: !p16, %bits: !pto.ptr<i32>, "
    "%n: index, %m: index, %p: i1";

namespace {

/// Writes the code of one core.
class CoreWriter {
public:
  CoreWriter(Writer &out, const Plan &plan, QueueLayout layout, bool isVector)
      : out(out), plan(plan), layout(layout), isVector(isVector),
        core(isVector ? plan.vector : plan.cube) {}

  void write();

private:
  /// The rows of a tile that this core works on.
  enum class Part { Whole, OwnHalf, OtherHalf, FirstHalf };

  Name number(int64_t value) {
    return out.value("arith.constant $0 : index", value);
  }
  Name plus(const Name &a, int64_t b) {
    return b ? out.arith("addi", a, number(b)) : a;
  }
  Name both(const Name &a, const Name &b) {
    return a.empty()   ? b
           : b.empty() ? a
                       : out.value("arith.andi $0, $1 : i1", a, b);
  }
  Name toIndex(const Name &value, const char *type = "i64") {
    return out.value("arith.index_cast $0 : $1 to index", value, type);
  }
  Name loadBits(const Name &at);
  Name window(const Name &array, unsigned plane, const Name &step, Part part);
  Part getPart(const Plan::Queue &queue) const;
  /// The suffix of the vector tiles, and of their types, that suit `queue`.
  static Name getRows(const Plan::Queue &queue) {
    return queue.isSplit ? "half" : "whole";
  }
  void apply(const Name &op, const Name &in, const Name &inType,
             const Name &result, const Name &resultType) {
    out.line("pto.$0 ins($1 : $2) outs($3 : $4)", op, in, inType, result,
             resultType);
  }
  void multiply(const Name &tile, bool accumulates);

  void open(unsigned index);
  void allocate();
  Name getAttributes(const Plan::Queue &queue) const;
  Name getScratchWindow(unsigned index, const Name &step, Part part);
  void produce(unsigned index, const Name &step);
  void consume(unsigned index, const Name &step);
  void consumeOnVector(unsigned index, const Name &step, const Name &tile);
  void free(unsigned index);

  Name getCondition(Plan::Filter filter, const Name &step);
  Name getCount();
  void writeStage(const Stage &stage, const Name &step);
  void writeTime(const Name &time, int64_t offset,
                 llvm::function_ref<Name(int64_t, const Name &)> getGuard);
  void writeLoop(const Name &start, const Name &end,
                 llvm::function_ref<void(const Name &)> body);
  void writeRound();

  Writer &out;
  const Plan &plan;
  QueueLayout layout;
  bool isVector;
  const Plan::Core &core;
  Name round, subblock;
};

} // namespace

//===----------------------------------------------------------------------===//
// Data
//===----------------------------------------------------------------------===//

Name CoreWriter::loadBits(const Name &at) {
  Name inRange = out.arith("remui", at, number(QueueLayout::kNumBits));
  return toIndex(
      out.value("pto.load_scalar %bits[$0] : !pto.ptr<i32> -> i32", inRange),
      "i32");
}

/// A plane has a row of tiles for each step, and a column for each round.
Name CoreWriter::window(const Name &array, unsigned plane, const Name &step,
                        Part part) {
  unsigned bits = array == "%y" ? 32 : 16;
  Name size = number(layout.size), half = number(layout.size / 2);
  Name width = number(QueueLayout::kRounds * layout.size);
  Name view = out.value(
      "pto.make_tensor_view $0, shape = [$1, $2], strides = [$2, $3] : !v$4",
      out.value("pto.addptr $0, $1 : !p$2 -> !p$2", array,
                number(plane * layout.getPlaneLength()), bits),
      number(QueueLayout::kSteps * layout.size), width, "%c1", bits);
  Name row = out.arith("muli", step, size);
  if (part == Part::OwnHalf || part == Part::OtherHalf) {
    Name which =
        part == Part::OwnHalf ? subblock : out.arith("subi", "%c1", subblock);
    row = out.arith("addi", row, out.arith("muli", which, half));
  }
  return out.value("pto.partition_view $0, offsets = [$1, $2], sizes = [$3, "
                   "$4] : !v$5 -> !w$5",
                   view, row, out.arith("muli", round, size),
                   part == Part::Whole ? size : half, size, bits);
}

CoreWriter::Part CoreWriter::getPart(const Plan::Queue &queue) const {
  if (!isVector || !queue.isSplit)
    return Part::Whole;
  return queue.ignoresSubblock ? Part::FirstHalf : Part::OwnHalf;
}

Name CoreWriter::getScratchWindow(unsigned index, const Name &step, Part part) {
  unsigned slots = plan.queues[index].scratchSlots;
  return window("%scratch", index,
                slots == QueueLayout::kSteps
                    ? step
                    : out.arith("remui", step, number(slots)),
                part);
}

void CoreWriter::multiply(const Name &tile, bool accumulates) {
  apply("tmov", tile, "!mat", "%left", "!left");
  if (accumulates)
    apply("tmatmul.acc", "%acc, %left, %right", "!acc, !left, !right", "%acc",
          "!acc");
  else
    apply("tmatmul", "%left, %right", "!left, !right", "%acc", "!acc");
}

void CoreWriter::allocate() {
  if (isVector) {
    out.line("%low = arith.constant -3.0 : f32");
    out.line("%high = arith.constant 3.0 : f32");
    for (const char *rows : {"half", "whole"}) {
      for (const char *tile : {"got", "sum", "wide"})
        out.line("%$0_$1 = pto.alloc_tile : !$1", tile, rows);
      for (const char *tile : {"narrow", "extra"})
        out.line("%$0_$1 = pto.alloc_tile : !$1_16", tile, rows);
      out.line("pto.texpands ins(%high : f32) outs(%sum_$0 : !$0)", rows);
    }
    return;
  }
  for (const char *tile : {"got", "loaded", "extra"})
    out.line("%$0 = pto.alloc_tile : !mat", tile);
  for (const char *tile : {"left", "right", "acc"})
    out.line("%$0 = pto.alloc_tile : !$0", tile);
  apply("tload", window("%a", 0, "%c0", Part::Whole), "!w16", "%loaded",
        "!mat");
  apply("tmov", "%loaded", "!mat", "%right", "!right");
}

//===----------------------------------------------------------------------===//
// Queues
//===----------------------------------------------------------------------===//

void CoreWriter::open(unsigned index) {
  const Plan::Queue &queue = plan.queues[index];
  unsigned slotSize = 4 * layout.size * layout.size;
  if (queue.toVector == isVector)
    out.line("%buffer$0 = pto.reserve_buffer {name = \"q$0\", size = $1, "
             "location = <$2>, auto = true} -> i32",
             index, queue.depth * slotSize, isVector ? "vec" : "mat");
  else
    out.line("%buffer$0 = pto.import_reserved_buffer {name = \"q$0\", "
             "peer_func = @$1} -> i32",
             index,
             plan.usesSections ? "kernel"
             : isVector        ? "cube"
                               : "vector");
  // The second of two that are opened together opens both.
  if (queue.isTwoWay && queue.id == index)
    return;
  Name slots = out.value("pto.addptr %slots, $0 : !p32 -> !p32",
                         number(index * 2 * slotSize));
  Name own = "%buffer" + std::to_string(index);
  Name other = queue.isTwoWay ? "%buffer" + std::to_string(queue.id) : "%none";
  unsigned mask = queue.isTwoWay ? 3 : queue.toVector ? 1 : 2;
  if (queue.hasHandle)
    out.line("%queue$0 = pto.initialize_l2g2l_pipe {dir_mask = $1, slot_size = "
             "$2, slot_num = $3} ($4 : !p32, $5 : i32) -> !pto.pipe",
             index, mask, slotSize, queue.depth, slots, own);
  else
    out.line("pto.$0_initialize_pipe {id = $1, dir_mask = $2, slot_size = $3} "
             "(gm_slot_buffer = $4 : !p32, c2v_consumer_buf = $5 : i32, "
             "v2c_consumer_buf = $6 : i32)",
             isVector ? "aiv" : "aic", queue.id, mask, slotSize, slots,
             queue.toVector ? own : other, queue.toVector ? other : own);
}

Name CoreWriter::getAttributes(const Plan::Queue &queue) const {
  return "{" +
         (queue.hasHandle ? "" : "id = " + std::to_string(queue.id) + ", ") +
         "split = " + std::to_string(queue.isSplit) + "}";
}

void CoreWriter::produce(unsigned index, const Name &step) {
  const Plan::Queue &queue = plan.queues[index];
  Name rows = getRows(queue);
  Name tile = isVector ? "%narrow_" + rows : "%acc";
  Name type = isVector ? "!" + rows + "_16" : "!acc";
  if (!queue.source) {
    apply("tload", window("%a", 0, step, getPart(queue)), "!w16",
          isVector ? tile : "%loaded", isVector ? type : "!mat");
    if (!isVector)
      multiply("%loaded", /*accumulates=*/false);
  } else if (isVector) {
    Name sum = "%sum_" + rows, wide = "!" + rows;
    apply("tmins", sum + ", %high", wide + ", f32", sum, wide);
    apply("tmaxs", sum + ", %low", wide + ", f32", sum, wide);
    apply("tcvt", sum, wide, tile, type);
  }

  auto store = [&] {
    bool isShared =
        isVector && !queue.isSplit && !plan.runsOnce && !queue.ignoresSubblock;
    out.when(isShared ? out.compare("eq", subblock, "%c0") : "", [&] {
      apply("tstore", tile, type, getScratchWindow(index, step, getPart(queue)),
            "!w16");
    });
  };
  if (queue.scratchSlots && !queue.storesLate)
    store();
  if (queue.hasHandle)
    out.line("pto.tpush($0, %queue$1 : $2, !pto.pipe) $3", tile, index, type,
             getAttributes(queue));
  else
    out.line("pto.tpush_to_$0($1 : $2) $3", isVector ? "aic" : "aiv", tile,
             type, getAttributes(queue));
  if (queue.scratchSlots && queue.storesLate)
    store();
}

void CoreWriter::consumeOnVector(unsigned index, const Name &step,
                                 const Name &tile) {
  const Plan::Queue &queue = plan.queues[index];
  Name rows = getRows(queue), type = "!" + rows, sum = "%sum_" + rows;
  Name extra = "%extra_" + rows, wide = "%wide_" + rows;
  apply("tneg", tile, type, sum, type);
  auto addExtra = [&] {
    apply("tcvt", extra, type + "_16", wide, type);
    apply("tadd", sum + ", " + wide, type + ", " + type, sum, type);
  };
  if (queue.scratchSlots)
    addExtra();
  if (queue.readsOtherHalf) {
    apply("tload", getScratchWindow(*queue.source, step, Part::OtherHalf),
          "!w16", extra, type + "_16");
    addExtra();
  }
  auto store = [&](unsigned plane) {
    apply("tstore", sum, type, window("%y", plane, step, getPart(queue)),
          "!w32");
  };
  if (queue.isSplit || plan.runsOnce || queue.ignoresSubblock)
    return store(2 * index);
  for (unsigned which : {0, 1})
    out.when(out.compare("eq", subblock, Writer::constant(which)),
             [&] { store(2 * index + which); });
}

void CoreWriter::consume(unsigned index, const Name &step) {
  const Plan::Queue &queue = plan.queues[index];
  Name rows = getRows(queue);
  Name tile = isVector ? "%got_" + rows : "%got";
  Name type = isVector ? "!" + rows : "!mat";
  auto load = [&] {
    apply("tload", getScratchWindow(index, step, getPart(queue)), "!w16",
          isVector ? "%extra_" + rows : "%extra",
          isVector ? type + "_16" : type);
  };
  if (queue.scratchSlots && queue.loadsEarly)
    load();
  if (queue.hasHandle)
    out.line("pto.tpop($0, %queue$1 : $2, !pto.pipe) $3", tile, index, type,
             getAttributes(queue));
  else
    tile = out.value("pto.tpop_from_$0 $1 -> $2", isVector ? "aic" : "aiv",
                     getAttributes(queue), type);
  if (queue.freesEarly)
    free(index);
  if (queue.scratchSlots && !queue.loadsEarly)
    load();
  if (isVector)
    return consumeOnVector(index, step, tile);
  multiply(tile, /*accumulates=*/false);
  if (queue.scratchSlots)
    multiply("%extra", /*accumulates=*/true);
  apply("tstore", "%acc", "!acc", window("%y", 2 * index, step, Part::Whole),
        "!w32");
}

void CoreWriter::free(unsigned index) {
  const Plan::Queue &queue = plan.queues[index];
  if (queue.hasHandle)
    out.line("pto.tfree(%queue$0 : !pto.pipe) $1", index, getAttributes(queue));
  else
    out.line("pto.tfree_from_$0 $1", isVector ? "aic" : "aiv",
             getAttributes(queue));
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

Name CoreWriter::getCondition(Plan::Filter filter, const Name &step) {
  switch (filter) {
  case Plan::Filter::All:
    return "";
  case Plan::Filter::IfP:
    return "%p";
  case Plan::Filter::Even:
    return out.compare("eq", out.arith("remui", step, "%c2"), "%c0");
  case Plan::Filter::NotThird:
    return out.compare("ne", out.arith("remsi", step, "%c3"), "%c2");
  case Plan::Filter::FirstThree:
    return out.compare("slt", step, "%c3");
  case Plan::Filter::IfBit:
    return out.compare("ne", loadBits(round), "%c0");
  case Plan::Filter::IfFirstCore:
    return out.compare("eq", subblock, "%c0");
  }
  llvm_unreachable("unknown filter");
}

Name CoreWriter::getCount() {
  switch (core.count) {
  case Plan::Count::N:
    return "%n";
  case Plan::Count::Five:
    return "%c5";
  case Plan::Count::HalfUp:
    return out.arith("ceildivsi", "%n", "%c2");
  case Plan::Count::HalfDown:
    return out.arith("divsi", "%n", "%c2");
  case Plan::Count::Triangle:
    return out.arith("addi", round, "%n");
  case Plan::Count::Loaded:
    return out.arith("muli", loadBits(plus(round, 4)), "%c3");
  case Plan::Count::AtMostSix:
    return out.arith("minsi", "%n", "%c6");
  }
  llvm_unreachable("unknown count");
}

void CoreWriter::writeStage(const Stage &stage, const Name &step) {
  auto body = [&] {
    if (stage.kind == Stage::Kind::Produce)
      produce(stage.queue, step);
    else if (stage.kind == Stage::Kind::Consume)
      consume(stage.queue, step);
    else if (!plan.queues[stage.queue].freesEarly)
      free(stage.queue);
  };
  if (!stage.isForked)
    return body();
  out.line("scf.if $0 {", out.compare("eq", step, "%c0"));
  body();
  out.line("} else {");
  body();
  out.line("}");
}

/// Writes the stages at `time + offset`. `getGuard` is given how far a stage's
/// step lies after `time`, and the step.
void CoreWriter::writeTime(
    const Name &time, int64_t offset,
    llvm::function_ref<Name(int64_t, const Name &)> getGuard) {
  for (llvm::ArrayRef<Stage> rest = core.stages; !rest.empty();) {
    llvm::ArrayRef<Stage> alike = rest.take_while([&](const Stage &stage) {
      return stage.lag == rest[0].lag && stage.filter == rest[0].filter;
    });
    rest = rest.drop_front(alike.size());
    int64_t ahead = offset - alike[0].lag;
    if (time.empty() && ahead < 0)
      continue;
    Name step = time.empty() ? number(ahead) : plus(time, ahead);
    Name guard = getGuard(ahead, step);
    out.when(both(guard, getCondition(alike[0].filter, step)), [&] {
      for (const Stage &stage : alike)
        writeStage(stage, step);
    });
  }
}

void CoreWriter::writeLoop(const Name &start, const Name &end,
                           llvm::function_ref<void(const Name &)> body) {
  Name i = out.fresh();
  if (core.counter == Plan::Counter::While) {
    Name next = out.fresh();
    out.line("$0 = scf.while ($1 = $2) : (index) -> index {", out.fresh(), next,
             start);
    out.line("scf.condition($0) $1 : index", out.compare("slt", next, end),
             next);
    out.line("} do {");
    out.line("^bb0($0: index):", i);
    body(i);
    out.line("scf.yield $0 : index", plus(i, 1));
  } else if (core.counter == Plan::Counter::Rows) {
    Name first = out.arith("muli", start, "%c16");
    out.line("scf.for $0 = $1 to $2 step %c16 {", i, first,
             out.arith("muli", end, "%c16"));
    body(out.arith("divsi", i, "%c16"));
  } else {
    out.line("scf.for $0 = $1 to $2 step %c1 {", i, start, end);
    body(i);
  }
  out.line("}");
}

void CoreWriter::writeRound() {
  int64_t first = INT32_MAX, last = 0;
  for (const Stage &stage : core.stages) {
    first = std::min<int64_t>(first, stage.lag);
    last = std::max<int64_t>(last, stage.lag);
  }
  if (core.stages.empty())
    return;
  Name count = plus(getCount(), core.extraSteps);
  auto isBelowCount = [&](const Name &step) {
    return out.compare("slt", step, count);
  };
  auto writeGuarded = [&](const Name &time) {
    writeTime(time, first, [&](int64_t ahead, const Name &step) {
      Name hasStarted = ahead ? out.compare("sge", step, "%c0") : "";
      return both(hasStarted, isBelowCount(step));
    });
  };
  if (core.shape == Plan::Shape::Guards)
    return writeLoop("%c0", plus(count, last - first), writeGuarded);

  if (core.shape == Plan::Shape::PrologueLoop)
    writeLoop("%c0", number(last - first), writeGuarded);
  else
    for (int64_t time = first; time < last; ++time)
      writeTime("", time, [&](int64_t, const Name &step) {
        return core.trustsCount ? "" : isBelowCount(step);
      });
  Name start = "%c0";
  if (core.shape == Plan::Shape::PrologueAndDrain) {
    Name end = plus(count, first - last);
    writeLoop(start, end, [&](const Name &time) {
      writeTime(time, last, [](int64_t, const Name &) { return Name(); });
    });
    start = out.arith("maxsi", end, "%c0");
  }
  writeLoop(start, count, [&](const Name &time) {
    writeTime(time, last, [&](int64_t ahead, const Name &step) {
      return ahead ? isBelowCount(step) : "";
    });
  });
}

void CoreWriter::write() {
  out.constants();
  out.line("%none = arith.constant 0 : i32");
  round = "%c0";
  if (isVector && !plan.runsOnce)
    subblock = toIndex(out.value("pto.get_subblock_idx"));
  for (unsigned index = 0; index < plan.queues.size(); ++index)
    open(index);
  allocate();
  if (plan.rounds == Plan::Rounds::One)
    return writeRound();
  Name start = "%c0", step = "%c1";
  if (plan.rounds == Plan::Rounds::ByBlock) {
    start = toIndex(out.value("pto.get_block_idx"));
    step = toIndex(out.value("pto.get_block_num"));
  }
  round = out.fresh();
  out.line("scf.for $0 = $1 to %m step $2 {", round, start, step);
  writeRound();
  out.line("}");
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

static void writeTypes(Writer &out, unsigned size) {
  for (const char *space : {"mat", "left", "right"})
    out.line("!$0 = !pto.tile_buf<$0, $1x$1xf16>", space, size);
  out.line("!acc = !pto.tile_buf<acc, $0x$0xf32>", size);
  for (auto [name, rows] : {std::pair("half", size / 2), {"whole", size}}) {
    out.line("!$0 = !pto.tile_buf<vec, $1x$2xf32>", name, rows, size);
    out.line("!$0_16 = !pto.tile_buf<vec, $1x$2xf16>", name, rows, size);
  }
  for (unsigned bits : {16, 32}) {
    out.line("!p$0 = !pto.ptr<f$0>", bits);
    out.line("!v$0 = !pto.tensor_view<?x?xf$0>", bits);
    out.line("!w$0 = !pto.partition_tensor_view<?x?xf$0>", bits);
  }
}

static Lines writeKernel(const Plan &plan, QueueLayout layout) {
  Writer out;
  writeTypes(out, layout.size);
  out.line("func.func @kernel($0) attributes {pto.entry} {", kParameters);
  if (!plan.usesSections) {
    for (const char *core : {"cube", "vector"})
      out.line("call @$0(%slots, %a, %y, %scratch, %bits, %n, %m, %p) : (!p32, "
               "!p16, !p32, !p16, !pto.ptr<i32>, index, index, i1) -> ()",
               core);
    out.endFunction();
  }
  for (bool isVector : {false, true}) {
    const char *core = isVector ? "vector" : "cube";
    if (plan.usesSections)
      out.line("pto.section.$0 {", core);
    else
      out.line("func.func @$0($1) attributes {pto.kernel_kind = "
               "#pto.kernel_kind<$0>} {",
               core, kParameters);
    CoreWriter(out, plan, layout, isVector).write();
    if (plan.usesSections)
      out.line("}");
    else
      out.endFunction();
  }
  if (plan.usesSections)
    out.endFunction();
  return out.lines;
}

Lines writeQueueProgram(Random &random, QueueLayout layout) {
  return writeKernel(makeQueuePlan(random), layout);
}

Lines writeFaultyQueueProgram(Random &random, QueueLayout layout) {
  Plan plan = makeQueuePlan(random);
  for (unsigned count = 1 + random.oneIn(5); count > 0; --count)
    plantSlip(plan, random);
  return writeKernel(plan, layout);
}

} // namespace mlir::pto::test
