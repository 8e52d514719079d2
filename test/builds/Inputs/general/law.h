#pragma once

struct Law {
  virtual ~Law() = default;
  virtual int at(int x) const = 0;
};
Law *makeOwn();
Law *makeForeign();
int twice(int x);
int foreignSquare(int x);
