// A stand-in for the part of vitasdk's header that dwell uses.
#ifndef STAND_IN_IO_FCNTL_H
#define STAND_IN_IO_FCNTL_H

#include <psp2/types.h>

enum { SCE_O_WRONLY = 0x2, SCE_O_CREAT = 0x200, SCE_O_TRUNC = 0x400 };

SceUID sceIoOpen(const char *file, int flags, SceMode mode);
SceSSize sceIoWrite(SceUID fd, const void *buf, SceSize nbyte);
int sceIoClose(SceUID fd);

#endif
