#include "cli/help.h"

#include "base/text.h"

#include <stdio.h>

enum { PAGE_WIDTH = 80, HELP_COLUMN = 26 };

static void print_paragraph(const char *text, size_t indent)
{
    AUTO_VEC text_buffer wrapped = {0};
    text_append_wrapped(&wrapped, text, indent, PAGE_WIDTH);
    puts(text_string(&wrapped));
}

static void print_option(const struct cli_option *option)
{
    int length = option->letter ? printf("  -%c, --%s", option->letter, option->name)
                                : printf("      --%s", option->name);
    if (option->value_name)
        length += printf(" %s", option->value_name);
    if (length >= HELP_COLUMN - 1) {
        putchar('\n');
        length = 0;
    }
    printf("%*s", HELP_COLUMN - length, "");

    AUTO_VEC text_buffer help = {0};
    text_append(&help, option->help);
    for (size_t i = 0; option->choices && option->choices[i]; i++)
        text_append_format(&help, "%s%s", i ? ", " : ": ", option->choices[i]);
    print_paragraph(text_string(&help), HELP_COLUMN);
}

static void print_examples(const struct example *examples)
{
    puts("\nExamples:");
    for (const struct example *example = examples; example->command; example++)
        printf("  %s\n      %s\n", example->command, example->purpose);
}

void help_print_command(const struct command *command)
{
    printf("usage: dwell %s [OPTION...] %s\n\n", command->name, command->operands);
    print_paragraph(command->description, 0);
    print_examples(command->examples);
    for (const struct option_group *group = command->groups; group->title; group++) {
        printf("\n%s:\n", group->title);
        for (const struct cli_option *option = group->options; option->name; option++)
            print_option(option);
    }
    if (command->print_options)
        command->print_options();
}

void help_print_overview(void)
{
    puts("usage: dwell COMMAND [OPTION...]\n\n"
         "dwell shows where a C or C++ program spends its time.\n\n"
         "Commands:");
    for (size_t i = 0; commands[i]; i++)
        printf("  %-10s%s\n", commands[i]->name, commands[i]->summary);
    print_examples((const struct example[]){
        {"dwell record -- ./app", "run a program and sample it, into dwell.out"},
        {"dwell report", "list its functions, the dearest first"},
        {"dwell report --help", "explain a command and its options"},
        {0}});
}
