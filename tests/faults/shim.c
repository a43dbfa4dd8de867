/* Preloaded into the command, this makes one call go wrong:
 *
 *   FAULT_KIND    allocation  it fails
 *                 write       a call that needs room on the disk fails
 *                 short       a write takes only half its bytes
 *                 kill        the process is killed just before a call that changes a file
 *                 stop        it is stopped there instead, until a test lets it go on
 *   FAULT_NUMBER  which call of that kind, from 1
 *   FAULT_MARK    a file to create if the program gets that far
 *
 * Two more kinds act as an SMB share can, where a rename removes its target and then fails:
 *
 *                 open-target  whenever the target is open
 *                 lost-target  for the first FAULT_NUMBER renames
 *
 * The allocations of libc and of the codec libraries count too, since we must survive those. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    MAX_FILES = 1024
};

static const char *kind = "";
static const char *mark = "";
static atomic_long calls_left;
static _Thread_local bool spared __attribute__((tls_model("initial-exec")));

static bool is_kind(const char *name)
{
    return strcmp(kind, name) == 0;
}

static void leave_mark(void)
{
    close(open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
}

static bool is_due(const char *of_kind, int cause)
{
    const bool interrupts = is_kind("kill") || is_kind("stop");
    const bool changes_file = strcmp(of_kind, "write") == 0 || strcmp(of_kind, "change") == 0;
    if (spared || !(interrupts ? changes_file : is_kind(of_kind)) || --calls_left != 0)
        return false;
    leave_mark();
    if (interrupts)
        raise(is_kind("kill") ? SIGKILL : SIGSTOP);
    errno = cause;
    return !interrupts;
}

static bool is_open(int folder, const char *name)
{
    struct stat named;
    struct stat opened;
    if (fstatat(folder, name, &named, 0) != 0)
        return false;
    for (int file = 0; file < MAX_FILES; file++)
        if (fstat(file, &opened) == 0 && opened.st_dev == named.st_dev &&
            opened.st_ino == named.st_ino)
            return true;
    return false;
}

static bool loses_target(int folder, const char *name)
{
    if (!(is_kind("open-target") && is_open(folder, name)) &&
        !(is_kind("lost-target") && calls_left-- > 0))
        return false;
    leave_mark();
    unlinkat(folder, name, 0);
    errno = ENOENT;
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

#define CHANGER(name, parameters, arguments)                                                       \
    INTERPOSE(int, name, parameters, arguments, "change", 0, -1)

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
WRITER(linkat, (int here, const char *from, int there, const char *to, int flags),
       (here, from, there, to, flags))

CHANGER(flock, (int file, int operation), (file, operation))
CHANGER(unlink, (const char *path), (path))
CHANGER(unlinkat, (int folder, const char *name, int flags), (folder, name, flags))
CHANGER(fsetxattr, (int file, const char *name, const void *value, size_t size, int flags),
        (file, name, value, size, flags))
CHANGER(close, (int file), (file))

int renameat2(int here, const char *from, int there, const char *to, unsigned flags)
{
    if (is_due("write", ENOSPC) || loses_target(there, to))
        return -1;
    return (int)syscall(SYS_renameat2, here, from, there, to, flags);
}

int renameat(int here, const char *from, int there, const char *to)
{
    return renameat2(here, from, there, to, 0);
}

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
static int stream_files[MAX_FILES];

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
    if (*mode == 'r' || !is_kind("write")) {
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
    if (is_kind("write"))
        stdout = fdopen(STDOUT_FILENO, "w");
}
