#include "world.h"

#include <dwell.h>

#include <math.h>
#include <stdint.h>
#include <string.h>

// The world is SIDE by SIDE cells, and a particle meets only those in its own cell.
enum { PARTICLES = 40000, SPARKS = 7000, SIDE = 128, NONE = -1 };

struct vector {
    float x, y;
};

static struct particle {
    struct vector position, velocity;
    int next_in_cell;
} particles[PARTICLES];

static int first_in_cell[SIDE * SIDE];

static float random_below(float limit)
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return limit * (float)(state >> 8) / (1 << 24);
}

static struct vector random_velocity(float top_speed)
{
    float angle = random_below(6.2831853F), speed = random_below(top_speed);
    return (struct vector){speed * cosf(angle), speed * sinf(angle)};
}

static int cell_of(struct vector position)
{
    return (int)position.y % SIDE * SIDE + (int)position.x % SIDE;
}

void world_create(void)
{
    for (int i = 0; i < PARTICLES; i++) {
        particles[i].position = (struct vector){random_below(SIDE), random_below(SIDE)};
        particles[i].velocity = random_velocity(0.5F);
    }
}

// Here is the bug: every spark starts in the same cell, where each must be tested against all the
// others. Scattering them over a few cells would cure it.
void world_explode(void)
{
    DWELL_MARK("explosion");
    struct vector centre = {random_below(SIDE), random_below(SIDE)};
    for (int i = 0; i < SPARKS; i++) {
        particles[i].position = centre;
        particles[i].velocity = random_velocity(8);
    }
}

static float wrap(float coordinate)
{
    return coordinate - SIDE * floorf(coordinate / SIDE);
}

void world_move(int slice)
{
    DWELL_ZONE("move");
    for (int i = slice * PARTICLES / SLICES; i < (slice + 1) * PARTICLES / SLICES; i++) {
        struct particle *particle = &particles[i];
        particle->position.x = wrap(particle->position.x + particle->velocity.x);
        particle->position.y = wrap(particle->position.y + particle->velocity.y);
    }
}

void world_fill_grid(void)
{
    DWELL_ZONE("fill grid");
    static int crowds[SIDE * SIDE];
    int fullest = 0;
    memset(crowds, 0, sizeof crowds);
    for (int cell = 0; cell < SIDE * SIDE; cell++)
        first_in_cell[cell] = NONE;
    for (int i = 0; i < PARTICLES; i++) {
        int cell = cell_of(particles[i].position);
        particles[i].next_in_cell = first_in_cell[cell];
        first_in_cell[cell] = i;
        if (++crowds[cell] > fullest)
            fullest = crowds[cell];
    }
    DWELL_COUNTER("fullest cell", fullest);
}

static void push_apart(struct particle *a, struct particle *b)
{
    struct vector gap = {a->position.x - b->position.x, a->position.y - b->position.y};
    float force = 0.001F / (0.1F + sqrtf(gap.x * gap.x + gap.y * gap.y));
    a->velocity = (struct vector){a->velocity.x + force * gap.x, a->velocity.y + force * gap.y};
    b->velocity = (struct vector){b->velocity.x - force * gap.x, b->velocity.y - force * gap.y};
}

void world_collide(int slice)
{
    DWELL_ZONE("collide");
    for (int cell = slice; cell < SIDE * SIDE; cell += SLICES)
        for (int a = first_in_cell[cell]; a != NONE; a = particles[a].next_in_cell)
            for (int b = particles[a].next_in_cell; b != NONE; b = particles[b].next_in_cell)
                push_apart(&particles[a], &particles[b]);
}

int world_draw(void)
{
    DWELL_ZONE("draw");
    static unsigned char screen[SIDE * SIDE];
    int lit = 0;
    memset(screen, 0, sizeof screen);
    for (int i = 0; i < PARTICLES; i++) {
        unsigned char *pixel = &screen[cell_of(particles[i].position)];
        lit += !*pixel;
        *pixel = 1;
    }
    return lit;
}
