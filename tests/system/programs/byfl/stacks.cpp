// Call stacks, an exception, locals and a long memset. At -O0, the source tells the counts.
#include <cstring>

static double table[4];
static char big[200000];

static void leaf(int i)
{
    table[i] += 1.5;
    if (i == 3)
        throw 1;
}

static void middle(int count)
{
    for (int i = 0; i < count; i++)
        leaf(i);
}

int main(int argc, char **)
{
    std::memset(big, 1, sizeof big - argc);
    leaf(0);
    middle(2);
    try {
        middle(4);
    } catch (int) {
        table[0] *= 2;
    }
}
