// Particles that fly about a square world, and push their neighbours away.
#pragma once

// Work is cut into this many slices, which may run at the same time.
enum { SLICES = 4 };

void world_create(void);
// Gathers a part of the particles at one point, from which they fly apart.
void world_explode(void);

// A step of the simulation is these three, in this order.
void world_move(int slice);
void world_fill_grid(void);
void world_collide(int slice);

// Returns how many pixels are lit.
int world_draw(void);
