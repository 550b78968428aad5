// Reads a thread from outside, through /proc and process_vm_readv. It never notices.
#pragma once

#include "record/processes.h"
#include "record/wall_ledger.h"

// Set `processes`; the rest starts zeroed.
struct probe {
    struct processes *processes;
    text_buffer text;
    VEC(uint8_t) stack;
    int64_t rescanned_ns;
};

void probe_deinit(struct probe *probe);

// Returns false if the thread is gone.
bool probe_clocks(struct probe *probe, struct task task, struct thread_clocks *clocks);

enum finding { FOUND_RUNNING, FOUND_BLOCKED, FOUND_DEAD };

// Finds where the thread is blocked, provided that its clocks still read `clocks` afterwards.
enum finding probe_wait(struct probe *probe, struct image *image, uint32_t tid,
                        struct thread_clocks clocks, struct wait *wait);
