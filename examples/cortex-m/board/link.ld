/* Both boards have flash at 0 and RAM at 0x20000000. For the micro:bit, link with
   --defsym=ram_size=16K. */
ENTRY(board_reset)

SECTIONS
{
    .text 0 : { KEEP(*(.vectors)) *(.text .text.*) }
    .rodata : { *(.rodata .rodata.*) }
    .ARM.exidx : { *(.ARM.exidx*) }
    data_image = ALIGN(8);
    .data 0x20000000 : AT(data_image) { data_start = .; *(.data .data.*) . = ALIGN(8); data_end = .; }
    .bss : ALIGN(8) { bss_start = .; *(.bss .bss.* COMMON) . = ALIGN(8); bss_end = .; }
    .noinit (NOLOAD) : { *(.noinit) . = ALIGN(8); end = .; }
    stack_end = 0x20000000 + (DEFINED(ram_size) ? ram_size : 4M);
}
