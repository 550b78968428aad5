// A stand-in for the part of vitasdk's header that dwell uses.
#ifndef STAND_IN_TYPES_H
#define STAND_IN_TYPES_H

#include <stdint.h>

typedef int SceUID, SceMode, SceSSize;
typedef unsigned SceSize, SceUInt;
typedef uint8_t SceUInt8;
typedef uint64_t SceUInt64;

#endif
