#include "record/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SMALLEST_CHUNK = 4096 };

struct located_arc {
    location_id site, callee;
    uint64_t calls_seen;
};

struct chunk {
    size_t offset;
    uint32_t capacity;
    uint32_t owner;
    thread_id thread;
    VEC(struct located_arc) arcs;
};

#define READ_ONCE(member) __atomic_load_n(&(member), __ATOMIC_RELAXED)

bool segment_open(struct segment *segment, int descriptor, uint32_t pid)
{
    // A file that could shrink would let the program crash the recorder.
    struct stat status;
    int seals = fcntl(descriptor, F_GET_SEALS);
    bool is_safe = seals > 0 && (seals & F_SEAL_SHRINK) && fstat(descriptor, &status) == 0 &&
                   status.st_size >= SMALLEST_CHUNK;
    struct dwell_segment *shared =
        is_safe ? mmap(NULL, SMALLEST_CHUNK, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
                : MAP_FAILED;
    close(descriptor);
    if (shared == MAP_FAILED)
        return false;

    *segment = (struct segment){
        .shared = shared,
        .mapped = SMALLEST_CHUNK,
        .capacity = (size_t)status.st_size,
        .next_chunk = READ_ONCE(shared->first_chunk),
        .pid = pid,
        .created_ns = READ_ONCE(shared->created_ns),
        .shares_our_pids = shared->pid == pid,
    };
    if (shared->version == DWELL_SEGMENT_VERSION && segment->next_chunk % SMALLEST_CHUNK == 0)
        return true;
    segment_close(segment);
    return false;
}

void segment_close(struct segment *segment)
{
    munmap(segment->shared, segment->mapped);
    vec_each (chunk, &segment->chunks)
        vec_deinit(&chunk->arcs);
    vec_deinit(&segment->chunks);
}

static struct dwell_chunk *shared_chunk(const struct segment *segment, size_t offset)
{
    return (struct dwell_chunk *)((char *)segment->shared + offset);
}

static void find_new_chunks(struct segment *segment)
{
    uint64_t used = segment->shared->used;
    if (used > segment->mapped && used <= segment->capacity) {
        void *moved = mremap(segment->shared, segment->mapped, used, MREMAP_MAYMOVE);
        if (moved == MAP_FAILED)
            return;
        segment->shared = moved;
        segment->mapped = used;
    }
    while (segment->next_chunk + SMALLEST_CHUNK <= segment->mapped) {
        uint32_t size = READ_ONCE(shared_chunk(segment, segment->next_chunk)->size);
        if (size == 0 || size % SMALLEST_CHUNK || size > segment->mapped - segment->next_chunk) {
            segment->shared->gave_up = true;
            return;
        }
        vec_push(&segment->chunks, (struct chunk){.offset = segment->next_chunk,
                                                  .capacity = dwell_chunk_capacity(size)});
        segment->next_chunk += size;
    }
}

static uint32_t arc_count(const struct chunk *chunk, const struct dwell_chunk *shared)
{
    uint32_t count = shared->arc_count;
    return MIN(count, chunk->capacity);
}

void segment_locate_arcs(struct segment *segment, struct processes *processes, struct image *image,
                         int64_t horizon_ns)
{
    struct builder *builder = &processes->session->builder;
    find_new_chunks(segment);
    vec_each (chunk, &segment->chunks) {
        struct dwell_chunk *shared = shared_chunk(segment, chunk->offset);
        if (!chunk->owner && !(chunk->owner = shared->owner))
            continue;
        for (uint32_t count = arc_count(chunk, shared); chunk->arcs.count < count;) {
            struct dwell_arc *arc = &shared->arcs[chunk->arcs.count];
            int64_t time_ns = READ_ONCE(arc->created_ns);
            if (time_ns > horizon_ns)
                break;
            if (chunk->arcs.count == 0)
                chunk->thread = processes_thread(processes, image, chunk->owner);
            uint64_t site = call_of_return_address(READ_ONCE(arc->site));
            uint64_t callee = call_of_return_address(READ_ONCE(arc->callee) & ~DWELL_ARC_RETIRED);
            vec_push(&chunk->arcs,
                     (struct located_arc){
                         .site = address_space_locate(&image->space, builder, site, time_ns),
                         .callee = address_space_locate(&image->space, builder, callee, time_ns),
                     });
        }
    }
}

static bool is_dead(const struct segment *segment, uint32_t tid)
{
    return segment->shares_our_pids && syscall(SYS_tgkill, segment->pid, tid, 0) != 0 &&
           errno == ESRCH;
}

static void drain_chunk(struct chunk *chunk, struct dwell_chunk *shared, struct session *session)
{
    for (size_t i = 0; i < chunk->arcs.count; i++) {
        struct located_arc *arc = &chunk->arcs.items[i];
        uint64_t calls = READ_ONCE(shared->arcs[i].calls), more = calls - arc->calls_seen;
        arc->calls_seen = calls;
        if (more >> 40) {
            builder_note(&session->builder, "Look for a stray write in the program.",
                         "Some call counts were overwritten in the program's memory.");
        } else if (more) {
            capture_write_arc(session->writer,
                              &(struct arc){chunk->thread, arc->site, arc->callee, (int64_t)more});
            session->progress.calls += (int64_t)more;
        }
    }
}

void segment_drain_calls(struct segment *segment, struct session *session)
{
    vec_each (chunk, &segment->chunks) {
        struct dwell_chunk *shared = shared_chunk(segment, chunk->offset);
        // Death is checked first, so that the counts read after it are final.
        bool is_final = chunk->owner && is_dead(segment, chunk->owner);
        drain_chunk(chunk, shared, session);
        if (is_final && chunk->arcs.count == arc_count(chunk, shared)) {
            chunk->arcs.count = 0;
            chunk->owner = shared->owner = 0;
            segment->shared->returned++;
        }
    }
    if (segment->shared->gave_up)
        builder_note(&session->builder,
                     "It ran out of memory, or could not reach the recorder after changing its "
                     "user or root folder; record it without that.",
                     "A process stopped counting calls, so some counts are too low.");
}
