//===- Rings.cpp - Rings of buffers, in the forms that people write -------===//

#include "Writer.h"

namespace mlir::pto::test {

namespace {

class RingWriter : Writer {
public:
  RingWriter(const RingForm &form, Random &random)
      : form(form), random(random) {}

  Lines write();

private:
  using Slots = RingForm::Slots;
  using Drain = RingForm::Drain;
  /// What a loop carries: nothing; the slots to read and to write; or the tiles
  /// and then their ids, starting with the one to read.
  using State = Lines;
  struct Slot {
    Name tile, id;
  };

  void flag(const Name &op, const Name &src, const Name &dst, const Name &id) {
    line("pto.$0_flag[\"PIPE_$1\", \"PIPE_$2\", $3]", op, src, dst, id);
  }
  Name add(const Name &a, unsigned b) {
    return b ? arith("addi", a, constant(b)) : a;
  }
  Name countTiles();
  Name getMinimum(const Name &a, const Name &b);
  Name getRemainder(const Name &index);
  Name increment(const Name &slot);
  Slot getRingSlot(const Name &id);
  Slot getSlot(const Name &index, const State &state, bool isWrite);
  State getFirstState();
  State advance(const State &state);
  State writeLoop(const Name &start, const Name &end, const State &first,
                  llvm::function_ref<void(const Name &, const State &)> body);
  void load(const Name &index, const Slot &slot);
  void use(const Name &index, const Slot &slot);
  void writePrologue();
  void writeDrain(const Name &steady, State state);
  void touchFreeFlags(const Name &op);

