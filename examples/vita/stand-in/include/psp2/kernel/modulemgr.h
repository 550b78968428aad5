// A stand-in for the part of vitasdk's header that dwell uses.
#ifndef STAND_IN_KERNEL_MODULEMGR_H
#define STAND_IN_KERNEL_MODULEMGR_H

#include <psp2/types.h>

typedef struct {
    SceSize size;
    SceUInt perms;
    void *vaddr;
    SceSize memsz, filesz;
    SceUInt res;
} SceKernelSegmentInfo;

typedef struct {
    SceSize size;
    char unused[0x150];
    SceKernelSegmentInfo segments[4];
    SceUInt state;
} SceKernelModuleInfo;

int sceKernelGetModuleList(SceUInt8 type, SceUID *uids, SceSize *num);
int sceKernelGetModuleInfo(SceUID uid, SceKernelModuleInfo *info);

#endif
