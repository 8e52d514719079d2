// An unstructured mesh of polygons, as a finite-volume code sees it.
#pragma once

#include <vector>

struct Face {
  int neighbour;
  double length, distance;  // The second is between the two cells' centres.
};

struct Cell {
  double x, y, area;
  std::vector<Face> faces;
};

class Mesh {
 public:
  // A square of side by side squares, some of which are cut along a diagonal.
  explicit Mesh(int side);

  int size() const { return static_cast<int>(cells_.size()); }
  // Throws std::out_of_range if there is no such cell.
  const Cell &cell(int number) const;

 private:
  void join(int one, int other, double length);

  std::vector<Cell> cells_;
};
