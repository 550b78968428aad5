// A stand-in for the part of vitasdk's header that dwell uses.
#ifndef STAND_IN_KERNEL_THREADMGR_H
#define STAND_IN_KERNEL_THREADMGR_H

#include <psp2/types.h>

#define SCE_KERNEL_CPU_MASK_USER_0 0x10000
#define SCE_KERNEL_CPU_MASK_USER_1 0x20000
#define SCE_KERNEL_CPU_MASK_USER_2 0x40000

typedef int (*SceKernelThreadEntry)(SceSize args, void *argp);

// The real one has more fields, at other offsets.
typedef struct {
    SceSize size;
    char name[32];
    SceUInt status;
    void *stack;
    int stackSize;
    SceUInt64 runClocks;
} SceKernelThreadInfo;

int sceKernelGetThreadId(void);
SceUID sceKernelCreateThread(const char *name, SceKernelThreadEntry entry, int initPriority,
                             SceSize stackSize, SceUInt attr, int cpuAffinityMask,
                             const void *option);
int sceKernelStartThread(SceUID thid, SceSize arglen, void *argp);
int sceKernelWaitThreadEnd(SceUID thid, int *stat, SceUInt *timeout);
int sceKernelDeleteThread(SceUID thid);
int sceKernelGetThreadInfo(SceUID thid, SceKernelThreadInfo *info);
int sceKernelDelayThread(SceUInt delay);

#endif
