/* QEMU's virt board: everything is in RAM, and the harts start at its first byte. */
ENTRY(reset)

SECTIONS
{
    . = 0x80000000;
    .text : { KEEP(*(.text.reset)) *(.text .text.*) }
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    .data : ALIGN(4096) { *(.data .data.* .sdata .sdata.*) }
    .bss : ALIGN(8) { bss_start = .; *(.sbss .sbss.* .bss .bss.* COMMON) . = ALIGN(8); bss_end = .; }
    .stacks (NOLOAD) : ALIGN(16) { . += 4 * 0x4000; stacks_end = .; }
}
