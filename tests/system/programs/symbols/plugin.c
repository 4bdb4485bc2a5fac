static volatile double sum;

void plugin_add(int times)
{
    for (int i = 0; i < times; i++)
        sum = sum + 1;
}
