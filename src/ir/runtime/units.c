/* Shows each unit to the supervisor, and gives it its counters and block numbers. A library that is
 * loaded again gets its old ones. */
#include <link.h>
#include <stdio.h>

#include "ir/runtime/runtime.h"

struct holder {
    uintptr_t address, bias;
    const char *path; /* empty for the executable */
};

static struct map unit_numbers; /* plus one */
static uint32_t block_limit;

static int find_holder(struct dl_phdr_info *module, size_t size, void *context)
{
    struct holder *holder = context;
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            holder->address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            holder->bias = module->dlpi_addr;
            holder->path = module->dlpi_name;
            return 1;
        }
    }
    return 0;
}

struct unit_origin module_holding(const void *address)
{
    struct holder holder = {(uintptr_t)address, 0, ""};
    dl_iterate_phdr(find_holder, &holder);
    return (struct unit_origin){holder.bias, holder.path};
}

/* The supervisor has another working directory, and another /proc/self. */
static void find_full_path(const char *name, char path[PATH_MAX])
{
    char link[32];
    long fd = syscall(SYS_openat, (long)AT_FDCWD, name, (long)O_PATH | O_CLOEXEC);
    snprintf(link, sizeof link, "/proc/self/fd/%ld", fd);
    if (syscall(SYS_readlinkat, (long)AT_FDCWD, link, path, PATH_MAX - 1L) <= 0)
        snprintf(path, PATH_MAX, "%s", name);
    syscall(SYS_close, fd);
}

/* Another version may lay out even the header otherwise; the supervisor refuses it. */
static bool show_unit(const struct sonde_ir_unit *unit, struct unit_origin origin,
                      bool has_categorizer, struct ir_answer *answer)
{
    const struct ir_unit *description = unit->description;
    struct ir_parcel parcel = {(uintptr_t)description, origin.bias, has_categorizer, 0};
    size_t globals = unit->version == IR_UNIT_VERSION ? description->global_count : 0;
    struct request *request = supervisor_request(REQUEST_UNIT);
    find_full_path(*origin.path ? origin.path : "/proc/self/exe", request->program);
    int fd = (int)syscall(SYS_memfd_create, "sonde", (long)MFD_CLOEXEC);
    bool is_shown = fd >= 0 && write_all(fd, &parcel, sizeof parcel) &&
                    write_all(fd, description, description->bytes) &&
                    (!globals || write_all(fd, unit->globals, globals * sizeof(uint64_t))) &&
                    supervisor_ask(request, fd, answer, sizeof *answer, NULL);
    syscall(SYS_close, (long)fd);
    if (!is_shown)
        segment_note("a part of %s could not be shown to Sonde, and is not counted",
                     request->program);
    return is_shown;
}

static uint32_t add_unit(const struct ir_unit *description, struct place place)
{
    struct record_ir_unit record = {place, description->counter_count, 0};
    uint32_t block_count = description->tables[IR_UNIT_BLOCKS].count;
    *LIST_PUSH(runtime.units, struct unit) =
        (struct unit){.description = place,
                      .first_counter = segment_take_counters(record.counter_count),
                      .first_block = block_limit};
    block_limit += block_count;
    segment_append(RECORD_IR_UNIT, &record, sizeof record, "");
    stream_send(MESSAGE_IR_UNIT, NULL, &place, sizeof place, "");
    return LIST_COUNT(runtime.units, struct unit);
}

static void make_unit_ready(struct sonde_ir_unit *unit, uint32_t first_counter)
{
    __atomic_store_n(&unit->counters, first_counter * sizeof(uint64_t) + SONDE_IR_READY,
                     __ATOMIC_RELEASE);
    __atomic_store_n(&unit->spare[UNIT_IS_REGISTERED], true, __ATOMIC_RELEASE);
}

void unit_register(struct sonde_ir_unit *unit, struct unit_origin origin, bool has_categorizer)
{
    static struct ir_answer answer;
    if (runtime.image == NO_IMAGE) {
        if (unit->description->counter_count > runtime.piece_bytes / sizeof(uint64_t))
            segment_take_counters(unit->description->counter_count);
        make_unit_ready(unit, 0);
        return;
    }
    if (!show_unit(unit, origin, has_categorizer, &answer))
        memset(&answer, 0, sizeof answer);
    if (answer.is_failure)
        give_up(answer.message);
    struct place place = {answer.module, (uintptr_t)unit->description - origin.bias};
    uint32_t *number = map_slot(&unit_numbers, place.offset, place.module);
    if (!*number || place.module == ANONYMOUS_MODULE)
        *number = add_unit(unit->description, place);

    struct unit *known = &LIST_ITEMS(runtime.units, struct unit)[*number - 1];
    known->module = (struct message_notice){.kind = NOTICE_MODULE,
                                            .address = origin.bias + answer.start,
                                            .bytes = answer.end - answer.start,
                                            .other = answer.start,
                                            .place = place};
    stream_tell_notice(known->module, "");
    unit->spare[UNIT_NUMBER] = *number - 1;
    unit->first_block = known->first_block;
    make_unit_ready(unit, known->first_counter);
}
