// Puts what the GPP sampler's streams say into the profile.
#pragma once

#include "read/symbian/gpp.h"

// Both return the row that another CPU's stream made for the id, if one did.
process_id gpp_process(struct gpp_run *run, uint32_t pid, struct bytes name);
thread_id gpp_thread(struct gpp_run *run, uint32_t tid, process_id process, struct bytes name);

// Adds `count` samples of the stream's PC and thread. The work does not grow with the count.
void gpp_add_samples(struct gpp_run *run, unsigned cpu, int64_t count);
// Says how many samples fell where no given binary has code.
void gpp_note_nameless(const struct gpp_run *run);
