/* Walks native stacks at every single instruction, and from states that make no sense. */
#include "agent/unwind/code_map.h"
#include "agent/unwind/native.h"
#include "agent/unwind/walk.h"
#include "shared/platform/pages.h"
#include "unit.h"

#include <signal.h>
#include <sys/mman.h>
#include <time.h>

#define KEPT __attribute__((noinline))
#define SET_FLAGS(operation)                                     \
    __asm__ volatile("lea -128(%%rsp), %%rsp; pushf; " operation \
                     ", (%%rsp); popf; lea 128(%%rsp), %%rsp" :: \
                         : "cc", "memory")

static struct unwind_cache cache;
static struct frame frames[MAX_WALK_FRAMES];
static volatile uintptr_t sink;

static struct {
    uintptr_t callee_stack_limit;
    uintptr_t return_address;
    uint32_t depth_of_driver;
    unsigned steps;
    unsigned wrong;
} stepping;

static bool is_marker(struct frame frame)
{
    return frame.code->kind <= CODE_STUB;
}

static bool is_as_without_cache(const ucontext_t *context, uint32_t depth)
{
    static struct frame plain[MAX_WALK_FRAMES];
    return walk_stack(context, NULL, plain, NULL, NULL) == depth &&
           memcmp(plain, frames, depth * sizeof(*frames)) == 0;
}

static void on_step(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    uintptr_t registers[REGISTER_COUNT];
    machine_read_registers(context, registers);
    /* The driver's own instructions move the stack pointer behind the compiler's back. */
    if (registers[REGISTER_SP] >= stepping.callee_stack_limit || !stepping.return_address)
        return;
    uint32_t depth = walk_stack(context, &cache, frames, NULL, NULL);
    bool right = depth > stepping.depth_of_driver && is_as_without_cache(context, depth);
    for (uint32_t i = 0; i < depth; i++)
        right = right && !is_marker(frames[i]);
    if (right) {
        struct frame above_driver = frames[depth - stepping.depth_of_driver + 1];
        right = above_driver.code->start + above_driver.offset + 1 == stepping.return_address;
    }
    stepping.steps++;
    stepping.wrong += !right;
}

KEPT static int compare(const void *a, const void *b)
{
    return *(const char *)a - *(const char *)b;
}

KEPT static void realigns_and_allocates(size_t size)
{
    _Alignas(64) char aligned[64];
    char *dynamic = __builtin_alloca(size);
    snprintf(aligned, sizeof(aligned), "%f %zu", 1.5, size);
    memcpy(dynamic, aligned, size);
    qsort(dynamic, size, 1, compare);
    sink = (uintptr_t)dynamic[0];
}

/*
 * Like the loader's lazy binding, it keeps its frame in a register that cached steps do not follow.
 */
void call_from_rbx_frame(void (*callee)(void));
__asm__(".pushsection .text; call_from_rbx_frame: .cfi_startproc;"
        "push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16;"
        "mov %rsp, %rbx; .cfi_def_cfa_register %rbx;"
        "sub $32, %rsp; call *%rdi;"
        "mov %rbx, %rsp; .cfi_def_cfa_register %rsp;"
        "pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc; .popsection");

KEPT static void spoils_rbx(void)
{
    __asm__ volatile("xor %%ebx, %%ebx" ::: "rbx");
    sink = (uintptr_t)compare("a", "b");
}

KEPT static void exercise(void)
{
    call_from_rbx_frame(spoils_rbx);
    call_from_rbx_frame(spoils_rbx);
    realigns_and_allocates(sink % 2 + 8);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    sink = (uintptr_t)now.tv_nsec;
}

KEPT static void drive(void)
{
    ucontext_t here;
    getcontext(&here);
    stepping.depth_of_driver = walk_stack(&here, &cache, frames, NULL, NULL);
    stepping.callee_stack_limit = (uintptr_t)here.uc_mcontext.gregs[REG_RSP];
    exercise(); /* so that one-time set-up is not stepped through */
    SET_FLAGS("orq $0x100");
    stepping.return_address = (uintptr_t)__builtin_return_address(0);
    __asm__ volatile("" ::: "memory");
    exercise();
    __asm__ volatile("" ::: "memory");
    stepping.return_address = 0;
    SET_FLAGS("andq $~0x100");
}

