//===- Buffers.cpp - How the buffers of a launch overlap ------------------===//

#include "Device/Buffers.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace mlir::pto;

std::vector<Buffer> mlir::pto::joinOverlapping(ArrayRef<Buffer> buffers) {
  std::vector<Buffer> joined = buffers;
  SmallVector<Buffer *> order;
  for (Buffer &buffer : joined)
    if (buffer.size != 0)
      order.push_back(&buffer);
  sort(order, [](Buffer *a, Buffer *b) { return getBegin(*a) < getBegin(*b); });

  for (ArrayRef<Buffer *> rest = order; !rest.empty();) {
    Buffer first = *rest.front();
    uintptr_t end = getEnd(first);
    size_t count = 1;
    for (; count < rest.size() && getBegin(*rest[count]) < end; ++count)
      end = std::max(end, getEnd(*rest[count]));
    for (Buffer *buffer : rest.take_front(count))
      *buffer = {first.data, end - getBegin(first),
                 getBegin(*buffer) - getBegin(first) + buffer->offset};
    rest = rest.drop_front(count);
  }
  return joined;
}

std::string mlir::pto::describeAddress(ArrayRef<Buffer> buffers,
                                       uintptr_t address) {
  for (auto [index, buffer] : enumerate(buffers))
    if (address - getBegin(buffer) < buffer.size)
      return formatv("byte {0} of argument {1}", address - getBegin(buffer),
                     index);
  return "memory outside the arguments";
}

std::string ReadOnlyBytes::describeWrite() const {
  return formatv("writes an array that is both argument {0} and argument {1}, "
                 "but argument {2} is marked llvm.noalias",
                 std::min(noAliasArgument, otherArgument),
                 std::max(noAliasArgument, otherArgument), noAliasArgument);
}

std::vector<ReadOnlyBytes>
mlir::pto::findReadOnlyBytes(ArrayRef<Buffer> buffers,
                             function_ref<bool(size_t)> isNoAlias) {
  std::vector<ReadOnlyBytes> found;
  for (auto [index, buffer] : enumerate(buffers)) {
    if (!isNoAlias(index))
      continue;
    for (auto [otherIndex, other] : enumerate(buffers)) {
      uintptr_t begin = std::max(getBegin(buffer), getBegin(other));
      uintptr_t end = std::min(getEnd(buffer), getEnd(other));
      if (otherIndex != index && begin < end)
        found.push_back({begin, end, index, otherIndex});
    }
  }
  return found;
}
