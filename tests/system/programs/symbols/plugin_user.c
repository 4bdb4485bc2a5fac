void plugin_add(int times);

int main(void)
{
    for (int i = 0; i < 7; i++)
        plugin_add(10);
    return 0;
}
