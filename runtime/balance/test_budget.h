#pragma once

namespace xmp {

/// Tells when a loop's test of its data has cost more than running it in order would, so that it should do
/// that for a while. Times are in seconds.
class TestBudget {
 public:
  bool rests(double time) const { return time < restsUntil_; }
  /// A test has ended at this time. The iterations then took `serial`, summed over the workers, or 0 if the
  /// test failed.
  void observe(double time, double test, double serial);

 private:
  double restsUntil_ = 0;
  double wasted_ = 0;  ///< By the latest tests, of which so many in a row have cost more than their loops:
  int streak_ = 0;
};

}  // namespace xmp
