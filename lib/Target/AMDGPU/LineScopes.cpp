//===- LineScopes.cpp - Lets locations reach the line table ---------------===//
//
// Upstream's `ensure-debug-info-scope-on-llvm-func` passes file names on as
// they are, and LLVM prints them unescaped into the assembly's comments. It
// also leaves fused locations to be merged, which gives line 0.
//
//===----------------------------------------------------------------------===//

#include "LineScopes.h"

#include "Support/Printable.h"

#include "llvm/BinaryFormat/Dwarf.h"

using namespace mlir;
using namespace mlir::LLVM;

/// Of an inlined op, this is its place in the callee.
static FileLineColLoc findLine(Location loc) {
  return loc->findInstanceOf<FileLineColLoc>();
}

static DIFileAttr getFile(FileLineColLoc line) {
  // With no directory, the code object does not depend on where it is built.
  return DIFileAttr::get(line.getContext(),
                         pto::makePrintable(line.getFilename()), "");
}

static DISubprogramAttr createScope(LLVMFuncOp function, FileLineColLoc line) {
  MLIRContext *context = function.getContext();
  auto createId = [&] { return DistinctAttr::create(UnitAttr::get(context)); };
  DIFileAttr file = getFile(line);
  auto unit = DICompileUnitAttr::get(
      createId(), llvm::dwarf::DW_LANG_C, file, StringAttr::get(context, "pto"),
      /*isOptimized=*/true, DIEmissionKind::LineTablesOnly,
      DINameTableKind::None);
  return DISubprogramAttr::get(
      context, createId(), unit, file, function.getNameAttr(),
      /*linkageName=*/{}, file, line.getLine(), /*scopeLine=*/line.getLine(),
      DISubprogramFlags::Definition | DISubprogramFlags::Optimized,
      DISubroutineTypeAttr::get(context, {}), /*retainedNodes=*/{},
      /*annotations=*/{});
}

void pto::amdgpu::addLineScopes(LLVMFuncOp function) {
  Location loc = function.getLoc();
  FileLineColLoc start = findLine(loc);
  if (function.isExternal() || !start ||
      loc->findInstanceOf<FusedLocWith<DISubprogramAttr>>())
    return;

  MLIRContext *context = function.getContext();
  DISubprogramAttr scope = createScope(function, start);
  function->setLoc(FusedLoc::get(context, {loc}, scope));

  DenseMap<Location, LocationAttr> scoped;
  function.getBody().walk([&](Operation *op) {
    LocationAttr &result = scoped[op->getLoc()];
    if (!result) {
      FileLineColLoc line = findLine(op->getLoc());
      line = line ? line : start;
      result = line;
      if (line.getFilename() != start.getFilename())
        result = FusedLoc::get(context, {Location(line)},
                               DILexicalBlockFileAttr::get(
                                   scope, getFile(line), /*discriminator=*/0));
    }
    op->setLoc(result);
  });
}
