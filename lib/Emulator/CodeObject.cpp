//===- CodeObject.cpp - Reads AMDGPU code objects -------------------------===//

#include "Isa/Decoder.h"
#include "LineTable.h"
#include "Program.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Object/ELF.h"

#include <map>

using namespace llvm;
using namespace llvm::amdhsa;
using namespace mlir::pto::emu;

using ElfFile = object::ELF64LEFile;

static Error damaged(const Twine &what) {
  return createStringError("damaged code object: " + what);
}

static Error damaged(Error cause) {
  return damaged(toString(std::move(cause)));
}

//===----------------------------------------------------------------------===//
// Metadata
//===----------------------------------------------------------------------===//

namespace {
/// A metadata node. Whatever is missing or of another type reads as empty.
class Node {
public:
  Node() = default;
  explicit Node(msgpack::DocNode node) {
    if (!node.isEmpty())
      this->node = node;
  }

  Node operator[](StringRef key) const {
    if (!is(msgpack::Type::Map))
      return {};
    msgpack::MapDocNode map = msgpack::DocNode(*node).getMap();
    auto found = map.find(key);
    return found == map.end() ? Node() : Node(found->second);
  }
  std::vector<Node> getElements() const {
    if (!is(msgpack::Type::Array))
      return {};
    msgpack::ArrayDocNode array = msgpack::DocNode(*node).getArray();
    return std::vector<Node>(array.begin(), array.end());
  }
  StringRef getString() const {
    return is(msgpack::Type::String) ? node->getString() : "";
  }
  bool isTrue() const { return is(msgpack::Type::Boolean) && node->getBool(); }
  uint32_t getNumber() const {
    if (is(msgpack::Type::UInt))
      return std::min<uint64_t>(node->getUInt(), UINT32_MAX);
    if (is(msgpack::Type::Int))
      return std::clamp<int64_t>(node->getInt(), 0, UINT32_MAX);
    return 0;
  }

private:
  bool is(msgpack::Type type) const { return node && node->getKind() == type; }

  std::optional<msgpack::DocNode> node;
};
} // namespace

/// Checks that `reader` holds one whole value whose maps have string keys.
/// msgpack::Document takes that for granted.
static bool isWellFormed(msgpack::Reader &reader, bool isKey = false,
                         unsigned depth = 0) {
  constexpr unsigned kMaxDepth = 32;
  msgpack::Object object;
  if (depth > kMaxDepth ||
      !expectedToOptional(reader.read(object)).value_or(false))
    return false;
  if (isKey)
    return object.Kind == msgpack::Type::String;
  bool isMap = object.Kind == msgpack::Type::Map;
  if (!isMap && object.Kind != msgpack::Type::Array)
    return object.Kind != msgpack::Type::Extension;
  for (size_t i = 0; i < object.Length; ++i)
    if ((isMap && !isWellFormed(reader, /*isKey=*/true)) ||
        !isWellFormed(reader, /*isKey=*/false, depth + 1))
      return false;
  return true;
}

static Error readParameters(Node metadata, Kernel &kernel, KernelEntry &entry) {
  constexpr uint32_t kMaxKernargBytes = 1 << 20;
  kernel.kernargBytes = metadata[".kernarg_segment_size"].getNumber();
  if (kernel.kernargBytes > kMaxKernargBytes)
    return damaged("kernel '" + kernel.name + "' claims " +
                   Twine(kernel.kernargBytes) + " bytes of arguments");

  for (Node argument : metadata[".args"].getElements()) {
    uint32_t offset = argument[".offset"].getNumber();
    uint32_t size = argument[".size"].getNumber();
    StringRef kind = argument[".value_kind"].getString();
    bool isBuffer = kind == "global_buffer";
    if (uint64_t(offset) + size > kernel.kernargBytes ||
        (isBuffer && size != 8))
      return damaged("an argument of kernel '" + kernel.name +
                     "' does not fit the argument segment");
    if (kind.starts_with("hidden_"))
      entry.hiddenArguments.push_back({kind.str(), offset, size});
    else
      kernel.parameters.push_back(
          {isBuffer ? Parameter::Kind::Buffer : Parameter::Kind::Value,
           argument[".name"].getString().str(),
           argument[".type_name"].getString().str(), offset, size,
           argument[".is_restrict"].isTrue()});
  }
  return Error::success();
}

