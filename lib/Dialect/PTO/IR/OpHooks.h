//===- OpHooks.h - What generated op definitions call ---------------------===//

#ifndef PTO_LIB_DIALECT_PTO_IR_OPHOOKS_H
#define PTO_LIB_DIALECT_PTO_IR_OPHOOKS_H

#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"

namespace mlir::pto {

// Views and structure.
ParseResult parsePtrTypes(OpAsmParser &parser, Type &source, Type &result);
void printPtrTypes(OpAsmPrinter &printer, Operation *, Type source,
                   Type result);
ParseResult parseImpliedI64(OpAsmParser &parser, Type &type);
inline void printImpliedI64(OpAsmPrinter &, Operation *, Type) {}
/// Whether `pto.set_validshape` accepts a tile of this type.
bool hasMutableValidShape(Type type);
void getAllocationEffects(
    Operation *op, Value address,
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects);
void getTileAliasEffects(
    Operation *op, SmallVectorImpl<MemoryEffects::EffectInstance> &effects);
void getScopeSuccessors(Operation *op, RegionBranchPoint point,
                        SmallVectorImpl<RegionSuccessor> &regions);

// Tile ops, whose operands are `numInputs` inputs, perhaps a `tmp`, the
// destinations and the events.
ParseResult parseTileOp(OpAsmParser &parser, OperationState &result,
                        unsigned numInputs, bool hasTmp,
                        unsigned numOutputs = 1);
void printTileOp(OpAsmPrinter &printer, Operation *op, unsigned numOutputs = 1);
void getValidRegionAccesses(Operation *op, unsigned numInputs,
                            SmallVectorImpl<Access> &accesses);
Pipe getMovePipe(TileType src, TileType dst);
bool moveConverts(TileType src, TileType dst);
SmallVector<ElementwiseInput, 2>
getElementwiseInputs(Operation *op, unsigned numInputs, Broadcast last);
LogicalResult verifyTileElementwise(TileElementwiseOpInterface op);
LogicalResult verifyTilePartial(TilePartialOpInterface op);
LogicalResult verifyTileReduction(TileReductionOpInterface op);
LogicalResult verifyMatmul(MatmulOpInterface op);
LogicalResult verifyGemv(MatmulOpInterface op);

// Register ops, of which one attribute may be written as a bare string.
ParseResult parseRegisterOp(OpAsmParser &parser, OperationState &result,
                            StringRef wordAttr);
void printRegisterOp(OpAsmPrinter &printer, Operation *op, StringRef wordAttr);
OpFoldResult getPatternLanes(StringAttr pattern, unsigned laneBits);
LogicalResult verifyPrefixMask(PrefixMaskOpInterface op);
LogicalResult verifyVectorElementwise(VectorElementwiseOpInterface op);
LogicalResult verifyVectorReduction(VectorReductionOpInterface op);

// Synchronization.
ParseResult parseFlag(OpAsmParser &parser, PipeAttr &src, PipeAttr &dst,
                      EventIdAttr &id,
                      std::optional<OpAsmParser::UnresolvedOperand> &dynamicId);
void printFlag(OpAsmPrinter &printer, Operation *, PipeAttr src, PipeAttr dst,
               EventIdAttr id, Value dynamicId);
ParseResult parseBarrierPipe(OpAsmParser &parser, PipeAttr &pipe);
void printBarrierPipe(OpAsmPrinter &printer, Operation *, PipeAttr pipe);
ParseResult parseMemBarKind(OpAsmParser &parser, MemBarKindAttr &kind);
void printMemBarKind(OpAsmPrinter &printer, Operation *, MemBarKindAttr kind);

// Cross-core queues.
ParseResult parseInitializePipe(OpAsmParser &parser, OperationState &result);
void printInitializePipe(OpAsmPrinter &printer, Operation *op, ArrayAttr names);
void getQueueSetupEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects);
void getQueueEffects(Operation *op,
                     SmallVectorImpl<MemoryEffects::EffectInstance> &effects);

} // namespace mlir::pto

#endif // PTO_LIB_DIALECT_PTO_IR_OPHOOKS_H
