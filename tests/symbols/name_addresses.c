// Names the hexadecimal addresses on standard input as a profile of the given binary would. Each
// gets one line of tab-separated frames, innermost first: "FUNCTION_ID|FILE:LINE|NAME".
#include "symbols/symbolize.h"

#include <inttypes.h>
#include <stdio.h>

static void print_chain(const struct profile *profile, frame_id id)
{
    while (id) {
        const struct frame *frame = &profile->frames.items[id];
        id = frame->inlined_into;
        printf("%" PRIu32 "|%s:%" PRIu32 "|%s%c", frame->function,
               profile_text(profile, frame->file), frame->line,
               profile_text(profile, profile->functions.items[frame->function].name),
               id ? '\t' : '\n');
    }
}

int main(int argc, char **argv)
{
    CLEANUP(binary_close_pointee) struct binary *binary = NULL;
    struct error *error = argc == 2 ? binary_open(argv[1], &binary)
                                    : error_usage("usage: name_addresses BINARY < ADDRESSES");
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        error_destroy(error);
        return 1;
    }
    CLEANUP(builder_deinit) struct builder builder;
    builder_init(&builder, (struct detail){0});
    CLEANUP(symbolizer_deinit) struct symbolizer symbolizer;
    symbolizer_init(&symbolizer, &builder, binary_module(binary, &builder), binary);
    for (char line[32]; fgets(line, sizeof line, stdin);)
        print_chain(builder.profile, symbolizer_frame(&symbolizer, strtoull(line, NULL, 16)));
    return 0;
}
