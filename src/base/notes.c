#include "base/notes.h"

#include "base/text.h"

void notes_deinit(note_list *notes)
{
    vec_each (note, notes) {
        free(note->problem);
        free(note->cure);
    }
    vec_deinit(notes);
}

void notes_add(note_list *notes, const char *cure, const char *problem_format, ...)
{
    va_list arguments;
    va_start(arguments, problem_format);
    AUTO_FREE char *problem = string_format_list(problem_format, arguments);
    va_end(arguments);
    vec_each (note, notes)
        if (string_equals(note->problem, problem))
            return;
    vec_push(notes, (struct written_note){string_copy(problem), string_copy(cure)});
}

char *note_text(const struct written_note *note)
{
    return string_format("%s%s%s", note->problem, *note->cure ? " " : "", note->cure);
}
