#include "device/dry_run.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>

#include "device/checked_launch.h"
#include "device/written_ranges.h"

namespace sim {
namespace {

// Enough for tens of gigabytes in ordinary tiles. It ends the dry run of a kernel that never ends.
constexpr suseconds_t kMaxMicroseconds = 500'000;
constexpr size_t kMaxRanges = size_t{1} << 18U;
// Matrix products of this worth take about that long to compute, and earn the dry run both limits again.
constexpr uint64_t kWorkPerExtension = uint64_t{4} << 30U;
constexpr uint64_t kMaxExtensions = 32;
constexpr size_t kMaxOpenPages = 256;
// Shorter rows take about as long in a dry run as in a real one.
constexpr uint64_t kMinMeanRowBytes = 1024;
constexpr uint64_t kRowsBeforeJudging = 256;
// A block seldom reads more tensors than this at a time.
constexpr size_t kRecentReads = 8;
// Only the first access to a page is seen, so what follows may come from any block.
constexpr uint32_t kAnyBlock = UINT32_MAX;

constexpr const char* kSharedBytes = "a block writes device memory that another block uses";
constexpr const char* kDirectAccess =
    "a block accesses device memory directly, and does more than read a few constants";

struct Read {
    uint64_t start;
    uint64_t end;
    uint32_t block;
};

struct DryRun {
    Extent device_memory;
    Extent unified_buffer;
    // Shared with the original.
    char* obstacle;
    int answer;
    WrittenRanges writes{};
    std::vector<Read> reads{};
    std::vector<uint64_t> open_pages{};
    uint64_t rows = 0;
    uint64_t row_bytes = 0;
    // What the matrix products are worth in bytes.
    uint64_t work = 0;
    uint64_t periods = 0;

    uint64_t extensions() const { return std::min(work / kWorkPerExtension, kMaxExtensions); }
};

constexpr size_t kMaxObstacleSize = 256;

// The callbacks of the kernel interface take no context.
DryRun* dry_run;

uint64_t page_size() { return static_cast<uint64_t>(getpagesize()); }

bool holds(Extent extent, uint64_t address) { return address - extent.base < extent.size; }

void protect(Extent extent, int rights) {
    const uint64_t start = extent.base / page_size() * page_size();
    if (mprotect(reinterpret_cast<void*>(start), extent.base + extent.size - start, rights) != 0)
        end_dry_run("the dry run cannot protect memory");
}

// Tiling data and GetValue read device memory directly. That is the real data as long as no block writes it.
void open_for_reading(uint64_t page) {
    std::vector<uint64_t>& pages = dry_run->open_pages;
    const bool is_write = std::find(pages.begin(), pages.end(), page) != pages.end();
    if (is_write || pages.size() == kMaxOpenPages ||
        dry_run->writes.has_other_writer(page, page + page_size(), kAnyBlock))
        end_dry_run(kDirectAccess);
    pages.push_back(page);
    protect({page, page_size()}, PROT_READ);
}

void on_signal(int signal, siginfo_t* info, void* context) {
    if (goes_on_after(signal, context)) return;
    if (signal == SIGPROF) {
        if (++dry_run->periods > dry_run->extensions()) end_dry_run("the dry run takes too long");
        return;
    }
    if (signal != SIGSEGV) end_dry_run("a block crashes");
    const auto address = reinterpret_cast<uint64_t>(info->si_addr);
    if (holds(dry_run->unified_buffer, address))
        end_dry_run("a block uses UB in a way that depends on its data");
    if (!holds(dry_run->device_memory, address))
        end_dry_run("a block writes a global or static variable, or crashes");
    open_for_reading(address / page_size() * page_size());
}

void begin_dry_run(const KernelImage& image, pid_t original) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != original) _exit(1);
    struct sigaction action{};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPROF})
        sigaction(signal, &action, nullptr);
    const itimerval limit{{0, kMaxMicroseconds}, {0, kMaxMicroseconds}};
    setitimer(ITIMER_PROF, &limit, nullptr);
    close(STDOUT_FILENO);
    std::clearerr(stdout);
    // The signal handler must not allocate.
    dry_run->open_pages.reserve(kMaxOpenPages);
    protect(dry_run->device_memory, PROT_NONE);
    protect(dry_run->unified_buffer, PROT_NONE);
    for (const Extent& segment : image.variables()) protect(segment, PROT_READ);
}

