// Files, memory and modules.
// lint: --target=arm-linux-gnueabihf -Iexamples/vita/stand-in/include
#include "stand_in.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <psp2/io/fcntl.h>
#include <psp2/kernel/modulemgr.h>
#include <psp2/kernel/sysmem.h>
#include <stdio.h>
#include <unistd.h>

enum { PAGE = 4096, MOST_BLOCKS = 16, MOST_MODULES = 16 };

static long bytes_written;
static void *blocks[MOST_BLOCKS];
static int block_count;
static SceKernelSegmentInfo texts[MOST_MODULES];
static SceSize module_count;

// "ux0:/data/x" is ux0/data/x.
SceUID sceIoOpen(const char *file, int flags, SceMode mode)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", file);
    char *colon = strchr(path, ':');
    if (!colon)
        return SCE_ERROR(ENODEV);
    *colon = '/';
    int creation = (flags & SCE_O_CREAT ? O_CREAT : 0) | (flags & SCE_O_TRUNC ? O_TRUNC : 0);
    int fd = open(path, (flags & SCE_O_WRONLY ? O_WRONLY : O_RDONLY) | creation, mode);
    return fd < 0 ? SCE_ERROR(errno) : fd;
}

SceSSize sceIoWrite(SceUID fd, const void *buf, SceSize nbyte)
{
    size_t room = (size_t)(setting("VITA_FREE_BYTES", LONG_MAX) - bytes_written);
    if (!room)
        return SCE_ERROR(ENOSPC);
    ssize_t written = write(fd, buf, nbyte < room ? nbyte : room);
    if (written < 0)
        return SCE_ERROR(errno);
    bytes_written += written;
    return written;
}

int sceIoClose(SceUID fd)
{
    return close(fd) ? SCE_ERROR(errno) : 0;
}

// Nothing promises that a block is zeroed, so it is not.
SceUID sceKernelAllocMemBlock(const char *name, SceUInt type, SceSize size, void *opt)
{
    (void)name, (void)opt;
    if (type != SCE_KERNEL_MEMBLOCK_TYPE_USER_RW || size % PAGE)
        return SCE_ERROR(EINVAL);
    void *base = refuses("memory") || block_count == MOST_BLOCKS ? NULL : aligned_alloc(PAGE, size);
    if (!base)
        return SCE_ERROR(ENOMEM);
    if (getenv("VITA_SHOW_MEMORY"))
        fprintf(stderr, "block of %u bytes\n", size);
    blocks[block_count] = memset(base, 0xa5, size);
    return block_count++;
}

int sceKernelGetMemBlockBase(SceUID uid, void **base)
{
    *base = blocks[uid];
    return 0;
}

int sceKernelFreeMemBlock(SceUID uid)
{
    free(blocks[uid]);
    return 0;
}

static int add_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    const ElfW(Phdr) *segment = module->dlpi_phdr;
    while (segment->p_type != PT_LOAD)
        segment++;
    texts[module_count++] = (SceKernelSegmentInfo){
        .vaddr = (void *)(module->dlpi_addr + segment->p_vaddr), .memsz = segment->p_memsz};
    return module_count == MOST_MODULES;
}

int sceKernelGetModuleList(SceUInt8 type, SceUID *uids, SceSize *num)
{
    (void)type;
    if (refuses("modules"))
        return SCE_ERROR(EPERM);
    module_count = 0;
    dl_iterate_phdr(add_module, NULL);
    *num = module_count < *num ? module_count : *num;
    for (SceSize i = 0; i < *num; i++)
        uids[i] = (SceUID)i;
    return 0;
}

int sceKernelGetModuleInfo(SceUID uid, SceKernelModuleInfo *info)
{
    if (info->size != sizeof *info)
        return SCE_ERROR(EINVAL);
    info->segments[0] = texts[uid];
    return 0;
}
