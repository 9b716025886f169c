#include "runtime/core/lifecycle.h"

#include "dump/scene.h"
#include "runtime/core/files.h"
#include "runtime/core/json.h"
#include "runtime/core/messages.h"
#include "runtime/core/runtime.h"

namespace sim {
namespace {

void apply_configuration(const char* path) {
    if (path == nullptr || *path == '\0') return;
    const std::optional<std::string> text = read_file(path);
    if (!text) fail(ACL_ERROR_INVALID_FILE, "cannot read %s", path);
    if (text->empty()) return;
    const std::optional<Json> configuration = parse_json(*text);
    if (!configuration) fail(ACL_ERROR_PARSE_FILE, "%s is not valid JSON", path);
    if (const Json* dump = configuration->find("dump"))
        msdump_sim_set_dump_scene(dump->text_of("dump_scene").c_str());
}

// The last error is that of the rt layer. Many programs shrug off a repeated aclInit.
template <typename Body>
aclError serve_above_rt(const char* call, const Body& body) {
    const int32_t previous = last_error();
    const aclError status = serve(call, body);
    last_error() = previous;
    return status;
}

}  // namespace

aclError initialize(const char* config_path) {
    return serve_above_rt("aclInit", [&](Runtime& runtime) {
        if (runtime.phase == Runtime::Phase::kInitialized)
            fail(ACL_ERROR_REPEAT_INITIALIZE, "already called");
        apply_configuration(config_path);
        runtime.phase = Runtime::Phase::kInitialized;
    });
}

aclError finalize() {
    return serve_above_rt("aclFinalize", [](Runtime& runtime) {
        if (runtime.phase == Runtime::Phase::kFinalized) fail(ACL_ERROR_REPEAT_FINALIZE, "already called");
        runtime.phase = Runtime::Phase::kFinalized;
    });
}

}  // namespace sim
