#include "supervise/server.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

/* Each open segment takes a descriptor, so a burst of children is not left to the next tick. */
enum { IMAGES_BETWEEN_SWEEPS = 64 };
/* For connections, libraries and writing the profile. */
enum { SPARE_DESCRIPTORS = 12 };
enum { WATCH_WAKE, WATCH_LISTENER, WATCH_CONNECTIONS };

static bool take_name(struct server *server, uint64_t name)
{
    struct sockaddr_un address;
    server->key.name = name;
    socklen_t size = channel_address(&server->key, &address);
    return bind(server->listener, (struct sockaddr *)&address, size) == 0;
}

int server_open(struct server *server, struct scope *scope, bool follows_children, uint64_t name,
                struct error *error)
{
    *server = (struct server){.scope = scope,
                              .harvest = {.scope = scope, .follows_children = follows_children}};
    server->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (getrandom(&server->key, sizeof server->key, 0) != sizeof server->key)
        return error_system(error, errno, "cannot draw random numbers");
    server->key.owner = geteuid();
    uint64_t random_name = server->key.name;
    if (server->listener < 0 ||
        !((name && take_name(server, name)) || take_name(server, random_name)) ||
        listen(server->listener, SOMAXCONN))
        return error_system(error, errno, "cannot open a socket for the engine");
    if (!array_extend(&server->hooks, 1) || !(server->reply = calloc(1, sizeof *server->reply)))
        return error_no_memory(error);
    return modules_create(&server->modules, error);
}

void server_hang_up(struct server *server)
{
    if (server->listener >= 0)
        close(server->listener);
    server->listener = -1;
    ARRAY_EACH (connection, &server->connections)
        close(connection->fd);
    array_free(&server->connections);
}

void server_close(struct server *server)
{
    server_hang_up(server);
    ARRAY_EACH (image, &server->images)
        image_destroy(*image);
    array_free(&server->images);
    analyses_close(&server->analyses);
    ARRAY_EACH (hooks, &server->hooks)
        array_free(hooks);
    array_free(&server->hooks);
    array_free(&server->watched);
    free(server->reply);
    modules_destroy(server->modules);
    history_free(&server->harvest.history);
    ARRAY_EACH (unit, &server->harvest.units)
        unit_terms_free(&unit->terms);
    array_free(&server->harvest.units);
    intern_free(&server->harvest.unit_places);
    counts_free(&server->harvest.counts);
}

static bool is_being_handed_out(const struct server *server, const struct image *image)
{
    ARRAY_EACH (connection, &server->connections)
        if (connection->image == image->number)
            return true;
    return false;
}

/* Returns 1 if the image is finished with. */
static int sweep_image(struct server *server, struct image *image, struct error *error)
{
    struct harvest *harvest = &server->harvest;
    bool is_abandoned = !is_being_handed_out(server, image) && image_is_abandoned(image);
    if (image_read_log(harvest, image, error))
        return -1;
    if (!is_abandoned)
        return 0;
    image_end_processes(harvest, image);
    if (analyses_collect(&server->analyses, &harvest->history, image, true, error))
        return -1;
    return image_collect_all(harvest, image, error) ? -1 : 1;
}

int server_sweep(struct server *server, struct error *error)
{
    size_t kept = 0;
    int result = 0;
    ARRAY_EACH (image, &server->images) {
        int outcome = result ? 0 : sweep_image(server, *image, error);
        if (outcome == 1)
            image_destroy(*image);
        else
            server->images.items[kept++] = *image;
        result = outcome < 0 ? -1 : result;
    }
    server->images_after_sweep = server->images.count = kept;
    return result;
}

bool server_expects_request(const struct server *server)
{
    const struct history *history = &server->harvest.history;
    const struct profile_process *processes = history->profile.processes.items;
    for (size_t i = 0; i < history->profile.processes.count; i++)
        if (history->states.items[i].exec == EXEC_FOLLOWED &&
            (processes[i].ending == PROFILE_RUNNING || processes[i].ending == PROFILE_EXEC))
            return true;
    /* Only a newly forked child still maps the segment of a process that has ended. */
    ARRAY_EACH (image, &server->images)
        if (processes[(*image)->process].ending != PROFILE_RUNNING)
            return true;
    return server->connections.count;
}

