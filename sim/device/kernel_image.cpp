#include "device/kernel_image.h"

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <string_view>

namespace sim {
namespace {

// What the Ascend C headers and the compiler bring in. A dry run notices when something is printed.
constexpr std::string_view kHarmlessImports =
    " memcpy memmove memset memcmp strlen snprintf vsnprintf printf puts putchar fflush stdout"
    " __memcpy_chk __memmove_chk __memset_chk __snprintf_chk __vsnprintf_chk __printf_chk"
    " mmap munmap mprotect getcontext makecontext swapcontext getauxval __getauxval"
    " __tls_get_addr __stack_chk_fail __stack_chk_guard __cxa_atexit ";

// Zeros where the file is too short.
template <typename Record>
Record read_at(const std::string& bytes, uint64_t offset) {
    Record record{};
    if (offset <= bytes.size() && sizeof record <= bytes.size() - offset)
        std::memcpy(&record, bytes.data() + offset, sizeof record);
    return record;
}

bool is_harmless(void* library, const std::string& name) {
    if (kHarmlessImports.find(' ' + name + ' ') != std::string_view::npos) return true;
    Dl_info origin{};
    // Of the maths library, only the floating-point environment (fesetround and the like) has state.
    return dladdr(dlsym(library, name.c_str()), &origin) != 0 &&
           std::strstr(origin.dli_fname, "/libm.so") != nullptr && name.rfind("fe", 0) != 0;
}

std::string first_impure_import(void* library, const std::string& bytes) {
    const auto file = read_at<Elf64_Ehdr>(bytes, 0);
    const auto section = [&](uint64_t index) {
        return read_at<Elf64_Shdr>(bytes, file.e_shoff + index * sizeof(Elf64_Shdr));
    };
    for (uint64_t index = 0; index < file.e_shnum; ++index) {
        const Elf64_Shdr symbols = section(index);
        if (symbols.sh_type != SHT_DYNSYM || symbols.sh_size > bytes.size()) continue;
        for (uint64_t at = 0; at < symbols.sh_size; at += sizeof(Elf64_Sym)) {
            const auto symbol = read_at<Elf64_Sym>(bytes, symbols.sh_offset + at);
            if (symbol.st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol.st_info) != STB_GLOBAL) continue;
            const uint64_t name_at = section(symbols.sh_link).sh_offset + symbol.st_name;
            const char* name = name_at < bytes.size() ? &bytes[name_at] : "a symbol with no name";
            if (!is_harmless(library, name)) return name;
        }
        return "";
    }
    return "symbols that it does not list";
}

}  // namespace

KernelImage::KernelImage(void* library, const std::string& bytes)
    : library_(library), impure_import_(first_impure_import(library, bytes)) {
    link_map* loaded = nullptr;
    dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
    const auto file = read_at<Elf64_Ehdr>(bytes, 0);
    for (uint64_t index = 0; index < file.e_phnum; ++index) {
        const auto segment = read_at<Elf64_Phdr>(bytes, file.e_phoff + index * sizeof(Elf64_Phdr));
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0)
            variables_.push_back({loaded->l_addr + segment.p_vaddr, segment.p_memsz});
    }
}

}  // namespace sim
