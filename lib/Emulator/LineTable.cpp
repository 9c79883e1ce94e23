//===- LineTable.cpp - Finds each instruction's source line ---------------===//

#include "LineTable.h"

#include "Support/Printable.h"

#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/DebugInfo/DWARF/DWARFDebugLine.h"

using namespace llvm;
using namespace mlir::pto::emu;

static void assignLines(const DWARFDebugLine::LineTable &table,
                        Program &program) {
  SmallDenseMap<unsigned, StringRef> files;
  auto getSource = [&](const DWARFDebugLine::Row &row) {
    constexpr size_t kMaxPathBytes = 4096;
    auto [file, isNew] = files.try_emplace(row.File);
    std::string name;
    if (isNew &&
        table.getFileNameByIndex(
            row.File, /*CompDir=*/"",
            DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath, name)) {
      name = mlir::pto::makePrintable(StringRef(name).take_back(kMaxPathBytes));
      file->second = program.sourceFiles.insert(name).first->getKey();
    }
    return file->second.empty() ? SourceLine()
                                : SourceLine{file->second, row.Line};
  };

  for (const DWARFDebugLine::Sequence &sequence : table.Sequences) {
    auto inst =
        partition_point(program.instructions, [&](const Instruction &inst) {
          return inst.address < sequence.LowPC;
        });
    ArrayRef rows = ArrayRef(table.Rows)
                        .take_front(sequence.LastRowIndex)
                        .drop_front(sequence.FirstRowIndex);
    for (auto [row, next] : zip(rows, rows.drop_front())) {
      // Code that serves several lines has none, and takes the kernel's.
      SourceLine source = getSource(row.Line ? row : rows.front());
      for (; inst != program.instructions.end() && !inst->source &&
             inst->address < next.Address.Address;
           ++inst)
        inst->source = source;
    }
  }
}

void mlir::pto::emu::readLineTables(StringRef section, Program &program) {
  constexpr uint8_t kAddressBytes = 8;
  auto ignore = [](Error error) { consumeError(std::move(error)); };
  std::unique_ptr<DWARFContext> context =
      DWARFContext::create(StringMap<std::unique_ptr<MemoryBuffer>>(),
                           kAddressBytes, /*isLittleEndian=*/true);
  DWARFDataExtractor data(section, /*IsLittleEndian=*/true, kAddressBytes);
  for (uint64_t start = 0; data.isValidOffset(start);) {
    uint64_t offset = start;
    uint64_t length = data.getInitialLength(&offset).first;
    if (!length || !data.isValidOffsetForDataOfSize(offset, length))
      return;
    uint64_t end = offset + length;
    // LLVM's reader of version 5 can abort on a damaged header.
    if (data.getU16(&offset) <= 4) {
      DWARFDebugLine::LineTable table;
      if (!errorToBool(table.parse(data, &start, *context, nullptr, ignore)))
        assignLines(table, program);
    }
    start = end;
  }
}
