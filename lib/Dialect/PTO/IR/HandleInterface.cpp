//===- HandleInterface.cpp - Which bytes each handle op names -------------===//

#include "pto/Dialect/PTO/IR/HandleInterface.h"

#include "pto/Dialect/PTO/IR/VectorOps.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"

using namespace mlir;
using namespace mlir::pto;

#include "pto/Dialect/PTO/IR/HandleInterface.cpp.inc"

HandleDefinition AddPtrOp::getHandleDefinition() {
  return handle::Offset{getPtr(), getOffset()};
}

HandleDefinition CastPtrOp::getHandleDefinition() {
  if (isa<PtrType>(getSource().getType()))
    return handle::Offset{getSource(), {}};
  return handle::Address{getSource()};
}

HandleDefinition TileBufAddrOp::getHandleDefinition() {
  return handle::Offset{getSource(), {}};
}

HandleDefinition VLdsOp::getHandleDefinition() {
  return handle::Offset{getPtr(), getOffset()};
}

HandleDefinition VStsOp::getHandleDefinition() {
  return handle::Offset{getPtr(), getOffset()};
}

HandleDefinition MakeTensorViewOp::getHandleDefinition() {
  return handle::View{getPtr(), getShape(), getStrides()};
}

HandleDefinition PartitionViewOp::getHandleDefinition() {
  return handle::Window{getSource(), getOffsets(), getSizes()};
}

HandleDefinition AllocTileOp::getHandleDefinition() {
  return handle::Allocation{getAddr(), getValidRow(), getValidCol()};
}

HandleDefinition AllocMultiTileOp::getHandleDefinition() {
  return handle::Allocation{getAddr(), getValidRow(), getValidCol()};
}

HandleDefinition MultiTileGetOp::getHandleDefinition() {
  return handle::Slot{getSource(), getSlot()};
}

HandleDefinition SubviewOp::getHandleDefinition() {
  return handle::Rectangle{getSource(), getRow(), getCol(), getValidRow(),
                           getValidCol()};
}

HandleDefinition TReshapeOp::getHandleDefinition() {
  return handle::Reshape{getSource(),
                         {getValidSourceDim(0), getValidSourceDim(1)}};
}

HandleDefinition SetValidShapeOp::getHandleDefinition() {
  return handle::ValidShapeChange{getTile(), getValidRow(), getValidCol()};
}
