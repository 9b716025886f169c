// A value that is made at its first use. A plain local static would hang a child that was forked while
// another thread was making it, whereas pthread_once starts again in the child.
#pragma once

#include <mutex>

namespace sim {

// Each lambda has a type of its own, and so a value of its own.
template <typename Make>
auto made_once(Make make) {
    static std::once_flag flag;
    static decltype(make()) value;
    std::call_once(flag, [&] { value = make(); });
    return value;
}

}  // namespace sim
