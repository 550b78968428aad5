#include "record/processes.h"

#include "base/text.h"
#include "base/units.h"
#include "record/procfs.h"

#include <inttypes.h>
#include <sys/stat.h>

// A fork that calls exec within this time was only the start of the new program, and shares its
// row.
#define LONGEST_PRELUDE_NS (20 * NS_PER_MS)

// Every process maps libc, so a file that was opened once is recognised by its inode.
struct known_file {
    uint64_t inode;
    string_id path;
    module_id module;
};

static void destroy_image(struct image *image)
{
    id_map_deinit(&image->threads);
    address_space_deinit(&image->space);
    jit_deinit(&image->jit);
    free(image);
}

void processes_deinit(struct processes *processes)
{
    vec_each (image, &processes->images)
        destroy_image(*image);
    vec_deinit(&processes->images);
    id_map_deinit(&processes->latest_of_pid);
    vec_deinit(&processes->files);
    hash_index_deinit(&processes->file_index);
}

struct image *processes_find(struct processes *processes, uint32_t pid, int64_t time_ns)
{
    for (uint32_t place = id_map_get(&processes->latest_of_pid, pid); place;) {
        struct image *image = processes->images.items[place - 1];
        if (image->start_ns <= time_ns && time_ns < image->end_ns)
            return image;
        place = image->earlier;
    }
    return NULL;
}

static void index_image(struct processes *processes, uint32_t place)
{
    struct image *image = processes->images.items[place - 1];
    image->earlier = id_map_get(&processes->latest_of_pid, image->pid);
    id_map_set(&processes->latest_of_pid, image->pid, place);
}

static thread_id add_thread(struct processes *processes, struct image *image, uint32_t tid,
                            string_id name)
{
    struct thread thread = {image->process, tid, .name = name};
    thread_id id = builder_add_thread(&processes->session->builder, thread);
    id_map_set(&image->threads, tid, id);
    return id;
}

static struct image *add_image(struct processes *processes, uint32_t pid, process_id process,
                               int64_t time_ns)
{
    struct image *previous = processes_find(processes, pid, time_ns);
    if (previous)
        previous->end_ns = time_ns;

    struct image *image = NEW(struct image, 1);
    *image = (struct image){
        .pid = pid,
        .process = process,
        .start_ns = time_ns,
        .end_ns = STILL_RUNNING,
        .live_threads = 1,
    };
    jit_init(&image->jit, processes->session, pid, time_ns);
    image->space.generated = &image->jit.code;
    vec_push(&processes->images, image);
    index_image(processes, (uint32_t)processes->images.count);
    return image;
}

static struct image *start_image(struct processes *processes, uint32_t pid, string_id name,
                                 int64_t time_ns)
{
    struct session *session = processes->session;
    process_id process =
        builder_add_process(&session->builder, (struct process){session->run, pid, name});
    struct image *image = add_image(processes, pid, process, time_ns);
    session_activity(session, add_thread(processes, image, pid, name))->born_ns = time_ns;
    return image;
}

static string_id name_in_proc(struct processes *processes, uint32_t pid, uint32_t tid)
{
    return builder_string(&processes->session->builder, procfs_thread_name(pid, tid).text);
}

struct image *processes_image(struct processes *processes, uint32_t pid, int64_t time_ns)
{
    struct image *image = processes_find(processes, pid, time_ns);
    if (!image) {
        image = start_image(processes, pid, name_in_proc(processes, pid, pid), time_ns);
        processes_rescan(processes, image, time_ns);
    }
    return image;
}

thread_id processes_thread(struct processes *processes, struct image *image, uint32_t tid)
{
    thread_id known = id_map_get(&image->threads, tid);
    if (known)
        return known;
    string_id name = name_in_proc(processes, image->pid, tid);
    if (!name)
        name = processes->session->builder.profile->processes.items[image->process].name;
    return add_thread(processes, image, tid, name);
}

