#include "law.h"

struct Own : Law {
  int at(int x) const override { return x; }
};
Law *makeOwn() { return new Own; }
int twice(int x) { return 2 * x; }
