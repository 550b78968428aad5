// lint: --target=riscv32-unknown-elf -march=rv32imac -ffreestanding -Iexamples/riscv/board
// Has each CPU in turn print its number.
#include "board.h"

static void print_cpu(void)
{
    board_write(&"0123"[board_cpu()], 1);
}

int main(void)
{
    print_cpu();
    for (unsigned cpu = 1; cpu < BOARD_CPUS; cpu++) {
        board_run_on(cpu, print_cpu);
        board_wait_for(cpu);
    }
    return 7;
}
