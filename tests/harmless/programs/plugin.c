int plugin_twice(int number);

int plugin_twice(int number)
{
    return 2 * number;
}
