// Moves the zones of a process that records itself from its rings into the stream.
#ifndef DWELL_ALONE_ZONES_H
#define DWELL_ALONE_ZONES_H

// At the start of a run, which has heard of no label.
void dwell_zones_start_run(void);
void dwell_zones_drain(void);

#endif
