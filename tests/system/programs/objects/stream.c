/* Two passes over 1 MiB, beside a small array that stays in the cache. */
_Alignas(64) volatile long large[131072], small[8];

int main(void)
{
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < 131072; i++)
            small[0] = large[i];
    return 0;
}
