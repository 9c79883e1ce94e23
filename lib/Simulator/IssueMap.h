//===- IssueMap.h - Ops that compute each element on its own --------------===//

#ifndef PTO_LIB_SIMULATOR_ISSUEMAP_H
#define PTO_LIB_SIMULATOR_ISSUEMAP_H

#include "Interpreter.h"

namespace mlir::pto::sim {

/// The work of an op that sets each element of `dst` to `element(sources, r,
/// c)`, where `sources` holds the elements of `srcs` from before any write.
template <typename ElementAt>
Work makeMap(std::vector<Patch> srcs, Patch dst, ElementAt element) {
  return [srcs = std::move(srcs), dst = std::move(dst), element] {
    SmallVector<Grid, 3> sources;
    for (const Patch &src : srcs)
      sources.push_back(src.read());
    Grid result(dst.rowStarts.size(), dst.cols);
    for (int64_t r = 0; r < result.rows; ++r)
      for (int64_t c = 0; c < result.cols; ++c)
        result.at(r, c) = element(ArrayRef(sources), r, c);
    dst.write(result);
  };
}

/// Issues such an op.
template <typename ElementAt>
LogicalResult issueMap(Interpreter &in, Operation *op, std::vector<Patch> srcs,
                       Patch dst, ElementAt element,
                       Interpreter::MarkAt markAt) {
  return in.issue(op, [&](MutableArrayRef<Patch>) {
    in.passMarks(op, srcs, dst, markAt);
    return makeMap(std::move(srcs), std::move(dst), element);
  });
}

} // namespace mlir::pto::sim

#endif // PTO_LIB_SIMULATOR_ISSUEMAP_H
