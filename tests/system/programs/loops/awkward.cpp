// Loops with awkward control flow. Each counts the runs of its body, and main prints those counts.
#include <csetjmp>
#include <cstdio>
#include <string>

#define FUNCTION extern "C" __attribute__((noinline))

static volatile long runs;
static volatile int limit = 1000;
static unsigned state = 1;
static std::jmp_buf landing;

FUNCTION unsigned draw()
{
    state = state * 1103515245 + 12345;
    return state >> 16;
}

FUNCTION void two_gotos()
{
    int i = 0;
again:
    runs++;
    if (draw() % 3 == 0) {
        if ((i += 2) < limit)
            goto again;
    } else if (++i < limit) {
        goto again;
    }
}

FUNCTION void jump_table()
{
    int i = 0;
    do {
        runs++;
        switch (draw() % 6) {
        case 0:
            state += 3;
            continue;
        case 1:
            state ^= 5;
            break;
        case 2:
            i++;
            break;
        case 3:
            draw();
            continue;
        case 4:
            state *= 7;
            break;
        default:
            state += i;
        }
        draw();
    } while (++i < limit);
}

FUNCTION void may_throw()
{
    if (draw() % 4 == 0)
        throw 1;
}

FUNCTION void cleans_up()
{
    int i = 0;
    do {
        runs++;
        try {
            std::string text(40, 'x');
            may_throw();
            may_throw();
        } catch (int) {
            draw();
        }
    } while (++i < limit);
}

FUNCTION void may_jump()
{
    if (draw() % 3 == 0)
        std::longjmp(landing, 1);
}

FUNCTION void lands()
{
    volatile int i = 0;
    do {
        runs++;
        if (!setjmp(landing)) {
            may_jump();
            may_jump();
        }
    } while (++i < limit);
}

FUNCTION void computed_gotos()
{
    static void *const handlers[] = {&&add, &&flip};
    int left = limit;
    goto *handlers[draw() % 2];
add:
    runs++;
    state += 1;
    if (!--left)
        return;
    goto *handlers[draw() % 2];
flip:
    runs++;
    state ^= 9;
    if (!--left)
        return;
    goto *handlers[draw() % 2];
}

#define COUNT(function) (runs = 0, function(), std::printf(#function " %ld\n", runs))

int main()
{
    COUNT(two_gotos);
    COUNT(jump_table);
    COUNT(cleans_up);
    COUNT(lands);
    COUNT(computed_gotos);
}
