// Reaches a trap by the route that its argument names, and writes the state there to "saved".
#define _GNU_SOURCE
#include "saved.h"
#include "spin.h"

#include <alloca.h>
#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static struct saved_thread saved;
static char **stack_top;
static char context_stack[1 << 16];

static int save_module(struct dl_phdr_info *module, size_t size, void *program)
{
    (void)size;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        struct saved_module *to = &saved.modules[saved.module_count++];
        to->bias = module->dlpi_addr;
        to->start = to->bias + segment->p_vaddr;
        to->end = to->start + segment->p_memsz;
        snprintf(to->path, sizeof to->path, "%s",
                 *module->dlpi_name ? module->dlpi_name : (const char *)program);
    }
    return 0;
}

static void save(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    const mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
#ifdef __x86_64__
    static const int order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15};
    for (int i = 0; i < 16; i++)
        saved.registers[i] = (uint64_t)state->gregs[order[i]];
    saved.elf_machine = EM_X86_64;
    saved.pc = (uint64_t)state->gregs[REG_RIP];
    const char *sp = (const char *)state->gregs[REG_RSP];
#else
    memcpy(saved.registers, state->regs, sizeof state->regs);
    saved.registers[31] = state->sp;
    saved.elf_machine = EM_AARCH64;
    saved.pc = state->pc;
    const char *sp = (const char *)state->sp;
#endif
    saved.trampoline = (uint64_t)__builtin_return_address(0);
    FILE *file = fopen("saved", "wb");
    _exit(!file || !fwrite(&saved, sizeof saved, 1, file) ||
          !fwrite(sp, (size_t)((const char *)stack_top - sp), 1, file) || fclose(file));
}

// Like a system call's wrapper, it has no frame and saves no register.
void trap(void);
#ifdef __x86_64__
#define TRAP "ud2"
#else
#define TRAP "udf #0"
#endif
__asm__(".pushsection .text; .p2align 4; .globl trap; .type trap, %function\n"
        "trap: .cfi_startproc; " TRAP "; ret; .cfi_endproc; .size trap, . - trap; .popsection");

static NOINLINE void inner(void)
{
    char buffer[3000];
    KEEP(buffer);
    trap(); // NOLINT(bugprone-signal-handler): it is one instruction
    KEEP(buffer);
}

static NOINLINE void grows(size_t size)
{
    char *buffer = alloca(size + 1);
    KEEP(buffer);
    if (size)
        trap();
    KEEP(buffer);
}

static NOINLINE void leaves_frames_behind(void)
{
    char buffer[400];
    KEEP(buffer);
    grows(0);
    KEEP(buffer);
}

static void (*volatile pointer_to_grows)(size_t) = grows;
static jmp_buf landing;

static NOINLINE void jumps(void)
{
    longjmp(landing, 1);
}

static NOINLINE void handler(int signal)
{
    (void)signal;
    inner();
}

static NOINLINE int compare(const void *left, const void *right)
{
    inner();
    return left == right;
}

static NOINLINE void realigned(void)
{
    _Alignas(256) char buffer[256];
    KEEP(buffer);
    trap(); // NOLINT(bugprone-signal-handler): it is one instruction
    KEEP(buffer);
}

static NOINLINE void coroutine(void)
{
    inner();
}

static NOINLINE void enter_context(void)
{
    static ucontext_t context, back;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = context_stack, .ss_size = sizeof context_stack};
    makecontext(&context, coroutine, 0);
    stack_top = (char **)(context_stack + sizeof context_stack);
    swapcontext(&back, &context);
}

static NOINLINE void outer(const char *route)
{
    if (strcmp(route, "alloca") == 0) {
        leaves_frames_behind();
        grows(5000);
    } else if (strcmp(route, "pointer") == 0) {
        pointer_to_grows(5000);
    } else if (strcmp(route, "realigned") == 0) {
        realigned();
    } else if (strcmp(route, "callback") == 0) {
        qsort((int[2]){0}, 2, sizeof(int), compare);
    } else if (strcmp(route, "signal") == 0) {
        signal(SIGUSR1, handler);
        kill(getpid(), SIGUSR1);
    } else if (strcmp(route, "context") == 0) {
        enter_context();
    } else if (strcmp(route, "longjmp") == 0 && !setjmp(landing)) {
        jumps();
    }
    inner();
}

int main(int argc, char **argv)
{
    static char signal_stack[1 << 16];
    stack_top = argv;
    dl_iterate_phdr(save_module, argv[0]);
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    sigaction(SIGILL,
              &(struct sigaction){.sa_sigaction = save, .sa_flags = SA_SIGINFO | SA_ONSTACK}, NULL);
    outer(argv[argc - 1]);
    return 1;
}