void processes_on_fork(struct processes *processes, struct task parent, struct task child,
                       int64_t time_ns)
{
    struct image *image = processes_image(processes, parent.pid, time_ns);
    thread_id creator = processes_thread(processes, image, parent.tid);
    string_id name = processes_system_name(processes, creator);
    if (child.pid == parent.pid) {
        image->live_threads++;
        thread_id thread = add_thread(processes, image, child.tid, name);
        session_activity(processes->session, thread)->born_ns = time_ns;
    } else {
        struct image *copy = start_image(processes, child.pid, name, time_ns);
        copy->is_forked = true;
        address_space_inherit(&copy->space, &image->space);
    }
}

struct image *processes_on_exec(struct processes *processes, uint32_t pid, const char *name,
                                int64_t time_ns)
{
    const struct image *old = processes_find(processes, pid, time_ns);
    if (!old || !old->is_forked || time_ns - old->start_ns > LONGEST_PRELUDE_NS)
        return start_image(processes, pid, builder_string(&processes->session->builder, name),
                           time_ns);
    struct image *image = add_image(processes, pid, old->process, time_ns);
    id_map_set(&image->threads, pid, id_map_get(&old->threads, pid));
    processes_on_rename(processes, (struct task){pid, pid}, name, time_ns);
    return image;
}

void processes_on_exit(struct processes *processes, struct task task, int64_t time_ns)
{
    struct image *image = processes_find(processes, task.pid, time_ns);
    if (image)
        session_activity(processes->session, id_map_get(&image->threads, task.tid))->ended_ns =
            time_ns;
    if (!image || --image->live_threads > 0)
        return;
    // The count is too low if the start of a thread was among the lost events.
    image->live_threads = procfs_has_other_thread(task.pid, task.tid);
    if (!image->live_threads)
        image->end_ns = time_ns + 1;
}

string_id processes_system_name(struct processes *processes, thread_id thread)
{
    const struct thread_activity *activity = session_activity(processes->session, thread);
    return activity->has_given_name
               ? activity->system_name
               : processes->session->builder.profile->threads.items[thread].name;
}

static void rename_thread(struct session *session, thread_id thread, string_id name)
{
    session->builder.profile->threads.items[thread].name = name;
    capture_rewrite_thread(session->writer, thread);
}

void processes_give_name(struct processes *processes, thread_id thread, string_id name)
{
    struct thread_activity *activity = session_activity(processes->session, thread);
    activity->system_name = processes_system_name(processes, thread);
    activity->has_given_name = true;
    rename_thread(processes->session, thread, name);
}

void processes_on_rename(struct processes *processes, struct task task, const char *name,
                         int64_t time_ns)
{
    struct session *session = processes->session;
    struct image *image = processes_image(processes, task.pid, time_ns);
    thread_id thread = processes_thread(processes, image, task.tid);
    string_id id = builder_string(&session->builder, name);
    if (session_activity(session, thread)->has_given_name)
        session_activity(session, thread)->system_name = id;
    else
        rename_thread(session, thread, id);
    if (task.tid == task.pid) {
        session->builder.profile->processes.items[image->process].name = id;
        capture_rewrite_process(session->writer, image->process);
    }
}

// The file may be in another mount namespace, or have been deleted or replaced by now.
static struct binary *open_mapped_file(uint32_t pid, const struct code_mapping *mapping,
                                       time_t unchanged_since)
{
    AUTO_FREE char *in_root = string_format("/proc/%" PRIu32 "/root%s", pid, mapping->path);
    AUTO_FREE char *executable = string_format("/proc/%" PRIu32 "/exe", pid);
    AUTO_FREE char *mapped = string_format("/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, pid,
                                           mapping->start, mapping->start + mapping->size);
    const char *routes[] = {mapping->path, in_root, executable, mapped};
    struct binary *binary = NULL;
    struct stat status;
    for (size_t i = 0; !binary && i < COUNT_OF(routes); i++)
        if (stat(routes[i], &status) == 0 && status.st_ino == mapping->inode)
            error_destroy(binary_open(routes[i], &binary));
    // Some layered file systems report one inode to the kernel's events and another to stat.
    if (!binary && stat(mapping->path, &status) == 0 && status.st_ctime < unchanged_since)
        error_destroy(binary_open(mapping->path, &binary));
    if (binary) {
        free(binary->path);
        binary->path = string_copy(mapping->path);
    }
    return binary;
}

