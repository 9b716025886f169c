// From a file or from bytes to a binary, by way of the load options and the sidecar.
#pragma once

#include "runtime/core/binary.h"

namespace sim {

std::shared_ptr<Binary> load_from_file(const std::string& path, const rtLoadBinaryConfig_t* options);
std::shared_ptr<Binary> load_from_data(const void* data, uint64_t size, const rtLoadBinaryConfig_t* options);
// By its magic, with no load options.
std::shared_ptr<Binary> load_described(const rtDevBinary_t* described);

}  // namespace sim