static void readResources(Node metadata, Kernel &kernel) {
  uint32_t registers = metadata[".vgpr_count"].getNumber();
  kernel.agprs = std::min(metadata[".agpr_count"].getNumber(), registers);
  kernel.vgprs = registers - kernel.agprs;
  kernel.sgprs = metadata[".sgpr_count"].getNumber();
  kernel.vgprSpills = metadata[".vgpr_spill_count"].getNumber();
  kernel.sgprSpills = metadata[".sgpr_spill_count"].getNumber();
  kernel.maxWorkgroupSize = metadata[".max_flat_workgroup_size"].getNumber();
  std::vector<Node> required = metadata[".reqd_workgroup_size"].getElements();
  if (required.size() == 3)
    kernel.requiredWorkgroup = {required[0].getNumber(),
                                required[1].getNumber(),
                                required[2].getNumber()};
}

//===----------------------------------------------------------------------===//
// ELF
//===----------------------------------------------------------------------===//

namespace {
class Loader {
public:
  Loader(ElfFile elf, Program &program)
      : elf(std::move(elf)), program(program) {}

  Error load();

private:
  Error readHeader();
  Error readSegment(const ElfFile::Elf_Phdr &segment);
  Error readNotes(const ElfFile::Elf_Phdr &segment);
  Error readSection(const ElfFile::Elf_Shdr &section);
  Error readSymbols(const ElfFile::Elf_Shdr &section);
  Error readKernel(Node metadata);
  Error findBody(uint64_t descriptorAddress, const Kernel &kernel,
                 KernelEntry &entry);

  ElfFile elf;
  Program &program;
  StringRef metadataBlob;
  StringMap<uint64_t> symbolAddresses;
  std::map<uint64_t, uint64_t> functionSizes;
};
} // namespace

Error Loader::readHeader() {
  const ElfFile::Elf_Ehdr &header = elf.getHeader();
  if (header.getFileClass() != ELF::ELFCLASS64 ||
      header.getDataEncoding() != ELF::ELFDATA2LSB ||
      header.e_machine != ELF::EM_AMDGPU)
    return createStringError("not an AMDGPU code object: the ELF file is for "
                             "another machine");
  if (header.e_type != ELF::ET_DYN)
    return createStringError(
        "the code object is not linked; link it with 'ld.lld -shared'");

  switch (header.e_flags & ELF::EF_AMDGPU_MACH) {
  case ELF::EF_AMDGPU_MACH_AMDGCN_GFX942:
    program.chip = &kGfx942;
    break;
  case ELF::EF_AMDGPU_MACH_AMDGCN_GFX950:
    program.chip = &kGfx950;
    break;
  default:
    return createStringError(
        "the code object is for another chip (ELF machine 0x" +
        Twine::utohexstr(header.e_flags & ELF::EF_AMDGPU_MACH) +
        "); the emulator runs gfx942 and gfx950");
  }
  program.mayUseEcc = (header.e_flags & ELF::EF_AMDGPU_FEATURE_SRAMECC_V4) !=
                      ELF::EF_AMDGPU_FEATURE_SRAMECC_OFF_V4;
  return Error::success();
}

Error Loader::readSegment(const ElfFile::Elf_Phdr &segment) {
  constexpr uint64_t kMaxImageBytes = 256 << 20;
  if (segment.p_type != ELF::PT_LOAD && segment.p_type != ELF::PT_NOTE)
    return Error::success();
  Expected<ArrayRef<uint8_t>> contents = elf.getSegmentContents(segment);
  if (!contents)
    return damaged(contents.takeError());
  if (segment.p_type == ELF::PT_NOTE)
    return readNotes(segment);

  if (segment.p_vaddr > kMaxImageBytes || segment.p_memsz > kMaxImageBytes ||
      segment.p_filesz > segment.p_memsz)
    return damaged("a segment has an impossible address or size");
  program.image.resize(std::max<size_t>(program.image.size(),
                                        segment.p_vaddr + segment.p_memsz));
  copy(*contents, program.image.begin() + segment.p_vaddr);

  if (!(segment.p_flags & ELF::PF_X))
    return Error::success();
  if (!program.instructions.empty())
    return createStringError("code objects with several executable segments "
                             "are not supported");
  return decode(*program.chip, *contents, segment.p_vaddr)
      .moveInto(program.instructions);
}

Error Loader::readNotes(const ElfFile::Elf_Phdr &segment) {
  if (segment.p_offset % 4)
    return damaged("the notes are misaligned");
  Error error = Error::success();
  for (const ElfFile::Elf_Note &note : elf.notes(segment, error))
    if (note.getName() == "AMDGPU" && note.getType() == ELF::NT_AMDGPU_METADATA)
      metadataBlob = note.getDescAsStringRef(4);
  return error ? damaged(std::move(error)) : Error::success();
}

