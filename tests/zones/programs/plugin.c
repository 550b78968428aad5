#include <dwell.h>

void plug(void);

void plug(void)
{
    DWELL_ZONE("plugged");
}
