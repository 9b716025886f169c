// The basic calls of the cube core.
#pragma once
