// A stand-in for the part of vitasdk's header that dwell uses.
#ifndef STAND_IN_KERNEL_PROCESSMGR_H
#define STAND_IN_KERNEL_PROCESSMGR_H

#include <psp2/types.h>

SceUInt64 sceKernelGetProcessTimeWide(void);

#endif
