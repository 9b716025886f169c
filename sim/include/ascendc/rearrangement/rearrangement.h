// The calls that sort, transpose and scatter.
#pragma once
