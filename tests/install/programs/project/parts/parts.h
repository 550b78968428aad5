#pragma once

void outer(void);
void inner(void);
