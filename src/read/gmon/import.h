// Turns the records of one gmon.out into a run of the model.
#pragma once

#include "read/gmon/program.h"

// A wider bin says nothing useful about lines, and is shared among functions only.
enum { GMON_WIDEST_FINE_BIN = 64 };

struct gmon_import {
    const char *name; // of the file, for notes
    const struct gmon_file *file;
    struct gmon_program program;
    struct builder *builder;
    module_id module; // 0 with no program
    thread_id thread;
};

// Shares each bin among the lines or functions that it overlaps.
void gmon_import_samples(const struct gmon_import *import);
// Traces each arc back to the instruction that made its calls.
void gmon_import_arcs(const struct gmon_import *import);
// Notes whatever makes the figures less than they seem.
void gmon_diagnose(const struct gmon_import *import);
