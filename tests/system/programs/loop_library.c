/* Prints what libsonde makes of three loops. The argument is a model file. */
#include <sonde/loop.h>

static void show(struct sonde_loop *loop, int status)
{
    if (status != SONDE_OK)
        printf("%g %s\n", sonde_loop_cycles(loop), sonde_loop_error(loop));
    else
        printf("%g %s %g %g %g %g %g\n", sonde_loop_cycles(loop), sonde_loop_bound(loop),
               sonde_loop_critical_path(loop), sonde_loop_carried_latency(loop),
               sonde_loop_unknown_ratio(loop), sonde_loop_port_cycles(loop, "1"),
               sonde_loop_port_cycles(loop, "none"));
}

int main(int argc, char **argv)
{
    static const unsigned char multiply[] = {0x48, 0x0f, 0xaf, 0xc3};
    const char *marked = "nop\n# OSACA-BEGIN\nimulq %rbx, %rax\n# OSACA-END\n";
    struct sonde_loop *loop = sonde_loop_new();
    show(loop, sonde_loop_set_arch(loop, "SKX") ||
                   sonde_loop_analyze_bytes(loop, multiply, sizeof multiply, 0));
    show(loop, sonde_loop_analyze_text(loop, "nop\n", SONDE_LOOP_MARKERS));
    show(loop, sonde_loop_set_model(loop, argv[argc - 1]) ||
                   sonde_loop_analyze_text(loop, marked, SONDE_LOOP_WHOLE));
    show(loop, sonde_loop_analyze_text(loop, marked, SONDE_LOOP_MARKERS));
    int status = sonde_loop_report(loop, "json", stdout) || sonde_loop_report(loop, NULL, stdout);
    sonde_loop_free(loop);
    return status;
}
