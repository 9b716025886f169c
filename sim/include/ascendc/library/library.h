// The high-level calls, which are written on the basic ones.
#pragma once