Error Loader::readSection(const ElfFile::Elf_Shdr &section) {
  if (section.sh_type == ELF::SHT_RELA && (section.sh_flags & ELF::SHF_ALLOC) &&
      section.sh_size)
    return createStringError("code objects with dynamic relocations are not "
                             "supported; give their symbols hidden visibility");
  if (section.sh_type == ELF::SHT_DYNSYM)
    return readSymbols(section);
  if (expectedToOptional(elf.getSectionName(section)) == ".debug_line" &&
      !(section.sh_flags & ELF::SHF_COMPRESSED))
    if (auto contents = expectedToOptional(elf.getSectionContents(section)))
      readLineTables(toStringRef(*contents), program);
  return Error::success();
}

Error Loader::readSymbols(const ElfFile::Elf_Shdr &section) {
  Expected<StringRef> names = elf.getStringTableForSymtab(section);
  if (!names)
    return damaged(names.takeError());
  Expected<ElfFile::Elf_Sym_Range> symbols = elf.symbols(&section);
  if (!symbols)
    return damaged(symbols.takeError());
  for (const ElfFile::Elf_Sym &symbol : *symbols) {
    Expected<StringRef> name = symbol.getName(*names);
    if (!name)
      return damaged(name.takeError());
    symbolAddresses[*name] = symbol.st_value;
    if (symbol.getType() == ELF::STT_FUNC)
      functionSizes[symbol.st_value] = symbol.st_size;
  }
  return Error::success();
}

Error Loader::findBody(uint64_t descriptorAddress, const Kernel &kernel,
                       KernelEntry &entry) {
  // Firmware that preloads arguments skips the code that would load them.
  constexpr uint64_t kPreloadHeaderBytes = 256;
  uint64_t start =
      descriptorAddress + entry.descriptor.kernel_code_entry_byte_offset;
  bool preloads = AMDHSA_BITS_GET(entry.descriptor.kernarg_preload,
                                  KERNARG_PRELOAD_SPEC_LENGTH);
  const Instruction *first =
      program.findInstruction(start + (preloads ? kPreloadHeaderBytes : 0));
  if (!first)
    return damaged("kernel '" + kernel.name +
                   "' does not start at an instruction");

  uint64_t size = functionSizes[start];
  entry.body =
      ArrayRef(first, &program.instructions.back() + 1)
          .take_while([&](const Instruction &inst) {
            return &inst == first || !size || inst.address - start < size;
          });
  while (entry.body.size() > 1 && entry.body.back().getMnemonic() == "s_nop")
    entry.body = entry.body.drop_back();
  entry.hasMfma =
      any_of(entry.body, [](const Instruction &inst) { return inst.passes; });
  return Error::success();
}

Error Loader::readKernel(Node metadata) {
  Kernel &kernel = program.kernels.emplace_back();
  KernelEntry &entry = program.entries.emplace_back();
  kernel.name = metadata[".name"].getString();
  if (Error error = readParameters(metadata, kernel, entry))
    return error;
  readResources(metadata, kernel);

  auto symbol = symbolAddresses.find(metadata[".symbol"].getString());
  if (symbol == symbolAddresses.end() || symbol->first().empty() ||
      symbol->second > program.image.size() ||
      program.image.size() - symbol->second < sizeof(entry.descriptor))
    return damaged("kernel '" + kernel.name + "' has no descriptor");
  std::memcpy(&entry.descriptor, &program.image[symbol->second],
              sizeof(entry.descriptor));
  kernel.ldsBytes = entry.descriptor.group_segment_fixed_size;
  kernel.scratchBytes = entry.descriptor.private_segment_fixed_size;
  return findBody(symbol->second, kernel, entry);
}

Error Loader::load() {
  if (Error error = readHeader())
    return error;
  if (elf.getHeader().e_phoff % 8 || elf.getHeader().e_shoff % 8)
    return damaged("the ELF tables are misaligned");
  Expected<ElfFile::Elf_Phdr_Range> segments = elf.program_headers();
  if (!segments)
    return damaged(segments.takeError());
  for (const ElfFile::Elf_Phdr &segment : *segments)
    if (Error error = readSegment(segment))
      return error;
  Expected<ElfFile::Elf_Shdr_Range> sections = elf.sections();
  if (!sections)
    return damaged(sections.takeError());
  for (const ElfFile::Elf_Shdr &section : *sections)
    if (Error error = readSection(section))
      return error;

  msgpack::Reader reader(metadataBlob);
  msgpack::Document document;
  if (!isWellFormed(reader) ||
      !document.readFromBlob(metadataBlob, /*Multi=*/false))
    return damaged("the kernel metadata is missing or unreadable");
  for (Node metadata : Node(document.getRoot())["amdhsa.kernels"].getElements())
    if (Error error = readKernel(metadata))
      return error;

  for (const Instruction &inst : program.instructions) {
    program.ordersWorkgroups |= inst.closesPollingLoop ||
                                (inst.opcode && inst.opcode->isGlobalAtomic());
    program.writesLdsBytes |= inst.opcode && inst.opcode->writesLdsBytes(inst);
  }
  return Error::success();
}

