/* The demanglers, held to our limits, and the decorations that GPU toolchains add. */

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "parsers/base/memory.h"
#include "src/names/syntax.h"

/* ---- A time limit ---- */

/*
 * A name of 200 bytes can keep a demangler busy for years before it first calls us back, so a timer
 * has to stop it. Nothing else may be run this way.
 */

#ifndef sigev_notify_thread_id /* the documented name, which older C libraries lack */
#define sigev_notify_thread_id _sigev_un._tid
#endif

static _Thread_local sigjmp_buf *volatile escape;

static void leave_work(int number)
{
    (void)number;
    if (escape)
        siglongjmp(*escape, 1);
}

static void install_handler(void)
{
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = leave_work}, NULL);
}

static bool run_until(timer_t timer, bool (*work)(void *), void *context, long milliseconds)
{
    sigjmp_buf here;
    if (sigsetjmp(here, false)) {
        escape = NULL;
        return false;
    }
    escape = &here;
    const struct itimerspec limit = {
        .it_value = {milliseconds / 1000, milliseconds % 1000 * 1000000}};
    timer_settime(timer, 0, &limit, NULL);
    const bool result = work(context);
    escape = NULL;
    return result;
}

/*
 * Returns what `work` returns, or false once it has used `milliseconds` of processor time. It is
 * left at any point, so it must neither allocate nor lock. Takes over SIGVTALRM.
 */
static bool run_watched(bool (*work)(void *context), void *context, long milliseconds)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);

    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
    event.sigev_notify_thread_id = (pid_t)syscall(SYS_gettid);
    timer_t timer;
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return work(context);

    sigset_t alarm, before; /* workers block every signal */
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGVTALRM);
    pthread_sigmask(SIG_UNBLOCK, &alarm, &before);
    const bool result = run_until(timer, work, context, milliseconds);
    timer_delete(timer);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result;
}

/* ---- LLVM's demangler, for the manglings of clang that libiberty does not read ---- */

/* contrib/llvm-demangler renames __cxa_demangle to the first, and has it call the other three. */
char *llvm_cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);
void *llvm_malloc(size_t size);
void *llvm_realloc(void *memory, size_t size);
void llvm_free(void *memory);

/* Enough for the tree of the longest name, and for its text to grow by doubling. */
#define POOL_SIZE (4 * MIB)
/* It has no limit on depth, and a byte of a name can take 560 of the stack. */
#define MAX_LLVM_MANGLED_SIZE (12 << 10)
#define HEADER_SIZE alignof(max_align_t)

/* All its memory comes from one block, so it can be left at any point without a leak or a lock. */
struct attempt {
    const char *mangled, *text;
    uint8_t *pool;
    size_t used;
    jmp_buf escape;
};

static _Thread_local struct attempt *current;

void *llvm_malloc(size_t size)
{
    if (add_capped(size, 2 * HEADER_SIZE) > POOL_SIZE - current->used)
        longjmp(current->escape, 1);
    uint8_t *header = current->pool + current->used;
    memcpy(header, &size, sizeof size);
    current->used += HEADER_SIZE + round_up(size, HEADER_SIZE);
    return header + HEADER_SIZE;
}

void *llvm_realloc(void *memory, size_t size)
{
    if (!memory)
        return llvm_malloc(size);
    size_t old_size;
    memcpy(&old_size, (uint8_t *)memory - HEADER_SIZE, sizeof old_size);
    return memcpy(llvm_malloc(size), memory, min_u64(old_size, size));
}

void llvm_free(void *memory)
{
    (void)memory;
}

static bool run_llvm(void *context)
{
    struct attempt *attempt = context;
    if (setjmp(attempt->escape))
        return false;
    attempt->text = llvm_cxa_demangle(attempt->mangled, NULL, NULL, NULL);
    return true;
}

/*
 * Appends at most `longest` bytes to `output`, and returns how many: 0 if it is no such name, and
 * NOT_FOUND if a limit was met.
 */
static size_t llvm_demangle(const char *mangled, uint8_t *output, size_t longest, long milliseconds)
{
    if (strlen(mangled) > MAX_LLVM_MANGLED_SIZE)
        return 0;
    struct attempt attempt = {.mangled = mangled, .pool = must_have(malloc(POOL_SIZE))};
    current = &attempt;
    const bool has_ended = run_watched(run_llvm, &attempt, milliseconds);
    current = NULL;
    const struct span text = span_of(attempt.text);
    const bool fits = has_ended && text.size <= longest;
    if (fits)
        memcpy(output, span_chars(text), text.size);
    free(attempt.pool);
    return fits ? text.size : NOT_FOUND;
}

/* ---- libiberty's demangler ---- */

/* As in libiberty's demangle.h, which some systems lack though they have the library. */
int cplus_demangle_v3_callback(const char *mangled, int options,
                               void (*collect)(const char *piece, size_t size, void *context),
                               void *context);
enum { DMGL_PARAMS = 1 << 0, DMGL_ANSI = 1 << 1, DMGL_NO_RECURSE_LIMIT = 1 << 18 };

/* Without the last, any name over 1,024 bytes is refused. MAX_MANGLED_SIZE bounds the stack. */
enum { OPTIONS = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT };

/* The longest real names take a hundredth of this time. */
enum { MAX_MILLISECONDS = 50 };

struct output {
    char mangled[MAX_MANGLED_SIZE + 1];
    jmp_buf escape;
    size_t size, longest;
    bool is_unfinished; /* the demangler was stopped */
    uint8_t text[MAX_DEMANGLED_SIZE];
};

