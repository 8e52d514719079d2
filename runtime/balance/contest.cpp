#include "balance/contest.h"

#include <algorithm>

namespace xmp {
namespace {

/// A first call also pays for touching its memory and its code.
constexpr int kFirstCalls = 2;
/// A loop that is called less often could not make up for one slow call of the challenger.
constexpr int kCallsBeforeTrial = 16;
constexpr int kChances = 4;
constexpr double kLeastLead = 0.03;
constexpr double kSpentOnTrials = 0.01;
/// A challenger that is no slower than this in its first call gets a second at once.
constexpr double kPromising = 1.2;
/// By how much a pace follows a slower call, which may only have been disturbed.
constexpr double kMostRise = 1.02;

}  // namespace

Contest::Form Contest::leader() const {
  return pace_[Challenger] < (1 - kLeastLead) * pace_[Incumbent] ? Challenger : Incumbent;
}

Contest::Form Contest::next() const {
  if (calls_[Incumbent] < kCallsBeforeTrial) return Incumbent;
  if (calls_[Challenger] == 0 ||
      (calls_[Challenger] < kFirstCalls && pace_[Challenger] < kPromising * pace_[Incumbent]))
    return Challenger;
  const Form other = leader() == Incumbent ? Challenger : Incumbent;
  const double loss = std::max((pace_[other] / pace_[leader()]) - 1, kLeastLead);
  return leadingCalls_ * kSpentOnTrials >= loss ? other : leader();
}

void Contest::observe(Form form, double iterations, double seconds) {
  leadingCalls_ = calls_[Challenger] > 0 && form == leader() ? leadingCalls_ + 1 : 0;
  const double pace = std::max(seconds, 1e-9) / std::max(iterations, 1.0);
  pace_[form] = calls_[form] == 0 ? pace : std::min(pace, kMostRise * pace_[form]);
  calls_[form] = std::min(calls_[form] + 1, kCallsBeforeTrial);
}

bool Contest::isLost() const { return calls_[Challenger] >= kChances && leader() == Incumbent; }

}  // namespace xmp
