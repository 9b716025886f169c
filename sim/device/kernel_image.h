// A loaded kernel, and where it could keep something from one block to the next.
#pragma once

#include <string>
#include <vector>

#include "device/allocation_table.h"

namespace sim {

class KernelImage {
public:
    KernelImage() = default;
    // `bytes` is the file that `library` was loaded from.
    KernelImage(void* library, const std::string& bytes);

    void* library() const { return library_; }

    // The segments that hold its global and static variables.
    const std::vector<Extent>& variables() const { return variables_; }

    // Something from another library that may have state or effects, such as `rand` or `malloc`. Empty if it
    // uses none.
    const std::string& impure_import() const { return impure_import_; }

private:
    void* library_ = nullptr;
    std::vector<Extent> variables_;
    std::string impure_import_;
};

}  // namespace sim
