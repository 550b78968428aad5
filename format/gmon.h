// The layouts of gmon.out, defined once for readers and writers. Freestanding.
//
// Integers are in the target's byte order, and a `word` is as wide as its pointers. No layout
// states either, and none pads its fields.
#ifndef DWELL_FORMAT_GMON_H
#define DWELL_FORMAT_GMON_H

// The tagged layout: a header, then records in any order and number, each after a one-byte tag.
//
//     header      magic, u32 version, spare
//     histogram   word low, word high, u32 bins, u32 rate, unit, the unit's letter, u16 each bin
//     arc         word from, word callee, u32 calls
//     blocks      u32 pairs, then for each: word address, word executions
#define GMON_MAGIC "gmon"
#define GMON_TIME_UNIT "seconds"
// dwell's Vita port puts one of these in the spare bytes. Its counts are exact on all threads, and
// a full bin goes on in another histogram. With the second, time went to the function last entered.
#define GMON_VITA_MARK "dwell vita"
#define GMON_VITA_LAST_ENTERED GMON_VITA_MARK "?"
enum gmon_tag { GMON_TAG_HISTOGRAM, GMON_TAG_ARC, GMON_TAG_BLOCKS };
enum {
    GMON_MAGIC_SIZE = 4,
    GMON_UNIT_SIZE = 15,  // padded with NULs
    GMON_SPARE_SIZE = 12, // may hold junk
    GMON_BIN_SIZE = 2,
};
#define GMON_VERSION 1
#define GMON_SPROF_VERSION 0x1ffff // what LD_PROFILE writes, in a layout of its own

// The BSD layouts: a header, the bins, then arcs to the end of the file. `size` is that of the
// header and the bins together, in bytes.
//
//     4.4BSD header    word low, word high, u32 size, u32 version, u32 rate, spare
//     old BSD header   word low, word high, u32 size; Alpha pads it to a whole word
//     arc              word from, word callee, word calls
#define GMON_BSD_VERSION 0x51879
enum {
    GMON_USUAL_RATE = 100,
    GMON_VITA_RATE = 1000,
    GMON_VITA_BIN_SIZE = 4,
};

// profil() counts a sample in bin (pc - low) / 2 * scale / GMON_SCALE_ONE.
#define GMON_SCALE_ONE 0x10000

#endif
