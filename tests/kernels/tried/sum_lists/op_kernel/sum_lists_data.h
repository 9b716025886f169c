#pragma once

#include <cstdint>

struct SumListsData {
    uint32_t count;
    int32_t extra;
    uint32_t uses_workspace;
};
