#include <map>
#include <vector>

namespace physics
{
double constants[4];
}

struct alignas(64) line {
    volatile long words[8];
};

int main()
{
    *static_cast<volatile double *>(physics::constants) = 1;
    line *single = new line; // @single
    single->words[0] = 1;
    delete single;
    volatile int *array = new int[250]; // @array
    for (int i = 0; i < 250; i++)
        array[i] = i;
    delete[] array;

    std::vector<long> first, second;
    for (int i = 0; i < 1000; i++)
        first.push_back(i); // @first
    for (int i = 0; i < 10; i++)
        second.push_back(i); // @second
    std::map<int, long> tree;
    for (int i = 0; i < 30; i++)
        tree[i] = i; // @tree
    return first[5] + second[5] != 2 * tree.find(5)->second;
}
