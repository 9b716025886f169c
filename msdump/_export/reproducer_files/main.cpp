// Repeats one captured kernel launch, and checks its outputs. README.md explains the exit statuses.
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>

#include "compare.h"

namespace {

enum Status { kPassed = 0, kFailed = 1, kUnchecked = 2 };

struct Verdict {
    Status status;
    std::string reason;
};

struct Settings {
    int32_t device = 0;
    int32_t timeout_seconds = 60;
    std::string data;
};

// Beside the build folder, or beside the program, or in the current folder.
std::string usual_data_folder() {
    char path[PATH_MAX] = {};
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0) return "data";
    const std::string program = path;
    for (const char* relative : {"/data", "/../data"}) {
        const std::string folder = program.substr(0, program.rfind('/')) + relative;
        if (access((folder + "/arguments.bin").c_str(), F_OK) == 0) return folder;
    }
    return "data";
}

int32_t whole_number(const std::string& flag, const char* text, long least, long most) {
    char* end = nullptr;
    const long value = std::strtol(text, &end, 10);
    if (end == text || *end || value < least || value > most) {
        throw SetupError(flag + " needs a whole number from " + std::to_string(least) + " to " +
                         std::to_string(most));
    }
    return static_cast<int32_t>(value);
}

Settings settings_from(int count, char** words) {
    Settings settings;
    settings.data = usual_data_folder();
    for (int i = 1; i < count; i += 2) {
        const std::string flag = words[i];
        const char* value = words[i + 1];
        if (value && flag == "--device") {
            settings.device = whole_number(flag, value, 0, INT32_MAX);
        } else if (value && flag == "--timeout") {
            settings.timeout_seconds = whole_number(flag, value, 1, INT32_MAX / 1000);
        } else if (value && flag == "--data") {
            settings.data = value;
        } else {
            throw SetupError("usage: reproducer [--device N] [--timeout SECONDS] [--data FOLDER]");
        }
    }
    return settings;
}

void print(const Output& output, const Comparison& result) {
    std::string line = output.name + std::string(": ");
    if (result.unequal == 0) {
        line += "identical";
    } else {
        line += std::to_string(result.unequal) + " of " + std::to_string(result.total) +
                " elements differ, " + std::to_string(result.beyond_tolerance) + " beyond tolerance";
    }
    if (result.beyond_tolerance) line += "; " + result.first;
    if (result.beyond_tolerance && !result.written_wrongly && output.size_is_guess) {
        line +=
            ". The kernel did not write them, and the size is a guess, so they may belong to another tensor";
    }
    std::puts(line.c_str());
}

Verdict unless(const char* doubt, const Verdict& verdict) {
    return doubt ? Verdict{kUnchecked, verdict.reason + ", but " + doubt} : verdict;
}

class Judge {
public:
    Judge(const Launch& launch, const DataFolder& data, Device& device)
        : launch_(launch), data_(data), device_(device) {}

    Verdict verdict() {
        if (const std::string failure = run(nullptr); !failure.empty()) {
            return unless(launch_.doubt_if_failed, {kFailed, failure});
        }
        bool differs = false;
        bool is_exact = true;
        std::vector<const Output*> unchanged;
        for (const Output& output : launch_.outputs) {
            const Comparison result = compare(output, launch_.regions[output.region], device_, data_);
            print(output, result);
            differs |= result.beyond_tolerance != 0;
            is_exact &= result.unequal == 0;
            if (result.written == 0) unchanged.push_back(&output);
        }
        if (Verdict overrun = check_margins(); overrun.status != kPassed) return overrun;
        if (launch_.outputs.empty()) {
            return {kUnchecked, "the kernel finished, but there is nothing to compare: " +
                                    std::string(launch_.why_no_outputs)};
        }
        if (differs) {
            return unless(launch_.doubt_if_different, {kFailed, "the outputs differ from the expected ones"});
        }
        if (!wrote_the_answer(unchanged)) {
            return {kUnchecked,
                    "the buffers held the expected values before the launch, so the kernel may not have "
                    "written them"};
        }
        if (!is_exact) return unless(launch_.doubt_if_close, {kPassed, "the outputs are within tolerance"});
        return unless(launch_.doubt_if_identical, {kPassed, "the outputs are identical"});
    }

    bool saw_failure() const { return saw_failure_; }

private:
    std::string run(const Output* spoiled) {
        std::string failure = device_.run(spoiled);
        saw_failure_ = !failure.empty();
        return failure;
    }

    Verdict check_margins() const {
        Verdict found{kPassed, ""};
        for (size_t number = 0; number < launch_.regions.size(); number++) {
            if (!device_.was_overrun(number)) continue;
            const Region& region = launch_.regions[number];
            const std::string reason = "the kernel wrote outside " + std::string(region.tensors);
            if (!region.size_is_guess) return {kFailed, reason};
            found = {kUnchecked, reason + ", whose size is a guess"};
        }
        return found;
    }

    // A buffer that held the answer beforehand matches even if the kernel does nothing.
    bool wrote_the_answer(const std::vector<const Output*>& unchanged) {
        bool is_shown = unchanged.size() < launch_.outputs.size();
        for (const Output* output : unchanged) {
            if (output->is_declared && !is_rewritten(*output)) return false;
            is_shown |= output->is_declared;
        }
        // Outputs usually come last.
        for (size_t i = unchanged.size(); i > 0 && !is_shown; i--) is_shown = is_rewritten(*unchanged[i - 1]);
        return is_shown;
    }

    bool is_rewritten(const Output& output) {
        if (saw_failure_ || !run(&output).empty()) return false;
        const Comparison result = compare(output, launch_.regions[output.region], device_, data_, true);
        return result.written > 0 && result.written_wrongly == 0;
    }

    const Launch& launch_;
    const DataFolder& data_;
    Device& device_;
    bool saw_failure_ = false;
};

Status reproduce(const Settings& settings) {
    const Launch launch = captured_launch();
    std::puts(launch.title);
    if (launch.simulated_chip) setenv("MSDUMP_SIM_SOC", launch.simulated_chip, 0);
    const DataFolder data(settings.data);
    Device device(launch, data, settings.device, settings.timeout_seconds * 1000);
    Judge judge(launch, data, device);
    const auto [status, reason] = judge.verdict();
    const char* word = status == kPassed ? "PASSED" : status == kFailed ? "FAILED" : "UNCHECKED";
    std::printf("%s: %s\n", word, reason.c_str());
    // The runtime may wait at exit for a kernel that never ends.
    if (judge.saw_failure()) std::_Exit(status);
    device.close();
    return status;
}

}  // namespace

int main(int count, char** words) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    try {
        return reproduce(settings_from(count, words));
    } catch (const SetupError& error) {
        std::fprintf(stderr, "reproducer: %s\n", error.what());
        return kUnchecked;
    }
}
