//===- SplitBuffers.cpp - One buffer for each group of overlapping views --===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

using namespace mlir;
using namespace mlir::ptogpu;

void ptogpu::splitBuffer(AllocOp alloc) {
  struct Use {
    int64_t begin, end;
    ViewOp view;
  };
  SmallVector<Use> uses;
  for (Operation *user : alloc->getUsers()) {
    auto view = cast<ViewOp>(user);
    auto [begin, end] = getByteRange(view);
    if (!view->use_empty())
      uses.push_back({begin, end, view});
  }
  llvm::sort(uses, [](Use a, Use b) { return a.begin < b.begin; });

  ImplicitLocOpBuilder b(alloc.getLoc(), alloc);
  for (ArrayRef<Use> rest = uses; !rest.empty();) {
    // Addresses keep their alignment.
    int64_t begin = llvm::alignDown(rest[0].begin, ViewType::kChunkBytes);
    int64_t end = rest[0].end, certainEnd = 0;
    size_t count = 0;
    for (; count < rest.size() && rest[count].begin < end; ++count) {
      Use use = rest[count];
      end = std::max(end, use.end);
      certainEnd =
          std::max(certainEnd, use.begin + use.view.getType().getSizeInBytes());
    }

    // A range beyond any LDS is more likely a weak fact than a real access.
    constexpr int64_t kImplausibleBytes = 1 << 18;
    bool isUnbounded = alloc.getUnbounded() && end > certainEnd &&
                       end - begin > kImplausibleBytes;
    if (isUnbounded) {
      for (; count < rest.size(); ++count)
        certainEnd = std::max(certainEnd, rest[count].end);
    }
    b.setInsertionPoint(alloc);
    b.setLoc(ViewOp(rest[0].view).getLoc());
    auto part = AllocOp::create(b, (isUnbounded ? certainEnd : end) - begin,
                                alloc.getStaging());
    part.setUnbounded(isUnbounded);
    if (!alloc.getUnbounded())
      part->setLoc(alloc.getLoc());
    for (Use use : rest.take_front(count)) {
      b.setInsertionPoint(use.view);
      use.view.getOffsetMutable().set(Int(b, use.view.getOffset()) - begin);
      use.view.getBufferMutable().set(part);
    }
    rest = rest.drop_front(count);
  }
  eraseIfUnused(alloc);
}