  RingForm form;
  Random &random;
  unsigned ahead = form.stages - 1;
  /// A view has as many rows as there are, so their number is not negative.
  bool statesExtent = random.oneIn(2);
  bool isInPlace = random.oneIn(3);
  /// The drain computes its slots instead of taking the main loop's.
  bool recomputes = form.slots == Slots::Counter && random.oneIn(2);
  Name ringType =
      "!pto.multi_tile_buf<!vec, count=" + std::to_string(form.stages) + ">";
  Name count;
};

} // namespace

Name RingWriter::countTiles() {
  if (!form.countsRows)
    return "%n";
  Name sign = statesExtent && random.oneIn(2) ? "ui" : "si";
  if (random.oneIn(2))
    return arith("ceildiv" + sign, "%n", "%c16");
  return arith("div" + sign, add("%n", 15), "%c16");
}

Name RingWriter::getMinimum(const Name &a, const Name &b) {
  if (random.oneIn(3))
    return value("arith.select $0, $1, $2 : index", compare("slt", a, b), a, b);
  return arith(statesExtent && random.oneIn(2) ? "minui" : "minsi", a, b);
}

Name RingWriter::getRemainder(const Name &index) {
  if (form.slots == Slots::Mask)
    return arith("andi", index, constant(form.stages - 1));
  return arith(form.slots == Slots::RemSI ? "remsi" : "remui", index,
               constant(form.stages));
}

Name RingWriter::increment(const Name &slot) {
  if (form.stages == 2 && random.oneIn(2))
    return arith(random.pick({"subi", "xori"}), "%c1", slot);
  Name next = add(slot, 1);
  if (random.oneIn(2))
    return arith(random.pick({"remsi", "remui"}), next, constant(form.stages));
  return value(
      "arith.select $0, %c0, $1 : index",
      compare(random.pick({"eq", "sge", "uge"}), next, constant(form.stages)),
      next);
}

RingWriter::Slot RingWriter::getRingSlot(const Name &id) {
  return {value("pto.multi_tile_get %ring[$0] : $1 -> !vec", id, ringType), id};
}

RingWriter::Slot RingWriter::getSlot(const Name &index, const State &state,
                                     bool isWrite) {
  if (state.empty())
    return getRingSlot(getRemainder(index));
  if (form.slots == Slots::Counter)
    return getRingSlot(state[isWrite]);
  unsigned place = isWrite ? ahead : 0;
  return {state[place], state[form.stages + place]};
}

RingWriter::State RingWriter::getFirstState() {
  if (form.slots == Slots::Counter)
    return {"%c0", constant(ahead)};
  State state;
  for (unsigned i = 0; form.slots == Slots::Rotation && i < 2 * form.stages;
       ++i)
    state.push_back(i < form.stages ? "%tile" + std::to_string(i)
                                    : constant(i - form.stages));
  return state;
}

RingWriter::State RingWriter::advance(const State &state) {
  State next = state;
  if (form.slots == Slots::Rotation) {
    auto ids = next.begin() + form.stages;
    std::rotate(next.begin(), next.begin() + 1, ids);
    std::rotate(ids, ids + 1, next.end());
  } else if (!state.empty()) {
    next[0] = increment(state[0]);
    next[1] = random.oneIn(2) ? state[0] : increment(state[1]);
  }
  return next;
}

RingWriter::State RingWriter::writeLoop(
    const Name &start, const Name &end, const State &first,
    llvm::function_ref<void(const Name &, const State &)> body) {
  Name index = fresh();
  State arguments, results;
  Lines bindings, types;
  for (const Name &initial : first) {
    bindings.push_back(arguments.emplace_back(fresh()) + " = " + initial);
    bool isTile = form.slots == Slots::Rotation && results.size() < form.stages;
    types.push_back(isTile ? "!vec" : "index");
    results.push_back(fresh());
  }
  if (first.empty())
    line("scf.for $0 = $1 to $2 step %c1 {", index, start, end);
  else
    line("$0 = scf.for $1 = $2 to $3 step %c1 iter_args($4) -> ($5) {",
         llvm::join(results, ", "), index, start, end,
         llvm::join(bindings, ", "), llvm::join(types, ", "));
  body(index, arguments);
  if (!first.empty())
    line("scf.yield $0 : $1", llvm::join(advance(arguments), ", "),
         llvm::join(types, ", "));
  line("}");
  return results;
}

void RingWriter::load(const Name &index, const Slot &slot) {
  Name source = window("%from", index);
  flag("wait", "V", "MTE2", slot.id);
  line("pto.tload ins($0 : !window) outs($1 : !vec)", source, slot.tile);
  flag("set", "MTE2", "V", slot.id);
}

void RingWriter::use(const Name &index, const Slot &slot) {
  Name target = window(isInPlace ? "%from" : "%z_view", index);
  flag("wait", "MTE2", "V", slot.id);
  flag("wait", "MTE3", "V", "%c0");
  line("pto.tneg ins($0 : !vec) outs(%out : !vec)", slot.tile);
  flag("set", "V", "MTE2", slot.id);
  flag("set", "V", "MTE3", "%c0");
  flag("wait", "V", "MTE3", "%c0");
  line("pto.tstore ins(%out : !vec) outs($0 : !window)", target);
  flag("set", "MTE3", "V", "%c0");
}

void RingWriter::writePrologue() {
  if (form.prologue == RingForm::Prologue::Loop) {
    writeLoop("%c0", getMinimum(count, constant(ahead)), getFirstState(),
              [&](const Name &index, const State &state) {
                load(index, state.empty() && random.oneIn(2)
                                ? getRingSlot(index)
                                : getSlot(index, state, /*isWrite=*/false));
              });
    return;
  }
  for (unsigned i = 0; i < ahead; ++i)
    when(compare("sgt", count, constant(i)), [&] {
      load(constant(i), form.slots == Slots::Rotation
                            ? Slot{getFirstState()[i], constant(i)}
                            : getRingSlot(constant(i)));
    });
}

void RingWriter::writeDrain(const Name &steady, State state) {
  if (recomputes) {
    form.slots = Slots::RemUI;
    state.clear();
  }
  auto useNext = [&](const Name &index, const State &now) {
    use(index, getSlot(index, now, /*isWrite=*/false));
  };
  if (form.drain == Drain::Loop) {
    writeLoop(steady, count, state, useNext);
    return;
  }
  bool countsBack = state.empty() && random.oneIn(2),
       testsIndex = random.oneIn(2);
  for (unsigned i = 0; i < ahead; ++i, state = advance(state)) {
    Name index =
        countsBack ? arith("subi", count, constant(ahead - i)) : add(steady, i);
    when(!testsIndex
             ? compare("sgt", count, constant(countsBack ? ahead - i - 1 : i))
         : countsBack ? compare("sge", index, "%c0")
                      : compare("slt", index, count),
         [&] { useNext(index, state); });
  }
}

void RingWriter::touchFreeFlags(const Name &op) {
  flag(op, "MTE3", "V", "%c0");
  for (unsigned slot = 0; slot < form.stages; ++slot)
    flag(op, "V", "MTE2", constant(slot));
}

Lines RingWriter::write() {
  beginKernel("%c8");
  line("%from = pto.make_tensor_view %x, shape = [$0, %c8], strides = [%c8, "
       "%c1] : !view",
       !statesExtent     ? "%height"
       : form.countsRows ? "%n"
                         : arith("muli", "%n", "%c8"));
  count = countTiles();
  line("%out = pto.alloc_tile : !vec");
  line("%ring = pto.alloc_multi_tile : $0", ringType);
  for (unsigned i = 0; i < form.stages; ++i)
    line("%tile$0 = pto.alloc_tile : !vec", i);
  touchFreeFlags("set");
  writePrologue();

  bool drainsInside = form.drain == Drain::InMainLoop;
  Name end = drainsInside ? count
             : random.oneIn(2)
                 ? arith("subi", count, getMinimum(count, constant(ahead)))
                 : arith("maxsi", arith("subi", count, constant(ahead)), "%c0");
  State last = writeLoop(
      "%c0", end, getFirstState(), [&](const Name &index, const State &state) {
        Name next = add(index, ahead);
        when(drainsInside ? compare("slt", next, count) : "",
             [&] { load(next, getSlot(next, state, /*isWrite=*/true)); });
        use(index, getSlot(index, state, /*isWrite=*/false));
      });
  if (!drainsInside)
    writeDrain(end, last);
  touchFreeFlags("wait");
  endFunction();
  return lines;
}

std::vector<RingForm> getAllRingForms() {
  using enum RingForm::Slots;
  std::vector<RingForm> forms;
  for (unsigned stages : {2, 3, 4})
    for (RingForm::Slots slots : {RemUI, RemSI, Mask, Counter, Rotation})
      for (int prologue : {0, 1})
        for (int drain : {0, 1, 2})
          for (bool countsRows : {false, true})
            if (slots != Mask || stages != 3)
              forms.push_back({stages, slots, RingForm::Prologue(prologue),
                               RingForm::Drain(drain), countsRows});
  return forms;
}

Lines writeRing(const RingForm &form, Random &random) {
  return RingWriter(form, random).write();
}

} // namespace mlir::pto::test
