long squareOf(long number) { return number * number; }
