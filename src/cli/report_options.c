#include "cli/report_options.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/cli.h"

int cli_check_memory(bool allocated)
{
    if (!allocated)
        cli_message("out of memory");
    return allocated ? 0 : CLI_BAD_INPUT;
}

size_t cli_terminal_width(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static int parse_top(const char *command, const char *text, size_t *top)
{
    uint64_t number = REPORT_TOP_ALL;
    if (strcmp(text, "all") != 0 && !cli_parse_number(text, 1, SIZE_MAX, &number))
        return cli_usage_error(CLI_BAD_USAGE, command,
                               "--top takes a number above 0 or 'all', not '%s'", text);
    *top = number;
    return 0;
}

static int parse_ranges(const char *command, const char *option, char *list, filter_ranges *ranges)
{
    for (char *item; (item = strsep(&list, ","));) {
        const char *first_text = strsep(&item, "-");
        uint64_t first, last;
        if (!cli_parse_number(first_text, 0, INT32_MAX, &first) ||
            !cli_parse_number(item ?: first_text, first, INT32_MAX, &last))
            return cli_usage_error(CLI_BAD_USAGE, command,
                                   "%s takes numbers and ranges such as 0,4-7, not '%s%s%s'",
                                   option, first_text, item ? "-" : "", item ?: "");
        if (!array_push(ranges, (struct filter_range){first, last}))
            return cli_check_memory(false);
    }
    return 0;
}

static int take_filter(struct filter *filter, int option, char **argv)
{
    switch (option) {
    case OPTION_REGION:
        return cli_check_memory(array_push(&filter->regions, optarg));
    case OPTION_FUNCTION:
        return cli_check_memory(array_push(&filter->functions, optarg));
    case OPTION_MODULE:
        return cli_check_memory(array_push(&filter->modules, optarg));
    case OPTION_THREAD:
        return parse_ranges(argv[0], "--thread", optarg, &filter->threads);
    case OPTION_PROCESS:
        return parse_ranges(argv[0], "--process", optarg, &filter->processes);
    case OPTION_RANK:
        return parse_ranges(argv[0], "--rank", optarg, &filter->ranks);
    default:
        return cli_option_error(CLI_BAD_USAGE, option, argv);
    }
}

int take_row_option(struct report_options *options, int option, char **argv)
{
    switch (option) {
    case OPTION_TOP:
        return parse_top(argv[0], optarg, &options->top);
    case OPTION_SORT:
        options->sort = optarg;
        return 0;
    case OPTION_EXACT:
        options->exact = true;
        return 0;
    case OPTION_FULL_NAMES:
        options->full_names = true;
        return 0;
    default:
        return take_filter(&options->filter, option, argv);
    }
}