static void begin(bool ask_loader)
{
    memset(&cache, 0, sizeof(cache));
    assert_true(code_map_start() && libraries_start(ask_loader));
}

static void end(void)
{
    code_map_stop(NULL);
    libraries_stop();
}

static void check_every_instruction(bool ask_loader)
{
    begin(ask_loader);
    memset(&stepping, 0, sizeof(stepping));
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    drive();
    assert_true(stepping.steps > 1000);
    assert_int_equal(stepping.wrong, 0);
    end();
}

TEST(every_instruction_has_the_right_callers)
{
    check_every_instruction(true);
}

TEST(so_it_has_without_the_help_of_a_new_glibc)
{
    check_every_instruction(false);
}

static uint32_t depth_in_handler;

static void walk_from_here(int signal)
{
    (void)signal;
    ucontext_t here;
    getcontext(&here);
    depth_in_handler = walk_stack(&here, &cache, frames, NULL, NULL);
}

TEST(a_walk_passes_through_a_signal_frame)
{
    begin(true);
    walk_from_here(0);
    uint32_t direct_depth = depth_in_handler;
    struct frame root = frames[direct_depth - 1];
    assert_false(is_marker(root));
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = walk_from_here}, NULL);
    raise(SIGUSR1);
    assert_true(depth_in_handler > direct_depth);
    assert_ptr_equal(frames[depth_in_handler - 1].code, root.code);
    assert_int_equal(frames[depth_in_handler - 1].offset, root.offset);
    end();
}

TEST(nonsense_never_faults_and_ends_in_a_marker)
{
    enum { WORDS = SMALLEST_PAGE_SIZE / sizeof(uintptr_t) };
    begin(true);
    uint8_t *pages = mmap(NULL, 3 * page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uintptr_t *stack = (uintptr_t *)(pages + page_size());
    assert_int_equal(mprotect(stack, page_size(), PROT_READ | PROT_WRITE), 0);
    const uintptr_t origins[] = {0,
                                 (uintptr_t)pages,
                                 (uintptr_t)fputs,
                                 (uintptr_t)setjmp,
                                 (uintptr_t)drive,
                                 UINTPTR_MAX - 12000};
    unsigned marked = 0;
    for (int round = 0; round < 2000; round++) {
        for (size_t i = 0; i < WORDS; i++)
            stack[i] = origins[random_below(COUNT_OF(origins))] + random_below(12288);
        ucontext_t context = {0};
        for (size_t i = 0; i < NGREG; i++)
            context.uc_mcontext.gregs[i] = (greg_t)stack[i];
        context.uc_mcontext.gregs[REG_RSP] = (greg_t)(pages + random_below(12288));
        uint32_t depth = walk_stack(&context, &cache, frames, NULL, NULL);
        assert_in_range(depth, 1, MAX_WALK_FRAMES);
        marked += is_marker(frames[depth - 1]);
    }
    /* Now and then a random word lands in _start, which is a root like any other. */
    assert_true(marked > 1980);
    munmap(pages, 3 * page_size());
    end();
}

TEST(damaged_frame_tables_are_never_read_past)
{
    begin(true);
    const struct library *real = libraries_find((uintptr_t)drive);
    struct cursor tables = library_cursor(real, real->eh_frame_header);
    unsigned understood = 0;
    for (int round = 0; round < 3000; round++) {
        struct span copy = mutate((struct span){tables.at, tables.left});
        struct library library = {
            .eh_frame_header = (uintptr_t)copy.data, .segment_count = 1, .segments = {copy}};
        uintptr_t address =
            (uintptr_t)drive + random_below(4000) + library.eh_frame_header - real->eh_frame_header;
        struct unwinder unwinder = {.registers[REGISTER_SP] = (uintptr_t)frames};
        understood += native_step(&unwinder, &library, address) == STEP_CALLER;
        free((void *)copy.data);
    }
    assert_in_range(understood, 1, 2999);
    end();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_has_the_right_callers),
        cmocka_unit_test(so_it_has_without_the_help_of_a_new_glibc),
        cmocka_unit_test(a_walk_passes_through_a_signal_frame),
        cmocka_unit_test(nonsense_never_faults_and_ends_in_a_marker),
        cmocka_unit_test(damaged_frame_tables_are_never_read_past),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
