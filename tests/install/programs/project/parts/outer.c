#include "parts.h"

void outer(void)
{
    inner();
    inner();
}
