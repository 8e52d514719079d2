#include "support/linear_accesses.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "support/text.h"

namespace xmp::linear {
namespace {

constexpr const char* kTestSource = R"(#include <xmpdev/dependence_test.h>
// The accesses in which iterations may meet, for some strides, bounds and pointers.
namespace {symbol}_tables {{
static int read(const void* arguments, long* numbers) {{
{prologue}  int changed = 0;
{numbers}  return changed;
}}
static const xmp_rt_term kTerms[] = {{
{terms}}};
static const int kSums[] = {{{sums}}};
static const xmp_rt_domain kDomains[] = {{{domains}}};
static const xmp_rt_linear_access kAccesses[] = {{
{accesses}}};
extern "C" {{
xmp_rt_dependence_test {symbol} = {{read, kTerms, kSums, kDomains, kAccesses, {counts}, {independent}, {slices}, nullptr}};
}}
}}
)";

}  // namespace

int AccessTable::numberOf(const std::vector<int>& atoms) {
  return numbers_.try_emplace(atoms, numbers_.size()).first->second;
}

AccessTable::Terms AccessTable::termsOf(const Sum& sum, const std::vector<int>& counters) {
  Terms terms;
  for (const auto& [product, factor] : sum.terms)
    terms.emplace_back(std::ranges::find(counters, product.first) - counters.begin(),
                       numberOf(product.second), factor);
  return terms;
}

int AccessTable::placeOf(const Terms& sum) {
  const auto [place, isNew] = places_.try_emplace(sum, sums_.size());
  if (isNew) sums_.push_back(sum);
  return place->second;
}

void AccessTable::add(const Access& access) {
  for (const Piece& piece : access.offset) addPiece(access, piece);
}

void AccessTable::addPiece(const Access& access, const Piece& piece) {
  constexpr int kMostOfAKind = 192;
  int& count = counts_[(access.traits & XMP_RT_IS_STORE) != 0 ? 1 : 0];
  std::vector<int> counters{0};
  counters.insert(counters.end(), access.levels.begin(), access.levels.end());
  const auto addCounters = [&](const Sum& sum) {
    for (const auto& [product, factor] : sum.terms)
      if (std::ranges::count(counters, product.first) == 0) counters.push_back(product.first);
  };
  std::ranges::for_each(piece.conditions, addCounters);
  addCounters(piece.value);
  if (counters.size() - 1 > XMP_RT_DOMAIN_COUNTERS || count == kMostOfAKind) return;

  std::vector<Terms> conditions;
  conditions.reserve(piece.conditions.size());
  for (const Sum& each : piece.conditions) conditions.push_back(termsOf(each, counters));
  const auto [domain, isNew] =
      domains_.try_emplace({conditions, counters.size(), access.levels.size()}, domains_.size());
  if (isNew) {
    domainText_ += fmt::format("{{{}, {}, {}, {}}}, ", sums_.size(), sums_.size() + conditions.size(),
                               counters.size() - 1, access.levels.size());
    sums_.insert(sums_.end(), conditions.begin(), conditions.end());
  }
  const int pointer = numberOf({access.pointer});
  const int offset = placeOf(termsOf(piece.value, counters));
  const int bytes = placeOf(termsOf(access.bytes, counters));
  std::string entry = fmt::format(
      "  {{{}, {}, {}, {}, {}, {}, {}, {}}},\n", domain->second, pointer, offset, bytes, access.array,
      access.value, access.traits | (piece.isGuarded ? XMP_RT_IS_GUARDED : 0), stringLiteral(access.name));
  if (std::ranges::count(accesses_, entry) > 0) return;
  accesses_.push_back(std::move(entry));
  ++count;
}

std::set<int> AccessTable::atoms() const {
  std::set<int> all;
  for (const auto& [atoms, number] : numbers_) all.insert(atoms.begin(), atoms.end());
  return all;
}

std::string AccessTable::source(const std::string& symbol, const std::string& prologue,
                                const std::string& slices) const {
  std::string numbers;
  for (const auto& [atoms, number] : numbers_)
    numbers += fmt::format("  changed |= xmp_rt_set_number(numbers + {}, {}{});\n", number,
                           atoms.empty() ? "1" : "atom", fmt::join(atoms, " * atom"));
  std::string terms;
  std::vector<size_t> starts{0};
  for (const Terms& sum : sums_) {
    for (const auto& [counter, number, factor] : sum)
      terms += fmt::format(" {{{}, {}, {}L}},", counter, number, std::max(factor, -LONG_MAX));
    terms += '\n';
    starts.push_back(starts.back() + sum.size());
  }
  return fmt::format(
      kTestSource, fmt::arg("symbol", symbol), fmt::arg("prologue", prologue), fmt::arg("numbers", numbers),
      fmt::arg("terms", terms), fmt::arg("sums", fmt::format("{}", fmt::join(starts, ", "))),
      fmt::arg("domains", domainText_), fmt::arg("accesses", fmt::format("{}", fmt::join(accesses_, ""))),
      fmt::arg("counts", fmt::format("{}, {}, {}", numbers_.size(), domains_.size(), accesses_.size())),
      fmt::arg("independent", independent), fmt::arg("slices", slices));
}

}  // namespace xmp::linear
