// Loops write and read the characters of strings, which the library's own code reads and writes in between.
#include <iostream>
#include <sstream>
#include <string>
#pragma xmp nodes p[*]

int main() {
  std::ostringstream shown;
  for (const int length : {12, 600, 20000}) {
    std::string text(length, '.');
    char* written = text.data();
#pragma xmp device loop
    for (int i = 0; i < length; i++) written[i] = static_cast<char>(i == length / 2 ? '\n' : 'a' + (i % 26));
    std::istringstream input(text);
    for (std::string line; std::getline(input, line);) {
      const char* read = line.c_str();
      const int count = static_cast<int>(line.size());
      long sum = 0;
#pragma xmp device loop reduction(+ : sum)
      for (int i = 0; i < count; i++) sum += read[i];
      shown << line.substr(0, 5) << ' ' << sum << '\n';
    }
  }
#pragma xmp task on p[0]
  std::cout << shown.str();
}