//===----------------------------------------------------------------------===//
// Program
//===----------------------------------------------------------------------===//

unsigned KernelEntry::getAllocatedRegisters() const {
  return 8 * (1 + AMDHSA_BITS_GET(
                      descriptor.compute_pgm_rsrc1,
                      COMPUTE_PGM_RSRC1_GRANULATED_WORKITEM_VGPR_COUNT));
}

unsigned KernelEntry::getAllocatedVgprs() const {
  return std::min(
      getAllocatedRegisters(),
      4 * (1 + AMDHSA_BITS_GET(descriptor.compute_pgm_rsrc3,
                               COMPUTE_PGM_RSRC3_GFX90A_ACCUM_OFFSET)));
}

const Instruction *Program::findInstruction(uint64_t address) const {
  auto found = partition_point(instructions, [&](const Instruction &inst) {
    return inst.address < address;
  });
  return found != instructions.end() && found->address == address ? &*found
                                                                  : nullptr;
}

const KernelEntry &Program::getEntry(const Kernel &kernel) const {
  auto found = find_if(
      kernels, [&](const Kernel &known) { return known.name == kernel.name; });
  assert(found != kernels.end() && "the kernel is from another code object");
  return entries[found - kernels.begin()];
}

unsigned Program::getResidentWorkgroups(const Kernel &kernel, unsigned waves,
                                        uint64_t ldsBytes) const {
  constexpr unsigned kSgprsAtFullOccupancy = 100;
  unsigned wavesPerSimd =
      std::min(kMaxWavesPerSimd - (kernel.sgprs > kSgprsAtFullOccupancy),
               kVectorRegisters / getEntry(kernel).getAllocatedRegisters());
  unsigned workgroups = kSimds * wavesPerSimd / std::max(waves, 1u);
  if (!ldsBytes)
    return workgroups;
  return std::min<uint64_t>(
      workgroups, chip->ldsBytes / alignTo(ldsBytes, chip->ldsGranule));
}

//===----------------------------------------------------------------------===//
// CodeObject
//===----------------------------------------------------------------------===//

Expected<CodeObject> CodeObject::load(StringRef bytes) {
  if (!bytes.starts_with(ELF::ElfMagic))
    return createStringError("not a code object: it is not an ELF file");
  auto program = std::make_shared<Program>();
  program->bytes = bytes;
  Expected<ElfFile> elf = ElfFile::create(program->bytes);
  if (!elf)
    return damaged(elf.takeError());
  if (Error error = Loader(std::move(*elf), *program).load())
    return error;
  return CodeObject(std::move(program));
}

StringRef CodeObject::getChip() const { return impl->chip->name; }
StringRef CodeObject::getBytes() const { return impl->bytes; }
ArrayRef<Kernel> CodeObject::getKernels() const { return impl->kernels; }

Expected<const Kernel &> CodeObject::findKernel(StringRef name) const {
  for (const Kernel &kernel : getKernels())
    if (name.empty() ? getKernels().size() == 1 : kernel.name == name)
      return kernel;
  if (getKernels().empty())
    return createStringError("the code object has no kernel");
  std::string names = join(
      map_range(getKernels(), [](const Kernel &kernel) { return kernel.name; }),
      ", ");
  if (name.empty())
    return createStringError("the code object has several kernels; name one "
                             "of: " +
                             names);
  return createStringError("the code object has no kernel '" + name +
                           "'; it has: " + names);
}

std::vector<ListedInstruction>
CodeObject::disassemble(const Kernel &kernel) const {
  std::vector<ListedInstruction> listing;
  for (const Instruction &inst : impl->getEntry(kernel).body)
    listing.push_back(
        {inst.address, inst.getMnemonic().str(), inst.text, inst.branchTarget});
  return listing;
}

unsigned CodeObject::getWavesPerSimd(const Kernel &kernel,
                                     uint32_t workgroupSize,
                                     uint32_t dynamicLdsBytes) const {
  unsigned waves = divideCeil(workgroupSize, kLanes);
  unsigned workgroups = impl->getResidentWorkgroups(
      kernel, waves, uint64_t(kernel.ldsBytes) + dynamicLdsBytes);
  return divideCeil(workgroups * waves, kSimds);
}
