// The scalar unit's loads and stores, through a tensor or through a raw pointer.
#pragma once

#include "engine/core.h"

namespace sim {

// As `access` and `touch` in MsdumpEngine.
void* access_element(Core& core, const char* call, Access how, const Operand& element, uint64_t bytes,
                     void* value);
void touch_raw(Core& core, uint64_t address, uint64_t bytes, bool is_store);

// Tells the watcher that the kernel has made the raw access that it announced last.
inline void settle(Core& core) {
    if (!core.has_unsettled_step) return;
    core.has_unsettled_step = false;
    if (core.watcher != nullptr) core.watcher->after(core, core.scalar_step, core.footprint);
}

}  // namespace sim
