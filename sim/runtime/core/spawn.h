#pragma once

#include <string>
#include <vector>

namespace sim {

// The program's environment without the variables that load code into every process.
std::vector<std::string> device_environment();

// Starts msdump-sim-device in a session of its own, and not as a child, so the program's wait calls and
// SIGCHLD handler never meet it. The calling thread must have every signal blocked.
void spawn_device(int socket, int memory_file, const std::vector<std::string>& environment);

}  // namespace sim
