// The Matmul API.
#pragma once
