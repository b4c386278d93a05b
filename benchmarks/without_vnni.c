// Makes one process see a CPU without AVX-512 and VNNI. It needs Linux and an Intel CPU.
//
//   cc -shared -fPIC benchmarks/without_vnni.c -o without_vnni.so
//   LD_PRELOAD=$PWD/without_vnni.so python -m benchmarks.arithmetic
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <err.h>
#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

// While it is not allowed, the CPUID instruction raises SIGSEGV.
static long allow_cpuid(int allowed) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed); }

static void answer(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    unsigned char *instruction = (void *)registers[REG_RIP];
    if (instruction[0] != 0x0f || instruction[1] != 0xa2) {  // A real fault.
        signal(SIGSEGV, SIG_DFL);
        return;
    }
    unsigned a, b, c, d, leaf = registers[REG_RAX], subleaf = registers[REG_RCX];
    allow_cpuid(1);
    __cpuid_count(leaf, subleaf, a, b, c, d);
    allow_cpuid(0);
    // Leaf 7 has the bits of AVX-512, VNNI, bfloat16 and AMX.
    if (leaf == 7 && subleaf == 0) b &= ~0xdc230000u, c &= ~0x5842u, d &= ~0x03c0010cu;
    if (leaf == 7 && subleaf == 1) a &= ~0x30u, d = 0;
    registers[REG_RAX] = a, registers[REG_RBX] = b, registers[REG_RCX] = c, registers[REG_RDX] = d;
    registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void start(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = answer, .sa_flags = SA_SIGINFO}, NULL);
    if (allow_cpuid(0)) err(1, "This CPU can't hide its features");
}