// Shared memory has a name in the kernel's eyes.
static bool is_of_no_file(const struct code_mapping *mapping)
{
    return mapping->path[0] != '/' || !mapping->inode || string_equals(mapping->path, "/dev/zero");
}

static module_id module_of(struct processes *processes, uint32_t pid,
                           const struct code_mapping *mapping)
{
    struct session *session = processes->session;
    bool is_vdso = string_equals(mapping->path, VDSO_NAME);
    if (!is_vdso && is_of_no_file(mapping))
        return 0;

    struct known_file file = {mapping->inode, builder_string(&session->builder, mapping->path), 0};
    uint32_t row = hash_intern(&processes->file_index, &processes->files, &file, path);
    module_id *module = &processes->files.items[row].module;
    if (!catalog_binary(&session->catalog, *module)) {
        time_t began = session_run(session)->start_unix_ns / NS_PER_SECOND;
        struct binary *binary =
            is_vdso ? catalog_open_vdso() : open_mapped_file(pid, mapping, began + 1);
        if (!binary && string_starts_with(mapping->path, "/memfd:"))
            return 0;
        // With a size that no file has, the module cannot be mistaken for a later file there.
        struct module unreadable = {.path = file.path, .file_size = UINT64_MAX};
        *module = binary ? catalog_adopt(&session->catalog, &session->builder, binary)
                         : builder_module(&session->builder, unreadable);
    }
    return *module;
}

void processes_on_map(struct processes *processes, struct image *image,
                      const struct code_mapping *code, int64_t time_ns)
{
    static const char deleted[] = " (deleted)";
    size_t length = strlen(code->path);
    AUTO_FREE char *path = string_copy_prefix(
        code->path, string_ends_with(code->path, deleted) ? length - strlen(deleted) : length);
    struct code_mapping cleaned = *code;
    cleaned.path = path;

    struct mapping mapping = {.start = code->start,
                              .end = code->start + code->size,
                              .bias = code->start - code->file_offset,
                              .module = module_of(processes, image->pid, &cleaned)};
    const struct binary *binary = catalog_binary(&processes->session->catalog, mapping.module);
    if (binary)
        mapping.bias -= binary_offset_to_address(binary, code->file_offset, code->size);
    address_space_map(&image->space, mapping, time_ns);
}

void processes_rescan(struct processes *processes, struct image *image, int64_t time_ns)
{
    AUTO_VEC text_buffer maps = {0};
    procfs_read(&maps, "/proc/%" PRIu32 "/maps", image->pid);
    char *rest = text_string(&maps);
    for (struct code_mapping mapping; procfs_next_code_mapping(&rest, &mapping);)
        processes_on_map(processes, image, &mapping, time_ns);
}

void processes_finish(struct processes *processes)
{
    vec_each (image, &processes->images)
        jit_finish(&(*image)->jit);
}

void processes_forget(struct processes *processes, int64_t before_ns)
{
    size_t kept = 0;
    vec_each (image, &processes->images) {
        address_space_forget(&(*image)->space, before_ns);
        if ((*image)->end_ns > before_ns) {
            processes->images.items[kept++] = *image;
        } else {
            jit_finish(&(*image)->jit);
            destroy_image(*image);
        }
    }
    if (kept == processes->images.count)
        return;
    processes->images.count = kept;
    id_map_deinit(&processes->latest_of_pid);
    for (uint32_t place = 1; place <= kept; place++)
        index_image(processes, place);
}