/* A short name can stand for gigabytes, and the demangler can only be stopped by leaving it. */
static void collect(const char *piece, size_t size, void *context)
{
    struct output *output = context;
    if (size > output->longest - output->size)
        longjmp(output->escape, 1);
    memcpy(output->text + output->size, piece, size);
    output->size += size;
}

static bool run_libiberty(void *context)
{
    struct output *output = context;
    if (setjmp(output->escape))
        return false;
    const bool was_unfinished = output->is_unfinished;
    output->is_unfinished = true;
    const bool is_mangled = cplus_demangle_v3_callback(output->mangled, OPTIONS, collect, output);
    output->is_unfinished = was_unfinished;
    return is_mangled;
}

/* The work can double with each back reference, such as S3_ or T_. Most names have too few to
 * matter, and are spared the system calls of the watchdog. */
static bool may_stall(struct span mangled)
{
    enum { HARMLESS_SIZE = 512, HARMLESS_REFERENCES = 14 };
    if (mangled.size > HARMLESS_SIZE)
        return true;
    size_t references = 0;
    for (size_t i = 1; i < mangled.size; i++)
        references += mangled.data[i] == '_' && mangled.data[i - 1] <= 'Z';
    return references > HARMLESS_REFERENCES;
}

/* ---- Symbols ---- */

static void append(struct output *output, struct span text)
{
    const size_t size = min_u64(text.size, output->longest - output->size);
    memcpy(output->text + output->size, span_chars(text), size);
    output->size += size;
}

/* libiberty goes first, because scripts match its spelling. */
static bool append_by_either(struct output *output, bool is_watched)
{
    const size_t start = output->size;
    const long milliseconds =
        1 + (long)((MAX_MILLISECONDS - 1) * output->longest / MAX_DEMANGLED_SIZE);
    if (is_watched ? run_watched(run_libiberty, output, milliseconds) : run_libiberty(output))
        return true;
    output->size = start;
    if (output->is_unfinished)
        return false;
    const size_t size =
        llvm_demangle(output->mangled, output->text + start, output->longest - start, milliseconds);
    output->is_unfinished = size == NOT_FOUND;
    if (!output->is_unfinished)
        output->size += size;
    return output->size > start;
}

/* Appends the readable form of one symbol. False, and nothing appended, if it has none. */
static bool append_demangled(struct output *output, struct span symbol)
{
    symbol = span_from(symbol, static_prefix_size(symbol));
    const struct span mangled = span_until(symbol, '.');
    if (!span_starts(mangled, SPAN("_Z")) || span_until(mangled, '\0').size < mangled.size)
        return false;
    memcpy(output->mangled, mangled.data, mangled.size);
    output->mangled[mangled.size] = '\0';
    if (!append_by_either(output, may_stall(mangled)))
        return false;
    if (mangled.size < symbol.size) { /* libiberty knows only some of these suffixes */
        append(output, SPAN(" [clone "));
        append(output, span_from(symbol, mangled.size));
        append(output, SPAN("]"));
    }
    return true;
}

/* See name_is_nested. */
static bool append_callee(struct output *output, struct span name)
{
    struct span callee = span_from(name, 1);
    const struct span kernel = span_split(&callee, '$');
    if (!callee.size)
        return false;
    const bool callee_is_mangled = append_demangled(output, callee);
    if (!callee_is_mangled)
        append(output, callee);
    append(output, SPAN(" [in "));
    const bool kernel_is_mangled = append_demangled(output, kernel);
    if (!kernel_is_mangled)
        append(output, kernel);
    append(output, SPAN("]"));
    return callee_is_mangled || kernel_is_mangled;
}

/* A kernel's own section, such as ".nv.shared._Z4workPf". */
static bool append_section(struct output *output, struct span name)
{
    const size_t dot = span_find(name, SPAN("._Z"));
    if (dot == NOT_FOUND)
        return false;
    append(output, span_slice(name, 0, dot + 1));
    return append_demangled(output, span_from(name, dot + 1));
}

static bool append_symbol(struct output *output, struct span name)
{
    if (span_byte(name, 0) == '.')
        return append_section(output, name);
    if (span_starts(name, SPAN("$___Z"))) { /* ptxas calls a shared variable "$__NAME__121" */
        name = span_from(name, strlen("$__"));
        return append_demangled(output, span_slice(name, 0, span_find_last(name, '_') - 1));
    }
    return name_is_nested(name) ? append_callee(output, name) : append_demangled(output, name);
}

struct span demangle_within(struct arena *arena, struct span name, size_t longest, size_t *spent)
{
    const bool is_nested = name_is_nested(name);
    *spent = 0;
    if (name.size > MAX_MANGLED_SIZE || !name.size || !strchr("_$.", name.data[0]))
        return name;
    struct output output;
    output.size = 0;
    output.longest = min_u64(longest, MAX_DEMANGLED_SIZE);
    output.is_unfinished = false;
    const bool is_mangled = append_symbol(&output, name);
    *spent = output.is_unfinished ? output.longest : output.size;
    /* A full buffer may have lost the end of a suffix. */
    if (!is_mangled || (output.size == output.longest && (is_nested || span_count(name, '.'))))
        return name;
    return arena_copy(arena, (struct span){output.text, output.size});
}

struct span demangle(struct arena *arena, struct span name)
{
    size_t spent;
    return demangle_within(arena, name, MAX_DEMANGLED_SIZE, &spent);
}

bool can_demangle_constraints(void)
{
    const struct span name = SPAN("_Z1fIiQ1CIT_EEvv"); /* void f<int>() requires C<T> */
    struct arena arena = {0};
    const bool is_read = !span_equal(demangle(&arena, name), name);
    arena_free(&arena);
    return is_read;
}
