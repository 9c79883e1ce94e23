//===- Arrays.cpp - The checks of a block's accesses to GM ----------------===//

#include "Arrays.h"

#include "Interpreter.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>
#include <sys/mman.h>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

using llvm::formatv;

std::unique_ptr<PrivateCopy> PrivateCopy::create(const uint8_t *original,
                                                 int64_t size) {
  void *data = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED)
    return nullptr;
  return std::make_unique<PrivateCopy>(original, static_cast<uint8_t *>(data),
                                       size);
}

PrivateCopy::~PrivateCopy() { munmap(data, size); }

void PrivateCopy::fetch(ByteRange range) {
  constexpr int64_t kPageBytes = 4096;
  for (int64_t at = range.begin / kPageBytes * kPageBytes; at < range.end;
       at += kPageBytes)
    if (pages.insert(at).second)
      std::memcpy(data + at, original + at, std::min(kPageBytes, size - at));
}

Pointer Interpreter::getArgumentPointer(BlockArgument parameter) {
  const Buffer &buffer = arrays.joined[parameter.getArgNumber()];
  auto same = llvm::find_if(block.memories, [&](const Memory &memory) {
    return buffer.size != 0 && memory.size != 0 && memory.data == buffer.data;
  });
  Memory &memory =
      same != block.memories.end()
          ? *same
          : block.memories.emplace_back(
                Memory{Memory::Kind::Array,
                       formatv("argument {0}", parameter.getArgNumber()),
                       parameter.getLoc(), static_cast<uint8_t *>(buffer.data),
                       int64_t(buffer.size)});
  memory.hostAddress = getBegin(buffer);
  memory.log = arrays.checksRaces ? &block.log : nullptr;
  // No op reads the memref of the signal area.
  auto type = dyn_cast<PtrType>(parameter.getType());
  return {&memory, Patch::advance(0, buffer.offset, 8),
          type ? getElementBits(type.getElementType()) : 64};
}

LogicalResult Interpreter::checkView(Operation *op, const View &view) {
  std::optional<ByteRange> bounds = view.getBounds();
  const Memory &array = *view.base.memory;
  if (!bounds || (bounds->begin >= 0 && bounds->end <= array.size))
    return success();
  auto shape = llvm::map_range(view.dims, std::mem_fn(&View::Dim::extent));
  return fail(Check::ViewSize, op,
              formatv("goes through a view of {0:$[x]} elements that spans "
                      "bytes {1} to {2}, outside the {3} bytes of {4}",
                      shape, bounds->begin, bounds->end - 1, array.size,
                      array.name));
}

LogicalResult Interpreter::touchArray(Operation *op, const Touch &touch) {
  Memory &array = *touch.memory;
  if (touch.ranges.empty())
    return success();
  array.isWritten |= touch.isWrite;
  if (touch.isWrite && mode == Mode::DryWithData && !array.copy) {
    array.copy = PrivateCopy::create(array.data, array.size);
    if (!array.copy)
      return fail(Fault::Kind::Invalid, op,
                  "needs a copy of " + array.name + ", and memory is short");
    array.data = array.copy->getData();
  }

  for (ByteRange range : touch.ranges) {
    if (array.copy)
      array.copy->fetch(range);
    if (array.log && !touch.isWrite)
      block.log.accesses.read(array.data + range.begin, range.end - range.begin,
                              op);
    for (const ReadOnlyBytes &bytes : arrays.readOnly)
      if (touch.isWrite && array.hostAddress + range.begin < bytes.end &&
          array.hostAddress + range.end > bytes.begin)
        return fail(Check::NoAlias, op, bytes.describeWrite());
  }
  return success();
}