struct image *server_find_image(const struct server *server, int32_t number)
{
    ARRAY_EACH (image, &server->images)
        if ((*image)->number == number)
            return *image;
    return NULL;
}

/* Descriptors are handed out lowest first, so the next one tells how many are in use. */
static bool is_short_of_descriptors(const struct server *server)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    int next = dup(server->listener);
    if (next >= 0)
        close(next);
    return next < 0 || (rlim_t)next + SPARE_DESCRIPTORS >= limit.rlim_cur;
}

static void send_file(struct server *server, int connection, int32_t image, int fd, uint64_t bytes)
{
    struct reply *reply = server->reply;
    reply->number = image;
    reply->hook_count = 0;
    reply->segment_bytes = bytes;
    channel_send(connection, reply, offsetof(struct reply, hooks), fd);
}

static void give_rings(struct server *server, int connection, const struct request *request)
{
    struct image *image = server_find_image(server, request->parent_image);
    uint64_t bytes;
    if (!image || image->drain)
        return;
    bool starts_in_region =
        scope_has_region(server->scope, &server->harvest.history.profile, image->regions.items[0]);
    analyses_start(&server->analyses, &server->harvest.history, image, starts_in_region);
    int fd = image->drain ? drain_descriptor(image->drain, &bytes) : -1;
    if (fd >= 0)
        send_file(server, connection, image->number, fd, bytes);
}

/* A process that gets no answer runs on uncounted, and the profile says so. */
static int give_segment(struct server *server, struct connection *connection,
                        const struct request *request, struct error *error)
{
    if (server->image_count && is_short_of_descriptors(server)) {
        if (server_sweep(server, error))
            return -1;
        if (is_short_of_descriptors(server))
            return 0;
    }
    struct image *parent = server_find_image(server, request->parent_image), *image;
    if (parent && image_read_log(&server->harvest, parent, error))
        return -1;
    if (image_create(&server->harvest, server->image_count, request, parent, &image, error) ||
        (!array_push(&server->images, image) && error_no_memory(error))) {
        image_destroy(image);
        return -1;
    }
    connection->image = server->image_count++;
    send_file(server, connection->fd, image->number, image->fd, image->bytes);
    return 0;
}

static void note_if_nameless(struct server *server, int module)
{
    if (symbols_has_own_table(modules_symbols(server->modules, module)))
        return;
    char note[PATH_MAX + 100];
    snprintf(note, sizeof note,
             "%s is static and stripped, so its memset and memcpy calls%s are unknown",
             modules_path(server->modules, module),
             analyses_watch_allocators(&server->analyses) ? " and its allocations" : "");
    history_note(&server->harvest.history, note);
}

/* Takes over `fd`. */
static int describe_module(struct server *server, int connection, int fd, struct error *error)
{
    int module =
        fd < 0 ? modules_add_vdso(server->modules, error) : modules_add(server->modules, fd, error);
    if (module < 0)
        return -1;
    if (module == (int)server->hooks.count) {
        hook_list *found = array_extend(&server->hooks, 1);
        if (!found)
            return error_no_memory(error);
        if (hook_list_find(found, server->modules, module, &server->scope->function_regions,
                           analyses_watch_allocators(&server->analyses), error))
            return -1;
        note_if_nameless(server, module);
        modules_queue_for_loading(server->modules, module);
    }
    const hook_list *hooks = &server->hooks.items[module];
    struct reply *reply = server->reply;
    reply->number = module;
    reply->hook_count = hooks->count;
    snprintf(reply->held_path, sizeof reply->held_path, "/proc/%d/fd/%d", getpid(),
             modules_descriptor(server->modules, module));
    for (size_t i = 0; i < hooks->count; i++)
        reply->hooks[i] = hooks->items[i];
    channel_send(connection, reply, offsetof(struct reply, hooks[hooks->count]), -1);
    return 0;
}

static int answer_module(struct server *server, int connection, int fd, struct error *error)
{
    modules_lock(server->modules);
    int result = describe_module(server, connection, fd, error);
    modules_unlock(server->modules);
    return result;
}

