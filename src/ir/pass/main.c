/* sonde-ir: instruments one module of LLVM IR. `sonde cc` runs it; see docs/ir-instrumenter.md. */
#include <errno.h>
#include <getopt.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/ErrorHandling.h>
#include <signal.h>

#include "base/output_file.h"
#include "ir/pass/input.h"
#include "ir/pass/pass.h"

static const char usage[] =
    "Usage: sonde-ir [OPTION...] INPUT -o OUTPUT\n"
    "       sonde-ir --check INPUT\n"
    "Instruments a module of LLVM bitcode or text. `-` is standard input or output.\n"
    "\n"
    "Options:\n"
    "  -o, --output FILE      write bitcode there\n"
    "  -S, --text             write text instead\n"
    "      --temporary        write it in place, and do not wait for the disk\n"
    "      --supervisor PATH  where the program will find `sonde`\n"
    "      --byfl             mark the module for Byfl's outputs\n"
    "      --option WORD      record a -bf-* option\n"
    "      --stamp TEXT       how it was compiled, for a check when it is linked\n"
    "      --include NAME     instrument only such functions\n"
    "      --exclude NAME     instrument all but such functions\n"
    "      --strip-debug      remove debug information, once its lines are recorded\n"
    "      --check            only refuse bitcode of another LLVM version\n"
    "      --llvm-version     print the major version of LLVM\n"
    "  -h, --help             print this help\n";

struct command {
    struct pass_options pass;
    const char *input, *output;
    bool writes_text, is_temporary, only_checks;
};

static _Noreturn void refuse_usage(void)
{
    fputs(usage, stderr);
    exit(2);
}

static void take_option(struct command *command, int letter)
{
    switch (letter) {
    case 'o':
        command->output = optarg;
        break;
    case 'S':
        command->writes_text = true;
        break;
    case 'T':
        command->is_temporary = true;
        break;
    case 'p':
        command->pass.supervisor = optarg;
        break;
    case 't':
        command->pass.stamp = optarg;
        break;
    case 'b':
        command->pass.is_byfl = true;
        break;
    case 'O':
        APPEND(&command->pass.byfl_options, optarg);
        break;
    case 'i':
    case 'e':
        APPEND(letter == 'i' ? &command->pass.included : &command->pass.excluded, optarg);
        break;
    case 's':
        command->pass.strips_debug = true;
        break;
    case 'c':
        command->only_checks = true;
        break;
    case 'v':
        printf("%d\n", LLVM_VERSION_MAJOR);
        exit(0);
    case 'h':
        fputs(usage, stdout);
        exit(0);
    default:
        refuse_usage();
    }
}

static void parse_command(int argc, char **argv, struct command *command)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"text", no_argument, NULL, 'S'},
        {"supervisor", required_argument, NULL, 'p'},
        {"stamp", required_argument, NULL, 't'},
        {"byfl", no_argument, NULL, 'b'},
        {"option", required_argument, NULL, 'O'},
        {"include", required_argument, NULL, 'i'},
        {"exclude", required_argument, NULL, 'e'},
        {"strip-debug", no_argument, NULL, 's'},
        {"temporary", no_argument, NULL, 'T'},
        {"check", no_argument, NULL, 'c'},
        {"llvm-version", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int letter; (letter = getopt_long(argc, argv, "o:Sh", options, NULL)) != -1;)
        take_option(command, letter);
    if (optind != argc - 1 || (!command->output && !command->only_checks))
        refuse_usage();
    command->input = argv[optind];
}

static void write_bytes(const struct command *command, const char *bytes, size_t size)
{
    const char *path = command->output;
    if (strcmp(path, "-") == 0 || command->is_temporary) {
        FILE *stream = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
        if (!stream || fwrite(bytes, 1, size, stream) != size || fclose(stream) != 0)
            fail("cannot write '%s': %s", path, strerror(errno));
        return;
    }
    struct output_file *file;
    struct error error;
    if (output_file_open(path, &file, &error) < 0)
        fail("%s", error.message);
    fwrite(bytes, 1, size, output_file_stream(file));
    int status = output_file_commit(file, &error);
    output_file_close(file);
    if (status < 0)
        fail("%s", error.message);
}

static void write_module(const struct command *command, LLVMModuleRef module)
{
    if (command->writes_text) {
        const char *text = LLVMPrintModuleToString(module);
        write_bytes(command, text, strlen(text));
    } else {
        LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(module);
        write_bytes(command, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    }
}

static void take_fatal_error(const char *reason)
{
    fail("LLVM gave up: %s", reason);
}

int main(int argc, char **argv)
{
    static struct command command = {.pass.supervisor = ""};
    parse_command(argc, argv, &command);
    signal(SIGXFSZ, SIG_IGN);
    LLVMInstallFatalErrorHandler(take_fatal_error);
    LLVMMemoryBufferRef buffer = input_read(command.input);
    if (!command.only_checks) {
        LLVMModuleRef module = input_parse(buffer, command.input);
        instrument_module(module, &command.pass);
        write_module(&command, module);
    }
    _Exit(0); /* taking LLVM apart would only cost time */
}
