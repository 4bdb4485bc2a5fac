/* The parent adds once and its child twice. */
#include <sys/wait.h>
#include <unistd.h>

static volatile double sum;

int main(void)
{
    if (fork() == 0)
        sum += 1;
    sum += 1;
    wait(NULL);
}
