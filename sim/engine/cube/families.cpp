// Which family runs each instruction of the cube core.
#include "engine/step.h"

namespace sim {

const Family* cube_family(Operation /*operation*/) { return nullptr; }

}  // namespace sim
