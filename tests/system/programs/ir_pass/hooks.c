/* Makes each kind of call that the run time must hear of. */
#include <signal.h>
#include <sonde/region.h>

int main(void)
{
    sonde_region_begin("name");
    prctl(PR_GET_DUMPABLE);
    signal(SIGUSR1, SIG_IGN);
    execl("/no/such/program", "program", NULL);
    _exit(0);
}
