ENTRY(_start)

SECTIONS
{
    . = 0x40100000; /* QEMU puts its device tree at the start of RAM */
    .text : { KEEP(*(.text.start)) *(.text*) }
    .rodata : { *(.rodata*) }
    .data : ALIGN(0x10000) { *(.data*) }
    .bss : ALIGN(16) {
        bss_start = .;
        *(.bss* COMMON)
        . = ALIGN(16);
        bss_end = .;
        . += 0x10000;
        stack_top = .;
    }
}
