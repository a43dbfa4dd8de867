/* Preloaded into the command, this makes one call fail:
 *
 *   FAULT_KIND    "allocation", "write", or "short" for a write that takes only half its bytes
 *   FAULT_NUMBER  which call of that kind, from 1
 *   FAULT_MARK    a file to create if the program gets that far
 *
 * The allocations of libc and of the codec libraries count too, since we must survive those. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *kind = "";
static const char *mark = "";
static atomic_long calls_left;
static _Thread_local bool spared __attribute__((tls_model("initial-exec")));

static bool is_due(const char *of_kind, int cause)
{
    if (spared || strcmp(kind, of_kind) != 0 || --calls_left != 0)
        return false;
    close(open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    errno = cause;
    return true;
}

/* Defines `name` as a function that fails when it is due, and otherwise calls the real one. */
#define INTERPOSE(type, name, parameters, arguments, of_kind, cause, failure)                      \
    type name parameters                                                                           \
    {                                                                                              \
        static __typeof__(name) *_Atomic real;                                                     \
        if (!real)                                                                                 \
            real = dlsym(RTLD_NEXT, #name);                                                        \
        return is_due(of_kind, cause) ? (failure) : real arguments;                                \
    }
#define ALLOCATOR(name, parameters, arguments)                                                     \
    INTERPOSE(void *, name, parameters, arguments, "allocation", ENOMEM, NULL)
#define WRITER(name, parameters, arguments)                                                        \
    INTERPOSE(int, name, parameters, arguments, "write", ENOSPC, -1)

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
ALLOCATOR(malloc, (size_t size), (size))
ALLOCATOR(calloc, (size_t count, size_t size), (count, size))
ALLOCATOR(realloc, (void *old, size_t size), (old, size))
ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
INTERPOSE(int, posix_memalign, (void **out, size_t alignment, size_t size), (out, alignment, size),
          "allocation", ENOMEM, ENOMEM)

WRITER(fsync, (int file), (file))
WRITER(fdatasync, (int file), (file))
WRITER(mkdir, (const char *path, mode_t mode), (path, mode))
WRITER(rename, (const char *from, const char *to), (from, to))
WRITER(renameat, (int here, const char *from, int there, const char *to), (here, from, there, to))

/* AddressSanitizer calls this for each new thread, and cannot survive its allocation failing. */
int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes)
{
    spared = true;
    __typeof__(pthread_getattr_np) *real = dlsym(RTLD_NEXT, "pthread_getattr_np");
    const int status = real(thread, attributes);
    spared = false;
    return status;
}

ssize_t write(int file, const void *data, size_t size)
{
    if (file != STDERR_FILENO && is_due("write", ENOSPC))
        return -1;
    return syscall(SYS_write, file, data, size > 1 && is_due("short", 0) ? size / 2 : size);
}

/* libc's streams call the kernel directly, so those that write are replaced with these. */
static int stream_files[1024];

static ssize_t write_for_stream(void *cookie, const char *data, size_t size)
{
    return write(*(const int *)cookie, data, size) == (ssize_t)size ? (ssize_t)size : 0;
}

static int close_for_stream(void *cookie)
{
    return close(*(const int *)cookie);
}

FILE *fdopen(int file, const char *mode)
{
    if (*mode == 'r' || strcmp(kind, "write") != 0) {
        __typeof__(fdopen) *real = dlsym(RTLD_NEXT, "fdopen");
        return real(file, mode);
    }
    stream_files[file] = file;
    const cookie_io_functions_t functions = {.write = write_for_stream, .close = close_for_stream};
    return fopencookie(&stream_files[file], mode, functions);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

__attribute__((constructor)) static void start(void)
{
    const char *settings[] = {getenv("FAULT_KIND"), getenv("FAULT_NUMBER"), getenv("FAULT_MARK")};
    if (!settings[0] || !settings[1] || !settings[2])
        abort();
    calls_left = strtol(settings[1], NULL, 10);
    mark = settings[2];
    kind = settings[0];
    if (strcmp(kind, "write") == 0)
        stdout = fdopen(STDOUT_FILENO, "w");
}
