// A stand-in for the part of vitasdk's header that dwell uses.
#ifndef STAND_IN_KERNEL_SYSMEM_H
#define STAND_IN_KERNEL_SYSMEM_H

#include <psp2/types.h>

#define SCE_KERNEL_MEMBLOCK_TYPE_USER_RW 0x0C20D060

SceUID sceKernelAllocMemBlock(const char *name, SceUInt type, SceSize size, void *opt);
int sceKernelGetMemBlockBase(SceUID uid, void **base);
int sceKernelFreeMemBlock(SceUID uid);

#endif
