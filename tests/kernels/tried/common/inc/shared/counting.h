#pragma once

#include <cstdint>

namespace shared {

uint32_t doubled(uint32_t number);
// No source defines this one.
uint32_t for_another_chip(uint32_t number);

}  // namespace shared
