//===- AddressSpace.cpp - The global memory of a launch -------------------===//

#include "Machine/AddressSpace.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace mlir::pto::emu;

uint64_t AddressSpace::map(std::string name, void *data, uint64_t size) {
  assert(regions.size() <= kMaxRegions && size <= kMaxRegionBytes);
  // An array that is passed twice has one address, which a kernel may compare.
  for (auto [index, region] : enumerate(regions))
    if (size != 0 && region.data == data && region.size == size)
      return getBase(index);
  regions.push_back({static_cast<uint8_t *>(data), size, std::move(name)});
  return getBase(regions.size() - 1);
}

std::string AddressSpace::describe(uint64_t address) const {
  uint64_t index = address >> kRegionShift;
  if (index == 0 || index >= regions.size())
    return formatv("address {0:x}, which is near no argument", address);
  return formatv("offset {0} of {1} ({2} bytes)",
                 int64_t(address - getBase(index)), regions[index].name,
                 regions[index].size);
}

StoredBytes::Page &StoredBytes::getPage(uint64_t number) {
  std::lock_guard<std::mutex> lock(mutex);
  std::unique_ptr<Page> &page = pages[number];
  if (!page)
    page = std::make_unique<Page>();
  return *page;
}

unsigned StoredBytes::Cursor::mark(const uint8_t *data, unsigned size) {
  unsigned again = 0;
  forEachTrackedLine(data, size, [&](uint64_t line, uint64_t mask) {
    Page *&page = knownPages[line / kLinesPerPage];
    if (!page)
      page = &stored.getPage(line / kLinesPerPage);
    again += popcount(mask & (*page)[line % kLinesPerPage].fetch_or(
                                 mask, std::memory_order_relaxed));
  });
  return again;
}
