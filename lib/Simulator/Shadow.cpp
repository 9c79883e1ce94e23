//===- Shadow.cpp - Who last touched each byte ----------------------------===//

#include "Shadow.h"

using namespace mlir;
using namespace mlir::pto::sim;

void Shadow::visitConflicts(ByteRange range, bool isWrite,
                            Visitor visit) const {
  auto it = segments.upper_bound(range.begin);
  if (it != segments.begin() && std::prev(it)->second.end > range.begin)
    --it;
  for (; it != segments.end() && it->first < range.end; ++it) {
    const Segment &segment = it->second;
    ByteRange shared = {std::max(it->first, range.begin),
                        std::min(segment.end, range.end)};
    if (isWrite)
      for (const OpRunRef &reader : segment.readers)
        if (reader)
          visit(*reader, /*isWrite=*/false, shared);
    if (segment.writer)
      visit(*segment.writer, /*isWrite=*/true, shared);
  }
}

Shadow::Segments::iterator Shadow::splitAt(int64_t position) {
  auto next = segments.lower_bound(position);
  if (next == segments.begin() || std::prev(next)->second.end <= position)
    return next;
  Segment &head = std::prev(next)->second;
  auto tail = segments.emplace_hint(next, position, head);
  head.end = position;
  return tail;
}

void Shadow::addRead(ByteRange range, const OpRunRef &run) {
  splitAt(range.end);
  auto it = splitAt(range.begin);
  for (int64_t position = range.begin; position < range.end; ++it) {
    if (it == segments.end() || it->first > position) {
      int64_t end =
          it == segments.end() ? range.end : std::min(it->first, range.end);
      it = segments.emplace_hint(it, position, Segment(end));
    }
    it->second.readers[unsigned(run->pipe)] = run;
    position = it->second.end;
  }
}

void Shadow::addWrite(ByteRange range, const OpRunRef &run) {
  auto first = splitAt(range.begin);
  auto last = splitAt(range.end);
  segments.emplace_hint(segments.erase(first, last), range.begin,
                        Segment(range.end, run));
}
