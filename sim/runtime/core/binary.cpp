#include "runtime/core/binary.h"

#include <elf.h>

#include <atomic>
#include <charconv>

#include "msdump_sim/kernel_abi.h"
#include "runtime/core/chip.h"

namespace sim {
namespace {

#if defined(__x86_64__)
constexpr uint16_t kHostMachine = EM_X86_64;
#elif defined(__aarch64__)
constexpr uint16_t kHostMachine = EM_AARCH64;
#else
#error "the simulated runtime supports x86-64 and aarch64"
#endif

constexpr std::string_view kEntryPrefix = MSDUMP_ENTRY_PREFIX;
constexpr std::string_view kCubeSuffix = "_mix_aic";
constexpr std::string_view kVectorSuffix = "_mix_aiv";

std::string machine_name(uint16_t machine) {
    if (machine == EM_X86_64) return "x86-64";
    if (machine == EM_AARCH64) return "aarch64";
    return "ELF machine " + std::to_string(machine);
}

std::shared_ptr<Binary> binary_holding(std::string bytes) {
    static std::atomic<uint64_t> images_made{0};
    auto binary = std::make_shared<Binary>();
    binary->image = std::make_shared<const Image>(Image{++images_made, std::move(bytes)});
    return binary;
}

// Under their device names and sorted, since the order of exports depends on the linker.
std::vector<Elf::Symbol> cpu_entries(const Elf& elf) {
    std::map<std::string_view, uint64_t> offsets;
    for (const Elf::Symbol& symbol : elf.functions) {
        if (symbol.name.substr(0, kEntryPrefix.size()) != kEntryPrefix) continue;
        offsets.emplace(symbol.name.substr(kEntryPrefix.size()), symbol.file_offset);
    }
    std::vector<Elf::Symbol> entries;
    entries.reserve(offsets.size());
    for (const auto& [name, offset] : offsets) entries.push_back({name, offset});
    return entries;
}

std::vector<Elf::Symbol> kernel_symbols(const Elf& elf) {
    if (elf.machine == Elf::kAscendMachine) return elf.functions;
    if (elf.machine != kHostMachine) {
        fail_aloud(
            ACL_ERROR_RT_PARAM_INVALID,
            "this CPU kernel was built for " + machine_name(elf.machine) + " and cannot run on " +
                machine_name(kHostMachine) +
                ": build it again with `msdump sim cc`, or give its source to `msdump replay --source`");
    }
    std::vector<Elf::Symbol> entries = cpu_entries(elf);
    require(elf.is_shared_object && !entries.empty(),
            "the binary is host code with no kernel entry: build it with `msdump sim cc`");
    return entries;
}

// A CPU kernel with this section stands in for device code that one kind of core can run. The runtime does
// not choose the core by it, just as CANN does not look at a kernel's instructions.
std::optional<aclrtKernelType> core_of_instructions(const Elf& elf) {
    const auto section = elf.sections.find(".msdump.core");
    if (section == elf.sections.end()) return std::nullopt;
    const std::string_view name = section->second.substr(0, section->second.find('\0'));
    require(name == "vector" || name == "cube", "the section .msdump.core must hold `vector` or `cube`");
    return name == "cube" ? ACL_KERNEL_TYPE_CUBE : ACL_KERNEL_TYPE_VECTOR;
}

// A cube side writes `c` into this section, and the vector side of a mix kernel its number of cores.
std::optional<aclrtKernelType> type_as_built(const Elf& elf, const std::string& name) {
    const auto section = elf.sections.find(".msdump.cores." + name);
    if (section == elf.sections.end()) return std::nullopt;
    const std::string_view sides = section->second;
    if (sides.find('c') == std::string_view::npos) return std::nullopt;
    return sides.find_first_of("12") == std::string_view::npos ? ACL_KERNEL_TYPE_CUBE : ACL_KERNEL_TYPE_MIX;
}

bool erase_last(std::string& text, std::string_view part) {
    const size_t position = text.rfind(part);
    if (position != std::string::npos) text.erase(position, part.size());
    return position != std::string::npos;
}

// The function that one symbol would be on its own. Its metadata outranks its name, and that the default.
Function describe_symbol(const Elf& elf, const Elf::Symbol& symbol, aclrtKernelType default_type) {
    Function function;
    function.name = symbol.name;
    function.meta = read_kernel_meta(elf, function.name);
    if (elf.machine != Elf::kAscendMachine) function.entry = MSDUMP_ENTRY_PREFIX + function.name;
    const bool cube_half = erase_last(function.name, kCubeSuffix);
    const bool vector_half = !cube_half && erase_last(function.name, kVectorSuffix);
    require(!function.name.empty(), "a kernel in the binary has no name");
    default_type = type_as_built(elf, function.name).value_or(default_type);
    function.is_mix = cube_half || vector_half;
    function.type = cube_half ? ACL_KERNEL_TYPE_CUBE : vector_half ? ACL_KERNEL_TYPE_VECTOR : default_type;
    switch (function.meta.kind) {
        case CoreKind::kUnified:
            function.type = ACL_KERNEL_TYPE_AICORE;
            break;
        case CoreKind::kCube:
        case CoreKind::kCubeFallback:
            function.type = ACL_KERNEL_TYPE_CUBE;
            function.is_mix = function.meta.cross_core_sync;
            break;
        case CoreKind::kVector:
        case CoreKind::kVectorFallback:
            function.type = ACL_KERNEL_TYPE_VECTOR;
            function.is_mix = function.meta.cross_core_sync;
            break;
        case CoreKind::kMixLedByCube:
        case CoreKind::kMixLedByVector:
            require(function.is_mix, "the name of a mix kernel needs _mix_aic or _mix_aiv");
            break;
        default:
            break;
    }
    const bool on_vector =
        function.type == ACL_KERNEL_TYPE_VECTOR || (function.type == ACL_KERNEL_TYPE_AICORE && vector_half);
    (on_vector ? function.vector_offset : function.cube_offset) = symbol.file_offset;
    return function;
}

void join_halves(Function& function, const Function& half) {
    std::optional<uint64_t>& missing = half.vector_offset ? function.vector_offset : function.cube_offset;
    if (!half.is_mix || missing)
        fail(ACL_ERROR_RT_PARAM_INVALID, "the binary defines %s twice", half.name.c_str());
    missing = half.vector_offset ? half.vector_offset : half.cube_offset;
    if (half.vector_offset) function.entry = half.entry;
    function.type = ACL_KERNEL_TYPE_MIX;
    function.is_mix = true;
}

// 0 unless the name ends in a number.
uint64_t tiling_key(const std::string& name) {
    const char* end = name.data() + name.size();
    uint64_t key = 0;
    return std::from_chars(name.data() + (name.rfind('_') + 1), end, key).ptr == end ? key : 0;
}

}  // namespace

std::shared_ptr<Binary> Binary::for_ai_core(std::string bytes, const BinaryHints& hints) {
    auto binary = binary_holding(std::move(bytes));
    const Elf elf(binary->image->bytes);
    const bool sync_address_is_global = takes_sync_address_as_global(elf);
    const std::optional<aclrtKernelType> needed_core = core_of_instructions(elf);
    const aclrtKernelType default_type = hints.default_type.value_or(
        elf.machine == Elf::kAscendMachine || needed_core ? ACL_KERNEL_TYPE_CUBE : ACL_KERNEL_TYPE_VECTOR);
    for (const Elf::Symbol& symbol : kernel_symbols(elf)) {
        Function function = describe_symbol(elf, symbol, default_type);
        function.binary = binary.get();
        function.is_on_wrong_core = needed_core && function.type != *needed_core;
        function.has_sync_slot = !is_950() && !sync_address_is_global &&
                                 (function.is_mix || function.meta.cross_core_sync || hints.inter_core_sync);
        if (binary->functions.empty()) binary->first_function = function.name;
        std::shared_ptr<Function>& known = binary->functions[function.name];
        if (known) {
            join_halves(*known, function);
        } else {
            known = std::make_shared<Function>(std::move(function));
        }
    }
    for (const auto& [name, function] : binary->functions) {
        if (!function->meta.found_by_key) continue;
        binary->functions_by_key.emplace(function->meta.entry_number.value_or(tiling_key(name)),
                                         function.get());
    }
    return binary;
}

std::shared_ptr<Binary> Binary::for_ai_cpu(std::string bytes) {
    auto binary = binary_holding(std::move(bytes));
    binary->is_aicpu = true;
    try {
        const Elf elf(binary->image->bytes);
        if (elf.machine != kHostMachine) return binary;
        for (const Elf::Symbol& entry : cpu_entries(elf)) binary->exported_entries.emplace(entry.name);
    } catch (const Error&) {
        // CANN does not look into an AI CPU binary either. A launch will say that nothing here can run.
        binary->exported_entries.clear();
    }
    return binary;
}

std::shared_ptr<Function> Binary::add_cpu_function(const std::string& name, const std::string& symbol) {
    if (const auto known = functions.find(name); known != functions.end()) return known->second;
    auto function = std::make_shared<Function>();
    function->binary = this;
    function->name = name;
    function->type = ACL_KERNEL_TYPE_AICPU;
    if (exported_entries.count(symbol) != 0) function->entry = MSDUMP_ENTRY_PREFIX + symbol;
    functions.emplace(name, function);
    return function;
}

std::shared_ptr<Function> Binary::function_named(const std::string& name, rtError_t missing) const {
    const auto found = functions.find(name);
    if (found == functions.end()) fail(missing, "the binary has no function %s", name.c_str());
    return found->second;
}

std::shared_ptr<Function> Binary::function_with_key(uint64_t key, rtError_t missing) const {
    const auto found = functions_by_key.find(key);
    if (found == functions_by_key.end()) fail(missing, "the binary has no function with tiling key %lu", key);
    return functions.at(found->second->name);
}

const ParameterTable& Function::parameter_table() const {
    if (is_aicpu()) fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "an AI CPU kernel has no parameter table");
    require(meta.has_table, "the kernel's metadata does not describe its parameters");
    return meta.table;
}

}  // namespace sim
