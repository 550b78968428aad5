// Finds the frame pointer of a thread whose registers cannot be read, as a blocked one's cannot.
#pragma once

#include "unwind/walk.h"

// Sets it in the walk's registers. Returns false unless the stack leaves no doubt of it.
bool search_frame_pointer(struct walk *walk);
