#pragma once

namespace sim {

// A file descriptor that no child of the program keeps, whether it execs or only forks.
class Descriptor {
public:
    Descriptor() = default;
    // Takes over the result of a system call made with its close-on-exec flag; fails if the call did.
    Descriptor(int number, const char* action);
    Descriptor(Descriptor&& other) noexcept;
    Descriptor& operator=(Descriptor&& other) noexcept;
    ~Descriptor();

    int number() const { return number_; }
    bool is_open() const { return number_ >= 0; }

    // For a forked child, which abandons the objects that own them.
    static void close_all();

private:
    int number_ = -1;
};

}  // namespace sim
