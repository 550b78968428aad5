// The signal chain of a voice recorder, in fixed point and with no library.
#ifndef AUDIO_H
#define AUDIO_H

#include <stdint.h>

enum { AUDIO_BLOCK = 256, AUDIO_TAPS = 32 };

// Start it at zero.
struct audio_channel {
    uint32_t phase, noise;
    int16_t input[AUDIO_TAPS + AUDIO_BLOCK], filtered[AUDIO_BLOCK];
    int32_t real[AUDIO_BLOCK], imaginary[AUDIO_BLOCK];
    int32_t predicted, step;
    uint8_t packet[AUDIO_BLOCK / 2];
};

// Makes up a block of sound, and filters it.
void audio_capture(struct audio_channel *channel);
// The loudest frequency's bin.
unsigned audio_find_pitch(struct audio_channel *channel);
// Packs the block into four bits a sample, and returns the packet's checksum.
uint32_t audio_encode(struct audio_channel *channel);

#endif
