// libascend_dump.so. It hands out size records, and never writes a dump.
#include <atomic>
#include <cstdlib>
#include <string_view>

#include "dump/adump_pub.h"
#include "dump/scene.h"

namespace {

enum class Scene { kOff, kWithoutRecords, kWithRecords };

Scene scene_named(std::string_view name) {
    if (name == "aic_err_brief_dump" || name == "aic_err_detail_dump") return Scene::kWithRecords;
    return name == "aic_err_norm_dump" ? Scene::kWithoutRecords : Scene::kOff;
}

const char* variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::atomic<Scene> scene{Scene::kOff};

[[gnu::constructor]] void read_environment() {
    scene = scene_named(variable("ASCEND_DUMP_SCENE"));
    if (scene == Scene::kOff && *variable("NPU_COLLECT_PATH") != '\0') scene = Scene::kWithoutRecords;
}

template <uint64_t kWords, uint64_t kIndexFlag>
class Ring {
public:
    void* take(uint32_t words, uint64_t& index) {
        if (words > kLongestRecord || scene != Scene::kWithRecords) return nullptr;
        const uint64_t position = cursor_.fetch_add(kHeaderWords + words);
        const uint64_t offset = position % kWords;
        index = kMagic | kIndexFlag | (position / kWords % 128) << 24U | offset;
        words_[offset] = kMagic | words;
        words_[offset + 1] = index;
        return words_ + offset + kHeaderWords;
    }

private:
    static constexpr uint64_t kMagic = 0xA5A5A5A5'00000000;
    static constexpr uint64_t kHeaderWords = 2;
    static constexpr uint64_t kLongestRecord = 4000;

    std::atomic<uint64_t> cursor_{0};
    // A record that starts near the end runs on past it.
    uint64_t words_[kWords + kHeaderWords + kLongestRecord] = {};
};

Ring<393216, 0> dynamic_ring;
Ring<131072, 0x8000'0000> static_ring;

}  // namespace

void msdump_sim_set_dump_scene(const char* name) {
    Scene off = Scene::kOff;
    // The older name counts only in the JSON file.
    scene.compare_exchange_strong(
        off, name == std::string_view("lite_exception") ? Scene::kWithRecords : scene_named(name));
}

void* Adx::AdumpGetDFXInfoAddrForDynamic(uint32_t words, uint64_t& index) {
    return dynamic_ring.take(words, index);
}

void* Adx::AdumpGetDFXInfoAddrForStatic(uint32_t words, uint64_t& index) {
    return static_ring.take(words, index);
}

void* Adx::AdumpGetSizeInfoAddr(uint32_t words, uint32_t& index) {
    constexpr uint64_t kWords = 60000;
    constexpr uint64_t kLongestRecord = 1000;
    static uint64_t ring[kWords + kLongestRecord];
    static std::atomic<uint64_t> cursor{0};
    static std::atomic<uint32_t> next_index{0x2000};
    if (words > kLongestRecord) return nullptr;
    index = next_index++;
    return ring + cursor.fetch_add(words) % kWords;
}
