/* Functions that are hard to copy, to enter or to leave. Each is called as often as its name says.
 */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define APART __attribute__((noinline))

struct large {
    long items[9];
};

APART int variadic_2(int count, ...)
{
    va_list items;
    va_start(items, count);
    int sum = 0;
    while (count--)
        sum += (int)va_arg(items, double);
    va_end(items);
    return sum;
}

APART struct large by_value_1(struct large a, struct large b)
{
    a.items[8] += b.items[0];
    return a;
}

APART double many_1(long a, long b, long c, long d, long e, long f, signed char g, short h, float i,
                    long double j)
{
    return (double)(a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7L * g + 8L * h) + i + (double)j;
}

APART void label_1(void)
{
    __asm__ volatile("defined_only_once: nop");
}

__attribute__((naked)) int naked(void)
{
    __asm__("mov $7, %eax; ret");
}

/* Deeper than the stack, unless these stay jumps. */
int odd_5000(long n);

APART int even_5001(long n)
{
    volatile char room[4000];
    room[0] = 1;
    if (n == 0)
        return room[0];
    __attribute__((musttail)) return odd_5000(n - 1);
}

APART int odd_5000(long n)
{
    __attribute__((musttail)) return even_5001(n - 1);
}

APART int interpret_1(const char *code)
{
    static void *const steps[] = {&&stop, &&add, &&twice};
    int value = 0;
    goto *steps[*code++ - '0'];
add:
    value++;
    goto *steps[*code++ - '0'];
twice:
    value *= 2;
    goto *steps[*code++ - '0'];
stop:
    return value;
}

volatile int five = 5;

/* The resolver calls it too, before there is anywhere to count. */
APART int shared_1(void)
{
    return five;
}

static int chosen_1(void)
{
    return 11;
}

static int (*resolver(void))(void)
{
    return shared_1() == 5 ? chosen_1 : NULL;
}

int indirect(void) __attribute__((ifunc("resolver")));

APART int sized_1(int bytes)
{
    char text[bytes];
    memset(text, 'x', bytes);
    text[bytes - 1] = '\0';
    return (int)strlen(text);
}

APART void *caller_1(void)
{
    return __builtin_return_address(0);
}

APART __attribute__((const)) int pure_1(int x)
{
    return x * x;
}

int other_name(int x) __attribute__((alias("pure_1")));

__attribute__((constructor(101))) void early_1(void)
{
    puts("early");
}

int main(void)
{
    struct large a = {{1, [8] = 20}}, b = {{300}};
    char *caller = caller_1();
    label_1();
    printf("%d %d %ld %.1f\n", variadic_2(2, 1.0, 2.0), variadic_2(0), by_value_1(a, b).items[8],
           many_1(1, 1, 1, 1, 1, 1, -1, -1, 0.5F, 100));
    printf("%d %d %d %d %d %d %d %d\n", naked(), even_5001(10000), interpret_1("112120"),
           shared_1(), indirect(), sized_1(five), pure_1(five),
           caller > (char *)caller_1 - 100000 && caller < (char *)caller_1 + 100000);
    return 0;
}
