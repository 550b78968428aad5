# Symbols that gprof chooses among, hides or drops, 32 bytes apart. It is never run.
        .macro function name
        .type \name, @function
\name:
        .endm
        .macro code
        .fill 32, 1, 0x90
        .endm

        .globl main, __two, _one, zebra, aardvark, label, typed, mcount, _global, last
        function main
        code
        function __two
        function _one
        code
        function zebra          # of equals, the first in the table wins
        function aardvark
        code
label:
        function typed
        code
        function local
        function _global
        code
        function static_function
        code
static_label:
        code
"label.with.dots":
        code
        function mcount
        code
        function last
        code
        .globl etext
etext:
        .section .note.GNU-stack, "", @progbits
