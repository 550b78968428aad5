// The smallest useful host for Duktape: runs a JavaScript file, and gives it print().
// needs: <duktape.h>=duktape-dev
#include <duktape.h>

#include <stdio.h>
#include <stdlib.h>

static duk_ret_t print(duk_context *context)
{
    duk_push_string(context, " ");
    duk_insert(context, 0);
    duk_join(context, duk_get_top(context) - 1);
    puts(duk_to_string(context, -1));
    return 0;
}

// The file's text, which the caller frees, or NULL.
static char *read_script(const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return NULL;
    char *text = NULL;
    size_t capacity = 0;
    if (getdelim(&text, &capacity, '\0', file) < 0) {
        free(text);
        text = NULL;
    }
    fclose(file);
    return text;
}

int main(int argc, char **argv)
{
    char *script = argc == 2 ? read_script(argv[1]) : NULL;
    if (!script) {
        fputs("usage: duk SCRIPT.js, where the script is readable and not empty\n", stderr);
        return 2;
    }
    duk_context *context = duk_create_heap_default();
    duk_push_c_function(context, print, DUK_VARARGS);
    duk_put_global_string(context, "print");

    int failed = duk_peval_string(context, script);
    if (failed)
        fprintf(stderr, "%s\n", duk_safe_to_stacktrace(context, -1));
    duk_destroy_heap(context);
    free(script);
    return failed ? 1 : 0;
}
