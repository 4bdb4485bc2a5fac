/* `sonde cc`, `c++` and `fc`, and the names by which `sonde` is called as a compiler. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/own_files.h"
#include "cli/cli.h"
#include "driver/driver.h"

static const char help[] =
    "Usage: sonde %s [--before-vectorization] [COMPILER-OPTION...] FILE...\n"
    "\n"
    "Compiles and links as %s does, and makes the program count its own work in LLVM IR.\n"
    "Running it then writes a profile. The command sonde-%s is the same in one word.\n"
    "\n"
    "Options:\n"
    "  --before-vectorization  count the code as it is before loops are vectorised and unrolled\n"
    "  --help                  print this help, if it is the only argument\n"
    "\n"
    "Any of Byfl's -bf-* options makes the program write Byfl's outputs, as bf-clang does.\n"
    "\n"
    "Environment when compiling:\n"
    "  SONDE_CC, SONDE_CXX, SONDE_FC  the clang, clang++ or flang to use\n"
    "  SONDE_CC_OPTIONS               options to put before those of the command line\n"
    "\n"
    "Environment when running:\n"
    "  SONDE_OUTPUT      the profile; by default PROGRAM.PID.sonde\n"
    "  SONDE_OPTIONS     analyses, as for 'sonde run'\n"
    "  SONDE_SUPERVISOR  the sonde to start, if this one has moved\n"
    "\n"
    "Examples:\n"
    "  sonde cc -O2 app.c -o app\n"
    "  SONDE_OUTPUT=app.sonde SONDE_OPTIONS='--reuse --patterns' ./app\n"
    "  make CC=sonde-cc CXX=sonde-c++ FC=sonde-fc\n";

static const char inst_help[] =
    "Usage: bf-inst [-bf-OPTION...] [-o OUTPUT] FILE...\n"
    "\n"
    "Instruments LLVM bitcode files in place, or one file to OUTPUT. Link them with bf-clang.\n";

static int finish(struct cc_request *request, int status, const struct error *error)
{
    cc_request_free(request);
    return status < 0 ? cli_fail(CLI_BAD_INPUT, error) : status;
}

static int compile(enum language language, bool is_byfl, char **arguments)
{
    struct cc_request request = {.language = language, .is_byfl = is_byfl};
    struct error error;
    if (cc_request_read(&request, arguments, &error))
        return finish(&request, -1, &error);
    return finish(&request, driver_compile(&request, stderr, &error), &error);
}

int cc_command(int argc, char **argv)
{
    enum language language = strcmp(argv[0], "cc") == 0   ? LANGUAGE_C
                             : strcmp(argv[0], "fc") == 0 ? LANGUAGE_FORTRAN
                                                          : LANGUAGE_CXX;
    static const char *const wrapped[] = {"clang", "clang++", "flang"};
    if (argc != 2 || (strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0))
        return compile(language, false, argv + 1);
    printf(help, argv[0], wrapped[language], argv[0]);
    return cli_finish_output(CLI_BAD_INPUT);
}

static int instrument_files(const struct cc_request *request, struct error *error)
{
    const struct words *words = &request->arguments;
    size_t count = words->list.count, option = words_find(words, "-o");
    if (option < count && (count != 3 || option == 2))
        return error_set(error, "bf-inst takes -o OUTPUT with just one file");
    if (option < count)
        return driver_instrument_file(request, words->list.items[option ? 0 : 2],
                                      words->list.items[option + 1], stderr, error);
    if (count == 0)
        return error_set(error, "bf-inst needs a bitcode file; see 'bf-inst --help'");
    ARRAY_EACH (word, &words->list)
        if (**word == '-')
            return error_set(error, "bf-inst has no option '%s'", *word);
    int status = 0;
    for (size_t at = 0; at < count && status == 0; at++)
        status = driver_instrument_file(request, words->list.items[at], words->list.items[at],
                                        stderr, error);
    return status;
}

static int inst_command(char **arguments)
{
    if (arguments[0] && strcmp(arguments[0], "--help") == 0) {
        fputs(inst_help, stdout);
        return cli_finish_output(CLI_BAD_INPUT);
    }
    struct cc_request request = {.is_byfl = true};
    struct error error;
    if (cc_request_read(&request, arguments, &error))
        return finish(&request, -1, &error);
    return finish(&request, instrument_files(&request, &error), &error);
}

/* Open MPI's, MPICH's and Intel's wrappers each take the compiler from a variable. */
static int mpi_command(char *wrapper, char **argv)
{
    static const struct {
        const char *compiler, *variables[10];
    } settings[] = {
        {"bf-clang", {"OMPI_CC", "MPICH_CC", "I_MPI_CC"}},
        {"bf-clang++", {"OMPI_CXX", "MPICH_CXX", "I_MPI_CXX"}},
        {"bf-flang", {"OMPI_FC", "MPICH_FC", "MPICH_F77", "I_MPI_FC", "I_MPI_F77", "I_MPI_F90"}},
    };
    struct error error;
    for (size_t at = 0; at < LENGTH_OF(settings); at++) {
        char path[PATH_MAX];
        if (own_file_find(settings[at].compiler, path, &error))
            return cli_fail(CLI_BAD_INPUT, &error);
        for (const char *const *variable = settings[at].variables; *variable; variable++)
            setenv(*variable, path, true);
    }
    argv[0] = wrapper;
    execvp(wrapper, argv);
    cli_message("cannot run %s: %s", wrapper, strerror(errno));
    return CLI_BAD_INPUT;
}

bool cc_answers_to_name(char **argv, int *status)
{
    static const struct {
        const char *name;
        enum language language;
    } compilers[] = {
        {"sonde-cc", LANGUAGE_C}, {"sonde-c++", LANGUAGE_CXX},  {"sonde-fc", LANGUAGE_FORTRAN},
        {"bf-clang", LANGUAGE_C}, {"bf-clang++", LANGUAGE_CXX}, {"bf-flang", LANGUAGE_FORTRAN},
    };
    char *name = basename(argv[0]);
    for (size_t at = 0; at < LENGTH_OF(compilers); at++) {
        if (strcmp(name, compilers[at].name) == 0) {
            *status = compile(compilers[at].language, word_begins(name, "bf-"), argv + 1);
            return true;
        }
    }
    if (strcmp(name, "bf-inst") == 0)
        *status = inst_command(argv + 1);
    else if (word_begins(name, "bf-mpi"))
        *status = mpi_command(name + strlen("bf-"), argv);
    else
        return false;
    return true;
}
