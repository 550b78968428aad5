// Streams a JSON document of any size to the handlers of the few paths that a reader cares for.
#pragma once

#include "read/importer.h"

struct json_value {
    const char *key;  // the last on its path
    const char *text; // of a string or a number; valid during the call
    bool is_number;
};

// A path is as in ".profiles[].name". "*" stands for any last key.
struct json_route {
    const char *path;
    void (*on_value)(void *reader, struct json_value value);
    void (*on_end)(void *reader); // of an object or array
};

// Whether the input is JSON, perhaps under some lines of text, and has one of these keys near its
// start. The list ends in NULL; if that comes first, any JSON will do.
bool json_sniff(struct bytes start, const char *const *keys);

// `routes` ends in a zeroed one. A `wrapper` at the start of a path is not part of it. A document
// that merely stops sets `*is_cut`.
MUST_USE struct error *json_walk(struct importer *importer, const struct json_route *routes,
                                 const char *wrapper, void *reader, bool *is_cut);
