// Which family runs each instruction that sorts, transposes or scatters.
#include "engine/step.h"

namespace sim {

const Family* rearrangement_family(Operation /*operation*/) { return nullptr; }

}  // namespace sim