void note_read(const Read& read) {
    std::vector<Read>& reads = dry_run->reads;
    for (size_t back = 1; back <= std::min(reads.size(), kRecentReads); ++back) {
        Read& earlier = reads[reads.size() - back];
        if (earlier.block == read.block && earlier.start <= read.start && read.start <= earlier.end) {
            earlier.end = std::max(earlier.end, read.end);
            return;
        }
    }
    reads.push_back(read);
}

const char* obstacle_at_end() {
    if (std::ferror(stdout) != 0) return "a block prints";
    for (const uint64_t page : dry_run->open_pages) {
        if (dry_run->writes.has_other_writer(page, page + page_size(), kAnyBlock)) return kDirectAccess;
    }
    for (const Read& read : dry_run->reads) {
        if (dry_run->writes.has_other_writer(read.start, read.end, read.block)) return kSharedBytes;
    }
    return nullptr;
}

}  // namespace

std::optional<std::string> fork_dry_run(const KernelImage& image, Extent device_memory,
                                        Extent unified_buffer) {
    static void* const shared =
        mmap(nullptr, kMaxObstacleSize, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) return "there is no memory for a dry run";
    auto* obstacle = static_cast<char*>(shared);
    std::snprintf(obstacle, kMaxObstacleSize, "the dry run could not run");
    // The copy closes this when it has its answer, so that nothing waits while its memory is taken down.
    int answer[2];
    if (pipe2(answer, O_CLOEXEC) != 0) return obstacle;
    static pid_t earlier_copy;
    if (earlier_copy > 0) waitpid(earlier_copy, nullptr, 0);
    pause_checks();
    const pid_t original = getpid();
    const pid_t copy = earlier_copy = fork();
    if (copy == 0) {
        static DryRun state{device_memory, unified_buffer, obstacle, answer[1]};
        dry_run = &state;
        begin_dry_run(image, original);
        return std::nullopt;
    }
    close(answer[1]);
    map_tensors_until(answer[0]);
    for (char byte = 0; read(answer[0], &byte, 1) < 0 && errno == EINTR;) {
    }
    close(answer[0]);
    resume_checks(*obstacle == '\0');
    return obstacle;
}

bool is_dry_run() { return dry_run != nullptr; }

void note_copy(uint32_t block, int how, uint64_t address, uint64_t bytes) {
    if (!holds(dry_run->device_memory, address)) end_dry_run("a block copies from outside device memory");
    if (how == MSDUMP_ACCESS_READ) {
        note_read({address, address + bytes, block});
    } else if (dry_run->writes.add(address, address + bytes, block)) {
        end_dry_run(kSharedBytes);
    }
    dry_run->row_bytes += bytes;
    ++dry_run->rows;
    if (dry_run->rows >= kRowsBeforeJudging &&
        dry_run->row_bytes + dry_run->work < dry_run->rows * kMinMeanRowBytes)
        end_dry_run("the copies are so short that threads would not be faster");
    if (dry_run->reads.size() + dry_run->writes.size() > kMaxRanges * (1 + dry_run->extensions()))
        end_dry_run("the copies are too scattered");
}

void note_work(uint64_t bytes) { dry_run->work += bytes; }

void end_dry_run(const char* obstacle) {
    if (obstacle == nullptr) obstacle = obstacle_at_end();
    if (obstacle == nullptr) finish_checks();
    std::snprintf(dry_run->obstacle, kMaxObstacleSize, "%s", obstacle != nullptr ? obstacle : "");
    close(dry_run->answer);
    _exit(0);
}

}  // namespace sim
