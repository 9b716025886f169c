// The same kernel, stopping one tile early in every block.
#define FORGET_LAST_TILE
#include "add.cpp"
