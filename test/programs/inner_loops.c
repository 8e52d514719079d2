/* Inner loops that run in lanes once they are split, counted from 0, or proved independent. ranks: 1 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double *numbers(int count) {
  double *made = malloc(count * sizeof *made);
  for (int i = 0; i < count; i++) made[i] = i * 7919 % 101 / 64.0 + 0.25;
  return made;
}

static void print(double *values, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += values[i] * (1 + i % 7);
  printf("%.9e\n", sum);
  free(values);
}

/* The order of the comparisons decides which key wins, and that of the updates what the average is. */
static void attend(int queries, int keys, int depth) {
  double *q = numbers(queries * depth), *k = numbers(keys * depth), *scores = numbers(queries * keys);
  double *out = numbers(3 * queries);
#pragma xmp device loop
  for (int i = 0; i < queries; i++) {
    double top = -1, average = 0;
    int best = -1;
    for (int j = i; j < keys; j++) {
      double dot = 0;
      for (int d = 0; d < depth; d++) dot += q[i * depth + d] * k[j * depth + d];
      scores[i * keys + j] = dot;
      if (floor(dot) >= top) top = floor(dot), best = j;
    }
    for (int j = i; j < keys; j++) {
      double weight = exp(scores[i * keys + j] - top);
      average = 0.5 * average + weight;
      weight = 1 / (1 + weight);
      average += j > 0 ? weight * k[j - 1] : 0;
    }
    out[3 * i] = top, out[3 * i + 1] = best, out[3 * i + 2] = average;
  }
  print(scores, queries * keys);
  print(out, 3 * queries);
  free(q), free(k);
}

/* Each term needs what the sum has stored, so nothing may be worked out ahead. */
static void recur(int rows, int length) {
  double *x = numbers(rows * length);
#pragma xmp device loop
  for (int i = 0; i < rows; i++) {
    double sum = 0;
    for (int j = 1; j < length; j++) {
      const double term = 1 / sqrt(x[i * length + j - 1]);
      sum += term;
      x[i * length + j] = sum;
    }
  }
  print(x, rows * length);
}

static void windows(int n, int reach) {
  double *in = numbers(n * n), *out = numbers(n * n), total = 0;
#pragma xmp device loop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      const int left = j - reach < 0 ? 0 : j - reach, right = j + reach >= n ? n - 1 : j + reach;
      double sum = 0;
      for (int x = left; x <= right; x++) sum = 0.5 * sum + x * in[i * n + x];
      out[i * n + j] = sum;
    }
#pragma xmp device loop reduction(+ : total)
  for (int i = 0; i < n - 1; i++)
    for (int j = 0; j < n - 1; j++) {
      double corners = 0;
      for (int y = i; y <= i + 1; y++)
        for (int x = j; x <= j + 1; x++) corners += out[y * n + x];
      total += corners * in[i * n + j];
    }
  printf("%.9e\n", total);
  print(out, n * n);
  free(in);
}

/* With a `pitch` below `columns`, the columns of a band's rows meet, and must keep their order. */
static void bands(int rows, int columns, int pitch, int depth) {
  double *x = numbers(rows * depth), *w = numbers(columns * depth), *out = numbers(rows * columns);
#pragma xmp device loop
  for (int top = 0; top < rows; top += 8)
    for (int j = 0; j < columns; j++) {
      double sums[8] = {0};
      for (int k = 0; k < depth; k++)
        for (int row = 0; row < 8; row++) sums[row] += x[(top + row) * depth + k] * w[j * depth + k];
      for (int row = 0; row < 8; row++) out[(top + row) * columns + j] = sums[row];
    }
#pragma xmp device loop
  for (int top = 0; top < rows; top += 8)
    for (int j = 0; j < columns; j++)
      for (int row = 0; row < 8; row++)
        out[top * columns + row * pitch + j] = 0.5 * out[top * columns + row * pitch + j] + j;
  print(out, rows * columns);
  free(x), free(w);
}

static void gradient(int batches, int steps, int inputs, int outputs) {
  double *x = numbers(batches * steps * inputs), *errors = numbers(batches * steps * outputs);
  double *weights = numbers(outputs * inputs), *biases = numbers(outputs);
#pragma xmp device loop
  for (int o = 0; o < outputs; o++)
    for (int b = 0; b < batches; b++)
      for (int t = 0; t < steps; t++) {
        const double error = errors[(b * steps + t) * outputs + o];
        if (biases != NULL) biases[o] += error;
        for (int i = 0; i < inputs; i++) weights[o * inputs + i] += x[(b * steps + t) * inputs + i] * error;
      }
  print(weights, outputs * inputs);
  print(biases, outputs);
  free(x), free(errors);
}

int main(void) {
  attend(2, 75, 19);
  attend(40, 64, 8);
  recur(2, 90);
  windows(70, 3);
  windows(9, 6);
  bands(32, 45, 3, 21);
  gradient(3, 11, 37, 50);
  return 0;
}
