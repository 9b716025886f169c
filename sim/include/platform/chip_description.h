// A chip's description: texts by section and key, as in CANN's platform_config files.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
public:
    using Section = std::map<std::string, std::string>;

    bool Init() { return true; }

    bool GetPlatformRes(const std::string& label, Section& section) const {
        const auto found = sections_.find(label);
        if (found != sections_.end()) section = found->second;
        return found != sections_.end();
    }

    bool GetPlatformRes(const std::string& label, const std::string& key, std::string& value) const {
        const auto section = sections_.find(label);
        if (section == sections_.end() || section->second.count(key) == 0) return false;
        value = section->second.at(key);
        return true;
    }

    template <typename... Arguments>
    bool GetPlatformResWithLock(Arguments&&... arguments) const {
        return GetPlatformRes(arguments...);
    }

    void SetPlatformRes(const std::string& label, const Section& section) { sections_[label] = section; }
    void SetPlatformResWithLock(const std::string& label, const Section& section) {
        sections_[label] = section;
    }

    uint32_t GetCoreNum() const { return cores_; }
    void SetCoreNum(uint32_t cores) { cores_ = cores; }
    void SetCoreNumByCoreType(const std::string& type) { cores_ = GetCoreNumByType(type); }

    uint32_t GetCoreNumByType(const std::string& type) const {
        return number("SoCInfo", type == "VectorCore" ? "vector_core_cnt" : "ai_core_cnt");
    }

    void GetLocalMemSize(LocalMemType type, uint64_t& size) const {
        switch (type) {
            case LocalMemType::L0_A:
                size = number("AICoreSpec", "l0_a_size");
                break;
            case LocalMemType::L0_B:
                size = number("AICoreSpec", "l0_b_size");
                break;
            case LocalMemType::L0_C:
                size = number("AICoreSpec", "l0_c_size");
                break;
            case LocalMemType::L1:
                size = number("AICoreSpec", "l1_size");
                break;
            case LocalMemType::UB:
                size = number("AICoreSpec", "ub_size");
                break;
            case LocalMemType::L2:
                size = number("SoCInfo", "l2_size");
                break;
            case LocalMemType::HBM:
                size = number("SoCInfo", "memory_size");
                break;
            default:
                size = 0;
        }
    }

    // In bytes for each cycle. Only L2 and HBM have one.
    void GetLocalMemBw(LocalMemType type, uint64_t& rate) const {
        rate = 0;
        if (type == LocalMemType::L2) rate = number("AICoreMemoryRates", "l2_rate");
        if (type == LocalMemType::HBM) rate = number("AICoreMemoryRates", "ddr_rate");
    }

    // Not in CANN. It is 0 if the key is missing.
    uint64_t number(const std::string& label, const std::string& key) const {
        std::string text;
        return GetPlatformRes(label, key, text) ? std::strtoull(text.c_str(), nullptr, 10) : 0;
    }

private:
    std::map<std::string, Section> sections_;
    uint32_t cores_ = 0;
};

}  // namespace fe
