// Makes the runtime calls that a file lists, one to a line, and prints all that the runtime answers.
// An argument is a number, the name of something in `named`, or [ arguments ] for a pointer to those words.
// With a second argument, it instead prints the lines that crash, and goes on after each in a new process.
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "aclnn/acl_meta.h"
#include "doubling.h"
#include "runtime/rt.h"

enum { MAX_LINES = 1 << 14, MAX_ARGUMENTS = 12, BUFFER_BYTES = 1 << 16, GAP_BYTES = 1 << 24 };

static struct launcher live;
static char image[1 << 22];
static size_t image_size;
static const char stub;
// Zeroed memory, and behind it a gap where nothing may be read.
static char* buffer;
static uint64_t lists[8][MAX_ARGUMENTS];
static unsigned list_count;
static aclrtArgsHandle args;
static aclrtParamHandle param;

static void prepare(void) {
    OK(aclInit(NULL));
    live = open_device();
    OK(aclrtBinaryGetFunction(live.binary, "nothing", &live.function));
    FILE* file = fopen(getenv("TOOLBOX"), "rb");
    image_size = fread(image, 1, sizeof image, file);
    fclose(file);
    void* registered;
    OK(rtDevBinaryRegister(&(rtDevBinary_t){RT_DEV_BINARY_MAGIC_ELF_AIVEC, 0, image, image_size},
                           &registered));
    OK(rtFunctionRegister(registered, &stub, "stub", "nothing", 0));
    buffer = mmap(NULL, BUFFER_BYTES + GAP_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OK(mprotect(buffer, BUFFER_BYTES, PROT_READ | PROT_WRITE));
}

// Makes a new object, and destroys it again if it is to be stale.
static void* made(const char* name, bool stale) {
#define IS(text) (strcmp(name, text) == 0)
    void* object = NULL;
    if (IS("memory")) {
        OK(aclrtMalloc(&object, 64, ACL_MEM_MALLOC_HUGE_FIRST) || aclrtMemset(object, 64, 0, 64));
        if (stale) OK(aclrtFree(object));
    } else if (IS("stream")) {
        OK(aclrtCreateStream(&object));
        if (stale) OK(aclrtDestroyStream(object));
    } else if (IS("event")) {
        OK(aclrtCreateEvent(&object));
        if (stale) OK(aclrtDestroyEvent(object));
    } else if (IS("context")) {
        OK(aclrtCreateContext(&object, 1));
        if (stale) OK(aclrtDestroyContext(object));
        OK(aclrtSetDevice(0));
    } else if (IS("graph")) {
        OK(aclmdlRICaptureBegin(live.stream, ACL_MODEL_RI_CAPTURE_MODE_RELAXED));
        OK(aclmdlRICaptureEnd(live.stream, &object));
        if (stale) OK(aclmdlRIDestroy(object));
    } else if (IS("binary") || IS("function")) {
        struct launcher other;
        load_kernel(&other);
        if (stale) OK(aclrtBinaryUnLoad(other.binary));
        object = IS("binary") ? other.binary : other.function;
    } else if (IS("block")) {
        void* payload;
        OK(rtCreateLaunchArgs(16, 16, 2, buffer + BUFFER_BYTES - 32, &object));
        OK(rtAppendLaunchHostInfo(object, 8, &payload));
        if (stale) OK(rtDestroyLaunchArgs(object));
    } else if (IS("args") || IS("final-args") || IS("placeholder-args")) {
        OK(aclrtKernelArgsInit(live.function, &args) || aclrtKernelArgsAppend(args, &object, 8, &param));
        if (IS("placeholder-args")) OK(aclrtKernelArgsAppendPlaceHolder(args, &param));
        if (IS("final-args")) OK(aclrtKernelArgsFinalize(args));
        // The runtime has one handle for each thread.
        if (stale) OK(aclrtKernelArgsInit(live.function, &args));
        object = args;
    } else if (IS("tensor")) {
        object = aclCreateTensor(NULL, 0, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL);
    }
    return object;
}

static const void* named(const char* name) {
    if (strncmp(name, "new-", 4) == 0) return made(name + 4, false);
    if (strncmp(name, "stale-", 6) == 0) return made(name + 6, true);
    if (name[0] == '\'') return name + 1;
    if (IS("binary")) return live.binary;
    if (IS("function")) return live.function;
    if (IS("stream")) return live.stream;
    if (IS("param")) return param;
    if (IS("stub")) return &stub;
    if (IS("path")) return getenv("TOOLBOX");
    if (IS("image")) return image;
    if (IS("image-size")) return (void*)image_size;
    if (IS("page")) return buffer;
    if (IS("bytes") || IS("dims") || IS("out")) return buffer + BUFFER_BYTES - 1024;
    if (IS("last-byte")) return buffer + BUFFER_BYTES - 1;
    OK(!IS("unmapped"));
    return buffer + BUFFER_BYTES;
}

static uint64_t* read_list(void) {
    uint64_t* list = memset(lists[list_count++], 0, sizeof *lists);
    uint64_t* next = list;
    for (const char* word; (word = strtok(NULL, " \n")) && *word != ']'; next++) {
        if (*word >= '0' && *word <= '9') {
            *next = strtoull(word, NULL, 10);
        } else {
            *next = (uint64_t)(*word == '[' ? read_list() : named(word));
        }
    }
    return list;
}

static void make_call(char* line) {
    typedef uint64_t Word;
    const char* name = strtok(line, " \n");
    Word (*function)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word) =
        dlsym(RTLD_DEFAULT, name);
    memset(buffer, 0, BUFFER_BYTES);
    list_count = 0;
    if (IS("rtLaunch")) OK(rtConfigureCall(1, NULL, live.stream) || rtSetupArgument(buffer, 16, 0));
    const Word* a = read_list();
    const Word result = function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]);
    const bool gives_object = IS("aclCreateTensor") || IS("AdumpGetDFXInfoAddrForDynamic");
    const int last_error = aclrtGetLastError(ACL_RT_THREAD_LEVEL);
    const char* recent = aclGetRecentErrMsg();
    char message[200];
    snprintf(message, sizeof message, "%s", recent ? recent : "");
    message[strcspn(message, "\n")] = 0;
    if (strstr(name, "HostRegister")) aclrtHostUnregister((void*)a[0]);
    if (strstr(name, "Begin") && !(int)result) aclmdlRICaptureEnd((void*)a[0], &(aclmdlRI){NULL});
    const int fault = aclrtSynchronizeStream(live.stream) | aclrtSynchronizeStream(NULL);
    // A dump waits for its kernel, so a kernel's fault becomes the last error sooner.
    if (fault && !(int)result) {
        printf("0, and then %d\n", fault);
    } else {
        printf("%d, last error %d, %s\n", gives_object ? !result : (int)result, last_error, message);
    }
    aclrtGetLastError(ACL_RT_THREAD_LEVEL);
    aclGetRecentErrMsg();
}

static char* lines[MAX_LINES];

static void make_calls_from(volatile size_t* next) {
    prepare();
    for (; lines[*next]; ++*next) make_call(lines[*next]);
}

int main(int count, char** words) {
    FILE* file = fopen(words[1], "r");
    size_t index = 0;
    for (size_t size = 0; getline(&lines[index], &size, file) > 0; size = 0) index++;
    lines[index] = NULL;
    size_t* next = mmap(NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    setlinebuf(stdout);
    if (count == 2) make_calls_from(next);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    while (lines[*next]) {
        if (fork() == 0) {
            OK(!freopen("/dev/null", "w", stdout));
            make_calls_from(next);
            _exit(0);
        }
        wait(NULL);
        if (lines[*next]) printf("%s", lines[(*next)++]);
    }
    return FINISHED;
}
