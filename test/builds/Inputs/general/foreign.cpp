#include "law.h"

struct Counting : Law {
  int at(int /*x*/) const override { return calls++; }
  mutable int calls = 0;
};
Law *makeForeign() { return new Counting; }
int foreignSquare(int x) { return x * x; }
