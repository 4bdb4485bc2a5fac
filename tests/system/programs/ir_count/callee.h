#pragma once

struct Counter {
    explicit Counter(int start);
    int get() const;
    int value;
};
