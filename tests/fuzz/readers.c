/* The libFuzzer targets of the trace readers. The program's name chooses one: fuzz-FORMAT, with
 * "auto" for recognition and unpacking, or fuzz-folder. Any input may be refused, but what is
 * accepted must pass through the analyses and give a profile that can be read. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "import/import.h"
#include "profile/reader.h"

/* Writing a profile takes far longer than reading a small trace. */
enum { WRITE_EVERY = 32 };

static const char separator[] = "NEXT-THREAD!"; /* between the files of a folder */
static const char *const files[] = {"traces/a.trace", "traces/b.trace", "traces/c.trace"};

/* With and without the needs that keep the feed from its shortcuts. */
static const char *const option_lists[2][12] = {
    {"patterns", NULL, "reuse", NULL, "footprint", NULL},
    {"interval", "16", "call-paths", NULL, "working-set", NULL},
};

static struct choice choices[2];
static struct import_options options = {.keeps_partial = true};
static bool is_folder;

static void require(bool is_so, const char *otherwise)
{
    if (is_so)
        return;
    fprintf(stderr, "%s\n", otherwise);
    abort();
}

static void choose(struct choice *choice, const char *const *list)
{
    struct error error;
    for (; *list; list += 2)
        require(choice_take_named(choice, list[0], list[1], &error) == 0, error.message);
    require(choice_settle(choice, &error) == 0, error.message);
}

/* Scratch files go in the working directory. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    const char *dash = strrchr((*argv)[0], '-'), *name = dash ? dash + 1 : "";
    struct error error;
    int format = IMPORT_RECOGNISED;
    is_folder = strcmp(name, "folder") == 0;
    require(is_folder || option_word(name, import_format_names, &format, &error) == 0,
            "the program's name must end in -FORMAT or -folder");
    options.format = format;
    options.path = is_folder ? "traces" : files[0];
    mkdir("traces", 0777);
    for (size_t i = 0; i < LENGTH_OF(choices); i++)
        choose(&choices[i], option_lists[i]);
    return 0;
}

static void write_files(const uint8_t *data, size_t size)
{
    const uint8_t *end = data + size;
    for (size_t i = 0; i < (is_folder ? LENGTH_OF(files) : 1); i++) {
        unlink(files[i]);
        if (!data)
            continue;
        const uint8_t *cut =
            is_folder ? memmem(data, end - data, separator, strlen(separator)) : NULL;
        ssize_t length = (cut ? cut : end) - data;
        int fd = open(files[i], O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
        require(write(fd, data, length) == length && close(fd) == 0, "cannot write a trace");
        data = cut ? cut + strlen(separator) : NULL;
    }
}

static void write_and_read_profile(struct feed *feed)
{
    static const struct profile_run run = {.rank = PROFILE_NONE,
                                           .sonde_version = "",
                                           .directory = "",
                                           .host_name = "",
                                           .cpu_model = ""};
    struct profile_reader *reader = NULL;
    struct error error;
    require(feed_finish(feed, "fuzz.sonde", &run, "fuzz", &error) == 0 &&
                profile_reader_open("fuzz.sonde", &reader, &error) == 0,
            error.message);
    profile_reader_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    unsigned sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += data[i];
    write_files(data, size);

    struct feed *feed;
    struct import_result result;
    struct error error = {""};
    struct feed_setup setup = {.choice = &choices[sum / WRITE_EVERY % LENGTH_OF(choices)]};
    require(feed_create(&setup, &feed, &error) == 0, error.message);
    if (import_trace(&options, feed, &result, &error))
        require(strstr(error.message, "traces"), "a message does not name its file");
    else if (sum % WRITE_EVERY == 0)
        write_and_read_profile(feed);
    feed_destroy(feed);
    return 0;
}