static bool is_from_owner(const struct server *server, int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == server->key.owner;
}

static int answer_instrumented(struct server *server, struct connection *connection,
                               const struct request *request, int fd, struct error *error)
{
    int outcome = server->answer_instrumented
                      ? server->answer_instrumented(server->answer_context, connection->fd, request,
                                                    fd, error)
                      : 0;
    if (fd >= 0)
        close(fd);
    if (outcome == 1)
        connection->fd = -1;
    return outcome < 0 ? -1 : 0;
}

/* Returns 1 if the connection is to stay open. */
static int answer(struct server *server, struct connection *connection, struct error *error)
{
    struct request request;
    int fd;
    bool is_valid =
        channel_receive(connection->fd, &request, sizeof request, &fd) == sizeof request &&
        (request.type == REQUEST_JOIN
             ? is_from_owner(server, connection->fd)
             : memcmp(request.token, server->key.token, sizeof request.token) == 0);
    request.program[sizeof request.program - 1] = '\0';
    if (is_valid && request.type >= REQUEST_UNIT)
        return answer_instrumented(server, connection, &request, fd, error);
    if (is_valid && request.type == REQUEST_MODULE && fd >= 0)
        return answer_module(server, connection->fd, fd, error);
    if (fd >= 0)
        close(fd);
    if (!is_valid || request.type == REQUEST_MODULE)
        return 0;
    if (request.type == REQUEST_VDSO)
        return answer_module(server, connection->fd, -1, error);
    if (request.type == REQUEST_RINGS) {
        give_rings(server, connection->fd, &request);
        return 0;
    }
    return give_segment(server, connection, &request, error) ? -1 : connection->image != NO_IMAGE;
}

/* Root's programs may change their user, so then the token alone decides. */
static bool may_belong_to_run(const struct server *server, int fd)
{
    return server->key.owner == 0 || is_from_owner(server, fd);
}

static int accept_connection(struct server *server, struct error *error)
{
    int fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0) /* open connections will soon give their descriptors back */
        return !server->connections.count && (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
                   ? error_system(error, errno, "cannot follow another process")
                   : 0;
    if (!may_belong_to_run(server, fd) ||
        !array_push(&server->connections, (struct connection){fd, NO_IMAGE}))
        close(fd);
    return 0;
}

static int answer_all(struct server *server, struct error *error)
{
    size_t kept = 0;
    int result = 0;
    for (size_t i = 0; i < server->connections.count; i++) {
        struct connection connection = server->connections.items[i];
        bool has_news = !result && server->watched.items[WATCH_CONNECTIONS + i].revents;
        int outcome = has_news ? answer(server, &connection, error) : 1;
        if (outcome == 1)
            server->connections.items[kept++] = connection;
        else if (connection.fd >= 0)
            close(connection.fd);
        result = outcome < 0 ? -1 : result;
    }
    server->connections.count = kept;
    return result;
}

int server_serve(struct server *server, int wake_fd, int milliseconds, struct error *error)
{
    server->watched.count = 0;
    struct pollfd *watched =
        array_extend(&server->watched, WATCH_CONNECTIONS + server->connections.count);
    if (!watched)
        return error_no_memory(error);
    watched[WATCH_WAKE] = (struct pollfd){wake_fd, POLLIN, 0};
    watched[WATCH_LISTENER] = (struct pollfd){server->listener, POLLIN, 0};
    for (size_t i = 0; i < server->connections.count; i++)
        watched[WATCH_CONNECTIONS + i] =
            (struct pollfd){server->connections.items[i].fd, POLLIN, 0};
    if (poll(watched, server->watched.count, milliseconds) < 0 && errno != EINTR)
        return error_system(error, errno, "cannot wait for the program");

    if (answer_all(server, error) ||
        (watched[WATCH_LISTENER].revents && accept_connection(server, error)) ||
        (server->images.count >= server->images_after_sweep + IMAGES_BETWEEN_SWEEPS &&
         server_sweep(server, error)))
        return -1;
    return watched[WATCH_WAKE].revents != 0;
}
