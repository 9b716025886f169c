#include "runtime/core/elf.h"

#include <elf.h>

namespace sim {
namespace {

std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
    require(offset <= bytes.size() && size <= bytes.size() - offset, "the binary is cut short or damaged");
    return bytes.substr(offset, size);
}

std::string_view contents(std::string_view bytes, const Elf64_Shdr& section) {
    if (section.sh_type == SHT_NOBITS || section.sh_type == SHT_NULL) return {};
    return slice(bytes, section.sh_offset, section.sh_size);
}

std::string_view name_at(std::string_view strings, uint64_t offset) {
    const size_t end = strings.find('\0', offset);
    require(end != std::string_view::npos, "a name in the binary lies outside its string table");
    return strings.substr(offset, end - offset);
}

bool is_visible_function(const Elf64_Sym& symbol) {
    return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL &&
           ELF64_ST_VISIBILITY(symbol.st_other) != STV_HIDDEN && symbol.st_name != 0 &&
           symbol.st_shndx != SHN_UNDEF && symbol.st_shndx < SHN_LORESERVE;
}

}  // namespace

Elf::Elf(std::string_view bytes) {
    require(bytes.substr(0, SELFMAG) == ELFMAG, "the binary is not an ELF file");
    const auto header = read_at<Elf64_Ehdr>(bytes, 0);
    require(header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB,
            "the binary is not 64-bit little-endian ELF");
    require(header.e_shnum != 0 && header.e_shentsize == sizeof(Elf64_Shdr),
            "the binary has no section table");
    machine = header.e_machine;
    is_shared_object = header.e_type == ET_DYN;

    const std::string_view table = slice(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    const auto section_at = [table](uint64_t index) {
        return read_at<Elf64_Shdr>(table, index * sizeof(Elf64_Shdr));
    };
    const std::string_view section_names = contents(bytes, section_at(header.e_shstrndx));
    const uint32_t symbol_table_type = machine == kAscendMachine ? SHT_SYMTAB : SHT_DYNSYM;
    for (uint64_t index = 0; index < header.e_shnum; ++index) {
        const Elf64_Shdr section = section_at(index);
        const std::string_view data = contents(bytes, section);
        sections.emplace(name_at(section_names, section.sh_name), data);
        if (section.sh_type != symbol_table_type) continue;
        const std::string_view names = contents(bytes, section_at(section.sh_link));
        for (uint64_t offset = 0; offset < data.size(); offset += sizeof(Elf64_Sym)) {
            const auto symbol = read_at<Elf64_Sym>(data, offset);
            if (!is_visible_function(symbol)) continue;
            const Elf64_Shdr code = section_at(symbol.st_shndx);
            functions.push_back(
                {name_at(names, symbol.st_name), code.sh_offset + symbol.st_value - code.sh_addr});
        }
    }
}

}  // namespace sim
