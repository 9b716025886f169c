#include "checks/settings.h"

#include <fstream>

namespace sim {

Settings::Settings(const std::string& its_folder) : folder(its_folder) {
    std::ifstream file(folder + "/checks");
    const auto number = [&] {
        uint64_t value = 0;
        file >> value;
        return value;
    };
    for (std::string key; file >> key;) {
        if (key == "timeout") file >> timeout_ms;
        if (key == "debugger") file >> debugger_parent;
        if (key == "stale") run.stale_byte = number();
        if (key == "stack") run.stack_byte = number();
        if (key == "reversed") file >> run.is_reversed;
        if (key == "sums-backwards") file >> run.sums_backwards;
        if (key == "auto-sync") file >> has_auto_sync;
        if (key == "watched") file >> watched;
        if (key == "fence") fences.push_back({number(), number()});
        if (key == "polling-site") polling_sites.insert(number());
        if (key == "polled") polled.push_back({number(), number()});
        if (key == "follow") file >> follows_suspects;
        if (key == "log") file >> logs_instructions;
        if (key == "why")
            file >> question.address >> question.relative >> question.absolute >> question.budget;
        if (key == "tensor") {
            Tensor& tensor = tensors.emplace_back();
            file >> tensor.start >> tensor.size >> tensor.reach >> tensor.is_workspace;
            std::getline(file.ignore(), tensor.name);
        }
    }
    run.allows_dry_run = !follows_suspects && !logs_instructions && question.address == 0;
}

}  // namespace sim
