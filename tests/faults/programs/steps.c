// Takes the steps that its arguments name, and prints a line for each launch whose result was right.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "doubling.h"

static struct launcher launcher;
static int64_t elements = 1024;
static int64_t serial;
static bool impatient;
static volatile sig_atomic_t caught[NSIG];

// After the step `impatient`, a socket's time limit passes 200 times sooner.
int setsockopt(int socket, int level, int name, const void* value, socklen_t size) {
    struct timeval limit;
    if (impatient && level == SOL_SOCKET && name == SO_RCVTIMEO) {
        limit = *(const struct timeval*)value;
        const long microseconds = (limit.tv_sec * 1000000 + limit.tv_usec) / 200 + 1;
        limit = (struct timeval){microseconds / 1000000, microseconds % 1000000};
        value = &limit;
    }
    return (int)syscall(SYS_setsockopt, socket, level, name, value, size);
}

static void launch_some(int count) {
    if (!launcher.stream) launcher = open_device();
    for (; count > 0; count--) {
        double_and_check(&launcher, elements, serial);
        printf("launch %d was right\n", (int)serial++);
    }
}

// Each execution doubles a new tensor's copy, so that what it saw can be told from the kernel's arguments.
static void run_graph(int executions, bool destroys_early) {
    if (!launcher.stream) launcher = open_device();
    const size_t size = elements * sizeof(float);
    void* given = upload_tensor(elements, serial);
    void* tensor = upload_tensor(elements, 0);
    aclrtEvent gate;
    aclrtStream other;
    aclmdlRI graph;
    OK(aclrtCreateEventWithFlag(&gate, ACL_EVENT_EXTERNAL) || aclrtCreateStream(&other));
    OK(aclmdlRICaptureBegin(launcher.stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    OK(aclrtStreamWaitEvent(launcher.stream, gate));
    OK(aclrtMemcpyAsync(tensor, size, given, size, ACL_MEMCPY_DEVICE_TO_DEVICE, launcher.stream));
    OK(launch(&launcher, tensor, elements, serial));
    OK(aclmdlRICaptureEnd(launcher.stream, &graph));
    if (!destroys_early) OK(aclrtRecordEvent(gate, other));
    for (int count = 0; count < executions; count++) {
        OK(aclmdlRIExecuteAsync(graph, launcher.stream));
        printf("execution %d was queued\n", count);
    }
    if (destroys_early) OK(aclmdlRIDestroy(graph) || aclrtRecordEvent(gate, other));
    check_doubled(&launcher, tensor, elements, serial);
    if (!destroys_early) OK(aclmdlRIDestroy(graph));
    OK(aclrtFree(tensor) || aclrtFree(given));
    printf("launch %d was right\n", (int)serial++);
}

static void fill_journal(int mebibytes) {
    static char value[1 << 15];
    for (int count = 0; count < mebibytes * 32; count++) {
        aclrtArgsHandle args;
        aclrtParamHandle param;
        OK(aclrtKernelArgsInit(launcher.function, &args));
        OK(aclrtKernelArgsAppend(args, value, sizeof value, &param));
    }
}

static void count_signal(int number) { caught[number]++; }

// None restarts a system call, and the timer interrupts every wait.
static void handle_every_signal(void) {
    const struct sigaction action = {.sa_handler = count_signal};
    for (int number = 1; number <= SIGSYS; number++) sigaction(number, &action, NULL);
    const struct itimerval often = {{0, 1000}, {0, 1000}};
    setitimer(ITIMER_REAL, &often, NULL);
}

static void report_signals(void) {
    static const int raised[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGABRT, SIGFPE, SIGSYS, SIGUSR1};
    for (size_t index = 0; index < sizeof raised / sizeof *raised; index++) raise(raised[index]);
    for (int number = 1; number <= SIGSYS; number++) {
        if (caught[number] && number != SIGALRM) printf("signal %d came %d times\n", number, caught[number]);
    }
}

// Any thread that has not blocked the signal would take it, and end the process.
static void await_signal(void) {
    sigset_t wanted;
    int number = 0;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGTERM);
    OK(sigprocmask(SIG_BLOCK, &wanted, NULL) || kill(getpid(), SIGTERM) || sigwait(&wanted, &number));
}

// The simulated runtime keeps descriptors, as a driver does, so only a fresh child can close them all.
static void go_on_in_child(bool parent_waits) {
    const pid_t child = fork();
    int status = 0;
    if (child && parent_waits) OK(waitpid(child, &status, 0) != child || !WIFEXITED(status));
    if (child) _exit(parent_waits ? WEXITSTATUS(status) : FINISHED);
    launcher.stream = NULL;
}

enum { FIRST_FILE = 3, FILES = 32 };

// Their numbers go to files of our own, which nobody else may then write to or close.
static void replace_descriptors(void) {
    for (int number = FIRST_FILE; number < 1024; number++) close(number);
    for (int index = 0; index < FILES; index++)
        OK(open("mine", O_RDWR | O_CREAT, 0600) != FIRST_FILE + index);
}

static void check_descriptors(void) {
    for (int index = 0; index < FILES; index++) OK(lseek(FIRST_FILE + index, 0, SEEK_END) != 0);
    puts("my files are untouched");
}

static void leave_descriptors(int spare) {
    const struct rlimit limit = {64, 64};
    OK(setrlimit(RLIMIT_NOFILE, &limit));
    int last = -1;
    for (int file; (file = open("/dev/null", O_RDONLY)) >= 0;) last = file;
    while (spare--) close(last--);
}

static void take(const char* step) {
    const char* value = strchr(step, '=') ? strchr(step, '=') + 1 : "";
#define IS(name) (strncmp(step, name, strlen(name)) == 0)
    if (IS("launch=")) {
        launch_some(atoi(value));
    } else if (IS("graph=") || IS("destroyed-graph=")) {
        run_graph(atoi(value), IS("destroyed"));
    } else if (IS("elements=")) {
        elements = atoi(value);
    } else if (IS("journal=")) {
        fill_journal(atoi(value));
    } else if (IS("shell=")) {
        OK(system(value));
    } else if (IS("pause")) {
        puts("paused");
        for (char byte; read(STDIN_FILENO, &byte, 1) < 0;) continue;
    } else if (IS("impatient")) {
        impatient = true;
    } else if (IS("handle-signals")) {
        handle_every_signal();
    } else if (IS("report-signals")) {
        report_signals();
    } else if (IS("await-signal")) {
        await_signal();
    } else if (IS("fork")) {
        go_on_in_child(true);
    } else if (IS("daemonise")) {
        go_on_in_child(false);
        OK(setsid() < 0 || chdir("/"));
        umask(0777);
        go_on_in_child(false);
    } else if (IS("replace-descriptors")) {
        replace_descriptors();
    } else if (IS("check-descriptors")) {
        check_descriptors();
    } else if (IS("spare-descriptors=")) {
        leave_descriptors(atoi(value));
    } else {
        OK(fprintf(stderr, "%s is no step\n", step));
    }
}

static pthread_t first_thread;

static void* take_all(void* given) {
    if (!pthread_equal(pthread_self(), first_thread)) OK(pthread_join(first_thread, NULL));
    for (char** step = given; *step; step++) {
        if (strcmp(*step, "end-first-thread") == 0) {
            OK(pthread_create(&(pthread_t){0}, NULL, take_all, step + 1));
            pthread_exit(NULL);
        }
        take(*step);
    }
    puts("finished");
    exit(FINISHED);
}

int main(int count, char** steps) {
    setlinebuf(stdout);
    (void)count;
    OK(aclInit(NULL));
    first_thread = pthread_self();
    take_all(steps + 1);
}
