#pragma once

// How aclInit passes on the dump_scene of its JSON file. The first scene stays, and the environment comes
// first.
extern "C" void msdump_sim_set_dump_scene(const char* name);
