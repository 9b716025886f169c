#include "shared/counting.h"

namespace shared {

uint32_t doubled(uint32_t number) { return 2 * number; }

}  // namespace shared
