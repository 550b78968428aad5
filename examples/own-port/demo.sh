# shellcheck shell=bash
# Ports the blank pair to an emulated Cortex-A53, and checks it. Run it with ./dev demo own-port.
need qemu-system-aarch64=qemu-system-arm aarch64-linux-gnu-gcc=gcc-aarch64-linux-gnu

cp -r "${example:?}"/*.c "$example"/board/* "$example"/../firmware/profile.h \
    ../../release/share/dwell/ports/blank/* .
# With the MMU off, an unaligned access faults.
show aarch64-linux-gnu-gcc -mcpu=cortex-a53 -mstrict-align -O2 -g -pg -ffreestanding -fno-pic \
    -static -nostdlib -Wl,--build-id=none -Tlink.ld start.S board.c profile.c port.c main.c \
    -o ../own-port.elf
cd ..
show qemu-system-aarch64 -M virt -cpu cortex-a53 -nic none -semihosting -icount shift=3,sleep=off \
    -display none -serial file:own-port/uart.log -kernel own-port.elf
show dwell record --serial own-port/uart.log --exe own-port.elf -o own-port.dwell
show dwell report own-port.dwell

cat >&2 <<'TEXT'

That was an emulator, whose UART went to a file. A sound port gives three_parts 75% and one_part
25%, with 500 calls each. The port is examples/own-port/port.c, and its guide is the top of
build/demo/own-port/dwell.h.
TEXT
