//===- Writer.h - Writes random kernels as text ---------------------------===//

#ifndef PTO_TEST_UNIT_SYNC_WRITER_H
#define PTO_TEST_UNIT_SYNC_WRITER_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <random>
#include <string>
#include <vector>

namespace mlir::pto::test {

using Lines = std::vector<std::string>;
using Name = std::string;

/// The standard distributions differ between libraries; this does not.
class Random {
public:
  explicit Random(uint64_t seed) : engine(seed) {}

  unsigned below(size_t bound) { return engine() % bound; }
  bool oneIn(unsigned chances) { return below(chances) == 0; }
  template <typename T>
  T pick(const std::vector<T> &choices) {
    return choices[below(choices.size())];
  }
  Name pick(std::initializer_list<Name> choices) {
    return pick(std::vector(choices));
  }

private:
  std::mt19937_64 engine;
};

/// Every kernel has the same arguments:
///
///     @kernel(%x, %z: f32 arrays, %bits: i32 array, %n, %m, %width: index,
///             %p: i1, %byte: i8, %word: i32)
///
/// In a format, `$0` stands for the first value, since braces are taken.
class Writer {
public:
  static constexpr unsigned kMaxConstant = 16;

  Lines lines;

  template <typename... Values>
  void line(std::string format, const Values &...values) {
    std::vector<std::string> texts = {llvm::formatv("{0}", values).str()...};
    for (size_t at = 0; (at = format.find('$', at)) != std::string::npos;)
      format.replace(at, 2, texts[format[at + 1] - '0']);
    lines.push_back(format);
  }
  Name fresh() { return "%v" + std::to_string(numNames++); }
  template <typename... Values>
  Name value(const std::string &format, const Values &...values) {
    Name name = fresh();
    line(name + " = " + format, values...);
    return name;
  }

  static Name constant(unsigned value) { return "%c" + std::to_string(value); }
  Name arith(const Name &op, const Name &a, const Name &b) {
    return value("arith.$0 $1, $2 : index", op, a, b);
  }
  Name compare(const Name &predicate, const Name &a, const Name &b) {
    return value("arith.cmpi $0, $1, $2 : index", predicate, a, b);
  }
  /// Runs `body` under `condition`, or always if that is empty.
  void when(const Name &condition, llvm::function_ref<void()> body) {
    if (!condition.empty())
      line("scf.if $0 {", condition);
    body();
    if (!condition.empty())
      line("}");
  }
  /// The 8x8 window of `view` in the given row of tiles.
  Name window(const Name &view, const Name &tileRow) {
    return value("pto.partition_view $0, offsets = [$1, %c0], sizes = [%c8, "
                 "%c8] : !view -> !window",
                 view, arith("muli", tileRow, "%c8"));
  }

  void constants() {
    for (unsigned i = 0; i <= kMaxConstant; ++i)
      line("%c$0 = arith.constant $0 : index", i);
    line("%c64 = arith.constant 64 : index");
    line("%bytes = arith.constant 256 : i64");
    line("%one = arith.constant 1.0 : f32");
  }
  void beginKernel(const Name &rowLength) {
    for (const char *space : {"vec", "mat", "left", "right", "acc"})
      line("!$0 = !pto.tile_buf<$0, 8x8xf32>", space);
    line("!view = !pto.tensor_view<?x?xf32>");
    line("!window = !pto.partition_tensor_view<8x8xf32>");
    line("!gm = !pto.ptr<f32>");
    line("!ub = !pto.ptr<f32, ub>");
    line("!vreg = !pto.vreg<64xf32>");
    line("func.func @kernel(%x: !gm, %z: !gm, %bits: !pto.ptr<i32>, %n: index, "
         "%m: index, %width: index, %p: i1, %byte: i8, %word: i32) {");
    constants();
    line("%height = arith.constant 512 : index");
    for (const char *array : {"x", "z"})
      line("%$0_view = pto.make_tensor_view %$0, shape = [%height, $1], "
           "strides = [$1, %c1] : !view",
           array, rowLength);
  }
  void endFunction() {
    line("return");
    line("}");
  }

private:
  unsigned numNames = 0;
};

/// A hand-synchronized pipeline that is legal for all arguments.
Lines writePipeline(Random &random);

/// Moves, drops, guards or alters a flag op, or changes a tile. The result need
/// not be valid IR.
void mutate(Lines &lines, Random &random);

/// The ways to write a ring that loads `stages - 1` tiles ahead.
struct RingForm {
  enum class Slots { RemUI, RemSI, Mask, Counter, Rotation };
  enum class Prologue { Guards, Loop };
  enum class Drain { InMainLoop, Guards, Loop };

  unsigned stages;
  Slots slots;
  Prologue prologue;
  Drain drain;
  /// There are `ceil(%n / 16)` tiles instead of `%n`.
  bool countsRows;
};

std::vector<RingForm> getAllRingForms();
/// A legal ring. `random` picks among the spellings of the form.
Lines writeRing(const RingForm &form, Random &random);

/// Synchronization that is right or wrong by the exact meaning of integer ops
/// of all widths, in every kind of loop and branch.
Lines writeIntegerProgram(Random &random);

enum class Sync {
  /// At most a stray edge here and there.
  Sparse,
  /// Enough events and `tsync` ops to be legal.
  Events,
};

struct RandomProgram {
  Lines lines;
  /// It keeps to one kind of core, so `a2a3` and `a5` admit it.
  bool fitsHardware;
};

/// Data ops on aliased and rotating tiles, in random loops, branches and calls.
RandomProgram writeRandomProgram(Random &random, Sync sync);

} // namespace mlir::pto::test

#endif // PTO_TEST_UNIT_SYNC_WRITER_H
