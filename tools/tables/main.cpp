// Writes x86.tables and a64.tables into a folder. tools/regenerate builds and runs it.
#include "tables.h"

void fail(const std::string &message)
{
    fprintf(stderr, "tables: %s\n", message.c_str());
    exit(1);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        fail("usage: tables FOLDER");
    std::string folder = argv[1];
    std::vector<Table> x86, a64;
    std::map<std::string, Sample> samples = sweep_x86();
    for (const CoreSpec &spec : x86_cores)
        x86.push_back(x86_table(spec, samples));
    write_tables(folder + "/x86.tables", x86_cores, x86, samples);
    for (const CoreSpec &spec : a64_cores)
        a64.push_back(a64_table(spec));
    write_tables(folder + "/a64.tables", a64_cores, a64, {});
}
