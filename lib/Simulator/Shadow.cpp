//===- Shadow.cpp - Who last touched each byte ----------------------------===//

#include "Shadow.h"

using namespace mlir;
using namespace mlir::pto::sim;

void Shadow::visitConflicts(ByteRange range, bool isWrite, bool isAtomicAdd,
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
        visit(*reader, /*isWrite=*/false, shared);
    if (!isAtomicAdd)
      for (const OpRunRef &adder : segment.adders)
        visit(*adder, /*isWrite=*/true, shared);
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

void Shadow::cover(ByteRange range, function_ref<void(Segment &)> visit) {
  splitAt(range.end);
  auto it = splitAt(range.begin);
  for (int64_t position = range.begin; position < range.end; ++it) {
    if (it == segments.end() || it->first > position) {
      int64_t end =
          it == segments.end() ? range.end : std::min(it->first, range.end);
      it = segments.emplace_hint(it, position, Segment(end));
    }
    visit(it->second);
    position = it->second.end;
  }
}

/// Adds `run`, in place of an earlier one of its track.
static void supersede(SmallVectorImpl<OpRunRef> &runs, const OpRunRef &run) {
  OpRunRef *place = llvm::find_if(runs, [&](const OpRunRef &old) {
    return old->getTrack() >= run->getTrack();
  });
  if (place != runs.end() && (*place)->getTrack() == run->getTrack())
    *place = run;
  else
    runs.insert(place, run);
}

void Shadow::addRead(ByteRange range, const OpRunRef &run) {
  cover(range, [&](Segment &segment) { supersede(segment.readers, run); });
}

void Shadow::addAtomicAdd(ByteRange range, const OpRunRef &run) {
  cover(range, [&](Segment &segment) { supersede(segment.adders, run); });
}

void Shadow::addWrite(ByteRange range, const OpRunRef &run) {
  auto first = splitAt(range.begin);
  auto last = splitAt(range.end);
  segments.emplace_hint(segments.erase(first, last), range.begin,
                        Segment(range.end, run));
}
