#include "mesh.h"

#include <cmath>

Mesh::Mesh(int side) {
  const double h = 1.0 / side;
  // The cells that touch each square's lower and left sides, and its upper and right ones.
  std::vector<int> lower(side * side), upper(side * side);
  for (int square = 0; square < side * side; square++) {
    const int column = square % side, row = square / side;
    const double x = column * h, y = row * h;
    lower[square] = upper[square] = size();
    if (square * 7 % 5 < 2) {
      cells_.push_back({x + h / 3, y + h / 3, h * h / 2, {}});
      cells_.push_back({x + 2 * h / 3, y + 2 * h / 3, h * h / 2, {}});
      join(lower[square], ++upper[square], h * std::sqrt(2.0));
    } else {
      cells_.push_back({x + h / 2, y + h / 2, h * h, {}});
    }
    if (column > 0) join(lower[square], upper[square - 1], h);
    if (row > 0) join(lower[square], upper[square - side], h);
  }
}

void Mesh::join(int one, int other, double length) {
  const double distance = std::hypot(cells_[one].x - cells_[other].x, cells_[one].y - cells_[other].y);
  cells_[one].faces.push_back({other, length, distance});
  cells_[other].faces.push_back({one, length, distance});
}

const Cell &Mesh::cell(int number) const { return cells_.at(number); }
