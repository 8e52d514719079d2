#include <cstdio>

[[gnu::constructor]] static void load() { std::puts("loaded"); }

void greet() { std::puts("greeted"); }
