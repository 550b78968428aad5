/* The Versatile Express with a Cortex-A9 MPCore: everything is in RAM. */
ENTRY(reset)

SECTIONS
{
    . = 0x60010000;
    .text : { KEEP(*(.vectors)) *(.text .text.*) }
    .rodata : { *(.rodata .rodata.*) }
    .ARM.exidx : { *(.ARM.exidx*) }
    .data : ALIGN(4096) { *(.data .data.*) }
    .bss : ALIGN(8) { bss_start = .; *(.bss .bss.* COMMON) . = ALIGN(8); bss_end = .; }
    .stacks (NOLOAD) : ALIGN(16) { . += 4 * 0x4000; stacks_end = .; }
}
